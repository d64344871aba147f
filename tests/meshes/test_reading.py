import base64
import json
import os
import struct
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from hapticd.base.errors import InputError
from hapticd.meshes.polygons import triangulated
from hapticd.meshes.reading import read_mesh

BOX = trimesh.creation.box((1, 2, 4)).apply_translation((10, 20, 30))
TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 2, 0]], "<f4")
POINTS = "v 0 0 0\nv 1 0 0\nv 0 2 0\n"
PLY = (
    "ply\nformat {} 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n"
    "element face {}\nproperty list uchar int vertex_indices\nend_header\n"
)
EXPORTS = {
    "binary.stl": BOX.export(file_type="stl"),
    "text.STL": BOX.export(file_type="stl_ascii").encode(),
    "box.Obj": BOX.export(file_type="obj").encode(),
    "binary.ply": BOX.export(file_type="ply"),
    "text.ply": BOX.export(file_type="ply", encoding="ascii"),
    "box.glb": BOX.export(file_type="glb"),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_mesh(tmp_path / name)

    return read


def placed(soup):
    return soup.corners + soup.centre


def area(corners):
    return trimesh.triangles.area(corners).sum()


def gltf(uri=None, primitive=(), count=3, **changes):
    data = "data:application/octet-stream;base64," + base64.b64encode(TRIANGLE.tobytes()).decode()
    tree = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, **dict(primitive)}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": count, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": uri or data, "byteLength": 36}],
    }
    return json.dumps(tree | changes)


@pytest.mark.parametrize(
    ("name", "count"), [("angle_block.STL", 704), ("teapot.stl", 894), ("suzanne.ply", 968)]
)
def test_public_meshes(public_data, name, count):
    path = public_data / "meshes" / name
    soup, other = read_mesh(path), trimesh.load_mesh(path, process=False)
    assert soup.corners.shape == (count, 3, 3) and soup.notes == ()
    assert soup.size == pytest.approx(other.extents)
    assert area(soup.corners) == pytest.approx(other.area, rel=2e-3)


@pytest.mark.parametrize("name", EXPORTS)
def test_each_format_gives_the_box(read, name):
    soup, (x, y, z) = read(name, EXPORTS[name]), BOX.triangles.T
    assert soup.corners.dtype == np.float32 and soup.corners.flags.c_contiguous
    assert np.array_equal(placed(soup).T, [x, -z, y] if name == "box.glb" else [x, y, z])


@pytest.mark.parametrize("name", ["text.STL", "box.Obj", "text.ply"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r").replace(" ", "\t"),
        lambda text: text.replace(".", ",").upper(),
        lambda text: text.replace("trimesh", "Größe").replace("solid ", "solid é").encode("cp1252"),
    ],
)
def test_text_as_people_save_it(read, name, saved):
    assert np.array_equal(placed(read(name, saved(EXPORTS[name].decode()))), BOX.triangles)


def test_stl_oddities(read):
    binary, text = EXPORTS["binary.stl"], EXPORTS["text.STL"]
    assert len(read("a.stl", text + b"\n" + text).corners) == 24
    assert len(read("a.stl", b"solid facet".ljust(80) + binary[80:]).corners) == 12
    assert "holds 12" in read("a.stl", bytes(84) + binary[84:]).notes[0]
    assert "3 byte" in read("a.stl", binary + b"end").notes[0]


def test_negative_indices_count_back_from_their_face(read):
    text = POINTS + "f -3 -2 -1\no b\nv 0 0 5\nv 1 0 5\nv 0 2 5 # c\nf -3/1 -2//1 \\\n-1/1/1\nl 1 2"
    soup = read("a.obj", text)
    assert np.array_equal(placed(soup), [TRIANGLE, TRIANGLE + np.array([0, 0, 5])])
    assert "lines" in soup.notes[0]


def test_survey_coordinates_keep_their_detail(read):
    soup = read("a.obj", "v 5e5 6e6 0\nv 500000.001 6e6 0\nv 5e5 6000000.002 0\nf 1 2 3")
    assert soup.corners[0] - soup.corners[0, 0] == pytest.approx(TRIANGLE / 1000, abs=1e-9)


def test_bounds_ignore_unused_and_infinite_vertices(read):
    soup = read("a.obj", POINTS + "v nan 0 0\nv 99 9 9\nv 7 7 7\nf 1 2 3\nf 1 4 5")
    assert list(soup.size) == [1, 2, 0] and "1 triangle" in soup.notes[0]


@pytest.mark.parametrize(("order", "name"), [("<", "little"), (">", "big")])
def test_binary_ply_of_mixed_polygons(read, order, name):
    points = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [3, 0, 0]], order + "f4")
    faces = struct.pack(order + "B3iB4i", 3, 1, 4, 2, 4, 0, 1, 2, 3)
    header = PLY.format(f"binary_{name}_endian", 5, 2).replace("\n", "\r\n").encode()
    assert area(read("a.ply", header + points.tobytes() + faces).corners) == 2


@given(st.integers(2, 12), st.integers(0, 50), st.integers(0, 2), st.booleans())
def test_a_comb_keeps_its_notches(teeth, start, axis, reverse):
    tops = [(2 * n + dx, y) for n in range(teeth) for dx, y in [(0, 1), (0, 5), (1, 5), (1, 1)]]
    outline = np.array([(0, 0), *tops, (2 * teeth - 1, 0)], float)
    points = np.roll(np.insert(outline, axis, 7, axis=1), start, axis=0)[:: -1 if reverse else 1]
    corners = triangulated(points, np.arange(len(points)), np.array([len(points)]))
    assert area(corners) == pytest.approx(2 * teeth - 1 + 4 * teeth)


def test_gltf_nodes_are_placed_with_z_up(read):
    turn = [0, 0, 0.5**0.5, 0.5**0.5]
    nodes = [
        {"translation": [0, 5, 0], "children": [1, 2], "camera": 0},
        {"mesh": 0, "rotation": turn, "scale": [3, 3, 3]},
        {"mesh": 0},
    ]
    got = sorted(placed(read("a.gltf", gltf(nodes=nodes))).round(5).tolist())
    assert got == [[[0, 0, 5], [0, 0, 8], [-6, 0, 5]], [[0, 0, 5], [1, 0, 5], [0, 0, 7]]]


def test_gltf_reads_only_from_its_folder(read, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "in/a b.bin", "out.bin":
        (tmp_path / name).write_bytes(TRIANGLE.tobytes())
    assert area(read("in/a.gltf", gltf("a%20b.bin")).corners) == 1
    outside = tmp_path / "out.bin"
    uris = ["../out.bin", "%2e%2e/out.bin", "..\\out.bin", str(outside), outside.as_uri()]
    if os.name == "posix":
        (tmp_path / "in/link.bin").symlink_to(outside)
        uris.append("link.bin")
    for uri in uris:
        with pytest.raises(InputError, match="outside its folder"):
            read("in/a.gltf", gltf(uri))


CROWD = [{"children": list(range(1, 1001))}] + [{"mesh": 0}] * 1000
REFUSALS = [
    ("a.fbx", "Kaydara", "none of the mesh formats: STL, OBJ"),
    ("a.stl", "", "empty"),
    ("a.stl", "version https://git-lfs", "LFS"),
    ("a.stl", EXPORTS["binary.stl"][:-60], "10 triangles of the 12"),
    ("a.stl", EXPORTS["text.STL"] + b"\n" + EXPORTS["text.STL"][:-12], "cut short"),
    ("a.stl", "solid\nvertex 0 0 0\nendloop\nendsolid", "line 3 has 1 corners"),
    ("a.obj", POINTS, "point cloud"),
    ("a.obj", POINTS + "f 1 2 4", "past the last of the 3"),
    ("a.obj", POINTS + "f 0 1 2", "before the first"),
    ("a.obj", POINTS + "v 1 2", "line 4"),
    ("a.obj", POINTS + "f 1 1 1", "one point"),
    ("a.obj", POINTS + "v 1 2 3mm", "'3mm' on line 4"),
    ("a.obj", POINTS + "v 1e200 0 0\nf 1 2 4", "past the limit"),
    ("a.ply", PLY.format("ascii", 1, 0) + "0 0 0", "point cloud"),
    ("a.ply", PLY.format("ascii", 3, 30_000_000), "limit is 20,000,000"),
    ("a.ply", PLY.format("ascii", 10**15, 1) + "0 0 0", "cut short"),
    ("a.ply", EXPORTS["binary.ply"][:-5], "cut short"),
    ("a.ply", EXPORTS["text.ply"] + b"3 0 1 2\n", "more than its header"),
    ("a.glb", EXPORTS["box.glb"][:-5], "cut short"),
    ("a.gltf", "[" * 100_000, "damaged"),
    ("a.gltf", gltf("gone.bin"), "missing"),
    ("a.gltf", gltf(primitive={"mode": 0}), "point cloud"),
    ("a.gltf", gltf(nodes=[{"children": [0]}]), "more than one parent"),
    ("a.gltf", gltf(nodes=CROWD, count=300_000), "limit is 20,000,000"),
    ("a.gltf", gltf(extensionsRequired=["KHR_draco_mesh_compression"]), "draco"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_refusals_name_the_file_and_the_cause(read, tmp_path, name, content, cause):
    with pytest.raises(InputError) as refusal:
        read(name, content)
    path, _, message = str(refusal.value).partition(": ")
    assert path == str(tmp_path / name) and cause in message


def test_paths_that_are_not_files(tmp_path):
    for path, cause in (tmp_path / "gone.stl", "Check the path"), (tmp_path, "ordinary file"):
        with pytest.raises(InputError, match=cause):
            read_mesh(path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", EXPORTS)
@settings(max_examples=50)
@given(data=st.data())
def test_damage_is_read_or_refused(tmp_path_factory, name, data):
    content, path = bytearray(EXPORTS[name]), tmp_path_factory.getbasetemp() / name
    at = data.draw(st.integers(0, len(content)))
    content[at : at + data.draw(st.sampled_from([0, 1, 4, 9999]))] = data.draw(
        st.binary(max_size=4) | st.sampled_from([b"-", b"9", b"\n", b" ", b"nan"])
    )
    path.write_bytes(content)
    try:
        assert np.isfinite(read_mesh(path).corners).all()
    except InputError as error:
        assert name in str(error)


def test_readers_need_no_compiler():
    code = "import sys, hapticd.meshes.reading, hapticd.meshes.heights, hapticd.meshes.preview;"
    code += "assert not {'numba', 'trimesh', 'scipy'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)
