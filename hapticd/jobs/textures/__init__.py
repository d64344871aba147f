"""Ordered textures from measurements, and looking at the library."""
