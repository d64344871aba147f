"""Makes a texture from recorded strokes, with the uncertainty of each figure."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hapticd.base.errors import DeviceError
from hapticd.base.progress import Progress, silent
from hapticd.base.version import __version__
from hapticd.runtime.stalls import jolted
from hapticd.scene.measurement import Figure, Figures, Measurement
from hapticd.scene.texture import Texture
from hapticd.textures.sampling.bounce import bounce_share
from hapticd.textures.sampling.fit import departures, fit_by_synthesis, misfit
from hapticd.textures.sampling.ground import FLAT, Ground, feel_of, fit_ground
from hapticd.textures.sampling.legs import weight_of
from hapticd.textures.sampling.statistics import Trace, figures, intervals, normality, pooled
from hapticd.textures.sampling.strokes import Setup, Strokes, simulate_strokes

RESOLVED = 1.25  # a figure is resolved if it is this many times its noise floor
UNLIKE = 3.0  # dB rms, by which a fitted surface may read differently from its specimen
STEEP = 0.5  # degrees, from which strokes in one direction misread the friction
BOUNCING = 0.01  # of the time
MISLOADED = 0.1  # of the load


def describe(
    traces: Sequence[Trace], resolution: float = 0.0, blocks: int = 200, **origin: Any
) -> Measurement:
    """The figures of some traces, with their intervals and the normality check."""
    checks = {
        "friction": normality(pooled(traces, "friction")),
        "height": normality(pooled(traces, "height"), resolution),
    }
    return Measurement(
        version=__version__,
        measured=figures(traces),
        intervals=intervals(traces, blocks),
        normality={name: check for name, check in checks.items() if check},
        **origin,
    )


def shape_warnings(measurement: Measurement) -> Iterator[str]:
    for name, check in measurement.normality.items():
        if not check.gaussian:
            yield (
                f"The {name} is not Gaussian (skewness {check.skewness:.2f}, excess kurtosis "
                f"{check.excess_kurtosis:.2f}). The texture keeps its deviation, not its shape."
            )


def analyse(strokes: Strokes, source: str, progress: Progress = silent) -> Texture:
    setup, profile = strokes.setup, strokes.setup.profile
    warnings, measurement = list(_stroke_warnings(strokes)), _measure(strokes, source)
    measured = measurement.measured
    floor = _noise_floor(strokes, measured)
    unresolved = _unresolved(measured, floor)
    free = [
        name for name, value in measured.present().items() if name not in unresolved and value > 0
    ]
    fitting = setup.conditions.fit is not False
    texture = Texture(
        model=(setup.conditions.model if fitting else None) or "anchored",
        seed=setup.conditions.seed,
        **{name: getattr(measured, name) for name in free},
    )
    ground = None
    if texture.model == "equalised" and {"friction_std", "height_std"} & set(free):
        ground = fit_ground(strokes, progress)
        if ground.misfit > UNLIKE:
            warnings.append(
                f"No random surface reads as this one did: the best is {ground.misfit:.1f} dB off. "
                "So the texture is anchored, and holds only for this device, speed and load. If "
                "the surface is wavy or patterned, import a profile of it with its spectrum."
            )
            ground, texture = None, texture.replace(model="anchored")
    if ground:
        surface = ground.figures(setup.conditions.tip_radius)
        # The device hides these, and what it shows of them is its own.
        hidden = {*unresolved, "correlation_length"} & surface.present().keys()
        texture = texture.replace(**{name: getattr(surface, name) for name in hidden})
        free = [name for name in free if name not in hidden]
        measurement = measurement.replace(surface=surface)

    fitted = fitting and profile.mechanics is not None and bool(free)
    if fitted:
        texture, reading = fit_by_synthesis(setup, measured, texture, free, progress)
        if abs(gap := departures(reading, measured).get("correlation_length", 0.0)) > 0.2:
            note = f"The correlation length could not be matched: the texture's reads {gap:+.0%}."
            measurement = measurement.replace(notes=[note] * ("correlation_length" in free))
        if misfit(reading, measured, ignoring=unresolved) > 1:
            gaps = (f"{name} {gap:+.0%}" for name, gap in departures(reading, measured).items())
            warnings.append(
                "No Gaussian texture reads as this surface did on this device: the best is off by "
                f"{', '.join(gaps) or 'so much that it cannot be stroked'}."
            )
    elif fitting and free:
        warnings.append(
            f"The profile of {profile.name} has no [mechanics], so the texture holds the figures "
            "as the probe saw them, with the device's dynamics in them. `hapticd sysid run` "
            "and `hapticd sysid friction` measure them."
        )
    if ground:
        texture = _with_feel(texture, ground, surface, setup, progress)
    measurement = measurement.replace(
        fitted=fitted,
        noise_floor=floor,
        unresolved=unresolved,
        intervals={k: v for k, v in measurement.intervals.items() if k not in unresolved},
        normality={k: v for k, v in measurement.normality.items() if f"{k}_std" not in unresolved},
        defaults=[name for name in Figures.model_fields if name not in free and not ground],
    )
    shapes = () if ground or not fitting else shape_warnings(measurement)
    measurement = measurement.replace(warnings=(*warnings, *shapes))
    return texture.replace(measurement=measurement).with_raw(strokes.columns())


def _measure(strokes: Strokes, source: str) -> Measurement:
    profile = strokes.setup.profile
    return describe(
        strokes.traces(),
        profile.resolution,
        method="stroke",
        source=source,
        simulated=profile.simulated,
        device=profile.name,
        conditions=strokes.setup.conditions,
        tilt_deg=[round(math.degrees(math.atan(each)), 3) for each in strokes.slope],
        weight=round(weight_of(strokes.passes[0]), 4),
        sensor=strokes.sensor,
    )


def _with_feel(
    texture: Texture, ground: Ground, surface: Figures, setup: Setup, progress: Progress
) -> Texture:
    """It takes the surface's own deviations. Those fitted for the device become factors on them."""
    own = {name: surface.present()[name] for name in ("friction_std", "height_std")}
    driven = [getattr(texture, name) / value for name, value in own.items()]
    feel = feel_of(ground, texture := texture.replace(**own), setup, progress)
    return texture.replace(feel=feel.replace(device=setup.profile.name, driven=driven))


def _noise_floor(strokes: Strokes, measured: Figures) -> Figures:
    """What a surface with no variation reads: in the air, on the twin, and by quantisation."""
    setup = strokes.setup
    friction = [float(leg.course.drag(leg.air).std()) for leg in strokes.passes[0]]
    height = [setup.profile.resolution / math.sqrt(12)]
    if setup.profile.mechanics is not None:
        mean = min(max(measured.friction_mean or 0.0, 0.0), 2.0)
        brief = setup.with_strong_motors().unplaced(strokes.slope)
        brief = brief.replace(strokes=min(setup.conditions.strokes, 4), also=())
        reading = figures(simulate_strokes(brief.replace(specimen_friction=mean), FLAT).traces())
        friction.append(reading.friction_std or 0.0)
        height.append(reading.height_std or 0.0)
    return Figures(friction_std=max(friction), height_std=max(height))


def _unresolved(measured: Figures, floor: Figures) -> list[Figure]:
    seen = measured.present()
    lost = [name for name, noise in floor.present().items() if seen[name] <= RESOLVED * noise]
    return [*lost, "correlation_length"] if "height_std" in lost else lost


def _stroke_warnings(strokes: Strokes) -> Iterator[str]:
    setup, main = strokes.setup, strokes.passes[0]
    resistance = max(abs(leg.course.drag(leg.air).mean()) for leg in main)
    if resistance > 0.5 or weight_of(main) < -0.5 * setup.load:
        raise DeviceError(
            "The air stroke met resistance, so the device's own friction is unknown. "
            "Let go of the stylus, and clear the space above the specimen."
        )
    if (share := bounce_share(strokes) or 0.0) > BOUNCING:
        yield (
            f"The tip bounced: the surface bore almost no load for {share:.1%} of the time. "
            "Stroke slower, press harder, or use a rounder tip."
        )
    rise = np.dot(strokes.slope, tuple(main[0].course.direction)[:2])
    if len(main) == 1 and (tilt := abs(math.degrees(math.atan(rise)))) > STEEP:
        yield (
            f"The specimen slopes by {tilt:.1f}°, so the joints' friction changes the load by an "
            "amount that is only estimated. Stroke both ways, or level it."
        )
    if (load := strokes.sensor and strokes.sensor.load) and abs(load / setup.load - 1) > MISLOADED:
        yield (
            f"The specimen bore {load:.3g} N, and not the {setup.load:g} N that was set. Quote the "
            "first, and check the device's force rating."
        )
    if missed := int(strokes.rows["skipped"].sum()):
        yield f"The loop missed {missed} of {len(strokes.rows) + missed} ticks during the strokes."
    if share := jolted(strokes.rows).mean():
        yield f"Stalls of the loop jolted the probe, so {share:.1%} of the samples are left out."
