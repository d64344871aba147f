"""The same names as `hapticd.progress`."""

from hapticd.progress import Progress, silent

__all__ = ["Progress", "silent"]
