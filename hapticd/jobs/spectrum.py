"""A quick look at the spectrum of signals that are streaming in."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
BANDS = 150


def spectrum(signals: Floats, rate: float) -> tuple[Floats, Floats]:
    """Each row's one-sided power density, averaged over bands of equal ratio; and their middles."""
    count = 1 << (signals.shape[-1].bit_length() - 1)
    newest, window = signals[..., -count:], np.hanning(count)
    lines = np.fft.rfft((newest - newest.mean(axis=-1, keepdims=True)) * window)
    density = 2 * np.abs(lines) ** 2 / (rate * window @ window)
    edges = np.unique(np.geomspace(1, count // 2, BANDS).round().astype(int))
    means = np.add.reduceat(density, edges, axis=-1)[..., :-1] / np.diff(edges)
    return (edges[:-1] + edges[1:] - 1) / 2 * rate / count, means
