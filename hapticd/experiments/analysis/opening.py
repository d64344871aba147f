"""Opens a file of answers as one table, whichever program wrote it."""

from collections.abc import Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hapticd.base.errors import InputError, Parameter
from hapticd.experiments.analysis import layouts
from hapticd.experiments.analysis.layouts import Trials
from hapticd.tables import Table, read_table
from hapticd.tables.block import Block
from hapticd.tables.body import Body
from hapticd.tables.cells import is_number, split
from hapticd.tables.headings import parse_heading
from hapticd.tables.kinds import first_bytes
from hapticd.tables.layout import Layout
from hapticd.tables.reading import holds_arrays
from hapticd.tables.text import read_lines

PART = "part"  # the heading of the column that names each row's sheet, loop or struct
MAX_LINES = 500_000


class Opened(NamedTuple):
    table: Table
    adaptive: bool = False
    parted: bool = False  # it has the column `PART`


def open_answers(path: Path, units: Mapping[str, str], part: str | None, named: bool) -> Opened:
    """`part` may list several, with commas. `named` says that the user chose the columns."""
    trials = _trials(path, named) if path.is_file() else None
    if trials is None:
        return Opened(read_table(path, need_header=False, units=units, part=part))
    headings, rows = trials.headings, [e for e in trials.rows if any(map(is_number, e.cells))]
    if not rows:
        raise InputError(f"{path} holds no trials.")
    parts = [*dict.fromkeys(row.part for row in rows)]
    if part is not None:
        chosen = {part} if part in parts else {each.strip() for each in part.split(",")}
        if not chosen <= {*parts}:
            listing = f" one of: {', '.join(filter(None, parts)):.400}."
            raise InputError(f"{path} has no part {part!r}. Give ", Parameter("part"), listing)
        rows = [row for row in rows if row.part in chosen]
    lines = [(row.line, _joined([*row.cells, row.part])) for row in rows]
    parsed = tuple(map(parse_heading, [*headings, PART]))
    body = Body(str(path), Layout("\t", (0, ""), parsed, (), 0, True), None, lambda: [lines])
    body.extend(lines)
    table = Table(path, Block(parsed, body, noun="entry" if holds_arrays(path) else "line"), part)
    for name, unit in units.items():
        table.override(name, unit)
    return Opened(table, trials.adaptive, parted=part is None)


def _joined(cells: list[str]) -> str:
    return "\t".join(" ".join(cell.replace('"', "").split()) for cell in cells)


def _trials(path: Path, named: bool) -> Trials | None:
    if holds_arrays(path):
        from hapticd.tables.matlab import open_arrays

        with open_arrays(path) as arrays:
            return None if named else layouts.in_arrays(str(path), arrays)
    start = first_bytes(path)
    if path.suffix.lower() == ".psydat" or (start[:1] == b"\x80" and start[1:2] <= b"\x05"):
        raise InputError(
            f"{path} is a Python pickle, which is not opened because it could run code. Give the "
            ".csv or .xlsx that PsychoPy saved beside it. If there is none and you trust the file, "
            "load it in PsychoPy with `fromFile`, and call `saveAsWideText` or `saveAsText`."
        )
    if start.startswith(b"PK\x03\x04"):
        return _in_workbook(path)
    try:
        with closing(read_lines(path)) as rest:
            lines = [*islice(rest, 20)]
            wide = bool(lines and layouts.PSYCHOPY.search(lines[0][1]))
            if not (wide or any(layouts.LIST.match(text) for _, text in lines)):
                return None
            lines += islice(rest, MAX_LINES)
    except InputError:  # it is not text, and `read_table` knows more formats
        return None
    if len(lines) > MAX_LINES:
        raise InputError(f"{path} has over {MAX_LINES:,} lines. Split it.")
    if not wide:
        return layouts.in_lists(str(path), lines)
    separator = max("\t,;", key=lines[0][1].count)
    return layouts.in_sheet(str(path), "", [(n, split(text, separator)) for n, text in lines])


def _in_workbook(path: Path) -> Trials | None:
    """PsychoPy writes a sheet for each loop or staircase, and each has its own columns."""
    from hapticd.tables.workbook import cell_text, guarded, open_book, sheet_rows

    sheets = []
    with guarded(path), open_book(path) as book:
        for name in book.sheet_names:
            rows = [(n, [*map(cell_text, row)]) for n, row in sheet_rows(path, book, name).items()]
            if rows and layouts.PSYCHOPY.search(",".join(rows[0][1])):
                sheets.append(layouts.in_sheet(f"{path}, sheet {name!r}", name, rows))
    headings = [*dict.fromkeys(each for sheet in sheets for each in sheet.headings)]
    trials = [
        row._replace(cells=[cells.get(each, "") for each in headings])
        for sheet in sheets
        for row in sheet.rows
        for cells in [dict(zip(sheet.headings, row.cells, strict=True))]
    ]
    return Trials(headings, trials, all(each.adaptive for each in sheets)) if sheets else None
