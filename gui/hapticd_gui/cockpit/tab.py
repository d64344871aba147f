"""A tab that runs a simulator in real time, and stops it whenever the hands should be free."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QCheckBox

from hapticd.errors import HapticError
from hapticd.levers.seat import Seat
from hapticd_gui.cockpit.cameras import Cameras
from hapticd_gui.cockpit.gauges import Gauges
from hapticd_gui.cockpit.inputs import KEYBOARD, Inputs
from hapticd_gui.forms import Form
from hapticd_gui.session import Session
from hapticd_gui.tab import Tab
from hapticd_gui.theme import Tone
from hapticd_gui.widgets import Notice, button

T = TypeVar("T")
FRAME = 16  # ms
GLANCE = 0.1  # s between two readings of the gauges


class Cockpit(Tab):
    """`controls` has the field `inputs.INPUT`."""

    def __init__(self, session: Session, name: str, cameras: Cameras, controls: Form) -> None:
        super().__init__(session)
        self.gauges, self.note, self._inputs = Gauges(), Notice(), Inputs(session, name)
        self.seat: Seat | None = None
        self.running = False
        self._name, self._view, self._controls = name, cameras.screen_area, controls
        self._making: object = None  # whatever was last asked for, until it is ready
        self._said: tuple[str, Tone] = "", "plain"
        self._problem: str | None = None  # the seat's, when it was last looked at
        self._drawn = self._glanced = 0.0
        self._go = button("", lambda: self.pause() if self.running else self.run(), primary=True)
        self._go.setToolTip("F5")
        self.addAction("", QKeySequence("F5"), self._go.click).setAutoRepeat(False)
        self.show_me = QCheckBox("Show &me")
        self.show_me.setToolTip("A script takes the controls, until you press a key.")
        self.show_me.clicked.connect(self._demonstrate)
        self._timer = QTimer(self, interval=FRAME, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._next_frame)
        self._inputs.engaged.connect(self._engaged)
        self._inputs.refused.connect(partial(self.pause, tone="danger"))
        session.stopped.connect(self._stop)
        session.closing.connect(self._close)

    def run(self) -> None:
        self.running, self._said = True, ("", "plain")
        if self.seat:
            self._inputs.engage(self.seat, self._controls["input"])
        self._view.setFocus()
        self._refresh()

    def pause(self, why: str = "", tone: Tone = "plain") -> None:
        if why or not self._making:
            self._said = why, tone
        self.running = False
        if self.seat:
            self.seat.paused = True
        self._inputs.release()
        self._refresh()

    def _prepare(
        self,
        saying: str,
        make: Callable[[], T],
        begin: Callable[[T], object],
        drop: Callable[[T], object] = bool,
    ) -> None:
        """`make` runs off the window's thread, and so does `drop`, if it has been superseded."""

        def made(thing: T | None, problem: str = "") -> None:
            if self._making is work:
                self._making = self._problem = None
                self.pause(problem, "danger")
                if thing:
                    begin(thing)
            elif thing:
                self.session.compute(partial(drop, thing))

        def work() -> None:
            try:
                self.session.post(partial(made, make()))
            except Exception as error:
                self.session.post(partial(made, None, str(error)))
                if not isinstance(error, HapticError):
                    raise

        self._making = work
        self.pause(saying)
        self.session.compute(work, key=self._name)

    def _awaited(self) -> bool:
        """Whether a site is being made, or is wanted on the screen."""
        return self._making is not None or self.isVisible()

    def _engaged(self) -> None:
        if self.seat:
            self.seat.paused = False

    def _stop(self) -> None:
        if self.running:
            self.pause("Stopped.")

    def _close(self) -> None:
        self._stop()
        self._timer.stop()

    def _demonstrate(self, wanted: bool) -> None:
        if self.seat:
            self.seat.autopilot = wanted
            self._view.setFocus()
            if wanted and not self.running and self._controls["input"] == KEYBOARD:
                self.run()

    def _next_frame(self) -> None:
        now, last = time.monotonic(), self._drawn
        if self.running or now - last >= GLANCE / 2:
            self._drawn = now
            self._draw(now - last)
        if now - self._glanced > GLANCE:
            self._glanced, before = now, self._problem
            self._problem = self.seat.problem if self.seat else None
            # Once, since one can carry on from some problems.
            if self.running and self._problem and self._problem != before:
                self.pause(self._problem, "danger")
            self._glance()
            self._refresh()

    def _refresh(self) -> None:
        usable, seat = self._usable() and not self._making, self.seat
        self._go.setText("Pa&use" if self.running else "&Start")
        self._go.setEnabled(usable)
        self.show_me.setEnabled(usable and seat is not None)
        self.show_me.setChecked(bool(seat and seat.autopilot))
        if not self.running:
            self.note.say(*self._said)
        elif seat and seat.problem:
            self.note.say(seat.problem)
        elif seat and seat.released and seat.profile.dead_man:
            self.note.say("Hold the dead-man button.")
        else:
            self.note.say(self._remark())

    def _draw(self, seconds: float) -> None:
        """A frame, that long after the last."""
        raise NotImplementedError

    def _glance(self) -> None:
        """Read the gauges."""
        raise NotImplementedError

    def _usable(self) -> bool:
        """Whether there is anything to start."""
        raise NotImplementedError

    def _remark(self) -> str:
        """What to say while it runs."""
        raise NotImplementedError
