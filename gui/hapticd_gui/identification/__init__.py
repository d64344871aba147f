from hapticd_gui.identification.tab import IdentificationTab

__all__ = ["IdentificationTab"]
