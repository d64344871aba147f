"""Writes columns in the formats that recorders use, each through its library."""

import numpy as np
import pyuff
from nptdms import ChannelObject, TdmsWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

START = 1_700_000_000 * 10**9  # ns
WRENCH = "geometry_msgs/msg/WrenchStamped"


def tdms(path, *channels):
    """Each is a group, a name, values and properties."""
    with TdmsWriter(path) as writer:
        writer.write_segment([ChannelObject(*each) for each in channels])
    return path


def function(name, values, kind=12, unit="NONE", **more):
    """A UFF's dataset 58, at 1 kHz."""
    ends = {f"{end}_{key}": 3 for end in ("rsp", "ref") for key in ("node", "dir")}
    return {
        "type": 58,
        "binary": 0,
        "func_type": 1,
        "id1": name,
        **ends,
        "data": np.asarray(values),
        "x": np.arange(len(values)) / 1000,
        "abscissa_spacing": 1,
        "abscissa_spec_data_type": 17,
        "orddenom_spec_data_type": 0,
        "ordinate_spec_data_type": kind,
        "ordinate_axis_units_lab": unit,
        **more,
    }


def uff(path, *datasets):
    pyuff.UFF(str(path)).write_sets(list(datasets), mode="add")
    return path


def bag(path, storage, topics, stamped=True):
    """Each topic has rows of a force, stamped at 500 Hz and received at 250."""
    first = storage == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if first else Stores.LATEST)
    encode = store.serialize_ros1 if first else store.serialize_cdr

    def make(name, *values):
        return store.types["/msg/".join(name.split("/"))](*values)

    if first:
        writer = rosbag1.Writer(path)
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    with writer:
        remarks = writer.add_connection("/remarks", "std_msgs/msg/String", typestore=store)
        writer.write(remarks, START, encode(make("std_msgs/String", "go"), remarks.msgtype))
        for topic, rows in topics.items():
            connection = writer.add_connection(topic, WRENCH, typestore=store)
            for count, row in enumerate(rows):
                moment = (START + count * 2_000_000) * stamped
                stamp = make("builtin_interfaces/Time", *divmod(moment, 10**9))
                header = make("std_msgs/Header", *[count] * first, stamp, "tool")
                vectors = (make("geometry_msgs/Vector3", *each) for each in (row, (0, 0, 0)))
                wrench = make("geometry_msgs/Wrench", *vectors)
                message = make("geometry_msgs/WrenchStamped", header, wrench)
                writer.write(connection, START + count * 4_000_000, encode(message, WRENCH))
    return path
