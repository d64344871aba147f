"""Where the strokes go."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hapticd.native import Vec
from hapticd.runtime.stalls import jolted
from hapticd.scene.measurement import Conditions
from hapticd.servo.rows import Rows
from hapticd.textures.sampling.statistics import Floats, Trace
from hapticd.textures.sampling.stroker import RUN_UP

EXTRA_LINES = 8  # at each further speed and load
SLOW_LENGTH = 1.5  # times as long as the main strokes take, at most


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
        return rows.compress((settled <= time) & (time <= ends) & ~jolted(rows))

    def drag(self, rows: Rows) -> Floats:
        """The commanded force along the stroke, over the set load."""
        along: Floats = rows["drive"] @ tuple(self.direction)
        return along / self.load

    def legs(self) -> list["Course"]:
        """The same lines as they are stroked: every other one backwards, and then at each of the
        other speeds and loads a few more, both ways."""
        given = self.conditions
        legs = self._shared() if given.both_ways else [self]
        for speed, load in given.also or ():
            share = min(speed / given.speed * SLOW_LENGTH, 1.0) / 2
            middle, half = np.mean([given.start, given.end], 0), np.subtract(given.end, given.start)
            start, end = (tuple((middle + way * share * half).tolist()) for way in (-1, 1))
            count = min(given.strokes, EXTRA_LINES)
            spacing = given.spacing * given.strokes / (count + 1)
            other = given.replace(speed=speed, start=start, end=end, strokes=count, spacing=spacing)
            course = Course(other, load, self.stiffness)
            legs += course._shared() if given.both_ways else [course]
        return legs

    def _shared(self) -> list["Course"]:
        lines, given = self.lines(), self.conditions
        halves = lines[::2], (lines[1::2] if len(lines) > 1 else lines)[:, ::-1]
        ends = [dict(zip(("start", "end"), e.mean(0).tolist(), strict=True)) for e in halves]
        return [
            replace(self, conditions=given.replace(**at, strokes=len(e), spacing=2 * given.spacing))
            for e, at in zip(halves, ends, strict=True)
        ]

    def so_far(self, rows: Rows) -> Trace:
        """A stroke of this leg, still being made. The device's own friction is not yet known."""
        distance = (rows["time"] - rows["time"][0]) * self.conditions.speed
        height = rows["position"][:, 2]
        return Trace(distance, self.drag(rows), height - height.mean())
