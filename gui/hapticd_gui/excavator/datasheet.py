"""The window that makes a machine from a data sheet, as `hapticd excavator fit` does."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QWidget

from hapticd import excavator
from hapticd.base import library
from hapticd_gui import dialogs
from hapticd_gui.forms import Form, Number
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import Banner, button, column, group, label, row, stack
from hapticd_gui.wording import worded

if TYPE_CHECKING:
    from hapticd.excavator import Fit

# For each of `DataSheet`'s units, the one that data sheets print, and its size.
PRINTED = {
    "kg": ("t", 1e3),
    "N m": ("kN m", 1e3),
    "N": ("kN", 1e3),
    "W": ("kW", 1e3),
    "Pa": ("MPa", 1e6),
    "m³/s": ("L/min", 1e-3 / 60),
    "°/s": ("rpm", 6.0),
    "m/s": ("km/h", 1 / 3.6),
}
SIZES = dict(PRINTED.values())


@dataclass(frozen=True, kw_only=True)
class Figure(Number):
    @property
    def size(self) -> float:
        return SIZES.get(self.unit, 1.0)


def _figure(key: str, name: str, unit: str, tip: str = "", *, absent: str = "Auto") -> Figure:
    decimals = 3 if unit in ("m", "m³", "t") else 1
    step = 0.1 if decimals == 3 else 1.0
    low = 10**-decimals
    return Figure(
        key,
        name,
        None,
        tip,
        low=low,
        high=1e5,
        step=step,
        unit=unit,
        decimals=decimals,
        absent=absent,
    )


_needed = partial(_figure, absent="Needed")
NEEDED = (
    _needed("mass", "Mass", "t", "In working order."),
    _needed("capacity", "Capacity", "m³", "Of the heaped bucket."),
    _needed("max_depth", "Digging depth", "m"),
    _needed("max_reach", "Reach", "m", "From the swing axis, at ground level."),
    _needed("bucket_force", "Bucket force", "kN", "Of digging or breakout."),
    _needed("stick_force", "Stick force", "kN", "Of digging with the stick, or arm."),
)
ARM = (
    _figure("max_height", "Cutting height", "m"),
    _figure("dump_height", "Loading height", "m"),
    _figure("boom_length", "Boom length", "m", "From pin to pin."),
    _figure("stick_length", "Stick length", "m", "From pin to pin."),
    _figure("tip_radius", "Tip radius", "m", "From the bucket's pin to its teeth."),
    _figure("bucket_width", "Bucket width", "m"),
)
DRIVES = (
    _figure("pressure", "Pressure", "MPa", "Of the relief valves."),
    _figure("flow", "Flow", "L/min", "Of the main pumps together."),
    _figure("power", "Power", "kW", "Of the engine, net."),
    _figure("swing_speed_deg", "Swing speed", "rpm"),
    _figure("swing_torque", "Swing torque", "kN m"),
    _figure("travel_speed", "Travel speed", "km/h", "In the gear to be simulated."),
)
BODY = (
    _figure("tail_radius", "Tail radius", "m"),
    _figure("track_gauge", "Track gauge", "m", "Between the tracks' middles."),
    _figure("track_length", "Track length", "m", "Overall."),
    _figure("shoe_width", "Shoe width", "m"),
)
LABELS = {field.key: field.label for field in (*NEEDED, *ARM, *DRIVES, *BODY)}


class DataSheetWindow(QDialog):
    saved = Signal(Path)

    def __init__(self, session: PanelSession, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("A machine from a data sheet")
        self._session = session
        self._fitted: Fit | None = None
        self.forms = needed, arm, drives, body = [Form(*f) for f in (NEEDED, ARM, DRIVES, BODY)]
        self.note, self._save = Banner(), button("&Save and use…", self._ask, primary=True)
        self._save.setAutoDefault(False)  # Return only ends a figure
        left = column(group("Needed", needed), group("Drives", drives), None, margins=(0, 0, 16, 0))
        right = column(group("Arm", arm), group("Body", body), None)
        about = label("Copy the figures that the sheet has. The rest are estimated.", faint=True)
        stack(self, about, row(left, right), self.note, self._save, margins=(12, 12, 12, 12))
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 110)
        for form in self.forms:
            form.changed.connect(self._fit)
        self._fit()

    def _values(self) -> dict[str, Any]:
        return {key: value for form in self.forms for key, value in form.values().items()}

    def _fit(self) -> None:
        def answer(found: "Fit | Exception") -> None:
            if values == self._values():
                self._show(found)

        values = self._values()
        self._show(None)
        if all(field.key in values for field in NEEDED):
            self._session.compute(partial(_fit, values), answer, answer, key="data sheet")

    def _show(self, found: "Fit | Exception | None") -> None:
        self._fitted = fitted = None if isinstance(found, Exception) else found
        self._save.setEnabled(fitted is not None)
        if isinstance(found, Exception):
            self.note.say(worded(found, LABELS, PRINTED), "danger")
        elif fitted is None:
            self.note.say("")
        else:
            worst = 100 * max(map(abs, fitted.errors.values()))
            said = f"The linkage meets the sheet to within {max(worst, 0.1):.2g} %."
            warnings = [worded(each, LABELS, PRINTED) for each in fitted.warnings]
            self.note.say(" ".join([said, *warnings]), "warning" if warnings else "good")
        if found is not None:  # or the estimates would blink at each change
            for form in self.forms[1:]:
                for key in form.fields:
                    form.in_use(key, fitted.estimated.get(key) if fitted else None)

    def _ask(self) -> None:
        def saved(path: Path) -> None:
            self.saved.emit(path)
            self.hide()

        def write(path: Path) -> None:
            self._session.saver(save, "Saved the machine", partial(saved, path))(path)

        fitted = self._fitted
        assert fitted is not None
        save = fitted.save
        name = library.slug(f"{fitted.given['mass'] / 1e3:.3g}t-fitted")
        suggested = library.free_place("machine", name)
        dialogs.save_file(self, "Save the machine", suggested, "Machines (*.toml)", write)


def _fit(values: Mapping[str, Any]) -> "Fit":
    return excavator.fit(excavator.DataSheet(**values))
