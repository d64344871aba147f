"""Textures from users' own measurements.

`files` tells what a file is. A force log passes through `logs` (columns) and `friction` (strokes),
with `tilt`; its accelerations pass through `frames` to `vibration`.
A profile, a map or an instrument's file becomes a `Surface`, from which `gaps` takes the marks for
missing points, and which `roughness` levels and filters.
`log_texture` makes the texture from a log, and `texture` from a surface.
"""

from hapticd.textures.importing.files import import_texture
from hapticd.textures.importing.texture import imported_traces

__all__ = ["import_texture", "imported_traces"]
