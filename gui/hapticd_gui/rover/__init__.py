"""The Mars tab: drive a rover, and touch the ground where it stands."""

from hapticd_gui.rover.tab import MarsTab

__all__ = ["MarsTab"]
