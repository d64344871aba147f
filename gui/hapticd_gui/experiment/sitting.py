"""One participant's run, on a thread of its own, from a Start or Resume to a pause or the end."""

import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from hapticd.client import Client
from hapticd.errors import HapticError
from hapticd.experiments import Logbook, Protocol, Run, staging
from hapticd.experiments.records import Note
from hapticd.experiments.room import Event, Marker, Room
from hapticd.progress import Progress
from hapticd_gui.background import Cancelled
from hapticd_gui.session import Session

TITLE = "The participant's run"


@dataclass(frozen=True)
class Seat:
    """Whose log, and where."""

    study: Path
    protocol: Protocol
    code: str

    def open(self, *, resume: bool) -> Logbook:
        return Logbook(self.study, self.protocol, self.code, resume=resume)


class Sitting(QObject):
    """It is one of the session's jobs, which keeps the other tabs from the device."""

    changed = Signal()  # `on`
    admitted = Signal(object)  # the entries that the participant's log began with
    told = Signal(object)  # each of the room's events

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.on = self.begun = self.finished = False
        self.room, self.cause = Room(), ""  # why it paused, or could not begin
        self._session = session
        self._log: Logbook | None = None
        self._logging = threading.Lock()  # a note may come as the log opens or closes
        session.cancelled.connect(partial(self.pause, "Stop, Esc or Cancel was pressed."))
        session.status_changed.connect(self._watch)
        session.job_changed.connect(self._end)

    def begin(self, seat: Seat, *, resume: bool, streams: bool) -> None:
        if not self._session.ready:
            return
        self.room = Room(lambda event: self._session.post(partial(self.told.emit, event)))
        self.cause, self.begun, self.finished = "", False, False
        self._session.begin(TITLE, partial(self._work, seat, resume, streams), lambda _: None)
        self.on = True
        self.changed.emit()

    def pause(self, cause: str) -> None:
        """The first cause is the one that is kept."""
        if self.on and not self.cause:
            self.cause = cause
            self.room.stop(cause)

    def note(self, seat: Seat, text: str) -> Note:
        """For a worker thread. It needs no run."""
        note = Note(time=time.time(), text=text)
        with self._logging, ExitStack() as held:
            (self._log or held.enter_context(seat.open(resume=True))).add(note)
        return note

    def _watch(self) -> None:
        """The run itself would notice only at its next stimulus."""
        if (status := self._session.status) is None:
            self.pause(self._session.why or "The panel left the service.")
        elif status.fault:
            self.pause(status.fault.message)

    def _end(self) -> None:
        if self.on and self._session.job is None:
            self.on = False
            self.changed.emit()

    def _work(
        self, seat: Seat, resume: bool, streams: bool, client: Client, progress: Progress
    ) -> None:
        def count(event: Event) -> None:
            if isinstance(event, Marker) and event.what == "trial":
                with suppress(Cancelled):  # the room is stopped too, and says why
                    progress(f"trial {event.trial.number}", None)

        try:
            checked = staging.check(seat.protocol, client)  # before the participant has a folder
            with ExitStack() as held:
                self.room.listeners.append(count)
                if streams:
                    from hapticd.experiments.lsl import Streams

                    self.room.listeners.append(held.enter_context(Streams(client, "hapticd")))
                progress("the instructions", None)
                with self._logging:
                    log = self._log = seat.open(resume=resume)
                held.callback(self._close, log)
                run, self.begun = Run(log, client, self.room, checked=checked), True
                self._session.post(partial(self.admitted.emit, [*log.participant.entries]))
                self.finished = run.run()
        except HapticError as error:
            self.cause = self.cause or str(error)

    def _close(self, log: Logbook) -> None:
        with self._logging:
            self._log = None
            log.close()
