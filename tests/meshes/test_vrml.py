import gzip
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hapticd.base import library
from hapticd.base.errors import InputError
from hapticd.meshes.formats import FORMATS
from hapticd.meshes.reading import READERS, read_mesh
from hapticd.meshes.x3d import read_objects
from hapticd.scene.scene import Scene
from tests.rover.carts import x3d

HEAD = "#VRML V2.0 utf8\n"
BOX = "Shape { geometry Box {} }"
SCENE = r"""
WorldInfo { title "a } # \" [ string" info ["Größe", "b"] }
PROTO Unused [ field SFVec3f size 1 1 1 ] { Shape { geometry Box { size IS size } } }
EXTERNPROTO Far [] "far.wrl"
DEF Clock TimeSensor { loop TRUE }
DEF Brain Script { eventIn SFTime tick field SFNode clock USE Clock url "javascript: {" }
DEF Arm Transform { translation 1,2,3 rotation 0 1 0 .5 scale 1 2 +1e0 children [
  DEF 1st Shape { geometry Cylinder { radius 0.5 }
    appearance Appearance { material DEF Red Material { diffuseColor 1 0 0 } texture NULL } }
  Transform { translation 0 4 0 children USE 1st }
  ROUTE Clock . time TO Brain . tick
] }
Switch { whichChoice 1 choice [ Shape { geometry Box {} } Shape { geometry Cone {} } ] }
LOD { level [ Shape { geometry Sphere {} } Shape { geometry Box {} } ] range [ 5 ] }
Collision { proxy Shape { geometry Box {} } children Anchor { url "a" children Billboard {
  children Shape { appearance Appearance { material USE Red } geometry IndexedFaceSet {
    ccw FALSE coord Coordinate { point [ 0 0 0, 1 0 0, # a remark
    1 1 0, 0 1 0, ] } coordIndex[0,1,2,3,-1]}}}}}
ROUTE Clock.time TO Brain.tick
"""
RED = '<Appearance><Material diffuseColor="1 0 0"/></Appearance>'
SAME = f"""
<Transform DEF="Arm" translation="1 2 3" rotation="0 1 0 0.5" scale="1 2 1">
<Shape>{RED}<Cylinder radius="0.5"/></Shape>
<Transform translation="0 4 0"><Shape>{RED}<Cylinder radius="0.5"/></Shape></Transform></Transform>
<Shape><Cone/></Shape><Shape><Sphere/></Shape>
<Shape>{RED}<IndexedFaceSet ccw="false" coordIndex="0 1 2 3">
<Coordinate point="0 0 0 1 0 0 1 1 0 0 1 0"/></IndexedFaceSet></Shape>
"""


def saved(folder, content, name="shape.wrl"):
    (path := folder / name).write_bytes(content if type(content) is bytes else content.encode())
    return path


def geometry(folder, node):
    return read_mesh(saved(folder, f"{HEAD}Shape {{ geometry {node} }}"))


def areas(soup):
    a, b, c = soup.corners.astype(float).transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def test_blenders_export_has_the_triangles_and_the_size_in_its_text(public_data):
    text = (path := public_data / "scenes" / "Wuson.wrl").read_text()
    points, faces = (re.search(rf"{key} \[(.*?)]", text, re.S)[1] for key in ("point", "Index"))
    sides = [len(re.findall(r"\d+", face)) for face in faces.split("-1")[:-1]]
    size = np.ptp(np.array(points.replace(",", " ").split(), float).reshape(-1, 3), axis=0)
    soup = read_mesh(path)
    assert len(soup.corners) == sum(sides) - 2 * len(sides) > 3000
    assert soup.size == pytest.approx(size[[0, 2, 1]])


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("a.wrl", str.encode),
        ("a.WRL", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.vrml", lambda text: text.replace("\n", "\r").encode("cp1252")),
        *((name, lambda text: gzip.compress(text.encode())) for name in ("a.wrl", "a.wrl.gz")),
    ],
)
def test_a_scene_is_the_same_as_in_x3d(tmp_path, name, encode):
    ours = read_objects(saved(tmp_path, encode(HEAD + SCENE), name))
    theirs = read_objects(saved(tmp_path, x3d(SAME), "same.x3d"))
    assert [(each.name, len(each.shapes)) for each in ours] == [("", 3), ("Arm", 2)]
    for one, other in zip(ours, theirs, strict=True):
        for a, b in zip(one.shapes, other.shapes, strict=True):
            assert (a.kind, a.colour) == (b.kind, b.colour) and np.allclose(a.corners, b.corners)


def test_a_gzipped_file_is_a_scene_and_keeps_its_kind_in_the_library(tmp_path):
    path = saved(tmp_path, gzip.compress((HEAD + BOX).encode()), "a.b.wrl.gz")
    assert set(FORMATS) == set(READERS) and len(Scene.load(path).objects) == 1
    assert (read_mesh(library.locate("mesh", library.adopt("mesh", path))).size == 2).all()


def test_use_takes_the_latest_def_before_it(tmp_path):
    text = f"{HEAD}DEF A {BOX} USE A DEF A Shape {{ geometry Cone {{}} }} USE A"
    kinds = [shape.kind for shape in read_objects(saved(tmp_path, text))[0].shapes]
    assert kinds == ["box", "box", "cone", "cone"]


@pytest.mark.parametrize(
    ("fields", "volume"),
    [
        ("", 4),
        ("spine [0 0 0, 3 4 0]", 20),
        ("spine [0 0 0, 0 0 0, 0 -2 0]", 8),
        ("scale [1 1, 0 0]", 4 / 3),
        ("crossSection [0 0, 0 2, 1 2, 1 1, 2 1, 2 0, 0 0]", 3),
        # Four sections of a ring, each square to the bisector: a frame 8 ± √2 across and 2 thick.
        ("spine [4 0 4, 4 0 -4, -4 0 -4, -4 0 4, 4 0 4] beginCap FALSE endCap FALSE", 64 * 2**0.5),
    ],
)
def test_an_extrusion_is_closed_and_has_its_volume(tmp_path, fields, volume):
    soup = geometry(tmp_path, f"Extrusion {{ {fields} }}")
    assert np.linalg.det(soup.corners.astype(float)).sum() / 6 == pytest.approx(volume, rel=1e-5)
    assert areas(soup).sum(axis=0) == pytest.approx([0, 0, 0], abs=1e-5)


def test_a_grid_and_a_lone_lid_face_up(tmp_path):
    grid = "ElevationGrid { xDimension 3 zDimension 2 zSpacing 5 height [0 1 2 0 1 2] }"
    assert areas(geometry(tmp_path, grid)).sum(axis=0) == pytest.approx([-10, 0, 10])
    lid = areas(geometry(tmp_path, "Cylinder { side FALSE bottom FALSE }"))
    assert lid.sum(axis=0) == pytest.approx([0, 0, np.pi], abs=0.04)


DOUBLING = "".join(f"DEF N{k + 1} Group {{ children [USE N{k} USE N{k}] }}" for k in range(40))
REFUSED = {
    "it is VRML 1.0": "#VRML V1.0 ascii\nSeparator {}",
    "does not begin": BOX,
    "gzip data is damaged": gzip.compress((HEAD + BOX).encode())[:-12],
    "limit of 64 MiB": gzip.compress(b" " * 2**20) * 65,
    "line 3, Inline nodes": f'{HEAD}{BOX}\nInline {{ url "other.wrl" }}',
    "line 3, 'Leg' is a PROTO": f"{HEAD}PROTO Leg [] {{ {BOX} }}\nLeg {{}}",
    "Text is not read": f'{HEAD}Shape {{ geometry Text {{ string "a" }} }}',
    "'Cube' is not a node": f"{HEAD}Cube {{}}",
    "no field 'translaton'": f"{HEAD}Transform {{ translaton 1 2 3 }}",
    "must be the `geometry`": f"{HEAD}Group {{ children Box {{}} }}",
    "closes the Group of line 2": f"{HEAD}Group {{\n children {BOX}\n",
    "no closing quote": f'{HEAD}WorldInfo {{ title "a }}',
    "USEs 'B'": f"{HEAD}USE B DEF B {BOX}",
    "line 2, Sphere's `radius`": f"{HEAD}Shape {{ geometry Sphere {{ radius 0,5 }} }}",
    "'nan' in place of a number": f"{HEAD}Coordinate {{ point [0 nan 0] }}",
    "has 1 heights": f"{HEAD}Shape {{ geometry ElevationGrid {{ height 0 }} }}",
    "USEs itself": f"{HEAD}DEF A Group {{ children USE A }}",
    "nested over 100": HEAD + "Group { children " * 5000,
    "20,000 nodes": f"{HEAD}DEF N0 Group {{}} {DOUBLING}",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_not_read_is_named(tmp_path, cause):
    with pytest.raises(InputError, match=rf"shape\.wrl: .*{cause}"):
        read_mesh(saved(tmp_path, REFUSED[cause]))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, len(SCENE)), st.integers(0, 9), st.text('{}[]"#-.1 \\a', max_size=2))
def test_damage_gives_a_mesh_or_a_message(tmp_path_factory, at, lost, put):
    path = saved(tmp_path_factory.getbasetemp(), HEAD + SCENE[:at] + put + SCENE[at + lost :])
    try:
        assert np.isfinite(read_mesh(path).corners).all()
    except InputError as error:
        assert "at line" in str(error) or "no triangles" in str(error)
