"""Clock times and dates, as seconds since the first of them."""

import re
from datetime import date

_STAMP = re.compile(
    r"""(?: (?P<date> \d{4}[-/.]\d\d?[-/.]\d\d? | \d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)? )
        (?:[-T/_]|,?\ +) )?
    (?: (?P<hours>\d{1,4}): (?=\d\d:) | (?=\d\d?:\d\d[.,]\d) )
    (?P<minutes>[0-5]?\d) : (?P<seconds>[0-5]\d) (?:[.,](?P<fraction>\d+))?
    \ ?(?P<half>[AP]M)?
    \ ?(?: Z | UTC | (?P<sign>[-+]) (?P<ahead>\d\d) :? (?P<more>\d\d)? )?""",
    re.VERBOSE | re.IGNORECASE,
)
_DAY, _HOUR = 86400, 3600
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_YEAR, _DATE, _CLOCK = r"(?P<year>(?:19|20)\d\d)", r"(?P<day>\d\d?)", r"(?P<clock>\d\d?:.*)"
_DIGITS = r"(?P<clock>\d\d?[-:._]\d\d[-:._]\d\d.*|\d{6}(?:\D.*)?)"
# Other spellings of a date and time: as in files' names, MATLAB, prose, and C or Java.
_SPELLINGS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"{_YEAR}[-/._:](?P<month>\d\d?)[-/._:]{_DATE}[-/._:T ]{_DIGITS}",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)[-_T ]{_DIGITS}",
        rf"{_WEEKDAY}{_DATE}[-/ ]{_MONTH}[-/ ]{_YEAR}[,:]? ?{_CLOCK}",
        rf"{_YEAR}[-/ ]{_MONTH}[-/ ]{_DATE},? {_CLOCK}",
        rf"{_WEEKDAY}{_MONTH} {_DATE},? {_YEAR},? {_CLOCK}",
        rf"{_WEEKDAY}{_MONTH} +{_DATE} (?P<clock>[\d:.]+) (?:[a-z]{{3,5}} )?{_YEAR}",
    )
]
_PACKED = re.compile(r"^(\d\d?)[-._]?(\d\d)[-._]?(\d\d)(?!\d)")
_FRACTION = re.compile(r"(:\d\d:\d\d)[-:_](?=(?:\d{3}|\d{6}|\d{9})$)")


def _parsed(cell: str) -> re.Match[str] | None:
    if (usual := _STAMP.fullmatch(cell)) or len(cell) > 60:
        return usual
    if other := next(filter(None, (each.fullmatch(cell) for each in _SPELLINGS)), None):
        month = other["month"].lower()
        number = month if month.isdigit() else _MONTHS.index(month) + 1
        clock = _PACKED.sub(r"\1:\2:\3", other["clock"])
        cell = f"{other['year']}-{number}-{other['day']} {clock}"
    return _STAMP.fullmatch(_FRACTION.sub(r"\1.", cell))


def is_stamp(cell: str) -> bool:
    return bool(_parsed(cell))


class Stamps:
    """Reads one column's cells, in order. A clock with no date may pass midnight."""

    def __init__(self) -> None:
        self._first: tuple[int, float, str | None] | None = None
        self._last = self._turns = 0

    def seconds(self, cell: str) -> float:
        """Seconds since the first cell. A ValueError says what is wrong with a bad cell."""
        match = _parsed(cell)
        if not match or (self._first and bool(match["date"]) != bool(self._first[2])):
            raise ValueError(
                f"{cell[:40]!r} is not a time like those above it. Correct it or delete the row."
            )
        hours = int(match["hours"] or 0)
        if match["half"]:
            hours = hours % 12 + 12 * (match["half"].upper() == "PM")
        whole = hours * _HOUR + int(match["minutes"]) * 60 + int(match["seconds"])
        if match["sign"]:
            ahead = int(match["ahead"]) * _HOUR + int(match["more"] or 0) * 60
            whole -= ahead if match["sign"] == "+" else -ahead
        if match["date"]:
            whole += _DAY * self._day(match["date"])
        else:
            turn = _DAY if match["hours"] else _HOUR
            self._turns += turn * (turn / 2 < self._last - whole < turn)
            self._last, whole = whole, whole + self._turns
        # Kept apart, since a float of the whole date would lose microseconds.
        fraction = float(f"0.{match['fraction'] or 0}")
        self._first = self._first or (whole, fraction, match["date"])
        return round(whole - self._first[0] + (fraction - self._first[1]), 9)

    def _day(self, text: str) -> int:
        if text[:4].isdigit():
            try:
                return date(*map(int, re.split(r"\D", text))).toordinal()
            except ValueError:
                raise ValueError(f"{text!r} is not a date. Correct it.") from None
        if self._first and text != self._first[2]:
            raise ValueError(
                f"{text!r} could have the day or the month first. Write dates as 2024-01-31."
            )
        return 0
