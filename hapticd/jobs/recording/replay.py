"""A recording as a device: its readings, time steps and commands go through the same tick."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from hapticd.anchor import Anchor
from hapticd.errors import InputError
from hapticd.jobs.coupling import couple
from hapticd.jobs.recording.checks import check_state, check_ticks
from hapticd.jobs.recording.format import Recording
from hapticd.jobs.sampling.strokes import Setup
from hapticd.jobs.soil.survey import survey
from hapticd.laws import ForceLaw, with_laws
from hapticd.native import Span, Struct, entry, hook
from hapticd.progress import Progress, silent
from hapticd.relief import Relief
from hapticd.rows import Flag, Rows
from hapticd.scene.model import Model, explained
from hapticd.scene.packing import pack
from hapticd.scene.profile import Profile
from hapticd.scene.program import Program
from hapticd.scene.sandbox import Sandbox
from hapticd.scene.scene import Scene
from hapticd.servo.driver import Demand, Driver, Reading
from hapticd.servo.port import Laws
from hapticd.servo.servo import NEVER, Servo
from hapticd.servo.snapshot import restore
from hapticd.servo.state import Loop, Order, Sample
from hapticd.servo.tick import tick
from hapticd.tasks import find_task

BATCH = (1 << 14) - 1


class Replayed(Model):
    ticks: int
    identical: bool  # every force, to the last bit
    max_difference: float  # N, on any axis


class Tape(Struct):
    rows: Span[Sample]
    at: int


@hook
def _read(tape: Tape, reading: Reading, dt: float) -> None:
    row = tape.rows[tape.at]
    reading.position, reading.orientation = row.position, row.orientation
    reading.buttons, reading.age, reading.fault = row.buttons, row.age, row.device_fault


@hook
def _write(tape: Tape, demand: Demand, dt: float) -> None:
    tape.at += 1


@entry(nogil=True)
def _play(loop: Loop, tape: Tape) -> None:
    tape.at = 0
    while tape.at < tape.rows.size:
        row = tape.rows[tape.at]
        loop.run.cleared = 0
        loop.trip.store(row.trip)
        loop.lease.store(-1 if row.flags & Flag.EXPIRED.value else NEVER)
        inbox = loop.channels[0].inbox
        inbox.load = row.feed_load
        inbox.turns.store(2 * row.feed_count)
        tick(loop, row.dt)


class Playback(Driver):
    def __init__(self, profile: Profile) -> None:
        self.profile, self.tape = profile, Tape()
        self.read, self.write = _read.bind(self.tape), _write.bind(self.tape)

    def zero(self) -> None:
        """There is no motor."""


def replay(
    recording: str | Path, *, laws: Sequence[ForceLaw] = (), progress: Progress = silent
) -> Replayed:
    """Compute a recording's forces again, and compare. Give any force laws that it used."""
    ticks, worst = 0, 0.0
    for _, rows, difference in _checked(recording, laws, math.inf):
        ticks, worst = ticks + len(rows), max(worst, difference)
        progress("Replaying", None)
    return Replayed(ticks=ticks, identical=worst == 0, max_difference=worst)


class Frame(NamedTuple):
    rows: Rows  # as recorded
    difference: float  # N, at most, from the forces as computed again
    profile: Profile
    scene: Scene
    terrains: dict[int, Relief]  # by object


def frames(recording: str | Path, seconds: float) -> Iterator[Frame]:
    """A replay to watch, in steps of at most `seconds`."""
    for servo, rows, difference in _checked(recording, (), seconds):
        port = servo.ports[0]
        scene = cast(Program, port.loaded.description).scene
        trays = (index for index, each in enumerate(scene.objects) if isinstance(each, Sandbox))
        terrains = {index: survey(servo, index) for index in trays}
        yield Frame(rows, difference, port.driver.profile, scene, terrains)


def _checked(
    recording: str | Path, laws: Sequence[ForceLaw], seconds: float
) -> Iterator[tuple[Servo, Rows, float]]:
    opened = Recording(recording)
    dropped = opened.entries("dropped")
    if lost := [each["dropped"] for each in dropped if each.get("what") != "events"]:
        raise InputError(f"{opened.path} cannot be replayed: {lost[0]} were dropped from it.")
    if opened.spoiled:
        raise InputError(f"{opened.path} cannot be replayed: part of it is damaged.")
    try:
        yield from _compared(opened, laws, int(min(seconds * opened.header.rate, BATCH)))
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{opened.path} cannot be replayed: it is damaged ({error!r}).") from None


def _compared(
    recording: Recording, laws: Sequence[ForceLaw], batch: int
) -> Iterator[tuple[Servo, Rows, float]]:
    header = recording.header
    driver = Playback(header.profile)
    servo = Servo([driver], header.rate, history=BATCH + 1, guard=header.guard)

    def parse(fields: Any) -> Program:
        with explained(recording.path):
            return Program.model_validate(fields, context={"folder": recording.path.parent})

    def build(program: Program, former: Laws | None = None) -> Laws:
        own = [_find_law(name, laws, recording.path) for name in program.laws]
        profile, drive = header.profile, program.drive
        packed = with_laws(pack(program.scene, profile, former, program.filling), own, profile)
        if program.strokes:
            packed |= Setup.of(profile, program.strokes).laws()
        if drive:
            packed |= find_task(drive.task).laws(profile.replace(limits=program.limits), drive.plan)
        return packed

    def obey(command: dict[str, Any]) -> None:
        order = Order[command["command"].upper()]
        if order == Order.LOAD:
            program = parse(command["program"])
            built = build(program, servo.ports[0].loaded.laws)
            servo.load(built, limits=program.limits, confirmed=True, description=program)
        elif order == Order.TELL:
            couple(servo, command["anchor"] and Anchor(**command["anchor"]))
        elif order != Order.COPY:
            seconds, trips = command.get("seconds") or math.inf, servo.loop.trip.load()
            servo.send(order, seconds=seconds, engaged=False, trips=trips)

    restore(servo, header.state, parse, build)
    check_state(servo.ports[0])
    commands, ring = deque(recording.entries("command")), servo.ports[0].samples
    reader = ring.reader()
    for rows in recording.batches():
        check_ticks(rows)
        while len(rows):
            while commands and commands[0]["tick"] <= rows["tick"][0]:
                obey(commands.popleft())
            count = min(commands[0]["tick"] - rows["tick"][0], batch) if commands else batch
            played, rows = rows[:count], rows[count:]
            tape = np.zeros(len(played), ring.rows.dtype)  # by name, whichever version wrote it
            for name in set(tape.dtype.names or ()) & set(played.dtype.names or ()):
                tape[name] = played[name]
            driver.tape.rows = Span.over(tape)
            _play(servo.loop, driver.tape)
            gaps = np.abs(played["force"] - reader.read()["force"]).max(axis=1)
            yield servo, played, float(np.nan_to_num(gaps, nan=math.inf).max())


def _find_law(name: str, laws: Sequence[ForceLaw], path: Path) -> ForceLaw:
    """The very law, or else the only one whose function has that name."""
    function = name.partition("#")[0]
    found = [law for law in laws if law.name == name][:1]
    found = found or [law for law in laws if law.name.partition("#")[0] == function]
    if len(found) != 1:
        raise InputError(
            f"{path} used the force law {function}. Replay it from Python, with that law in `laws`."
        )
    return found[0]
