"""Instruments' own formats, which the SurfaceTopography library recognises by their content."""

import io
import re
import sys
import warnings
import zipfile
from contextlib import redirect_stdout
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from hapticd.base.errors import InputError, Parameter
from hapticd.meshes.soup import reading
from hapticd.tables.units import find_unit
from hapticd.textures.importing.maps import scaled
from hapticd.textures.importing.options import HEIGHTS, Options
from hapticd.textures.importing.profiles import profile_of
from hapticd.textures.importing.surface import Surface, check_points

MOST_UNPACKED = 1 << 28  # bytes
# The library's formats that we read ourselves. Its readers of these would take any log for heights.
_OURS = ("xyz", "mat", "npy", "h5", "mitutoyo", "tmd")
_UNSIGNED = ("nms", "hgt")  # nothing in their content marks them, so they need their suffix
_COMMON = {"txt", "asc", "dat", "csv", "tif", "tiff", "zip"}  # suffixes that promise no format
# TIFF, HDF5 and SDF text, in which our readers would find an image, a table or a matrix.
_DISGUISES = (b"II*\0", b"MM\0*", b"II+\0", b"\x89HDF", b"aISO", b"aBCR", b"aNIST")
_WORD = re.compile(rb"[a-df-z]{2}", re.IGNORECASE)


def has_library() -> bool:
    return find_spec("SurfaceTopography") is not None


def is_disguised(path: Path, head: bytes) -> bool:
    """Whether the library must see the file before our own readers do."""
    return head.startswith(_DISGUISES) and path.suffix.lower() not in (".h5", ".hdf5", ".mat")


def is_plain(head: bytes) -> bool:
    """Whether it is text with too short a heading for an instrument's, so the library can rest."""
    return b"\0" not in head and sum(bool(_WORD.search(line)) for line in head.splitlines()) < 3


def _is_spaced(head: bytes) -> bool:
    """Whether it ends in numbers with only spaces between. The library is slow to refuse others."""
    return not re.search(rb"[,;\0]", head[-50:])


def read_instrument(path: Path, head: bytes, options: Options) -> Surface | None:
    """None unless the library is installed and knows the file."""
    if not has_library():
        return None
    with reading(path), warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
        from SurfaceTopography.IO import MagicMatch, readers

        from hapticd.textures.importing.text_export import TextExport

        suffix, damage = path.suffix.lower()[1:], None
        for kind in readers:
            name, match = kind.format(), kind.can_read(head)
            named = suffix in {name, *kind.file_extensions()} - _COMMON
            if name in _OURS or (name in _UNSIGNED and not named):
                continue
            if name == "asc" and not _is_spaced(head):
                continue
            if match == MagicMatch.NO and not named:
                continue
            claimed = named or match == MagicMatch.YES
            try:
                source = _mended_x3p(path) if name == "x3p" else str(path)
                with TextExport(path) if name == "asc" else kind(source) as reader:
                    if name == "asc" and not _states_scale(reader.default_channel):
                        continue  # any numbers pass for this format
                    if name == "asc" and reader.fault:
                        raise InputError(f"{reader.fault}. Correct it, or write NaN.")
                    if not (claimed or reader.height_channels):
                        continue  # as for a TIFF that is only a picture
                    claimed = True
                    return _surface(path, reader, options)
            except InputError:
                raise
            except Exception as error:  # its forty readers raise errors of many kinds
                if claimed:
                    damage = (
                        damage or f"{kind.name()}: {str(error)[:100] or type(error).__name__!r}"
                    )
        if damage:
            raise InputError(
                f"it is damaged, or holds no heights that can be read ({damage}). "
                "Export it again, or as text."
            )
    return None


def _mended_x3p(path: Path) -> io.BytesIO:
    """Some programs put the members in a folder, or leave an offset empty. The library refuses."""
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(mended := io.BytesIO(), "w") as target:
        main = min((name for name in archive.namelist() if name.endswith("main.xml")), key=len)
        folder = main.removesuffix("main.xml")
        if sum(each.file_size for each in archive.infolist()) > MOST_UNPACKED:
            raise InputError(f"it unpacks to over {MOST_UNPACKED >> 20} MiB. Crop it.")
        for name in archive.namelist():
            if name.startswith(folder) and not name.endswith("/"):
                content = archive.read(name)
                if name == main:
                    content = re.sub(rb"<Offset\s*(/>|></Offset>)", b"<Offset>0</Offset>", content)
                target.writestr(name.removeprefix(folder), content)
    return io.BytesIO(mended.getvalue())


def _states_scale(channel: Any) -> bool:
    return bool(channel.unit and channel.physical_sizes and find_unit(channel.unit))


def _channel(reader: Any, part: str | None) -> Any:
    channels = reader.height_channels
    if not channels:
        raise InputError("it has no channel of heights. Export the topography.")
    if part is None:
        return reader.default_channel if reader.default_channel.is_height_channel else channels[0]
    for number, channel in enumerate(channels, 1):
        if part.casefold() in (str(number), channel.name.casefold()):
            return channel
    listing = ", ".join(f"{i} {channel.name!r}" for i, channel in enumerate(channels, 1))
    raise InputError(f"it has no heights {part!r}. Give ", Parameter("part"), f" one of {listing}.")


def _surface(path: Path, reader: Any, options: Options) -> Surface:
    channel, count = _channel(reader, options.part), len(reader.height_channels)
    check_points(channel.nb_grid_pts)
    note = f"{reader.name()}, channel {channel.name!r}" + f", in {channel.unit}" * bool(
        channel.unit
    )
    note += f", one of {count}; the part option chooses" * (count > 1)
    stated = _states_scale(channel)
    kind = "an instrument's own file" + ", with its scale" * stated
    options.only(path, kind, "part", *HEIGHTS, *["pitch", "height_scale"] * (not stated))
    scan = channel.topography(physical_sizes=None if channel.physical_sizes else (1,) * channel.dim)
    z = np.ma.filled(scan.heights().astype(np.float64), np.nan).T
    if not stated:
        return scaled(path, z, options.pitch, options.height_scale, [note])
    unit = float(find_unit(channel.unit).size)  # type: ignore[union-attr]
    if not channel.is_uniform:
        return profile_of(path, scan.positions() * unit, z * unit, unit, [note])
    pitches = [float(pitch) * unit for pitch in scan.pixel_size]
    if not min(pitches) > 0:
        raise InputError("it gives its size as zero. Export it again.")
    if reader.format() == "nms" and pitches[0] > 1e-3:  # the library takes its nanometres for mm
        pitches = [pitch * 1e-6 for pitch in pitches]
    if reader.format() == "asc" and z.ndim == 2:
        z = z[::-1]  # as in any text matrix, the first row is at the top
    return replace(Surface.spaced(z * unit, pitches[0], pitches[-1], note), unit=unit)
