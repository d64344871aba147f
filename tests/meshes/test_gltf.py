"""Whatever changes a glTF's shape at rest is applied or refused."""

import base64
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from hapticd.base.errors import InputError
from hapticd.meshes.gltf import read_content

TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 2, 0]], "f4")
CODES = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "float32": 5126}
KINDS = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def document(*arrays, nodes=({"mesh": 0},), mesh=(), attributes=(), primitive=(), **more):
    """Array N is accessor, view and buffer N."""
    first = {"attributes": {"POSITION": 0, **dict(attributes)}, **dict(primitive)}
    tree = {"asset": {"version": "2.0"}, "nodes": list(nodes), **more}
    tree |= {"meshes": [{"primitives": [first], **dict(mesh)}]}
    for n, each in enumerate(arrays):
        uri = "data:;base64," + base64.b64encode(each.tobytes()).decode()
        tree.setdefault("buffers", []).append({"uri": uri, "byteLength": each.nbytes})
        tree.setdefault("bufferViews", []).append({"buffer": n, "byteLength": each.nbytes})
        kind = {"componentType": CODES[each.dtype.name], "type": KINDS[each[0].size]}
        tree.setdefault("accessors", []).append({"bufferView": n, "count": len(each), **kind})
    return tree


def corners(tree, folder):
    soup = read_content(json.dumps(tree).encode(), folder, np.eye(4))
    return soup.corners + soup.centre


@pytest.mark.parametrize(
    ("mesh", "node", "height"), [(None, None, 2), (1, None, 4), (1, 0, 2), (1, -0.5, 1)]
)
def test_the_nodes_morph_weight_comes_before_the_meshs(tmp_path, mesh, node, height):
    mesh, node = ({} if each is None else {"weights": [each]} for each in (mesh, node))
    shift, targets = TRIANGLE * np.float32([0, 1, 0]), {"targets": [{"POSITION": 1}]}
    tree = document(TRIANGLE, shift, nodes=[{"mesh": 0, **node}], mesh=mesh, primitive=targets)
    assert corners(tree, tmp_path)[0, 2].tolist() == [0, height, 0]


def test_joints_alone_place_a_skin(tmp_path):
    joints = np.array([[0, 1, 0, 0]] * 3, "u1")
    weights = np.array([[1, 0, 0, 0], [0.5, 0.5, 0, 0], [0, 1, 0, 0]], "f4")
    unbound = np.stack([np.eye(4, dtype="f4")] * 2)
    unbound[1, 3, :3] = 0, -1, 0  # by columns
    nodes = [{"mesh": 0, "skin": 0, "translation": [9, 9, 9]}, {"children": [2]}]
    nodes.append({"translation": [0, 1, 4], "scale": [1, 3, 1]})
    skins = [{"joints": [1, 2], "inverseBindMatrices": 3}]
    bound = {"JOINTS_0": 1, "WEIGHTS_0": 2}
    tree = document(TRIANGLE, joints, weights, unbound, nodes=nodes, skins=skins, attributes=bound)
    assert corners(tree, tmp_path).tolist() == [[[0, 0, 0], [1, -1, 2], [0, 4, 4]]]


def test_sparse_values_replace_quantised_ones(tmp_path):
    arrays = np.int8([[0, 0, 0], [127, 0, 0], [5, 5, 5]]), np.uint8([2]), np.int8([[0, -128, 0]])
    tree = document(*arrays, extensionsRequired=["KHR_mesh_quantization"])
    places = {"bufferView": 1, "componentType": 5121}
    sparse = {"count": 1, "indices": places, "values": {"bufferView": 2}}
    tree["accessors"][0] |= {"normalized": True, "sparse": sparse}
    assert corners(tree, tmp_path).tolist() == [[[0, 0, 0], [1, 0, 0], [0, -1, 0]]]


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_instances_are_placed_within_their_node(tmp_path_factory, seed):
    turns = Rotation.random(3, seed)
    shifts = np.random.default_rng(seed).normal(size=(3, 3)).astype("f4")
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1, "ROTATION": 2}}}
    nodes = [{"mesh": 0, "scale": [1, 2, 3], "extensions": copies}]
    nodes.append({"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": False}}})
    tree = document(TRIANGLE, shifts, turns.as_quat().astype("f4"), nodes=nodes)
    wanted = [(turns[n].apply(TRIANGLE) + shifts[n]) * [1, 2, 3] for n in range(3)]
    assert np.allclose(corners(tree, tmp_path_factory.getbasetemp()), wanted, atol=1e-5)


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_a_strip_or_a_fan_covers_its_square_one_way_up(tmp_path, mode, order):
    square = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])[order]
    a, b, c = corners(document(square, primitive={"mode": mode}), tmp_path).transpose(1, 0, 2)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * 2


def test_what_cannot_be_applied_is_refused(tmp_path):
    for name in "EXT_meshopt_compression", "ACME_displacement":
        with pytest.raises(InputError, match=name):
            corners(document(TRIANGLE, extensionsRequired=[name]), tmp_path)
    tree = document(TRIANGLE, primitive={"extensions": {"KHR_draco_mesh_compression": {}}})
    del tree["accessors"][0]["bufferView"]
    with pytest.raises(InputError, match="compressed"):
        corners(tree, tmp_path)
