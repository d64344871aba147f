"""Finds which of a log's axes points out of the surface, and names the columns so that it is z.

The load's axis is the one that the probe does not travel along, and whose force keeps its sign.
Of several, it is the one with the greatest force, unless a friction above 1 would explain as much.
"""

from collections.abc import Mapping
from typing import NoReturn, cast

import numpy as np
from numpy.typing import NDArray

from hapticd.base.errors import InputError, Parameter
from hapticd.textures.importing.options import Role
from hapticd.textures.importing.reversals import usual
from hapticd.textures.importing.roles import Roles
from hapticd.textures.importing.zeroing import NOTHING, find_offset
from hapticd.textures.sampling.statistics import Floats

AXES = "xyz"
MOST_ROWS = 50_000  # that are looked at
TRAVEL = 1e-3  # m; less may be roughness, wear or give
STILL = 0.3  # of the longest travel
REVERSES = 0.2  # of a force's whole size, with the other sign
SLIGHT = 0.25  # of the greatest force: too little to be the load
ALIKE = 0.8  # of the greatest force: too much to be ruled out as the load
CLEAR = 2e-4  # m off the surface, for a lift to show which way is up

Columns = Mapping[str, Floats]  # by axis


def turn_upright(roles: Roles, given: str | None) -> None:
    axial = [a for a in AXES if _role(f"f{a}") in roles and roles.is_axial(_role(f"f{a}"))]
    placed = [a for a in AXES if _role(a) in roles]
    if not given and ("cof" in roles or (len(axial) < 2 and len(placed) < 2)):
        return
    every = len(roles.table) // MOST_ROWS + 1
    forces = {a: roles[_role(f"f{a}")][::every] for a in axial if len(axial) > 1}
    places = {a: roles[_role(a)][::every] for a in placed if placed != ["z"] or given}
    loads = [*forces.values()] or [roles["fz"][::every] for _ in range("fz" in roles)]
    size = np.linalg.norm(loads, axis=0) if loads else np.ones(len(roles.table))[::every]
    pressed = size > usual(size) / 2
    if not pressed.any():
        return
    travel = {a: float(np.ptp(np.quantile(p[pressed], [0.05, 0.95]))) for a, p in places.items()}
    if given:
        axis, sign = given[-1], -1 if given[0] == "-" else 1
    else:
        axis = _axis(roles, {a: force[pressed] for a, force in forces.items()}, travel)
        sign = _sign(roles, axis, forces, places, pressed, travel)
    if (axis, sign) == ("z", 1):
        return
    level, names = [a for a in AXES if a != axis], {}
    if axis in forces or (given and axial == [axis]):
        names = {f"f{new}": f"f{old}" for new, old in zip(AXES, [*level, axis], strict=True)}
    else:  # The lateral force is fx whichever way it acts.
        level.sort(key=lambda a: -travel.get(a, 0.0))
    names |= dict(zip(AXES, [*level, axis], strict=True))
    roles.rename({_role(new): _role(old) for new, old in names.items()}, sign)
    roles.table.notes.append(
        f"Up is {'-' * (sign < 0)}{axis}, as {'given' if given else 'the data show'}. "
        f"From here on, the log's {level[0]}, {level[1]} and {axis} are called x, y and z"
    )


def _role(name: str) -> Role:
    return cast("Role", name)


def _axis(roles: Roles, forces: Columns, travel: Mapping[str, float]) -> str:
    longest = max(travel.values(), default=0.0)
    moving = {a for a, far in travel.items() if far > max(STILL * longest, TRAVEL)}
    if "z" not in forces or "fz" in roles.chosen:  # The load is named, so only the path can tell.
        still = sorted(travel.keys() - moving)
        if "z" not in moving or len(moving) == 3:
            return "z"
        if len(travel) == 3 and len(still) == 1:
            return still[0]
        _ask(roles, "the probe travels along z")
    sizes = {a: float(np.abs(force).mean()) for a, force in forces.items()}
    signed = {a for a, f in forces.items() if abs(f.mean()) > (1 - 2 * REVERSES) * sizes[a]}
    # On a steep slope the probe travels along the load too, and across the strokes is only noise.
    idle = {a for a in forces if "z" in moving and sizes[a] < NOTHING * max(sizes.values())}
    still = sorted(forces.keys() - moving - idle or forces, key=lambda a: (sizes[a], a))
    likely = [a for a in still if a in signed and sizes[a] >= SLIGHT * sizes[still[-1]]] or still
    best = likely[-1]
    rival = sizes[likely[-2]] / sizes[best] if len(likely) > 1 and sizes[best] else 0.0
    if best == "z" and moving and rival > ALIKE:
        _ask(roles, f"f{likely[-2]} and fz are alike, and the probe travels along neither")
    if best == "z":
        return best
    if "z" in moving and "z" in signed and sizes["z"] > sizes[best] and len(moving) == 1:
        _ask(roles, "the probe travels along z, although fz is the greatest force")
    if "z" in moving:
        if rival > ALIKE / 2:
            _ask(roles, "fx and fy are alike, and the probe travels along neither")
        return best
    # With no travel along z, its force must be ruled out as the load.
    if len(forces) < 3 or "z" in likely:
        _ask(roles, f"f{best} is greater than fz, so is the load, or else friction is above 1")
    if len(likely) > 1 and (best == "x" or rival > ALIKE or sizes["z"] > SLIGHT * sizes[best]):
        _ask(roles, "fx and fy both keep their sign, so either could be the load")
    if forces["z"].std() > SLIGHT * sizes[best] / 2 and _tracks(forces, best):
        _ask(roles, f"f{best} is the greatest steady force, but the friction follows fz")
    return best


def _tracks(forces: Columns, rival: str) -> bool:
    """Whether the third force's size follows fz far more closely than the rival's."""
    third = np.abs(forces["x" if rival == "y" else "y"])
    with np.errstate(all="ignore"):
        by_z, by_rival = np.nan_to_num(np.corrcoef([third, forces["z"], forces[rival]])[0, 1:])
    return bool(abs(by_z) > abs(by_rival) + 0.4)


def _sign(
    roles: Roles,
    axis: str,
    forces: Columns,
    places: Columns,
    pressed: NDArray[np.bool_],
    travel: Mapping[str, float],
) -> int:
    """It matters only to heights. A lift shows it; else a force on the probe points up."""
    if axis not in places:
        return 1
    rows, height = np.arange(len(pressed)), places[axis]
    if axis in forces:
        lifted = np.abs(forces[axis]) < 0.1 * np.abs(forces[axis][pressed]).mean()
        rise = (height - np.interp(rows, rows[pressed], height[pressed]))[lifted]
        if rise.size >= 10 and abs(middle := np.median(rise)) > CLEAR:
            return int(np.sign(middle))
    level = [a for a in forces if a in places and a != axis]
    if axis not in forces or not level:
        return 1
    work = sum(forces[a][pressed] @ np.gradient(places[a])[pressed] for a in level)
    if work * forces[axis][pressed].sum() <= 0:
        return 1
    if axis != "z":
        return -1
    # Many rigs log the load's size, or its sign on the specimen, with z up all the same.
    if work < 0 and travel["z"] > 0.01 * max(travel.values()):
        roles.table.notes.append(
            "z is taken to point up, although the forces' signs suggest down. The slope's "
            "correction depends on it, so give the up option if it is -z"
        )
    return 1


def _ask(roles: Roles, doubt: str) -> NoReturn:
    if "fz" in roles and (sign := find_offset({"fz": roles["fz"]})):
        doubt += f". If it is z, {sign}, so the sensor was not zeroed"
    raise InputError(
        f"{roles.table.where} does not show which axis is up: {doubt}. Give ",
        Parameter("up", "AXIS"),
        ", such as z. Give what the sensor reads in the air, if anything, with ",
        Parameter("tare", "FX FY FZ"),
        ". If the axes differ in unit, give ",
        Parameter("unit", "COLUMN=UNIT"),
        ".",
    )
