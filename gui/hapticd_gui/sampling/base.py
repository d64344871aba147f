"""What sampling a surface and sampling a soil share: plan, run, keep, feel and import."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from hapticd import Soil, Texture
from hapticd.base import library
from hapticd.driver import Profile
from hapticd.servo import Rows
from hapticd_gui import dialogs
from hapticd_gui.background import Newest
from hapticd_gui.forms import Form, FormField
from hapticd_gui.plot import Floats
from hapticd_gui.sampling.fields import NO_CELL, NONE
from hapticd_gui.sampling.reader import KINDS, FileImporter, Values
from hapticd_gui.sampling.views import Cells, SampleFindings, Workspace, newest_pass
from hapticd_gui.session import PanelSession
from hapticd_gui.tab import Tab
from hapticd_gui.widgets import (
    UNDER_TABS,
    Act,
    Banner,
    button,
    column,
    group,
    label,
    row,
    sidebar,
    split,
    tabbed,
)
from hapticd_gui.wording import worded

S = TypeVar("S", Texture, Soil)
P = TypeVar("P")
SENSORS = {"load_cell", "accelerometer"}  # of the specimen's fields, those for any device
STARTING = "Waiting for the service."
NO_SERVICE = "Sampling needs a service. Files can be imported without one."


@dataclass(frozen=True)
class Sampled(Generic[S]):
    sample: S
    name: str
    draw: Act  # its plots, with all that takes time already worked out
    overview: tuple[Cells, Sequence[str], Sequence[str]]  # figures, warnings and notes
    files: Sequence[Path] = ()  # the tables that it was read from


class SamplingTab(Tab, Generic[S, P]):
    """`S` is the sample, and `P` the plan for making one. `plan` and `read` run on a worker."""

    kind: ClassVar[library.Kind]

    def __init__(
        self, session: PanelSession, plots: QWidget, intro: str, *reading: FormField
    ) -> None:
        super().__init__(session)
        self.result: Sampled[S] | None = None
        self.saved, self.fits = True, False
        self.watching: Callable[[Rows], None] | None = None  # draws the pass being made
        self.workspace, self.findings = (
            Workspace(),
            SampleFindings(plots, narrow=self.kind == "soil"),
        )
        self._plan = column(label(intro, wrap=True), (self.workspace, 1), margins=UNDER_TABS)
        self.pages = tabbed({"Plan": self._plan, "Result": self.findings.widget})
        self.problem, self.outline = Banner(), label(wrap=True, faint=True)
        self.start = button("&Start sampling", self._start, primary=True)
        self.feel = button("F&eel it", self._feel)
        self.keep = button("S&ave…", self.save)
        self.open = button("&Import…", self._choose)
        self.reader = FileImporter(session, reading, self.findings.trouble, self._read_again)
        self._read_with: Values = {}  # the options that gave the result
        self._planning = Newest(session)
        self._since = 0.0
        self.take_drops(self._import, several=True)

    def plan(self, profile: Profile, values: Values, drawn: Callable[[Floats], None]) -> P:
        """Give the paths to `drawn`, and only then refuse what the device cannot do."""
        raise NotImplementedError

    def describe(self, plan: P) -> str:
        """Return its outline, and show the values that it uses in the empty fields."""
        raise NotImplementedError

    def run(self, plan: P) -> None:
        raise NotImplementedError

    def read(self, files: Sequence[Path], values: Values, options: Values) -> Sampled[S]:
        raise NotImplementedError

    def lay_out(self, groups: Mapping[str, Sequence[FormField]], *buttons: QWidget) -> None:
        """The sidebar, whose first group holds the specimen, beside the pages."""
        parts = []
        for title, fields in groups.items():
            form = self.forms[f"{self.kind}_{title.lower()}"] = Form(*fields)
            form.updated.connect(self._preview)
            parts.append(group(title, form))
            if title in ("Path", "Arc"):
                form.changed.connect(self._show_plan)
        self.specimen = self.forms[f"{self.kind}_specimen"]
        for signal in (self.session.link_changed, self.session.profile_changed):
            signal.connect(self._preview)
        self.session.job_changed.connect(self.refresh)
        self.session.frame.connect(self._frame)
        keeping = row(self.feel, self.keep, self.open)
        footer = column(self.problem, self.outline, self.start, keeping, *buttons)
        self._sidebar = sidebar(self.reader.widget, *parts, footer=footer, characters=52)
        results = column(self.findings.top, (self.pages, 1))
        self.fill(split(self.kind, (self._sidebar, 0), (results, 1)))

    def in_use(self, **values: float | str | None) -> None:
        """Show what these fields stand for while they are empty."""
        for form in self.forms.values():
            for key in values.keys() & form.fields.keys():
                form.in_use(key, values[key])

    def values(self) -> dict[str, Any]:
        given = {key: value for form in self.forms.values() for key, value in form.values().items()}
        absent = (key for key in (*SENSORS, "actuator") if given.get(key) in (NO_CELL, NONE, ""))
        return given | dict.fromkeys(absent)

    def applies(self, key: str) -> bool:
        """Whether this field of the specimen's is shown."""
        return (key == "label") != self.session.simulated

    @property
    def fast(self) -> bool:
        return self.session.simulated and self.specimen["fast"]

    def refresh(self) -> None:
        session, result = self.session, self.result
        if session.job is None and self.watching:
            self.watching = None
            self._show()
        self.start.setEnabled(session.ready and self.fits)
        self.feel.setEnabled(session.ready and result is not None)
        self.keep.setEnabled(result is not None)
        for reads in (self.open, self.reader.again):
            reads.setEnabled(session.job is None)
        heading = result.name + ("" if self.saved else " (not saved)") if result else None
        heading = session.job if self.watching else heading
        self.findings.heading.setText(heading or f"No {self.kind} yet")

    # Planning and running

    def showEvent(self, event: QShowEvent) -> None:
        self.session.compute(
            lambda: sorted(library.entries("loadcell")),
            lambda cells: self.specimen.offer("load_cell", [NO_CELL, *cells]),
        )
        self._preview()

    def _preview(self, then: Callable[[P], object] | None = None) -> None:
        profile, values = self.session.profile, self.values()
        self._planning.abandon()
        for key in self.specimen.fields.keys() - SENSORS:
            self.specimen.reveal(key, self.applies(key))
        if profile is None:
            self.fits = False
            self.problem.say("")
            self.outline.setText(STARTING if self.session.link == "connecting" else NO_SERVICE)
        self.refresh()
        if profile is None or not (then or self.isVisible()):
            return
        paths = [np.empty(0)]

        def show(error: Exception | None) -> None:
            self.fits = error is None
            self.workspace.lay_out(profile, paths[-1], self.fits)
            self.problem.say(worded(error) if error else "", "warning")
            self.outline.setVisible(self.fits)
            self.refresh()

        def planned(plan: P) -> None:
            show(None)
            self.outline.setText(self.describe(plan))
            if then:
                then(plan)

        self._planning.compute(partial(self.plan, profile, values, paths.append), planned, show)

    def _show_plan(self) -> None:
        if self.pages.currentWidget() is self.findings.widget and not self.watching:
            self.pages.setCurrentWidget(self._plan)

    def _start(self) -> None:
        self.unless_unsaved(lambda: self._preview(self.run))

    def when_clear(self, instruction: str, then: Act) -> None:
        """As `once_clear`, but offer to save a sample that arrived while the question was open."""
        held = self.result
        self.once_clear(
            instruction, lambda: then() if self.result is held else self.unless_unsaved(then)
        )

    def watch(self, draw: Callable[[Rows], None]) -> None:
        """Until the job that has just begun ends, give `draw` the newest pass."""
        recent = self.session.history.last(0.0)
        self.watching, self._since = draw, recent["time"][-1] if len(recent) else 0.0
        self.findings.show([], [], ["The figures follow when it has finished."])
        self.pages.setCurrentWidget(self.findings.widget)
        self.refresh()

    def _frame(self, rows: Rows) -> None:
        if not (self.isVisible() and len(rows)):
            return
        self.workspace.follow(rows)
        if self.watching and rows["mark"].any():
            self.watching(newest_pass(self.session.history.last(rows["time"][-1] - self._since)))

    # The result

    def take(self, result: Sampled[S], *, saved: bool = False) -> None:
        self.result, self.saved = result, saved
        self.reader.abandon()
        self.reader.widget.setVisible(bool(result.files))
        self._show()
        self.pages.setCurrentWidget(self.findings.widget)
        self.refresh()

    def _show(self) -> None:
        if self.result:
            self.result.draw()
            self.findings.show(*self.result.overview)
        else:
            self.findings.clear()

    def unsaved(self) -> str | None:
        return None if self.saved or not self.result else f"The {self.kind} of {self.result.name}"

    def save(self, then: Act | None = None) -> None:
        if (result := self.result) is None:
            return

        def written() -> None:
            self.saved |= self.result is result
            self.session.refresh_library()
            self.refresh()

        write = self.session.saver(result.sample.save, "Saved", written, then)
        suggested = library.free_place(self.kind, result.name)
        dialogs.save_file(self, f"Save the {self.kind}", suggested, "Samples (*.toml)", write)

    def _feel(self) -> None:
        if self.result:
            self.session.feel.emit(self.result.sample, self.result.name)

    # Files

    def can_take_drops(self) -> bool:
        return self.session.job is None

    def _choose(self) -> None:
        dialogs.open_file(self, f"Import a {self.kind}", KINDS, self._import)

    def _import(self, *files: Path) -> None:
        def afresh() -> None:
            self.reader.choose(files, {})
            self._read()

        self.unless_unsaved(afresh)

    def _read_again(self) -> None:
        if self.result and self.result.files == self.reader.files:
            self._read()
        else:
            self.unless_unsaved(self._read)

    def reread(self, result: Sampled[S]) -> None:
        """Read the result's files again, with the options that gave it."""
        self.reader.choose(result.files, self._read_with)
        self._read()

    def _read(self) -> None:
        values, options = self.values(), self.reader.form.values()

        def done(result: Sampled[S]) -> None:
            self._read_with = options
            self.take(result, saved=not result.files)

        self.reader.read(lambda files, given: self.read(files, values, given), done)
        self._sidebar.findChildren(QScrollArea)[0].verticalScrollBar().setValue(0)
