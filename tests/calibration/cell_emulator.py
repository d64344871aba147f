"""A load cell's board on a pseudo-terminal. It shares no code with the reader."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

SCALE, ZERO = 1e-4, 8000  # N a count, and counts


def stamped(index, micros, counts):
    return f"{micros},{counts}\r\n"


class CellEmulator:
    """`force` is a function from `time.perf_counter()`, the servo loop's clock, to newtons.

    It is called for each sample's instant, when the burst that holds the sample is sent. `line`
    writes a sample, and may garble it or return "" to lose it. `settings` make a matching Cell.
    """

    def __init__(
        self, path, force, *, rate=1000.0, drift=0.0, burst=0.004, noise=0.0, line=stamped
    ):
        import tty

        self.path, self.force, self.line = Path(path), force, line
        self.rate, self.drift, self.burst, self.noise = rate, drift, burst, noise
        self.settings = {"port": str(path), "scale": SCALE, "zero": ZERO}
        if line is stamped:
            self.settings |= {"stamp": 1, "stamp_unit": "us"}
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.path.symlink_to(os.ttyname(self._slave))
        self._unplugged = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def unplug(self):
        if not self._unplugged.is_set():
            self._unplugged.set()
            self._thread.join()
            self.path.unlink()
            os.close(self._master)
            os.close(self._slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()

    def _run(self):
        random, start, index = np.random.default_rng(0), time.perf_counter(), 0
        while not self._unplugged.wait(self.burst):
            text, now = "", time.perf_counter()
            while (instant := start + index / self.rate / (1 + self.drift)) <= now:
                counts = ZERO + (self.force(instant) + self.noise * random.normal()) / SCALE
                micros = (round(index / self.rate * 1e6) - 700_000) % 2**32  # it soon wraps
                text += self.line(index, micros, round(np.clip(counts, -(2**23), 2**23 - 1)))
                index += 1
            with suppress(BlockingIOError):  # nobody is reading
                os.write(self._master, text.encode("latin-1"))
