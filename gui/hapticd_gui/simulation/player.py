"""Playing a recording back at its own pace. No device takes part."""

import threading
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from hapticd_gui.history import History
from hapticd_gui.session import Session

if TYPE_CHECKING:
    from hapticd.jobs.recording.replay import Frame

FRAME = 0.03  # s


class Player(QObject):
    frame = Signal(object)  # a Frame, whose ticks `history` now has
    ended = Signal(
        str, bool
    )  # what there is to say, if it reached the end; and whether all is well

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.history, self._session = History(), session
        self._halt: threading.Event | None = None

    @property
    def playing(self) -> bool:
        return self._halt is not None

    def play(self, recording: str | Path) -> None:
        self.halt()
        self._halt = halt = threading.Event()
        self.history.clear()
        self._session.compute(partial(self._run, recording, halt))

    def halt(self) -> None:
        self._end(self._halt, "", True)

    def _run(self, recording: str | Path, halt: threading.Event) -> None:
        from hapticd.jobs.recording.replay import frames

        verdict, ticks, worst, due = "", 0, 0.0, 0.0
        shown = threading.Event()  # so that frames cannot pile up behind a slow window
        try:
            for frame in frames(recording, FRAME):
                ticks, worst = ticks + len(frame.rows), max(worst, frame.difference)
                due = max(due, time.monotonic() - 0.1) + frame.rows["dt"].sum()
                shown.clear()
                self._session.post(partial(self._show, halt, frame, shown))
                if not shown.wait(5.0) or halt.wait(max(due - time.monotonic(), 0.0)):
                    return
            same = f"differ by up to {worst:.3g} N" if worst else "are identical"
            verdict = f"Replayed {ticks:,} ticks. Computed again, their forces {same}."
        finally:
            self._session.post(partial(self._end, halt, verdict, not worst))

    def _show(self, halt: threading.Event, frame: "Frame", shown: threading.Event) -> None:
        if halt is self._halt:
            self.history.extend(frame.rows)
            self.frame.emit(frame)
        shown.set()

    def _end(self, halt: threading.Event | None, verdict: str, well: bool) -> None:
        if halt is not None and halt is self._halt:
            halt.set()
            self._halt = None
            self.ended.emit(verdict, well)
