"""The strokes in a force log, and the friction along each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hapticd.errors import InputError
from hapticd.jobs.importing.reversals import FEWEST_ROWS, sliding, usual
from hapticd.jobs.sampling.slides import Slide, find_slides
from hapticd.jobs.sampling.statistics import Along, Floats, Trace

LIFTED = 0.2  # of the usual load
TURNING = 0.9  # the mean direction is shorter than this if the offset can be told from friction

Columns = Mapping[str, Floats]


@dataclass
class Strokes:
    traces: list[Trace] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def find_strokes(raw: Columns) -> Strokes:
    found, rows = Strokes(), len(raw["fz" if "fz" in raw else "cof"])
    starts = [0, *(np.flatnonzero(np.diff(raw.get("step", [0]))) + 1), rows]
    load = np.ones(rows)
    if "fz" in raw:  # on the hand or on the surface: either sign
        load = raw["fz"] if raw["fz"].sum() > 0 else -raw["fz"]
    steps = [slice(*ends) for ends in pairwise(starts)]
    pressed = np.concatenate([load[step] > LIFTED * usual(load[step]) for step in steps])
    follow = _with_position if "x" in raw or "y" in raw else _without_position
    by_step: dict[int, list[Floats]] = {}
    for own, distance, along, friction in follow(raw, load, pressed, steps, found):
        height = raw["z"][own] if "z" in raw and np.ptp(distance) else None
        found.traces.append(Trace.levelled(distance, friction, height, along))
        by_step.setdefault(int(np.searchsorted(starts, own[0], "right")), []).append(friction)
    if len(steps) > 1 and by_step:
        means = {step: float(np.concatenate(each).mean()) for step, each in by_step.items()}
        listing = ", ".join(f"{step}: {mean:.3f}" for step, mean in list(means.items())[:12])
        found.notes.append(f"{len(steps)} steps, pooled. Friction by step is {listing}")
        if min(means.values()) < 0.75 * max(means.values()):
            found.warnings.append("The steps differ in friction. Choose one with --part.")
    return found


Pass = tuple[NDArray[np.intp], Floats, Along, Floats]  # rows, distance, its unit, friction


def _without_position(
    raw: Columns, load: Floats, pressed: NDArray[np.bool_], steps: list[slice], found: Strokes
) -> Iterator[Pass]:
    forces = [raw[name] for name in ("fx", "fy") if name in raw] or [raw["cof"] * load]
    notes = []
    for step in steps:
        friction, runs, note = sliding([force[step] for force in forces], load[step], pressed[step])
        notes += [note] * bool(runs)
        for rows in runs:
            yield rows + step.start, *_course(raw, rows + step.start), friction[rows]
    found.notes += list(dict.fromkeys(notes))[:4]


def _course(raw: Columns, rows: NDArray[np.intp]) -> tuple[Floats, Along]:
    """How far each row is into its stroke, in the best unit that the log allows."""
    if (name := "distance" if "distance" in raw else "t") in raw:
        place = raw[name][rows]
        if np.ptp(place) and (np.diff(place) >= 0).all():
            return place - place[0], "s" if name == "t" else "m"
    return (rows - rows[0]).astype(np.float64), "row"


def _with_position(
    raw: Columns, load: Floats, pressed: NDArray[np.bool_], steps: list[slice], found: Strokes
) -> Iterator[Pass]:
    if not (slides := [slide for step in steps for slide in _slides(raw, step, pressed)]):
        return
    travel = np.sum([np.abs(s.direction).sum(axis=0) for s in slides], axis=0)
    if "cof" in raw:
        forces = {int(travel.argmax()): raw["cof"] * load}
    else:
        forces = {axis: raw[name] for axis, name in enumerate(("fx", "fy")) if name in raw}
    for axis, name in enumerate("xy"):
        if "cof" not in raw and axis not in forces and travel[axis] > 0.2 * travel.sum():
            other = "yx"[axis]
            raise InputError(
                f"the probe moves in {name}, but there is no force f{name}. Name it with --column "
                f"f{name}=NAME or, if f{other} acts along that way, give --column {other}={name}."
            )
    drag, offsets, turns = _fit(slides, forces, load)
    lone, *others = forces.values()
    unsigned = "cof" in raw or (turns and not others and abs(drag) < 0.1 * abs(offsets[0]))
    if unsigned and min(lone[s.rows].min() for s in slides) >= 0:
        found.notes.append("The friction has one sign whatever the way, so it is taken as a size")
        yield from ((s.rows, s.distance, "m", lone[s.rows] / load[s.rows]) for s in slides)
        return
    if turns:
        names = ["cof"] if "cof" in raw else [f"f{'xy'[axis]}" for axis in forces]
        sizes = ", ".join(f"{n} {offset:+.3g}" for n, offset in zip(names, offsets, strict=True))
        found.notes.append(f"The strokes go both ways, which shows an offset, taken off: {sizes}")
    for s in slides:
        parts = zip(forces.items(), offsets, strict=True)
        along = sum((force[s.rows] - zero) * s.direction[:, axis] for (axis, force), zero in parts)
        yield s.rows, s.distance, "m", np.copysign(1, drag) * along / load[s.rows]


def _slides(raw: Columns, step: slice, pressed: NDArray[np.bool_]) -> Iterator[Slide]:
    position = np.zeros((step.stop - step.start, 2))
    for axis, name in enumerate("xy"):
        position[:, axis] = raw[name][step] if name in raw else 0.0
    # Stamps that repeat or restart say less than the order of the rows does.
    steady = "t" in raw and (np.diff(raw["t"][step]) > 0).all()
    time = raw["t"][step] if steady else np.arange(len(position), dtype=np.float64)
    for slide in find_slides(time, position, pressed[step]):
        if slide.rows.size >= FEWEST_ROWS:
            slide.rows[:] += step.start
            yield slide


def _fit(
    slides: list[Slide], forces: Mapping[int, Floats], load: Floats
) -> tuple[float, Floats, bool]:
    """The signed drag and each force's offset, and whether the strokes turn enough to show those.

    It is the least-squares fit of force = coefficient × load × direction + offset.
    """
    count = sum(s.rows.size for s in slides)
    pull, felt, product, square = np.zeros((4, len(forces)))
    for s in slides:
        for i, (axis, force) in enumerate(forces.items()):
            expected, own = load[s.rows] * s.direction[:, axis], force[s.rows]
            pull[i] += expected.sum() / count
            felt[i] += own.sum() / count
            product[i] += expected @ own / count
            square[i] += expected @ expected / count
    way = np.sum([s.direction.sum(axis=0) for s in slides], axis=0) / count
    if np.linalg.norm(way) > TURNING:
        return float(product.sum()), np.zeros(len(forces)), False
    coefficient = (product.sum() - pull @ felt) / (square.sum() - pull @ pull)
    return float(coefficient * np.sqrt(square.sum())), felt - coefficient * pull, True
