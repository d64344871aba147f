"""Makes a texture, with its record of measurement, from a log's strokes and vibration."""

from pathlib import Path

import numpy as np

from hapticd.base.errors import InputError, Parameter
from hapticd.base.version import __version__
from hapticd.scene.measurement import Figures, Measurement
from hapticd.scene.texture import Texture
from hapticd.textures.importing.friction import find_strokes
from hapticd.textures.importing.logs import Log
from hapticd.textures.importing.options import TABLE, Options
from hapticd.textures.importing.roles import ACCELERATIONS
from hapticd.textures.importing.surface import Surface
from hapticd.textures.importing.texture import DEFAULT_FRICTION, bands_of, measured_texture
from hapticd.textures.importing.vibration import fit_vibration
from hapticd.textures.sampling.analysis import describe

MOST_SPECTRUM = 1 << 20  # rows of a stroke that its spectrum is taken from


def of_log(path: Path, log: Log, options: Options, simulated: bool) -> Texture:
    """Of a log with both friction and acceleration, either alone will do, with a warning."""
    texture, fitted, failures = None, None, {}
    if {"fx", "fy", "cof"} & log.raw.keys():
        try:
            texture = _of_forces(path, log, options, simulated)
        except InputError as error:
            failures["friction"] = error
    if log.raw.keys() & ACCELERATIONS:
        try:
            fitted = fit_vibration(log.raw)
        except InputError as error:
            failures["vibration"] = InputError(error, where=path)
    if texture is None and (fitted is None or (options.spectral and failures)):
        raise next(iter(failures.values()))
    if texture is None:
        options.only(path, "a log with no friction", *TABLE, "rate", "speed", "load", "up", "tare")
        texture = Texture(friction_mean=DEFAULT_FRICTION)
    record = texture.measurement or Measurement(
        method="vibration model",
        source=path.name,
        simulated=simulated,
        version=__version__,
        measured=Figures(),
        defaults=list(Figures.model_fields),
        notes=log.notes,
        warnings=log.warnings,
    )
    notes, warnings = list(record.notes), list(record.warnings)
    warnings += [f"No {name} was fitted: {error}" for name, error in failures.items()]
    if fitted:
        notes += fitted.notes
        warnings += fitted.warnings
        if texture.friction_std or texture.height_std:
            notes.append("The vibration holds the deviations' effect, so they are not rendered too")
        texture = texture.replace(vibrations=[fitted.model], friction_std=0.0, height_std=0.0)
    return texture.replace(measurement=record.replace(notes=notes, warnings=warnings))


def _of_forces(path: Path, log: Log, options: Options, simulated: bool) -> Texture:
    try:
        found = find_strokes(log.raw)
    except InputError as error:
        raise InputError(error, where=path) from None
    if not (traces := found.traces):
        raise InputError(
            f"{path}: the probe never slides steadily while it presses. A stroke needs a load and "
            "a lateral force, while any position changes by far more than its noise. To leave "
            "out a position that is not the sliding's, give ",
            Parameter("column", "x="),
            " and ",
            Parameter("column", "y="),
            ".",
        )
    used, rows = sum(each.distance.size for each in traces), len(next(iter(log.raw.values())))
    notes = [*log.notes, *found.notes, f"{used:,} of {rows:,} rows used, in {len(traces)} pass(es)"]
    longest, line = max(traces, key=lambda trace: np.ptp(trace.distance)), None
    if longest.height is not None and longest.height.any():
        place, count = longest.distance, min(longest.distance.size, MOST_SPECTRUM)
        even, pitch = np.linspace(place[0], place[count - 1], count, retstep=True)
        line = Surface.spaced(np.interp(even, place, longest.height), float(pitch), 0.0)
        notes += ["The spectrum is the longest pass's, laid along x"] * options.spectral
    elif options.spectral:
        raise InputError(
            f"{path} gives no heights along a distance, which ", Parameter("spectral"), " needs."
        )
    measurement = describe(
        traces,
        method="stroke table" if {"x", "y"} & log.raw.keys() else "force log",
        source=path.name,
        simulated=simulated,
        notes=notes,
        warnings=[*log.warnings, *found.warnings],
        tilt_deg=None
        if found.slope is None
        else np.degrees(np.arctan(found.slope)).round(3).tolist(),
        bands=line and bands_of(line.z, line.pitches[1]),
    )
    return measured_texture(path, measurement, traces, line, options).with_raw(log.raw)
