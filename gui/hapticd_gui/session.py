"""Starts and stops the force for the tabs, and runs one long job on the device at a time."""

import threading
import time
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar
from weakref import WeakValueDictionary

from PySide6.QtCore import QObject, QTimer, Signal

from hapticd import Client, DeviceError, HapticError
from hapticd.base import Progress
from hapticd.driver import Profile
from hapticd_gui.background import Cancelled, Failed
from hapticd_gui.connection import Sockets
from hapticd_gui.link import AccessState, ServiceAccess

T = TypeVar("T")

UNCONFIRMED = 1500  # ms after a stop
LINGER = 2.0  # s of idleness after which other clients may take control
SLOW = 1.0  # s, after which a command is said to be waiting
BUSY = "The service is still busy, probably compiling. Try again when the computer is less loaded."


class PanelSession(ServiceAccess):
    job_changed = Signal()  # `job`, `stage` or `fraction`
    waiting_changed = Signal()
    cancelled = Signal()  # by `cancel` or a stop, for a job that must hear of it at once
    stopped = Signal()  # by the stop button or Esc
    feel = Signal(object, str)  # a tab asks for a scene, texture or soil to be felt, by this name

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.caps: dict[str, float] = {}  # the user's limits, sent again before every start
        self.clients = WeakValueDictionary[str | None, Client]()  # the tabs' own, by their names
        self.bridged = False  # one that uses the device is running, and it applies `caps` itself
        self.job: str | None = None  # the title of the one that is running
        self.stage = ""
        self.fraction: float | None = None
        self._cancel, self._stops, self._used = threading.Event(), 0, 0.0
        self.waiting = False  # for a slow command, such as one that needs the compiler
        self._since: float | None = None
        self._reopen = False
        timer = QTimer(self, interval=250)
        timer.timeout.connect(self._time_the_command)
        timer.start()
        self.status_changed.connect(self._linger)

    @property
    def ready(self) -> bool:
        """Whether new work can begin."""
        return self.link == "connected" and self.job is None

    def do(
        self,
        work: Callable[[Client], T],
        then: Callable[[T], object] | None = None,
        failed: Failed | None = None,
        *,
        key: Hashable = None,
    ) -> None:
        def timed(client: Client) -> T:
            self._since = time.monotonic()
            try:
                return work(client)
            except HapticError as error:
                if failed is None and self._connection is not connection:
                    raise Cancelled from None  # it is no news that the old service has gone
                if isinstance(error.__context__, TimeoutError) and self._connection is connection:
                    raise DeviceError(BUSY) from None  # it is not lost, since its status arrives
                raise
            finally:
                self._since = None

        connection = self._connection
        super().do(timed, then, failed, key=key)

    def _time_the_command(self) -> None:
        since = self._since
        if (waiting := since is not None and time.monotonic() - since > SLOW) != self.waiting:
            self.waiting = waiting
            self.waiting_changed.emit()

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
            self.post(self._progressed, title, stage, fraction)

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
                self.post(self._progressed, None, "", None)

        self.compute(job, then)

    def lend(self, job: str, then: Callable[[], object]) -> None:
        """End the panel's own service, so that another program can open its device."""
        self._reopen = self.link != "none"
        self._progressed(job, "Running", None)
        connection, own = self._drop("none", ""), self._own

        def end() -> None:
            if connection:
                connection.close()
            if own:
                own.end()

        self.compute(end, lambda _: then(), lambda _: self.take_back())

    def take_back(self) -> None:
        self._progressed(None, "", None)
        if self._reopen:
            self.open(self.target)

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
        moving = self.job is not None or self.running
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

    def allowed(self, profile: Profile, names: Iterable[str]) -> dict[str, float]:
        """These limits, each the lower of the user's and the device's."""
        own = dict(profile.limits)
        return {name: min(own[name], self.caps.get(name, own[name])) for name in names}

    def hold_to_caps(self, client: Client) -> None:
        if self.caps:
            client.limit(device=None, **self.allowed(client.profile, self.caps))

    def _drop(self, link: AccessState, why: str) -> Sockets | None:
        self._cancel.set()
        return super()._drop(link, why)

    def _linger(self) -> None:
        """Give up control that has not been used for a while."""
        if self.job or not self.in_control or self.running:
            self._used = time.monotonic()
        elif time.monotonic() - self._used > LINGER:
            self._used = time.monotonic()
            self.do(self._release)

    def _release(self, client: Client) -> None:
        if self.job is None and client.status().state != "running":
            client.release()

    def _progressed(self, job: str | None, stage: str, fraction: float | None) -> None:
        self.job, self.stage, self.fraction = job, stage, fraction
        self.job_changed.emit()
