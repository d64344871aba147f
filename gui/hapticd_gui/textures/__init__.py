from hapticd_gui.textures.tab import LibraryTab

__all__ = ["LibraryTab"]
