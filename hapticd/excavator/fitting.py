"""Makes a machine from a data sheet, or says which figure prevents that and what would work."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import tomli_w

from hapticd.base import library
from hapticd.base.errors import Amount, InputError, Meant, Parameter, Part, Remark
from hapticd.base.files import writing
from hapticd.base.model import FORMAT
from hapticd.excavator.assembly import FULLNESS, SOIL, assemble, capacities, completed
from hapticd.excavator.datasheet import HEAVIEST, LAWS, LIGHTEST, PRINTED, DataSheet, rounded
from hapticd.excavator.linkage import specs
from hapticd.excavator.machine import Machine
from hapticd.excavator.proportions import LENGTHS, RANGES, arm_for, is_strained

TOLERANCE = 0.02  # of a figure of the working range
UNUSUAL = 1.6  # times more or less than is usual, at which a figure earns a warning
UNITS = {"mass": "kg"} | {key: law.unit for key, law in LAWS.items()}
Figures = Mapping[str, float]


class _Figure(Amount):
    """A figure with all its digits, or the two ends of a range."""

    def __str__(self) -> str:
        values = self.value if isinstance(self.value, tuple) else (self.value,)
        return f"{' to '.join(map(_number, values))} {self.unit}"


class Fit(NamedTuple):
    machine: Machine
    given: dict[str, float]  # as the sheet has them
    estimated: dict[str, float]  # the machine's figures that the sheet lacks
    errors: dict[str, float]  # relative, of each given figure that follows from the linkage
    warnings: list[str]

    def lines(self) -> list[str]:
        """A table of the figures, and where each came from."""
        rows = []
        for key, unit in UNITS.items():
            note = "given" if key in self.given else "estimated"
            if key in self.errors:
                note += f"; the linkage gives {round(100 * self.errors[key], 2) + 0:+.2f} %"
            value = self.given.get(key) or rounded(self.estimated[key], 3)
            rows.append(f"{key:16}{_number(value):>10} {unit:5} {note}")
        return [*rows, "Every pin, cylinder, valve and part's mass is an estimate."]

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the machine, under comments that say how it was made."""
        notes = ["Fitted to a data sheet.", *self.lines(), *self.warnings]
        text = tomli_w.dumps({"format": FORMAT, **self.machine.plain()})
        library.check_name(Path(path))
        with writing(Path(path), overwrite) as temporary:
            comments = "".join(f"# {note}\n" for note in notes)
            temporary.write_text(f"{comments}\n{text}", encoding="utf-8")


def fit(sheet: DataSheet) -> Fit:
    """A machine with the sheet's figures, which is otherwise the usual one for its mass."""
    given = sheet.figures()
    _check_sizes(given)
    if obstacle := _obstacle(given):
        raise InputError(obstacle.cause, *_remedies(given, obstacle.keys))
    arm = arm_for(given)
    whole = completed(given, arm)
    title = f"A {given['mass'] / 1e3:.3g}-tonne machine, fitted to a data sheet"
    machine = assemble(whole, arm, sheet.description or title)
    found = specs(machine)
    errors = {key: found[key] / given[key] - 1 for key in given if key in found}
    estimated = {key: value for key, value in (whole | found).items() if key not in given}
    warnings = list(_unusual(given))
    if (most := capacities(whole, arm).side) < given["capacity"]:
        warnings.append(
            f"At full reach over the side, it tips with a full bucket of {SOIL:g} kg/m³. "
            f"It would stand with a bucket of {most:.2g} m³."
        )
    if is_strained(given, arm):
        warnings.append("The arm is at the limit of real proportions. Check the working range.")
    return Fit(machine, given, estimated, errors, warnings)


def _check_sizes(given: Figures) -> None:
    """Refuse figures that are far from any machine's, as those in another unit are."""
    mass = given["mass"]
    if not LIGHTEST <= mass <= HEAVIEST:
        raise InputError(*_misfit("mass", mass, LIGHTEST, HEAVIEST, "Give"))
    limits = {key: LAWS[key].limits(mass) for key in given if key != "mass"}
    wrong = [key for key, (low, high) in limits.items() if not low <= given[key] <= high]
    if len(wrong) == 1 and (exact := _working(given, key := wrong[0])):
        raise InputError(*_misfit(key, given[key], *exact, "With the other figures, give"))
    if wrong:
        lead = Remark("Machines of ", _Figure(mass, "kg"), " have")
        lines = [("\n", *_misfit(key, given[key], *limits[key], lead)) for key in wrong]
        raise InputError(*[part for line in lines for part in line][1:])


def _misfit(key: str, value: float, low: float, high: float, lead: str) -> tuple[Part, ...]:
    unit = UNITS[key]
    wrong = Parameter(key), " cannot be ", _Figure(value, unit), ". "
    slips = {name: value * size for name, size in PRINTED[unit].items()}
    meant = [Meant(si, unit, name) for name, si in slips.items() if low <= si <= high]
    return *wrong, lead, " from ", _Figure((low, high), unit), ".", *meant[:1]


def _unusual(given: Figures) -> Iterator[str]:
    for key in ("capacity", "max_reach", "bucket_force", "stick_force"):
        times = given[key] / LAWS[key].usual(given["mass"])
        if not 1 / UNUSUAL < times < UNUSUAL:
            how = f" is {times:.2f} times the usual figure for this mass. Check both."
            yield Remark(Parameter(key), how)


class _Obstacle(NamedTuple):
    cause: str
    keys: tuple[str, ...]  # of the figures that might be at fault


def _obstacle(given: Figures) -> _Obstacle | None:
    arm = arm_for(given)
    found, whole = arm.figures(), completed(given, arm)
    miss = max(abs(found[key] / given[key] - 1) for key in RANGES if key in given)
    if miss > TOLERANCE or not 0.28 < arm.stick_length / arm.boom_length < 0.85:
        return _Obstacle("No arm of a real machine's proportions has this range.", RANGES + LENGTHS)
    if not 0.4 < FULLNESS * whole["bucket_width"] * arm.tip_radius**2 / given["capacity"] < 2.5:
        keys = "bucket_width", "capacity", "tip_radius"
        return _Obstacle("No bucket of this size holds this much.", keys)
    most = capacities(whole, arm)
    if given["capacity"] > most.front:
        keys = "capacity", "track_length", "tail_radius"
        return _Obstacle("It would tip forwards with a full bucket at full reach.", keys)
    if given["capacity"] > most.stick:
        return _Obstacle("The stick could not lift a full bucket.", ("capacity", "stick_force"))
    return None


def _remedies(given: Figures, keys: tuple[str, ...]) -> list[Part]:
    """The working ranges of those figures that could each be changed alone, the nearest first."""
    keys = tuple(key for key in keys if key in given)
    ranges = {key: found for key in keys if (found := _working(given, key))}
    parts: list[Part] = []
    for key in sorted(ranges, key=lambda key: min(_apart(given[key], end) for end in ranges[key])):
        parts += ["; ", Parameter(key), " from ", _Figure(ranges[key], UNITS[key])]
    if parts:
        return [" Any one of these would work: ", *parts[1:], "."]
    for key in keys:
        usual = rounded(LAWS[key].usual(given["mass"]), 3)
        parts += [", ", Parameter(key), " ", _Figure(usual, UNITS[key])]
    return [" More than one figure is at fault. For this mass, the usual are ", *parts[1:], "."]


def _working(given: Figures, key: str) -> tuple[float, float] | None:
    """The values of one figure with which the sheet can be met, if there are any."""
    least, most = LAWS[key].limits(given["mass"])

    def works(value: float) -> bool:
        return least <= value <= most and not _obstacle({**given, key: value})

    def edge(good: float, bad: float) -> float:
        if works(bad):
            return bad
        while _apart(good, bad) > 0.012:  # the most that three digits can be apart
            middle = rounded(math.sqrt(good * bad), 3)
            good, bad = (middle, bad) if works(middle) else (good, middle)
        return good

    usual = LAWS[key].usual(given["mass"])
    rest = {"capacity": usual} | {name: value for name, value in given.items() if name != key}
    guesses = rounded(completed(rest, arm_for(rest))[key], 3), least, most
    good = next(filter(works, guesses), None)
    return None if good is None else (edge(good, least), edge(good, most))


def _apart(one: float, other: float) -> float:
    return abs(math.log(one / other))


def _number(value: float) -> str:
    return f"{rounded(value, 6):.10g}"
