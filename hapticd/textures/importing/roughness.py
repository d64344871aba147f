"""Levelling, the Gaussian filter of ISO 16610-21 and -61, and the height parameters."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hapticd.base.errors import Amount, InputError, Parameter
from hapticd.textures.importing.surface import Surface
from hapticd.textures.sampling.statistics import Floats

ALPHA = math.sqrt(math.log(2) / math.pi)  # so that half the amplitude passes at the cutoff
FINEST = 4  # pitches; a shorter cutoff's weights are too few to be Gaussian
WAVY = 0.6  # of the rms height; a filtered profile has less in waves longer than its cutoff
DEPLETED = 0.03  # of the power in shorter waves; the filter leaves less than this in long ones


def levelled(surface: Surface) -> Surface:
    """Less the least-squares line or plane through the points that are not missing."""
    valid = np.isfinite(surface.z)
    z = np.where(valid, surface.z - surface.z.flat[valid.argmax()], 0.0)  # flat gives exactly 0
    x, y = np.linspace(-1, 1, z.shape[1]), np.linspace(-1, 1, len(z))[:, None] * surface.is_map
    terms: list[Any] = [1.0, x, y]
    moments = [[np.sum(valid * (a * b)) for a in terms] for b in terms]
    offset, along, across = np.linalg.lstsq(moments, [np.sum(z * a) for a in terms])[0]
    return replace(surface, z=np.where(valid, z - offset - along * x - across * y, np.nan))


def waviness(surface: Surface, cutoff: float) -> Floats:
    """The Gaussian mean. The weights that fall on measured points are scaled to sum to one."""
    from scipy.signal import fftconvolve

    valid = np.isfinite(surface.z)
    sums = [np.where(valid, surface.z, 0.0), valid.astype(np.float64)]
    for axis, pitch in surface.pitches.items():
        reach = math.ceil(cutoff / pitch)
        weights = np.exp(-math.pi * (np.arange(-reach, reach + 1) * pitch / (ALPHA * cutoff)) ** 2)
        kernel = np.expand_dims(weights, 1 - axis)
        sums = [fftconvolve(each, kernel, "same", axes=axis) for each in sums]
    return np.asarray(sums[0] / np.where(valid, sums[1], np.nan))


def filtered(path: Path, surface: Surface, cutoff: float | None, short: float | None) -> Surface:
    """The waves between the cutoffs, less the ends, where the filter reaches past the data.

    A filter that the instrument has applied is not applied again.
    """
    if cutoff and short and short >= cutoff:
        raise InputError(
            Parameter("short_cutoff"),
            " must be below ",
            Parameter("cutoff"),
            ". Both are wavelengths.",
        )
    own = surface.filter
    if own.applied:
        if cutoff:
            _check_same(path, surface, cutoff)
        surface = surface.noted("The file is filtered already, so no cutoff was applied to it")
        cutoff = None
    if short and own.short_cutoff and short <= 1.01 * own.short_cutoff:
        note = f"The file's own short cutoff is {own.short_cutoff * 1e6:g} µm, so none was applied"
        surface, short = surface.noted(note), None
    if not (longest := cutoff or short):
        return surface
    pitches = surface.pitches
    least = FINEST * max(pitches.values())
    most = min(surface.z.shape[axis] * pitch for axis, pitch in pitches.items()) / 2
    for name, value in (("cutoff", cutoff), ("short_cutoff", short)):
        if value and not least * 0.999 <= value <= most * 1.001:
            raise InputError(
                Parameter(name),
                " is ",
                Amount(value, "m"),
                ", and these points allow ",
                Amount(least, "m"),
                " to ",
                Amount(most, "m"),
                f" ({FINEST} pitches to half their extent).",
                where=path,
            )
    if cutoff:
        _check_unfiltered(path, surface, cutoff)
    if short:
        surface = replace(surface, z=waviness(surface, short))
    z = surface.z - waviness(surface, cutoff) if cutoff else surface.z
    ends = {axis: round(longest / 2 / pitch) for axis, pitch in pitches.items()}
    rows, columns = (
        slice(ends[axis], -ends[axis]) if axis in ends else np.s_[:] for axis in (0, 1)
    )
    sides = (("under", cutoff), ("over", short))
    kept = " and ".join(f"{side} {value * 1e6:g} µm" for side, value in sides if value)
    note = f"Gaussian filter: kept waves {kept}, and dropped {longest * 5e5:g} µm at each end"
    return replace(surface, z=z[rows, columns], x=surface.x[columns], y=surface.y[rows]).noted(note)


def _check_same(path: Path, surface: Surface, cutoff: float) -> None:
    """Refuse a cutoff that is not the one with which the file was filtered."""
    if own := surface.filter.cutoff:
        same = math.isclose(own, cutoff, rel_tol=0.02)
    else:
        same = not _share(surface, cutoff) > WAVY
    if not same:
        raise InputError(
            f"{path} is filtered already, at ",
            Amount(own, "m") if own else "a longer cutoff",
            ". Omit ",
            Parameter("cutoff"),
            ", or give the primary profile, which is not filtered.",
        )


def _check_unfiltered(path: Path, surface: Surface, cutoff: float) -> None:
    """Refuse heights that have lost their long waves, though the file does not say so.

    An unfiltered random surface has no less power in a long wave than in a shorter one.
    """
    from scipy.signal import periodogram

    lines = filled(surface)[:: max(len(surface.y) // 200, 1)]
    cycles, powers = periodogram(lines, cutoff / surface.pitches[1], "hann")
    power = powers.mean(axis=0)  # by cycles in a cutoff
    long, short = power[(cycles > 0) & (cycles < 0.4)], power[(cycles > 1) & (cycles < 3)]
    if len(long) < 3 or not short.size or long.mean() > DEPLETED * np.median(short):
        return
    if np.median(short) > 0.1 * short.mean() and _share(surface, cutoff) > 0.05:  # not a grating
        raise InputError(
            f"{path} has almost no waves longer than the cutoff, so it is filtered already. Omit ",
            Parameter("cutoff"),
            *(", and give that length as ", Parameter("sampling_length")) * (not surface.is_map),
            ".",
        )


def _share(surface: Surface, cutoff: float) -> float:
    """The rms of what this cutoff would take out, over that of the heights."""
    cutoff = min(cutoff, float(np.ptp(surface.x)))
    return float(np.nanstd(waviness(surface, cutoff)) / (np.nanstd(surface.z) or 1.0))


def sampling_lengths(surface: Surface, length: float) -> list[Floats]:
    """The whole ones that a profile holds, from its start."""
    points = length / surface.pitches[1]
    count = math.floor(len(surface.x) / points + 0.01) if points >= 2 else 0
    ends = np.round(np.arange(1, count + 1) * points).astype(int)
    return np.split(surface.z[0], ends)[:count]


def parameters(surface: Surface, sections: list[Floats]) -> dict[str, float]:
    """Ra, Rq, Rz, Rsk and Rku of a profile, or Sa, Sq, Sz, Ssk and Sku of a map.

    Rz is the mean range of the `sections`, and is left out if there are none.
    """
    z = surface.z[np.isfinite(surface.z)]
    ranges = [np.ptp(kept) for part in sections if (kept := part[np.isfinite(part)]).size]
    rms = math.sqrt(np.mean(z * z))
    found = {"a": np.abs(z).mean(), "q": rms} | ({"z": np.mean(ranges)} if ranges else {})
    if rms > 1e-15:
        squares = np.square(z / rms)
        found |= {"sk": np.mean(squares * z) / rms, "ku": np.mean(squares * squares)}
    return {"RS"[surface.is_map] + name: float(value) for name, value in found.items()}


def filled(surface: Surface) -> Floats:
    """With each gap bridged by a straight line: along its row or, for an empty row, across."""
    z = surface.z.copy()
    for lines in (z, z.T):
        missing = np.isnan(lines)
        for i in np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1)):
            gaps, known = np.flatnonzero(missing[i]), np.flatnonzero(~missing[i])
            lines[i, gaps] = np.interp(gaps, known, lines[i, known])
    return z
