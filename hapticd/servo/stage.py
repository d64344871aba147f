"""A device lent to a task, which moves it by itself."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from hapticd.errors import DeviceError
from hapticd.physics.source import Event
from hapticd.rows import Rows
from hapticd.scene.profile import Mechanics, Profile
from hapticd.scene.program import Drive, Program
from hapticd.scene.scene import Scene
from hapticd.servo.driver import Simulator, twin_of
from hapticd.servo.port import Laws
from hapticd.servo.servo import HISTORY, Servo
from hapticd.tasks import find_task

# Sets a simulated device's world up. A real device's is the user's to arrange.
Arrange = Callable[[Simulator], None]
Borrow = Callable[[float, Arrange], AbstractContextManager[Servo]]


@dataclass(frozen=True)
class Stage:
    profile: Profile  # with the limits that are in force
    confirmed: bool = False  # the user has agreed that a real device may move
    borrow: Borrow | None = None  # the device's own loop; with None, a twin in virtual time
    plant: Mechanics | None = None  # of that twin, if the profile's are only measurements of it

    @contextmanager
    def servo(self, rate: float, arrange: Arrange) -> Iterator[Servo]:
        """An idle loop at `rate`. However the block ends, the force fades."""
        if self.borrow:
            with self.borrow(rate, arrange) as servo:
                yield servo
        else:
            twin = twin_of(self.profile.replace(mechanics=self.plant or self.profile.mechanics))
            arrange(twin)
            yield Servo([twin], rate, history=HISTORY // 8)

    def load(self, servo: Servo, task: str, plan: Mapping[str, Any]) -> Laws:
        """Load the laws that a task makes of `plan`, which holds only what JSON can."""
        laws = find_task(task).laws(self.profile, plan)
        drive = Drive(task=task, plan=plan)
        program = Program(scene=Scene(), limits=self.profile.limits, drive=drive)
        servo.load(laws, limits=program.limits, confirmed=self.confirmed, description=program)
        return laws


def play(servo: Servo, look: Callable[[Rows, Rows], None]) -> Rows:
    """Run the loaded laws until one has finished. Returns the samples that they marked.

    `look` is given each batch of those, and the events. It may raise; the force then fades.
    """
    samples, notices = servo.ports[0].samples.reader(), servo.ports[0].notices.reader()
    kept: list[Rows] = []
    try:
        servo.start()
        for rows in servo.follow(samples):
            events = notices.read()
            finished = (events["event"] == Event.FINISHED).any()
            if finished:  # perhaps after those rows were read
                rows = np.concatenate([rows, samples.read()])
            kept.append(rows[rows["mark"] != 0])
            look(kept[-1], events)
            if finished:
                break
        else:
            servo.raise_fault()
            raise DeviceError("The device was stopped before it had finished.")
    finally:
        servo.stop()
    if samples.dropped:
        raise DeviceError(f"{samples.dropped} samples were dropped: the machine is too busy.")
    return np.concatenate(kept)
