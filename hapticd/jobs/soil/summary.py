"""A fitted soil in words."""

from hapticd.scene.soil import Soil
from hapticd.scene.soil_measurement import Fitted, SoilMeasurement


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


def _speed(measurement: SoilMeasurement) -> str:
    if (effect := measurement.speed_effect) is None:
        return "these runs cannot show whether it matters"
    low, high = effect.interval
    verdict = "changes the draft" if effect.significant else "no effect seen"
    return f"{verdict}: {effect.per_doubling:+.1%} for each doubling ({low:+.1%} to {high:+.1%})"
