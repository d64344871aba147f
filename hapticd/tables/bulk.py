"""Fast ways to read a batch of rows. Each declines, with None, a batch that is not regular."""

from collections.abc import Collection

import numpy as np
from pydantic_core import from_json

from hapticd.tables.block import Floats
from hapticd.tables.cells import WHITESPACE, split


def parse_plain(texts: list[str], separator: str, mark: str | None, width: int) -> Floats | None:
    """Rows of nothing but numbers, as (columns, rows).

    They are read as one JSON array: that grammar is strict, and its parser rounds correctly at
    several times the speed of Python's.
    """
    if mark is None or mark == separator or not (text := "\n".join(texts)).isascii():
        return None
    content, between, point = text.encode(), separator.encode(), mark.encode()
    skeleton = content.translate(None, b"0123456789+-eE" + point + b" " * (between != b" "))
    if skeleton != b"\n".join([between * (width - 1)] * len(texts)):
        return None
    if between + point != b",.":
        content = content.translate(bytes.maketrans(between + point, b",."))
    array = content.replace(b"\n", b",")
    try:
        values = np.fromiter(from_json(b"[%b]" % array), float, width * len(texts))
    except (ValueError, OverflowError):
        return None
    return values.reshape(-1, width).T.copy() if np.isfinite(values).all() else None


def parse_regular(
    texts: list[str], separator: str, mark: str | None, width: int, skipped: Collection[int]
) -> Floats | None:
    """Rows that may have quotes, padding, trailing separators, and text in `skipped` columns."""
    cells = len(split(texts[0], separator))
    good = [i for i in range(width) if i not in skipped]
    if cells < width or not good:
        return None
    kinds = ["O"] * cells
    for i in good:
        kinds[i] = "f8"
    try:
        records = np.loadtxt(
            _with_decimal_points("\n".join(texts), separator, mark).split("\n"),
            dtype=[(str(i), kind) for i, kind in enumerate(kinds)],
            delimiter=None if separator == WHITESPACE else separator,
            comments=None,
            quotechar='"',
            ndmin=1,
        )
    except ValueError:
        return None
    surplus = ("".join(records[str(i)]).strip() for i in range(width, cells))
    if len(records) != len(texts) or any(surplus):
        return None
    block = np.zeros((width, len(texts)))
    for i in good:
        block[i] = records[str(i)]
    return block if np.isfinite(block).all() else None


def _with_decimal_points(text: str, separator: str, mark: str | None) -> str:
    text = text.replace("−", "-")
    if mark == ".":
        return text
    text = text.replace(".", "?")  # A point is in doubt here, so it must not parse.
    if mark is None:
        return text
    if separator != ",":
        return text.replace(",", ".")
    parts = text.split('"')
    parts[1::2] = [quoted.replace(",", ".") for quoted in parts[1::2]]
    return '"'.join(parts)
