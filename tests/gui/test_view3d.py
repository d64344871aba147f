"""The stage's arithmetic, which needs no OpenGL."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hapticd.physics.relief import Relief
from hapticd_gui.view3d import scenery
from hapticd_gui.view3d.camera import Viewpoint
from hapticd_gui.view3d.shapes import Convex, box
from hapticd_gui.view3d.tiles import BLUR, Tiles


def tiles_of(z, loose=None, original=None):
    y, x = (0.1 * (np.arange(n) - (n - 1) / 2) for n in z.shape)
    relief = Relief(x, y, z, 0 * z if loose is None else loose, 0.0)
    return Tiles(relief, z if original is None else original)


def from_above(tiles, height, most=10**6):
    seat = Viewpoint(drop=0.0)
    seat.pose = np.array([[0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, height], [0, 0, 0, 1.0]])
    return tiles.seen(seat.projection(None, 1.0), seat.view(None), 1000, most)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 49), st.integers(0, 39), st.integers(1, 12), st.integers(1, 12))
def test_a_patch_gives_what_a_fresh_start_would(row, column, rows, columns):
    random = np.random.default_rng(row)
    original = 0.1 * random.random((50, 40))
    tiles, z, loose = tiles_of(original), original.copy(), 0 * original
    where = np.s_[row : row + rows, column : column + columns]
    z[where] -= 0.3
    loose[where] = 0.05
    tiles.change(row, column, z[where], loose[where])
    assert np.array_equal(tiles.vertices, tiles_of(z, loose, original).vertices)


def test_only_the_tiles_that_changed_are_made_again():
    tiles, z = tiles_of(np.zeros((256, 256))), np.zeros((200, 200))
    z[8, 8] = z[
        168, 168
    ] = -1  # a rectangle round the hole and the heap has much in it that is not new
    tiles.change(0, 0, z, 0 * z)
    assert np.flatnonzero(tiles.versions > 1).tolist() == [0, 10 * 16 + 10]


@pytest.mark.parametrize("shape", [(64, 64), (70, 19), (300, 16)])
def test_the_triangles_cover_the_site_once_at_any_detail(shape):
    tiles = tiles_of(0.3 * np.random.default_rng(0).random(shape) ** 40)
    for most in (10**6, 500):
        corners = tiles.vertices.reshape(-1, 8)[tiles.triangles(*from_above(tiles, 40, most))]
        a, b, c = corners[:, :3].astype(float).reshape(-1, 3, 3).transpose(1, 0, 2)
        area = np.cross(b - a, c - a)[:, 2].sum() / 2
        assert area == pytest.approx(np.ptp(tiles.x) * np.ptp(tiles.y), rel=1e-5)


def test_a_spike_is_drawn_until_it_is_too_small_to_see_and_nothing_out_of_view_is():
    z = np.zeros((129, 129))
    z[67, 67] = 0.2
    tiles, blurred = tiles_of(z), 0.2 / BLUR * 500 / 0.68  # from here it is BLUR pixels

    def top(height):
        return tiles.vertices.reshape(-1, 8)[tiles.triangles(*from_above(tiles, height)), 2].max()

    assert top(0.9 * blurred) == pytest.approx(0.2) and top(2 * blurred) == 0
    assert len(from_above(tiles, 2)[0]) == 4 and len(from_above(tiles, 20)[0]) == 64


@pytest.mark.parametrize(("m", "a", "b"), [(1, 1, 1), (0.3, 0, 1), (0.3, 1, 0), (1, 1, 0)])
def test_the_blend_is_nis_table(m, a, b):
    grass, dirt, dig, dump = textures = np.random.default_rng(0).random((4, 3))
    plain = 0.7 * grass + 0.3 * dirt
    printed = m * a * b * plain + (1 - a) * ((1 - m) * plain + m * dig)
    printed += (1 - b) * ((1 - m) * plain + m * dump)
    shares = scenery.blend(*np.array([0.7, m * (1 - a), m * (1 - b)]))
    assert shares @ textures == pytest.approx(printed)


@pytest.mark.parametrize(("display", "degrees"), [(-1, 30), (0, -30)])
def test_three_displays_adjoin(display, degrees):
    seat, angle = Viewpoint(drop=0.4), np.radians(degrees)
    point = [7 * np.cos(angle), 7 * np.sin(angle), -2, 1]
    left, right = (seat.projection(n, 1.6) @ seat.view(n) @ point for n in (display, display + 1))
    assert [left[0] / left[3], right[0] / right[3]] == pytest.approx([1, -1])
    assert left[1] / left[3] == pytest.approx(right[1] / right[3])


def test_a_piece_is_wound_so_that_its_volume_is_positive():
    corners = Convex(box((1, 2, 3), (3, 5, 8)), "#000000").triangles()
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(30)


def test_a_panel_loads_no_simulator_and_no_compiler_until_one_is_used():
    code = (
        "import sys; from PySide6.QtWidgets import QApplication; import hapticd_gui.app as app;"
        "held = QApplication([]), app.Window(flat=True);"
        "print(*{'numba', 'scipy', 'matplotlib', 'mujoco', 'cv2'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == []
