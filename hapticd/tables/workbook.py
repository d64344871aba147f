"""Spreadsheets (xlsx, xls and ods). A sheet is read as lines of cells, like any other table."""

import datetime
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from hapticd.base.errors import InputError, Parameter
from hapticd.tables.block import Block
from hapticd.tables.cells import is_number
from hapticd.tables.delimited import read_steps
from hapticd.tables.spans import ods_area, xlsx_area
from hapticd.tables.text import MAX_LINE_LENGTH, Line, batched

MAX_UNPACKED = 1 << 29  # bytes
MAX_AREA = 20_000_000  # cells, empty or not, that a sheet spans

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    SyntaxError,  # in its XML
    LookupError,
    OSError,
    EOFError,
    ValueError,
    OverflowError,
    RuntimeError,
)


def read_workbook(path: Path, need_header: bool, part: str | None) -> list[Block]:
    """The sheets that hold numbers or, if `part` names one, only that."""
    with guarded(path), open_book(path) as book:
        return _blocks(path, book, need_header, part)


def open_book(path: Path) -> CalamineWorkbook:
    with path.open("rb") as file:
        if zipfile.is_zipfile(file):
            archive = zipfile.ZipFile(file)
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                raise InputError(
                    f"{path}: it unpacks to more than the limit of {MAX_UNPACKED >> 20} MiB. "
                    "Export the sheet as CSV."
                )
            if "content.xml" in (names := archive.namelist()):
                _check_area(path, ods_area(archive))
            elif not any(name.startswith("xl/") for name in names):
                kind = "a NumPy .npz file" if "".join(names).endswith(".npy") else "a zip archive"
                raise InputError(
                    f"{path} is {kind}, not a workbook. Give the table itself, as CSV."
                )
        file.seek(0)
        return CalamineWorkbook.from_filelike(file)  # by its content, whatever the suffix


def _check_area(path: Path, area: int) -> None:
    if area > MAX_AREA:
        raise InputError(
            f"{path}: a sheet spans {area:,} cells, over the limit of {MAX_AREA:,}. "
            "Delete stray cells, or export it as CSV."
        )


def sheet_rows(path: Path, book: CalamineWorkbook, name: str) -> dict[int, list[Any]]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if "xl/workbook.xml" in archive.namelist():
                _check_area(path, xlsx_area(archive, name))
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    _check_area(path, math.prod(last + 1 for last in sheet.end or ()))
    # One stray cell can bring a million empty rows with it.
    cells = enumerate(sheet.iter_rows() if sheet.end else (), 1)
    return {number: row for number, row in cells if row.count("") < len(row)}


def _again(path: Path, name: str) -> Iterator[list[Line]]:
    with guarded(path), open_book(path) as book:
        return batched(_lines(str(path), sheet_rows(path, book, name)))


def _blocks(path: Path, book: CalamineWorkbook, need_header: bool, part: str | None) -> list[Block]:
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    numbers = {name: str(number) for number, name in enumerate(book.sheet_names, 1)}
    sought = (part or "").casefold()
    chosen = [name for name in names if name.casefold() in (sought, sought.rpartition("/")[0])]
    chosen = chosen or [name for name in names if numbers[name] == sought]
    blocks = []
    for name in chosen or names:
        rows = sheet_rows(path, book, name)
        if not chosen and not any(
            is_number(cell_text(cell)) for row in rows.values() for cell in row
        ):
            continue
        try:
            where = f"{path}, sheet {name!r}"
            lines, again = batched(_lines(where, rows)), partial(_again, path, name)
            steps = read_steps(where, lines, again, need_header, typed=True)
        except InputError as error:
            if chosen or len(names) == 1:
                raise
            listing = ", ".join(map(repr, names[:20]))
            choice = " Or choose a sheet with ", Parameter("part"), f": {listing}."
            raise InputError(*error.parts, *choice, where=error.where) from None
        for step in steps:
            label = name + f"/{step.label}" * (len(steps) > 1)
            blocks.append(replace(step, label=label, aliases=(name, numbers[name]), noun="row"))
    if not blocks:
        raise InputError(f"{path}: no sheet holds numbers. Save the workbook with its values.")
    return blocks


@contextmanager
def guarded(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in the library has no class that can be imported, and is no Exception.
        if not isinstance(error, _DAMAGE) and "Panic" not in type(error).__name__:
            raise
        raise InputError(
            f"{path} is damaged, locked, too large, or not an xlsx, xls or ods workbook ({error}). "
            "Save it again with no password and no stray cells, or export it as CSV."
        ) from None


def _lines(where: str, rows: dict[int, list[Any]]) -> Iterator[Line]:
    filled = (i for row in rows.values() for i, cell in enumerate(row) if cell != "")
    margin = min(filled, default=0)
    for number, row in rows.items():
        text = "\t".join(map(cell_text, row[margin:]))
        if len(text) > MAX_LINE_LENGTH:
            raise InputError(
                f"{where}, row {number}: longer than the limit of {MAX_LINE_LENGTH:,} characters. "
                "Save the table with one sample a row."
            )
        if text.strip():
            yield number, text


def cell_text(cell: Any) -> str:
    if isinstance(cell, float | int):
        return repr(float(cell)).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if type(cell) is datetime.date:  # as the library gives a time of exactly midnight
        return f"{cell} 00:00:00"
    return " ".join(str(cell).replace('"', "").split())
