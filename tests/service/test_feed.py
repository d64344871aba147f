import itertools
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from click.testing import CliRunner

import hapticd
from hapticd import InputError
from hapticd.base.library import SHIPPED
from hapticd.cli import main
from hapticd.feed import Cue
from hapticd.runtime.recording.format import Recording
from hapticd.service.config import Config
from tests.rigs import until

STICKS = ("sim-joystick:left", "sim-joystick:right")
TOKEN = "a token that is long enough"
DIGGING = (0, 1e6, 1e6, 0)  # against boom down and stick in


@pytest.fixture
def pair(serve):
    return serve(pair=STICKS)


@pytest.fixture
def client(pair):
    with hapticd.connect(port=pair.port, lease=5) as connected:
        yield connected


def answered(link, wanted):
    return until(lambda: (reply := link.send_joint_loads(DIGGING)) and wanted(reply) and reply)


def states(server):
    return [device.status().state for device in server.hub.stations]


def test_two_sticks_command_feel_and_replay_to_the_last_bit(pair, client):
    with client.feed("iso") as link:
        client.steer((0, -0.05))
        client.steer((0, 0.05), press=True, device=1)
        reply = answered(link, lambda reply: max(reply.commands[1:3]) < -0.95)
        assert (reply.state, reply.buttons, reply.commands[::3]) == ("running", (0, 1), (0, 0))
        client.record("dig")  # from the middle of a feed
        for _ in range(2):
            answered(link, lambda _: client.status().second.force[1] < -0.07)
            answered(link, lambda _: client.status().force[1] > 0.05)  # each has its own link
            until(lambda: link.newest() is None)
            assert abs(client.status().second.force[1]) < 0.013
        client.stop_recording()
    assert client.status().feed is None
    until(lambda: states(pair) == ["idle"] * 2)
    for name in ("dig", "dig-2"):
        rows = np.concatenate([*Recording(name).batches()])
        assert np.ptp(rows["force"][:, 1]) > 0.04 and hapticd.replay(name).identical
    client.load("wall")
    assert not pair.hub.stations[1].scene.effects


def test_the_feed_needs_control_and_ends_with_it(pair, client, raw):
    with client.feed() as link:
        answered(link, lambda reply: reply.state == "running")
        assert raw(pair.port).call("open_feed")["error"]["code"] == -32002
        client.release()
        assert client.status().feed is None
        until(lambda: states(pair) == ["idle"] * 2 and not link.send_joint_loads(DIGGING))
        assert client.status().second.run.ended_by == "lease"
        link.resume()
        answered(link, lambda reply: reply.state == "running")


def test_stops_resets_and_limits_reach_both_sticks(pair, client):
    client.limit(peak_force=0.05)
    assert client.status().second.limits.peak_force == 0.05
    with client.feed() as link:
        client.emergency_stop()
        assert states(pair) == ["fault"] * 2 and client.status().fault.cause == "emergency_stop"
        answered(link, lambda reply: reply.state == "fault")
        client.reset()
        assert states(pair) == ["idle"] * 2
        client.start()
        assert states(pair) == ["running"] * 2
        client.stop()
        until(lambda: states(pair) == ["idle"] * 2)


@pytest.mark.parametrize("side", ["left", "right"])
def test_unplugging_one_stick_stops_both_and_names_it(pair, client, side):
    with client.feed():
        said = CliRunner().invoke(
            main, ["feed", "unplug", side, f"--connect={pair.port}", "--json"]
        )
        stick = f"sim-joystick:{side}"
        assert json.loads(said.stdout) == {"device": stick}
        until(lambda: states(pair) == ["fault"] * 2)
        fault = client.status().fault
        assert fault.cause == "unplugged" and fault.message.startswith(stick)
        client.reset()
        with pytest.raises(hapticd.FaultError, match=stick):
            client.start()
        assert "running" not in states(pair)


def test_only_a_simulated_joystick_can_be_unplugged(server):
    with hapticd.connect(port=server.port) as client, pytest.raises(InputError, match="stays"):
        client.unplug()


def test_devices_of_one_rate_share_a_thread_and_a_second_spinning_one_keeps_off_its_core():
    def threads():
        return sum(each.name == "hapticd-servo" for each in threading.enumerate())

    before = threads()
    with hapticd.open_together("sim:left", "sim:right", rate=1000, wait="spin") as (left, right):
        assert threads() == before + 1
        with hapticd.open("sim", rate=1000, wait="spin") as other:
            assert other.status().granted == "ordinary priority, any core, memory not locked"
        left.close()
        ticks = right.status().ticks
        until(lambda: right.status().ticks > ticks + 10)
    assert threads() == before


def test_the_benchmark_times_packets():
    result = json.loads(CliRunner().invoke(main, ["bench", "feed", "--seconds=1", "--json"]).stdout)
    assert result["packets"] > 0 and 0 < result["delay_p50"] <= result["delay_p99"]
    assert result["stall_amplitude"] > 0 and result["impact_delay"] > 0


def test_mistakes_are_refused_with_their_cause(client):
    with pytest.raises(hapticd.InputError, match=r"no lever named '\.\./x' in the library"):
        client.feed("../x")
    with pytest.raises(hapticd.InputError, match="no device number 2"):
        client.steer((0, 0), device=2)
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        with pytest.raises(hapticd.DeviceError, match="Choose another port"):
            client.feed(port=taken.getsockname()[1])
    with client.feed() as link:
        for loads in ((1, 2, 3), (1, 2, 3, np.nan), (1, 2, 3, 1e300), None):
            with pytest.raises(hapticd.InputError, match="Give 4 finite numbers"):
                link.send_joint_loads(loads)
        with pytest.raises(hapticd.InputError, match="no frame 'godot'"):
            link.send_wrench((0, 0, 0), (0, 0, 0), "godot")
    with pytest.raises(hapticd.InputError, match="or two"):
        Config(device=["sim"] * 3)
    assert Config.load(str(Config(device=STICKS).save("cab", False))).devices == STICKS


def test_with_a_token_the_link_signs_and_joins(serve):
    port = serve(TOKEN, pair=STICKS).port
    with hapticd.connect(port=port, token=TOKEN, lease=5) as client, client.feed() as link:
        answered(link, lambda reply: reply.state == "running")
        assert client.status().feed.dropped.keys() == {"session"}


EXAMPLE_CS = "unity/Samples~/Console/Example.cs"


def built(source, folder):
    """The command that runs an example."""
    path, program = SHIPPED / "clients" / source, folder / "feed.exe"
    if source == "feed.py":
        return [sys.executable, "-I", "-S", path]
    runtime = (SHIPPED / "clients/unity/Runtime").glob("*.cs")
    compile = {
        "feed.c": ["cc", "-std=c11", "-Wall", "-Wextra", "-Werror", path, "-o", program],
        EXAMPLE_CS: ["mcs", "-warnaserror", path, *runtime, f"-out:{program}"],
    }[source]
    if not shutil.which(compile[0]):
        pytest.skip(f"{compile[0]} is not installed")
    subprocess.run(compile, check=True)
    return [program] if source == "feed.c" else ["mono", program]


@pytest.mark.parametrize(
    ("source", "token"), [("feed.py", TOKEN), ("feed.c", None), (EXAMPLE_CS, TOKEN)]
)
def test_an_example_client_lowers_the_boom_and_feels_the_soil(serve, tmp_path, source, token):
    command, server = built(source, tmp_path), serve(token, pair=STICKS)
    with hapticd.connect(port=server.port, token=token, lease=5) as client, client.feed() as link:
        client.steer((0, 0.05), device=1)
        telemetry, settings = server.hub.device.telemetry(1), {"HAPTICD_TOKEN": token or ""}
        said = subprocess.check_output(
            [*command, str(link.port), "0.8"], text=True, env=os.environ | settings
        )
        status = client.status()
        assert (status.fault, status.second.fault) == (None, None)
        assert status.feed.dropped.keys() <= {"session"}
    replies, boom, depth = map(float, re.findall(r"-?[\d.]+", said))
    assert replies > 40 and boom < -0.9 and depth > 0.3
    assert telemetry.read()["force"][:, 1].min() < -0.03


def test_listen_starts_its_own_service_and_shows_the_counts(spawn):
    options = "--port=0", "--seconds=0.6", "--record=heard", "--json"
    process = spawn("-m", "hapticd", "feed", "listen", *options, stderr=subprocess.PIPE)
    port = next(int(line.split()[-1]) for line in process.stderr if line.startswith("Listening"))
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"hello", ("127.0.0.1", port))
        assert json.loads(process.stdout.read())["dropped"] == {"magic": 1}
    assert process.wait() == 0 and not Recording("heard-2").warnings()


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_listen_waits_for_a_restarted_service_and_resumes_only_when_told(
    spawn, service_process, ending
):
    devices = "--device=sim-joystick", "--wait=sleep"
    service, port = service_process(*devices)
    words = "feed", "listen", f"--connect={port}", "--port=0", "--record=dig", "--seconds=100"
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    listen = spawn("-m", "hapticd", *words, "--limit=peak_force=0.05", **pipes)

    def said(start):
        for line in listen.stderr:
            print(line, end="")
            if line.startswith(start):
                return line
        pytest.fail(f"It never said {start!r}")

    listening = said("Listening")
    getattr(service, ending)()
    said("Lost the service")
    print("resume", file=listen.stdin, flush=True)  # too early to count
    service.wait()
    service_process(*devices, f"--port={port}")
    assert "force stays off" in said("The service is back")
    print("do not resume", file=listen.stdin, flush=True)
    with hapticd.connect(port=port) as client:
        time.sleep(0.6)
        status = client.status()
        assert (status.state, status.feed, status.controller) == ("idle", None, None)
        print("resume", file=listen.stdin, flush=True)
        assert "dig-resumed-1" in said("Recording")
        assert said("Listening") == listening
        assert (client.status().state, client.status().limits.peak_force) == ("running", 0.05)
        client.stop()  # which is no restart
        assert listen.wait() and "stopped the force" in listen.stderr.read()


def test_cues_are_felt_counted_exported_and_replayed_to_the_last_bit(client, tmp_path):
    count = itertools.count(2**32 - 20)

    def send(link, seconds, **cue):
        for _ in range(round(seconds / 0.01)):
            link.send_wrench((0, 0, 0), (0, 0, 0), cues=[Cue(next(count) // 9, 1, **cue)] * 4)
            time.sleep(0.01)

    with client.feed() as link:
        send(link, 0.3, frequency=11, vibration=1)
        client.record("cued")  # from the middle of a cycle
        send(link, 0.2, frequency=11, vibration=1)
        assert client.status().feed.clipped == 0
        send(link, 0.2, stall=1.5)
        client.stop_recording()
        assert client.status().feed.clipped > 0
        for cues in ([Cue()] * 3, [Cue(0.5)] * 4, [Cue(stall=np.nan)] * 4, [None] * 4):
            with pytest.raises(InputError, match="a Cue for each of the 4 joints"):
                link.send_joint_loads(DIGGING, cues=cues)
    assert hapticd.replay("cued").identical
    CliRunner().invoke(main, ["export", "cued", f"--out={tmp_path / 'cued.csv'}"])
    table = np.genfromtxt(tmp_path / "cued.csv", delimiter=",", names=True)
    assert np.ptp(table["fx"]) > 0.4 * client.status().limits.peak_force
    assert np.ptp(table["feed_impacts_y"]) >= 2
    assert table["feed_stall_x"].max() == 1 and table["feed_frequency_y"].max() == 11


def test_a_table_is_replayed_in_its_frame(pair, tmp_path):
    (table := tmp_path / "log.csv").write_text("t,fx (kN),fy,fz\n0,10,0,0\n0.3,10,0,0\n")
    telemetry = pair.hub.device.telemetry()
    words = ["feed", "replay", str(table), "--frame=unity", f"--connect={pair.port}"]
    result = CliRunner().invoke(main, words)
    dropped = r"\d+ session\." if pair.hub.admission.feed_key else "none"
    assert re.search(f"Dropped: {dropped}", result.stdout)
    assert telemetry.read()["feed_load"][-1] == pytest.approx([np.tanh(1), 0, 0])  # to the right
