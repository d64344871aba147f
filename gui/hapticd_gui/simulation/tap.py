"""The fields of a texture's tap, the short force at first contact."""

from PySide6.QtCore import Signal

from hapticd import Texture
from hapticd_gui.forms import Form, Number, Switch

FIGURES = (
    Number("gain", "Tap gain", 15.0, "Its force for each unit of speed.",
           low=0.1, high=1000, unit="N s/m", decimals=1),
    Number("frequency", "Tap frequency", 300.0, "A device may render it lower.",
           low=10, high=1000, step=10, unit="Hz", decimals=1),
    Number("decay", "Tap decay", 0.008, low=1, high=50, unit="ms", decimals=1),
)  # fmt: skip


class TapFields(Form):
    edited = Signal(object)  # the texture's keys that change

    def __init__(self) -> None:
        switch = Switch("tap", "Tap at first contact", False, "It makes a surface feel harder.")
        super().__init__(switch, *FIGURES)
        self.changed.connect(self._edit)

    def take(self, texture: Texture) -> None:
        tap = texture.tapped()
        self._figures = dict(tap or {})
        self.fill({"tap": tap is not None, **self._figures})
        for field in FIGURES:
            self.reveal(field.key, tap is not None)

    def _edit(self, key: str) -> None:
        self.edited.emit({"tap": self[key] if key == "tap" else {**self._figures, key: self[key]}})
