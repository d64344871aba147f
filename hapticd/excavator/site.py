"""A building site, as it is before any digging."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, Strict, ValidationInfo, field_validator

from hapticd.errors import InputError
from hapticd.scene import library
from hapticd.scene.model import Model, Number, Seed
from hapticd.scene.soil import GRAVITY, Gravity, NamedSoil

Floats = NDArray[np.float64]
MAX_CELLS = 2048  # along a side
ACROSS_BUCKET = 15  # cells, unless their size is given


class Site(Model):
    """Its middle is the origin, and the ground there is at z = 0."""

    soil: NamedSoil = Field(default="dry-sand", validate_default=True)
    cells: Annotated[int, Strict(), Field(ge=16, le=MAX_CELLS)] = 256  # along the longer side
    cell: Annotated[Number, Field(ge=0.005, le=1)] | None = None  # m; a fifteenth of the bucket
    heightmap: Path | None = None  # an image, a .npy array or a text matrix; its first row is +y
    relief: Annotated[Number, Field(ge=0, le=1000)] | None = None  # m, from lowest to highest
    seed: Seed = 0  # of generated hills
    gravity: Gravity = GRAVITY
    failure_angle: Literal["exact", "shortcut"] = "exact"
    failure_strain: Annotated[Number, Field(ge=0.002, le=0.5)] = 0.05  # in a triaxial test

    @field_validator("heightmap", mode="before")
    @classmethod
    def _find(cls, file: Any, info: ValidationInfo) -> Any:
        if not isinstance(file, str | Path):
            return file
        try:
            return library.locate("mesh", file, (info.context or {}).get("folder", Path()))
        except InputError as error:
            raise ValueError(str(error)) from None

    def reaching(self, reach: float, bucket_width: float) -> Self:
        """With enough cells for a machine in its middle, unless their number or size was given."""
        if self.cell or "cells" in self.model_fields_set:
            return self
        needed = 32 * math.ceil(2 * reach * ACROSS_BUCKET / bucket_width / 32)
        return self.replace(cells=min(max(self.cells, needed), MAX_CELLS))

    def heights(self) -> Floats:
        """In metres, by rows of rising y."""
        z = self._hills() if self.heightmap is None else self._read(self.heightmap)
        if self.relief is not None and np.ptp(z):
            z = z * (self.relief / np.ptp(z))
        return np.asarray(z - z[len(z) // 2, z.shape[1] // 2])

    def _hills(self) -> Floats:
        """They rise round a level place in the middle."""
        if not self.relief:
            return np.zeros((self.cells, self.cells))
        side = np.linspace(-1, 1, self.cells)
        x, y, z = side, side[:, None], np.zeros((self.cells, self.cells))
        for size, turn, phase in np.random.default_rng(self.seed).random((24, 3)):
            wavenumber = 2 * 8**size
            along = x * np.cos(2 * np.pi * turn) + y * np.sin(2 * np.pi * turn)
            z += np.sin(wavenumber * along + 2 * np.pi * phase) / wavenumber**1.5
        return np.asarray(z * np.sin(np.pi / 2 * np.clip((np.hypot(x, y) - 0.3) / 0.6, 0, 1)) ** 2)

    def _read(self, path: Path) -> Floats:
        from scipy import ndimage

        from hapticd.meshes.heights import IMAGES, read_grid
        from hapticd.meshes.soup import reading

        with reading(path):
            if self.relief is None and path.suffix.lower() in IMAGES:
                raise InputError(
                    "an image has no unit of height. Give the site's `relief` in metres."
                )
            values = read_grid(path)[0][::-1]
            if not (np.abs(values) < 1e5).all():
                raise InputError("it has gaps, or heights of over 100 km. Fill them in.")
        shape = np.maximum(np.round(np.array(values.shape) * self.cells / max(values.shape)), 16)
        return np.asarray(ndimage.zoom(values, shape / values.shape, order=1, mode="nearest"))
