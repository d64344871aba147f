"""Makes the site that the form describes. Boulders and a pipe go where the machine digs, so that
nobody has to type coordinates."""

import cmath
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hapticd import InputError
from hapticd.excavator import Boulder, Excavator, Loading, Machine, Pipe, Site, parked
from hapticd.scene import Stratum
from hapticd_gui.excavator.choices import HILLS, MAP, NONE, PATTERNS, PLACED


def excavator_of(values: Mapping[str, Any]) -> Excavator:
    machine, relief = Machine.load(values["machine"]), values.get("relief")
    ground: dict[str, Any] = {}
    if values["ground"] == HILLS:
        ground = {"relief": relief or machine.bucket.length, "seed": values["seed"]}
    elif values["ground"] == MAP:
        if not values["heightmap"]:
            raise InputError("Choose a height map: an image, or a matrix of heights in metres.")
        ground = {"relief": relief, "heightmap": Path(values["heightmap"])}
    if cells := values.get("cells"):
        ground["cells"] = cells
    layers = _placed(values, "layers", lambda depth, soil: Stratum(depth=depth, soil=soil))
    if values["lower_soil"] != NONE:
        layers.append(Stratum(depth=values["lower_depth"], soil=values["lower_soil"]))
    if layers:
        ground["layers"] = sorted(layers, key=lambda each: each.depth)
    bare = Excavator(machine, Site(soil=values["soil"], **ground))  # to find the ground's height
    buried = boulders(bare, values["boulders"], values["seed"])
    buried += [pipe(bare)] if values["pipe"] else []
    buried += _placed(
        values, "boulders_at", lambda *e: Boulder(position=_on_site(bare, *e[:3]), radius=e[3])
    )
    buried += _placed(values, "pipes_at", lambda *e: Pipe(start=e[:3], end=e[3:6], radius=e[6]))
    trucks = _placed(values, "truck_at", lambda *e: parked(bare, *_on_site(bare, *e)))
    if len(trucks) > 1:
        raise InputError("Truck at: a site has only one.")
    if values["truck"] and not trucks:
        trucks = [parked(bare, *Loading.for_machine(machine).truck.position[:2])]
    truck = trucks[0] if trucks else None
    if not (buried or truck):
        return bare
    return Excavator(machine, bare.worksite.site.replace(buried=buried or None, truck=truck))


def _placed(values: Mapping[str, Any], key: str, make: Callable[..., Any]) -> list[Any]:
    """The field's items, each made from its values in the order of its pattern."""
    names, made = PATTERNS[key].split(), []
    label = next(each.label for each in PLACED if each.key == key)
    for item in filter(str.strip, values[key].split(";") if values["placed"] else ()):
        try:
            words = zip(names, item.strip().split(None, len(names) - 1), strict=True)
            typed = [word if name == "soil" else float(word.rstrip(",")) for name, word in words]
        except ValueError:
            raise InputError(
                f"{label}: write {PATTERNS[key]}, with spaces between them and decimal points. "
                "Put semicolons between several."
            ) from None
        try:
            made.append(make(*typed))
        except InputError as error:
            cause = re.sub(r"^\w+: `(?:soil`: |(\w+)\S*`)", r"\1", str(error))
            raise InputError(f"{label}, “{item.strip()}”: {cause}") from None
    return made


def _on_site(excavator: Excavator, *point: float) -> tuple[float, ...]:
    x, y = -excavator.worksite.corner.x, -excavator.worksite.corner.y
    if not (abs(point[0]) <= x and abs(point[1]) <= y):
        raise InputError(f"that is off the site, which ends at x = ±{x:.1f} and y = ±{y:.1f} m.")
    return point


def boulders(excavator: Excavator, count: int, seed: int) -> list[dict[str, Any]]:
    """Scattered ahead of the machine, just under the ground. The first is straight ahead."""
    size, reach = excavator.machine.bucket.length, excavator.specs["max_reach"]
    found: list[dict[str, Any]] = []
    low, high = (0.52, -0.6, 0.18, 0.02), (0.68, 0.6, 0.32, 0.12)
    for out, swing, radius, cover in np.random.default_rng(seed).uniform(low, high, (count, 4)):
        at = cmath.rect(out * reach, swing if found else 0.0)
        z = float(excavator.worksite.heights_at(at.real, at.imag)) - (radius + cover) * size
        found.append(
            {"shape": "boulder", "position": (at.real, at.imag, z), "radius": radius * size}
        )
    return found


def pipe(excavator: Excavator) -> dict[str, Any]:
    """Level, across the machine's front, and shallow enough to cross the training trench."""
    size, reach = excavator.machine.bucket.length, excavator.specs["max_reach"]
    x, y = 0.55 * reach, np.linspace(-0.35, 0.35, 25) * reach
    z = float(excavator.worksite.heights_at(x + 0 * y, y).min()) - 0.25 * size
    return {"shape": "pipe", "start": (x, y[0], z), "end": (x, y[-1], z), "radius": 0.1 * size}
