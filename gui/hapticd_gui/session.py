"""The panel's one link to the service. Nothing here makes the window wait."""

import logging
import threading
import time
import traceback
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, Literal, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from hapticd.client import Client
from hapticd.errors import DeviceError, HapticError
from hapticd.progress import Progress
from hapticd.scene.profile import Caps, Profile
from hapticd.service.protocol import Library, ServiceStatus
from hapticd_gui.connection import LOOPBACK, NAME, Connection, Target
from hapticd_gui.history import History
from hapticd_gui.launcher import OwnService
from hapticd_gui.workers import Courier, Queue

T = TypeVar("T")
Link = Literal["none", "connecting", "connected", "lost"]

FRAME, REST = 25, 5  # ms from one frame to the next, and at least between them
POLL = 0.1  # s between looks at the status
SILENCE = 3.0  # s without an answer after which the service is lost
UNCONFIRMED = 1500  # ms after a stop
LINGER = 2.0  # s of idleness after which other clients may take control
QUIET_EVENTS = ("slip", "contact", "release", "job", "stroke_done", "finished")


class Cancelled(Exception):
    pass


class Session(QObject):
    """Its methods and signals belong to the window's thread, and so does every `then`."""

    link_changed = Signal()  # `link`, and with it `profile`
    status_changed = Signal()
    profile_changed = Signal()
    library_changed = Signal()
    job_changed = Signal()  # `job`, `stage` or `fraction`
    cancelled = Signal()  # by `cancel` or a stop, for a job that must hear of it at once
    frame = Signal(object)  # the ticks since the last frame, which `history` now has too
    happened = Signal(object)  # each of the service's events
    logged = Signal(str)
    failed = Signal(str)
    stopped = Signal()  # by the stop button or Esc
    closing = Signal()
    feel = Signal(object, str)  # a tab asks for a scene, texture or soil to be felt, by this name

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.link: Link = "none"
        self.why = ""  # the link was lost, or could not be made
        self.target = Target()
        self.status: ServiceStatus | None = None
        self.true_rate: float | None = None  # ticks in the last second
        self.library = Library(scenes=[], textures=[], soils=[], recordings=[])
        self.caps: dict[str, float] = {}  # the user's limits, sent again before every start
        self.history, self.dropped = History(), 0
        self.job: str | None = None  # the title of the one that is running
        self.stage = ""
        self.fraction: float | None = None
        self._connection: Connection | None = None
        self._own: OwnService | None = None
        self._courier, self._linking, self._commands = Courier(self), Queue(), Queue()
        self._computing: dict[Hashable, Queue] = defaultdict(Queue)
        self._cancel, self._stops = threading.Event(), 0
        self._turn = threading.Lock()  # a job begins after the command in hand
        self._used, self._said = 0.0, ("", 0.0)
        self._handler = _Relay(lambda text: self._courier.post(partial(self.log, text)))
        logging.getLogger("hapticd").addHandler(self._handler)
        self._timer = QTimer(
            self, interval=FRAME, singleShot=True, timerType=Qt.TimerType.PreciseTimer
        )
        self._timer.timeout.connect(self._paced_frame)
        self._timer.start()

    @property
    def profile(self) -> Profile | None:
        return self._connection.client.profile if self._connection else None

    @property
    def port(self) -> int:
        return self._connection.port if self._connection else self.target.port

    @property
    def own(self) -> bool:
        """Whether the panel started the service, and so may start it again."""
        return self._own is not None and self._own.running

    @property
    def in_control(self) -> bool:
        return self.status is not None and self.status.controller == NAME

    @property
    def ready(self) -> bool:
        """Whether new work can begin."""
        return self.link == "connected" and self.job is None

    # The link

    def open(self, target: Target, *, restart: bool = False) -> None:
        """Connect. With `restart`, a service of the panel's own is ended first."""
        self.target = target
        old = self._drop("connecting", "")

        def work() -> None:
            if old:
                old.close()
            try:
                connection = self._connect(target, restart)
            except HapticError as error:
                self._courier.post(partial(self._drop, "lost", str(error)))
            else:
                self._courier.post(partial(self._opened, connection))

        self._linking.put(work, "open")

    def close(self) -> None:
        """Leave zero force, and end a service of the panel's own."""
        self._timer.stop()
        self.closing.emit()
        logging.getLogger("hapticd").removeHandler(self._handler)
        connection, self._courier.open = self._drop("none", ""), False
        if connection:  # closing its socket is enough, should the service not answer
            closing = threading.Thread(target=connection.close, daemon=True)
            closing.start()
            closing.join(2.0)
        if self._own:
            self._own.end()

    def _connect(self, target: Target, restart: bool) -> Connection:
        if restart and self._own:
            self._own.end()
        try:
            return Connection(target, target.port)
        except DeviceError as error:
            absent = isinstance(error.__context__, ConnectionRefusedError) or not target.port
            if not (absent and target.start and target.host in LOOPBACK):
                raise
        if self._own:
            self._own.end()
        say = self._handler.say
        say(f"Starting a service for {target.device}")
        self._own = OwnService(target.port, target.device, target.rate, say)
        return Connection(target, self._own.port())

    def _opened(self, connection: Connection) -> None:
        if old := self._drop("connecting", ""):
            self.compute(old.close)
        self._connection, self.link, self.status = connection, "connected", connection.first_status
        self.log(f"Connected to {self.target.host}:{connection.port}")
        threading.Thread(target=self._poll, args=(connection,), daemon=True).start()
        for signal in (self.profile_changed, self.link_changed, self.status_changed):
            signal.emit()
        self.refresh_library()

    def _drop(self, link: Link, why: str) -> Connection | None:
        old, self._connection, self.link, self.why = self._connection, None, link, why
        self.status = self.true_rate = None
        self._cancel.set()
        self._commands.clear()
        self.history.clear()
        if why:
            self.log(why)
        self.link_changed.emit()
        self.status_changed.emit()
        return old

    def _poll(self, connection: Connection) -> None:
        counts: deque[tuple[float, int]] = deque(maxlen=round(1 / POLL) + 1)
        while self._connection is connection:
            try:
                status = connection.watch.status(patience=SILENCE)
            except HapticError as error:
                self._courier.post(partial(self._lost, connection, str(error)))
                return
            counts.append((status.clock, status.ticks))
            (then, before), (now, after) = counts[0], counts[-1]
            rate = (after - before) / (now - then) if now - then > 0.5 else None
            self._courier.post(partial(self._heard, connection, status, rate))
            time.sleep(POLL)

    def _heard(self, connection: Connection, status: ServiceStatus, rate: float | None) -> None:
        if connection is self._connection:
            self.status, self.true_rate = status, rate
            if self.job or status.state == "running" or not self.in_control:
                self._used = time.monotonic()
            elif time.monotonic() - self._used > LINGER:
                self._used = time.monotonic()
                self.do(self._release)
            self.status_changed.emit()

    def _release(self, client: Client) -> None:
        if self.job is None and client.status().state != "running":
            client.release()

    def _lost(self, connection: Connection, why: str) -> None:
        if connection is self._connection:
            self._drop("lost", why)
            self.compute(connection.close)

    def _paced_frame(self) -> None:
        """Frames that are slower than the timer must still leave time for keys and answers."""
        began = time.perf_counter()
        try:
            self._next_frame()
        finally:
            self._timer.start(max(FRAME - round(1e3 * (time.perf_counter() - began)), REST))

    def _next_frame(self) -> None:
        if (connection := self._connection) is None:
            return
        try:
            rows, events = connection.telemetry.read(), connection.events.read()
        except HapticError:
            where = f"{self.target.host}:{connection.port}"
            self._lost(connection, f"Lost the service at {where}: it closed the connection.")
            return
        self.dropped = connection.telemetry.dropped
        self.history.extend(rows)
        for event in events:
            self.happened.emit(event)
            if event["event"] not in QUIET_EVENTS and NAME not in event.get("message", ""):
                detail = event.get("message") or event.get("state") or event.get("value") or ""
                name = event["event"].replace("_", " ").capitalize()
                self.log(f"{name}: {detail}" if detail else name)
        self.frame.emit(rows)

    # Work

    def do(
        self,
        work: Callable[[Client], T],
        then: Callable[[T], object] | None = None,
        *,
        key: Hashable = None,
    ) -> None:
        """A short command, after the earlier ones. It replaces one with its `key` that waits."""
        if (connection := self._connection) is None:
            self.failed.emit("There is no service. Connect to one on the System tab.")
            return

        def command() -> T:
            with self._turn:
                return work(connection.client)

        self._commands.put(partial(self._attempt, command, then), key)

    def compute(
        self,
        work: Callable[[], T],
        then: Callable[[T], object] | None = None,
        *,
        key: Hashable = None,
    ) -> None:
        """Work that needs no service, such as reading a file.

        Work with a `key` waits for the last with that key, and replaces any that still waits.
        """
        queue = Queue() if key is None else self._computing[key]
        queue.put(partial(self._attempt, work, then), key)

    def begin(
        self, title: str, work: Callable[[Client, Progress], T], then: Callable[[T], object]
    ) -> None:
        """Long work on the device, one at a time. A stop or `cancel` ends it, with no `then`."""
        if (connection := self._connection) is None or self.job:
            self.failed.emit(
                f"{self.job} is still running." if self.job else "There is no service."
            )
            return
        self._cancel = cancel = threading.Event()
        self._progressed(title, "Starting", None)

        def progress(stage: str, fraction: float | None) -> None:
            if cancel.is_set():
                raise Cancelled
            self._courier.post(partial(self._progressed, title, stage, fraction))

        def job() -> T:
            try:
                with self._turn:
                    connection.client.take_control()  # or be refused, before stopping anyone else
                    connection.client.stop()
                    self.hold_to_caps(connection.client)
                progress("Starting", None)
                return work(connection.client, progress)
            except HapticError as error:
                raise Cancelled if cancel.is_set() else error from None
            finally:
                self._courier.post(partial(self._progressed, None, "", None))

        self.compute(job, then)

    def cancel(self) -> None:
        self._cancel.set()
        self.cancelled.emit()

    def start(self, prepare: Callable[[Client], object]) -> None:
        """Turn the force on after `prepare`, within the user's limits, unless it is stopped."""
        stops = self._stops

        def start(client: Client) -> None:
            if stops != self._stops or client.status().state == "running":  # a drag asks often
                return
            self.hold_to_caps(client)
            prepare(client)
            if stops == self._stops:
                client.start()
            if stops != self._stops:  # it may have overtaken that start
                client.stop()

        self.do(start, key="start")

    def end(self) -> None:
        """Fade the force."""
        self._halt(Client.stop)

    def stop(self) -> None:
        """The stop button. If anything is moving, it cuts the force and latches a fault."""
        moving = self.job is not None or bool(self.status and self.status.state == "running")
        self._halt(Client.emergency_stop if moving else Client.stop)
        self.stopped.emit()

    def _halt(self, how: Callable[[Client], object]) -> None:
        self._stops += 1
        self.cancel()
        if (connection := self._connection) is None:
            return
        confirmed = threading.Event()

        def doubt() -> None:
            if not confirmed.is_set():
                self.failed.emit("The service has not confirmed the stop. Cut the device's power.")

        self.compute(lambda: how(connection.brake), lambda _: confirmed.set())
        QTimer.singleShot(UNCONFIRMED, self, doubt)

    def hold_to_caps(self, client: Client) -> None:
        if self.caps:
            held = client.profile.limits.within(Caps(**self.caps))
            client.limit(**{name: getattr(held, name) for name in self.caps})

    def refresh_library(self) -> None:
        def listed(library: Library) -> None:
            self.library = library
            self.library_changed.emit()

        if self._connection:
            self.do(Client.library, listed, key="library")

    def post(self, function: Callable[[], object]) -> None:
        """From any thread: have the window's thread call this."""
        self._courier.post(function)

    def log(self, text: str) -> None:
        said, now = self._said, time.monotonic()
        self._said = text, now
        if text != said[0] or now - said[1] > 1.0:  # the service and its client may both say it
            self.logged.emit(text)

    def report(self, error: BaseException) -> None:
        text = str(error)
        if not isinstance(error, HapticError):
            self.log("".join(traceback.format_exception(error)))
            text = f"The panel failed: {error!r}. The log on the System tab has the details."
        self.log(text)
        self.failed.emit(text)

    def _attempt(self, work: Callable[[], Any], then: Callable[[Any], object] | None) -> None:
        try:
            result = work()
        except Cancelled:
            self._courier.post(partial(self.log, "Cancelled"))
        except Exception as error:
            self._courier.post(partial(self.report, error))
        else:
            if then:
                self._courier.post(partial(then, result))

    def _progressed(self, job: str | None, stage: str, fraction: float | None) -> None:
        self.job, self.stage, self.fraction = job, stage, fraction
        self.job_changed.emit()


class _Relay(logging.Handler):
    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__()
        self.say = say

    def emit(self, record: logging.LogRecord) -> None:
        self.say(record.getMessage())
