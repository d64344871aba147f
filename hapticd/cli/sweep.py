"""`sample sweep`: several specimens, speeds and loads, with repeats."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hapticd.base.errors import InputError
from hapticd.base.text import aligned, printable
from hapticd.cli import common
from hapticd.cli.sample import sample, stroke

if TYPE_CHECKING:
    from hapticd.runtime.controller import Controller
    from hapticd.textures.grit import Grit
    from hapticd.textures.sweeping import Sweep, Visit

AS_FOR_A_STROKE = (
    "device connect fast strokes spacing rate damping start end max_samples both_ways base_height "
    "tip_radius seed pitch height_scale tilt_deg offset specimen_friction"
)


@sample.command()
@click.option(
    "--specimen",
    "specimens",
    multiple=True,
    required=True,
    metavar="NAME|FILE",
    help="Give it once for each. A name may hold its grit, as in sandpaper-p80 or garnet-cami100.",
)
@click.option(
    "--grit",
    "grits",
    multiple=True,
    metavar="SPECIMEN=GRIT",
    callback=common.pairs,
    help="With its scale, as in P80 or CAMI100.",
)
@click.option("--speed", "speeds", type=float, multiple=True, help="m/s, each.  [default: 0.06]")
@click.option(
    "--load", "loads", type=float, multiple=True, help="N, each.  [default: the device's]"
)
@click.option("--repeats", type=click.IntRange(1, 1000), default=5, show_default=True)
@click.option("--out", type=common.FILE, required=True, metavar="DIR", help="A folder.")
@click.option("--resume", is_flag=True, help="Keep the runs in that folder, and make the rest.")
@common.overwrite
def sweep(
    specimens: Sequence[str],
    grits: Mapping[str, str],
    speeds: Sequence[float],
    loads: Sequence[float],
    repeats: int,
    out: Path,
    resume: bool,
    overwrite: bool,
    device: str | None,
    connect: str | None,
    fast: bool,
    **options: Any,
) -> None:
    """Measure specimens at each speed and load, and tabulate and plot them against grit."""
    from hapticd.scene.measurement import Conditions
    from hapticd.textures.sweep import described, tidy
    from hapticd.textures.sweeping import DERIVED, RUNS, Sweep

    if resume and overwrite:
        raise click.UsageError("Give --resume or --overwrite, not both.")
    graded, shared = _graded(specimens, grits), Conditions(**common.given(options))
    if not overwrite and not resume and (out / RUNS).is_file():
        raise InputError(f"{out} already holds a sweep. Pass --resume, or --overwrite.")
    with common.opened(device, connect, idle=fast) as opened:
        made = Sweep(
            out,
            opened.profile,
            graded,
            shared,
            speeds=speeds,
            loads=loads,
            repeats=repeats,
            overwrite=overwrite,
        )
        try:
            for visit in made.visits():
                _visit(made, visit, opened, fast)
        except BaseException:
            kept = f"{out / RUNS} holds {len(made.runs)} finished run(s). Go on with --resume."
            common.warn(kept if made.runs else None)
            raise
    results, runs = made.report()[0], made.runs
    table, caption = described(results)
    result = {"simulated": runs[0].simulated, "runs": len(runs), "table": tidy(results), "out": out}
    common.emit(result, aligned(table), caption, f"Wrote {', '.join((RUNS, *DERIVED))} in {out}")


sweep.params[-3:-3] = (each for each in stroke.params if each.name in AS_FOR_A_STROKE.split())


def _graded(specimens: Sequence[str], grits: Mapping[str, str]) -> "dict[str, Grit | None]":
    from hapticd.textures.grit import grit_in

    for name, text in grits.items():
        if name not in specimens:
            raise click.BadParameter(f"{name!r} is not a --specimen", param_hint="--grit")
        if grit_in(text) is None:
            raise click.BadParameter("give its scale, as in P80 or CAMI100", param_hint="--grit")
    graded = {name: grit_in(grits.get(name, Path(name).name)) for name in specimens}
    if unknown := ", ".join(name for name, grit in graded.items() if grit is None):
        common.warn(f"No grit is known for {unknown}. For a sandpaper, give it with --grit.")
    return graded


def _visit(made: "Sweep", visit: "Visit", device: "Controller", fast: bool) -> None:
    repeat, name = visit
    place = f"Repeat {repeat} of {made.repeats}"
    question = (
        f"{place}: lay a fresh part of {name} under the strokes, and let go of the stylus. "
        f"{made.profile.name} will move by itself. Is it clear?"
    )
    while not (made.profile.simulated or click.confirm(question, err=True)):
        click.echo("Press Ctrl-C to stop here.", err=True)
    for plan in made.left(visit):
        stroked = f"{name} at {plan.speed * 1e3:g} mm/s and {plan.load:g} N"
        click.echo(printable(f"{place}: {stroked}"), err=True)
        with common.progress_bars() as progress:
            measurement = made.make(visit, plan, device, fast, progress)
        common.warn(*measurement.warnings)
