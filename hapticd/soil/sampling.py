"""Sampling a tray of soil: arcs at set depths and speeds, and the fit to them."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any, cast
from uuid import uuid4

import numpy as np

from hapticd.base.errors import Amount, DeviceError, FaultError, InputError
from hapticd.base.library import locate
from hapticd.base.progress import Progress
from hapticd.driver.interface import Bed, Simulator
from hapticd.driver.profile import Profile
from hapticd.loadcell.scales import Scales, named, zeroed
from hapticd.native import Vec
from hapticd.physics.source import Law
from hapticd.runtime.port import Laws
from hapticd.runtime.servo import Servo
from hapticd.runtime.stalls import Saturation
from hapticd.runtime.tasks import Stage, Task, play
from hapticd.scene.cutting import soil_force
from hapticd.scene.measurement import Sensed
from hapticd.scene.soil import GRAVITY, Soil
from hapticd.scene.soil_measurement import Known, SoilConditions, SoilRun
from hapticd.servo.rows import Flag, Rows
from hapticd.soil.fitting import fit_runs
from hapticd.soil.runs import Floats, binned, plateau, rounded
from hapticd.soil.tracker import AIR, CUT, Arc, Tracker, render_arc
from hapticd.textures.sampling.strokes import SAMPLING_RATE

RADIUS = 0.14  # m, the thesis's: the length of the arm's link
CLEARANCE = 0.015  # m, of the air pass over the surface
MARGIN = 0.002  # m, inside the workspace
WALL_GAP = 0.01  # m, from the arc's end to a simulated tray's
SHORTEST = 0.05  # m, of an arc
LONGEST = 60.0  # s, of a pass
PIECES = 8  # of a cut, in which a load cell's force is compared with the motors'
FIRM_SAND = Soil(density=1600.0, friction_deg=38.0)  # what the default depths allow for
LIGHTER = "Cut less deep, or use a narrower blade."


def placed(profile: Profile, conditions: SoilConditions) -> SoilConditions:
    """The conditions with the device's defaults filled in."""
    if profile.axes != "xyz" or profile.force_unit != "newton":
        raise DeviceError(f"{profile.name} cannot sample: that takes three rated force axes.")
    low, high = np.array(profile.workspace_min), np.array(profile.workspace_max)
    size, middle, half = high - low, (low + high) / 2, math.radians(conditions.sweep_deg) / 2
    radius = conditions.radius or round(
        min(RADIUS, 0.45 * size[0] / math.sin(half), 0.9 * size[1] / (1 - math.cos(half))), 3
    )
    x, y = conditions.centre or (middle[0], round(middle[1] - radius * (1 + math.cos(half)) / 2, 4))
    depths = conditions.depths or _default_depths(profile, conditions.width)
    rate = profile.rate if profile.rates else min(SAMPLING_RATE, profile.max_rate)
    return conditions.replace(
        radius=radius, centre=(x, y), depths=depths, rate=conditions.rate or rate
    )


def settled(profile: Profile, conditions: SoilConditions) -> SoilConditions:
    """The conditions placed, and checked against that device."""
    if not profile.simulated and "surface" not in conditions.model_fields_set:
        raise InputError(
            f"{profile.name} is a real device, so the height of its soil is not known. "
            "Touch the levelled soil with the blade's edge, and give that z as `surface`, in m."
        )
    conditions = placed(profile, conditions)
    assert conditions.radius and conditions.centre and conditions.depths
    radius, (x, y), depths = conditions.radius, conditions.centre, conditions.depths
    low, high = np.array(profile.workspace_min), np.array(profile.workspace_max)
    half = math.radians(conditions.sweep_deg) / 2
    reach = radius * math.sin(half)
    for corner in (
        (x - reach, y + radius * math.cos(half), conditions.surface - max(depths)),
        (x + reach, y + radius, conditions.surface + CLEARANCE),
    ):
        if not ((low + MARGIN <= corner) & (corner <= high - MARGIN)).all():
            raise InputError(
                "The arc reaches ",
                Amount(corner, "m"),
                f", at or past the edge of the workspace of {profile.name}, ",
                Amount(profile.workspace_min, "m"),
                " to ",
                Amount(profile.workspace_max, "m"),
                ". Change the radius, centre, sweep, surface or depths.",
            )
    if not SHORTEST <= (length := 2 * half * radius) <= LONGEST * min(conditions.speeds):
        raise InputError(
            "The arc is ",
            Amount(length, "m"),
            " long. It must be at least ",
            Amount(SHORTEST, "m"),
            f", and take at most {LONGEST:g} s. Change the radius, the sweep or the speed.",
        )
    if max(conditions.speeds) > (fastest := 0.8 * profile.limits.driven_speed):
        raise InputError(
            f"{profile.name} may cut at ", Amount(fastest, "m/s"), " at most. Lower the speed."
        )
    return conditions


def cuts_of(conditions: SoilConditions) -> list[tuple[float, float]]:
    """The depth and the speed of each cut."""
    return [(depth, speed) for depth in conditions.depths or () for speed in conditions.speeds]


def planned_arc(
    profile: Profile, conditions: SoilConditions, x: float | None, y: float | None
) -> tuple[SoilConditions, Floats]:
    """The conditions placed, with as much of the centre as is given, and the arc's x and y."""
    usual = placed(profile, conditions).centre or (0.0, 0.0)
    centre = usual[0] if x is None else x, usual[1] if y is None else y
    conditions = placed(profile, conditions.replace(centre=centre))
    angle = np.radians(conditions.sweep_deg) * np.linspace(-0.5, 0.5, 61)
    around = np.column_stack([np.sin(angle), np.cos(angle)])
    return conditions, np.asarray(around * cast(float, conditions.radius) + centre)


def draft_so_far(conditions: SoilConditions, rows: Rows) -> tuple[Floats, Floats]:
    """Of a pass that is still being made: the share of the arc, and the motors' force onward."""
    assert conditions.centre
    angle, onward = _onward(conditions.centre, rows)
    return angle / math.radians(conditions.sweep_deg) + 0.5, onward


def _default_depths(profile: Profile, width: float) -> tuple[float, ...]:
    """Three, down to where a firm sand would take the continuous force."""
    depths = np.linspace(0.001, 0.02, 96)
    force = soil_force(FIRM_SAND, depth=depths, width=width, heap=True)
    deepest = np.interp(profile.limits.continuous_force, np.hypot(force.draft, force.lift), depths)
    return tuple(math.floor(deepest * share * 1e4) / 1e4 for share in (0.4, 0.7, 1.0))


def _laws(profile: Profile, plan: Mapping[str, Any]) -> Laws:
    tracker = Tracker(arc=Arc(**plan, stiffness=profile.probe_stiffness, damping=profile.damping))
    return {uuid4(): Law(render_arc, tracker, tracker.state, self_driven=True)}


def _sample(stage: Stage, conditions: SoilConditions, progress: Progress) -> Soil:
    profile, known = stage.profile, conditions.known
    conditions = settled(profile, conditions)
    cuts = cuts_of(conditions)
    specimen = None
    if profile.simulated or stage.borrow is None:
        conditions = conditions.replace(specimen=conditions.specimen or "dry-sand")
        specimen = Soil.load(locate("soil", str(conditions.specimen), None))
        if known.rake_deg != 90 or known.gravity != GRAVITY:
            raise InputError("The simulated tray has an upright blade and the Earth's gravity.")
    elif len(cuts) > 1:
        raise InputError(
            "A real tray must be levelled between cuts, with the motors off. Give one depth and "
            "one speed at a time, or use `hapticd soil sample`, which waits for you."
        )
    if cell := conditions.load_cell:
        named(cell, stage)
    runs = []
    for index, (depth, speed) in enumerate(cuts):
        plan = {
            "centre": [*(conditions.centre or ()), conditions.surface - depth],
            "radius": conditions.radius,
            "sweep": math.radians(conditions.sweep_deg),
            "speed": speed,
            "hover": conditions.surface + CLEARANCE,
            "weighs": True,  # the plans in earlier recordings lack it
        }
        arc = Arc(**plan)
        level = partial(_level, specimen, conditions, arc, index)
        with stage.servo(cast(float, conditions.rate), level) as servo, ExitStack() as opened:
            scales = opened.enter_context(zeroed(cell, stage, servo)) if cell else None
            stage.load(servo, "soil", plan)
            rows = _follow(servo, depth, partial(progress, "Cutting", index / len(cuts)), scales)
            sensed = _weighed(rows, scales) if scales else None
        runs.append(_run(profile, conditions, arc, rows, sensed))
    progress("Cutting", 1.0)
    return fit_sampled(runs, conditions, profile.name, simulated=specimen is not None)


def fit_sampled(
    runs: list[SoilRun], conditions: SoilConditions, device: str, *, simulated: bool
) -> Soil:
    missed = sum(run.missed_ticks for run in runs)
    notes = [
        f"The forces of cut {n} are from {e.sensor}." for n, e in enumerate(runs, 1) if e.sensor
    ]
    notes = notes or ["The forces are the commanded ones."]
    return fit_runs(
        runs,
        conditions.known,
        method="arc",
        source=conditions.specimen or "a tray",
        simulated=simulated,
        device=device,
        conditions=conditions,
        notes=[f"{missed:,} ticks were missed during the passes."] * bool(missed) + notes,
    )


def refit(soil: Soil, known: Known) -> Soil:
    """A sampled soil's own cuts, fitted again with other properties taken as known."""
    record = soil.measurement
    assert record and record.conditions
    conditions = record.conditions.replace(known=known)
    return fit_sampled([*record.runs], conditions, record.device or "", simulated=record.simulated)


def _level(
    soil: Soil | None, conditions: SoilConditions, arc: Arc, index: int, world: Simulator
) -> None:
    assert soil is not None
    sin, cos = math.sin(arc.sweep / 2), math.cos(arc.sweep / 2)
    wall = arc.centre + Vec(sin, cos, 0.0) * arc.radius + Vec(cos, -sin, 0.0) * WALL_GAP
    seed = conditions.seed * 1000 + index
    world.fill_tray(soil, Bed(conditions.surface, conditions.width, wall, seed))


def _follow(servo: Servo, depth: float, report: partial[None], scales: Scales | None) -> Rows:
    """Run the loaded law to its end. Returns the samples of its two passes."""
    saturation = Saturation()

    def look(rows: Rows, events: Rows) -> None:
        if len(clipped := saturation.of(rows)):
            flags = clipped["flags"][0]
            limit, remedy = next(words for flag, words in _REMEDIES.items() if flags & flag)
            raise DeviceError(
                f"The motors reached their {limit} limit in the cut ",
                Amount(depth, "m"),
                f" deep. {remedy}",
            )
        if scales:
            scales.check()
        report()

    try:
        return play(servo, look)
    except FaultError as fault:
        raise FaultError(
            fault.cause,
            f"{fault.explanation} That was in the cut {depth * 1e3:g} mm deep. If the soil held "
            f"the blade back: {LIGHTER.lower()}",
        ) from None


_REMEDIES = {
    Flag.HEAT: ("heat", f"Let them cool. {LIGHTER}"),
    Flag.PEAK: ("peak force", LIGHTER),
    Flag.SLEW: ("slew", "The blade was probably buzzing or struck a stone: lower the speed."),
}


def _onward(centre: tuple[float, float], rows: Rows) -> tuple[Floats, Floats]:
    """The angle from the arc's middle, and the motors' force along the arc."""
    angle, (fx, fy, _) = np.arctan2(*(rows["position"][:, :2] - centre).T), rows["force"].T
    return angle, fx * np.cos(angle) - fy * np.sin(angle)


def _pass(arc: Arc, rows: Rows) -> Floats:
    """Along the arc: the motors' force onward and downward, and the height."""
    angle, onward = _onward((arc.centre.x, arc.centre.y), rows)
    along = onward, -rows["force"][:, 2], rows["position"][:, 2]
    return np.array([binned(angle, each) for each in along])


def _weighed(rows: Rows, scales: Scales) -> tuple[Floats, Sensed]:
    """Both passes take the same time, so like pieces of them lie at the same place."""
    air, cut = (np.array_split(np.flatnonzero(rows["mark"] == e), PIECES) for e in (AIR, CUT))
    force = rows["force"]
    commanded = [
        force[b].mean(axis=0) - force[a].mean(axis=0) for a, b in zip(air, cut, strict=True)
    ]
    return scales.forces(rows, np.array(commanded), [np.concatenate(air), *cut])


def _run(
    profile: Profile,
    conditions: SoilConditions,
    arc: Arc,
    rows: Rows,
    sensed: tuple[Floats, Sensed] | None,
) -> SoilRun:
    if sensed:
        rows = rows.copy()
        rows["force"] = sensed[0]
    air, cut = (_pass(arc, rows[rows["mark"] == mark]) for mark in (AIR, CUT))
    trace = cut[0] - air[0]
    draft, lift = plateau(trace).mean(), plateau(cut[1] - air[1]).mean()
    # The encoders are on the motors, and the link bends between them and the blade.
    flex = lift / profile.mechanics.link_stiffness[2] if profile.mechanics else 0.0
    depth = conditions.surface - plateau(cut[2]).mean() - flex
    if depth < 1e-4 or draft < max(0.1 * abs(plateau(air[0]).mean()), 1e-3):
        raise DeviceError(
            "The cut ",
            Amount(conditions.surface - arc.centre.z, "m"),
            f" deep met no soil that the device could measure: a draft of {draft:.2g} N, ",
            Amount(depth, "m"),
            " down. Check the surface's height, or change the depth.",
        )
    return SoilRun(
        depth=depth,
        width=conditions.width,
        draft=draft,
        lift=lift,
        speed=arc.speed,
        length=arc.radius * arc.sweep,
        trace=rounded(trace),
        missed_ticks=int(rows["skipped"].sum()),
        sensor=sensed[1] if sensed else None,
    )


TASK = Task(SoilConditions, Soil, _sample, _laws)
