"""Runs a hapticd command for the panel. The end of standard input interrupts it, as Ctrl-C would.

That works on every system, and also when the panel is killed. The first argument holds the panel's
labels for the command's parameters, as JSON.
"""

import _thread
import json
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress

import click

from hapticd import HapticError
from hapticd.base.streams import take_input
from hapticd.cli import main
from hapticd_gui.wording import relabelled, worded


def _relay(given: Iterator[bytes], answers: int) -> None:
    for answer in given:
        os.write(answers, answer)
    _thread.interrupt_main()
    os.close(answers)  # which wakes a prompt


def _run() -> None:
    """A refusal is in the panel's words."""
    labels = json.loads(sys.argv.pop(1))
    sys.argv[0] = " ".join(["hapticd", *sys.argv[1:3]])  # its name as a client of the service
    try:
        sys.exit(main(prog_name="hapticd", standalone_mode=False))
    except click.ClickException as refusal:
        ours = isinstance(cause := refusal.__context__, HapticError)
        said = worded(cause, labels) if cause and ours else refusal.format_message()
        sys.exit(relabelled(said, labels))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    source, sink = os.pipe()
    sys.stdin = os.fdopen(source)
    with suppress(KeyboardInterrupt, click.Abort):
        threading.Thread(target=_relay, args=(take_input(), sink), daemon=True).start()
        _run()
    sys.exit(128 + signal.SIGINT)
