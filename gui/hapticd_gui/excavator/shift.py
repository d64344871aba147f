"""What is going on at the site: a cab to work, or a replay to watch.

The simulator is imported when the first is made, since its compiler takes 80 MB.
"""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hapticd_gui.background import Queue
from hapticd_gui.cockpit.gauges import ALARM, Gauge
from hapticd_gui.theme import Tone

if TYPE_CHECKING:
    from hapticd.excavator import AnyTask, Attempt, Journal
    from hapticd_gui.excavator.world import ExcavatorWorld

LONGEST = 0.2  # s of a frame that a replay makes up for


def _world_of(attempt: "Attempt") -> "ExcavatorWorld":
    from hapticd.excavator import StakedTask
    from hapticd_gui.excavator.world import ExcavatorWorld

    task = attempt.task
    world = ExcavatorWorld(attempt.excavator, task if isinstance(task, StakedTask) else None)
    world.tapes = task.tapes() if task else []
    return world


def with_task(groups: list[list[Gauge]], attempt: "Attempt") -> list[list[Gauge]]:
    """The gauges, after those of the task that are not among them."""
    shown = {gauge.name for group in groups for gauge in group}
    own = [
        Gauge(name, text, colour=ALARM if alarm else None)
        for name, text, alarm in attempt.gauges()
        if name not in shown
    ]
    return [own, *groups] if own else groups


class LiveShift:
    """A site being dug. Make it off the window's thread. Its simulator starts at `enter`."""

    def __init__(self, site: Mapping[str, Any], *, training: "str | AnyTask | None") -> None:
        """A task that is only named is made to suit the machine."""
        from hapticd.excavator import TASKS, Cab
        from hapticd_gui.excavator.placing import excavator_of

        self.site, excavator = site, excavator_of(site)
        machine = excavator.machine
        task = TASKS[training].for_machine(machine) if isinstance(training, str) else training
        self.cab = Cab(task.set_up(excavator) if task else excavator, task=task)
        self.attempt, self.world = self.cab.attempt, _world_of(self.cab.attempt)
        self.cab.paused, self._thread = True, ExitStack()
        place = f"{Path(site['machine']).stem} in {site['soil']} (simulated)"
        self.title = f"{task.title}: {place}" if task else place

    def enter(self) -> None:
        self._thread.enter_context(self.cab)

    def close(self) -> None:
        self._thread.close()

    def remark(self) -> str:
        """Why the machine may not be moving."""
        waiting = () if self.cab.autopilot or self.cab.released else self.cab.waiting
        return f"Bring the levers to where these are: {', '.join(waiting)}." if waiting else ""


class Rerun:
    """A replay, computed a frame at a time as it is watched. Make it off the window's thread."""

    def __init__(self, journal: "Journal", name: str) -> None:
        self.replay = journal.replay()
        self.attempt, self.world = self.replay.attempt, _world_of(self.replay.attempt)
        self.title = f"Replay of {name} (simulated)"
        self._queue, self._due = Queue(), 0.0

    @property
    def ended(self) -> bool:
        return self.replay.time >= self.replay.duration

    def remark(self) -> str:
        return f"Replaying: {self.replay.time:.0f} of {self.replay.duration:.0f} s."

    def outcome(self) -> tuple[str, Tone]:
        if warnings := self.replay.journal.warnings:
            return " ".join(warnings), "warning"
        if self.replay.identical:
            return "The replay ended exactly as the run did.", "good"
        release = self.replay.journal.header.release
        return f"The replay ended differently from the run, made with {release:.20}.", "warning"

    def advance(self, seconds: float, speed: float) -> None:
        # It gets no further ahead than that, so a pause is at once however slow the computer.
        self._due = min(self._due + seconds * speed, self.replay.time + LONGEST * speed)
        due = self._due
        self._queue.put(lambda: self.replay.advance(max(due - self.replay.time, 0)), "advance")
