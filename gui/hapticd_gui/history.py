"""The last few seconds of telemetry."""

from bisect import bisect_left

import numpy as np

from hapticd.servo import Rows

TICKS = 1 << 15  # 4 s at the top rate
FIELDS = np.dtype(
    [
        *((name, "f8") for name in ("time", "load")),
        *((name, "i8") for name in ("state", "flags", "mark")),
        *((name, "f8", 3) for name in ("position", "force", "drive")),
    ]
)


class RecentTicks:
    def __init__(self) -> None:
        self._rows = np.zeros(TICKS + TICKS // 8, FIELDS)  # with room to grow before they are moved
        self._end = 0

    def clear(self) -> None:
        self._end = 0

    def extend(self, rows: Rows) -> None:
        rows = rows[-TICKS:]
        if self._end + len(rows) > len(self._rows):
            kept, raw = TICKS - len(rows), self._rows.view(np.uint8)  # bytes move with no copy
            end = self._end * FIELDS.itemsize
            raw[: kept * FIELDS.itemsize] = raw[end - kept * FIELDS.itemsize : end]
            self._end = kept
        room = self._rows[self._end : self._end + len(rows)]
        for name in set(FIELDS.names or ()) & set(rows.dtype.names or ()):
            room[name] = rows[name]
        self._end += len(rows)

    def last(self, seconds: float) -> Rows:
        """A view, which the next `extend` may change."""
        rows = self._rows[max(self._end - TICKS, 0) : self._end]
        if not len(rows):
            return rows
        return rows[bisect_left(rows["time"], rows["time"][-1] - seconds) :]
