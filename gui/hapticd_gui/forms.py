"""Forms made from a list of fields. Values are in SI, whatever unit is shown."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6 import QtWidgets as W
from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent

from hapticd import InputError
from hapticd_gui import dialogs
from hapticd_gui.glyphs import checked
from hapticd_gui.widgets import Act, ComboBox, tip_when_cut

AUTO = "Auto"
# What one of each unit is in SI.
_SIZES = {
    **dict.fromkeys(("mm", "mm/s", "g", "ms"), 1e-3),
    "µm": 1e-6,
    "N/mm": 1e3,
    "kPa": 1e3,
    "%": 1e-2,
}
_PAIRS = {
    "units": "column=unit, with commas between: x=mm, z=um",
    "columns": "role=column, with commas between: fx=Drag, fz=3",
}


@dataclass(frozen=True)
class FormField:
    key: str
    label: str
    default: Any = None
    tip: str = ""

    def make(self, changed: Act) -> W.QWidget:
        raise NotImplementedError

    def get(self, widget: Any) -> Any:
        raise NotImplementedError

    def put(self, widget: Any, value: Any) -> None:
        raise NotImplementedError

    def stand_for(self, widget: Any, value: float | str | None) -> None:
        raise NotImplementedError

    def allowed(self, value: object) -> str | None:
        """None if the value is valid, and otherwise a description of the valid values."""
        return None if isinstance(value, str) else "text"


class _SpinBox(W.QDoubleSpinBox):
    """Stepping down never reaches "Auto", which can mean a much larger value. Emptying it does."""

    low = start = 0.0  # its least true value, and where a step from absent lands

    def stepBy(self, steps: int) -> None:
        absent = self.value() < self.low
        self.setValue(
            max(self.start if absent else self.value() + steps * self.singleStep(), self.low)
        )

    def stepEnabled(self) -> W.QAbstractSpinBox.StepEnabledFlag:
        both = W.QAbstractSpinBox.StepEnabledFlag
        return (
            both.StepUpEnabled | both.StepDownEnabled
            if self.value() < self.low
            else super().stepEnabled()
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text() in (".", ","):  # either is a decimal mark
            self.lineEdit().insert(self.locale().decimalPoint())
            return
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._settle()
        super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._settle()
        super().focusOutEvent(event)

    def _settle(self) -> None:
        if not self.specialValueText() or self.text() == self.specialValueText():
            return
        number, valid = self.locale().toDouble(self.cleanText())
        if not self.cleanText():
            self.setValue(self.minimum())
        elif not valid or number < self.low:
            self.setValue(self.low if valid else self.value())


@dataclass(frozen=True, kw_only=True)
class Number(FormField):
    """With a default of None it is optional: emptied, it shows `absent`."""

    low: float  # these three are in `unit`
    high: float
    step: float = 1.0
    unit: str = ""
    decimals: int = 0  # with none and no unit to convert, the value is an int
    absent: str = AUTO
    start: float | None = None  # where a step up from absent lands; `low` if not given

    @property
    def size(self) -> float:
        return _SIZES.get(self.unit, 1.0)

    def make(self, changed: Act) -> W.QWidget:
        box = _SpinBox(decimals=self.decimals, singleStep=self.step)
        box.low, box.start = self.low, self.low if self.start is None else self.start
        box.setKeyboardTracking(False)  # the "2" of "2.5" must not reach a motor
        box.setRange(self.low - 10**-self.decimals * (self.default is None), self.high)
        box.setSpecialValueText(self.absent * (self.default is None))
        box.setSuffix(f" {self.unit}".rstrip() if self.unit != "°" else "°")
        box.setToolTip(f"{self.low:g} to {self.high:g} {self.unit}")
        box.setCorrectionMode(W.QAbstractSpinBox.CorrectionMode.CorrectToNearestValue)
        box.valueChanged.connect(lambda _: changed())
        return box

    def stand_for(self, box: _SpinBox, value: float | str | None) -> None:
        if isinstance(value, int | float):
            box.start = value / self.size
            number = f"{box.start:.0f}" if abs(box.start) >= 1000 else f"{box.start:.3g}"
            value = number.replace(".", box.locale().decimalPoint()) + box.suffix()
        text = f"{self.absent} ({value})" if value else self.absent
        if self.default is None and text != box.specialValueText():  # or typing would be undone
            box.setSpecialValueText(text)
            box.lineEdit().setCursorPosition(0)  # if it is too long, its start is seen

    def get(self, widget: Any) -> float | None:
        if self.default is None and widget.value() == widget.minimum():
            return None
        whole = self.decimals == 0 and self.size == 1
        return round(widget.value()) if whole else float(f"{widget.value() * self.size:.12g}")

    def put(self, widget: Any, value: float | None) -> None:
        widget.setValue(widget.minimum() if value is None else max(value / self.size, self.low))

    def allowed(self, value: object) -> str | None:
        number = isinstance(value, int | float) and not isinstance(value, bool)
        fits = number and self.low - 1e-9 <= float(str(value)) / self.size <= self.high + 1e-9
        return (
            None if fits else f"{self.low * self.size:g} to {self.high * self.size:g}, in SI units"
        )


@dataclass(frozen=True)
class Switch(FormField):
    def make(self, changed: Act) -> W.QWidget:
        box = W.QCheckBox(self.label)
        box.toggled.connect(lambda _: changed())
        return box

    def get(self, widget: Any) -> bool:
        return bool(widget.isChecked())

    def put(self, widget: Any, value: bool) -> None:
        widget.setChecked(bool(value))

    def allowed(self, value: object) -> str | None:
        return None if isinstance(value, bool) else "true or false"


@dataclass(frozen=True, kw_only=True)
class Choice(FormField):
    options: Sequence[str] = ()  # with none, `Form.offer` gives them later
    editable: bool = False

    def make(self, changed: Act) -> W.QWidget:
        box = ComboBox(editable=self.editable)
        box.setSizeAdjustPolicy(W.QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.addItems(list(self.options))
        box.currentTextChanged.connect(lambda _: changed())
        return box

    def get(self, widget: Any) -> str:
        return str(widget.currentData() or widget.currentText())

    def stand_for(self, box: Any, value: float | str | None) -> None:
        """Its first option is Auto, which keeps that value whatever it reads."""
        with QSignalBlocker(box):
            box.setItemData(0, AUTO)
            box.setItemText(0, f"{AUTO} ({value})" if value else AUTO)

    def put(self, widget: Any, value: str) -> None:
        if widget.findData(value) == 0:
            value = widget.itemText(0)
        if value and widget.findText(value) < 0:
            widget.addItem(value)
        widget.setCurrentText(value)

    def allowed(self, value: object) -> str | None:
        closed = self.options and not self.editable
        if closed and value not in self.options:
            return " or ".join(map(repr, self.options))
        return super().allowed(value)


@dataclass(frozen=True)
class TextField(FormField):
    def make(self, changed: Act) -> W.QWidget:
        box = W.QLineEdit()
        box.editingFinished.connect(changed)
        box.textChanged.connect(checked)
        return box

    def get(self, widget: Any) -> str:
        return str(widget.text().strip())

    def put(self, widget: Any, value: str | None) -> None:
        widget.setText(value or "")


class Form(W.QWidget):
    changed = Signal(str)  # by the user, with the field's key
    loaded = Signal()  # from a configuration
    updated = Signal()  # in either way

    def __init__(self, *fields: FormField) -> None:
        super().__init__()
        self.fields = {field.key: field for field in fields}
        self.labels = {field.key: field.label for field in fields}
        self.widgets: dict[str, Any] = {}
        self._layout = W.QFormLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setVerticalSpacing(4)
        for field in fields:
            self._add(field)
        self.fill_all({})
        self.changed.connect(self.updated)
        self.loaded.connect(self.updated)

    def _add(self, field: FormField) -> None:
        widget = self.widgets[field.key] = field.make(lambda: self.changed.emit(field.key))
        widget.setAccessibleName(field.label)
        widget.setToolTip("\n".join(filter(None, (field.tip, widget.toolTip()))))
        widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        widget.installEventFilter(self)
        tip_when_cut(widget)
        if isinstance(field, Switch):
            self._layout.addRow(widget)
            return
        name = W.QLabel(field.label)
        name.setToolTip(widget.toolTip())
        name.setMinimumWidth(self.fontMetrics().averageCharWidth() * 20)
        widget.setSizePolicy(W.QSizePolicy.Policy.Ignored, W.QSizePolicy.Policy.Fixed)
        self._layout.addRow(name, widget)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling past a field must not change a stiffness."""
        if event.type() == QEvent.Type.Wheel and not watched.property("focus"):
            event.ignore()
            return True
        return False

    def __getitem__(self, key: str) -> Any:
        return self.fields[key].get(self.widgets[key])

    def values(self) -> dict[str, Any]:
        """The values by key, leaving out optional fields that are empty."""
        return {key: self[key] for key in self.fields if self[key] is not None}

    def fill(self, values: Mapping[str, Any]) -> None:
        """Set the fields that it has, without a signal."""
        for key in values.keys() & self.fields.keys():
            with QSignalBlocker(self.widgets[key]):
                self.fields[key].put(self.widgets[key], values[key])

    def fill_all(self, values: Mapping[str, Any]) -> None:
        """What is not given takes its default."""
        self.fill({key: values.get(key, field.default) for key, field in self.fields.items()})

    def choose(self, key: str, path: Path | str) -> None:
        """Put a path or a name in a field, as if the user had."""
        self.fill({key: str(path)})
        self.changed.emit(key)

    def browse(self, key: str, title: str, kinds: str) -> None:
        """Ask for the file that a field names."""
        dialogs.open_file(self, title, kinds, partial(self.choose, key))

    def offer(self, key: str, options: Iterable[str]) -> None:
        """New options for a choice. It keeps its value."""
        value, box = self[key], self.widgets[key]
        with QSignalBlocker(box):
            box.clear()
            box.addItems(list(options))
        self.fill({key: value} if value else {})

    def in_use(self, key: str, value: float | str | None) -> None:
        """Show what an empty number or a choice's Auto stands for, as in "Auto (2 N/mm)".

        A number is in SI, and the first step lands on it. Words are shown as they are.
        """
        self.fields[key].stand_for(self.widgets[key], value)

    def reveal(self, key: str, visible: bool) -> None:
        self._layout.setRowVisible(self.widgets[key], visible)

    def check(self, values: Mapping[str, Any], where: str) -> None:
        for key, value in values.items():
            if key not in self.fields:
                raise InputError(
                    f"{where}: unknown key `{key[:60]}`. Use {', '.join(self.fields)}."
                )
            if allowed := self.fields[key].allowed(value):
                raise InputError(f"{where}: `{key}` is {value!r:.60}. Give {allowed}.")

    def load(self, values: Mapping[str, Any]) -> None:
        self.fill_all(values)
        self.loaded.emit()


def values_of(forms: Mapping[str, Form]) -> dict[str, dict[str, Any]]:
    return {name: form.values() for name, form in forms.items()}


def parsed(options: Mapping[str, Any]) -> dict[str, Any]:
    """Without empty text, and with lists of pairs as mappings."""
    given = {key: value for key, value in options.items() if value != ""}
    for key in given.keys() & _PAIRS.keys():
        pairs = [pair.rpartition("=") for pair in re.split("[,;]", given[key]) if pair.strip()]
        if not all(name.strip() for name, _, _ in pairs):
            raise InputError(f"Write the {key} as {_PAIRS[key]}.")
        given[key] = {name.strip(): value.strip() for name, _, value in pairs}
    return given
