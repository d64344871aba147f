"""A texture's figures, for people to read."""

from hapticd.scene.measurement import Figure, Figures, Measurement
from hapticd.scene.texture import Texture

LABELS: dict[Figure, str] = {
    "friction_mean": "Friction, mean",
    "friction_std": "Friction, deviation",
    "height_std": "Height, deviation (µm)",
    "correlation_length": "Correlation length (µm)",
}


def shown(name: Figure, value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if name.startswith("friction") else f"{value * 1e6:.4g}"


def rows(texture: Texture) -> list[list[str]]:
    """A table with a heading row: what was measured beside what is rendered."""
    if (record := texture.measurement) is None:
        rendered = ([label, shown(name, getattr(texture, name))] for name, label in LABELS.items())
        return [["", "Rendered"], *rendered]
    table = [["", "Measured", "95 % interval", "Noise floor", "Rendered", ""]]
    for name, label in LABELS.items():
        marks = ["unresolved"] * (name in record.unresolved) + ["default"] * (
            name in record.defaults
        )
        marks += ["as a spectrum"] * (name == "height_std" and texture.spectrum is not None)
        table.append(
            [
                label,
                shown(name, getattr(record.measured, name)),
                " to ".join(shown(name, end) for end in record.intervals.get(name, [None])),
                shown(name, getattr(record.noise_floor or Figures(), name)),
                shown(name, getattr(texture, name)),
                ", ".join(marks),
            ]
        )
    return table


def aligned(table: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def origin(record: Measurement) -> str:
    return f"{record.method.capitalize()} of {record.source}{' (simulated)' * record.simulated}"


def roughness(record: Measurement) -> list[str]:
    """A line of the roughness figures, if there are any."""
    if not record.roughness:
        return []
    figures = (
        f"{name} {value:.3g}" if name[1:] in ("sk", "ku") else f"{name} {value * 1e6:.4g} µm"
        for name, value in record.roughness.items()
    )
    band = f"cutoff {record.cutoff * 1e3:g} mm" if record.cutoff else "no cutoff"
    return [f"Roughness ({band}): {', '.join(figures)}"]


def summarise(texture: Texture) -> str:
    if (record := texture.measurement) is None:
        return "This texture was not measured."
    verdicts = [
        f"{name} is {'near' if check.gaussian else 'not'} Gaussian"
        for name, check in record.normality.items()
    ]
    lines = [
        origin(record),
        *(f"  {note}" for note in record.notes),
        aligned(rows(texture)),
        *roughness(record),
        *([f"Normality: {', '.join(verdicts)}"] if verdicts else []),
    ]
    return "\n".join(lines)
