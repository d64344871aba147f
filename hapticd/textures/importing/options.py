"""The options of an import, which supply what the file does not state."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from hapticd.base.errors import InputError, Parameter
from hapticd.base.model import Model, Number

Role = Literal["t", "x", "y", "z", "fx", "fy", "fz", "cof", "ax", "ay", "az", "speed", "valid"]


def _in_metres(length: float) -> float:
    if length > 1:
        raise ValueError(f"lengths are in metres, so write {length:g} mm as {length / 1000:g}")
    return length


Length = Annotated[Number, Field(ge=1e-12), AfterValidator(_in_metres)]

TABLE = ("units", "columns", "part")
SPECTRUM = ("spectral", "isotropic")
HEIGHTS = ("between", "cutoff", "short_cutoff", "sampling_length", "missing", *SPECTRUM)


class Options(Model):
    units: dict[str, str] | None = None  # by column, over the file's
    columns: dict[Role, str] | None = None  # an empty name leaves the role unfilled
    part: str | None = None  # a step, sheet, variable or channel
    rate: Annotated[Number, Field(ge=1e-6, le=1e9)] | None = None  # Hz, of a log's rows
    speed: Annotated[Number, Field(ge=1e-9, le=100)] | None = None  # m/s, of a log's sliding
    load: Annotated[Number, Field(ge=1e-3, le=100)] | None = None  # N, in a log of acceleration
    up: Literal["x", "y", "z", "-x", "-y", "-z"] | None = None  # a log's axis out of the surface
    tare: tuple[Number, Number, Number] | None = None  # N that a log's fx, fy, fz read in the air
    pitch: tuple[Length, Length] | None = None  # between points, in x and y; or one for both
    height_scale: Annotated[Number, Field(ge=-1, le=1)] | None = None  # m, for a value of 1
    between: tuple[Number, Number] | None = None  # m, a stretch of x
    cutoff: Length | None = None  # longer waves are taken out
    short_cutoff: Length | None = None  # and shorter ones
    sampling_length: Length | None = None  # of a profile, for Rz
    # Stored values that mark missing points; with "none", no other value does.
    missing: Annotated[tuple[Number | Literal["none"], ...], Field(max_length=20)] | None = None
    spectral: bool = False
    isotropic: bool = False

    def only(self, path: Path, kind: str, *allowed: str) -> None:
        """Refuse any option that would have no effect on this kind of file."""
        for name, value in self:
            if name not in allowed and value not in (None, False, {}, ()):
                option = Parameter(name.removesuffix("s"))
                raise InputError(
                    f"{path} is {kind}, to which ", option, " does not apply. Omit it."
                )

    @field_validator("missing", mode="before")
    @classmethod
    def _one_or_more(cls, given: object) -> object:
        return (given,) if isinstance(given, int | float | str) else given

    @field_validator("pitch", mode="before")
    @classmethod
    def _both_ways(cls, given: object) -> object:
        return (given, given) if isinstance(given, int | float) else given
