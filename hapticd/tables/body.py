"""Collects the rows below a header into columns of numbers, a batch at a time."""

import csv
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from hapticd.base.errors import InputError
from hapticd.tables.block import Cells, Floats
from hapticd.tables.cells import (
    comment,
    decimal_mark,
    filled_width,
    is_number,
    parse_number,
    parse_plain,
    parse_rows,
    split,
)
from hapticd.tables.layout import Layout
from hapticd.tables.stamps import Stamps, is_stamp
from hapticd.tables.text import Line

MAX_CELLS = 200_000_000
MAX_TEXT = 1 << 26  # bytes, roughly, of the lines that are read again for the sake of their text

Source = Callable[[], Iterable[list[Line]]]  # gives the lines of a file, each time it is called


class Interruption(InputError):
    """A line that is no row of this table. Another table may start in the `rest` of the batch."""

    rest: list[Line]


class Body(Cells):
    """It keeps no text. `texts` and `only` read the lines again, from the `source` if any."""

    def __init__(
        self, where: str, layout: Layout, mark: str | None, source: Source | None = None
    ) -> None:
        super().__init__()
        self._source = source
        self._where = where
        self._layout = layout
        self._width = len(layout.headings)
        self._mark = mark  # the decimal mark, once a number has shown it
        self._room = MAX_CELLS

    @property
    def mark(self) -> str | None:
        """The decimal mark. Between semicolons a point may mark thousands, so none is assumed."""
        return self._mark or (None if self._layout.separator == ";" else ".")

    def successor(self, layout: Layout) -> "Body":
        """An empty body for the file's next table, with the same decimal mark and cell limit."""
        body = Body(self._where, layout, self._mark, self._source)
        body._room = self._room
        return body

    def texts(self, index: int) -> list[str]:
        if self._written is None:
            return super().texts(index)
        return [self._cells(line)[index] for line in self._written]

    def only(self, rows: Sequence[int]) -> Cells:
        if self._written is None:
            return super().only(rows)
        lines = [self._written[row] for row in rows]
        body = Body(self._where, self._layout, self._mark, lambda: [lines])
        body._extend_with_care({line: self._cells(line) for line in lines})
        return body

    @cached_property
    def _written(self) -> list[Line] | None:
        if self._source is None:
            return None
        wanted, lines, size = iter(chain.from_iterable(self._lines)), [], 0
        number = next(wanted, None)
        for line in chain.from_iterable(self._source()):
            if line[0] == number:
                lines.append(line)
                number, size = next(wanted, None), size + len(line[1]) + 100  # with the overhead
            if size > MAX_TEXT:
                raise InputError(f"{self._where} is too large for its text to be read. Split it.")
            if number is None:
                return lines
        raise InputError(f"{self._where} changed while it was being read. Try again.")

    def extend(self, batch: list[Line]) -> None:
        if not batch or self._extend_if_regular(batch):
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
                self._extend_with_care(rows)
                stop.rest = batch[at:]
                raise
        self._extend_with_care(rows)

    def _extend_if_regular(self, batch: list[Line]) -> bool:
        """Take a batch whole, if all its lines are rows of plain numbers like those above."""
        if not self.rows or self.stamps:  # The first rows show the mark, and what each column is.
            return False
        texts, good = [text for _, text in batch], self._good()
        if not good or (0 in self.faults and any(comment(text) is not None for text in texts)):
            return False
        try:
            block = parse_rows(texts, self._layout.separator, self.mark, self._width)
        except csv.Error:  # a stray quote has swallowed many lines
            return False
        if block is None or not np.isfinite(block[good]).all():
            return False
        self._take(batch, block)
        return True

    def _extend_with_care(self, rows: dict[Line, list[str]]) -> None:
        """Take rows that may hold clock times, thousands separators or faults."""
        if not rows:
            return
        lines, columns = list(rows), list(zip(*rows.values(), strict=True))
        if not self.rows:
            self.stamps = {i: Stamps() for i, cells in enumerate(columns) if is_stamp(cells[0])}
        self._mark = self._mark or decimal_mark(cell for cells in columns for cell in cells)
        block, mark = np.array([parse_plain(cells, self.mark) for cells in columns]), self.mark
        for index in self._good():
            values, cells, clock = block[index], columns[index], self.stamps.get(index)
            for row in range(len(lines)) if clock else np.flatnonzero(~np.isfinite(values)):
                try:
                    cell = cells[row]
                    values[row] = clock.seconds(cell) if clock else parse_number(cell, mark)
                except ValueError as error:
                    self.faults[index] = lines[row][0], str(error)
                    break
        self._take(lines, block)

    def _good(self) -> list[int]:
        return [index for index in range(self._width) if index not in self.faults]

    def _take(self, batch: list[Line], block: Floats) -> None:
        self._room -= block.size
        if self._room < 0:
            raise InputError(
                f"{self._where}: more than the limit of {MAX_CELLS:,} cells. Split the file."
            )
        span = range(batch[0][0], batch[-1][0] + 1)
        self.append(span if len(span) == len(batch) else array("q", (n for n, _ in batch)), block)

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
        if filled and not any(map(is_number, cells)) and not is_stamp(cells[0]):
            raise Interruption(
                f"{self._where}, line {number}: {text[:60]!r} is not a row of numbers. Delete the "
                "line or, if another table starts here, give that a line of column names."
            )
        if filled and not filled <= self._width <= len(cells):
            raise Interruption(
                f"{self._where}, line {number}: {filled} cell(s) in {text.strip()[:60]!r}, but the "
                f"header on line {self._layout.header[0]} has {self._width}. "
                "Correct or delete the row."
            )
        return cells[: self._width]
