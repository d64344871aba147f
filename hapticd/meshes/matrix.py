"""A matrix of heights as text. Unlike a table, it has no named columns and may have gaps."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from statistics import mode

import numpy as np
from numpy.typing import NDArray

from hapticd.base.errors import InputError
from hapticd.meshes.soup import check_count
from hapticd.tables.cells import (
    comment,
    count_digits,
    decimal_mark,
    filled_width,
    is_number,
    parse_number,
    parse_plain,
    split,
)
from hapticd.tables.text import Line, read_lines

HEAD = 100  # lines from which the layout is judged

_GAP = re.compile(
    r"|[-+]?(nan|inf|infinity|1\.#[a-z]+0*)|#?n/?a|null|none|bad|no.?data|missing|invalid|void"
    r"|-+|\*+(\.\*+)?|\?|#[a-z/0]+[!?]",
    re.IGNORECASE,
)
_NO_DATA = re.compile(r"\s*nodata_value\s+(-?\d+(\.\d*)?(e[-+]?\d+)?)\s*", re.IGNORECASE)

Row = tuple[int, list[str]]  # a line's number, and its cells


def read_matrix(path: Path, *, points: bool = False) -> tuple[NDArray[np.float64], list[str]]:
    """The values, with NaN for gaps, and notes on what was left out.

    A list of x, y and z is refused unless `points` is set.
    """
    with closing(read_lines(path)) as lines:
        head = list(islice((line for line in lines if line[1].strip('",; \t')), HEAD))
        separator = max("\t;|, ", key=lambda each: _digits(head[-10:], each))
        rows = list(_rows(iter(head), separator))
        numeric = [index for index, (_, cells) in enumerate(rows) if _is_numeric(cells)]
        if not numeric:
            raise InputError(
                "it has no row of plain numbers, such as -1.25. Give a matrix of them."
            )
        usual = mode(len(rows[index][1]) for index in reversed(numeric))
        width = max(filled_width(rows[i][1]) for i in numeric if len(rows[i][1]) == usual)
        start, labelled = _corner(rows, numeric, width)
        if start == len(rows):
            raise InputError("it has column labels, but no heights below them. Export it again.")
        mark = decimal_mark(cell for _, cells in rows[start:] for cell in cells)
        mark = mark or (None if separator == ";" else ".")
        matrix = []
        used = width  # cells beyond it are gaps, or only follow a last separator
        for number, cells in chain(rows[start:], _rows(lines, separator)):
            if len(cells) < width or filled_width(cells) > usual:
                raise InputError(
                    f"line {number} has {filled_width(cells)} cell(s), but other rows have "
                    f"{width}. Correct or delete it, and write NaN for a missing height."
                )
            used = max(used, filled_width(cells))
            matrix.append(_values(number, (cells + [""] * (usual - width))[labelled:usual], mark))
            check_count(2 * (len(matrix) - 1) * (width - 1))
    values = np.array(matrix)[:, : used - labelled]
    named = start and [cell[:1].lower() for cell in rows[start - 1][1][:2]] == ["x", "y"]
    if not points and values.shape[1] == 3 and (named or len(values) > 30):
        raise InputError("it looks like a list of x, y, z points. Give a matrix of heights alone.")
    for _, text in head:
        if gap := _NO_DATA.fullmatch(text):
            values[values == float(gap[1])] = np.nan
    notes = [f"Left out the titles or labels above line {rows[start][0]}."] * (start > 0)
    return values, notes + ["Left out the first column, as labels."] * labelled


def is_gap(cell: str) -> bool:
    """Whether a cell is empty, or is a word that stands for a missing height."""
    return bool(_GAP.fullmatch(cell))


def _digits(lines: list[Line], separator: str) -> int:
    """How many digits of these lines are in numbers, when they are split at this separator."""
    cells = (cell for _, text in lines for cell in split(text, separator))
    return count_digits(filter(is_number, cells))


def _rows(lines: Iterator[Line], separator: str) -> Iterator[Row]:
    for number, text in lines:
        if comment(text) is None and any(cells := split(text, separator)):
            yield number, cells


def _corner(rows: list[Row], numeric: list[int], width: int) -> tuple[int, bool]:
    """The first row of heights, and whether the first column holds labels."""
    labelled = not any(_is_value(rows[index][1][0]) for index in numeric[len(numeric) // 2 :])
    start = next((i for i in numeric if labelled or _is_value(rows[i][1][0])), numeric[0])
    first, *below = (cells[:width] for _, cells in rows[start:])
    side = [cells[0] for cells in below]
    if not is_number(first[0]) and _is_axis(first[1:]) and (labelled or _is_axis(side)):
        return start + 1, True
    counting = first == [str(column) for column in range(width)]  # as pandas heads columns
    if counting and below and not all(cell.lstrip("-").isdigit() for cell in below[0]):
        return start + 1, labelled
    above = rows[start - 1][1][:width] if start else []
    if len(above) == width > 2:
        if all(above[1:]) and (not above[0] or _is_axis(above[1:])):
            return start, True
        if sum(map(_is_value, filter(None, above))) > width / 2:  # heights with a slip, no title
            return start - 1, labelled
    return start, labelled


def _is_numeric(cells: list[str]) -> bool:
    """Whether a row is of heights, perhaps after a label."""
    return any(map(is_number, cells)) and all(map(_is_value, cells[1:]))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_gap(cell)


def _is_axis(cells: list[str]) -> bool:
    """Whether these are numbers in even steps."""
    try:
        steps = np.diff([float(cell.replace(",", ".")) for cell in cells])
    except ValueError:
        return False
    return bool(len(steps) and steps[0] and np.allclose(steps, steps[0], rtol=0.02, atol=0))


def _values(number: int, cells: list[str], mark: str | None) -> NDArray[np.float64]:
    values = parse_plain(cells, mark)
    for column in np.flatnonzero(~np.isfinite(values)):
        try:
            cell = cells[column]
            values[column] = np.nan if is_gap(cell) else parse_number(cell, mark)
        except ValueError as error:
            raise InputError(f"line {number}, height {column + 1}: {error}") from None
    return values
