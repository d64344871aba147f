"""Identification on a computer that misses ticks, against the simulated plants' own figures."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from hapticd import DeviceError
from hapticd.cli import main
from hapticd.driver.calibration import Calibration
from hapticd.driver.interface import open_driver
from hapticd.runtime.servo import Servo
from hapticd.servo.tick import tick
from hapticd_calibration.analysis import analyze
from tests.calibration.stalls import stalling
from tests.calibration.test_device import first_modes, measure
from tests.cli.test_commands import answer

CELL = 30650.0  # N/m
SINGLY_AND_IN_BURSTS = pytest.mark.parametrize("burst", [None, 0.005])


def resonances(name):
    """In rad/s, the lowest on each axis of two masses on two springs."""
    arm = open_driver(name).profile.mechanics
    masses = np.array([[arm.motor_mass], [arm.tip_mass]])
    plants = (np.array([[k, -k], [-k, k + CELL]]) / masses for k in arm.link_stiffness)
    return [np.sqrt(np.linalg.eigvals(each).min()) for each in plants]


@pytest.fixture
def stall(monkeypatch):
    return lambda *how: monkeypatch.setattr(Servo, "advance", stalling(*how, seed=71))


@SINGLY_AND_IN_BURSTS
@pytest.mark.parametrize("name", ["sim", "sim-touch"])
def test_with_half_a_percent_missed_the_resonance_holds_and_is_saved(stall, name, burst, tmp_path):
    stall(0.005, burst)
    ran = answer(f"sysid run --device {name} --axes y --out {tmp_path / 'run.npz'}")
    assert 50 < ran["missed"] < 1000 and not ran["spoiled"]
    assert f"missed {ran['missed']}" in " ".join(ran["axes"][0]["notes"])
    saved = Calibration.latest(name).response["y"].modes[0].frequency_hz
    assert 2 * np.pi * saved == pytest.approx(resonances(name)[1], rel=0.02)
    again = answer(f"sysid analyze {tmp_path / 'run.npz'}")
    assert again["modes"][0]["frequency_hz"] == pytest.approx(saved)


@SINGLY_AND_IN_BURSTS
def test_the_measured_times_remove_the_error(stall, burst):
    stall(0.15, burst)
    found = measure("response", axes="y", signal={"points": 8192, "band": (0, 300)})
    true = resonances("sim")[1]
    assert first_modes(found) == pytest.approx([true], rel=0.01)
    untimed = analyze(replace(found.records()[0], ticks=None))
    assert 2 * np.pi * untimed.modes[0].frequency_hz > 1.03 * true


def test_a_second_resonance_that_stalls_shake_loose_is_not_taken_for_the_first(stall):
    stall(0.1)
    found = measure("response", "sim-touch", axes="y")
    assert first_modes(found) == pytest.approx([resonances("sim-touch")[1]], rel=0.03)


@SINGLY_AND_IN_BURSTS
def test_friction_and_the_wall_hold(stall, burst):
    quiet = measure("wall", "sim-touch", axes="z").calibration.wall["z"].quiet
    stall(0.005, burst)
    wall = answer("sysid wall --device sim-touch --axes z")
    assert wall["missed"] and wall["profile"] and wall["axes"]["z"]["quiet"] == pytest.approx(quiet)
    ran, true = answer("sysid friction --axes z"), open_driver("sim").profile.mechanics
    assert ran["missed"] and ran["profile"]
    assert ran["axes"]["z"]["mass"] == pytest.approx(true.motor_mass + true.tip_mass, rel=0.03)
    assert ran["axes"]["z"]["viscous"] == pytest.approx(true.viscous_friction, rel=0.03)
    assert ran["axes"]["z"]["coulomb"] == pytest.approx(true.coulomb_friction, rel=0.03)


def test_a_wall_that_one_stall_makes_ring_is_tried_again(monkeypatch):
    quiet = measure("wall", "sim-touch", axes="z").calibration.wall["z"].quiet
    punctual, due = Servo.advance, [14_340]  # as the stylus falls on a stiff, quiet wall

    def advance(servo, ticks):
        if due and 0 <= (before := due[0] - servo.loop.ticks) < ticks:
            due.clear()
            punctual(servo, before)
            servo.loop.pace.skipped, ticks = 19, ticks - before - 1
            tick(servo.loop, 0.02)
        punctual(servo, ticks)

    monkeypatch.setattr(Servo, "advance", advance)
    found = measure("wall", "sim-touch", axes="z")
    assert found.missed and found.calibration.wall["z"].quiet == pytest.approx(quiet)


def test_too_many_missed_ticks_are_refused_with_the_reason(stall):
    stall(0.35)
    result = CliRunner().invoke(main, "sysid run --axes y --band 0 300 --points 4096")
    assert "20% is the most" in result.stdout and "not saved" in result.stderr
    assert not Calibration.files("sim")
    for task, params in ("friction", {"seconds": 2}), ("wall", {"stiffest": 1000.0}):
        with pytest.raises(DeviceError, match=r"missed [\d,]+ of .* 20% is the most"):
            measure(task, axes="x", rate=1000, **params)
