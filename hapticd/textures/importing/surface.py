"""Heights on an even grid, along a line or over an area."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from hapticd.base.errors import Amount, InputError, Parameter
from hapticd.textures.sampling.statistics import Floats

FEWEST_POINTS = 20
MOST_POINTS = 10_000_000  # of a map
LONGEST = 5.0  # m; a longer trace is in some other unit


class Filter(NamedTuple):
    """What a file says of the instrument's filter."""

    applied: bool = False  # whether the long waves are out of these heights already
    cutoff: float | None = None  # m; it is also the sampling length
    short_cutoff: float | None = None  # m


@dataclass(frozen=True)
class Surface:
    """In metres. A profile has one row."""

    z: Floats  # row, column; NaN where a point is missing
    x: Floats  # of each column, rising
    y: Floats  # of each row, rising
    notes: tuple[str, ...] = ()
    unit: float = 1.0  # m, for a value of 1 in the file
    filter: Filter = Filter()  # noqa: RUF009, since a tuple cannot change
    uneven: bool = False  # whether a profile's x has yet to be made even

    @classmethod
    def spaced(cls, z: Floats, pitch_x: float, pitch_y: float, *notes: str) -> Self:
        z = np.atleast_2d(z)
        y, x = (np.arange(count, dtype=np.float64) for count in z.shape)
        return cls(z, x * pitch_x, y * pitch_y, notes)

    @property
    def is_map(self) -> bool:
        return len(self.y) > 1

    @property
    def pitches(self) -> dict[int, float]:
        """By axis of `z`, x first. A profile has only x."""
        axes = {1: self.x, 0: self.y}
        return {i: float(np.ptp(a)) / (len(a) - 1) for i, a in axes.items() if len(a) > 1}

    def noted(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def between(self, path: Path, ends: tuple[float, float]) -> Self:
        x, (low, high) = self.x, sorted(ends)
        slack, inside = 0.01 * np.ptp(x), (low <= x) & (x <= high)
        if not (x[0] - slack <= low and high <= x[-1] + slack and inside.sum() >= FEWEST_POINTS):
            raise InputError(
                f"{path} runs from ",
                Amount(x[0], "m"),
                " to ",
                Amount(x[-1], "m"),
                ". Give ",
                Parameter("between"),
                f" a stretch within that which holds at least {FEWEST_POINTS} points.",
            )
        cut = replace(self, z=self.z[:, inside], x=x[inside])
        return cut.noted(f"Kept x from {low * 1e3:g} to {high * 1e3:g} mm")


def check_points(shape: Sequence[int]) -> None:
    if math.prod(map(int, shape)) > MOST_POINTS:
        raise InputError(f"it has more than the limit of {MOST_POINTS:,} points. Crop it.")


def check_length(path: Path, length: float, notes: Sequence[str]) -> None:
    if not length <= LONGEST:
        raise InputError(
            "the trace spans ",
            Amount(length, "m"),
            f" as read ({'; '.join(notes)}). Give each length's unit with ",
            Parameter("unit", "COLUMN=UNIT"),
            ", and check any ",
            Parameter("pitch", "METRES"),
            ".",
            where=path,
        )


def evened(places: Floats, pitch: float | None = None) -> Floats | None:
    """The even places of which these rising ones are a rounding, if they are one.

    Instruments write the position more coarsely than their pitch, which they may state.
    """
    steps = np.diff(places)
    rounding = np.quantile(steps[steps > 0], 0.75, method="lower")
    guesses = [np.linspace(places[0], places[-1], len(places))]
    if pitch:
        guesses.insert(0, places[0] + pitch * np.arange(len(places)))
    return next((even for even in guesses if np.abs(places - even).max() < rounding), None)
