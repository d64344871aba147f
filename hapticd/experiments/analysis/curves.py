"""Fits the curves in a table from anywhere, and compares them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from hapticd.base.errors import InputError, Parameter
from hapticd.base.files import writing
from hapticd.experiments.analysis.counts import Answers, lookalikes, pooled, read_answers, roles_in
from hapticd.experiments.analysis.effects import Effects, Observation, compare
from hapticd.experiments.analysis.estimates import Drawing, Estimate, average
from hapticd.experiments.analysis.opening import open_answers
from hapticd.experiments.analysis.psychometric import Unsettled, fit
from hapticd.experiments.analysis.thresholds import drawing, jnd_of, levels_of
from hapticd.experiments.analysis.wording import NONE, heading
from hapticd.tables.write import write_rows


@dataclass
class Fitted:
    answers: Answers
    drawing: Drawing
    measures: dict[str, Estimate] = field(default_factory=dict)
    deviance: float | None = None
    warnings: Sequence[str] = ()
    error: str | None = None  # why there is no fit

    def plain(self) -> dict[str, Any]:
        counts, fields = self.answers.counts, dict[str, Any]()
        for name, each in self.measures.items():
            fields |= {name: each.value, f"{name}_interval": [each.low, each.high]}
        fields |= {"trials": int(counts.totals.sum()), "levels": len(counts.places)}
        return fields | {"deviance": self.deviance, "warnings": self.warnings}


class TableFit(NamedTuple):
    fits: list[Fitted]
    person: str | None  # the label that names the participants, if they are fitted apart
    notes: Sequence[str]  # on how the table was read
    warnings: list[str]  # of the table; each fit has its own

    def save(self, path: Path, *, overwrite: bool, share: bool) -> None:
        """As CSV, with a row for each figure of each curve."""
        names = [*self.fits[0].answers.labels, "measure", "value", "low", "high", "remarks"]
        rows: list[dict[str, Any]] = []
        for each in self.fits:
            shared = {**each.answers.labels, "remarks": each.error or " ".join(each.warnings)}
            rows += [
                {**shared, "measure": key, "value": e.value, "low": e.low, "high": e.high}
                for key, e in each.measures.items()
            ] or [shared]
        with (
            writing(path, overwrite, private=not share) as made,
            made.open("w", encoding="utf-8", newline="") as stream,
        ):
            write_rows(stream, names, rows)


def fit_table(
    file: Path,
    guess: float,
    lapse: float | None,
    log: bool,
    columns: Mapping[str, str],
    by: Sequence[str],
    **reading: Any,
) -> TableFit:
    """A curve for each value of the columns `by`, which may be listed with commas."""
    if guess + (lapse or 0) >= 1:
        rates = Parameter("guess_rate"), " and ", Parameter("lapse_rate")
        raise InputError("Together, ", *rates, " leave the curve no room to rise.")
    opened = open_answers(file, named=bool(columns.keys() - {"participant"}), **reading)
    roles = roles_in(table := opened.table, columns)
    names = [e.strip() for name in by for e in ([name] if table.find(name) else name.split(","))]
    if "participant" in columns and by:
        names.append(columns["participant"])
    split = {table.find(name) or name: name for name in reversed(names)}
    person = split.get(table.find(who) or who) if (who := roles.get("participant")) else None
    found = read_answers(opened, roles, [*reversed(split.values())], log)
    warnings = [*lookalikes(found), *pooled(table, roles, names)]
    fits = [fitted(each, guess, lapse, log) for each in found]
    if all(each.error for each in fits):
        said = (part for each in warnings for part in (" ", each))
        raise InputError(f"{table.where} cannot settle a fit. {fits[0].error}", *said)
    return TableFit(fits, person, table.notes, warnings)


def fitted(answers: Answers, guess: float, lapse: float | None, log: bool) -> Fitted:
    """With a guess rate of 0 the threshold is a PSE, and there is a JND too."""
    counts = answers.counts
    try:
        found = fit(counts, guess, lapse=lapse, adaptive=answers.adaptive)
    except Unsettled as error:
        return Fitted(answers, drawing(counts, None, log), error=str(error))
    middle = found.estimate(lambda curve: levels_of(curve.middle, log))
    width = found.estimate(lambda curve: curve.width)
    if found.separated:
        why = (
            "The answers are separated: a step fits them as well as a curve, so the width is only "
            f"known to be under {width.high:.3g}. Test more levels near the threshold, which is "
            f"from {middle.low:.3g} to {middle.high:.3g}."
        )
        return Fitted(answers, drawing(counts, None, log), error=why)
    measures = {"threshold": middle, "width": width}
    if not guess:
        measures["jnd"] = found.estimate(lambda curve: jnd_of(curve, log))
    measures["lapse_rate"] = found.estimate(lambda curve: curve.lapse)
    warnings = [*found.warnings]
    if not counts.places[0] <= found.best.middle <= counts.places[-1]:
        warnings.append(
            "The threshold lies beyond the levels that the run visited, so it is extrapolated. "
            "Quote its interval, or run again with larger steps."
        )
    drawn = drawing(counts, found.best, log, [float(found.best.middle)])
    return Fitted(answers, drawn, measures, found.deviance, warnings)


def means(
    fits: Sequence[Fitted], person: str
) -> list[tuple[dict[str, str], int, dict[str, Estimate]]]:
    """For each combination of the other columns: how many people have a fit, and their means."""
    cells: dict[tuple[tuple[str, str], ...], list[Fitted]] = {}
    for each in fits:
        if not each.error:
            cells.setdefault(tuple(_cell(each, person).items()), []).append(each)
    return [
        (
            dict(cell),
            len(own),
            {key: average([e.measures[key].value for e in own], False) for key in own[0].measures},
        )
        for cell, own in cells.items()
    ]


def curve_rows(fits: Sequence[Fitted]) -> list[list[str]]:
    """The headings, and a row for each curve."""
    keys = next([*each.measures] for each in fits if not each.error)
    rows = [[*fits[0].answers.labels, *map(heading, keys)]]
    for each in fits:
        cells = (str(each.measures.get(key, NONE)) for key in keys)
        rows.append([*each.answers.labels.values(), *cells])
    return rows


def mean_rows(fits: Sequence[Fitted], person: str) -> list[list[str]]:
    """The headings, and a row for each of the `means`."""
    found = means(fits, person)
    labels, _, measures = found[0]
    rows = [[*cell.values(), str(n), *map(str, own.values())] for cell, n, own in found]
    return [[*labels, "n", *map(heading, measures)], *rows]


def effects(fits: Sequence[Fitted], person: str, guess: float, log: bool) -> list[Effects]:
    def of(key: str) -> Effects | None:
        values = [
            Observation(
                each.answers.labels[person],
                _cell(each, person),
                None if each.error else each.measures[key].value,
            )
            for each in fits
        ]
        return compare("", key, values, log or key != "threshold")

    return [each for each in map(of, ("threshold", "width" if guess else "jnd")) if each]


def _cell(fit: Fitted, person: str) -> dict[str, str]:
    return {name: label for name, label in fit.answers.labels.items() if name != person}
