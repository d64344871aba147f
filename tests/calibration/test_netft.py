"""An ATI Net F/T, against an emulator: its stream, its commands, and an identification."""

import json
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import hapticd
from hapticd import DeviceError
from hapticd.cli import main
from hapticd.loadcell import NetFT, listening, load_cell, netft
from hapticd_calibration.cli import loadcell as commands
from tests.calibration.netft_emulator import NetFTEmulator
from tests.calibration.test_device import first_modes
from tests.processes import UNDER_WINE


@pytest.fixture
def box():
    with NetFTEmulator() as emulator:
        yield emulator
        assert emulator.stops() and set(emulator.commands) <= {0, 2}


def test_forces_come_back_in_newtons_at_their_times_through_a_bad_network():
    begin, held = np.inf, []

    def force(t):
        return np.multiply((1, -2, 0.5), np.sin(2 * np.pi * 5 * t) * (t > begin))

    def network(index, packet):
        if index % 200 in (50, 120):  # one is lost, and one is overtaken
            held[:] = [packet]
            return []
        return [packet, *held] if index % 200 == 123 else [packet]

    with NetFTEmulator(force, rate=1003.0, unit="lbf", first=2**32 - 500) as box:
        box.network, box.status = network, lambda t: 0x80010000  # a threshold is no fault
        with listening(NetFT(**box.settings)) as records:
            records.tare(0.1)
            begin = time.perf_counter()
            times = begin + 0.05 + np.arange(1200) / 2000
            found, readings = records.aligned(times), records.around(times[0], times[-1])
        assert box.stops()
    assert not found.spoiled and found.rate == pytest.approx(1003, abs=2)
    assert np.abs(found.force - [force(t) for t in times]).max() < 0.08
    for count in readings.lost, readings.reordered:
        assert count == pytest.approx(len(readings.slots) / 200, abs=1.5)


def test_records_that_are_held_up_are_waited_for():
    begin, queue = np.inf, []

    def network(index, packet):
        """For 0.4 s it delivers one record for each three, and then catches up."""
        queue.append(packet)
        count = int(index % 3 == 0) if begin < time.perf_counter() < begin + 0.4 else len(queue)
        return [queue.pop(0) for _ in range(count)]

    with NetFTEmulator(lambda t: (max(t - begin, 0), 0, 0)) as box:
        box.network = network
        with listening(NetFT(**box.settings)) as records:
            records.tare(0.1)
            time.sleep(0.5)
            begin = time.perf_counter()
            found = records.aligned(begin + np.arange(200) / 1000)
    assert found.force[:, 0] == pytest.approx(np.arange(200) / 1000, abs=0.02)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"status": lambda t: 0x80020000}, "saturated"),
        ({"status": lambda t: 0x80400000}, "fault status 0x80400000"),
        ({"network": lambda index, packet: [packet] * (index < 30)}, "sent nothing for"),
        ({"network": lambda index, packet: []}, "sent nothing for"),
        ({"network": lambda index, packet: [packet[:20]]}, "20 bytes"),
        ({"force": lambda t: (0, 0, 3 * (t % 1000))}, "could not be zeroed"),
        ({"answer": 302}, "the answer was 302"),
        ({"page": "<html>"}, "could not be read"),
        ({"page": "<netft><cfgcpf>0</cfgcpf><scfgfu>N</scfgfu></netft>"}, "'0' counts"),
        ({"page": "<netft><cfgcpf>9</cfgcpf><scfgfu>V</scfgfu></netft>"}, "one 'V'"),
    ],
)
def test_a_sensor_that_cannot_be_trusted_is_refused_and_stopped(box, monkeypatch, change, words):
    monkeypatch.setattr(netft, "SILENCE", 0.3 if "nothing" in words else 2.0)
    vars(box).update(change)
    with pytest.raises(DeviceError, match=words), listening(NetFT(**box.settings)) as records:
        records.tare(0.1)


def test_heavy_loss_and_saturation_spoil_a_run(box):
    with listening(NetFT(**box.settings)) as records:
        box.network = lambda index, packet: [packet] * (index % 10 > 0)
        box.status = lambda t: 0x80020000
        lost, saturated = records.aligned(time.perf_counter() + np.arange(200) / 1000).spoiled
    assert "too much to bridge" in lost and "saturated" in saturated


def test_calibrate_checks_a_weight_and_read_shows_the_force(box, monkeypatch):
    def obey(step):
        box.force = lambda t: (0, 0, -0.2 * 9.80665 * ("weight" in step))
        time.sleep(0.05)

    def run(words):
        return CliRunner().invoke(main, f"sysid loadcell {words}")

    monkeypatch.setattr(commands, "_ask", obey)
    at = "--port netft://{address}:{rdt_port} --http-port {http_port}".format(**box.settings)
    calibrate = f"calibrate nano {at} --seconds 0.1"
    assert "--baud is not for a Net F/T" in run(f"{calibrate} --baud 9600").stderr
    assert "--up is not for a serial" in run("calibrate beam --port none --up z").stderr
    assert "netft://ADDRESS" in run("calibrate nano --port netft://").stderr
    assert "-20.0% off" in run(f"{calibrate} --mass 0.25").stderr
    assert run(f"{calibrate} --mass 0.2 --up -z").exit_code == 0
    assert load_cell("nano").up == "-z"
    found = json.loads(run("read nano --seconds 0.2 --json").stdout)
    assert found["forces"] == pytest.approx([0, 0, -1.9613], abs=0.005)


def test_the_frozen_file_loads(home):
    (home / "loadcells").mkdir(parents=True)
    frozen = Path(__file__).parents[1] / "frozen" / "loadcell-1-netft.toml"
    shutil.copy(frozen, home / "loadcells" / "old.toml")
    assert load_cell("old").save("new").read_text() == frozen.read_text()


@pytest.mark.skipif(UNDER_WINE, reason="beside a spinning loop, Wine takes 3 ms to send a packet")
def test_real_time_an_identification_finds_the_axis_on_the_sensor(box):
    NetFT(**box.settings).save("nano")
    with hapticd.open("sim", rate=2000) as device:
        loop, rows = device.station.servo.loop, device.station.servo.port.samples.rows

        def force(at):
            recent = rows.take(np.arange(loop.ticks - 200, loop.ticks), mode="wrap")
            clock = recent["time"] - loop.time + loop.pace.began * 1e-9
            return np.multiply((0.6, 0, -0.8), np.interp(at - 0.002, clock, recent["load"]))

        box.force, signal = force, {"points": 2048, "band": (0, 200)}
        found = device.perform("response", fast=False, axes="y", output="nano", signal=signal)
    assert first_modes(found) == pytest.approx([400], rel=0.05)
    assert found.analyses[0].static_gain == pytest.approx(1, abs=0.15)
    assert "(0.60, 0.00, -0.80)" in found.records()[0].notes[-1]
