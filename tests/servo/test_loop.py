"""The loop in real time. These check order and accounting, never speed."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import hapticd
from hapticd.native import Atomic, Span, Struct, entry
from hapticd.servo.ring import Ring, claim, publish
from tests.rigs import Bench, Hardware, until

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("wait", "rate"), [("sleep", 1000), ("hybrid", 8000), ("spin", 3333)])
def test_every_period_is_a_tick_or_a_miss(wait, rate):
    with hapticd.open("sim", rate=rate, wait=wait) as device:
        telemetry, began = device.telemetry(), time.monotonic()
        counts = device.render("wall", seconds=0.3)
        elapsed, rows = time.monotonic() - began, telemetry.read()
        assert "priority" in device.status().granted
    assert 0.29 < counts.seconds <= elapsed
    assert counts.ticks + counts.missed == pytest.approx(counts.seconds * rate, abs=1.01)
    assert np.all(np.diff(rows["tick"]) == 1)
    assert np.all(rows["late"] >= 0)
    # Absolute deadlines: each tick lies in its own period of one fixed grid.
    deadlines = rows["time"] - rows["late"] + rows["skipped"] / rate
    assert np.ptp(deadlines - np.cumsum(1 + rows["skipped"]) / rate) < 1e-6


def test_a_slow_reader_is_told_how_many_it_lost():
    bench = Bench()
    bench.servo.advance(100_000)
    rows = bench.reader.read()
    assert len(rows) + bench.reader.dropped == 100_000
    assert list(rows["tick"]) == list(range(bench.reader.dropped, 100_000))


class Pair(Struct):
    first: int
    second: int


class Writer(Struct):
    slots: Span[Pair]
    written: Atomic


@entry(nogil=True)
def flood(writer, count):
    for index in range(count):
        slot = claim(writer.slots, writer.written)
        slot.first = slot.second = index
        publish(writer.written)


def test_a_lapped_reader_never_sees_a_torn_or_misplaced_row():
    writer = Writer()
    ring = Ring(Pair, 1 << 16, writer.written)
    writer.slots = Span.over(ring.rows)
    reader, seen = ring.reader(), 0
    flood(writer, 0)  # compiled now, since the busy reader would starve the compiler
    thread = threading.Thread(target=flood, args=(writer, 100_000_000))
    thread.start()
    while seen + reader.dropped < 100_000_000:
        rows = reader.read()
        expected = seen + reader.dropped + np.arange(len(rows))
        assert np.array_equal(rows["first"], expected) and np.array_equal(rows["second"], expected)
        seen += len(rows)
    thread.join()


def test_an_exception_leaves_zero_force():
    driver = Hardware()
    with pytest.raises(ZeroDivisionError), hapticd.Device(driver) as device:
        device.load(hapticd.Scene(objects=[hapticd.Plane(position=(0, 0, -1e-6))]))
        device.start()
        until(lambda: device.status().run.ticks)
        driver.wires.reading.position = (0, 0, -5e-4)
        until(lambda: driver.motor[0, 2] > 0.9)
        raise ZeroDivisionError
    assert not driver.motor.any()
    with pytest.raises(hapticd.DeviceError, match="closed"):
        device.start()


PRESSING = """
import sys, time, hapticd
from tests.rigs import Hardware, until
driver = Hardware(sys.argv[1])
device = hapticd.Device(driver)  # with no `with`
device.load(hapticd.Scene(objects=[hapticd.Plane(position=(0, 0, -1e-6))]))
device.start()
until(lambda: device.status().run.ticks)
driver.wires.reading.position = (0, 0, -5e-4)
until(lambda: driver.motor[0, 2] > 0.9)
print("pressing", flush=True)
time.sleep(60)
"""


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM"])
def test_a_script_that_is_interrupted_leaves_zero_force(tmp_path, ending):
    motor = tmp_path / "motor"
    with subprocess.Popen(
        [sys.executable, "-c", PRESSING, motor],
        cwd=ROOT,
        stdout=subprocess.PIPE,
    ) as script:
        assert script.stdout.readline() == b"pressing\n"
        assert np.fromfile(motor)[2] > 0.9
        script.send_signal(getattr(signal, ending))
        script.wait(30)
    assert not np.fromfile(motor).any()


# What Windows does: it calls CtrlRoutine on a new thread, and after a close it ends the process.
CONSOLE = """
import ctypes, os, threading
def event(number):
    ctypes.WinDLL("kernel32").CtrlRoutine(number)
    if number == 2:
        os._exit(1)
threading.Timer(0.2, event, [int(sys.argv[2])]).start()
time.sleep(60)
"""


@pytest.mark.skipif(os.name != "nt", reason="sends a Windows console's events")
@pytest.mark.parametrize("event", [0, 1, 2], ids=["Ctrl-C", "Ctrl-Break", "close"])
def test_a_console_event_leaves_zero_force_though_the_script_sleeps(tmp_path, event):
    motor, code = tmp_path / "motor", PRESSING.replace("time.sleep(60)", CONSOLE)
    with subprocess.Popen(
        [sys.executable, "-c", code, motor, str(event)], cwd=ROOT, stdout=subprocess.PIPE
    ) as script:
        try:
            assert script.stdout.readline() == b"pressing\r\n"
            until(lambda: not np.fromfile(motor).any(), 10)
        finally:
            script.kill()


def test_emergency_stop_latches_until_reset():
    with hapticd.open("sim", rate=1000) as device:
        device.load("wall")
        device.start()
        until(lambda: device.status().force[2] > 0.1)
        device.emergency_stop()
        until(lambda: device.status().force == (0, 0, 0))
        assert device.status().fault.cause == "emergency_stop"
        with pytest.raises(hapticd.FaultError):
            device.start()
        device.reset()
        assert device.status().state == "idle"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("phantom", {}, "sim, sim-joystick, sim-touch"),
        ("sim", {"rate": 500}, "1000 to 8000"),
        ("sim", {"rate": float("nan")}, "1000 to 8000"),
        ("sim-touch", {"rate": 8000}, "1000 Hz at most"),
        ("sim", {"wait": "nap"}, "sleep, hybrid or spin"),
        ("sim", {"limits": {"peak_force": 20}}, "only be lowered"),
        ("sim", {"limits": {"peak_force": float("nan")}}, "finite"),
    ],
)
def test_opening_explains_what_it_refuses(name, options, message):
    with pytest.raises(hapticd.HapticError, match=message):
        hapticd.open(name, **options)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_ctrl_z_cuts_the_force_before_it_suspends(tmp_path):
    motor = tmp_path / "motor"
    with subprocess.Popen(
        [sys.executable, "-c", PRESSING, motor], cwd=ROOT, stdout=subprocess.PIPE
    ) as script:
        try:
            assert script.stdout.readline() == b"pressing\n"
            script.send_signal(signal.SIGTSTP)
            assert os.WIFSTOPPED(os.waitpid(script.pid, os.WUNTRACED)[1])
            assert not np.fromfile(motor).any()
        finally:
            script.kill()
