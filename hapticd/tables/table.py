"""A table read from a file, whose columns are fetched by name and in SI."""

import re
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hapticd.errors import InputError
from hapticd.tables.body import Body, batches
from hapticd.tables.layout import Layout, find_layout
from hapticd.tables.preamble import find_settings, find_unit_remark, parse_setting
from hapticd.tables.text import read_lines
from hapticd.tables.units import EXAMPLES, SI, Quantity, find_unit, require_unit

# These may be no unit of force or length at all: V_in is an input, not inches.
_ACCELERATIONS = ("g", "G", "mg")
_IN = re.compile(r"[\s_.-]in$", re.IGNORECASE)


class Table:
    """Made by `read_table`. Aliases match without regard to case, spaces or underscores.

    A number such as 2 or #2 is an alias of the column in that place.
    """

    def __init__(self, path: Path, layout: Layout, body: Body, units: Mapping[str, str]) -> None:
        self.path = path
        self.names = tuple(heading.name for heading in layout.headings if heading.name)
        self.notes: list[str] = []  # how each fetched column was read
        self._layout = layout
        self._body = body
        self._lines = body.lines()
        self._overrides: dict[int, str] = {}
        for name, unit in units.items():
            index = self._search(name)
            if index is None:
                raise InputError(f"{path}: --unit {name}={unit} names no column. {self._listing()}")
            if find_unit(unit) is None:
                raise InputError(
                    f"{path}: --unit {name}={unit} gives an unknown unit. "
                    f"Use {'; '.join(EXAMPLES.values())}."
                )
            self._overrides[index] = unit

    def __len__(self) -> int:
        return self._body.rows

    def find(self, *aliases: str) -> str | None:
        """The name of the one column that matches an alias, or None."""
        index = self._search(*aliases)
        return None if index is None else self._layout.headings[index].name

    def unit(self, name: str) -> str | None:
        """A column's stated or overridden unit, as written, or None."""
        return self._unit(self._require(name))

    def column(self, *aliases: str, quantity: Quantity) -> NDArray[np.float64]:
        """A column in SI, as a new array of finite numbers."""
        return self._in_si(self._require(*aliases), quantity)

    def signal(
        self, name: str, assumed: Quantity | None = None
    ) -> tuple[NDArray[np.float64], Quantity | None]:
        """A column in any unit, and its quantity. Only a unit that is beyond doubt is converted.

        A column that states no unit is of the `assumed` quantity.
        """
        index = self._require(name)
        stated, text = self._unit(index), self._layout.headings[index].text
        unit = find_unit(stated) if stated else None
        if stated is None and assumed:
            return self._in_si(index, assumed), assumed
        if unit and (unit.quantity == assumed or index in self._overrides):
            return self._in_si(index, unit.quantity), unit.quantity
        if unit and unit.quantity != "time" and not (stated in _ACCELERATIONS or _IN.search(text)):
            return self._in_si(index, unit.quantity), unit.quantity
        self.notes.append(f"{name}: {self._place(index)}, as it is written")
        return self._numbers(index), None

    def _place(self, index: int) -> str:
        text = self._layout.headings[index].text
        return f"column {index + 1}" + f" {text!r}" * bool(text)

    def _numbers(self, index: int) -> NDArray[np.float64]:
        if index in self._body.faults:
            line, cause = self._body.faults[index]
            raise InputError(f"{self.path}, line {line}, {self._place(index)}: {cause}")
        return self._body.column(index)

    def _in_si(self, index: int, quantity: Quantity) -> NDArray[np.float64]:
        name = self._layout.headings[index].name or index + 1
        values, place = self._numbers(index), self._place(index)
        remedy = f"Give the column's unit with --unit {name}=UNIT."
        if unit := self._unit(index):
            try:
                with np.errstate(over="raise"):
                    values = require_unit(unit, quantity).to_si(values)
            except (ValueError, FloatingPointError) as error:
                raise InputError(
                    f"{self.path}, line {self._layout.header[0]}, {place}: {error} {remedy}"
                ) from None
            how = f"in {unit}" + (" (from --unit)" if index in self._overrides else "")
        elif remark := find_unit_remark(self._layout.preamble, quantity):
            raise InputError(
                f"{self.path}, line {remark[0]}: {remark[1][:60]!r} mentions a unit of {quantity}, "
                f"but {place} states none. {remedy}"
            )
        else:
            how = f"no unit given, taken as {SI[quantity]}"
        note = f"{name}: {place}, {how}"
        if note not in self.notes:
            self.notes.append(note)
        return values

    def line(self, row: int) -> int:
        """The 1-based line of the file that holds a 0-based row of data."""
        return int(self._lines[row])

    def setting(self, key: str, quantity: Quantity) -> float | None:
        """The value in SI of a line such as "Length,1500.0 um" above the data, or None."""
        lines: dict[float, int] = {}
        for line, text, unit in find_settings(self._layout.preamble, key):
            try:
                lines[parse_setting(text, unit, quantity, self._body.mark)] = line
            except ValueError as error:
                raise InputError(f"{self.path}, line {line}, setting {key!r}: {error}") from None
        if len(lines) > 1:
            raise InputError(
                f"{self.path}, lines {' and '.join(map(str, lines.values()))}: "
                f"{key!r} has different values. Keep one."
            )
        return next(iter(lines), None)

    def _unit(self, index: int) -> str | None:
        return self._overrides.get(index, self._layout.headings[index].unit)

    def _search(self, *aliases: str) -> int | None:
        headings = self._layout.headings
        found = [i for i, heading in enumerate(headings) if any(map(heading.matches, aliases))]
        if not found and (number := re.fullmatch(r"#?([1-9]\d{0,3})", aliases[0])):
            found = [int(number[1]) - 1] * (int(number[1]) <= len(headings))
        if len(found) > 1:
            columns = " and ".join(f"{i + 1} {headings[i].text!r}" for i in found)
            raise InputError(
                f"{self.path}, line {self._layout.header[0]}: columns {columns} could each be "
                f"{aliases[0]!r}. Rename or delete all but one."
            )
        return found[0] if found else None

    def _require(self, *aliases: str) -> int:
        index = self._search(*aliases)
        if index is None:
            raise InputError(
                f"{self.path}: no column {' or '.join(map(repr, aliases))}. {self._listing()} "
                "Rename or add a column, or add a header if that line is not one."
            )
        return index

    def _listing(self) -> str:
        texts = [repr(heading.text) for heading in self._layout.headings if heading.name]
        if not texts:
            return f"It has no header, and its columns are 1 to {len(self._layout.headings)}."
        more = ", ..." if len(texts) > 20 else ""
        return f"The header on line {self._layout.header[0]} has {', '.join(texts[:20])}{more}."


def read_table(
    path: str | Path, *, units: Mapping[str, str] | None = None, need_header: bool = True
) -> Table:
    """Read a delimited text table. `units` maps columns to units that override the file's."""
    path = Path(path)
    with closing(read_lines(path)) as lines:
        rest = batches(lines)
        head = next(rest, [])
        layout = find_layout(path, head, need_header=need_header)
        body = Body(path, layout)
        body.extend([line for line in head if line[0] > layout.start])
        for batch in rest:
            body.extend(batch)
    return Table(path, layout, body, units or {})
