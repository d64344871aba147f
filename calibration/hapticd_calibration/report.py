"""The report of one or more analyses: a page and its pictures, in a folder."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import get_args

from hapticd.base.files import check_target
from hapticd.base.page import Section, write_report
from hapticd_calibration import plots, summary
from hapticd_calibration.records import Axis
from hapticd_calibration.results import Analysis

PAGE = "report.html"
_PICTURES = ("bode", "histograms", "distortion")


def check_report(folder: Path, overwrite: bool) -> None:
    """Refuse a folder that cannot take a report."""
    check_target(folder / PAGE, overwrite)
    for picture, axis in product(_PICTURES, (None, *get_args(Axis))):
        check_target(folder / f"{_name(picture, axis)}.png", overwrite)


def write_analysis_report(folder: Path, analyses: Sequence[Analysis], overwrite: bool) -> Path:
    """Write the page and its pictures. Returns the page's path."""
    check_report(folder, overwrite)
    notices = [summary.SIMULATED] * any(analysis.simulated for analysis in analyses)
    for analysis in analyses:
        axis = f"Axis {analysis.axis}. " * bool(analysis.axis)
        notices += [f"{axis}Spoiled: {reason}" for reason in analysis.spoiled]
    notices += summary.remarks(analyses)
    title = ", ".join(dict.fromkeys(analysis.source for analysis in analyses))
    title = f"System identification: {title}".removesuffix(": ")
    sections = [section for analysis in analyses for section in _sections(analysis)]
    write_report(folder / PAGE, title, notices, sections, overwrite)
    return folder / PAGE


def _name(picture: str, axis: Axis | None) -> str:
    return f"{picture}-{axis}" if axis else picture


def _sections(analysis: Analysis) -> Iterator[Section]:
    axis = analysis.axis
    of = f", axis {axis}" if axis else ""
    # A picture may be passed on without its page.
    marks = " (simulated)" * analysis.simulated + " (spoiled)" * bool(analysis.spoiled)
    caption = f"{analysis.source[-70:]}{of}{marks}"

    notes = "; ".join(note.rstrip(".") for note in analysis.notes) + "." * bool(analysis.notes)
    figures = summary.figures(analysis)
    yield Section(
        _name("bode", axis),
        f"Frequency response{of}",
        " ".join([f"{summary.heading(analysis)}.", analysis.method, notes]),
        plots.bode(caption, analysis),
        [("Figure", "Value"), *figures] if figures else (),
    )
    yield Section(
        _name("modes", axis),
        f"Modes{of}",
        "Undamped frequencies, with standard errors." if analysis.modes else "None were found.",
        table=summary.modes(analysis) if analysis.modes else (),
    )
    if lumped := analysis.lumped:
        yield Section(
            _name("lumped", axis),
            f"Lumped model{of}",
            summary.lumping(lumped),
            table=summary.parameters(lumped),
        )
    if analysis.histograms:
        yield Section(
            _name("histograms", axis),
            f"Histograms{of}",
            "A linear system turns a Gaussian input into a Gaussian output, "
            "whose skewness and excess kurtosis are zero.",
            plots.histograms(caption, analysis),
            _moments(analysis),
        )
    distortion = analysis.distortion
    yield Section(
        _name("distortion", axis),
        f"Distortion{of}",
        f"{summary.linearity(analysis)} {distortion.method if distortion else ''}",
        plots.spectra(caption, distortion) if distortion and distortion.spectra else None,
    )


def _moments(analysis: Analysis) -> summary.Table:
    rows = [
        [name, f"{h.mean:.3g}", f"{h.std:.3g}", f"{h.skewness:z.2f}", f"{h.excess_kurtosis:z.2f}"]
        for name, h in analysis.histograms.items()
    ]
    return [["Signal", "Mean", "Standard deviation", "Skewness", "Excess kurtosis"], *rows]
