"""Figures about strokes and the loop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hapticd.jobs.sampling.statistics import Trace, pooled
from hapticd.jobs.traces import AXES, What, bins, gaussian
from hapticd.rows import Rows

REAL, VIRTUAL, INK = "#0072b2", "#d55e00", "#222222"


def blank(title: str, rows: int, columns: int, height: float, **sharing: Any) -> Figure:
    figure = Figure(figsize=(10, height), layout="constrained")
    figure.subplots(rows, columns, **sharing)
    figure.suptitle(title, parse_math=False)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _along(axes: Axes, trace: Trace, what: What, colour: str) -> None:
    label, factor = AXES[what]
    axes.plot(trace.distance * 1e3, getattr(trace, what) * factor, color=colour, linewidth=0.8)
    axes.set_ylabel(label)
    axes.margins(x=0)


def stroke(title: str, trace: Trace) -> Figure:
    figure = blank(title, 2, 1, 4.6, sharex=True)
    for axes, what in zip(figure.axes, AXES, strict=True):
        _along(axes, trace, what, REAL)
    figure.axes[-1].set_xlabel("Distance along the stroke (mm)")
    return figure


def histograms(title: str, traces: Sequence[Trace], resolution: float) -> Figure:
    figure = blank(title, 1, 2, 3.6)
    for axes, (what, (label, factor)) in zip(figure.axes, AXES.items(), strict=True):
        values = pooled(traces, what) * factor
        mean, std = values.mean(), values.std()
        edges = bins(values, resolution * factor * (what == "height"))
        axes.hist(values, edges, density=True, color=REAL, alpha=0.55, label="Measured")
        if std > 0:
            name = f"Gaussian\n{round(mean, 3) + 0:.3g} ± {std:.3g}"
            axes.plot(*gaussian(values), color=INK, label=name)
        axes.set(xlabel=label, ylabel="Probability density")
        axes.legend(frameon=False)
    return figure


def side_by_side(
    title: str, real: Sequence[Trace], virtual: Sequence[Trace], resolution: float
) -> Figure:
    figure = blank(title, 2, 3, 5.2, sharey="row", width_ratios=[2, 2, 1])
    for row, (what, (_, factor)) in enumerate(AXES.items()):
        *panels, spread = figure.axes[3 * row : 3 * row + 3]
        edges = bins(pooled([*real, *virtual], what) * factor, resolution * factor * row)
        sides = (("Specimen", real, REAL), ("Rendered", virtual, VIRTUAL))
        for axes, (name, traces, colour) in zip(panels, sides, strict=True):
            _along(axes, traces[len(traces) // 2], what, colour)
            axes.set(title=name, xlabel="Distance (mm)")
            values = pooled(traces, what) * factor
            spread.hist(
                values, edges, density=True, histtype="step", orientation="horizontal", color=colour
            )
        spread.set(title="All strokes", xlabel="Probability density", xticks=[])
    for axes in figure.axes:
        axes.label_outer()
        axes.set_title(axes.get_title() if axes in figure.axes[:3] else "")
    return figure


def forces(title: str, rows: Rows) -> Figure:
    figure = blank(title, 1, 2, 3.4, sharey=True, width_ratios=[2, 1])
    time, force = rows["time"] - rows["time"][0], rows["force"]
    # A close look at a moment of fast sliding, in the second half of the run.
    half = len(rows) // 2
    sliding = np.convolve(np.abs(rows["velocity"][half:, 0]), np.ones(min(800, half + 1)), "same")
    close = np.abs(time - time[half + sliding.argmax()]) < 0.05
    for axes, shown in zip(figure.axes, (np.ones_like(close), close), strict=True):
        axes.plot(time[shown], force[shown, 2], color=INK, linewidth=0.6, label="Normal, z")
        axes.plot(time[shown], force[shown, 0], color=VIRTUAL, linewidth=0.6, label="Lateral, x")
        axes.set_xlabel("Time (s)")
        axes.margins(x=0)
    figure.axes[0].set_ylabel("Force on the hand (N)")
    figure.axes[1].set_title("0.1 s of it", fontsize="medium")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2,
        frameon=False,
    )
    return figure


def timing(title: str, rows: Rows, rate: float) -> Figure:
    figure = blank(title, 1, 2, 3.4)
    late = np.maximum(rows["late"] * 1e6, 0.01)
    over_time, tail = figure.axes
    over_time.plot(rows["time"] - rows["time"][0], late, ".", color=REAL, markersize=1.5)
    over_time.axhline(1e6 / rate, color=VIRTUAL, label="One period")
    over_time.set(xlabel="Time (s)", ylabel="Lateness of each tick (µs)", yscale="log")
    tail.loglog(np.sort(late), 1 - np.arange(len(late)) / len(late), color=REAL)
    tail.axvline(1e6 / rate, color=VIRTUAL, label="One period")
    tail.set(xlabel="Lateness (µs)", ylabel="Share of ticks at least this late")
    tail.legend(frameon=False)
    return figure
