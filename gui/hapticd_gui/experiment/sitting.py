"""One participant's run, on a thread of its own, from a Start or Resume to a pause or the end."""

import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from hapticd import Client, HapticError, experiments
from hapticd.base import Progress
from hapticd.experiments import Event, Logbook, Marker, Note, Protocol, Room, Run, check_for_study
from hapticd_gui.background import Cancelled
from hapticd_gui.session import PanelSession
from hapticd_gui.wording import SI, worded

TITLE = "The participant's run"


@dataclass(frozen=True)
class Enrolment:
    """Identifies one participant's log."""

    study: Path
    protocol: Protocol
    code: str
    share: bool = field(compare=False)
    group: str | None = field(compare=False)
    fields: dict[str, str] = field(compare=False)

    def open(self, *, resume: bool) -> Logbook:
        return Logbook(
            self.study,
            self.protocol,
            self.code,
            group=self.group,
            fields=self.fields,
            resume=resume,
            share=self.share,
        )


class RunInPanel(QObject):
    """It is one of the session's jobs, which keeps the other tabs from the device."""

    changed = Signal()  # `on`
    admitted = Signal(object)  # the entries that the participant's log began with
    told = Signal(object)  # each of the room's events

    def __init__(self, session: PanelSession) -> None:
        super().__init__(session)
        self.on = self.begun = self.finished = False
        self.room, self.cause = Room(), ""  # why it paused, or could not begin
        self.session: str | None = None  # the protocol's, that it runs
        self._session = session
        self._log: Logbook | None = None
        self._logging = threading.Lock()  # a note may come as the log opens or closes
        session.cancelled.connect(partial(self.pause, "Stop, Esc or Cancel was pressed."))
        session.status_changed.connect(self._watch)
        session.job_changed.connect(self._end)

    def begin(self, seat: Enrolment, *, resume: bool, streams: bool, card: str | None) -> None:
        if not self._session.ready:
            return
        self.room = Room(lambda event: self._session.post(self.told.emit, event))
        self.cause, self.begun, self.finished = "", False, False
        self._session.begin(TITLE, partial(self._work, seat, resume, streams, card), lambda _: None)
        self.on = True
        self.changed.emit()

    def pause(self, cause: str) -> None:
        """The first cause is the one that is kept."""
        if self.on and not self.cause:
            self.cause = cause
            self.room.stop(cause)

    def note(self, seat: Enrolment, text: str) -> Note:
        """For a worker thread. It needs no run."""
        note = Note(time=time.time(), text=text)
        with self._logging, ExitStack() as held:
            (self._log or held.enter_context(seat.open(resume=True))).add(note)
        return note

    def _watch(self) -> None:
        """Pause at a fault or a lost service. The run would notice only at its next stimulus."""
        if (status := self._session.status) is None:
            self.pause(self._session.why or "The panel left the service.")
        elif status.fault:
            self.pause(status.fault.message)

    def _end(self) -> None:
        if self.on and self._session.job is None:
            self.on = False
            self.changed.emit()

    def _work(
        self,
        seat: Enrolment,
        resume: bool,
        streams: bool,
        card: str | None,
        client: Client,
        progress: Progress,
    ) -> None:
        def count(event: Event) -> None:
            if isinstance(event, Marker) and event.what == "trial":
                with suppress(Cancelled):  # the room is stopped too, and says why
                    progress(f"trial {event.trial.number}", None)

        try:
            # Checked first, so that a refused participant is given no folder.
            checked = check_for_study(seat.protocol, client, seat.study, seat.code)
            with experiments.sounding(seat.protocol, card):
                pass
            with ExitStack() as held:
                self.room.listeners.append(count)
                if streams:
                    outlet = held.enter_context(experiments.Streams(client, "hapticd"))
                    self.room.listeners.append(outlet)
                progress("the instructions", None)
                with self._logging:
                    log = self._log = seat.open(resume=resume)
                held.callback(self._close, log)
                run = Run(log, client, self.room, sound_card=card, checked=checked)
                self.begun, self.session = True, run.session
                self._session.post(self.admitted.emit, [*log.participant.entries])
                self.finished = run.run()
        except HapticError as error:
            self.cause = self.cause or worded(error, units=SI)

    def _close(self, log: Logbook) -> None:
        with self._logging:
            self._log = None
            log.close()
