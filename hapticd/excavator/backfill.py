"""The task of filling a trench from its spoil, and its score."""

import math
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from hapticd.base.errors import InputError
from hapticd.base.model import Number
from hapticd.excavator.linkage import Floats, inverse, specs
from hapticd.excavator.machine import Machine
from hapticd.excavator.scoring import Rows, TaskScore
from hapticd.excavator.simulator import Excavator
from hapticd.excavator.staking import StakedTask, standing
from hapticd.excavator.survey import cells_of, levelled, surveyed
from hapticd.excavator.task import Tally

MOST_BUCKETFULS = 200  # of spoil
SPRAWL = 1.2  # times the width of a sharp ridge, that poured spoil may cover
HEAPS = 24  # in which the spoil is poured, side by side


class BackfillScore(TaskScore):
    """Volumes are in m³, and count only what is beyond the tolerance."""

    rms_error: Number  # m, of the fill from the level
    within_tolerance: Number  # a share of the trench's mouth
    planned_volume: Number
    left_volume: Number
    heaped_volume: Number
    outside_volume: Number

    def _measures(self) -> Rows:
        return [
            ("Fill within tolerance", f"{100 * self.within_tolerance:.0f} %"),
            ("Fill's rms error", f"{1e3 * self.rms_error:.0f} mm"),
            ("Left to fill", f"{self.left_volume:.3f} of {self.planned_volume:.3f} m³"),
            ("Heaped over", f"{self.heaped_volume:.3f} m³"),
            ("Ground dug", f"{self.outside_volume:.3f} m³"),
        ]


class Backfill(StakedTask):
    """An open trench in level ground. Its spoil lies on its left, seen from the start."""

    title, order = "Backfilling", "Backfill a trench"
    task: Literal["backfill"] = "backfill"
    spoil: Annotated[Number, Field(ge=1, le=3)] = 1.4  # loose, over the trench's volume

    @classmethod
    def for_machine(cls, machine: Machine | str | Path) -> Self:
        """A trench across the machine's front, with its spoil on the far side."""
        machine = Machine.load(machine)
        x, bucket = round(0.55 * specs(machine)["max_reach"], 1), machine.bucket
        y = round(bucket.length, 2)
        return cls(
            start=(x, y),
            end=(x, -y),
            width=round(min(bucket.width, 0.6 * bucket.length), 2),
            depth=round(0.3 * bucket.length, 2),
            tolerance=max(round(bucket.length / 30, 2), 0.01),
        )

    @property
    def instructions(self) -> str:
        return (
            "Fill the staked trench from the spoil beside it, level with the ground to within "
            f"{1e3 * self.tolerance:.0f} mm. There, Tip over grade reads 0. Do not dig the ground."
        )

    def grade_at(self, x: ArrayLike, y: ArrayLike) -> Floats:
        return np.zeros(np.broadcast(x, y).shape)

    def limit_at(self, x: ArrayLike, y: ArrayLike, excavator: Excavator) -> Floats:
        """The z of the open trench, whose sides are as steep as they can stand."""
        bank, slope = standing(excavator)
        away = np.hypot(*np.maximum(self._beyond(x, y), 0))
        return np.asarray(np.minimum(np.where(away > 0, bank + away * slope, 0) - self.depth, 0))

    def spread(self, excavator: Excavator) -> tuple[float, float, float]:
        """How far its sides lie back; the spoil's volume; and half of the heap's width."""
        (bank, slope), worksite = standing(excavator), excavator.worksite
        hole = -self.limit_at(*cells_of(worksite), excavator).sum() * worksite.cell**2
        batter, volume = max(self.depth - bank, 0) / slope, self.spoil * float(hole)
        return batter, volume, SPRAWL * math.sqrt(volume / ((self.length + batter) * slope))

    def set_up(self, excavator: Excavator) -> Excavator:
        self._refuse_misfit(excavator)
        worksite, machine = excavator.worksite, excavator.machine
        (batter, _, half), (x, y) = self.spread(excavator), cells_of(worksite)
        away = np.maximum(*self._beyond(x, y)) - batter - 2 * half - machine.bucket.length
        heights = levelled(worksite, away) + self.limit_at(x, y, excavator)
        ready = Excavator(machine, surveyed(worksite.site, heights))
        self.furnish(ready)
        return ready

    def furnish(self, excavator: Excavator) -> None:
        self._refuse_misfit(excavator)
        batter, volume, half = self.spread(excavator)
        above = half * standing(excavator)[1] + 0.6 * excavator.machine.bucket.length
        tip = 0.7 * excavator.specs["max_reach"], 0, above
        excavator.place(inverse(excavator.machine, tip, math.radians(-70), nearest=True))
        along = np.linspace(-batter / 2, self.length + batter / 2, HEAPS)
        heaps = np.column_stack(self.place(along, self.width / 2 + batter + half))
        for x, y in np.tile(heaps, (4, 1)):  # in layers, so that it is even
            excavator.worksite.pour(x, y, volume / (4 * HEAPS))

    def check(self, excavator: Excavator) -> None:
        self._refuse_misfit(excavator)
        hole = self.limit_at(*cells_of(excavator.worksite), excavator)
        if not np.allclose(excavator.worksite.original[hole < 0], hole[hole < 0]):
            raise InputError("The site lacks the task's open trench. Use `task.set_up(excavator)`.")

    def score(self, excavator: Excavator, z: Floats | None = None) -> BackfillScore:
        """Score the ground as it is now, or the heights `z` of the same cells."""
        self.check(excavator)
        worksite = excavator.worksite
        relief, hole = worksite.relief(), self.limit_at(*cells_of(worksite), excavator)
        z, firm = (relief.z, relief.z - relief.loose) if z is None else (z, z)
        mouth = hole < -self.tolerance

        def volume(heights: Floats) -> float:
            return float(np.maximum(heights - self.tolerance, 0).sum() * worksite.cell**2)

        planned = volume(-worksite.original[mouth])
        left, heaped = volume(-z[mouth]), volume(z[mouth])
        outside = volume((worksite.original - firm)[~mouth])  # even if it was covered again
        within = float((np.abs(z[mouth]) <= self.tolerance).mean())
        earthwork = max(1 - (left + heaped + 2 * outside) / planned, 0)
        return BackfillScore.of(
            earthwork * (1 + within) / 2,
            excavator.state(),
            self.par,
            rms_error=math.sqrt(np.mean(z[mouth] ** 2)),
            within_tolerance=within,
            planned_volume=planned,
            left_volume=left,
            heaped_volume=heaped,
            outside_volume=outside,
        )

    def judge(self, excavator: Excavator, tally: Tally) -> BackfillScore:
        return self.score(excavator)

    def _refuse_misfit(self, excavator: Excavator) -> None:
        machine, (batter, volume, half) = excavator.machine, self.spread(excavator)
        along = np.array([-batter, self.length + batter])
        sides = np.array([[-self.width / 2 - batter], [self.width / 2 + batter + 2 * half]])
        self._must_fit(excavator, np.reshape(self.place(along, sides), (2, -1)).T)
        if self.depth <= self.tolerance:
            raise InputError("The trench is already level. Give it more `depth`.")
        if volume > MOST_BUCKETFULS * machine.bucket.capacity:
            raise InputError(f"The spoil is over {MOST_BUCKETFULS} bucketfuls. Make it smaller.")
        tracks = machine.tracks
        x = np.linspace(-0.5, 0.5, 33) * tracks.length
        y = np.linspace(-0.5, 0.5, 33)[:, None] * (tracks.gauge + tracks.width)
        at, left = self._local(x, y)
        if ((along[0] < at) & (at < along[1]) & (sides[0] < left) & (left < sides[1])).any():
            raise InputError("The trench or its spoil is under the machine. Move it further away.")
