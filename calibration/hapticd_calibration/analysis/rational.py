"""Fit a ratio of polynomials and a delay to the lines, by weighted least squares."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyroots, polyval

from hapticd_calibration.analysis.response import Estimate
from hapticd_calibration.analysis.spectra import Complexes
from hapticd_calibration.records import Floats

ACCURACY = 0.002  # no line is trusted beyond this share of its value
# Larger matrices are factored in slabs of this many elements. BLAS would start threads for more,
# and on a busy machine those make it ten times slower.
UNTHREADED = 8000
PENALTY = 14  # the fall in chi-squared that each parameter must earn


def variable(s: Complexes, sampled: bool) -> Complexes:
    """s for a continuous plant, and z - 1 for one behind a hold. Each is exact for its kind."""
    return np.expm1(s) if sampled else s


@dataclass(frozen=True)
class Fit:
    sampled: bool
    denominator: Floats  # lowest power first; the highest coefficient is 1
    numerator: Floats
    delay: float
    residual: Complexes  # each part has a variance of 1 if only noise is left
    explained: Complexes  # the fitted output, with its transient, on the same scale

    def __call__(self, omega: Floats) -> Complexes:
        x = variable(1j * omega, self.sampled)
        ratio = polyval(x, self.numerator) / polyval(x, self.denominator)
        return np.asarray(ratio * np.exp(-1j * omega * self.delay))

    def roots(self, polynomial: Floats) -> Complexes:
        """A polynomial's roots, in the s plane."""
        roots = polyroots(polynomial).astype(complex)
        return np.log(1 + roots + 1e-300) if self.sampled else roots

    @property
    def order(self) -> int:
        return len(self.denominator) - 1

    @property
    def degree(self) -> int:
        return len(self.numerator) - 1

    @property
    def misfit(self) -> float:
        return float(np.mean(np.abs(self.residual) ** 2) / 2)

    @property
    def score(self) -> float:
        """Description length. Misfit beyond the noise counts as more noise."""
        misfit = self.misfit if self.misfit < 1 else 1 + np.log(self.misfit)
        score = 2 * len(self.residual) * misfit + PENALTY * (1.3 * self.order + self.degree)
        return float(np.nan_to_num(score, nan=np.inf))


class Fitter:
    """Numerator and transient enter linearly, so only denominator and delay are searched for."""

    def __init__(self, lines: Estimate, sampled: bool, transient: bool) -> None:
        floor = ACCURACY * np.abs(lines.output)
        weight = np.sqrt(2 / (lines.noise + floor**2 + 1e-12 * np.mean(floor**2)))
        self.sampled, self.transient = sampled, transient
        self.omega, self.s = lines.omega, np.asarray(1j * lines.omega)
        self.x = variable(self.s, sampled)
        self.input, self.output = lines.input * weight, lines.output * weight
        self.leak = lines.leak * weight
        self.drift = self.leak / np.expm1(-self.s)
        self.powers = self.x ** np.arange(32)[:, None]

    def solve(self, denominator: Floats, degree: int, delay: float) -> Fit:
        basis = self._basis(denominator, degree, delay)
        solution = _least_squares(basis, self.output)
        explained = np.einsum("i,ij->j", solution, basis)
        numerator = solution[: degree + 1]
        return Fit(self.sampled, denominator, numerator, delay, self.output - explained, explained)

    def relocate(self, denominator: Floats, delay: float) -> Fit:
        """Sanathanan and Koerner's linear iteration, which needs no good start."""
        order = len(denominator) - 1
        for _ in range(5):
            outputs = self.powers[: order + 1] * (self.output / polyval(self.x, denominator))
            basis = np.vstack([-outputs[:-1], self._basis(denominator, order, delay)])
            denominator = np.r_[_least_squares(basis, outputs[-1])[:order], 1]
        return self.solve(denominator, order, delay)

    def align(self, fit: Fit, degree: int, delays: Floats) -> Fit:
        """The same poles, with whichever of the evenly spaced delays suits them best."""
        basis = self.powers[: degree + 1] * (self.input / polyval(self.x, fit.denominator))
        r, scale = _triangle(basis)
        q = np.einsum("ji,jk->ik", np.linalg.pinv(r) / scale[:, None], basis.view(float))
        turns = np.empty((len(delays), len(self.s)), complex)
        turns[0] = (fit.residual + fit(self.omega) * self.input) * np.exp(self.s * delays[0])
        turns[1:] = np.exp(self.s * (delays[1] - delays[0]))
        captured = np.einsum("ik,jk->ij", turns.cumprod(axis=0).view(float), q)
        return self.solve(fit.denominator, degree, delays[(captured**2).sum(axis=1).argmax()])

    def refine(self, fit: Fit, steps: int = 12) -> Fit:
        """Levenberg and Marquardt's method, with the linear part projected out."""
        damping, free = 1e-6, fit.order + 1
        for _ in range(steps):
            r, scale = _triangle(np.vstack([self._jacobian(fit), fit.residual]))
            left, values, right = np.linalg.svd(r[-free - 1 : -1, -free - 1 : -1])
            pull = left.T @ r[-free - 1 : -1, -1] * scale[-1]
            for _ in range(6):
                step = right.T @ (pull * values / (values**2 + damping**2)) / scale[-free - 1 : -1]
                moved = fit.denominator + np.r_[step[:-1], 0]
                trial = self.solve(moved, fit.degree, fit.delay + step[-1])
                if trial.misfit < fit.misfit:
                    break
                damping = max(8 * damping, values[-1])
            else:
                break
            gain, fit, damping = fit.score - trial.score, trial, damping / 5
            if gain < 0.3:
                break
        return fit

    def deviations(self, fit: Fit) -> list[Fit]:
        """The fit moved by a thousandth of a standard error along each independent direction."""
        r, scale = _triangle(self._jacobian(fit))
        spare = max(1, 2 * len(self.s) - len(r))
        size = 1e-3 * np.sqrt(fit.misfit * 2 * len(self.s) / spare)
        steps = size * np.linalg.inv(r + 1e-13 * np.eye(len(r))).T / scale
        return [
            Fit(
                self.sampled,
                fit.denominator + np.r_[step[-fit.order - 1 : -1], 0],
                fit.numerator + step[: fit.degree + 1],
                fit.delay + step[-1],
                fit.residual,
                fit.explained,
            )
            for step in steps
        ]

    def _basis(self, denominator: Floats, degree: int, delay: float) -> Complexes:
        below = 1 / polyval(self.x, denominator)
        rows = [self.powers[: degree + 1] * (self.input * below * np.exp(-self.s * delay))]
        if self.transient:
            rows.append(self.powers[: len(denominator)] * (self.leak * below))
        return np.vstack([*rows, self.drift])

    def _jacobian(self, fit: Fit) -> Complexes:
        poles = self.powers[: fit.order] * (-fit.explained / polyval(self.x, fit.denominator))
        delay = -self.s * fit(self.omega) * self.input
        return np.vstack([self._basis(fit.denominator, fit.degree, fit.delay), poles, delay])


def _triangle(rows: Complexes) -> tuple[Floats, Floats]:
    """R of the QR factors of the real problem, with columns of unit length, and their lengths."""
    real = np.ascontiguousarray(rows).view(float)
    real[~np.isfinite(real)] = 0  # several times quicker than nan_to_num
    count, r = len(real), np.vstack([real.T, np.zeros((len(real), len(real)))])
    height = max(2 * count, UNTHREADED // count)
    while len(r) != count:
        stacked = np.zeros((-(-len(r) // height) * height, count))
        stacked[: len(r)] = r
        r = np.asarray(np.linalg.qr(stacked.reshape(-1, height, count), mode="r")).reshape(
            -1, count
        )
    scale = np.linalg.norm(r, axis=0) + 1e-300
    r /= scale
    r[~np.isfinite(r)] = 0
    return r, scale


def _least_squares(basis: Complexes, target: Complexes) -> Floats:
    r, scale = _triangle(np.vstack([basis, target]))
    solution = np.linalg.lstsq(r[:-1, :-1], r[:-1, -1], rcond=1e-12)[0]
    return np.asarray(solution * scale[-1] / scale[:-1])
