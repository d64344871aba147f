"""A cumulative normal with a lapse rate: posterior medians, and credible intervals.

The posterior does not depend on how the levels were chosen, so it serves adaptive runs as well.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, minimize
from scipy.special import bdtrc, chdtrc, ndtr, ndtri, xlogy

from hapticd.base.errors import InputError
from hapticd.experiments.analysis.estimates import ALPHA, Estimate
from hapticd.experiments.observers import WIDTH
from hapticd.tables.block import Floats

MAX_LAPSE = 0.25
LAPSE_PRIOR = 30  # Beta(1, this), whose mean is about 3 %
# The width's prior is log-normal: its median in spans, and the deviation of its logarithm. An
# adaptive run says little of the width, and the looser prior makes its intervals too wide.
WIDTH_PRIOR, ADAPTIVE_WIDTH_PRIOR = (0.45, 0.8), (0.33, 0.55)
# Another program's run gives only the range that it visited, which says less of the width.
VISITED_WIDTH_PRIOR = (0.4, 0.7)
MAX_WIDTH = 10.0  # spans
POINTS = 1 << 14
NEGLIGIBLE = 10.0  # below the peak of the log posterior
# Multiples of these, modulo 1, fill a cube evenly, with no lattice for a quantile to snap to.
_STRIDES = 1.22074408460575947536 ** -np.arange(1.0, 4.0)


class Unsettled(InputError):
    """The data cannot settle a fit."""


class Counts(NamedTuple):
    places: Floats  # the levels on the scale of the fit, each once, and rising
    hits: Floats
    totals: Floats

    @classmethod
    def of(cls, places: ArrayLike, hits: ArrayLike, totals: ArrayLike = 1) -> Self:
        """Rows at one level are added, though a staircase returns to it only within rounding."""
        rounded = [float(f"{each:.12g}") for each in np.asarray(places, float)]
        distinct, index = np.unique(rounded, return_inverse=True)
        columns = (np.broadcast_to(np.asarray(each, float), index.shape) for each in (hits, totals))
        return cls(distinct, *(np.bincount(index, each).astype(float) for each in columns))


class Curve(NamedTuple):
    """A psychometric function. With arrays for its fields, it is many at once."""

    middle: Floats
    width: Floats  # from 5 to 95 % of its rise
    lapse: Floats
    guess: float  # with none, lapses go either way

    @property
    def floor(self) -> Floats | float:
        return self.guess or self.lapse

    def __call__(self, place: Floats | float) -> Floats:
        rise: Floats = ndtr((place - self.middle) * WIDTH / self.width)
        return self.floor + (1 - self.floor - self.lapse) * rise

    def at_rise(self, share: Floats | float) -> Floats:
        return self.middle + self.width / WIDTH * ndtri(share)

    def at_chance(self, chance: float) -> Floats:
        share = (chance - self.floor) / (1 - self.floor - self.lapse)
        return self.at_rise(np.clip(share, 1e-6, 1 - 1e-6))


@dataclass(frozen=True)
class Fit:
    best: Curve  # of the medians
    samples: Curve
    weights: Floats
    separated: bool  # a step fits as well as any curve, so the width has only an upper bound
    deviance: float  # of the likeliest curve
    warnings: tuple[str, ...]

    def estimate(self, measure: Callable[[Curve], Floats]) -> Estimate:
        """The median, with an interval of equal tails. The mode of a short run is biased high."""
        return _quantiles(measure(self.samples), self.weights)


def _quantiles(values: Floats, weights: Floats) -> Estimate:
    order = np.argsort(values)
    below = np.cumsum(weights[order]) - weights[order] / 2
    return Estimate(*np.interp([0.5, ALPHA / 2, 1 - ALPHA / 2], below, values[order]).tolist())


def fit(
    counts: Counts,
    guess: float,
    reach: tuple[float, float] | None = None,
    lapse: float | None = None,
    *,
    adaptive: bool = False,
) -> Fit:
    """`reach` is the range of an adaptive method, which may have visited little of it.

    Where that is not known, give `adaptive`. The lapse rate is fitted, unless it is given.
    """
    _check(counts, guess, adaptive or reach is not None)
    low, high = reach or counts.places[[0, -1]]
    usual, spread = ADAPTIVE_WIDTH_PRIOR if reach else WIDTH_PRIOR
    if adaptive and not reach:  # it keeps near the threshold, so it spans less than the curve
        low, high = low - (high - low) / 2, high + (high - low) / 2
        usual, spread = VISITED_WIDTH_PRIOR

    def curve(point: Floats) -> Curve:
        return Curve(
            low + (high - low) * point[0], (high - low) * np.exp(point[1]), point[2], guess
        )

    def prior(point: Floats) -> Floats:
        logarithm: Floats = -(((point[1] - np.log(usual)) / spread) ** 2) / 2
        return logarithm

    def misfit(point: Floats) -> float:
        return -float(_support(counts, curve(point)))

    def posterior(point: Floats) -> Floats:
        return _support(counts, curve(point)) + prior(point)

    narrowest = np.clip(np.diff(counts.places).min() / (high - low) / 4, 1e-9, 0.01)
    least, most = (0, min(MAX_LAPSE, (1 - guess) / 2)) if lapse is None else (lapse, lapse)
    bounds = np.array([[-0.5, np.log(narrowest), least], [1.5, np.log(MAX_WIDTH), most]])
    points, heights = _explored(posterior, bounds)
    weights = np.exp(heights - heights.max())
    weights /= weights.sum()
    best = curve(np.array([_quantiles(each, weights).value for each in points]))
    if not low <= best.middle <= high:
        side = "lower" if best.middle < low else "higher"
        raise Unsettled(f"The threshold lies outside the levels tested. Test {side} levels.")
    start = points[:, np.argmax(heights - prior(points))]
    likeliest = curve(minimize(misfit, start, bounds=Bounds(bounds[0], bounds[1])).x)
    separated = bool(
        _step_support(counts, guess, least, most) >= _support(counts, likeliest) - 1e-3
    )
    seen = _likelihood(counts.hits, counts.totals, counts.hits / counts.totals)
    deviance = 2 * float(np.sum(seen - _likelihood(*counts[1:], likeliest(counts.places))))
    doubt = float(np.cov(points[1], aweights=weights, ddof=0)) / spread**2
    warnings = tuple(_warnings(counts, best, deviance, doubt))
    return Fit(best, curve(points), weights, separated, deviance, warnings)


def _check(counts: Counts, guess: float, adaptive: bool) -> None:
    places, hits, totals = counts
    if len(places) < 2:
        raise Unsettled("There is only one level. Test several, on both sides of the threshold.")
    if hits.sum() == totals.sum():
        raise Unsettled("Every answer is correct, or yes. Test lower levels.")
    if not hits.any():
        raise Unsettled("No answer is correct, or yes. Test higher levels.")
    # Cochran and Armitage's test of trend, on ranks so that one far level does not rule it.
    share, ranks = hits.sum() / totals.sum(), np.arange(len(places), dtype=float)
    ranks -= np.average(ranks, weights=totals)
    trend = ranks @ hits / np.sqrt(share * (1 - share) * (ranks**2 @ totals))
    if trend < ndtri(ALPHA / 2):
        raise Unsettled(
            "The proportion falls as the level rises. Count the other answer or, if higher levels "
            "are harder, give their negatives or reciprocals."
        )
    if not adaptive and trend < ndtri(1 - ALPHA):
        raise Unsettled(
            "The proportion does not clearly rise with the level, and may be flat. "
            "Test a wider range, or more trials."
        )
    if adaptive and guess and bdtrc(hits.sum() - 1, int(totals.sum()), guess) > ALPHA:
        raise Unsettled("The answers are no better than guesses. Test higher levels.")


def _likelihood(hits: Floats, totals: Floats, chance: Floats) -> Floats:
    chance = np.clip(chance, 1e-12, 1 - 1e-12)
    logarithm: Floats = hits * np.log(chance) + (totals - hits) * np.log(1 - chance)
    return logarithm


def _support(counts: Counts, curve: Curve) -> Floats:
    """The log likelihood, with the lapse rate's prior."""
    total: Floats = xlogy(LAPSE_PRIOR - 1, 1 - curve.lapse)
    if np.ndim(total) == 0:
        return total + float(_likelihood(*counts[1:], curve(counts.places)).sum())
    for place, hits, totals in zip(*counts, strict=True):  # one at a time, to stay in the cache
        total += _likelihood(hits, totals, curve(place))
    return total


def _step_support(counts: Counts, guess: float, least: float, most: float) -> float:
    """`_support` for the best step function, which may pass through one level at any height."""
    _, hits, totals = counts
    lapse = least + (most - least) * np.append(0, np.geomspace(4e-4, 1, 200))[:, None]
    floor = np.full_like(lapse, guess) if guess else lapse
    below, above = _likelihood(hits, totals, floor), _likelihood(hits, totals, 1 - lapse)
    on = _likelihood(hits, totals, np.clip(hits / totals, floor, 1 - lapse))
    rest = below.cumsum(axis=1) - below + above.sum(axis=1, keepdims=True) - above.cumsum(axis=1)
    return float(np.max(on + rest + xlogy(LAPSE_PRIOR - 1, 1 - lapse)))


def _explored(posterior: Callable[[Floats], Floats], box: Floats) -> tuple[Floats, Floats]:
    """Points that evenly fill a box, shrunk to where the posterior is, and their log heights."""
    cube = np.outer(_STRIDES, np.arange(1, POINTS + 1)) % 1
    free = box[1] > box[0]
    for _ in range(20):
        points = box[0, :, None] + np.diff(box.T) * cube[:, : POINTS // 4]
        heights = posterior(points)
        kept = points[:, heights >= min(heights.max() - NEGLIGIBLE, np.sort(heights)[-60])]
        margin, before = 0.15 * np.ptp(kept, axis=1), np.diff(box.T)[free].prod()
        box = np.clip([kept.min(axis=1) - margin, kept.max(axis=1) + margin], *box)
        if np.diff(box.T)[free].prod() > before / 2:
            break
    points = box[0, :, None] + np.diff(box.T) * cube
    return points, posterior(points)


def _warnings(counts: Counts, best: Curve, deviance: float, doubt: float) -> list[str]:
    """`doubt` is the share of the width's prior variance that the data leave."""
    freedom = len(counts.places) - 3
    doubts = {
        "The curve fits poorly, so its intervals are too narrow.": (
            freedom > 0 and counts.totals.min() >= 5 and chdtrc(freedom, deviance) < 0.01
        ),
        "The lapse rate is over 10 %.": best.lapse > 0.1,
        "The width rests more on its prior than on the data.": doubt > 0.5,
    }
    return [text for text, found in doubts.items() if found]
