"""The runs of a sweep over specimens, speeds and loads: their files, and their statistics."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field
from scipy import special

from hapticd.base.errors import InputError
from hapticd.base.files import read_text, writing
from hapticd.base.model import Model, explained
from hapticd.scene.measurement import Figure, Figures, Measurement
from hapticd.tables.write import as_text, write_rows
from hapticd.textures.grit import Grit, Scale
from hapticd.textures.sampling.summary import LABELS, shown

MOST_BYTES = 16 << 20


class Case(Model):
    """What the repeats of a measurement share."""

    specimen: str
    grit: int | None = Field(default=None, gt=0)
    grit_scale: Scale | None = None
    particle_size: float | None = None  # m
    speed: float  # m/s
    load: float  # N
    device: str
    simulated: bool

    @property
    def grade(self) -> Grit | None:
        return Grit(self.grit, self.grit_scale) if self.grit and self.grit_scale else None

    def graded(self, grit: Grit | None) -> Self:
        if grit is None:
            return self
        return self.replace(
            grit=grit.number, grit_scale=grit.scale, particle_size=grit.particle_size
        )


class Run(Case):
    """A row of the table of runs."""

    repeat: int  # from 1
    seed: int | None = None  # of a simulated specimen
    friction_mean: float | None = None
    friction_std: float | None = None
    height_std: float | None = None
    correlation_length: float | None = None
    unresolved: str = ""  # those of the four that are not above the noise, with spaces between
    friction_std_floor: float | None = None
    height_std_floor: float | None = None
    tilt_x_deg: float | None = None
    tilt_y_deg: float | None = None
    weight: float | None = None  # N, the arm's
    warnings: str = ""

    @classmethod
    def of(cls, record: Measurement, repeat: int) -> Self:
        conditions, floor = record.conditions, record.noise_floor or Figures()
        assert conditions and conditions.load and record.device and record.tilt_deg
        return cls(
            specimen=record.source,
            speed=conditions.speed,
            load=conditions.load,
            device=record.device,
            simulated=record.simulated,
            repeat=repeat,
            seed=conditions.seed if record.simulated else None,
            **record.measured.plain(),
            unresolved=" ".join(record.unresolved),
            friction_std_floor=floor.friction_std,
            height_std_floor=floor.height_std,
            tilt_x_deg=record.tilt_deg[0],
            tilt_y_deg=record.tilt_deg[1],
            weight=record.weight,
            warnings=" ".join(record.warnings),
        )


class Estimate(NamedTuple):
    """One figure, over the repeats that gave it."""

    repeats: int
    mean: float
    margin: float | None  # half of Student's 95 % interval; one repeat has none
    unresolved: int  # in how many of them

    @classmethod
    def of(cls, name: Figure, runs: Sequence[Run]) -> Self | None:
        runs = [run for run in runs if getattr(run, name) is not None]
        if not (count := len(values := [getattr(run, name) for run in runs])):
            return None
        margin = None
        if count > 1:
            error = np.std(values, ddof=1) / math.sqrt(count)
            margin = float(special.stdtrit(count - 1, 0.975) * error)
        lost = sum(name in run.unresolved.split() for run in runs)
        return cls(count, float(np.mean(values)), margin, lost)


Results = list[tuple[Case, dict[Figure, Estimate]]]


def results_of(runs: Iterable[Run]) -> Results:
    """Coarsest first within a scale, and last the specimens with no grit."""
    groups: dict[Case, list[Run]] = defaultdict(list)
    for run in runs:
        groups[Case(**{key: getattr(run, key) for key in Case.model_fields})].append(run)
    return [
        (case, {name: found for name in LABELS if (found := Estimate.of(name, groups[case]))})
        for case in sorted(groups, key=_order)
    ]


def _order(case: Case) -> tuple[Any, ...]:
    return not case.grit, case.grit_scale or "", case.grit, case.specimen, case.speed, case.load


def tidy(results: Results) -> list[dict[str, Any]]:
    """A row for each figure of each case."""
    return [
        {
            **dict(case),
            "figure": name,
            "repeats": each.repeats,
            "mean": each.mean,
            "low": None if each.margin is None else each.mean - each.margin,
            "high": None if each.margin is None else each.mean + each.margin,
            "unresolved": each.unresolved,
        }
        for case, estimates in results
        for name, each in estimates.items()
    ]


def described(results: Results) -> tuple[list[list[str]], str]:
    """A table with a heading row, and its caption."""
    table = [["Specimen", "Grit", "mm/s", "N", "Repeats", *LABELS.values()]]
    for case, estimates in results:
        repeats = max((each.repeats for each in estimates.values()), default=0)
        stroked = f"{case.speed * 1e3:g}", f"{case.load:g}", str(repeats)
        cells = (_cell(name, estimates.get(name)) for name in LABELS)
        table.append([case.specimen, case.grade.label if case.grade else "-", *stroked, *cells])
    caption = f"{origin(results)}. Means, with 95 % intervals over the repeats."
    if any(each.unresolved for _, estimates in results for each in estimates.values()):
        caption += " * Unresolved: not above the device's noise in at least one repeat."
    return table, caption


def origin(results: Results) -> str:
    case, _ = results[0]
    return f"{'Simulated' if case.simulated else 'Measured'} values, as {case.device} saw them"


def _cell(name: Figure, estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    text, unit = shown(name, estimate.mean), 1.0 if name.startswith("friction") else 1e6
    if estimate.margin is not None:
        margin = estimate.margin * unit
        if margin < 1e-4:  # a simulated sheet that is the same for every seed
            text += " ± 0"
        else:
            places = max(1 - math.floor(math.log10(margin)), 0)  # two digits of the margin
            text = f"{estimate.mean * unit:.{places}f} ± {margin:.{places}f}"
    return text + " *" * bool(estimate.unresolved)


def save_rows(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """In place of the file, in one step."""
    with writing(path, True) as file, file.open("w", encoding="utf-8", newline="") as stream:
        write_rows(stream, list(rows[0]), rows)


def read_runs(path: Path, specimens: Iterable[str]) -> list[Run]:
    """`specimens` are names that may have been changed so that a spreadsheet keeps them as text."""
    names, runs = {as_text(name): name for name in specimens}, []
    reader = csv.DictReader(io.StringIO(read_text(path, MOST_BYTES, "a sweep's")), restkey="more")
    try:
        for row in reader:
            with explained(f"{path}, line {reader.line_num}"):
                run = Run.model_validate({key: cell for key, cell in row.items() if cell})
            name = names.get(run.specimen, run.specimen.removeprefix("'"))
            runs.append(run.replace(specimen=name))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Mend that line.") from None
    return runs
