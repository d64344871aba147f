"""Keeping the journal of a run."""

import threading
from array import array

import numpy as np
from numpy.typing import ArrayLike

from hapticd.errors import HapticError, InputError
from hapticd.excavator.journal import MAX_CHANGES, MAX_STEPS, OPEN, ROW, Header, Journal, digest
from hapticd.excavator.simulator import RATE, Excavator
from hapticd.excavator.site import Site
from hapticd.excavator.trench import Trench


class Recorder:
    """Works a new excavator's valves, and notes each change. Any thread may ask for the journal."""

    def __init__(self, excavator: Excavator, task: Trench | None = None) -> None:
        state = excavator.state()
        if state.time:
            raise InputError("This excavator has already run, so it could not be replayed.")
        if task:
            task.check(excavator)
        self.excavator, self.task, self.steps, self.scripted = excavator, task, 0, False
        self._angles, self._changes = tuple(state.angles.tolist()), array("i")
        self._lock = threading.RLock()
        excavator.place(self._angles)  # as a replay will, with the same rounding
        excavator.step([0, 0, 0, 0], 0.0)  # which compiles

    def step(self, valves: ArrayLike, steps: int) -> None:
        """Hold four or six valves."""
        counts = np.round(np.asarray(valves, float) * OPEN)
        with self._lock:
            if self.steps + steps > MAX_STEPS or len(self._changes) >= ROW[1] * MAX_CHANGES:
                raise HapticError("The journal is full, at four hours. Save it, and start afresh.")
            self.excavator.step(counts / OPEN + 0.0, steps / RATE)  # no -0.0, which is not stored
            row = array("i", [*map(int, counts), 0, 0][:6])
            if steps and row != self._changes[-6:]:
                self._changes.extend([self.steps, *row])
            self.steps += steps

    def journal(self) -> Journal:
        """Of the run so far."""
        worksite = self.excavator.worksite
        site, heights = worksite.site, worksite.original
        with self._lock:
            header = Header(
                scripted=self.scripted,
                machine=self.excavator.machine,
                site=Site(**{**dict(site), "heightmap": None}),
                shape=heights.shape,
                task=self.task,
                angles=self._angles,
                steps=self.steps,
                digest=digest(self.excavator),
                score=self.task and self.task.score(self.excavator),
            )
            changes = np.array(self._changes, np.int32).reshape(-1, ROW[1])
        return Journal(header, changes, heights if heights.any() else None)
