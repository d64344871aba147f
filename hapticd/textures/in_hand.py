"""Has a simulated hand stroke a texture's specimen, and then the texture."""

from typing import Any

from hapticd.base.progress import Progress, silent
from hapticd.driver.profile import Profile
from hapticd.runtime.controller import Controller
from hapticd.scene.measurement import Measurement
from hapticd.scene.texture import Texture
from hapticd.textures.catalogue import simulated_specimens
from hapticd.textures.felt import Felt


def why_not_in_hand(record: Measurement, profile: Profile) -> str | None:
    """The reason why `felt_on_both` cannot be used, if there is one."""
    if record.conditions is None:
        return f"it was made from a {record.method}, so there is no specimen to stroke"
    if not profile.simulated:
        return "on a real device that takes an accelerometer, and `hapticd sample hand`"
    if not (record.simulated and record.source in simulated_specimens()):
        return f"{profile.name} has no simulated specimen of {record.source}"
    return None


def felt_on_both(
    device: Controller,
    texture: Texture,
    *,
    speed: float | None = None,
    seconds: float | None = None,
    actuator: str | None = None,
    progress: Progress = silent,
    **grip: float,
) -> tuple[Felt, Felt]:
    """In virtual time, at the sampling's load, and on a piece of it that the fit never saw.

    `grip` is the hand's `hand_mass`, `hand_stiffness` and `hand_damping`.
    """
    record = texture.measurement
    assert record and record.conditions
    sampled = record.conditions
    shared: dict[str, Any] = {
        "speed": speed or sampled.speed,
        "load": sampled.load,
        "tip_radius": sampled.tip_radius,
        "seed": sampled.seed ^ 1024,
        **({} if seconds is None else {"seconds": seconds}),
        **grip,
    }
    specimen = {"specimen": record.source, "specimen_friction": sampled.specimen_friction}
    rendered = {"virtual": texture.replace(measurement=None), "actuator": actuator}
    real, made = (
        device.perform("hand", fast=True, progress=progress, **shared, **subject)
        for subject in (specimen, rendered)
    )
    return real, made
