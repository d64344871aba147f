"""The columns of a force log, over all its steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hapticd.errors import InputError
from hapticd.jobs.importing.options import SPECTRUM, TABLE, Options, Role
from hapticd.jobs.importing.roles import FORCES, Roles
from hapticd.jobs.importing.surface import check_length
from hapticd.jobs.sampling.statistics import Floats

MOST_NOTES = 16  # each step has its own on the time
LONE = ("force", "f", "friction")  # names that do not say which force


@dataclass(frozen=True)
class Log:
    raw: dict[str, Floats]  # by role; also `step` if there are several, and `distance` from a speed
    notes: list[str]
    warnings: list[str]


def is_log(roles: Roles) -> bool:
    return any(role in roles for role in FORCES) or any(name in roles.table.names for name in LONE)


def read_log(steps: Sequence[Roles], options: Options) -> Log:
    path = steps[0].table.path
    options.only(path, "a force log", *TABLE, *SPECTRUM, "rate", "speed")
    warnings: list[str] = []
    parts = [_columns(roles, options, warnings) for roles in steps]
    notes = list(dict.fromkeys(note for roles in steps for note in roles.table.notes))
    if len(parts) == 1:
        return Log(parts[0], notes, warnings)
    names = list(parts[0])
    if any(list(part) != names for part in parts):
        kinds = [f"{r.table.part} has {', '.join(p)}" for r, p in zip(steps, parts, strict=True)]
        raise InputError(f"{path}: its steps differ ({'; '.join(kinds[:6])}). Choose with --part.")
    raw = {name: np.concatenate([part.pop(name) for part in parts]) for name in names}
    raw["step"] = np.repeat(np.arange(1.0, len(steps) + 1), [len(each.table) for each in steps])
    return Log(raw, notes[:MOST_NOTES], list(dict.fromkeys(warnings)))


def _columns(roles: Roles, options: Options, warnings: list[str]) -> dict[str, Floats]:
    table, raw = roles.table, dict[str, Floats]()
    time = roles.chosen.get("t", "t")
    if "t" in roles and table.find(time) is None:
        raise InputError(f"{table.path}: no column {time!r} for the time. {roles.listing()}")
    if not time and options.rate:
        raw["t"] = np.arange(len(table)) / options.rate
        table.notes.append(f"time: from the rate given, {options.rate:g} Hz")
    elif time and (options.rate or table.has_time(time)):
        raw["t"] = table.time(time, rate=options.rate)
    places: dict[str, Floats] = {axis: roles[axis] for axis in ("x", "y") if axis in roles}
    extent = max(map(np.ptp, places.values()), default=0.0)
    check_length(table.path, extent, table.notes)
    if extent and options.speed:
        raise InputError(
            f"{table.path} has a position, so --speed does not apply. Omit it, or leave the "
            "position out with --column x= --column y=."
        )
    if extent:
        raw |= places
    elif options.speed:
        raw["distance"] = options.speed * _elapsed(roles, raw)
    if "z" in roles and (extent or options.speed):
        raw["z"] = roles["z"]
    elif "z" in roles:
        table.notes.append("z is left out: heights need a position, or --speed")
    if not extent:
        warnings.append(
            f"The log's position {'never changes' if places else 'is unknown'}, so the probe is "
            "taken to slide whenever it is pressed and dragged. Cut out any rests under load."
        )
    return raw | {role: roles[role] for role in _forces(roles)}


def _elapsed(roles: Roles, raw: dict[str, Floats]) -> Floats:
    path = roles.table.where
    if "t" not in raw:
        raise InputError(f"{path} has no time, which --speed needs. Give --rate, in rows a second.")
    if (back := np.flatnonzero(np.diff(raw["t"]) < 0)).size or not np.ptp(raw["t"]):
        place = roles.table.place(back[0] + 1 if back.size else 1)
        raise InputError(
            f"{path}, {place}: the time does not advance. Give --column t= and --rate."
        )
    return np.asarray(raw["t"] - raw["t"][0])


def _forces(roles: Roles) -> list[Role]:
    """The signed forces if there are any: a coefficient made from them has their offset in it."""
    lateral: list[Role] = [role for role in ("fx", "fy") if role in roles]
    if lateral and "fz" in roles and not ("cof" in roles.chosen and "fx" not in roles.chosen):
        return [*lateral, "fz"]
    if "cof" in roles:
        return ["cof", "fz"] if "fz" in roles else ["cof"]
    missing = "normal force" if lateral else "lateral force" if "fz" in roles else "second force"
    raise InputError(
        f"{roles.table.path} has no {missing}, and one force channel cannot give friction. "
        f"{roles.listing()} If both are there, name them with --column fx=NAME --column fz=NAME, "
        "or a coefficient with --column cof=NAME."
    )
