"""A trench against its grade."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hapticd.excavator.linkage import Floats
from hapticd.excavator.simulator import Excavator
from hapticd.excavator.trench import Trench
from hapticd.reports.plots import INK, REAL, VIRTUAL, blank

SOIL = "#d9c7a3"


def sections(title: str, trench: Trench, excavator: Excavator) -> Figure:
    """Along the centre line, across the middle, and the floor's errors from above."""
    figure = blank(title, 2, 2, 7.0, width_ratios=[3, 2])
    lengthwise, crosswise, plan, table = figure.axes
    margin, cell = 2.5 * trench.depth + trench.width / 2, excavator.worksite.cell
    along = np.arange(-margin, trench.length + margin, cell / 2)
    left = np.arange(-margin, margin, cell / 2)
    _section(lengthwise, trench, excavator, along, trench.place(along))
    _section(crosswise, trench, excavator, left, trench.place(trench.length / 2, left))
    lengthwise.set(xlabel="From the start (m)", ylabel="Height (m)", title="Along the centre line")
    crosswise.set(xlabel="Left of the line (m)", title="Across the middle")
    figure.legend(*lengthwise.get_legend_handles_labels(), loc="outside lower center", ncols=3)

    x, y = trench.place(along, left[:, None])
    error, most = excavator.worksite.heights_at(x, y) - trench.grade_at(x, y), 4 * trench.tolerance
    image = plan.pcolormesh(
        along, left, 1e3 * error, cmap="RdBu_r", vmin=-1e3 * most, vmax=1e3 * most, rasterized=True
    )
    figure.colorbar(image, label="Above the grade (mm)", extend="both")
    ends, sides = np.array([[0, 1, 1, 0, 0], [-0.5, -0.5, 0.5, 0.5, -0.5]])
    plan.plot(ends * trench.length, sides * trench.width, color=INK)
    plan.set(xlabel="From the start (m)", ylabel="Left of the line (m)", title="From above")
    plan.set(xlim=(-trench.width, trench.length + trench.width), ylim=(-trench.width, trench.width))
    table.set_axis_off()
    for n, (label, value) in enumerate(trench.score(excavator).rows()):
        table.text(-0.1, 0.92 - n / 10, label)
        table.text(1, 0.92 - n / 10, value, ha="right")
    return figure


def _section(
    axes: Axes, trench: Trench, excavator: Excavator, at: Floats, places: tuple[Floats, Floats]
) -> None:
    z, limit = excavator.worksite.heights_at(*places), trench.limit_at(*places, excavator)
    grade = np.where(trench.contains(*places), trench.grade_at(*places), np.nan)
    bottom, top = min(z.min(), limit.min()) - 0.3 * trench.depth, z.max() + 0.2 * trench.depth
    axes.fill_between(at, bottom, z, color=SOIL)
    axes.plot(at, z, color=INK, label="Ground")
    low, high = grade - trench.tolerance, grade + trench.tolerance
    axes.fill_between(at, low, high, color=REAL, alpha=0.4, label="Grade, with its tolerance")
    axes.plot(at, limit, "--", color=VIRTUAL, linewidth=1, label="Limit of digging")
    axes.set(ylim=(bottom, top), xmargin=0)
