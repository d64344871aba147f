"""Reads evenly sampled signals from a user's file, and records from a saved run."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hapticd.base.errors import InputError, Parameter
from hapticd.tables import Quantity
from hapticd.tables.kinds import first_bytes
from hapticd_calibration.records import Axis, Floats, Kind, Record
from hapticd_calibration.sources import Signal, Source, open_source
from hapticd_calibration.storage import unpack_records
from hapticd_calibration.timing import timed

LARGEST = 1e50  # beyond this, a fourth moment overflows
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_KINDS: dict[tuple[Quantity | None, ...], Kind] = {
    ("force", "force"): "force",
    ("force", "length"): "position",
}
# A recording has these, and so has any file exported from one.
_LOOP = ("tick", "skipped", "flags", "simulated")
_LOOP_QUANTITIES: dict[str, Quantity] = {
    **dict.fromkeys(("x", "y", "z"), "length"),
    **dict.fromkeys(("fx", "fy", "fz", "drive_x", "drive_y", "drive_z"), "force"),
}


@dataclass(frozen=True)
class Channels:
    signals: tuple[Floats, ...]
    quantities: tuple[Quantity | None, ...]  # where one is known, that signal is in SI
    rate: float
    simulated: bool
    spoiled: tuple[str, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]


def read_channels(
    path: Path,
    names: Sequence[str],
    *,
    assumed: Sequence[Quantity | None] | None = None,
    rate: float | None = None,
    time: str | None = None,
    units: Mapping[str, str] | None = None,
    part: str | None = None,
) -> Channels:
    """Each name is a signal, perhaps times numbers and scalars, as in `gtau*vir`."""
    with open_source(path, units or {}, part) as source, np.errstate(all="ignore"):
        ours = all(name in source for name in _LOOP)
        found = [
            _product(source, name, quantity, _LOOP_QUANTITIES if ours else {})
            for name, quantity in zip(names, assumed or [None] * len(names), strict=True)
        ]
        if len({len(signal.values) for signal in found}) > 1:
            lengths = (f"{n} has {len(s.values):,}" for n, s in zip(names, found, strict=True))
            raise InputError(f"{path}: {' and '.join(lengths)} samples. Cut them to one length.")
        signals, rate, warnings = timed(source, [signal.values for signal in found], rate, time)
        notes = tuple(dict.fromkeys(source.notes))
        return Channels(
            signals=tuple(signals),
            quantities=tuple(signal.quantity for signal in found),
            rate=rate,
            simulated="simulated" in source and bool(source.signal("simulated").values.any()),
            spoiled=(*source.spoiled, *(_faults(source) if ours else ())),
            warnings=warnings,
            notes=notes,
        )


def _product(
    source: Source, text: str, assumed: Quantity | None, known: Mapping[str, Quantity]
) -> Signal:
    text = text.strip()
    if text.isdecimal() or (not text.startswith("-") and text in source):
        gain, factors = 1.0, [source.signal(text, known.get(text, assumed))]
    else:
        gain, factors = -1.0 if text.startswith("-") else 1.0, []
        for name in map(str.strip, text.removeprefix("-").split("*")):
            with suppress(ValueError):
                gain *= float(name)
                continue
            factors.append(source.signal(name, known.get(name, assumed)))
    series = [factor for factor in factors if len(factor.values) > 1]
    if len(series) != 1:
        raise InputError(
            f"{source.path}: {text!r} holds {len(series)} signals of more than one sample. "
            "Give one, with any gains, as in `gain*volts` or `0.5*#2`."
        )
    gain *= math.prod(float(factor.values[0]) for factor in factors if len(factor.values) == 1)
    values = gain * series[0].values
    if gain != 1:
        source.notes.append(f"{text}: a gain of {gain:g}")
    if not np.abs(values).max() <= LARGEST:
        raise InputError(f"{source.path}: {text!r} goes beyond {LARGEST:g}. Check it, or scale it.")
    # A gain is how a signal in volts becomes what it is assumed to be.
    return Signal(values, series[0].quantity or (assumed if abs(gain) != 1 else None))


def _faults(source: Source) -> list[str]:
    from hapticd.servo.safety import CLIPPED

    tick, skipped, flags = (source.signal(name).values.astype(int) for name in _LOOP[:3])
    counts = {
        "The force was clipped in {} tick(s).": np.count_nonzero(flags & CLIPPED),
        "The loop missed {} period(s).": skipped[1:].sum(),
        "The ticks have {} gap(s).": np.count_nonzero(np.diff(tick) != 1),
    }
    return [reason.format(count) for reason, count in counts.items() if count]


def read_records(
    path: Path,
    input: str | None = None,
    output: str | None = None,
    *,
    rate: float | None = None,
    time: str | None = None,
    units: Mapping[str, str] | None = None,
    part: str | None = None,
    axis: Axis | None = None,
    period: int | None = None,
) -> tuple[list[Record], tuple[str, ...]]:
    """The records in a file, and any warnings. Only a run of ours needs no columns."""
    if first_bytes(path).startswith(b"PK") and path.suffix.lower() not in _WORKBOOKS:
        options = {"input": input, "output": output, "rate": rate, "time": time, "unit": units}
        unused = [f"--{name}" for name, value in (options | {"part": part}).items() if value]
        records = [replace(each, period=period or each.period) for each in _run(path, axis)]
        warning = f"A run describes itself, so {', '.join(unused)} had no effect."
        return records, (warning,) if unused else ()
    if input is None or output is None:
        raise InputError(
            "name its two signals, with ",
            Parameter("input"),
            " and ",
            Parameter("output"),
            ".",
            where=path,
        )
    read = read_channels(path, (input, output), rate=rate, time=time, units=units, part=part)
    record = Record(
        input=read.signals[0],
        output=read.signals[1],
        rate=read.rate,
        source=path.name,
        kind=_KINDS.get(read.quantities, "other"),
        period=period,
        axis=axis,
        simulated=read.simulated,
        spoiled=read.spoiled,
        notes=read.notes,
    )
    return [record], read.warnings


def _run(path: Path, axis: Axis | None) -> list[Record]:
    records = unpack_records(path, path)
    if chosen := [record for record in records if axis in (None, record.axis)]:
        return chosen
    axes = ", ".join(record.axis or "an unnamed one" for record in records)
    raise InputError(f"{path} has no axis {axis}. It has {axes}.")
