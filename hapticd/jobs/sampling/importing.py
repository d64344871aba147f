"""Textures from users' own measurements: stroke tables and profilometer traces."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hapticd.errors import InputError
from hapticd.jobs.sampling.analysis import describe, shape_warnings
from hapticd.jobs.sampling.slides import find_slides
from hapticd.jobs.sampling.statistics import Floats, Trace
from hapticd.scene.measurement import Figures, Measurement
from hapticd.scene.texture import Texture
from hapticd.tables import Table, read_table

DEFAULT_FRICTION = 0.4  # for a profile, which says nothing about it
FEWEST_ROWS = 20
LONGEST = 5.0  # m; a longer trace is in some other unit
LIFTED = 0.2  # of the usual load


def import_texture(
    path: str | Path,
    *,
    between: tuple[float, float] | None = None,
    units: Mapping[str, str] | None = None,
) -> Texture:
    """A texture from a stroke table (t, x, y, z, fx, fy, fz) or a profile (position, height).

    `between` is a stretch of a profile, in metres. `units` overrides the file's, by column.
    """
    table = read_table(path, units=units)
    if len(table) < FEWEST_ROWS:
        raise InputError(f"{path} has {len(table)} rows, and statistics need {FEWEST_ROWS}.")
    is_stroke = any(table.find(name) for name in ("fx", "fy", "fz"))
    if is_stroke and between is not None:
        raise InputError(f"{path} is a stroke table, and --between applies only to a profile.")
    raw = _read_strokes(table) if is_stroke else _read_profile(table, between)
    if not (traces := imported_traces(raw)):
        raise InputError(
            f"{table.path}: the probe never slides steadily while it presses. A stroke needs x or "
            "y to change, by far more than its noise, while fz holds a load."
        )
    simulated = table.find("simulated") and table.column("simulated", quantity="number").any()
    used = sum(trace.distance.size for trace in traces)
    measurement = describe(
        traces,
        method="stroke table" if is_stroke else "profile",
        source=table.path.name,
        simulated=bool(simulated),
        notes=[*table.notes, f"{used:,} of {len(table):,} rows used, in {len(traces)} pass(es)"],
    )
    return _texture(table, measurement, traces).with_raw(raw)


def imported_traces(raw: Mapping[str, Floats]) -> list[Trace]:
    """From the columns of a stroke table or a profile."""
    return _strokes(raw) if "fz" in raw else [Trace.levelled(raw["x"], None, raw["z"])]


def _texture(table: Table, measurement: Measurement, traces: list[Trace]) -> Texture:
    values: dict[Any, float] = measurement.measured.present()
    measurement = measurement.replace(
        defaults=[name for name in Figures.model_fields if name not in values],
        warnings=[*shape_warnings(measurement), *_form_warnings(measurement.measured, traces)],
    )
    try:
        return Texture(**{"friction_mean": DEFAULT_FRICTION, **values}, measurement=measurement)
    except InputError as error:
        raise InputError(
            f"{table.path} gives figures that no surface has ({error}) Check each column's unit, "
            f"and correct it with --unit COLUMN=UNIT. It was read as: {'; '.join(table.notes)}."
        ) from None


def _form_warnings(measured: Figures, traces: list[Trace]) -> Iterator[str]:
    length = max(np.ptp(trace.distance) for trace in traces)
    if (measured.correlation_length or 0.0) > length / 20:
        yield (
            "The height is dominated by features nearly as long as the trace, such as a step or a "
            "bow, and not by roughness. In a profile, choose an even stretch with --between."
        )


def _check_length(table: Table, length: float) -> None:
    if length > LONGEST:
        raise InputError(
            f"{table.path}: the trace spans {length:g} m as read ({'; '.join(table.notes)}). "
            "Give each length's unit with --unit COLUMN=UNIT."
        )


def _read_profile(table: Table, between: tuple[float, float] | None) -> dict[str, Floats]:
    x = table.column("x", "lateral", "position", "distance", quantity="length")
    heights: tuple[str, ...] = ("z", "height", "raw", "profile")
    if table.find("y") and not table.find(*heights):
        heights = ("y",)
    z = table.column(*heights, quantity="length")
    _check_length(table, np.ptp(x))
    forwards = np.sign(x[-1] - x[0])
    if (turns := np.flatnonzero(np.diff(x) * forwards < 0)).size or not forwards:
        line = table.line(turns[0] + 1 if turns.size else len(x) - 1)
        raise InputError(
            f"{table.path}, line {line}: the position turns back. A profile is one pass; "
            "a stroke table also needs t, fx and fz."
        )
    if forwards < 0:
        x, z = x[::-1], z[::-1]
    # Instruments round the position more coarsely than their pitch.
    pitch = (table.setting("Length", "length") or 0.0) / len(x)
    for even in (x[0] + pitch * np.arange(len(x)), np.linspace(x[0], x[-1], len(x))):
        if np.abs(x - even).max() < np.diff(x).max():
            x = even
            break
    if between is None:
        return {"x": x, "z": z}
    low, high = sorted(between)
    slack = 0.01 * np.ptp(x)
    inside = (low <= x) & (x <= high)
    if not (x[0] - slack <= low and high <= x[-1] + slack and inside.sum() >= FEWEST_ROWS):
        raise InputError(
            f"{table.path} runs from {x[0]:g} to {x[-1]:g} m. Give --between, in metres, a stretch "
            f"within that which holds at least {FEWEST_ROWS} points."
        )
    return {"x": x[inside], "z": z[inside]}


def _read_strokes(table: Table) -> dict[str, Floats]:
    raw = {"t": table.column("t", "time", quantity="time")}
    for name in ("x", "y", "z", "fx", "fy", "fz"):
        sideways = name == "fy" and np.ptp(raw.get("y", 0.0)) > np.ptp(raw["x"])
        if name in ("x", "fx", "fz") or sideways or table.find(name):
            raw[name] = table.column(name, quantity="force" if name[0] == "f" else "length")
    _check_length(table, max(np.ptp(raw[name]) for name in "xy" if name in raw))
    return raw


def _strokes(raw: Mapping[str, Floats]) -> list[Trace]:
    nothing = np.zeros(len(raw["t"]))
    position, force = (
        np.column_stack([raw[a], raw.get(b, nothing)]) for a, b in (("x", "y"), ("fx", "fy"))
    )
    load = raw["fz"] * np.sign(raw["fz"].sum())  # on the hand or on the surface: either sign
    heavy = load[load > LIFTED * np.quantile(load, 0.99)]
    pressed = load > (LIFTED * np.median(heavy) if heavy.size else np.inf)
    # Stamps that repeat or restart say less than the order of the rows does.
    time = raw["t"] if (np.diff(raw["t"]) > 0).all() else np.arange(len(load), dtype=float)
    slides = [each for each in find_slides(time, position, pressed) if each.rows.size >= 10]
    friction = [np.sum(force[s.rows] * s.direction, axis=1) / load[s.rows] for s in slides]
    sign = np.sign(sum(each.sum() for each in friction))
    return [
        Trace.levelled(s.distance, sign * each, raw["z"][s.rows] if "z" in raw else None)
        for s, each in zip(slides, friction, strict=True)
    ]
