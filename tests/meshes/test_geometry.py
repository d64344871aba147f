"""The tree, the normals and the preview."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from hapticd.meshes.preview import simplified
from hapticd.meshes.shading import corner_normals
from hapticd.meshes.tree import build_tree


def sphere(subdivisions):
    return trimesh.creation.icosphere(subdivisions).triangles.astype(np.float32)


def boxes(nodes):
    return (np.array(nodes[end].tolist()) for end in ("low", "high"))


def face_normals(corners):
    normals = trimesh.triangles.cross(corners.astype(float))
    return (normals / np.linalg.norm(normals, axis=1, keepdims=True))[:, None]


def check_tree(corners):
    triangles, nodes = build_tree(corners)
    first, skip, (low, high) = nodes["first"], nodes["skip"], boxes(nodes)
    assert sorted(triangles.tolist()) == sorted(corners.tolist())
    assert (first[0], first[-1], skip[-1]) == (0, len(corners), len(nodes))
    for node in range(len(nodes) - 1):
        below = triangles[first[node] : first[skip[node]]].reshape(-1, 3)
        assert (below.min(axis=0) == low[node]).all() and (below.max(axis=0) == high[node]).all()
        if first[node] == first[node + 1]:
            assert skip[skip[node + 1]] == skip[node]
        else:
            assert skip[node] == node + 1 and first[node + 1] - first[node] <= 4


@settings(max_examples=40)
@given(st.integers(0, 150), st.integers(0, 99), st.sampled_from([0, 1, 3]), st.floats(0, 30))
def test_trees_of_any_soup(count, seed, axes, decades):
    random = np.random.default_rng(seed)
    corners = random.normal(size=(count, 3, 3))
    corners *= 10 ** random.uniform(-decades, decades, (count, 1, 1))
    corners[..., axes:] = 1
    check_tree(corners.astype(np.float32))


def test_a_tree_of_sizes_that_only_ever_halve():
    check_tree((np.eye(3) * 2.0 ** np.arange(-140, 120)[:, None, None]).astype(np.float32))


def test_large_triangles_do_not_swell_the_boxes_of_small_ones():
    random = np.random.default_rng(0)
    large = random.normal(size=(10, 3, 3)) * 0.05
    large -= (large.min(axis=1, keepdims=True) + large.max(axis=1, keepdims=True)) / 2
    _, nodes = build_tree(np.concatenate([sphere(5) * 3e-4, large]).astype(np.float32))
    low, high = boxes(nodes)
    assert ((high - low).max(axis=1) > 1e-3).sum() <= 2 * len(large)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_sphere_is_smooth_despite_winding_and_cracks(scale):
    random, corners = np.random.default_rng(0), sphere(3)
    flipped = random.random(len(corners)) < 0.5
    corners[flipped] = corners[flipped, ::-1]
    cracked = (corners + random.uniform(-4e-7, 4e-7, corners.shape)) * scale
    outward = corner_normals(cracked.astype(np.float32)) * np.where(flipped, -1, 1)[:, None, None]
    assert np.abs(outward - corners).max() < 0.01 < np.abs(face_normals(corners) - corners).max()


def test_an_icosahedron_keeps_its_creases_unless_asked():
    corners = sphere(0)  # its faces meet at 41.8°
    assert np.allclose(corner_normals(corners), face_normals(corners), atol=1e-6)
    assert np.allclose(corner_normals(corners, 80.0), corners, atol=1e-6)


@pytest.mark.parametrize("sides", [50, 100_000])
def test_the_tip_of_a_shallow_cone_points_up(sides):
    angle = np.linspace(0, 2 * np.pi, sides + 1)
    rim = np.column_stack([np.cos(angle), np.sin(angle), np.full_like(angle, -0.2)])
    corners = np.stack([0 * rim[1:], rim[:-1], rim[1:]], axis=1).astype(np.float32)
    assert np.allclose(corner_normals(corners)[:, 0], [0, 0, 1], atol=1e-4)


def test_degenerate_triangles_get_unit_normals_and_spoil_no_others():
    corners = np.array([[[0, 0, 0], [0, 1, 0], [0, 0, 1]], np.zeros((3, 3)), np.eye(3)[[1, 1, 2]]])
    normals = corner_normals(corners.astype(np.float32))
    assert np.allclose(np.linalg.norm(normals, axis=2), 1) and np.allclose(normals[0], [1, 0, 0])


def test_a_preview_keeps_the_shape():
    corners = sphere(5)
    assert simplified(corners) is corners
    fewer = simplified(corners, 2000)
    assert 1400 < len(fewer) <= 2000 and fewer.dtype == np.float32
    assert np.linalg.norm(fewer, axis=2) == pytest.approx(1, abs=0.01)
    assert np.linalg.det(fewer).sum() / 6 == pytest.approx(4 / 3 * np.pi, rel=0.03)


@pytest.mark.parametrize("spread", [0, 1])
def test_a_preview_of_a_heap_is_within_its_limit(spread):
    corners = np.random.default_rng(0).normal(0, spread, (3000, 3, 3)).astype(np.float32)
    assert 0 < len(simplified(corners, 100)) <= 100
