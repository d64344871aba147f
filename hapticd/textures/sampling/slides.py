"""Finding the strokes in a log of positions.

The path is cut into legs of equal length, far above its noise and its stick-slip. A stroke is a run
of legs that are pressed, take about the usual time, and do not turn back.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hapticd.native import entry
from hapticd.textures.sampling.statistics import Floats

LEGS = 40  # across the whole extent
NOISE_SAMPLES = 1 << 18
PACE = 4.0  # a leg this many times slower than usual holds a rest; faster, a jump


@dataclass(frozen=True)
class Slide:
    rows: NDArray[np.intp]
    distance: Floats  # m, at each row
    direction: Floats  # of travel, at each row


def find_slides(time: Floats, position: Floats, pressed: NDArray[np.bool_]) -> list[Slide]:
    if pressed.sum() < 3:
        return []
    # As complex numbers, whose distances NumPy finds far faster than those of narrow rows.
    points = np.ascontiguousarray(position, np.float64).view(np.complex128)[:, 0]
    extent = math.hypot(*(np.ptp(axis[pressed]) for axis in position.T))
    some = np.arange(1, len(points) - 1, len(points) // NOISE_SAMPLES + 1)
    noise = float(np.median(np.abs(points[some - 1] - 2 * points[some] + points[some + 1])))
    length = max(extent / LEGS, 8 * noise)
    if not 0 < length < extent / 4:
        return []
    marks = np.zeros(len(points), np.bool_)
    _mark_corners(points, length, marks)
    corners = np.flatnonzero(marks)
    ways, durations = np.diff(position[corners], axis=0), np.diff(time[corners])
    lengths = np.linalg.norm(ways, axis=1)
    directions, speeds = ways / lengths[:, None], lengths / durations
    good = np.diff(np.cumsum(pressed)[corners]) >= 0.8 * np.diff(corners)
    if not good.any():
        return []
    usual = np.median(speeds[good])
    good &= (speeds > usual / PACE) & (speeds < usual * PACE)
    joined = good[1:] & good[:-1] & (np.sum(directions[1:] * directions[:-1], axis=1) > 0.5)
    covered = np.concatenate([[0.0], np.cumsum(lengths)])

    slides, passed = [], time[corners]
    for run in np.split(np.arange(len(ways)), np.flatnonzero(~joined) + 1):
        if len(run) > 2:  # its first and last legs hold the start and the stop
            rows = np.arange(corners[run[1]], corners[run[-1]])
            rows = rows[pressed[rows]]
            distance = np.interp(time[rows], passed, covered)
            legs = np.searchsorted(corners, rows, side="right") - 1
            slides.append(Slide(rows, distance, directions[legs]))
    return slides


@entry(nogil=True)
def _mark_corners(points: NDArray[np.complex128], length: float, marks: NDArray[np.bool_]) -> None:
    """Mark the first row, and each at which the probe is first `length` from the last marked."""
    marks[0], last = True, points[0]
    for row in range(1, len(points)):
        if abs(points[row] - last) >= length:
            marks[row], last = True, points[row]


def rehearse() -> None:
    _mark_corners(np.zeros(1, np.complex128), 1.0, np.zeros(1, np.bool_))
