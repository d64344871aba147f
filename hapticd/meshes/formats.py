"""Tells a mesh file's format from its content, or failing that from the end of its name."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from hapticd.base.decoding import decode

FORMATS = {
    "STL": (".stl",),
    "OBJ": (".obj",),
    "PLY": (".ply",),
    "OFF": (".off",),
    "glTF": (".gltf", ".glb"),
    "COLLADA": (".dae", ".zae"),
    "3MF": (".3mf",),
    "STEP": (".step", ".stp"),
    "IGES": (".iges", ".igs"),
    "3DXML": (".3dxml",),
    "XAML": (".xaml",),
    "X3D": (".x3d",),
    "VRML": (".wrl", ".wrz", ".wrl.gz", ".vrml"),
}
MESH_SUFFIXES = tuple(suffix for each in FORMATS.values() for suffix in each)
LISTED = ", ".join(FORMATS).replace("COLLADA", "COLLADA (DAE)")
SAMPLE = 1 << 14  # bytes

_PROLOGUE = r"\s*+(<\?[^>]*>\s*|<!--(?s:.*?)-->\s*|<!DOCTYPE[^>]*>\s*)*+"
_BEGINNINGS = {
    "PLY": r"(?i)\s*ply\s+(format|comment)",
    "OFF": r"(\s|#.*)*+(ST)?C?N?OFF[\s\d]",
    "glTF": r'(?s)\s*\{.*"(asset|accessors|bufferViews)"\s*:',
    "COLLADA": _PROLOGUE + "<COLLADA",
    "STEP": r"\s*ISO-10303-21;(?!(?s:.*)FILE_SCHEMA\W*IFC)",
    "IGES": r".{72}S[ 0]{6}1\s",
    "X3D": _PROLOGUE + "<X3D",
    "VRML": r"#(VRML|X3D) V",
    "STL": r"(?i)\s*solid.*\s+facet\s+normal",
    "OBJ": r"(\s|#.*|(mtllib|usemtl|o|g|s|vn|vt)\b.*)*+v([ \t]+[-+.\deE]+){3}",
}
_MEMBERS = {".model": "3MF", ".dae": "COLLADA", ".3drep": "3DXML"}


def format_of(path: Path) -> str | None:
    """A key of `FORMATS`. A damaged file goes by its name, so that its reader says why."""
    with suppress(OSError, zipfile.BadZipFile, ValueError, NotImplementedError):
        if path.is_file() and (found := _by_content(path)):
            return found
    return next((key for key, ends in FORMATS.items() if path.name.lower().endswith(ends)), None)


def _by_content(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(SAMPLE)
    if len(start) > 84 and path.stat().st_size == 84 + 50 * int.from_bytes(start[80:84], "little"):
        return "STL"
    if start.startswith(b"glTF") and start[16:20] == b"JSON":
        return "glTF"
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            held = {Path(name).suffix.lower() for name in archive.namelist()}
        return next((key for suffix, key in _MEMBERS.items() if suffix in held), None)
    text = decode(start.partition(b"end_header")[0]).replace("\r", "\n")
    return next((key for key, begins in _BEGINNINGS.items() if re.match(begins, text)), None)
