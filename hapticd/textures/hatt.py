"""Model files of the Penn Haptic Texture Toolkit."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from hapticd.base.errors import InputError
from hapticd.base.files import read_xml
from hapticd.base.model import explained
from hapticd.base.version import __version__
from hapticd.scene.measurement import Figures, Measurement
from hapticd.scene.texture import Texture
from hapticd.scene.vibration import VibrationModel
from hapticd.tables.units import GRAVITY, Quantity, require_unit

MAX_BYTES = 16 << 20
# The toolkit's own renderer fixes these, so its files do not state them.
SYNTHESIS = {"min_speed": 5e-5, "min_force": 0.05, "smoothing_order": 2}
ACCELERATIONS = {"m/s^2": 1.0, "m/s2": 1.0, "m/s²": 1.0, "g": GRAVITY}


def read_hatt(path: str | Path) -> Texture:
    path = Path(path)
    root = read_xml(path, MAX_BYTES)
    try:
        if root.tag != "modelSet":
            raise ValueError(f"its root is <{root.tag[:40]}>, and not <modelSet>.")
        fields, friction = _vibration(root), _number(root, "mu")
    except ValueError as error:
        raise InputError(f"{path} is not a whole Haptic Texture Toolkit model: {error}") from None
    with explained(path):
        model = VibrationModel.model_validate(fields)
        notes = [
            f"{len(model.nodes)} filters at {model.rate:g} Hz, up to {model.max_speed * 1e3:.0f} "
            f"mm/s and {model.max_force:.2g} N",
            f"The acceleration is given to a default mass of {model.mass:g} kg",
        ]
        material = " ".join((root.findtext("material") or "").split())[:100]
        measurement = Measurement(
            method="vibration model",
            source=f"{material} ({path.name})" if material else path.name,
            simulated=False,
            version=__version__,
            measured=Figures(friction_mean=friction),
            defaults=("friction_std", "height_std", "correlation_length"),
            notes=notes,
        )
        texture = {"friction_mean": friction, "vibration": [model], "measurement": measurement}
        return Texture.model_validate(texture)


def _vibration(root: Element) -> dict[str, Any]:
    speed, force = _size(root, "SpeedUnits", "speed"), _size(root, "ForceUnits", "force")
    if (acceleration := ACCELERATIONS.get(_text(root, "AccelUnits"))) is None:
        raise ValueError(f"<AccelUnits> must be one of {', '.join(ACCELERATIONS)}.")
    models, triangles = root.findall("model"), root.findall("tri")
    for tag, found in (("numMod", models), ("numTri", triangles)):
        if root.find(tag) is not None and _number(root, tag) != len(found):
            raise ValueError(f"<{tag}> is {_number(root, tag):g}, but there are {len(found)}.")
    places = {_number(model, "modNum"): place for place, model in enumerate(models)}
    corners = [[places.get(number) for number in _values(each)] for each in triangles]
    if len(places) < len(models) or any(None in each for each in corners):
        raise ValueError("a <modNum> comes twice, or a <tri> names one that is not there.")
    nodes = []
    for model in models:
        if model.find("ARlsf") is None:
            raise ValueError("a <model> has no <ARlsf>.")
        zeros = _values(model.find("MAlsf"))
        nodes.append(
            {
                "speed": _number(model, "speedMod") * speed,
                "force": _number(model, "forceMod") * force,
                "variance": _number(model, "var"),
                "gain": acceleration * (_number(model, "gain") if zeros else 1.0),
                "ar_lsf": _values(model.find("ARlsf")),
                "ma_lsf": zeros,
            }
        )
    return {
        **SYNTHESIS,
        "rate": _number(root, "SampleRate"),
        "max_speed": _number(root, "maxSpeed") * speed,
        "max_force": _number(root, "maxForce") * force,
        "triangles": corners,
        "node": nodes,
    }


def _text(parent: Element, tag: str) -> str:
    if (text := parent.findtext(tag)) is None:
        raise ValueError(f"<{parent.tag}> has no <{tag}>.")
    return text.strip()


def _parsed(text: str, tag: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"<{tag}> holds {text[:40]!r}, which is not a number.") from None


def _number(parent: Element, tag: str) -> float:
    return _parsed(_text(parent, tag), tag)


def _values(parent: Element | None) -> list[float]:
    return [] if parent is None else [_parsed(each.text or "", parent.tag) for each in parent]


def _size(root: Element, tag: str, quantity: Quantity) -> float:
    return require_unit(_text(root, tag), quantity).to_si(1.0)
