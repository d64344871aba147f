"""`experiment fit`, `analyze` and `export`: the commands that read answers."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hapticd import experiments
from hapticd.base.text import aligned, printable
from hapticd.cli import common, experiment

if TYPE_CHECKING:
    from hapticd.experiments.analysis.curves import Fitted
    from hapticd.experiments.analysis.wording import Table


@experiment.experiment.command()
@click.argument("file", type=common.FILE)
@click.option(
    "--guess-rate",
    type=click.FloatRange(0, 0.9),
    required=True,
    help="0.5 for a choice of two with a right answer; 0 for a PSE, or for yes and no.",
)
@click.option("--scale", type=click.Choice(["linear", "log"]), default="linear", show_default=True)
@click.option("--lapse-rate", type=click.FloatRange(0, 0.25), help="[default: it is fitted]")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=COLUMN",
    callback=common.pairs,
    help="The column, by name or number, for level, response, n_correct, n_total, n_incorrect or "
    "participant.",
)
@click.option(
    "--by", multiple=True, metavar="COLUMN", help="Fit a curve for each of its values. Repeatable."
)
@click.option(
    "--plot", type=common.NEW_PICTURE, help="A .png, .svg or .pdf of the data and the fit."
)
@common.reading
@experiment.share
@common.overwrite
def fit(
    file: Path,
    guess_rate: float,
    scale: str,
    lapse_rate: float | None,
    columns: dict[str, str],
    by: tuple[str, ...],
    plot: Path | None,
    share: bool,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Fit a cumulative normal to level,n_correct,n_total, or to level,correct for each trial.

    It also reads what PsychoPy, Palamedes and psignifit save.
    """
    from hapticd.experiments.analysis.curves import fit_table

    for option, rate in (("--guess-rate", guess_rate), ("--lapse-rate", lapse_rate or 0)):
        if not rate >= 0:
            raise click.BadParameter("it must be a number", param_hint=option)
    log = scale == "log"
    fits, person, notes, warnings = fit_table(
        file, guess_rate, lapse_rate, log, columns, by, **reading
    )
    common.say_how_read(notes)
    common.warn(*warnings)
    if plot:
        from hapticd.experiments.figures import psychometric

        common.save_picture(psychometric(file.name, fits, log), plot, overwrite, private=not share)
    result, lines = _several(fits, person, guess_rate, log) if by else _single(fits[0], log)
    common.emit({**result, "guess_rate": guess_rate, "scale": scale}, *map(printable, lines))


def _single(fit: "Fitted", log: bool) -> tuple[dict[str, Any], list[str]]:
    from hapticd.experiments.analysis.wording import heading

    common.warn(*fit.warnings)
    result = fit.plain()
    lines = [
        f"{heading(key):12}{each}{' decades' * (log and key == 'width')}"
        for key, each in fit.measures.items()
    ]
    lines.append(
        f"With 95 % intervals, from {result['trials']} trials at {result['levels']} levels. "
        f"The deviance is {fit.deviance:.1f}."
    )
    return result, lines


def _several(
    fits: list["Fitted"], person: str | None, guess: float, log: bool
) -> tuple[dict[str, Any], list[str]]:
    """Each curve and, if one of the columns names the participants, their means and the effects."""
    from hapticd.experiments.analysis import curves
    from hapticd.experiments.analysis.wording import effect_tables, heading, omissions

    remarks = ["Remarks", *(each.error or " ".join(each.warnings) for each in fits)]
    rows = [[*row, last] for row, last in zip(curves.curve_rows(fits), remarks, strict=True)]
    lines = ["With 95 % intervals." + " The threshold is the PSE." * (not guess)]
    lines += aligned(rows).split("\n")
    result = {"fits": [{"by": e.answers.labels, **e.plain(), "error": e.error} for e in fits]}
    if person is None:
        return result, [
            *lines,
            "For means and tests, name the people: --column participant=COLUMN.",
        ]
    means, effects = curves.means(fits, person), curves.effects(fits, person, guess, log)
    result["means"] = [
        {"by": cell, "n": count, **{key: each.value for key, each in found.items()}}
        for cell, count, found in means
    ]
    result["effects"] = [*map(asdict, effects)]
    rows = curves.mean_rows(fits, person)
    lines += ["", "Means over participants", *aligned(rows, "  ").split("\n")]
    for compared in effects:
        if left := " ".join(omissions(compared)):
            lines += ["", f"{heading(compared.measure)}: {left}"]
        lines += _lines([*effect_tables(compared, "")][1:])
    return result, lines


def _lines(tables: Iterable["Table"]) -> list[str]:
    parts = (("", each.title, each.text, *aligned(each.rows, "  ").splitlines()) for each in tables)
    return [line for part in parts for line in part]


@experiment.experiment.command()
@click.argument("study", type=common.FILE)
@click.option("--out", type=common.FILE, help="A folder for the report and its figures.")
@experiment.share
@common.overwrite
def analyze(study: Path, out: Path | None, share: bool, overwrite: bool) -> None:
    """Each participant's results, the group's, and the effects of conditions."""
    from hapticd.base.files import check_target
    from hapticd.experiments.analysis import tables
    from hapticd.experiments.analysis.methods import methods
    from hapticd.experiments.report import PAGE

    if out:
        check_target(out / PAGE, overwrite)
    with common.progress_bars() as progress:
        analysis = experiments.analyze(experiments.read_study(study), progress=progress)
        progress("Drawing", None)
        page = out and experiments.write_study(analysis, out, overwrite, share=share)
    lines = [analysis.title, *analysis.notices, *_lines(tables(analysis))]
    lines += ["", f"The report is {page}."] * bool(page)
    common.emit(
        {**analysis.plain(), "methods": methods(analysis), "report": page}, *map(printable, lines)
    )


@experiment.experiment.command()
@click.argument("study", type=common.FILE)
@click.option("--out", type=common.FILE, metavar="FILE.csv", help="A table: a row an attempt.")
@click.option("--bids", type=common.FILE, metavar="DIR", help="A BIDS dataset.")
@click.option("--no-forces", is_flag=True, help="Leave the recordings out of the BIDS dataset.")
@experiment.share
@common.overwrite
def export(study: Path, out: Path | None, bids: Path | None, no_forces: bool, **how: bool) -> None:
    """Write a study, or one participant's folder, as tidy CSV or as BIDS."""
    if not (out or bids):
        raise click.UsageError("Give --out FILE.csv, --bids DIR, or both.")
    if out and bids and out.resolve().is_relative_to(bids.resolve()):
        raise click.UsageError("BIDS has no place for the table. Put --out outside --bids.")
    people = experiments.read_study(study)
    with common.progress_bars() as progress:
        warnings = experiments.export_study(
            people, out, bids, forces=not no_forces, progress=progress, **how
        )
    common.warn(*warnings)
    result = {
        "out": out,
        "bids": bids,
        "participants": len(people),
        "attempts": sum(len(each.attempts) for each in people),
        "results": sum(len(each.results) for each in people),
        "simulated": any(each.simulated for each in people),
        "warnings": warnings,
    }
    text = (
        f"Wrote {' and '.join(str(each) for each in (out, bids) if each)}: {len(people)} "
        f"participant(s){' (simulated)' * bool(result['simulated'])}, and {result['attempts']} "
        f"attempts, of which {result['results']} are neither practice nor spoiled."
    )
    common.emit(result, text)
