"""Words the core's errors and events for the panel: with its own labels, and in millimetres."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from hapticd import HapticError
from hapticd.base import Amount, Meant, Parameter

# What the panel calls a parameter wherever the error is shown.
_LABELS = {
    "allow_unsafe": "the box under the verdict, on the Simulation tab",
    "between": "From and To",
    "connect": "Connect, on the System tab",
    "max_samples": "Max sample size",
    "paper": "Paper",
    "resume": "Resume",
    "share": "“Let other accounts read it”",
    "squares": "the board's columns and rows",
    "stiffest": "Stiffest wall",
}
Units = Mapping[str, tuple[str, float]]  # for an SI unit, the one that is shown, and its size
_MILLI: Units = {"m": ("mm", 1e-3), "m/s": ("mm/s", 1e-3)}
SI: Units = {}  # for what is said of a file in SI units, such as a protocol
_STIFFNESS = re.compile(r"(\d+(?:\.\d+)?(?:e[+-]\d+)?) N/m\b")  # a verdict comes as text
_TAKEN = re.compile(r"This client does not have control\. '(.*?)(?: \(\d+\))?' is in control\.")
IN_USE, BRIDGES = "The device is in use by {}. End that first.", "the Bridges tab"
LARGE = 10.0  # m or m/s, from which millimetres would be harder to read
_STATES = {"running": "The force is on.", "idle": "The force is off."}
_EVENTS = {
    "fault": "Fault: {message}",
    "control": "Control: {message}",
    "recording_failed": "The recording failed: {message}",
    "damping": "The stability guard began to damp, with {value:.2g} N s/m.",
    "proxy_lagging": "The probe crossed a mesh's edges faster than it could be followed.",
    "no_surface": "The probe found no surface.",
    "events_dropped": "{value:,.0f} events were dropped.",
}


def news_of(event: Mapping[str, Any]) -> str:
    """A line for the log, or nothing for an event that is routine."""
    if event["event"] == "state":
        return _STATES.get(event["state"], "")
    return _EVENTS.get(event["event"], "").format_map(event)


def by_number(name: str) -> str:
    """A key that sorts P80 before P120."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def worded(
    said: BaseException | str, labels: Mapping[str, str] | None = None, units: Units | None = None
) -> str:
    """An error or a warning. `labels` and `units` are those of the form that set the work up."""
    error = HapticError(said) if isinstance(said, str) else said
    if isinstance(error, HapticError):
        text = error.worded(partial(_word, {**_LABELS, **(labels or {})}, units))
        text = _TAKEN.sub(lambda holder: IN_USE.format(holder[1]), text)
        return text if units is not None else _STIFFNESS.sub(_per_millimetre, text)
    return str(error) or repr(error)


def relabelled(text: str, labels: Mapping[str, str]) -> str:
    """A command's help or message, with these labels in place of its options and its keys."""
    return re.sub(
        r"'?(?<![\w`-])--([a-z-]+)'?|(?:^\w+: )?`(\w+)(?:\[\d+\])?`",
        lambda found: labels.get((found[1] or found[2]).replace("-", "_"), found[0]),
        text,
    )


def _per_millimetre(stiffness: re.Match[str]) -> str:
    return f"{float(stiffness[1]) / 1e3:.7g} N/mm"


def _word(labels: Mapping[str, str], units: Units | None, part: Parameter | Amount) -> str:
    if isinstance(part, Amount):
        return _shown(part, units)
    # An option that is repeated, such as --unit, is one field that takes a list.
    if (label := labels.get(part.name) or labels.get(f"{part.name}s")) is None:
        return f"the command line's `{part}`"
    placeholder = part.example.isalpha() and part.example.isupper()
    return f"{part.example} under {label}" if part.example and not placeholder else label


def _shown(amount: Amount, units: Units | None) -> str:
    values = amount.value if isinstance(amount.value, tuple) else (amount.value,)
    if units is None:
        units = _MILLI if max(map(abs, values)) < LARGE else {}
    if amount.unit not in units:
        return str(amount)
    if isinstance(amount, Meant):  # it was not typed in SI, so the guess is wrong
        return ""
    unit, size = units[amount.unit]
    scaled = tuple(each / size for each in values)
    return str(replace(amount, value=scaled if len(scaled) > 1 else scaled[0], unit=unit))
