"""Where the table is in a file: its separator, its header and the start of its data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, takewhile
from statistics import mode
from typing import NamedTuple

from hapticd.base.errors import InputError
from hapticd.tables.cells import WHITESPACE, comment, count_digits, filled_width, is_number, split
from hapticd.tables.headings import Heading, is_units_row, parse_heading
from hapticd.tables.stamps import is_stamp
from hapticd.tables.text import Line

MAX_COLUMNS = 2000
LONG_RUN = 50  # rows with numbers; more than a preamble has

_SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)  # the earlier wins a tie
_ROW_NAME = re.compile(r'"[^".,]+"')
_DECLARATION = re.compile(r'"?sep=([\t;|,: ])"?[\t;|,]*', re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Line
    headings: tuple[Heading, ...]
    preamble: tuple[Line, ...]
    start: int  # the data follow this line
    labelled: bool  # the first column is text


class _Row(NamedTuple):
    line: Line
    cells: list[str]
    numeric: frozenset[int]  # the positions of its numbers and clock times
    commented: bool


@dataclass(frozen=True)
class _Reading:
    """The start of a file as one separator divides it."""

    separator: str
    above: list[_Row]  # everything before the first complete row of data
    data: list[_Row]
    width: int  # of the usual row, with its trailing empty cells
    filled: int  # and without them
    indexed: bool  # rows begin with a quoted label, for which R writes no heading

    def fit(self, row: _Row) -> list[str] | None:
        """The row's cells, one a column, if it has as many as the data."""
        options = [row.cells]
        if row.commented:  # numpy.savetxt writes the header as given, whatever the delimiter.
            options += [split(comment(row.line[1]) or "", other) for other in (",", WHITESPACE)]
        for cells in options:
            if all("=" in cell for cell in cells[self.width :]):  # ATI's settings follow its names
                cells = cells[: self.width]
            if filled_width(cells) <= self.width and self.filled <= len(cells):
                return cells
            if self.indexed and len(cells) == self.width - 1:
                return ["", *cells]
        return None

    def header(self) -> tuple[_Row | None, _Row | None]:
        """The rows of names and of units: the nearest text above the data."""
        rows = list(self._text_above())
        units = None
        for i, row in enumerate(rows[:-1]):
            if is_units_row(row.cells) and self.fit(row) and self.fit(rows[i + 1]):
                if sum(map(bool, rows[i + 1].cells)) >= sum(map(bool, row.cells)):
                    units = rows.pop(i)
                break
            if not row.commented:
                break
        plain = [row for row in rows if not row.commented][:1]
        # A spreadsheet pads a title to the table's width.
        plain = [e for e in plain if not filled_width(e.cells) == 1 < self.filled <= len(e.cells)]
        fitting = [row for row in plain + [row for row in rows if row.commented] if self.fit(row)]
        return next(iter(fitting + plain), None), units

    def _text_above(self) -> Iterator[_Row]:
        """Lines with no numbers, nearest first, past any incomplete rows of data."""
        found = False
        for row in reversed(self.above):
            if not row.numeric:
                found = True
                yield row
            elif found and not row.commented:
                return

    def merit(self) -> tuple[bool, int, bool]:
        names = self.header()[0]
        fits = bool(names and self.fit(names))
        digits = count_digits(row.cells[i] for row in self.data for i in row.numeric)
        return fits and self.filled > 1, digits, fits


def find_layout(
    where: str, head: list[Line], *, need_header: bool = True, separator: str | None = None
) -> Layout:
    """The layout of the file that begins with these lines."""
    if not head:
        raise InputError(f"{where}: the file is empty. Export the table again.")
    declared = _DECLARATION.fullmatch(head[0][1])
    separators = separator or (declared.groups() if declared else _SEPARATORS)
    head = head[1:] if declared else head
    readings = [reading for s in separators if (reading := _divide(head, s))]
    if not readings:
        raise InputError(
            f"{where}: no rows of numbers in the first {head[-1][0] if head else 1} line(s). "
            "A table needs a line of column names, then numbers separated by commas."
        )
    reading = max(readings, key=_Reading.merit)
    first = reading.data[0].line[0]
    if reading.filled > MAX_COLUMNS:
        raise InputError(
            f"{where}, line {first}: more than the limit of {MAX_COLUMNS:,} columns. "
            "Save the table with one sample a line."
        )
    names, units = reading.header()
    if not need_header and names is None:
        return Layout(
            separator=reading.separator,
            header=(first, ""),
            headings=(parse_heading(""),) * reading.filled,
            preamble=tuple(row.line for row in reading.above),
            start=first - 1,
            labelled=0 not in reading.data[0].numeric,
        )
    advice = "Add a line of column names above the data"
    if names is None:
        raise InputError(f"{where}, line {first}: the numbers have no header. {advice}.")
    cells = reading.fit(names)
    if cells is None:
        raise InputError(
            f"{where}, line {first}: {reading.filled} cells, but the header on line "
            f"{names.line[0]} ({names.line[1][:60]!r}) has {filled_width(names.cells)}. {advice}, "
            "with a name for every column. Decimal commas need quotes or another separator."
        )
    below = dict(enumerate(reading.fit(units) or [])) if units else {}
    taken = [row.line for row in (names, units) if row]
    start = max(taken)[0]
    return Layout(
        separator=reading.separator,
        header=names.line,
        headings=tuple(
            parse_heading(cell, below.get(i, ""))
            for i, cell in enumerate(cells[: filled_width(cells)])
        ),
        preamble=tuple(row.line for row in reading.above if row.line not in taken),
        start=start,
        labelled=0 not in reading.data[0].numeric,
    )


def _divide(head: list[Line], separator: str) -> _Reading | None:
    rows = [row for line in head if any((row := _row(line, separator)).cells)]
    # A preamble has numbers too, so the last run of rows with numbers shows what data look like.
    plain = groupby((row for row in rows if not row.commented), lambda row: bool(row.numeric))
    runs = [list(run) for has_numbers, run in plain if has_numbers]
    if not runs:
        return None
    run = next((run for run in runs if len(run) > LONG_RUN and len(runs[-1]) <= LONG_RUN), runs[-1])
    numeric = mode(row.numeric for row in run)

    def is_data(row: _Row) -> bool:
        # The second test finds an earlier, narrower table, which must not pass for a preamble.
        return not row.commented and (row.numeric >= numeric or row.numeric > {0})

    first = next(i for i, row in enumerate(rows) if is_data(row))
    data = [row for row in rows[first:] if not row.commented]
    block = list(takewhile(lambda row: row.numeric, data))
    width, filled = mode((len(row.cells), filled_width(row.cells)) for row in block)
    text = data[0].line[1].strip()
    return _Reading(
        separator,
        above=rows[:first],
        data=data,
        width=width,
        filled=filled,
        indexed=bool(_ROW_NAME.match(text)) and text.count('"') < 2 * filled,
    )


def _row(line: Line, separator: str) -> _Row:
    remark = comment(line[1])
    cells = split(line[1] if remark is None else remark, separator)
    numeric = frozenset(i for i, cell in enumerate(cells) if is_number(cell) or is_stamp(cell))
    return _Row(line, cells, numeric, commented=remark is not None)
