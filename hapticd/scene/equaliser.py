"""Finds the forces with which one device gives a hand the acceleration that a texture asks for.

Each direction is taken as linear: the motor, the arm's link, and the tip in a hand, with whatever
the rendered surface adds. Dry friction counts as the damping that would take as much energy from
the wanted motion. The surface is taken to be level, and to be stroked along x.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hapticd.driver.profile import Mechanics, Profile
from hapticd.scene.feel import ARMS, EDGES, HAND, Feel, resonance
from hapticd.scene.scene import Scene
from hapticd.scene.solids import SceneSurface
from hapticd.scene.waves import Floats

BUDGET = 0.5, 0.125  # of the continuous force and of the peak: the most rms that the noise may have
COIL_FROM = 8  # the first band that a voice coil carries: 64 Hz
SLOW_BANDS, SWING = 4, 0.4  # those under 16 Hz; the most rms speed along a stroke, over its mean
STICKY, DITHER = 0.15, 0.8  # dry friction over the load, from which it is dithered; rms, over it
_POINTS = 4  # in each band, at which the response is worked out
_OMEGA = math.tau * np.linspace(EDGES[:-1], EDGES[1:], 2 * _POINTS + 1, axis=1)[:, 1::2]


class Wall(NamedTuple):
    """The rendered surface that the noise is added to."""

    stiffness: float  # N/m
    damping: float  # N s/m
    probe_stiffness: float  # N/m


@dataclass(frozen=True, eq=False)
class Equalised:
    """By speed and load. Levels are rms, by band."""

    feel: Feel
    speeds: Floats  # m/s
    drag: Floats
    forces: Floats  # N, by direction first
    left: Floats  # m/s², which the motors do not carry

    @cached_property
    def _loudest(self) -> list[float]:
        return list(map(float, np.sqrt((self.forces**2).sum(axis=(2, 3)).max(axis=0))))

    def loudest(self, load: float) -> float:
        """The rms force at the worst speed, for the lightest load that is no less than this."""
        return self._loudest[min(bisect_left(self.feel.loads, load), len(self._loudest) - 1)]


def mechanics_of(profile: Profile) -> Mechanics:
    """A device that has not been identified is taken for the soft arm, without its friction."""
    return profile.mechanics or ARMS[1].replace(coulomb_friction=0.0, delay=profile.link_delay)


def carried_to(profile: Profile) -> float:
    """Hz, the top of the bands that a device's motors render."""
    return round(float(EDGES[_carried(mechanics_of(profile))]))


@lru_cache(maxsize=16)
def _carried(arm: Mechanics) -> int:
    return min(max(math.floor(2 * math.log2(1.1 * resonance(arm) / EDGES[0])), 1), EDGES.size - 3)


def equalise(surface: SceneSurface, scene: Scene, profile: Profile) -> Equalised | None:
    """None unless the surface has a feel, and the device has three motors rated in newtons."""
    texture, rated = surface.texture, profile.axes == "xyz" and profile.force_unit == "newton"
    if not (texture and texture.feel and texture.shakes and rated):
        return None
    # To the nearest 4 %, which is too little to feel, so that small changes need no new work.
    stiffness = 2 ** (round(16 * math.log2(surface.stiffness or profile.surface_stiffness)) / 16)
    wall = Wall(stiffness, surface.damping, scene.probe.stiffness or profile.probe_stiffness)
    figures = texture.intended()
    keys = (
        texture.stretch,
        figures.friction_mean or 0.0,
        figures.friction_std or 0.0,
        figures.height_std or 0.0,
    )
    budget = min(BUDGET[0] * profile.limits.continuous_force, BUDGET[1] * profile.limits.peak_force)
    return _equalise(texture.feel, keys, mechanics_of(profile), wall, budget, profile.coil_band)


@lru_cache(maxsize=64)
def _equalise(
    feel: Feel,
    keys: tuple[float, ...],
    arm: Mechanics,
    wall: Wall,
    budget: float,
    coil: tuple[float, float] | None,
) -> Equalised:
    stretch, friction, *deviations = keys
    speeds = np.multiply(feel.speeds, stretch)
    drag, wanted = _wanted(feel, arm)
    wanted = wanted * feel.gains(*deviations)[:, None]
    count = _carried(arm)
    speed, load = np.meshgrid(speeds, feel.loads, indexing="ij")
    whole = np.sqrt((wanted**2).sum(axis=2))
    plant = _Plant(arm, wall, count, speed, friction * drag * load)
    if coil:
        plant.shake(
            whole * (EDGES[:-1] >= max(coil[0] - 1, EDGES[count])) * (EDGES[:-1] < coil[1] - 1)
        )

    # Where dry friction would swamp the force, the motion is moved to along the stroke, in which
    # the joints are already sliding. A hand cannot tell the direction of a vibration.
    power = wanted[..., :count] ** 2
    needed = np.sqrt((plant.forces(power, dry=0.0) ** 2).sum(axis=-1, keepdims=True))
    kept = np.clip(needed / (arm.coulomb_friction or 1e-12) - 0.5, 0.0, 1.0)
    moved = (power * (1 - kept)).sum(axis=2)
    power *= kept
    power[:, :, 1] += moved

    # A real tip stalls in a hollow. Noise as strong would turn it back, and so lose the drag.
    swings = power[:, :, 1] / _OMEGA[:count].mean(axis=1) ** 2
    slow, quick = swings[..., :SLOW_BANDS].sum(axis=-1), swings[..., SLOW_BANDS:].sum(axis=-1)
    room = ((SWING * speed) ** 2 - quick) / (slow + 1e-30)
    power[:, :, 1, :SLOW_BANDS] *= np.clip(room, 0.0, 1.0)[..., None]

    forces = np.zeros(wanted.shape)
    forces[..., :count] = plant.forces(power, dry=arm.coulomb_friction)
    spent = (forces**2).sum(axis=2)
    share = np.clip((budget**2 - spent.cumsum(axis=-1) + spent) / (spent + 1e-30), 0.0, 1.0)
    share[..., count:] = 0.0
    forces *= np.sqrt(share)[:, :, None]
    # A rough surface keeps the joints from sticking, and so holding back part of the load.
    sticky = arm.coulomb_friction > STICKY * load
    forces[:, :, 0, count + 1] = DITHER * arm.coulomb_friction * sticky
    return Equalised(feel, speeds, drag, forces, whole * np.sqrt(1 - share))


@lru_cache(maxsize=64)
def _wanted(feel: Feel, arm: Mechanics) -> tuple[Floats, Floats]:
    return feel.on(arm)


class _Plant:
    """Its arrays are by speed, load, direction, band, and frequency within the band."""

    def __init__(self, arm: Mechanics, wall: Wall, bands: int, speed: Floats, drag: Floats) -> None:
        s = self._s = 1j * _OMEGA[:bands]
        stiffness = np.array(arm.link_stiffness)[[2, 0, 1], None, None]
        link = stiffness + s * 2 * arm.link_damping_ratio * np.sqrt(stiffness * arm.motor_mass)
        tip = (arm.tip_mass + HAND.mass) * s * s + HAND.damping * s + HAND.stiffness
        self._motor = 1 + tip / link  # its motion, for each metre of the tip's
        self._own = (arm.motor_mass * s + arm.viscous_friction) * s * self._motor + tip
        self._late = np.exp(-s * arm.delay)
        self._wall, self._speed, self._drag = wall, speed, drag
        self._arm, self._shaken = arm, np.zeros((*speed.shape, 3))

    def shake(self, levels: Floats) -> None:
        """Allow for a voice coil's acceleration, which loosens the vertical dry friction."""
        s, stiffness, mass = 1j * _OMEGA, self._arm.link_stiffness[2], self._arm.motor_mass
        link = stiffness + s * 2 * self._arm.link_damping_ratio * math.sqrt(stiffness * mass)
        self._shaken[..., 0] = levels**2 @ (np.abs(link / (link + mass * s * s) / s) ** 2).mean(
            axis=1
        )

    def forces(self, power: Floats, dry: float) -> Floats:
        """The rms force that gives each band's mean square acceleration."""
        s, wall = self._s, self._wall
        velocity = np.abs(self._motor / s) ** 2
        spread = np.sqrt((power * velocity.mean(axis=-1)).sum(axis=-1) + self._shaken) + 1e-9
        # The mean slope of a friction of 1 N, under Gaussian motion about the stroke's own.
        slope = math.sqrt(2 / math.pi) / spread
        slope[..., 1] *= np.exp(-0.5 * (self._speed / spread[..., 1]) ** 2)
        viscous = self._drag[..., None] * slope
        viscous[..., 2] = self._drag / np.hypot(self._speed, spread[..., 1])
        dashpot = viscous[..., None, None] * s
        rendered = dashpot * wall.probe_stiffness / (dashpot + wall.probe_stiffness)
        rendered[:, :, 0] = wall.stiffness + wall.damping * s
        added = rendered * self._late + dry * slope[..., None, None] * s
        response = np.abs(s * s / (self._own + added * self._motor)) ** 2
        return np.asarray(np.sqrt(power / response.mean(axis=-1)))


@cache
def noise(rows: int, rate: float) -> Floats:
    """A row for each sample, and a column of unit variance for each band. It repeats seamlessly."""
    frequency = np.fft.rfftfreq(rows, 1 / rate)[:, None]
    # RandomState's numbers never change, and the rounding hides the last bits of the transform.
    phases = np.exp(math.tau * 1j * np.random.RandomState(0).random_sample(frequency.shape))
    bands = np.fft.irfft(((EDGES[:-1] <= frequency) & (frequency < EDGES[1:])) * phases, axis=0)
    return np.ascontiguousarray(np.round(bands / bands.std(axis=0) * 1024) / 1024)
