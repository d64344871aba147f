"""The tab itself."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QCheckBox

from hapticd.errors import HapticError
from hapticd.excavator.journal import Journal
from hapticd_gui.excavator import keys
from hapticd_gui.excavator.choices import Choices, profile_of
from hapticd_gui.excavator.gauges import Gauges
from hapticd_gui.excavator.inputs import KEYBOARD, Inputs
from hapticd_gui.excavator.shift import Live, Rerun
from hapticd_gui.excavator.sound import Mood
from hapticd_gui.excavator.speaker import Speaker
from hapticd_gui.excavator.training import Training
from hapticd_gui.excavator.viewer import Viewer
from hapticd_gui.session import Session
from hapticd_gui.tab import Tab
from hapticd_gui.theme import Tone
from hapticd_gui.widgets import Notice, button, column, row, sidebar, split

FRAME = 16  # ms
GLANCE = 0.1  # s between two readings of the gauges
PREPARING = "Preparing the site. The first time ever, this compiles for about 20 s."


class ExcavatorTab(Tab):
    def __init__(self, session: Session, *, flat: bool) -> None:
        super().__init__(session)
        self.choices, self.training, self.viewer = Choices(), Training(session), Viewer(flat)
        self.gauges, self.note, self._inputs = Gauges(), Notice(), Inputs(session)
        self.forms = {"excavator": self.choices.site, "excavator_controls": self.choices.controls}
        self.shift: Live | Rerun | None = None
        self.speaker: Speaker | None = None
        self.running = False
        self._making: object = None  # whatever was last asked for, until it is ready
        self._said: tuple[str, Tone] = "", "plain"
        self._drawn = self._glanced = 0.0
        self._go = button("", lambda: self.pause() if self.running else self.run(), primary=True)
        self._go.setToolTip("F5")
        self.addAction("", QKeySequence("F5"), self._go.click).setAutoRepeat(False)
        self.show_me = QCheckBox("Show &me")
        self.show_me.setToolTip("The scripted operator digs, until you press a key.")
        again = button("&New site", self._renew)
        footer = column(self.note, row(self.show_me, again), self._go)
        side = sidebar(self.training, self.choices, footer=footer)
        side.setMinimumWidth(self.fontMetrics().averageCharWidth() * 50)
        self.fill(split("excavator", (side, 0), (self.viewer, 1), (self.gauges, 0)))
        self._timer = QTimer(self, interval=FRAME, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._next_frame)
        self.show_me.clicked.connect(self._demonstrate)
        self.viewer.keys.moved.connect(self._keyed)
        self.choices.site.changed.connect(self._renew)
        self.choices.site.loaded.connect(lambda: self.shift and self._renew())
        self.choices.controls.changed.connect(self._recontrol)
        self.choices.controls.loaded.connect(self._recontrol)
        self.training.asked.connect(partial(self._renew, training=True))
        self.training.finished.connect(self.pause)
        self.training.watched.connect(self._watch)
        self.training.opened.connect(self._open)
        self._inputs.engaged.connect(self._engaged)
        self._inputs.refused.connect(partial(self.pause, tone="danger"))
        session.stopped.connect(self._stop)
        session.closing.connect(self._close)
        self._refresh()

    def unsaved(self) -> str | None:
        return "The training run" if self.training.unsaved else None

    def save(self, then: Callable[[], object] | None = None) -> None:
        self.training.save(then)

    def showEvent(self, event: QShowEvent) -> None:
        self.choices.stock()
        self._timer.start()
        self._listen()
        if self.shift is None and self._making is None:
            self._renew()

    def hideEvent(self, event: QHideEvent) -> None:
        if not self.viewer.monitors:  # the other tabs may then have the device
            self.pause()
            self._timer.stop()
            self._listen()

    # Sites and replays

    def _renew(self, *_: object, training: bool = False) -> None:
        make = partial(Live, self.choices.site.values(), training=training)
        self.unless_unsaved(partial(self._prepare, make))

    def _open(self, journal: Journal, name: str) -> None:
        def take() -> None:
            self.training.take(journal, name)
            self._watch(journal, name)

        self.unless_unsaved(take)

    def _watch(self, journal: Journal, name: str) -> None:
        self._prepare(partial(Rerun, journal, name))

    def _prepare(self, make: Callable[[], Live | Rerun]) -> None:
        def made(shift: Live | Rerun | None, problem: str = "") -> None:
            if self._making is make:
                self._making = None
                self.pause(problem, "danger")
                if shift:
                    self._begin(shift)

        def work() -> None:
            try:
                self.session.post(partial(made, make()))
            except Exception as error:
                self.session.post(partial(made, None, str(error)))
                if not isinstance(error, HapticError):
                    raise

        self._making = make
        self.pause(PREPARING)
        self.session.compute(work, key="excavator")

    def _begin(self, shift: Live | Rerun) -> None:
        if isinstance(self.shift, Live):
            self.session.compute(self.shift.close)
        self.shift = shift
        self.viewer.show_world(shift.world)
        self.viewer.title.setText(shift.title)
        self.training.pace.setVisible(isinstance(shift, Rerun))
        if isinstance(shift, Live):
            self.training.follow(shift.cab if shift.cab.task else None)
            shift.enter()
            self.show_me.setChecked(False)
        self._refresh()
        # A force, or a timed run, waits for Start.
        free = not shift.world.trench and self.choices.controls["input"] == KEYBOARD
        if self._set_levers() and self.isVisible() and (free or isinstance(shift, Rerun)):
            self.run()
        elif trench := isinstance(shift, Live) and shift.world.trench:
            self.pause(
                f"Dig between the stakes, {1e3 * trench.depth:.0f} mm deep, to within "
                f"{1e3 * trench.tolerance:.0f} mm. The clock runs from Start."
            )

    # Running

    def run(self) -> None:
        if isinstance(self.shift, Rerun) and self.shift.ended:
            return self.training.replay()
        if not self._set_levers():
            return None
        self.running, self._said = True, ("", "plain")
        if isinstance(self.shift, Live):
            self._inputs.engage(self.shift.cab, self.choices.controls["input"])
        self.viewer.screen_area.setFocus()
        return self._refresh()

    def pause(self, why: str = "", tone: Tone = "plain") -> None:
        if why or not self._making:
            self._said = why, tone
        self.running = False
        if isinstance(self.shift, Live):
            self.shift.cab.paused = True
        self._inputs.release()
        self._refresh()

    def _engaged(self) -> None:
        if isinstance(self.shift, Live):
            self.shift.cab.paused = False

    def _stop(self) -> None:
        self.viewer.leave_screens()
        if self.running:
            self.pause("Stopped.")

    def _close(self) -> None:
        self._stop()
        self._timer.stop()
        self._listen()
        if isinstance(self.shift, Live):
            self.shift.close()

    def _demonstrate(self, wanted: bool) -> None:
        if isinstance(self.shift, Live):
            self.shift.cab.autopilot = wanted
            self.viewer.screen_area.setFocus()
            if wanted and not self.running and self.choices.controls["input"] == KEYBOARD:
                self.run()

    def _keyed(self, levers: list[float], tracks: list[float]) -> None:
        if isinstance(self.shift, Live):
            self.shift.cab.keys(levers, tracks)
            self.shift.cab.autopilot &= not any((*levers, *tracks))

    def _recontrol(self, key: str = "") -> None:
        """A lever must not come to mean something else under a hand."""
        self._listen()
        if key != "sound" and isinstance(self.shift, Live):
            self.pause()
            self._set_levers()

    def _set_levers(self) -> bool:
        if isinstance(self.shift, Live):
            cab, controls = self.shift.cab, self.choices.controls
            try:
                cab.profile = profile_of(controls["profile"], cab.excavator.machine)
            except HapticError as error:
                self.pause(str(error), "danger")
                return False
            cab.position_control = controls["position_control"]
            self.choices.show_mapping(cab.profile)
        return True

    def _listen(self) -> None:
        wanted = self._timer.isActive() and self.choices.controls["sound"]
        if wanted and self.speaker is None:
            say = self.choices.say_silent
            self.speaker = Speaker(lambda why: self.session.post(partial(say, why)))
        elif self.speaker and not wanted:
            self.speaker.close()
            self.speaker = None
            self.choices.say_silent("")

    # Showing

    def _next_frame(self) -> None:
        now, last, shift = time.monotonic(), self._drawn, self.shift
        if shift is None or (not self.running and now - last < GLANCE / 2):
            return
        self._drawn = now
        if isinstance(shift, Rerun) and self.running:
            shift.advance(now - last, self.training.speed)
        shift.world.look()
        self.viewer.follow()
        if self.speaker:
            mood = Mood.of(shift.world.state, shift.world.excavator.specs["bucket_force"])
            self.speaker.mood = mood if self.running else Mood()
        if now - self._glanced > GLANCE:
            self._glanced = now
            self.gauges.show_world(shift.world)
            if (outcome := shift.outcome()) and self.running:
                self.pause(*outcome)
            self._refresh()

    def _refresh(self) -> None:
        live = self.shift if isinstance(self.shift, Live) else None
        over = bool(live and live.cab.task and not self.training.cab)
        usable = bool(self.shift) and not self._making and not over
        self._go.setText("Pa&use" if self.running else "&Start")
        self._go.setEnabled(usable)
        self.show_me.setEnabled(usable and live is not None)
        self.show_me.setChecked(bool(live and live.cab.autopilot))
        self.note.say(
            *((self.shift.remark(), "plain") if self.running and self.shift else self._said)
        )
        legend = keys.legend(live.cab.profile) if live else ""
        idle = live and not self.viewer.has_keys
        self.viewer.hint.setText(f"Click the view to use the keys.  {legend}" if idle else legend)
