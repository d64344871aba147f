"""A line as cells, and a cell as a number."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable

WHITESPACE = " "  # as a separator: any run of spaces and tabs

_NUMBER = re.compile(
    r"""[-+−–]?(?=[.,]?\d)
    (?: \d* | [1-9]\d{0,2} (?P<group>[.,'\u2019\ \u00a0\u2009\u202f]) \d{3} (?:(?P=group)\d{3})* )
    (?: (?!(?P=group)) (?P<mark>[.,]) \d* )?
    (?: [eE][-+−–]?\d+ )?""",
    re.VERBOSE,
)
_DECIMAL_OR_THOUSANDS = re.compile(r"[-+−–]?[1-9]\d{0,2}[.,]\d{3}")
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE)
# A bracket belongs to the name before it, as in "x (mm)".
_WORD = re.compile(r'"([^"]*)"|([^\W\d]\S*\s+[(\[][^)\]]{0,100}[)\]]|\S+)')
# Spreadsheets' errors (#N/A, #DIV/0!, #### for a narrow column) are cells, not comments.
_COMMENT = re.compile(r"\s*(?!#[A-Z]+/[A-Z]|#[A-Z/0]+[!?]|##+[,;\t|])(#+|%+|//+)")
_DECORATION = re.compile(r"\s*+(```\w*\s*|[\s|+:,;]*+[-=_*]{3}[-=_*\s|+:,;]*)")


def split(text: str, separator: str) -> list[str]:
    """The cells of a line, without quotes or padding."""
    if separator == WHITESPACE:
        return [quoted.strip() or bare for quoted, bare in _WORD.findall(text)]
    if '"' in text:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    else:
        cells = text.split(separator)
    return [cell.strip() for cell in cells]


def filled_width(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)


def comment(text: str) -> str | None:
    """What a comment line says, or None for any other line. A rule or code fence says nothing."""
    if marker := _COMMENT.match(text):
        return text[marker.end() :]
    return "" if _DECORATION.fullmatch(text) else None


def is_number(cell: str) -> bool:
    """Whether a cell is written as a number, finite or not, with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell) or _NOT_FINITE.fullmatch(cell))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The commoner mark among the numbers that can be read only one way, if there are any."""
    marks = Counter(
        match["mark"]
        for cell in cells
        if (match := _NUMBER.fullmatch(cell))
        and match["mark"]
        and not _DECIMAL_OR_THOUSANDS.fullmatch(cell)
    )
    return max(marks, key=marks.__getitem__, default=None)


def parse_number(cell: str, mark: str | None) -> float:
    """A finite number, or a ValueError that gives the cause and the remedy.

    The file's decimal `mark` settles cells such as 1,234. All others speak for themselves.
    """
    if not cell:
        raise ValueError("the cell is empty. Fill it in or delete the row.")
    if _NOT_FINITE.fullmatch(cell):
        raise ValueError(f"{cell!r} is not a finite number. Correct it or delete the row.")
    match = _NUMBER.fullmatch(cell)
    if not match:
        raise ValueError(
            f"{cell[:40]!r} is not a number. Write a plain one, such as -1.25, or delete the row."
        )
    if _DECIMAL_OR_THOUSANDS.fullmatch(cell) and match["mark"] != mark:
        raise ValueError(
            f"{cell!r} could have a decimal mark or a thousands separator. Save the table with "
            "commas between cells, decimal points and no thousands separators."
        )
    plain = cell.replace(match["group"], "") if match["group"] else cell
    value = float(plain.replace(",", ".").replace("−", "-").replace("–", "-"))
    if not math.isfinite(value):
        raise ValueError(f"{cell[:40]!r} is too large. Correct it or delete the row.")
    return value
