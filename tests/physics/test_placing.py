"""Solids that appear, move or go while the probe is near, and probes that begin inside them."""

import pytest
import trimesh

from hapticd import Box, Mesh
from tests.physics.test_solids import Held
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
