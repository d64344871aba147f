"""The `bench` commands."""

from pathlib import Path
from typing import Any

import click

from hapticd.cli import common

scene = click.argument("scene", default="sandpaper-p50")
rate = click.option("--rate", default=8000.0, show_default=True, help="Hz, from 1000 to 8000.")


@click.group()
def bench() -> None:
    """Measure the loop on this machine."""


@bench.command()
@scene
@click.option(
    "--path",
    type=common.FILE,
    help="A table of t, x, y, z.  [default: strokes of the first object at 60 mm/s]",
)
@rate
@common.units
@common.part
@common.path_rate
@common.as_json
def tick(scene: str, path: Path | None, rate: float, as_json: bool, **how: Any) -> None:
    """The cost of one whole tick, with a scripted device."""
    from hapticd.jobs.bench import stroke_across, tick_cost
    from hapticd.jobs.offline import Waypoints
    from hapticd.scene.scene import Scene

    loaded = Scene.load(scene)
    waypoints = Waypoints.read(path, **how) if path else stroke_across(loaded)
    common.say_how_read(waypoints.notes)
    cost = tick_cost(loaded, waypoints, rate)
    text = (
        "{ticks} ticks, {contact_share:.0%} in contact: median {p50_ns:.0f} ns, p99 {p99_ns:.0f} "
        "ns, p99.9 {p999_ns:.0f} ns, of which reading the clock is {clock_ns:.0f} ns"
    )
    common.emit(cost, text.format(**cost), as_json)


@bench.command()
@scene
@rate
@click.option("--seconds", type=click.FloatRange(0.5, 3600), default=5.0, help="For each loop.")
@common.wait
@common.as_json
def loop(scene: str, rate: float, seconds: float, wait: str | None, as_json: bool) -> None:
    """Missed ticks beside a busy Python thread: ours, an empty compiled loop's and Python's."""
    from hapticd.jobs.bench import timekeeping
    from hapticd.scene.scene import Scene
    from hapticd.servo.clock import Wait

    with common.progress_bars() as progress:
        result = timekeeping(Scene.load(scene), rate, seconds, Wait.named(wait), progress)
    periods = result["periods"]
    lines = [f"{name:8}{n:8} missed {n / periods:8.3%}" for name, n in result["missed"].items()]
    heading = f"{periods} periods each, with {result['granted']}"
    common.emit(result, "\n".join([heading, *lines]), as_json)


@bench.command()
@rate
@click.option("--seconds", type=click.FloatRange(1, 3600), default=10.0, help="For each load.")
@common.as_json
def service(rate: float, seconds: float, as_json: bool) -> None:
    """A service under load: missed ticks, a command's delay, and the loss of its controller."""
    from hapticd.checks.service_bench import service_figures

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
    common.emit(result, "\n".join(lines), as_json)


@bench.command()
@click.option("--rate", default=1000.0, show_default=True, help="Hz, from 1000 to 8000.")
@click.option("--seconds", type=click.FloatRange(1, 600), default=10.0, show_default=True)
@common.as_json
def feed(rate: float, seconds: float, as_json: bool) -> None:
    """From a packet of the force feed to the first tick that uses it."""
    from hapticd.checks.feed_bench import feed_figures

    with common.progress_bars() as progress:
        result = feed_figures(rate, seconds, progress)
    delays = (f"{name} {result[f'delay_{name}'] * 1e3:.2f} ms" for name in ("p50", "p99", "max"))
    text = f"{result['packets']} packets to two simulated joysticks at {rate:g} Hz: "
    common.emit(result, text + ", ".join(delays), as_json)
