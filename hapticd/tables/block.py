"""One table as its format delivers it: headings and numbers, with no unit applied yet."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hapticd.tables.headings import Heading
from hapticd.tables.stamps import Stamps
from hapticd.tables.text import Line

MAX_PARTS = 1000
NOT_FINITE = "it is not a finite number. Cut the record to a stretch with no gaps."

Floats = NDArray[np.float64]


class Cells:
    """Columns of numbers, held in batches of rows. A column with a fault is refused if fetched."""

    def __init__(self) -> None:
        self.rows = 0
        self.faults: dict[int, tuple[int, str]] = {}  # column: its first bad line, and the cause
        self.stamps: dict[int, Stamps] = {}  # columns of clock times, as seconds since the first
        self._batches: list[Floats | list[Floats]] = []  # each by column
        self._starts: list[int] = []  # the first row of each
        self._lines: list[Sequence[int]] = []

    @staticmethod
    def of(columns: list[Floats], lines: Sequence[int] | None = None) -> "Cells":
        """Whole columns. Without `lines`, their rows count from 1."""
        cells = Cells()
        cells.append(range(1, len(columns[0]) + 1) if lines is None else lines, columns)
        for index, finite in enumerate(map(np.isfinite, columns)):
            if not finite.all():
                cells.faults[index] = cells.line(int(finite.argmin())), NOT_FINITE
        return cells

    @property
    def mark(self) -> str | None:
        """The decimal mark, unless it is in doubt."""
        return "."

    def append(self, lines: Sequence[int], columns: Floats | list[Floats]) -> None:
        self._batches.append(columns)
        self._starts.append(self.rows)
        self._lines.append(lines)
        self.rows += len(lines)

    def column(self, index: int) -> Floats:
        """A column's numbers, as a new array."""
        return np.concatenate([batch[index] for batch in self._batches])

    def texts(self, index: int) -> list[str]:
        """A column's cells as they were written."""
        return [f"{each:.12g}" for each in self.column(index)]

    def only(self, rows: Sequence[int]) -> "Cells":
        chosen = [self.column(index)[rows] for index in range(len(self._batches[0]))]
        return Cells.of(chosen, [self.line(row) for row in rows])

    def lines(self) -> NDArray[np.int64]:
        return np.fromiter(chain.from_iterable(self._lines), np.int64)

    def line(self, row: int) -> int:
        row = range(self.rows)[row]
        batch = bisect_right(self._starts, row) - 1
        return self._lines[batch][row - self._starts[batch]]


class TimeBase(NamedTuple):
    seconds: Floats
    origin: str  # what in the file gives it


@dataclass(frozen=True)
class Block:
    headings: tuple[Heading, ...]
    cells: Cells
    header: int = 0  # its line, in a format that has lines
    preamble: tuple[Line, ...] = ()
    common: tuple[Line, ...] = ()  # the file's preamble, which the block's own overrides
    label: str = ""  # what --part calls it
    aliases: tuple[str, ...] = ()  # other names that --part accepts
    noun: str = "line"  # what the format counts
    time_base: TimeBase | None = None
    notes: tuple[str, ...] = ()  # what was assumed or left out
    concurrent: bool = False  # the file's other tables may be other sensors, not later steps

    def summary(self) -> str:
        names = [heading.text[:30] for heading in self.headings if heading.text]
        listed = ", ".join(names[:4]) + ", ..." * (len(names) > 4)
        start = f" from {self.noun} {self.header}" * bool(self.header)
        return f"{self.cells.rows:,} row(s){start}" + f": {listed}" * bool(listed)
