"""The fields with which a scene is tuned."""

from functools import partial

from hapticd_gui.forms import Choice, Number, Switch
from hapticd_gui.quantities import (
    damping,
    degrees,
    density,
    friction,
    micrometres,
    millimetres,
    stiffness,
    turn,
)

_stiffness = partial(stiffness, high=50, step=0.1)
_coordinate = partial(millimetres, low=-2000, high=2000, decimals=2)
_angle = partial(degrees, default=30.0, low=0, high=70)

MODELS = ("equalised", "anchored", "thesis")

SETTINGS = (
    _stiffness("probe_stiffness", "Probe stiffness", tip="The stylus's flex along the surface."),
    _stiffness("surface_stiffness", "Surface stiffness", tip="The load for each unit of depth."),
    millimetres(
        "base_height",
        "Base height",
        tip="Where the first object lies; the others move with it.",
        low=-200,
        high=200,
    ),
)
SWITCHES = (
    Switch("friction", "Friction", True, "Off is the thesis's NO MU."),
    Switch("height", "Height", True, "Off is the thesis's NO Z."),
)
TEXTURE = (
    friction("friction_mean", "Friction, mean", 0.0),
    friction("friction_std", "Friction, deviation", 0.0, step=0.02),
    friction(
        "friction_across",
        "Friction, across",
        None,
        "Friction across the direction, as a multiple of that along it.",
        low=0.1,
        step=0.1,
        unit="×",
        start=1,
        absent="The same",
    ),
    micrometres("height_std", "Height, deviation", 0.0, high=5000, step=5),
    micrometres(
        "correlation_length",
        "Correlation length",
        3e-4,
        "The size of its grain. An equalised texture shows it only in a very slow stroke.",
        low=0.1,
        high=100_000,
        step=20,
    ),
    Choice(
        "model",
        "Model",
        "anchored",
        "equalised needs a texture that was sampled with it. thesis is the published one.",
        options=MODELS,
    ),
)
SOIL = (
    density(1600),
    Number("cohesion", "Cohesion", 0.0, low=0, high=10_000, step=0.1, unit="kPa", decimals=3),
    _angle("friction_deg", "Friction angle", tip="Of the soil on itself."),
    _angle("tool_friction_deg", "Tool friction", tip="Of the soil on the tool."),
)
TRAY = (
    Number(
        "force_scale",
        "Force scale",
        None,
        "On the soil's forces. Auto is the scale that all soils share on this device.",
        low=0.001,
        high=10,
        step=0.05,
        decimals=3,
        start=0.1,
    ),
    Switch("variation", "The angles vary from place to place", True),
    Switch("pile_up", "The soil moves and heaps up", True),
)
TOOL = (
    Choice("shape", "Tool", "blade", options=("blade", "cylinder")),
    millimetres("width", "Width", 0.028, "A cylinder's diameter.", low=1, high=2000),
    _angle("rake_deg", "Rake", tip="From the horizontal.", low=1, high=179),
    Number(
        "gravity",
        "Gravity",
        9.81,
        "3.71 on Mars; 1.62 on the Moon.",
        low=0.01,
        high=1000,
        step=0.5,
        unit="m/s²",
        decimals=2,
    ),
)
SURFACE = (
    _stiffness("stiffness", "Stiffness", tip="This object's own, while Surface stiffness is Auto."),
    damping(0.0, "Along the normal.", high=1000, step=0.5, decimals=2),
    Switch("shading", "Force shading", False, "The force turns smoothly from facet to facet."),
)
POSITION = tuple(
    _coordinate(axis, f"Position, {axis}", 0.0, "It can be moved while it is touched.")
    for axis in "xyz"
)
ROTATION = tuple(
    turn(axis, f"Rotation, {axis}", 0.0, "About the world's x, then y, then z.", step=5)
    for axis in "xyz"
)
PROBE = (
    Choice("shape", "Tip", "point", "A ball rides over fine detail.", options=("point", "ball")),
    millimetres(
        "radius", "Radius", 0.001, "Of the ball.", low=0.001, high=100, step=0.25, decimals=3
    ),
    Switch("rounding", "It rounds gratings and dots", False, "It cannot enter a narrow groove."),
)
