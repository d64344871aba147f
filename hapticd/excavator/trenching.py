"""The scripted operator at the training task."""

import math

import numpy as np

from hapticd.errors import InputError
from hapticd.excavator.autopilot import Autopilot, Valves
from hapticd.excavator.simulator import Excavator
from hapticd.excavator.trench import Trench

MOST_PASSES = 40


def demonstration(excavator: Excavator, task: Trench | None) -> Valves:
    """The trench; or, with none, digging without end."""
    if task:
        yield from Trencher(excavator, task).work()
    while not task:
        yield from Autopilot(excavator).cycle()


class Trencher(Autopilot):
    def __init__(self, excavator: Excavator, trench: Trench) -> None:
        super().__init__(excavator)
        self._trench, state = trench, excavator.state()
        ends = [complex(*end) - complex(*state.origin[:2]) for end in (trench.start, trench.end)]
        near, far = sorted(ends, key=abs)
        self._near, self._far = abs(near), abs(far)
        self._swing = math.remainder(np.angle(far) - state.heading, math.tau)
        if abs(near - far * self._near / self._far) > 0.1 * trench.width:
            raise InputError("The scripted operator digs only a trench that points at the machine.")

    def work(self) -> Valves:
        for _ in range(MOST_PASSES):
            ground = self._ground(self._swing, self._near, self._far)
            if ground.max() < self._trench.tolerance - self._trench.depth:
                return
            yield from self.dig(self._swing, self._far, self._near, -self._trench.depth)
            yield from self.dump(self._swing + 1.0, 0.7 * self._reach)
