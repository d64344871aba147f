"""The Mechanisms tab. It imports OpenCV and MuJoCo at first use, off the window's thread."""

import time
from collections import deque
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPointF
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox

from hapticd_gui.cockpit.gauges import Gauges
from hapticd_gui.cockpit.inputs import obstacle
from hapticd_gui.glyphs import checked
from hapticd_gui.mechanisms import pointer
from hapticd_gui.mechanisms.actions import KEYS, Actions
from hapticd_gui.mechanisms.choices import MechanismChoices
from hapticd_gui.mechanisms.filming import Filming
from hapticd_gui.mechanisms.run import ShowRun
from hapticd_gui.mechanisms.viewer import MechanismViewer
from hapticd_gui.mechanisms.workshop import Workshop
from hapticd_gui.session import PanelSession
from hapticd_gui.tab import Tab
from hapticd_gui.theme import Tone
from hapticd_gui.view3d.pinhole import Sight
from hapticd_gui.view3d.shapes import Floats
from hapticd_gui.widgets import Banner, button, column, row, sidebar, split

GLANCE = 0.1  # s between two readings of the gauges
HINTS = {
    "probe": "Drag to steer the simulated hand.",
    "marker": "Drag the hand's marker; the wheel then moves it nearer or further.",
    None: "",
}


class MechanismsTab(Tab):
    def __init__(self, session: PanelSession, *, flat: bool) -> None:
        super().__init__(session)
        self.choices, self.gauges, self.note = MechanismChoices(), Gauges(), Banner()
        self.workshop = Workshop(session, lambda: self.choices.setup["marker_size"])
        self.viewer = MechanismViewer(flat, KEYS)
        self.filming = Filming(session)
        self.run: ShowRun | None = None
        self._last: ShowRun | None = None  # even once it has been ended
        self.forms = {
            "mechanisms": self.choices.setup,
            "mechanisms_readouts": self.choices.readouts,
            "mechanisms_board": self.workshop.board,
        }
        self._prepared = False
        self._marker: Floats | None = None  # its pose, while the mouse has it
        self._frames, self._glanced = deque[float](maxlen=30), 0.0
        self._actions = Actions(session)
        self.touch, self.show_me = QCheckBox("&Touch"), QCheckBox("Show &me")
        self.touch.setToolTip("Turns the device's force on.")
        self.show_me.setToolTip("A script moves the generated hand, until you drag its marker.")
        self._go = self.bind_f5(
            button("", lambda: self.end() if self.run else self.start(), primary=True)
        )
        self.viewer.footing.insertWidget(0, self._actions)
        switches = row(self.touch, self.show_me, self.filming)
        footer = column(self.note, self.filming.note, switches, self._go)
        side = sidebar(self.choices, self.workshop, footer=footer, characters=54)
        self.fill(split("mechanisms", (side, 0), (self.viewer, 1), (self.gauges, 0)))
        self.choices.setup.changed.connect(self._set_up)
        self.choices.setup.loaded.connect(lambda: self._set_up() if self.isVisible() else None)
        self.workshop.calibrated.connect(partial(self.choices.setup.choose, "camera"))
        self.touch.clicked.connect(self._touch)
        self.show_me.clicked.connect(self._demonstrate)
        self.viewer.dragged.connect(self._drag)
        self.viewer.keys.moved.connect(self._actions.keyed)
        self._actions.acted.connect(self.viewer.screen_area.setFocus)
        session.stopped.connect(lambda: self._let_go("Stopped. Touch is off."))
        session.status_changed.connect(self._check_device)
        session.closing.connect(self._close)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous() or self.run is None:
            self.choices.stock()
            self.viewer.open()
            self.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self.end()

    def start(self, saying: str = "") -> None:
        setup = self.choices.chosen()
        self.end()
        if setup.source == "":
            return self.note.say("Choose the video.")
        lost = partial(self._let_go, tone="danger")
        run = ShowRun(self.session, setup, self._changed, lost, self.choices.shown())
        self.run = self._last = run
        run.drawn, self._prepared, self._marker = self.viewer.view is self.viewer.flat, False, None
        self._frames.clear()
        self.note.say(saying)
        self.viewer.title.setText(f"Preparing {Path(setup.mechanism).stem}…")
        ended = partial(self._ended, run)
        self.session.compute(run.work, ended, ended, key="show")  # a camera opens only once
        return self._refresh()

    def end(self) -> None:
        if self.run:
            self.run.end()
        self.run = None
        self._refresh()

    def _set_up(self) -> None:
        touching = self.run and self.run.touching
        self.start(saying="Touch is off, since the scene has changed." if touching else "")

    def _touch(self, wanted: bool) -> None:
        """Only the user's own click turns a force on."""
        status, why = self.session.status, obstacle(self.session, "Touch needs") if wanted else None
        if wanted and status and status.fault:
            why = "The device has a fault. Reset it first."
        self.note.say(why or "", "danger")
        if self.run and not why:
            self.run.touch(wanted)
        self.viewer.screen_area.setFocus()
        self._refresh()

    def _let_go(self, why: str, tone: Tone = "plain") -> None:
        if self.run and self.run.touching:
            self.run.touch(False)
            self.note.say(why, tone)
            self._refresh()

    def _check_device(self) -> None:
        if (status := self.session.status) is None or status.fault:
            self._let_go("Touch is off: the strip says why.", "warning")

    def _close(self) -> None:
        self.end()
        self.filming.wait()
        if self._last and self._last.screening:  # so that its camera is given back
            self._last.over.wait(2.0)

    def _changed(self, run: ShowRun) -> None:
        if run is not self.run:
            return
        if (picture := run.take()) and run.screening:
            if not self._prepared:
                self._prepared = True
                self.viewer.prepare_for(run.screening)
                video = _named(run.setup.source, picture.shot.frame.generated)
                self.viewer.title.setText(
                    f"{Path(run.setup.mechanism).stem} (simulated) on {video}"
                )
                self.viewer.screen_area.setFocus()
            run.shown, run.drawn = self.choices.shown(), self.viewer.view is self.viewer.flat
            self.viewer.take(picture)
            self._frames.append(now := time.monotonic())
            if now - self._glanced > GLANCE:
                self._glanced = now
                self._refresh()

    def _ended(self, run: ShowRun, error: Exception | None) -> None:
        if run is not self.run:
            return
        self._refresh()  # so that the gauges are of its last picture
        self.end()
        if error:
            self.note.report(error)
        else:
            self.note.say("The video has ended.")
        if run.screening is None:
            self.viewer.title.setText("")
            self.viewer.take(None)
            self.gauges.show_readings([])

    def _drag(self, sight: Sight, at: QPointF, notches: float) -> None:
        what = pointer.moves(self.run)
        if self.run and what == "probe":
            pointer.steer_probe(self.run, sight, at.x(), at.y())
        elif what:
            self._steer(pointer.dragged(self._marker_pose(), sight, at.x(), at.y(), notches))

    def _marker_pose(self) -> Floats:
        picture = self.viewer.view.picture
        hand = picture and picture.shot.sighting.hand
        return (
            self._marker if self._marker is not None else pointer.laid(hand.pose if hand else None)
        )

    def _demonstrate(self, wanted: bool) -> None:
        self._steer(None if wanted else self._marker_pose())

    def _steer(self, pose: Floats | None) -> None:
        if self.run and self.run.screening:
            self._marker = pose
            self.run.screening.show.steer(pose)

    def _refresh(self) -> None:
        run = self.run
        show = run.screening.show if run and run.screening else None
        picture = self.viewer.view.picture if show else None
        phase = picture.shot.instant.phase if picture else ""
        live, wanted = phase in ("held", "free"), bool(run and run.touching)
        touching = bool(wanted and show and show.runner.touch)
        self._actions.offer(show, phase, touching)
        self._go.setText("&End" if run else "&Start")
        self.touch.setChecked(wanted)
        self.touch.setEnabled(live or wanted)
        self.show_me.setEnabled(live and run is not None and run.setup.source is None)
        self.show_me.setChecked(self.show_me.isEnabled() and self._marker is None)
        self.filming.follow(run if show else None)
        self.viewer.hint.setText(HINTS[pointer.moves(run)])
        if show and picture:
            from hapticd_gui.mechanisms import readings

            checked("".join(label.text for label in picture.notes.labels))
            span = self._frames[-1] - self._frames[0] if self._frames else 0
            rate = (len(self._frames) - 1) / span if span else 0
            groups = readings.of_the_picture(picture, show.camera.calibrated, rate)
            if touching and self.session.status:
                groups.append(readings.of_the_touch(self.session.status, show.runner.grabbed))
            self.gauges.show_readings(groups)


def _named(source: int | str | None, generated: bool) -> str:
    if isinstance(source, str):
        return Path(source).name + ", which is generated video" * generated
    return "generated video" if source is None else f"camera {source}"
