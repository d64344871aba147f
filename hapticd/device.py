"""A device in this process."""

import atexit
import logging
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

from hapticd.anchor import Anchor, Pull
from hapticd.controller import Controller, Stream
from hapticd.errors import DeviceError, InputError
from hapticd.jobs.coupling import couple
from hapticd.jobs.recording.monitor import Monitor
from hapticd.jobs.soil.survey import survey
from hapticd.laws import ForceLaw, with_laws
from hapticd.native import Vec
from hapticd.progress import Progress, silent
from hapticd.relief import Relief
from hapticd.rows import Rows
from hapticd.scene import library
from hapticd.scene.calibration import Calibration
from hapticd.scene.direction import DirectionCheck, allowed_limits
from hapticd.scene.measurement import Conditions
from hapticd.scene.model import explained
from hapticd.scene.packing import pack
from hapticd.scene.profile import Limits
from hapticd.scene.program import Program
from hapticd.scene.reach import USUAL_SPEED
from hapticd.scene.scene import Part, Renderable, Scene
from hapticd.scene.stability import Verdict, check_rate, judge
from hapticd.scene.texture import Texture
from hapticd.servo.clock import Wait
from hapticd.servo.driver import Driver, Simulator, Steerable, open_driver, owning
from hapticd.servo.faults import Cause
from hapticd.servo.port import guard_for
from hapticd.servo.servo import HISTORY, Servo, permission
from hapticd.servo.stage import Arrange, Stage
from hapticd.servo.state import Ending, Order, State
from hapticd.signals import before_suspending, handle_signals
from hapticd.status import Applied, Calibrated, Counts, Fault, Moment, RecordingStatus, Status
from hapticd.tasks import find_task

log = logging.getLogger(__name__)

WaitName = Literal["sleep", "hybrid", "spin"]


def open(
    name: str = "sim",
    *,
    rate: float | None = None,
    wait: WaitName | None = None,
    limits: dict[str, float] | None = None,
    guard: bool = True,
    calibrated: bool = True,
) -> "Device":
    """Open a device and start its loop, with zero force. `limits` can only lower the profile's.

    With `calibrated` false, any profile that was measured for it is left out.
    """
    driver = open_driver(name)
    return Device(driver, rate=rate, wait=wait, limits=limits, guard=guard, calibrated=calibrated)


@contextmanager
def open_together(*names: str, **options: Any) -> Iterator[list["Device"]]:
    """Open several devices, with `open`'s options, so that a fault in one stops them all."""
    with ExitStack() as opened:
        devices = [opened.enter_context(open(name, **options)) for name in names]
        loops = [device._servo.loop for device in devices]
        for loop, after in zip(loops, loops[1:] + loops[:1], strict=True):
            loop.partner.keep(after).data = after.trip.address
            loop.partner.size = len(loops) > 1  # last, since the loop is running
        yield devices


class Device(Controller):
    """The owner of a driver and of the loop that serves it."""

    _verdict: Verdict

    def __init__(
        self,
        driver: Driver,
        *,
        rate: float | None = None,
        wait: WaitName | None = None,
        limits: dict[str, float] | None = None,
        guard: bool = True,
        calibrated: bool = True,
    ) -> None:
        self._driver, self._closed, self._filling = driver, False, 0
        self._stops = 0  # asked for so far
        self._changing = threading.Lock()  # held while lent too; a stop never waits for it
        with ExitStack() as opened:
            opened.callback(driver.close)
            opened.enter_context(owning(driver.profile))
            check = DirectionCheck.saved(driver.profile)
            self._limits = allowed_limits(driver.profile, check).lowered(**limits or {})
            self._nominal = driver.profile.replace(limits=self._limits)
            measured = Calibration.latest(driver.profile.name) if calibrated else None
            self.profile = measured.applied(self._nominal) if measured else self._nominal
            driver.profile = self.profile
            self._wait = Wait.named(wait)
            self._rate = self.profile.rate if rate is None else rate
            self._servo = Servo([driver], self._rate, history=HISTORY, guard=guard)
            self._port = self._servo.ports[0]
            if check:
                self._port.channel.position_signs = Vec(*check.position_signs)
                self._port.channel.force_signs = Vec(*check.force_signs)
            self._apply(Scene(), ())
            opened.callback(self._servo.halt)
            self._servo.launch(self._wait)
            self._monitor = Monitor(self._servo)
            opened.callback(self._monitor.close)
            opened.callback(self._rest)
            before_suspending.add(self._suspend)
            opened.callback(before_suspending.discard, self._suspend)
            self._opened = opened.pop_all()
        atexit.register(self.close)
        handle_signals()

    def close(self) -> None:
        self._closed = True
        atexit.unregister(self.close)
        self._opened.close()

    def status(self) -> Status:
        servo, channel, tally = self._servo, self._port.channel, self._port.tally
        state, cause, ending = servo.state, servo.cause, Ending(servo.loop.run.ending)
        fault = None
        if cause:
            saved = self._monitor.black_box
            state = State.FAULT
            fault = Fault(cause=cause.label, message=servo.explanation, recording=saved)
        elif state == State.FAULT:  # it was reset between those two looks
            state = State.IDLE
        return Status(
            device=self.profile.name,
            simulated=self.profile.simulated,
            state=state.name.lower(),
            fault=fault,
            rate=servo.rate,
            exchange_rate=self._monitor.exchange_rate,
            ticks=servo.loop.ticks,
            missed=servo.loop.missed,
            buttons=channel.probe.buttons,
            position=tuple(channel.probe.position),
            force=tuple(channel.demand.force),
            force_unit="N" if self.profile.force_unit == "newton" else "of full scale",
            heat=channel.dynamics.limiter.heat,
            granted=str(servo.granted),
            run=Counts(
                clipped_by={name: getattr(tally, name) for name in ("peak", "heat", "slew")},
                ended_by=ending.name.lower() if ending else None,
                **{name: getattr(tally, name) for name in Counts.model_fields.keys() & tally.kinds},
            ),
            limits=self._program.limits,
            guard=channel.guard.on,
            verdict=self._verdict,
            recording=self._monitor.recording,
        )

    @property
    def scene(self) -> Scene:
        """The one that is loaded."""
        return self._program.scene

    def telemetry(self) -> Stream[Rows]:
        return self._port.samples.reader()

    def events(self) -> Stream[list[dict[str, Any]]]:
        return self._monitor.events.reader()

    def check(self, scene: Renderable, *, speed: float = USUAL_SPEED) -> Verdict:
        return judge(Scene.of(scene), self.profile, self._rate, speed)

    def calibrate(self, measured: Calibration, *, accept_spoiled: bool = False) -> Calibrated:
        if not accept_spoiled and any(each.spoiled for each in measured.response.values()):
            raise InputError("The run was spoiled. Repeat it, or accept it with --accept-spoiled.")
        with self._alone():
            self._idle()
            if (recording := self._monitor.recording) and recording.active:
                raise DeviceError("A recording holds one profile. Stop it first.")
            whole = measured.after(Calibration.latest(self.profile.name))
            profile, file = whole.applied(self._nominal), whole.save()
            self.profile = self._driver.profile = profile
            self._port.channel.guard = guard_for(profile, self._port.channel.guard.on)
            self._apply(self.scene, self._laws)
            return Calibrated(file=str(file), profile=profile)

    def load(
        self, scene: Renderable, *, laws: Sequence[ForceLaw] = (), level: bool = True
    ) -> Applied:
        with self._alone():
            return self._apply(Scene.of(scene), tuple(laws), level=level)

    def change(self, part: Part = "object", index: int = 0, **values: Any) -> Applied:
        with self._alone():
            return self._apply(self.scene.changed(part, index, values), self._laws)

    def limit(self, **limits: float) -> Applied:
        with self._alone():
            return self._apply(self.scene, self._laws, self.profile.limits.lowered(**limits))

    def start(self, seconds: float | None = None) -> Applied:
        if seconds is not None and not seconds > 0:
            raise InputError(f"The duration is {seconds:g} s. Give a positive one.")
        with self._alone():
            self._idle()
            if isinstance(self._driver, Steerable):
                self._driver.explore(bool(self._laws) or self.scene.varies)
            moment = self._servo.start(math.inf if seconds is None else seconds)
            return Applied(**dict(moment), verdict=self._verdict)

    def steer(self, to: tuple[float, float] | None, *, press: bool = False) -> None:
        if not isinstance(self._driver, Steerable):
            raise DeviceError(f"{self.profile.name} has no simulated hand to steer.")
        with self._alone():
            if self._servo.state != State.RUNNING:  # there would be nothing to press on
                return
            if to is None:
                self._driver.explore(bool(self._laws) or self.scene.varies)
            elif not all(map(math.isfinite, to)):
                raise InputError(f"The hand cannot go to {to}.")
            else:
                self._driver.steer(*to, press)

    def couple(self, anchor: Anchor | None) -> Pull:
        with self._alone():
            return couple(self._servo, anchor)

    def stop(self) -> Moment:
        self._stops += 1
        return self._fade()

    def _fade(self) -> Moment:
        if isinstance(self._driver, Steerable):
            self._driver.explore(False)
        return self._servo.stop()

    def emergency_stop(self) -> Moment:
        self._check_open()
        self._servo.trip(Cause.EMERGENCY_STOP)
        return self._servo.next_tick()

    def reset(self) -> Moment:
        self._check_open()
        return self._servo.reset()

    def record(self, name: str | Path, *, overwrite: bool = False) -> RecordingStatus:
        self._check_open()
        in_library = isinstance(name, str) and library.is_name(name)
        path = library.place("recording", str(name)) if in_library else Path(name)
        return self._monitor.record(path, overwrite)

    def stop_recording(self) -> RecordingStatus:
        return self._monitor.stop_recording()

    def sample(
        self,
        specimen: str | None = None,
        *,
        virtual: Texture | str | None = None,
        fast: bool | None = None,
        confirm: bool = False,
        progress: Progress = silent,
        **conditions: Any,
    ) -> Texture:
        from hapticd.jobs.sampling import analysis, strokes  # brings in SciPy, which is slow

        if (specimen is None) == (virtual is None):
            raise InputError("Name either a specimen or a virtual texture to stroke.")
        texture = Texture.load(virtual) if isinstance(virtual, str | Path) else virtual
        stage = self._stage(fast, confirm)
        setup = strokes.Setup.of(stage.profile, Conditions(**conditions))
        with stage.servo(setup.rate, lambda sim: sim.release(specimen, setup.conditions)) as servo:
            made = strokes.run_strokes(servo, setup, texture, confirmed=confirm, progress=progress)
        return analysis.analyse(made, specimen or "a rendered texture", progress)

    def perform(
        self,
        task: str,
        /,
        *,
        fast: bool | None = None,
        confirm: bool = False,
        progress: Progress = silent,
        **params: Any,
    ) -> Any:
        found = find_task(task)
        with explained(task):
            checked = found.params.model_validate(params, context={"folder": Path()})
        return found.run(self._stage(fast, confirm), checked, progress)

    def terrain(self, index: int | None = None) -> Relief:
        return survey(self._servo, index)

    def _stage(self, fast: bool | None, confirmed: bool) -> Stage:
        self._check_open()
        simulated = isinstance(self._driver, Simulator)
        if fast and not simulated:
            raise InputError(f"{self.profile.name} is a real device, so it cannot work fast.")
        borrow = None if simulated and fast is not False else partial(self._lent, self._stops)
        profile = self.profile.replace(limits=self._limits)
        return Stage(profile, confirmed, borrow, self._nominal.mechanics)

    def _apply(
        self,
        scene: Scene,
        laws: tuple[ForceLaw, ...],
        within: Limits | None = None,
        *,
        level: bool = False,
    ) -> Applied:
        check_rate(scene, self._rate)
        filling = self._filling + level
        packed = with_laws(
            pack(scene, self.profile, self._port.loaded.laws, filling), laws, self.profile
        )
        within = within or self._limits
        limits = within.within(scene.limits)
        names = [law.name for law in laws]
        program = Program(scene=scene, limits=limits, laws=names, filling=filling)
        moment = self._servo.load(packed, limits=limits, description=program)
        self._filling = filling
        verdict = self.check(scene)  # afterwards, so that a live change does not wait for it
        if verdict.noteworthy and verdict != self._verdict:
            log.warning(verdict.message)
        self._program, self._laws, self._limits, self._verdict = program, laws, within, verdict
        return Applied(**dict(moment), verdict=verdict)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        self._check_open()
        if not self._changing.acquire(timeout=1.0):
            raise DeviceError(f"{self.profile.name} is moving by itself. Wait, or stop it.")
        try:
            yield
        finally:
            self._changing.release()

    @contextmanager
    def _lent(self, stops: int, rate: float, arrange: Arrange) -> Iterator[Servo]:
        """The loop at another rate and, if simulated, in another world."""
        servo, driver, permitted = self._servo, self._driver, permission.get()

        def permit(order: Order) -> None:
            permitted(order)
            if order == Order.START and stops != self._stops:  # as between two axes
                raise DeviceError("The device was stopped before it had finished.")

        with self._alone():
            self._idle()
            try:
                permission.set(permit)
                servo.halt()
                servo.set_rate(rate)
                if isinstance(driver, Simulator):
                    arrange(driver)
                servo.launch(self._wait)
                yield servo
            finally:
                permission.set(permitted)
                self._rest()
                servo.halt()
                servo.set_rate(self._rate)
                if isinstance(driver, Simulator):
                    driver.hold()
                self._apply(self.scene, self._laws)
                if not self._closed:
                    servo.launch(self._wait)

    def _idle(self) -> None:
        """Raise unless the force is off, or about to be."""
        if self._servo.state == State.RUNNING:
            raise DeviceError("The force is already on. Stop it first.")
        self._servo.raise_fault()
        self._rest()

    def _rest(self) -> None:
        """Stop, and wait for the fade."""
        if self._servo.state == State.RUNNING:
            self._fade()
        while self._servo.state == State.STOPPING:
            self._servo.pause(0.002)

    def _suspend(self) -> None:
        if self._servo.state in (State.RUNNING, State.STOPPING):
            self.emergency_stop()

    def _check_open(self) -> None:
        if self._closed:
            raise DeviceError(f"{self.profile.name} is closed. Open it again.")
