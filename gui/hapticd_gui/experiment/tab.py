"""The Experiment tab: from a protocol, through its participants, to the results."""

import os
from pathlib import Path

from PySide6.QtGui import QShowEvent

from hapticd import InputError
from hapticd.base import library
from hapticd_gui import dialogs
from hapticd_gui.experiment.conductor import Conductor
from hapticd_gui.experiment.editor import Editor
from hapticd_gui.experiment.fitting import Fitting
from hapticd_gui.experiment.results import Results
from hapticd_gui.experiment.study import StudyView
from hapticd_gui.forms import Choice, Form, Number, Switch, TextField
from hapticd_gui.session import PanelSession
from hapticd_gui.tab import Tab
from hapticd_gui.widgets import Act, button, group, row, sidebar, split, tabbed

OWN = "The folder's own"


class ExperimentTab(Tab):
    def __init__(self, session: PanelSession) -> None:
        super().__init__(session)
        self.study, self.results = StudyView(session), Results(session)
        self.conductor = conductor = Conductor(session, self.study, lambda: self.results.busy)
        self.sitting, self.editor = conductor.sitting, Editor(session, self.open)
        self.place = Form(
            Choice("protocol", "Protocol", "", "A shipped one, or one in your library."),
            TextField("folder", "Folder", "", "For all the participants of one protocol."),
            Switch(
                "share",
                "Let other accounts read it",
                False,
                "The study from its next run on, and its exports and reports.",
            ),
        )
        self.place.widgets["folder"].setMaxLength(4096)
        self.place.widgets["protocol"].setPlaceholderText("Choose one")
        observers = Form(Number("observers", "Simulated observers", 8, low=1, high=999))
        self.forms = {"experiment": conductor.settings, "pilot": observers}
        self._pilot = button("Pi&lot", lambda: self._try(observers["observers"]))
        self._uses = (
            button("&Analyse", self._analyse),
            button("Export CSV…", lambda: self._export(bids=False)),
            button("Export BIDS…", lambda: self._export(bids=True)),
        )
        files = row(
            button("&Open a protocol…", self._ask_for_protocol),
            button("Choose a folder…", self._ask_for_folder),
        )
        self._choices = group("Study", self.place, files, button("Edit the protocol", self._edit))
        pages = {"Study": self.study, "Editor": self.editor, "Run": conductor.desk}
        self.fitting = Fitting(session)
        self.pages = tabbed(pages | {"Results": self.results, "Fit a table": self.fitting})
        controls = sidebar(
            self._choices,
            group("Participant", conductor.setup),
            group("Results", observers, row(self._pilot, self._uses[0]), row(*self._uses[1:])),
            footer=conductor,
            characters=50,
        )
        self.fill(split("experiment", (controls, 0), (self.pages, 1)))
        self.take_drops(self._dropped)
        self.place.changed.connect(self._chosen)
        self.study.changed.connect(self._show_place)
        self.sitting.admitted.connect(lambda _: self.pages.setCurrentWidget(conductor.desk))
        self.results.changed.connect(conductor.enable)
        for signal in (self.study.changed, self.sitting.changed, self.results.changed):
            signal.connect(self._enable)
        self._enable()

    @property
    def _folder(self) -> Path:
        return self.study.folder.path if self.study.folder else Path.cwd()

    def unsaved(self) -> str | None:
        return "The edited protocol" if self.editor.modified else None

    def save(self, then: Act | None = None) -> None:
        self.editor.save_as(then)

    def showEvent(self, event: QShowEvent) -> None:
        self.session.compute(lambda: sorted(library.entries("experiment")), self._stock)
        self.study.refresh()
        self.study.check()

    def _stock(self, names: list[str]) -> None:
        self.place.offer("protocol", names)

    def _show_place(self) -> None:
        if plan := self.study.plan:
            self.place.fill({"protocol": plan.source or OWN})
        if self.study.folder and not self.place.widgets["folder"].isModified():
            self.place.fill({"folder": str(self._folder)})

    def _enable(self) -> None:
        """Work on the data would take time from a run, so the two take turns."""
        free, folder = not (self.sitting.on or self.results.busy), self.study.folder
        self._choices.setEnabled(not self.sitting.on)
        self.editor.setEnabled(not self.sitting.on)
        self.fitting.setEnabled(not self.sitting.on)
        self.study.repair.setEnabled(free)
        self.results.report.setEnabled(free)
        self._pilot.setEnabled(free and self.study.plan is not None)
        for each in self._uses:
            each.setEnabled(free and bool(folder and folder.participants))

    # Choosing

    def _chosen(self, key: str) -> None:
        text, field = self.place[key], self.place.widgets["folder"]
        if key == "protocol" and text != OWN:
            self._use_protocol(text)
        elif key == "protocol":
            self.study.choose_folder(self._folder)
        elif key == "share":
            self.study.share = self.results.share = self.fitting.share = self.place[key]
        elif field.isModified():
            field.setModified(False)
            if text:
                home = os.path.expanduser(text)  # noqa: PTH111 (it never raises)
                self.study.choose_folder(Path(home))
        self._show_place()  # what is in use, until the new one has been read

    def _use_protocol(self, source: str | Path) -> None:
        self.pages.setCurrentWidget(self.study)
        self.editor.follow(source)  # even if it is faulty, which the editor can mend
        self.study.choose_protocol(source)

    def _edit(self) -> None:
        if (plan := self.study.plan) and not plan.source:
            fixed = "A study that has begun keeps its own protocol, so the editor shows another."
            self.session.report(InputError(fixed))
        if self.editor.elsewhere:
            self.unless_unsaved(self.editor.edit)
        self.pages.setCurrentWidget(self.editor)

    def _ask_for_protocol(self) -> None:
        dialogs.open_file(self, "Open a protocol", "Protocols (*.toml)", self.open)

    def _ask_for_folder(self) -> None:
        dialogs.choose_folder(self, "The study's folder", self.open, self._folder.parent)

    def _dropped(self, path: Path) -> None:
        if self.sitting.on or path.is_dir() or path.suffix.lower() == ".toml":
            self.open(path)
        else:
            self.pages.setCurrentWidget(self.fitting)
            self.fitting.open(path)

    def open(self, path: Path) -> None:
        """A protocol, or a study's folder."""
        if self.sitting.on:
            self.session.report(InputError("Pause the run before you choose another study."))
        elif path.is_dir():
            self.pages.setCurrentWidget(self.study)
            self.study.choose_folder(path)
        else:
            self._use_protocol(path)

    # Results

    def _try(self, observers: int) -> None:
        if self.study.plan:
            self.pages.setCurrentWidget(self.results)
            self.results.pilot(self.study.plan.protocol, observers)

    def _analyse(self) -> None:
        self.pages.setCurrentWidget(self.results)
        self.results.analyse(self._folder)

    def _export(self, *, bids: bool) -> None:
        self.pages.setCurrentWidget(self.results)
        self.results.export(self._folder, bids=bids)
