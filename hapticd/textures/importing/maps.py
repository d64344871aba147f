"""Height maps: images, arrays, matrices, and tables of points on a grid."""

import re
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hapticd.base.errors import InputError, Parameter
from hapticd.meshes.heights import IMAGES, read_grid
from hapticd.meshes.soup import MAX_BYTES, reading
from hapticd.tables.cells import parse_number
from hapticd.tables.reading import holds_arrays
from hapticd.tables.text import read_lines
from hapticd.tables.units import require_unit
from hapticd.textures.importing.options import HEIGHTS, TABLE, Options
from hapticd.textures.importing.profiles import heights, unit_of
from hapticd.textures.importing.roles import Roles
from hapticd.textures.importing.surface import Surface, check_points, evened
from hapticd.textures.sampling.statistics import Floats

ARRAYS = (*IMAGES, ".npy")
# Gwyddion words its keys in the user's language. These are English and those with decimal commas.
_WIDTH = "Width|Breite|Largeur|Anchura|Larghezza|Largura|Šířka|Ширина"
_HEIGHT = "Height|Höhe|Hauteur|Altura|Altezza|Výška|Высота"
_UNITS = "Value units|Einheiten|Unités|Unidades de valor|unità valore|Jednotky hodnot"
_UNITS += "|Единицы измерения"
_GWYDDION = re.compile(
    rf"(# (?:{_WIDTH}) ?:) (\S+) (\S+)\n# (?:{_HEIGHT}) ?: (\S+) (\S+)\n# (?:{_UNITS}) ?: (\S+)"
)
_SIGNS = [f"# {each}".encode() for each in _WIDTH.split("|")] + [b"ImageDataCsv", b"XY Calibration"]
# Keyence words its keys in the user's language. Its heights' unit is alone on a line.
_KEYENCE_PITCH = re.compile(r"^XY[^,;\t\n]*[,;\t](\d+(?:[.,]\d+)?)[,;\t]([mnuµμ]m)", re.MULTILINE)
_KEYENCE_UNIT = re.compile(r"^[^,;\t\n]+[,;\t]([mnuµμ]m)[,;\t]*$", re.MULTILINE)


class Scales(NamedTuple):
    """In metres, as the heading of a text matrix states them."""

    x: float
    y: float
    unit: float  # of the values
    whole: bool  # whether x and y are the map's sides, and not its pitches


def read_map(path: Path, options: Options, stated: Scales | None) -> Surface:
    """From values alone, the first row at the top. The user's scales prevail."""
    is_mat = holds_arrays(path)
    options.only(path, "a height map", "pitch", "height_scale", *HEIGHTS, *["part"] * is_mat)
    with reading(path):
        values, notes = _variable(path, options.part) if is_mat else read_grid(path)
    pitches, scale = options.pitch, options.height_scale
    if stated:
        counts = (values.shape[1], len(values)) if stated.whole else (1, 1)
        pitches = pitches or (stated.x / counts[0], stated.y / counts[1])
        scale = stated.unit if scale is None else scale
    return scaled(path, values[::-1], pitches, scale, notes)


def scaled(
    path: Path,
    values: Floats,
    pitches: tuple[float, float] | None,
    scale: float | None,
    notes: list[str],
) -> Surface:
    is_image = path.suffix.lower() in IMAGES
    if not (pitches and scale):
        one = "white in an 8- or 16-bit image, or else " * is_image
        pitch = Parameter("pitch", "METRES"), ", the distance between its points"
        height = (
            Parameter("height_scale", "METRES"),
            f", the height that {one}a value of 1 stands for",
        )
        wanted = height if pitches else pitch if scale else (*pitch, ", and ", *height)
        raise InputError(f"{path} does not state its scale. Give ", *wanted, ".")
    note = f"A value of 1{' (or white)' * is_image} is {scale * 1e6:g} µm"
    return replace(Surface.spaced(values * scale, *pitches, *notes, note), unit=scale)


def _variable(path: Path, part: str | None) -> tuple[Floats, list[str]]:
    from hapticd.tables.matlab import open_arrays

    with open_arrays(path) as arrays:
        maps = [k for k, v in arrays.items() if len(v.shape) == 2 and min(v.shape) > 1]
        if len(chosen := [name for name in maps if part in (None, name)]) != 1:
            listing = ", ".join(map(repr, maps[:20])) or "none"
            raise InputError(
                "name one matrix of heights with ",
                Parameter("part"),
                f". Its matrices are: {listing}.",
            )
        check_points((array := arrays[chosen[0]]).shape)
        values = np.array(array[()], np.float64)
        # MATLAB writes HDF5 a column at a time.
        turned = "MATLAB_class" in getattr(array, "attrs", ()) or path.suffix.lower() == ".mat"
    return values.T if turned and not isinstance(array, np.ndarray) else values, [
        f"Variable {chosen[0]!r}"
    ]


def stated_scales(path: Path, head: bytes) -> Scales | None:
    """From the heading that Gwyddion or Keyence gives a text matrix."""
    if not any(sign in head.replace(b"\0", b"") for sign in _SIGNS):
        return None
    try:
        with closing(read_lines(path)) as lines:
            heading = "\n".join(
                text[:200].strip().replace('"', "") for _, text in islice(lines, 80)
            )
    except InputError:  # it is not text
        return None
    if match := _GWYDDION.search(heading):
        if path.stat().st_size < MAX_BYTES and path.read_bytes().count(match[1].encode()) > 1:
            return None  # several channels, which the library tells apart
        lengths = [match.group(2, 3), match.group(4, 5), ("1", match[6])]
    elif (pitch := _KEYENCE_PITCH.search(heading)) and (unit := _KEYENCE_UNIT.search(heading)):
        lengths = [pitch.group(1, 2), pitch.group(1, 2), ("1", unit[1])]
    else:
        return None
    try:
        x, y, one = (
            require_unit(name, "length").to_si(parse_number(size.replace(",", "."), "."))
            for size, name in lengths
        )
    except ValueError as error:
        raise InputError(f"{path}, in its heading: {error} Export the heights again.") from None
    return Scales(x, y, one, whole=bool(match)) if x > 0 and y > 0 else None


def read_points(roles: Roles, options: Options) -> Surface:
    """From x, y and z in any order. A point that is not listed is missing."""
    table = roles.table
    options.only(table.path, "a table of points", *TABLE, *HEIGHTS)
    across, along = _axis(roles["x"]), _axis(roles["y"])
    if not (across and along) or len(across[0]) * len(along[0]) > 10 * len(table):
        raise InputError(
            f"{table.path}: x and y do not lie on an even grid. Resample the points to one. If "
            "this is a profile along x, give ",
            Parameter("column", "y="),
            " to leave y out. A stroke needs forces.",
        )
    (x, columns), (y, rows) = across, along
    cells = rows * len(x) + columns
    if (twice := np.flatnonzero(np.bincount(cells)[cells] > 1)).size:
        raise InputError(
            f"{table.where}, {table.place(twice[0])}: this x and y come again further down. "
            "Keep one height for each point, and write x and y with all their digits."
        )
    z = np.full((len(y), len(x)), np.nan)
    z[rows, columns] = heights(roles, "z")
    return Surface(z, x, y, tuple(table.notes), unit_of(roles, "z"))


def _axis(values: Floats) -> tuple[Floats, NDArray[np.intp]] | None:
    """The grid's lines, and the one on which each value lies."""
    places, index = np.unique(values, return_inverse=True)
    even = evened(places) if len(places) > 1 else None
    return None if even is None else (even, index)
