"""Takes the numbers that mark missing points out of a surface."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from hapticd.base.errors import InputError, Parameter
from hapticd.meshes.marks import APART, is_drawn, usual_marks
from hapticd.textures.importing.options import Options
from hapticd.textures.importing.roughness import levelled
from hapticd.textures.importing.surface import Surface
from hapticd.textures.sampling.statistics import Floats

TYPED = 1e-6  # how nearly a mark must be given: to seven digits
ENOUGH = 250_000  # points, for a rough rms height
SWAY = 1.1  # the factor by which one value may change the rms height
MEASURED = 256  # different heights, which is more than a drawing has
FILL = 0.5  # rms heights. A true floor at zero is nearer than this to the rest, and a land farther.


def unmarked(path: Path, surface: Surface, options: Options) -> Surface:
    """With NaN for the marks given and the usual ones. Refuses what may be another mark."""
    given = options.missing or ()
    for mark in given:
        if mark != "none":
            surface = _without(surface, mark, TYPED, "as given")
    if "none" in given:
        return surface
    for mark in usual_marks(surface.z / surface.unit):
        surface = _without(surface, mark, 1e-12, "a usual mark")
    if (outlier := _repeated_outlier(surface)) is not None:
        written = f"{outlier / surface.unit:.8g}"
        raise InputError(
            f"{(surface.z == outlier).sum():,} of its points are exactly {written}, and the "
            "figures would rest on them. If that marks a missing point, give ",
            Parameter("missing", written),
            ". If they are true heights, give ",
            Parameter("missing", "none"),
            ".",
            where=path,
        )
    return surface


def _without(surface: Surface, mark: float, tolerance: float, why: str) -> Surface:
    marked = np.isclose(surface.z, mark * surface.unit, rtol=tolerance, atol=0)
    note = f"{marked.sum():,} value(s) of {mark:.8g} were taken as missing ({why})"
    return replace(surface, z=np.where(marked, np.nan, surface.z)).noted(note)


def _repeated_outlier(surface: Surface) -> float | None:
    """A measured step is noisy on both levels, and a drawn one on neither. A mark alone is exact.

    It is the lowest or highest value, or a heap of zeros, which may lie among the others.
    """
    z = surface.z
    levels, counts = np.unique(z[np.isfinite(z)], return_counts=True)
    if len(levels) < 3:
        return None
    step = math.ceil(math.sqrt(z.size / ENOUGH))
    thinned = z[::step, ::step]
    for at in dict.fromkeys([0, len(levels) - 1, *np.flatnonzero(levels == 0).tolist()]):
        value, rest = float(levels[at]), np.delete(levels, at)
        near = slice(max(at - 5, 0), at + 5)
        gap = np.abs(rest[near] - value).min()
        if counts[at] < 2 or is_drawn(rest, gap):
            continue
        is_inner = 0 < at < len(rest)
        is_heap = value == 0 and counts[at] >= 10 * np.delete(counts, at)[near].max()
        if is_inner and not is_heap:
            continue
        others = np.where(thinned == value, np.nan, thinned)
        rms = _rms(surface, others)
        if not is_inner:  # an outlier at the other end must not hide this one
            rms = min(rms, _rms(surface, np.where(thinned == levels[-1 - at], np.nan, others)))
        is_fill = is_heap and len(rest) > MEASURED and is_inner == (gap < FILL * rms)
        far = is_inner or is_fill or gap > APART * rms
        least, most = sorted([rms, _rms(surface, z)])
        sway = APART / 2 if is_inner and not is_fill else SWAY
        if far and most > max(sway * least, 1e-9 * np.ptp(levels)) and (is_fill or rms == least):
            return value
    return None


def _rms(surface: Surface, z: Floats) -> float:
    return float(np.nanstd(levelled(replace(surface, z=z)).z)) if np.isfinite(z).any() else math.inf
