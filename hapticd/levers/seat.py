"""What every operator's seat has: a thread that keeps real time, joysticks and a gamepad."""

import math
import time
from collections.abc import Sequence

from hapticd.errors import DeviceError
from hapticd.levers.datagram import Reply
from hapticd.levers.link import FeedLink
from hapticd.levers.profile import LeverProfile
from hapticd.pacing import Paced
from hapticd.servo.gamepad import Gamepad, open_gamepad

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


class Seat(Paced):
    profile: LeverProfile

    def __init__(self) -> None:
        super().__init__()
        self.autopilot = False
        self.released = False  # the dead-man button, or joysticks that have yet to answer
        self._joysticks: Joysticks | None = None
        self._gamepad: Gamepad | None = None

    def __exit__(self, *exception: object) -> None:
        super().__exit__()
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
