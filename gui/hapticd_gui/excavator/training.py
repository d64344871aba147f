"""The training run's buttons, its score, and its file."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QVBoxLayout, QWidget

from hapticd.excavator.cab import Cab
from hapticd.excavator.journal import Journal
from hapticd.scene import library
from hapticd_gui import dialogs
from hapticd_gui.forms import Choice, Form
from hapticd_gui.session import Session
from hapticd_gui.widgets import button, group, label, row

KINDS = "Excavator runs (*.hdig);;All files (*)"
SPEEDS = {"¼ ×": 0.25, "½ ×": 0.5, "1 ×": 1.0, "2 ×": 2.0, "4 ×": 4.0, "8 ×": 8.0}


class Training(QWidget):
    asked = Signal()  # for a trench
    finished = Signal()
    watched = Signal(object, str)  # a journal, and its name
    opened = Signal(object, str)  # likewise, from a file

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._name, self._saved = session, "", True
        self.cab: Cab | None = None  # of a run that has yet to finish
        self.journal: Journal | None = None  # of the last that did, or of a file
        self.pace = Form(Choice("speed", "Replay speed", "1 ×", options=tuple(SPEEDS)))
        self._go = button("", lambda: self.finish() if self.cab else self.asked.emit())
        self._save = button("S&ave…", self.save)
        self._replay = button("Re&play", self.replay)
        self.score = QWidget()
        self._lines = QFormLayout(self.score)
        self._lines.setContentsMargins(0, 0, 0, 0)
        self._lines.setVerticalSpacing(1)
        files = row(self._save, self._replay, button("&Open…", self._ask_for_file))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(group("Training", self._go, files, self.pace, self.score))
        self.pace.hide()
        self._show()

    @property
    def speed(self) -> float:
        return SPEEDS[self.pace["speed"]]

    @property
    def waiting(self) -> bool:
        """Whether a trench is staked out, and its clock has yet to run."""
        return self.cab is not None and self.cab.excavator.state().time == 0

    @property
    def unsaved(self) -> bool:
        return not (self._saved or self.waiting)

    def follow(self, cab: Cab | None) -> None:
        """A new site, on which the last run is forgotten. With None, it has no trench."""
        self.cab, self.journal, self._saved = cab, None, cab is None
        self._show()

    def take(self, journal: Journal, name: str) -> None:
        self.cab, self.journal, self._name, self._saved = None, journal, name, True
        self._show()

    def replay(self) -> None:
        self.watched.emit(self.journal, self._name)

    def finish(self, then: Callable[[], object] | None = None) -> None:
        def scored(journal: Journal) -> None:
            if self.cab is cab:
                self.cab, self.journal, self._name = None, journal, "the last run"
                self._show()
                self.finished.emit()
            if then:
                then()

        cab = self.cab
        assert cab is not None
        cab.paused = True
        self._session.compute(lambda: cab.journal, scored)

    def save(self, then: Callable[[], object] | None = None) -> None:
        """A run that is still going is finished first."""
        if self.cab:
            return self.finish(partial(self.save, then))
        if (journal := self.journal) is None:
            return None

        def saved(path: Path, _: object) -> None:
            self._session.log(f"Saved the run {path}")
            if self.journal is journal:
                self._saved, self._name = True, path.stem
            if then:
                then()

        def write(path: Path) -> None:
            self._session.compute(partial(journal.save, path, True), partial(saved, path))

        suggested = library.home() / "runs" / time.strftime("trench-%Y%m%d-%H%M%S.hdig")
        return dialogs.save_file(self, "Save the run", suggested, KINDS, write)

    def _ask_for_file(self) -> None:
        def read(path: Path) -> None:
            load = partial(Journal.load, path)
            self._session.compute(load, lambda journal: self.opened.emit(journal, path.stem))

        dialogs.open_file(self, "Open a run", library.home() / "runs", KINDS, read)

    def _show(self) -> None:
        self._go.setText("F&inish and score" if self.cab else "Dig a &trench")
        self._save.setEnabled(self.journal is not None)
        self._replay.setEnabled(self.journal is not None)
        while self._lines.rowCount():
            self._lines.removeRow(0)
        rows = self.journal.score.rows() if self.journal and self.journal.score else []
        if self.journal and self.journal.header.scripted:
            rows.append(("Show me", "was used"))
        for name, value in rows:
            self._lines.addRow(label(name, faint=True), label(value))
        self.score.setVisible(bool(rows))
