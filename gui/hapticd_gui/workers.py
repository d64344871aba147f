"""Work off the window's thread, with its answers delivered on that thread."""

import itertools
import logging
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress

from PySide6.QtCore import QObject, Qt, Signal

log = logging.getLogger("hapticd.panel")

Work = Callable[[], object]


class Courier(QObject):
    """Made on the window's thread. Any thread may post a function for that one to call."""

    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.open = True
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def post(self, function: Work) -> None:
        with suppress(RuntimeError):  # the window has gone
            if self.open:
                self._posted.emit(function)

    def _deliver(self, function: Work) -> None:
        if self.open:
            function()


class Queue:
    """Runs work in order, on a thread that lasts as long as there is any."""

    def __init__(self) -> None:
        self._waiting: dict[Hashable, Work] = {}
        self._numbers, self._lock, self._running = itertools.count(), threading.Lock(), False

    def put(self, work: Work, key: Hashable = None) -> None:
        """Work that still waits under the same key is dropped: the newest wins."""
        with self._lock:
            self._waiting.pop(key, None)
            self._waiting[next(self._numbers) if key is None else key] = work
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, daemon=True).start()

    def clear(self) -> None:
        with self._lock:
            self._waiting.clear()

    def _run(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._running = False
                    return
                work = self._waiting.pop(next(iter(self._waiting)))
            try:
                work()
            except Exception as error:  # what waits behind it may be a stop
                log.exception("The panel failed in the background: %r", error)
