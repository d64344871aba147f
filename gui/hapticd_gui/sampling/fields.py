"""The fields of the two sampling tabs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6 import QtWidgets as W
from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QRegularExpressionValidator

from hapticd import InputError
from hapticd.scene import Conditions, SoilConditions
from hapticd_gui.forms import AUTO, Choice, FormField, Number, Switch, TextField
from hapticd_gui.quantities import (
    damping,
    degrees,
    density,
    friction,
    loop_rate,
    millimetres,
    newtons,
    seed,
)
from hapticd_gui.widgets import Act


@dataclass(frozen=True, kw_only=True)
class Numbers(Number):
    """Several, with spaces and perhaps commas between them. With none, it is absent.

    "1,5" may be one number or two, so its value is that text, which `check` refuses.
    """

    def make(self, changed: Act) -> W.QWidget:
        box = W.QLineEdit(maxLength=200, placeholderText=self.absent)
        box.setValidator(QRegularExpressionValidator(QRegularExpression(r"[0-9., ]*"), box))
        box.setToolTip(f"Each from {self.low:g} to {self.high:g} {self.unit}")
        box.editingFinished.connect(changed)
        return box

    def stand_for(self, box: Any, value: float | str | None) -> None:
        box.setPlaceholderText(f"{self.absent} ({value})" if value else self.absent)

    def get(self, widget: Any) -> Any:
        typed = [word for each in widget.text().split() if (word := each.strip(","))]
        try:
            return [float(f"{float(each) * self.size:.12g}") for each in typed] or None
        except ValueError:
            return widget.text()

    def put(self, widget: Any, value: Any) -> None:
        widget.setText(", ".join(f"{each / self.size:g}" for each in value or ()))

    def check(self, values: Mapping[str, Any]) -> None:
        if isinstance(values.get(self.key), str):
            raise InputError(f"{self.label}: write decimals with a point, and a space between "
                             "numbers, as in 1.5, 2.")  # fmt: skip
        if self.key in values and self.allowed(values[self.key]):
            raise InputError(f"{self.label}: give each from {self.low:g} to {self.high:g}.")

    def allowed(self, value: object) -> str | None:
        values = value if isinstance(value, list) else [None]
        takes = next(filter(None, map(super().allowed, values)), None)
        return takes and f"a list of numbers from {takes}"


NO_CELL, NONE = "No load cell", "None"
_STROKE, _CUT = Conditions(), SoilConditions()
_place = partial(millimetres, low=-1000, high=1000)
_RATE = loop_rate("Sample rate", tip="Auto is 5,000 Hz, or the device's most.", step=500)
_SEED = seed("Picks the random pattern.", high=2**31 - 1)
UNITS = TextField(
    "units", "Units", tip="Where the file gives none, or wrong ones: x=mm, z=um. For a WAV: 1=16g"
)
PART = TextField(
    "part", "Part", tip="One of several in the file: a step, sheet, variable, channel or topic."
)


def specimen(default: str, *more: FormField) -> Sequence[FormField]:
    return (
        Choice("specimen", "Specimen", default, "What the simulator lays under the probe."),
        TextField("label", "Specimen", tip="A name for what lies under the probe."),
        Switch("fast", "Virtual time", False, "Simulate at full speed, with no live traces."),
        *more,
    )


# fmt: off
LOAD_CELL = Choice(
    "load_cell", "Load cell", NO_CELL,
    "A Net F/T under the specimen, calibrated on the System tab. "
    "With none, the commanded forces are used.",
)
ACCELEROMETER = Choice(
    "accelerometer", "Accelerometer", NONE,
    "On the stylus, added on the System tab. It adds what is too fast for encoders.",
)
_of_map = partial(Number, low=0.001, high=1e6, unit="µm", decimals=3, start=1, absent="From file")
PLACING = (
    _of_map("pitch", "Map's pitch", tip="Between its points."),
    _of_map("height_scale", "Map's height", tip="Of white, or of a value of 1."),
    *(
        degrees(f"tilt_{axis}", f"Tilt, {axis}", None, f"Rising in {axis}. Auto is nearly level.",
                low=-10, high=10, step=0.5)
        for axis in "xy"
    ),
    millimetres("offset", "Misplaced by", None, "How far it really lies above the base height.",
                low=-50, high=50, start=0, absent="Nothing"),
    friction("specimen_friction", "Tip's friction", tip="On the specimen.", high=2, start=0.3,
             absent="Its own"),
)
STROKE = (
    Number("speed", "Speed", _STROKE.speed, "60 to 120 mm/s works well.",
           low=1, high=300, step=10, unit="mm/s"),
    newtons("load", "Load", tip="Presses the tip down. Auto is the device's own.", high=50),
    damping(tip="Of the tracking. Auto is the device's; the thesis used 0.", high=50, decimals=1),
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
    millimetres("spacing", "Spacing", _STROKE.spacing, "Between the lines.",
                low=0, high=100, step=0.5),
    Switch("both_ways", "Both ways", True, "Every other line is stroked backwards."),
)
ALSO = (
    Numbers("also_speeds", "Also at (mm/s)", None, "Up to eight more speeds, each with its load "
            "below. With only loads, Auto is the Speed.", low=1, high=300, unit="mm/s"),
    Numbers("also_loads", "With loads (N)", None, "One for each speed. With only speeds, Auto "
            "is the Load.", low=0.01, high=50, unit="N"),
)
RECORD = (
    Choice("model", "Model", AUTO,
           "equalised also strokes at other speeds and loads, and is what Auto gives on a device "
           "that has been identified. anchored is quicker, and holds only as it was sampled.",
           options=(AUTO, "equalised", "anchored")),
    millimetres("tip_radius", "Tip radius", _STROKE.tip_radius, "Of the stylus.",
                low=0.1, high=5, step=0.1, decimals=2),
    Number("max_samples", "Max sample size", _STROKE.max_samples, "Samples in one stroke.",
           low=100, high=10_000_000, step=10_000),
    _SEED,
)

DEPTHS = Numbers("depths", "Depths (mm)", None,
                 "As in 4, 8, 11. Auto is three that the device holds.",
                 low=0.1, high=1000, unit="mm")
SPEEDS = Numbers("speeds", "Speeds (mm/s)", _CUT.speeds, "Each depth is cut at each speed.",
                 low=5, high=300, unit="mm/s")
CUTS = (
    DEPTHS,
    SPEEDS,
    _place("surface", "Surface", None, "The z at which the blade's edge touches the soil."),
    millimetres("width", "Blade width", _CUT.width, "Across the cut.", low=0.1, high=1000),
)
KNOWN = (
    density(tip="As the soil lies. Assumed is 1,600 kg/m³.", absent="Assumed"),
    Number("cohesion", "Cohesion", None, "Give it, as 0 for dry sand, to fit the friction alone.",
           low=0, high=1e7, step=50, unit="Pa", absent="Fitted"),
    degrees("tool_friction_deg", "Tool friction", None,
            "Between soil and blade. Assumed is two thirds of the soil's own.",
            low=0, high=70, absent="Assumed"),
    degrees("repose_deg", "Angle of repose", None, "The heap's slope. Assumed is 34°.",
            low=5, high=70, absent="Assumed"),
    millimetres("depth_std", "Depth error", 0.0, "Of each run, as one standard deviation.",
                low=0, high=100, step=0.5),
    millimetres("surface_std", "Surface error", None,
                "That all the runs share. Assumed is 0.5 mm, or 0 if simulated.",
                low=0, high=100, step=0.5, absent="Assumed"),
)
ARC = (
    millimetres("radius", "Radius", None, "Auto is 140 mm, or what fits.",
                low=1, high=2000, step=5),
    degrees("sweep_deg", "Sweep", _CUT.sweep_deg, "Clockwise from above.",
            low=10, high=180, step=5),
    _place("centre_x", "Centre, x", None, "On an arm, put it on the base's axis."),
    _place("centre_y", "Centre, y", None, "Auto puts the arc in the middle of the workspace."),
    _RATE,
    _SEED,
)
PENETRATION = {AUTO: None, "One push down": True, "Level cuts": False}
_size = partial(millimetres, default=None, low=0.1, high=10_000)
BIN = Numbers("bin", "Bin (mm)", None, "Its x, y and depth, centred on x = y = 0.",
              low=1, high=200_000, unit="mm", absent="No walls")
SOIL_FILE = (
    UNITS,
    TextField("columns", "Columns", tip="The name or number for t, x, y, z, depth, fx, fy, fz, "
              "draft, lift or force. A minus turns the sign: draft=-Force Z, lift=2"),
    PART,
    Choice("penetration", "Depth and force", AUTO,
           "Whether such a table is one push straight down, or a cut at each depth.",
           options=tuple(PENETRATION)),
    _place("surface", "Surface in file", None, "The soil's z, for a table with z and no depth.",
           absent="None"),
    millimetres("width", "Blade in file", None, "Its width, for a table that gives none.",
                low=0.1, high=10_000),
    _size("height", "Tool height", tip="Auto is above the deepest cut."),
    _size("thickness", "Tool thickness", tip="Of a blade, or the second side of a plate."),
    _size("diameter", "Rod diameter", tip="Of a flat-ended rod.", high=2000, absent="No rod"),
    degrees("rake_deg", "Rake", 90.0, "The blade's angle from the horizontal.", low=10, high=100),
    Number("gravity", "Gravity", None, "Where the forces were measured.",
           low=0.001, high=1000, unit="m/s²", decimals=3, start=9.81, absent="The Earth's"),
    BIN,
    TextField("path", "Path file", tip="Waypoints, for forces with no positions. "
              "A bare name is sought beside the forces."),
    Number("rate", "Row rate", None, "Of forces that have no times.",
           low=0.001, high=1e9, step=100, unit="Hz", decimals=3, start=1000, absent="From file"),
    TextField("tare", "Tare file", tip="Forces out of the soil, whose mean is taken off."),
    Number("rest", "Rest at start", None, "The mean force in this time is taken off.",
           low=0.01, high=1e4, unit="s", decimals=2, start=1, absent="None"),
    Switch("heap", "A heap had built", True, "Clear it for forces at first failure."),
)
# fmt: on
