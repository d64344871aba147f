"""What a run would play, worked out before it is played."""

from dataclasses import dataclass

import numpy as np

from hapticd.scene.profile import Profile
from hapticd_calibration.multisine import Multisine
from hapticd_calibration.records import Floats
from hapticd_calibration.shaking import RATE, SETTLING, ResponseConditions, settled


@dataclass(frozen=True)
class Preview:
    signal: Multisine
    rate: float
    periods: int
    period: Floats  # N
    hertz: Floats  # of every harmonic
    amplitudes: Floats  # N, at each of those
    lines: int  # that are excited
    crest_factor: float
    seconds: float  # on one axis, with the settling


def preview(conditions: ResponseConditions, profile: Profile | None = None) -> Preview:
    """With no device, the peak is 1 N unless it is given."""
    conditions = settled(profile, conditions) if profile else conditions
    signal, rate = conditions.signal, conditions.rate or RATE
    period = signal.samples(rate)
    return Preview(
        signal=signal,
        rate=rate,
        periods=conditions.periods,
        period=period,
        hertz=np.arange(1.0, signal.points // 2 + 1) * rate / signal.points,
        amplitudes=2 * np.abs(np.fft.rfft(period)[1:]) / signal.points,
        lines=len(signal.lines(rate)),
        crest_factor=float(np.abs(period).max() / period.std()),
        seconds=SETTLING + conditions.periods * signal.points / rate,
    )
