"""A height map as a closed solid."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hapticd.base.errors import InputError
from hapticd.meshes.marks import usual_marks
from hapticd.meshes.matrix import read_matrix
from hapticd.meshes.soup import AGAIN, MAX_TRIANGLES, Soup, check_count, reading, soup_of

BASE = 0.05  # of the longer side: the thickness under the lowest point
IMAGES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".gif", ".webp")
_FORMATS = ("PNG", "TIFF", "JPEG", "BMP", "PPM", "GIF", "WEBP")
_NO_DATA = 42113  # the TIFF tag in which maps give the value that marks a gap
_AS_IMAGE = "Save it as a grey PNG, a 32-bit float TIFF or .npy."

Grid = NDArray[np.float64]


def read_heights(path: Path, size_xy: Sequence[float], scale: float) -> Soup:
    """A solid in metres, `size_xy` across and centred on 0, whose z is value × `scale`.

    The first row of the file lies at +y.
    """
    with reading(path):
        if not (np.isfinite([*size_xy, scale]).all() and min(size_xy) > 0):
            raise InputError("its size must be above 0, and its scale finite. Correct them.")
        values, notes = read_grid(path)
        if (missing := ~np.isfinite(values) | np.isin(values, usual_marks(values))).any():
            values = _filled(values, missing)
            notes.append(f"Filled {missing.sum():,} missing height(s) from the nearest.")
        return _solid(values[::-1] * scale, size_xy, notes)


def read_grid(path: Path) -> tuple[Grid, list[str]]:
    """The stored values, and notes for the user. Call it inside `reading`.

    An image's white is 1, and a gap is not finite.
    """
    suffix = path.suffix.lower()
    reader = _image if suffix in IMAGES else _array if suffix == ".npy" else read_matrix
    values, notes = reader(path)
    _check_shape(values.shape)
    return values, notes


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or min(shape) < 2:
        raise InputError(
            f"it has {' × '.join(map(str, shape)) or 1} value(s). "
            "Give a matrix of heights with at least 2 rows and 2 columns."
        )
    rows, columns = shape[0] - 1, shape[1] - 1
    check_count(2 * rows * columns + 4 * (rows + columns) + 2)


def _image(path: Path) -> tuple[Grid, list[str]]:
    from PIL import Image, ImageOps, UnidentifiedImageError

    content = io.BytesIO(path.read_bytes())  # a file would allocate whatever length a chunk claims
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of sizes that are refused below
            Image.open(content, formats=_FORMATS) as image,
        ):
            _check_shape((image.height, image.width))
            tags = dict(getattr(image, "tag_v2", {}))
            notes = ["Read only its first image."] * (getattr(image, "n_frames", 1) > 1)
            if len(image.getbands()) > 1 and ";16" in str(image.tile):  # Pillow's limit
                notes.append("Read only 8 of its 16 bits. Save it as grey, without transparency.")
            return _levels(ImageOps.exif_transpose(image), tags, notes), notes
    except Image.DecompressionBombError:
        raise InputError(f"it makes over {MAX_TRIANGLES:,} triangles. Shrink or crop it.") from None
    except UnidentifiedImageError:
        raise InputError(f"it is damaged, or is not an image. {_AS_IMAGE}") from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise errors of many kinds
        raise InputError(
            f"it is damaged, or is a kind of image that cannot be read ({str(error)[:100]}). "
            + _AS_IMAGE
        ) from error


def _levels(image: Any, tags: dict[int, Any], notes: list[str]) -> Grid:
    if image.mode.startswith(("I", "F")):
        stored = np.asarray(image)
        values = stored.astype(np.float64)
        if _NO_DATA in tags:
            values[stored == float(tags[_NO_DATA])] = np.nan
        # Signed, 32-bit and float TIFFs hold measurements, and have no white.
        return values if image.mode == "F" or (image.mode == "I" and tags) else values / 65535
    red, green, blue, alpha = np.moveaxis(np.asarray(image.convert("RGBA")), 2, 0)
    if (red != green).any() or (green != blue).any():
        notes.append("Took the brightness of its colours as height.")
    return np.where(alpha > 0, (299.0 * red + 587.0 * green + 114.0 * blue) / 255_000, np.nan)


def _array(path: Path) -> tuple[Grid, list[str]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            stored = np.lib.format.open_memmap(path, "r").squeeze()
    except Exception as error:  # its header is Python source, which can fail in many ways
        raise InputError(f"it is damaged, or is not an array of numbers. {AGAIN}") from error
    if stored.dtype.kind not in "biuf":
        raise InputError(f"it holds {stored.dtype}. Save an array of real numbers.")
    _check_shape(stored.shape)
    return np.array(stored, np.float64), []


def _filled(values: Grid, missing: NDArray[np.bool_]) -> Grid:
    from scipy.ndimage import distance_transform_edt

    if missing.all():
        raise InputError(f"every height is missing. {AGAIN}")
    nearest: Any = distance_transform_edt(missing, return_distances=False, return_indices=True)
    return np.asarray(values[tuple(nearest)])


def _solid(z: Grid, size_xy: Sequence[float], notes: list[str]) -> Soup:
    """The surface, a skirt and a base, wound to face outwards. The rows of `z` run towards +y."""
    (rows, columns), (width, depth) = z.shape, size_xy
    base = z.min() - BASE * max(size_xy)
    level = (base + z.max()) / 2  # taken off before float32, so that a high plateau keeps detail
    top = np.empty((rows, columns, 3), np.float32)
    top[..., 0] = np.linspace(-width / 2, width / 2, columns)
    top[..., 1] = np.linspace(-depth / 2, depth / 2, rows)[:, None]
    top[..., 2] = z - level
    if not np.isfinite(top).all():
        raise InputError("its heights are too large. Mark missing ones as NaN, or check the scale.")
    rim = np.concatenate([top[0, :-1], top[:-1, -1], top[-1, :0:-1], top[::-1, 0]])
    skirt, floor = np.stack([rim, rim]), top[:: 1 - rows, :: columns - 1].copy()
    skirt[0, :, 2] = floor[..., 2] = base - level
    sheets = top, skirt, floor
    ends = np.cumsum([(len(sheet) - 1) * (sheet.shape[1] - 1) for sheet in sheets])
    quads = np.empty((ends[-1], 6, 3), np.float32)
    for sheet, part in zip(sheets, np.split(quads, ends[:-1]), strict=True):
        a, b, c, d = sheet[:-1, :-1], sheet[:-1, 1:], sheet[1:, 1:], sheet[1:, :-1]
        np.stack([a, b, c, a, c, d], axis=2, out=part.reshape(*a.shape[:2], 6, 3))
    soup = soup_of(quads.reshape(-1, 3, 3), notes)
    return replace(soup, centre=soup.centre + np.array([0.0, 0.0, level]))
