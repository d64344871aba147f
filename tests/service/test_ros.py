"""The ROS 2 bridge, against a peer whose bytes are rosbags' and whose policies are ROS 2's."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

pytest.importorskip("cyclonedds", reason="cyclonedds has no wheel for this Python")

from cyclonedds.domain import DomainParticipant
from cyclonedds.idl import IdlStruct
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from hapticd.bridges.ros import messages, network
from hapticd.cli import main
from hapticd.excavator import Bucket, Machine
from tests.rigs import until
from tests.service import digs
from tests.service.digs import HEADING, POSES, SITE, STICKS

ROS = get_typestore(Stores.ROS2_JAZZY)
for _name, _fields in (
    ("OperatingState", "string state\nbool is_homed\nbool is_busy"),
    ("StringStamped", "string string"),
):
    ROS.register(get_types_from_msg(f"std_msgs/Header header\n{_fields}", f"crtk_msgs/msg/{_name}"))
WRENCH, JOINTS = "geometry_msgs/msg/WrenchStamped", "sensor_msgs/msg/JointState"
POSE, JOY = "geometry_msgs/msg/PoseStamped", "sensor_msgs/msg/Joy"


def made(kind, *values):
    return ROS.types[kind if "/" in kind else f"geometry_msgs/msg/{kind}"](*values)


def stamp(seconds=0.0):
    when = made("builtin_interfaces/msg/Time", *divmod(round(seconds * 1e9), 10**9))
    return made("std_msgs/msg/Header", when, "")


def wrench(force, torque=(0, 0, 0)):
    return made(WRENCH, stamp(), made("Wrench", made("Vector3", *force), made("Vector3", *torque)))


def joints(name, effort, velocity=(), seconds=0.0):
    arrays = (np.array(each, float) for each in ([], velocity, [effort]))
    return made(JOINTS, stamp(seconds), [name], *arrays)


def xyz(vector):
    return vector.x, vector.y, vector.z


class Peer:
    """Like a node with the default profile, it is reliable and keeps ten messages."""

    def __init__(self, domain):
        self.number = domain
        self._domain = network.join(domain, False, ())
        self._participant, self._types = DomainParticipant(domain), {}
        self.namespace = ""

    def _endpoint(self, topic, kind, latched):
        package, _, name = kind.split("/")
        if kind not in self._types:

            @dataclass
            class Raw(IdlStruct):
                data: bytes

                def serialize(self, **_):
                    return self.data

                @classmethod
                def deserialize(cls, data):
                    return SimpleNamespace(message=ROS.deserialize_cdr(data, kind))

            Raw.__idl__ = messages.message_type(name).__idl__  # Cyclone wants a type to announce
            self._types[kind] = Raw
        durability = Policy.Durability.TransientLocal if latched else Policy.Durability.Volatile
        qos = Qos(Policy.Reliability.Reliable(10**9), Policy.History.KeepLast(10), durability)
        named = Topic(self._participant, f"rt{self.namespace}/{topic}", self._types[kind])
        assert named.typename == f"{package}::msg::dds_::{name}_"
        return self._participant, named, qos

    def publisher(self, topic, kind, latched=False):
        writer = DataWriter(*self._endpoint(topic, kind, latched))
        until(writer.get_matched_subscriptions)
        return lambda message: writer.write(
            self._types[kind](
                message if isinstance(message, bytes) else bytes(ROS.serialize_cdr(message, kind))
            )
        )

    def subscriber(self, topic, kind, latched=False):
        """A function that waits for a message of which something is true."""
        reader = DataReader(*self._endpoint(topic, kind, latched))
        until(reader.get_matched_publications)

        def wait(wanted=lambda _: True, meanwhile=lambda: None):
            def found():
                meanwhile()
                taken = (each.message for each in reader.take(10) if hasattr(each, "message"))
                return next(filter(wanted, taken), None)

            return until(found)

        return wait


@pytest.fixture(scope="module")
def peer():
    """In a domain none of whose ports is in use, so that discovery reaches no other program."""
    for domain in secrets.SystemRandom().sample(range(215, 232), 17):
        with suppress(OSError):
            with ExitStack() as held:
                for port in range(7400 + 250 * domain, 7480 + 250 * domain):
                    held.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(
                        ("127.0.0.1", port)
                    )
            return Peer(domain)
    pytest.fail("every domain is in use")


@pytest.fixture
def bridge(spawn, peer):
    if sys.platform == "win32":
        pytest.skip("these tests end and freeze the bridge with signals")

    def start(*words):
        peer.namespace = f"/test_{secrets.token_hex(4)}"
        options = f"--domain={peer.number}", f"--namespace={peer.namespace}", "--json"
        process = spawn("-m", "hapticd", "ros", *words, *options, stderr=subprocess.PIPE)
        said = []
        assert any(said.append(line) or "Bridging" in line for line in process.stderr), said
        return process

    return start


def ended(process):
    process.send_signal(signal.SIGINT)
    return json.loads(process.stdout.read())["ignored"]


@pytest.mark.parametrize("name", messages.FIELDS)
def test_each_message_has_the_fields_that_ros_gives_it(name):
    """The hash covers each field's name, type and place."""
    assert messages.type_hash(name.split("/")[1]) == ROS.hash_rihs01(name.replace("/", "/msg/"))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it listens on every interface")
def test_by_default_every_socket_is_held_to_loopback(peer):
    table = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
    everywhere = {f"socket:[{row[9]}]" for row in table if not row[1].startswith("0100007F")}
    devices = []
    for descriptor, identity in network._sockets():
        if identity in everywhere:
            with socket.socket(fileno=os.dup(descriptor)) as opened:
                if opened.getsockname()[1] // 250 == (7410 + 250 * peer.number) // 250:
                    devices.append(opened.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16))
    assert set(devices) == {b"lo\0"}


def test_mistakes_are_refused_before_any_network(monkeypatch):
    def said(*words):
        return CliRunner().invoke(main, ["ros", "stylus", *words]).stderr

    assert "is not ROS's" in said("--namespace=/1st")
    assert "not a host's name" in said('--peer=a"/><b')
    monkeypatch.setitem(sys.modules, "cyclonedds", None)
    assert "The ROS 2 bridge needs the extra `ros`. Run: pip install" in said()


def test_joysticks_loads_and_cues(serve, bridge, peer):
    server = serve(pair=STICKS)
    process = bridge("levers", f"--connect={server.port}", "--hold", "-1", "0", "--hold", "0", "1")
    boom, joy = digs.BoomCue(server), peer.subscriber("joy", JOY)
    assert len(joy(lambda m: np.allclose(m.axes, [1, 0, 0, 1], atol=0.1)).buttons) == 64
    commands = peer.subscriber("commands", JOINTS)
    moving = commands(lambda m: np.allclose(m.velocity, [1, -1, 0, 0], atol=0.1))
    assert moving.name == ["swing", "boom", "stick", "bucket"]

    push = peer.publisher("wrench", WRENCH)
    until(lambda: push(wrench((0, 0, 50e3), (0, 60e3, 0))) or boom.load_is(np.tanh([-0.5, -1])))
    load, impact, vibration, stall = (
        peer.publisher(each, JOINTS)
        for each in ("loads", "cues/impact", "cues/vibration", "cues/stall")
    )

    def loading():
        load(joints("boom", 600e3, seconds=time.perf_counter()))

    def cueing():
        vibration(joints("boom", 0.5, [40])), stall(joints("boom", 0.25)), loading()

    until(lambda: loading() or boom.load_is(np.tanh([0, -2])))
    impact(joints("boom", 0.75))
    until(lambda: cueing() or boom.is_(1, 0.75, 40, 0.5, 0.25))
    until(lambda: loading() or boom.is_(1, 0.75, 40, 0, 0))
    until(lambda: loading() or boom.newest()["force"][1] < -0.06)
    load(joints("boom", np.nan)), load(joints("elbow", 1))
    load(bytes(ROS.serialize_cdr(joints("boom", 1), JOINTS)).replace(b"boom", b"\xffoom"))
    vibration(joints("boom", 50, [250]))
    paused = joints("boom", 600e3, seconds=1.0)
    until(lambda: load(paused) or boom.newest()["force"][1] > -0.02)
    peer.subscriber("state", "std_msgs/msg/String", latched=True)(lambda m: m.data == "paused")
    assert {each for each in ended(process) if "second publisher" not in each} == {
        "loads: needs a finite value for each name",
        "loads: a name other than swing, boom, stick, bucket",
        "loads: malformed",
        "cues/vibration: its strength beyond 0 to 1",
        "cues/vibration: its frequency beyond 1 to 90 Hz",
    }
    commands(lambda m: not m.velocity.any())


def test_the_soil_answers_each_pose(bridge, peer, monkeypatch):
    monkeypatch.setattr(
        digs, "BUCKET", Machine.load("20t").bucket.model_dump(include={*Bucket.model_fields})
    )
    worksite, contacts = digs.dug()
    process = bridge("soil", f"--site={json.dumps(SITE)}")
    on_edge, on_pin = (peer.subscriber(f"soil/{each}", WRENCH) for each in ("wrench", "cab_wrench"))
    ground = peer.subscriber("soil/ground", "sensor_msgs/msg/PointCloud2", latched=True)
    load, move = (
        peer.subscriber("soil/load", "std_msgs/msg/Float64"),
        peer.publisher("soil/pose", POSE),
    )
    for number, ((tip, pitch), met) in enumerate(zip(POSES, contacts, strict=True)):
        turn = Rotation.from_euler("ZY", [HEADING, -pitch], degrees=True).as_quat()
        pose = made("Pose", made("Point", *tip), made("Quaternion", *turn))
        move(last := made(POSE, stamp(7 + number / 4), pose))
        edge, pin, cab = on_edge(), on_pin().wrench, np.array([digs.OUT, digs.LEFT, digs.UP])
        assert edge.header.stamp == last.header.stamp and load().data == pytest.approx(met.load)
        got = [xyz(edge.wrench.force), xyz(edge.wrench.torque), xyz(pin.force), xyz(pin.torque)]
        assert np.allclose(
            got, [met.force, met.moment, cab @ met.force, cab @ met.pin_moment], atol=1
        )
    move(last)
    expected = digs.points(worksite)
    cloud = ground(lambda m: np.allclose(m.data.view("<f4").reshape(-1, 3), expected, atol=1e-5))
    assert (cloud.height, cloud.width, cloud.point_step, cloud.row_step) == (48, 48, 12, 576)
    assert [(each.name, each.offset, each.datatype) for each in cloud.fields] == [
        (name, 4 * place, cloud.fields[0].FLOAT32) for place, name in enumerate("xyz")
    ]
    for seconds in (0, 0.01, 60, 0, 0):  # a restart, a long pause, and no stamps
        move(again := made(POSE, stamp(seconds), pose))
        assert on_edge().header.stamp == again.header.stamp
    assert ended(process) == {"soil/pose: its stamp stands still": 1}


@pytest.fixture
def stylus(server, bridge, peer):
    def start(*options):
        process = bridge("stylus", f"--connect={server.port}", "--hz=200", *options)
        order = peer.publisher("state_command", "crtk_msgs/msg/StringStamped", latched=True)
        state = peer.subscriber("operating_state", "crtk_msgs/msg/OperatingState", latched=True)
        state(lambda m: m.state == "DISABLED" and m.is_homed)

        def become(word, wanted):
            order(made("crtk_msgs/msg/StringStamped", stamp(), word))
            state(lambda m: m.state == wanted)

        return process, become, peer.publisher("servo_cf", WRENCH)

    return start


def test_a_stylus_gives_no_force_unless_that_is_allowed(server, stylus, peer):
    process, become, push = stylus()
    become("enable", "DISABLED")
    device, measured_cp = server.hub.device, peer.subscriber("measured_cp", POSE)
    pose = measured_cp(
        lambda m: np.allclose(xyz(m.pose.position), device.status().position, atol=1e-3),
        lambda: push(wrench((1, 0, 0))),
    ).pose
    assert np.hypot(np.linalg.norm(xyz(pose.orientation)), pose.orientation.w) == pytest.approx(1)
    assert peer.subscriber("button1", JOY, latched=True)().buttons.tolist() == [0]
    assert device.status().run.ticks == 0
    assert "state_command: enable, without --allow-force" in ended(process)


def test_a_force_is_limited_expires_in_the_loop_and_cannot_undo_a_stop(server, stylus, peer):
    process, become, push = stylus("--allow-force", "--limit=peak_force=1")
    device, wanted = server.hub.device, (0.3, -0.2, 0.5)

    def pushed(force, expected):
        until(
            lambda: push(wrench(force)) or np.allclose(device.status().force, expected, atol=0.02)
        )

    become("enable", "ENABLED")
    pushed(wanted, wanted)
    peer.subscriber("measured_cf", WRENCH)(
        lambda m: np.allclose(xyz(m.wrench.force), wanted, atol=0.02), lambda: push(wrench(wanted))
    )
    until(lambda: not any(device.status().force))
    until(lambda: push(wrench((0, 0, 50))) or device.status().run.clipped_by["peak"] > 0)
    pushed((0, 0, 50), (0, 0, 1))
    pushed((np.nan, 0, 0), (0, 0, 0))
    become("pause", "PAUSED")
    pushed(wanted, (0, 0, 0))
    become("resume", "ENABLED")
    pushed(wanted, wanted)

    rows = device.telemetry()
    process.send_signal(signal.SIGSTOP)
    until(lambda: not any(device.status().force))
    process.send_signal(signal.SIGCONT)
    assert rows.read()["force"].any(axis=1).sum() < 120  # ticks, and so sooner than the lease ends
    pushed(wanted, wanted)

    device.stop()
    assert process.wait(30) == 1 and "stopped from outside ROS" in process.stderr.read()
    assert device.status().state != "running"
