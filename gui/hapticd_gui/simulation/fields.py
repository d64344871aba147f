"""The fields with which a scene is tuned."""

from hapticd_gui.forms import Choice, Number, Switch


def _stiffness(key: str, label: str, tip: str) -> Number:
    return Number(key, label, None, tip, low=0.01, high=50, step=0.1, unit="N/mm", decimals=2)


def _angle(key: str, label: str, tip: str, low: float = 0, high: float = 70) -> Number:
    return Number(key, label, 30.0, tip, low=low, high=high, unit="°", decimals=1)


SETTINGS = (
    _stiffness("probe_stiffness", "Probe stiffness", "The stylus's flex along the surface."),
    _stiffness("surface_stiffness", "Surface stiffness", "Normal force for each unit of depth."),
    Number(
        "base_height",
        "Base height",
        None,
        "Where the first object lies; the others move with it.",
        low=-200,
        high=200,
        unit="mm",
        decimals=1,
    ),
)
SWITCHES = (
    Switch("friction", "Friction", True, "Off is the thesis's NO MU."),
    Switch("height", "Height", True, "Off is the thesis's NO Z."),
)
TEXTURE = (
    Number("friction_mean", "Friction, mean", 0.0, low=0, high=10, step=0.05, decimals=3),
    Number("friction_std", "Friction, deviation", 0.0, low=0, high=10, step=0.02, decimals=3),
    Number("height_std", "Height, deviation", 0.0, low=0, high=5000, step=5, unit="µm", decimals=1),
    Number(
        "correlation_length",
        "Correlation length",
        3e-4,
        "The size of its grain.",
        low=0.1,
        high=100_000,
        step=20,
        unit="µm",
        decimals=1,
    ),
    Choice(
        "model", "Model", "anchored", "thesis is the published one.", options=("anchored", "thesis")
    ),
)
SOIL = (
    Number("density", "Density", 1600, low=10, high=25_000, step=50, unit="kg/m³"),
    Number("cohesion", "Cohesion", 0.0, low=0, high=10_000, step=0.1, unit="kPa", decimals=3),
    _angle("friction_deg", "Friction angle", "Of the soil on itself."),
    _angle("tool_friction_deg", "Tool friction", "Of the soil on the tool."),
)
TRAY = (
    Number(
        "force_scale",
        "Force scale",
        None,
        "Auto fits the device.",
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
    Number(
        "width", "Width", 0.028, "A cylinder's diameter.", low=1, high=2000, unit="mm", decimals=1
    ),
    _angle("rake_deg", "Rake", "From the horizontal.", 1, 179),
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
    _stiffness("stiffness", "Stiffness", "This object's own, while Surface stiffness is Auto."),
    Number(
        "damping",
        "Damping",
        0.0,
        "Along the normal.",
        low=0,
        high=1000,
        step=0.5,
        unit="N s/m",
        decimals=2,
    ),
    Switch("shading", "Force shading", False, "The force turns smoothly from facet to facet."),
)
POSITION = tuple(
    Number(
        axis,
        f"Position, {axis}",
        0.0,
        "It can be moved while it is touched.",
        low=-2000,
        high=2000,
        unit="mm",
        decimals=2,
    )
    for axis in "xyz"
)
ROTATION = tuple(
    Number(
        axis,
        f"Rotation, {axis}",
        0.0,
        "About the world's x, then y, then z.",
        low=-360,
        high=360,
        step=5,
        unit="°",
        decimals=1,
    )
    for axis in "xyz"
)
PROBE = (
    Choice("shape", "Tip", "point", "A ball rides over fine detail.", options=("point", "ball")),
    Number(
        "radius",
        "Radius",
        0.001,
        "Of the ball.",
        low=0.001,
        high=100,
        step=0.25,
        unit="mm",
        decimals=3,
    ),
)
