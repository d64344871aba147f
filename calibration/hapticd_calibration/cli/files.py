"""`signal`, `analyze` and `fit-friction`: the commands that need no device."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hapticd.base.errors import InputError
from hapticd.cli import common
from hapticd_calibration.cli.options import given, signal_options, sysid

if TYPE_CHECKING:
    from hapticd_calibration.results import Analysis

_rate = click.option("--rate", type=float, help="In Hz.  [default: from the file]")
_time = click.option("--time", metavar="COLUMN", help="The time column.  [default: t or time]")


@sysid.command()
@click.option("--rate", type=float, required=True, help="The rate at which it is played, in Hz.")
@signal_options
@click.option("--periods", type=click.IntRange(1), default=1, help="How many to write.")
@click.option("--out", type=common.FILE, help="A .csv, .mat or .wav file.")
@common.overwrite
def signal(rate: float, periods: int, out: Path | None, overwrite: bool, **fields: Any) -> None:
    """Design a multisine, and write it for another rig."""
    from hapticd_calibration import export
    from hapticd_calibration.multisine import Multisine

    if not 1e-3 <= rate <= 1e8:
        raise click.BadParameter("give one from 0.001 to 1e8 Hz", param_hint="--rate")
    if out:
        export.check_export(out, export.SIGNAL_SUFFIXES, overwrite)
    design = Multisine(**common.given(fields))
    period, hertz = design.samples(rate), design.lines(rate) * rate / design.points
    if out:
        export.export_signal(design, period, rate, periods, out, overwrite)
    peak = design.peak or 1.0
    crest = 1 / float((period / peak).std())
    result = {
        **design.plain(),
        "rate": rate,
        "period_seconds": design.points / rate,
        "lines": len(hertz),
        "lowest_hz": hertz[0],
        "highest_hz": hertz[-1],
        "peak": peak,
        "rms": peak / crest,
        "crest_factor": crest,
        "out": out,
    }
    text = (
        f"{len(hertz):,} lines from {hertz[0]:.4g} to {hertz[-1]:.4g} Hz, in a period of "
        f"{design.points:,} samples ({design.points / rate:.4g} s)\n"
        f"Peak {peak:g} N, RMS {peak / crest:.3g} N, crest factor {crest:.2f}\n"
    )
    text += f"Wrote {periods} period(s) to {out}" if out else "Give --out FILE to write it."
    common.emit(result, text)


@sysid.command()
@click.argument("file", type=common.FILE)
@click.option("--input", metavar="COLUMN", help="A name or a number, with any gains: 'k*volts'.")
@click.option("--output", metavar="COLUMN", help="Likewise. A run's .npz needs neither.")
@_rate
@_time
@common.reading
@click.option("--axis", type=click.Choice(["x", "y", "z"]), help="Only this axis of a run.")
@click.option(
    "--period", type=click.IntRange(2), help="In samples, if it is whole periods in steady state."
)
@click.option("--band", type=(float, float), metavar="LOW HIGH", help="What to analyse, in Hz.")
@given
@click.option("--report", type=common.FILE, metavar="DIR", help="Write a report with plots here.")
@click.option("--export", "out", type=common.FILE, help="The response, as .csv, .mat or .npz.")
@click.option("--series", is_flag=True, help="Put the response and the spectra in the JSON too.")
@common.overwrite
def analyze(
    file: Path,
    band: tuple[float, float] | None,
    given: Any,
    report: Path | None,
    out: Path | None,
    series: bool,
    overwrite: bool,
    **how: Any,
) -> None:
    """Find the frequency response, modes and distortion in a run or a file of signals."""
    from hapticd_calibration import export
    from hapticd_calibration.analysis.files import analyze_file
    from hapticd_calibration.summary import remarks, summarise

    if report:
        from hapticd_calibration.report import check_report, write_analysis_report

        check_report(report, overwrite)
    analyses, warnings, failures = analyze_file(file, given, band, **how)
    common.warn(*warnings)
    if failures:
        raise failures[0]
    paths = export.response_paths(out, [each.axis for each in analyses], overwrite) if out else []
    for found in analyses if common.wants_json() else ():  # the text lists these itself
        where = f"Axis {found.axis}. " * bool(found.axis)
        common.warn(*(f"{where}Spoiled: {each}" for each in found.spoiled))
    common.warn(*remarks(analyses))
    analyses = [each.replace(warnings=(*warnings, *each.warnings)) for each in analyses]

    for each, path in zip(analyses, paths, strict=False):
        export.export_response(each, path, overwrite)
    if report:
        paths.append(write_analysis_report(report, analyses, overwrite))
    axes = [plain(each, series) for each in analyses]
    result = {**axes[0], "files": list(map(str, paths))}
    if len(axes) > 1:
        modes = [{**mode, "axis": each.get("axis")} for each in axes for mode in each["modes"]]
        result = {
            "modes": sorted(modes, key=lambda mode: mode["frequency_hz"]),
            "simulated": any(each.simulated for each in analyses),
            "spoiled": [reason for each in analyses for reason in each.spoiled],
            "files": result["files"],
        }
    text = "\n\n".join(map(summarise, analyses)) + "".join(f"\nWrote {path}" for path in paths)
    common.emit({**result, "axes": axes}, text)


def plain(analysis: "Analysis", series: bool = False) -> dict[str, Any]:
    """For JSON, with or without the long series."""
    fields = analysis.plain()
    if not series:
        del fields["response"]
        fields.get("distortion", {}).pop("spectra", None)
        for histogram in fields["histograms"].values():
            del histogram["edges"], histogram["density"]
    return fields


@sysid.command("fit-friction")
@click.argument("file", type=common.FILE)
@click.option("--force", required=True, metavar="COLUMN", help="What drives the axis, in N.")
@click.option("--position", required=True, metavar="COLUMN", help="In m.")
@_rate
@_time
@common.reading
@click.option("--cutoff", type=float, help="Fit the motion below this, in Hz.  [default: 10]")
def fit_friction(file: Path, force: str, position: str, cutoff: float | None, **how: Any) -> None:
    """Fit mass, viscous and Coulomb friction to a recorded motion."""
    from hapticd_calibration.reading import read_channels
    from hapticd_calibration.rigid import fit_rigid
    from hapticd_calibration.summary import SIMULATED, summarise_rigid

    read = read_channels(file, (position, force), assumed=("length", "force"), **how)
    if read.quantities != ("length", "force"):
        name = force if read.quantities[0] == "length" else position
        raise InputError(
            f"{file}: --position must be a length and --force a force, and {name!r} has another "
            f"unit. Give its unit with --unit, or a gain to SI, as in '2.5*{name}'."
        )
    common.warn(*read.warnings)
    try:
        rigid = fit_rigid(read.signals[0], read.signals[1], read.rate, cutoff_hz=cutoff)
    except InputError as error:
        raise InputError(error, where=file) from None
    common.warn(*(f"Spoiled: {reason}" for reason in read.spoiled), *rigid.warnings)
    result = {
        **rigid.plain(),
        "rate": read.rate,
        "simulated": read.simulated,
        "spoiled": read.spoiled,
        "warnings": (*read.warnings, *rigid.warnings),
        "notes": read.notes,
    }
    lines = [*[SIMULATED] * read.simulated, *read.notes, summarise_rigid(rigid)]
    common.emit(result, *lines)
