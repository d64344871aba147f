"""STEP and IGES, which OpenCASCADE turns into triangles.

It runs in a process of its own, since it prints, cannot be interrupted, and may crash.
"""

import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from hapticd.base.errors import InputError
from hapticd.base.extras import needs
from hapticd.meshes.gltf import read_content
from hapticd.meshes.soup import AGAIN, Soup

PATIENCE = 120  # s

_ELSEWHERE = re.compile(rb"(?i)(DOCUMENT_FILE|WITH_ASSOCIATED_DOCUMENTS)\s*\(")
_CONVERT = """
import sys, pathlib, cascadio
content = cascadio.load(sys.stdin.buffer.read(), sys.argv[1], tol_linear=0.01, tol_angular=0.3)
pathlib.Path(sys.argv[2]).write_bytes(content)
"""


def read_cad(path: Path, kind: str) -> Soup:
    if find_spec("cascadio") is None:
        raise InputError(needs(kind, "cad"))
    text = path.read_bytes()
    if _ELSEWHERE.search(text):
        raise InputError("it refers to other files, which are not read. Export it as one file.")
    if kind == "STEP" and b"END-ISO-10303-21" not in text:
        raise InputError(f"it is cut short, or is not STEP. {AGAIN}")
    with tempfile.TemporaryDirectory() as folder:
        (result := Path(folder, "shape.glb")).touch()
        command = [sys.executable, "-P", "-c", _CONVERT, kind, str(result)]
        try:
            ended = subprocess.run(
                command, input=text, capture_output=True, timeout=PATIENCE, check=False
            )
        except subprocess.TimeoutExpired:
            raise InputError(
                f"it takes over {PATIENCE} s to turn into triangles. Export it as STL or 3MF."
            ) from None
        if ended.returncode or not (content := result.read_bytes()):
            raise InputError(f"it is damaged, or is not {kind} with solids or surfaces. {AGAIN}")
        soup = read_content(content, Path(folder), np.eye(4))
    return replace(soup, notes=("Its own unit is applied: it is read in metres.", *soup.notes))
