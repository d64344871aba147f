"""Triangles to draw, by triangle, corner and axis."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
AROUND = 64  # facets round a sphere or a cylinder
CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
_SIDES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
FACES = np.array(_SIDES)[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)  # of a box; its lid is last


class Convex(NamedTuple):
    """A convex part of a machine: whatever its points enclose."""

    points: Floats
    colour: str  # "#rrggbb", or "#aarrggbb"

    def triangles(self) -> Floats:
        """Anticlockwise from outside."""
        from scipy.spatial import ConvexHull

        hull = ConvexHull(self.points)
        corners = self.points[hull.simplices]
        inwards = (normals(corners) * hull.equations[:, :3]).sum(axis=1) < 0
        corners[inwards] = corners[inwards, ::-1]
        return corners

    def silhouette(self, onto: Floats) -> Floats:
        """Its outline, after the first two rows of the 4 × 4 matrix `onto`."""
        from scipy.spatial import ConvexHull

        flat = self.points @ onto[:2, :3].T + onto[:2, 3]
        return np.asarray(flat[ConvexHull(flat, qhull_options="QJ").vertices])  # it may be a line


def normals(corners: Floats) -> Floats:
    made = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return np.asarray(made / np.linalg.norm(made, axis=1, keepdims=True).clip(1e-30))


def box(low: ArrayLike, high: ArrayLike) -> Floats:
    """Its eight corners."""
    return np.asarray(low + CORNERS * np.subtract(high, low))


def shifted(offset: ArrayLike) -> Floats:
    """The 4 × 4 matrix of a translation."""
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def grid(rows: int, columns: int) -> NDArray[np.uint32]:
    """Two triangles for each cell."""
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return np.array(first + np.array([0, 1, columns, 1, columns + 1, columns]), "u4").reshape(-1, 3)


def turned(radii: Iterable[float], heights: Iterable[float], around: int = AROUND) -> Floats:
    """The triangles of an outline that is turned about z."""
    turn = np.linspace(0, 2 * np.pi, around + 1)
    r, z = (np.fromiter(each, float)[:, None] for each in (radii, heights))
    points = np.stack(np.broadcast_arrays(r * np.cos(turn), r * np.sin(turn), z), axis=-1)
    return points.reshape(-1, 3)[grid(len(r), len(turn))]


def ball(radius: float, around: int = AROUND) -> Floats:
    angles = np.linspace(0, np.pi, around // 2 + 1)
    return turned(radius * np.sin(angles), radius * np.cos(angles), around)


def rod(radii: tuple[float, float], bottom: float, top: float) -> Floats:
    return turned((0.0, *radii, 0.0), (bottom, bottom, top, top), 20)
