"""Surfcom, Surftest and TrueMap files, which the library does not read, or reads only in part."""

import re
import struct
import zipfile
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from hapticd.base.errors import InputError
from hapticd.meshes.matrix import is_gap
from hapticd.meshes.soup import reading
from hapticd.tables.cells import parse_number
from hapticd.tables.text import read_lines
from hapticd.textures.importing.options import HEIGHTS, Options
from hapticd.textures.importing.profiles import profile_of
from hapticd.textures.importing.surface import FEWEST_POINTS, Filter, Surface, check_points

SURFCOM = (".tx1", ".tx2", ".tx3")
TRUEMAP = re.compile(rb"Binary TrueMap Data File( v2)?[^\0]*\0[^\0]*\0", re.IGNORECASE)

# A Surfcom words its settings in the language that it is set to.
_CUTOFF = r"cut.?off|sampling l|corte|grenzwelle|coupure|taglio|カットオフ"
_SHORT = r"\b[lλ]s\b"
_EVALUATED = r"eval|avalia|auswert|valutaz|評価長"
_LENGTH = re.compile(r"(\d+(?:[.,]\d+)?)\s*(mm|[uµμ]m|in)", re.IGNORECASE)
_SHEETS = ("Certificate", "DATA")
_SIZES = {"mm": 1e-3, "in": 0.0254}


def read_truemap(path: Path, head: bytes, options: Options) -> Surface:
    """A title and a comment, the counts, the sizes, from version 2 an origin, and heights in mm."""
    options.only(path, "an instrument's own file, with its scale", *HEIGHTS)
    with reading(path):
        title = TRUEMAP.match(head)
        if title is None or len(head) < title.end() + 16:
            raise InputError("its TrueMap heading is damaged. Export it again.")
        columns, rows, width, depth = struct.unpack_from("<2I2f", head, title.end())
        start = title.end() + (24 if title[1] else 16)
        held = (path.stat().st_size - start) // 4
        if not (0 < rows * columns <= held and width > 0 and (depth > 0 or rows == 1)):
            raise InputError("this TrueMap file is damaged or cut short. Export it again.")
        check_points((rows, columns))
        z = np.fromfile(path, "<f4", rows * columns, offset=start).reshape(rows, columns)
        heights = z.astype(np.float64) * 1e-3
    pitches = width * 1e-3 / columns, depth * 1e-3 / rows
    return replace(Surface.spaced(heights, *pitches, "TrueMap heights, in mm"), unit=1e-3)


def read_surfcom(path: Path, options: Options) -> Surface:
    """The length in mm, the count, and then a height in µm on each line."""
    if path.suffix.lower() == ".tx3":
        raise InputError(f"{path} holds a Surfcom's settings. Give the .tx1 or .tx2 beside it.")
    options.only(path, "a Surfcom profile", *HEIGHTS)
    numbers = []
    with closing(read_lines(path)) as lines:
        for line, text in lines:
            try:
                gap = is_gap(text.strip())
                numbers.append(
                    np.nan if gap else parse_number(text.strip(), "," if "," in text else ".")
                )
            except ValueError as error:
                raise InputError(f"{path}, line {line}: {error}") from None
    if len(numbers) < 3 or not numbers[0] > 0 or numbers[1] != len(numbers) - 2:
        raise InputError(
            f"{path}: a Surfcom profile gives its length in mm, its count, and that many heights. "
            f"This one starts with {numbers[:2]} and has {len(numbers[2:])}. Export it again."
        )
    length, count, z = numbers[0] * 1e-3, numbers[1], np.array(numbers[2:]) * 1e-6
    beside = path.with_suffix(f"{path.suffix[:-1]}3")
    settings = _surfcom_settings(beside) if beside.is_file() else []
    notes = [f"Its settings are from {beside.name}"] * bool(settings)
    # A trace that was stopped early is still headed with the length that was asked for.
    if (evaluated := _setting(settings, _EVALUATED)) and evaluated < 0.999 * length:
        notes.append(f"It is headed {length * 1e3:g} mm, but covers only the evaluation length")
        length = evaluated
    rough, short = path.suffix.lower() == ".tx2", _setting(settings, _SHORT)
    cutoff = _setting([each for each in settings if not re.search(_SHORT, each[0])], _CUTOFF)
    kind = "roughness" if rough else "primary"
    note = f"A Surfcom {kind} profile: {length * 1e3:g} mm long, heights in µm"
    surface = Surface.spaced(z, length / count, 0.0, note, *notes)
    return replace(surface, unit=1e-6, filter=Filter(rough, cutoff, short))


def _surfcom_settings(path: Path) -> list[tuple[str, str]]:
    with closing(read_lines(path)) as lines:
        return [(text.casefold(), text) for _, text in islice(lines, 100)]


def _setting(settings: list[tuple[str, str]], key: str) -> float | None:
    """The first length that is stated under such a key."""
    lengths = (_length(value) for name, value in settings if re.search(key, name))
    return next(filter(None, lengths), None)


def _length(text: str) -> float | None:
    if not (match := _LENGTH.search(text)):
        return None
    return float(match[1].replace(",", ".")) * _SIZES.get(match[2].lower(), 1e-6)


def is_surftest(path: Path) -> bool:
    """Whether it is a workbook with the sheets that Mitutoyo's program writes."""
    with suppress(Exception), zipfile.ZipFile(path) as book:  # the table reader words any damage
        sheets = book.open("xl/workbook.xml").read(1 << 16)
        return all(f'name="{name}"'.encode() in sheets for name in _SHEETS)
    return False


def _sheets(path: Path) -> list[list[Any]]:
    """The rows of each. Figures and curves stand beside the profile, so it is no table."""
    from hapticd.tables.workbook import guarded, open_book, sheet_rows

    with guarded(path), open_book(path) as book:
        sheets = [list(sheet_rows(path, book, name).values()) for name in _SHEETS]
        # Its rows start at its first filled column.
        _, margin = book.get_sheet_by_name("DATA", load_merged_cells=False).start or (0, 0)
    return [sheets[0], [[""] * margin + row for row in sheets[1]]]


def read_surftest(path: Path, options: Options) -> Surface:
    """Columns E and F of the sheet DATA, in mm and µm, with the certificate's settings."""
    options.only(path, "a Surftest workbook", *HEIGHTS)
    certificate, data = _sheets(path)
    settings = [
        (key.strip().casefold(), str(value))
        for row in certificate
        for key, value in pairwise(row)
        if isinstance(key, str)
    ]
    rows = [row[4:6] for row in data if len(row) > 5 and isinstance(row[4], int | float)]
    if len(rows) < FEWEST_POINTS:
        raise InputError(f"{path} has no profile in columns E and F of DATA. Export it with one.")
    x, z = np.array([[c if isinstance(c, int | float) else np.nan for c in row] for row in rows]).T
    inches = any(re.search(r"\d\s*[µμu]?in\b", value) for _, value in settings)
    along, unit = (0.0254, 0.0254e-6) if inches else (1e-3, 1e-6)
    note = f"A Surftest profile: columns E and F of DATA, in {'in, µin' if inches else 'mm, µm'}"
    kind = dict(settings).get("profile", "R").strip()
    stated = Filter(kind != "P", _setting(settings, _CUTOFF), _setting(settings, _SHORT))
    return replace(profile_of(path, x * along, z * unit, unit, [note]), filter=stated)
