"""What kind of measurement a file holds."""

from pathlib import Path
from typing import Any

import numpy as np

from hapticd.errors import InputError
from hapticd.jobs.importing.instruments import FORMATS, read_instrument
from hapticd.jobs.importing.logs import Log, is_log, read_log
from hapticd.jobs.importing.maps import ARRAYS, TEXTS, read_map, read_points, stated_scales
from hapticd.jobs.importing.options import Options
from hapticd.jobs.importing.profiles import SURFCOM, read_profile, read_surfcom
from hapticd.jobs.importing.roles import Roles
from hapticd.jobs.importing.surface import FEWEST_POINTS, Surface
from hapticd.jobs.importing.texture import of_log, of_surface
from hapticd.scene.texture import Texture
from hapticd.tables import read_tables

_MATRIX = "For a matrix of heights, give --pitch and --height-scale."


def import_texture(path: str | Path, **options: Any) -> Texture:
    """A texture from a force log, a profile, a height map or a vibration model.

    The options are those of `hapticd sample import`, in SI: `units` and `columns` (mappings),
    `part`, `rate`, `speed`, `pitch`, `height_scale`, `between`, `cutoff`, `short_cutoff`,
    `spectral` and `isotropic`.
    """
    path, given = Path(path), Options(**options)
    suffix = path.suffix.lower()
    if given.isotropic and not given.spectral:
        raise InputError("--isotropic says how to render a spectrum. Give --spectral with it.")
    if suffix == ".xml":
        from hapticd.jobs.textures.hatt import read_hatt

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
            f"role, as in --column x=1 --column z=2, or fx, fz and cof for a log. {_MATRIX}"
        )
    is_grid = all(axis in roles for axis in ("x", "y", "z")) and np.ptp(roles["y"]) > 0
    return (read_points if is_grid else read_profile)(roles, options), simulated


def _parts(path: Path, options: Options) -> list[Roles]:
    """Every step of a log, or the one table of anything else."""
    try:
        tables = read_tables(path, units=options.units, need_header=False, part=options.part)
    except InputError as error:
        plausible = options.pitch or (path.suffix.lower() in TEXTS and path.is_file())
        raise InputError(f"{error} {_MATRIX}" if plausible else str(error)) from None
    parts = [Roles(table, options) for table in tables]
    steps = [roles for roles in parts if is_log(roles)]
    if len(parts) > 1 and not steps:
        names = ", ".join(repr(table.part) for table in tables[:20])
        raise InputError(f"{path} holds several tables: {names}. Choose one with --part.")
    if steps and (others := [repr(r.table.part) for r in parts if r not in steps]):
        steps[0].table.notes.append(f"Left out, for lack of forces: {', '.join(others[:20])}")
    if (rows := sum(len(roles.table) for roles in steps or parts)) < FEWEST_POINTS:
        hint = f" {_MATRIX}" * (not tables[0].names)
        raise InputError(f"{path} has {rows} rows, and statistics need {FEWEST_POINTS}.{hint}")
    return steps or parts
