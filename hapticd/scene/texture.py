"""A texture, and its file."""

import io
import math
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Annotated, Any, Literal, Self

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, PrivateAttr, StrictBool

from hapticd.errors import InputError
from hapticd.files import MAX_NPY_HEADER, check_target, writing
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
        with zipfile.ZipFile(file) as archive, warnings.catch_warnings(action="ignore"):
            members = archive.infolist()
            if sum(member.file_size for member in members) > MAX_RAW_BYTES:
                raise ValueError("it unpacks to over 4 GiB")
            columns = {m.filename.removesuffix(".npy"): _array(archive, m) for m in members}
        version = columns["format"].item()
    except Exception as error:  # an array's header is Python source, which can fail in many ways
        raise InputError(f"Cannot read the raw data in {path}: {error}.") from None
    return without_format({**columns, "format": version}, path)


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as stream:
        old = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream, max_header_size=MAX_NPY_HEADER)
        if not 0 <= math.prod(shape) * dtype.itemsize <= member.file_size:
            raise ValueError(f"{member.filename} is not of its stated size")
        stream.seek(0)
        array = npy.read_array(stream, allow_pickle=False)
    if dtype.kind == "U":  # NumPy would make a string of any numbers
        array.astype(dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
    return array
