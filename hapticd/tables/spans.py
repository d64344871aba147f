"""How far a workbook's sheets reach. The library would set memory aside for every cell in that."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

_XLSX_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br=["\']([A-Z]{1,7})(\d{1,10})[^<>/]*>\s*<[^/]')
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)(\s[^<>]*)?/?>")
_REPEATED = re.compile(rb'-repeated=["\'](\d{1,12})')


def xlsx_area(book: ZipFile, sheet: str) -> int:
    """The cells from A1 to the last row and column that hold anything."""
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    keys = [k for s in sheets if s.get("name") == sheet for n, k in s.items() if n.endswith("}id")]
    rows = columns = 0
    for key in keys:
        for text in _pieces(book, "xl/" + targets[key].removeprefix("/").removeprefix("xl/")):
            cells = _XLSX_CELL.findall(text)
            rows = max([rows, *map(int, {row for _, row in cells})])
            columns = max([columns, *map(_column, {letters for letters, _ in cells})])
    return rows * columns


def ods_area(book: ZipFile) -> int:
    """Of all the sheets together, since the library reads them at once."""
    total = rows = columns = row = column = 0
    for text in _pieces(book, "content.xml"):
        for kind, attributes in _ODS_TAG.findall(text):
            count = int(repeated[1]) if (repeated := _REPEATED.search(attributes)) else 1
            if kind == b"-cell":
                column += count
                if b"value" in attributes or b"formula" in attributes:
                    rows, columns = row, max(columns, column)
            elif kind == b"-row":
                row, column = row + count, 0
            else:
                total, rows, columns, row = total + rows * columns, 0, 0, 0
    return total + rows * columns


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _pieces(book: ZipFile, name: str) -> Iterator[bytes]:
    """A member's XML, in pieces that split no tag."""
    with book.open(name) as member:
        rest = b""
        while more := member.read(1 << 20):
            whole, _, rest = (rest[-(1 << 16) :] + more).rpartition(b"<")
            rest = b"<" + rest
            yield whole + rest[:2]  # enough to show whether the last tag is closed at once
        yield rest
