import numpy as np
from scipy import signal

import hapticd
from hapticd import Plane, Scene

K = 2000.0


def stroke(texture, speed=0.06, seconds=10.0, rate=8000, load=1.0, heading_deg=0.0):
    """Without its first half second."""
    x, y = speed * seconds * np.cos(np.radians([heading_deg, heading_deg - 90]))
    path = [[0, 0, 0, -load / K], [seconds, x, y, -load / K]]
    felt = hapticd.render(Scene(objects=[Plane(texture=texture)]), path, rate=rate)
    return {name: column[rate // 2 :] for name, column in felt.items()}


def band_power(values, rate, edges):
    """By SciPy, and so apart from the product's own bands."""
    frequency, density = signal.periodogram(values, rate, "hann", nfft=8 * values.shape[-1])
    density = density.reshape(-1, len(frequency)).mean(axis=0)
    return np.histogram(frequency, edges, weights=density * frequency[1])[0]


def thirds(low, high):
    return high / 2 ** (np.arange(int(3 * np.log2(high / low)), -1, -1) / 3)


def decibels(a, b):
    return np.abs(10 * np.log10(a / b)).max()
