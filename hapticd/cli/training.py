"""`excavator train` and `excavator replay`."""

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hapticd.cli import common, excavator, seating
from hapticd.errors import HapticError, InputError

if TYPE_CHECKING:
    from hapticd.excavator.cab import Cab
    from hapticd.excavator.simulator import Excavator
    from hapticd.excavator.trench import Score, Trench

LOOK = 0.2  # s between looks at the cab


@click.command()
@excavator.machine
@excavator.site_options
@click.option("--trench", type=common.FILE, help="A file.  [default: one to suit the machine]")
@click.option("--scripted", is_flag=True, help="The scripted operator digs: an example to beat.")
@seating.controls
@click.option("--profile", metavar="NAME", help="A lever profile.  [default: ISO, to suit]")
@click.option("--position-control", is_flag=True, help="A lever's angle is a cylinder's length.")
@click.option("--seconds", type=common.Seconds(0, 14_000), help="[default: until Ctrl-C, or dug]")
@click.option("--out", type=common.FILE, help="Save the journal, for `excavator replay`.")
@excavator.plot
@common.overwrite
@common.as_json
def train(
    machine: str,
    trench: Path | None,
    scripted: bool,
    device: tuple[str, ...],
    connect: str | None,
    gamepad: str | None,
    profile: str | None,
    position_control: bool,
    seconds: float | None,
    out: Path | None,
    plot: Path | None,
    overwrite: bool,
    as_json: bool,
    **site: Any,
) -> None:
    """Dig a trench to grade, for a score. With controls it runs in real time."""
    if not (live := bool(device or connect or gamepad)) and not scripted:
        raise click.UsageError("Give --device, --connect or --gamepad to dig, or --scripted.")
    from hapticd.excavator import Excavator
    from hapticd.excavator.cab import Cab
    from hapticd.excavator.controls import profile_for
    from hapticd.excavator.trench import Trench
    from hapticd.files import check_target
    from hapticd.levers.profile import LeverProfile

    if out:
        check_target(out, overwrite)
    _check_plot(plot, overwrite)
    simulator = Excavator(machine, excavator.site_of(site))
    task = Trench.load(trench) if trench else Trench.for_machine(simulator.machine)
    levers = LeverProfile.load(profile) if profile else profile_for(simulator.machine)
    cab = Cab(simulator, profile=levers, position_control=position_control, task=task)
    cab.autopilot = scripted
    with seating.seated(cab, device, connect, gamepad):
        if live:
            click.echo("Dig. Ctrl-C ends the run and scores it.", err=True)
        problem = _work(cab, task, live, seconds)
    journal = cab.journal
    if problem and not journal.changes[:, 1:].any():  # there is nothing to score or save
        raise HapticError(problem)
    if out:
        journal.save(out, overwrite)
    _draw(plot, overwrite, task, simulator)
    result = {"simulated": True, "scripted": scripted, "lost_seconds": cab.lost_seconds}
    score = task.score(simulator)
    common.emit(result | score.plain(), "\n".join(_lines(score)), as_json)
    if problem:
        raise HapticError(problem)


def _work(cab: "Cab", task: "Trench", live: bool, seconds: float | None) -> str | None:
    """Until the time is up, the script ends, Ctrl-C, or a problem, which is returned."""
    scripted = cab.autopilot
    ending = [KeyboardInterrupt] if live else []  # in virtual time it would break into a step
    with suppress(*ending), common.progress_bars() as progress:
        while cab.autopilot == scripted and not cab.problem:
            left = LOOK if seconds is None else min(seconds - cab.excavator.state().time, LOOK)
            if left < 0.001:
                break
            if live:
                time.sleep(left)
            else:
                cab.turn(round(1000 * left))
            progress(_gauge(cab, task) if live else "Digging", None)
    return cab.problem


def _gauge(cab: "Cab", task: "Trench") -> str:
    state = cab.excavator.state()
    x, y, z = state.tip
    return (
        f"{state.time:.0f} s  {1e3 * (z - task.grade_at(x, y)):+.0f} mm from grade, "
        f"{'over' if task.contains(x, y) else 'off'} the trench, {state.contact.fill:.0%} full"
        + ("; hold the dead-man button" if cab.released else "")
        + (f"; bring the levers to the {', '.join(cab.waiting)}" if cab.waiting else "")
    )


@click.command()
@click.argument("file", type=common.FILE)
@excavator.plot
@common.overwrite
@common.as_json
def replay(file: Path, plot: Path | None, overwrite: bool, as_json: bool) -> None:
    """Run a journal again, and say whether it ends as it did. If not, the status is 1."""
    from hapticd.excavator.journal import Journal

    _check_plot(plot, overwrite)
    journal = Journal.load(file)
    if plot and not journal.task:
        raise InputError(f"{file} has no trench to draw. Leave out --plot.")
    again, header = journal.replay(), journal.header
    with common.progress_bars() as progress:
        while again.advance(1.0):
            progress("Replaying", again.time / again.duration)
    if journal.task:
        _draw(plot, overwrite, journal.task, again.excavator)
    score, by = again.score(), ", with the scripted operator" if header.scripted else ""
    lines = [f"Replayed {again.duration:.1f} s{by}: bit for bit the same.", *_lines(score)]
    if not again.identical:
        lines[0] = f"The replay of {again.duration:.1f} s{by} DIFFERS from the run."
        lines += [f"As stored by hapticd {header.release!r:.40}:", *_lines(journal.score)]
    result = {
        "simulated": True,
        "scripted": header.scripted,
        "identical": again.identical,
        "seconds": again.duration,
        "release": header.release,
        "score": score and score.plain(),
        "stored_score": journal.score and journal.score.plain(),
    }
    common.emit(result, "\n".join(lines), as_json)
    if not again.identical:
        raise SystemExit(1)


def _lines(score: "Score | None") -> list[str]:
    return [f"{label:24}{value}" for label, value in score.rows()] if score else []


def _check_plot(plot: Path | None, overwrite: bool) -> None:
    if plot:
        from hapticd.reports import check_picture

        check_picture(plot, overwrite)


def _draw(plot: Path | None, overwrite: bool, task: "Trench", simulator: "Excavator") -> None:
    if plot:
        from hapticd.reports import save_picture
        from hapticd.reports.trench import sections

        soil = simulator.worksite.site.soil.description or "soil"
        save_picture(sections(f"Trench: {soil} (simulated)", task, simulator), plot, overwrite)
