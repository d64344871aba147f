"""Read modes and delay from a fit, with their standard errors."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyder, polyroots, polyval

from hapticd_calibration.analysis.nonlinear import Resonance, groups, resonances
from hapticd_calibration.analysis.rational import Fit, variable
from hapticd_calibration.analysis.response import COHERENT, RESOLUTION, Estimate
from hapticd_calibration.records import Record
from hapticd_calibration.results import Mode

MOST_DAMPING = 0.6  # beyond this a pair of poles is a filter's corner rather than a resonance
FREQUENCY_ERROR, DAMPING_ERROR = 0.03, 0.3  # the largest relative standard errors of a mode
RESIDUE_ERROR = 0.3
APART = 0.3  # a pole that is relatively further from a lone resonance is no part of it
BROAD = 0.15  # damping
PROMINENCE = 0.1  # the least that a mode adds to the response at its own frequency


def standard_error(figure: Callable[[Fit], float], fit: Fit, deviations: list[Fit]) -> float:
    return float(
        1e3 * np.linalg.norm(np.array([figure(moved) for moved in deviations]) - figure(fit))
    )


class Pole(NamedTuple):
    """A pole that stands out in the band: a mode, a doubt, or a mode with a doubt."""

    place: complex
    mode: Mode | None
    warning: str | None


def find_modes(
    record: Record, fit: Fit, deviations: list[Fit], lines: Estimate, shift: int, distorted: bool
) -> tuple[list[Mode], list[str]]:
    """The resonances beyond doubt, each once, and a warning for each doubt."""
    hertz, kept = record.rate / (2 * np.pi), []
    poles = {each.place: each for each in _poles(fit, deviations, lines, hertz)}
    runs, delay = groups([*poles]), fit.delay + shift
    between = (abs(below[-1] * above[0]) ** 0.5 for below, above in pairwise(runs))
    edges = pairwise([float(lines.omega[0]), *between, float(lines.omega[-1])])
    for places, limits in zip(runs, edges, strict=False):
        group = [poles[place] for place in places]
        listed = [each.place for each in group if each.mode]
        found = resonances(
            record, places, listed=listed, delay=delay, limits=limits, distorted=distorted
        )
        if not found or not all(map(_settled, found)):
            kept += group
        elif len(found) == len(listed) == len(group):
            kept += [
                each._replace(mode=each.mode and each.mode.replace(nonlinearity=own.nonlinearity))
                for each, own in zip(group, found, strict=True)
            ]
        else:
            kept += [Pole(each.pole, _equivalent(each, hertz), None) for each in found]
            kept += [
                each
                for each in group
                if each.place.real < 0
                and min(abs(each.place / own.pole - 1) for own in found) > APART / len(found)
            ]
    kept.sort(key=lambda each: abs(each.place))
    if any(each.mode and each.mode.nonlinearity for each in kept):
        kept = [_unless_distortion(each, kept, fit) for each in kept]
    warnings = [each.warning for each in kept if each.warning]
    if distorted and any(_overlap(*pair) for pair in pairwise(e for e in kept if e.mode)):
        warnings.append(
            "Some modes overlap and the system is nonlinear, so they may be one resonance. "
            "Measure at a lower level of drive, or with a multisine, to tell."
        )
    return [each.mode for each in kept if each.mode], warnings


def _overlap(one: Pole, other: Pole) -> bool:
    return abs((one.place - other.place).imag) < -(one.place + other.place).real


def _unless_distortion(pole: Pole, poles: list[Pole], fit: Fit) -> Pole:
    """A pole with no peak of its own may only fit a nonlinear resonance, or its harmonics."""
    if not pole.mode:
        return pole
    broad = pole.mode.damping_ratio > BROAD
    covers = any(
        (broad or each.mode.nonlinearity or pole.mode.nonlinearity)
        and each.place.real > pole.place.real
        and _overlap(each, pole)
        for each in poles
        if each.mode
    )
    gain = np.abs(fit(abs(pole.place) - pole.place.real * np.linspace(-1, 1, 21)))
    above = any(e.mode and e.mode.nonlinearity and abs(e.place) < abs(pole.place) for e in poles)
    slope = broad and above and not pole.mode.nonlinearity and (np.diff(gain) <= 0).all()
    if not (covers or slope):
        return pole
    warning = (
        f"There may be a mode near {pole.mode.frequency_hz:.4g} Hz, or only distortion. "
        "Measure at another level of drive to tell."
    )
    return Pole(pole.place, None, warning)


def _settled(found: Resonance) -> bool:
    decay = -found.pole.real
    return found.std < DAMPING_ERROR * decay and decay < MOST_DAMPING * abs(found.pole)


def _equivalent(found: Resonance, hertz: float) -> Mode:
    omega = abs(found.pole)
    return Mode(
        frequency_hz=omega * hertz,
        damping_ratio=-found.pole.real / omega,
        frequency_std=found.std * hertz,
        damping_std=found.std / omega,
        nonlinearity=found.nonlinearity,
    )


def _poles(fit: Fit, deviations: list[Fit], lines: Estimate, hertz: float) -> Iterator[Pole]:
    poles = fit.roots(fit.denominator)
    moved = np.array([other.roots(other.denominator) for other in deviations])
    for pole in sorted(poles[(poles.imag > 0) & (poles.imag < 0.98 * np.pi)], key=abs):
        omega, damping = abs(pole), -pole.real / abs(pole)
        inside = lines.omega[min(2, len(lines.omega) // 100)] < omega < lines.omega[-1]
        prominence = _prominence(fit, pole)
        if not inside or abs(damping) > MOST_DAMPING or prominence < PROMINENCE:
            continue
        others = moved[np.arange(len(moved)), np.abs(moved - pole).argmin(axis=1)]
        # A disturbance has poles too, but the input does not drive them: their residue is chance.
        residues = np.array(list(map(_residue, deviations, others)))
        if 1e3 * np.linalg.norm(residues / _residue(fit, pole) - 1) > RESIDUE_ERROR:
            omega_std = np.inf
        else:
            omega_std = float(1e3 * np.linalg.norm(np.abs(others) - omega))
        damping_std = 1e3 * np.linalg.norm(-others.real / np.abs(others) - damping)
        near = np.argsort(np.abs(lines.omega - omega))[:5]
        coherence = np.median(lines.coherence[near])
        if coherence < COHERENT and not lines.driven[near].any():
            continue
        allowed = FREQUENCY_ERROR / (3 if coherence < COHERENT else 1)
        where = f"near {omega * hertz:.4g} Hz"
        forced = fit(lines.omega[near]) * lines.input[near]
        mode = warning = None
        if abs(damping) < RESOLUTION and np.linalg.norm(
            lines.output[near] - forced
        ) > 0.5 * np.linalg.norm(forced):
            warning = f"The output has a tone {where} that the input does not explain."
        elif abs(damping) < lines.width[near].max() / 4:
            warning = f"A peak {where} is too sharp to resolve. Narrow the band around it."
        elif damping < -3 * damping_std:
            warning = (
                f"The fit is unstable {where}, so no mode is given there. "
                "Feedback, nonlinearity, or swapped input and output can cause that."
            )
        elif not (omega_std < allowed * omega and damping_std < DAMPING_ERROR * damping):
            warning = (
                f"There may be a mode {where}, but it is too uncertain to give. "
                "Record for longer, or drive that band harder."
            )
        else:
            mode = Mode(
                frequency_hz=float(omega * hertz),
                damping_ratio=float(damping),
                frequency_std=float(omega_std * hertz),
                damping_std=float(damping_std),
            )
            if coherence < COHERENT:
                warning = (
                    f"The mode {where} rests on averaging: coherence there is only "
                    f"{coherence:.2f}. Mind its standard errors."
                )
        yield Pole(complex(pole), mode, warning)


def pure_delay(fit: Fit) -> float:
    """The lag at low frequency that the continuous poles and zeros below half the rate leave."""
    delay = fit.delay
    for sign, polynomial in (1, fit.denominator), (-1, fit.numerator):
        for x, s in zip(polyroots(polynomial), fit.roots(polynomial), strict=True):
            if abs(s) >= 0.95 * np.pi:
                delay -= sign * (1 / x).real
            elif fit.sampled:
                delay += sign * (0.5 if abs(s) < 1e-4 else (1 / s - 1 / x).real)
    return float(delay)


def _prominence(fit: Fit, pole: complex) -> float:
    """A pole's share of the response at its own frequency. It is small if a zero cancels it."""
    root, x = variable(np.array([pole, 1j * abs(pole)]), fit.sampled)
    return float(abs(_residue(fit, pole) / (x - root) / fit(np.array([abs(pole)]))[0]))


def _residue(fit: Fit, pole: complex) -> complex:
    root = variable(np.array([pole]), fit.sampled)
    ratio = polyval(root, fit.numerator) / polyval(root, polyder(fit.denominator))
    return complex(ratio[0] * np.exp(-1j * abs(pole) * fit.delay))
