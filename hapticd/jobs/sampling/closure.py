"""Whether a rendered texture reads as its specimen did."""

from collections.abc import Mapping

from hapticd.jobs.sampling.fit import TOLERANCE, departures, misfit
from hapticd.jobs.sampling.summary import LABELS, shown
from hapticd.scene.measurement import Figures, Measurement


def closure_rows(record: Measurement, readings: Mapping[str, Figures]) -> list[list[str]]:
    """A table with a heading row, and a column for each reading."""
    real, table = record.measured, [["", "Specimen", *readings, "Allowed"]]
    for name, label in LABELS.items():
        row = [label, shown(name, getattr(real, name))]
        for seen in readings.values():
            gap = departures(seen, real).get(name)
            remark = "unresolved" if gap is None or name in record.unresolved else f"{gap:+.1%}"
            remark = "not measured" if getattr(real, name) is None else remark
            row.append(f"{shown(name, getattr(seen, name))} ({remark})")
        table.append([*row, f"{TOLERANCE[name]:.0%}" if name in TOLERANCE else ""])
    return table


def closes(record: Measurement, seen: Figures) -> bool:
    """Judged on the figures that were measured and resolved."""
    unmeasured = [name for name in TOLERANCE if not getattr(record.measured, name)]
    ignored = {*record.unresolved, *unmeasured}
    return not ignored >= TOLERANCE.keys() and misfit(seen, record.measured, ignored) <= 1
