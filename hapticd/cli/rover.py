"""`rover drive` and `rover touch`."""

import math
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import hapticd
from hapticd import rover
from hapticd.base.errors import HapticError
from hapticd.cli import common, seating, terrain
from hapticd.cli.root import main

LOOK = 0.1  # s between looks at the rover, and between the script's decisions in virtual time
STUCK = 0.3  # m/s, a fifth of the script's speed
LONGEST = 86_400  # s


@main.group("rover")
def group() -> None:
    """Drive a simulated rover on Mars, and touch the ground."""


@group.command()
@click.option("--vehicle", default="rover", show_default=True, help="A name; or X3D, MJCF or URDF.")
@click.option(
    "--wheels", default="", metavar="A,B", help="The joints to drive.  [default: found in the file]"
)
@terrain.landscape_options
@click.option(
    "--seconds", type=common.Seconds(0, LONGEST), help="[default: 60; by hand, until Ctrl-C]"
)
@seating.controls
@click.option("--profile", metavar="NAME", help="A lever profile, for its dead band and strength.")
@click.option("--scripted", is_flag=True, help="With a joystick, feel the scripted drive.")
@click.option(
    "--plot", type=common.NEW_PICTURE, help="Draw the track, speed and loads in this file."
)
@common.overwrite
def drive(
    vehicle: str,
    wheels: str,
    seconds: float | None,
    device: tuple[str, ...],
    connect: str | None,
    gamepad: str | None,
    profile: str | None,
    scripted: bool,
    plot: Path | None,
    overwrite: bool,
    **landscape: Any,
) -> None:
    """Scripted and as fast as it can be computed; or, with controls, by hand in real time."""
    if plot:
        from hapticd.rover.figures import Track

    live, levers = bool(device or connect or gamepad), hapticd.LeverProfile.load(profile or "iso")
    driven = rover.Rover(vehicle, terrain.landscape(**landscape), wheels=wheels)
    driver = rover.RoverCab(driven, profile=levers)
    driver.autopilot, track = scripted or not live, Track() if plot else None
    with seating.seated(driver, device, connect, gamepad):
        if live:
            click.echo("Drive. Button 2 brakes, and Ctrl-C ends the run.", err=True)
        began = time.perf_counter()
        _run(driver, live, (LONGEST if live else 60) if seconds is None else seconds, track)
        wall, problem = time.perf_counter() - began, driver.problem
    if plot and track:
        common.save_picture(track.figure(Path(vehicle).stem, driver.rover.land), plot, overwrite)
    _report(driver, wall)
    if problem:
        raise HapticError(problem)


def _run(driver: "rover.RoverCab", live: bool, seconds: float, track: Any) -> None:
    """Drive until the time is up, Ctrl-C is pressed, or a problem arises."""
    ending = [KeyboardInterrupt] if live else []
    with suppress(*ending), common.progress_bars() as progress:
        while True:
            state = driver.rover.state()
            if track:
                track.add(state)
            steps = round(driver.rate * min(seconds - state.time, LOOK))
            if steps <= 0 or driver.problem:
                return
            if not live:
                driver.turn(steps)
                progress("Driving", state.time / seconds)
                continue
            if state.flipped and not driver.autopilot:  # a terminal has no key for it
                driver.recover()
            time.sleep(steps / driver.rate)
            gauge = f"{state.speed:.1f} m/s, {state.distance:.0f} m, tilt {state.tilt_deg:.0f}°"
            progress(gauge + "; hold the dead-man button" * driver.released, None)


def _report(driver: "rover.RoverCab", wall: float) -> None:
    state, land, vehicle = driver.rover.state(), driver.rover.land, driver.rover.vehicle
    x, y, z = state.position
    result = {
        "simulated": True,
        "scripted": driver.autopilot,
        "distance": state.distance,
        "simulated_seconds": state.time,
        "wall_seconds": wall,
        "lost_seconds": driver.lost_seconds,
        "position": state.position,
        "heading_deg": math.degrees(state.heading),
        "recoveries": driver.recoveries,
        "wheels": [motor.name for motor in vehicle.drives],
        "steering": [motor.name for motor in vehicle.steers],
        "notes": vehicle.notes,
        "generated_terrain": land.generated,
        "terrain": land.description,
    }
    lines = [
        land.description,
        vehicle.description,
        f"Drove {state.distance:.1f} m in {state.time:.1f} s, simulated in {wall:.1f} s.",
        f"It stands {x:.1f} m east and {y:.1f} m north of the site, at a height of {z:.1f} m.",
    ]
    if driver.autopilot and state.time >= 5 and state.distance < STUCK * state.time:
        lines.append("It made little headway. For a floor, give --roughness 0.")
    if driver.recoveries:
        lines.append(f"It flipped, and was stood up again, {driver.recoveries} time(s).")
    common.emit(result, *lines)


@group.command()
@click.option("--out", type=common.NEW_FILE, required=True, help="The scene, for `hapticd run`.")
@click.option("--soil", metavar="NAME", help="A tray of it, such as mars-crusty; not the terrain.")
@click.option(
    "--position",
    type=(float, float),
    default=(0.0, 0.0),
    metavar="X Y",
    help="m east and north of the site, as `drive` ends.  [default: 0 0]",
)
@terrain.landscape_options
@common.overwrite
def touch(
    out: Path, soil: str | None, position: tuple[float, float], overwrite: bool, **landscape: Any
) -> None:
    """Write a scene of the ground where the rover stands, to stroke; or of its soil, to plow."""
    from hapticd.rover.touch import CELLS, SCALE, ground_scene, soil_scene

    standing = rover.Rover(landscape=terrain.landscape(**landscape))
    standing.place(*position)
    land, heights = standing.land, None if soil else out.with_name(f"{out.stem}-heights.npy")
    if soil:
        scene, text = soil_scene(standing, soil), f"A tray of {soil}, under the gravity of Mars."
    else:
        scene = ground_scene(standing, heights, overwrite=overwrite)
        text = f"{land.description}\nA square of {CELLS * land.pitch:.1f} m, at 1:{1 / SCALE:.0f}."
    scene.save(out, overwrite=overwrite)
    result: dict[str, Any] = {"scene": out, "heights": heights, "scale": 1 if soil else SCALE}
    result |= {"generated_terrain": land.generated, "terrain": land.description}
    common.emit(result, f"{text}\nFeel it with: hapticd run {out}")
