"""Ordered relief: gratings, dots and measured spectra, each a sum of waves.

How a description becomes waves belongs to version 1 of the texture format. A measured spectrum is
stored as its waves, so the way of choosing them can improve without changing a stored texture.
"""

import hashlib
import math
import struct
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, StrictBool, model_validator

from hapticd.base.model import Model, Number

Floats = NDArray[np.float64]
MAX_WAVES = 2048
MAX_HEIGHT = 0.01  # m, from crest to trough
Period = Annotated[Number, Field(ge=1e-6, le=1)]  # m
Frequencies = tuple[Annotated[Number, Field(ge=-1e9, le=1e9)], ...]


class Sines(NamedTuple):
    """The sum of amplitude × cos 2π (frequency · position + phase)."""

    frequency: Floats  # cycles/m, a row of x, y and z each
    amplitude: Floats  # m
    phase: Floats  # turns

    @property
    def variance(self) -> float:
        return float(self.amplitude @ self.amplitude / 2)

    def at(self, points: Floats) -> Floats:
        return np.cos(math.tau * (points @ self.frequency.T + self.phase)) @ self.amplitude


def _periodic(
    x: Floats, y: Floats, weights: Floats, trough: tuple[float, float], height: float
) -> Sines:
    """Scale waves so that a crest at the origin is exactly `height` above `trough`."""
    sines = Sines(np.column_stack([x, y, 0 * x]), weights, 0 * x)
    top, bottom = sines.at(np.array([(0.0, 0.0, 0.0), (*trough, 0.0)]))
    return sines._replace(amplitude=weights * height / (top - bottom))


def _hann(cycles: Floats) -> Floats:
    """What is left of a wave when corners are rounded by a Hann window of so many cycles."""
    return np.sinc(cycles) + (np.sinc(cycles - 1) + np.sinc(cycles + 1)) / 2


class Tile(NamedTuple):
    """The patch of a pattern that repeats."""

    sides: Floats  # m, a row of x and y each
    samples: tuple[int, int]  # along each side, enough to find where a ball touches
    finest: float  # cycles/m, above all of the pattern's waves
    corner: float  # m, over which a corner is rounded


class Grating(Model):
    """Ridges that follow each other along x."""

    kind: Literal["grating"] = "grating"
    wavelength: Period
    amplitude: Annotated[Number, Field(ge=0, le=MAX_HEIGHT / 2)]  # m, half of crest to trough
    shape: Literal["sine", "triangle", "square"] = "sine"
    ridge: Annotated[Number, Field(gt=0, lt=1)] = 0.5  # a square ridge's share of the wavelength
    edge: Annotated[Number, Field(ge=0.02, le=0.5)] = 0.1  # the share that rounds each corner
    slope: StrictBool = True

    @model_validator(mode="after")
    def _edges_fit(self) -> Self:
        if self.shape == "square" and self.edge > min(self.ridge, 1 - self.ridge) + 1e-9:
            raise ValueError("`edge` is wider than the ridge or the groove. Lower it")
        return self

    def sines(self, seed: int) -> Sines:
        n = np.arange(1.0, 2 if self.shape == "sine" else 4 / self.edge)
        ideal = np.sinc(n * self.ridge) if self.shape == "square" else n % 2 / n**2
        weights = ideal * _hann(n * self.edge)
        kept = np.abs(weights) > 1e-12
        x, trough = n[kept] / self.wavelength, (self.wavelength / 2, 0.0)
        return _periodic(x, 0 * x, weights[kept], trough, 2 * self.amplitude)

    def tile(self) -> Tile:
        corner = self.edge * self.wavelength
        return Tile(np.eye(2) * self.wavelength, (2048, 1), 4 / corner, corner)


class Dots(Model):
    """Gaussian bumps, in rows along x."""

    kind: Literal["dots"] = "dots"
    spacing: Period  # between neighbours' centres
    diameter: Period  # at half height
    height: Annotated[Number, Field(ge=0, le=MAX_HEIGHT)]  # m
    lattice: Literal["square", "hexagonal"] = "square"
    slope: StrictBool = True

    @model_validator(mode="after")
    def _dots_are_distinct(self) -> Self:
        if not 1.5 - 1e-9 <= self.spacing / self.diameter <= 12 + 1e-9:
            raise ValueError("`spacing` must be 1.5 to 12 times `diameter`")
        return self

    def sines(self, seed: int) -> Sines:
        i, j = np.mgrid[-20:21, 0:21].reshape(2, -1)
        shear = 0.0 if self.lattice == "square" else 0.5
        pitch = math.sqrt(1 - shear**2)  # of the rows, in spacings
        x, y = i / self.spacing, (j - shear * i) / (pitch * self.spacing)
        weights = np.exp(-((math.pi * self.diameter) ** 2) * (x**2 + y**2) / math.log(16))
        kept = ((j > 0) | (i > 0)) & (weights > 3e-3)
        trough = (self.spacing / 2, self.spacing * (0.5 if shear == 0 else pitch / 3))
        return _periodic(x[kept], y[kept], weights[kept], trough, self.height)

    def tile(self) -> Tile:
        second = (0.0, 1.0) if self.lattice == "square" else (0.5, math.sqrt(0.75))
        sides = np.array([(1.0, 0.0), second]) * self.spacing
        return Tile(sides, (96, 96), 20 / self.spacing, min(self.spacing / 10, self.diameter / 3))


class Spectrum(Model):
    """Spectral lines over the x-y plane. The texture's seed gives their phases."""

    frequency_x: Frequencies = Field(min_length=1, max_length=MAX_WAVES, repr=False)  # cycles/m
    frequency_y: Frequencies = Field(repr=False)
    amplitude: tuple[Annotated[Number, Field(ge=0, le=MAX_HEIGHT / 2)], ...] = Field(repr=False)
    slope: StrictBool = False

    @model_validator(mode="after")
    def _is_a_surface(self) -> Self:
        if not len(self.frequency_x) == len(self.frequency_y) == len(self.amplitude):
            raise ValueError("`frequency_x`, `frequency_y` and `amplitude` differ in length")
        if min(map(math.hypot, self.frequency_x, self.frequency_y)) < 1e-3:
            raise ValueError("a wave is over 1 km long. Give frequencies in cycles a metre")
        if math.hypot(*self.amplitude) / math.sqrt(2) > MAX_HEIGHT / 2:
            raise ValueError("its deviation is over 5 mm. Give amplitudes in metres")
        return self

    def sines(self, seed: int) -> Sines:
        # By frequency and not by place in the list, so that a wave keeps its phase in a blend.
        digests = (
            hashlib.sha256(struct.pack("<qdd", seed, x + 0.0, y + 0.0)).digest()[:8]
            for x, y in zip(self.frequency_x, self.frequency_y, strict=True)
        )
        phase, tilt = np.frombuffer(b"".join(digests), "<u4").reshape(-1, 2).T / 2**32
        y = np.array(self.frequency_y)
        z = y * math.sqrt(2) * np.cos(math.tau * tilt)  # a solid's sides are rough too
        return Sines(np.column_stack([self.frequency_x, y, z]), np.array(self.amplitude), phase)


Pattern = Annotated[Grating | Dots, Field(discriminator="kind")]


class Rounded(Model):
    """A pattern as a ball feels it: the path of the ball's centre, about that path's own mean."""

    pattern: Pattern
    radius: float  # m

    @property
    def slope(self) -> bool:
        return self.pattern.slope

    def sines(self, seed: int) -> Sines:
        return _rolled_over(self.pattern, self.radius)


Ordered = Grating | Dots | Rounded | Spectrum


@lru_cache(maxsize=64)
def _rolled_over(pattern: Grating | Dots, radius: float) -> Sines:
    """The pattern's dilation by a ball. Where that bridges a groove, the corner is rounded."""
    sides, samples, finest, corner = pattern.tile()
    steps = np.indices(samples).reshape(2, -1).T
    places = steps / samples @ sides
    heights = pattern.sines(0).at(np.pad(places, ((0, 0), (0, 1)))).reshape(samples)
    # Of all the repeats of a point, the nearest holds the ball highest.
    corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) @ sides
    apart = np.linalg.norm(places[:, None] - corners, axis=2).min(axis=1)
    sags = radius - np.sqrt(np.maximum(radius**2 - apart**2, 0.0))
    touchable = (apart <= radius) & (sags < np.ptp(heights))
    path, repeated = heights.copy(), np.tile(heights, (2, 2))
    for (i, j), sag in zip(steps[touchable], sags[touchable], strict=True):
        np.maximum(path, repeated[i : i + samples[0], j : j + samples[1]] - sag, out=path)

    half = np.array(samples) // 2
    i, j = (orders := (steps + half) % samples - half).T
    frequency = orders @ np.linalg.inv(sides).T
    size = np.hypot(*frequency.T)
    # Every pattern is even about the origin, so its waves are cosines.
    amplitude = 2 * np.fft.fft2(path).real.ravel() / path.size * _hann(size * min(corner, radius))
    kept = ((j > 0) | ((j == 0) & (i > 0))) & (size < finest)
    kept &= np.abs(amplitude) >= 3e-4 * np.abs(amplitude[kept]).max()
    return Sines(np.pad(frequency[kept], ((0, 0), (0, 1))), amplitude[kept], 0 * size[kept])


@lru_cache(maxsize=256)
def sines_of(part: Ordered, seed: int, direction_deg: float) -> Sines:
    """The waves of a pattern or spectrum, turned about z by `direction_deg`."""
    sines = part.sines(seed)
    return sines._replace(frequency=turned_about_z(sines.frequency, direction_deg))


def turned_about_z(rows: Floats, angle_deg: float) -> Floats:
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return np.asarray(rows @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


class Steepness(NamedTuple):
    slope: float
    curvature: float  # 1/m, of a hollow
    span: float  # m from trough to crest


@lru_cache(maxsize=256)
def steepness(part: Ordered) -> Steepness:
    """The greatest slope, curvature and height, sampled at 1,024 places."""
    frequency, amplitude, phase = part.sines(0)
    wavenumber = math.tau * frequency[:, :2]
    size = np.hypot(*wavenumber.T)
    places = np.outer(np.arange(1024), [0.7548776662, 0.5698402910]) % 1 * math.tau / size.min()
    angles = places @ wavenumber.T + math.tau * phase
    slope = np.hypot(*((np.sin(angles) * amplitude) @ wavenumber).T)
    bend = np.einsum("pw,wi,wj->pij", -np.cos(angles) * amplitude, *[wavenumber] * 2, optimize=True)
    curvature, span = np.linalg.eigvalsh(bend).max(), np.ptp(np.cos(angles) @ amplitude)
    return Steepness(float(slope.max()), float(max(curvature, 0.0)), float(span))
