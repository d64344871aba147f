"""The lease, and processes that die. `hapticd bench service` measures how quickly."""

import os
import sys
import threading
import time

import numpy as np
import pytest

import hapticd
from hapticd.runtime.recording.export import export
from hapticd.runtime.recording.format import Recording
from hapticd.runtime.station import Station
from hapticd.service.protocol import Code
from hapticd.textures import tasks as task
from tests.processes import python_of
from tests.rigs import Bench, Hardware, push, size, until

PUSHER = """
import sys, hapticd
push = hapticd.Scene(effects=[hapticd.effects.ConstantForce(force=(0, 0, 1))])
hapticd.connect(port=int(sys.argv[1]), lease=float(sys.argv[2])).render(push)
"""


def test_one_controls_others_watch_and_anyone_stops(server, raw):
    first, second = raw(server.port), raw(server.port)
    assert first.call("start")["error"]["code"] == Code.NOT_IN_CONTROL
    first.call("hello", name="experiment", token=first.token)
    first.call("acquire", seconds=10)
    first.call("start")
    for method in ("acquire", "start", "reset", "limit"):
        assert "'experiment' is in control" in second.call(method)["error"]["message"]
    assert second.call("status")["result"]["state"] == "running"
    assert "tick" in second.call("stop", nonsense=True)["result"]
    until(lambda: first.call("status")["result"]["state"] == "idle")
    first.call("release")
    assert second.call("acquire")["result"] == {}


@pytest.mark.parametrize(("ending", "lease"), [("kill", 10), ("suspend", 1)])
def test_a_lost_controller_is_a_fade_to_zero(serve, spawn, ending, lease):
    driver = Hardware()
    server = serve(device=hapticd.Device(driver, wait="sleep"))
    pusher = spawn("-c", PUSHER, server.port, lease)
    until(lambda: driver.motor[0, 2] == 1)
    telemetry = server.hub.device.telemetry()
    getattr(python_of(pusher), ending)()
    until(lambda: server.hub.device.status().state == "idle" and not server.hub.lease.holder, 8)
    rows = telemetry.read()
    assert not driver.motor.any()
    assert server.hub.device.status().run.ended_by == "lease"
    assert np.all(-np.diff(rows["force"][:, 2]) <= rows["dt"][1:] / 0.02 + 1e-9)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_controller_that_has_died_loses_control_before_its_socket_closes(server, raw, spawn):
    client, process = raw(server.port), spawn("-c", "import time; time.sleep(60)")
    client.call("hello", name="panel", pid=process.pid)
    client.call("acquire", seconds=10)
    time.sleep(0.05)
    assert client.call("status")["result"]["controller"] == "panel"
    process.kill()
    until(lambda: not server.hub.lease.holder, 5)


def test_the_loop_enforces_the_lease_by_itself():
    bench = Bench()
    bench.servo.load({0: push((1, 0, 0))[1]})
    bench.servo.lease(0.5)
    bench.servo.start()
    rows = bench.run(1.0)
    assert 0.45 < rows["time"][size(rows) > 0][-1] < 0.5


def test_losing_control_cancels_a_job(server, raw):
    client = raw(server.port)
    client.call("acquire", seconds=10)
    job = client.call("sample", specimen="acetate", fast=False, conditions={"rate": 1000})
    until(lambda: server.hub.device.status().state == "running")
    assert "is running" in client.call("load", scene="wall")["error"]["message"]
    client.close()
    until(lambda: server.hub.jobs.get(job["result"]["job"])[0].state == "cancelled")
    assert server.hub.device.status().state == "idle"


def test_a_recording_survives_kill_9(service_process, tmp_path):
    process, port = service_process("--rate=2000")
    with hapticd.connect(port=port, lease=5) as client:
        client.record("trial")
        client.load("sandpaper")
        client.start()
        written = until(lambda: (r := client.status().recording).ticks > 3000 and r)
        python_of(process).kill()
        process.wait()
        with pytest.raises(hapticd.DeviceError, match="Lost the service"):
            client.status()
    recording = Recording("trial")
    assert "was not closed" in recording.warnings()[0]
    assert export(recording, tmp_path / "out.csv", False) >= written.ticks
    assert hapticd.replay("trial").identical


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files with prlimit")
def test_a_full_disk_stops_the_recording_and_not_the_loop(service_process):
    import resource

    process, port = service_process("--rate=2000")
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (60_000, 60_000))
    with hapticd.connect(port=port, lease=5) as client:
        events, seen = client.events(), []
        client.load("sandpaper")
        client.start()
        client.record("trial")
        until(
            lambda: seen.extend(events.read()) or "recording_failed" in [e["event"] for e in seen]
        )
        status = client.status()
        assert status.state == "running" and "has stopped" in status.recording.error
    assert hapticd.replay("trial").ticks == status.recording.ticks > 0


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_sigterm_is_a_clean_exit_with_saved_settings(service_process, spawn, tmp_path):
    options = ["--device=sim-touch", "--limit=peak_force=2", "--log-file=log", "--save-config=lab"]
    assert spawn("-m", "hapticd", "serve", *options, cwd=tmp_path).wait() == 0
    process, port = service_process("--config=lab")
    with hapticd.connect(port=port, lease=5) as client:
        assert (client.profile.name, client.status().limits.peak_force) == ("sim-touch", 2)
        client.load("wall")
        client.record("trial")
        client.start()
        until(lambda: client.status().force[2] > 0.1)
        process.terminate()
        assert process.wait(30) == 0
    recording = Recording("trial")
    assert not recording.warnings()
    assert not np.concatenate([*recording.batches()])["force"][-1].any()
    assert "Stopped, with zero force" in (tmp_path / "log").read_text()


def test_the_watchdog_zeroes_a_stalled_loop():
    with hapticd.Device(driver := Hardware(), wait="sleep") as device:
        device.load(hapticd.Scene(effects=[hapticd.effects.ConstantForce(force=(0, 0, 1))]))
        device.start()
        until(lambda: driver.motor[0, 2] == 1)
        try:
            driver.wires.hung.store(1)
            until(lambda: not driver.motor.any())
            assert until(lambda: device.status().fault).cause == "stalled_loop"
            until(lambda: device.status().fault.recording)
        finally:
            driver.wires.hung.store(0)
        time.sleep(0.05)
        assert not driver.motor.any()
        device.reset()
        assert device.status().state == "idle"


def test_a_real_device_has_one_owner():
    with hapticd.Device(Hardware()), pytest.raises(hapticd.DeviceError, match="another program"):
        hapticd.Device(Hardware())
    hapticd.Device(Hardware()).close()


@pytest.fixture
def slow_scenes(server, monkeypatch):
    """Preparing a scene waits until the test lets it go on."""
    entered, proceed, usual = threading.Event(), threading.Event(), Station.judge

    def slowly(*arguments):
        entered.set()
        proceed.wait(30)
        return usual(*arguments)

    monkeypatch.setattr(Station, "judge", slowly)
    yield entered, proceed
    proceed.set()


def test_a_request_in_hand_neither_keeps_the_force_on_nor_reaches_the_next_controller(
    server, raw, slow_scenes
):
    (entered, proceed), first, second = slow_scenes, raw(server.port), raw(server.port)
    first.call("acquire", seconds=10)
    first.call("start")
    first.send({"jsonrpc": "2.0", "id": 1, "method": "load", "params": ["wall"]})
    assert entered.wait(30)
    first.close()
    until(lambda: server.hub.device.status().state == "idle", 8)
    second.call("acquire", seconds=10)
    proceed.set()
    until(lambda: server.hub.clients == 1)
    assert not server.hub.device.scene.objects


def test_a_job_does_not_start_moving_after_a_stop(server, raw, monkeypatch):
    client, usual = raw(server.port), task.run_strokes

    def stopped_first(*arguments, **options):
        raw(server.port).call("stop")
        return usual(*arguments, **options)

    monkeypatch.setattr(task, "run_strokes", stopped_first)
    telemetry = server.hub.device.telemetry()
    client.call("acquire", seconds=10)
    client.call("sample", specimen="acetate", fast=False)
    until(lambda: client.call("job", job=1)["result"]["state"] == "cancelled")
    assert not telemetry.read()["state"].any()


def test_nan_never_means_no_limit(server, raw):
    with hapticd.connect(port=server.port, lease=5) as client:
        client.limit(peak_force=0.2)
        with pytest.raises(hapticd.InputError, match="finite"):
            client.limit(peak_force=float("nan"))
    client = raw(server.port)
    client.call("acquire", seconds=10)
    for method, params in (("limit", {"peak_force": None}), ("start", {"seconds": None})):
        assert client.call(method, **params)["error"]["code"] == Code.BAD_PARAMETERS
    assert server.hub.device.status().limits.peak_force == 0.2


def test_an_allowance_ends_with_the_control_that_gave_it(server):
    with hapticd.connect(port=server.port) as client:
        client.load(hapticd.Scene(objects=[hapticd.Plane(stiffness=4000)]), allow_unsafe=True)
    with (
        hapticd.connect(port=server.port) as client,
        pytest.raises(hapticd.InputError, match="4000"),
    ):
        client.start()
