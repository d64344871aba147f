"""3DXML and XAML, through trimesh. It is given no folder, so it opens no other file."""

import io
import zipfile
from pathlib import Path

import numpy as np

from hapticd.base.errors import InputError
from hapticd.meshes.polygons import check_indices
from hapticd.meshes.soup import Soup, check_count, parsing, soup_of, unit_notes

MAX_TEXT = 1 << 29  # bytes of XML, whose tree takes several times as much memory


def read_packed(path: Path, kind: str) -> Soup:
    import trimesh

    with parsing(kind):
        check_archive(path)
        scene = trimesh.load_scene(io.BytesIO(path.read_bytes()), kind.lower(), process=False)
        parts, triangles, notes = [np.empty((0, 3, 3))], 0, set[str]()
        for node in scene.graph.nodes_geometry:
            frame, name = scene.graph[node]
            if not isinstance(mesh := scene.geometry[name], trimesh.Trimesh):
                notes.add("Left out its points and lines: only faces can be touched.")
                continue
            check_count(triangles := triangles + len(mesh.faces))
            check_indices(mesh.faces, len(mesh.vertices))
            metres = trimesh.units.unit_conversion(mesh.units or "meters", "meters")
            notes.update(unit_notes(metres))
            parts.append((mesh.triangles @ frame[:3, :3].T + frame[:3, 3]) * metres)
        return soup_of(np.concatenate(parts), sorted(notes))


def check_archive(path: Path) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(each.file_size for each in archive.infolist())
    if size > MAX_TEXT:
        raise InputError(
            f"it holds over {MAX_TEXT >> 20} MiB, the limit for its format. Export it as GLB."
        )
