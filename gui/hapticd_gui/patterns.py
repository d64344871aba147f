"""The fields of a grating and of a dot pattern, for making one and for tuning it."""

from functools import partial

from hapticd_gui.forms import Choice, Form, Number, Switch

_period = partial(Number, low=0.001, high=1000, step=0.1, unit="mm", decimals=3)
_height = partial(Number, low=0, step=10, unit="µm", decimals=2)
_share = partial(Number, step=5, unit="%", decimals=1)

GRATING = (
    Choice("shape", "Shape", "sine", options=("sine", "triangle", "square")),
    _period("wavelength", "Wavelength", 0.002, "From one ridge to the next."),
    _height("amplitude", "Amplitude", 5e-5, "Half of crest to trough.", high=5000),
    _share("ridge", "Ridge", 0.5, "Its share of the wavelength.", low=2, high=98),
    _share("edge", "Edge", 0.1, "The share that rounds each corner.", low=2, high=50),
)
DOTS = (
    Choice("lattice", "Lattice", "square", options=("square", "hexagonal")),
    _period("spacing", "Spacing", 0.003, "Between neighbours' centres: 1.5 to 12 diameters."),
    _period("diameter", "Diameter", 0.001, "At half height."),
    _height("height", "Dot height", 1e-4, high=10_000),
)
DIRECTION = Number(
    "direction_deg",
    "Direction",
    0.0,
    "Turns the pattern or the spectrum about z.",
    low=-360,
    high=360,
    step=15,
    unit="°",
    decimals=1,
)
SLOPE = Switch("slope", "The slope pushes sideways", True, "Off, only the normal force varies.")


def pattern_forms() -> dict[str, Form]:
    """By the pattern's kind."""
    return {"grating": Form(*GRATING), "dots": Form(*DOTS)}


def reveal(forms: dict[str, Form], kind: str | None) -> None:
    """Only the fields that have an effect."""
    for each, form in forms.items():
        form.setVisible(each == kind)
    grating = forms["grating"]
    grating.reveal("ridge", grating["shape"] == "square")
    grating.reveal("edge", grating["shape"] != "sine")
