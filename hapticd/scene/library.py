"""Finding a shipped or saved sample by its name."""

import hashlib
import os
import re
import shutil
from pathlib import Path
from typing import Literal

import platformdirs

from hapticd.errors import InputError
from hapticd.files import writing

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
]

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the samples inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "samples" if (_PACKAGE / "samples").is_dir() else _PACKAGE.parent / "samples"


def home() -> Path:
    """The user's own library."""
    return Path(os.environ.get("HAPTICD_HOME") or platformdirs.user_data_path("hapticd"))


def entries(kind: Kind) -> dict[str, Path]:
    """By name. A saved sample hides a shipped one of the same name."""
    folders = [folder_of(kind, root) for root in (SHIPPED, home())]
    found = (path for folder in folders for path in sorted(folder.glob(f"*{_suffix(kind)}")))
    return {path.name if kind == "mesh" else path.stem: path for path in found}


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
    return folder_of(kind, home()) / f"{name}{_suffix(kind)}"


def _suffix(kind: Kind) -> str:
    return {"recording": ".hrec", "mesh": ".*", "vehicle": ".x3d"}.get(kind, ".toml")
