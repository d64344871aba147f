"""Which keys are held."""

from collections.abc import Collection
from typing import cast

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtGui import QKeyEvent

_LOST = (QEvent.Type.FocusOut, QEvent.Type.WindowDeactivate, QEvent.Type.Hide)


class Keys(QObject):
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
