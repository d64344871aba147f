"""Sampling a surface: the thesis's Sampling Control window."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hapticd.client import Client
from hapticd.progress import Progress
from hapticd.scene.measurement import Conditions
from hapticd.scene.profile import Profile
from hapticd.scene.texture import Texture
from hapticd_gui.plot import Floats
from hapticd_gui.sampling import fields, importing
from hapticd_gui.sampling.base import Result, SamplingTab
from hapticd_gui.sampling.reader import Values, is_saved
from hapticd_gui.sampling.texture_plots import TexturePlots
from hapticd_gui.session import Session
from hapticd_gui.widgets import button, split

if TYPE_CHECKING:
    from hapticd.jobs.sampling.strokes import Setup

EMPTY = (
    "Press Start sampling to stroke the specimen. Or drop a file here: a force log, "
    "a profilometer's trace, a height map or a saved texture."
)
FITTED = (
    "Measured is the surface as this probe saw it. Rendered is what makes a texture read the same."
)


class TextureTab(SamplingTab[Texture, "Setup"]):
    kind = "texture"

    def __init__(self, session: Session) -> None:
        super().__init__(session, EMPTY, *importing.FIELDS)
        self.plots = TexturePlots()
        self.compare = button("Real &beside virtual", self._compare)
        self.compare.setToolTip("Stroke the rendered texture as the specimen was stroked.")
        groups = {
            "Specimen": fields.specimen("sandpaper-p50"),
            "Stroke": fields.STROKE,
            "Path": fields.PATH,
            "Record": fields.RECORD,
        }
        below = split("texture-findings", (self.workspace, 1), (self.findings.widget, 2))
        results = split("texture-results", (self.plots, 3), (below, 2), vertical=True)
        self.fill(split("texture", (self.controls(groups, self.compare), 0), (results, 1)))
        self._offered = False

    def refresh(self) -> None:
        super().refresh()
        measured = self.result is not None and self.result.sample.measurement is not None
        self.compare.setEnabled(self.session.ready and measured)
        if self.simulated and self.isVisible() and not self._offered:
            self._offered = True
            self.session.compute(_specimens, partial(self.specimen.offer, "specimen"))

    def plan(self, profile: Profile, values: Values, drawn: Callable[[Floats], None]) -> "Setup":
        from hapticd.jobs.sampling.course import Course
        from hapticd.jobs.sampling.strokes import Setup

        conditions = _conditions(values)
        drawn(Course(conditions, profile.load, profile.probe_stiffness).lines())
        return Setup.of(profile, conditions)

    def describe(self, plan: "Setup") -> str:
        return (
            f"{plan.conditions.strokes} × {plan.length * 1e3:.4g} mm at {plan.load:g} N "
            f"and {plan.rate:,.0f} Hz"
        )

    def run(self, plan: "Setup") -> None:
        name = self.specimen["specimen" if self.simulated else "label"] or "a surface"
        fast = self.fast

        def work(client: Client, progress: Progress) -> Result[Texture]:
            given = dict(plan.conditions)
            texture = client.sample(name, fast=fast, confirm=True, progress=progress, **given)
            return self._result(texture, name, client.profile)

        def begin() -> None:
            self.session.begin(f"Sampling {name}", work, self.take)
            if not fast:
                self._follow(plan, virtual=False)

        self.when_clear("Lay the specimen under the strokes, and let go of the stylus:", begin)

    def read(self, files: Sequence[Path], values: Values, options: Values) -> Result[Texture]:
        texture, path = importing.read_texture(files, options), files[0]
        if is_saved(path):
            return self._result(texture, path.stem, self.session.profile)
        return self._result(texture, path.stem, None, files)

    def _result(
        self, texture: Texture, name: str, profile: Profile | None, files: Sequence[Path] = ()
    ) -> Result[Texture]:
        from hapticd.jobs.sampling.summary import rows
        from hapticd.jobs.traces import traces_of

        record, (traces, step) = texture.measurement, traces_of(texture, profile)
        draw = self.plots.prepare(traces, [], step, (bool(record and record.simulated), False))
        notes = importing.provenance(texture)
        if record and record.fitted:
            notes.append(FITTED)
        if record and not traces:
            notes.append("Its raw data is not beside it, so there are no traces.")

        def show() -> None:
            draw()
            self.findings.show(rows(texture), record.warnings if record else (), notes)

        return Result(texture, name, show, files)

    def _follow(self, plan: "Setup", *, virtual: bool) -> None:
        course, live = plan.course, partial(self.plots.live, length=plan.length, virtual=virtual)
        self.plots.begin(self.simulated, virtual=virtual)
        self.watch(lambda rows: live(course.so_far(rows)) if rows["mark"][0] > 0 else None)

    def _compare(self) -> None:
        result, profile, values, fast = self.result, self.session.profile, self.values(), self.fast
        if result is None or profile is None or (record := result.sample.measurement) is None:
            return

        def planned() -> "Setup":
            from hapticd.jobs.sampling.strokes import Setup

            return Setup.of(profile, record.conditions or _conditions(values))

        def work(plan: "Setup", client: Client, progress: Progress) -> Callable[[], None]:
            from hapticd.jobs.sampling.closure import closes, closure_rows
            from hapticd.jobs.traces import traces_of

            bare, given = result.sample.replace(measurement=None), dict(plan.conditions)
            again = client.sample(virtual=bare, fast=fast, confirm=True, progress=progress, **given)
            assert again.measurement is not None
            seen, (virtual, step) = again.measurement.measured, traces_of(again, profile)
            real, simulated = traces_of(result.sample, profile)[0], profile.simulated
            draw = self.plots.prepare(real, virtual, step, (record.simulated, simulated))
            table, alike = (
                closure_rows(record, {"Rendered, as stroked": seen}),
                closes(record, seen),
            )
            verdict = (
                f"On {profile.name}{' (simulated)' * simulated}, the rendered texture "
                f"{'reads' if alike else 'does not read'} as the specimen did."
            )
            if not record.fitted:
                verdict += " It holds the measured figures, and was not fitted to this device."

            def show() -> None:
                if self.result is result:
                    draw()
                    self.findings.closure.fill(table)
                    self.findings.verdict.say(verdict, "good" if alike else "warning")

            return show

        def begin(plan: "Setup") -> None:
            self.session.begin("Stroking the rendered texture", partial(work, plan), lambda f: f())
            if not fast:
                self._follow(plan, virtual=True)

        instruction = "Take the specimen away, and let go of the stylus:"
        self.session.compute(
            planned, lambda plan: self.once_clear(instruction, lambda: begin(plan))
        )


def _conditions(values: Values) -> Conditions:
    ends = {end: (values[f"{end}_x"], values[f"{end}_y"]) for end in ("start", "end")}
    return Conditions(
        **{k: v for k, v in {**values, **ends}.items() if k in Conditions.model_fields}
    )


def _specimens() -> list[str]:
    from hapticd.servo.driver import plugin

    return list(plugin("sim").specimens)
