from hapticd_gui.tab import Tab


class IdentificationTab(Tab):
    pass
