"""A machine, and its file.

Each link has a frame whose x runs from its own pin to the next, and whose z is up when x is out.
A joint's angle grows as its link turns up or out.
"""

import math
from typing import Annotated, Self

from pydantic import Field, Strict, model_validator

from hapticd.errors import InputError
from hapticd.excavator.linkage import sweeps
from hapticd.scene.model import Model, Number
from hapticd.scene.stored import Stored

Length = Annotated[Number, Field(ge=0.005, le=50)]  # m
Offset = Annotated[Number, Field(ge=-50, le=50)]
Pin = tuple[Offset, Offset]  # x and z
Mass = Annotated[Number, Field(ge=0, le=2e6)]  # kg
Flow = Annotated[Number, Field(ge=1e-9, le=0.5)]  # m³/s

# A bucket's side view, in tip radii: the edge, the heel, the end of the second plate, the top.
OUTLINE = (1 + 0j, 0.668 + 0.474j, 0.24 + 0.58j, -0.03 + 0.3j, 0j)


class Bucket(Model):
    length: Length  # from the pin to the tip
    width: Length
    capacity: Annotated[Number, Field(gt=0, le=100)]  # m³, heaped
    edge: Length | None = None  # its thickness with the teeth; a thirtieth of the length

    @property
    def thickness(self) -> float:
        return self.edge or self.length / 30


class Cylinder(Model):
    bore: Length
    rod: Length
    stroke: Length
    closed: Length  # from pin to pin
    count: Annotated[int, Strict(), Field(ge=1, le=4)] = 1
    flow: Flow  # through the open valve
    foot: Pin  # on the link before; the boom's is measured from the boom's own foot

    @model_validator(mode="after")
    def _the_rod_fits(self) -> Self:
        if self.rod >= self.bore:
            raise ValueError("`rod` must be thinner than `bore`")
        return self

    def areas(self) -> tuple[float, float]:
        """Pushing, and pulling."""
        quarter = self.count * math.pi / 4
        return quarter * self.bore**2, quarter * (self.bore**2 - self.rod**2)


class Link(Model):
    length: Length
    mass: Mass
    cylinder: Cylinder
    ear: Pin  # where the cylinder's rod holds it


class Boom(Link):
    foot: Pin  # from the swing axis, at the ground


class Linkage(Bucket):
    """The cylinder turns a rocker on the stick, and a coupler joins that to the bucket's ear."""

    mass: Mass
    cylinder: Cylinder
    ear: Pin
    pivot: Pin  # of the rocker, on the stick
    rocker: Length
    coupler: Length


class Swing(Model):
    speed_deg: Annotated[Number, Field(ge=1e-3, le=360)]  # a second
    torque: Annotated[Number, Field(ge=1e-3, le=1e8)]  # N m
    tail: Length  # the radius of the counterweight


class Tracks(Model):
    gauge: Length
    length: Length
    width: Length  # of a shoe
    speed: Annotated[Number, Field(gt=0, le=10)]  # m/s


class Machine(Stored):
    shelf = "machine"

    description: str = ""
    mass: Annotated[Number, Field(ge=1e-3, le=2e6)]
    pressure: Annotated[Number, Field(ge=1e5, le=1e8)]  # Pa, of the relief valves
    flow: Flow  # of the pumps together
    tracks: Tracks
    swing: Swing
    boom: Boom
    stick: Link
    bucket: Linkage

    @model_validator(mode="after")
    def _it_can_be_assembled(self) -> Self:
        try:
            sweeps(self)
        except InputError as error:
            raise ValueError(str(error)) from None
        return self

    @property
    def links(self) -> tuple[Link | Linkage, ...]:
        return self.boom, self.stick, self.bucket
