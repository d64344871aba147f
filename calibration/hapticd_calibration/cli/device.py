"""The commands that measure a device, and those that show its profiles."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hapticd.base.errors import HapticError
from hapticd.cli import common
from hapticd_calibration.cli.files import plain
from hapticd_calibration.cli.options import given, signal_options, sysid

if TYPE_CHECKING:
    from hapticd.driver.calibration import Calibration
    from hapticd.runtime.controller import Controller
    from hapticd_calibration.shaking import ResponseResult

_on_a_device = common.options(
    common.device,
    common.connect,
    click.option("--axes", metavar="xyz", help="Which to measure.  [default: all]"),
    click.option(
        "--rate", type=float, help="Hz, from 1000 to 8000.  [default: what suits the device]"
    ),
    click.option(
        "--fast/--real-time",
        default=None,
        help="Use virtual time.  [default: fast on a simulated device]",
    ),
    click.option("--yes", is_flag=True, help="Let a real device move without asking."),
    click.option("--save/--no-save", default=True, help="Update the profile.  [default: save]"),
)


def _perform(opened: "Controller", task: str, ask: str, yes: bool, **params: Any) -> Any:
    if ask and not (yes or opened.profile.simulated):
        click.confirm(f"{ask} {opened.profile.name} will move by itself. Go?", abort=True, err=True)
    with common.progress_bars() as progress:
        return opened.perform(task, confirm=True, progress=progress, **common.given(params))


def _finish(
    opened: "Controller",
    measured: "Calibration",
    result: dict[str, Any],
    text: str,
    save: bool,
    accept_spoiled: bool = False,
) -> None:
    saved = None
    try:
        if save and (measured.response or measured.friction or measured.wall):
            saved = opened.calibrate(measured, accept_spoiled=accept_spoiled).file
    except HapticError as error:  # the measurement is still worth showing
        common.warn(f"The profile was not saved. {error}")
    ending = f"Saved the profile {saved}" if saved else "The profile was not changed."
    result = {**result, "simulated": measured.simulated, "profile": saved}
    common.emit(result, f"{text}\n{ending}")


@sysid.command()
@signal_options
@click.option("--periods", type=int, help="To keep, after the transient.  [default: 3]")
@click.option(
    "--output",
    metavar="encoders|NAME",
    help="The encoders, or a saved load cell.  [default: a simulated device's cell, else encoders]",
)
@given
@click.option("--out", type=common.FILE, help="The .npz file to save the run in.")
@click.option("--report", type=common.FILE, help="A folder for a report.")
@click.option("--accept-spoiled", is_flag=True, help="Use a spoiled run in the profile.")
@common.overwrite
@_on_a_device
def run(
    out: Path | None,
    report: Path | None,
    accept_spoiled: bool,
    overwrite: bool,
    device: str | None,
    connect: str | None,
    save: bool,
    **options: Any,
) -> None:
    """Shake each axis with a multisine, with the tip clamped, and analyse the response."""
    from hapticd_calibration.multisine import Multisine
    from hapticd_calibration.report import check_report, write_analysis_report
    from hapticd_calibration.storage import check_records_target, save_records
    from hapticd_calibration.summary import remarks, summarise

    if out:
        check_records_target(out, overwrite)
    if report:
        check_report(report, overwrite)
    design = {name: options.pop(name) for name in Multisine.model_fields}
    signal = Multisine(**common.given(design))
    with common.opened(device, connect, idle=options["fast"]) as opened:
        found: ResponseResult | None = None
        try:
            for axis, ask in _mountings(opened, options.pop("axes"), options["output"]):
                one = _perform(opened, "response", ask, axes=axis, signal=signal, **options)
                found = found.joined(one) if found else one
        finally:  # a later axis's failure does not lose an earlier one
            if out and found:
                save_records(found.records(), out, overwrite)
        assert found is not None
        analyses = found.analyses
        failures = [f"Axis {axis}. {why}" for axis, why in found.failures.items()]
        if not analyses:
            raise click.ClickException(" ".join(failures))
        if report:
            write_analysis_report(report, analyses, overwrite)
        common.warn(*failures, *remarks(analyses))
        written = [f"Wrote {path}" for path in (out, report and report / "report.html") if path]
        text = "\n".join(["\n\n".join(map(summarise, analyses)), "", *written])
        spoiled = [reason for each in analyses for reason in each.spoiled]
        result: dict[str, Any] = {"axes": list(map(plain, analyses)), "spoiled": spoiled}
        result["missed"] = sum(each.missed for each in analyses)
        _finish(opened, found.calibration, result, text, save, accept_spoiled)


def _mountings(opened: "Controller", axes: str | None, output: str | None) -> list[tuple[str, str]]:
    """Each axis, and what the user must do before it."""
    from hapticd_calibration.common import Conditions

    each = Conditions(axes=axes).each_axis(opened.profile)
    if output in (None, "encoders", "simulated"):
        return [(axis, "Clamp the tip to something rigid." * (axis == each[0])) for axis in each]
    return [(axis, f"Fix the tip to the load cell, along {axis}.") for axis in each]


@sysid.command()
@click.option("--seconds", type=float, help="On each axis.  [default: 6]")
@_on_a_device
def friction(device: str | None, connect: str | None, save: bool, **options: Any) -> None:
    """Find the mass and the friction, by tracking a trajectory with the stylus free."""
    from hapticd_calibration.comparison import text

    with common.opened(device, connect, idle=options["fast"]) as opened:
        found = _perform(opened, "friction", "Let go, and clear the workspace.", **options)
        for axis, fit in found.fits.items():
            common.warn(*(f"Axis {axis}: {warning}" for warning in fit.warnings))
        if found.missed:
            common.warn(f"The loop missed {found.missed} ticks.")
        result = {"axes": found.plain()["fits"], "missed": found.missed}
        _finish(opened, found.calibration, result, text(found.calibration), save)


@sysid.command()
@click.option("--stiffest", type=float, help="N/m, at which to end the search early.")
@_on_a_device
def wall(device: str | None, connect: str | None, save: bool, **options: Any) -> None:
    """Find the stiffest quiet wall, by tapping ever stiffer ones until one rings."""
    from hapticd_calibration.comparison import text

    with common.opened(device, connect, idle=options["fast"]) as opened:
        ask = "Hold the stylus lightly, as a pen, near the middle, and keep your hand still."
        found = _perform(opened, "wall", ask, **options)
        if found.missed:
            common.warn(f"The loop missed {found.missed} ticks.")
        result = {"axes": found.calibration.plain()["wall"], "missed": found.missed}
        _finish(opened, found.calibration, result, text(found.calibration), save)


@sysid.command()
@click.argument("name", default="sim")
def profile(name: str) -> None:
    """Show a dated profile: a file, a device's newest, or as in sim~1 the one before."""
    from hapticd.driver.calibration import Calibration
    from hapticd_calibration.comparison import find, text

    found = find(name)
    files = [str(path) for path in Calibration.files(found.device)]
    listing = "\n".join(["", "Saved for this device; the last is in use:", *files[-10:]])
    common.emit({**found.plain(), "files": files}, text(found) + listing * bool(files))


@sysid.command()
@click.argument("first")
@click.argument("second")
def compare(first: str, second: str) -> None:
    """Put two profiles side by side: `compare sim~1 sim`."""
    from hapticd_calibration.comparison import changes, figures, find, text

    a, b = find(first), find(second)
    result = {"first": figures(a), "second": figures(b), "change": changes(figures(a), figures(b))}
    common.emit({**result, "simulated": a.simulated or b.simulated}, text(a, b))
