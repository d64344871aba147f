"""From a sandbox's description to its force law, at a scale that the device can give."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from hapticd.native import Vec, entry
from hapticd.physics.soil.digging import Shape
from hapticd.physics.soil.earth import bearing_factors
from hapticd.physics.soil.ground import Ground
from hapticd.physics.soil.resistance import Strength, bearing
from hapticd.physics.soil.sandbox import SandboxContact, SandboxModel, render_sandbox
from hapticd.physics.soil.wedge import Cut
from hapticd.physics.source import Law
from hapticd.scene.cutting import soil_force
from hapticd.scene.profile import Profile
from hapticd.scene.sandbox import VARIATION_BOUND, Sandbox
from hapticd.scene.scene import Scene
from hapticd.scene.soil import Soil

# The hardest ordinary cut is scaled to the lesser of these shares of the device's two forces.
OF_PEAK, OF_CONTINUOUS = 0.8, 2.0
FINEST_REST = 3e-5  # m; a smaller motion than this, or than an encoder step, is none
HAND_FORCE = 10.0  # N; under a harder cut the springs stiffen, so as to wind up no further


class Fit(NamedTuple):
    """How a sandbox is rendered on one device."""

    scale: float  # on every soil force
    sideways: float  # N/m
    upward: float  # N/m


def fit(box: Sandbox, scene: Scene, profile: Profile) -> Fit:
    """The hardest ordinary cut has the tool just buried, a full heap, and the most friction."""
    soil, tool = box.soil, scene.probe.tool()
    depth = min(tool.height, box.size[2])
    cutting = _hardest(
        width=tool.width,
        depth=depth,
        rake_deg=tool.rake_deg,
        gravity=scene.gravity,
        failure_angle=box.failure_angle,
        heap=box.pile_up,
        tool_friction_deg=soil.tool_friction,
        friction_deg=min(box.most_friction, 89.0),
        density=soil.density,
        cohesion=soil.cohesion,
        repose_deg=soil.repose,
        swell=soil.swell,
    )
    hardest = max(cutting, _bearing(_strength(box, scene, 1.0), depth))
    limits = profile.limits.within(scene.limits)
    most = min(OF_PEAK * limits.peak_force, OF_CONTINUOUS * limits.continuous_force)
    scale = box.force_scale or _rounded_down(min(most / hardest, 1.0))
    stiffening = max(scale * hardest / HAND_FORCE, 1.0)
    sideways, upward = (
        max(stiffness, min(stiffness * stiffening, profile.stable_stiffness))
        for stiffness in (
            scene.probe.stiffness or profile.probe_stiffness,
            box.stiffness or profile.surface_stiffness,
        )
    )
    return Fit(scale, sideways, upward)


@lru_cache(256)
def _hardest(repose_deg: float, swell: float, **cut: Any) -> float:
    loose = Soil(density=1e3, friction_deg=0.0, repose_deg=repose_deg, swell=swell)
    force = soil_force(loose, **cut)
    return math.hypot(force.draft, force.lift)


@entry(nogil=False)
def _bearing(strength: Strength, depth: float) -> float:
    return bearing(strength, depth, 1.0)


@entry(nogil=False)
def _bearing_factors(friction: float) -> tuple[float, float, float]:
    return bearing_factors(friction)


def _rounded_down(scale: float) -> float:
    """To two figures, so that the factor which is stated is the one that is used."""
    steps: int = 10 ** (1 - math.floor(math.log10(scale)))
    return math.floor(scale * steps) / steps


def pack_sandbox(box: Sandbox, scene: Scene, profile: Profile, former: Law | None) -> Law:
    """It carries on with the terrain of `former`."""
    soil, tool, (x, y, depth) = box.soil, scene.probe.tool(), box.size
    fitted, (rows, columns) = fit(box, scene, profile), box.grid(tool)
    model = SandboxModel(
        corner=Vec(*box.position) - Vec(x / 2, y / 2, depth - tool.drop),
        size=box.size,
        stiffness=(fitted.sideways, fitted.sideways, fitted.upward),
        shape=Shape(width=tool.width, thickness=tool.thickness, round=tool.round),
        strength=_strength(box, scene, fitted.scale),
        pile_up=box.pile_up,
        still=1.2 * max(profile.resolution, FINEST_REST),
    )
    contact = SandboxContact(model=model)
    if not box.pile_up:
        contact.terrain.pitch = Vec(tool.width / 16, tool.width / 16, 0.0)
        return Law(render_sandbox, contact, contact.state)
    ground = former and former.memory
    if not isinstance(ground, Ground):
        ground = Ground.of(np.full((rows, columns), depth))
    contact.terrain = ground.terrain(
        Vec(x / columns, y / rows, 0.0), **standing(soil, scene.gravity)
    )
    return Law(render_sandbox, contact, contact.state, memory=ground)


def standing(soil: Soil, gravity: float) -> dict[str, float]:
    """What a terrain needs to know of its soil. A bank is Rankine's unsupported cut."""
    passive = math.tan(math.radians(45 + soil.friction_deg / 2))
    return {
        "tan_repose": math.tan(math.radians(soil.repose)),
        "bank": 4 * soil.cohesion * passive / (soil.density * gravity),
        "bulking": 1 + soil.swell,
    }


def _strength(box: Sandbox, scene: Scene, scale: float) -> Strength:
    soil, tool = box.soil, scene.probe.tool()
    friction, on_tool = math.radians(soil.friction_deg), math.radians(soil.tool_friction)
    push, weight = math.radians(tool.rake_deg) + on_tool, scale * soil.density * scene.gravity
    by_cohesion, by_overburden, by_weight = _bearing_factors(friction)
    area = tool.width * tool.thickness * (math.pi / 4 if tool.round else 1)
    outline = math.pi * tool.width if tool.round else 2 * (tool.width + tool.thickness)
    return Strength(
        cut=Cut(
            width=tool.width,
            cot_rake=math.tan(math.radians(90 - tool.rake_deg)),
            sin_push=math.sin(push),
            cos_push=math.cos(push),
            tan_friction=math.tan(friction),
            unit_weight=weight,
            cohesion=scale * soil.cohesion,
        ),
        height=tool.height,
        rankine=box.failure_angle == "rankine",
        friction=friction,
        friction_std=math.radians(soil.friction_std_deg) * box.variation,
        failure_std=math.radians(soil.failure_std_deg) * box.variation,
        correlation_length=soil.correlation_length,
        bound=VARIATION_BOUND,
        seed=box.seed,
        by_weight=0.5 * weight * tool.thickness * by_weight * area,
        by_cohesion=scale * soil.cohesion * by_cohesion * area,
        by_depth=weight * by_overburden * area,
        shaft=0.5 * weight * (1 - math.sin(friction)) * math.tan(on_tool) * outline,
    )
