"""From a scene's description to the force laws that the tick calls."""

import math
import zlib
from collections.abc import Hashable, Mapping
from dataclasses import replace

from hapticd import effects
from hapticd.base.model import Point
from hapticd.driver.profile import Limits, Profile
from hapticd.native import Vec
from hapticd.physics import effects as laws
from hapticd.physics.coupling import CouplingData, render_coupling
from hapticd.physics.cues import Cueing
from hapticd.physics.lever import LeverData, render_lever
from hapticd.physics.plane import PlaneContact, PlaneModel, render_plane
from hapticd.physics.source import Condition, Law
from hapticd.physics.texture import Grain
from hapticd.scene.sandbox import Sandbox
from hapticd.scene.scene import Scene
from hapticd.scene.soil_packing import pack_sandbox
from hapticd.scene.solid_packing import jolt_of, pack_solids
from hapticd.scene.solids import Plane, SceneSurface, Solid
from hapticd.scene.succession import Place, PlacedLaw, keys_for
from hapticd.scene.texture_packing import grain_of, tremors

NUDGE = 2e-3  # m; a sandbox that is moved further in one step is a new one

# Those that are quick to compile. Soil and solids take 10 s each, which another process spends.
HOOKS = (
    render_plane,
    laws.render_steady,
    laws.render_attractor,
    laws.render_delegated,
    laws.render_friction,
    laws.render_vibration,
    render_lever,
)


def pack(
    scene: Scene,
    profile: Profile,
    former: Mapping[Hashable, Law] | None = None,
    filling: int = 0,
    *,
    held: bool = True,
    limits: Limits | None = None,
) -> dict[Hashable, Law]:
    """Build a scene's force laws, keyed so that an object or effect keeps its state across loads.

    A sandbox keeps the terrain that it has among the `former` laws, if `filling` is the same.
    `held` says that a hand holds the stylus, so that textures are equalised for it. Their
    vibrations are kept within `limits`, if those are lower than the profile's.
    """
    packed: dict[Hashable, Law] = {}

    def unique(*key: Hashable) -> Hashable:
        return next((key, count) for count in range(len(packed) + 1) if (key, count) not in packed)

    former = former or {}
    surfaces = {n: each for n, each in enumerate(scene.objects) if isinstance(each, SceneSurface)}
    lowered = profile.replace(limits=limits) if limits and limits != profile.limits else profile
    grains = {number: grain_of(each, scene, lowered, held) for number, each in surfaces.items()}
    if any(isinstance(each, Solid) for each in scene.objects):
        packed["solids"] = pack_solids(scene, grains, profile, former.get("solids"))
    places = {
        number: _place(each, scene, filling)
        for number, each in enumerate(scene.objects)
        if not isinstance(each, Solid)
    }
    for number, key in keys_for(places, former).items():
        if isinstance(each := scene.objects[number], Sandbox):
            law = pack_sandbox(each, scene, profile, former.get(key))
        elif isinstance(each, Plane):
            contact = PlaneContact(model=_plane(each, grains[number], scene, profile))
            law = Law(render_plane, contact, contact.state)
        packed[key] = PlacedLaw(**vars(replace(law, number=number)), place=places[number])
    for number, each in surfaces.items():
        packed |= tremors(each, grains[number], number)
    for number, effect in enumerate(scene.effects, len(scene.objects)):
        packed[unique(effect.kind)] = replace(_effect(effect, profile, lowered), number=number)
    return packed


def _unit(direction: Point) -> Vec:
    return Vec(*direction) / math.hypot(*direction)


def _place(each: Plane | Sandbox, scene: Scene, filling: int) -> Place:
    (x, y, z), normal = each.position, _unit(each.normal)
    place = (x, y, z + scene.probe.drop), (normal.x, normal.y, normal.z)
    if isinstance(each, Plane):
        return Place("plane", *place, math.inf)
    grid = each.pile_up and (each.grid(scene.probe.tool()), filling)
    return Place((each.size, grid), *place, NUDGE)


def _plane(plane: Plane, grain: Grain, scene: Scene, profile: Profile) -> PlaneModel:
    return PlaneModel(
        origin=plane.position,
        normal=_unit(plane.normal),
        probe_radius=scene.probe.drop,
        stiffness=plane.stiffness or profile.surface_stiffness,
        probe_stiffness=scene.probe.stiffness or profile.probe_stiffness,
        damping=plane.damping,
        grain=grain,
        layout=1 + zlib.crc32(repr((plane.position, plane.normal, scene.probe.drop)).encode()),
        jolt=jolt_of(profile),
    )


def _effect(effect: effects.Effect, profile: Profile, lowered: Profile) -> Law:
    """`lowered` is the profile with the limits that are in force."""
    max_force = getattr(effect, "max_force", None) or profile.limits.continuous_force
    match effect:
        case effects.Spring(firmware=True) if profile.firmware_effects:
            gain = effect.stiffness or profile.surface_stiffness
            spring = Condition(gain=gain, centre=effect.position, saturation=max_force)
            delegated = laws.Delegated(spring=spring)
            return Law(laws.render_delegated, delegated, delegated.state)
        case effects.Viscosity(firmware=True) if profile.firmware_effects:
            delegated = laws.Delegated(damper=Condition(gain=effect.damping, saturation=max_force))
            return Law(laws.render_delegated, delegated, delegated.state)
        case effects.ConstantForce():
            steady = laws.Steady(force=effect.force)
            return Law(laws.render_steady, steady, steady.state)
        case effects.Viscosity():
            steady = laws.Steady(damping=effect.damping, max_force=max_force)
            return Law(laws.render_steady, steady, steady.state)
        case effects.Friction():
            stiffness = effect.stiffness or profile.probe_stiffness
            friction = laws.DryFriction(force=effect.force, stiffness=stiffness)
            return Law(laws.render_friction, friction, friction.state)
        case effects.Vibration():
            amplitude = _unit(effect.direction) * effect.amplitude
            oscillator = laws.Oscillator(amplitude=amplitude, frequency=effect.frequency)
            return Law(laws.render_vibration, oscillator, oscillator.state)
        case effects.Lever():
            centre, throw, stiffness = effect.fitted(profile)
            lever = LeverData(
                centre=(*centre, 0.0),
                dead_band=effect.dead_band * throw,
                throw=throw,
                centring=effect.centring * stiffness,
                stiffening=(1 - effect.centring) * stiffness,
                direct=effect.mode == "direct",
                cueing=Cueing(
                    **effect.cued(lowered)._asdict(),
                    pitch=effects.CUE_PITCH,
                    dead_band=effect.dead_band * throw,
                ),
            )
            return Law(render_lever, lever, lever.state)
        case effects.Coupling():
            stiffness, damping = effect.gains(profile)
            coupling = CouplingData(stiffness=stiffness, damping=damping, max_force=max_force)
            return Law(render_coupling, coupling, coupling.state)
    attractor = laws.Attractor(
        origin=effect.position,
        stiffness=effect.stiffness or profile.surface_stiffness,
        max_force=max_force,
        reach=getattr(effect, "reach", None) or math.inf,
    )
    if isinstance(effect, effects.LineConstraint):
        attractor.axis = _unit(effect.direction)
    elif isinstance(effect, effects.PlaneConstraint):
        attractor.axis, attractor.planar = _unit(effect.normal), True
    return Law(laws.render_attractor, attractor, attractor.state)
