"""What a hand feels on a specimen and on its rendering: recording each, and comparing them."""

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from hapticd import Client, Texture, textures
from hapticd.base import Progress
from hapticd_gui.forms import Choice, Form, Number
from hapticd_gui.plot import Plot
from hapticd_gui.quantities import percent
from hapticd_gui.sampling import specimens
from hapticd_gui.sampling.base import SamplingTab
from hapticd_gui.sampling.fields import NONE
from hapticd_gui.sampling.views import Cells
from hapticd_gui.theme import BLUE, GREY, ORANGE, translucent
from hapticd_gui.widgets import (
    UNDER_TABS,
    Banner,
    WholeTable,
    button,
    column,
    label,
    row,
    sidebar,
    stack,
)

SPECIMEN, RENDERED = "Specimen", "Rendered"
FIELDS = (
    Number("seconds", "Stroking time", 10, "Of steady stroking.", low=1, high=600, unit="s"),
    Choice("actuator", "Voice coil", NONE, "On the stylus, for the rendered texture."),
    percent("window", "Tolerance", 0.2, "By which your speed and load may be off.", low=2, high=50),
)
GRIP = (
    Number("hand_mass", "Hand's mass", textures.HAND.mass, "That moves with the stylus.",
           low=0, high=1000, step=10, unit="g"),
    Number("hand_stiffness", "Hand's stiffness", textures.HAND.stiffness, "Of its grip.",
           low=0.05, high=5, step=0.1, unit="N/mm", decimals=2),
    Number("hand_damping", "Hand's damping", textures.HAND.damping, "Of its grip.",
           low=0, high=50, step=0.5, unit="N s/m", decimals=1),
)  # fmt: skip
SHARED = ("speed", "load", "base_height", "tip_radius", "seed")
INTRO = (
    "Record a hand on the specimen and on the texture that was sampled from it, at the Speed and "
    "Load on the left. With both, they are compared."
)
HOLD = {
    SPECIMEN: "Hold the stylus on the specimen. Guide it, and do not press: the device pulls down.",
    RENDERED: "Take the specimen away, hold the stylus, and stroke as you are told.",
}


class HandView(QWidget):
    def __init__(self, tab: SamplingTab[Texture, Any]) -> None:
        super().__init__()
        self._tab = tab
        self._felt: dict[str, textures.Felt] = {}
        self._asked: object = None  # what those were recorded with
        self._recording = False
        self.spectra = Plot(
            "The stylus's acceleration", "Frequency (Hz)", "dB re 1 m/s²", log_x=True
        )
        self.spectra.lift_legend()
        self.form, self.verdict, self._advice = Form(*FIELDS, *GRIP), Banner(), Banner()
        self.table, self._how = WholeTable("In a hand"), label(wrap=True, faint=True)
        self.closure, self.closes = WholeTable("Real beside virtual"), label(wrap=True, faint=True)
        self._on_specimen = button("A hand on the specimen", partial(self._ask, SPECIMEN))
        self._on_texture = button("A hand on the texture", partial(self._ask, RENDERED))
        words = sidebar(self.table, self._how, self.closure, self.closes)
        left = column((self.spectra, 1), self.form, row(self._on_specimen, self._on_texture))
        parts = row((left, 1), (words, 1))
        stack(self, self._advice, self.verdict, (parts, 1), margins=UNDER_TABS)
        self.forget_rendered()

    def refresh(self) -> None:
        session = self._tab.session
        self._on_specimen.setEnabled(session.ready)
        self._on_texture.setEnabled(session.ready and self._tab.result is not None)
        self.form.reveal("window", not session.simulated)
        for field in GRIP:
            self.form.reveal(field.key, session.simulated)
        self._recording &= session.job is not None
        self._advice.say(session.stage * self._recording)  # such as "faster", for a person

    def grip(self) -> dict[str, Any]:
        """The simulated hand's parameters."""
        return {field.key: self.form[field.key] for field in GRIP}

    def forget_rendered(self) -> None:
        """The texture has been replaced."""
        self._felt.pop(RENDERED, None)
        self.closure.fill([])
        self.closes.clear()
        self._show()

    def compare(
        self, felt: "tuple[textures.Felt, textures.Felt] | str", closure: Cells, closes: str
    ) -> None:
        """Only a hand can make the verdict green. Text says why there was none."""
        self._asked = None
        self._felt = {} if isinstance(felt, str) else {SPECIMEN: felt[0], RENDERED: felt[1]}
        self.closure.fill(closure)
        self.closes.setText(closes)
        self._show()
        if isinstance(felt, str):
            self.verdict.say(f"How it feels was not compared: {felt}.", "warning")

    def _ask(self, side: str) -> None:
        tab, values = self._tab, self._tab.values()
        if (profile := tab.session.profile) is None:
            return
        name, result = specimens.named(values, profile), tab.result
        hand = self.grip() if profile.simulated else {"window": values["window"]}
        alike = "speed", "load", "accelerometer", *self.grip()
        asked = profile.name, name, [values.get(key) for key in alike]

        def work(client: Client, progress: Progress) -> "textures.Felt":
            keys = (*SHARED, *textures.SIMULATED) if side == SPECIMEN else SHARED
            placed = specimens.conditions(values, profile).plain()
            given: dict[str, Any] = {key: placed[key] for key in placed.keys() & keys} | hand
            given |= {"seconds": values["seconds"], "fast": profile.simulated, "confirm": True}
            given["seed"] ^= 1024  # a piece of a simulated specimen that the fit never saw
            if not profile.simulated:
                given["accelerometer"] = values["accelerometer"]
            if side == RENDERED and result:
                given["virtual"] = result.sample.replace(measurement=None)
                given["actuator"] = values["actuator"]
            else:
                given["specimen"] = name
            with specimens.device_for(given.get("specimen", "none"), client) as device:
                felt: textures.Felt = device.perform("hand", progress=progress, **given)
            return felt

        def done(felt: "textures.Felt") -> None:
            if side == SPECIMEN or tab.result is result:
                kept = self._felt if asked == self._asked else {}  # only like is compared with like
                self._felt, self._asked = kept | {side: felt}, asked
                self._show()

        def begin() -> None:
            self._recording = not profile.simulated
            tab.session.begin("Recording a hand", work, done)

        if profile.simulated or values["accelerometer"]:
            tab.once_clear(HOLD[side], begin)
        else:
            self.verdict.say("On a real device, first choose an Accelerometer.", "warning")

    def _show(self) -> None:
        self.spectra.clear(simulated=any(each.simulated for each in self._felt.values()))
        self.verdict.say("")
        self.table.fill([])
        self._how.setText(INTRO)
        if not self._felt:
            return
        last = self._felt.get(RENDERED) or self._felt[SPECIMEN]
        self._plot(last)
        how = (
            f"A hand stroked for {last.seconds:g} s at {last.speed * 1e3:.3g} mm/s and "
            f"{last.load:.3g} N."
        )
        if len(self._felt) == 2:
            table, verdict, agrees = textures.compare_felt(self._felt[SPECIMEN], last)
            self.verdict.say(verdict, "good" if agrees else "warning")
            self._how.setText(f"{how} {textures.AGREEMENT}")
        else:
            levels = (
                [band, f"{db:.1f} dB"] for band, db in zip(last.bands(), last.levels, strict=True)
            )
            table = [["", *self._felt], *levels]
            table += [["Drag", f"{last.drag or 0:.3f} N"]] * (last.drag is not None)
            self._how.setText(f"{how} Record the other in the same way, to compare them.")
            self.verdict.say(f"{last.clipped} ticks were clipped." * bool(last.clipped), "warning")
        self.table.fill(table)
        if last.gaps:
            late = f"{last.gaps} samples of the voice coil's were late or lost."
            self.verdict.say(f"{self.verdict.text()} {late}".strip(), "warning")

    def _plot(self, last: "textures.Felt") -> None:
        plot, edges = self.spectra, np.array(last.edges)
        for name, colour in ((SPECIMEN, BLUE), (RENDERED, ORANGE)):
            if felt := self._felt.get(name):
                plot.draw(name, edges.repeat(2)[1:-1], np.repeat(felt.levels, 2), colour)
        plot.item.getAxis("bottom").setTicks([[(np.log10(each), f"{each:g}") for each in edges]])
        if RENDERED in self._felt and last.judged_to < edges[-1]:
            ends, shade = np.log10([last.judged_to, edges[-1]]), translucent(GREY, 50)
            region = pg.LinearRegionItem(ends, brush=shade, pen=shade, movable=False)
            pg.InfLineLabel(
                region.lines[0], "Not carried", position=0.05, anchors=[(0, 0.5)] * 2, color=GREY
            )
            plot.item.addItem(region)
        plot.item.enableAutoRange()
