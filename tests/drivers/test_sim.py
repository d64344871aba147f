import numpy as np
import pytest

from hapticd.native import Vec
from hapticd.scene import library
from hapticd.scene.packing import pack
from hapticd.scene.scene import Scene
from hapticd.servo.driver import open_driver, twin_of
from hapticd.servo.servo import Servo
from hapticd_drivers.sim.hand import Hand
from hapticd_drivers.sim.specimen import Specimen
from tests.rigs import push

ORIGIN = Vec(0.0, 0.0, 0.0)


def rig(hand, resolution=0.0, **mechanics):
    profile = open_driver("sim").profile
    limits = profile.limits.replace(ramp_time=1e-9, slew=1e9, speed=100)
    changed = profile.mechanics.replace(**mechanics)
    twin = twin_of(profile.replace(resolution=resolution, limits=limits, mechanics=changed))
    twin.restart(ORIGIN, hand, Specimen())
    servo, (law, source) = Servo([twin], 8000, history=1 << 15), push(ORIGIN)
    servo.load({0: source})
    servo.start()
    servo.advance(800)
    return twin, servo, law


def step_response(servo, law, force, ticks):
    reader = servo.ports[0].samples.reader()
    law.force = force
    servo.advance(ticks)
    return reader.read()["position"]


@pytest.mark.parametrize(("axis", "resonance"), [(0, 600), (1, 400), (2, 700)])
def test_clamped_to_the_load_cell_it_rings_as_the_thesis_measured(axis, resonance):
    load_cell = Hand(stiffness=30650.0, floor=-1.0)
    _, servo, law = rig(load_cell, coulomb_friction=0.0)
    motion = step_response(servo, law, np.eye(3)[axis], 2000)[:, axis]
    crossings = np.flatnonzero(np.diff(np.sign(motion - motion[-1])))[:7]
    assert 6 * np.pi * 8000 / (crossings[-1] - crossings[0]) == pytest.approx(resonance, rel=0.02)


def test_free_motion_follows_newton_less_coulomb_friction_after_the_delay():
    _, servo, law = rig(Hand(), viscous_friction=0.0, delay=0.004)
    assert np.abs(step_response(servo, law, (0.03, 0, 0), 800)).max() == 0
    step_response(servo, law, ORIGIN, 80)
    x = step_response(servo, law, (0.14, 0, 0), 801)[:, 0]
    assert not x[:32].any()
    assert x[-1] == pytest.approx(0.5 * (0.14 - 0.04) / 0.02486 * 0.096**2, rel=0.005)


def test_positions_are_whole_encoder_steps():
    _, servo, law = rig(Hand(), resolution=3e-5)
    steps = step_response(servo, law, (0.1, 0, 0), 400)[:, 0] / 3e-5
    assert steps[-1] > 10
    assert steps == pytest.approx(np.round(steps))


SHIPPED = sorted(
    path.stem for kind in ("scenes", "textures") for path in library.SHIPPED.glob(f"{kind}/*.toml")
)


@pytest.mark.parametrize(("device", "rate"), [("sim", 8000), ("sim", 1000), ("sim-touch", 1000)])
@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_scene_is_felt_with_no_clipped_tick(name, device, rate):
    driver = open_driver(device)
    servo = Servo([driver], rate)
    servo.load(pack(Scene.load(name), driver.profile))
    driver.explore(True)
    servo.start()
    servo.advance(120 * rate)  # four thermal time constants
    servo.raise_fault()
    tally = servo.ports[0].tally
    assert tally.clipped == 0
    assert tally.max_force > 0.1
    assert tally.contact > 0.9 * tally.ticks or not Scene.load(name).objects
