"""`devices weigh`."""

import time
from typing import TYPE_CHECKING

import click

import hapticd
from hapticd.base.errors import Parameter
from hapticd.cli import common
from hapticd.cli.devices import devices

if TYPE_CHECKING:
    from hapticd.driver.weighing import Scales

LIGHTEST, HEAVIEST = 10, 50  # g: friction hides a lighter weight, and no motor lifts a heavier one
LET_GO = (
    "Hold the stylus loosely, a hand's width above the table and to the left of the inkwell. Let "
    "go as the arm takes its weight. It moves for 16 s, and ends on the table"
)


@devices.command()
@click.argument("name")
@click.option("--grams", type=float, required=True, help="The weight's mass. 15 to 20 is best.")
@common.overwrite
def weigh(name: str, grams: float, overwrite: bool) -> None:
    """Find a Touch's newtons with a known weight, and its arm's weight and its buttons."""
    from hapticd.driver.direction import DirectionCheck
    from hapticd.driver.weighing import Weighing, open_scales

    if not LIGHTEST <= grams <= HEAVIEST:
        raise click.BadParameter(f"use {LIGHTEST} to {HEAVIEST} g", param_hint="--grams")
    opening = open_scales(name)
    _ask("Put the stylus in its inkwell")
    with opening as scales, hapticd.Device(scales.driver, wait="sleep") as device:
        profile = device.profile
        if (path := Weighing.path(profile.name)).exists() and not overwrite:
            raise hapticd.InputError(
                f"{profile.name} has been weighed, in {path}. Use ",
                Parameter("overwrite"),
                " to weigh it again.",
            )
        bits = _buttons(device)
        _sweep(device, scales, LET_GO)
        _sweep(device, scales, f"Hang {grams:g} g where the gimbal's axes meet. {LET_GO}")
        weighing = scales.weighing(grams).replace(button_bits=bits)
    weighing.save(overwrite)
    if not DirectionCheck.saved(profile):  # every joint has followed its motor, both ways
        DirectionCheck(device=profile.name, date=weighing.date).save(profile)
    common.emit(
        {**weighing.plain(), "out": path},
        f"{profile.name} takes {weighing.units_per_newton_metre:.0f} motor units a newton metre, "
        "and is now rated in newtons. Take the weight off.",
        f"Wrote {path}",
    )


def _ask(instruction: str) -> None:
    click.prompt(f"{instruction}. Press Enter", "", show_default=False, err=True)


def _buttons(device: "hapticd.Device") -> list[int]:
    device.status().raise_fault()
    bits = []
    for which in ("front", "rear"):
        _ask(f"Take the stylus out, and hold down only its {which} button")
        bits.append(device.status().buttons)
    if all(bits) and bits[0] != bits[1]:
        return bits
    common.warn("The two buttons could not be told apart, so they will not be read.")
    return []


def _sweep(device: "hapticd.Device", scales: "Scales", instruction: str) -> None:
    _ask(instruction)
    device.status().raise_fault()
    before = scales.sweeps()
    device.start()
    while scales.sweeps() == before:
        device.status().raise_fault()
        time.sleep(0.02)
    device.stop()
    while device.status().state == "stopping":
        time.sleep(0.02)
