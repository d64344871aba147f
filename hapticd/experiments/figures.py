"""A study's figures. Users' text is never parsed as mathematics."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from hapticd.base.plots import INK, REAL, VIRTUAL, blank
from hapticd.base.text import printable
from hapticd.experiments import quantities
from hapticd.experiments.analysis.curves import Fitted
from hapticd.experiments.analysis.effects import Effects
from hapticd.experiments.analysis.estimates import Drawing, Estimate
from hapticd.experiments.analysis.findings import Analysis, Family, Series
from hapticd.experiments.analysis.ratings import columns_of, rows_of
from hapticd.experiments.analysis.wording import heading
from hapticd.experiments.conditions import AnyCondition, Dissimilarity, Magnitude, Matching, Rating
from hapticd.tables.block import Floats

MAX_DRAWN = 46  # participants in one figure, which leaves two panels for the group
COLUMNS = 4
COLOURS = (REAL, VIRTUAL, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK, "#999999")
IN_LEVELS = ("threshold", "pse", "jnd")  # measures in the variable's unit


def psychometric(title: str, fits: Sequence[Fitted], log: bool) -> Figure:
    """A panel for each curve."""
    shown, alone = fits[:MAX_DRAWN], len(fits) == 1
    rows = math.ceil(len(shown) / COLUMNS)
    title = _short(title, 90) + f"\nThe first {MAX_DRAWN} of {len(fits)}" * (len(fits) > MAX_DRAWN)
    figure = blank(title, rows, min(len(shown), COLUMNS), max(1 + 2 * rows, 5))
    for axes, each in zip(figure.axes, shown, strict=False):
        _draw(axes, each.drawing, log, largest=120 if alone else 45)
        if threshold := each.measures.get("threshold"):
            _mark(axes, each.drawing, threshold)
        name = ", ".join(each.answers.labels.values()) or f"Threshold {threshold}"
        axes.set_title(_short(name, 90 if alone else 26), parse_math=False, fontsize=10)
        axes.set_ylim(min(each.drawing.y.min(), 0.5) - 0.05, 1.04)
    for axes in figure.axes[len(shown) :]:
        axes.set_axis_off()
    figure.supxlabel("Level", fontsize=10)
    figure.supylabel("Proportion", fontsize=10)
    return figure


def _short(text: str, most: int) -> str:
    text = printable(text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _title(analysis: Analysis, subject: str) -> str:
    marked = " (simulated)" * analysis.simulated
    return f"{_short(analysis.protocol.name, 60)}: {_short(subject, 44)}{marked}"


def _log_ticks(axis: Axis) -> None:
    """Plain numbers, few enough for a small panel."""
    decades = float(np.ptp(np.log10(axis.get_view_interval())))
    subs = (1.0,) if decades > 2.2 else (1.0, 3.0) if decades > 1.2 else (1.0, 2.0, 5.0)
    axis.set_major_locator(LogLocator(subs=subs) if decades > 0.7 else MaxNLocator(3))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.3g}"))
    axis.set_minor_formatter(NullFormatter())


def _draw(axes: Axes, drawing: Drawing, log: bool, largest: float = 45) -> None:
    """A point's area is in proportion to its trials."""
    areas = largest * np.maximum(drawing.counts / drawing.counts.max(), 0.05)
    axes.scatter(drawing.x, drawing.y, areas, REAL, alpha=0.7, linewidths=0)
    if drawing.curve is not None:
        axes.plot(*drawing.curve, color=INK, linewidth=1.2)
    if log:
        axes.set_xscale("log")
        _log_ticks(axes.xaxis)


def _bar(axes: Axes, estimate: Estimate, height: float, colour: str, size: float = 5) -> None:
    axes.plot(estimate.value, height, "D", color=colour, markersize=size)
    if estimate.low is not None and estimate.high is not None:
        axes.plot([estimate.low, estimate.high], [height, height], color=colour)
    if axes.get_xscale() == "log":  # the bar may have widened it
        _log_ticks(axes.xaxis)


def _mark(axes: Axes, drawing: Drawing, middle: Estimate) -> None:
    height = 0.5 if drawing.curve is None else np.interp(middle.value, *drawing.curve)
    _bar(axes, middle, float(height), VIRTUAL)


def _axis(analysis: Analysis, condition: AnyCondition) -> quantities.Axis:
    axis = quantities.axis_of(condition.variable, analysis.protocol.value)
    return axis._replace(
        name=axis.name + f" {condition.levels_are}" * (condition.levels_are != "value")
    )


def _answer(condition: AnyCondition) -> str:
    if isinstance(condition, Magnitude | Matching):
        return "Magnitude" if isinstance(condition, Magnitude) else "Start"
    if not condition.paired:
        return "Proportion of yes"
    return "Proportion right" if condition.guess_rate else "Proportion for the comparison"


def _in_unit(drawing: Drawing, size: float) -> Drawing:
    curve = None if drawing.curve is None else drawing.curve / np.array([[size], [1]])
    return drawing._replace(x=drawing.x / size, curve=curve)


def _frame(axes: Axes, condition: AnyCondition) -> None:
    if isinstance(condition, Magnitude):
        axes.set_yscale("log")
        _log_ticks(axes.yaxis)
    elif isinstance(condition, Matching):
        axes.set(ylim=(-0.3, 1.3), yticks=[0, 1], yticklabels=["Below", "Above"])
    else:
        axes.set_ylim(-0.06, 1.06)
    if _is_log(condition):
        axes.set_xscale("log")
        _log_ticks(axes.xaxis)


def _is_log(condition: AnyCondition) -> bool:
    return isinstance(condition, Magnitude) or condition.scale == "log"


def _curves(series: Series, codes: Sequence[str], size: float) -> tuple[Floats, Floats] | None:
    """The fitted curves on common levels, over the range that they all cover."""
    drawings = (series.results[code].drawing for code in codes)
    curves = [each.curve for each in drawings if each and each.curve is not None]
    if not curves:
        return None
    low, high = max(each[0, 0] for each in curves), min(each[0, -1] for each in curves)
    if low >= high:
        return None
    levels = (np.geomspace if _is_log(series.condition) else np.linspace)(low, high, 100)
    if isinstance(series.condition, Magnitude):
        heights = np.exp([np.interp(np.log(levels), *np.log(each)) for each in curves])
    else:
        heights = np.array([np.interp(levels, *each) for each in curves])
    return levels / size, heights


def _mean(heights: Floats, condition: AnyCondition) -> Floats:
    rated = isinstance(condition, Magnitude)
    mean: Floats = np.exp(np.log(heights).mean(axis=0)) if rated else heights.mean(axis=0)
    return mean


def series(analysis: Analysis, series: Series) -> Figure | None:
    """A panel for each participant, the group's curve, and their estimates beside the group's."""
    drawn = [(code, each, each.drawing) for code, each in series.results.items() if each.drawing]
    if not drawn:
        return None
    condition, shown, axis = series.condition, drawn[:MAX_DRAWN], _axis(analysis, series.condition)
    rated, compared = (
        isinstance(condition, Magnitude),
        condition.paired and not condition.guess_rate,
    )
    key = "exponent" if rated else "pse" if compared else "threshold"
    together = _curves(series, series.members, axis.size)
    count = len(shown) + 1 + bool(together)
    title, rows = _title(analysis, series.name), math.ceil(count / COLUMNS)
    title += f"\nThe first {MAX_DRAWN} of {len(drawn)} participants" * (len(drawn) > MAX_DRAWN)
    figure = blank(title, rows, min(count, COLUMNS), max(1 + 2 * rows, 4))
    panels = iter(figure.axes)
    for (code, result, drawing), axes in zip(shown, panels, strict=False):
        _draw(axes, drawing := _in_unit(drawing, axis.size), _is_log(condition))
        unfinished = analysis.label(code).removeprefix(code)
        axes.set_title(_short(code, 14) + unfinished, parse_math=False, fontsize=10)
        _frame(axes, condition)
        if not rated and key in result.measures:
            _mark(axes, drawing, result.measures[key].mapped(lambda level: level / axis.size))
    if together:
        (axes := next(panels)).plot(
            together[0], together[1].T, color=REAL, alpha=0.3, linewidth=0.8
        )
        axes.plot(together[0], _mean(together[1], condition), color=VIRTUAL, linewidth=2)
        axes.set_title("Each, and the group's mean", fontsize=10)
        _frame(axes, condition)
    _group(axes := next(panels), series, key, 1 if rated else axis.size)
    if rated:  # this panel does not share the others' variable
        axes.set_xlabel(heading(key))
    for axes in panels:
        axes.set_axis_off()
    figure.supxlabel(axis.label, parse_math=False, fontsize=10)
    figure.supylabel(_answer(condition), fontsize=10)
    return figure


def _group(axes: Axes, series: Series, key: str, size: float) -> None:
    found = [each.measures[key] for each in series.results.values() if key in each.measures]
    for row, estimate in enumerate(found):
        _bar(axes, estimate.mapped(lambda each: each / size), -row, REAL, size=3)
    if key in series.group:
        _bar(axes, series.group[key].mapped(lambda each: each / size), -1.1 * len(found), VIRTUAL)
    axes.set_yticks([])
    axes.set_title(f"{heading(key)}: each, and group", fontsize=10)
    if found and key != "exponent" and series.condition.scale == "log":
        axes.set_xscale("log")
        _log_ticks(axes.xaxis)


def _legend(axes: Axes) -> None:
    for text in axes.legend(fontsize=8, frameon=False).get_texts():
        text.set_parse_math(False)


def effects(analysis: Analysis, family: Family, found: Effects) -> Figure | None:
    """The group's curve in each condition, and the measure in each cell. Ratings have their own."""
    condition = family.series[0].condition
    if isinstance(condition, Rating) and len(family.series) == 1 and not analysis.protocol.groups:
        return None
    axis, people, lines = _axis(analysis, condition), analysis.participants, []
    for each in family.series if len({e.condition.variable for e in family.series}) == 1 else ():
        for group in analysis.protocol.groups or (None,):
            codes = [code for code in each.members if people[code].group == group]
            if together := _curves(each, codes, axis.size):
                name = each.name.removeprefix(f"{each.condition.family}: ")
                lines.append((", ".join(filter(None, (group, name))), *together))
    cells = found.cells[: 4 * MAX_DRAWN]
    title = _title(analysis, heading(found.measure))
    figure = blank(title, 1, 1 + bool(lines), min(max(1.5 + 0.3 * len(cells), 4), 40))
    if lines:
        for place, (name, levels, heights) in enumerate(lines):
            style: dict[str, Any] = {
                "color": COLOURS[place % 8],
                "linestyle": ("-", "--", ":")[place // 8 % 3],
            }
            figure.axes[0].plot(
                levels, _mean(heights, condition), label=f" {_short(name, 40)}", **style
            )
        figure.axes[0].set_xlabel(axis.label, parse_math=False)
        figure.axes[0].set(ylabel=_answer(condition), title="Mean curves")
        _frame(figure.axes[0], condition)
        _legend(figure.axes[0])
    axes, unit = figure.axes[-1], axis if found.measure in IN_LEVELS else quantities.Axis("")
    for row, cell in enumerate(cells):
        values = np.array(cell.values) / unit.size
        axes.scatter(values, np.full(len(values), 0.2 - row), 14, REAL, alpha=0.6, linewidths=0)
        _bar(axes, cell.mean.mapped(lambda each: each / unit.size), -row, VIRTUAL)
    names = [_short(", ".join(each.cell.values()), 36) for each in cells]
    axes.set_yticks(-np.arange(len(names)), names, parse_math=False)
    axes.set_xlabel(unit._replace(name=heading(found.measure)).label, parse_math=False)
    axes.set(ylim=(0.4 - len(names), 0.6), title="Each, and the mean with its 95 % interval")
    if found.log:
        axes.set_xscale("log")
        _log_ticks(axes.xaxis)
    return figure


def ratings(analysis: Analysis, series: Series, condition: Rating | Dissimilarity) -> Figure | None:
    """Each adjective's mean by stimulus, or the matrix of dissimilarities and its map."""
    if not series.means:
        return None
    rows, columns, axis = rows_of(condition), columns_of(condition), _axis(analysis, condition)
    names = [_short(e, 20) if condition.stimuli else f"{float(e) / axis.size:.4g}" for e in rows]
    figure = blank(_title(analysis, series.name), 1, 1 + bool(series.map), 4.8)
    axes = figure.axes[0]
    axes.set_xticks(range(len(rows)), names, parse_math=False, rotation=30, ha="right")
    if isinstance(condition, Rating):
        for place, column in enumerate(columns):
            means = [series.means[row][column] for row in rows]
            x = np.arange(len(rows)) + 0.3 * ((place + 0.5) / len(columns) - 0.5)
            halves = [0 if each.high is None else each.high - each.value for each in means]
            style: dict[str, Any] = {
                "color": COLOURS[place % 8],
                "marker": "osD^"[place // 8],
                "label": f" {column}",
            }
            axes.errorbar(x, [e.value for e in means], halves, linewidth=0, elinewidth=1.2, **style)
        margin = 0.04 * (condition.max - condition.min)
        axes.set(ylim=(condition.min - margin, condition.max + margin))
        axes.set_ylabel("Mean rating, with its 95 % interval")
        axes.set_xlabel("Stimulus" if condition.stimuli else axis.label, parse_math=False)
        _legend(axes)
        return figure
    matrix = [[series.means[a][b].value if a != b else np.nan for b in rows] for a in rows]
    figure.colorbar(
        axes.imshow(matrix, vmin=condition.min, vmax=condition.max), label="Dissimilarity"
    )
    axes.set_yticks(range(len(rows)), names, parse_math=False)
    if found := series.map:
        axes, shares = figure.axes[1], [*found.shares, 0.0]
        for name, coordinates in found.places.items():
            point = coordinates[0], [*coordinates, 0.0][1]
            axes.plot(*point, "o", color=REAL)
            offset: dict[str, Any] = {
                "xytext": (0, 6),
                "textcoords": "offset points",
                "ha": "center",
            }
            axes.annotate(_short(name, 20), point, parse_math=False, fontsize=9, **offset)
        axes.set(xlabel=f"Dimension 1 ({shares[0]:.0%})", ylabel=f"Dimension 2 ({shares[1]:.0%})")
        axes.margins(0.2)
        axes.set_aspect("equal", "datalim")
    return figure


def equivalence(analysis: Analysis) -> Figure:
    comparisons, bound = analysis.equivalence, analysis.protocol.equivalence
    figure = blank(_title(analysis, "equivalence"), 1, 1, min(2 + 0.5 * len(comparisons), 40))
    (axes,) = figure.axes
    axes.axvspan(1 / bound, bound, color=REAL, alpha=0.12, linewidth=0)
    axes.axvline(1, color=INK, linewidth=0.6)
    for row, each in enumerate(comparisons):
        ratios = [test.ratio.value for test in each.results.values()]
        axes.scatter(ratios, np.full(len(ratios), -row + 0.2), 14, REAL, alpha=0.7, linewidths=0)
        if each.group:
            _bar(axes, each.group.ratio, -row, VIRTUAL)
    names = [_short(each.pair[1] if each.pair else "Mean of all pairs", 30) for each in comparisons]
    axes.set_yticks(-np.arange(len(names)), names, parse_math=False)
    axes.set(xscale="log", ylim=(0.4 - len(names), 0.6))
    axes.set_xlabel("Virtual / real: participants, and the group with its 90 % interval")
    _log_ticks(axes.xaxis)
    axes.set_xticks([bound**power for power in (-1, 0, 1)])
    return figure
