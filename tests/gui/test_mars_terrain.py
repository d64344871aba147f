"""The Mars view's arithmetic, which needs no OpenGL."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hapticd.mars import Land, Landscape
from hapticd.mars.streaming import cover
from hapticd.rover import Rover
from hapticd_gui.rover import looks, tracks
from hapticd_gui.rover.terrain import TerrainMesh

LAND = Land()
EVERYTHING = np.diag([1e-7, 1e-7, 1e-7, 1])


def tiles_about(column, row):
    return [LAND.tile(*key) for key in cover(column, row, 0, 2)]


def corners_of(terrain, column, row, stride=8):
    place = LAND.width() * np.array([column + 0.5, row + 0.5, 0])
    indices = terrain.triangles(EVERYTHING, place, stride)
    return terrain.vertices.reshape(-1, 5)[indices, :3].astype(float).reshape(-1, 3, 3)


@settings(max_examples=3, deadline=None, derandomize=True)
@given(st.integers(-130_000, 130_000), st.integers(-9, 9), st.integers(-3, 3))
def test_the_mesh_has_no_crack_anywhere_even_when_the_tiles_lag(column, row, lag):
    terrain = TerrainMesh(LAND, tiles_about(column, row))
    corners = corners_of(terrain, column + lag, row)
    points, numbers = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    faces = numbers.reshape(-1, 3)
    edges = set(zip(faces.flat, np.roll(faces, 1, axis=1).flat, strict=True))
    open_ = points[[a for a, b in edges if (b, a) not in edges], :2]
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    assert ((open_ == low) | (open_ == high)).any(axis=1).all()
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2] / 2
    assert areas.min() >= 0 and areas.sum() == np.prod(high - low)
    some = points[::97]
    assert some[:, 2] == pytest.approx(LAND.heights(*LAND.pitch * some[:, :2].T), abs=1e-4)


def test_only_new_tiles_are_filled_and_they_give_what_a_fresh_start_would():
    before, after = tiles_about(1, 0), tiles_about(2, 0)
    terrain = TerrainMesh(LAND, before)
    corners_of(terrain, 2, 0)
    terrain.paint(after)
    terrain.take()
    new = {tile.key for tile in after} - {tile.key for tile in before}
    assert {key for key, slot in terrain.slots.items() if terrain.versions[slot] > 1} == new
    assert 0 < len(new) < len(after) / 3
    patched, fresh = (corners_of(each, 2, 0) for each in (terrain, TerrainMesh(LAND, after)))
    assert np.array_equal(np.unique(patched, axis=0), np.unique(fresh, axis=0))


def test_neighbours_are_lit_alike_along_their_edge():
    west, east = (looks.picture(LAND, LAND.tile(1, column, 3)) for column in (-1, 0))
    assert np.array_equal(west[:, -1], east[:, 0]) and west[:, -1, 0].std() > 3


def test_each_wheel_leaves_a_track_on_the_ground_only_and_the_oldest_go(monkeypatch):
    monkeypatch.setattr(tracks, "MOST", 90)
    rover = Rover(landscape=Landscape(roughness=0.0))
    marks = tracks.Tracks(rover)

    def carry(places, height=0.0):
        for east in places:
            rover.place(east, 0, height=height)
            marks.follow(rover.poses())
        return marks.pieces()

    pieces = carry(0.3 * np.arange(11))
    assert len(pieces) == 6 * 10  # four of the wheels are not driven
    assert pieces[..., 2] == pytest.approx(rover.land.heights(pieces[..., 0], pieces[..., 1]))
    assert abs(np.diff(pieces[..., 1], axis=2)) == pytest.approx(0.21, abs=0.005)  # a tyre's width
    driven = [motor.place.imag for motor in rover.vehicle.drives]
    assert np.unique(pieces[..., 1].mean(axis=2).round(1)) == pytest.approx(
        sorted(driven), abs=0.06
    )
    assert len(carry([3.3, 3.6], height=0.5)) == len(carry([3.9, 30])) == 60
    pieces = carry(30 + 0.3 * np.arange(1, 21))
    assert len(pieces) == 90 and pieces[..., 0].min() > 30 > pieces[0, 0, 0, 0] - 3
