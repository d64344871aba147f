"""The units that tables state, and their sizes in SI."""

import re
import unicodedata
from fractions import Fraction
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Quantity = Literal[
    "time", "length", "force", "torque", "speed", "acceleration", "frequency", "number"
]
Values = TypeVar("Values", float, NDArray[np.float64])

GRAVITY = 9.80665  # m/s²
FULL_SCALE = "full scale"  # in place of a unit, for a sound file's channel
SI: dict[Quantity, str] = {
    "time": "s",
    "length": "m",
    "force": "N",
    "torque": "N m",
    "speed": "m/s",
    "acceleration": "m/s²",
    "frequency": "Hz",
    "number": "a plain number",
}
EXAMPLES: dict[Quantity, str] = {
    "time": "s, ms, us, ns, min or h",
    "length": "m, cm, mm, um, nm, angstrom or inch",
    "force": "N, mN, uN, kN, gf, kgf or lbf",
    "torque": "a force times a length, such as Nm, kN m or lbf-ft",
    "speed": "a length over a time, such as mm/s",
    "acceleration": "m/s^2, g or mg",
    "frequency": "Hz or kHz",
    "number": "1 or %",
}


class Unit(NamedTuple):
    quantity: Quantity
    size: Fraction  # in SI

    def to_si(self, values: Values) -> Values:
        # Dividing rounds once, so 1500 µm is exactly the float 1.5e-3.
        return values * float(self.size.numerator) / float(self.size.denominator)


# Size in SI, then spellings in lower case. Load cells give their forces in units of mass.
_SPELLINGS: dict[Quantity, dict[str, str]] = {
    "time": {
        "3600": "h hr hrs hour hours",
        "60": "min mins minute minutes",
        "1": "s sec secs second seconds",
        "1e-3": "ms msec millis millisecond milliseconds",
        "1e-6": "us usec micros microsecond microseconds",
        "1e-9": "ns nsec nanosecond nanoseconds",
    },
    "length": {
        "1": "m meter meters",
        "1e-2": "cm centimeter centimeters",
        "1e-3": "mm millimeter millimeters",
        "1e-6": "um micron microns micrometer micrometers",
        "1e-9": "nm nanometer nanometers",
        "1e-10": "å angstrom angstroms ångström",
        "0.3048": "ft foot feet",
        "0.0254": "in inch inches",
        "0.0254e-6": "uin microinch microinches",
    },
    "force": {
        "1e3": "kn kilonewton kilonewtons",
        "1": "n newton newtons",
        "1e-2": "cn centinewton centinewtons",
        "1e-3": "mn millinewton millinewtons",
        "1e-6": "un micronewton micronewtons",
        "1e-9": "nn nanonewton nanonewtons",
        "9.80665": "kgf kg kilogram-force",
        "9.80665e-3": "gf g gram grams gram-force",
        "9.80665e-6": "mgf mg",
        "4.4482216152605": "lbf lb lbs pound pounds pound-force",
        "0.27801385095378125": "ozf oz",
    },
    "acceleration": {
        "1": "m/s2 m/s^2 m/s/s m/sec2 m/sec^2 ms-2 ms^-2 mps2",
        "1e-2": "cm/s2 cm/s^2",
        "1e-3": "mm/s2 mm/s^2",
        "0.3048": "ft/s2 ft/s^2",
    },
    "frequency": {"1": "hz hertz sps", "1e3": "khz kilohertz"},
    "number": {"1": "1", "1e-2": "% percent"},
}
_UNITS = {
    spelling: Unit(quantity, Fraction(size))
    for quantity, sizes in _SPELLINGS.items()
    for size, spellings in sizes.items()
    for spelling in spellings.split()
}
# With nothing between its factors, only the capital tells Nm from nanometres.
_PRODUCT = re.compile(r"(m?N)(mm?)|(?i:(kn)(mm?))|(\w+)[-·⋅*. ](\w+)")
_MULTIPLE = re.compile(r"((?:\d{1,15}\.?|\d{0,15}\.\d{1,15})(?:e[-+]?\d\d?)?)[ *]*([^\W\d].*)")


def find_unit(text: str, expected: Quantity | None = None) -> Unit | None:
    """The unit with this spelling, in any case: nobody here measures in meganewtons."""
    if expected == "acceleration" and text.casefold() in ("g", "mg"):  # elsewhere they are weights
        return Unit(expected, _UNITS[text.casefold()].size * 1000)
    if product := _PRODUCT.fullmatch(text):
        parts = [part for part in map(find_unit, filter(None, product.groups())) if part]
        if sorted(part.quantity for part in parts) == ["force", "length"]:
            return Unit("torque", parts[0].size * parts[1].size)
    if text.count("/") == 1:
        way, time = (find_unit(part) for part in text.split("/"))
        is_speed = way and time and (way.quantity, time.quantity) == ("length", "time")
        if way and time and is_speed:
            return Unit("speed", way.size / time.size)
    text = re.sub("Âµ|Î¼", "µ", text)  # as it appears in a file that mixes encodings
    key = unicodedata.normalize("NFKC", text).casefold().strip().removesuffix(".")
    return _UNITS.get(key.replace("μ", "u").replace("metre", "meter"))


def given_unit(text: str, expected: Quantity | None = None) -> Unit | None:
    """A user may give a multiple, such as 16g. In a heading, that could be a sensor's range."""
    if (multiple := _MULTIPLE.fullmatch(text)) and (unit := find_unit(multiple[2], expected)):
        size = unit.size * Fraction(multiple[1])
        return unit._replace(size=size) if size else None
    return find_unit(text, expected)


def require_unit(text: str, quantity: Quantity, *, given: bool = False) -> Unit:
    """A unit of this quantity, or a ValueError that gives the cause."""
    if text == FULL_SCALE:
        raise ValueError(
            f"a WAV file has no unit of {quantity}. Its unit is what full scale stands for, which "
            "may be a multiple, as in 16g or 2.5N."
        )
    unit = (given_unit if given else find_unit)(text, quantity)
    if unit is None:
        raise ValueError(f"{text!r} is not a known unit of {quantity} ({EXAMPLES[quantity]}).")
    if unit.quantity != quantity:
        raise ValueError(
            f"{text!r} is a unit of {unit.quantity}, not of {quantity} ({EXAMPLES[quantity]})."
        )
    return unit
