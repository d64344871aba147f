"""ROS messages as text: from `rostopic echo -p`, `ros2 topic echo --csv`, PlotJuggler or bagpy."""

import os
import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from hapticd.tables.block import Block, Cells, TimeBase
from hapticd.tables.headings import Heading, parse_heading
from hapticd.tables.text import Line

# A vector's name in the standard messages, and what goes before x, y or z in ours.
_VECTORS = {"force": "f", "torque": "t", "position": "", "linear_acceleration": "a"}
_FIELD = re.compile(rf"(?:.*[./])?({'|'.join(_VECTORS)})[./]([xyz])", re.IGNORECASE | re.ASCII)
_STAMPS = ("time", "%time", "fieldheaderstamp")  # as `rostopic` names them, normalised
_ECHO = re.compile(r"(\d{1,10}),(\d{1,9}),([A-Za-z_/][\w/]*|),[-+\d.,e]+")


def _vector(name: str, parts: str = "xyz") -> list[str]:
    return [f"{name}.{part}" for part in parts]


_MESSAGES = {
    "WrenchStamped": [*_vector("wrench.force"), *_vector("wrench.torque")],
    "PoseStamped": [*_vector("pose.position"), *_vector("pose.orientation", "xyzw")],
    "Imu": [
        name
        for vector in ("orientation", "angular_velocity", "linear_acceleration")
        for name in _vector(vector, "xyzw" if vector == "orientation" else "xyz")
        + _vector(f"{vector}_covariance", "012345678")
    ],
}


def field_heading(heading: Heading) -> Heading:
    """`wrench.force.x` answers to fx too."""
    if field := _FIELD.fullmatch(heading.text):
        return heading._replace(aliases=(_VECTORS[field[1].lower()] + field[2].lower(),))
    return heading


def echoed_message(head: list[Line]) -> str | None:
    """The message whose size fits these lines, if `ros2 topic echo --csv` wrote them."""
    rows = [match for _, text in head[:50] if (match := _ECHO.fullmatch(text))]
    times = [(int(row[1]), int(row[2])) for row in rows]
    if len(rows) < max(len(head[:50]), 2) or len({row[3] for row in rows}) > 1:
        return None
    if times != sorted(times) or max(nanoseconds for _, nanoseconds in times) < 1e6:
        return None
    count = head[0][1].count(",") - 2
    return next((name for name, fields in _MESSAGES.items() if len(fields) == count), None)


def name_echo(block: Block, message: str) -> Block:
    names = ["sec", "nanosec", "frame_id", *_MESSAGES[message]]
    whole, part = block.cells.column(0), block.cells.column(1)
    seconds = whole - whole[0] + (part - part[0]) / 1e9
    return replace(
        block,
        headings=tuple(map(parse_heading, names)),
        time_base=TimeBase(seconds, "the stamps") if np.isfinite(seconds).all() else None,
        notes=(
            f"It has no header, and is laid out as ROS 2 echoes a {message}, so is read as one.",
        ),
    )


def by_topic(block: Block) -> list[Block]:
    """A text table with any ROS fields understood. PlotJuggler's may hold several topics."""
    headings = list(map(field_heading, block.headings))
    if any(heading.name.startswith("field") for heading in headings):
        for index, heading in enumerate(headings):
            if heading.name in _STAMPS and not heading.unit and _in_nanoseconds(block.cells, index):
                headings[index] = heading._replace(name=heading.name.lstrip("%"), unit="ns")
    block = replace(block, headings=tuple(headings))
    mixed = headings and headings[0].text == "__time" and 0 not in block.cells.faults
    return _unmixed(block) if mixed else [block]


def _in_nanoseconds(cells: Cells, index: int) -> bool:
    """Whole, and in steps of 10 µs or more. A table of a magnetic `field` has neither."""
    if index in cells.faults or cells.rows < 2:
        return False
    values = cells.column(index)
    return bool(values[-1] / cells.rows - values[0] / cells.rows > 1e4 and not (values % 1).any())


def _unmixed(block: Block) -> list[Block]:
    """Each row holds one moment, and leaves empty the topics that have no message then."""
    cells, vectors = block.cells, defaultdict(list)
    topics: dict[bytes, list[int]] = defaultdict(list)  # by the rows that they fill
    for index, heading in enumerate(block.headings[1:], 1):
        vectors[re.sub(r"[./][xyzw]$", "", heading.text)].append(index)
    for indices in vectors.values():
        if (filled := np.any([np.isfinite(cells.column(i)) for i in indices], axis=0)).any():
            topics[filled.tobytes()] += indices
    blocks = []
    for filled_bytes, indices in topics.items():
        rows = np.flatnonzero(np.frombuffer(filled_bytes, np.bool_))
        shared = os.path.commonprefix([block.headings[i].text + "/" for i in indices])  # noqa: RUF071
        label = shared.rpartition("/")[0] or block.headings[indices[0]].text
        own = [0, *indices]
        blocks.append(
            replace(
                block,
                headings=tuple(block.headings[i] for i in own),
                cells=Cells.of([cells.column(i)[rows] for i in own], cells.lines()[rows].tolist()),
                label=label,
                aliases=(label.lstrip("/"), label.rpartition("/")[0]),
                concurrent=True,
            )
        )
    return blocks or [block]
