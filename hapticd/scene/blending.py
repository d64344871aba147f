"""Textures between two others, for a scale of stimuli."""

import math
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hapticd._version import __version__
from hapticd.errors import InputError
from hapticd.scene.measurement import Figures, Measurement
from hapticd.scene.waves import MAX_WAVES, Dots, Grating, Spectrum

if TYPE_CHECKING:
    from hapticd.scene.texture import Texture

# Equal steps are equal ratios in these, as Weber's law suggests; the rest change linearly.
_SIZES = {"height_std", "correlation_length", "wavelength", "amplitude"}
_SIZES |= {"spacing", "diameter", "height"}


def blended(a: "Texture", b: "Texture", fraction: float) -> dict[str, Any]:
    """The blend's fields. It keeps the first one's seed, so that a whole scale has one layout."""
    if not 0 <= fraction <= 1:
        raise InputError(f"The fraction is {fraction:g}. Give one from 0 to 1.")
    if a.model != b.model:
        raise InputError(f"One texture's model is {a.model} and the other's {b.model}. Choose one.")
    shares = ((a, 1 - fraction), (b, fraction))
    first, second = (
        each.direction_deg for each in (a if a.ordered() else b, b if b.ordered() else a)
    )
    turn = (second - first + 90) % 180 - 90  # a half turn changes nothing that can be felt
    return dict(
        **_between(a.intended().plain(), b.intended().plain(), fraction),
        measurement=_origin(a, b, fraction),
        model=a.model,
        seed=a.seed,
        pattern=_pattern(
            a.pattern if a.height else None, b.pattern if b.height else None, fraction
        ),
        spectrum=_spectrum([(each.spectrum, share) for each, share in shares if each.height]),
        direction_deg=math.remainder(first + turn * fraction, 360),
        vibrations=[
            model.replace(mass=model.mass * math.sqrt(share))
            for each, share in shares
            for model in each.vibrations
            if share
        ],
    )


def scale_at(path: Path, steps: int) -> dict[Path, float]:
    """The files of a scale, NAME-1, NAME-2 and so on, and the fraction that each holds."""
    digits = len(str(steps))
    return {path.with_stem(f"{path.stem}-{n + 1:0{digits}}"): n / (steps - 1) for n in range(steps)}


def _origin(a: "Texture", b: "Texture", fraction: float) -> Measurement | None:
    """So that a blend of simulated data is still marked."""
    if not (records := [each.measurement for each in (a, b) if each.measurement]):
        return None
    first, second = (each.measurement.source if each.measurement else "a design" for each in (a, b))
    return Measurement(
        method="blend",
        source=f"{first[:200]} and {second[:200]}, at {fraction:.4g}",
        simulated=any(record.simulated for record in records),
        version=__version__,
        measured=Figures(),
    )


def _between(a: dict[str, Any], b: dict[str, Any], fraction: float) -> dict[str, Any]:
    mixed = {}
    for key, start in a.items():
        if start == (end := b[key]):
            mixed[key] = start
        elif not isinstance(start, float):
            raise InputError(
                f"The patterns differ in `{key}`, {start} and {end}, so none lies between."
            )
        elif key in _SIZES and start > 0 and end > 0:
            mixed[key] = start ** (1 - fraction) * end**fraction
        else:
            mixed[key] = start * (1 - fraction) + end * fraction
    return mixed


def _pattern(a: Grating | Dots | None, b: Grating | Dots | None, fraction: float) -> Any:
    if (either := a or b) is None:
        return None
    flat = either.replace(**{"amplitude" if isinstance(either, Grating) else "height": 0.0})
    return _between((a or flat).plain(), (b or flat).plain(), fraction)


def _spectrum(shares: list[tuple[Spectrum | None, float]]) -> Spectrum | None:
    """The power at each frequency changes linearly."""
    spectra = [(spectrum, share) for spectrum, share in shares if spectrum and share]
    powers: dict[tuple[float, float], float] = defaultdict(float)
    for each, share in spectra:
        for x, y, amplitude in zip(each.frequency_x, each.frequency_y, each.amplitude, strict=True):
            powers[x, y] += share * amplitude**2
    if not powers:
        return None
    if len(powers) > MAX_WAVES:
        raise InputError(f"The blend has over {MAX_WAVES} waves. Blend the measured textures.")
    if len(slopes := {each.slope for each, _ in spectra}) > 1:
        raise InputError("Only one of the spectra has `slope`. Give it to both, or to neither.")
    xs, ys = zip(*powers, strict=True)
    amplitudes = [math.sqrt(power) for power in powers.values()]
    return Spectrum(frequency_x=xs, frequency_y=ys, amplitude=amplitudes, slope=slopes.pop())
