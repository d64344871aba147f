"""The page that measures several specimens, with repeats, and plots them against grit."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from hapticd import Client, Texture, textures
from hapticd.base import Progress
from hapticd_gui import dialogs
from hapticd_gui.forms import Form, Number, TextField
from hapticd_gui.sampling import sweeping
from hapticd_gui.sampling.base import SamplingTab
from hapticd_gui.sampling.fields import PLACING, Numbers
from hapticd_gui.sampling.views import Cells, ScaledImage, page
from hapticd_gui.widgets import UNDER_TABS, Banner, WholeTable, button, column, label, row, stack
from hapticd_gui.wording import worded

# fmt: off
SPECIMENS = TextField(
    "specimens", "Specimens", "sandpaper-p50, sandpaper-p80, sandpaper-p120",
    "With commas between them. A name may hold its grit, or be given one: emery=P80. "
    'Put "quotes" around a path that has a comma, a semicolon or an equals sign.',
)
LISTS = (
    Numbers("speeds", "Speeds (mm/s)", None, "Auto is the Speed.", low=1, high=300, unit="mm/s"),
    Numbers("loads", "Loads (N)", None, "Auto is the Load.", low=0.01, high=50, unit="N"),
)
REPEATS = Number("repeats", "Repeats", 5, "Of every specimen, speed and load.", low=1, high=1000)
# fmt: on
SCALES = tuple(
    replace(each, key=f"maps_{each.key}", label=each.label.replace("Map's", "Maps'"))
    for each in PLACING
    if each.key in textures.OF_A_MAP
)
LABELS = {each.key.removeprefix("maps_"): each.label for each in SCALES}
INTRO = (
    "A sweep strokes each specimen at each speed and load, along the Path on the left, and uses no "
    "load cell or accelerometer. Each run is saved as it is made. To go on with a sweep, or to see "
    "it again, choose its folder."
)


class SweepView(QWidget):
    def __init__(self, tab: SamplingTab[Texture, Any]) -> None:
        super().__init__()
        self._tab, self._session = tab, tab.session
        self.form, self.notice = Form(SPECIMENS, *SCALES, *LISTS, REPEATS), Banner()
        self.picture, self.table = ScaledImage(), WholeTable("Sweep")
        self._caption = label(INTRO, wrap=True, faint=True)  # until there is a result
        self._start = button("Sweep…", self._ask)
        self._results = page(self.picture, self.table)
        self._add = button("Add a height map…", self._ask_for_map)
        self.form.updated.connect(self.refresh)
        about = column(self._caption, None, row(self._add, self._start))
        top = row((self.form, 1), (about, 1))
        stack(self, top, self.notice, (self._results, 1), margins=UNDER_TABS)
        self.picture.take(None)
        self.table.fill([])

    def refresh(self) -> None:
        self._start.setEnabled(self._session.ready)
        self._add.setVisible(self._session.simulated)
        for each in SCALES:
            self.form.reveal(each.key, self._has_maps)

    @property
    def _has_maps(self) -> bool:
        return self._session.simulated and sweeping.has_maps(self.form["specimens"])

    def _ask_for_map(self) -> None:
        def add(path: Path) -> None:
            listed = self.form["specimens"]
            kept = f"{listed}, " if listed and listed != SPECIMENS.default else ""
            self.form.choose("specimens", kept + sweeping.quoted(path))

        dialogs.open_file(self, "A height map to sweep", "All files (*)", add)

    def _ask(self) -> None:
        title = "A new folder for the sweep, or that of one to go on with"
        dialogs.choose_folder(self, title, self._plan)

    def _plan(self, folder: Path) -> None:
        def plan() -> "textures.Sweep":
            for field in LISTS:
                field.check(values)
            assert profile is not None
            return sweeping.planned(folder, profile, values)

        def refused(error: Exception) -> None:
            self.notice.say(worded(error, LABELS), "danger")

        values = self._tab.values() | {each.key: None for each in SCALES if not self._has_maps}
        if profile := self._session.profile:
            self._session.compute(plan, self._go_on, refused)

    def _go_on(self, sweep: "textures.Sweep") -> None:
        """A simulator makes all that is left, and a real device asks before each specimen."""
        visits, fast = sweep.visits(), self._tab.fast
        if not visits:
            self._session.compute(partial(sweeping.reported, sweep), partial(self._show, sweep))
            return

        def work(client: Client, progress: Progress) -> None:
            for visit in visits if sweep.profile.simulated else visits[:1]:
                sweeping.make(sweep, visit, client, fast, progress)

        def begin() -> None:
            if sweep.profile == self._session.profile:  # the question may have stood for long
                self._session.begin("Sweeping", work, lambda _: self._go_on(sweep))

        self.notice.say(f"Finished runs are kept in {sweep.folder}.")
        repeat, name = visits[0]
        lay = f"lay a fresh part of {name} under the strokes, and let go of the stylus."
        self._tab.once_clear(f"Repeat {repeat} of {sweep.repeats}: {lay}", begin)

    def _show(self, sweep: "textures.Sweep", report: tuple[Cells, str, bytes]) -> None:
        table, caption, png = report
        self.picture.take(QImage.fromData(png))
        self.table.fill(table)
        saved = f"The {len(sweep.runs)} runs, the table and the figure as PNG and PDF"
        self._caption.setText(f"{caption} {saved} are in {sweep.folder}.")
        warned = sum(bool(run.warnings) for run in sweep.runs)
        self.notice.say(f"{warned} run(s) have warnings, in runs.csv." * bool(warned), "warning")
