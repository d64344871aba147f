"""A mesh with few enough triangles to draw."""

import numpy as np
from numpy.typing import NDArray

from hapticd.meshes.soup import bounds, chunks

SAMPLE = 100_000  # triangles on which the grid is tried
COARSEST, FINEST = 4.0, 2.0**20  # cells along the mesh's longest side

Corners = NDArray[np.float32]


def simplified(corners: Corners, most: int = 40_000) -> Corners:
    """At most `most` triangles, by merging the corners in each cell of a grid at their mean."""
    if len(corners) <= most:
        return corners
    low, high = bounds(corners)
    size = float((high - low).max()) or 1.0
    sample = corners[np.random.default_rng(0).integers(len(corners), size=SAMPLE)]
    coarse, fine = COARSEST, FINEST
    while fine > 1.02 * coarse:
        cells = (coarse * fine) ** 0.5
        share = _apart(_cells(sample, low, cells / size)).mean()
        coarse, fine = (cells, fine) if share * len(corners) < 0.9 * most else (coarse, cells)
    while len(merged := _merged(corners, low, coarse / size)) > most:
        coarse *= 0.8
    return merged if len(merged) else sample[:most]


def _cells(corners: Corners, low: NDArray[np.float64], density: float) -> NDArray[np.int64]:
    """The number of the cell that each corner is in."""
    x, y, z = (((corners[..., k] - low[k]) * density).astype(np.int64) for k in range(3))
    return np.asarray(x << 42 | y << 21 | z)


def _apart(cells: NDArray[np.int64]) -> NDArray[np.bool_]:
    a, b, c = cells.T
    return np.asarray((a != b) & (b != c) & (c != a))


def _merged(corners: Corners, low: NDArray[np.float64], density: float) -> Corners:
    parts = (corners[part] for part in chunks(len(corners)))
    kept = np.concatenate([part[_apart(_cells(part, low, density))] for part in parts])
    _, vertex, counts = np.unique(
        _cells(kept, low, density).ravel(), return_inverse=True, return_counts=True
    )
    sums = [np.bincount(vertex, kept[..., axis].ravel()) for axis in range(3)]
    means = (np.column_stack(sums) / counts[:, None]).astype(np.float32)
    faces = vertex.reshape(-1, 3)
    _, distinct = np.unique(np.sort(faces, axis=1), axis=0, return_index=True)
    return np.asarray(means[faces[distinct]])
