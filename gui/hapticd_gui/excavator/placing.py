"""Makes the site that the form describes. Boulders and a pipe go where the machine digs, so that
nobody has to type coordinates."""

import cmath
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hapticd import InputError
from hapticd.excavator import Excavator, Loading, Machine, Site, parked
from hapticd_gui.excavator.choices import HILLS, MAP, NONE, PATTERNS, PLACED
from hapticd_gui.forms import FormField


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
    layers, more_boulders, pipes, trucks = (_typed(values, each) for each in PLACED)
    layers += [[values["lower_depth"], values["lower_soil"]]] * (values["lower_soil"] != NONE)
    if layers:
        ground["layers"] = [{"depth": depth, "soil": soil} for depth, soil in sorted(layers)]
    bare = Excavator(machine, Site(soil=values["soil"], **ground))  # to find the ground's height
    buried = boulders(bare, values["boulders"], values["seed"])
    buried += [pipe(bare)] if values["pipe"] else []
    buried += [{"shape": "boulder", "position": e[:3], "radius": e[3]} for e in more_boulders]
    buried += [{"shape": "pipe", "start": e[:3], "end": e[3:6], "radius": e[6]} for e in pipes]
    if len(trucks) > 1:
        raise InputError("Truck at: a site has only one.")
    if values["truck"] and not trucks:
        trucks = [[*Loading.for_machine(machine).truck.position[:2]]]
    truck = parked(bare, *trucks[0]) if trucks else None
    if not (buried or truck):
        return bare
    return Excavator(machine, bare.worksite.site.replace(buried=buried or None, truck=truck))


def _typed(values: Mapping[str, Any], field: FormField) -> list[list[Any]]:
    """The field's items, each in the order of its pattern."""
    names = PATTERNS[field.key].split()
    try:
        return [
            [
                word if name == "soil" else float(word.rstrip(","))
                for name, word in zip(names, item.strip().split(None, len(names) - 1), strict=True)
            ]
            for item in filter(str.strip, values[field.key].split(";") if values["placed"] else ())
        ]
    except ValueError:
        raise InputError(
            f"{field.label}: write {' '.join(names)}, with spaces between them and decimal points."
        ) from None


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
