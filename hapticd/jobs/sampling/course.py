"""Where the strokes go, and how their samples become traces."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hapticd.jobs.sampling.statistics import Floats, Trace
from hapticd.jobs.sampling.stroker import RUN_UP
from hapticd.native import Vec
from hapticd.rows import Rows
from hapticd.scene.measurement import Conditions


@dataclass(frozen=True)
class Course:
    conditions: Conditions
    load: float
    stiffness: float  # N/m, with which a stroke is tracked

    @property
    def length(self) -> float:
        return math.dist(self.conditions.start, self.conditions.end)

    @property
    def direction(self) -> Vec:
        way = Vec(*self.conditions.end, 0.0) - Vec(*self.conditions.start, 0.0)
        return way / (self.length or 1.0)

    @property
    def sideways(self) -> Vec:
        """From one line to the next."""
        return Vec(-self.direction.y, self.direction.x, 0.0) * self.conditions.spacing

    @property
    def steady(self) -> tuple[float, float]:
        """The times in a stroke between which the speed and the flex have settled."""
        speed = self.conditions.speed
        wind_up = 2 * self.load / self.stiffness / speed
        return RUN_UP + 0.06 + wind_up, self.length / speed

    def lines(self) -> Floats:
        """By line: its start and its end, each as x and y."""
        count, sideways = self.conditions.strokes, (self.sideways.x, self.sideways.y)
        offsets = np.outer(np.arange(count) - (count - 1) / 2, sideways)
        return np.asarray(offsets[:, None] + (self.conditions.start, self.conditions.end))

    def trimmed(self, rows: Rows) -> Rows:
        time, (settled, ends) = rows["time"] - rows["time"][0], self.steady
        return rows.compress((settled <= time) & (time <= ends))

    def drag(self, rows: Rows) -> Floats:
        """The commanded force along the stroke, over the set load."""
        along: Floats = rows["drive"] @ tuple(self.direction)
        return along / self.load

    def traces(self, lines: Sequence[Rows], air: Rows) -> list[Trace]:
        """Without the transients, and without the device's own friction."""
        own_friction = self.drag(self.trimmed(air)).mean()
        return [
            Trace.levelled(
                distance=(rows["time"] - rows["time"][0]) * self.conditions.speed,
                friction=self.drag(rows) - own_friction,
                height=rows["position"][:, 2],
            )
            for rows in map(self.trimmed, lines)
        ]

    def so_far(self, rows: Rows) -> Trace:
        """A stroke that is still being made. The device's own friction is not yet known."""
        distance = (rows["time"] - rows["time"][0]) * self.conditions.speed
        height = rows["position"][:, 2]
        return Trace(distance, self.drag(rows), height - height.mean())
