"""The columns of a log of force or acceleration, over all its steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hapticd.base.errors import InputError, Parameter
from hapticd.tables.units import GRAVITY
from hapticd.textures.importing.options import SPECTRUM, TABLE, Options, Role
from hapticd.textures.importing.roles import ACCELERATIONS, FORCES, Roles
from hapticd.textures.importing.surface import check_length
from hapticd.textures.importing.upright import turn_upright
from hapticd.textures.importing.zeroing import find_offset, small_offset
from hapticd.textures.sampling.statistics import Floats

MOST_NOTES = 16  # each step has its own on the time
LONE = ("force", "f", "friction")  # names that do not say which force


@dataclass(frozen=True)
class Log:
    raw: dict[str, Floats]  # by role; also `step` if there are several, and `distance` from a speed
    notes: list[str]
    warnings: list[str]


def is_log(roles: Roles) -> bool:
    known = any(role in roles for role in (*FORCES, *ACCELERATIONS))
    return known or any(name in roles.table.names for name in LONE)


def read_log(steps: Sequence[Roles], options: Options) -> Log:
    path = steps[0].table.path
    if len(steps) > 1 and steps[0].table.concurrent:
        steps = [_one_sensor(steps)]
    load = ["load"] * bool(steps[0].accelerations() and "fz" not in steps[0])
    options.only(path, "a force log", *TABLE, *SPECTRUM, "rate", "speed", "up", "tare", *load)
    warnings: list[str] = []
    parts = [_zeroed(roles, options, warnings) for roles in steps]
    notes = list(dict.fromkeys(note for roles in steps for note in roles.table.notes))
    if len(parts) == 1:
        return Log(parts[0], notes, warnings)
    names = list(parts[0])
    if any(list(part) != names for part in parts):
        kinds = [f"{r.table.part} has {', '.join(p)}" for r, p in zip(steps, parts, strict=True)]
        raise InputError(
            f"{path}: its steps differ ({'; '.join(kinds[:6])}). Choose with ",
            Parameter("part"),
            ".",
        )
    raw = {name: np.concatenate([part.pop(name) for part in parts]) for name in names}
    raw["step"] = np.repeat(np.arange(1.0, len(steps) + 1), [len(each.table) for each in steps])
    return Log(raw, notes[:MOST_NOTES], list(dict.fromkeys(warnings)))


def _one_sensor(parts: Sequence[Roles]) -> Roles:
    """Topics and groups are not pooled, as steps are. One with friction comes first."""
    first, *rivals = [roles for roles in parts if _has_friction(roles)] or parts
    if rivals:
        names = ", ".join(repr(roles.table.part) for roles in (first, *rivals[:20]))
        raise InputError(
            f"{first.table.path} holds several logs: {names}. Choose one with ",
            Parameter("part"),
            ".",
        )
    notes = [note for note in parts[0].table.notes if note not in first.table.notes]
    others = ", ".join(repr(roles.table.part) for roles in parts[:20] if roles is not first)
    first.table.notes += [*notes, f"Only {first.table.part!r} is used, and not {others}"]
    return first


def _zeroed(roles: Roles, options: Options, warnings: list[str]) -> dict[str, Floats]:
    """The columns, with z up. A tare is the user's word that the forces are then true."""
    turn_upright(roles, options.up)
    raw = _columns(roles, options, warnings)
    if options.tare and ("fz" not in roles or "cof" in raw):
        raise InputError(
            f"{roles.table.where} gives no separate forces, so ",
            Parameter("tare"),
            " does not apply. Omit it, or name the forces' columns.",
        )
    if options.tare:
        taken = ", ".join(f"{each:g}" for each in options.tare)
        roles.table.notes.append(f"A tare of {taken} N is taken off the log's fx, fy and fz")
    elif "fz" in raw and "cof" not in raw and (offset := small_offset(raw)):
        raw |= {name: raw[name] - value for name, value in offset.items()}
        taken = ", ".join(f"{value:.3g} N from {name}" for name, value in offset.items())
        roles.table.notes.append(f"What the sensor reads in the air is taken off: {taken}")
    if "fz" not in raw or not (sign := find_offset(raw)):
        return raw
    if options.tare:
        warnings.append(f"Even with the tare, {sign}.")
        return raw
    raise InputError(
        f"{roles.table.where}: {sign}, so the sensor seems not to have been zeroed. Give what it "
        "reads in the air, in N, with ",
        Parameter("tare", "FX FY FZ"),
        ", or 0 0 0 if it was zeroed. If another axis is the load's, give ",
        Parameter("up", "AXIS"),
        ".",
    )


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
            f"{table.path} has a position, so ",
            Parameter("speed"),
            " does not apply. Omit it, or leave the position out with ",
            Parameter("column", "x="),
            " and ",
            Parameter("column", "y="),
            ".",
        )
    if extent:
        raw |= places
    elif options.speed:
        raw["distance"] = options.speed * _elapsed(roles, raw)
    if roles.accelerations():
        try:
            raw |= _vibration(roles, options, raw, warnings)
        except InputError as error:
            if not _has_friction(roles):
                raise
            warnings.append(f"No vibration was fitted: {error}")
        if not _has_friction(roles):
            return raw
    if "z" in roles and (extent or options.speed):
        raw["z"] = roles["z"]
    elif "z" in roles:
        table.notes.append("z is left out: heights need a position, or a sliding speed")
    if not extent and "speed" not in raw:
        warnings.append(
            f"The log's position {'never changes' if places else 'is unknown'}, so the probe is "
            "taken to slide whenever it is pressed and dragged. Cut out any rests under load."
        )
    return raw | {role: roles[role] for role in _forces(roles, options) if role not in raw}


def _has_friction(roles: Roles) -> bool:
    return any(role in roles for role in ("fx", "fy", "cof"))


def _vibration(
    roles: Roles, options: Options, raw: dict[str, Floats], warnings: list[str]
) -> dict[str, Floats]:
    """The accelerations, with the load and any speed."""
    found, rows, where = dict[str, Floats](), len(roles.table), roles.table.where
    if "speed" in roles and options.speed:
        raise InputError(
            f"{where} has a speed. Omit ",
            Parameter("speed"),
            ", or leave the column out with ",
            Parameter("column", "speed="),
            ".",
        )
    needed: dict[str, Role] = {"speed": "speed", "load": "fz"}  # by the option that stands in
    for name, role in needed.items():
        if (given := getattr(options, name)) or role in roles:
            found[role] = np.full(rows, given) if given else roles[role]
        elif name == "load" or not {"x", "y"} & raw.keys():
            raise InputError(
                f"{where} has no {name}, which a vibration depends on. {roles.listing()} "
                "Name its column with ",
                Parameter("column", f"{role}=NAME"),
                " or, if it was steady, give ",
                Parameter(name),
                ".",
            )
    if "t" not in raw:
        raise InputError(
            f"{where} has no time, which a vibration needs. Give ",
            Parameter("rate"),
            ", in rows a second.",
        )
    return found | _accelerations(roles, warnings)


def _accelerations(roles: Roles, warnings: list[str]) -> dict[str, Floats]:
    """In m/s². Where no unit is stated, the size of gravity in them may show another."""
    axes: dict[str, Floats] = {role: roles[role] for role in roles.accelerations()}
    names = [roles.names[role] for role in roles.accelerations()]
    if len(axes) > 1:
        roles.table.notes.append(f"The powers of {', '.join(axes)} are added, band by band")
    if any(roles.table.unit(name) for name in names):
        return axes
    steady = float(np.linalg.norm([values.mean() for values in axes.values()]))
    if steady > 3 * GRAVITY:
        raise InputError(
            f"{roles.table.where}: the acceleration has no unit, and its mean of {steady:.4g} is "
            "far more than gravity. Convert any counts, or give each axis's unit with ",
            Parameter("unit", f"{names[0]}=UNIT"),
            ".",
        )
    if not 0.85 < steady < 1.1:
        return axes
    warnings.append(
        f"The acceleration has no unit, and its mean is {steady:.2f}, as gravity's is in g. So it "
        "is taken to be in g. If it is not, state its unit."
    )
    return {name: values * GRAVITY for name, values in axes.items()}


def _elapsed(roles: Roles, raw: dict[str, Floats]) -> Floats:
    path = roles.table.where
    if "t" not in raw:
        raise InputError(
            f"{path} has no time, which ",
            Parameter("speed"),
            " needs. Give ",
            Parameter("rate"),
            ", in rows a second.",
        )
    if (back := np.flatnonzero(np.diff(raw["t"]) < 0)).size or not np.ptp(raw["t"]):
        place = roles.table.place(back[0] + 1 if back.size else 1)
        raise InputError(
            f"{path}, {place}: the time does not advance. Give ",
            Parameter("column", "t="),
            " and ",
            Parameter("rate"),
            ".",
        )
    return np.asarray(raw["t"] - raw["t"][0])


def _forces(roles: Roles, options: Options) -> list[Role]:
    """The signed forces if there are any: a coefficient made from them has their offset in it."""
    lateral: list[Role] = [role for role in ("fx", "fy") if role in roles]
    loaded = "fz" in roles or options.load
    if lateral and loaded and not ("cof" in roles.chosen and "fx" not in roles.chosen):
        return [*lateral, "fz"]
    if "cof" in roles:
        return ["cof", "fz"] if "fz" in roles else ["cof"]
    missing = "normal force" if lateral else "lateral force" if "fz" in roles else "second force"
    raise InputError(
        f"{roles.table.path} has no {missing}, and one force channel cannot give friction. "
        f"{roles.listing()} If both are there, name them with ",
        Parameter("column", "fx=NAME"),
        " and ",
        Parameter("column", "fz=NAME"),
        ", or a coefficient with ",
        Parameter("column", "cof=NAME"),
        *(". If fy is the load, give ", Parameter("up", "y")) * (len(lateral) == 2),
        ".",
    )
