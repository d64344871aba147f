"""A texture, and its file."""

import io
import math
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, PrivateAttr, StrictBool

from hapticd.errors import InputError
from hapticd.files import check_target, writing
from hapticd.scene.blending import blended
from hapticd.scene.library import locate
from hapticd.scene.measurement import Figures, Measurement
from hapticd.scene.model import (
    FORMAT,
    Number,
    Seed,
    without_format,
)
from hapticd.scene.stored import Stored
from hapticd.scene.vibration import VibrationModel
from hapticd.scene.waves import Ordered, Pattern, Spectrum, sines_of

Columns = Mapping[str, NDArray[Any]]
MAX_RAW_BYTES = 4 << 30
_DAMAGE = (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile, zlib.error)


class _Raw:
    """Where a texture's raw data is. It plays no part in comparing textures."""

    def __init__(self, place: Columns | Path | None = None) -> None:
        self.place = place

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Raw)


class Texture(Stored):
    """Gaussian friction and height, to which ordered relief and vibration may be added.

    These are the values rendered; see `measurement` for data.
    """

    shelf = "texture"

    model: Literal["anchored", "thesis"] = "anchored"
    friction_mean: Annotated[Number, Field(ge=0, le=10)] = 0.0
    friction_std: Annotated[Number, Field(ge=0, le=10)] = 0.0
    height_std: Annotated[Number, Field(ge=0, le=0.005)] = 0.0  # m
    correlation_length: Annotated[Number, Field(ge=1e-9, le=0.1)] = 3e-4  # m
    seed: Seed = 0
    friction: StrictBool = True  # false is the thesis's NO MU
    height: StrictBool = True  # false is its NO Z
    pattern: Pattern | None = None
    spectrum: Spectrum | None = None
    direction_deg: Annotated[Number, Field(ge=-360, le=360)] = 0.0  # of those two, about z
    vibrations: tuple[VibrationModel, ...] = Field(default=(), alias="vibration", max_length=4)
    measurement: Measurement | None = Field(default=None, repr=False)
    _raw: _Raw = PrivateAttr(default_factory=_Raw)

    @classmethod
    def load(cls, name: str | Path | Self) -> Self:
        """A shipped or saved texture by name, or a texture file."""
        if not isinstance(name, str | Path):
            return super().load(name)
        texture = super().load(path := locate(cls.shelf, name))
        if raw_path(path).is_file():
            texture._raw.place = raw_path(path)
        return texture

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the texture, and beside it any raw data as NAME.raw.npz."""
        path = Path(path)
        check_texture_target(path, overwrite)
        if raw := self.raw():
            with writing(raw_path(path), overwrite) as temporary, temporary.open("wb") as file:
                _write_raw(file, raw)
        super().save(path, overwrite=overwrite)
        if not raw:
            raw_path(path).unlink(missing_ok=True)  # it belonged to the texture just replaced

    def intended(self) -> Figures:
        """The four parameters, with the friction and height switches applied."""
        return Figures(
            friction_mean=self.friction_mean * self.friction,
            friction_std=self.friction_std * self.friction,
            height_std=self.height_std * self.height,
            correlation_length=self.correlation_length,
        )

    def ordered(self) -> list[Ordered]:
        """The parts that are made of waves, unless the height is switched off."""
        return [part for part in (self.pattern, self.spectrum) if part and self.height]

    def relief_std(self) -> float:
        """The deviation of the whole relief, in metres."""
        waves = sum(sines_of(part, self.seed, 0.0).variance for part in self.ordered())
        return math.hypot(self.height_std * self.height, math.sqrt(waves))

    def gaussian(self) -> Self:
        """Without its waves and vibrations."""
        return self.replace(pattern=None, spectrum=None, vibrations=())

    def blend(self, other: "Texture", fraction: float) -> "Texture":
        """The texture that lies `fraction` of the way from this one to `other`."""
        return Texture(**blended(self, other, fraction))

    def plain(self) -> dict[str, Any]:
        return {key: value for key, value in super().plain().items() if value != []}

    def raw(self) -> dict[str, NDArray[Any]]:
        """The strokes or the profile behind this texture, by column. Empty if there are none."""
        place = self._raw.place
        return unpack_raw(place, place) if isinstance(place, Path) else dict(place or {})

    def with_raw(self, columns: Columns) -> Self:
        texture = self.replace()
        texture._raw.place = columns
        return texture

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. It keeps the measurement and the raw data."""
        texture = super().replace(**changes)
        texture._raw.place = self._raw.place
        return texture


NamedTexture = Annotated[Texture, BeforeValidator(Texture.named)]  # or its name, or its file


def raw_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}.raw.npz")


def check_texture_target(path: Path, overwrite: bool) -> None:
    check_target(path, overwrite)
    check_target(raw_path(path), overwrite)


def pack_raw(columns: Columns) -> bytes:
    """As an .npz file."""
    _write_raw(file := io.BytesIO(), columns)
    return file.getvalue()


def _write_raw(file: IO[bytes], columns: Columns) -> None:
    arrays: dict[str, Any] = {"format": FORMAT, **columns}
    small = sum(np.asarray(each).nbytes for each in columns.values()) < 32 << 20
    (np.savez_compressed if small else np.savez)(file, **arrays)  # deflating does 20 MB a second


def unpack_raw(file: Path | io.BytesIO, path: object) -> dict[str, NDArray[Any]]:
    try:
        with np.load(file, allow_pickle=False) as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > MAX_RAW_BYTES:
                raise ValueError("it unpacks to over 4 GiB")
            columns = dict(archive)
        return without_format({**columns, "format": columns["format"].item()}, path)
    except _DAMAGE as error:
        raise InputError(f"Cannot read the raw data in {path}: {error}.") from None
