"""Wavefront OBJ.

trimesh 5.2 was tried, and is no more than a fifth faster. It counts negative indices from the end
of the file and not from the face, and covers the notches of concave polygons.
"""

import re
from pathlib import Path

import numpy as np

from hapticd.base.errors import InputError
from hapticd.meshes.polygons import thin_faces, triangulated
from hapticd.meshes.soup import AGAIN, Soup, check_count, soup_of
from hapticd.meshes.text import batches

_AFTER_SLASH = re.compile(r"(?<=\d)/\S*")  # a corner's texture and normal
_NOT_FACES = {"l": "lines", "p": "points", "curv": "curves", "surf": "free-form surfaces"}


def read_obj(path: Path) -> Soup:
    points, sides, indices = [np.empty(0)], [np.empty(0, int)], [np.empty(0, int)]
    vertices, triangles, others = 0, 0, set()
    carried: list[str] = []  # lines that end in a backslash
    for batch in batches(path):
        coordinates: list[str] = []
        corners: list[str] = []
        counts, known = [], []  # for each face: its corners, and the vertices above it
        for number, line in enumerate(batch.lines, batch.start):
            line = line.partition("#")[0]
            if line.endswith("\\") and (carried or line[0] in "vf"):
                carried.append(line[:-1])
                continue
            if carried:
                line, carried = " ".join([*carried, line]), []
            if not (words := line.split()):
                continue
            if words[0] == "v" and len(words) < 4:
                raise InputError(f"line {number} needs at least three numbers. {AGAIN}")
            if words[0] == "v":
                coordinates += words[1:4]
                vertices += 1
            elif words[0] == "f":
                corners += words[1:]
                counts.append(len(words) - 1)
                known.append(vertices)
            elif words[0] in _NOT_FACES:
                others.add(_NOT_FACES[words[0]])
        check_count(triangles := triangles + sum(count - 2 for count in counts if count > 2))
        written = batch.numbers(_AFTER_SLASH.sub("", " ".join(corners)).split(), int)
        points.append(batch.numbers(coordinates))
        sides.append(np.array(counts, int))
        above = np.repeat(np.array(known, int), sides[-1])
        indices.append(np.where(written < 0, written + above, written - 1))
    if carried:
        raise InputError(f"it is cut short: its last line ends in a backslash. {AGAIN}")
    if not vertices:
        raise InputError(f"it has no vertices, so it may not be an OBJ file. {AGAIN}")
    notes = [f"Left out its {kind}: only faces can be touched." for kind in sorted(others)]
    if notes and not triangles:
        raise InputError(f"it has only {' and '.join(sorted(others))}. Export it as polygons.")
    table, faces = np.concatenate(points).reshape(-1, 3), np.concatenate(sides)
    return soup_of(triangulated(table, np.concatenate(indices), faces), notes + thin_faces(faces))
