"""The base of the tabs that run a simulator in real time. The stop button pauses it."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from hapticd import HapticError, LeverProfile
from hapticd_gui.background import Newest
from hapticd_gui.cockpit.cameras import Cameras
from hapticd_gui.cockpit.gauges import Gauges
from hapticd_gui.cockpit.inputs import KEYBOARD, Inputs
from hapticd_gui.forms import Form
from hapticd_gui.session import PanelSession
from hapticd_gui.tab import Tab
from hapticd_gui.theme import Tone
from hapticd_gui.widgets import Banner, button, column, row, sidebar, split
from hapticd_gui.wording import worded

if TYPE_CHECKING:
    from hapticd.feed import Seat

T = TypeVar("T")
FRAME = 16  # ms
GLANCE = 0.1  # s between two readings of the gauges


class Cockpit(Tab):
    """`site` is the form of what is made, and `controls` has the fields input and profile."""

    def __init__(
        self, session: PanelSession, name: str, cameras: Cameras, site: Form, controls: Form
    ) -> None:
        super().__init__(session)
        self.forms = {name.lower(): site, f"{name.lower()}_controls": controls}
        self.gauges, self.note, self._inputs = Gauges(), Banner(), Inputs(session, name)
        self.seat: Seat | None = None
        self.running = self._has_site = False
        self._name, self._cameras, self._controls = name, cameras, controls
        self._making = Newest(session, key=name)
        self._said: tuple[str, Tone] = "", "plain"
        self._problem: str | None = None  # the seat's, when it was last looked at
        self._drawn = self._glanced = 0.0
        self._go = self.bind_f5(
            button("", lambda: self.pause() if self.running else self.run(), primary=True)
        )
        self.show_me = QCheckBox("Show &me")
        self.show_me.setToolTip("A script takes the controls, until you press a key.")
        self.show_me.clicked.connect(self._demonstrate)
        self._timer = QTimer(self, interval=FRAME, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._next_frame)
        self._inputs.engaged.connect(self._engaged)
        self._inputs.refused.connect(partial(self.pause, tone="danger"))
        cameras.keys.moved.connect(self._keyed)
        site.loaded.connect(self._reload)
        session.stopped.connect(self._stop)
        session.closing.connect(self._close)

    def arrange(self, *parts: QWidget, notices: Sequence[QWidget], again: QWidget) -> None:
        """`parts` fill the sidebar. `notices` and `again` go over the Start button."""
        footer = column(*notices, row(self.show_me, again), self._go)
        side = sidebar(*parts, footer=footer, characters=50)
        self.fill(split(self._name.lower(), (side, 0), (self._cameras, 1), (self.gauges, 0)))
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()
        if not (self._has_site or self._making.busy):
            self._renew()

    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()  # the other tabs may then have the device
        self._timer.stop()

    def run(self) -> None:
        if not self._set_levers():
            return
        self.running, self._said = True, ("", "plain")
        if self.seat:
            self._inputs.engage(self.seat, self._controls["input"])
        self._cameras.screen_area.setFocus()
        self._refresh()

    def pause(self, why: str = "", tone: Tone = "plain") -> None:
        if why or not self._making.busy:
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
        late: Callable[[T], object] | None = None,
    ) -> None:
        """`make` runs off the window's thread. If it has been superseded, `late` gets its site."""

        def made(site: T) -> None:
            self._problem, self._has_site = None, True
            self.pause()
            begin(site)

        self._making.compute(make, made, self._fail, late)
        self.pause(saying)

    def _fail(self, error: Exception) -> None:
        self.pause(worded(error), "danger")

    def _reload(self) -> None:
        """A configuration replaces a site, but a tab that has never been used makes none."""
        if self._has_site or self._making.busy or self.isVisible():
            self._renew()

    def _set_levers(self) -> bool:
        """Give the seat the chosen profile. If that cannot be loaded, pause and say why."""
        try:
            if self.seat:
                self.seat.profile = self._fitted(LeverProfile.load(self._controls["profile"]))
        except HapticError as error:
            self._fail(error)
            return False
        return True

    def _fitted(self, profile: LeverProfile) -> LeverProfile:
        return profile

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
            self._cameras.screen_area.setFocus()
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
        usable, seat = self._usable() and not self._making.busy, self.seat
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

    def _renew(self) -> None:
        """Make the site that the form describes."""
        raise NotImplementedError

    def _keyed(self, held: set[int]) -> None:
        raise NotImplementedError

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
