"""3MF: the objects on its build plate.

trimesh 5.2 was tried. It leaves out a missing object, and one that is built from another part of
the archive, and reads the rest as if it were whole.
"""

import zipfile
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from hapticd.base.errors import InputError
from hapticd.meshes.packed import check_archive
from hapticd.meshes.polygons import triangulated
from hapticd.meshes.soup import AGAIN, Soup, check_count, check_parts, parsing, soup_of, unit_notes
from hapticd.meshes.x3d_nodes import Floats

UNITS = {"micron": 1e-6, "millimeter": 1e-3, "centimeter": 0.01, "meter": 1.0}
UNITS |= {"inch": 0.0254, "foot": 0.3048}
_PART = "{http://schemas.microsoft.com/3dmanufacturing/production/2015/06}path"


def read_3mf(path: Path) -> Soup:
    from lxml import etree  # type: ignore[import-untyped]

    with parsing("3MF"), zipfile.ZipFile(path) as archive:
        check_archive(path)
        members = {unquote(name).lower(): name for name in archive.namelist()}

        @cache
        def part(name: str) -> Any:
            with archive.open(members[unquote(name).lower().lstrip("/")]) as file:
                return etree.parse(file, etree.XMLParser(resolve_entities=False)).getroot()

        @cache
        def objects(name: str) -> dict[str, Any]:
            return {each.get("id"): each for each in part(name).iterfind("{*}resources/{*}object")}

        links = part("_rels/.rels").iterfind("{*}Relationship")
        first = next(each.get("Target") for each in links if each.get("Type").endswith("/3dmodel"))
        metres, corners_of = UNITS[part(first).get("unit", "millimeter")], cache(_corners)
        scale = np.diag([metres, metres, metres, 1])
        waiting = [(item, first, scale) for item in part(first).iterfind("{*}build/{*}item")]
        placed, triangles = [], 0
        for item, name, parent in waiting:
            check_parts(len(waiting))
            home, frame = item.get(_PART, name), parent @ _matrix(item)
            if (found := objects(home).get(item.get("objectid"))) is None:
                raise InputError(f"its object {item.get('objectid')!r:.40} is missing. {AGAIN}")
            waiting += [(each, home, frame) for each in found.iterfind("{*}components/{*}*")]
            placed.append((corners_of(found), frame))
            check_count(triangles := triangles + len(placed[-1][0]))
        parts = [corners @ frame[:3, :3].T + frame[:3, 3] for corners, frame in placed]
        return soup_of(np.concatenate([np.empty((0, 3, 3)), *parts]), unit_notes(metres))


def _matrix(item: Any) -> Floats:
    matrix = np.eye(4)
    if given := item.get("transform"):
        matrix[:3] = np.array(given.split(), float).reshape(4, 3).T
    return matrix


def _corners(found: Any) -> Floats:
    if any(found.find(tag) is not None for tag in ("{*}mesh/{*}beamlattice", "{*}booleanshape")):
        raise InputError("it has a beam lattice or a Boolean shape. Export it as plain triangles.")
    points = (float(each.attrib[key]) for each in found.iter("{*}vertex") for key in "xyz")
    keys = "v1", "v2", "v3"
    indices = np.fromiter((e.attrib[key] for e in found.iter("{*}triangle") for key in keys), int)
    table = np.fromiter(points, float).reshape(-1, 3)
    return np.asarray(triangulated(table, indices, np.full(len(indices) // 3, 3)), float)
