"""Turns the samples of strokes into traces, without the tilt or the arm's weight and friction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.recfunctions import require_fields

from hapticd.base.errors import DeviceError
from hapticd.servo.rows import Rows
from hapticd.textures.sampling.course import Course
from hapticd.textures.sampling.statistics import Floats, Trace

CREEP = 0.005  # m/s: about that of the stroker's hum. A joint that moves slower has less friction.
SENSED = "sensed"  # the field of the rows that holds a load cell's force
FEWEST = 32  # samples of a stroke that stalls must leave
SLIPPERY = 0.05  # a mean friction too low to give a scale


@dataclass(frozen=True)
class Leg:
    """Strokes in one direction at one speed and load, and their air stroke. All are trimmed."""

    course: Course
    lines: list[Rows]
    air: Rows


def passes_of(course: Course, rows: Rows) -> list[list[Leg]]:
    """The legs at each speed and load, the main ones first. `rows` are those with a mark."""
    strokes = np.split(rows, np.flatnonzero(np.diff(rows["mark"])) + 1)
    strokes = strokes[1:] if strokes[0]["mark"][0] < 0 else strokes  # that one weighed the arm
    legs = []
    for each in course.legs():
        count = each.conditions.strokes + 1
        (*lines, air), strokes = map(each.trimmed, strokes[:count]), strokes[count:]
        if min(map(len, (*lines, air))) < FEWEST:
            raise DeviceError("The loop stalled all through a stroke: the machine is too busy.")
        legs.append(Leg(each, lines, air))
    ways = 2 if course.conditions.both_ways else 1
    return [legs[first : first + ways] for first in range(0, len(legs), ways)]


def slope_of(legs: Sequence[Leg]) -> Floats:
    """Of the specimen's plane, in x and y. It is 0 across the strokes if they lie on one line."""
    points = np.concatenate([rows["position"][::8] for leg in legs for rows in leg.lines])
    points = points - points.mean(axis=0)
    return np.asarray(np.linalg.lstsq(points[:, :2], points[:, 2], rcond=0.02)[0])


def weight_of(legs: Sequence[Leg], force: str = "drive") -> float:
    return float(np.mean([leg.air[force][:, 2].mean() for leg in legs]))


def frictions(legs: Sequence[Leg]) -> list[list[Floats]]:
    """For each leg and each stroke, the force along the surface over the force into it."""
    commanded = _frictions(legs, "drive")
    if not has_sensor(legs):
        return commanded
    # A fit compares the variation with a twin's, which only its motors can give. So that keeps the
    # motors' shape, and takes the sensor's scale.
    found = []
    for own, true in zip(commanded, _frictions(legs, SENSED), strict=True):
        mean, true_mean = np.concatenate(own).mean(), np.concatenate(true).mean()
        scale = true_mean / mean if min(mean, true_mean) > SLIPPERY else 1.0
        found.append([true_mean + (each - mean) * scale for each in own])
    return found


def has_sensor(legs: Sequence[Leg]) -> bool:
    return SENSED in (legs[0].air.dtype.names or ())


def with_sensed(rows: Rows, force: Floats) -> Rows:
    """With the force that a sensor under the specimen read."""
    kinds = [(name, rows.dtype[name]) for name in rows.dtype.names or ()]
    wider: Rows = require_fields(rows, [*kinds, (SENSED, "f8", 3)])
    wider[SENSED] = force
    return wider


def sensed_figures(legs: Sequence[Leg]) -> dict[str, float]:
    load = -np.mean([rows[SENSED][:, 2].mean() for leg in legs for rows in leg.lines])
    variance = np.mean([np.concatenate(each).var() for each in _frictions(legs, SENSED)])
    return {"load": round(float(load), 4), "friction_std": round(math.sqrt(variance), 4)}


def _frictions(legs: Sequence[Leg], force: str) -> list[list[Floats]]:
    if legs[0].course.conditions.both_ways is None:  # stored so, with figures that were made so
        course, own = legs[0].course, legs[0].course.drag(legs[0].air).mean()
        return [[course.drag(rows) - own for rows in legs[0].lines]]
    slope, weight, found = slope_of(legs), weight_of(legs, force), []
    for leg in legs:
        way = np.array(tuple(leg.course.direction))
        rise, own = float(slope @ way[:2]), (leg.air[force] @ way).mean()
        pushes = [rows[force] @ way - own for rows in leg.lines]
        load = weight - np.mean([rows[force][:, 2].mean() for rows in leg.lines])
        # The joints' friction adds to the load uphill. It is taken to equal that in the air.
        load += own * math.tanh(rise * leg.course.conditions.speed / CREEP)
        normal = load + rise * np.concatenate(pushes).mean()
        found.append([(push - rise * load) / normal for push in pushes])
    return found


def traces_in(legs: Sequence[Leg]) -> list[Trace]:
    """Both directions are given one mean. Their difference is the joints' friction on a slope."""
    found = frictions(legs)
    means = [np.concatenate(each).mean() for each in found]
    return [
        Trace.levelled(
            distance=(rows["time"] - rows["time"][0]) * leg.course.conditions.speed,
            friction=friction - mean + math.fsum(means) / len(means),
            height=rows["position"][:, 2],
        )
        for leg, own, mean in zip(legs, found, means, strict=True)
        for rows, friction in zip(leg.lines, own, strict=True)
    ]
