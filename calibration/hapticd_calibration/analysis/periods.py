"""Find the stretch of a record that repeats in steady state."""

import numpy as np
from scipy import fft

from hapticd_calibration.records import Floats

SHORTEST = 64
MISMATCH = 1e-3  # of the input's power, between one period and the next


def steady_periods(u: Floats, y: Floats) -> tuple[int, slice] | None:
    """The period and a stretch of two or more, if the input mostly repeats."""
    period = _period(u)
    if period is None:
        return None
    # The longest stretch over which the input matches itself one period later.
    step = period // 16
    change = (u[period:] - u[:-period])[: (len(u) - period) // step * step]
    differs = (change.reshape(-1, step) ** 2).mean(axis=1) > 4 * MISMATCH * u.var()
    edges = np.flatnonzero(np.r_[True, differs, True])
    longest = np.diff(edges).argmax()
    start, stop = edges[longest] * step, (edges[longest + 1] - 1) * step + period
    if len(u) - stop < step:
        stop = len(u)
    start += (stop - start) % period
    if stop - start < 2 * period or u[start:stop].var() * (stop - start) < 0.2 * u.var() * len(u):
        return None
    # Drop periods until the output changes no more than it does later on.
    changes = np.diff(y[start:stop].reshape(-1, period), axis=0).var(axis=1)
    settled = 1.2 * np.median(changes[len(changes) // 2 :]) + 1e-12 * y.var()
    start += period * int(np.argmax(changes <= settled))
    return period, slice(int(start), int(stop))


def _period(u: Floats) -> int | None:
    count, longest = len(u), len(u) // 2
    size = fft.next_fast_len(count + longest + 1, real=True)
    products = fft.irfft(np.abs(fft.rfft(u, size)) ** 2, size)[: longest + 1]
    energy = np.r_[0, np.cumsum(u * u)]
    lags = np.arange(longest + 1)
    likeness = 2 * products / (energy[count - lags] + energy[-1] - energy[lags] + 1e-9 * energy[-1])
    likeness[: max(SHORTEST, int(np.argmax(likeness < 0)))] = 0
    if likeness.max() < 0.45:
        return None
    return int(np.argmax(likeness >= likeness.max() - MISMATCH / 10))


def without_drift(periods: Floats) -> Floats:
    """Rows of whole periods, less the straight line through their means."""
    count, points = periods.shape
    slope = np.polyfit(np.arange(count), periods.mean(axis=1), 1)[0] / points if count > 1 else 0
    level: Floats = periods - slope * np.arange(periods.size).reshape(periods.shape)
    return level - float(level.mean())
