"""Running the strokes on a servo, and what they record."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from hapticd.base.errors import Amount, DeviceError, InputError, Parameter
from hapticd.base.progress import Progress, silent
from hapticd.driver.interface import Accelerometer, HeightGrid, twin_of
from hapticd.driver.profile import Limits, Profile
from hapticd.native import Span, Vec
from hapticd.physics.source import Event, Law
from hapticd.runtime.servo import Servo
from hapticd.runtime.stalls import Saturation
from hapticd.runtime.tasks import play
from hapticd.scene.measurement import Conditions, Sensed
from hapticd.scene.packing import pack
from hapticd.scene.program import Program
from hapticd.scene.scene import Scene
from hapticd.scene.solids import Plane
from hapticd.scene.stability import judge
from hapticd.scene.texture import Texture
from hapticd.servo.rows import Flag, Rows
from hapticd.textures.sampling.course import Course
from hapticd.textures.sampling.legs import SENSED, Leg, passes_of, slope_of, traces_in
from hapticd.textures.sampling.specimens import SIMULATED, laid
from hapticd.textures.sampling.statistics import Trace
from hapticd.textures.sampling.stroker import (
    CLEARANCE,
    RUN_UP,
    Motion,
    Plan,
    Stroker,
    render_strokes,
)

SAMPLING_RATE = 5000.0
SEARCH_DEPTH = 0.015  # m below the base height, at which the approach gives up
SHORTEST_STEADY = 0.05  # s of a stroke that must be left after trimming
SLOW, FAST = 0.02, 0.11  # m/s, the other speeds of a sampling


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

    @classmethod
    def anew(cls, profile: Profile, conditions: Conditions) -> Self:
        """For a new sampling, which goes both ways and at other speeds and loads by default."""
        model = conditions.model or ("equalised" if profile.mechanics else "anchored")
        if model == "equalised" and not profile.mechanics:
            raise InputError(
                f"The equalised model needs the [mechanics] of {profile.name}. `hapticd sysid run` "
                "and `hapticd sysid friction` measure them."
            )
        both_ways = conditions.both_ways is not False
        setup = cls.of(profile, conditions.replace(both_ways=both_ways, model=model))
        if conditions.also is not None or model == "anchored":
            return setup
        lighter = 0.6 * setup.load
        other = lighter if lighter >= setup.least_load else 1.4 * setup.load
        also: tuple[tuple[float, float], ...] = ()
        for each in ((SLOW, setup.load), (FAST, setup.load), (conditions.speed, other)):
            with suppress(InputError):  # a short stroke has no room for speed
                also = setup.replace(also=(*also, each)).conditions.also or ()
        return cls.of(profile, setup.conditions.replace(also=also))

    def replace(self, **changes: Any) -> "Setup":
        return Setup.of(self.profile, self.conditions.replace(**changes))

    def unplaced(self, slope: Sequence[float]) -> "Setup":
        """For a twin, whose specimen lies as the real one was found to."""
        tilt = tuple(np.degrees(np.arctan(slope)).clip(-10, 10).tolist())
        return self.replace(**dict.fromkeys(SIMULATED) | {"tilt_deg": tilt})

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

    @property
    def least_load(self) -> float:
        return 2.5 * self.profile.mechanics.coulomb_friction if self.profile.mechanics else 0.0

    def laws(self) -> dict[Hashable, Law]:
        """The controller, under a key that nothing else has: it always starts afresh."""
        plans = [self._plan(leg) for leg in self.course.legs()]
        if self.conditions.both_ways is not None:
            plans.insert(0, self._plan(self.course.legs()[0]))
            plans[0].lines = 0
        stroker = Stroker(plans=Span.of(plans))
        return {uuid4(): Law(render_strokes, stroker, stroker.state, self_driven=True)}

    def _plan(self, leg: Course) -> Plan:
        conditions, mechanics = leg.conditions, self.profile.mechanics
        friction = mechanics.coulomb_friction if mechanics else leg.load / 4
        shaken = conditions.both_ways is not None
        return Plan(
            start=Vec(*conditions.start, 0.0) - leg.sideways * ((conditions.strokes - 1) / 2),
            direction=leg.direction,
            length=leg.length,
            sideways=leg.sideways,
            lines=conditions.strokes,
            speed=conditions.speed,
            load=leg.load,
            stiffness=self.profile.probe_stiffness,
            damping=self.damping,
            travel_damping=self.profile.damping,
            floor=max(conditions.base_height - SEARCH_DEPTH, self.profile.workspace_min[2] + 1e-3),
            dither=1.5 * friction * shaken,
            hum=1.2 * friction * (shaken and mechanics is not None),
        )

    def refuse_unsafe(self, virtual: Texture | None, rated: Limits) -> None:
        """For a real device. A simulated one may show what goes wrong."""
        scene = (
            Scene.of(virtual.driven_by(self.profile.name).replace(feel=None))
            if virtual
            else Scene()
        )
        verdict = judge(scene, self.profile, self.rate, rated=rated)
        if verdict.problems:
            raise InputError(f"The texture cannot be stroked. {' '.join(verdict.problems)}")
        if self.damping > (most := max(self.profile.max_damping, self.profile.damping)):
            raise InputError(
                f"The damping is {self.damping:g} N s/m, and {self.profile.name} buzzes above "
                f"{most:g} N s/m."
            )

    def _check(self) -> None:
        profile = self.profile
        if profile.axes != "xyz" or profile.force_unit != "newton":
            raise DeviceError(f"{profile.name} cannot sample: that takes three rated force axes.")
        if sum(self._check_leg(leg) for leg in self.course.legs()) > 3e6:
            raise InputError("The strokes would take over 3 million samples. Make fewer.")
        self._check_workspace()

    def _check_leg(self, leg: Course) -> float:
        """Returns how many samples it takes."""
        profile, conditions = self.profile, leg.conditions
        if leg.load > profile.limits.continuous_force:
            raise InputError(
                f"A load of {leg.load:g} N would saturate {profile.name}, which can hold "
                f"{profile.limits.continuous_force:g} N, friction included. Lower the load."
            )
        if leg.load < self.least_load:
            raise InputError(
                f"A load of {leg.load:g} N is lost in the friction of {profile.name}. "
                f"Press with at least {self.least_load:.2g} N."
            )
        settled, ends = leg.steady
        if ends - settled < SHORTEST_STEADY:
            raise InputError(
                "The stroke is ",
                Amount(leg.length, "m"),
                " long, and at this speed it takes ",
                Amount((settled + SHORTEST_STEADY) * conditions.speed, "m"),
                " to settle and measure. Lengthen it, or lower the speed.",
            )
        if (samples := (ends + RUN_UP) * self.rate) > conditions.max_samples:
            raise InputError(
                f"A stroke would take {samples:,.0f} samples, and ",
                Parameter("max_samples"),
                f" is {conditions.max_samples:,}. Raise that, or stroke faster.",
            )
        return samples * conditions.strokes

    def _check_workspace(self) -> None:
        plan, low, high = (
            self._plan(self.course),
            self.profile.workspace_min,
            self.profile.workspace_max,
        )
        first = plan.start + Vec(0.0, 0.0, self.conditions.base_height)
        for start in (first, first + plan.sideways * (plan.lines - 1)):
            for corner in (start, start + plan.direction * plan.length):
                if not all(a < c < b for a, c, b in zip(low, corner, high, strict=True)):
                    raise InputError(
                        "The strokes reach ",
                        Amount(tuple(corner), "m"),
                        f", outside the workspace of {self.profile.name}, ",
                        Amount(low, "m"),
                        " to ",
                        Amount(high, "m"),
                        ". Change the start, end, spacing or base height.",
                    )


@dataclass(frozen=True)
class Strokes:
    setup: Setup
    rows: Rows  # of every stroke, untrimmed
    jolts: NDArray[np.void] | None = None  # the accelerometer's
    sensor: Sensed | None = None  # under the specimen. The rows then have its force too.

    @cached_property
    def passes(self) -> list[list[Leg]]:
        return passes_of(self.setup.course, self.rows)

    @property
    def slope(self) -> list[float]:
        return list(slope_of(self.passes[0]))

    def traces(self) -> list[Trace]:
        """At the main speed and load."""
        return traces_in(self.passes[0])

    def columns(self) -> dict[str, NDArray[Any]]:
        """Every sample. Air strokes have negative numbers. `f` is commanded, and `s` is sensed."""
        rows = self.rows
        # Time to 1 µs, position to 1 µm and force to 1 mN, in binary steps, which halves the file.
        time, position, force = (
            np.round(rows[name] * 2**bits) / 2**bits
            for name, bits in (("time", 20), ("position", 20), ("drive", 10))
        )
        values = np.hstack([position, force]).astype(np.float32).T
        named = dict(zip(("x", "y", "z", "fx", "fy", "fz"), values, strict=True))
        if self.sensor:
            sensed = (np.round(rows[SENSED] * 2**10) / 2**10).astype(np.float32).T
            named |= zip(("sx", "sy", "sz"), sensed, strict=True)
        return {"stroke": rows["mark"].astype(np.int16), "t": time, **named}


def run_strokes(
    servo: Servo,
    setup: Setup,
    virtual: Texture | None = None,
    *,
    confirmed: bool = False,
    accelerometer: Accelerometer | None = None,
    progress: Progress = silent,
) -> Strokes:
    """Stroke whatever lies under the probe, or else a rendered texture."""
    plane = Plane(position=(0.0, 0.0, setup.conditions.base_height), texture=virtual)
    scene = Scene(objects=(plane,) if virtual else ())
    program = Program(scene=scene, limits=setup.profile.limits, strokes=setup.conditions)
    laws = {**pack(scene, setup.profile, held=False), **setup.laws()}
    motion = cast(Motion, [*laws.values()][-1].state)
    port = servo.port
    servo.pause(0.0)
    if port.channel.probe.position.z < setup.conditions.base_height + CLEARANCE:
        raise DeviceError(
            "The probe is at z = ",
            Amount(port.channel.probe.position.z, "m"),
            ", which is not above the base height of ",
            Amount(setup.conditions.base_height, "m"),
            ". Lift it, or lower the base height.",
        )
    servo.load(laws, limits=program.limits, confirmed=confirmed, description=program)

    def look(rows: Rows, events: Rows) -> None:
        if len(clipped := saturation.of(rows)):
            raise _saturated(setup, clipped[0])
        if (lost := events[events["event"] == Event.NO_SURFACE]).size:
            raise DeviceError(
                "No contact: the probe went down to z = ",
                Amount(float(lost["value"][0]), "m"),
                " and met nothing. Lay the specimen under the stroke, or change the base height.",
            )
        if accelerometer:
            jolts.append(accelerometer.read())
        progress("Stroking", min((motion.before + motion.line) / (lines + 1), 1.0))

    lines = sum(leg.conditions.strokes for leg in setup.course.legs())
    jolts: list[NDArray[np.void]] = []
    saturation = Saturation()
    rows = play(servo, look)
    if accelerometer and accelerometer.dropped:
        raise DeviceError(f"The accelerometer lost {accelerometer.dropped} samples. Try again.")
    return Strokes(setup, rows, np.concatenate(jolts) if jolts else None)


def simulate_strokes(
    setup: Setup,
    specimen: str | HeightGrid | None = None,
    virtual: Texture | None = None,
    progress: Progress = silent,
) -> Strokes:
    """The strokes in virtual time, on a twin of the device."""
    twin = twin_of(setup.profile)
    twin.release(laid(specimen, setup.conditions))
    sensor = (
        twin.accelerometer(0.0, setup.conditions.seed) if setup.conditions.accelerometer else None
    )
    servo = Servo(twin, setup.rate)
    return run_strokes(servo, setup, virtual, accelerometer=sensor, progress=progress)


def _saturated(setup: Setup, first: np.void) -> DeviceError:
    limit, remedy = next(words for flag, words in _REMEDIES.items() if first["flags"] & flag)
    return DeviceError(
        f"The motors saturated in stroke {abs(first['mark'])}, at their {limit} limit, so the load "
        f"was not the {setup.load:g} N that was set. {remedy}"
    )


_REMEDIES = {
    Flag.HEAT: ("heat", "Lower the load, or let them cool."),
    Flag.PEAK: ("peak force", "Lower the load, or use a rounder tip that does not jam."),
    Flag.SLEW: ("slew", "The probe was probably buzzing: lower the damping or the speed."),
}
