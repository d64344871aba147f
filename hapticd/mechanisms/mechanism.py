"""A mechanism's file. Every place and direction in it is in the world, at the drawn pose."""

import math
import re
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PrivateAttr, StrictBool, model_validator

from hapticd.base import library
from hapticd.base.model import Coordinate, Direction, Model, Number, Point
from hapticd.base.stored import read_model
from hapticd.mechanisms.shapes import AnyShape, Fraction, Length, Paint, Turn
from hapticd.mechanisms.tree import GROUND, Amount, Joint, hang

MAX_BODIES, MAX_JOINTS, MAX_SPRINGS, MAX_SHAPES, MAX_WAYPOINTS = 30, 40, 30, 100, 1000


def _plain(name: str) -> str:
    if not re.fullmatch(r"[^\W\d_][\w-]{0,39}", name):
        raise ValueError("a name is a letter, then up to 39 letters, digits, - and _. Rename it")
    return name


Name = Annotated[str, AfterValidator(_plain)]  # it heads columns of tables
Seconds = Annotated[Number, Field(ge=0, le=3600)]


class Body(Model):
    shapes: Annotated[tuple[AnyShape, ...], Field(max_length=MAX_SHAPES)]
    mass: Annotated[Number, Field(ge=1e-6, le=1e5)] | None = None  # kg
    density: Annotated[Number, Field(ge=0.1, le=1e5)] = 1000.0  # kg/m³
    colour: Paint | None = None

    @model_validator(mode="after")
    def _one_measure(self) -> Self:
        if self.mass and "density" in self.model_fields_set:
            raise ValueError("it has both `mass` and `density`. Remove one")
        return self


class Spring(Model):
    between: tuple[str, str]
    start: Point = Field(alias="from")  # on the first body
    to: Point
    stiffness: Amount  # N/m
    damping: Amount = 0.0  # N s/m
    free_length: Annotated[Number, Field(ge=0, le=100)] | None = None  # else as drawn
    by_hand: StrictBool = False  # whether the hand may set that
    radius: Length = 0.008  # of the coil
    colour: Paint = (0.95, 0.85, 0.2)

    @property
    def length(self) -> float:
        """The free length, until the hand sets another."""
        return math.dist(self.start, self.to) if self.free_length is None else self.free_length


class Floor(Model):
    height: Coordinate = 0.0
    restitution: Fraction = 0.0
    friction: Annotated[Number, Field(ge=0, le=2)] = 0.5


class Hold(Model):
    body: str
    at: Point  # the point that follows the marker, and that a probe holds
    offset: Point = (0, 0, 0)  # where that point goes, in the marker's frame
    attitude: StrictBool = False  # whether the body turns with the marker, from flat on the desk
    along: Direction | None = None  # if only this part of the marker's motion counts
    throw: StrictBool = False  # whether it keeps the marker's velocity on release


class Trail(Model):
    body: str
    at: Point
    seconds: Annotated[Number, Field(gt=0, le=20)] = 3.0
    interval: Annotated[Number, Field(ge=0.005, le=10)] = 0.02  # s between dots
    colour: Paint = (1.0, 0.85, 0.2)


class Waypoint(Model):
    time: Seconds
    at: Point
    turn_deg: Turn = (0, 0, 0)


class Demo(Model):
    seconds: Annotated[Seconds, Field(gt=0)] = 10.0
    hand: Annotated[tuple[Waypoint, ...], Field(max_length=MAX_WAYPOINTS)] = ()
    set_spring: Seconds | None = None
    release: Seconds | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        for index, (early, late) in enumerate(pairwise(self.hand), 2):
            if late.time < early.time + 1e-6:
                raise ValueError(f"`hand[{index}]` is no later than the one before. Reorder them")
        return self


class Mechanism(Model):
    description: Annotated[str, Field(max_length=300)] = ""
    gravity: Point = (0.0, 0.0, -9.81)  # m/s²
    timestep: Annotated[Number, Field(ge=1e-5, le=0.002)] = 0.001  # s
    bounds: tuple[Point, Point] | None = None  # opposite corners of what a view should take in
    bodies: dict[Name, Body] = Field(alias="body", max_length=MAX_BODIES)
    joints: dict[Name, Joint] = Field({}, alias="joint", max_length=MAX_JOINTS)
    springs: dict[Name, Spring] = Field({}, alias="spring", max_length=MAX_SPRINGS)
    floor: Floor | None = None
    hold: Hold | None = None
    trail: Trail | None = None
    demo: Demo = Field(default_factory=lambda: Demo(release=0.0))
    _path: Path = PrivateAttr(Path("mechanism"))

    @classmethod
    def load(cls, name: str | Path) -> Self:
        """Load a mechanism from the library by name, or from a file."""
        mechanism = read_model(cls, path := library.locate("mechanism", name))
        mechanism._path = path
        return mechanism

    @property
    def path(self) -> Path:
        return self._path

    @property
    def name(self) -> str:
        return self._path.stem

    @property
    def names(self) -> tuple[str, ...]:
        """The bodies' names, with the ground first."""
        return (GROUND, *(name for name in self.bodies if name != GROUND))

    def undamped(self) -> Self:
        """A copy with no damping, and a floor that loses nothing."""
        return self.model_copy(
            update={
                "joints": {name: each.replace(damping=0.0) for name, each in self.joints.items()},
                "springs": {name: each.replace(damping=0.0) for name, each in self.springs.items()},
                "floor": self.floor and self.floor.replace(restitution=1.0, friction=0.0),
            }
        )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.names) < 2:
            raise ValueError(f"nothing moves. Add a [body.NAME] other than {GROUND}")
        for kind, named in (("joint", self.joints), ("spring", self.springs)):
            for name, each in named.items():
                for body in each.between:
                    _known(f"{kind}.{name}.between", body, self.names)
                if each.between[0] == each.between[1]:
                    raise ValueError(f"`{kind}.{name}.between` names one body twice. Change one")
        for key, given in (("hold", self.hold), ("trail", self.trail)):
            if given:
                _known(f"{key}.body", given.body, self.names[1:])
        for names in (self.names, self.joints, self.springs):
            seen: dict[str, str] = {}
            for name in names:
                if (other := seen.setdefault(re.sub("[-_]", "", name.lower()), name)) != name:
                    raise ValueError(f"{other!r} and {name!r} are too alike. Rename one")
        if self.demo.set_spring is not None and not any(s.by_hand for s in self.springs.values()):
            raise ValueError("`demo.set_spring` needs a spring with `by_hand = true`")
        hang(self.names, self.joints)
        return self


def _known(place: str, body: str, names: tuple[str, ...]) -> None:
    if body not in names:
        raise ValueError(f"`{place}` names {body!r:.60}. Choose from: {', '.join(names)}")
