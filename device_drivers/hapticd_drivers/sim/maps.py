"""A measured height map as a specimen: the path of a round tip over it."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hapticd.driver import HeightGrid, Span, Struct, Vec, entry, kernel

FINEST, COARSEST = 5e-6, 25e-6  # m between the points on which the tip rides
MOST = 3000  # of those points on a side. A larger map is cropped.
Floats = NDArray[np.float64]


class Envelope(Struct):
    """The height of the tip's lowest point. The map is mirrored at its edges, without end."""

    heights: Span[float]
    columns: int
    rows: int
    pitch: Vec
    origin: Vec  # in points: where x = y = 0 falls on the map


def make_envelope(grid: HeightGrid, tip_radius: float, seed: int) -> Envelope:
    heights, pitches = _ridden(grid, tip_radius)
    rows, columns = heights.shape
    return Envelope(
        heights=Span.over(heights.ravel()),
        columns=columns,
        rows=rows,
        pitch=(*pitches, 0.0),
        origin=np.random.default_rng(seed).random(3) * (2 * columns, 2 * rows, 0),
    )


@lru_cache(maxsize=1)
def _ridden(grid: HeightGrid, tip_radius: float) -> tuple[Floats, list[float]]:
    heights, pitches = grid.heights, []
    for pitch in grid.pitch:  # x, and then y. Each pass transposes.
        heights, pitch = _resampled(heights, pitch)
        lifted = np.empty(heights.shape)
        _ride(np.ascontiguousarray(heights), pitch * pitch / (2 * tip_radius), lifted)
        heights = lifted.T
        pitches.append(pitch)
    return np.ascontiguousarray(heights - heights.mean()), pitches


def _resampled(heights: Floats, pitch: float) -> tuple[Floats, float]:
    """Along its rows. Of points that are too close together, the tip meets only the highest."""
    if pitch > COARSEST:
        from scipy.interpolate import CubicSpline

        parts = math.ceil(pitch / COARSEST)
        heights = heights[:MOST, : MOST // parts + 2]
        places = np.arange((heights.shape[1] - 1) * parts + 1) / parts
        return CubicSpline(np.arange(heights.shape[1]), heights, axis=1)(places), pitch / parts
    group = max(min(int(FINEST / pitch), heights.shape[1] // 2), 1)
    starts = np.arange(0, min(heights.shape[1], MOST * group), group)
    return np.maximum.reduceat(heights[:, : MOST * group], starts, axis=1), pitch * group


@entry(nogil=True)
def _ride(heights: Floats, sag: float, lifted: Floats) -> None:
    """Along each row, the lowest that a parabola can lie. A point n away reaches it `sag` n² up."""
    count = heights.shape[1]
    for row in range(heights.shape[0]):
        top = -math.inf
        for column in range(count):
            top = max(top, heights[row, column])
        for column in range(count):
            best, away = heights[row, column], 1
            while away < count and top - sag * away * away > best:
                left = heights[row, _mirrored(column - away, count)]
                right = heights[row, _mirrored(column + away, count)]
                best = max(best, max(left, right) - sag * away * away)
                away += 1
            lifted[row, column] = best


@kernel
def _mirrored(index: int, count: int) -> int:
    if not 0 <= index < count:
        index %= 2 * count
    return min(index, 2 * count - 1 - index)


@kernel
def ride(envelope: Envelope, tip: Vec) -> Vec:
    """The envelope's slopes in x and y under the tip, and as z its height."""
    x, y = (
        tip.x / envelope.pitch.x + envelope.origin.x,
        tip.y / envelope.pitch.y + envelope.origin.y,
    )
    column, row, width = math.floor(x), math.floor(y), envelope.columns
    left, right = _mirrored(column, width), _mirrored(column + 1, width)
    near, far = _mirrored(row, envelope.rows) * width, _mirrored(row + 1, envelope.rows) * width
    heights, x, y = envelope.heights, x - column, y - row
    near_rise = heights[near + right] - heights[near + left]
    far_rise = heights[far + right] - heights[far + left]
    front, back = heights[near + left] + near_rise * x, heights[far + left] + far_rise * x
    return Vec(
        (near_rise + (far_rise - near_rise) * y) / envelope.pitch.x,
        (back - front) / envelope.pitch.y,
        front + (back - front) * y,
    )


def rehearse() -> None:
    _ride(np.zeros((1, 2)), 1.0, np.zeros((1, 2)))
