"""Textures from users' own measurements.

`files` tells what a file is. A force log passes through `logs` (columns) and `friction` (strokes).
A profile, a map or an instrument's file becomes a `Surface`, which `roughness` levels and filters.
`texture` makes the texture from either.
"""

from hapticd.jobs.importing.files import import_texture
from hapticd.jobs.importing.texture import imported_traces

__all__ = ["import_texture", "imported_traces"]
