"""The force against time, and its spectrum."""

import numpy as np

from hapticd_gui.history import RecentTicks
from hapticd_gui.plot import Plot
from hapticd_gui.theme import BLUE, GREEN, ORANGE
from hapticd_gui.view3d.shapes import Floats

SPAN = 2.0  # s
SPECTRUM_EVERY = 4  # frames
COLOURS = {"x": ORANGE, "y": GREEN, "z": BLUE}
TITLES, OF_THE_SECOND = (
    ("Force on the hand", "Its spectrum"),
    ("Device 2, force", "Device 2, spectrum"),
)
BANDS = 150  # of the spectrum


class Scope:
    def __init__(self) -> None:
        self.traces = Plot(TITLES[0], "Time (s)", "Force (N)")
        self.spectrum = Plot(TITLES[1], "Frequency (Hz)", "dB re 1 N²/Hz", log_x=True)
        self.traces.item.setRange(xRange=(-SPAN, 0), padding=0)
        self.spectrum.item.setRange(xRange=(0.3, 3.6), yRange=(-100, -10), padding=0)
        for plot in (self.traces, self.spectrum):
            plot.lift_legend()
        self.frames = 0
        self._reach = 0.0

    def draw(
        self, history: RecentTicks, *, simulated: bool, newtons: bool, second: bool = False
    ) -> None:
        if len(rows := history.last(SPAN)) < 64:
            return
        time, force = rows["time"] - rows["time"][-1], rows["force"].T.copy()
        titles = OF_THE_SECOND if second else TITLES  # an export must say whose they are
        self.traces.describe(
            titles[0], y="Force (N)" if newtons else "Of full scale", simulated=simulated
        )
        self.spectrum.describe(titles[1], y=f"dB re 1{' N²' * newtons}/Hz", simulated=simulated)
        # The scale moves in steps, and seldom, so that the traces can be read against it.
        if not 0.3 * self._reach <= (most := max(np.abs(force).max(), 0.4)) <= self._reach:
            self._reach = 1.5 ** np.ceil(np.log(1.2 * most) / np.log(1.5))
            self.traces.item.setYRange(-self._reach, self._reach, padding=0)
        for (name, colour), values in zip(COLOURS.items(), force, strict=True):
            self.traces.draw(name, time, values, colour, style="live")
        if self.frames % SPECTRUM_EVERY == 0:
            frequency, density = spectrum(force, 1 / np.median(np.diff(time[-64:])))
            for (name, colour), values in zip(COLOURS.items(), density, strict=True):
                self.spectrum.draw(
                    name, frequency, 10 * np.log10(values + 1e-14), colour, style="live"
                )
        self.frames += 1


def spectrum(signals: Floats, rate: float) -> tuple[Floats, Floats]:
    """Each row's one-sided power density, averaged over bands of equal ratio; and their middles."""
    count = 1 << (signals.shape[-1].bit_length() - 1)
    newest, window = signals[..., -count:], np.hanning(count)
    lines = np.fft.rfft((newest - newest.mean(axis=-1, keepdims=True)) * window)
    density = 2 * np.abs(lines) ** 2 / (rate * window @ window)
    edges = np.unique(np.geomspace(1, count // 2, BANDS).round().astype(int))
    means = np.add.reduceat(density, edges, axis=-1)[..., :-1] / np.diff(edges)
    return (edges[:-1] + edges[1:] - 1) / 2 * rate / count, means
