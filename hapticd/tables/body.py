"""The rows below the header as columns of numbers, a batch at a time."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from hapticd.errors import InputError
from hapticd.tables.block import Floats
from hapticd.tables.bulk import parse_plain, parse_regular
from hapticd.tables.cells import comment, decimal_mark, filled_width, is_number, parse_number, split
from hapticd.tables.layout import Layout
from hapticd.tables.stamps import Stamps, is_stamp
from hapticd.tables.text import Line

MAX_CELLS = 200_000_000


class Interruption(InputError):
    """A line that is no row of this table. Another table may start in the `rest` of the batch."""

    rest: list[Line]


class Body:
    """Columns of numbers. A bad cell is kept as a fault, for only a fetched column must be good."""

    def __init__(self, where: str, layout: Layout, mark: str | None = None) -> None:
        self.faults: dict[int, tuple[int, str]] = {}  # column: its first bad line, and the cause
        self.stamps: dict[int, Stamps] = {}
        self.rows = 0
        self._where = where
        self._layout = layout
        self._width = len(layout.headings)
        self._mark = mark  # the decimal mark, once a number has shown it
        self._room = MAX_CELLS
        self._blocks: list[Floats] = []  # each (columns, rows)
        self._starts: list[int] = []  # the first row of each
        self._lines: list[Sequence[int]] = []

    @property
    def mark(self) -> str | None:
        """The decimal mark. Semicolons come from places where a point may mark thousands."""
        return self._mark or (None if self._layout.separator == ";" else ".")

    def successor(self, layout: Layout) -> "Body":
        """For the next table in the file."""
        body = Body(self._where, layout, self._mark)
        body._room = self._room
        return body

    def column(self, index: int) -> Floats:
        return np.concatenate([block[index] for block in self._blocks])

    def line(self, row: int) -> int:
        row = range(self.rows)[row]
        block = bisect_right(self._starts, row) - 1
        return self._lines[block][row - self._starts[block]]

    def extend(self, batch: list[Line]) -> None:
        if not batch or self._extend_in_bulk(batch):
            return
        rows: dict[Line, list[str]] = {}
        for at, line in enumerate(batch):
            try:
                if not self._is_comment(line) and any(cells := self._cells(line)):
                    rows[line] = cells
            except Interruption as stop:
                # A setting of the next step, such as "Load,2", may have passed for a row.
                while rows and self._is_setting(rows[next(reversed(rows))]):
                    at = batch.index(rows.popitem()[0])
                self._extend_by_cell(rows)
                stop.rest = batch[at:]
                raise
        self._extend_by_cell(rows)

    def _extend_in_bulk(self, batch: list[Line]) -> bool:
        if not self.rows or self.stamps:  # The first rows show the mark, and what each column is.
            return False
        texts, form = [text for _, text in batch], (self._layout.separator, self.mark, self._width)
        block = parse_plain(texts, *form)
        if block is None and all(text[0].isdigit() or comment(text) is None for text in texts):
            block = parse_regular(texts, *form, self.faults)
        if block is not None:
            self._append(batch, block)
        return block is not None

    def _extend_by_cell(self, rows: dict[Line, list[str]]) -> None:
        if not rows or self._extend_in_bulk(list(rows)):
            return
        if not self.rows:
            first = next(iter(rows.values()))
            self.stamps = {i: Stamps() for i, cell in enumerate(first) if is_stamp(cell)}
        self._mark = self._mark or decimal_mark(cell for row in rows.values() for cell in row)
        mark = self.mark
        block = np.zeros((self._width, len(rows)))
        for row, ((number, _), cells) in enumerate(rows.items()):
            for column, cell in enumerate(cells):
                if column not in self.faults:
                    try:
                        clock = self.stamps.get(column)
                        value = clock.seconds(cell) if clock else parse_number(cell, mark)
                        block[column, row] = value
                    except ValueError as error:
                        self.faults[column] = number, str(error)
        self._append(list(rows), block)

    def _append(self, batch: list[Line], block: Floats) -> None:
        self._room -= block.size
        if self._room < 0:
            raise InputError(
                f"{self._where}: more than the limit of {MAX_CELLS:,} cells. Split the file."
            )
        span = range(batch[0][0], batch[-1][0] + 1)
        self._lines.append(span if len(span) == len(batch) else array("q", (n for n, _ in batch)))
        self._blocks.append(block)
        self._starts.append(self.rows)
        self.rows += len(batch)

    def _is_setting(self, cells: list[str]) -> bool:
        named = cells[0][:1].isalpha() and not is_number(cells[0])
        return named and not self._layout.labelled and sum(map(is_number, cells)) == 1

    def _is_comment(self, line: Line) -> bool:
        if line[1][0].isdigit() or comment(line[1]) is None:
            return False
        if line[1].strip() == self._layout.header[1].strip():
            raise Interruption(f"{self._where}, line {line[0]}: the header comes again. Delete it.")
        if not self._layout.labelled:
            return True
        cells = split(line[1], self._layout.separator)  # A label may be "#3".
        return len(cells) < self._width or not any(map(is_number, cells))

    def _cells(self, line: Line) -> list[str]:
        number, text = line
        cells = split(text, self._layout.separator)
        filled = filled_width(cells)
        if filled and not any(map(is_number, cells)):
            raise Interruption(
                f"{self._where}, line {number}: {text[:60]!r} is not a row of numbers. Delete the "
                "line or, if another table starts here, give that a line of column names."
            )
        if filled and not filled <= self._width <= len(cells):
            raise Interruption(
                f"{self._where}, line {number}: {filled} cell(s) in {text[:60]!r}, but the header "
                f"on line {self._layout.header[0]} has {self._width}. Correct or delete the row."
            )
        return cells[: self._width]
