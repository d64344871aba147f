"""The two views of the scene, in which the mouse or the keys can be the simulated hand."""

import time
from collections.abc import Iterable
from typing import Any, cast

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from hapticd import Scene
from hapticd.driver import Profile
from hapticd.physics import Relief
from hapticd.servo import Rows
from hapticd_gui.session import PanelSession
from hapticd_gui.simulation.figures import DrawnSolids
from hapticd_gui.simulation.overhead import Overhead
from hapticd_gui.simulation.pose import DrawnProbe
from hapticd_gui.view3d import has_opengl
from hapticd_gui.widgets import Banner, chooser, column, embedded, heading, label, row, stack

NO_OPENGL = "The 3D view needs OpenGL 2.1. Everything else works without it."
SLOW_FRAME = 0.03  # s
KEY_STEP = 0.003  # m
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_MOUSE = (
    QEvent.Type.MouseMove,
    QEvent.Type.MouseButtonPress,
    QEvent.Type.MouseButtonDblClick,
    QEvent.Type.MouseButtonRelease,
)
_LEFT = (QEvent.Type.Leave, QEvent.Type.FocusOut, QEvent.Type.Hide)  # and no release may come


class SceneViewer(QWidget):
    steered = Signal(object, bool)  # x and y, or None once the mouse has left; and whether to press

    def __init__(self, session: PanelSession, flat: bool) -> None:
        super().__init__()
        self.steerable = False
        self._pages, self.choice = QStackedWidget(), chooser("View", self._switch)
        self.title, self.missing = heading(clipped=True), Banner()
        self.touching, self._hint = label(clipped=True), label(faint=True, clipped=True)
        self.figures, self._touched = DrawnSolids(session), set[int]()
        self.figures.changed.connect(self._switch)
        self._shown: tuple[Scene, Profile] | None = None
        self._terrains: dict[int, Relief] = {}
        self._fresh: dict[int, Relief] = {}  # those of them that are not drawn yet
        self._called, self._rests = 0.0, 0  # frames to sit out; -1 just after drawing
        self._pose: DrawnProbe | None = None
        self._goal, self._pressing = np.zeros(2), False
        self._views: list[Any] = []
        if flat or not has_opengl():
            self.choice.setEnabled(False)
            self.choice.setToolTip(NO_OPENGL)
        else:
            from hapticd_gui.simulation.solid import SceneView

            self._add("3D", solid := SceneView(), column(embedded(solid)))
        self._add("From above", overhead := Overhead(session), overhead)
        top = row((self.title, 1), self.choice)
        stack(self, top, (self._pages, 1), self.missing, self.touching, self._hint)
        self.setMinimumSize(280, 220)

    def _add(self, name: str, view: QObject, page: QWidget) -> None:
        """The view gets the mouse, and its page the keys."""
        self._views.append(view)
        self._pages.addWidget(page)
        self.choice.addItem(name)
        page.setMouseTracking(True)
        page.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        page.setAccessibleName(f"The scene, {name}")
        for each in (view, page):
            each.installEventFilter(self)

    @property
    def view(self) -> Any:
        return self._views[self._pages.currentIndex()]

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.view.update()

    def show_scene(self, scene: Scene, profile: Profile, *, steerable: bool) -> None:
        self.steerable, self._shown = steerable, (scene, profile)
        self._terrains = {i: each for i, each in self._terrains.items() if i < len(scene.objects)}
        self._fresh = {}
        self._switch()

    def show_terrain(self, index: int, relief: Relief) -> None:
        if self._shown and index < len(self._shown[0].objects):
            self._terrains[index] = self._fresh[index] = relief

    def forget_terrains(self) -> None:
        self._terrains, self._fresh = {}, {}

    def show_probe(self, rows: Rows) -> None:
        """Draw the probe. A slow view skips frames, so that the plots keep their rate."""
        took, self._called = time.monotonic() - self._called, time.monotonic()
        self._rests = (
            min(int((took - SLOW_FRAME) / 0.006 + 1), 8) if self._rests < 0 else self._rests - 1
        )
        if self._rests > 0:
            return
        self._rests = -1
        while self._fresh:
            self.view.show_terrain(*self._fresh.popitem())
        if self._shown and len(rows):
            full = self._shown[1].limits.continuous_force
            self._pose = DrawnProbe.of(rows, full, self._pose.heading if self._pose else 0.0)
            self.view.show_probe(self._pose)

    def show_touched(self, numbers: Iterable[int]) -> None:
        objects = self._shown[0].objects if self._shown else ()
        touched = {each for each in numbers if 0 <= each < len(objects)}  # the rest are effects
        names = ", ".join(f"{each + 1}: {objects[each].shape}" for each in sorted(touched))
        self.touching.setText(f"Touching {names}" if names else "")
        if touched != self._touched:
            self._touched = touched
            self.view.show_touched(touched)

    def let_go(self) -> None:
        """It takes a new press to press, or to start, again."""
        self._pressing = False

    def _switch(self) -> None:
        self._pages.setCurrentIndex(self.choice.currentIndex())
        if self._shown:
            figures, missing = self.figures.of(self._shown[0])
            self.missing.say(missing)
            self.view.show_scene(*self._shown, figures)
            self.view.show_touched(self._touched)
            for index, relief in self._terrains.items():
                self.view.show_terrain(index, relief)
        turn = "" if isinstance(self.view, Overhead) else "{} turns the view."
        hand = "The mouse is the hand. Hold to press. "
        self._hint.setText(
            hand + turn.format("Right-drag") if self.steerable else turn.format("A drag")
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress and (page := self._pages.currentWidget()):
            page.setFocus()
        if not self.steerable:
            return False
        if event.type() in _LEFT:
            self.let_go()
            self.steered.emit(None, False)
        elif event.type() in _MOUSE:
            return self._by_mouse(cast(QMouseEvent, event))
        elif event.type() in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            return self._by_key(cast(QKeyEvent, event))
        return False

    def _by_mouse(self, event: QMouseEvent) -> bool:
        if event.buttons() & ~Qt.MouseButton.LeftButton:
            return False
        if place := self.view.under(event.position()):
            self._goal = np.clip(place, -1, 1)
        if event.type() != QEvent.Type.MouseMove:
            self._pressing = bool(event.buttons())
        self.steered.emit(tuple(self._goal.tolist()), self._pressing)
        return True

    def _by_key(self, event: QKeyEvent) -> bool:
        key, down = Qt.Key(event.key()), event.type() == QEvent.Type.KeyPress
        if key == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._pressing = down
        elif key in _ARROWS and down and self._shown:
            low, high = self._shown[1].workspace_min[:2], self._shown[1].workspace_max[:2]
            self._goal = np.clip(self._goal + KEY_STEP * np.array(_ARROWS[key]), low, high)
        else:
            return False
        self.steered.emit(tuple(self._goal.tolist()), self._pressing)
        return True
