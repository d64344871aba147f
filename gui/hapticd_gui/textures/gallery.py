"""The chosen textures side by side: relief, an ideal stroke, spectra, figures and origin."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QGridLayout, QWidget

from hapticd import MAX_RATE, HapticError, InputError, Texture, textures
from hapticd_gui.forms import Form, Number
from hapticd_gui.plot import Floats, Plot
from hapticd_gui.quantities import loop_rate, newtons, turn
from hapticd_gui.sampling.reader import Values
from hapticd_gui.sampling.views import page
from hapticd_gui.session import PanelSession
from hapticd_gui.textures.listing import caught
from hapticd_gui.textures.reliefs import ReliefImage, Reliefs, Scale
from hapticd_gui.theme import SERIES
from hapticd_gui.widgets import Banner, WholeTable, column, label, row, split
from hapticd_gui.wording import worded

Named = Sequence[tuple[str, Texture | HapticError]]
FORCES = {"normal": "Load", "drag": "Drag"}
STROKE = (
    Number("speed", "Speed", 0.06, low=0.1, high=1000, step=10, unit="mm/s", decimals=1),
    newtons("load", "Load", 1.0, high=50, step=0.25),
    turn("heading_deg", "Heading", 0.0, "From x.", decimals=0),
    loop_rate("Rate", MAX_RATE),
)


class Exhibit(NamedTuple):
    stroke: Values
    portrait: "textures.Portrait"
    relief: ReliefImage | None = None  # until the scale that all share is known


class Gallery:
    def __init__(self, session: PanelSession) -> None:
        self._session, self._asked = session, 0
        self._chosen: Named = ()
        self._recent: list[Exhibit] = []  # the worker's own, so that a blend's ends are drawn once
        self.stroke, self.reliefs = Form(*STROKE), Reliefs()
        self.traces: dict[str, Plot] = {}
        self.spectra: dict[str, Plot] = {}
        grid = QGridLayout(plots := QWidget())
        grid.setContentsMargins(0, 0, 0, 0)
        for line, (key, title) in enumerate(FORCES.items()):
            self.traces[key] = Plot(title, "Distance (mm)", "Force (N)", legend=False)
            self.spectra[key] = Plot(
                f"{title} by third octave", "Frequency (Hz)", "dB re 1 N", log_x=True, legend=False
            )
            for place, plot in enumerate((self.traces[key], self.spectra[key])):
                plot.align(plot.fontMetrics().height() * 9 // 2)
                grid.addWidget(plot, line, place)
        self.felt, self.measured = WholeTable("Along the stroke"), WholeTable("Measured figures")
        self.in_hand = WholeTable("In a hand")
        self.busy, self.trouble, self.warnings = Banner(), Banner(), Banner()
        self.notes = label(wrap=True, faint=True)
        above = split("textures-pictures", (self.reliefs, 1), (plots, 2))
        figures = column(self.trouble, self.felt, self.in_hand, self.measured, None)
        below = row((figures, 2), (column(self.busy, self.warnings, self.notes, None), 1))
        self.widget = page(above, below)
        self.stroke.updated.connect(lambda: self.show(self._chosen))

    def show(self, chosen: Named) -> None:
        self._chosen, self._asked = chosen, self._asked + 1
        self.busy.say("Stroking…" * bool(chosen))
        work = partial(self._study_all, chosen, self.stroke.values())
        self._session.compute(work, partial(self._draw, self._asked), key="gallery")

    def _study_all(self, chosen: Named, stroke: Values) -> tuple[list[Exhibit], list[str]]:
        found = [caught(self._study, *each, stroke) for each in chosen[: len(SERIES)]]
        studied = [each for each in found if isinstance(each, Exhibit)]
        scale = Scale.of([each.portrait for each in studied])
        self._recent = [
            each
            if each.relief and each.relief.scale == scale
            else each._replace(relief=ReliefImage.of(each.portrait, scale))
            for each in studied
        ]
        problems = [worded(each) for each in found if not isinstance(each, Exhibit)]
        if len(chosen) > len(SERIES):
            problems.append(f"Only the first {len(SERIES)} of these {len(chosen)} are compared.")
        return self._recent, problems

    def _study(self, name: str, texture: Texture | HapticError, stroke: Values) -> Exhibit:
        if isinstance(texture, HapticError):
            raise InputError(texture)
        for old in self._recent:
            if old.portrait.texture is texture and old.stroke == stroke:
                return old._replace(portrait=replace(old.portrait, name=name))
        return Exhibit(stroke, textures.portray(name, texture, textures.Stroke(**stroke)))

    def _draw(self, number: int, found: tuple[list[Exhibit], list[str]]) -> None:
        studies, problems = found
        if number == self._asked:
            self.busy.say("")
        self.trouble.say("\n".join(problems), "danger")
        self.reliefs.take([(each.portrait.name, each.relief) for each in studies if each.relief])
        portraits = [each.portrait for each in studies]
        records = [each.texture.measurement for each in portraits]
        for plot in (*self.traces.values(), *self.spectra.values()):
            plot.clear(simulated=any(record and record.simulated for record in records))
            plot.item.enableAutoRange()
        if portraits:
            self._plot(portraits)
        self._describe(portraits, studies[0].stroke if studies else {})

    def _plot(self, portraits: Sequence["textures.Portrait"]) -> None:
        length = 5 * max(each.feature_size for each in portraits)
        for each, colour in zip(portraits, SERIES, strict=False):
            shown = each.distance <= max(length, each.distance[200])
            style = "live" if shown.sum() > 4000 else "line"
            for key in FORCES:
                trace = each.distance[shown] * 1e3, getattr(each, key)[shown]
                self.traces[key].draw(each.name, *trace, colour, style=style)
                levels = _decibels(getattr(each, f"{key}_bands"))
                self.spectra[key].draw(each.name, each.hertz, levels, colour)
            if (source := each.source_bands) is not None:
                known = np.isfinite(source)
                points = each.hertz[known], _decibels(source[known])
                self.spectra["normal"].draw(
                    f"{each.name}, measured", *points, colour, style="points"
                )
        for plot in self.spectra.values():
            top = max(y.max(initial=-100) for _, y in plot.series.values())
            plot.item.setYRange(top - 70, top + 5)
        for plot in self.traces.values():  # or a steady force's rounding would fill the plot
            forces = np.concatenate([y for _, y in plot.series.values()])
            plot.item.setYRange(forces.min() - 5e-4, forces.max() + 5e-4)

    def _describe(self, portraits: Sequence["textures.Portrait"], stroke: Values) -> None:
        felt = textures.portrait_rows(portraits) if portraits else []
        self.felt.fill([cells[:-1] for cells in felt])
        notes = [f"{each.name}: {'; '.join(textures.parts(each.texture))}." for each in portraits]
        alone = portraits[0].texture if len(portraits) == 1 else None
        record = alone.measurement if alone else None
        rows, warnings, origin = textures.texture_overview(alone) if alone else ([], [], [])
        self.measured.fill(rows if record and record.measured.present() else [])
        self.warnings.say("\n".join(warnings), "warning")
        feel, note = textures.feel_overview(alone, textures.Stroke(**stroke)) if alone else ([], [])
        self.in_hand.fill(feel)
        notes += note + origin
        if any(each.source_bands is not None for each in portraits):
            notes.append("The dots on the spectrum are what the measured heights would give.")
        self.notes.setText("\n".join(notes))


def _decibels(force: Floats) -> Floats:
    return 20 * np.log10(np.maximum(force, 1e-12))
