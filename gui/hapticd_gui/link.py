"""Connects to the service, follows its status and sends commands, without blocking the window."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from functools import partial
from typing import Literal, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from hapticd import Client, DeviceError, HapticError
from hapticd.driver import Profile
from hapticd.runtime import Library, Status
from hapticd.service import ServiceStatus
from hapticd_gui.background import Background, Failed, Queue
from hapticd_gui.connection import LOOPBACK, NAME, Sockets, Target
from hapticd_gui.history import RecentTicks
from hapticd_gui.launcher import OwnService
from hapticd_gui.wording import news_of, worded

T = TypeVar("T")
AccessState = Literal["none", "connecting", "connected", "lost"]

FRAME, REST = 25, 5  # ms from one frame to the next, and at least between them
POLL = 0.1  # s between looks at the status
SILENCE = 3.0  # s without an answer after which the service is lost


class ServiceAccess(Background):
    link_changed = Signal()  # `link`, and with it `profile`
    status_changed = Signal()
    profile_changed = Signal()
    library_changed = Signal()
    frame = Signal(object)  # the ticks since the last frame, which `history` now has too
    happened = Signal(object)  # each of the service's events
    closing = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.link: AccessState = "none"
        self.why = ""  # the link was lost, or could not be made
        self.target = Target()
        self.status: ServiceStatus | None = None
        self.true_rate: float | None = None  # ticks in the last second
        self.library = Library(scenes=[], textures=[], soils=[], recordings=[])
        self.history, self.dropped = RecentTicks(), 0
        self._connection: Sockets | None = None
        self._own: OwnService | None = None
        self._linking, self._commands = Queue(), Queue()
        self._turn = threading.Lock()  # a job begins after the command in hand
        self._timer = QTimer(
            self, interval=FRAME, singleShot=True, timerType=Qt.TimerType.PreciseTimer
        )
        self._timer.timeout.connect(self._paced_frame)
        self._timer.start()
        self._due = 0.0  # ms, when the next frame should begin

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
    def statuses(self) -> list[Status]:
        """One for each open device, the first's first."""
        return [each for each in (self.status, self.status and self.status.second) if each]

    @property
    def running(self) -> bool:
        """Whether the force is on, for whichever client and on either device."""
        return any(each.state == "running" for each in self.statuses)

    @property
    def simulated(self) -> bool:
        return self.profile is not None and self.profile.simulated

    def open(self, target: Target, *, restart: bool = False) -> None:
        """Connect. With `restart`, a service of the panel's own is ended first."""
        self.target = target
        old = self._drop("connecting", "")

        def connect() -> Sockets:
            if old:
                old.close()
            return self._connect(target, restart)

        def failed(error: Exception) -> None:
            self._drop("lost", worded(error))

        self._linking.put(partial(self.attempt, connect, self._opened, failed), "open")

    def close(self) -> None:
        """Leave zero force, and end a service of the panel's own."""
        self._timer.stop()
        self.closing.emit()
        connection = self._drop("none", "")
        super().close()
        if connection:  # closing its socket is enough, should the service not answer
            closing = threading.Thread(target=connection.close, daemon=True)
            closing.start()
            closing.join(2.0)
        if self._own:
            self._own.end()

    def _connect(self, target: Target, restart: bool) -> Sockets:
        if restart and self._own:
            self._own.end()
        try:
            return Sockets(target, target.port)
        except DeviceError as error:
            absent = isinstance(error.__context__, ConnectionRefusedError) or not target.port
            if not (absent and target.start and target.host in LOOPBACK):
                raise
        if self._own:
            self._own.end()
        say = self._handler.say
        say(f"Starting a service for {target.device}")
        self._own = OwnService(target.port, target.device, target.rate, say)
        return Sockets(target, self._own.port())

    def _opened(self, connection: Sockets) -> None:
        if old := self._drop("connecting", ""):
            self.compute(old.close)
        self._connection, self.link, self.status = connection, "connected", connection.first_status
        self.log(f"Connected to {self.target.host}:{connection.port}")
        threading.Thread(target=self._poll, args=(connection,), daemon=True).start()
        for signal in (self.profile_changed, self.link_changed, self.status_changed):
            signal.emit()
        self.refresh_library()

    def _drop(self, link: AccessState, why: str) -> Sockets | None:
        old, self._connection, self.link, self.why = self._connection, None, link, why
        self.status = self.true_rate = None
        self._commands.clear()
        self.history.clear()
        if why:
            self.log(why)
        self.link_changed.emit()
        self.status_changed.emit()
        return old

    def _poll(self, connection: Sockets) -> None:
        counts: deque[tuple[float, int]] = deque(maxlen=round(1 / POLL) + 1)
        while self._connection is connection:
            try:
                status = connection.watch.status_within(SILENCE)
            except HapticError as error:
                self.post(self._lost, connection, worded(error))
                return
            counts.append((status.clock, status.ticks))
            (then, before), (now, after) = counts[0], counts[-1]
            rate = (after - before) / (now - then) if now - then > 0.5 else None
            self.post(self._heard, connection, status, rate)
            time.sleep(POLL)

    def _heard(self, connection: Sockets, status: ServiceStatus, rate: float | None) -> None:
        if connection is self._connection:
            self.status, self.true_rate = status, rate
            self.status_changed.emit()

    def _lost(self, connection: Sockets, why: str) -> None:
        if connection is self._connection:
            self._drop("lost", why)
            self.compute(connection.close)

    def _paced_frame(self) -> None:
        """The next frame makes up for a late one, but leaves time for keys and answers."""
        try:
            self._next_frame()
        finally:
            now = 1e3 * time.perf_counter()
            self._due = max(self._due + FRAME, now + REST)
            self._timer.start(round(self._due - now))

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
            if (news := news_of(event)) and NAME not in news:
                self.log(news)
        self.frame.emit(rows)

    def do(
        self,
        work: Callable[[Client], T],
        then: Callable[[T], object] | None = None,
        failed: Failed | None = None,
        *,
        key: Hashable = None,
    ) -> None:
        """Queue a short command. It replaces any queued command that has the same `key`."""
        if (connection := self._connection) is None:
            self.failed.emit("There is no service. Connect to one on the System tab.")
            return

        def command() -> T:
            with self._turn:
                return work(connection.client)

        self._commands.put(partial(self.attempt, command, then, failed), key)

    def refresh_library(self) -> None:
        def listed(library: Library) -> None:
            self.library = library
            self.library_changed.emit()

        if self._connection:
            self.do(Client.library, listed, key="library")
