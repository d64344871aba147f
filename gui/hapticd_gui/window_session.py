"""The window's session: it says when the service is slow, and can give the device up for a time."""

import time
from collections.abc import Callable, Hashable
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from hapticd import Client, DeviceError, HapticError
from hapticd_gui.background import Cancelled, Failed
from hapticd_gui.session import PanelSession

T = TypeVar("T")
SLOW = 1.0  # s, after which a command is said to be waiting
BUSY = "The service is still busy, probably compiling. Try again when the computer is less loaded."


class WindowSession(PanelSession):
    waiting_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.waiting = False  # for a slow command, such as one that needs the compiler
        self._since: float | None = None
        self._reopen = False
        timer = QTimer(self, interval=250)
        timer.timeout.connect(self._time_the_command)
        timer.start()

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
