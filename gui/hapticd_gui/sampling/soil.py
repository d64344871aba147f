"""Sampling a tray of soil."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hapticd.client import Client
from hapticd.errors import InputError
from hapticd.progress import Progress
from hapticd.rows import Rows
from hapticd.scene.profile import Profile
from hapticd.scene.soil import Soil
from hapticd.scene.soil_measurement import Known, SoilConditions
from hapticd_gui.forms import Number
from hapticd_gui.plot import Floats
from hapticd_gui.sampling import fields
from hapticd_gui.sampling.base import Result, SamplingTab
from hapticd_gui.sampling.reader import Values, is_saved
from hapticd_gui.sampling.soil_plots import SoilPlots
from hapticd_gui.sampling.wording import in_millimetres
from hapticd_gui.session import Session
from hapticd_gui.widgets import button, row, split

if TYPE_CHECKING:
    from hapticd.jobs.soil.series import Series

EMPTY = (
    "Press Start sampling to draw the blade through the tray. Or drop files here: tables of cuts, "
    "or a saved soil."
)


class SoilTab(SamplingTab[Soil, "Series"]):
    kind = "soil"

    def __init__(self, session: Session) -> None:
        super().__init__(session, EMPTY, *fields.SOIL_FILE)
        self.plots = SoilPlots()
        self._series: Series | None = None  # in a real tray, that of the result
        self.refit = button("Fi&t again", self._refit)
        self.refit.setToolTip("Fit the same cuts with what is now under Known.")
        self.resume = button("&Next cut", lambda: self._ask(self._series) if self._series else None)
        groups = {
            "Specimen": fields.specimen("dry-sand"),
            "Cuts": fields.CUTS,
            "Known": fields.KNOWN,
            "Arc": fields.ARC,
        }
        controls = self.controls(groups, row(self.refit, self.resume))
        below = split("soil-findings", (self.workspace, 1), (self.findings.widget, 2))
        results = split("soil-results", (self.plots.widget, 5), (below, 4), vertical=True)
        self.fill(split("soil", (controls, 0), (results, 1)))
        session.library_changed.connect(
            lambda: self.specimen.offer("specimen", session.library.soils)
        )

    def refresh(self) -> None:
        super().refresh()
        session, result, series = self.session, self.result, self._series
        record = result and result.sample.measurement
        fitted = bool(result and record and (result.files or record.conditions))
        self.refit.setEnabled(session.job is None and fitted)
        self.resume.setVisible(series is not None and not series.finished)
        self.resume.setEnabled(session.ready and bool(series and series.profile == session.profile))

    def plan(self, profile: Profile, values: Values, drawn: Callable[[Floats], None]) -> "Series":
        from hapticd.jobs.soil.sampling import arc_points, placed
        from hapticd.jobs.soil.series import Series

        for field in fields.CUTS:
            if (
                isinstance(field, Number)
                and field.key in values
                and field.allowed(values[field.key])
            ):
                raise InputError(f"{field.label}: give each from {field.low:g} to {field.high:g}.")
        given = {key: values[key] for key in SoilConditions.model_fields if key in values}
        given["specimen"] = values["specimen" if profile.simulated else "label"] or None
        conditions = SoilConditions(**given, known=Known(**_known(values)))
        x, y = placed(profile, conditions).centre or (0.0, 0.0)
        centre = values.get("centre_x", x), values.get("centre_y", y)
        conditions = placed(profile, conditions.replace(centre=centre))
        drawn(arc_points(conditions)[None])
        return Series(profile, conditions)

    def describe(self, plan: "Series") -> str:
        depths = ", ".join(f"{depth * 1e3:g}" for depth in plan.conditions.depths or ())
        return f"{len(plan.cuts)} cut{'s' * (len(plan.cuts) > 1)}: {depths} mm deep"

    def run(self, plan: "Series") -> None:
        if plan.profile.simulated:
            self._cut(plan, plan.conditions)
        else:
            self._ask(plan)

    def take(self, result: Result[Soil], *, saved: bool = False) -> None:
        self._series = None
        super().take(result, saved=saved)

    def read(self, files: Sequence[Path], values: Values, options: Values) -> Result[Soil]:
        from hapticd.jobs.soil.importing import fit_soil

        if is_saved(files[0]):
            return self._result(Soil.load(files[0]), files[0].stem)
        return self._result(fit_soil(*files, **options, **_known(values)), files[0].stem, files)

    def _ask(self, series: "Series") -> None:
        done = len(series.runs)

        def go() -> None:
            if len(series.runs) == done:  # the same question may have been open twice
                self._cut(series, series.next_cut())

        self.when_clear(in_millimetres(series.instruction()), go)

    def _cut(self, series: "Series", conditions: SoilConditions) -> None:
        from hapticd.jobs.soil.sampling import draft_so_far  # the plan has brought it in

        name, fast = conditions.specimen or "a tray", self.fast

        def work(client: Client, progress: Progress) -> Result[Soil]:
            given = conditions.plain()
            series.add(client.perform("soil", fast=fast, confirm=True, progress=progress, **given))
            return self._result(series.fit(), name)

        def done(result: Result[Soil]) -> None:
            self._continue(series, result)
            if not series.finished:
                self._ask(series)

        def live(rows: Rows) -> None:
            self.plots.live(*draft_so_far(conditions, rows), in_air=rows["mark"][0] < 0)

        self.session.begin(f"Sampling {name}", work, done)
        if not fast:
            self.plots.begin(self.simulated)
            if not series.runs:
                self.plots.fit.clear()
            self.watch(live)

    def _continue(self, series: "Series | None", result: Result[Soil]) -> None:
        self.take(result)
        self._series = series
        self.refresh()

    def _refit(self) -> None:
        if (result := self.result) is None or (record := result.sample.measurement) is None:
            return
        if result.files:
            self.reread(result)
            return
        series, known = self._series, Known(**_known(self.values()))

        def work() -> Result[Soil]:
            from hapticd.jobs.soil.sampling import fit_sampled

            assert record.conditions is not None
            conditions = record.conditions.replace(known=known)
            if series:
                series.conditions = series.conditions.replace(known=known)
            fit = partial(fit_sampled, simulated=record.simulated)
            return self._result(
                fit(list(record.runs), conditions, record.device or ""), result.name
            )

        self.session.compute(
            work, lambda new: self._continue(series, new) if self.result is result else None
        )

    def _result(self, soil: Soil, name: str, files: Sequence[Path] = ()) -> Result[Soil]:
        from hapticd.jobs.soil.summary import remarks, rows

        record, draw = soil.measurement, self.plots.prepare(soil)
        notes = [soil.description, *(remarks(record) if record else ())]

        def show() -> None:
            draw()
            self.findings.show(rows(soil), record.warnings if record else (), notes)

        return Result(soil, name, show, files)


def _known(values: Values) -> dict[str, Any]:
    return {key: values[key] for key in Known.model_fields if key in values}
