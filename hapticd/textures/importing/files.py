"""What kind of measurement a file holds."""

import logging
import os
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from hapticd.base.errors import Amount, InputError, Parameter
from hapticd.base.extras import needs
from hapticd.base.model import explained
from hapticd.driver.interface import HeightGrid
from hapticd.meshes.soup import reading
from hapticd.scene.texture import Texture
from hapticd.tables import read_tables
from hapticd.textures.importing import instruments, testers
from hapticd.textures.importing.gaps import unmarked
from hapticd.textures.importing.log_texture import of_log
from hapticd.textures.importing.logs import Log, is_log, read_log
from hapticd.textures.importing.maps import ARRAYS, read_map, read_points, stated_scales
from hapticd.textures.importing.options import Options
from hapticd.textures.importing.profiles import evenly, read_profile
from hapticd.textures.importing.roles import Roles
from hapticd.textures.importing.roughness import filled, levelled
from hapticd.textures.importing.surface import FEWEST_POINTS, Surface
from hapticd.textures.importing.texture import of_surface

log = logging.getLogger(__name__)

HEAD = 8192  # bytes from which a file's kind is judged
TALLEST = 0.005  # m, of a specimen
_TEXTS = (".txt", ".asc", ".dat")
_TABLES = (".csv", ".xlsx", ".xls", ".ods", ".mat", ".h5", ".wav", ".uff", ".tdms", ".bag", ".mcap")
_MATRIX = (
    " For a matrix of heights, give ",
    Parameter("pitch"),
    " and ",
    Parameter("height_scale"),
    ".",
)


def import_texture(path: str | Path, **options: Any) -> Texture:
    """A texture from a log of force or acceleration, a profile, a height map or a vibration model.

    The options are those of `hapticd sample import`, in SI: `units` and `columns` (mappings),
    `part`, `spectral` and `isotropic`; for logs `rate`, `speed`, `load`, `up` and `tare`; and for
    heights `pitch`, `height_scale`, `between`, `cutoff`, `short_cutoff`, `sampling_length` and
    `missing`. That is one or more numbers as the file stores them, or "none".
    """
    path, given = Path(path), Options(**options)
    suffix = path.suffix.lower()
    if given.isotropic and not given.spectral:
        raise InputError(
            Parameter("isotropic"),
            " says how to render a spectrum. Use ",
            Parameter("spectral"),
            " with it.",
        )
    if suffix == ".xml":
        from hapticd.textures.hatt import read_hatt

        given.only(path, "a vibration model")
        return read_hatt(path)
    try:
        with np.errstate(over="raise"):
            data, simulated = _read(path, given)
            if isinstance(data, Log):
                return of_log(path, data, given, simulated)
            return of_surface(path, evenly(path, unmarked(path, data, given)), given, simulated)
    except FloatingPointError:
        raise InputError(
            f"{path} has numbers too large for any surface. If they mark missing points, give ",
            Parameter("missing", "VALUE"),
            ".",
        ) from None


def read_height_map(path: Path, pitch: float | None, height_scale: float | None) -> HeightGrid:
    """A map as `import_texture` reads it, levelled and with its gaps filled."""
    with explained(path):
        options = Options(pitch=pitch, height_scale=height_scale)
    try:
        surface, _ = _read(path, options)
        if isinstance(surface, Surface) and surface.is_map:
            surface = unmarked(path, surface, options)
    except InputError as error:
        raise _for_a_specimen(error) from None
    if isinstance(surface, Log) or not surface.is_map or np.isfinite(surface.z).sum() < 4:
        raise InputError(f"{path} is not a height map, so it cannot be a specimen.")
    if gaps := int((~np.isfinite(surface.z)).sum()):
        log.warning("%s lacks %d of its points, which are filled in by straight lines.", path, gaps)
    heights = filled(levelled(surface))
    if (span := float(np.ptp(heights))) > TALLEST:
        raise InputError(
            "its heights span ",
            Amount(span, "m"),
            ", which is too much to stroke. Check its unit, or ",
            Parameter("height_scale"),
            ".",
            where=path,
        )
    return HeightGrid(heights, (surface.pitches[1], surface.pitches[0]))


def _for_a_specimen(error: InputError) -> InputError:
    """Without advice to give an option that only `sample import` has."""
    for at, part in enumerate(error.parts):
        if isinstance(part, Parameter) and part.name not in ("pitch", "height_scale"):
            cause = "".join(map(str, error.parts[:at])).rpartition(". ")[0]
            advice = ". A specimen is one map, with NaN where a height is missing."
            return InputError(cause, advice, *_MATRIX, where=error.where)
    return error


def _read(path: Path, options: Options) -> tuple[Log | Surface, bool]:
    """The data, and whether they are marked as simulated.

    Our own readers come first, so that a table never waits for the library or passes for a map.
    """
    head = _head(path)
    if path.suffix.lower() in testers.SURFCOM:
        return testers.read_surfcom(path, options), False
    if head.lower().startswith(b"binary truemap"):
        return testers.read_truemap(path, head, options), False
    if head.startswith(b"PK") and not options.columns and testers.is_surftest(path):
        return testers.read_surftest(path, options), False
    asked = instruments.is_disguised(path, head)
    if asked and (surface := instruments.read_instrument(path, head, options)):
        return surface, False
    stated = stated_scales(path, head)
    try:
        if stated or path.suffix.lower() in ARRAYS or options.height_scale is not None:
            return read_map(path, options, stated), False
        parts = _parts(path, options)
    except InputError as error:
        if instruments.is_plain(head) or stated or path.suffix.lower() in ARRAYS:
            raise
        if not asked and (surface := instruments.read_instrument(path, head, options)):
            return surface, False
        is_text = b"\0" not in head and not asked
        if instruments.has_library() or is_text or path.suffix.lower() in _TABLES:
            raise
        raise InputError(error, " ", needs("An instrument's own file", "instruments")) from None
    simulated = any(
        table.find("simulated") and table.column("simulated", quantity="number").any()
        for table in (roles.table for roles in parts)
    )
    if is_log(roles := parts[0]):
        return read_log(parts, options), simulated
    if all(axis in roles for axis in ("x", "y", "z")) and np.ptp(roles["y"]) > 0:
        return read_points(roles, options), simulated
    return read_profile(roles, options, head), simulated


def _head(path: Path) -> bytes:
    """Nothing for a folder, such as a ROS 2 bag, or for a pipe, which can be read only once."""
    if not os.path.isfile(path):  # noqa: PTH113, since Path.is_file raises for a bad name
        return b""
    with reading(path) if path.stat().st_size else nullcontext(), path.open("rb") as file:
        return file.read(HEAD)


def _parts(path: Path, options: Options) -> list[Roles]:
    """Every step of a log, or the one table of anything else."""
    try:
        tables = read_tables(path, units=options.units, need_header=False, part=options.part)
    except InputError as error:
        plausible = options.pitch or (path.suffix.lower() in _TEXTS and b"\0" not in _head(path))
        raise InputError(error, *(_MATRIX if plausible else ())) from None
    parts = [Roles(table, options) for table in tables]
    steps = [roles for roles in parts if is_log(roles)]
    if len(parts) > 1 and not steps:
        names = ", ".join(repr(table.part) for table in tables[:20])
        raise InputError(
            f"{path} holds several tables: {names}. Choose one with ", Parameter("part"), "."
        )
    if steps and (others := [repr(r.table.part) for r in parts if r not in steps]):
        steps[0].table.notes.append(f"Left out, for lack of forces: {', '.join(others[:20])}")
    if (rows := sum(len(roles.table) for roles in steps or parts)) < FEWEST_POINTS:
        hint = _MATRIX * (not tables[0].names)
        raise InputError(f"{path} has {rows} rows, and statistics need {FEWEST_POINTS}.", *hint)
    if not (steps or "y" in parts[0] or "z" in parts[0]):
        raise InputError(
            f"{path} has no column known as a force or a height. {parts[0].listing()} Give each a "
            "role, as in ",
            Parameter("column", "x=1"),
            ", and any unit that the file lacks, as in ",
            Parameter("unit", "1=mm"),
            ". A profile has x and z, a map y too, and a log fx, fz, cof or az.",
            *_MATRIX * (len(tables[0].headings) > 3),
        )
    return steps or parts
