"""Figures of textures, side by side."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import SubFigure

from hapticd.base.plots import Figure
from hapticd.textures.portrait import Portrait, Stroke, label

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#999999")


def comparison(portraits: Sequence[Portrait], stroke: Stroke) -> Figure:
    figure = Figure(figsize=(10, 8.5), layout="constrained")
    figure.suptitle(
        f"An ideal stroke at {stroke.speed * 1e3:g} mm/s and {stroke.load:g} N, "
        f"rendered at {stroke.rate:g} Hz"
    )
    above, below = figure.subfigures(2, 1, squeeze=False, height_ratios=[1, 2.2])[:, 0]
    length = 5 * max(each.feature_size for each in portraits)
    _reliefs(above, portraits, length)
    (normal, normal_bands), (drag, drag_bands) = below.subplots(2, 2, sharex="col")
    lines = {}
    for each, colour in zip(portraits, COLOURS, strict=False):
        shown = each.distance <= max(length, each.distance[200])
        for axes, force in ((normal, each.normal), (drag, each.drag)):
            axes.plot(each.distance[shown] * 1e3, force[shown], color=colour, linewidth=0.8)
        drag_bands.loglog(each.hertz, each.drag_bands + 1e-12, color=colour)
        lines[normal_bands.loglog(each.hertz, each.normal_bands + 1e-12, color=colour)[0]] = label(
            each
        )
        if each.source_bands is not None:
            marks = normal_bands.loglog(
                each.hertz, each.source_bands, "o", color=colour, mfc="none"
            )
            lines[marks[0]] = f"{each.name}, from the measured heights"
    for axes in (normal_bands, drag_bands):
        top = max(1e-6, *(np.nanmax(np.append(line.get_ydata(), 0)) for line in axes.lines))
        axes.set(ylim=(top * 1e-4, top * 2), ylabel="Rms in a third octave (N)")
    normal.set_ylabel("Load (N)")
    drag.set(ylabel="Drag (N)", xlabel="Distance (mm)")
    drag_bands.set_xlabel("Frequency (Hz)")
    for axes in below.axes:
        axes.spines[["top", "right"]].set_visible(False)
    legend = below.legend(lines, lines.values(), loc="outside lower center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _reliefs(row: SubFigure, portraits: Sequence[Portrait], width: float) -> None:
    """On one scale of length and of grey. Each on its own, all Gaussian ones would look alike."""
    patches = [each.patch(width) for each in portraits]
    most = max(np.ptp(heights) for _, heights in patches) / 2
    panels = row.subplots(1, len(portraits), squeeze=False)[0]
    for axes, each, (side, heights) in zip(panels, portraits, patches, strict=True):
        axes.set_title(each.name[:30], fontsize="medium", parse_math=False)
        if not np.ptp(heights):
            axes.text(0.5, 0.5, "No relief", ha="center", transform=axes.transAxes)
            axes.set_axis_off()
            continue
        extent = (0, side[-1] * 1e3, 0, side[-1] * 1e3)
        centred = heights - (heights.min() + heights.max()) / 2
        axes.imshow(centred, cmap="gray", vmin=-most, vmax=most, origin="lower", extent=extent)
        axes.set_xlabel(f"mm; {np.ptp(heights) * 1e6:.3g} µm high")
