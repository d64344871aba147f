"""Profilometer traces in tables."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from hapticd.base.errors import Amount, InputError, Parameter
from hapticd.meshes.matrix import read_matrix
from hapticd.tables import Table
from hapticd.tables.units import find_unit
from hapticd.textures.importing.options import HEIGHTS, TABLE, Options, Role
from hapticd.textures.importing.roles import Roles
from hapticd.textures.importing.surface import Filter, Surface, evened
from hapticd.textures.sampling.statistics import Floats

GAP = 3  # usual steps; heights are not made up across a longer one
# A heading or a setting which says that the long waves have been taken out.
_FILTERED = re.compile(
    r"(?<!un)(?<!non.)(?<!not )filtered(?!\W+(no?|none|false|off|0(?!\.))\b|\s*[,;:=]\W*$)"
    r"|\b(r|roughness)[-_ ](profile|curve)|^\W*(profile|curve)( type)?\W+(r|roughness)\W*$",
    re.IGNORECASE,
)
_CUTOFFS = ("cutoff", "cut-off", "λc", "lc", "sampling length")
_SETTING = re.compile(r"\W*((profile|curve)(?!\W*(name|id|file))|filtered)", re.IGNORECASE)


def heights(roles: Roles, role: Role) -> Floats:
    """A column of heights, with NaN where one is missing or marked as invalid."""
    try:
        z = roles[role]
    except InputError:
        if role not in roles or (gapped := _with_gaps(roles.table, roles.names[role])) is None:
            raise
        z = gapped
    if "valid" in roles:
        z[roles.table.signal(roles.names["valid"])[0] == 0] = np.nan
    return z


def unit_of(roles: Roles, role: Role) -> float:
    """The metres for a value of 1 in a column that has been read."""
    unit = find_unit(roles.table.unit(roles.names[role]) or "m", "length")
    return float(unit.size) if unit else 1.0


def _with_gaps(table: Table, name: str) -> Floats | None:
    """A table's column holds only numbers. The same text, read as a matrix, may have gaps."""
    columns, unit = table.describe(), find_unit(table.unit(name) or "m")
    names = [column["name"] for column in columns]
    index = (
        int(name.lstrip("#")) - 1 if name.lstrip("#").isdecimal() else names.index(table.find(name))
    )
    if not (columns[index]["fault"] and unit and unit.quantity == "length"):
        return None
    try:
        values = read_matrix(table.path, points=True)[0]
    except InputError:
        return None
    if values.shape != (len(table), len(columns)):
        return None
    stated = f"in {table.unit(name)}" if table.unit(name) else "no unit given, taken as m"
    table.notes.append(f"{name}: column {index + 1}, {stated}, with gaps")
    return unit.to_si(values[:, index])


def read_profile(roles: Roles, options: Options, head: bytes) -> Surface:
    table = roles.table
    role: Role = "y" if "y" in roles and "z" not in roles else "z"
    surface = _placed(roles, role, options)
    settings = filter(_SETTING.match, head.decode("latin-1").splitlines())
    said = [
        table.find(roles.names[role]) or "",
        *(each for each in settings if each.count(",") < 2),
    ]
    if not any(map(_FILTERED.search, said)):
        return surface
    cutoff = None
    with suppress(InputError):  # a setting such as "Cutoff, none"
        cutoff = next(filter(None, (table.setting(key, "length") for key in _CUTOFFS)), None)
    # A bare number is in no known unit.
    known = cutoff and cutoff < np.ptp(surface.x) * 1.01
    return replace(surface, filter=Filter(True, cutoff if known else None))


def _placed(roles: Roles, role: Role, options: Options) -> Surface:
    table = roles.table
    if "x" not in roles:
        options.only(table.path, "a profile", *TABLE, *HEIGHTS, "pitch")
        if options.pitch is None:
            raise InputError(
                f"{table.path} has heights but no position. {roles.listing()} Give the distance "
                "between its points with ",
                Parameter("pitch", "METRES"),
                ", or name the position with ",
                Parameter("column", "x=NAME"),
                ".",
            )
        surface = Surface.spaced(heights(roles, role), *options.pitch, *table.notes)
        return replace(surface, unit=unit_of(roles, role))
    options.only(table.path, "a profile with positions", *TABLE, *HEIGHTS)
    x, z = roles["x"], heights(roles, role)
    forwards = np.sign(x[-1] - x[0])
    if (turns := np.flatnonzero(np.diff(x) * forwards < 0)).size or not forwards:
        place = table.place(turns[0] + 1 if turns.size else len(x) - 1)
        raise InputError(
            f"{table.where}, {place}: the position turns back. A profile is one pass; "
            "a map also needs y, and a stroke table fx and fz."
        )
    if forwards < 0:
        x, z = x[::-1], z[::-1]
    pitch = (table.setting("Length", "length") or 0.0) / len(x)
    return profile_of(table.path, x, z, unit_of(roles, role), table.notes, pitch)


def profile_of(
    path: Path, x: Floats, z: Floats, unit: float, notes: list[str], pitch: float = 0.0
) -> Surface:
    """From rising positions. `evenly` spaces them, if they are not a rounding of even ones."""
    if not (np.ptp(x) > 0 and (np.diff(x) >= 0).all()):
        raise InputError(f"{path}: its positions do not rise. Export one pass of the profile.")
    even = evened(x, pitch)
    places = x if even is None else even
    return Surface(z[None], places, np.zeros(1), tuple(notes), unit, uneven=even is None)


def evenly(path: Path, surface: Surface) -> Surface:
    """At even positions. Take out the marks first, or they are spread over their neighbours."""
    if not surface.uneven:
        return surface
    x, z = _resampled(path, surface.x, surface.z[0])
    note = "The positions are uneven, so the heights were interpolated to even ones"
    return replace(surface, z=z[None], x=x, uneven=False).noted(note)


def _resampled(path: Path, x: Floats, z: Floats) -> tuple[Floats, Floats]:
    steps = np.diff(x)
    usual = np.median(steps[steps > 0])
    if not (count := np.ptp(x) / usual) < 100 * len(x):
        raise InputError(
            "the position jumps by ",
            Amount(steps.max(), "m"),
            " after ",
            Amount(x[steps.argmax()], "m"),
            ", where it usually steps by ",
            Amount(usual, "m"),
            ". Correct it, or keep the rows on one side.",
            where=path,
        )
    even = np.linspace(x[0], x[-1], round(count) + 1)
    within = steps[np.searchsorted(x, even).clip(1, len(steps)) - 1]
    return even, np.where(within > GAP * usual, np.nan, np.interp(even, x, z))
