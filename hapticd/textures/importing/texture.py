"""Makes a texture, with its record of measurement, from heights or from traces."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hapticd.base.errors import Amount, InputError, Parameter
from hapticd.scene.measurement import Bands, Figures, Measurement
from hapticd.scene.texture import Texture
from hapticd.textures.bands import bands
from hapticd.textures.importing.friction import find_strokes
from hapticd.textures.importing.options import Options
from hapticd.textures.importing.roughness import (
    filled,
    filtered,
    levelled,
    parameters,
    sampling_lengths,
)
from hapticd.textures.importing.surface import FEWEST_POINTS, Surface, check_length
from hapticd.textures.sampling.analysis import describe, shape_warnings
from hapticd.textures.sampling.statistics import BLOCKS, Floats, Trace, period
from hapticd.textures.waves import spectrum_of_map, spectrum_of_profile

DEFAULT_FRICTION = 0.4  # for heights, which say nothing about it
SECTIONS = 5  # the sampling lengths in an evaluation length, unless a standard says otherwise
LEVEL = 1.25  # the most by which levelling lowers the mean square of a roughness profile
FINEST = 1e-11  # m, the least range of heights that are in their true unit
PATCHY = 0.1  # of the points, missing


def imported_traces(raw: Mapping[str, Any]) -> list[Trace]:
    """The traces in an imported texture's raw data. For a map, they run across its grooves."""
    if "fz" in raw or "cof" in raw:
        return find_strokes(raw).traces
    z, place = np.atleast_2d(raw["z"]), raw["x"]
    valid = np.atleast_2d(raw.get("valid", np.ones(z.shape, bool)))
    if "y" in raw and _runs_along_y(z, raw["x"], raw["y"]):
        z, valid, place = z.T, valid.T, raw["y"]
    lines = zip(z, valid, strict=True)
    return [Trace(place[kept], None, line[kept]) for line, kept in lines if kept.sum() > 1]


def _runs_along_y(z: Floats, x: Floats, y: Floats) -> bool:
    """Whether the heights change clearly faster along y, as across grooves that run along x."""
    along_x, along_y = (
        np.abs(np.diff(z, axis=i)).mean() / (a[1] - a[0]) for i, a in ((1, x), (0, y))
    )
    return bool(along_y > 1.5 * along_x)


def of_surface(path: Path, surface: Surface, options: Options, simulated: bool) -> Texture:
    check_length(path, max(np.ptp(surface.x), np.ptp(surface.y)), surface.notes)
    if options.between:
        surface = surface.between(path, options.between)
    _check_valid(path, surface)
    if 0 < (span := float(np.nanmax(surface.z) - np.nanmin(surface.z))) < FINEST:
        raise InputError(
            f"{path} has heights that span ",
            Amount(span, "m"),
            f", far less than an atom. Check their unit ({'; '.join(surface.notes)}).",
        )
    level = levelled(surface)
    # A roughness profile is measured from the instrument's mean line, if it has kept that.
    as_given = surface.filter.applied and np.nanmean(surface.z**2) < LEVEL * np.nanmean(level.z**2)
    datum = f"levelled by a {'plane' if surface.is_map else 'line'}"
    datum = "about the file's own mean line" if as_given else datum
    surface = filtered(path, surface if as_given else level, options.cutoff, options.short_cutoff)
    _check_valid(path, surface)
    whole = Surface(filled(surface), surface.x, surface.y)
    raw: dict[str, Any] = {"x": surface.x, "y": surface.y, "z": whole.z}
    if missing := int(np.isnan(surface.z).sum()):
        raw["valid"] = ~np.isnan(surface.z)
    if not surface.is_map:
        raw = {name: values.ravel() for name, values in raw.items() if name != "y"}

    cutoff = options.cutoff or (surface.filter.cutoff if surface.filter.applied else None)
    sections, how = _sections(path, surface, options)
    pitches, shape = surface.pitches, surface.z.shape
    notes = [
        *surface.notes,
        f"{' × '.join(f'{shape[axis]:,}' for axis in pitches)} points, "
        f"{' × '.join(f'{pitch * 1e6:.4g}' for pitch in pitches.values())} µm apart, {datum}",
    ]
    gaps = f"{missing:,} point(s) are missing ({missing / surface.z.size:.1%})"
    notes += [f"{gaps}: left out of the figures, and bridged for the spectrum"] * bool(missing)
    notes += [how] * bool(sections and how)
    axis = 0 if surface.is_map and _runs_along_y(whole.z, whole.x, whole.y) else 1
    notes += [f"The correlation length and the bands are along {'yx'[axis]}"] * surface.is_map
    traces = imported_traces(raw)
    measurement = describe(
        traces,
        blocks=BLOCKS,  # strips, since neighbouring lines of a map are far from independent
        method="height map" if surface.is_map else "profile",
        source=path.name,
        simulated=simulated,
        notes=notes,
        warnings=[f"{gaps}, which may bias the figures."] * (missing > PATCHY * surface.z.size)
        + [how] * (not sections),
        roughness=parameters(surface, sections),
        cutoff=cutoff,
        short_cutoff=options.short_cutoff,
        bands=bands_of(np.moveaxis(whole.z, axis, 1), pitches[axis]),
    )
    # The traces lack a point that is alone in its line, as a spike at a specimen's edge may be.
    if any(np.isfinite(surface.z).sum(axis=axis) == 1):
        rms = float(np.sqrt(np.nanmean(surface.z**2)))
        measurement = measurement.replace(measured=measurement.measured.replace(height_std=rms))
    return measured_texture(path, measurement, traces, whole, options).with_raw(raw)


def _sections(path: Path, surface: Surface, options: Options) -> tuple[list[Floats], str]:
    """The stretches over which Rz or Sz is taken, and a note on them or on why there are none."""
    option = Parameter("sampling_length")
    if surface.is_map:
        if options.sampling_length:
            raise InputError(f"{path} is a map, to which ", option, " does not apply. Omit it.")
        return [surface.z], ""
    if length := options.sampling_length or options.cutoff or surface.filter.cutoff:
        if sections := sampling_lengths(surface, length):
            return sections, f"Rz is over {len(sections)} sampling length(s) of {length * 1e3:g} mm"
        if options.sampling_length:
            least, most = Amount(2 * surface.pitches[1], "m"), Amount(np.ptp(surface.x), "m")
            raise InputError(option, " must be from ", least, " to ", most, ".", where=path)
        return [], f"Rz is left out: the profile is shorter than its {length * 1e3:g} mm cutoff."
    if surface.filter.applied:
        return [], f"Rz is left out, since the file does not state its cutoff. Give {option}."
    fifth = len(surface.x) * surface.pitches[1] / SECTIONS
    return np.array_split(surface.z[0], SECTIONS), (
        f"Rz is over fifths of the profile, {fifth * 1e3:.4g} mm each, since no cutoff or "
        "sampling length is given"
    )


def _check_valid(path: Path, surface: Surface) -> None:
    valid = np.isfinite(surface.z)
    if surface.is_map and min(valid.shape) < 3:
        raise InputError(
            f"{path} leaves a map under 3 points wide. Give a wider one, or a profile."
        )
    if valid.sum() < max(FEWEST_POINTS, 2 * max(valid.shape) * surface.is_map):
        raise InputError(
            f"{path} leaves {valid.sum()} valid point(s) of {valid.size}, which is too few for "
            "statistics. Measure a larger patch, or cut less of it away."
        )


def bands_of(z: Floats, pitch: float) -> Bands:
    edges, rms = bands(z, pitch)
    return Bands(edges=edges.tolist(), rms=rms.tolist())


def measured_texture(
    path: Path, record: Measurement, traces: list[Trace], heights: Surface | None, options: Options
) -> Texture:
    values: dict[Any, Any] = record.measured.present()
    defaults = [name for name in Figures.model_fields if name not in values]
    shaped = {k: v for k, v in record.normality.items() if k == "friction" or not options.spectral}
    warnings = [*record.warnings, *shape_warnings(record.replace(normality=shaped))]
    record = record.replace(
        defaults=defaults, warnings=[*warnings, *_form_warnings(record, traces, options)]
    )
    try:
        texture = Texture(**{"friction_mean": DEFAULT_FRICTION, **values}, measurement=record)
    except InputError as error:
        raise InputError(
            f"{path} gives figures that no surface has (",
            error,
            ") Check the units, and correct them with ",
            Parameter("unit", "COLUMN=UNIT"),
            f" or a map's scales. It was read as: {'; '.join(record.notes)}.",
        ) from None
    if not (options.spectral and heights):
        return texture
    if heights.is_map and options.isotropic:
        raise InputError(
            f"{path} is a map, which has its own directions. Omit ", Parameter("isotropic"), "."
        )
    try:
        if heights.is_map:
            spectrum = spectrum_of_map(heights.z, *heights.pitches.values())
        else:
            pitch = heights.pitches[1]
            spectrum = spectrum_of_profile(heights.z[0], pitch, isotropic=options.isotropic)
    except InputError as error:
        raise InputError(error, where=path) from None
    return texture.replace(spectrum=spectrum, height_std=0.0)


def _form_warnings(record: Measurement, traces: list[Trace], options: Options) -> Iterator[str]:
    if (correlation := record.measured.correlation_length) is None:
        return
    if wavelength := period(traces):
        if not options.spectral:
            yield (
                f"The surface is ordered: it repeats every {wavelength * 1e6:.3g} µm. Gaussian "
                "height loses that, and the spectral option keeps it."
            )
    elif correlation > max(np.ptp(trace.distance) for trace in traces) / 20:
        remedy = " Keep only an even stretch of it, or filter it with a cutoff."
        yield (
            "The height is dominated by features nearly as long as the trace, such as a step or a "
            f"bow, and not by roughness.{remedy * bool(record.roughness)}"
        )
