"""Runs a hapticd command for the panel. The end of standard input interrupts it, as Ctrl-C would.

That works on every system, and also when the panel is killed. The first argument holds the panel's
labels for the command's parameters, as JSON. An empty line of input answers a question. Any other
is a heartbeat, which holds the user's limits as JSON. After the first, silence interrupts too.
"""

import _thread
import json
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

import click

from hapticd import HapticError
from hapticd.base.streams import take_input
from hapticd.cli import main
from hapticd_gui.wording import BRIDGES, worded

if TYPE_CHECKING:
    from hapticd import Client

LOOK, MISSED = 0.1, 10  # s of waiting for a heartbeat, and how often in a row that may be in vain


class Leash:
    """Holds the command to the panel's newest limits, and to its being alive."""

    def __init__(self, given: Iterator[bytes], answers: int) -> None:
        self._lines: SimpleQueue[bytes | None] = SimpleQueue()
        self._answers, self._lock = answers, threading.Lock()
        self._device: Client | None = None
        self._limits: dict[str, float] | None = None
        threading.Thread(target=self._read, args=(given,), daemon=True).start()

    def hold(self, device: "Client") -> None:
        """A bridge calls this before it turns the force on."""
        with self._lock:
            self._device = device
            if self._limits:
                device.limit(device=None, **self._limits)

    def follow(self) -> str:
        """Until the command must end. Returns why, unless the panel asked for that."""
        missed = 0  # counted and not timed, since it may be this process that is held up
        while missed < MISSED:
            try:
                if (line := self._lines.get(timeout=LOOK)) is None:
                    return ""
                missed = 0
                self._obey(line)
            except Empty:
                missed += self._limits is not None
            except HapticError as error:
                return f"This was ended, as the limits could not be applied. {worded(error)}"
        return f"This was ended, as the panel froze for {LOOK * MISSED:g} s."

    def fade(self) -> None:
        """At once, since an interruption does not wake a command that sleeps."""
        with suppress(HapticError):  # it has ended meanwhile
            if self._device:
                self._device.stop()

    def _obey(self, line: bytes) -> None:
        if not line:
            os.write(self._answers, b"\n")
        elif (limits := json.loads(line)) != self._limits:
            with self._lock:
                self._limits = limits
                if self._device:
                    self._device.limit(device=None, **limits)

    def _read(self, given: Iterator[bytes]) -> None:
        rest = b""
        for more in given:
            *lines, rest = (rest + more).split(b"\n")
            for line in lines:
                self._lines.put(line)
        self._lines.put(None)


def _interrupt(leash: Leash, answers: int) -> None:
    try:
        if why := leash.follow():
            click.echo(f"Warning: {why}", err=True)
    finally:
        _thread.interrupt_main()
        os.close(answers)  # which wakes a prompt
        leash.fade()


def _run(leash: Leash) -> None:
    """A refusal is in the panel's words."""
    labels = json.loads(sys.argv.pop(1))
    sys.argv[0] = BRIDGES  # its name as a client of the service
    try:
        sys.exit(main(prog_name="hapticd", standalone_mode=False, obj=leash.hold))
    except click.ClickException as refusal:
        ours = isinstance(cause := refusal.__context__, HapticError)
        sys.exit(worded(cause, labels) if cause and ours else refusal.format_message())


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    source, sink = os.pipe()
    sys.stdin = os.fdopen(source)
    with suppress(KeyboardInterrupt, click.Abort):
        held = Leash(take_input(), sink)
        threading.Thread(target=_interrupt, args=(held, sink), daemon=True).start()
        _run(held)
    sys.exit(128 + signal.SIGINT)
