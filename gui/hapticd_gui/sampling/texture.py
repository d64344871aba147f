"""Sampling a surface: the thesis's Sampling Control window."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QShowEvent

from hapticd import Client, Texture, textures
from hapticd.base import Progress, library
from hapticd.driver import Profile
from hapticd.servo import Rows
from hapticd_gui.forms import AUTO, Form
from hapticd_gui.plot import Floats
from hapticd_gui.sampling import fields, importing, specimens
from hapticd_gui.sampling.base import Sampled, SamplingTab
from hapticd_gui.sampling.hand_view import HandView
from hapticd_gui.sampling.reader import Values, is_saved
from hapticd_gui.sampling.sweep_view import SweepView
from hapticd_gui.sampling.texture_plots import TexturePlots
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import button, row

INTRO = (
    "Press Start sampling to stroke the specimen along these lines. Or drop a file here: a log of "
    "force or acceleration, a ROS bag, a profile, a height map or a saved texture."
)
FITTED = (
    "Measured is the surface as this probe saw it. Rendered is what makes a texture read the same."
)


class TextureTab(SamplingTab[Texture, "textures.Setup"]):
    kind = "texture"

    def __init__(self, session: PanelSession) -> None:
        plots = TexturePlots()
        super().__init__(session, plots, INTRO, *importing.FIELDS)
        self.plots, self.hand, self.sweep = plots, HandView(self), SweepView(self)
        self.pages.addTab(self.hand, "In a hand")
        self.pages.addTab(self.sweep, "Sweep")
        self._map = button("Height &map…", self._ask_for_map)
        self._map.setToolTip("Lay a height map of your own under the simulated probe.")
        self.compare = button("Real &beside virtual", self._compare)
        self.compare.setToolTip("Compare the two in a hand, and in the device's own strokes.")
        groups = {
            "Specimen": fields.specimen(
                "sandpaper-p50", fields.LOAD_CELL, fields.ACCELEROMETER, *fields.PLACING
            ),
            "Stroke": (*fields.STROKE, *fields.ALSO),
            "Path": fields.PATH,
            "Record": fields.RECORD,
        }
        self.lay_out(groups, row(self.compare, self._map))
        self.forms |= {"texture_hand": self.hand.form, "texture_sweep": self.sweep.form}
        session.profile_changed.connect(self._offer_sensors)
        self._offered = False

    def refresh(self) -> None:
        super().refresh()
        measured = self.result is not None and self.result.sample.measurement is not None
        self.compare.setEnabled(self.session.ready and measured)
        self._map.setVisible(self.session.simulated)
        self.hand.refresh()
        self.sweep.refresh()
        if self.session.simulated and self.isVisible() and not self._offered:
            self._offered = True
            offer = partial(self.specimen.offer, "specimen")
            self.session.compute(specimens.simulated, offer)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._offer_sensors()

    def _offer_sensors(self) -> None:
        def offer(kind: library.Kind, form: Form) -> None:
            self.session.compute(
                lambda: ["sim"] if self.session.simulated else sorted(library.entries(kind)),
                lambda names: form.offer(kind, [fields.NONE, *names]),
            )

        offer("accelerometer", self.specimen)
        offer("actuator", self.hand.form)

    def _ask_for_map(self) -> None:
        self.specimen.browse("specimen", "A height map to stroke", "All files (*)")

    def applies(self, key: str) -> bool:
        of_map = key in textures.OF_A_MAP
        return super().applies(key) and (not of_map or specimens.is_map(self.specimen["specimen"]))

    def plan(
        self, profile: Profile, values: Values, drawn: Callable[[Floats], None]
    ) -> "textures.Setup":
        conditions = specimens.conditions(values, profile)
        drawn(textures.Course(conditions, profile.load, profile.probe_stiffness).lines())
        setup = textures.Setup.anew(profile, conditions)
        drawn(np.concatenate([leg.lines() for leg in setup.course.legs()]))
        return setup

    def describe(self, plan: "textures.Setup") -> str:
        x, y = plan.conditions.tilt_deg or textures.USUAL_TILT
        self.in_use(load=plan.load, damping=plan.damping, rate=plan.rate, tilt_x=x, tilt_y=y)
        self.in_use(speeds=f"{plan.conditions.speed * 1e3:g}", loads=f"{plan.load:g}")
        also, chosen = plan.conditions.also or (), self.values()["model"]
        self.in_use(
            also_speeds=", ".join(f"{speed * 1e3:g}" for speed, _ in also) or "no more",
            also_loads=", ".join(f"{load:g}" for _, load in also) or "no more",
            model=plan.conditions.model if chosen == AUTO else None,
        )
        more = ", then at other speeds and loads" * bool(also)
        return (
            f"{plan.conditions.strokes} × {plan.length * 1e3:.4g} mm at {plan.load:g} N "
            f"and {plan.rate:,.0f} Hz{more}, for the {plan.conditions.model} model"
        )

    def run(self, plan: "textures.Setup") -> None:
        name = specimens.named(self.values(), plan.profile)
        fast = self.fast or specimens.is_map(name, plan.profile)

        def work(client: Client, progress: Progress) -> Sampled[Texture]:
            with specimens.device_for(name, client) as device:
                given = dict(plan.conditions)
                texture = device.sample(name, fast=fast, confirm=True, progress=progress, **given)
            return self._result(texture, specimens.title(name, plan.profile), client.profile)

        def begin() -> None:
            self.session.begin(f"Sampling {specimens.title(name, plan.profile)}", work, self.take)
            if not fast:
                self._follow(plan, virtual=False)

        self.when_clear("Lay the specimen under the strokes, and let go of the stylus:", begin)

    def read(self, files: Sequence[Path], values: Values, options: Values) -> Sampled[Texture]:
        texture, path = importing.read_texture(files, options), files[0]
        if is_saved(path):
            return self._result(texture, path.stem, self.session.profile)
        return self._result(texture, path.stem, None, files)

    def _result(
        self, texture: Texture, name: str, profile: Profile | None, files: Sequence[Path] = ()
    ) -> Sampled[Texture]:
        record, (traces, step) = texture.measurement, textures.traces_of(texture, profile)
        draw = self.plots.prepare(traces, [], step, (bool(record and record.simulated), False))
        rows, warnings, notes = textures.texture_overview(texture)
        if record and record.fitted and not texture.shakes:
            notes.append(FITTED)
        if record and not traces:
            notes.append("Its raw data is not beside it, so there are no traces.")
        return Sampled(texture, name, draw, (rows, warnings, notes), files)

    def take(self, result: Sampled[Texture], *, saved: bool = False) -> None:
        self.hand.forget_rendered()
        super().take(result, saved=saved)

    def _follow(self, plan: "textures.Setup", *, virtual: bool) -> None:
        legs = [leg for leg in plan.course.legs() for _ in range(leg.conditions.strokes)]

        def live(rows: Rows) -> None:
            if 0 < (line := rows["mark"][0]) <= len(legs):
                self.plots.live(legs[line - 1].so_far(rows), legs[line - 1], virtual=virtual)

        self.plots.begin(self.session.simulated, virtual=virtual)
        self.watch(live)

    def _compare(self) -> None:
        result, profile, values, fast = self.result, self.session.profile, self.values(), self.fast
        if result is None or profile is None or (record := result.sample.measurement) is None:
            return

        hand = {**self.hand.grip(), "seconds": values["seconds"]}

        def planned() -> "textures.Setup":
            sampled = record.conditions or specimens.conditions(values, profile)
            absent = (*textures.SIMULATED, "accelerometer", "load_cell")
            unplaced = sampled.replace(**dict.fromkeys(absent))
            ways = bool(sampled.both_ways)
            again = unplaced.replace(both_ways=ways, also=(), model="anchored", fit=False)
            return textures.Setup.anew(profile, again)

        def work(plan: "textures.Setup", client: Client, progress: Progress) -> Callable[[], None]:
            bare, given = result.sample.replace(measurement=None), dict(plan.conditions)
            again = client.sample(virtual=bare, fast=fast, confirm=True, progress=progress, **given)
            assert again.measurement is not None
            seen, (virtual, step) = again.measurement.measured, textures.traces_of(again, profile)
            real, simulated = textures.traces_of(result.sample, profile)[0], profile.simulated
            draw = self.plots.prepare(real, virtual, step, (record.simulated, simulated))
            table = textures.closure_rows(record, {"Rendered": seen})
            why_not = textures.why_not_in_hand(record, profile)
            felt = why_not or textures.felt_on_both(
                client, result.sample, actuator=values["actuator"], progress=progress, **hand
            )

            def show() -> None:
                if self.result is result:
                    draw()
                    self.hand.compare(felt, table, textures.closure_text(record, seen))
                    self.pages.setCurrentWidget(self.hand)

            return show

        def begin(plan: "textures.Setup") -> None:
            self.session.begin("Stroking the rendered texture", partial(work, plan), lambda f: f())
            if not fast:
                self._follow(plan, virtual=True)

        instruction = "Take the specimen away, and let go of the stylus:"
        self.session.compute(
            planned, lambda plan: self.once_clear(instruction, lambda: begin(plan))
        )
