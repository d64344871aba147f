"""The core's messages, which speak of options and metres, in the panel's fields and units."""

import re
from collections.abc import Callable

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_VALUE = rf"(?:{_NUMBER}|\({_NUMBER}(?:, {_NUMBER})*\))"
_METRES = re.compile(rf"(?<![\w.,])({_VALUE}(?: to {_VALUE})?) m\b")
_FIELDS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r" Give it in metres: .*?8e-4\.": "",
    r",? in metres,?": "",
    r"the metres (?=between|that)": "the distance ",
    r"--column (\w+=\w*) --column (\w+=\w*)": r"--column \1, \2",
    r"--column (\w+=\w*(?:, \w+=\w*)?)": r"\1 under Columns",
    r"--column\b": "Columns",
    r"--rate\b( HZ)?": "Row rate",
    r"--speed\b": "Sliding speed",
    r"--(part|pitch|height-scale|short-cutoff|cutoff|spectral|isotropic)\b": (
        lambda option: option[1].replace("-", " ").capitalize()
    ),
    r"with --unit (.+?)=UNIT": r"under Units, as \1=UNIT",
    r"--unit\b": "Units",
    r"--between\b": "From and To",
    r"--surface\b": "Surface in file",
    r"--width\b": "Blade in file",
    r"with --cohesion\b": "under Known",
    r"\bmax_samples\b": "Max sample size",
}


def in_fields(text: str) -> str:
    for option, field in _FIELDS.items():
        text = re.sub(option, field, text)
    return text


def in_millimetres(text: str) -> str:
    def scaled(number: re.Match[str]) -> str:
        return f"{float(number[0]) * 1e3:g}"

    return _METRES.sub(lambda found: f"{re.sub(_NUMBER, scaled, found[1])} mm", text)
