"""COLLADA, plain or zipped. pycollada is given its shapes alone, and opens no file.

trimesh 5.2 wraps the same library, but ignores the up axis and skips whatever is broken.
"""

import io
import zipfile
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np

from hapticd.base.decoding import decode
from hapticd.base.errors import InputError
from hapticd.base.files import parse_xml
from hapticd.meshes.formats import MESH_SUFFIXES
from hapticd.meshes.packed import MAX_TEXT, check_archive
from hapticd.meshes.polygons import thin_faces, triangulated
from hapticd.meshes.soup import AGAIN, Soup, check_count, check_parts, parsing, soup_of, unit_notes
from hapticd.meshes.x3d_nodes import Y_UP, Floats

NAMESPACE = "http://www.collada.org/2005/11/COLLADASchema"
_X_UP = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])  # right is -y
_UP = {"X_UP": _X_UP, "Y_UP": Y_UP, "Z_UP": np.eye(4)}
_LIBRARIES = ("library_geometries", "library_nodes", "library_visual_scenes", "scene")
_LOOKS = ("asset", "extra", "bind_material", "instance_camera", "instance_light", "evaluate_scene")
_NUMBERS = ("float_array", "matrix", "translate", "rotate", "scale")
_REFUSED = {
    "instance_controller": "a skin or a morph",
    "ph": "polygons with holes",
    "skew": "a skew",
    "lookat": "a part that is placed by lookat",
}


def read_collada(path: Path, *, upright: bool = True) -> Soup:
    """Unless `upright`, the axes stay as they are written, as ROS has them."""
    import collada  # type: ignore[import-untyped]

    with parsing("COLLADA"):
        root = parse_xml(_text(path), path)
        for node in root.iter():
            node.tag = node.tag.rpartition("}")[2]
        if root.tag != "COLLADA":
            raise InputError(f"it begins with <{root.tag:.40}>, and not <COLLADA>. {AGAIN}")
        frame, metres = _frame(root)
        _strip(root)
        document = collada.Collada(io.BytesIO(tostring(root)))
        notes = {*unit_notes(metres)}
        if len(document.scenes) > 1:
            notes.add(f"Read one of its {len(document.scenes)} scenes.")
        scenes = [document.scene] if document.scene else document.scenes[:1]
        frame = (frame if upright else np.eye(4)) @ np.diag([metres, metres, metres, 1])
        waiting = [(node, frame) for scene in scenes for node in scene.nodes]
        shapes, placed, triangles = dict[int, Floats](), [], 0
        for node, frame in waiting:
            check_parts(len(waiting))
            if (geometry := getattr(node, "geometry", None)) is None:
                waiting += [(child, frame @ node.matrix) for child in node.children]
                continue
            if id(geometry) not in shapes:
                shapes[id(geometry)] = _corners(geometry, notes)
            placed.append((shapes[id(geometry)], frame))
            check_count(triangles := triangles + len(placed[-1][0]))
        parts = [corners @ frame[:3, :3].T + frame[:3, 3] for corners, frame in placed]
        return soup_of(np.concatenate([np.empty((0, 3, 3)), *parts]), sorted(notes))


def _text(path: Path) -> str:
    check_archive(path)
    if not zipfile.is_zipfile(path):
        return decode(path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        if len(names := [name for name in names if name.lower().endswith(MESH_SUFFIXES)]) != 1:
            raise InputError(f"it holds {len(names)} meshes. Unpack it, and give one.")
        with archive.open(names[0]) as file:
            return decode(file.read(MAX_TEXT))


def _frame(root: Element) -> tuple[Floats, float]:
    """What turns its up axis to z, and its unit in metres."""
    ups = {(each.text or "").strip().upper() for each in root.iterfind(".//asset/up_axis")}
    units = {each.get("meter", "1").replace(",", ".") for each in root.iterfind(".//asset/unit")}
    if len(ups) > 1 or len(sizes := set(map(float, units))) > 1:
        raise InputError("its parts differ in their unit or up axis. Export them as one scene.")
    if not 0 < (metres := max(sizes, default=1.0)) < np.inf:
        raise InputError(f"its unit is {metres} m. {AGAIN}")
    return _UP[max(ups, default="") or "Y_UP"], metres


def _strip(root: Element) -> None:
    """Leave only shapes and their places, so that a broken material does no harm."""
    root[:] = [each for each in root if each.tag in _LIBRARIES]
    root.set("xmlns", NAMESPACE)
    for node in root.iter():
        node[:] = [each for each in node if each.tag not in _LOOKS]
        if node.tag == "node" and not any(e.tag.startswith(("instance", "node")) for e in node):
            node[:] = []  # it places nothing
        if node.tag in _REFUSED:
            raise InputError(f"it has {_REFUSED[node.tag]}. Export it as plain triangles.")
        if node.tag in _NUMBERS:  # some locales write commas, and pycollada takes NaN as 0
            node.text = (node.text or "").lower().replace(",", ".").replace("nan", "inf")


def _corners(geometry: Any, notes: set[str]) -> Floats:
    from collada import lineset, polylist

    parts = [np.empty((0, 3, 3))]
    for each in geometry.primitives:
        if isinstance(each, lineset.LineSet):
            notes.add("Left out its lines: only faces can be touched.")
        elif len(each):
            sides = each.vcounts if isinstance(each, polylist.Polylist) else np.full(len(each), 3)
            corners = triangulated(each.vertex, each.vertex_index.ravel(), np.asarray(sides))
            notes.update(thin_faces(np.asarray(sides)))
            parts.append(corners.astype(np.float64))
    return np.concatenate(parts)
