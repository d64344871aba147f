"""From faces that index vertices to the corners of triangles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hapticd.base.errors import InputError
from hapticd.meshes.soup import AGAIN, check_count, chunks

MAX_CONCAVE = 10_000  # corners of one concave polygon
APEXES = 8  # corners that are tried as the apex of a fan

Points = NDArray[np.floating[Any]]


def triangulated(points: Points, indices: NDArray[Any], sides: NDArray[Any]) -> Points:
    """`indices` has each face's vertices in turn, from 0, and `sides` how many each face has."""
    check_indices(indices, len(points))
    if (sides == 3).all():
        faces = indices.reshape(-1, 3)
    else:
        sides = sides.astype(np.int64)
        check_count(int(np.maximum(sides - 2, 0).sum()))
        starts, parts = np.cumsum(sides) - sides, [np.empty((0, 3), np.int32)]
        for count in np.unique(sides[sides >= 3]):  # a face of fewer has no surface
            alike = starts[sides == count]
            for part in chunks(len(alike)):
                polygons = indices[alike[part, None] + np.arange(count)].astype(np.int32)
                parts += _split(points, polygons) if count > 3 else [polygons]
        faces = np.concatenate(parts)
    corners = np.empty((len(faces), 3, 3), points.dtype)
    for part in chunks(len(faces)):
        corners[part] = points.take(faces[part].astype(np.intp), axis=0)
    return corners


def thin_faces(sides: NDArray[Any]) -> list[str]:
    """A note of the faces that `triangulated` leaves out."""
    count = np.count_nonzero(sides < 3)
    return [f"Left out {count:,} face(s) of fewer than three corners."] if count else []


def check_indices(indices: NDArray[Any], vertices: int) -> None:
    if indices.dtype.kind == "f" and (indices != np.floor(indices)).any():
        raise InputError(f"a face names a vertex by a number that is not whole. {AGAIN}")
    if indices.size and (indices.min() < 0 or indices.max() >= vertices):
        place = "before the first" if indices.min() < 0 else "past the last"
        raise InputError(f"a face names a vertex {place} of the {vertices:,} there are. {AGAIN}")


def _split(points: Points, polygons: NDArray[np.int32]) -> list[NDArray[np.int32]]:
    """Fans wherever no triangle of the fan is turned over, which would cover a notch."""
    parts, count = [], polygons.shape[1]
    for _ in range(min(count, APEXES)):
        spokes = points[polygons[:, 1:]].astype(np.float64) - points[polygons[:, :1]]
        areas = np.cross(spokes[:, :-1], spokes[:, 1:])
        shares = np.einsum("ptk,pk->pt", areas, areas.sum(axis=1))
        turned = shares.min(axis=1) < -1e-6 * shares.sum(axis=1)
        parts.append(polygons[~turned][:, _fan(np.arange(count))].reshape(-1, 3))
        polygons = np.roll(polygons[turned], 1, axis=1)
    if len(polygons) and count > MAX_CONCAVE:
        raise InputError(
            f"a concave face has {count:,} corners, and the limit is {MAX_CONCAVE:,}. "
            "Export it as triangles."
        )
    return parts + [polygon[_ears(points[polygon].astype(np.float64))] for polygon in polygons]


def _fan(ring: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.column_stack([np.full(len(ring) - 2, ring[0]), ring[1:-1], ring[2:]])


def _ears(outline: NDArray[np.float64]) -> NDArray[np.intp]:
    """Cut off corners that hold no other. If the outline crosses itself, the rest is a fan."""
    outline = outline - outline[0]
    normal = np.cross(outline[:-1], outline[1:]).sum(axis=0)
    axis = int(np.abs(normal).argmax())
    flat = outline[:, axis - 2] + 1j * np.sign(normal[axis]) * outline[:, axis - 1]  # anticlockwise
    ring, ears, at, misses = np.arange(len(flat)), [], 0, 0
    while len(ring) > 3 and misses < len(ring):
        ear = ring[[at - 1, at, (at + 1) % len(ring)]]
        if _is_ear(flat[ear], flat[ring]):
            ears.append(ear)
            ring, at, misses = np.delete(ring, at), at - 1, 0
        else:
            at, misses = at + 1, misses + 1
        at %= len(ring)
    return np.vstack([*ears, _fan(ring)])


def _is_ear(ear: NDArray[np.complex128], others: NDArray[np.complex128]) -> bool:
    a, b, c = ear
    turn = ((c - b) * (b - a).conjugate()).imag
    if turn <= 0:
        return bool(turn == 0)
    for start, end in (c, a), (a, b), (b, c):
        others = others[(((others - start) * (end - start).conjugate()).imag >= 0)]
    return bool(((others == a) | (others == b) | (others == c)).all())
