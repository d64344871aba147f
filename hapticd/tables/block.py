"""One table as its format delivers it: headings and numbers, with no unit applied yet."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hapticd.tables.headings import Heading
from hapticd.tables.text import Line

MAX_PARTS = 1000

Floats = NDArray[np.float64]


class Cells(Protocol):
    @property
    def rows(self) -> int: ...

    @property
    def faults(self) -> Mapping[int, tuple[int, str]]:
        """By column: its first bad line, and the cause."""

    @property
    def stamps(self) -> Mapping[int, object]:
        """The columns of clock times, which are held as seconds since the first."""

    @property
    def mark(self) -> str | None:
        """The decimal mark, unless it is in doubt."""

    def column(self, index: int) -> Floats:
        """As a new array."""

    def line(self, row: int) -> int: ...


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
    aliases: tuple[str, ...] = ()  # and what else
    noun: str = "line"  # what the format counts
    time_base: TimeBase | None = None

    def summary(self) -> str:
        names = [heading.text[:30] for heading in self.headings if heading.text]
        listed = ", ".join(names[:4]) + ", ..." * (len(names) > 4)
        start = f" from {self.noun} {self.header}" * bool(self.header)
        return f"{self.cells.rows:,} row(s){start}" + f": {listed}" * bool(listed)
