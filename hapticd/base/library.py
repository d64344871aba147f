"""Finding a shipped or saved sample by its name.

A shipped sample's name always means that sample. Nothing is saved under one, and a file that has
one all the same is reached by its path.
"""

import filecmp
import hashlib
import logging
import os
import re
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, get_args

import platformdirs

from hapticd.base.errors import InputError
from hapticd.base.files import writing

log = logging.getLogger(__name__)

Kind = Literal[
    "texture",
    "soil",
    "mesh",
    "scene",
    "recording",
    "config",
    "loadcell",
    "lever",
    "machine",
    "vehicle",
    "experiment",
    "mechanism",
    "camera",
    "actuator",
    "accelerometer",
]
RENDERABLE: tuple[Kind, ...] = ("scene", "texture", "soil")  # one name may stand for any of these

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the samples inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "samples" if (_PACKAGE / "samples").is_dir() else _PACKAGE.parent / "samples"


def home() -> Path:
    """The user's own library."""
    return Path(os.environ.get("HAPTICD_HOME") or platformdirs.user_data_path("hapticd"))


def entries(kind: Kind) -> dict[str, Path]:
    """By name: the shipped ones, and then the saved ones that have other names."""
    found = _shelf(kind, SHIPPED)
    for name, path in _shelf(kind, home()).items():
        _tell_if_passed_over(name, found.setdefault(name, path), path)
    return found


def renderable_kind(name: str | Path, beside: Path | None) -> Kind:
    """What a name means where a scene, a texture or a soil would do. Shipped ones come first."""
    meanings = [
        (kind, shelf[name])
        for root in (SHIPPED, home())
        for kind in RENDERABLE
        if isinstance(name, str) and name in (shelf := _shelf(kind, root))
    ]
    if not meanings:
        if isinstance(name, Path) or not is_name(name) or (beside and is_file(beside / name)):
            return "scene"
        listed = (f"\n  {kind}s: {', '.join(sorted(entries(kind))[:50])}" for kind in RENDERABLE)
        raise InputError(
            f"There is no scene, texture or soil named {name!r}"
            f"{', and no such file' * bool(beside)}. The library has these.{''.join(listed)}"
        )
    (kind, meant), *others = meanings
    for _, path in others:
        _tell_if_passed_over(str(name), meant, path)
    if beside is not None:
        _tell_if_passed_over(str(name), meant, beside / meant.name)
    return kind


def _shelf(kind: Kind, root: Path) -> dict[str, Path]:
    found = sorted(folder_of(kind, root).glob(f"*{_suffix(kind)}"))
    return {path.name if kind == "mesh" else path.stem: path for path in found}


def _tell_if_passed_over(name: str, meant: Path, other: Path) -> None:
    with suppress(OSError):
        if other != meant and is_file(other) and not filecmp.cmp(meant, other, shallow=False):
            _warn_once(
                f"The name {name!r} means {meant}, and not {other.absolute()}. "
                "To use that file, give its path or rename it."
            )


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def folder_of(kind: Kind, root: Path) -> Path:
    return root / ("meshes" if kind == "mesh" else f"{kind}s")


def name_of(kind: Kind, path: Path) -> str:
    """Its name, if it is in the library; otherwise the path."""
    return next((name for name, each in entries(kind).items() if each == path), str(path))


def adopt(kind: Kind, path: Path, content: bytes = b"") -> str:
    """The name of a copy of a file, or of `content`, in the library: one for each version."""
    status = path.stat()
    version = repr((str(path.absolute()), status.st_size, status.st_mtime_ns)).encode() + content
    suffix = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    name = f"{slug(path.stem)[:60]}-{hashlib.sha256(version).hexdigest()[:10]}{suffix}"
    if not (copy := folder_of(kind, home()) / name).exists():
        with writing(copy, overwrite=True) as temporary:
            if content:
                temporary.write_bytes(content)
            else:
                shutil.copyfile(path, temporary)
    return name


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (it never raises)


def locate(kind: Kind, name: str | Path, beside: Path | None = Path()) -> Path:
    """The file for a NAME, or for a path relative to `beside`. With None, a path is refused."""
    known = entries(kind)
    if isinstance(name, str) and name in known:
        if beside is not None:
            _tell_if_passed_over(name, known[name], beside / name)
        return known[name]
    if beside is not None and is_file(beside / name):
        return beside / name
    missing = f"There is no {kind} named {str(name)[:200]!r}"
    missing += " in the library." if beside is None else ", and no such file."
    raise InputError(f"{missing} The library has: {', '.join(sorted(known)[:50]) or 'none'}.")


def is_name(text: str) -> bool:
    """Whether `text` is safe as a file's name on every system."""
    reserved = re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", text)
    return bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", text)) and not reserved


def slug(name: str) -> str:
    """A device's name, fit for a file."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:100] or "device"


def place(kind: Kind, name: str) -> Path:
    """Where the user's library keeps `name`."""
    if not is_name(name):
        raise InputError(
            f"{name!r:.120} cannot name a {kind} in the library. Use up to 100 letters, digits, "
            "hyphens and underscores."
        )
    check_name(path := folder_of(kind, home()) / f"{name}{_suffix(kind)}")
    return path


def free_place(kind: Kind, wanted: str) -> Path:
    """In the user's library, under a name like `wanted` that nothing has yet."""
    stem, taken = slug(wanted)[:80], _taken(kind, SHIPPED) | _taken(kind, home())
    names = stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3))
    return place(kind, next(each for each in names if is_name(each) and each.lower() not in taken))


def check_name(path: Path) -> None:
    """Refuse to save a file in the user's library under a shipped sample's name."""
    folder = os.path.realpath(path.parent).lower()
    for kind in get_args(Kind):
        if (
            path.suffix.lower() == _suffix(kind)
            and folder == os.path.realpath(folder_of(kind, home())).lower()
            and (owner := _taken(kind, SHIPPED).get(path.stem.lower()))
        ):
            raise InputError(
                f"{path.stem!r} is the name of a shipped {owner}, and always means that one. "
                f"Choose another, such as {free_place(kind, f'my-{path.stem}').stem!r}."
            )


def _taken(kind: Kind, root: Path) -> dict[str, Kind]:
    """The names that a new `kind` could be mistaken for, in lower case, and the kind of each."""
    rivals = RENDERABLE if kind in RENDERABLE else (kind,)
    return {name.lower(): rival for rival in rivals for name in _shelf(rival, root)}


def _suffix(kind: Kind) -> str:
    return {"recording": ".hrec", "mesh": ".*", "vehicle": ".x3d"}.get(kind, ".toml")
