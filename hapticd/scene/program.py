"""A description of everything that a device was given to run, from which it can be built again."""

from typing import Any

from hapticd.scene.measurement import Conditions
from hapticd.scene.model import Model
from hapticd.scene.profile import Limits
from hapticd.scene.scene import Scene


class Drive(Model):
    """What a task is moving the device with."""

    task: str
    plan: dict[str, Any]


class Program(Model):
    scene: Scene
    limits: Limits
    laws: tuple[str, ...] = ()  # the names of users' own force laws
    strokes: Conditions | None = None  # while sampling
    drive: Drive | None = None
    filling: int = 0  # sandboxes keep their furrows from one program to the next until this changes
