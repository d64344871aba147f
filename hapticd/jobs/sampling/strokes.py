"""Running the strokes on a servo, and what they record."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self, cast
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from hapticd.errors import DeviceError, InputError
from hapticd.jobs.sampling.course import Course
from hapticd.jobs.sampling.statistics import Trace
from hapticd.jobs.sampling.stroker import CLEARANCE, RUN_UP, Motion, Plan, Stroker, render_strokes
from hapticd.native import Vec
from hapticd.physics.source import Event, Law
from hapticd.progress import Progress, silent
from hapticd.rows import Flag, Rows
from hapticd.scene.measurement import Conditions
from hapticd.scene.packing import pack
from hapticd.scene.profile import Profile
from hapticd.scene.program import Program
from hapticd.scene.scene import Scene
from hapticd.scene.solids import Plane
from hapticd.scene.texture import Texture
from hapticd.servo.driver import twin_of
from hapticd.servo.safety import CLIPPED
from hapticd.servo.servo import Servo
from hapticd.servo.stage import play

SAMPLING_RATE = 5000.0
SEARCH_DEPTH = 0.015  # m below the base height, at which the approach gives up
SHORTEST_STEADY = 0.05  # s of a stroke that must be left after trimming


@dataclass(frozen=True)
class Setup:
    """Conditions with the device's defaults filled in, and checked against that device."""

    profile: Profile
    conditions: Conditions
    rate: float
    load: float
    damping: float

    @classmethod
    def of(cls, profile: Profile, conditions: Conditions) -> Self:
        rate = conditions.rate or (
            profile.rate if profile.rates else min(SAMPLING_RATE, profile.max_rate)
        )
        load = conditions.load or profile.load
        damping = profile.damping if conditions.damping is None else conditions.damping
        filled = conditions.replace(rate=rate, load=load, damping=damping)
        setup = cls(profile, filled, rate, load, damping)
        setup._check()
        return setup

    def replace(self, **changes: Any) -> "Setup":
        return Setup.of(self.profile, self.conditions.replace(**changes))

    def with_strong_motors(self) -> "Setup":
        """For a twin, which may be asked for more than the device could give."""
        limits = self.profile.limits.replace(peak_force=1e3, continuous_force=1e3, slew=1e9)
        return Setup.of(self.profile.replace(limits=limits), self.conditions)

    @property
    def course(self) -> Course:
        return Course(self.conditions, self.load, self.profile.probe_stiffness)

    @property
    def length(self) -> float:
        return self.course.length

    def laws(self) -> dict[Hashable, Law]:
        """The controller, under a key that nothing else has: it always starts afresh."""
        stroker = Stroker(plan=self.plan())
        return {uuid4(): Law(render_strokes, stroker, stroker.state, self_driven=True)}

    def plan(self) -> Plan:
        conditions, sideways = self.conditions, self.course.sideways
        return Plan(
            start=Vec(*conditions.start, 0.0) - sideways * ((conditions.strokes - 1) / 2),
            direction=self.course.direction,
            length=self.length,
            sideways=sideways,
            lines=conditions.strokes,
            speed=conditions.speed,
            load=self.load,
            stiffness=self.profile.probe_stiffness,
            damping=self.damping,
            travel_damping=self.profile.damping,
            floor=max(conditions.base_height - SEARCH_DEPTH, self.profile.workspace_min[2] + 1e-3),
        )

    def _check(self) -> None:
        profile, conditions = self.profile, self.conditions
        if profile.axes != "xyz" or profile.force_unit != "newton":
            raise DeviceError(f"{profile.name} cannot sample: that takes three rated force axes.")
        if self.load > profile.limits.continuous_force:
            raise InputError(
                f"A load of {self.load:g} N would saturate {profile.name}, which can hold "
                f"{profile.limits.continuous_force:g} N, friction included. Lower the load."
            )
        if profile.mechanics and self.load < 3 * profile.mechanics.coulomb_friction:
            raise InputError(
                f"A load of {self.load:g} N is lost in the friction of {profile.name}. "
                f"Press with at least {3 * profile.mechanics.coulomb_friction:.2g} N."
            )
        settled, ends = self.course.steady
        if ends - settled < SHORTEST_STEADY:
            least = (settled + SHORTEST_STEADY) * conditions.speed
            raise InputError(
                f"The stroke is {self.length:.3g} m long, and at this speed it takes "
                f"{least:.3g} m to settle and measure. Lengthen it, or lower the speed."
            )
        if (samples := (ends + RUN_UP) * self.rate) > conditions.max_samples:
            raise InputError(
                f"A stroke would take {samples:,.0f} samples, and max_samples is "
                f"{conditions.max_samples:,}. Raise that, or stroke faster."
            )
        if samples * conditions.strokes > 3e6:
            raise InputError("The strokes would take over 3 million samples. Make fewer.")
        self._check_workspace()

    def _check_workspace(self) -> None:
        plan, low, high = self.plan(), self.profile.workspace_min, self.profile.workspace_max
        first = plan.start + Vec(0.0, 0.0, self.conditions.base_height)
        for start in (first, first + plan.sideways * (plan.lines - 1)):
            for corner in (start, start + plan.direction * plan.length):
                if not all(a < c < b for a, c, b in zip(low, corner, high, strict=True)):
                    raise InputError(
                        f"The strokes reach ({', '.join(f'{c:.3g}' for c in corner)}) m, outside "
                        f"the workspace of {self.profile.name}, {low} to {high} m. Change the "
                        "start, end, spacing or base height."
                    )


@dataclass(frozen=True)
class Strokes:
    setup: Setup
    lines: list[Rows]
    air: Rows

    def steady(self, rows: Rows) -> Rows:
        return self.setup.course.trimmed(rows)

    def drag(self, rows: Rows) -> NDArray[np.float64]:
        return self.setup.course.drag(rows)

    def traces(self) -> list[Trace]:
        return self.setup.course.traces(self.lines, self.air)

    def columns(self) -> dict[str, NDArray[Any]]:
        """Every sample, untrimmed. Forces are the commanded ones; stroke -1 is the air stroke."""
        rows = np.concatenate([*self.lines, self.air])
        # Time to 1 µs and force to 0.1 mN, in binary steps, which halves the file.
        time, force = (
            np.round(rows["time"] * 2**20) / 2**20,
            np.round(rows["drive"] * 2**13) / 2**13,
        )
        values = np.hstack([rows["position"], force]).astype(np.float32).T
        named = dict(zip(("x", "y", "z", "fx", "fy", "fz"), values, strict=True))
        return {"stroke": rows["mark"].astype(np.int16), "t": time, **named}


def run_strokes(
    servo: Servo,
    setup: Setup,
    virtual: Texture | None = None,
    *,
    confirmed: bool = False,
    progress: Progress = silent,
) -> Strokes:
    """Stroke whatever lies under the probe, or else a rendered texture."""
    plane = Plane(position=(0.0, 0.0, setup.conditions.base_height), texture=virtual)
    scene = Scene(objects=(plane,) if virtual else ())
    program = Program(scene=scene, limits=setup.profile.limits, strokes=setup.conditions)
    laws = {**pack(scene, setup.profile), **setup.laws()}
    motion = cast(Motion, [*laws.values()][-1].state)
    port = servo.ports[0]
    servo.pause(0.0)
    if port.channel.probe.position.z < setup.conditions.base_height + CLEARANCE:
        raise DeviceError(
            f"The probe is at z = {port.channel.probe.position.z:.3f} m, which is not above the "
            f"base height of {setup.conditions.base_height:g} m. Lift it, or lower the base height."
        )
    servo.load(laws, limits=program.limits, confirmed=confirmed, description=program)

    def look(rows: Rows, events: Rows) -> None:
        if (rows["flags"] & CLIPPED).any():
            raise _saturated(setup, rows)
        if (lost := events[events["event"] == Event.NO_SURFACE]).size:
            raise DeviceError(
                f"No contact: the probe went down to z = {lost['value'][0]:.3f} m and met "
                "nothing. Lay the specimen under the stroke, or change the base height."
            )
        progress("Stroking", min(motion.line / (setup.conditions.strokes + 1), 1.0))

    rows = play(servo, look)
    *lines, air = np.split(rows, np.flatnonzero(np.diff(rows["mark"])) + 1)
    return Strokes(setup, lines, air)


def simulate_strokes(
    setup: Setup,
    specimen: str | None = None,
    virtual: Texture | None = None,
    progress: Progress = silent,
) -> Strokes:
    """The strokes in virtual time, on a twin of the device."""
    twin = twin_of(setup.profile)
    twin.release(specimen, setup.conditions)
    return run_strokes(Servo([twin], setup.rate), setup, virtual, progress=progress)


def _saturated(setup: Setup, rows: Rows) -> DeviceError:
    first = rows[(rows["flags"] & CLIPPED) != 0][0]
    limit, remedy = next(words for flag, words in _REMEDIES.items() if first["flags"] & flag)
    return DeviceError(
        f"The motors saturated in stroke {first['mark']}, at their {limit} limit, so the load was "
        f"not the {setup.load:g} N that was set. {remedy}"
    )


_REMEDIES = {
    Flag.HEAT: ("heat", "Lower the load, or let them cool."),
    Flag.PEAK: ("peak force", "Lower the load, or use a rounder tip that does not jam."),
    Flag.SLEW: ("slew", "The probe was probably buzzing: lower the damping or the speed."),
}
