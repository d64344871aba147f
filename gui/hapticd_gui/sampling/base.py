"""What sampling a surface and sampling a soil share: plan, run, keep, feel and import."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from hapticd.errors import HapticError, InputError
from hapticd.rows import Rows
from hapticd.scene import library
from hapticd.scene.profile import Profile
from hapticd.scene.soil import Soil
from hapticd.scene.texture import Texture
from hapticd_gui import dialogs
from hapticd_gui.forms import Field, Form
from hapticd_gui.plot import Floats
from hapticd_gui.sampling.reader import KINDS, Reader, Values, caught, is_saved
from hapticd_gui.sampling.views import Findings, Workspace, newest_pass
from hapticd_gui.sampling.wording import in_fields, in_millimetres
from hapticd_gui.session import Session
from hapticd_gui.tab import Tab
from hapticd_gui.widgets import Notice, button, column, group, label, row, sidebar

S = TypeVar("S", Texture, Soil)
P = TypeVar("P")


@dataclass(frozen=True)
class Result(Generic[S]):
    sample: S
    name: str
    show: Callable[[], None]  # draws it, with all that takes time already worked out
    files: Sequence[Path] = ()  # the tables that it was read from


def free_place(kind: library.Kind, name: str) -> Path:
    """In the user's library, where it replaces nothing and hides no shipped sample."""
    stem, taken = library.slug(name)[:80], library.entries(kind)
    names = stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2))
    free = next(each for each in names if each not in taken)
    return library.folder_of(kind, library.home()) / f"{free}.toml"


class SamplingTab(Tab, Generic[S, P]):
    """`S` is the sample, and `P` the plan for making one. `plan` and `read` run on a worker."""

    kind: ClassVar[library.Kind]

    def __init__(self, session: Session, empty: str, *reading: Field) -> None:
        super().__init__(session)
        self.result: Result[S] | None = None
        self.saved, self.fits = True, False
        self.watching: Callable[[Rows], None] | None = None  # draws the pass being made
        self.workspace, self.findings = Workspace(), Findings(empty)
        self.problem, self.outline = Notice(), label(wrap=True, faint=True)
        self.start = button("&Start sampling", self._start, primary=True)
        self.feel = button("F&eel it", self._feel)
        self.keep = button("S&ave…", self.save)
        self.open = button("&Import…", self._choose)
        self.reader = Reader(session, reading, self.findings.trouble, self._read_again)
        self._read_with: Values = {}  # the options that gave the result
        self._plans = 0  # so that only the newest is used
        self._since = 0.0
        self.take_drops(self._import, several=True)

    def plan(self, profile: Profile, values: Values, drawn: Callable[[Floats], None]) -> P:
        """Give the paths to `drawn`, and only then refuse what the device cannot do."""
        raise NotImplementedError

    def describe(self, plan: P) -> str:
        raise NotImplementedError

    def run(self, plan: P) -> None:
        raise NotImplementedError

    def read(self, files: Sequence[Path], values: Values, options: Values) -> Result[S]:
        raise NotImplementedError

    def controls(self, groups: Mapping[str, Sequence[Field]], *buttons: QWidget) -> QWidget:
        """The sidebar. Its first group holds the specimen."""
        parts = []
        for title, fields in groups.items():
            form = self.forms[f"{self.kind}_{title.lower()}"] = Form(*fields)
            form.changed.connect(lambda _: self._preview())
            form.loaded.connect(self._preview)
            parts.append(group(title, form))
        self.specimen = self.forms[f"{self.kind}_specimen"]
        for signal in (self.session.link_changed, self.session.profile_changed):
            signal.connect(self._preview)
        self.session.job_changed.connect(self.refresh)
        self.session.frame.connect(self._frame)
        keeping = row(self.feel, self.keep, self.open)
        footer = column(self.problem, self.outline, self.start, keeping, *buttons)
        self._sidebar = sidebar(self.reader.widget, *parts, footer=footer)
        return self._sidebar

    def values(self) -> dict[str, Any]:
        return {key: value for form in self.forms.values() for key, value in form.values().items()}

    @property
    def simulated(self) -> bool:
        return self.session.profile is not None and self.session.profile.simulated

    @property
    def fast(self) -> bool:
        return self.simulated and self.specimen["fast"]

    def refresh(self) -> None:
        session, result = self.session, self.result
        if session.job is None and self.watching:
            self.watching = None
            (result.show if result else self.findings.clear)()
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
        self._preview()

    def _preview(self, then: Callable[[P], object] | None = None) -> None:
        profile, values = self.session.profile, self.values()
        self._plans = number = self._plans + 1
        for key in self.specimen.fields:
            self.specimen.reveal(key, (key == "label") != self.simulated)
        if profile is None:
            self.fits = False
            self.problem.say("")
            self.outline.setText("Sampling needs a service. Files can be imported without one.")
        self.refresh()
        if profile is None or not (then or self.isVisible()):
            return
        paths = [np.empty(0)]

        def planned(plan: P | HapticError) -> None:
            if number != self._plans:
                return
            self.fits = not isinstance(plan, HapticError)
            self.workspace.lay_out(profile, paths[-1], self.fits)
            self.problem.say("" if self.fits else in_millimetres(in_fields(str(plan))), "warning")
            self.outline.setVisible(self.fits)
            self.refresh()
            if not isinstance(plan, HapticError):
                self.outline.setText(self.describe(plan))
                if then:
                    then(plan)

        self.session.compute(partial(caught, self.plan, profile, values, paths.append), planned)

    def _start(self) -> None:
        self.unless_unsaved(lambda: self._preview(self.run))

    def when_clear(self, instruction: str, then: Callable[[], object]) -> None:
        """As `once_clear`. A sample that arrives while the question is open is not to be lost."""
        held = self.result
        self.once_clear(
            instruction, lambda: then() if self.result is held else self.unless_unsaved(then)
        )

    def watch(self, draw: Callable[[Rows], None]) -> None:
        """Until the job that has just begun ends, give `draw` the newest pass."""
        recent = self.session.history.last(0.0)
        self.watching, self._since = draw, recent["time"][-1] if len(recent) else 0.0
        self.findings.show([], [], ["The figures follow when it has finished."])
        self.refresh()

    def _frame(self, rows: Rows) -> None:
        if not (self.isVisible() and len(rows)):
            return
        self.workspace.follow(rows)
        if self.watching and rows["mark"].any():
            self.watching(newest_pass(self.session.history.last(rows["time"][-1] - self._since)))

    # The result

    def take(self, result: Result[S], *, saved: bool = False) -> None:
        self.result, self.saved = result, saved
        self.reader.abandon()
        self.reader.widget.setVisible(bool(result.files))
        result.show()
        self.refresh()

    def unsaved(self) -> str | None:
        return None if self.saved or not self.result else f"The {self.kind} of {self.result.name}"

    def save(self, then: Callable[[], object] | None = None) -> None:
        if (result := self.result) is None:
            return

        def written(path: Path) -> None:
            self.saved |= self.result is result
            self.session.log(f"Saved {path}")
            self.session.refresh_library()
            self.refresh()
            if then:
                then()

        def write(path: Path) -> None:
            work = partial(result.sample.save, path, overwrite=True)
            self.session.compute(work, lambda _: written(path))

        suggested = free_place(self.kind, result.name)
        dialogs.save_file(self, f"Save the {self.kind}", suggested, "Samples (*.toml)", write)

    def _feel(self) -> None:
        if self.result:
            self.session.feel.emit(self.result.sample, self.result.name)

    # Files

    def can_take_drops(self) -> bool:
        return self.session.job is None

    def _choose(self) -> None:
        dialogs.open_file(self, f"Import a {self.kind}", Path.cwd(), KINDS, self._import)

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

    def reread(self, result: Result[S]) -> None:
        """Its own tables, as they were read."""
        self.reader.choose(result.files, self._read_with)
        self._read()

    def _read(self) -> None:
        values, options = self.values(), self.reader.form.values()

        def work(files: Sequence[Path], given: Values) -> Result[S]:
            if len(files) > 1 and (self.kind != "soil" or any(map(is_saved, files))):
                raise InputError(f"These {len(files)} files are not one {self.kind}. Drop one.")
            return self.read(files, values, given)

        def done(result: Result[S]) -> None:
            self._read_with = options
            self.take(result, saved=not result.files)

        self.reader.read(work, done)
        for part in (self._sidebar, self.findings.widget):
            part.findChildren(QScrollArea)[0].verticalScrollBar().setValue(0)
