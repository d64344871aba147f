from hapticd_gui.sampling.soil import SoilTab
from hapticd_gui.sampling.texture import TextureTab

__all__ = ["SoilTab", "TextureTab"]
