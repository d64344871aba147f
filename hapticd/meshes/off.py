"""Geomview's OFF, as text.

trimesh 5.2 was tried. It reads a file that is cut short without a word, and covers the notches of
concave polygons.
"""

import re
from pathlib import Path

import numpy as np

from hapticd.base.errors import InputError
from hapticd.meshes.polygons import thin_faces, triangulated
from hapticd.meshes.soup import AGAIN, Soup, check_count, soup_of
from hapticd.meshes.text import batches

_KEYWORD = re.compile(r"^\s*(st)?c?n?off")  # the counts may follow it without a space


def read_off(path: Path) -> Soup:
    points, sides, indices = [np.empty(0)], [np.empty(0, int)], [np.empty(0, int)]
    vertices, faces, rows = 0, 0, -1  # as the header promises, and as many as have followed it
    for batch in batches(path):
        coordinates: list[str] = []
        corners: list[str] = []
        counts = []
        for number, line in enumerate(batch.lines, batch.start):
            line = line.partition("#")[0]
            if not (words := (_KEYWORD.sub("", line) if rows < 0 else line).split()):
                continue
            count = _whole(words[0])
            if rows < 0 and count >= 0 and len(words) > 1 and _whole(words[1]) >= 0:
                vertices, faces = count, int(words[1])
                check_count(faces)
            elif 0 <= rows < vertices and len(words) >= 3:
                coordinates += words[:3]
            elif rows >= vertices and 0 <= count < len(words):  # a colour may follow
                corners += words[1 : count + 1]
                counts.append(count)
            else:
                raise InputError(f"line {number}, {line[:60]!r}, is not OFF text in 3D. {AGAIN}")
            rows += 1
        points.append(batch.numbers(coordinates))
        indices.append(batch.numbers(corners, int))
        sides.append(np.array(counts, int))
    if rows != vertices + faces:
        raise InputError(
            f"it is cut short or damaged: its header promises {vertices:,} vertices and {faces:,} "
            f"faces, and {max(rows, 0):,} lines follow. {AGAIN}"
        )
    table, each = np.concatenate(points).reshape(-1, 3), np.concatenate(sides)
    return soup_of(triangulated(table, np.concatenate(indices), each), thin_faces(each))


def _whole(word: str) -> int:
    return int(word) if word.isdecimal() and len(word) < 19 else -1
