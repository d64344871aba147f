"""The fields of a texture's pattern, spectrum and vibration models."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from hapticd import Texture
from hapticd.textures import parts
from hapticd_gui.forms import Form, Number
from hapticd_gui.patterns import DIRECTION, SLOPE, pattern_forms, reveal
from hapticd_gui.widgets import group, label, stack

MASSES = tuple(
    Number(
        str(index),
        "Vibrating mass" + f" {index + 1}" * bool(index),
        0.05,
        "Of handle and hand. It turns the model's acceleration into a force.",
        low=0,
        high=2000,
        step=10,
        unit="g",
        decimals=1,
    )
    for index in range(4)
)


class WaveFields(QWidget):
    """Hidden for a texture that has none of them."""

    edited = Signal(object)  # the texture's keys that change, not yet checked

    def __init__(self) -> None:
        super().__init__()
        self._texture, self._parts = Texture(), label(wrap=True, faint=True)
        self._patterns = pattern_forms()
        self._lie, self._masses = Form(DIRECTION, SLOPE), Form(*MASSES)
        forms = *self._patterns.values(), self._lie, self._masses
        stack(self, group("Waves and vibration", self._parts, *forms))
        for form in self._patterns.values():
            form.changed.connect(partial(self._reshape, form))
        self._lie.changed.connect(self._lay)
        self._masses.changed.connect(self._weigh)

    def take(self, texture: Texture) -> None:
        self._texture, pattern = texture, texture.pattern
        ordered = [part for part in (pattern, texture.spectrum) if part]
        self.setVisible(bool(ordered or texture.vibrations or texture.directed))
        self._parts.setText("; ".join(parts(texture)))
        if pattern:
            self._patterns[pattern.kind].fill(dict(pattern))
        reveal(self._patterns, pattern.kind if pattern else None)
        self._lie.setVisible(bool(ordered or texture.directed))
        self._lie.reveal("slope", bool(ordered))
        slope = any(part.slope for part in ordered)
        self._lie.fill({"direction_deg": texture.direction_deg, "slope": slope})
        masses = {str(index): model.mass for index, model in enumerate(texture.vibrations)}
        self._masses.fill(masses)
        for key in self._masses.fields:
            self._masses.reveal(key, key in masses)

    def _reshape(self, form: Form, key: str) -> None:
        self.edited.emit({"pattern": {**dict(self._texture.pattern or {}), key: form[key]}})

    def _lay(self, key: str) -> None:
        changes = {key: self._lie[key]}
        if key == "slope":
            both = {"pattern": self._texture.pattern, "spectrum": self._texture.spectrum}
            changes = {name: part.replace(**changes) for name, part in both.items() if part}
        self.edited.emit(changes)

    def _weigh(self, key: str) -> None:
        models = list(self._texture.vibrations)
        models[int(key)] = models[int(key)].replace(mass=self._masses[key])
        self.edited.emit({"vibrations": models})
