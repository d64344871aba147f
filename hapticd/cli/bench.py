"""The `bench` commands."""

from pathlib import Path
from typing import Any

import click

import hapticd
from hapticd.cli import common
from hapticd.cli.root import main

scene = click.argument("scene", default="sandpaper-p50")


@main.group()
def bench() -> None:
    """Measure the loop on this machine."""


@bench.command()
@scene
@click.option(
    "--path",
    type=common.FILE,
    help="A table of t, x, y, z.  [default: strokes of the first object at 60 mm/s]",
)
@common.top_rate
@common.reading
@common.path_rate
def tick(scene: str, path: Path | None, rate: float, **how: Any) -> None:
    """The cost of one whole tick, with a scripted device."""
    from hapticd.cli.benchmarks.tick import stroke_across, tick_cost
    from hapticd.runtime.offline import Waypoints

    loaded = hapticd.Scene.load(scene)
    waypoints = Waypoints.read(path, **how) if path else stroke_across(loaded)
    common.say_how_read(waypoints.notes)
    cost = tick_cost(loaded, waypoints, rate)
    text = (
        "{ticks} ticks, {contact_share:.0%} in contact: median {p50_ns:.0f} ns, p99 {p99_ns:.0f} "
        "ns, p99.9 {p999_ns:.0f} ns, of which reading the clock is {clock_ns:.0f} ns"
    )
    common.emit(cost, text.format(**cost))


@bench.command()
@common.top_rate
def scenes(rate: float) -> None:
    """The cost of a tick in every scene, texture and soil of the library."""
    from hapticd.base import library
    from hapticd.cli.benchmarks.tick import stroke_across, tick_cost

    kinds: tuple[library.Kind, ...] = ("scene", "texture", "soil")
    listed = [(kind, name) for kind in kinds for name in library.entries(kind)]
    costs = {}
    with common.progress_bars() as progress:
        for count, (kind, name) in enumerate(listed):
            progress("Timing", count / len(listed))
            loaded = hapticd.Scene.find(name, None, kind)
            costs[f"{kind} {name}"] = tick_cost(loaded, stroke_across(loaded), rate)
    row = "{:34}{p50_ns:8.0f}{p99_ns:8.0f}{p999_ns:8.0f}{contact_share:9.0%}"
    heading = f"{f'ns at {rate:g} Hz':34}  median     p99   p99.9  contact"
    common.emit(costs, heading, *(row.format(name, **cost) for name, cost in costs.items()))


@bench.command()
@scene
@common.top_rate
@click.option("--seconds", type=click.FloatRange(0.5, 3600), default=5.0, help="For each loop.")
@common.wait
def loop(scene: str, rate: float, seconds: float, wait: str | None) -> None:
    """Missed ticks beside a busy Python thread: ours, an empty compiled loop's and Python's."""
    from hapticd.cli.benchmarks.tick import timekeeping
    from hapticd.servo.clock import Wait

    with common.progress_bars() as progress:
        result = timekeeping(hapticd.Scene.load(scene), rate, seconds, Wait.named(wait), progress)
    periods = result["periods"]
    lines = [f"{name:8}{n:8} missed {n / periods:8.3%}" for name, n in result["missed"].items()]
    heading = f"{periods} periods each, with {result['granted']}"
    common.emit(result, heading, *lines)


@bench.command()
@common.top_rate
@click.option("--seconds", type=click.FloatRange(1, 3600), default=10.0, help="For each load.")
def service(rate: float, seconds: float) -> None:
    """A service under load: missed ticks, a command's delay, and the loss of its controller."""
    from hapticd.cli.benchmarks.service import service_figures

    with common.progress_bars() as progress:
        result = service_figures(rate, seconds, progress)
    lines = [
        "Missed ticks: {idle:.3%} idle, {loaded:.3%} with four subscribers and a recording, "
        "{changing:.3%} with live changes as well".format(**result["missed_share"]),
        *(
            f"From sending {what} to its tick: median {result['delay_p50'][kind] * 1e3:.2f} ms, "
            f"p99 {result['delay_p99'][kind] * 1e3:.2f} ms"
            for kind, what in (("plain", "a plain command"), ("change", "a change of scene"))
        ),
        *(
            f"Controller {how}: zero force within {time * 1e3:.0f} ms"
            for how, time in result["seconds_to_zero"].items()
        ),
    ]
    common.emit(result, *lines)


@bench.command()
@click.option("--rate", default=1000.0, show_default=True, help="Hz, from 1000 to 8000.")
@click.option("--seconds", type=click.FloatRange(1, 600), default=10.0, show_default=True)
def feed(rate: float, seconds: float) -> None:
    """From a packet of the force feed to the first tick that uses it, and the cues' figures."""
    from hapticd.cli.benchmarks.cues import cue_figures
    from hapticd.cli.benchmarks.service import feed_figures

    with common.progress_bars() as progress:
        result = feed_figures(rate, seconds, progress) | cue_figures(rate)
    delays = (f"{name} {result[f'delay_{name}'] * 1e3:.2f} ms" for name in ("p50", "p99", "max"))
    text = f"{result['packets']} packets to two simulated joysticks at {rate:g} Hz: "
    cues = (
        f"In virtual time, a stall vibrates by {result['stall_amplitude']:.1%} of the force cap, "
        f"and an impact is felt {result['impact_delay'] * 1e3:.1f} ms after its packet."
    )
    common.emit(result, f"{text}{', '.join(delays)}\n{cues}")
