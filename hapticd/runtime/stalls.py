"""What a stall of the computer does to a device that moves by itself."""

import numpy as np
from numpy.typing import NDArray

from hapticd.servo.rows import Flag, Rows
from hapticd.servo.safety import CLIPPED

STALL = 0.005  # s between two ticks, from which the probe is jolted as it catches up
RINGING = 0.05  # s for which that shows, and twice the stall's own length more


def jolted(rows: Rows) -> NDArray[np.bool_]:
    """Which samples show a stall, and not the specimen."""
    return np.asarray(rows["time"] < _calm_from(rows, 0.0))


def _calm_from(rows: Rows, earlier: float) -> NDArray[np.float64]:
    ends = np.where(rows["dt"] > STALL, rows["time"] + RINGING + 2 * rows["dt"], earlier)
    return np.maximum.accumulate(ends)


class Saturation:
    """Finds the ticks in which too much was asked of the motors, in one batch after another.

    Smoothing a jolt is the slew limit's job, and is no such sign.
    """

    def __init__(self) -> None:
        self._calm = 0.0

    def of(self, rows: Rows) -> Rows:
        calm, flags = _calm_from(rows, self._calm), rows["flags"] & CLIPPED
        self._calm = calm.max(initial=self._calm)
        return rows.compress((flags != 0) & ((flags != Flag.SLEW) | (rows["time"] >= calm)))
