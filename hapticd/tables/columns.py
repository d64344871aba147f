"""A table's columns, found by name and fetched in SI."""

import re
from pathlib import Path

import numpy as np

from hapticd.errors import InputError
from hapticd.tables.block import Block, Floats
from hapticd.tables.preamble import Settings, find_unit_remark
from hapticd.tables.units import EXAMPLES, SI, Quantity, find_unit, require_unit


class Columns:
    """Aliases match without regard to case, spaces or underscores.

    A number such as 2 or #2 is an alias of the column in that place.
    """

    def __init__(self, path: Path, block: Block, part: str | None) -> None:
        self.path = path
        self.part = part  # its label, unless it is alone in the file
        self.where = f"{path}" + f", part {part}" * bool(part)  # to begin a message
        self.names = tuple(heading.name for heading in block.headings if heading.name)
        self.notes: list[str] = []  # how each fetched column was read
        self._block = block
        self._settings = Settings(self.where, block)
        self._overrides: dict[int, str] = {}

    def __len__(self) -> int:
        return self._block.cells.rows

    def override(self, name: str, unit: str) -> None:
        """Take a column to be in this unit, whatever the file says."""
        index, option = self._search(name), f"{self.where}: --unit {name}={unit}"
        if index is None:
            raise InputError(f"{option} names no column. {self._listing()}")
        if find_unit(unit) is None:
            raise InputError(f"{option} gives an unknown unit. Use {'; '.join(EXAMPLES.values())}.")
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
        remedy = f"Give the column's unit with --unit {name}=UNIT."
        if quantity == "force" and not block.headings[index].unit:
            values, unit, place = self._from_counts(values, unit, place)
        if index in block.cells.stamps:
            if quantity != "time":
                raise InputError(f"{self.where}: {place} holds clock times, not a {quantity}.")
            how = "clock times, as seconds since the first"
        elif unit:
            try:
                with np.errstate(over="raise"):
                    values = require_unit(unit, quantity).to_si(values)
            except (ValueError, FloatingPointError) as error:
                raise InputError(f"{self._at(block.header)}, {place}: {error} {remedy}") from None
            how = f"in {unit}" + (" (from --unit)" if index in self._overrides else "")
        elif remark := find_unit_remark((*block.common, *block.preamble), quantity):
            raise InputError(
                f"{self._at(remark[0])}: {remark[1][:60]!r} mentions a unit of {quantity}, "
                f"but {place} states none. {remedy}"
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
            raise InputError(
                f"{self.where}: no column {' or '.join(map(repr, aliases))}. {self._listing()} "
                "Rename or add a column, or add a header if that line is not one."
            )
        return index

    def _listing(self) -> str:
        block = self._block
        texts = [repr(heading.text) for heading in block.headings if heading.name]
        if not texts:
            return f"It has no header, and its columns are 1 to {len(block.headings)}."
        subject = f"The header on {block.noun} {block.header}" if block.header else "It"
        return f"{subject} has {', '.join(texts[:20])}{', ...' * (len(texts) > 20)}."
