"""The operator's seat: the simulator in real time, and whatever drives it."""

import logging
import threading
import time
from collections.abc import Sequence
from typing import Self

import numpy as np

from hapticd.errors import DeviceError, HapticError, InputError
from hapticd.excavator.autopilot import PERIOD, Valves
from hapticd.excavator.controls import Hands, Joysticks, Takeover, on_gamepad
from hapticd.excavator.journal import Journal
from hapticd.excavator.linkage import Floats
from hapticd.excavator.recorder import Recorder
from hapticd.excavator.simulator import RATE, Excavator, State
from hapticd.excavator.trench import Score, Trench
from hapticd.excavator.trenching import demonstration
from hapticd.levers.link import FeedLink
from hapticd.levers.profile import LeverProfile
from hapticd.servo.gamepad import Gamepad, open_gamepad

log = logging.getLogger(__name__)

TURN = 0.005  # s between two looks at the controls
CATCH_UP = 100  # steps at most in one turn, since the valves cannot be closed during it


class Cab:
    """Inside a `with` block, its own thread steps the excavator. Any thread may work it.

    The excavator must be new. `profile` is the keyboard's and the gamepad's: a link has its own.
    """

    def __init__(
        self,
        excavator: Excavator,
        *,
        profile: LeverProfile | None = None,
        position_control: bool = False,
        task: Trench | None = None,
    ) -> None:
        self.excavator, self.task, self.profile = excavator, task, profile or LeverProfile()
        self.position_control = position_control
        self.paused = False
        self.autopilot = False  # it goes back to False when the trench is dug
        self.problem: str | None = None  # why it has stopped, or lost an input
        self.released = False  # the dead-man button, or joysticks that have yet to answer
        self.lost_seconds = 0.0  # of real time, that the simulator could not keep up with
        self.valves = np.zeros(6)  # as they were last set
        self._recorder, self._takeover = Recorder(excavator, task), Takeover(excavator)
        self._keys: tuple[list[float], list[float]] = [0.0] * 4, [0.0] * 2
        self._joysticks: Joysticks | None = None
        self._gamepad: Gamepad | None = None
        self._script: Valves | None = None
        self._held, self._held_for = self.valves, 0  # the script's valves, and for how many steps
        self._refusal: str | None = None  # of the script, until it is asked again
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="hapticd-cab", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        self._thread.join()
        self.use_gamepad(None)

    def keys(self, levers: Sequence[float], tracks: Sequence[float] = (0.0, 0.0)) -> None:
        """Left x, left y, right x and right y, and the two tracks. They always command speeds."""
        if (len(levers), len(tracks)) != (4, 2) or not all(abs(n) <= 1 for n in (*levers, *tracks)):
            raise InputError("Give four levers and two tracks, each from -1 to 1.")
        self._keys = list(levers), list(tracks)

    def attach(self, link: FeedLink | None) -> None:
        """The link stays the caller's to close or resume, once it is detached with None."""
        with self._lock:
            self._joysticks = link and Joysticks(link)
            self._takeover.release()

    def use_gamepad(self, name: str | None) -> None:
        """By a name that `hapticd devices` lists, or "sdl" for the first."""
        opened = None if name is None else open_gamepad(name)
        with self._lock:
            if self._gamepad:
                self._gamepad.close()
            self._gamepad = opened
            self._takeover.release()

    @property
    def waiting(self) -> tuple[str, ...]:
        """In position control, the joints whose levers have yet to come to them."""
        by_lever = self.position_control and (self._joysticks or self._gamepad)
        return self._takeover.waiting if by_lever else ()

    @property
    def journal(self) -> Journal:
        """Of the run so far. It does not grow: ask again."""
        return self._recorder.journal()

    def score(self) -> Score | None:
        return self.task.score(self.excavator) if self.task else None

    def turn(self, steps: int) -> None:
        """Read the controls and step. Outside a `with` block, this runs it in virtual time."""
        with self._lock:
            state = self.excavator.state()
            hands = self._hands(state)
            if self.paused or hands is None or self.autopilot or not self.position_control:
                self._takeover.release()
            if not self.autopilot:
                self._script, self._held_for = None, 0
            if self.paused or hands is None:
                self._step(np.zeros(6), 0 if self.paused else steps)
            elif self.autopilot:
                self._demonstrate(steps)
            else:
                self._step(self._by_hand(hands, state), steps)

    def _run(self) -> None:
        counted = time.perf_counter()  # the time up to which steps are made, or given up
        try:
            while not self._closing.wait(max(counted + TURN - time.perf_counter(), 0.001)):
                due = int((time.perf_counter() - counted) * RATE)
                counted += due / RATE
                if not self.paused:
                    self.lost_seconds += max(due - CATCH_UP, 0) / RATE
                self.turn(min(due, CATCH_UP))
        except Exception as error:  # the feed then falls silent, and its force fades
            if not isinstance(error, HapticError):
                log.exception("The cab stopped.")
            self.valves, self.problem = np.zeros(6), f"The simulator has stopped. {error}"

    def _hands(self, state: State) -> list[Hands] | None:
        """The joysticks', then the gamepad's. None if the valves must close."""
        found = []
        try:
            if self._joysticks:
                found.append(self._joysticks.exchange(state))
            if self._gamepad:
                found.append(on_gamepad(self._gamepad.read(), self.profile))
        except DeviceError as error:
            self.problem, self.released = str(error), False
            return None
        self.problem, self.released = self._refusal, None in found
        return None if self.released else [each for each in found if each]

    def _by_hand(self, hands: list[Hands], state: State) -> Floats:
        keys, asked = Hands(self.profile, *self._keys).valves(), [each.valves() for each in hands]
        if self.position_control and hands:
            if (levers := hands[0].levers) is None:
                self._takeover.release()
            else:
                self._takeover.release(keys[:4] != 0)
                asked[0][:4] = self._takeover.valves(levers, hands[0].profile, state)
            for other in asked[1:]:
                other[:4] = 0
        return np.asarray(np.clip(sum(asked, keys), -1, 1))

    def _demonstrate(self, steps: int) -> None:
        """Each set of valves lasts its whole period, so it digs as it does in virtual time."""
        self._recorder.scripted = True
        while steps and self.autopilot:
            if not self._held_for:
                try:
                    self._refusal = None
                    self._script = self._script or demonstration(self.excavator, self.task)
                    self._held = np.append(next(self._script), [0.0, 0.0])
                except (StopIteration, InputError) as end:
                    self._script, self.autopilot = None, False
                    self.problem = self._refusal = str(end) or None
                    break
                self._held_for = round(PERIOD * RATE)
            self._step(self._held, made := min(steps, self._held_for))
            steps, self._held_for = steps - made, self._held_for - made
        if steps:
            self._step(np.zeros(6), steps)

    def _step(self, valves: Floats, steps: int) -> None:
        self.valves = valves
        self._recorder.step(valves, steps)
