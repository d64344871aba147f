"""A table read from a file: its columns in SI, its times and its settings."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hapticd.base.errors import InputError, Parameter
from hapticd.tables import times
from hapticd.tables.block import Block, Floats
from hapticd.tables.headings import beyond_doubt, normalise
from hapticd.tables.preamble import Settings, find_unit_remark
from hapticd.tables.units import EXAMPLES, SI, Quantity, Unit, find_unit, given_unit, require_unit


def known_unit(name: str, unit: str, where: object) -> Unit:
    """The unit that the user gave for a column. An unknown one is refused."""
    if (known := given_unit(unit)) is None:
        problem = f" gives an unknown unit. Use {'; '.join(EXAMPLES.values())}."
        raise InputError(Parameter("unit", f"{name}={unit}"), problem, where=where)
    return known


class Table:
    """`read_table` makes one. A column's aliases match whatever their case, spaces or underscores.

    A number such as 2 or #2 is an alias of the column in that place.
    """

    def __init__(self, path: Path, block: Block, part: str | None) -> None:
        self.path = path
        self.part = part  # its label, unless it is alone in the file
        self.where = f"{path}" + f", part {part}" * bool(part)  # to begin a message
        self.names = tuple(heading.name for heading in block.headings if heading.name)
        self.notes = list(block.notes)  # how it was read, and each column that was fetched
        self.concurrent = block.concurrent  # with the other parts, which are then not its steps
        self._block = block
        self._settings = Settings(self.where, block)
        self._overrides: dict[int, str] = {}

    def __len__(self) -> int:
        return self._block.cells.rows

    def override(self, name: str, unit: str) -> None:
        """Take a column to be in this unit, whatever the file says."""
        if (index := self._search(name)) is None:
            given = Parameter("unit", f"{name}={unit}")
            raise InputError(given, f" names no column. {self._listing()}", where=self.where)
        known_unit(name, unit, self.where)
        self._overrides[index] = unit

    def find(self, *aliases: str) -> str | None:
        """The name of the one column that matches an alias, or None."""
        index = self._search(*aliases)
        return None if index is None else self._block.headings[index].name

    def unit(self, name: str) -> str | None:
        """A column's stated or overridden unit, as written, or None."""
        return self._unit(self._require(name))

    def column(self, *aliases: str, quantity: Quantity) -> Floats:
        """A column in SI, as a new array of finite numbers."""
        return self._in_si(self._require(*aliases), quantity)

    def texts(self, name: str) -> list[str]:
        """A column's cells as they were written, such as names."""
        return self._block.cells.texts(self._require(name))

    def only(self, rows: Sequence[int]) -> "Table":
        """A table of some of the rows, which may be sound where the whole has gaps."""
        table = Table(
            self.path, replace(self._block, cells=self._block.cells.only(rows)), self.part
        )
        table.notes, table._overrides = self.notes, self._overrides
        return table

    @property
    def headings(self) -> list[str]:
        """As they were written. With no header, they are empty."""
        return [each.text for each in self._block.headings]

    def line(self, row: int) -> int:
        """The 1-based line, spreadsheet row or MAT sample that holds a 0-based row of data."""
        return self._block.cells.line(row)

    def place(self, row: int) -> str:
        """Where a row is in the file, in words such as "line 12"."""
        return f"{self._block.noun} {self.line(row)}"

    def setting(self, key: str, quantity: Quantity) -> float | None:
        """The value in SI of a line such as "Length,1500.0 um" above the data, or None."""
        return self._settings.value(key, quantity)

    def signal(self, name: str, assumed: Quantity | None = None) -> tuple[Floats, Quantity | None]:
        """A column in any unit, and its quantity. Only a unit that is beyond doubt is converted.

        A column that states no unit is of the `assumed` quantity.
        """
        index = self._require(name)
        stated, text = self._unit(index), self._block.headings[index].text
        if index in self._block.cells.stamps:
            return self._in_si(index, "time"), "time"
        if stated is None and assumed:
            return self._in_si(index, assumed), assumed
        given = index in self._overrides
        if unit := given_unit(stated or "") if given else beyond_doubt(text, stated, assumed):
            return self._in_si(index, unit.quantity), unit.quantity
        self._note(f"{name}: {self._place(index)}, as it is written")
        return self._numbers(index), None

    def has_time(self, *aliases: str) -> bool:
        """Whether the file gives its own times, so that `time` needs no rate."""
        if self._time_column(aliases) is not None:
            return True
        return times.own_time_base(self._block, self._settings) is not None

    def time(self, *aliases: str, rate: float | None = None) -> Floats:
        """Seconds for each row: from a column, else the file's own time base, else `rate` in Hz.

        A column is sought by the aliases, then by the usual names. Clock times and Unix times
        count from the first row.
        """
        index, cells = self._time_column(aliases), self._block.cells
        # A wall clock beside a stated rate is often text, or too coarse to tell rows apart.
        weak = index is None or (
            cells.faults[index][0] == self.line(0)
            if index in cells.faults
            else index in cells.stamps and not np.diff(cells.column(index)).all()
        )
        base = times.own_time_base(self._block, self._settings) if weak else None
        if base:
            seconds, origin = base.seconds.copy(), base.origin
        elif weak and rate is not None:
            times.check_rate(rate, Parameter("rate"))
            seconds, origin, rate = np.arange(len(self)) / rate, "the rate given", None
        elif index is not None:
            seconds, origin = self._seconds(index)
        else:
            raise InputError(
                f"{self.where} has no time column and states no sample rate. {self._listing()} "
                "Add a column 't', or give ",
                Parameter("rate", "HZ"),
                ".",
            )
        unused = "; the rate given was not needed" * (rate is not None)
        self._note(f"time: from {origin}, {times.spacing(seconds)}{unused}")
        return seconds

    def describe(self) -> list[dict[str, Any]]:
        """Each column's name, unit, range as written, and first fault."""
        cells, described = self._block.cells, []
        for index, heading in enumerate(self._block.headings):
            unit = "s" if index in cells.stamps else self._unit(index)
            find = given_unit if index in self._overrides else find_unit
            known, fault = find(unit or ""), cells.faults.get(index)
            values = None if fault else cells.column(index)
            described.append(
                {
                    "heading": heading.text,
                    "name": heading.name,
                    "unit": unit,
                    "quantity": known and known.quantity,
                    "min": None if values is None else float(values.min()),
                    "max": None if values is None else float(values.max()),
                    "fault": fault and f"{self._block.noun} {fault[0]}: {fault[1]}",
                }
            )
        return described

    def _time_column(self, aliases: tuple[str, ...]) -> int | None:
        stamps = self._block.cells.stamps
        for names in (aliases, times.USUAL_NAMES):
            found = self._matching(*names)
            # T may be a temperature, so a column that is plainly a time comes first.
            units = {index: find_unit(self._unit(index) or "") for index in found}
            sure = [i for i, unit in units.items() if unit and unit.quantity == "time"]
            sure = sure or [index for index in found if index in stamps]
            if found:
                return sure[0] if len(sure) == 1 else self._search(*names)
        return next(iter(stamps)) if len(stamps) == 1 else None

    def _seconds(self, index: int) -> tuple[Floats, str]:
        seconds, place = self._in_si(index, "time"), self._place(index)
        if seconds[0] > times.BEYOND_UNIX:
            name = self._block.headings[index].name or index + 1
            raise InputError(
                f"{self._at(self.line(0))}, {place}: {seconds[0]:.4g} s is too late even for Unix "
                f"time. Give its unit, such as ms, us or ns, with ",
                Parameter("unit", f"{name}=UNIT"),
                ".",
            )
        if seconds[0] > times.EPOCH:
            return seconds - seconds[0], f"{place}, as Unix time since the first row"
        return seconds, place

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _at(self, line: int) -> str:
        return self.where + f", {self._block.noun} {line}" * bool(line)

    def _place(self, index: int) -> str:
        text = self._block.headings[index].text
        return f"column {index + 1}" + f" {text!r}" * bool(text)

    def _numbers(self, index: int) -> Floats:
        if index in self._block.cells.faults:
            line, cause = self._block.cells.faults[index]
            raise InputError(f"{self._at(line)}, {self._place(index)}: {cause}")
        return self._block.cells.column(index)

    def _in_si(self, index: int, quantity: Quantity) -> Floats:
        block = self._block
        name = block.headings[index].name or index + 1
        values, place, unit = self._numbers(index), self._place(index), self._unit(index)
        remedy = " Give the column's unit with ", Parameter("unit", f"{name}=UNIT"), "."
        if quantity == "force" and not block.headings[index].unit:
            values, unit, place = self._from_counts(values, unit, place)
        if index in block.cells.stamps:
            if quantity != "time":
                raise InputError(f"{self.where}: {place} holds clock times, not a {quantity}.")
            how = "clock times, as seconds since the first"
        elif unit:
            given = index in self._overrides
            try:
                with np.errstate(over="raise"):
                    values = require_unit(unit, quantity, given=given).to_si(values)
            except (ValueError, FloatingPointError) as error:
                raise InputError(f"{self._at(block.header)}, {place}: {error}", *remedy) from None
            how = f"in {unit}" + " (from --unit)" * given
        elif remark := find_unit_remark((*block.common, *block.preamble), quantity):
            raise InputError(
                f"{self._at(remark[0])}: {remark[1][:60]!r} mentions a unit of {quantity}, "
                f"but {place} states none.",
                *remedy,
            )
        else:
            how = f"no unit given, taken as {SI[quantity]}"
        self._note(f"{name}: {place}, {how}")
        return values

    def _from_counts(
        self, values: Floats, unit: str | None, place: str
    ) -> tuple[Floats, str | None, str]:
        """An ATI Net F/T logs whole counts, below settings that give their size."""
        counts = self._settings.value("counts per unit force", "number")
        if counts is None or (unit and (values % 1).any()):
            return values, unit, place
        if counts < 1 or (values % 1).any():
            return values, "counts", place  # which is refused, for they may be converted already
        stated = [text for _, text, _ in self._settings.find("force units")]
        unit = unit or " or ".join(stated) or "counts"
        return values / counts, unit, f"{place} over {counts:.10g} counts a unit"

    def _unit(self, index: int) -> str | None:
        return self._overrides.get(index, self._block.headings[index].unit)

    def _matching(self, *aliases: str) -> list[int]:
        headings = self._block.headings
        found = [i for i, heading in enumerate(headings) if any(map(heading.matches, aliases))]
        sought = set(map(normalise, aliases))
        found = found or [i for i, each in enumerate(headings) if sought.intersection(each.aliases)]
        if not found and aliases and (number := re.fullmatch(r"#?([1-9]\d{0,3})", aliases[0])):
            return [int(number[1]) - 1] * (int(number[1]) <= len(headings))
        return found

    def _search(self, *aliases: str) -> int | None:
        found = self._matching(*aliases)
        if len(found) > 1:
            columns = " and ".join(f"{i + 1} {self._block.headings[i].text!r}" for i in found)
            raise InputError(
                f"{self._at(self._block.header)}: columns {columns} could each be "
                f"{aliases[0]!r}. Rename or delete all but one."
            )
        return found[0] if found else None

    def _require(self, *aliases: str) -> int:
        index = self._search(*aliases)
        if index is None:
            remedy = " Rename or add a column, or add a header if that line is not one."
            raise InputError(
                f"{self.where}: no column {' or '.join(map(repr, aliases))}. {self._listing()}"
                + remedy * (self._block.noun != "sample")
            )
        return index

    def _listing(self) -> str:
        block = self._block
        texts = [repr(heading.text) for heading in block.headings if heading.name]
        if not texts:
            return f"It has no header, and its columns are 1 to {len(block.headings)}."
        subject = f"The header on {block.noun} {block.header}" if block.header else "It"
        return f"{subject} has {', '.join(texts[:20])}{', ...' * (len(texts) > 20)}."
