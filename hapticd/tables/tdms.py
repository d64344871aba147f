"""LabVIEW's TDMS files, with each channel's scaling, unit and timing."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsFile
from nptdms.scaling import get_scaling

from hapticd.tables.block import Block
from hapticd.tables.channels import Channel, check_size, content, guarded, left_out, tabled
from hapticd.tables.headings import parse_heading
from hapticd.tables.units import find_unit

MAX_SCALES = 100  # applied in turn to one channel


def read_tdms(path: Path) -> list[Block]:
    with guarded(path, "a TDMS file"):
        data = content(path)  # Given a path, the library would trust an index file beside it.
        outline = TdmsFile.read_metadata(io.BytesIO(data))
        check_size(path, sum(map(len, _channels(outline))))
        if max(map(_scales, (outline, *outline.groups(), *_channels(outline)))) > MAX_SCALES:
            raise ValueError(f"a channel has over {MAX_SCALES} scales")
        file = TdmsFile.read(io.BytesIO(data))
        filled = [each for each in _channels(file) if len(each)]
        found = [_channel(each) for each in filled if each.dtype.kind in "biufM"]
        others = [each.name for each in filled if each.dtype.kind not in "biufM"]
        cut = file.file_status.incomplete_final_segment
    notes = ["The file is cut short, and is read as far as it goes."] * cut
    return tabled(path, found, notes + left_out(others, "not real numbers"))


def _channels(file: Any) -> list[Any]:
    return [channel for group in file.groups() for channel in group.channels()]


def _scales(owner: Any) -> int:
    """How many scales are still to be applied to the stored values."""
    said = owner.properties
    named = [int(key[1]) + 1 for key in map(re.compile(r"NI_Scale\[(\d+)").match, said) if key]
    count = max([int(said.get("NI_Number_Of_Scales", 0)), *named])
    return 0 if said.get("NI_Scaling_Status") == "scaled" else count


def _channel(channel: Any) -> Channel:
    heading, values, said = parse_heading(channel.name), channel[:], channel.properties
    if values.dtype.kind == "M":
        values = (values - values[0]) / np.timedelta64(1, "s")
        heading = heading._replace(unit="s", aliases=("time",))
    elif _scales(channel) and get_scaling(said, {}, {}) is None:  # a scale of an unknown kind
        heading = heading._replace(unit="unscaled counts")
    elif unit := str(said.get("unit_string") or said.get("NI_UnitDescription") or "").strip():
        heading = heading._replace(unit=unit)
    # LabVIEW gives a step of 1 to what has no timing, and a spectrum's is in hertz.
    step, along = float(said.get("wf_increment", 1)), find_unit(said.get("wf_xunit_string") or "s")
    timed = along and along.quantity == "time" and not step == along.size == 1
    return Channel(
        heading,
        np.asarray(values, np.float64),
        along.to_si(step) if along and timed else None,
        float(said.get("wf_start_offset", 0)),
        channel.group_name,
    )
