"""The program that `hosting` starts: it opens one link, and serves it until its owner has gone.

It takes single bytes on its input, and answers with lines of JSON.
"""

import dataclasses
import importlib
import json
import logging
import mmap
import os
import queue
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import hapticd
from hapticd import HapticError
from hapticd.base.streams import take_input
from hapticd.driver import Parameter
from hapticd_drivers.link import Link
from hapticd_drivers.mailbox import LinkMail

EXPLAIN, CLOSE = b"?", b"q"


class _Owner(logging.Handler):
    """The program that started this one. It also gets the log."""

    def __init__(self) -> None:
        super().__init__()
        self._id, self._output = os.getppid(), os.dup(1)
        os.dup2(2, 1)  # whatever a library prints
        self._heard: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(take_input(),), daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        self.say(log={"name": record.name, "level": record.levelno, "text": self.format(record)})

    def say(self, **message: Any) -> None:
        with suppress(OSError):
            os.write(self._output, json.dumps(message).encode() + b"\n")

    def hear(self) -> bytes:
        while os.getppid() == self._id:  # a fork of a dead owner can keep the pipe open
            with suppress(queue.Empty):
                return self._heard.get(timeout=0.1)
        return CLOSE

    def _listen(self, given: Iterator[bytes]) -> None:
        """It is a thread, as Windows has no timed wait on a pipe."""
        for word in chain.from_iterable(given):
            self._heard.put(bytes([word]))
        self._heard.put(CLOSE)


def main() -> None:
    # A service manager signals every process of a service. This one must outlast its owner.
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    job, owner, size = json.loads(sys.argv[1]), _Owner(), LinkMail.dtype.itemsize
    logging.getLogger().addHandler(owner)
    module, function = job["opener"]
    try:
        link: Link = getattr(importlib.import_module(module), function)(*job["with"])
    except HapticError as error:
        return owner.say(error=_plain(error))
    try:
        if sys.platform == "win32":
            link._serve(mmap.mmap(-1, size, tagname=job["memory"]))
        else:
            link._serve(mmap.mmap(job["memory"], size))
        owner.say(profile=link.profile.plain())
        while owner.hear() == EXPLAIN:
            owner.say(explain=link.explain())
    finally:
        link.close()
    os._exit(link._thread.is_alive())  # a call that is stuck may have left force on


def _plain(error: HapticError) -> dict[str, Any]:
    parts = [dataclasses.astuple(p) if isinstance(p, Parameter) else str(p) for p in error.parts]
    return {"kind": type(error).__name__, "parts": parts, "where": error.where}


def error_from(plain: dict[str, Any]) -> HapticError:
    kind = hapticd.InputError if plain["kind"] == "InputError" else hapticd.DeviceError
    parts = (Parameter(*part) if isinstance(part, list) else part for part in plain["parts"])
    return kind(*parts, where=plain["where"])


if __name__ == "__main__":
    main()
