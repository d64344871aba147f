"""A driver under its loop: launched, watched, stopped, and lent to tasks."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from hapticd.errors import DeviceError
from hapticd.jobs.recording.monitor import Monitor
from hapticd.native import Vec
from hapticd.scene.direction import DirectionCheck
from hapticd.scene.profile import Limits
from hapticd.scene.stability import Verdict
from hapticd.servo.clock import Wait
from hapticd.servo.driver import Driver, Simulator, Steerable
from hapticd.servo.faults import Cause
from hapticd.servo.servo import HISTORY, Servo, permission
from hapticd.servo.stage import Arrange, Borrow
from hapticd.servo.state import Ending, Order, State
from hapticd.signals import before_suspending
from hapticd.status import Counts, Fault, Moment, Status


class Mount:
    monitor: Monitor  # while it is running

    def __init__(
        self, driver: Driver, rate: float, wait: Wait, guard: bool, check: DirectionCheck | None
    ) -> None:
        self.driver, self.rate, self._wait = driver, rate, wait
        self.closed = False
        self._stops = 0  # asked for so far
        self._changing = threading.Lock()  # held while lent too; a stop never waits for it
        self.servo = Servo([driver], rate, history=HISTORY, guard=guard)
        self.port = self.servo.ports[0]
        if check:
            self.port.channel.position_signs = Vec(*check.position_signs)
            self.port.channel.force_signs = Vec(*check.force_signs)

    @contextmanager
    def running(self) -> Iterator[None]:
        """However the block ends, the force fades and the loop halts."""
        with ExitStack() as started:
            started.callback(self.servo.halt)
            self.servo.launch(self._wait)
            self.monitor = Monitor(self.servo)
            started.callback(self.monitor.close)
            started.callback(self._rest)
            before_suspending.add(self._suspend)
            started.callback(before_suspending.discard, self._suspend)
            yield

    def status(self, limits: Limits, verdict: Verdict) -> Status:
        profile = self.driver.profile
        servo, channel, tally = self.servo, self.port.channel, self.port.tally
        state, cause, ending = servo.state, servo.cause, Ending(servo.loop.run.ending)
        fault = None
        if cause:
            saved = self.monitor.black_box
            state = State.FAULT
            fault = Fault(cause=cause.label, message=servo.explanation, recording=saved)
        elif state == State.FAULT:  # it was reset between those two looks
            state = State.IDLE
        return Status(
            device=profile.name,
            simulated=profile.simulated,
            state=state.name.lower(),
            fault=fault,
            rate=servo.rate,
            exchange_rate=self.monitor.exchange_rate,
            ticks=servo.loop.ticks,
            missed=servo.loop.missed,
            buttons=channel.probe.buttons,
            position=tuple(channel.probe.position),
            force=tuple(channel.demand.force),
            force_unit="N" if profile.force_unit == "newton" else "of full scale",
            heat=channel.dynamics.limiter.heat,
            granted=str(servo.granted),
            run=Counts(
                clipped_by={name: getattr(tally, name) for name in ("peak", "heat", "slew")},
                ended_by=ending.name.lower() if ending else None,
                **{name: getattr(tally, name) for name in Counts.model_fields.keys() & tally.kinds},
            ),
            limits=limits,
            guard=channel.guard.on,
            verdict=verdict,
            recording=self.monitor.recording,
        )

    def stop(self) -> Moment:
        self._stops += 1
        return self._fade()

    def emergency_stop(self) -> Moment:
        self.check_open()
        self.servo.trip(Cause.EMERGENCY_STOP)
        return self.servo.next_tick()

    def check_open(self) -> None:
        if self.closed:
            raise DeviceError(f"{self.driver.profile.name} is closed. Open it again.")

    @contextmanager
    def alone(self) -> Iterator[None]:
        self.check_open()
        if not self._changing.acquire(timeout=1.0):
            raise DeviceError(f"{self.driver.profile.name} is moving by itself. Wait, or stop it.")
        try:
            yield
        finally:
            self._changing.release()

    def idle(self) -> None:
        """Raise unless the force is off, or about to be."""
        if self.servo.state == State.RUNNING:
            raise DeviceError("The force is already on. Stop it first.")
        self.servo.raise_fault()
        self._rest()

    def lender(self, restore: Callable[[], None]) -> Borrow:
        """For one task, which any stop from now on ends. `restore` loads what was there before."""
        return partial(self._lent, self._stops, restore)

    @contextmanager
    def _lent(
        self, stops: int, restore: Callable[[], None], rate: float, arrange: Arrange
    ) -> Iterator[Servo]:
        """The loop at another rate and, if simulated, in another world."""
        servo, driver, permitted = self.servo, self.driver, permission.get()

        def permit(order: Order) -> None:
            permitted(order)
            if order == Order.START and stops != self._stops:  # as between two axes
                raise DeviceError("The device was stopped before it had finished.")

        with self.alone():
            self.idle()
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
                servo.set_rate(self.rate)
                if isinstance(driver, Simulator):
                    driver.hold()
                restore()
                if not self.closed:
                    servo.launch(self._wait)

    def _fade(self) -> Moment:
        if isinstance(self.driver, Steerable):
            self.driver.explore(False)
        return self.servo.stop()

    def _rest(self) -> None:
        """Stop, and wait for the fade."""
        if self.servo.state == State.RUNNING:
            self._fade()
        while self.servo.state == State.STOPPING:
            self.servo.pause(0.002)

    def _suspend(self) -> None:
        if self.servo.state in (State.RUNNING, State.STOPPING):
            self.emergency_stop()


def partner(mounts: Sequence[Mount]) -> None:
    """Have a fault in any of their loops trip the next, and so all."""
    loops = [each.servo.loop for each in mounts]
    for loop, after in zip(loops, loops[1:] + loops[:1], strict=True):
        loop.partner.keep(after).data = after.trip.address
        loop.partner.size = len(loops) > 1  # last, since the loop is running
