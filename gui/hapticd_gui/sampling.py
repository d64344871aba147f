from hapticd_gui.tab import Tab


class TextureTab(Tab):
    pass


class SoilTab(Tab):
    pass
