"""Words the core's errors for the panel's user: with its own labels, and in millimetres."""

import re
from collections.abc import Mapping
from functools import partial

from hapticd import HapticError
from hapticd.base import Amount, Parameter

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
_MILLI = {"m": "mm", "m/s": "mm/s"}
LARGE = 10.0  # m or m/s, from which millimetres would be harder to read


def by_number(name: str) -> str:
    """A key that sorts P80 before P120."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def worded(error: BaseException, labels: Mapping[str, str] | None = None) -> str:
    """`labels` are those of the form that the failed work was set up with, by their keys."""
    if isinstance(error, HapticError):
        return error.worded(partial(_word, {**_LABELS, **(labels or {})}))
    return str(error) or repr(error)


def _word(labels: Mapping[str, str], part: Parameter | Amount) -> str:
    if isinstance(part, Amount):
        return str(_in_millimetres(part))
    # An option that is repeated, such as --unit, is one field that takes a list.
    if (label := labels.get(part.name) or labels.get(f"{part.name}s")) is None:
        return f"the command line's `{part}`"
    placeholder = part.example.isalpha() and part.example.isupper()
    return f"{part.example} under {label}" if part.example and not placeholder else label


def _in_millimetres(amount: Amount) -> Amount:
    values = amount.value if isinstance(amount.value, tuple) else (amount.value,)
    if amount.unit not in _MILLI or max(map(abs, values)) >= LARGE:
        return amount
    scaled = tuple(1e3 * each for each in values)
    return Amount(scaled if len(scaled) > 1 else scaled[0], _MILLI[amount.unit])
