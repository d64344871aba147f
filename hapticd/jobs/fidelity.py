"""How truly a scene's textures render at a device's stiffnesses and rate."""

from hapticd.jobs.offline import render
from hapticd.jobs.sampling.fit import TOLERANCE, departures
from hapticd.jobs.sampling.statistics import Trace, figures
from hapticd.scene.measurement import Figure, Figures
from hapticd.scene.profile import Profile
from hapticd.scene.scene import Scene
from hapticd.scene.solids import Plane, Surface
from hapticd.scene.texture import Texture
from hapticd.scene.tool import Probe

SPEED = 0.06  # m/s
LENGTH = 2.0  # m: enough for the pattern's own luck to move the mean by under 1 %


def as_rendered(
    texture: Texture, surface: float, probe: float, load: float, rate: float
) -> Figures:
    """The figures in the forces along an ideal straight stroke, at the depth that gives `load`."""
    scene = Scene(
        probe=Probe(stiffness=probe), objects=(Plane(stiffness=surface, texture=texture),)
    )
    seconds, z = LENGTH / SPEED, -load / surface
    stroke = render(scene, [[0, 0, 0, z], [seconds, LENGTH, 0, z]], rate=rate)
    normal, pressed = stroke["fz"], stroke["fz"] > 0
    friction = -stroke["fx"][pressed] / normal[pressed]
    return figures([Trace.levelled(stroke["x"], friction, normal / surface)])


def biases(scene: Scene, profile: Profile, rate: float) -> list[dict[Figure, float]]:
    """For each object, rendered over intended, less one. Empty with no texture, or no newtons."""
    probe = scene.probe.stiffness or profile.probe_stiffness
    found: list[dict[Figure, float]] = []
    for plane in scene.objects:
        if (
            not isinstance(plane, Surface)
            or plane.texture is None
            or profile.force_unit != "newton"
        ):
            found.append({})
            continue
        surface = plane.stiffness or profile.surface_stiffness
        rendered = as_rendered(plane.texture.gaussian(), surface, probe, profile.load, rate)
        gaps = departures(rendered, plane.texture.intended())
        found.append({name: gaps[name] for name in TOLERANCE if name in gaps})
    return found
