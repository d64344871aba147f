"""Normals at the corners of triangles, for force shading."""

import math

import numpy as np
from numpy.typing import NDArray

from hapticd.native import Vec, cross, dot, entry, kernel, norm, zero

WELD = 1e-6  # of the mesh's size: corners as near as this, along each axis, are one vertex
CELL = 16.0  # the side of a cell of the welding grid, in those tolerances
BINS = 16  # across a cube's face, for pooling the normals at a crowded vertex
CROWDED = 256  # corners at a vertex

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]


def corner_normals(triangles: Floats, crease_deg: float = 40.0) -> Floats:
    """Unit normals by triangle and corner, each on the side that its triangle's winding gives.

    Each is the mean, weighted by angle, over the faces at that vertex that lie within
    `crease_deg` (under 90) of this one, however they are wound.
    """
    triangles = np.ascontiguousarray(triangles, np.float32)
    normals = np.empty_like(triangles)
    if len(triangles):
        points = triangles.reshape(-1, 3)
        size = max(float(np.ptp(points[:, axis])) for axis in range(3))
        ring = np.empty(len(points), np.int32)
        buckets = np.full(1 << len(triangles).bit_length(), -1, np.int32)
        _weld(points, WELD * size or 1.0, buckets, np.empty_like(ring), ring)
        pool = np.empty((max(CROWDED, 3 * BINS**2), 3))
        _blend(points, ring, math.cos(math.radians(crease_deg)), pool, normals.reshape(-1, 3))
    return normals


@entry(nogil=True)
def _weld(points: Floats, tolerance: float, buckets: Ints, chain: Ints, ring: Ints) -> None:
    """Link the corners of each vertex into a ring, by way of a hash table of first corners."""
    for corner in range(len(points)):
        twin = _twin(points, corner, tolerance, buckets, chain)
        if twin >= 0:
            ring[corner], ring[twin] = ring[twin], corner
        else:
            x, y, z = _cell(_row(points, corner), 0.0, tolerance)
            bucket = _bucket(x, y, z, len(buckets))
            ring[corner], chain[corner], buckets[bucket] = corner, buckets[bucket], corner


@kernel
def _twin(points: Floats, corner: int, tolerance: float, buckets: Ints, chain: Ints) -> int:
    point = _row(points, corner)
    low, high = _cell(point, -1.0, tolerance), _cell(point, 1.0, tolerance)
    for x in range(low[0], high[0] + 1):
        for y in range(low[1], high[1] + 1):
            for z in range(low[2], high[2] + 1):
                other = int(buckets[_bucket(x, y, z, len(buckets))])
                while other >= 0:
                    gap = _row(points, other) - point
                    if max(abs(gap.x), abs(gap.y), abs(gap.z)) <= tolerance:
                        return other
                    other = chain[other]
    return -1


@kernel
def _cell(point: Vec, shift: float, tolerance: float) -> tuple[int, int, int]:
    at = point * (1.0 / (CELL * tolerance)) + Vec(1.0, 1.0, 1.0) * (0.5 + shift / CELL)
    return math.floor(at.x), math.floor(at.y), math.floor(at.z)


@kernel
def _bucket(x: int, y: int, z: int, count: int) -> int:
    mixed = x * 0x1E3779B97F4A7C15 + y * 0x42B2AE3D27D4EB4F + z * 0x165667B19E3779F9
    return (mixed >> 32) & (count - 1)


@entry(nogil=True)
def _blend(points: Floats, ring: Ints, cosine: float, pool: Doubles, normals: Floats) -> None:
    """Visit each ring once, and undo it."""
    for start in range(len(points)):
        if ring[start] < 0:
            continue
        count = _gather(points, ring, start, pool, normals)
        corner = start
        while ring[corner] >= 0:
            own, total = _row(normals, corner), zero()
            for index in range(count):
                other = _row(pool, index)
                along = dot(own, other)
                if along * along >= cosine * abs(cosine) * dot(other, other):
                    total = total + other * math.copysign(1.0, along)
            if dot(total, own) <= 0.0:
                total = own if dot(own, own) > 0.0 else Vec(0.0, 0.0, 1.0)
            _put(normals, corner, total / norm(total))
            following = ring[corner]
            ring[corner] = -1
            corner = following


@kernel
def _gather(points: Floats, ring: Ints, start: int, pool: Doubles, normals: Floats) -> int:
    """Give each corner of a ring its face's normal, and put them in `pool`, weighted by angle."""
    corner, count = start, 0
    while count == 0 or corner != start:
        normal, angle = _face(points, corner)
        _put(normals, corner, normal)
        if count < CROWDED:
            _put(pool, count, normal * angle)
        corner, count = ring[corner], count + 1
    if count <= CROWDED:
        return count
    pool[:] = 0.0  # comparing every pair would be quadratic, so like directions are summed
    for _ in range(count):
        normal, angle = _face(points, corner)
        if angle > 0.0:
            index, sign = _bin(normal)
            _put(pool, index, _row(pool, index) + normal * (sign * angle))
        corner = ring[corner]
    count = 0
    for index in range(len(pool)):
        if norm(_row(pool, index)) > 0.0:
            _put(pool, count, _row(pool, index))
            count += 1
    return count


@kernel
def _face(points: Floats, corner: int) -> tuple[Vec, float]:
    """The normal of a corner's triangle and its angle there; zeros if it has no area."""
    base, at = corner - corner % 3, _row(points, corner)
    ahead = _row(points, base + (corner + 1) % 3) - at
    behind = _row(points, base + (corner + 2) % 3) - at
    normal = cross(ahead, behind)
    area, along = norm(normal), dot(ahead, behind)
    if area <= 1e-7 * abs(along):
        return zero(), 0.0
    return normal / area, math.atan2(area, along)


@kernel
def _bin(normal: Vec) -> tuple[int, float]:
    """Where a line along `normal` meets one of three faces of a cube, and which way it points."""
    face, main, u, v = 0, normal.x, normal.y, normal.z
    if abs(u) > abs(main):
        face, main, u, v = 1, normal.y, normal.z, normal.x
    if abs(normal.z) > abs(main):
        face, main, u, v = 2, normal.z, normal.x, normal.y
    row = min(int((u / main + 1.0) * 0.5 * BINS), BINS - 1)
    column = min(int((v / main + 1.0) * 0.5 * BINS), BINS - 1)
    return (face * BINS + row) * BINS + column, math.copysign(1.0, main)


@kernel
def _row(array: Floats | Doubles, index: int) -> Vec:
    return Vec(
        np.float64(array[index, 0]), np.float64(array[index, 1]), np.float64(array[index, 2])
    )


@kernel
def _put(array: Floats | Doubles, index: int, value: Vec) -> None:
    array[index, 0], array[index, 1], array[index, 2] = value.x, value.y, value.z


def rehearse() -> None:
    corner_normals(np.eye(3, dtype=np.float32)[None])
