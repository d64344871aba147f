"""Runs work off the window's thread, and brings its results, log and errors back."""

import itertools
import logging
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from hapticd import HapticError
from hapticd_gui.wording import worded

T = TypeVar("T")
Work = Callable[[], object]
Failed = Callable[[Exception], object]
_log = logging.getLogger("hapticd.panel")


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
                _log.exception("The panel failed in the background: %r", error)


class Cancelled(Exception):
    pass


class Background(QObject):
    """Call its methods from the window's thread. Its signals and every `then` run there too."""

    logged = Signal(str)
    failed = Signal(str)
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._open, self._said = True, ("", 0.0)
        self._working: set[int] = set()  # the threads that are in `attempt`
        self._computing: dict[Hashable, Queue] = defaultdict(Queue)
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._handler = _Relay(partial(self.post, self.log))
        logging.getLogger("hapticd").addHandler(self._handler)

    @property
    def working(self) -> bool:
        return bool(self._working)

    def close(self) -> None:
        """No more answers are delivered."""
        logging.getLogger("hapticd").removeHandler(self._handler)
        self._open = False

    def compute(
        self,
        work: Callable[[], T],
        then: Callable[[T], object] | None = None,
        failed: Failed | None = None,
        *,
        key: Hashable = None,
    ) -> None:
        """Work that needs no service, such as reading a file.

        Work with a `key` waits for the last with that key, and replaces any that still waits.
        An error goes to `failed`, or else is reported. One that is a bug is always reported.
        """
        queue = Queue() if key is None else self._computing[key]
        queue.put(partial(self.attempt, work, then, failed), key)

    def saver(
        self, save: Callable[..., object], said: str, *then: Work | None
    ) -> Callable[[Path], None]:
        """A function of a path: it saves there off this thread, logs that, and calls `then`."""

        def saved(path: Path, _: object) -> None:
            self.log(f"{said} {path}")
            for each in filter(None, then):
                each()

        return lambda path: self.compute(partial(save, path, overwrite=True), partial(saved, path))

    def post(self, function: Callable[..., object], *arguments: object) -> None:
        """From any thread: have the window's thread call this."""
        with suppress(RuntimeError):  # the window has gone
            self._posted.emit(partial(function, *arguments))

    def _deliver(self, function: Work) -> None:
        if self._open:
            function()

    def log(self, text: str) -> None:
        said, now = self._said, time.monotonic()
        self._said = text, now
        if text != said[0] or now - said[1] > 1.0:  # the service and its client may both say it
            self.logged.emit(text)

    def report(self, error: BaseException) -> None:
        text = worded(error)
        if not isinstance(error, HapticError):
            self.log("".join(traceback.format_exception(error)))
            text = f"The panel failed: {error!r}. The log on the System tab has the details."
        self.log(text)
        self.failed.emit(text)

    def attempt(
        self, work: Callable[[], T], then: Callable[[T], object] | None, failed: Failed | None
    ) -> None:
        """As `compute`, on the thread that calls it."""
        self._working.add(thread := threading.get_ident())
        try:
            result = work()
        except Cancelled:
            self.post(self.log, "Cancelled")
        except Exception as error:
            if failed:
                self.post(failed, error)
            if not (failed and isinstance(error, HapticError)):
                self.post(self.report, error)
        else:
            if then:
                self.post(then, result)
        finally:
            self._working.discard(thread)


class Newest:
    """Work of which only the newest answer is wanted. With a `key`, it runs one at a time."""

    def __init__(self, background: Background, key: Hashable = None) -> None:
        self._background, self._key = background, key
        self._awaited: object = None

    @property
    def busy(self) -> bool:
        return self._awaited is not None

    def abandon(self) -> None:
        self._awaited = None

    def compute(
        self,
        work: Callable[[], T],
        then: Callable[[T], object],
        failed: Failed,
        late: Callable[[T], object] | None = None,
    ) -> None:
        """`late` is given a result that is no longer wanted."""

        def answer(act: Callable[[Any], object], what: Any) -> None:
            if self._awaited is ticket:
                self.abandon()
                act(what)
            elif late and act is then:
                late(what)

        self._awaited = ticket = object()
        self._background.compute(
            work, partial(answer, then), partial(answer, failed), key=self._key
        )


class _Relay(logging.Handler):
    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__()
        self.say = say

    def emit(self, record: logging.LogRecord) -> None:
        self.say(record.getMessage())
