"""Triangles, with no promise about how they join."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Soup:
    """In the file's own units, with z up."""

    corners: NDArray[np.float32]  # triangle, corner, axis; measured from `centre`
    centre: NDArray[np.float64]  # the middle of its bounds
    size: NDArray[np.float64]  # of its bounds
    notes: tuple[str, ...] = ()  # whatever was left out or changed, as sentences
