"""The Mechanisms tab: bodies over video, to be moved by a marker and felt."""

from hapticd_gui.mechanisms.tab import MechanismsTab

__all__ = ["MechanismsTab"]
