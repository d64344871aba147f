"""ROS 1 and ROS 2 bags. Each topic is a table, with a column for each number in its messages.

Only the standard messages are read, by the library's own definitions. It would compile a bag's
definitions into Python and run them.
"""

import io
import os
from array import array
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader
from rosbags.typesys import Stores, get_typestore

from hapticd.base.errors import InputError
from hapticd.tables.block import Block
from hapticd.tables.channels import Channel, check_size, guarded, left_out, tabled
from hapticd.tables.headings import Heading, normalise
from hapticd.tables.ros import field_heading

MAX_MESSAGES = 5_000_000
LONGEST_ARRAY = 64  # in a message; a longer one is a scan or a picture

_READERS: dict[str, Any] = {
    "ros1": rosbag1.Reader,
    "folder": rosbag2.Reader,
    "mcap": McapReader,
    "sqlite": Sqlite3Reader,
}
_SENSORS = ("Imu", "JointState", "Joy", "Range", "Temperature", "FluidPressure", "MagneticField")
_SIGNALS = (
    "geometry_msgs/",
    "std_msgs/",
    "nav_msgs/msg/Odometry",
    *(f"sensor_msgs/msg/{name}" for name in _SENSORS),
)


class _Bounded(io.BufferedReader):
    """The library asks for as many bytes as a damaged record claims, which sets them aside."""

    def read(self, size: int | None = -1) -> bytes:
        return super().read(size and min(size, os.fstat(self.fileno()).st_size))


class _BagPath(type(Path())):  # type: ignore[misc]
    def open(self, mode: str = "r", *more: Any, **named: Any) -> Any:
        return _Bounded(io.FileIO(self)) if mode == "rb" else super().open(mode, *more, **named)


@dataclass
class _Topic:
    names: list[str]  # of the numbers in its first message
    values: "array[float]" = field(default_factory=lambda: array("d"))  # row by row
    times: "array[int]" = field(default_factory=lambda: array("q"))  # ns: received, then stamped

    def channels(self, name: str) -> Iterator[Channel]:
        received, stamped = np.reshape(self.times, (-1, 2)).T
        own = (np.diff(stamped) > 0).all()  # Many drivers leave the stamp at zero.
        times = stamped if own else received
        clock = Heading("time, as stamped" if own else "time, as received", "time", "s")
        for text, values in zip(
            self.names, np.reshape(self.values, (len(times), -1)).T, strict=True
        ):
            yield Channel(field_heading(Heading(text, normalise(text), None)), values, group=name)
        yield Channel(clock, (times - times[0]) / 1e9, group=name)


def read_bag(path: Path, storage: str, part: str | None) -> list[Block]:
    """Every topic of signals or, if `part` names one, only that."""
    store = get_typestore(Stores.ROS1_NOETIC if storage == "ros1" else Stores.LATEST)
    decode = store.deserialize_ros1 if storage == "ros1" else store.deserialize_cdr
    topics: dict[str, _Topic] = {}
    with guarded(path, "an SQLite file" if storage == "sqlite" else "a ROS bag"):
        (bag := _READERS[storage](_BagPath(path))).open()
        with closing(bag):
            known = [c for c in bag.connections if c.msgtype in store.types]
            known = [c for c in known if c.msgtype.startswith(_SIGNALS)]
            names = {c.topic for c in bag.connections}
            chosen = [c for c in known if part in (c.topic, c.topic.lstrip("/"))] or known
            if sum(c.msgcount for c in chosen) > MAX_MESSAGES:
                raise InputError(
                    f"{path}: more than the limit of {MAX_MESSAGES:,} messages. Choose one topic, "
                    "or filter the bag."
                )
            count = 0
            for connection, received, data in bag.messages(chosen) if chosen else ():
                message: Any = decode(data, connection.msgtype)
                numbers = dict(_numbers(message, ""))
                if connection.topic not in topics:
                    topics[connection.topic] = _Topic(list(numbers))
                topic = topics[connection.topic]
                topic.values.extend([numbers.get(name, np.nan) for name in topic.names])
                stamp = message.header.stamp if hasattr(message, "header") else None
                topic.times.extend([received, stamp.sec * 10**9 + stamp.nanosec if stamp else 0])
                check_size(path, count := count + len(topic.names))
        topics = {name: topic for name, topic in sorted(topics.items()) if topic.names}
        others = sorted(names - (topics.keys() if chosen is known else names))
        channels = [each for name, topic in topics.items() for each in topic.channels(name)]
    return tabled(path, channels, left_out(others, "topics with no standard message of numbers"))


def _numbers(value: Any, name: str) -> Iterator[tuple[str, float]]:
    if isinstance(value, int | float):
        yield name, value
    elif isinstance(value, np.ndarray):
        if value.size <= LONGEST_ARRAY and not name.endswith("covariance"):
            yield from ((f"{name}{at}", each) for at, each in enumerate(value.tolist()))
    elif hasattr(value, "__msgtype__"):
        for key, each in vars(value).items():
            if key.islower() and key not in ("header", "layout", "__msgtype__"):
                yield from _numbers(each, f"{name}.{key}" if name else key)
