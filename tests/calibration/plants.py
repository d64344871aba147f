"""Simulated plants with known modes, for the tests and the benchmark of the analysis."""

import numpy as np
from scipy import signal

from hapticd_calibration.multisine import Multisine
from hapticd_calibration.records import Record

RATE = 1000.0


def plant(modes, weights=None):
    """Modes of (Hz, damping) in series, or in parallel if weighted. Time is in samples."""
    omegas = [2 * np.pi * hertz / RATE for hertz, _ in modes]
    parts = [np.poly1d([1 / w**2, 2 * z / w, 1]) for w, (_, z) in zip(omegas, modes, strict=True)]
    below = np.poly1d([1.0])
    for part in parts:
        below *= part
    above = np.poly1d([0.0 if weights else 1.0])
    for weight, part in zip(weights or (), parts, strict=False):
        above += weight * (below / part)[0]
    return above.c, below.c


def respond(system, u, how="zoh"):
    if how == "spectrum":
        s = 2j * np.pi * np.fft.rfftfreq(len(u))
        response = np.polyval(system[0], s) / np.polyval(system[1], s)
        return np.fft.irfft(np.fft.rfft(u) * response, len(u))
    above, below, _ = signal.cont2discrete(system, 1, how)
    return signal.lfilter(above.ravel(), below, u)


def noisy(u, y, seed=0, down=30, **fields):
    noise = np.random.default_rng([seed, 9]).normal(size=len(y)) * y.std() * 10 ** (-down / 20)
    return Record(u, y + noise, RATE, "simulated plant", simulated=True, **fields)


def white(count=65536, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def periodic(periods=4, **options):
    return np.tile(Multisine(**options).samples(RATE), periods)


def random_case(seed, ratios=(1.5, 10)):
    """A record, the true modes, and the kind of case."""
    rng = np.random.default_rng(seed)
    ratio = np.exp(rng.uniform(*np.log(ratios)))
    first = RATE * np.exp(rng.uniform(np.log(0.002), np.log(0.4 / ratio)))
    dampings = np.exp(rng.uniform(np.log(0.005), np.log(0.35), 2))
    modes = list(zip((first, first * ratio), dampings, strict=True))
    weights = (1, rng.choice([-1, 1]) * rng.uniform(0.2, 1)) if seed % 2 else None
    how = ("zoh", "bilinear", "spectrum")[seed // 4 % 3]
    repeats = seed // 2 % 2
    u = periodic(5, seed=seed) if repeats else white(5 * 32768, seed)
    y = respond(plant(modes, weights), u, how)
    if how == "bilinear":  # which moves the poles: the truth is those of the sampled system
        poles = [2 * np.pi * f / RATE * complex(-z, np.sqrt(1 - z * z)) for f, z in modes]
        poles = [np.log((2 + pole) / (2 - pole)) for pole in poles]
        modes = [(abs(pole) * RATE / (2 * np.pi), -pole.real / abs(pole)) for pole in poles]
    kind = ("parallel" if weights else "series", "multisine" if repeats else "white", how)
    return noisy(u[32768:], y[32768:], seed), modes, kind


def matches(mode, truth):
    hertz, damping = truth
    return (
        abs(mode.frequency_hz / hertz - 1) < 0.01 and abs(mode.damping_ratio / damping - 1) < 0.15
    )
