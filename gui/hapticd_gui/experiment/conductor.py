"""The operator's controls: the participant's code, start and pause, notes, and the monitor."""

from collections.abc import Callable
from functools import partial
from typing import cast

from PySide6 import QtWidgets as W
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QShowEvent

from hapticd.experiments import Cue, Entry, Event, Gauge, Note, Participant, Prompt
from hapticd_gui.experiment import monitors
from hapticd_gui.experiment.about import About
from hapticd_gui.experiment.desk import Desk
from hapticd_gui.experiment.keys import KeyRouter
from hapticd_gui.experiment.screen import WAIT, Screen
from hapticd_gui.experiment.sitting import Enrolment, RunInPanel
from hapticd_gui.experiment.study import StudyView
from hapticd_gui.forms import Choice, Form, Switch, TextField
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import Banner, button, column, label, row, stack

RUNNING = "The run is on. F6 to F9 and Esc are yours; other keys are the participant's."
NOTING = "Until Enter, keys go to your note. The participant has only the number pad and buttons."


class Conductor(W.QWidget):
    def __init__(self, session: PanelSession, study: StudyView, busy: Callable[[], bool]) -> None:
        super().__init__()
        self._session, self._study, self._busy = session, study, busy
        self._seated: Enrolment | None = None  # whose trials the desk shows
        self.sitting = sitting = RunInPanel(session)
        self.desk, self.state, self.caution = Desk(), Banner(), Banner()
        self.hint = label(wrap=True, faint=True)
        self.display = Screen(lambda a: sitting.room.answer(a), lambda: sitting.room.proceed())
        self.who = Form(TextField("code", "Code", "", "Any short text, but not the person's name."))
        self.settings = Form(
            Choice("monitor", "Monitor", monitors.AUTO, "For the participant's screen."),
            Switch("lsl", "Stream markers and force to LSL", False, "Lab Streaming Layer."),
            TextField(
                "sound_card", "Sound card", "", "For noise and clicks. Empty is the system's."
            ),
        )
        self.settings.widgets["sound_card"].setPlaceholderText("The system's")
        self.about = About()
        self.setup = column(self.who, self.about, self.settings, self.caution)
        self.start = button("&Start", partial(self._begin, resume=False), primary=True)
        self.resume = button("Res&ume", partial(self._begin, resume=True), primary=True)
        self.pause = button("Pause (F6)", partial(sitting.pause, "The operator paused the run."))
        self.repeat = button("Repeat this trial (F7)", self._repeat)
        self.note = W.QLineEdit(maxLength=4000, placeholderText="A note (F9), then Enter")
        self.note.setAccessibleName("Note")
        self.note.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # never by another's being disabled
        buttons = row(self.start, self.resume), row(self.pause, self.repeat)
        stack(self, self.state, self.hint, *buttons, self.note)
        operator = {
            Qt.Key.Key_F6: self.pause.click,
            Qt.Key.Key_F7: self.repeat.click,
            Qt.Key.Key_F8: self.desk.swap.confirm.click,
            Qt.Key.Key_F9: self._take_note,
        }
        self._keys = KeyRouter(operator, self.display.press, self.note)
        self._connect()
        self._list_monitors()
        self.enable()

    def _connect(self) -> None:
        session, sitting, code = self._session, self.sitting, self.who.widgets["code"]
        application = cast(W.QApplication, QGuiApplication.instance())
        application.screenAdded.connect(self._list_monitors)
        application.screenRemoved.connect(self._lose_monitor)
        application.focusChanged.connect(self._say_whose_keys)
        self.settings.updated.connect(self._list_monitors)
        self.note.returnPressed.connect(self._keep_note)
        self.desk.swap.confirm.clicked.connect(lambda: sitting.room.confirm())
        self.display.escaped.connect(session.stop)
        self.display.closed.connect(partial(sitting.pause, "The participant's screen was closed."))
        self.destroyed.connect(self.display.deleteLater)
        self._study.picked.connect(lambda text: sitting.on or code.setText(text))
        sitting.admitted.connect(self._admitted)
        sitting.told.connect(self._hear)
        sitting.changed.connect(self._switched)
        session.link_changed.connect(lambda: session.link == "none" and self.display.close())
        for signal in (
            code.textChanged,
            self.about.changed,
            self._study.changed,
            session.status_changed,
        ):
            signal.connect(self.enable)

    @property
    def _seat(self) -> Enrolment | None:
        plan, folder, code = self._study.plan, self._study.folder, self.who["code"]
        if not (plan and folder and code):
            return None
        return Enrolment(folder.path, plan.protocol, code, self._study.share, *self.about.given)

    def _obstacle(self, known: Participant | None) -> str:
        """Why a run can neither start nor resume."""
        session, study = self._session, self._study
        reasons = {
            "Choose a protocol.": study.plan is None,
            "Connect to a service on the System tab.": session.status is None,
            "Press Reset, above, to clear the fault.": session.status and session.status.fault,
            "Wait for the work in hand to end.": not session.ready or self._busy(),
            "The stimuli have not passed the check.": not study.renderable,
            "The folder holds another protocol's study.": study.clashes,
            "Type the participant's code.": self._seat is None,
            "Choose the participant's group.": self.about.lacks_group,
            "That participant has finished. Type the next one's code.": known and known.finished,
        }
        return next((text for text, holds in reasons.items() if holds), "")

    def enable(self) -> None:
        study, on = self._study, self.sitting.on
        known = study.folder.find(self.who["code"]) if study.folder else None
        self.about.show_for(study.plan.protocol if study.plan else None, known)
        obstacle = self._obstacle(known)
        self.hint.setText(obstacle)
        self.hint.setVisible(bool(obstacle) and not on)
        self.start.setEnabled(not obstacle and known is None)
        self.resume.setEnabled(not obstacle and known is not None)
        self.setup.setEnabled(not on)
        self.pause.setEnabled(on)
        self.repeat.setEnabled(on and self.display.cue.phase in ("lift", "feel", "answer"))
        self.note.setEnabled(self.sitting.begun if on else known is not None)

    # The run

    def _begin(self, *, resume: bool) -> None:
        if seat := self._seat:
            self.note.clearFocus()
            self._study.remember()
            self.sitting.begin(
                seat,
                resume=resume,
                streams=self.settings["lsl"],
                card=self.settings["sound_card"] or None,
            )

    def _admitted(self, entries: list[Entry]) -> None:
        seat, plan, profile = self._seat, self._study.plan, self._session.profile
        if seat and plan and profile:
            self._seated = seat
            self.desk.seat(plan, seat.code, entries, simulated=profile.simulated)
            self.display.open_on(monitors.chosen(self.settings["monitor"], self.screen()))
            self._study.refresh()

    def _hear(self, event: Event) -> None:
        if isinstance(event, Gauge):
            self.display.pace.take(event)
        elif isinstance(event, Cue):  # first, so that nothing about the trial can delay it
            self.display.show_cue(event)
            self.display.repaint()
            self.enable()
        else:
            self._say_whose_keys()
        self.desk.hear(event)

    def _switched(self) -> None:
        sitting = self.sitting
        self._keys.switch(sitting.on)
        self.desk.swap.ask(Prompt(""))
        if sitting.on:
            self.display.show_cue(WAIT)
            self._say_whose_keys()
        elif sitting.finished:
            session = f" session {sitting.session}" * bool(sitting.session)
            self.state.say(f"{self.who['code']} has finished{session}.", "good")
        elif sitting.begun:
            self.state.say(f"Paused. {sitting.cause}", "warning")
        else:
            self.state.say(f"The run did not begin. {sitting.cause}", "danger")
        if not sitting.on:
            self._session.log(self.state.text())
            self._study.refresh()
        self.enable()

    def _repeat(self) -> None:
        self.sitting.room.spoil()
        self._say_whose_keys()

    def _say_whose_keys(self) -> None:
        if self.sitting.on:
            noting, again = self.note.hasFocus(), bool(self.sitting.room.objection)
            text = NOTING if noting else "This trial will be repeated." if again else RUNNING
            self.state.say(text, "warning" if noting or again else "good")

    # Notes

    def _take_note(self) -> None:
        self.window().activateWindow()
        self.note.setFocus()

    def _keep_note(self) -> None:
        """It stays in the field until it is on the disk."""
        seat, text = self._seat, self.note.text().strip()

        def kept(note: Note) -> None:
            self._session.log("Kept the note")
            if self.note.text().strip() == text:
                self.note.clear()
            if seat == self._seated:
                self.desk.add(note)

        self.note.clearFocus()
        if seat and text:
            self._session.compute(partial(self.sitting.note, seat, text), kept)

    # Monitors

    def showEvent(self, event: QShowEvent) -> None:
        self._list_monitors()

    def _list_monitors(self) -> None:
        self.settings.offer("monitor", monitors.options())
        self.caution.say(monitors.caution(self.settings["monitor"], self.screen()), "warning")

    def _lose_monitor(self) -> None:
        self.sitting.pause("A monitor was unplugged.")
        self._list_monitors()
