"""The scenes in which stimuli are presented, and whether a device can render them all."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hapticd.base.errors import Amount, InputError
from hapticd.driver.profile import Profile
from hapticd.experiments.conditions import AnyCondition
from hapticd.experiments.participant import Participant
from hapticd.experiments.protocol import Protocol, Step
from hapticd.experiments.sequence import Trial
from hapticd.experiments.stimuli import Stimulus, digest_of
from hapticd.runtime.controller import Controller
from hapticd.scene.sandbox import Sandbox
from hapticd.scene.scene import TRAY, Scene
from hapticd.scene.solids import Box, Plane
from hapticd.scene.tool import Probe

TILE = (0.06, 0.1, 0.03)  # m, of each of two side by side
ASIDE = 0.035  # m, from the middle to each one's centre


class Shown(NamedTuple):
    role: str  # standard or comparison
    stimulus: Stimulus


class Checked(NamedTuple):
    """The proof that a device can render a protocol, which saves checking it again."""

    protocol: Protocol  # with every stiffness stated
    device: Controller
    warnings: list[str]  # which the protocol accepts

    def covers(self, protocol: Protocol, device: Controller) -> bool:
        return device is self.device and protocol.plain() == self.protocol.plain()


def stated(protocol: Protocol, profile: Profile) -> Protocol:
    """The protocol with the profile's stiffnesses filled in, so that it is alike on any device."""
    return protocol.replace(
        stimuli={name: each.stated(profile) for name, each in protocol.stimuli.items()}
    )


def intervals(protocol: Protocol, trial: Trial) -> list[list[Shown]]:
    """A trial's intervals in order. Each holds one stimulus, or two from left to right."""
    condition = protocol.condition(trial.condition)
    step = Step(trial.stimulus, trial.level, other=trial.other)
    return _arranged(protocol, condition, step, trial.position)


def _arranged(
    protocol: Protocol, condition: AnyCondition, step: Step, position: int
) -> list[list[Shown]]:
    shown = [Shown("comparison", protocol.stimulus(condition, step.stimulus, step.level))]
    if condition.paired:
        standard = protocol.stimuli[step.other or condition.standard or ""]
        shown.insert(2 - position, Shown("standard", standard))
    return [shown] if condition.trial == "side-by-side" else [[each] for each in shown]


def scene_of(protocol: Protocol, shown: Sequence[Shown]) -> Scene:
    """The scene for one interval. The place of a real sample is left empty."""
    first = shown[0].stimulus
    effects = [first.effect] if first.effect else []
    if first.scene or not first.has_surface:
        return first.scene or Scene(effects=effects)
    z, alone = protocol.base_height, len(shown) == 1
    places = zip((0.0,) if alone else (-ASIDE, ASIDE), shown, strict=True)
    rendered = [(x, each.stimulus) for x, each in places if not each.stimulus.real]
    objects: list[Sandbox | Plane | Box] = []
    for x, each in rendered:
        if each.soil:
            tray = {
                "size": TRAY if alone else TILE,
                "soil": each.soil,
                "force_scale": each.force_scale,
            }
            objects.append(Sandbox(position=(x, 0, z), stiffness=each.stiffness, **tray))
        else:
            feel = {"texture": each.surface(), "stiffness": each.stiffness, "damping": each.damping}
            centre = (x, 0, z - TILE[2] / 2)
            objects.append(
                Plane(position=(0, 0, z), **feel)
                if alone
                else Box(position=centre, size=TILE, **feel)
            )
    if len(flexes := {each.probe_stiffness for _, each in rendered}) > 1:
        raise InputError(
            "Stimuli that lie side by side share a probe, and so its `probe_stiffness`."
        )
    return Scene(probe=Probe(stiffness=next(iter(flexes), None)), objects=objects, effects=effects)


def scenes(protocol: Protocol) -> Iterator[tuple[str, Scene, float]]:
    """Each standard and listed stimulus, and nine levels of each adaptive range, with its speed."""
    seen = []
    for condition in protocol.conditions:
        speed = (condition.pace and condition.pace.speed) or protocol.speed
        for step in protocol.examples(condition):
            level = f" at {step.level:g}" * bool(step.level or condition.variable)
            names = {"comparison": f"{step.stimulus!r}{level}"}
            names["standard"] = repr(step.other) if step.other else "the standard"
            for shown in _arranged(protocol, condition, step, 1):
                if (shown, speed) not in seen:
                    seen.append((shown, speed))
                    where = f"In {condition.name!r}, {names[shown[0].role]}"
                    yield where, scene_of(protocol, shown), speed


def check(protocol: Protocol, device: Controller, fixed: Profile | None = None) -> Checked:
    """Refuse what the device cannot render as it is asked. `fixed` is the study's profile."""
    profile, refused, warnings = device.profile, [*_changed_meshes(protocol)], list[str]()
    own, protocol = stated(protocol, profile), stated(protocol, fixed or profile)
    if profile.axes != "xyz" or profile.force_unit != "newton":
        raise InputError(
            f"{profile.name} has no three motors rated in newtons, which stimuli need."
        )
    low, high = profile.workspace_min[2], profile.workspace_max[2]
    if not low < protocol.base_height < high:
        raise InputError(
            "`base_height` must lie within the workspace, from ",
            Amount(low, "m"),
            " to ",
            Amount(high, "m"),
            ".",
        )
    peak, scales = device.status().limits.peak_force, list[float]()
    refused += _out_of_reach(protocol, profile, device.status().limits.continuous_force)
    for where, scene, speed in scenes(protocol):
        verdict = device.check(scene, speed=speed, prepare=True)
        problems = *verdict.problems, *_too_strong(scene, device, peak)
        refused += (f"{where}: {each}" for each in problems)
        scales += _scales_needed(scene, device)
        warnings += (f"{where}: {each}" for each in verdict.warnings)
    if scales:
        remedy = f"Give every soil `force_scale = {min(scales):g}`, or less."
        refused.insert(0, f"A soil is too strong. {remedy}")
    if warnings and not protocol.accept_warnings:
        refused += [
            *warnings[:3],
            "To run despite such warnings, and log them, set `accept_warnings = true`.",
        ]
    if refused:
        listed = "\n".join(refused if len(refused) < 9 else [*refused[:6], "...", refused[-1]])
        if fixed and own.plain() != protocol.plain():
            listed += (
                f"\nThe study's first run, on {fixed.name}, fixed its default stiffnesses at "
                f"{fixed.surface_stiffness:g} and {fixed.probe_stiffness:g} N/m. For others, "
                "begin a new study."
            )
        raise InputError(f"{profile.name} cannot render every stimulus as it is asked.\n{listed}")
    return Checked(protocol, device, warnings)


def _changed_meshes(protocol: Protocol) -> Iterator[str]:
    for name, each in protocol.stimuli.items():
        if each.mesh_digest != digest_of(each.scene):
            yield f"A mesh of {name!r} is not the file that the study began with. Restore it."


def _out_of_reach(protocol: Protocol, profile: Profile, continuous: float) -> Iterator[str]:
    width = 2 * min(-profile.workspace_min[0], profile.workspace_max[0])
    for each in protocol.conditions:
        if not (pace := each.pace):
            continue
        room = TILE[0] if each.trial == "side-by-side" else width
        if pace.speed and pace.stroke > room:
            yield f"In {each.name!r}, the paced `stroke` is over the {room:g} m that there is."
        if (pace.force or 0) > continuous:
            yield f"In {each.name!r}, the paced `force` is over a steady {continuous:g} N."


def change(participant: Participant, device: Controller) -> str | None:
    """How the device or its rate differs from that of the last attempt."""
    before = next(reversed(participant.starts), None)
    if not (before and before.profile and before.rate):
        return None
    old, new = _setup(before.profile, before.rate), _setup(device.profile, device.status().rate)
    return None if old == new else f"Earlier trials had {old}. This is {new}."


def _setup(profile: Profile, rate: float) -> str:
    return f"{profile.name}{' (simulated)' * profile.simulated} at {rate:g} Hz"


def _scales_needed(scene: Scene, device: Controller) -> Iterator[float]:
    for each in scene.objects:
        if isinstance(each, Sandbox):
            from hapticd.scene.soil_packing import greatest_scale  # compiled

            if (each.force_scale or 1) > (most := greatest_scale(each, scene, device.profile)):
                yield most


def _too_strong(scene: Scene, device: Controller, peak: float) -> Iterator[str]:
    for each in scene.objects:
        if not isinstance(each, Sandbox) and (texture := each.texture):
            figures, load = texture.intended(), device.profile.load
            friction = (figures.friction_mean or 0) + 3 * (figures.friction_std or 0)
            if (force := load * (1 + friction**2) ** 0.5) > peak:
                yield f"At a load of {load:g} N it takes {force:.2g} N. The limit is {peak:g} N."
