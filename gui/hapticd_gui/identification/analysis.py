"""One analysis, in plots and tables."""

from typing import Any

import numpy as np
from PySide6 import QtWidgets as W
from PySide6.QtCore import Qt

from hapticd_calibration import GAIN_UNITS, Analysis, analysis_overview
from hapticd_gui.plot import Plot
from hapticd_gui.theme import BLUE, ORANGE
from hapticd_gui.widgets import WholeTable, column, label, sidebar, split, stack, tabbed
from hapticd_gui.wording import worded

HERTZ = "Frequency (Hz)"
UNITS = {"force": ("N", 1.0), "position": ("µm", 1e6), "other": ("", 1.0)}


class AnalysisView(W.QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.gain = Plot("Gain", HERTZ, "Gain (dB)", log_x=True)
        self.phase = Plot("Phase", HERTZ, "Phase (°)", log_x=True, legend=False)
        self.coherence = Plot("Coherence", HERTZ, "Coherence", log_x=True, legend=False)
        self.histograms = {
            name: Plot(name.capitalize(), "Value", "Density", legend=False)
            for name in ("input", "output")
        }
        self._bode = self.gain, self.phase, self.coherence
        for plot in self._bode:
            plot.align(self.fontMetrics().averageCharWidth() * 9)
            plot.adjust(_label_plainly)
        self.gain.adjust(lambda item: item.legend.setOffset((4, -2)))  # under a falling response
        for plot in self._bode[1:]:
            plot.adjust(lambda item: item.setXLink(self.gain.item))
        self.modes, self.figures = WholeTable("Modes"), WholeTable("Figures")
        self.lumped, self.words = WholeTable("Lumped model"), label(wrap=True)
        self.notes = label(wrap=True, faint=True)
        for text in (self.words, self.notes):
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        shares = zip(self._bode, (4, 3, 3), strict=True)
        bode = split("identification-bode", *shares, vertical=True)
        tables = sidebar(self.modes, self.figures, self.lumped, self.words, self.notes)
        rest = tabbed({"Figures": tables, "Histograms": column(*self.histograms.values())})
        stack(self, split("identification-analysis", (bode, 5), (rest, 4)))
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)

    def present(self, analysis: Analysis | None) -> None:
        for plot in (*self._bode, *self.histograms.values()):
            plot.clear(simulated=bool(analysis and analysis.simulated))
        self.setVisible(analysis is not None)
        if analysis:
            self._draw_response(analysis)
            self._draw_histograms(analysis)
            self._tabulate(analysis)

    def _draw_response(self, analysis: Analysis) -> None:
        response, unit = analysis.response, GAIN_UNITS[analysis.kind]
        hertz = response.frequency_hz
        of = f", axis {analysis.axis}" * bool(analysis.axis) + ", spoiled" * bool(analysis.spoiled)
        self.gain.describe(f"Gain{of}", y=f"Gain (dB re {unit})" if unit else "Gain (dB)")
        self.phase.describe(f"Phase{of}")
        self.coherence.describe(f"Coherence{of}")
        for name, gain, phase, colour, style in (
            ("Estimate", response.gain, response.phase_deg, BLUE, "line"),
            ("Fitted model", response.fitted_gain, response.fitted_phase_deg, ORANGE, "dashed"),
        ):
            if gain:
                decibels = 20 * np.log10(np.maximum(gain, 1e-30))
                self.gain.draw(name, hertz, decibels, colour, style=style)
                self.phase.draw(name, hertz, phase, colour, style=style)
        self.coherence.draw("Estimate", hertz, response.coherence, BLUE)
        self.coherence.item.setYRange(0, 1)
        # Far below the first mode there is nothing to see.
        lowest = min([hertz[-1] / 300, *(mode.frequency_hz / 10 for mode in analysis.modes)])
        self.gain.item.setXRange(*np.log10([max(hertz[0], lowest), hertz[-1]]), padding=0.01)

    def _draw_histograms(self, analysis: Analysis) -> None:
        for name, histogram in analysis.histograms.items():
            driven = name == "input" and analysis.kind != "other"
            unit, scale = UNITS["force" if driven else analysis.kind]
            plot, edges = self.histograms[name], scale * np.array(histogram.edges)
            plot.labels = f"{name.capitalize()} ({unit})".removesuffix(" ()"), ""
            plot.describe(y="Density")
            centres, density = (edges[1:] + edges[:-1]) / 2, np.divide(histogram.density, scale)
            plot.draw("Samples", centres, density, BLUE, style="bars")
            if histogram.std > 0:
                values, bell = histogram.gaussian()
                plot.draw("Gaussian", scale * values, bell / scale, ORANGE)

    def _tabulate(self, analysis: Analysis) -> None:
        tables, (*findings, how) = analysis_overview(analysis.replace(notes=()))
        for view, rows in zip((self.modes, self.figures, self.lumped), tables, strict=True):
            view.fill([[*map(worded, cells)] for cells in rows] if len(rows) > 1 else [])
        self.words.setText("\n".join(map(worded, findings)))
        self.notes.setText("\n".join([how, *analysis.notes]))


def _label_plainly(item: Any) -> None:
    """At 1, 2 and 5 of each decade."""

    def text(value: float) -> str:
        return f"{value:.4g}" if f"{value:.1e}"[:3] in ("1.0", "2.0", "5.0") else ""

    item.getAxis("bottom").logTickStrings = lambda powers, *_: [text(10.0**n) for n in powers]
