"""Work off the window's thread, and the log and the errors that come of it."""

import logging
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from hapticd.errors import HapticError
from hapticd_gui.wording import without_options
from hapticd_gui.workers import Courier, Queue

T = TypeVar("T")


class Cancelled(Exception):
    pass


class Background(QObject):
    """Its methods and signals belong to the window's thread, and so does every `then`."""

    logged = Signal(str)
    failed = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._courier, self._said = Courier(self), ("", 0.0)
        self._computing: dict[Hashable, Queue] = defaultdict(Queue)
        self._handler = _Relay(lambda text: self._courier.post(partial(self.log, text)))
        logging.getLogger("hapticd").addHandler(self._handler)

    def close(self) -> None:
        """No more answers are delivered."""
        logging.getLogger("hapticd").removeHandler(self._handler)
        self._courier.open = False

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

    def post(self, function: Callable[[], object]) -> None:
        """From any thread: have the window's thread call this."""
        self._courier.post(function)

    def log(self, text: str) -> None:
        said, now = self._said, time.monotonic()
        self._said = text, now
        if text != said[0] or now - said[1] > 1.0:  # the service and its client may both say it
            self.logged.emit(text)

    def report(self, error: BaseException) -> None:
        text = without_options(str(error))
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


class _Relay(logging.Handler):
    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__()
        self.say = say

    def emit(self, record: logging.LogRecord) -> None:
        self.say(record.getMessage())
