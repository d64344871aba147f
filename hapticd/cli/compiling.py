"""`compile`."""

import os
import threading
from collections import deque
from contextlib import ExitStack

import click

from hapticd.base.errors import HapticError
from hapticd.base.progress import Progress
from hapticd.base.streams import take_input
from hapticd.cli import common
from hapticd.cli.root import main

WORKERS = 4  # at most, since each holds a compiler in memory
PACKAGES = ("hapticd", "hapticd_drivers", "hapticd_calibration")
# What a newcomer is likely to choose comes first, and last the loop, which a service compiles.
ORDER = (".soil", ".solids", ".scene", "textures", ".vibration", ".excavator", ".servo")


@main.command("compile")
@click.option("--attached", is_flag=True, hidden=True, help="End when standard input closes.")
def compile_(attached: bool) -> None:
    """Compile everything now, so that nothing waits later. The panel and the service do this."""
    from filelock import FileLock

    from hapticd.native.ahead import whole_mark

    if (mark := whole_mark()) is None:
        raise HapticError("Set HAPTICD_CACHE to a writable folder of your own, for compiled code.")
    if attached:
        threading.Thread(target=_end_with_input, daemon=True).start()
    with FileLock(mark.with_suffix(".lock")), common.progress_bars() as progress:
        if not (attached and mark.exists()):
            _compile_all(progress, side_by_side=not attached)
            mark.touch()
    common.emit({"folder": str(mark.parent)}, f"The compiled code is in {mark.parent}")


def _compile_all(progress: Progress, side_by_side: bool) -> None:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    from hapticd.native.ahead import compile_module, compiled_modules

    names = [name for each in PACKAGES for name in compiled_modules(each) if ".cli." not in name]
    names.sort(key=lambda name: next((n for n, e in enumerate(ORDER) if e in name), len(ORDER) - 2))
    with ExitStack() as running:
        if side_by_side:
            pool = ProcessPoolExecutor(min(os.cpu_count() or 1, WORKERS), get_context("spawn"))
            running.callback(pool.shutdown, cancel_futures=True)
        compiled = pool.map(compile_module, names) if side_by_side else map(compile_module, names)
        for count, _ in enumerate(compiled, 1):
            progress("Compiling", count / len(names))


def _end_with_input() -> None:
    deque(take_input(), 0)
    os._exit(0)  # the compiler cannot be interrupted, and each file is written atomically
