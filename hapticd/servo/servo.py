"""Python's handle on the loop: builds its memory, runs its thread, and passes it orders."""

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from hapticd.errors import DeviceError, FaultError, InputError
from hapticd.history import History
from hapticd.native import Span, Struct
from hapticd.physics.source import words
from hapticd.rows import Rows
from hapticd.scene.profile import MAX_RATE, MIN_RATE, Limits
from hapticd.servo.clock import SECOND, Clock, Wait
from hapticd.servo.driver import Driver, Scheduler
from hapticd.servo.faults import Cause
from hapticd.servo.port import Laws, Port, bounds, number_of
from hapticd.servo.realtime import Granted, real_time
from hapticd.servo.ring import Reader
from hapticd.servo.state import CAUSE_BITS, Channel, Loop, Order, Sample, State
from hapticd.servo.tick import FADE_TIME, beat, obey_now, run_paced, run_unpaced
from hapticd.servo.watchdog import Watchdog
from hapticd.status import Moment

PATIENCE = 1.0  # s to wait for the loop before calling it stuck
HISTORY = 1 << 16  # ticks of telemetry that a real-time loop keeps: 8 s at the top rate
NEVER = 2**62

# Asked at the last moment before this thread's every order. It refuses one by raising.
permission: ContextVar[Callable[[Order], None]] = ContextVar(
    "permission", default=lambda order: None
)


@dataclass(frozen=True)
class Entry:
    """An order in the journal."""

    moment: Moment
    order: Order
    details: dict[str, Any]


class Servo:
    """One loop for one or more devices. It ticks on its own thread, or in virtual time."""

    def __init__(
        self, drivers: Sequence[Driver], rate: float, *, history: int = 4096, guard: bool = True
    ) -> None:
        self.loop = Loop(
            channels=Span.of([Channel() for _ in drivers]),
            ramp_time=max(driver.profile.limits.ramp_time for driver in drivers),
        )
        channels = zip(drivers, self.loop.channels.items(Channel), strict=True)
        self.ports = [Port(driver, channel, history, guard) for driver, channel in channels]
        self.granted = Granted()
        self.journal: History[Entry] = History(4096)
        # Whoever holds this knows that every order so far obeyed is in the journal.
        self.sending = threading.RLock()
        self.copying = threading.Lock()  # one snapshot at a time
        self._thread: threading.Thread | None = None
        self.set_rate(rate)
        self.lease(None)

    def set_rate(self, rate: float) -> None:
        """Takes effect when the thread is next launched."""
        if not MIN_RATE <= rate <= MAX_RATE:
            raise InputError(f"The rate is {rate:g} Hz. Give {MIN_RATE} to {MAX_RATE} Hz.")
        for port in self.ports:
            profile = port.driver.profile
            if profile.rates and rate not in profile.rates:
                listed = ", ".join(f"{each:g}" for each in profile.rates)
                raise InputError(
                    f"{profile.name} cannot run at {rate:g} Hz. It can at {listed} Hz."
                )
            if rate > profile.max_rate:
                raise InputError(
                    f"{profile.name} runs at {profile.max_rate:g} Hz at most, not {rate:g} Hz."
                )
        self.rate = float(rate)

    @property
    def cause(self) -> Cause:
        """A trip counts at once: a stalled loop cannot latch it."""
        trips, run = self.loop.trip.load(), self.loop.run
        return Cause(run.cause or (0 if trips == run.cleared else trips & CAUSE_BITS))

    @property
    def state(self) -> State:
        state = State(self.loop.run.state)
        return State.FAULT if self.cause else state

    @property
    def explanation(self) -> str:
        """Of the fault, with whatever the drivers can add."""
        # A reading need not show these two: one is its age, and the other may last a single tick.
        unshown = self.cause in (Cause.STALE_DEVICE, Cause.DEVICE_ERROR)
        faulty = (port.driver for port in self.ports if unshown or port.channel.reading.fault)
        return " ".join([self.cause.explanation, *(driver.explain() for driver in faulty)]).strip()

    def raise_fault(self) -> None:
        """Raises the latched fault, if there is one."""
        if cause := self.cause:
            raise FaultError(cause.label, self.explanation)

    # Orders

    def load(
        self,
        laws: Laws,
        *,
        device: int = 0,
        limits: Limits | None = None,
        confirmed: bool = False,
        description: object = None,
    ) -> Moment:
        """Replace a device's laws and limits. A law whose key was there takes over that state."""
        port, profile = self.ports[device], self.ports[device].driver.profile
        if any(law.self_driven for law in laws.values()) and not (confirmed or profile.simulated):
            raise DeviceError(
                f"This would make {profile.name} move by itself. Clear its workspace, "
                "then confirm: `--yes` on the command line, or `confirm=True`."
            )
        for law in laws.values():
            law.render.prepare()  # this may compile, so not while holding the lock
        with self.settled():
            return self.send(
                Order.LOAD,
                {"program": description},
                device=device,
                layer=port.adopt(laws, description),
                bounds=bounds(profile, limits or profile.limits),
            )

    def start(self, seconds: float = math.inf, *, engaged: bool = False) -> Moment:
        """Ramp the force up. `engaged` is for scripted paths that begin inside a surface."""
        details = {"seconds": seconds if math.isfinite(seconds) else None}
        moment = self.send(Order.START, details, seconds=seconds, engaged=engaged)
        self.raise_fault()
        return moment

    def stop(self) -> Moment:
        with self.settled():  # a needless stop is not worth a place in the journal
            return self.send(Order.STOP, {} if self.state == State.RUNNING else None)

    def reset(self) -> Moment:
        """Clear a fault. Force stays at zero until the next start."""
        trips = self.loop.trip.load()
        return self.send(Order.RESET, {}, trips=trips) if self.cause else self.send(Order.NOTHING)

    def tell(self, key: Hashable, told: Struct, heard: Struct, details: dict[str, Any]) -> Moment:
        """Between two ticks, put `told` at the head of a law's state, and copy that to `heard`."""
        spans = {"told": words(told).keep(told), "heard": words(heard).keep(heard)}
        return self.send(Order.TELL, details, device=0, key=number_of(key), **spans)

    def next_tick(self) -> Moment:
        """Wait for a whole tick that begins after now. It takes no lock."""
        loop, tick = self.loop, self.loop.ticks + 1
        if self._thread is not None and not loop.halt.load():
            self._wait(lambda: loop.ticks > tick or bool(loop.halt.load()))
        return Moment(tick=tick, time=loop.time, clock=loop.pace.began / SECOND)

    def trip(self, cause: Cause) -> None:
        """Latch a fault and cut the force, from any thread, without waiting for the loop."""
        self.loop.trip.store((self.loop.trip.load() | CAUSE_BITS) + 1 + (self.cause or cause))
        for port in self.ports:
            port.driver.zero()

    def lease(self, seconds: float | None) -> None:
        """Have the loop itself bring the force to zero within `seconds`, unless called again."""
        fade_at = NEVER if seconds is None else (self.loop.time + seconds - 1.5 * FADE_TIME) * 1e6
        self.loop.lease.store(int(fade_at))

    @contextmanager
    def settled(self) -> Iterator[None]:
        """In this block no other thread sends orders, and none is pending."""
        with self.sending:
            self._await(self.loop.mailbox.posted.load())  # one that was interrupted, or timed out
            yield

    def send(self, order: Order, details: dict[str, Any] | None = None, **fields: Any) -> Moment:
        """An order with `details` goes in the journal."""
        mailbox = self.loop.mailbox
        with self.settled():
            permission.get()(order)
            for name, value in {"order": order, **fields}.items():
                setattr(mailbox, name, value)
            posted = mailbox.posted.load() + 1
            mailbox.posted.store(posted)
            self._await(posted)
            moment = Moment(tick=mailbox.tick, time=mailbox.time, clock=mailbox.clock / SECOND)
            if details is not None:
                self.journal.add(Entry(moment, order, details))
            return moment

    def _await(self, order: int) -> None:
        obeyed = self.loop.mailbox.obeyed
        if self._thread is None:
            obey_now(self.loop)
        self._wait(lambda: obeyed.load() == order)

    def _wait(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        looks = 0  # counted too, so that a pause of the whole process is not taken for a stall
        while not done():
            if (looks := looks + 1) > 100 and time.monotonic() > deadline:
                raise self._stalled()
            time.sleep(50e-6)

    def _stalled(self) -> DeviceError:
        self.trip(Cause.STALLED_LOOP)
        return Cause.STALLED_LOOP.error()

    # Time

    def launch(self, wait: Wait) -> None:
        """Start ticking in real time."""
        ready: Future[Granted] = Future()
        self._halted = halted = threading.Event()
        driver = self.ports[0].driver

        def on_our_clock() -> None:
            with real_time(spinning=wait == Wait.SPIN) as granted:
                ready.set_result(granted)
                run_paced(self.loop)

        def on_the_vendors(scheduler: Scheduler) -> None:
            try:
                scheduler.begin(beat.bind(self.loop), self.rate)
            except Exception as error:
                ready.set_exception(error)
                return
            ready.set_result(Granted(vendor=True))
            halted.wait()
            scheduler.end()

        def live_ticks() -> int | None:
            return self.loop.ticks if self.state in (State.RUNNING, State.STOPPING) else None

        with self.sending:
            self.loop.clock = self._clock = Clock.of(wait)
            self.loop.pace.period = SECOND / self.rate
            self.loop.halt.store(1)
            run_paced(self.loop)  # compiles or loads the code, and returns at once
            self.loop.halt.store(0)
            self.loop.pace.began = 0
            self._watchdog = Watchdog(live_ticks, lambda: self.trip(Cause.STALLED_LOOP))
            run = partial(on_the_vendors, driver) if isinstance(driver, Scheduler) else on_our_clock
            self._thread = threading.Thread(target=run, name="hapticd-servo", daemon=True)
            self._thread.start()
            self._watchdog.start()
            self.granted = ready.result()

    def halt(self) -> None:
        """End the thread, and leave zero force."""
        try:
            with self.sending:
                self.loop.halt.store(1)
                if self._thread is not None:
                    self._halted.set()
                    self._watchdog.done.set()
                    self._thread.join(PATIENCE)
                    if self._thread.is_alive():
                        raise self._stalled()
                self._thread = None
                self.send(Order.PARK, {})
        finally:
            for port in self.ports:
                port.driver.zero()

    def pause(self, seconds: float) -> None:
        """Let some time pass, and at least one whole tick. Raises if the loop has stalled."""
        if self._thread is None:
            self.advance(max(round(seconds * self.rate), 1))
        else:
            time.sleep(seconds)
            self.next_tick()

    def advance(self, ticks: int) -> None:
        """Tick in virtual time."""
        run_unpaced(self.loop, ticks, 1.0 / self.rate)

    def follow(self, reader: Reader[Sample]) -> Iterator[Rows]:
        """A reader's samples, in batches, until the force has stopped.

        In virtual time, asking for a batch is what runs the loop.
        """
        ended = False
        while not ended:
            if self._thread is None:
                self.advance(len(self.ports[0].samples.rows) - 1)
            else:
                self.pause(0.02)
            ended = self.state in (State.IDLE, State.FAULT)
            yield reader.read()
