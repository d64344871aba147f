"""Universal files (UFF, UNV): the time records among their datasets 58."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyuff

from hapticd.base.errors import InputError
from hapticd.tables.block import Block
from hapticd.tables.channels import Channel, content, guarded, left_out, tabled
from hapticd.tables.headings import Heading, parse_heading
from hapticd.tables.units import SI, Quantity, find_unit

Dataset = Mapping[str, Any]

FUNCTION, UNITS = 58, 164  # datasets
_TIME_RESPONSE, _GENERAL, _TIME = 1, 0, 17  # two types of function, and one of data
# By the type of data: its quantity, and the letter that names it along an axis, as in fx.
_KINDS: dict[int, tuple[Quantity, str]] = {
    8: ("length", ""),
    9: ("force", "f"),
    11: ("speed", "v"),
    12: ("acceleration", "a"),
    13: ("force", "f"),
}


def read_uff(path: Path) -> list[Block]:
    with guarded(path, "a universal file (UFF)"):
        if not content(path).rstrip(b" \r\n\0\x1a").endswith(b"-1"):
            raise ValueError("its last dataset is cut short")
        file, units, records, others = pyuff.UFF(str(path)), None, [], []
        for index, kind in enumerate(file.get_set_types()):
            if kind == UNITS:
                units = file.read_sets(index)
            elif kind == FUNCTION and _is_time(head := file.read_sets(index, header_only=True)):
                records.append((file.read_sets(index), units))
            elif kind == FUNCTION:
                others.append(head["id1"])
        if not records:
            held = "spectra or frequency responses" if others else "only geometry or results"
            raise InputError(
                f"{path} is a universal file (UFF) that holds {held}, and no record against time. "
                "Export the time histories, as dataset 58."
            )
        notes = left_out(others, "not against time") + [
            f"{each['id1']!r} has {len(each['data']):,} of its {each['num_pts']:,} samples."
            for each, _ in records[:8]
            if len(each["data"]) < each["num_pts"]
        ]
        return tabled(path, _channels(records), notes)


def _is_time(head: Dataset) -> bool:
    general = head["func_type"] == _GENERAL and head["abscissa_spec_data_type"] == _TIME
    return bool(head["func_type"] == _TIME_RESPONSE or general) and head["ord_data_type"] < 5


def _channels(records: list[tuple[Dataset, Dataset | None]]) -> Iterator[Channel]:
    uneven: dict[bytes, Channel] = {}  # the times of records that list their own
    for (each, units), name in zip(records, _names([each for each, _ in records]), strict=True):
        heading, size = _heading(each, units, name)
        values, times = (each[key][: each["num_pts"] or None] for key in ("data", "x"))
        tick = find_unit(each["abscissa_axis_units_lab"])
        second = float(tick.size) if tick and tick.quantity == "time" else 1.0
        if each["abscissa_spacing"]:
            yield Channel(
                heading, values * size, each["abscissa_inc"] * second, each["abscissa_min"]
            )
        else:
            clock = Channel(Heading("time", "time", "s"), times * second, start=len(uneven))
            clock = uneven.setdefault(np.asarray(times).tobytes(), clock)
            yield Channel(heading, values * size, start=clock.start)
    yield from uneven.values()


def _names(records: list[Dataset]) -> list[str]:
    """From the first field that tells the records apart. A number would be taken for a place."""
    for key in ("id1", "rsp_ent_name", "ordinate_axis_lab"):
        names = [str(each[key]).strip() for each in records]
        if len({*names} - {"", "NONE"}) == len(names) and not any(map(str.isdecimal, names)):
            return names
    return [""] * len(records)


def _heading(record: Dataset, units: Dataset | None, name: str) -> tuple[Heading, float]:
    """With what the values must be multiplied by, to be in its unit."""
    heading, label = parse_heading(name), record["ordinate_axis_units_lab"].strip()
    if label.upper() not in ("", "NONE"):
        heading = heading._replace(unit=label)
    if record["ordinate_spec_data_type"] not in _KINDS:
        return heading, 1.0
    quantity, letter = _KINDS[record["ordinate_spec_data_type"]]
    if axis := {1: "x", 2: "y", 3: "z"}.get(record["rsp_dir"]):
        heading = heading._replace(aliases=(letter + axis,))
    size = 1 / units["force" if quantity == "force" else "length"] if units else 1.0
    if heading.unit is None:
        return heading._replace(unit=SI[quantity]), size
    stated = find_unit(heading.unit, quantity)
    if units and stated and not math.isclose(stated.size, size, rel_tol=1e-3):
        heading = heading._replace(unit=f"{heading.unit} or {size:g} {SI[quantity]}")
    return heading, 1.0
