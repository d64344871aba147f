"""From recorded strokes to a texture that says how far it can be trusted."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from hapticd._version import __version__
from hapticd.errors import DeviceError
from hapticd.jobs.sampling.bounce import bounce_share
from hapticd.jobs.sampling.fit import departures, fit_by_synthesis, misfit
from hapticd.jobs.sampling.statistics import Trace, figures, intervals, normality, pooled
from hapticd.jobs.sampling.strokes import Strokes, simulate_strokes
from hapticd.progress import Progress, silent
from hapticd.scene.measurement import Figure, Figures, Measurement
from hapticd.scene.texture import Texture

RESOLVED = 1.25  # a figure is resolved if it is this many times its noise floor
BOUNCING = 0.01  # of the time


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
    measurement = describe(
        strokes.traces(),
        profile.resolution,
        method="stroke",
        source=source,
        simulated=profile.simulated,
        device=profile.name,
        conditions=setup.conditions,
    )
    measured = measurement.measured
    floor = _noise_floor(strokes, measured)
    unresolved = _unresolved(measured, floor)
    free = [
        name for name, value in measured.present().items() if name not in unresolved and value > 0
    ]
    texture = Texture(
        seed=setup.conditions.seed, **{name: getattr(measured, name) for name in free}
    )
    warnings = list(_stroke_warnings(strokes))

    fitted = profile.mechanics is not None and bool(free)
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
    elif free:
        warnings.append(
            f"The profile of {profile.name} has no [mechanics], so the texture holds the figures "
            "as the probe saw them, with the device's dynamics in them. `hapticd sysid run` "
            "and `hapticd sysid friction` measure them."
        )
    measurement = measurement.replace(
        fitted=fitted,
        noise_floor=floor,
        unresolved=unresolved,
        intervals={k: v for k, v in measurement.intervals.items() if k not in unresolved},
        normality={k: v for k, v in measurement.normality.items() if f"{k}_std" not in unresolved},
        defaults=[name for name in Figures.model_fields if name not in free],
    )
    measurement = measurement.replace(warnings=(*warnings, *shape_warnings(measurement)))
    return texture.replace(measurement=measurement).with_raw(strokes.columns())


def _noise_floor(strokes: Strokes, measured: Figures) -> Figures:
    """What a surface with no variation reads: in the air, on the twin, and by quantisation."""
    setup = strokes.setup
    friction = [float(strokes.drag(strokes.steady(strokes.air)).std())]
    height = [setup.profile.resolution / math.sqrt(12)]
    if setup.profile.mechanics is not None:
        even = Texture(friction_mean=max(measured.friction_mean or 0.0, 0.0))
        brief = setup.replace(strokes=min(setup.conditions.strokes, 2)).with_strong_motors()
        reading = figures(simulate_strokes(brief, virtual=even).traces())
        friction.append(reading.friction_std or 0.0)
        height.append(reading.height_std or 0.0)
    return Figures(friction_std=max(friction), height_std=max(height))


def _unresolved(measured: Figures, floor: Figures) -> list[Figure]:
    seen = measured.present()
    lost = [name for name, noise in floor.present().items() if seen[name] <= RESOLVED * noise]
    return [*lost, "correlation_length"] if "height_std" in lost else lost


def _stroke_warnings(strokes: Strokes) -> Iterator[str]:
    setup, air = strokes.setup, strokes.steady(strokes.air)
    if abs(strokes.drag(air).mean()) > 0.5 or air["drive"][:, 2].mean() < -0.5 * setup.load:
        raise DeviceError(
            "The air stroke met resistance, so the device's own friction is unknown. "
            "Let go of the stylus, and clear the space above the specimen."
        )
    if (share := bounce_share(strokes) or 0.0) > BOUNCING:
        yield (
            f"The tip bounced: the surface bore almost no load for {share:.1%} of the time. "
            "Stroke slower, press harder, add damping, or use a rounder tip."
        )
    ticks = sum(len(rows) for rows in strokes.lines)
    if missed := sum(int(rows["skipped"].sum()) for rows in strokes.lines):
        yield f"The loop missed {missed} of {ticks + missed} ticks during the strokes."
