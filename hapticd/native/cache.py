"""Where compiled code is kept between runs.

Numba notices an edit to a cached function's own file, but not to a function that it calls. So the
cache folder is named after the contents of every file that holds compiled code.
"""

import atexit
import errno
import hashlib
import logging
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numba
import platformdirs

from hapticd.files import can_write_in

log = logging.getLogger(__name__)

KEEP_UNUSED = 30 * 86400.0  # s


@contextmanager
def cached_for(module: str) -> Iterator[None]:
    """Functions of `module` that Numba wraps in this block use our cache, not the user's."""
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_folder(module.partition(".")[0]))
    try:
        yield
    finally:
        numba.config.CACHE_DIR = previous


def fingerprint(*packages: Path) -> str:
    """A digest of the source files in `packages` that define or use compiled code."""
    digest = hashlib.sha256(numba.__version__.encode())
    for package in packages:
        for path in sorted(package.rglob("*.py")):
            source = path.read_bytes()
            if b"hapticd.native" in source:
                digest.update(source)
    return digest.hexdigest()[:16]


@cache
def _folder(package: str) -> Path:
    own = getattr(sys.modules.get(package), "__path__", [])
    folder = _root() / fingerprint(Path(__file__).parents[1], *map(Path, own))
    folder.mkdir(exist_ok=True)
    os.utime(folder)
    return folder


@cache
def _root() -> Path:
    root = Path(os.environ.get("HAPTICD_CACHE") or platformdirs.user_cache_path("hapticd"))
    root /= "compiled"
    try:
        root.mkdir(parents=True, exist_ok=True)
        if not can_write_in(root):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    except OSError as error:
        log.warning(
            "Cannot write to %s (%s), so every start compiles afresh. "
            "Set HAPTICD_CACHE to a writable folder.",
            root,
            error.strerror,
        )
        root = Path(tempfile.mkdtemp(prefix="hapticd-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    for folder in root.iterdir():
        with suppress(OSError):  # another process may be tidying too
            if time.time() - folder.stat().st_mtime > KEEP_UNUSED:
                shutil.rmtree(folder)
    return root
