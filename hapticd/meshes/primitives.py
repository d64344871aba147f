"""Simple solids as triangles that face outwards: about the origin, along z, and 2 across."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

SIDES = 24

Corners = NDArray[np.float64]  # triangle, corner, axis


def revolved(radii: ArrayLike, heights: ArrayLike, sides: int = SIDES) -> Corners:
    """An outline, from the bottom to the top, turned about z."""
    radius, height = np.asarray(radii, float)[:, None], np.asarray(heights, float)[:, None]
    angle = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    rings = np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), height), 2)
    turned, wide = np.roll(rings, -1, axis=1), radius[:, 0] > 1e-12
    lower = np.stack([rings[:-1], turned[:-1], turned[1:]], 2)[wide[:-1]]
    upper = np.stack([rings[:-1], turned[1:], rings[1:]], 2)[wide[1:]]
    return np.concatenate([lower, upper]).reshape(-1, 3, 3)


def capsule(half_length: float) -> Corners:
    latitudes = np.linspace(-np.pi / 2, np.pi / 2, SIDES // 2 + 1)
    latitudes = np.insert(latitudes, SIDES // 4, 0.0)
    ends = np.repeat([-half_length, half_length], SIDES // 4 + 1)
    return revolved(np.cos(latitudes), np.sin(latitudes) + ends)


_LATITUDES = np.linspace(-np.pi / 2, np.pi / 2, SIDES // 2 + 1)
PRIMITIVES = {
    "box": revolved([0, 2**0.5, 2**0.5, 0], [-1, -1, 1, 1], 4).round(),
    "cylinder": revolved([0, 1, 1, 0], [-1, -1, 1, 1]),
    "cone": revolved([0, 1, 0], [-1, -1, 1]),
    "sphere": revolved(np.cos(_LATITUDES), np.sin(_LATITUDES)),
}
