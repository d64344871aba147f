"""Reading a mesh file, in whichever format it is."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from hapticd.base.errors import InputError
from hapticd.meshes.cad import read_cad
from hapticd.meshes.collada import read_collada
from hapticd.meshes.formats import LISTED, format_of
from hapticd.meshes.gltf import read_gltf
from hapticd.meshes.obj import read_obj
from hapticd.meshes.off import read_off
from hapticd.meshes.packed import read_packed
from hapticd.meshes.ply import read_ply
from hapticd.meshes.soup import Soup, reading
from hapticd.meshes.stl import read_stl
from hapticd.meshes.threemf import read_3mf
from hapticd.meshes.x3d import read_x3d

READERS: dict[str, Callable[[Path], Soup]] = {
    "STL": read_stl,
    "OBJ": read_obj,
    "PLY": read_ply,
    "OFF": read_off,
    "glTF": read_gltf,
    "COLLADA": read_collada,
    "3MF": read_3mf,
    "X3D": read_x3d,
    "VRML": read_x3d,
    **{kind: partial(read_packed, kind=kind) for kind in ("3DXML", "XAML")},
    **{kind: partial(read_cad, kind=kind) for kind in ("STEP", "IGES")},
}


def read_mesh(path: Path) -> Soup:
    """Every triangle in the file, as it is: nothing is merged, filled or rewound."""
    with reading(path):
        if (kind := format_of(path)) is None:
            raise InputError(f"it is in none of the mesh formats: {LISTED}. Unpack or export it.")
        return READERS[kind](path)
