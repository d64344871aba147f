"""A table read from a file: its columns, its times and its settings."""

from typing import Any

import numpy as np

from hapticd.errors import InputError
from hapticd.tables import times
from hapticd.tables.block import Floats
from hapticd.tables.columns import Columns
from hapticd.tables.headings import beyond_doubt
from hapticd.tables.units import Quantity, find_unit


class Table(Columns):
    """Made by `read_table`."""

    def line(self, row: int) -> int:
        """The 1-based line, spreadsheet row or MAT sample that holds a 0-based row of data."""
        return self._block.cells.line(row)

    def place(self, row: int) -> str:
        """That in words, such as "line 12"."""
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
        if unit := find_unit(stated or "") if given else beyond_doubt(text, stated, assumed):
            return self._in_si(index, unit.quantity), unit.quantity
        self._note(f"{name}: {self._place(index)}, as it is written")
        return self._numbers(index), None

    def has_time(self, *aliases: str) -> bool:
        """Whether `time` needs no rate."""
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
            times.check_rate(rate, "--rate")
            seconds, origin, rate = np.arange(len(self)) / rate, "the rate given", None
        elif index is not None:
            seconds, origin = self._seconds(index)
        else:
            raise InputError(
                f"{self.where} has no time column and states no sample rate. {self._listing()} "
                "Add a column 't', or give --rate HZ."
            )
        unused = "; the rate given was not needed" * (rate is not None)
        self._note(f"time: from {origin}, {times.spacing(seconds)}{unused}")
        return seconds

    def describe(self) -> list[dict[str, Any]]:
        """Each column's name, unit, range as written, and first fault."""
        cells, described = self._block.cells, []
        for index, heading in enumerate(self._block.headings):
            unit = "s" if index in cells.stamps else self._unit(index)
            known, fault = find_unit(unit or ""), cells.faults.get(index)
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
                f"time. Give its unit, such as ms, us or ns, with --unit {name}=UNIT."
            )
        if seconds[0] > times.EPOCH:
            return seconds - seconds[0], f"{place}, as Unix time since the first row"
        return seconds, place
