"""The Identification tab's forms, and the tasks' parameters that they stand for."""

from functools import partial
from typing import Any

from hapticd import MAX_RATE, InputError
from hapticd_gui.forms import AUTO, Choice, Number, Switch, TextField
from hapticd_gui.quantities import loop_rate, newtons, seed, stiffness

ALL, SIMULATED, ENCODERS = "All", "Simulated cell", "Encoders"
OUTPUTS = {AUTO: None, SIMULATED: "simulated", ENCODERS: "encoders"}

_hertz = partial(Number, low=0, high=MAX_RATE / 2, step=10, decimals=1, unit="Hz")
_mass = partial(Number, low=0.1, high=100_000, decimals=1, unit="g", absent="Unknown")
_spring = partial(stiffness, high=100_000, absent="Unknown")
_KNOWN = "A response cannot determine all four. Give those that you know."
_COLUMN = "A name or a number, with any gain, as in 2.5*volts. A saved run needs none."

FIELDS = {
    "shaking": (
        Choice("axes", "Axis", ALL, "Which to measure.", options=(ALL, "x", "y", "z")),
        Choice(
            "output",
            "Output",
            AUTO,
            "What is read: the encoders, or a cell that was calibrated on the System tab. "
            "Auto is a simulated device's cell, and otherwise the encoders.",
        ),
        Switch("fast", "Virtual time", True, "Run a simulated device as fast as it will go."),
    ),
    "multisine": (
        Number("points", "Points", 32768, "In a period; even.", low=64, high=1 << 20, step=1024),
        Number("periods", "Periods", 3, "To keep, after the transient.", low=2, high=1000),
        loop_rate(
            "Rate", tip="Of the loop, during the run. Auto is 2,000 Hz if the device can do that."
        ),
        _hertz("low", "Band from", 0.0, "For the profile, it must start by 5 Hz."),
        _hertz("high", "Band to", tip="Auto is half the rate, or 300 Hz for the encoders.", low=1),
        newtons("peak", "Peak", tip="Auto is the most that stays well within the limits."),
        seed("Of the phases.", high=999_999),
        Switch("odd", "Odd lines only", False, "With gaps, to show distortion."),
        Switch("low_crest", "Low crest", False, "More power within the peak, but not Gaussian."),
    ),
    "lumped": (
        _mass("m1", "Motor mass, m1", tip=_KNOWN),
        _mass("m2", "Tip mass, m2", tip=_KNOWN),
        _spring("k1", "Link, k1", tip=_KNOWN),
        _spring("k2", "Load cell, k2", tip=_KNOWN),
    ),
    "friction_and_wall": (
        Number("seconds", "Tracking time", 6, "For friction, an axis.", low=2, high=60, unit="s"),
        _spring(
            "stiffest",
            "Stiffest wall",
            tip="Ends the search before the device's own limit.",
            high=100,
            absent="The device's",
        ),
    ),
    "response_file": (
        TextField("input", "Input column", "", _COLUMN),
        TextField("output", "Output column", "", _COLUMN),
        TextField("units", "Units", "", "Where the file gives none. For a WAV: 1=10N, 2=16g"),
        TextField("part", "Part", "", "One of several tables in the file."),
        _hertz("rate", "File's rate", low=0.1, high=1e7, absent="From file"),
    ),
}


def response(values: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The parameters of the task `response`, but for its axes."""
    signal, output = dict(values["multisine"]), values["shaking"]["output"]
    low, high = signal.pop("low"), signal.pop("high", None)
    if low and high is None:
        raise InputError(f"The band starts at {low:g} Hz. Give its upper end too.")
    return {
        "periods": signal.pop("periods"),
        "rate": signal.pop("rate", None),
        "signal": {**signal, "band": high and (low, high)},
        "output": OUTPUTS.get(output, output),
        "given": values["lumped"],
    }
