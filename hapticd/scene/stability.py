"""Whether a device can render a scene safely and quietly, judged before it starts.

The passivity bound K <= 2b/T allows a PHANToM almost nothing, so the verdict rests on the stiffness
that the profile gives as stable.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from hapticd import effects
from hapticd.base.errors import Amount, InputError, Parameter
from hapticd.base.model import Model, Point
from hapticd.driver.profile import Limits, Profile
from hapticd.scene.equaliser import carried_to, equalise
from hapticd.scene.geometry import hints
from hapticd.scene.reach import USUAL_SPEED, beyond
from hapticd.scene.sandbox import Sandbox
from hapticd.scene.scene import Object, Scene
from hapticd.scene.solids import Faceted, Plane, SceneSurface, Solid
from hapticd.scene.strength import Overlap, crowds, rounded_down, steady_force, summed, too_strong
from hapticd.scene.waves import steepness

BIAS = 0.02  # of friction, beyond which the verdict states it
SHARES = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)  # of a default stiffness, to which it may be lowered


class Verdict(Model):
    stable: bool  # it has no problem
    stiffness: float  # N/m, the most that the probe can meet in this scene
    safe_stiffness: float  # N/m, for this device at this rate
    message: str
    # For each object, the factor on its soil's forces. A plane's is 1.
    force_scales: tuple[float, ...] = ()
    # N/m, as rendered: the scene's own, or else the device's, which may have been lowered.
    object_stiffnesses: tuple[float, ...] = ()
    probe_stiffness: float | None = None
    problems: tuple[str, ...] = ()  # too stiff, too damped or too strong
    warnings: tuple[str, ...] = ()  # of meshes, and of textures beyond the device

    @property
    def noteworthy(self) -> bool:
        return (
            not self.stable or bool(self.warnings) or any(scale != 1 for scale in self.force_scales)
        )

    def refuse_unsafe(self) -> None:
        if self.problems:
            why = f"The scene is refused. {' '.join(self.problems[:4])}"
            refusal = InputError(f"{why} To run it anyway, use ", Parameter("allow_unsafe"), ".")
            refusal.add_note("In Python, pass allow_unsafe=True.")
            raise refusal


def check_rate(scene: Scene, rate: float) -> None:
    for effect in scene.effects:
        if isinstance(effect, effects.Vibration) and effect.frequency >= rate / 2:
            raise InputError(
                f"A vibration of {effect.frequency:g} Hz cannot be rendered at {rate:g} Hz. "
                "Keep it under half the rate."
            )


def judge(
    given: Scene,
    profile: Profile,
    rate: float,
    speed: float = USUAL_SPEED,
    rated: Limits | None = None,
) -> Verdict:
    """Check a scene on a device. `rated` is its own limits, if the profile's are lowered."""
    check_rate(given, rate)
    if not 0 < speed <= 10:
        raise InputError(
            "The speed is ",
            Amount(speed, "m/s"),
            ". Give more than 0, and at most ",
            Amount(10, "m/s"),
            ".",
        )
    scene, softenings = softened(given, profile, rate)
    walls = [_wall(each, scene, profile) for each in scene.objects]
    overlap = _overlap(scene, profile, walls)
    problems = list(too_strong(scene, profile, rated or profile.limits, overlap))
    safe, stiffness = profile.safe_stiffness(rate), max(_stiffest(scene, profile))
    damping = sum(e.damping for e in _looped(scene, profile) if isinstance(e, effects.Viscosity))
    damping += sum(e.gains(profile)[1] for e in scene.effects if isinstance(e, effects.Coupling))
    dampings = [getattr(each, "damping", 0.0) for each in scene.objects]
    damping += max(summed(overlap, dampings), default=0.0)
    where = f"{profile.name} at {rate:g} Hz"
    if damping > profile.max_damping:
        problems[:0] = [
            f"Its damping is {damping:g} N s/m, and {profile.name} buzzes above "
            f"{profile.max_damping:g} N s/m."
        ]
    if _exceeds(stiffness, safe):
        centring = max(summed(overlap, [wall.centring for wall in walls]), default=0.0)
        remedy = (
            "Multiply every stiffness, the probe's and the effects' too, by "
            f"{rounded_down((safe - centring) / (stiffness - centring))}."
            if centring < safe
            else "A relief is too sharp for it at any stiffness. Make that longer or lower."
        )
        problems[:0] = [
            f"The scene reaches {stiffness:.0f} N/m, and the safe stiffness for {where} is "
            f"{round(safe):.7g} N/m. {remedy}"
        ]
    if not profile.axes:  # with no motor, nothing can go wrong
        problems = []
    side = "beyond" if _exceeds(stiffness, safe) else "within"
    fine = f"The scene reaches {stiffness:.0f} N/m, {side} the safe {round(safe):.7g} N/m"
    notes = [
        f"The soil's forces in object {number} are scaled by {wall.scale:g}."
        for number, wall in enumerate(walls, 1)
        if wall.scale != 1
    ]
    warnings = [*softenings, *_warnings(scene, profile, rate, speed)]
    for by_speed, text in _biases(scene, profile, rate, speed):
        (warnings if by_speed else notes).append(text)
    return Verdict(
        stable=not problems,
        stiffness=stiffness,
        safe_stiffness=safe,
        message=" ".join([*(problems[:4] or [f"{fine} for {where}."]), *notes[:8], *warnings[:4]]),
        force_scales=[wall.scale for wall in walls],
        object_stiffnesses=[each.stiffness or profile.surface_stiffness for each in scene.objects],
        probe_stiffness=scene.probe.stiffness or profile.probe_stiffness,
        problems=problems,
        warnings=warnings,
    )


def softened(scene: Scene, profile: Profile, rate: float) -> tuple[Scene, list[str]]:
    """With lower defaults where those would be too stiff, and a word on that.

    That happens with a steep relief, in a groove, where an effect adds to a surface, or at a low
    rate. A stated value never changes.
    """
    safe = profile.safe_stiffness(rate)
    failing = [_exceeds(each, safe) for each in _stiffest(scene, profile)]
    for share in SHARES if any(failing) else ():
        surface, probe = share * profile.surface_stiffness, share * profile.probe_stiffness
        softer = profile.replace(surface_stiffness=surface, probe_stiffness=probe)
        if _exceeds(max(_stiffest(scene, softer)), safe):
            continue
        objects = [
            each.replace(stiffness=each.stiffness or surface) if fails else each
            for each, fails in zip(scene.objects, failing, strict=False)
        ]
        springs = [
            each.replace(
                stiffness=each.stiffness or (probe if each.kind == "friction" else surface)
            )
            if isinstance(each, effects.Friction | effects.Attraction)
            else each
            for each in scene.effects
        ]
        flexing = scene.probe.replace(stiffness=scene.probe.stiffness or probe)
        said = f"To be stable, it has {share:.0%} of the default stiffnesses where they add up."
        return scene.replace(objects=objects, effects=springs, probe=flexing), [said]
    return scene, []


def _exceeds(stiffness: float, safe: float) -> bool:
    return stiffness > safe * (1 + 1e-9)


def _warnings(scene: Scene, profile: Profile, rate: float, speed: float) -> Iterator[str]:
    for number, each in enumerate(scene.objects, 1):
        if isinstance(each, Faceted):
            yield from (f"Object {number}, {each.path.name:.60}: {h}" for h in hints(each, profile))
    for number, each in enumerate(scene.objects, 1):
        if isinstance(each, SceneSurface) and each.texture:
            for shortfall in beyond(each.texture, profile, rate, speed, scene.probe.bluntness):
                yield f"The texture of object {number} {shortfall}"
    levers = (each for each in scene.effects if isinstance(each, effects.Lever))
    if any(each.cues and not each.cued(profile).strength for each in levers):
        yield f"The link to {profile.name} is too slow for cues, so none is played."
    limits = profile.limits.within(scene.limits)
    if (steady := steady_force(scene)) > (held := min(limits.continuous_force, limits.peak_force)):
        yield f"The constant force is {steady:.3g}, and {profile.name} can sustain only {held:g}."


def _biases(
    scene: Scene, profile: Profile, rate: float, speed: float
) -> Iterator[tuple[bool, str]]:
    """Each way in which a texture departs from its description, and whether speed is the cause."""
    from hapticd.scene.friction import friction_bias  # compiled, which a client does without

    flex = profile.load / (scene.probe.stiffness or profile.probe_stiffness)
    for number, each in enumerate(scene.objects, 1):
        if not (isinstance(each, SceneSurface) and each.texture):
            continue
        if equalise(each, scene, profile):
            guess = ", as a guess until it is identified" * (profile.mechanics is None)
            band = f"{profile.name} carries it up to {carried_to(profile):g} Hz{guess}"
            rest = "The rest needs a voice coil."
            if profile.coil_band:
                low, high = profile.coil_band
                rest = f"Its voice coil carries the rest from {low:g} to {high:g} Hz."
            yield False, f"Object {number} is equalised: {band}. {rest}"
            continue
        depth = profile.load / (each.stiffness or profile.surface_stiffness)
        if abs(bias := friction_bias(each.texture, depth, flex, speed / rate)) > BIAS:
            by_speed = abs(bias) - abs(friction_bias(each.texture, depth, flex, 0.0)) > BIAS
            off = f"The friction of object {number} is {abs(bias):.1%} {('low', 'high')[bias > 0]}"
            if by_speed:
                yield True, f"{off} at {speed * 1e3:g} mm/s and {rate:g} Hz. Stroke slower."
            else:
                yield False, f"{off} at these stiffnesses."


class _Wall(NamedTuple):
    """An object's stiffnesses, and the scale on its forces."""

    scale: float
    sideways: float
    along_normal: float
    centring: float = 0.0  # the part of `sideways` that no stiffness in the scene sets

    def matrix(self, each: Object) -> np.ndarray:
        if isinstance(each, Solid):  # it faces every way
            return np.eye(3) * max(self.sideways, self.along_normal)
        across = np.outer(*[_unit(each.normal)] * 2)
        return np.asarray(across * self.along_normal + (np.eye(3) - across) * self.sideways)


def _wall(each: Object, scene: Scene, profile: Profile) -> _Wall:
    if isinstance(each, Sandbox):
        from hapticd.scene.soil_packing import fit  # compiled, as above

        return _Wall(*fit(each, scene, profile))
    along_normal, texture = each.stiffness or profile.surface_stiffness, each.texture
    rough = texture and texture.friction and (texture.friction_mean or texture.friction_std)
    sideways = (scene.probe.stiffness or profile.probe_stiffness) if rough else 0.0
    centring = 0.0
    for part in texture.ordered(scene.probe.bluntness) if texture else ():
        slope, curvature = steepness(part)[:2] if part.slope else (0.0, 0.0)
        # The load centres the probe in a hollow, as a spring would.
        centring += profile.load * curvature
        sideways += along_normal * slope**2
        along_normal *= round(1 + slope**2, 2)  # a default wall may be at the very limit
    return _Wall(1.0, sideways + centring, along_normal, centring)


def _stiffest(scene: Scene, profile: Profile) -> list[float]:
    """In the worst direction, with all that can act at once: at each object, then in the air."""
    walls = [_wall(each, scene, profile) for each in scene.objects]
    overlap = _overlap(scene, profile, walls)
    if not scene.effects and all(len(each) == 1 for each in overlap):  # the usual case, and quick
        return [*(max(wall.sideways, wall.along_normal) for wall in walls), 0.0]
    matrices = np.array([wall.matrix(e) for e, wall in zip(scene.objects, walls, strict=True)])
    springs = sum(_effect_springs(scene, profile), np.zeros((3, 3)))
    met = [*(matrices[each].sum(axis=0) + springs for each in overlap), springs]
    return list(map(float, np.linalg.eigvalsh(met).max(axis=1) + _magnets(scene, profile)))


def _magnets(scene: Scene, profile: Profile) -> np.ndarray:
    """Their stiffness where most of them act: at each object, and then in the air.

    A magnet that cannot reach a plane is left out there.
    """
    magnets, crowded = crowds(scene)
    acting = np.ones((len(magnets), len(scene.objects) + 1))
    places, reaches = [each.position for each in magnets], [each.reach for each in magnets]
    for n, each in enumerate(scene.objects if magnets else ()):
        if isinstance(each, Plane):
            above = np.subtract(places, each.position) @ _unit(each.normal) - scene.probe.drop
            acting[:, n] = above < reaches
    stiffness = [each.stiffness or profile.surface_stiffness for each in magnets]
    return np.asarray(((crowded * stiffness) @ acting).max(axis=0, initial=0.0))


def _overlap(scene: Scene, profile: Profile, walls: list[_Wall]) -> Overlap:
    """For each object, those whose forces add up at it.

    Solids share a proxy, so theirs never do. Planes' and sandboxes' do, if they face the same way
    and a hand can be in both. Others meet only along an edge, and are judged apart.
    """
    flat = [n for n, each in enumerate(scene.objects) if not isinstance(each, Solid)]
    overlap = [[n] for n in range(len(walls))]
    if len(flat) > 1:
        objects = [cast("Plane | Sandbox", scene.objects[n]) for n in flat]
        deepest = [profile.limits.peak_force / walls[n].along_normal for n in flat]
        for n, near in zip(flat, _within_depth(objects, np.array(deepest), profile), strict=True):
            overlap[n] = list(itertools.compress(flat, near))
    return overlap


def _within_depth(
    objects: list[Plane | Sandbox], deepest: np.ndarray, profile: Profile
) -> np.ndarray:
    """For each pair, whether one's surface comes within the depth that the other can bear."""
    normals = np.array([_unit(each.normal) for each in objects])
    positions = np.array([each.position for each in objects])
    halves = np.array([getattr(each, "size", (math.inf,) * 3) for each in objects]) / 2
    corners = itertools.product(*zip(profile.workspace_min, profile.workspace_max, strict=True))
    heights = normals @ np.array([*corners]).T - (normals * positions).sum(axis=1, keepdims=True)
    under = heights[None] - heights[:, None]  # how far the second's surface lies below the first's
    depth = np.where(np.isfinite(halves[:, 2]), 2 * halves[:, 2] - 1e-9, deepest)
    near = (under.min(axis=2) < depth[:, None]) & (under.max(axis=2) > -depth)
    apart = np.abs(positions - positions[:, None]) > halves + halves[:, None] - 1e-9
    return np.asarray((normals @ normals.T > 0.5) & near & ~apart[..., :2].any(axis=2))


def _looped(scene: Scene, profile: Profile) -> list[effects.Effect]:
    """The effects that the tick renders. The others run at the firmware's own rate."""
    delegates = profile.firmware_effects
    return [each for each in scene.effects if not (delegates and getattr(each, "firmware", False))]


def _effect_springs(scene: Scene, profile: Profile) -> Iterator[np.ndarray]:
    """Of those that act everywhere."""
    for effect in _looped(scene, profile):
        if isinstance(effect, effects.Friction):
            yield np.eye(3) * (effect.stiffness or profile.probe_stiffness)
        elif isinstance(effect, effects.Lever):
            yield np.diag([1.0, 1.0, 0.0]) * effect.fitted(profile).stiffness
        elif isinstance(effect, effects.Coupling):
            yield np.eye(3) * effect.gains(profile)[0]
        elif isinstance(effect, effects.Spring | effects.LineConstraint | effects.PlaneConstraint):
            stiffness = effect.stiffness or profile.surface_stiffness
            if isinstance(effect, effects.PlaneConstraint):
                yield np.outer(*[_unit(effect.normal)] * 2) * stiffness
            elif isinstance(effect, effects.LineConstraint):
                yield (np.eye(3) - np.outer(*[_unit(effect.direction)] * 2)) * stiffness
            else:
                yield np.eye(3) * stiffness


def _unit(direction: Point) -> np.ndarray:
    return np.array([part / math.hypot(*direction) for part in direction])
