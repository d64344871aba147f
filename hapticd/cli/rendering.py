"""`demo`, `check`, `run` and `render`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import hapticd
from hapticd.cli import actuator, common
from hapticd.cli.root import main

if TYPE_CHECKING:
    from hapticd.runtime.status import Status

seed = click.option("--seed", type=int, help="Draw every object's pattern from this seed.")


def _scene(name: str, seed: int | None) -> "hapticd.Scene":
    scene = common.loaded(hapticd.Scene.load, name)
    return scene if seed is None else scene.reseeded(seed)


@main.command()
@click.option(
    "--out", type=common.FILE, default="hapticd-demo", show_default=True, help="A folder."
)
@click.option("--specimen", default="sandpaper-p50", show_default=True)
@click.option("--seconds", default=3.0, show_default=True, help="Of real-time rendering.")
@click.option("--seed", default=0, show_default=True)
@common.overwrite
def demo(out: Path, specimen: str, seconds: float, seed: int, overwrite: bool) -> None:
    """Sample sandpaper, render it, plow sand and write a report, on the simulator."""
    from hapticd.cli.demo.tour import run_demo

    with common.progress_bars() as progress:
        result = run_demo(out, specimen, seconds, seed, overwrite, progress)
    common.emit(result.summary(), f"{result.text()}\nReport: {result.report}")


@main.command()
@click.argument("scene")
@click.option("--speed", default=0.06, show_default=True, help="m/s, of a stroke over a texture.")
@common.device
@common.rate
@common.connect
def check(scene: str, speed: float, **loop: Any) -> None:
    """Say whether a device can render a scene quietly, and its textures truly."""
    loaded = _scene(scene, None)
    with common.opened(**loop) as opened:
        verdict, date = opened.check(loaded, speed=speed), opened.profile.calibrated
    basis = f"the profile measured at {date}" if date else "the driver's nominal profile"
    result = {**verdict.plain(), "calibrated": date}
    common.emit(result, f"{verdict.message}\nThat rests on {basis}.")


@main.command()
@click.argument("scene")
@common.device
@common.rate
@click.option("--seconds", type=float, help="How long to run.  [default: until Ctrl-C]")
@common.wait
@common.limits
@click.option("--guard/--no-guard", default=True, help="The stability guard.  [default: on]")
@click.option("--allow-unsafe", is_flag=True, help="Run it though it is unstable or too strong.")
@actuator.option
@common.record
@common.connect
@seed
@common.overwrite
def run(
    scene: str,
    seconds: float | None,
    allow_unsafe: bool,
    record: str | None,
    seed: int | None,
    overwrite: bool,
    **loop: Any,
) -> None:
    """Render a scene, a texture or a soil on a device, in real time."""
    loaded = _scene(scene, seed)
    if loop["connect"] and loop["actuator"] is not None:
        raise click.UsageError("With --connect, the actuator is the service's choice.")
    with common.opened(overwrite=overwrite, **loop) as opened:
        if record is not None:
            opened.load(loaded, allow_unsafe=allow_unsafe)  # the recording begins with this scene
            opened.record(record if loop["connect"] else Path(record), overwrite=overwrite)
        try:
            with common.progress_bars() as progress:
                opened.render(loaded, seconds, allow_unsafe=allow_unsafe, progress=progress)
        except KeyboardInterrupt:
            if seconds is not None:
                raise
        finally:
            recording = None if record is None else opened.stop_recording()
        status = opened.status().replace(recording=recording)

    from hapticd.scene.stability import softened
    from hapticd.textures.fidelity import biases

    felt, _ = softened(loaded, opened.profile, status.rate)
    _report(status, biases(felt, opened.profile, status.rate))


def _scaled(scales: Sequence[float]) -> list[str]:
    return [
        f"The soil's forces in object {number} were scaled by {scale:g}"
        for number, scale in enumerate(scales, 1)
        if scale != 1
    ]


def _report(status: "Status", bias: list[dict[Any, float]]) -> None:
    from hapticd.cli.diagnosis import HOLDS

    counts = status.run
    lines = [
        f"{status.device}{' (simulated)' * status.simulated}: {counts.ticks} ticks in "
        f"{counts.seconds:.2f} s at {status.rate:g} Hz, {counts.missed} missed, "
        f"{counts.clipped} clipped",
        f"In contact for {counts.contact} ticks, {counts.slips} slips, "
        f"a force of at most {counts.max_force:.2f} {status.force_unit}, "
        f"motors at {status.heat:.0%} heat",
        f"The loop had {status.granted}{common.exchanges(status)}",
    ]
    for number, gaps in enumerate(bias, 1):
        if gaps:
            listed = ", ".join(f"{name} {gap:+z.1%}" for name, gap in gaps.items())
            lines.append(f"Bias of object {number} at this stiffness and rate: {listed}")
    lines += _scaled(status.verdict.force_scales)
    if counts.missed > HOLDS * (periods := counts.ticks + counts.missed):
        common.warn(
            f"{counts.missed / periods:.1%} of the ticks were missed. "
            f"`hapticd doctor --rate {status.rate:g}` says what would help."
        )
    if counts.clipped:
        causes = ", ".join(f"{name} {count}" for name, count in counts.clipped_by.items() if count)
        common.warn(f"The force was clipped in {counts.clipped} ticks ({causes}).")
    if status.actuator:
        lines.append(f"The voice coil's signal went to {status.actuator}")
        common.warn(*actuator.troubles(counts))
    if counts.damped:
        common.warn(
            f"The stability guard added up to {counts.max_damping:.2g} N s/m of damping, "
            f"in {counts.damped} ticks."
        )
    if counts.lagged:
        common.warn(f"The proxy lagged in {counts.lagged} ticks, which is felt as drag.")
    if counts.faded:
        common.warn(
            f"In {counts.faded} ticks part of a texture was too fine for the speed and rate."
        )
    if recording := status.recording:
        lines.append(f"Recorded {recording.ticks} ticks to {recording.file}")
        if recording.dropped:
            common.warn(f"The recording dropped {recording.dropped} ticks or commands.")
    if counts.inert:
        common.warn(f"For {counts.inert} ticks the probe was inside an inert surface. Lift it out.")
    keys = "device", "simulated", "rate", "exchange_rate", "heat", "granted", "verdict", "recording"
    shown = status.model_dump(include={*keys, "actuator"})
    common.emit({**counts.plain(), **shown, "bias": bias}, *lines)
    if recording and recording.error:
        raise click.ClickException(recording.error)


@main.command()
@click.argument("scene")
@click.option("--path", type=common.FILE, required=True, help="A table of t, x, y, z.")
@click.option("--out", type=common.FILE, required=True, help="The CSV file to write.")
@common.top_rate
@click.option("--device", help="Use its default stiffnesses and soil scaling. It is not opened.")
@click.option("--terrain", type=common.FILE, help="Save the dug sandbox, as CSV or as a PNG.")
@common.reading
@common.path_rate
@seed
@common.overwrite
def render(
    scene: str,
    path: Path,
    out: Path,
    rate: float,
    device: str | None,
    terrain: Path | None,
    seed: int | None,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Compute the forces along a path, offline, with no device and no limiter."""
    from hapticd.runtime import survey
    from hapticd.runtime.offline import Rendering, Waypoints

    loaded = _scene(scene, seed)
    if terrain:
        from hapticd.soil.relief_files import check_relief_target, save_relief

        check_relief_target(loaded, terrain, overwrite)
    waypoints = Waypoints.read(path, **reading)
    common.say_how_read(waypoints.notes)
    with common.progress_bars() as progress:
        rendering = Rendering(loaded, waypoints, rate, device)
        rendering.write(out, overwrite, progress)
    if terrain:
        save_relief(survey.survey(rendering.servo), terrain, overwrite)
    ticks, scales = rendering.ticks, rendering.force_scales
    result = {"ticks": ticks, "out": str(out), "device": device, "force_scales": scales}
    common.emit(result, f"Wrote {ticks} ticks to {out}", *_scaled(scales))
