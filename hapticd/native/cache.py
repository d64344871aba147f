"""Compiled code, kept between runs and verified before it is loaded.

Numba notices an edit to a cached function's own file, but not to a function that it calls. So the
cache folder is named after the contents of every file that holds compiled code.

Numba also runs whatever its cache holds. So each function has one file here, with no index: a
digest, and then the code. Only a whole file that no other account could have written is loaded.
"""

import hashlib
import linecache
import logging
import os
import pickle
import shutil
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from hapticd.base.errors import HapticError
from hapticd.base.files import writing

log = logging.getLogger(__name__)

KEEP_UNUSED = 30 * 86400.0  # s
DIGEST_SIZE = hashlib.sha256().digest_size
OTHERS_WRITE = stat.S_IWGRP | stat.S_IWOTH
ACCOUNT = os.geteuid() if hasattr(os, "geteuid") else None  # Windows has access lists instead
REMEDY = "Set HAPTICD_CACHE to a writable folder of your own."


class VerifiedCache(NullCache):  # type: ignore[misc]
    """Takes the place of Numba's cache for one function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._source = _source_digest(function.__code__.co_filename)
        self._folder = folder_of(function.__module__.partition(".")[0]) if self._source else None

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled function, or None if it must be compiled."""
        if self._folder is None:
            return None
        context.refresh()
        path = self._folder / self._name(signature, context.codegen())
        try:
            with open(path, "rb", opener=_open_plain_file) as file:
                content = file.read() if _is_private(os.fstat(file.fileno())) else b""
        except FileNotFoundError:
            return None
        except OSError:
            content = b""
        digest, code = content[:DIGEST_SIZE], content[DIGEST_SIZE:]
        if digest != _digest(path, code):
            _warn_once(
                f"Some compiled code in {self._folder} is damaged, or another account could have "
                "changed it. It is being rebuilt."
            )
            return None
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._folder is None or compiled.library.has_dynamic_globals:  # this process's addresses
            return
        path = self._folder / self._name(signature, compiled.codegen)
        code = dumps(compiled._reduce())
        try:
            with writing(path, overwrite=True) as temporary:
                temporary.touch(0o600, exist_ok=False)
                temporary.write_bytes(_digest(path, code) + code)
        except HapticError:
            _warn_once(
                f"{self._folder} is full or read-only, so the next start compiles again. {REMEDY}"
            )

    def _name(self, signature: Any, codegen: Any) -> str:
        """The cache file's name, which depends on all that the machine code does."""
        function = self._function
        place = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        closure = dumps([cell.cell_contents for cell in function.__closure__ or ()])
        key = repr((place, self._source, closure, str(signature), codegen.magic_tuple()))
        return f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.nbc"


def fingerprint(*packages: Path) -> str:
    """A digest of the account, the compiler, and the compiled sources in `packages`."""
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    digest = hashlib.sha256(repr((ACCOUNT, versions)).encode())
    for package in packages:
        for path in sorted(package.rglob("*.py")):
            source = path.read_bytes().replace(b"hapticd.native.ahead", b"")  # no kernel uses it
            if b"hapticd.native" in source or b"hapticd.driver import" in source:
                digest.update(source)
    return digest.hexdigest()[:16]


def _digest(path: Path, code: bytes) -> bytes:
    """A checksum of the code and its path, so that a file cannot pass for another's."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + code).digest()


def _source_digest(file: str) -> str | None:
    """A checksum of a source file, or None for code that was typed at a prompt."""
    linecache.checkcache(file)
    source = "".join(linecache.getlines(file))
    return hashlib.sha256(source.encode()).hexdigest() if source else None


def _open_plain_file(path: str, flags: int) -> int:
    """Open a file without following a link or waiting on a pipe."""
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0))


def _is_private(status: os.stat_result) -> bool:
    return ACCOUNT is None or (status.st_uid == ACCOUNT and not status.st_mode & OTHERS_WRITE)


@cache
def folder_of(package: str) -> Path | None:
    """A package's cache folder, or None if it cannot be made private to this account."""
    own = getattr(sys.modules.get(package), "__path__", [])
    folder = _root() / fingerprint(Path(__file__).parents[1], *map(Path, own))
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if (status := folder.lstat()).st_uid == ACCOUNT and not _is_private(status):
            folder.chmod(0o700)
        if _is_private(folder.lstat()):
            with suppress(OSError):  # a read-only cache still serves what it has
                os.utime(folder)
            return folder
        reason = "another account can write there"
    except OSError as error:
        reason = str(error.strerror)
    _warn_once(
        f"Cannot keep compiled code in {_root()} ({reason}), so every start compiles afresh. "
        f"{REMEDY}"
    )
    return None


@cache
def _root() -> Path:
    root = Path(os.environ.get("HAPTICD_CACHE") or platformdirs.user_cache_path("hapticd"))
    root = root.absolute() / "compiled"
    for folder in root.glob("[0-9a-f]" * 16) if os.path.isdir(root) else ():  # noqa: PTH112
        with suppress(OSError):  # another process may be tidying too
            if time.time() - folder.stat().st_mtime > KEEP_UNUSED:
                shutil.rmtree(folder)
    return root


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
