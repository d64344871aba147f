"""Runs a hapticd command for the panel. The end of standard input interrupts it, as Ctrl-C would.

That works on every system, and also when the panel is killed.
"""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress

from hapticd.base.streams import take_input
from hapticd.cli import main


def _relay(given: Iterator[bytes], answers: int) -> None:
    for answer in given:
        os.write(answers, answer)
    _thread.interrupt_main()
    os.close(answers)  # which wakes a prompt


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    source, sink = os.pipe()
    sys.stdin = os.fdopen(source)
    with suppress(KeyboardInterrupt):
        threading.Thread(target=_relay, args=(take_input(), sink), daemon=True).start()
        main(prog_name="hapticd")
    sys.exit(128 + signal.SIGINT)
