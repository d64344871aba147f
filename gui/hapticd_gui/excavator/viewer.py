"""The cameras on a site, and the keys that work while one is in focus."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QGuiApplication, QScreen, QWindow

from hapticd_gui.cockpit.cameras import Cameras
from hapticd_gui.excavator.flat import Flat
from hapticd_gui.excavator.keys import KEYS
from hapticd_gui.excavator.world import World
from hapticd_gui.widgets import button

if TYPE_CHECKING:
    from hapticd_gui.excavator.scene import SiteView

ORBIT, CAB, THREE, FLAT = "Orbit", "Cab", "Three displays", "Side and plan"
DISPLAYS = (-1, 0, 1)


class Viewer(Cameras):
    def __init__(self, flat: bool) -> None:
        self.flat, self._spread = Flat(), button("Full screen on three", self._fill_monitors)
        super().__init__(self.flat, KEYS, self._spread, only_flat=flat)
        self.solid: SiteView | None = None
        self.monitors: list[SiteView] = []
        self._world: World | None = None
        self._spread.hide()

    @property
    def has_keys(self) -> bool:
        return super().has_keys or bool(self.monitors)

    def show_world(self, world: World) -> None:
        if self._world is None:
            self._open((ORBIT, CAB, THREE), FLAT)
        self._world = world
        for view in (self.flat, self.solid, *self.monitors):
            if view is not None:
                view.show_world(world)

    def follow(self) -> None:
        shown = self.flat if self.solid is None or self.choice.currentText() == FLAT else self.solid
        for view in self.monitors or (shown,):
            view.follow()

    def fill_screens(self, screens: list[QScreen]) -> None:
        """Three of them, from left to right. They share one head, so they turn together."""
        from hapticd_gui.excavator.scene import SiteView

        assert self.solid is not None and self._world is not None
        self.leave_screens()
        for display, screen in zip(DISPLAYS, screens, strict=True):
            view = SiteView()
            view.seat = view.head = self.solid.head
            view.displays = (display,)
            view.show_world(self._world)
            view.setScreen(screen)
            view.setGeometry(screen.geometry())
            for listener in (self, self.keys):
                view.installEventFilter(listener)
            view.showFullScreen()
            self.monitors.append(view)
        self.monitors[1].requestActivate()

    def leave_screens(self) -> None:
        monitors, self.monitors = self.monitors, []
        for view in monitors:
            view.hide()
            view.deleteLater()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Close:
            self.leave_screens()
        return super().eventFilter(watched, event)

    def _make_solid(self) -> QWindow:
        from hapticd_gui.excavator.scene import SiteView

        self.solid = SiteView()
        return self.solid

    def _switch(self, camera: str) -> None:
        super()._switch(camera)
        self._spread.setVisible(camera == THREE and len(QGuiApplication.screens()) >= 3)
        if self.solid is not None:
            self.solid.seat = None if camera == ORBIT else self.solid.head
            self.solid.displays = DISPLAYS if camera == THREE else (None,)
            self.solid.head.turn = 0.0

    def _fill_monitors(self) -> None:
        """The three rightmost, which leaves a fourth for the panel."""
        screens = sorted(QGuiApplication.screens(), key=lambda screen: screen.geometry().x())
        if len(screens) >= 3:
            self.fill_screens(screens[-3:])
