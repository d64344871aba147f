"""A fitted soil in words."""

from typing import Any

from hapticd.scene.soil import Soil
from hapticd.scene.soil_measurement import Fitted, SoilMeasurement, SoilRun


def summarise(soil: Soil) -> str:
    measurement = soil.measurement
    assert measurement is not None

    def figure(name: Fitted, unit: str) -> str:
        interval = measurement.intervals.get(name)
        how = "95 %: {:,.1f} to {:,.1f}".format(*interval) if interval else "given"
        return f"{getattr(soil, name):,.1f} {unit} ({how})"

    return "\n".join(
        [
            soil.description,
            f"  Friction angle  {figure('friction_deg', 'deg')}",
            f"  Cohesion        {figure('cohesion', 'Pa')}",
            f"  Misfit          {measurement.misfit:.1%} of the draft",
            f"  Speed           {_speed(measurement)}",
            *measurement.notes,
        ]
    )


def rows(soil: Soil) -> list[list[str]]:
    """A table with a heading row."""
    measurement = soil.measurement
    table = [["", "Value", "95 % interval, or origin"]]
    for name, label, value in (
        ("friction_deg", "Friction angle (°)", soil.friction_deg),
        ("cohesion", "Cohesion (Pa)", soil.cohesion),
        ("density", "Density (kg/m³)", soil.density),
        ("tool_friction_deg", "Tool friction (°)", soil.tool_friction),
    ):
        intervals: dict[Any, tuple[float, float]] = measurement.intervals if measurement else {}
        how = "assumed" if name in soil.estimates else "given"
        how = "{:,.1f} to {:,.1f}".format(*intervals[name]) if name in intervals else how
        table.append([label, f"{value:,.1f}", how])
    if measurement:
        table.append(["Misfit (%)", f"{measurement.misfit * 100:.1f}", ""])
    return table


def remarks(measurement: SoilMeasurement) -> list[str]:
    return [f"Speed: {_speed(measurement)}.", *measurement.notes]


def run_label(run: SoilRun) -> str:
    return f"{run.depth * 1e3:.1f} mm" + (f", {run.speed * 1e3:.0f} mm/s" if run.speed else "")


def _speed(measurement: SoilMeasurement) -> str:
    if (effect := measurement.speed_effect) is None:
        return "these runs cannot show whether it matters"
    low, high = effect.interval
    verdict = "changes the draft" if effect.significant else "no effect seen"
    return f"{verdict}: {effect.per_doubling:+.1%} for each doubling ({low:+.1%} to {high:+.1%})"
