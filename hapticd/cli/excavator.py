"""`excavator specs` and `excavator dig`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hapticd.cli import common

if TYPE_CHECKING:
    from hapticd.excavator import Site
    from hapticd.excavator.simulator import State

machine = click.option("--machine", default="20t", show_default=True, help="A name or a file.")
plot = click.option("--plot", type=common.FILE, help="Draw it in this file.")
_SITE = (
    click.option("--soil", help="A name or a file.  [default: dry-sand]"),
    click.option("--cells", type=int, help="Along the site's longer side.  [default: 256]"),
    click.option("--cell", type=float, help="m.  [default: a fifteenth of the bucket's width]"),
    click.option("--heightmap", type=common.FILE, help="An image or a matrix of the ground."),
    click.option("--relief", type=float, help="m from lowest to highest, of the map or of hills."),
    click.option("--seed", type=int, help="Of the hills.  [default: 0]"),
    click.option("--gravity", type=float, help="m/s².  [default: 9.80665]"),
    click.option("--failure-angle", type=click.Choice(["exact", "shortcut"])),
    click.option("--failure-strain", type=float, help="Sets Ts.  [default: 0.05]"),
)


def site_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SITE):
        command = option(command)
    return command


def site_of(options: dict[str, Any]) -> "Site":
    from hapticd.excavator import Site

    return Site(**{name: value for name, value in options.items() if value is not None})


@click.group()
def excavator() -> None:
    """Simulate an excavator in soil."""


@excavator.command()
@machine
@plot
@common.overwrite
@common.as_json
def specs(machine: str, plot: Path | None, overwrite: bool, as_json: bool) -> None:
    """A machine's forces and working range, computed from its linkage."""
    from hapticd.excavator import Machine, linkage

    loaded = Machine.load(machine)
    figures, title = linkage.specs(loaded), loaded.description or machine
    if plot:
        from hapticd.reports import save_picture
        from hapticd.reports.excavator import working_range

        save_picture(working_range(title, loaded), plot, overwrite)
    lines = [
        f"{name.replace('_', ' ').capitalize():13} "
        + (f"{value / 1e3:6.1f} kN" if "force" in name else f"{value:6.2f} m")
        for name, value in figures.items()
    ]
    common.emit(figures, "\n".join([title, *lines]), as_json)


@excavator.command()
@machine
@site_options
@click.option("--cycles", type=click.IntRange(1, 10_000), default=3, show_default=True)
@click.option("--out", type=common.FILE, help="Write the forces and joint loads, at 50 Hz, as CSV.")
@plot
@common.overwrite
@common.as_json
def dig(
    machine: str,
    cycles: int,
    out: Path | None,
    plot: Path | None,
    overwrite: bool,
    as_json: bool,
    **site: Any,
) -> None:
    """Let a scripted operator dig and dump, as fast as it can be computed."""
    from hapticd.excavator import Excavator, shift
    from hapticd.files import check_target

    if out:
        check_target(out, overwrite)
    if plot:
        from hapticd.reports import check_picture, save_picture
        from hapticd.reports import excavator as figures

        check_picture(plot, overwrite)
    simulator, log = Excavator(machine, site_of(site)), list["State"]()
    with common.progress_bars() as progress:
        result = shift.work(simulator, cycles, log if out or plot else None, progress)
    if out:
        shift.save(log, out, overwrite)
    if plot:
        worksite = simulator.worksite
        title = f"{Path(machine).stem} in {worksite.site.soil.description or 'soil'} (simulated)"
        save_picture(
            figures.shift(title, log, worksite.relief(), worksite.original), plot, overwrite
        )
    text = (
        "Simulated {cycles} cycle(s) of {simulated_seconds:.0f} s in {wall_seconds:.1f} s: "
        "{dug_volume:.2f} m³ dug, with at most {kilonewtons:.1f} kN, {stalls} stall(s) and "
        "{wrong_actions} wrong action(s). The mass changed by {mass_error:.0e} of itself."
    )
    common.emit(result, text.format(**result, kilonewtons=result["peak_force"] / 1e3), as_json)
