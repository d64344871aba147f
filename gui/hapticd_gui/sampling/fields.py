"""The fields of the two sampling tabs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6 import QtWidgets as W
from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QRegularExpressionValidator

from hapticd.scene.measurement import Conditions
from hapticd.scene.profile import MAX_RATE, MIN_RATE
from hapticd.scene.soil_measurement import SoilConditions
from hapticd_gui.forms import Choice, Field, Number, Switch, Text


@dataclass(frozen=True, kw_only=True)
class Numbers(Number):
    """Several, typed with spaces or commas between them. With none, it is absent."""

    def make(self, changed: Callable[[], None]) -> W.QWidget:
        box = W.QLineEdit(maxLength=200, placeholderText=self.absent)
        box.setValidator(QRegularExpressionValidator(QRegularExpression(r"[0-9., ]*"), box))
        box.setToolTip(f"Each from {self.low:g} to {self.high:g} {self.unit}")
        box.editingFinished.connect(changed)
        return box

    def get(self, widget: Any) -> Any:
        typed = re.findall(r"\d*\.\d+|\d+", widget.text())
        return [float(f"{float(each) * self.size:.12g}") for each in typed] or None

    def put(self, widget: Any, value: Any) -> None:
        widget.setText(", ".join(f"{each / self.size:g}" for each in value or ()))

    def allowed(self, value: object) -> str | None:
        values = value if isinstance(value, list) else [None]
        takes = next(filter(None, map(super().allowed, values)), None)
        return takes and f"a list of numbers from {takes}"


_STROKE, _CUT = Conditions(), SoilConditions()
_mm = partial(Number, unit="mm", decimals=1)
_place = partial(_mm, low=-1000, high=1000)
_degrees = partial(Number, unit="°", decimals=1)

_RATE = Number(
    "rate",
    "Sample rate",
    tip="Auto is 5,000 Hz, or the device's most.",
    low=MIN_RATE,
    high=MAX_RATE,
    step=500,
    unit="Hz",
)
_SEED = Number("seed", "Seed", 0, "Picks the random pattern.", low=0, high=2**31 - 1)
UNITS = Text("units", "Units", tip="Where the file gives none or wrong ones: x=mm, z=um")
PART = Text("part", "Part", tip="One of several in the file: a step, sheet, variable or channel.")


def specimen(default: str) -> Sequence[Field]:
    return (
        Choice("specimen", "Specimen", default, "What the simulator lays under the probe."),
        Text("label", "Specimen", tip="A name for what lies under the probe."),
        Switch("fast", "Virtual time", False, "Simulate at full speed, with no live traces."),
    )


# fmt: off
STROKE = (
    Number("speed", "Velocity", _STROKE.speed, "60 to 120 mm/s works well.",
           low=1, high=300, step=10, unit="mm/s"),
    Number("load", "Normal force", None, "Presses the tip down. Auto is the device's own.",
           low=0.01, high=50, step=0.1, unit="N", decimals=2),
    Number("damping", "Damping", None, "Of the tracking. Auto is the device's; the thesis used 0.",
           low=0, high=50, unit="N s/m", decimals=1),
    _RATE,
)
PATH = (
    _place("start_x", "Start, x", _STROKE.start[0], "Where the middle stroke starts."),
    _place("start_y", "Start, y", _STROKE.start[1], "Where the middle stroke starts."),
    _place("end_x", "End, x", _STROKE.end[0], "Where the middle stroke ends."),
    _place("end_y", "End, y", _STROKE.end[1], "Where the middle stroke ends."),
    _place("base_height", "Base height", _STROKE.base_height,
           "Roughly the surface's z. The probe gives up 15 mm below it."),
    Number("strokes", "Strokes", _STROKE.strokes, "Parallel lines. More narrow the intervals.",
           low=1, high=200),
    _mm("spacing", "Spacing", _STROKE.spacing, "Between the lines.", low=0, high=100, step=0.5),
)
RECORD = (
    _mm("tip_radius", "Tip radius", _STROKE.tip_radius, "Of the stylus.",
        low=0.1, high=5, step=0.1, decimals=2),
    Number("max_samples", "Max sample size", _STROKE.max_samples, "Samples in one stroke.",
           low=100, high=10_000_000, step=10_000),
    _SEED,
)

CUTS = (
    Numbers("depths", "Depths (mm)", None, "As in 4, 8, 11. Auto is three that the device holds.",
            low=0.1, high=1000, unit="mm"),
    Numbers("speeds", "Speeds (mm/s)", _CUT.speeds, "Each depth is cut at each speed.",
            low=5, high=300, unit="mm/s"),
    _place("surface", "Surface", _CUT.surface, "The z at which the blade's edge touches the soil."),
    _mm("width", "Blade width", _CUT.width, "Across the cut.", low=0.1, high=1000),
)
KNOWN = (
    Number("density", "Density", None, "As the soil lies. Assumed is 1,600 kg/m³.",
           low=10, high=25_000, step=50, unit="kg/m³", absent="Assumed"),
    Number("cohesion", "Cohesion", None, "Give it, as 0 for dry sand, to fit the friction alone.",
           low=0, high=1e7, step=50, unit="Pa", absent="Fitted"),
    _degrees("tool_friction_deg", "Tool friction", None,
             "Between soil and blade. Assumed is two thirds of the soil's own.",
             low=0, high=70, absent="Assumed"),
    _degrees("repose_deg", "Angle of repose", None, "The heap's slope. Assumed is 34°.",
             low=5, high=70, absent="Assumed"),
    _mm("depth_std", "Depth error", 0.0, "Of each run, as one standard deviation.",
        low=0, high=100, step=0.5),
)
ARC = (
    _mm("radius", "Radius", None, "Auto is 140 mm, or what fits.", low=1, high=2000, step=5),
    _degrees("sweep_deg", "Sweep", _CUT.sweep_deg, "Clockwise from above.",
             low=10, high=180, step=5),
    _place("centre_x", "Centre, x", None, "On an arm, put it on the base's axis."),
    _place("centre_y", "Centre, y", None, "Auto puts the arc in the middle of the workspace."),
    _RATE,
    _SEED,
)
SOIL_FILE = (
    UNITS,
    PART,
    _place("surface", "Surface in file", None, "The soil's z, for a table with z and no depth.",
           absent="None"),
    _mm("width", "Blade in file", None, "Its width, for a table that gives none.",
        low=0.1, high=10_000),
    Switch("heap", "A heap had built", True, "Clear it for forces at first failure."),
)
# fmt: on
