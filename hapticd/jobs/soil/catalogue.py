"""Soils as text."""

from collections.abc import Mapping

from hapticd.jobs.sampling.summary import aligned
from hapticd.scene.soil import Property, Soil

LABELS: dict[Property, str] = {
    "density": "Density kg/m³",
    "cohesion": "Cohesion Pa",
    "friction_deg": "Friction °",
    "tool_friction_deg": "On the tool °",
    "repose_deg": "Repose °",
    "swell": "Swell",
}


def _figures(soil: Soil) -> dict[Property, str]:
    """An estimate has a star, and so has a figure that was derived from another."""
    used = {**dict(soil), "tool_friction_deg": soil.tool_friction, "repose_deg": soil.repose}
    return {
        name: f"{used[name]:.5g}" + "*" * (name in soil.estimates or getattr(soil, name) is None)
        for name in LABELS
    }


def listed(soils: Mapping[str, Soil]) -> str:
    rows = [[name, *_figures(soil).values()] for name, soil in soils.items()]
    return aligned([["", *LABELS.values()], *rows]) + "\n* An estimate"


def described(soil: Soil) -> str:
    rows = [
        [LABELS[name], figure, soil.sources.get(name, "An estimate" * figure.endswith("*"))]
        for name, figure in _figures(soil).items()
    ]
    return f"{soil.description}\n{aligned(rows)}".strip()
