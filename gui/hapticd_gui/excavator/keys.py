"""The keyboard as two levers and two pedals."""

from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent

from hapticd.levers.profile import LeverProfile

Key = Qt.Key
# Negative and positive: left x, left y, right x, right y; then turning and driving.
PAIRS = (
    *((Key.Key_A, Key.Key_D), (Key.Key_S, Key.Key_W)),
    *((Key.Key_J, Key.Key_L), (Key.Key_K, Key.Key_I)),
    *((Key.Key_Left, Key.Key_Right), (Key.Key_Down, Key.Key_Up)),
)
FINE = 0.45  # of a lever's throw, with Shift held
_KEYS = {Key.Key_Shift, *(key for pair in PAIRS for key in pair)}
_LOST = (QEvent.Type.FocusOut, QEvent.Type.WindowDeactivate, QEvent.Type.Hide)


class Keys(QObject):
    """Install it as the event filter of whatever takes the keys."""

    moved = Signal(object, object)  # four levers, and two tracks

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._held = set[int]()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _LOST:  # no release will come
            self._hold(set())
        if event.type() not in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            return False
        if (key := cast(QKeyEvent, event)).key() not in _KEYS:
            return False
        if not key.isAutoRepeat():
            pressed, one = event.type() == QEvent.Type.KeyPress, {key.key()}
            self._hold(self._held | one if pressed else self._held - one)
        return True

    def _hold(self, held: set[int]) -> None:
        if held != self._held:
            self._held, throw = held, FINE if Key.Key_Shift in held else 1.0
            *levers, turn, drive = (throw * ((b in held) - (a in held)) for a, b in PAIRS)
            tracks = [min(max(drive + side * turn, -throw), throw) for side in (1, -1)]
            self.moved.emit(levers, tracks)


def legend(profile: LeverProfile) -> str:
    moves = zip(PAIRS, profile.mapping().values(), strict=False)
    levers = [f"{chr(a)} / {chr(b)} {move}" for (a, b), move in moves]
    parts = *levers, "Arrows drive", "Shift is slow"
    return "  ·  ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts)
