"""A column's name and unit, from its heading and the units row."""

import re
import unicodedata
from typing import NamedTuple

from hapticd.tables.units import Quantity, Unit, find_unit

_BRACKETS = re.compile(r"[(\[{<\uff08]([^)\]}>\uff09]{0,100})[)\]}>\uff09]")
_SUFFIX = re.compile(r"(.*?[^\s_/,.:-])(?:[\s_]+in[\s_]+|[\s_/,.:-]+)([^\s_/,.:-]+)\.?", re.I)
_NO_UNIT = {"", "-", "--", "–", "—"}
# These mark a units row, although no column can be fetched in them.
_OTHER_UNIT = re.compile(
    r"[mk]?(v|a|hz|pa)|n[-·*. ]?m+|deg|rad|rpm|counts?|°.?|\w{1,3}/\w{1,3}(\^?\d)?", re.I
)
# These may be no unit of force or length at all: V_in is an input, not inches.
_ACCELERATIONS = ("g", "G", "mg")
_IN = re.compile(r"[\s_.-]in$", re.IGNORECASE)


class Heading(NamedTuple):
    text: str  # as written
    name: str  # normalised
    unit: str | None  # as written, whether it is known or not
    aliases: tuple[str, ...] = ()  # normalised; they count only if no column has that name

    def matches(self, alias: str) -> bool:
        return bool(self.name) and normalise(alias) in (self.name, normalise(self.text))


def normalise(name: str) -> str:
    return re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", name).casefold())


def parse_heading(text: str, below: str = "") -> Heading:
    """Read a heading, with the cell `below` it if there is a units row."""
    name, stated = text, _BRACKETS.findall(text)
    if stated:
        name = _BRACKETS.sub("", text)
    # F_n is the normal force, not F in newtons.
    elif (suffix := _SUFFIX.fullmatch(text)) and find_unit(suffix[2]) and normalise(text) != "fn":
        name, stated = (text, []) if suffix[2].isdigit() else (suffix[1], [suffix[2]])
    stated.append(_BRACKETS.sub(r"\1", below))
    spelled = [unit.strip().removeprefix("in ") for unit in stated]
    # Statements that disagree make a unit that nobody knows, so the column is refused if fetched.
    distinct = {find_unit(unit) or unit: unit for unit in spelled if unit not in _NO_UNIT}
    return Heading(text, normalise(name), " or ".join(distinct.values()) or None)


def beyond_doubt(text: str, stated: str | None, assumed: Quantity | None) -> Unit | None:
    """The unit stated for a signal with this heading, if it surely is the signal's own."""
    unit = find_unit(stated or "")
    if unit is None or unit.quantity == assumed:
        return unit
    doubtful = stated in _ACCELERATIONS or _IN.search(text)
    return None if doubtful or unit.quantity in ("time", "frequency") else unit


def is_units_row(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    units = sum(
        bool(c in _NO_UNIT or find_unit(c) or _BRACKETS.fullmatch(c) or _OTHER_UNIT.fullmatch(c))
        for c in filled
    )
    return 2 * units >= len(filled) > 0
