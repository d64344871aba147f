"""Finds the mesh that a model names by a path, or by one of ROS's addresses."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from hapticd.base import library
from hapticd.base.errors import InputError

_IN_PACKAGE = re.compile(r"(?:package://|model://|(?:file://)?\$\(find +)([^/)]+)\)?/+(.*)")


def find_mesh(address: str, folder: str, model: Path) -> Path:
    """`folder` is the model's own setting for its meshes, from where the model is."""
    places = list(_places(address, model.parent / folder, model.absolute().parents[:5]))
    for place in places:
        if library.is_file(place):
            return place
    remedy = ", or set ROS_PACKAGE_PATH" if _IN_PACKAGE.match(address) else ""
    raise InputError(f"its mesh {address!r:.200} is missing. Put it at {places[0]!s:.300}{remedy}.")


def _places(address: str, folder: Path, above: Sequence[Path]) -> Iterator[Path]:
    if match := _IN_PACKAGE.match(address):
        package, rest = match.groups()
        # A folder with the package's name comes first: another package may have the same file.
        yield from (each / rest for each in above if each.name == package)
        yield from (each / package / rest for each in above if (each / package).is_dir())
        yield from (each / rest for each in above[:3])
        for variable, within in ("ROS_PACKAGE_PATH", ""), ("AMENT_PREFIX_PATH", "share"):
            for each in map(Path, filter(None, os.environ.get(variable, "").split(os.pathsep))):
                yield (each if each.name == package else each / within / package) / rest
    elif address.startswith("file:"):
        written = re.sub(r"^file:(//(localhost(?=/))?)?(/(?=[A-Za-z]:))?", "", address)
        path = Path(re.sub(r"[\\/]+", "/", unquote(written)))  # never another machine's share
        yield folder / path
        for start in range(1, len(path.parts) - 1):  # it was written where the package then lay
            yield from (each.joinpath(*path.parts[start:]) for each in above[:3])
    else:
        yield folder / address
