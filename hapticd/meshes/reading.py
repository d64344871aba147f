"""Reading a mesh file."""

from pathlib import Path

import numpy as np

from hapticd.errors import InputError
from hapticd.meshes.soup import Soup


def read_mesh(path: Path) -> Soup:
    import trimesh

    try:
        corners = np.array(trimesh.load_mesh(path, process=False).triangles)
        low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    except Exception as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    centre = (low + high) / 2
    return Soup((corners - centre).astype(np.float32), centre, high - low)
