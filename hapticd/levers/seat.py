"""What every operator's seat has: a thread that keeps real time, joysticks and a gamepad."""

import logging
import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

from hapticd.errors import DeviceError, HapticError
from hapticd.levers.datagram import Reply
from hapticd.levers.link import FeedLink
from hapticd.levers.profile import LeverProfile
from hapticd.servo.gamepad import Gamepad, open_gamepad

log = logging.getLogger(__name__)

TURN = 0.005  # s between two looks at the controls
CATCH_UP = 0.1  # s at most in one turn, since the controls cannot be released during it
PATIENCE = 0.5  # s with the machine stopped, before silent joysticks are a problem
TROUBLES = {
    None: "The joysticks do not answer. Check the service, and attach them again.",
    "off": "The joysticks' force is stopped. Attach them again.",
    "fault": "The joysticks have a fault. Reset it, and attach them again.",
    "busy": "Another simulator is feeding the joysticks. Stop it.",
    "join": "The joysticks' feed does not admit this simulator. Attach them again.",
}


class Joysticks:
    def __init__(self, link: FeedLink) -> None:
        self.link, self._silent_since = link, math.inf

    def exchange(self, loads: Sequence[float], stamp: float) -> Reply | None:
        """None while the dead-man button is up, or they are silent but not yet given up."""
        reply = self.link.send_joint_loads(loads, time=stamp)
        answer, now = reply.state if reply else None, time.monotonic()
        silent = answer in (None, "join")
        self._silent_since = min(self._silent_since, now) if silent else math.inf
        if answer == "released" or (silent and now - self._silent_since < PATIENCE):
            return None
        if reply is None or answer in TROUBLES:
            raise DeviceError(TROUBLES[answer])
        return reply


class Seat(ABC):
    """Inside a `with` block, its own thread steps the machine. Any thread may work it."""

    rate: ClassVar[int]  # steps a second
    profile: LeverProfile

    def __init__(self) -> None:
        self.paused = False
        self.autopilot = False
        self.problem: str | None = None  # why it has stopped, or lost an input
        self.released = False  # the dead-man button, or joysticks that have yet to answer
        self.lost_seconds = 0.0  # of real time, that the simulator could not keep up with
        self._joysticks: Joysticks | None = None
        self._gamepad: Gamepad | None = None
        self._lock, self._closing = threading.Lock(), threading.Event()
        name = f"hapticd-{type(self).__name__.lower()}"
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        self._thread.join()
        self.use_gamepad(None)

    def attach(self, link: FeedLink | None) -> None:
        """The link stays the caller's to close or resume, once it is detached with None."""
        with self._lock:
            self._joysticks = Joysticks(link) if link else None
            self._let_go()

    def use_gamepad(self, name: str | None) -> None:
        """By a name that `hapticd devices` lists, or "sdl" for the first."""
        opened = None if name is None else open_gamepad(name)
        with self._lock:
            if self._gamepad:
                self._gamepad.close()
            self._gamepad = opened
            self._let_go()

    @abstractmethod
    def turn(self, steps: int) -> None:
        """Read the controls and step. Outside a `with` block, this runs it in virtual time."""

    @abstractmethod
    def _let_go(self) -> None:
        """Forget what the controls last asked for: they have changed, or the thread has ended."""

    def _run(self) -> None:
        counted = time.perf_counter()  # the time up to which steps are made, or given up
        most = round(CATCH_UP * self.rate)
        try:
            while not self._closing.wait(max(counted + TURN - time.perf_counter(), 0.001)):
                due = int((time.perf_counter() - counted) * self.rate)
                counted += due / self.rate
                if not self.paused:
                    self.lost_seconds += max(due - most, 0) / self.rate
                self.turn(min(due, most))
        except Exception as error:  # the feed then falls silent, and its force fades
            if not isinstance(error, HapticError):
                log.exception("The simulator stopped.")
            self._let_go()
            self.problem = f"The simulator has stopped. {error}"
