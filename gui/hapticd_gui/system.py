from hapticd_gui.tab import Tab


class SystemTab(Tab):
    pass
