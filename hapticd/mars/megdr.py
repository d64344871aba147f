"""One tile of MOLA's gridded topography, memory-mapped."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hapticd.base.errors import InputError
from hapticd.mars import names
from hapticd.mars.detail import Floats, Indices
from hapticd.mars.labels import PdsLabel, read_label

LOWEST, HIGHEST = -9000, 22000  # m: Hellas and Olympus Mons, with a margin
MAX_TILES = 200  # in a folder
SIDECARS = {
    **dict.fromkeys((".xml", ".lblx"), "a label in XML"),
    **dict.fromkeys((".hdr", ".vrt", ".aux", ".ers"), "a label for other programs"),
    **dict.fromkeys((".prj", ".wld", ".tfw", ".igw", ".jgw", ".pgw"), "a map's coordinates"),
    **dict.fromkeys((".cat", ".fmt", ".tab", ".txt", ".json", ".md5"), "a description"),
}
PACKED = (".gz", ".zip", ".bz2", ".xz", ".7z")
PICTURES = (".tif", ".tiff", ".jp2", ".cub", ".png", ".jpg", ".jpeg", ".ovr")


@dataclass(frozen=True, eq=False)
class MegdrTile:
    """A tile's heights. Row 0 is the northernmost, and a pixel's place is its centre."""

    path: Path
    label_path: Path | None
    label: PdsLabel
    counts: NDArray[Any]  # as stored

    @property
    def resolution(self) -> float:
        return self.label.extent.resolution

    def heights(self, rows: Indices, columns: Indices) -> Floats:
        """The heights at these rows and columns, in metres above the areoid."""
        return self.metres(self.counts[np.ix_(rows, columns)])

    def metres(self, counts: NDArray[Any]) -> Floats:
        z = np.asarray(counts, np.float64) * self.label.scale + self.label.offset
        if (wrong := z[~((z >= LOWEST) & (z <= HIGHEST))]).size:
            raise InputError(
                f"{self.path} holds a height of {wrong[0]:g} m, and Mars has none outside {LOWEST} "
                f"to {HIGHEST} m. Its bytes are swapped or damaged, or the label is another "
                "file's. Download both again."
            )
        return z

    def place(self, row: float, column: float) -> tuple[float, float]:
        extent = self.label.extent
        east = extent.west + (column + 0.5) / self.resolution
        return extent.north - (row + 0.5) / self.resolution, east % 360

    def pixel(self, latitude: float, longitude: float) -> tuple[float, float]:
        extent = self.label.extent
        south, east = extent.north - latitude, (longitude - extent.west) % 360
        return south * self.resolution - 0.5, east * self.resolution - 0.5

    def covers(self, latitude: float, longitude: float) -> bool:
        pixel = self.pixel(latitude, longitude)
        return all(-0.5 <= at <= n - 0.5 for at, n in zip(pixel, self.counts.shape, strict=True))

    def nearest(self, latitude: float, longitude: float) -> tuple[int, int]:
        if not self.covers(latitude, longitude):
            raise InputError(
                f"{self.path} does not hold latitude {latitude:g}, longitude {longitude:g}. "
                f"It covers {self.coverage()}."
            )
        (row, column), (rows, columns) = self.pixel(latitude, longitude), self.counts.shape
        return min(int(row + 0.5), rows - 1), min(int(column + 0.5), columns - 1)

    def coverage(self) -> str:
        extent = self.label.extent
        south = extent.north - extent.rows / self.resolution
        east = extent.west + extent.columns / self.resolution
        return f"latitudes {south:g}° to {extent.north:g}°, and {extent.west:g}° to {east:g}° E"

    def extremes(self) -> list[tuple[float, int, int]]:
        """The lowest and the highest point: height, row and column."""
        lows, highs = (self.metres(f(self.counts, axis=1)) for f in (np.min, np.max))
        low, high = int(lows.argmin()), int(highs.argmax())
        return [
            (float(lows[low]), low, int(self.counts[low].argmin())),
            (float(highs[high]), high, int(self.counts[high].argmax())),
        ]


def open_sheet(path: Path) -> MegdrTile:
    """Open a tile from its label, or its image with a label beside it or a standard name."""
    try:
        return _open(path)
    except OSError as error:
        where = str(error.filename or path)[:300]
        raise InputError(f"Cannot read {where}: {error.strerror}. Check the path.") from None


def _open(path: Path) -> MegdrTile:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a tile's .img or .lbl file.")
    path.stat()
    if why := names.objection(path.stem):
        raise InputError(f"{path} {why}.")
    _refuse_other_kinds(path)
    is_label = path.suffix.lower() == ".lbl"
    label_path = path if is_label else _beside(path, f"{path.stem}.lbl")
    if label_path is None:
        if (extent := names.extent_of(path.stem)) is None:
            raise InputError(
                f"{path} has neither a label, {path.stem}.lbl, nor a standard name such as "
                "megt90n000cb.img. Put its label beside it, or give it its name back."
            )
        return mapped(path, None, PdsLabel(path.name, extent))
    label = read_label(label_path)
    # A pair that was renamed together still points at the old name.
    image = (_beside(path, label.image) or _beside(path, f"{path.stem}.img")) if is_label else path
    if image is None:
        raise InputError(f"{path} describes {label.image[:100]}, which is not beside it. Add it.")
    if names.extent_of(image.stem) not in (None, label.extent):
        raise InputError(
            f"{label_path} gives another size or place than the name {image.name} does. "
            "Use that tile's own label."
        )
    return mapped(image, label_path, label)


def _refuse_other_kinds(path: Path) -> None:
    """These share a tile's name, and would be taken for one that is cut short."""
    suffix, image = path.suffix.lower(), f"{path.name.partition('.')[0]}.img"
    if suffix in SIDECARS:
        raise InputError(f"{path} is {SIDECARS[suffix]}, and holds no heights. Give {image}.")
    if suffix in PACKED:
        raise InputError(f"{path} is compressed. Unpack it, and give {image}.")
    if suffix in PICTURES:
        raise InputError(f"{path} is another kind of image than a MEGDR tile. Give {image}.")
    if not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Give a tile's .img or .lbl file.")
    with path.open("rb") as file:
        start = file.read(200).removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if start.startswith((b"<!doctype html", b"<html")):
        raise InputError(f"{path} is a web page, and holds no heights. Download it again.")
    if suffix not in (".img", ".lbl") and start.startswith((b"<?xml", b"pds_version_id")):
        raise InputError(f"{path} is a label, and holds no heights. Give {image}.")


def mapped(image: Path, label_path: Path | None, label: PdsLabel) -> MegdrTile:
    shape, size = (label.extent.rows, label.extent.columns), image.stat().st_size
    if size != label.bytes:
        source = f"its label {label_path.name}" if label_path else "its name"
        cause = "It is truncated" if size < label.bytes else "It is too long"
        raise InputError(
            f"{image} has {size} bytes, and {source} calls for {label.bytes} ({shape[0]} rows of "
            f"{shape[1]}). {cause}, or that is another tile's. Download it again."
        )
    sheet = MegdrTile(
        image, label_path, label, np.memmap(image, label.sample, "r", label.start, shape)
    )
    sheet.metres(sheet.counts[:: max(1, shape[0] // 8)])  # swapped bytes show in any few rows
    return sheet


def topography_in(folder: Path) -> list[Path]:
    """A folder's topography images: those with a standard name or a label."""
    try:
        files = sorted(folder.iterdir()) if folder.exists() else []
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    labelled = {path.stem.lower() for path in files if path.suffix.lower() == ".lbl"}
    found = [
        path
        for path in files
        if path.suffix.lower() == ".img"
        and not (path.name.startswith(".") or names.objection(path.stem))
        and (names.extent_of(path.stem) or path.stem.lower() in labelled)
    ]
    if len(found) > MAX_TILES:
        raise InputError(f"{folder} has over {MAX_TILES} tiles. Give a folder with fewer.")
    return found


def _beside(path: Path, name: str) -> Path | None:
    """Find a file beside `path` in any letter case, since labels and the archive differ."""
    same = (other for other in path.parent.iterdir() if other.name.lower() == name.lower())
    return min(same, key=lambda other: other.name != name, default=None)
