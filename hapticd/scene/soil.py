"""A soil, and its file."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from hapticd.scene.library import locate
from hapticd.scene.model import Model, Number, explained, read_versioned, write_versioned
from hapticd.scene.soil_measurement import SoilMeasurement

GRAVITY = 9.80665  # m/s²
USUAL_REPOSE = (25.0, 45.0)  # degrees
Gravity = Annotated[Number, Field(ge=1e-6, le=1000)]
Friction = Annotated[Number, Field(ge=0, le=70)]  # degrees
Property = Literal[
    "density", "cohesion", "friction_deg", "tool_friction_deg", "repose_deg", "swell"
]


class Soil(Model):
    description: str = ""
    density: Annotated[Number, Field(ge=10, le=25_000)]  # kg/m³, as it lies
    cohesion: Annotated[Number, Field(ge=0, le=1e7)] = 0.0  # Pa
    friction_deg: Friction
    tool_friction_deg: Friction | None = None
    repose_deg: Annotated[Number, Field(ge=5, le=70)] | None = None  # once it is loose
    swell: Annotated[Number, Field(ge=0, le=1)] = 0.0  # the share by which digging adds to its bulk
    friction_std_deg: Annotated[Number, Field(ge=0, le=10)] = 0.5
    failure_std_deg: Annotated[Number, Field(ge=0, le=10)] = 1.5
    correlation_length: Annotated[Number, Field(ge=1e-4, le=100)] = 0.002  # m, of those two
    sources: dict[Property, str] = Field(default_factory=dict, repr=False)
    estimates: tuple[Property, ...] = ()  # neither measured nor published
    measurement: SoilMeasurement | None = Field(default=None, repr=False)

    @property
    def tool_friction(self) -> float:
        """Degrees. Two thirds of the soil's own is the usual figure for steel."""
        given = self.tool_friction_deg
        return self.friction_deg * 2 / 3 if given is None else given

    @property
    def repose(self) -> float:
        """Degrees. Lumps of even a frictionless clay lie in a heap."""
        return self.repose_deg or sorted([*USUAL_REPOSE, self.friction_deg])[1]

    @classmethod
    def load(cls, name: str | Path) -> Self:
        """A shipped or saved soil by name, or a soil file."""
        path = locate("soil", name)
        with explained(path):
            return cls.model_validate(read_versioned(path))

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        write_versioned(Path(path), self.plain(), overwrite)
