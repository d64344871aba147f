"""What kind of measurement a file holds."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from hapticd.base.errors import Amount, InputError, Parameter
from hapticd.base.model import explained
from hapticd.driver.interface import HeightGrid
from hapticd.scene.texture import Texture
from hapticd.tables import read_tables
from hapticd.textures.importing.instruments import FORMATS, read_instrument
from hapticd.textures.importing.log_texture import of_log
from hapticd.textures.importing.logs import Log, is_log, read_log
from hapticd.textures.importing.maps import ARRAYS, TEXTS, read_map, read_points, stated_scales
from hapticd.textures.importing.options import Options
from hapticd.textures.importing.profiles import SURFCOM, read_profile, read_surfcom
from hapticd.textures.importing.roles import Roles
from hapticd.textures.importing.roughness import filled, levelled
from hapticd.textures.importing.surface import FEWEST_POINTS, Surface
from hapticd.textures.importing.texture import of_surface

log = logging.getLogger(__name__)

TALLEST = 0.005  # m, of a specimen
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
    `part`, `rate`, `speed`, `load`, `pitch`, `height_scale`, `between`, `cutoff`,
    `short_cutoff`, `spectral` and `isotropic`.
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
            return of_surface(path, data, given, simulated)
    except FloatingPointError:
        raise InputError(
            f"{path} has numbers too large for any surface. If they mark missing points, "
            "write NaN in their place."
        ) from None


def read_height_map(path: Path, pitch: float | None, height_scale: float | None) -> HeightGrid:
    """A map as `import_texture` reads it, levelled and with its gaps filled."""
    with explained(path):
        options = Options(pitch=pitch, height_scale=height_scale)
    surface, _ = _read(path, options)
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


def _read(path: Path, options: Options) -> tuple[Log | Surface, bool]:
    """The data, and whether they are marked as simulated."""
    suffix = path.suffix.lower()
    if suffix in FORMATS:
        return read_instrument(path, options), False
    if suffix in SURFCOM:
        return read_surfcom(path, options), False
    if suffix in ARRAYS or options.height_scale is not None or stated_scales(path):
        return read_map(path, options), False
    parts = _parts(path, options)
    simulated = any(
        table.find("simulated") and table.column("simulated", quantity="number").any()
        for table in (roles.table for roles in parts)
    )
    if is_log(roles := parts[0]):
        return read_log(parts, options), simulated
    if "y" not in roles and "z" not in roles:
        raise InputError(
            f"{path} has no column known as a force or a height. {roles.listing()} Give each a "
            "role, as in ",
            Parameter("column", "x=1"),
            ". A profile has x and z, and a log fx, fz, cof or az.",
            *_MATRIX,
        )
    is_grid = all(axis in roles for axis in ("x", "y", "z")) and np.ptp(roles["y"]) > 0
    return (read_points if is_grid else read_profile)(roles, options), simulated


def _parts(path: Path, options: Options) -> list[Roles]:
    """Every step of a log, or the one table of anything else."""
    try:
        tables = read_tables(path, units=options.units, need_header=False, part=options.part)
    except InputError as error:
        plausible = options.pitch or (path.suffix.lower() in TEXTS and path.is_file())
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
    return steps or parts
