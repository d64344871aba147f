"""The thesis's two masses and two springs, from the modes.

1/H = (m1 m2 / k1 k2) s⁴ + (m1/k1 + m2/k2 + m1/k2) s² + 1, so each mode gives one equation.
"""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from hapticd.base.errors import InputError
from hapticd_calibration.results import Lumped, Mode, Parameter

Values = dict[Parameter, float]
# In the order in which they are assumed.
THESIS: Values = {"m2": 0.0075, "k2": 30650.0, "m1": 0.015, "k1": 3065.0}


def check_given(given: Mapping[Parameter, float]) -> None:
    for name, value in given.items():
        if name not in THESIS:
            raise InputError(f"The lumped model has no {name!r}. It has m1, m2, k1 and k2.")
        if not 1e-12 <= value <= 1e12:
            raise InputError(f"{name} is {value:g}. Give a positive value, in kg or N/m.")


def peaks(m1: float, m2: float, k1: float, k2: float) -> tuple[float, float]:
    """The model's two resonant frequencies in rad/s, the lower first."""
    a, b = m1 * m2 / (k1 * k2), m1 / k1 + m2 / k2 + m1 / k2
    larger = (b + math.sqrt(max(0, b * b - 4 * a))) / 2
    return larger**-0.5, (a / larger) ** -0.5


def fit_lumped(
    modes: Sequence[Mode], given: Mapping[Parameter, float]
) -> tuple[Lumped | None, list[str]]:
    """The model, or else a sentence that says why there is none."""
    if not modes:
        return None, ["There is no lumped model, since no mode was found."]
    seen = [2 * math.pi * mode.frequency_hz for mode in modes[:2]]
    assumed = [name for name in THESIS if name not in given][: max(0, 4 - len(seen) - len(given))]
    known: Values = {**given, **{name: THESIS[name] for name in assumed}}
    sources = "; ".join(
        f"{name} = {value:g} {'kg' if name[0] == 'm' else 'N/m'} "
        + ("was given" if name in given else "is the thesis's")
        for name, value in known.items()
    )
    solutions = sorted(_solutions(known, seen[: 4 - len(known)]), key=_from_thesis)
    if not solutions:
        return None, [
            f"No lumped model has these modes ({sources}). For one, give values measured on this "
            "rig."
        ]
    fixed = (
        "Two modes fix only two combinations" if seen[1:] else "One mode fixes only one combination"
    )
    note = f"{fixed} of the four parameters: {sources}."
    if len(known) + len(seen) > 4:
        note += " That is more than is needed, so the peaks need not match the modes."
    for other in solutions[1:]:
        values = ", ".join(f"{name} = {other[name]:.4g}" for name in other if name not in known)
        note += f" {values} fits as well; the solution nearer to the thesis's is shown."
    best = solutions[0]
    low, high = peaks(**best)
    return Lumped(
        **best,
        given=tuple(sorted(known)),
        peaks_hz=(low / (2 * math.pi), high / (2 * math.pi)),
        note=note,
    ), []


def _solutions(known: Values, seen: list[float]) -> list[Values]:
    from scipy.optimize import brentq  # slow to import, and most analyses do without it

    free = [name for name in THESIS if name not in known]
    if not free:
        return [known]

    def filled(log: float) -> Values:
        values = {**known, free[0]: math.exp(log)}
        if len(free) == 2:  # the product of the peaks gives the other
            values[free[1]] = 1.0
            excess = (
                values["k1"] * values["k2"] / values["m1"] / values["m2"] / math.prod(seen) ** 2
            )
            values[free[1]] = excess if free[1][0] == "m" else 1 / excess
        return values

    def error(log: float) -> float:
        return math.log(peaks(**filled(log))[0] / seen[0])

    grid = math.log(THESIS[free[0]]) + np.linspace(-20, 20, 4001)
    errors = itertools.pairwise((log, error(log) > 0) for log in grid.tolist())
    return [filled(brentq(error, a, b)) for (a, above), (b, then) in errors if above != then]


def _from_thesis(values: Values) -> float:
    return sum(math.log(values[name] / THESIS[name]) ** 2 for name in THESIS)
