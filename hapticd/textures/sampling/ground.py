"""Finds a surface that the device would have read as it read the specimen, and how that feels.

The strokes hold the arm's ringing, the servo's, and the encoders' steps. So a twin of the device
strokes candidate surfaces, which have all of those too, until the spectra agree. A candidate is
Gaussian roughness at three scales. The finest is so fine that the tip meets only its summits.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, optimize

from hapticd.base.progress import Progress
from hapticd.driver.interface import HeightGrid
from hapticd.driver.profile import Mechanics, Profile
from hapticd.runtime.stalls import STALL
from hapticd.scene.feel import ARMS, EDGES, Feel
from hapticd.scene.measurement import Figures
from hapticd.scene.texture import Texture
from hapticd.scene.waves import Floats
from hapticd.textures.octaves import OCTAVES, band_powers, decibels, rate_of, strokes_in
from hapticd.textures.sampling.hand import Stroking, drags, simulate_hand
from hapticd.textures.sampling.legs import Leg, traces_in
from hapticd.textures.sampling.statistics import Trace, figures
from hapticd.textures.sampling.strokes import Setup, Strokes, simulate_strokes

FLAT = HeightGrid(np.zeros((2, 2)), (1e-5, 1e-5))
POINTS = 768  # on each side of a candidate
LENGTHS = (3e-4, 1.2e-3)  # m, the correlation lengths of its two smooth parts
SUMMITS = 4.0  # the fine part's deviation, over that of the path of a tip on its summits
DOUBT = 6.0  # dB of misfit that a smooth part as high as the fine one must mend
STROKES, ROUNDS = 6, 5
BANDS = (4.0, 8.0, 16.0, 32.0, 64.0, 128.0)  # Hz, in which the encoders' signals are compared
SPEEDS, LOADS = (0.02, 0.033, 0.055, 0.09, 0.135, 0.2), (0.35, 0.7, 1.4)
SECONDS = 6.0  # of a hand's stroking at each of those
CONTACT_STIFFNESS = 2e5  # N/m, an estimate for a steel tip on a grain and its paper


@dataclass(frozen=True)
class Ground:
    pitch: float  # m
    heights: tuple[float, ...]  # m, the deviations of its three parts
    friction: float  # of the tip on its slopes
    misfit: float = math.inf  # dB rms, between how it reads and how the specimen did

    def grid(self) -> HeightGrid:
        heights = np.tensordot(self.heights, _parts(self.pitch), 1)
        return HeightGrid(heights, (self.pitch, self.pitch))

    def figures(self, tip_radius: float) -> Figures:
        """What a tip with no mass, on a perfect device, would read."""
        heights = self.grid().heights
        reach = math.ceil(math.sqrt(tip_radius * np.ptp(heights)) / self.pitch)
        sag: Any = -((np.arange(-reach, reach + 1) * self.pitch) ** 2) / (2 * tip_radius)
        heights = ndimage.grey_dilation(heights, structure=sag[:, None])[::8]
        heights = ndimage.grey_dilation(heights, structure=sag[None])
        distance, slopes = (
            np.arange(float(POINTS)) * self.pitch,
            np.gradient(heights, self.pitch, axis=1),
        )
        frictions = np.tan(np.minimum(math.atan(self.friction) + np.arctan(slopes), 1.4))
        return figures([Trace.levelled(distance, *e) for e in zip(frictions, heights, strict=True)])


@lru_cache(maxsize=1)  # 14 MB each
def _parts(pitch: float) -> Floats:
    white = np.random.RandomState(0).standard_normal((3, POINTS, POINTS))
    smooth = [
        np.fft.irfft2(ndimage.fourier_gaussian(np.fft.rfft2(each), length / 2 / pitch, POINTS))
        for each, length in zip(white[1:], LENGTHS, strict=True)
    ]
    return np.array([SUMMITS * white[0], *(each / each.std() for each in smooth)])


def fit_ground(strokes: Strokes, progress: Progress) -> Ground:
    """Broyden's method, on the logarithm of the fine part and on the other two themselves."""
    wanted, seen = _reading(strokes), figures(strokes.traces())
    setup = strokes.setup.with_strong_motors().unplaced(strokes.slope)
    setup = setup.replace(strokes=min(STROKES, setup.conditions.strokes))
    radius, mean = setup.conditions.tip_radius, max(seen.friction_mean or 0.0, 0.0)
    # The slopes that a ball meets on summits give this height, roughly.
    size = min(max(0.2 * radius * (seen.friction_std or 0.0) ** 2, 1e-6), 2e-4)
    pitch = round(min(max(math.sqrt(radius * size) / 10, 8e-6), 25e-6), 6)
    ground, friction = Ground(pitch, (), 0.85 * mean), _mean_friction(strokes)

    def tried(at: Floats) -> tuple[Floats, float]:
        nonlocal ground
        ground = replace(ground, heights=tuple(size * np.array([math.exp(at[0]), *at[1:]])))
        made = simulate_strokes(setup.replace(specimen_friction=ground.friction), ground.grid())
        # A direction that a real accelerometer does not measure is NaN, and counts for nothing.
        gaps = np.nan_to_num(_reading(made) - wanted)
        return gaps, friction / _mean_friction(made)

    steps = np.diag([-0.7, 0.6, 0.6])
    at = np.array([0.0, 0.2, 0.2])
    gaps, ratio = tried(at)
    slopes = np.column_stack([(tried(at + step)[0] - gaps) / step.sum() for step in steps])
    for turn in range(ROUNDS):
        progress("Finding the surface", turn / ROUNDS)
        # Where the data say little, the added rows keep the step short and the surface level.
        reach = 1.0 + at * (0, 1, 1)
        system = (
            np.vstack([slopes, np.diag(1.5 / reach), DOUBT * np.eye(3)[1:]]),
            np.concatenate([-gaps, np.zeros(3), -DOUBT * at[1:]]),
        )
        step = optimize.lsq_linear(*system, ([-1.0, *(-at[1:] - 1e-9)], reach)).x
        at, before = at + step, gaps
        ground = replace(ground, friction=min(ground.friction * ratio, 2.0))
        gaps, ratio = tried(at)
        slopes += np.outer(gaps - before - slopes @ step, step) / (step @ step + 0.1)
    misfit = math.sqrt(np.mean(gaps**2))
    return replace(ground, friction=min(ground.friction * ratio, 2.0), misfit=misfit)


def _mean_friction(strokes: Strokes) -> float:
    means = [figures(traces_in(legs)).friction_mean or 0.0 for legs in strokes.passes]
    return max(float(np.mean(means)), 1e-3)


def _reading(strokes: Strokes) -> Floats:
    """In dB: the bands of the friction, the height and any accelerometer, in each pass."""
    rate, powers = strokes.setup.rate, []
    for legs in strokes.passes:
        both = (np.column_stack([each.friction, each.height]) for each in traces_in(legs))  # type: ignore[list-item]
        powers.append(band_powers(both, rate, BANDS).ravel())
        if (jolts := strokes.jolts) is not None:
            powers.append(_shaken(legs, jolts).ravel())
    return decibels(np.concatenate(powers))


def _shaken(legs: Sequence[Leg], jolts: np.ndarray) -> Floats:
    """The vertical acceleration and the horizontal."""
    lines = (rows["time"] for leg in legs for rows in leg.lines)
    unbroken = (run for t in lines for run in np.split(t, np.flatnonzero(np.diff(t) > STALL) + 1))
    spans = (np.searchsorted(jolts["time"], run[[0, -1]]) for run in unbroken)
    pieces = (jolts["acceleration"][start:end] for start, end in spans)
    powers = band_powers(pieces, rate_of(jolts), OCTAVES)
    return np.column_stack([powers[:, 2], powers[:, :2].sum(axis=1)])


def feel_of(ground: Ground, texture: Texture, setup: Setup, progress: Progress) -> Feel:
    """Stroke the surface with a simulated hand, on each of the two arms of reference."""
    grid, drag, levels = ground.grid(), [], []
    slopes = texture.friction_std / (1 + ground.friction**2)
    nodes = list(product(ARMS, SPEEDS, LOADS))
    for count, (arm, speed, load) in enumerate(nodes):
        progress("Finding its feel", count / len(nodes))
        stroking = Stroking(
            speed=speed,
            load=load,
            seconds=SECONDS,
            tip_radius=setup.conditions.tip_radius,
            specimen_friction=ground.friction,
            seed=count,
        )
        rows = simulate_hand(_PASSIVE.replace(mechanics=arm), stroking, grid)
        # The joints' friction also adds to the load, so the surface bears more than the hand gives.
        friction = (drags(rows).mean() - _own_drag(arm, speed)) / rows["borne"].mean()
        drag.append(friction / (texture.friction_mean or math.inf))
        pieces = (each["acceleration"][:, [2, 0, 1]] for each in strokes_in(rows))
        powers = band_powers(pieces, rate_of(rows), EDGES).T
        levels.append(decibels(powers * _softening(rows, load, slopes)))
    return Feel(
        speeds=SPEEDS,
        loads=LOADS,
        friction_std=texture.friction_std,
        height_std=texture.height_std,
        correlation_length=texture.correlation_length,
        drag=np.clip(drag, 0, 3).round(3).tolist(),
        levels=np.clip(levels, -120, 50).round(1).ravel().tolist(),
    )


def _softening(rows: NDArray[np.void], load: float, slopes: float) -> Floats:
    """The share of each band's power that is left when the tip sinks in a little.

    A candidate is rigid, so its slope jumps from one summit to the next. A real tip rests on both
    for a while, and takes the jump in two halves. `slopes` is their standard deviation.
    """
    steady = np.diff(rows["stroke"]) == 0
    speeds = np.abs(np.diff(rows["position"][:, 0])[steady]) * rate_of(rows)
    passing = speeds @ speeds / speeds.sum()  # a tip that stalls meets its summits faster
    jump = 2 * max(slopes, 1e-6)  # from a rising slope to a falling one
    apart = 2 * load / CONTACT_STIFFNESS / jump / passing  # s, between the halves
    return np.asarray(0.5 + 0.5 * np.exp(-0.5 * (math.tau * apart) ** 2 * EDGES[:-1] * EDGES[1:]))


@cache
def _own_drag(arm: Mechanics, speed: float) -> float:
    """That of the joints, which the rendering device will add by itself."""
    stroking = Stroking(speed=speed, load=1.0, seconds=SECONDS, specimen_friction=0.0)
    return float(drags(simulate_hand(_PASSIVE.replace(mechanics=arm), stroking, FLAT)).mean())


_PASSIVE = Profile(
    name="an arm of reference",
    rate=1000,
    max_rate=1000,
    resolution=0.0,
    workspace_min=(-1.0, -1.0, -1.0),
    workspace_max=(1.0, 1.0, 1.0),
    stable_stiffness=1.0,
    surface_stiffness=1.0,
    probe_stiffness=1.0,
    limits={"peak_force": 1.0, "continuous_force": 1.0, "speed": 100.0},
)
