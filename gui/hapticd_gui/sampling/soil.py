"""Sampling a tray of soil."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import hapticd
from hapticd import Client, InputError, Soil, soil
from hapticd.base import Progress
from hapticd.driver import Profile
from hapticd.scene import Known, SoilConditions
from hapticd.servo import Rows
from hapticd_gui.plot import Floats
from hapticd_gui.sampling import fields
from hapticd_gui.sampling.base import Sampled, SamplingTab
from hapticd_gui.sampling.reader import Values, is_saved
from hapticd_gui.sampling.soil_plots import SoilPlots
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import button, row

INTRO = (
    "Press Start sampling to draw the blade through the tray. Or drop files here: tables of cuts, "
    "force traces, penetration curves, or a saved soil."
)


class SoilTab(SamplingTab[Soil, "soil.Series"]):
    kind = "soil"

    def __init__(self, session: PanelSession) -> None:
        self.plots = SoilPlots()
        super().__init__(session, self.plots.widget, INTRO, *fields.SOIL_FILE)
        self.reader.form.labels |= {  # for errors, which name the two choices as options
            "penetration": "“One push down” under Depth and force",
            "no_penetration": "“Level cuts” under Depth and force",
        }
        self.reader.form.loaded.connect(self._show_read)
        self._show_read()
        self._series: soil.Series | None = None  # in a real tray, that of the result
        self.refit = button("Fi&t again", self._refit)
        self.refit.setToolTip("Fit the same cuts with what is now under Known.")
        self.resume = button("&Next cut", lambda: self._ask(self._series) if self._series else None)
        groups = {
            "Specimen": fields.specimen("dry-sand", fields.LOAD_CELL),
            "Cuts": fields.CUTS,
            "Known": fields.KNOWN,
            "Arc": fields.ARC,
        }
        self.lay_out(groups, row(self.refit, self.resume))
        self.in_use(density=1600, repose_deg=34, tool_friction_deg="2/3")
        session.library_changed.connect(
            lambda: self.specimen.offer("specimen", session.library.soils)
        )

    def refresh(self) -> None:
        super().refresh()
        session, result, series = self.session, self.result, self._series
        record = result and result.sample.measurement
        fitted = bool(result and record and (result.files or record.conditions))
        self.refit.setEnabled(session.job is None and fitted)
        self.in_use(surface=SoilConditions().surface if session.simulated else "not known")
        self.in_use(surface_std=0.0 if session.simulated else 0.0005)
        self.resume.setVisible(series is not None and not series.finished)
        self.resume.setEnabled(session.ready and bool(series and series.profile == session.profile))

    def plan(
        self, profile: Profile, values: Values, drawn: Callable[[Floats], None]
    ) -> "soil.Series":
        for field in (fields.DEPTHS, fields.SPEEDS):
            field.check(values)
        if not (profile.simulated or "surface" in values):
            raise InputError(
                "Touch the levelled soil with the blade's edge, and give that z under Surface."
            )
        given = {key: values[key] for key in SoilConditions.model_fields if key in values}
        given["specimen"] = values["specimen" if profile.simulated else "label"] or None
        conditions = SoilConditions(**given, known=Known(**_known(values)))
        centre = values.get("centre_x"), values.get("centre_y")
        conditions, points = soil.planned_arc(profile, conditions, *centre)
        drawn(points[None])
        return soil.Series(profile, conditions)

    def describe(self, plan: "soil.Series") -> str:
        used = plan.conditions
        depths = ", ".join(f"{depth * 1e3:g}" for depth in used.depths or ())
        self.in_use(speeds=", ".join(f"{speed * 1e3:g}" for speed in used.speeds))
        x, y = used.centre or (None, None)
        self.in_use(depths=depths, radius=used.radius, centre_x=x, centre_y=y, rate=used.rate)
        return f"{len(plan.cuts)} cut{'s' * (len(plan.cuts) > 1)}: {depths} mm deep"

    def run(self, plan: "soil.Series") -> None:
        if plan.profile.simulated:
            self._cut(plan, plan.conditions)
        else:
            self._ask(plan)

    def take(self, result: Sampled[Soil], *, saved: bool = False) -> None:
        self._series = None
        super().take(result, saved=saved)
        self._show_read(result.sample)

    def _show_read(self, sample: Soil | None = None) -> None:
        """Show what the files settled, in the fields that say how to read them."""
        form, sizes = self.reader.form, ("width", "height", "thickness")
        if not (record := sample and sample.measurement):
            for key in ("penetration", *sizes):
                form.in_use(key, "from the file")
            return
        traces = record.traces or ()
        pushes = {each.kind == "penetration" for each in traces} or {False}
        form.in_use("penetration", "both" if len(pushes) > 1 else "push" if any(pushes) else "cuts")
        tools = (*record.runs, *(each.tool for each in traces))
        for key in sizes:
            used = {getattr(each, key, None) for each in tools} - {None}
            form.in_use(key, "each its own" if len(used) > 1 else next(iter(used), "not used"))

    def read(self, files: Sequence[Path], values: Values, options: Values) -> Sampled[Soil]:
        if len(files) > 1 and any(map(is_saved, files)):
            raise InputError(f"These {len(files)} files are not one soil. Drop one.")
        if is_saved(files[0]):
            return self._result(Soil.load(files[0]), files[0].stem)
        fields.BIN.check(options)
        given = {**options, "penetration": fields.PENETRATION[options["penetration"]]}
        for key in given.keys() & {"path", "tare"}:
            given[key] = files[0].parent / Path(given[key]).expanduser()
        fitted = hapticd.fit_soil(*files, **given, **_known(values))
        return self._result(fitted, files[0].stem, files)

    def _ask(self, series: "soil.Series") -> None:
        done = len(series.runs)

        def go() -> None:
            if len(series.runs) == done:  # the same question may have been open twice
                self._cut(series, series.next_cut())

        self.when_clear(series.instruction(), go)

    def _cut(self, series: "soil.Series", conditions: SoilConditions) -> None:
        name, fast = conditions.specimen or "a tray", self.fast

        def work(client: Client, progress: Progress) -> Sampled[Soil]:
            given = conditions.plain()
            series.add(client.perform("soil", fast=fast, confirm=True, progress=progress, **given))
            return self._result(series.fit(), name)

        def done(result: Sampled[Soil]) -> None:
            self._continue(series, result)
            if not series.finished:
                self._ask(series)

        def live(rows: Rows) -> None:
            self.plots.live(*soil.draft_so_far(conditions, rows), in_air=rows["mark"][0] < 0)

        self.session.begin(f"Sampling {name}", work, done)
        if not fast:
            self.plots.begin(self.session.simulated)
            if not series.runs:
                self.plots.fit.clear()
            self.watch(live)

    def _continue(self, series: "soil.Series | None", result: Sampled[Soil]) -> None:
        self.take(result)
        self._series = series
        self.refresh()

    def _refit(self) -> None:
        if (result := self.result) is None or result.sample.measurement is None:
            return
        if result.files:
            self.reread(result)
            return
        series, known = self._series, Known(**_known(self.values()))

        def work() -> Sampled[Soil]:
            if series:
                series.conditions = series.conditions.replace(known=known)
            return self._result(soil.refit(result.sample, known), result.name)

        self.session.compute(
            work, lambda new: self._continue(series, new) if self.result is result else None
        )

    def _result(self, sample: Soil, name: str, files: Sequence[Path] = ()) -> Sampled[Soil]:
        return Sampled(sample, name, self.plots.prepare(sample), soil.soil_overview(sample), files)


def _known(values: Values) -> dict[str, Any]:
    return {key: values[key] for key in Known.model_fields if key in values}
