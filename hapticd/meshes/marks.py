"""The numbers that instruments and programs write where they have no height."""

import numpy as np
from numpy.typing import NDArray

APART = 4  # spreads of the other values, beyond which one is an outlier
FEW_LEVELS = 4  # a drawn grating or staircase has no more besides its outermost
PRECISION = 1e-7  # of a mark that has passed through a 32-bit float

_NINES = [10.0**whole - 10.0**-decimals for whole in range(2, 11) for decimals in range(7)]
_LIMITS = [2.0**bits - less for bits in (15, 16, 31, 32) for less in (0, 1)]
_HUGE = [1e6, 1e9, 1e10, 1e20, 1e30, 1e32, 1e38, 9.96921e36, 1.70141e38, 3.4028235e38]
_USUAL = np.array([*_NINES, *_LIMITS, *_HUGE, 1e308, np.finfo(float).max])

Floats = NDArray[np.float64]


def usual_marks(values: Floats) -> list[float]:
    """Those of -9999, 32767, -1e10 and the like that stand out among these stored values.

    A mark lies far from the other values, or is far more frequent than its neighbours.
    """
    if not (np.abs(values) > 98).any():
        return []
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    usual = np.zeros(len(levels), bool)
    for mark in (*_USUAL.tolist(), *(-_USUAL).tolist()):
        low, high = np.searchsorted(
            levels, sorted([mark * (1 - PRECISION), mark * (1 + PRECISION)])
        )
        usual[low:high] = True
    rest, frequency = levels[~usual], counts[~usual]
    if not (usual.any() and rest.size):
        return []
    spread, marks = rest[len(rest) * 3 // 4] - rest[len(rest) // 4], []
    for value, count in zip(levels[usual].tolist(), counts[usual], strict=True):
        at = int(np.searchsorted(rest, value))
        near = slice(max(at - 5, 0), at + 5)
        gap = np.abs(rest[near] - value).min()
        # A drawn map may have a flat at 99, or at mid-grey or white.
        frequent = abs(value) > 900 and abs(value) not in _LIMITS
        stands_out = gap / APART > spread or (frequent and count > 10 * frequency[near].max())
        if stands_out and not (value > 0 and is_drawn(rest, gap)):
            marks.append(value)
    return marks


def is_drawn(levels: Floats, gap: float) -> bool:
    """Whether these distinct heights, and one a `gap` from them, are an ideal shape's steps."""
    return len(levels) == 1 or bool(len(levels) <= FEW_LEVELS and gap / 100 < np.ptp(levels))
