"""The fields of a grating and of a dot pattern, for making one and for tuning it."""

from functools import partial

from hapticd_gui.forms import Choice, Form, Switch
from hapticd_gui.quantities import micrometres, millimetres, percent, turn

_period = partial(millimetres, low=0.001, high=1000, step=0.1, decimals=3)
_height = partial(micrometres, decimals=2)
_share = partial(percent, low=2, step=5, decimals=1)

GRATING = (
    Choice("shape", "Shape", "sine", options=("sine", "triangle", "square")),
    _period("wavelength", "Wavelength", 0.002, "From one ridge to the next."),
    _height("amplitude", "Amplitude", 5e-5, "Half of crest to trough.", high=5000),
    _share("ridge", "Ridge", 0.5, "Its share of the wavelength.", high=98),
    _share("edge", "Edge", 0.1, "The share that rounds each corner.", high=50),
)
DOTS = (
    Choice("lattice", "Lattice", "square", options=("square", "hexagonal")),
    _period("spacing", "Spacing", 0.003, "Between neighbours' centres: 1.5 to 12 diameters."),
    _period("diameter", "Diameter", 0.001, "At half height."),
    _height("height", "Dot height", 1e-4, high=10_000),
)
DIRECTION = turn(
    "direction_deg", "Direction", 0.0, "Turns the pattern, the spectrum and the friction about z."
)
SLOPE = Switch("slope", "The slope pushes sideways", True, "Off, only the load varies.")


def pattern_forms() -> dict[str, Form]:
    """A new form for each kind of pattern."""
    return {"grating": Form(*GRATING), "dots": Form(*DOTS)}


def reveal(forms: dict[str, Form], kind: str | None) -> None:
    """Show only the fields that affect this kind of pattern."""
    for each, form in forms.items():
        form.setVisible(each == kind)
    grating = forms["grating"]
    grating.reveal("ridge", grating["shape"] == "square")
    grating.reveal("edge", grating["shape"] != "sine")
