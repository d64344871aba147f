from hapticd_gui.system.tab import SystemTab

__all__ = ["SystemTab"]
