"""The cameras on a site, and the keys that work while one is in focus."""

from typing import TYPE_CHECKING

from PySide6 import QtWidgets as W
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QGuiApplication, QScreen

from hapticd_gui.excavator.flat import Flat
from hapticd_gui.excavator.keys import Keys
from hapticd_gui.excavator.world import World
from hapticd_gui.stage import has_opengl
from hapticd_gui.widgets import button, label, row

if TYPE_CHECKING:
    from hapticd_gui.excavator.scene import SiteView

ORBIT, CAB, THREE, FLAT = "Orbit", "Cab", "Three displays", "Side and plan"
DISPLAYS = (-1, 0, 1)


class Viewer(W.QWidget):
    def __init__(self, flat: bool) -> None:
        super().__init__()
        self.title, self.hint = label(), label(wrap=True, faint=True)
        self.choice, self.flat, self.keys = W.QComboBox(), Flat(), Keys(self)
        self.solid: SiteView | None = None
        self.monitors: list[SiteView] = []
        self.screen_area = W.QStackedWidget()
        self._world: World | None = None
        self._only_flat, self._spread = flat, button("Full screen on three", self._fill_monitors)
        self._spread.hide()
        self.choice.setAccessibleName("Camera")
        self.choice.setSizeAdjustPolicy(W.QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.choice.currentTextChanged.connect(self._switch)
        self.screen_area.addWidget(self.flat)
        self.screen_area.setAccessibleName("The site")
        self.screen_area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.screen_area.installEventFilter(self.keys)
        self.screen_area.setMinimumSize(280, 220)
        font = self.title.font()
        font.setBold(True)
        self.title.setFont(font)
        self.title.setSizePolicy(W.QSizePolicy.Policy.Ignored, W.QSizePolicy.Policy.Preferred)
        heading = W.QHBoxLayout()
        heading.addWidget(self.title, 1)
        heading.addWidget(row(self._spread, self.choice))
        layout = W.QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(heading)
        layout.addWidget(self.screen_area, 1)
        layout.addWidget(self.hint)

    @property
    def has_keys(self) -> bool:
        return self.screen_area.hasFocus() or bool(self.monitors)

    def show_world(self, world: World) -> None:
        if self._world is None:
            self._open()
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
        if event.type() == QEvent.Type.MouseButtonPress and watched is self.solid:
            self.activateWindow()
            self.screen_area.setFocus()
        elif event.type() == QEvent.Type.Close:
            self.leave_screens()
        return False

    def _open(self) -> None:
        """Only now, so that a panel that never digs has no second OpenGL context."""
        if self._only_flat or not has_opengl():
            self.choice.addItem(FLAT)
            self.choice.setEnabled(False)
            self.choice.setToolTip("The cameras need OpenGL 2.1. Everything else works without it.")
            return
        from hapticd_gui.excavator.scene import SiteView

        self.solid = SiteView()
        self.solid.setFlag(Qt.WindowType.WindowDoesNotAcceptFocus)  # the panel keeps its shortcuts
        self.solid.installEventFilter(self)
        holder = W.QWidget.createWindowContainer(self.solid)
        holder.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.screen_area.addWidget(holder)
        self.choice.addItems([ORBIT, CAB, THREE, FLAT])

    def _switch(self, camera: str) -> None:
        self.screen_area.setCurrentIndex(camera != FLAT)
        self.screen_area.setFocus()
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
