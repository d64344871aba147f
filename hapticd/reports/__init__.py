"""The one report writer: sections of text, tables and figures, as a page with its pictures."""

from hapticd.reports.page import Section, check_picture, save_picture, write_report

__all__ = ["Section", "check_picture", "save_picture", "write_report"]
