"""Compiles ahead of need, in another process at low priority, which fills the cache."""

import inspect
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import get_type_hints

from numba.extending import is_jitted

from hapticd.native.cache import folder_of
from hapticd.native.hooks import hook
from hapticd.native.structs import has_numba_type, numba_type


def compiled_modules(package: str) -> Iterator[str]:
    """Those with a hook or an entry, found without importing the rest."""
    spec = find_spec(package)
    assert spec and spec.origin
    root = Path(spec.origin).parent
    for path in sorted(root.rglob("*.py")):
        if re.search(rb"\n@(hook|entry\()", path.read_bytes()):
            yield ".".join(path.relative_to(root.parent).with_suffix("").parts)


def compile_module(name: str) -> None:
    """Its hooks and entries.

    An array's annotation gives no shape, so the module's `rehearse` calls those that take one.
    """
    members = vars(import_module(name))
    if "rehearse" in members:
        members["rehearse"]()
    for each in members.values():
        if isinstance(each, hook):
            each.prepare()
        elif is_jitted(each) and "nogil" in each.targetoptions:
            hints = get_type_hints(each.py_func)
            kinds = [hints[name] for name in inspect.signature(each.py_func).parameters]
            if all(map(has_numba_type, kinds)):
                each.compile(tuple(map(numba_type, kinds)))


def whole_mark() -> Path | None:
    """The file whose presence says that the cache is whole. None if there can be no cache."""
    folder = folder_of("hapticd")
    return folder / "whole" if folder and os.access(folder, os.W_OK) else None


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """While the block lasts, a child process compiles whatever the cache lacks."""
    if (mark := whole_mark()) is None or mark.exists():
        yield
        return
    flags = sum(getattr(subprocess, e, 0) for e in ("IDLE_PRIORITY_CLASS", "CREATE_NO_WINDOW"))
    with subprocess.Popen(
        [sys.executable, "-m", "hapticd", "compile", "--attached"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    ) as child:
        if hasattr(os, "setpriority"):
            os.setpriority(os.PRIO_PROCESS, child.pid, 19)
        try:
            yield
        finally:
            child.kill()
