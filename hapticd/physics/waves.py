"""Relief as a sum of plane waves over position: gratings, dots and measured spectra.

Each wave passes under the probe at a frequency of its own, so each can be left out exactly when
the loop cannot carry it.
"""

import math

from hapticd.native import Span, Struct, Vec, kernel, norm, subroutine
from hapticd.native.lanes import (
    WIDTH,
    Lanes,
    at_least,
    at_most,
    complement,
    lanes,
    magnitude,
    put,
    sine,
    spread,
    total,
)
from hapticd.physics.lattice import Lattice, lattice_sum

# A wave fades between these frequencies, in cycles a tick.
CARRIED, NYQUIST = 0.47, 0.5


class Waves(Struct):
    """A relief's waves as columns, padded to a multiple of the lanes' width."""

    x: Span[float]  # cycles/m along each axis
    y: Span[float]
    z: Span[float]
    phase: Span[float]  # turns
    amplitude: Span[float]  # m
    fastest: Span[float]  # cycles/m, the most of this wave and those before it
    carried: Span[float]  # scratch: those amplitudes, after fading
    turns: Span[float]  # scratch
    unfaded: int  # this many, at the start, are whole in `carried`
    level: bool  # every z is zero
    sloped: int  # this many, at the start, also push sideways
    latticed: int  # this many, at the start, are in `lattice` too
    lattice: Lattice
    reach: float  # m; the relief is never higher
    variance: float  # m²


@subroutine
def undulation(waves: Waves, site: Vec, travel: Vec) -> tuple[float, Vec, float]:
    """Height and slope, for a probe that moves by `travel` each tick; and the variance left out."""
    slow, distance = waves.x.size, norm(travel)
    while slow > 0 and waves.fastest[slow - 1] * distance > CARRIED:
        slow -= WIDTH
    if slow < waves.x.size:
        lost = _fade(waves, travel, slow)
        height, slope = _summed(waves, waves.carried, 0, site)
        return height, slope, lost
    height, slope = _summed(waves, waves.amplitude, waves.latticed, site)
    if waves.latticed:
        rise, steepness = lattice_sum(waves.lattice, site)
        height, slope = height + rise, slope + steepness * min(waves.sloped, 1)
    return height, slope, 0.0


@kernel
def _fade(waves: Waves, travel: Vec, slow: int) -> float:
    """Fill `carried`, and return the variance left out. The first `slow` waves need no fading."""
    lost, start, waves.unfaded = spread(0.0), min(slow, waves.unfaded), slow
    for first in range(start, waves.x.size, WIDTH):
        spare = (magnitude(_along(waves, first, travel)) - NYQUIST) * (1.0 / (CARRIED - NYQUIST))
        whole = lanes(waves.amplitude, first)
        amplitude = whole * at_least(at_most(spare, 1.0), 0.0)
        put(waves.carried, first, amplitude)
        lost += whole * whole - amplitude * amplitude
    variance: float = 0.5 * total(lost)
    return variance


@subroutine
def _summed(waves: Waves, amplitudes: Span[float], start: int, site: Vec) -> tuple[float, Vec]:
    """Short loops take half the time of one, since the processor overlaps their rounds."""
    height = slope_x = slope_y = slope_z = spread(0.0)
    for first in range(start, waves.x.size, WIDTH):
        put(waves.turns, first, complement(_phase(waves, first, site)))
    for first in range(start, waves.x.size, WIDTH):
        height += lanes(amplitudes, first) * sine(lanes(waves.turns, first))
    for first in range(start, waves.sloped, WIDTH):
        put(waves.turns, first, complement(_phase(waves, first, site) + 0.25))
    for first in range(start, waves.sloped, WIDTH):
        rise = lanes(amplitudes, first) * sine(lanes(waves.turns, first))
        slope_x += rise * lanes(waves.x, first)
        slope_y += rise * lanes(waves.y, first)
        slope_z += rise * lanes(waves.z, first)
    return total(height), Vec(total(slope_x), total(slope_y), total(slope_z)) * math.tau


@kernel
def _phase(waves: Waves, first: int, site: Vec) -> Lanes:
    turns: Lanes = _along(waves, first, site) + lanes(waves.phase, first)
    return turns


@kernel
def _along(waves: Waves, first: int, way: Vec) -> Lanes:
    """The cycles of eight waves in a displacement."""
    cycles: Lanes = lanes(waves.x, first) * way.x + lanes(waves.y, first) * way.y
    if not waves.level:
        cycles += lanes(waves.z, first) * way.z
    return cycles
