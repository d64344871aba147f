"""A surface's tap transient, and how much of it a device renders."""

import math
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from hapticd.base.model import Model, Number
from hapticd.driver.profile import MIN_RATE, Limits
from hapticd.scene.feel import EDGES
from hapticd.scene.waves import Floats

HIGHEST = MIN_RATE / 4  # Hz, which every loop carries
PRESSES, PEAK_SHARE, SLEW_SHARE = 2.0, 1 / 3, 0.5  # the most that a tap takes of each
MASS = 0.05  # kg of stylus and hand, by which a voice coil's share becomes an acceleration


class Played(NamedTuple):
    """A tap on one device."""

    frequency: float  # Hz, in the motors
    ceiling: float  # N, on the amplitude
    left: Floats  # by band, the m/s² rms for each newton that the motors do not carry


class Tap(Model):
    """At first contact, gain × speed × exp(-t / decay) × sin(2π frequency t) along the normal."""

    gain: Annotated[Number, Field(ge=0, le=1000)] = 15.0  # N s/m
    frequency: Annotated[Number, Field(ge=10, le=1000)] = 300.0  # Hz
    decay: Annotated[Number, Field(ge=0.001, le=0.05)] = 0.008  # s

    def played(self, carried: float, limits: Limits, load: float) -> Played:
        """On motors that carry up to that frequency, under an ordinary press of `load`."""
        frequency = min(self.frequency, carried, HIGHEST)
        steepest = SLEW_SHARE * limits.slew / (math.tau * frequency)  # it is so at its start
        ceiling = min(PRESSES * load, PEAK_SHARE * limits.peak_force, steepest)
        return Played(frequency, ceiling, _left(frequency, self.frequency))


USUAL_TAP = Tap()


@lru_cache(maxsize=64)
def _left(low: float, high: float) -> Floats:
    above = (EDGES[:-1].round() >= low) & (EDGES[:-1].round() < high)
    return np.asarray(above / (MASS * np.sqrt(2 * max(above.sum(), 1))))
