"""The draft along each cut, and against depth with the fit."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from hapticd.scene.soil import Soil
from hapticd.scene.soil_measurement import PLATEAU
from hapticd_gui.plot import Floats, Plot
from hapticd_gui.theme import BLUE, GREY, ORANGE, SERIES
from hapticd_gui.widgets import split

MOST_LABELS = 9


class SoilPlots:
    def __init__(self) -> None:
        self.cuts = Plot("Draft along each cut", "Along the cut (%)", "Draft (N)")
        self.fit = Plot("Draft against depth", "Depth (mm)", "Draft (N)")
        self.cuts.setToolTip("The fit uses the mean over the shaded plateau.")
        self.cuts.adjust(lambda item: item.legend.setColumnCount(2))
        self.fit.adjust(lambda item: item.legend.setColumnCount(1))
        for plot in (self.cuts, self.fit):
            plot.adjust(lambda item: item.legend.setOffset((8, 2)))
        self.widget = split("soil-plots", (self.cuts, 1), (self.fit, 1))
        self.begin(simulated=False)

    def begin(self, simulated: bool) -> None:
        self.cuts.clear()
        self.cuts.describe(simulated=simulated)
        plateau = pg.LinearRegionItem(
            np.multiply(PLATEAU, 100), movable=False, brush=_faint(GREY), pen=pg.mkPen(None)
        )
        self.cuts.item.addItem(plateau)
        self.cuts.item.enableAutoRange()
        self.cuts.item.setXRange(0, 100, padding=0.01)

    def live(self, share: Floats, force: Floats, *, in_air: bool) -> None:
        name, colour = ("In the air", GREY) if in_air else ("In the soil", BLUE)
        self.cuts.draw(name, share * 100, force, colour, style="live")

    def prepare(self, soil: Soil) -> Callable[[], None]:
        """On a worker. Returns what draws it."""
        from hapticd.jobs.soil.fitting import fitted_curves
        from hapticd.jobs.soil.runs import along
        from hapticd.jobs.soil.summary import run_label

        record = soil.measurement
        runs, curves = (record.runs, fitted_curves(soil, record)) if record else ((), [])
        top = max((max((run.draft, *run.trace)) for run in runs), default=1.0)

        def draw() -> None:
            self.begin(simulated := bool(record and record.simulated))
            self.fit.clear()
            self.fit.describe(simulated=simulated)
            for index, run in enumerate(runs):
                if run.trace:
                    name, colour = f"{index + 1}: {run_label(run)}", SERIES[index % len(SERIES)]
                    share, few = along(run.trace) * 100, len(runs) <= MOST_LABELS
                    self.cuts.draw(name, share, run.trace, colour, legend=few)
            for curve, colour in zip(curves, (ORANGE, *SERIES[2:]), strict=False):
                blade, depth = f"{curve.width * 1e3:g} mm blade", curve.depth * 1e3
                self.fit.draw(f"Fit and 95 % band, {blade}", depth, curve.draft, colour)
                edge = partial(self.fit.draw, x=depth, colour=colour, style="dashed")
                edge(f"95 % low, {blade}", y=curve.low, legend=False)
                edge(f"95 % high, {blade}", y=curve.high, legend=False)
                edges = self.fit.item.listDataItems()[-2:]
                self.fit.item.addItem(pg.FillBetweenItem(*edges, brush=_faint(colour)))
            if runs:
                depths, drafts = [run.depth * 1e3 for run in runs], [run.draft for run in runs]
                self.fit.draw("Runs", depths, drafts, BLUE, style="points")
            self.fit.item.enableAutoRange()
            for plot in (self.cuts, self.fit):
                plot.item.setYRange(0, 1.15 * top, padding=0)

        return draw


def _faint(colour: str) -> QColor:
    faint = QColor(colour)
    faint.setAlpha(35)
    return faint
