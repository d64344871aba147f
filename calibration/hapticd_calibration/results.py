"""What an analysis finds. It is plain data, so it passes through the service."""

from typing import Literal

import numpy as np

from hapticd.base.model import Model
from hapticd_calibration.records import Axis, Floats, Kind

Series = tuple[float, ...]
Parameter = Literal["m1", "m2", "k1", "k2"]
Nonlinearity = Literal["hardening", "softening", "friction", "drag"]


class Response(Model):
    """Output over input, at no more than a few thousand frequencies."""

    frequency_hz: Series
    gain: Series
    phase_deg: Series  # unwrapped
    coherence: Series
    std: Series  # of the complex response, over its gain: the gain's relative error, times √2
    fitted_gain: Series = ()  # of the fitted model, if there is one
    fitted_phase_deg: Series = ()


class Mode(Model):
    frequency_hz: float  # undamped
    damping_ratio: float
    frequency_std: float  # Hz
    damping_std: float
    nonlinearity: Nonlinearity | None = None  # how the resonance changes as its motion grows


class Histogram(Model):
    edges: Series
    density: Series
    mean: float
    std: float
    skewness: float
    excess_kurtosis: float

    def gaussian(self) -> tuple[Floats, Floats]:
        """The curve of the one with its mean and deviation, which must not be zero."""
        z = np.linspace(-4, 4, 200)
        return self.mean + self.std * z, np.exp(-z * z / 2) / (self.std * np.sqrt(2 * np.pi))


class Distortion(Model):
    """Levels are in dB, of power relative to the linear output, over the band that was excited."""

    nonlinear: bool
    method: str  # a sentence on how that was decided
    noise_db: float | None = None
    even_db: float | None = None
    odd_db: float | None = None  # like even_db, None unless it stands above the noise
    total_db: float | None = None  # all that repeats with the input but is not linear
    # The output's spectrum in dB, for a plot: each is its frequencies, and its levels.
    spectra: dict[Literal["excited", "even", "odd", "noise"], tuple[Series, Series]]


class Lumped(Model):
    """The thesis's two masses (kg) and two springs (N/m)."""

    m1: float
    m2: float
    k1: float
    k2: float
    given: tuple[Parameter, ...]  # the response could not determine these
    peaks_hz: tuple[float, float]
    note: str  # which had to be given, and why


class Analysis(Model):
    source: str
    axis: Axis | None = None
    kind: Kind
    simulated: bool
    rate: float
    samples: int
    method: str  # a sentence on how the response was estimated
    response: Response
    modes: tuple[Mode, ...]  # lowest first
    static_gain: float | None = None
    delay: float | None = None  # s, with the half sample of a hold
    delay_std: float | None = None
    flat_bandwidth_hz: float | None = None  # up to which the gain stays within 3 dB of the static
    histograms: dict[Literal["input", "output"], Histogram]
    distortion: Distortion | None = None  # None if this input cannot show it
    lumped: Lumped | None = None
    spoiled: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    missed: int = 0  # ticks, in a run on a device
