"""Checks that the device's strokes give the same figures on a texture as on its specimen.

That does not show that the two feel alike. `compare_felt` judges that.
"""

from collections.abc import Mapping

from hapticd.scene.measurement import Figures, Measurement
from hapticd.textures.sampling.fit import TOLERANCE, departures, misfit
from hapticd.textures.sampling.summary import LABELS, shown


def closure_rows(record: Measurement, readings: Mapping[str, Figures]) -> list[list[str]]:
    """A table with a heading row, and a column for each reading."""
    real, table = record.measured, [["Stroked by the device", "Specimen", *readings, "Allowed"]]
    for name, label in LABELS.items():
        row = [label, shown(name, getattr(real, name))]
        for seen in readings.values():
            gap = departures(seen, real).get(name)
            remark = "unresolved" if gap is None or name in record.unresolved else f"{gap:+z.1%}"
            remark = "not measured" if getattr(real, name) is None else remark
            row.append(f"{shown(name, getattr(seen, name))} ({remark})")
        table.append([*row, f"{TOLERANCE[name]:.0%}" if name in TOLERANCE else "not judged"])
    return table


def closes(record: Measurement, seen: Figures) -> bool:
    """Judged on the figures that were measured and resolved."""
    unmeasured = [name for name in TOLERANCE if not getattr(record.measured, name)]
    ignored = {*record.unresolved, *unmeasured}
    return not ignored >= TOLERANCE.keys() and misfit(seen, record.measured, ignored) <= 1


def closure_text(record: Measurement, seen: Figures) -> str:
    outcome = "match" if closes(record, seen) else "do not match"
    unfitted = " The texture holds the measured figures, and was not fitted to this device."
    return (
        f"In the device's own strokes, the mean and deviations {outcome} the specimen's. "
        f"That is a weaker test than a hand's.{unfitted * (not record.fitted)}"
    )
