"""Whether a device can render a scene quietly, judged before it starts.

The passivity bound K <= 2b/T allows a PHANToM almost nothing, so the verdict rests on the stiffness
that the profile gives as stable.
"""

import math
from collections.abc import Iterator

import numpy as np

from hapticd.errors import InputError
from hapticd.scene import effects
from hapticd.scene.geometry import hints
from hapticd.scene.model import Model, Point
from hapticd.scene.profile import Profile
from hapticd.scene.reach import USUAL_SPEED, beyond
from hapticd.scene.scene import Scene
from hapticd.scene.solids import Faceted, Solid, Surface
from hapticd.scene.waves import steepness


class Verdict(Model):
    stable: bool
    stiffness: float  # N/m, the most that the probe can meet in this scene
    safe_stiffness: float  # N/m, for this device at this rate
    message: str
    # For each object, the factor on its soil's forces. A plane's is 1.
    force_scales: tuple[float, ...] = ()
    problems: tuple[str, ...] = ()  # why it is not stable
    warnings: tuple[str, ...] = ()  # of meshes, and of textures beyond the device

    @property
    def noteworthy(self) -> bool:
        return (
            not self.stable or bool(self.warnings) or any(scale != 1 for scale in self.force_scales)
        )


def check_rate(scene: Scene, rate: float) -> None:
    for effect in scene.effects:
        if isinstance(effect, effects.Vibration) and effect.frequency >= rate / 2:
            raise InputError(
                f"A vibration of {effect.frequency:g} Hz cannot be rendered at {rate:g} Hz. "
                "Keep it under half the rate."
            )


def judge(scene: Scene, profile: Profile, rate: float, speed: float = USUAL_SPEED) -> Verdict:
    check_rate(scene, rate)
    if not 0 < speed <= 10:
        raise InputError(f"The speed is {speed:g} m/s. Give more than 0, and at most 10.")
    if profile.firmware_effects:  # those run at the firmware's own rate
        looped = [each for each in scene.effects if not getattr(each, "firmware", False)]
        scene = scene.replace(effects=looped)
    walls, scales = _walls(scene, profile)
    safe, stiffness = profile.safe_stiffness(rate), _stiffest(scene, profile, walls)
    damping = sum(each.damping for each in scene.effects if isinstance(each, effects.Viscosity))
    damping += sum(e.gains(profile)[1] for e in scene.effects if isinstance(e, effects.Coupling))
    damping += max((getattr(each, "damping", 0.0) for each in scene.objects), default=0.0)
    where = f"{profile.name} at {rate:g} Hz"
    problems = []
    if stiffness > safe * (1 + 1e-9):
        problems.append(
            f"The scene reaches {stiffness:.0f} N/m, and the safe stiffness for {where} is "
            f"{round(safe):.7g} N/m. Expect added damping, buzzing or a fault."
        )
    if damping > profile.max_damping:
        problems.append(
            f"Its damping is {damping:g} N s/m, and {profile.name} buzzes above "
            f"{profile.max_damping:g} N s/m."
        )
    fine = (
        f"The scene reaches {stiffness:.0f} N/m, within the safe {round(safe):.7g} N/m for {where}."
    )
    scaled = [
        f"The soil's forces in object {number} are scaled by {scale:g}."
        for number, scale in enumerate(scales, 1)
        if scale != 1
    ]
    warnings = [
        f"The texture of object {number} {shortfall}"
        for number, each in enumerate(scene.objects, 1)
        if isinstance(each, Surface) and each.texture
        for shortfall in beyond(each.texture, profile, rate, speed)
    ]
    warnings[:0] = (
        f"Object {number}, {each.path.name:.60}: {hint}"
        for number, each in enumerate(scene.objects, 1)
        if isinstance(each, Faceted)
        for hint in hints(each, profile)
    )
    return Verdict(
        stable=not problems,
        stiffness=stiffness,
        safe_stiffness=safe,
        message=" ".join([*(problems or [fine]), *scaled, *warnings[:4]]),
        force_scales=scales,
        problems=problems,
        warnings=warnings,
    )


def _walls(scene: Scene, profile: Profile) -> tuple[np.ndarray, list[float]]:
    """Each object's stiffness, as a matrix, and the scale on its forces."""
    probe = scene.probe.stiffness or profile.probe_stiffness
    walls, scales = np.zeros((len(scene.objects), 3, 3)), []
    for wall, each in zip(walls, scene.objects, strict=True):
        if isinstance(each, Surface):
            scale, along_normal = 1.0, each.stiffness or profile.surface_stiffness
            texture = each.texture
            rough = texture and texture.friction and (texture.friction_mean or texture.friction_std)
            sideways = probe if rough else 0.0
            for part in texture.ordered() if texture else ():
                slope, curvature = steepness(part) if part.slope else (0.0, 0.0)
                # The load centres the probe in a hollow, as a spring would.
                sideways += along_normal * slope**2 + profile.load * curvature
                along_normal *= round(1 + slope**2, 2)  # a default wall may be at the very limit
        else:
            from hapticd.scene.soil_packing import fit  # compiled, which a client does without

            scale, sideways, along_normal = fit(each, scene, profile)
        if isinstance(each, Solid):  # it faces every way
            along_normal = sideways = max(along_normal, sideways)
        across = np.outer(*[_facing(each)] * 2)
        wall += across * along_normal + (np.eye(3) - across) * sideways
        scales.append(scale)
    return walls, scales


def _stiffest(scene: Scene, profile: Profile, walls: np.ndarray) -> float:
    """The worst direction, with every surface and effect that can act at once acting."""
    springs = sum(_effect_springs(scene, profile), np.zeros((3, 3)))
    normals = np.array([_facing(each) for each in scene.objects]).reshape(-1, 3)
    # Planes that face the same way overlap. Others meet only along an edge, and are judged apart.
    together = np.einsum(
        "ij,jkl->ikl", (normals @ normals.T > 0.5) | np.eye(len(walls), dtype=bool), walls
    )
    return float(np.linalg.eigvalsh(np.concatenate([together + springs, [springs]])).max())


def _effect_springs(scene: Scene, profile: Profile) -> Iterator[np.ndarray]:
    magnets = [0.0]  # each acts only near itself, so the stiffest stands for all
    for effect in scene.effects:
        if isinstance(effect, effects.Friction):
            yield np.eye(3) * (effect.stiffness or profile.probe_stiffness)
        elif isinstance(effect, effects.Lever):
            yield np.diag([1.0, 1.0, 0.0]) * effect.fitted(profile).stiffness
        elif isinstance(effect, effects.Coupling):
            yield np.eye(3) * effect.gains(profile)[0]
        elif isinstance(effect, effects.Attraction):
            stiffness = effect.stiffness or profile.surface_stiffness
            if isinstance(effect, effects.Magnet):
                magnets.append(stiffness)
            elif isinstance(effect, effects.PlaneConstraint):
                yield np.outer(*[_unit(effect.normal)] * 2) * stiffness
            elif isinstance(effect, effects.LineConstraint):
                yield (np.eye(3) - np.outer(*[_unit(effect.direction)] * 2)) * stiffness
            else:
                yield np.eye(3) * stiffness
    yield np.eye(3) * max(magnets)


def _facing(each: object) -> np.ndarray:
    """Solids share a proxy, so their stiffnesses never add up."""
    normal = getattr(each, "normal", None)
    return np.zeros(3) if normal is None else _unit(normal)


def _unit(direction: Point) -> np.ndarray:
    return np.array([part / math.hypot(*direction) for part in direction])
