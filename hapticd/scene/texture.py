"""A texture, and its file."""

import io
import math
import warnings
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import IO, Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    StrictBool,
    field_validator,
    model_validator,
)

from hapticd.base.errors import InputError
from hapticd.base.files import check_target, writing
from hapticd.base.library import check_name, locate
from hapticd.base.model import FORMAT, Number, Seed, without_format
from hapticd.base.stored import Stored
from hapticd.scene import blending
from hapticd.scene.feel import Feel
from hapticd.scene.measurement import Figures, Measurement
from hapticd.scene.tap import USUAL_TAP, Tap
from hapticd.scene.vibration import VibrationModel
from hapticd.scene.waves import Ordered, Pattern, Rounded, Spectrum, sines_of

Columns = Mapping[str, NDArray[Any]]
MAX_RAW_BYTES = 4 << 30


class _Raw:
    """Where a texture's raw data is. It plays no part in comparing textures."""

    def __init__(self, place: Columns | Path | None = None) -> None:
        self.place = place

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Raw)


_figures = lru_cache(maxsize=64)(Figures)  # each change of a scene asks four times


class Texture(Stored):
    """Gaussian friction and height, to which ordered relief and vibration may be added.

    These are the values rendered; see `measurement` for data.
    """

    shelf = "texture"

    model: Literal["anchored", "equalised", "thesis"] = "anchored"
    friction_mean: Annotated[Number, Field(ge=0, le=10)] = 0.0
    friction_std: Annotated[Number, Field(ge=0, le=10)] = 0.0
    # Friction across `direction_deg`, over that along it.
    friction_across: Annotated[Number, Field(ge=0.1, le=10)] | None = None
    height_std: Annotated[Number, Field(ge=0, le=0.005)] = 0.0  # m
    correlation_length: Annotated[Number, Field(ge=1e-9, le=0.1)] = 3e-4  # m
    seed: Seed = 0
    friction: StrictBool = True  # false is the thesis's NO MU
    height: StrictBool = True  # false is its NO Z
    pattern: Pattern | None = None
    spectrum: Spectrum | None = None
    direction_deg: Annotated[Number, Field(ge=-360, le=360)] = 0.0  # about z
    vibrations: tuple[VibrationModel, ...] = Field(default=(), alias="vibration", max_length=4)
    tap: Tap | None = None  # with none, the model "equalised" gives a hand the default
    feel: Feel | None = Field(default=None, repr=False)  # for the model "equalised"
    measurement: Measurement | None = Field(default=None, repr=False)
    _raw: _Raw = PrivateAttr(default_factory=_Raw)

    @field_validator("tap", mode="before")
    @classmethod
    def _tap_may_be_a_switch(cls, tap: Any) -> Any:
        return (Tap() if tap else Tap(gain=0.0)) if isinstance(tap, bool) else tap

    @model_validator(mode="after")
    def _the_thesis_has_one_friction(self) -> Self:
        if self.model == "thesis" and self.directed:
            raise ValueError('the model "thesis" has no `friction_across`. Remove one of the two')
        return self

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
        return _figures(
            friction_mean=self.friction_mean * self.friction,
            friction_std=self.friction_std * self.friction,
            height_std=self.height_std * self.height,
            correlation_length=self.correlation_length,
        )

    def ordered(self, radius: float = 0.0) -> list[Ordered]:
        """The pattern and spectrum that are rendered: none if `height` is off.

        The pattern is as a ball of that radius feels it.
        """
        rounded = Rounded(pattern=self.pattern, radius=radius) if self.pattern and radius else None
        return [part for part in (rounded or self.pattern, self.spectrum) if part and self.height]

    def tapped(self, held: bool = True) -> Tap | None:
        """The tap that is rendered, if any. `held` says that a hand holds the stylus."""
        tap = self.tap or (USUAL_TAP if held and self.model == "equalised" else None)
        return tap if tap and tap.gain else None

    @property
    def directed(self) -> bool:
        """Whether its friction depends on direction."""
        return self.friction_across not in (None, 1.0)

    @property
    def shakes(self) -> bool:
        """Whether a hand gets its `feel`."""
        return self.model == "equalised" and self.feel is not None

    @property
    def stretch(self) -> float:
        """How much coarser it is than its feel. It feels the same at that much more speed."""
        own = self.feel and self.feel.correlation_length
        return self.correlation_length / own if own else 1.0

    def driven_by(self, device: str) -> Self:
        """The texture as that device renders it with no hand on the stylus."""
        if not (self.shakes and self.feel and self.feel.device == device):
            return self
        friction, height = self.feel.driven
        scaled = {
            "friction_std": self.friction_std * friction,
            "height_std": self.height_std * height,
        }
        return self.replace(feel=None, **scaled)

    def relief_std(self) -> float:
        """The deviation of the whole relief, in metres."""
        waves = sum(sines_of(part, self.seed, 0.0).variance for part in self.ordered())
        return math.hypot(self.height_std * self.height, math.sqrt(waves))

    def gaussian(self) -> Self:
        """A copy without the waves and vibrations."""
        return self.replace(pattern=None, spectrum=None, vibrations=())

    def blend(self, other: "Texture", fraction: float) -> "Texture":
        """The texture that lies `fraction` of the way from this one to `other`.

        It keeps this one's seed, so that every step of a scale has the same layout.
        """
        if not 0 <= fraction <= 1:
            raise InputError(f"The fraction is {fraction:g}. Give one from 0 to 1.")
        if (self.model == "thesis") != (other.model == "thesis"):
            raise InputError(
                f"One texture's model is {self.model} and the other's {other.model}. Choose one."
            )
        shares = ((self, 1 - fraction), (other, fraction))
        start = (self if self.ordered() or self.directed else other).direction_deg
        end = (other if other.ordered() or other.directed else self).direction_deg
        turn = (end - start + 90) % 180 - 90  # a half turn changes nothing that can be felt
        first, second = (each.pattern if each.height else None for each in (self, other))
        keys = blending.numbers(self.intended().plain(), other.intended().plain(), fraction)
        feel = blending.feel(self._felt(), other._felt(), fraction, keys)
        for (each, share), rest in zip(shares, (other, self), strict=True):
            if share and not (rest.shakes or rest.friction_std or rest.height_std):
                feel = feel or each._felt()  # toward a bare pattern, it fades with its keys
        across = math.prod((each.friction_across or 1.0) ** share for each, share in shares)
        taps = self.tapped(), other.tapped()
        return Texture(
            **keys,
            friction_across=None if across == 1 else min(max(across, 0.1), 10.0),
            tap=self.tap if self.tap == other.tap else blending.tap(*taps, fraction),
            feel=feel,
            measurement=blending.measurement(self.measurement, other.measurement, fraction),
            model="equalised" if feel else self.model if self.model == other.model else "anchored",
            seed=self.seed,
            pattern=blending.pattern(first, second, fraction),
            spectrum=blending.spectrum([(each.spectrum, n) for each, n in shares if each.height]),
            direction_deg=math.remainder(start + turn * fraction, 360),
            vibrations=[
                model.replace(mass=model.mass * math.sqrt(share))
                for each, share in shares
                for model in each.vibrations
                if share
            ],
        )

    def _felt(self) -> Feel | None:
        if not (self.shakes and self.feel):
            return None
        return self.feel.scaled(self.friction_std * self.friction, self.height_std * self.height)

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
    check_name(path)
    check_target(path, overwrite)
    check_target(raw_path(path), overwrite)


def pack_raw(columns: Columns) -> bytes:
    """The bytes of an .npz file that holds these columns."""
    _write_raw(file := io.BytesIO(), columns)
    return file.getvalue()


def _write_raw(file: IO[bytes], columns: Columns) -> None:
    arrays: dict[str, Any] = {"format": FORMAT, **columns}
    small = sum(np.asarray(each).nbytes for each in columns.values()) < 32 << 20
    (np.savez_compressed if small else np.savez)(file, **arrays)  # deflating does 20 MB a second


def unpack_raw(file: Path | io.BytesIO, path: object) -> dict[str, NDArray[Any]]:
    """The columns in an .npz file. Messages call the file `path`."""
    try:
        with (
            # Given a path, NumPy would leave a damaged archive open.
            file.open("rb") if isinstance(file, Path) else file as stream,
            np.load(stream, allow_pickle=False) as archive,
            warnings.catch_warnings(action="ignore"),
        ):
            if sum(member.file_size for member in archive.zip.infolist()) > MAX_RAW_BYTES:
                raise ValueError("it unpacks to over 4 GiB")
            columns = dict(archive)
        version = columns["format"].item()
    except Exception as error:  # an array's header is Python source, which can fail in many ways
        raise InputError(f"Cannot read the raw data in {path}: {error}.") from None
    return without_format({**columns, "format": version}, path)
