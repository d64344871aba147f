"""One open device: the scene and the limits that it holds, and the loan of it to a task."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from hapticd.base.errors import DeviceError, InputError
from hapticd.base.signals import before_suspending
from hapticd.driver.calibration import Calibration
from hapticd.driver.faults import Cause
from hapticd.driver.interface import Simulator, Steerable
from hapticd.driver.profile import Limits, Profile
from hapticd.runtime.heat import keeping_heat
from hapticd.runtime.laws import ForceLaw, with_laws
from hapticd.runtime.outlet import Outlet
from hapticd.runtime.port import guard_for
from hapticd.runtime.recording.monitor import Monitor
from hapticd.runtime.servo import Servo
from hapticd.runtime.status import (
    Applied,
    Calibrated,
    Counts,
    Fault,
    Moment,
    Permit,
    Status,
    permitted,
)
from hapticd.runtime.tasks import Arrange, Fit, Stage
from hapticd.scene.packing import pack
from hapticd.scene.program import Program
from hapticd.scene.reach import USUAL_SPEED
from hapticd.scene.scene import Scene
from hapticd.scene.stability import Verdict, judge, softened
from hapticd.servo.state import Ending, State

log = logging.getLogger(__name__)


class Station:
    """Whatever changes the scene, the limits or the force's being on is called within `alone`."""

    monitor: Monitor  # while it is running
    outlet: Outlet | None = None  # of a voice coil's signal

    def __init__(
        self, servo: Servo, nominal: Profile, rated: Limits, launch: Callable[[], None]
    ) -> None:
        """`nominal` is the profile before any calibration, and `rated` the device's own limits."""
        self.servo, self.driver, self.rate = servo, servo.port.driver, servo.rate
        self.closed = False
        self._nominal, self._rated, self._launch = nominal, rated, launch
        self._stops = 0  # asked for so far
        self._changing = threading.Lock()  # held while lent too; a stop never waits for it
        self.scene, self.laws, self._limits = Scene(), tuple[ForceLaw, ...](), nominal.limits
        self._filling, self.unsafe_allowed = 0, False
        self._verdict = self.judge(self.scene)
        self._reapply()

    @property
    def profile(self) -> Profile:
        return self.driver.profile

    @property
    def live(self) -> bool:
        """The force is on, and not yet fading."""
        return self.servo.state == State.RUNNING

    @contextmanager
    def running(self) -> Iterator[None]:
        """However the block ends, the force fades and the ticks end."""
        with ExitStack() as started:
            started.enter_context(keeping_heat(self.servo, self.profile))
            started.callback(self.servo.halt)
            self._launch()
            self.monitor = Monitor(self.servo)
            started.callback(self.monitor.close)
            started.callback(self._rest)
            before_suspending.add(self._suspend)
            started.callback(before_suspending.discard, self._suspend)
            yield

    @contextmanager
    def alone(self, permit: Permit) -> Iterator[None]:
        """No other thread changes the device in this block. `permit` is asked before each order."""
        self.check_open()
        if not self._changing.acquire(timeout=1.0):
            raise DeviceError(f"{self.profile.name} is moving by itself. Wait, or stop it.")
        try:
            self.servo.permit = permit
            yield
        finally:
            self.servo.permit = permitted
            self._changing.release()

    def check_open(self) -> None:
        if self.closed:
            raise DeviceError(f"{self.profile.name} is closed. Open it again.")

    def status(self) -> Status:
        servo, channel, tally = self.servo, self.servo.port.channel, self.servo.port.tally
        state, cause, ending = servo.state, servo.cause, Ending(servo.loop.run.ending)
        fault = None
        if cause:
            saved = self.monitor.black_box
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
            exchange_rate=self.monitor.exchange_rate,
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
                coil_late=self.outlet.late if self.outlet else 0,
                coil_lost=self.outlet.lost if self.outlet else 0,
                ended_by=ending.name.lower() if ending else None,
                **{name: getattr(tally, name) for name in Counts.model_fields.keys() & tally.kinds},
            ),
            limits=self.limits,
            guard=channel.guard.on,
            verdict=self._verdict,
            recording=self.monitor.recording,
            actuator=self.outlet.actuator.name if self.outlet else None,
        )

    # What it holds

    @property
    def limits(self) -> Limits:
        """Those that are in force."""
        return self._limits.within(self.scene.limits)

    def judge(self, scene: Scene, speed: float = USUAL_SPEED) -> Verdict:
        return judge(scene, self.profile, self.rate, speed, self._rated)

    def prepare(self, scene: Scene) -> None:
        for law in pack(scene, self.profile).values():
            law.render.prepare()

    def load(
        self, scene: Scene, laws: tuple[ForceLaw, ...], level: bool, allow_unsafe: bool
    ) -> Applied:
        verdict = self.judge(scene)
        if not allow_unsafe:
            verdict.refuse_unsafe()
        applied = self._apply(scene, laws, verdict, self._limits, self._filling + level)
        self.unsafe_allowed = allow_unsafe
        return applied

    def limit(self, limits: dict[str, float]) -> Applied:
        within = self._limits.replace(**limits)
        return self._apply(self.scene, self.laws, self._verdict, within, self._filling)

    def calibrate(self, measured: Calibration) -> Calibrated:
        self._idle()
        if (recording := self.monitor.recording) and recording.active:
            raise DeviceError("A recording holds one profile. Stop it first.")
        whole, channel = (
            measured.after(Calibration.latest(self.profile.name)),
            self.servo.port.channel,
        )
        profile, file = whole.applied(self._nominal), whole.save()
        self.driver.profile, channel.guard = profile, guard_for(profile, channel.guard.on)
        self._reapply()
        return Calibrated(file=str(file), profile=profile)

    def _reapply(self) -> None:
        self._apply(self.scene, self.laws, self.judge(self.scene), self._limits, self._filling)

    def _apply(
        self,
        scene: Scene,
        laws: tuple[ForceLaw, ...],
        verdict: Verdict,
        within: Limits,
        filling: int,
    ) -> Applied:
        felt, _ = softened(scene, self.profile, self.rate)
        limits, names = within.within(scene.limits), [law.name for law in laws]
        packed = pack(felt, self.profile, self.servo.port.loaded.laws, filling, limits=limits)
        program = Program(scene=felt, limits=limits, laws=names, filling=filling)
        moment = self.servo.load(
            with_laws(packed, laws, self.profile), limits=limits, description=program
        )
        if verdict.noteworthy and verdict != self._verdict:
            log.warning(verdict.message)
        self.scene, self.laws, self._verdict = scene, laws, verdict
        self._limits, self._filling = within, filling
        return Applied(**dict(moment), verdict=verdict)

    # The force

    def start(self, seconds: float) -> Applied:
        self._idle()
        if not self.unsafe_allowed:  # a calibration or a change of control may have come between
            self._verdict.refuse_unsafe()
        self._explore(bool(self.laws) or self.scene.varies)
        if self.outlet:
            self.outlet.begin()
        return Applied(**dict(self.servo.start(seconds)), verdict=self._verdict)

    def steer(self, to: tuple[float, float] | None, press: bool) -> None:
        if not isinstance(self.driver, Steerable):
            raise DeviceError(f"{self.profile.name} has no simulated hand to steer.")
        if not self.live:  # there would be nothing to press on
            return
        if to is None:
            self._explore(bool(self.laws) or self.scene.varies)
        elif all(map(math.isfinite, to)):
            self.driver.steer(*to, press)
        else:
            raise InputError(f"The hand cannot go to {to}.")

    def stop(self) -> Moment:
        """Any thread may call this, and it ends a task too."""
        self._stops += 1
        return self._fade()

    def trip(self) -> None:
        """An emergency stop, which waits for nothing."""
        self.check_open()
        self.servo.trip(Cause.EMERGENCY_STOP)

    def _idle(self) -> None:
        """Raise unless the force is off, or about to be."""
        if self.live:
            raise DeviceError("The force is already on. Stop it first.")
        self.servo.raise_fault()
        self._rest()

    def _explore(self, exploring: bool) -> None:
        if isinstance(self.driver, Steerable):
            self.driver.explore(exploring)

    def _fade(self) -> Moment:
        self._explore(False)
        return self.servo.stop()

    def _rest(self) -> None:
        """Stop, and wait for the fade."""
        if self.live:
            self._fade()
        while self.servo.state == State.STOPPING:
            self.servo.pause(0.002)

    def _suspend(self) -> None:
        if self.servo.state in (State.RUNNING, State.STOPPING):
            self.trip()
            self.servo.next_tick()

    # Tasks

    def stage(self, fast: bool | None, confirmed: bool, permit: Permit) -> Stage:
        """For one task, which any stop from now on ends."""
        self.check_open()
        simulated, stops = isinstance(self.driver, Simulator), self._stops
        if fast and not simulated:
            raise InputError(f"{self.profile.name} is a real device, so it cannot work fast.")

        def unless_stopped() -> None:
            permit()
            if stops != self._stops:  # as between two axes
                raise DeviceError("The device was stopped before it had finished.")

        borrow = None if simulated and fast is not False else partial(self._lent, unless_stopped)
        profile = self.profile.replace(limits=self._limits)
        return Stage(profile, confirmed, borrow, self._nominal.mechanics, self._rated, self.outlet)

    @contextmanager
    def _lent(self, permit: Permit, rate: float, arrange: Arrange, fit: Fit) -> Iterator[Servo]:
        """The servo at another rate and, if simulated, in another world."""
        servo, driver = self.servo, self.driver
        with self.alone(permit), ExitStack() as afterwards:
            self._idle()
            afterwards.callback(self._resume)
            try:
                servo.halt()
                servo.set_rate(rate)
                if isinstance(driver, Simulator):
                    arrange(driver)
                afterwards.enter_context(fit(servo))
                self._launch()
                yield servo
            finally:
                servo.permit = permitted
                self._rest()
                servo.halt()

    def _resume(self) -> None:
        """After a loan. A loop that stalled, and could not be halted, is left as it is."""
        if self.servo.halted:
            self.servo.set_rate(self.rate)
            if isinstance(self.driver, Simulator):
                self.driver.hold()
            self._reapply()
            if not self.closed:
                self._launch()
