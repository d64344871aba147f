"""The Excavator tab: sit in the cab, dig, and be scored."""

from hapticd_gui.excavator.tab import ExcavatorTab

__all__ = ["ExcavatorTab"]
