"""How telemetry leaves the loop: one writer that never waits, and any number of readers."""

from typing import Generic, TypeVar

import numpy as np

from hapticd.native import Atomic, Span, Struct, fence, kernel
from hapticd.servo.rows import Rows, dtype_of, layout_of

S = TypeVar("S", bound=Struct)


@kernel
def claim(slots: Span[S], written: Atomic) -> S:
    """The slot to fill next. It is the oldest one."""
    return slots[written.load() & (slots.size - 1)]


@kernel
def publish(written: Atomic) -> None:
    written.store(written.load() + 1)
    fence()


class Ring(Generic[S]):
    """The memory behind a ring, for the readers' side."""

    def __init__(self, row: type[S], capacity: int, written: Atomic) -> None:
        if capacity.bit_count() != 1:
            raise ValueError("a ring's capacity is a power of two")
        self.rows = np.empty(capacity, dtype_of(layout_of(row.dtype)))
        self.rows.view(np.uint8).fill(0)  # touch every page now, not in the loop
        self.written = written

    def reader(self, start: int | None = None) -> "Reader[S]":
        """A reader that starts at the `start`th row ever written, or else at the next."""
        return Reader(self, self.written.load() if start is None else start)


class Reader(Generic[S]):
    def __init__(self, ring: Ring[S], start: int) -> None:
        self._ring = ring
        self._next = start
        self.dropped = 0  # rows overwritten before this reader got to them

    def read(self) -> Rows:
        """The rows written since the last call."""
        rows, written = self._ring.rows, self._ring.written
        end = written.load()
        start = max(self._next, end - len(rows))
        copied = rows.take(np.arange(start, end) % len(rows))  # its own wrapping slows with age
        # The writer may have come round during the copy, and may be filling the next slot now.
        intact = min(max(start, written.load() + 1 - len(rows)), end)
        self.dropped += intact - self._next
        self._next = end
        return copied[intact - start :]
