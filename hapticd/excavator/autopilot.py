"""A scripted operator, who works the same valves as a person."""

import math
from collections.abc import Iterator

import numpy as np

from hapticd.excavator.linkage import Floats, inverse
from hapticd.excavator.simulator import Excavator, State

PERIOD = 0.02  # s between two looks
Valves = Iterator[Floats]
# Degrees, of the line from the pin to the tip.
ENTERING, DRAGGING, CARRYING, DUMPING = -75.0, -100.0, -170.0, -40.0
LEVEL_PATH = 120.0  # with the pitch at minus this, the teeth point 5° below the level


class Autopilot:
    """Iterate over its work, and hold each set of valves for `PERIOD`. The tracks stay still."""

    def __init__(self, excavator: Excavator) -> None:
        self._excavator, self._machine = excavator, excavator.machine
        self._size, self._reach = excavator.machine.bucket.length, excavator.specs["max_reach"]

    def cycle(self) -> Valves:
        """Dig where the ground ahead is highest, and dump where that to the left is lowest."""
        far, near = 0.8 * self._reach, 0.48 * self._reach
        lanes = np.radians([0, -9, 9, -18, 18, -27, 27, -36, 36])
        lane = max(lanes, key=lambda swing: round(self._ground(swing, near, far).mean(), 2))
        spots = np.radians([100, 115, 130, 145, 160])
        spot = min(spots, key=lambda swing: round(self._ground(swing, far, far).max(), 0))
        yield from self.dig(lane, far, near)
        yield from self.dump(spot, 0.95 * far)

    def dig(self, swing: float, far: float, near: float, grade: float = -math.inf) -> Valves:
        """Drag a slice from `far` to `near`, no deeper than `grade`, and lift it out."""
        size, bucket = self._size, self._machine.bucket
        ground = self._ground(swing, near, far)
        thickness = min(1.1 * bucket.capacity / (bucket.width * (far - near)), 0.4 * size)
        level = max(float(np.median(ground)) - thickness, grade)
        start = np.linspace(near, far, len(ground))[ground > level + 0.01 * size].max(initial=near)
        start = min(start + 0.3 * size, far)
        above = self._ground(swing, start - 0.3 * size, start + size).max() + 0.2 * size
        yield from self._over(swing, start, above, ENTERING)
        yield from self._go(swing, start, above, ENTERING)
        radius, z, pitch = start, above, ENTERING
        for _ in range(round(40 / PERIOD)):
            state = self._excavator.state()
            if state.contact.fill > 0.98 or radius <= near:
                break
            if any(state.stalled):  # take a thinner slice
                level, z = level + 0.004 * size, z + 0.004 * size
            elif self._gap(state, swing, radius, z) < 0.3 * size:
                # It sinks less steeply than the blade points, or the bucket's back would rub.
                travel = 0.9 * size * PERIOD
                sinking = min(z - level, travel * math.sin(math.radians(pitch + LEVEL_PATH)))
                radius, z = radius - math.sqrt(travel**2 - sinking**2), z - sinking
            # It flattens out only near the level, or it would never reach the floor of a pit.
            pitch = float(np.interp(z, [level, level + 0.3 * size], [DRAGGING, ENTERING]))
            yield self._valves(swing, radius, z, pitch)
        radius = max(radius - 0.6 * size, near - 0.4 * size)
        yield from self._go(swing, radius, z + 0.6 * size, CARRYING, close=0.2)

    def dump(self, swing: float, radius: float) -> Valves:
        z = self._ground(swing, radius - self._size, radius + self._size).max() + 1.6 * self._size
        yield from self._over(swing, radius, z, CARRYING)
        for _ in range(round(8 / PERIOD)):
            if self._excavator.state().contact.load == 0:
                return
            yield self._valves(swing, radius, z - 0.7 * self._size, DUMPING)

    def _over(self, swing: float, radius: float, z: float, pitch: float) -> Valves:
        """Rise above all that is in the way, and then swing."""
        state = self._excavator.state()
        was, out, _ = self._polar(state)
        inner, outer = min(radius, out) - self._size, max(radius, out) + self._size
        way = np.linspace(was, swing, 12)
        z = max(z, *(self._ground(each, inner, outer).max() + 0.6 * self._size for each in way))
        yield from self._go(was, out, z + 0.2 * self._size, pitch, close=0.4)
        yield from self._go(swing, radius, z, pitch, close=0.3)

    def _go(
        self, swing: float, radius: float, z: float, pitch: float, close: float = 0.1
    ) -> Valves:
        """Until it is within `close` bucket lengths, or has come as near as it can."""
        stuck = 0
        for _ in range(round(15 / PERIOD)):
            state, valves = self._excavator.state(), self._valves(swing, radius, z, pitch)
            stuck = stuck + 1 if any(state.stalled) else 0
            if self._gap(state, swing, radius, z) < close * self._size or abs(valves).max() < 0.05:
                return
            if stuck:  # lifting frees most stalls
                valves = np.array([valves[0], 0.5, *valves[2:] * (stuck < 25)])
            yield valves

    def _valves(self, swing: float, radius: float, z: float, pitch: float) -> Floats:
        """The aim is measured from the level, though the tracks may be tilted."""
        state = self._excavator.state()
        axes, angle = state.placement()[:3, :3], state.heading + swing
        out = np.array([math.cos(angle), math.sin(angle), 0])
        tip = (radius * out + [0, 0, z - state.origin[2]]) @ axes
        lean = math.asin(out @ state.up)
        turn, *angles = inverse(self._machine, tip, math.radians(pitch) + lean, nearest=True)
        return self._excavator.valves_towards([_near(turn, swing), *angles])

    def _polar(self, state: State) -> tuple[float, float, float]:
        x, y, _ = np.subtract(state.tip, state.origin)
        swing = _near(math.atan2(y, x) - state.heading, state.angles[0])
        return swing, math.hypot(x, y), state.tip[2]

    def _gap(self, state: State, swing: float, radius: float, z: float) -> float:
        was, out, height = self._polar(state)
        return math.hypot((was - swing) * out, out - radius, height - z)

    def _ground(self, swing: float, near: float, far: float) -> Floats:
        state, along = self._excavator.state(), np.linspace(near, far, 25)
        (x, y, _), angle = state.origin, state.heading + swing
        return self._excavator.worksite.heights_at(
            x + along * math.cos(angle), y + along * math.sin(angle)
        )


def _near(angle: float, other: float) -> float:
    """The same angle, within half a turn of the other."""
    return other + math.remainder(angle - other, math.tau)
