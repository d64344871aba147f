"""Takes a device through a short trial at low force, and keeps what happens, however it ends."""

import logging
import math
import os
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from hapticd.base.errors import FaultError, HapticError
from hapticd.driver.direction import unchecked_cap
from hapticd.driver.interface import open_driver
from hapticd.driver.profile import Profile
from hapticd.effects import ConstantForce
from hapticd.runtime.device import Device
from hapticd.runtime.status import Status
from hapticd.scene.scene import Scene
from hapticd.servo.rows import Rows

STEPS = {  # what the owner is told, and for how many seconds
    "rest": ("Let go of the handle, and leave it at rest.", 4.0),
    "move": ("Move the handle slowly to each end of its travel.", 10.0),
    "buttons": ("Press each button in turn.", 5.0),
    "hold": ("Hold the handle lightly, near the middle. It will push gently each way.", 4.0),
    "stop": ("The force is off. Keep still.", 1.0),
}
PUSH, PAUSE = 0.5, 0.4  # s
SHARE = 0.6  # of the limit, with which it pushes
FAR_ENOUGH = 0.005  # m, at which a push ends early
MAX_LOG = 200  # lines


class Trial(logging.Handler):
    """Times are in seconds from its start. Nothing here has been cleared of personal details."""

    def __init__(self, device: str, say: Callable[[str], object]) -> None:
        super().__init__()
        self.device, self._say, self.origin = device, say, time.perf_counter()
        self.outcome: Literal["completed", "not opened", "fault", "error", "interrupted"]
        self.outcome, self.error, self.explanation = "completed", "", ""
        self.profile: Profile | None = None
        self.status: Status | None = None
        self.library_version: str | None = None
        self.exchange_rate: float | None = None
        self.steps: dict[str, float] = {}
        self.log: list[str] = []
        self.rows: list[Rows] = []
        self.loop_start = 0.0  # when the loop's own count of time began
        self.tapes: list[str] = []  # as `hapticd_drivers.tap` writes them
        self.lost = {"ticks": 0, "log_lines": 0}

    def run(self) -> None:
        with self._listening():
            try:
                self._run()
            except (KeyboardInterrupt, SystemExit):
                self.outcome = "interrupted"
            except Exception as error:
                self.outcome = "error" if self.profile else "not opened"
                self.error = str(error) if isinstance(error, HapticError) else repr(error)
                if not isinstance(error, HapticError):
                    self._write_down(traceback.format_exc()[-1000:])
        if self.status and (fault := self.status.fault):
            self.error = f"Fault {fault.cause}: {fault.message} {self.error}".strip()
            self.outcome = "interrupted" if self.outcome == "interrupted" else "fault"

    def emit(self, record: logging.LogRecord) -> None:
        self._write_down(f"{record.levelname}: {self.format(record)}")

    def _write_down(self, text: str) -> None:
        if len(self.log) < MAX_LOG:
            self.log.append(f"{self._now():.3f} {text}")
        else:
            self.lost["log_lines"] += 1

    def _now(self) -> float:
        return time.perf_counter() - self.origin

    @contextmanager
    def _listening(self) -> Iterator[None]:
        root, memory = logging.getLogger(), "/dev/shm" if sys.platform == "linux" else None
        shown = [] if root.handlers or not logging.lastResort else [logging.lastResort]
        with ExitStack() as stack:
            for handler in (self, *shown):
                root.addHandler(handler)
                stack.callback(root.removeHandler, handler)
            # On Windows, TemporaryDirectory raises at a mapped file, though told to ignore errors.
            os.environ["HAPTICD_TRAFFIC"] = folder = tempfile.mkdtemp(dir=memory)
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            stack.callback(os.environ.pop, "HAPTICD_TRAFFIC")
            yield
            tapes = (path.read_bytes().partition(b"\0")[0] for path in Path(folder).iterdir())
            self.tapes = [tape.decode(errors="replace") for tape in tapes]

    def _run(self) -> None:
        driver = open_driver(self.device)
        self.profile = rated = driver.profile
        self.library_version = getattr(driver, "library_version", None)
        with Device(driver) as self._open:
            self._ticks = self._open.station.servo.port.samples.reader(0)
            began, exchanges = self._now(), driver.exchanges()
            self.loop_start = began - self._open.station.servo.loop.time
            try:
                for step in ("rest", "move", "buttons"):
                    self._step(step)
                if self._open.profile.axes and not self._look().fault:
                    self._step("hold")
                    self._push_each_way(rated)
                    self._step("stop")
            except FaultError:
                self._look()
                if not (self.status and self.status.fault):
                    raise
            finally:
                if self._open.station.live:
                    self._open.stop()
                if self._look().fault:
                    self.explanation = driver.explain()
                if exchanges is not None:
                    done = (driver.exchanges() or 0) - exchanges
                    self.exchange_rate = done / (self._now() - began)

    def _look(self) -> Status:
        self.status = self._open.status()
        self.rows.append(self._ticks.read())
        self.lost["ticks"] = self._ticks.dropped
        return self.status

    def _step(self, step: str) -> None:
        words, seconds = STEPS[step]
        self.steps[step] = round(self._now(), 3)
        self._say(f"{words} ({seconds:g} s)")
        self._wait(seconds)

    def _wait(self, seconds: float) -> None:
        """A device with a fault may still give readings, and those are worth having."""
        end = self._now() + seconds
        while self._now() < end:
            time.sleep(0.02)
            if (status := self._look()).fault and status.fault.cause == "unplugged":
                status.raise_fault()

    def _push_each_way(self, rated: Profile) -> None:
        """Within the limits of an unchecked device, even if this one has been checked."""
        device, limits = self._open, self._open.profile.limits
        cap = min(unchecked_cap(rated), limits.peak_force, limits.continuous_force)
        device.limit(peak_force=cap, continuous_force=cap)
        for axis in device.profile.axes:
            for sign, size in (("+", SHARE * cap), ("-", -SHARE * cap)):
                force = [size if each == axis else 0.0 for each in "xyz"]
                device.load(Scene(effects=[ConstantForce(force=force)]))
                self.steps[f"push {sign}{axis}"] = round(self._now(), 3)
                start, end = self._look().position, self._now() + PUSH
                device.start(PUSH)
                while self._now() < end and math.dist(self._look().position, start) < FAR_ENOUGH:
                    time.sleep(0.005)
                device.stop()
                self._wait(PAUSE)
