"""An analysis in words and rows, for the terminal and the report."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hapticd.base.text import aligned
from hapticd_calibration.results import Analysis, Lumped

if TYPE_CHECKING:
    from hapticd_calibration.rigid import Rigid

Table = list[list[str]]  # the first row is the heading
GAIN_UNITS = {"force": "N/N", "position": "m/N", "other": ""}
SIMULATED = "This data is simulated, not measured."
_CHANGES = {
    "hardening": "has a hardening spring: its frequency rises",
    "softening": "has a softening spring: its frequency falls",
    "friction": "has friction: its damping falls",
    "drag": "has drag: its damping rises",
}
_PARAMETERS = {"m1": "kg", "m2": "kg", "k1": "N/m", "k2": "N/m"}


def summarise(analysis: Analysis) -> str:
    """An analysis as text, without its warnings, which belong on standard error."""
    lines = [heading(analysis), *(f"SPOILED: {reason}" for reason in analysis.spoiled)]
    lines += [*analysis.notes, analysis.method]
    lines.append(aligned(modes(analysis), "  ") if analysis.modes else "No modes were found.")
    lines += [f"{name}: {value}" for name, value in figures(analysis)]
    lines.append(linearity(analysis))
    if analysis.lumped:
        lines += [lumping(analysis.lumped), aligned(parameters(analysis.lumped), "  ")]
    return "\n".join(lines)


def analysis_overview(analysis: Analysis) -> tuple[list[Table], list[str]]:
    """The tables of its modes, its figures and its lumped model, and sentences to go with them."""
    lumped, found = analysis.lumped, [["Figure", "Value"], *map(list, figures(analysis))]
    sentences = [
        *([lumping(lumped)] if lumped else []),
        *["No modes were found."] * (not analysis.modes),
        linearity(analysis),
        " ".join([f"{heading(analysis)}.", analysis.method, *analysis.notes]),
    ]
    return [modes(analysis), found, parameters(lumped) if lumped else []], sentences


def summarise_rigid(rigid: "Rigid") -> str:
    rows = [
        ["Term", "Value"],
        ["Mass", f"{uncertain(rigid.mass, rigid.mass_std)} kg"],
        ["Viscous friction", f"{uncertain(rigid.viscous, rigid.viscous_std)} N s/m"],
        ["Coulomb friction", f"{uncertain(rigid.coulomb, rigid.coulomb_std)} N"],
        ["Constant force", f"{uncertain(rigid.offset, rigid.offset_std)} N"],
        ["Unexplained", f"{100 * rigid.residual:.1f} % of the force below {rigid.cutoff_hz:g} Hz"],
    ]
    return aligned(rows, "  ")


def heading(analysis: Analysis) -> str:
    axis = f", axis {analysis.axis}" if analysis.axis else ""
    samples = f"{analysis.samples:,} samples at {analysis.rate:g} Hz"
    return f"{analysis.source}{axis}: {samples}" + ", simulated, not measured" * analysis.simulated


def uncertain(value: float, std: float | None) -> str:
    """Write `value ± std`, to the second digit of the standard error and six digits at most."""
    if not std:
        return f"{value:.4g}"
    place = math.floor(math.log10(max(std, abs(value) * 1e-4))) - 1
    decimals = max(-place, 0)
    return f"{value:z.{decimals}f} ± {max(std, 10.0**place):.{decimals}f}"


def modes(analysis: Analysis) -> Table:
    rows = [
        [
            str(number),
            uncertain(mode.frequency_hz, mode.frequency_std),
            uncertain(math.tau * mode.frequency_hz, math.tau * mode.frequency_std),
            uncertain(100 * mode.damping_ratio, 100 * mode.damping_std),
        ]
        for number, mode in enumerate(analysis.modes, 1)
    ]
    return [["Mode", "Frequency (Hz)", "Frequency (rad/s)", "Damping (%)"], *rows]


def figures(analysis: Analysis) -> list[tuple[str, str]]:
    found = []
    if analysis.static_gain is not None:
        gain = f"{analysis.static_gain:.4g} {GAIN_UNITS[analysis.kind]}"
        found.append(("Static gain", gain.strip()))
    if analysis.delay is not None:
        delay = uncertain(1e3 * analysis.delay, 1e3 * (analysis.delay_std or 0))
        found.append(("Delay", f"{delay} ms"))
    if analysis.flat_bandwidth_hz is not None:
        found.append(("Flat within 3 dB", f"up to {_frequency(analysis.flat_bandwidth_hz)}"))
    return found


def linearity(analysis: Analysis) -> str:
    distortion = analysis.distortion
    if distortion is None:
        return "This input cannot show distortion. An odd multisine can."
    levels = {"odd": distortion.odd_db, "even": distortion.even_db, "noise": distortion.noise_db}
    known = ", ".join(f"{name} {db:.0f} dB" for name, db in levels.items() if db is not None)
    verdict = "It is nonlinear" if distortion.nonlinear else "No nonlinearity was found"
    sentences = [f"{verdict}: {known}, against the linear output." if known else f"{verdict}."]
    sentences += [
        f"Mode {number} {_CHANGES[mode.nonlinearity]} as its motion grows."
        for number, mode in enumerate(analysis.modes, 1)
        if mode.nonlinearity
    ]
    sentences += ["The figures hold for this level of drive."] * distortion.nonlinear
    return " ".join(sentences)


def remarks(analyses: Sequence[Analysis]) -> list[str]:
    """The warnings of a run, each said once, after the axes that it concerns."""
    axes: dict[str, list[str]] = {}
    for each in analyses:
        for warning in each.warnings:
            axes.setdefault(warning, []).extend([each.axis] if each.axis else [])
    return [
        f"{'Axes' if own[1:] else 'Axis'} {', '.join(own)}. " * bool(own) + warning
        for warning, own in axes.items()
    ]


def lumping(lumped: Lumped) -> str:
    peaks = " and ".join(map(_frequency, lumped.peaks_hz))
    return f"The lumped model peaks at {peaks}. {lumped.note}"


def parameters(lumped: Lumped) -> Table:
    rows = [
        [name, f"{getattr(lumped, name):.5g} {unit}", "given" if name in lumped.given else "fitted"]
        for name, unit in _PARAMETERS.items()
    ]
    return [["Parameter", "Value", "Origin"], *rows]


def _frequency(hertz: float) -> str:
    return f"{hertz:.1f} Hz ({math.tau * hertz:.0f} rad/s)" if hertz >= 10 else f"{hertz:.3g} Hz"
