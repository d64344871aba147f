"""`experiment fit` and `experiment analyze`."""

from pathlib import Path
from typing import Any

import click

from hapticd.cli import common
from hapticd.errors import InputError


@click.command()
@click.argument("file", type=common.FILE)
@click.option(
    "--guess-rate",
    type=click.FloatRange(0, 0.9),
    required=True,
    help="0.5 for a choice of two with a right answer; 0 for a PSE, or for yes and no.",
)
@click.option("--scale", type=click.Choice(["linear", "log"]), default="linear", show_default=True)
@click.option("--plot", type=common.FILE, help="A .png, .svg or .pdf of the data and the fit.")
@common.units
@common.part
@common.overwrite
@common.as_json
def fit(
    file: Path,
    guess_rate: float,
    scale: str,
    plot: Path | None,
    overwrite: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Fit a cumulative normal to level,n_correct,n_total, or to level,correct for each trial."""
    from hapticd.experiments import analysis
    from hapticd.experiments.analysis.counts import read_counts
    from hapticd.experiments.analysis.thresholds import drawing, levels_of
    from hapticd.tables import read_table

    if not guess_rate >= 0:
        raise click.BadParameter("it must be a number", param_hint="--guess-rate")
    table, log = read_table(file, **reading), scale == "log"
    counts = read_counts(table, log)
    common.say_how_read(table.notes)
    try:
        found = analysis.fit(counts, guess_rate)
    except analysis.Unsettled as error:
        raise InputError(f"{table.where} cannot settle a fit. {error}") from None
    threshold = found.estimate(lambda curve: levels_of(curve.middle, log))
    width, lapse = found.estimate(lambda c: c.width), found.estimate(lambda c: c.lapse)
    if found.separated:
        raise InputError(
            f"{table.where} cannot settle a fit. The answers are separated: a step fits them as "
            f"well as a curve, so the width is only known to be under {width.high:.3g}. Test more "
            f"levels near the threshold, which is from {threshold.low:.3g} to {threshold.high:.3g}."
        )
    for warning in found.warnings:
        common.warn(warning)
    if plot:
        from hapticd.reports import experiments, save_picture

        points = drawing(counts, found.best, log)
        save_picture(experiments.psychometric(file.name, points, threshold, log), plot, overwrite)
    result: dict[str, Any] = {}
    for name, each in (("threshold", threshold), ("width", width), ("lapse_rate", lapse)):
        result |= {name: each.value, f"{name}_interval": [each.low, each.high]}
    trials, levels = int(counts.totals.sum()), len(counts.places)
    result |= {"guess_rate": guess_rate, "scale": scale, "trials": trials, "levels": levels}
    text = (
        f"Threshold   {threshold}\nWidth       {width}{' decades' * log}\nLapse rate  {lapse}\n"
        f"With 95 % intervals, from {trials} trials at {levels} levels. "
        f"The deviance is {found.deviance:.1f}."
    )
    common.emit({**result, "deviance": found.deviance, "warnings": found.warnings}, text, as_json)


@click.command()
@click.argument("study", type=common.FILE)
@click.option("--out", type=common.FILE, help="A folder for the report and its figures.")
@common.overwrite
@common.as_json
def analyze(study: Path, out: Path | None, overwrite: bool, as_json: bool) -> None:
    """Thresholds, PSEs, exponents and equivalence, for each participant and the group."""
    from hapticd.experiments import read_study
    from hapticd.experiments.analysis import analyze, tables
    from hapticd.files import check_target
    from hapticd.reports.experiments import PAGE, write_study

    if out:
        check_target(out / PAGE, overwrite)
    with common.progress_bars() as progress:
        analysis = analyze(read_study(study), progress=progress)
        progress("Drawing", None)
        page = str(write_study(analysis, out, overwrite)) if out else None
    lines = [analysis.title, *analysis.notices]
    for table in tables(analysis):
        lines += ["", table.title, table.text, *_aligned(table.rows)]
    lines += ["", f"The report is {page}."] * bool(page)
    # Notes and names must not reach the terminal as control codes.
    text = "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)
    common.emit({**analysis.plain(), "report": page}, text, as_json)


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]
