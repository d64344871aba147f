"""Tell one nonlinear resonance from several linear modes.

A linear fit follows a leaning or flattened peak by adding poles. So each group of poles is fitted
again in its own band, with fewer poles and a force that depends on the output's envelope. That is a
describing function, so it serves for position, speed and acceleration alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyfromroots, polyroots, polyval
from scipy import fft

from hapticd_calibration.analysis.spectra import Complexes, level, liveliest
from hapticd_calibration.records import Record
from hapticd_calibration.results import Nonlinearity

NEIGHBOURS = 1.5  # poles within this ratio of frequency are a group
MARGIN = 1.6  # by which a group's band reaches beyond it
FEWEST_LINES = 28
CONVINCING = 0.5  # the share of the linear model's misfit that proves a nonlinearity
EARNED = 3  # the factor by which a further mode must cut the nonlinear model's misfit
LAW_DOUBT = 0.1  # of a peak's half-width: the laws are approximate, however little the noise
# A mode that is this far, relatively, from any resonance is given up only if the misfit at its peak
# grows by less than this factor.
FAR, WORSE = 0.2, 1.3
SLIGHT = 0.01  # of the band's power, which a further mode must explain unless its peak is apart


class Resonance(NamedTuple):
    pole: complex  # of the equivalent linear system, at this level of drive
    std: float  # of each of its parts
    nonlinearity: Nonlinearity | None


def groups(poles: Sequence[complex]) -> list[list[complex]]:
    """Runs of neighbours among poles, which are in order of frequency."""
    found: list[list[complex]] = []
    for pole in poles:
        if not found or abs(pole) > NEIGHBOURS * abs(found[-1][-1]):
            found.append([])
        found[-1].append(pole)
    return found


def resonances(
    record: Record,
    poles: Sequence[complex],
    *,
    listed: Sequence[complex],
    delay: float,
    limits: tuple[float, float],
    distorted: bool,
) -> list[Resonance]:
    """The nonlinear resonances behind a group, or none if its `listed` linear modes fit as well.

    Nothing outside `limits` is used. `distorted` says that it is known to be nonlinear.
    """
    low, high = max(limits[0], abs(poles[0]) / MARGIN), min(limits[1], abs(poles[-1]) * MARGIN)
    band = _Band(record, delay, low, high)
    if len(band.x) < FEWEST_LINES:
        return []
    most, fit = max(len(listed), min(2, len(poles))), band.fit(poles, 1, nonlinear=True)
    linear = band.fit(poles, len(listed), nonlinear=False) if listed[1:] else None
    for count in range(1, most + 1):
        more = band.fit(poles, count + 1, nonlinear=True) if count < most else None
        if linear and count < len(listed):
            rival, bar = linear, 1.0
            whole = all(band.explains(pole, fit, linear, more) for pole in listed)
        else:  # a spare pole stands for whatever lies beside the band
            rival = band.fit(poles, count + (not distorted), nonlinear=False)
            bar, whole = CONVINCING, True
        better = fit.stable and whole and fit.misfit < bar * rival.misfit < np.inf
        if better and not (more and more.displaces(fit)):
            near = abs(poles[0]) / NEIGHBOURS**0.5, abs(poles[-1]) * NEIGHBOURS**0.5
            return [
                each
                if count == 1 or band.ratio(fit, rival, each.pole) < CONVINCING
                else each._replace(nonlinearity=None)
                for each in band.resonances(fit)
                if near[0] < abs(each.pole) < near[1]
            ]
        fit = more or fit
    return []


@dataclass(frozen=True)
class _Fit:
    denominator: Complexes
    solution: Complexes
    explained: Complexes
    misfit: float

    @property
    def stable(self) -> bool:
        roots = polyroots(self.denominator)
        return bool(((roots.imag > 0) & (abs(roots) < 1)).all())

    def displaces(self, fewer: "_Fit") -> bool:
        """Whether its further pole is a mode, and does not merely mend the law of the force."""
        pairs = combinations(polyroots(self.denominator), 2)
        apart = all(abs((a - b).real) > 3 * (a + b).imag for a, b in pairs)
        large = fewer.misfit - self.misfit > SLIGHT * np.mean(np.abs(self.explained) ** 2)
        return self.stable and EARNED * self.misfit < fewer.misfit and bool(apart or large)


class _Band:
    """The lines around a group. Its variable x runs from -1 to 1, and each mode has one pole."""

    def __init__(self, record: Record, delay: float, low: float, high: float) -> None:
        u, y, shift = record.input, record.output, round(delay)
        if 0 < shift < len(u) // 4:
            u, y, delay = u[:-shift], y[shift:], delay - shift
        part = liveliest(u - u.mean())
        u, y = level(u[part] - u[part].mean()), level(y[part] - y[part].mean())
        omega = 2 * np.pi * fft.rfftfreq(len(u))
        inside = (low < omega) & (omega < high)
        self.centre, self.half = (low + high) / 2, (high - low) / 2
        omega = omega[inside]
        self.x = (omega - self.centre) / self.half
        self.input = fft.rfft(u / u.std())[inside] * np.exp(-1j * omega * delay)
        self.output = fft.rfft(y / y.std())[inside]
        if len(omega) < FEWEST_LINES:
            return
        analytic = fft.ifft(self.output, fft.next_fast_len(4 * len(omega)))
        envelope = np.abs(analytic) / np.abs(analytic).max()
        # A cubic spring, quadratic drag or a spring that yields, and friction.
        laws = np.array([envelope**2, envelope, 1 / np.hypot(envelope, 0.1)])
        # What a law does on average is linear, and is left to the poles.
        laws -= np.average(laws, axis=1, weights=envelope**2)[:, None]
        self.forces = fft.fft(laws * analytic)[:, : len(omega)] * self.centre / omega
        self.slopes = laws @ envelope**3

    def fit(self, poles: Sequence[complex], count: int, nonlinear: bool) -> _Fit:
        """The best of a few starts, by Gauss and Newton's method."""
        powers = self.x ** np.arange(count + 3)[:, None]
        rows = [*(powers * self.input), *powers[: count + 1]]  # the response, and a transient
        if nonlinear:
            rows += [power * force for power in powers[:count] for force in self.forces]
        basis = np.array(rows)

        def solved(denominator: Complexes) -> _Fit:
            scaled = basis / polyval(self.x, denominator)
            solution = _solve(scaled, self.output)
            explained = np.einsum("i,ij->j", solution, scaled)
            spare = len(self.x) - 2 * len(basis)  # so that each term must earn its place
            misfit = np.sum(np.abs(self.output - explained) ** 2) / spare if spare > 0 else np.inf
            return _Fit(denominator, solution, explained, float(misfit))

        def moved(fit: _Fit, signal: Complexes) -> Complexes:
            rows = np.vstack([-powers[:count] * signal, basis]) / polyval(self.x, fit.denominator)
            return np.append(_solve(rows, self.output)[:count], 0)

        known = [(pole.imag + 1j * abs(pole.real) - self.centre) / self.half for pole in poles]
        fit = solved(polyfromroots(np.quantile(np.real(known), np.linspace(0, 1, count)) + 0.2j))
        for _ in range(4):  # Sanathanan and Koerner's steps need no good start
            fit = solved(fit.denominator + moved(fit, self.output))
        starts = [solved(polyfromroots(each)) for each in islice(combinations(known, count), 10)]
        fit = min([fit, *starts], key=lambda each: each.misfit)
        for _ in range(12):
            step = moved(fit, fit.explained)
            trials = (solved(fit.denominator + step / 3**n) for n in range(3))
            better = next((each for each in trials if each.misfit < 0.9995 * fit.misfit), None)
            if better is None:
                break
            fit = better
        return fit

    def explains(self, pole: complex, fit: _Fit, linear: _Fit, more: _Fit | None) -> bool:
        """Whether `fit` can do without a listed mode. A weak one shows only at its own peak."""

        def distance(fit: _Fit) -> float:
            return min(abs(pole / each.pole - 1) for each in self.resonances(fit))

        if distance(fit) < FAR:
            return self.ratio(fit, linear, pole) < EARNED
        confirmed = more is not None and more.stable and distance(more) < FAR / 4
        return not confirmed and self.ratio(fit, linear, pole) < WORSE

    def ratio(self, fit: _Fit, rival: _Fit, pole: complex) -> float:
        """One fit's misfit over another's, within a pole's peak."""
        weight = np.abs(1j * (self.centre + self.half * self.x) - pole) ** -4
        ours, theirs = (weight @ np.abs(self.output - e.explained) ** 2 for e in (fit, rival))
        return float(ours / theirs)

    def resonances(self, fit: _Fit) -> list[Resonance]:
        roots, found = polyroots(fit.denominator), []
        gains = fit.solution[-3 * len(roots) :].reshape(-1, 3) @ self.slopes
        for root in sorted(roots, key=np.real):
            # How the pole moves as the envelope grows.
            drift = polyval(root, gains) / np.prod(root - roots[roots != root])
            if abs(drift.imag) > abs(drift.real):
                kind: Nonlinearity = "friction" if drift.imag < 0 else "drag"
            else:
                kind = "hardening" if drift.real > 0 else "softening"
            std = np.sqrt(fit.misfit / np.sum(np.abs(fit.explained / (self.x - root)) ** 2))
            std = np.hypot(std, LAW_DOUBT * root.imag)
            pole = 1j * (self.centre + self.half * root)
            found.append(Resonance(complex(pole), float(self.half * std), kind))
        return found


def _solve(rows: Complexes, target: Complexes) -> Complexes:
    """Complex least squares."""
    gram = np.einsum("ik,jk->ij", rows.conj(), rows)
    scale = np.sqrt(gram.diagonal().real) + 1e-150
    gram = np.nan_to_num(gram / np.outer(scale, scale)) + 1e-12 * np.eye(len(rows))
    right = np.einsum("ik,k->i", rows.conj(), target) / scale
    return np.asarray(np.linalg.solve(gram, np.nan_to_num(right)) / scale)
