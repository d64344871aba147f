"""The chosen textures side by side: relief, an ideal stroke, spectra, figures and origin."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtWidgets import QGridLayout, QWidget

from hapticd.errors import HapticError, InputError
from hapticd.scene.profile import MAX_RATE, MIN_RATE
from hapticd.scene.texture import Texture
from hapticd_gui.forms import Form, Number
from hapticd_gui.plot import Floats, Plot
from hapticd_gui.sampling.importing import provenance
from hapticd_gui.sampling.reader import Values, caught
from hapticd_gui.sampling.views import WholeTable
from hapticd_gui.sampling.wording import in_fields
from hapticd_gui.session import Session
from hapticd_gui.textures.reliefs import Relief, Reliefs
from hapticd_gui.theme import SERIES
from hapticd_gui.widgets import Notice, label, sidebar, split

if TYPE_CHECKING:
    from hapticd.jobs.textures.portrait import Portrait

Named = Sequence[tuple[str, Texture | HapticError]]
FORCES = {"normal": "Normal force", "drag": "Drag"}
# fmt: off
STROKE = (
    Number("speed", "Speed", 0.06, low=0.1, high=1000, step=10, unit="mm/s", decimals=1),
    Number("load", "Load", 1.0, low=0.01, high=50, step=0.25, unit="N", decimals=2),
    Number("heading_deg", "Heading", 0.0, "From x.", low=-360, high=360, step=15, unit="°"),
    Number("rate", "Rate", MAX_RATE, low=MIN_RATE, high=MAX_RATE, step=1000, unit="Hz"),
)
# fmt: on


class Study(NamedTuple):
    stroke: Values
    portrait: "Portrait"
    relief: Relief


class Gallery:
    def __init__(self, session: Session) -> None:
        self._session, self._asked = session, 0
        self._chosen: Named = ()
        self._recent: list[Study] = []  # the worker's own, so that a blend's ends are drawn once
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
        self.busy, self.trouble, self.warnings = Notice(), Notice(), Notice()
        self.notes = label(wrap=True)
        above = split("textures-pictures", (self.reliefs, 2), (plots, 5))
        figures = sidebar(self.trouble, self.felt, self.measured, self.busy)
        below = split("textures-words", (figures, 7), (sidebar(self.warnings, self.notes), 3))
        self.widget = split("textures-results", (above, 2), (below, 1), vertical=True)
        self.stroke.changed.connect(lambda _: self.show(self._chosen))
        self.stroke.loaded.connect(lambda: self.show(self._chosen))

    def show(self, chosen: Named) -> None:
        self._chosen, self._asked = chosen, self._asked + 1
        self.busy.say("Stroking…" * bool(chosen))
        work = partial(self._study_all, chosen, self.stroke.values())
        self._session.compute(work, partial(self._draw, self._asked), key="gallery")

    def _study_all(self, chosen: Named, stroke: Values) -> tuple[list[Study], list[str]]:
        found = [caught(self._study, *each, stroke) for each in chosen[: len(SERIES)]]
        self._recent = [each for each in found if isinstance(each, Study)]
        problems = [str(each) for each in found if not isinstance(each, Study)]
        if len(chosen) > len(SERIES):
            problems.append(f"Only the first {len(SERIES)} of these {len(chosen)} are compared.")
        return self._recent, problems

    def _study(self, name: str, texture: Texture | HapticError, stroke: Values) -> Study:
        from hapticd.jobs.textures.portrait import Stroke, patch, portray

        if isinstance(texture, HapticError):
            raise InputError(str(texture))
        for old in self._recent:
            if old.portrait.texture is texture and old.stroke == stroke:
                return old._replace(portrait=replace(old.portrait, name=name))
        return Study(stroke, portray(name, texture, Stroke(**stroke)), Relief.of(*patch(texture)))

    def _draw(self, number: int, found: tuple[list[Study], list[str]]) -> None:
        studies, problems = found
        if number == self._asked:
            self.busy.say("")
        self.trouble.say("\n".join(problems), "danger")
        self.reliefs.take([(each.portrait.name, each.relief) for each in studies])
        portraits = [each.portrait for each in studies]
        records = [each.texture.measurement for each in portraits]
        for plot in (*self.traces.values(), *self.spectra.values()):
            plot.clear()
            plot.describe(simulated=any(record and record.simulated for record in records))
            plot.item.enableAutoRange()
        if portraits:
            self._plot(portraits)
        self._describe(portraits)

    def _plot(self, portraits: Sequence["Portrait"]) -> None:
        from hapticd.jobs.textures.portrait import feature_size

        length = 5 * max(feature_size(each.texture) for each in portraits)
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

    def _describe(self, portraits: Sequence["Portrait"]) -> None:
        from hapticd.jobs.sampling.summary import rows
        from hapticd.jobs.textures.catalogue import parts
        from hapticd.jobs.textures.portrait import table

        self.felt.fill([cells[:-1] for cells in table(portraits)] if portraits else [])
        notes = [f"{each.name}: {'; '.join(parts(each.texture))}." for each in portraits]
        alone = portraits[0].texture if len(portraits) == 1 else None
        record = alone.measurement if alone else None
        self.measured.fill(rows(alone) if alone and record and record.measured.present() else [])
        self.warnings.say(in_fields("\n".join(record.warnings if record else ())), "warning")
        notes += provenance(alone) if alone else []
        if any(each.source_bands is not None for each in portraits):
            notes.append("The dots on the spectrum are what the measured heights would give.")
        self.notes.setText(in_fields("\n".join(notes)))


def _decibels(force: Floats) -> Floats:
    return 20 * np.log10(np.maximum(force, 1e-12))
