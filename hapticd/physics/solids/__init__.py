"""Solid objects, touched through a proxy that never passes a surface."""
