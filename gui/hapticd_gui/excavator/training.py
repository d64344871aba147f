"""The training run's buttons, its score, and its file."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from hapticd import excavator
from hapticd.base import library
from hapticd_gui import dialogs
from hapticd_gui.forms import Choice, Form
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import Act, button, group, label, row, stack

KINDS = "Excavator runs (*.hdig);;All files (*)"
SPEEDS = {"¼ ×": 0.25, "½ ×": 0.5, "1 ×": 1.0, "2 ×": 2.0, "4 ×": 4.0, "8 ×": 8.0}


class Training(QWidget):
    asked = Signal()  # for the chosen task
    chosen = Signal()  # another task
    finished = Signal()
    watched = Signal(object, str)  # a journal, and its name
    opened = Signal(object, str)  # likewise, from a file

    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self._session, self._name, self._saved = session, "", True
        self.cab: excavator.Cab | None = None  # of a run that has yet to finish
        self.journal: excavator.Journal | None = None  # of the last that did, or of a file
        self._tasks: dict[str, str | excavator.AnyTask] = {}  # by title, once there is a site
        self.pace = Form(Choice("speed", "Replay speed", "1 ×", options=tuple(SPEEDS)))
        self.choice = Form(Choice("task", "Task", ""))
        self.choice.changed.connect(self._show)
        self.choice.changed.connect(self.chosen)
        self._go = button("Set up a task", lambda: self.finish() if self.cab else self.asked.emit())
        self._save = button("S&ave…", self.save)
        self._replay = button("Re&play", self.replay)
        self.score = QWidget()
        self._lines = QFormLayout(self.score)
        self._lines.setContentsMargins(0, 0, 0, 0)
        self._lines.setVerticalSpacing(1)
        files = row(self._save, self._replay, button("&Open…", self._ask_for_file))
        self._own = button("Open a task…", self._ask_for_task)
        tasks = row(self._go, self._own)
        stack(self, group("Training", self.choice, tasks, files, self.pace, self.score))
        for part in (self.pace, self.score):
            part.hide()
        for part in (self._go, self._own, self._save, self._replay):
            part.setEnabled(False)

    @property
    def task(self) -> "str | excavator.AnyTask":
        """A name, or one that was read from a file."""
        return self._tasks[self.choice["task"]]

    @property
    def speed(self) -> float:
        return SPEEDS[self.pace["speed"]]

    @property
    def waiting(self) -> bool:
        """Whether a task is set up, and its clock has yet to run."""
        return self.cab is not None and self.cab.excavator.state().time == 0

    @property
    def unsaved(self) -> bool:
        return not (self._saved or self.waiting)

    def follow(self, cab: "excavator.Cab | None") -> None:
        """A new site, on which the last run is forgotten. With None, it has no task."""
        self.cab, self.journal, self._saved = cab, None, cab is None
        self._show()

    def take(self, journal: "excavator.Journal", name: str) -> None:
        self.cab, self.journal, self._name, self._saved = None, journal, name, True
        self._show()

    def replay(self) -> None:
        self.watched.emit(self.journal, self._name)

    def finish(self, then: Act | None = None) -> None:
        def scored(journal: "excavator.Journal") -> None:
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

    def save(self, then: Act | None = None) -> None:
        """A run that is still going is finished first."""
        if self.cab:
            return self.finish(partial(self.save, then))
        if (journal := self.journal) is None:
            return None

        def saved(path: Path) -> None:
            if self.journal is journal:
                self._saved, self._name = True, path.stem

        def write(path: Path) -> None:
            self._session.saver(journal.save, "Saved the run", partial(saved, path), then)(path)

        name = journal.task.task if journal.task else "run"
        suggested = library.home() / "runs" / time.strftime(f"{name}-%Y%m%d-%H%M%S.hdig")
        return dialogs.save_file(self, "Save the run", suggested, KINDS, write)

    def _ask_for_file(self) -> None:
        def read(path: Path) -> None:
            self._session.compute(
                lambda: excavator.Journal.load(path), lambda run: self.opened.emit(run, path.stem)
            )

        dialogs.open_file(self, "Open a run", KINDS, read, library.home() / "runs")

    def _ask_for_task(self) -> None:
        def add(name: str, task: "excavator.AnyTask") -> None:
            self._tasks[name] = task
            self.choice.offer("task", self._tasks)
            self.choice.choose("task", name)

        def read(path: Path) -> None:
            self._session.compute(lambda: excavator.load_task(path), partial(add, path.name))

        dialogs.open_file(self, "Open a task", "Tasks (*.toml)", read)

    def _show(self) -> None:
        if not self._tasks:
            self._tasks = {task.title: name for name, task in excavator.TASKS.items()}
            self.choice.offer("task", self._tasks)
            self._go.setEnabled(True)
            self._own.setEnabled(True)
        task = excavator.TASKS[self.task] if isinstance(self.task, str) else self.task
        order = "&t".join(task.order.rsplit("t", 1))
        self._go.setText("F&inish and score" if self.cab else order)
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
