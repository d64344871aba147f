"""A device's profile: what it can do, its limits, and the defaults that suit it."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from hapticd.base import library
from hapticd.base.errors import InputError
from hapticd.base.model import Model, NonNegative, Number, Point, Positive, Stiffness
from hapticd.base.stored import read_model

MIN_RATE, MAX_RATE = 1000, 8000
Rate = Annotated[Number, Field(ge=MIN_RATE, le=MAX_RATE)]


class Limits(Model):
    peak_force: Positive  # N
    continuous_force: Positive  # N, the most that the motors can hold indefinitely
    thermal_time: Positive = 30.0  # s, the windings' time constant
    slew: Positive = 1000.0  # N/s
    speed: Positive = 2.0  # m/s, while force is on
    driven_speed: Positive = 0.8  # m/s, while the device moves itself
    following_error: Positive = 0.01  # m, while the device moves itself
    data_age: Positive = 0.05  # s, of the device's newest position
    ramp_time: Positive = 0.25  # s, from zero to full force at every start

    def lowered(self, **lower: float) -> Self:
        """A copy with some limits lowered. Raising one is refused."""
        for name, value in lower.items():
            if name not in LOWERABLE:
                raise InputError(f"{name!r:.40} is not one of the limits: {', '.join(LOWERABLE)}.")
            if getattr(self.replace(**{name: value}), name) > getattr(self, name):
                raise InputError(
                    f"The limit {name} can only be lowered, and {value:g} is above "
                    f"{getattr(self, name):g}."
                )
        return self.replace(**lower)

    def within(self, caps: "Caps") -> Self:
        """The stricter of these limits and `caps`."""
        lower = {n: cap for n, cap in vars(caps).items() if cap and cap < getattr(self, n)}
        return self.replace(**lower) if lower else self


class Caps(Model):
    """The limits that a scene or a client may lower."""

    peak_force: Positive | None = None
    continuous_force: Positive | None = None
    slew: Positive | None = None
    speed: Positive | None = None


LOWERABLE = tuple(Caps.model_fields)


class Mechanics(Model):
    """Each axis as two masses: the motor's, which the encoder reads, and the tip's."""

    motor_mass: Positive  # kg, as felt at the tip
    tip_mass: Positive  # kg
    link_stiffness: tuple[Stiffness, Stiffness, Stiffness]  # N/m, between the two
    link_damping_ratio: NonNegative
    viscous_friction: NonNegative  # N s/m
    coulomb_friction: NonNegative  # N
    delay: Annotated[Number, Field(ge=0, le=0.005)]  # s, from command to force
    link_length: Positive | None = None  # m, of each of a jointed arm's two links
    weight: NonNegative = 0.0  # N, with which the arm leans on the tip at the origin


class Profile(Model):
    name: str  # of this very device: its lock and its direction check are kept under it
    description: str = ""
    simulated: bool = False
    axes: Literal["", "x", "xy", "xyz"] = "xyz"  # those with a motor
    force_unit: Literal["newton", "fraction"] = "newton"  # an unrated device's full scale is 1
    rate: Rate  # Hz, the default
    max_rate: Rate
    rates: tuple[Rate, ...] = ()  # the only ones possible, if the device sets the pace
    firmware_effects: bool = False  # it can run a spring and a damper itself
    resolution: NonNegative  # m, one encoder step
    workspace_min: Point
    workspace_max: Point
    stable_stiffness: Positive  # N/m, the stiffest quiet wall
    stable_rate: Rate | None = None  # Hz, from which that holds; `rate` if not given
    max_damping: NonNegative = 4.0  # N s/m, the most that it renders quietly
    surface_stiffness: Stiffness  # for a scene that gives none
    probe_stiffness: Stiffness  # likewise, and the gain with which a stroke is tracked
    load: Positive = 1.0  # N, with which a stroke presses
    damping: NonNegative = 5.0  # N s/m, with which a stroke is tracked
    link_delay: NonNegative = 0.0  # s that a slow link adds, where there are no `mechanics`
    limits: Limits
    mechanics: Mechanics | None = None  # what a simulated twin is built from
    calibrated: str | None = None  # the date of the measured profile that went into this one
    bandwidth: Positive | None = None  # Hz, flat within 3 dB on every axis that was measured
    coil_band: tuple[Positive, Positive] | None = None  # Hz, of a voice coil that is fitted

    @property
    def slug(self) -> str:
        return library.slug(self.name)

    @property
    def delay(self) -> float:
        return self.mechanics.delay if self.mechanics else self.link_delay

    @property
    def absorbs(self) -> float:
        """The negative damping (N s/m) that the device and a hand are known to make up for.

        A wall rendered a time t late has a damping of minus its stiffness times t.
        """
        return self.stable_stiffness * (self.delay + 0.5 / (self.stable_rate or self.rate))

    def safe_stiffness(self, rate: float) -> float:
        """The stiffest safe wall at a rate, in N/m. It never exceeds `stable_stiffness`."""
        return min(self.stable_stiffness, self.absorbs / (self.delay + 0.5 / rate))

    @classmethod
    def load_file(cls, path: Path) -> Self:
        return read_model(cls, path)
