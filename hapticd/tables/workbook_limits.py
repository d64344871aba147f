"""Refuses a zipped workbook that would not fit in memory.

The library unpacks without limit, allocates every cell out to the farthest, and copies a shared
or repeated text into each cell that has it.
"""

import re
import zipfile
from pathlib import Path

from hapticd.errors import InputError

MAX_UNPACKED = 1 << 29  # bytes
MAX_AREA = 20_000_000  # cells, empty or not, that a sheet spans
MAX_TEXT = 1 << 31  # bytes, once every cell has its own copy

_COLUMN = re.compile(rb"""\sr=["']([A-Za-z]{1,9})\d""")
_ROW = re.compile(rb"""\sr=["'][A-Za-z]*(\d{1,12})""")
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)(?=[\s/>])([^<>]*)")
_REPEATED = re.compile(rb"""-repeated\s*=\s*["'](\d{1,12})""")


def check_size(path: Path) -> None:
    area = text = longest = shared = 0
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED:
            raise InputError(
                f"{path}: it unpacks to more than the limit of {MAX_UNPACKED >> 20} MiB. "
                "Export the sheet as CSV."
            )
        for member in members:
            with archive.open(member) as stream:  # which fails if the stated size is false
                content = stream.read(member.file_size + 1)
            name = member.filename.lower()
            if name.endswith("workbook.bin"):
                raise ValueError("it is xlsb")
            if name.endswith("sharedstrings.xml"):
                longest = max(map(len, content.split(b"si>")))
            elif name == "content.xml":
                area, text = _ods_size(content)
            else:
                area, shared = max(area, _xlsx_area(content)), shared + content.count(b't="s"')
    if area > MAX_AREA:
        raise InputError(
            f"{path}: a sheet spans {area:,} cells, over the limit of {MAX_AREA:,}. "
            "Delete stray cells, or export it as CSV."
        )
    if text + longest * shared > MAX_TEXT:
        raise InputError(
            f"{path}: its text may pass the limit of {MAX_TEXT >> 30} GiB. Export the sheet as CSV."
        )


def _xlsx_area(content: bytes) -> int:
    height = max((int(match[1]) for match in _ROW.finditer(content)), default=0)
    columns = {match[1].upper() for match in _COLUMN.finditer(content)}
    return height * max(map(_column_number, columns), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def _ods_size(content: bytes) -> tuple[int, int]:
    """The cells that all sheets span, and their bytes. Only those with a value count."""
    area = text = row = rows = column = height = width = copies = start = 0
    for tag in _ODS_TAG.finditer(content):
        text += copies * (tag.start() - start)
        repeated = _REPEATED.search(tag[2])
        count, copies, start = int(repeated[1]) if repeated else 1, 0, tag.start()
        if tag[1] == b"-cell":
            column += count
            if b"value" in tag[2]:
                height, width, copies = row, max(width, column), rows * count
        elif tag[1]:
            row, rows, column = row + count, count, 0
        else:
            area, row, height, width = area + height * width, 0, 0, 0
    return area + height * width, text + copies * (len(content) - start)
