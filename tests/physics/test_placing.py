"""Solids that appear, move or go while the probe is near, and probes that begin inside them."""

import numpy as np
import pytest
import trimesh

from hapticd import Box, Mesh, Plane, Probe, Sphere, Texture
from tests.physics.test_solids import BALL, Held, felt
from tests.rigs import size

SIDE = 0.02


@pytest.fixture(params=["box", "mesh"])
def cube(request, tmp_path):
    if request.param == "box":
        return Box(size=(SIDE,) * 3)
    trimesh.creation.box((SIDE,) * 3).export(tmp_path / "cube.stl")
    return Mesh(file=tmp_path / "cube.stl")


def test_solids_wake_whichever_way_the_probe_leaves(cube):
    held = Held(cube, at=(0, 0, 0.009))
    assert not size(held.run(0.2, to=(0, 0, -0.015))).any()
    assert held.run(0.2, to=(0, 0, -0.0095))["force"][-1] == pytest.approx([0, 0, -1], abs=1e-4)


def test_a_contact_that_goes_inert_is_released(cube):
    held = Held(cube, at=(0, 0, 0.011))
    held.run(0.1, to=(0, 0, 0.0095))
    held.show(cube.replace(position=(0, 0, 0.005)))
    assert size(held.run(0.1))[-1] == 0
    held.run(0.1, to=(0, 0, 0.02))
    assert held.contacts() == [("CONTACT", 0), ("RELEASE", 0)]


def test_a_probe_that_begins_in_a_cube_sunk_in_a_table_is_not_shut_in(cube):
    held = Held(cube.replace(position=(0, 0, 0.009)), Plane(), at=(0, 0, 0.001))
    assert not size(held.run(0.2, to=(0, 0, 0.025))).any()
    assert held.run(0.2, to=(0, 0, 0.0185))["force"][-1] == pytest.approx([0, 0, 1], abs=1e-4)


def test_a_ball_that_begins_in_too_narrow_a_slot_is_let_out(cube):
    walls = [cube.replace(position=(x, 0, 0)) for x in (-0.0105, 0.0105)]
    path = [(0, 0, 0), (0, 0, 0.02), (0.01, 0, 0.02), (0.01, 0, 0.0105)]
    _, force = felt(walls, path, probe=BALL)
    assert not force[:1500].any() and force[-1] == pytest.approx([0, 0, 1], abs=1e-4)


@pytest.mark.parametrize("probe", [Probe(), BALL], ids=["point", "ball"])
def test_a_probe_that_is_squeezed_is_let_go(cube, probe):
    held = Held(Plane(), cube.replace(position=(0, 0, 0.013)), at=(0, 0, 0.0015), probe=probe)
    held.run(0.1, to=(0, 0, probe.drop - 5e-4))
    for z in np.linspace(0.013, 0.0097, 12):
        held.show(Plane(), cube.replace(position=(0, 0, z)))
        held.run(0.02)
    assert size(held.run(0.3, to=(0.02, 0, 0.005))).max() < 1.01 and held.port.tally.inert > 0
    force = held.run(0.1, to=(0.02, 0, probe.drop - 5e-4))["force"][-1]
    assert force == pytest.approx([0, 0, 1], abs=1e-4)


def test_a_cube_that_slants_into_a_probe_on_a_table_pushes_it_along(cube):
    held = Held(Plane(), cube.replace(position=(-0.0101, 0, 0)), at=(0, 0, 0.001))
    held.run(0.1, to=(0, 0, -5e-4))
    for step in np.linspace(0, 6e-4, 4):
        held.show(Plane(), cube.replace(position=(step - 0.0101, 0, -step)))
        held.run(0.02)
    assert held.run(0.1)["force"][-1] == pytest.approx([1, 0, 1], abs=1e-3)


@pytest.mark.parametrize("how", ["the ball grows", "the cube is added"])
def test_a_deep_overlap_with_a_ball_is_inert(cube, how):
    far, large = Sphere(radius=0.01, position=(1, 0, 0)), Probe(shape="ball", radius=0.005)
    first, probe = ([far, cube], BALL) if how == "the ball grows" else ([far], large)
    held = Held(*first, at=(0, 0, 0.012), probe=probe)
    held.probe = large
    held.show(far, cube)
    assert not size(held.run(0.2)).any() and not size(held.run(0.1, to=(0, 0, 0.016))).any()
    assert held.run(0.1, to=(0, 0, 0.0145))["force"][-1] == pytest.approx([0, 0, 1], abs=1e-4)


@pytest.mark.parametrize("order", [[1], [1, 0], [2, 0, 1]], ids=["removed", "swapped", "inserted"])
def test_a_wall_holds_when_its_twins_come_and_go(order):
    wall = Box(size=(0.1, 0.1, 2e-4), texture=Texture(friction_mean=0.4))
    walls = [wall.replace(position=(0, 0, z - 1e-4)) for z in (0.01, 0, -0.01)]
    held = Held(*walls[:2], at=(0, 0, 0.001))
    held.run(0.1, to=(0, 0, -5e-4))
    held.run(0.1, to=(0.002, 0, -5e-4))
    held.show(*(walls[index] for index in order))
    assert np.abs(held.run(0.1)["force"] - [-0.4, 0, 1]).max() < 1e-4
