"""A view with a choice of cameras, and the keys that work while it is in focus."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar, cast

from PySide6 import QtWidgets as W
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QWindow

from hapticd_gui.view3d import has_opengl
from hapticd_gui.widgets import chooser, embedded, heading, label, line_up, row, stack

_LOST = (QEvent.Type.FocusOut, QEvent.Type.WindowDeactivate, QEvent.Type.Hide)


class HeldKeys(QObject):
    """Install it as the event filter of whatever takes the keys."""

    moved = Signal(object)  # the set of those that are held

    def __init__(self, parent: QObject, keys: Collection[int]) -> None:
        super().__init__(parent)
        self._keys, self._held = keys, set[int]()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _LOST:  # no release will come
            self._hold(set())
        if event.type() not in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            return False
        if (key := cast(QKeyEvent, event)).key() not in self._keys:
            return False
        if not key.isAutoRepeat():
            pressed, one = event.type() == QEvent.Type.KeyPress, {key.key()}
            self._hold(self._held | one if pressed else self._held - one)
        return True

    def _hold(self, held: set[int]) -> None:
        if held != self._held:
            self._held = held
            self.moved.emit(held)


class Cameras(W.QWidget):
    """The last of `names` is `flat`, which needs no OpenGL. `extras` stand beside the choice."""

    names: ClassVar[Sequence[str]]

    def __init__(
        self, flat: W.QWidget, keys: Collection[int], *extras: W.QWidget, only_flat: bool
    ) -> None:
        super().__init__()
        self.flat: Any = flat
        self.solid: Any = None  # the 3D window, once there is one
        self.title, self.hint = heading(clipped=True), label(wrap=True, faint=True)
        self.choice, self.keys = chooser("Camera", self._switch), HeldKeys(self, keys)
        self.screen_area, self._only_flat = W.QStackedWidget(), only_flat
        self.choice.setSizeAdjustPolicy(W.QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.screen_area.addWidget(flat)
        self.screen_area.setAccessibleName("The site")
        self.screen_area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.screen_area.installEventFilter(self.keys)
        self.screen_area.setMinimumSize(280, 220)
        self.footing = line_up(below := W.QWidget(), (self.hint, 1))
        stack(self, row((self.title, 1), *extras, self.choice), (self.screen_area, 1), below)

    @property
    def view(self) -> Any:
        return self.solid if self.screen_area.currentIndex() else self.flat

    def show_world(self, world: object) -> None:
        self.open()
        for view in filter(None, (self.flat, self.solid)):
            view.show_world(world)

    def follow(self) -> None:
        self.view.follow()

    @property
    def has_keys(self) -> bool:
        return self.screen_area.hasFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress and watched is self.solid:
            self.activateWindow()
            self.screen_area.setFocus()
        return False

    def _make_solid(self) -> QWindow:
        raise NotImplementedError

    def open(self) -> None:
        """At first use, so that a panel that never drives has no second OpenGL context."""
        if self.choice.count():
            return
        if self._only_flat or not has_opengl():
            self.choice.addItem(self.names[-1])
            self.choice.setEnabled(False)
            self.choice.setToolTip("The cameras need OpenGL 2.1. Everything else works without it.")
            return
        self.solid = window = self._make_solid()
        window.installEventFilter(self)
        self.screen_area.addWidget(embedded(window))
        self.choice.addItems(list(self.names))

    def _switch(self) -> None:
        self.screen_area.setCurrentIndex(self.choice.currentIndex() < self.choice.count() - 1)
        self.screen_area.setFocus()
