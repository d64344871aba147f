import numpy as np
import pytest

from hapticd.base.errors import InputError
from hapticd.base.files import read_toml, read_xml
from hapticd.meshes.reading import read_mesh
from hapticd.scene.scene import Scene
from tests.meshes import models
from tests.meshes.models import OFF, POINTS, collada, three_mf, words, zipped
from tests.meshes.test_reading import EXPORTS, PLY

ROWS = words(POINTS, "\n") + "\n"
XAML = f"""<Viewport3D xmlns="http://schemas.microsoft.com/winfx/2006/xaml/presentation">
  <GeometryModel3D><GeometryModel3D.Geometry><MeshGeometry3D Positions="{words(POINTS)}"
  Normals="{words(POINTS)}" TriangleIndices="{words(models.FACES)}"/></GeometryModel3D.Geometry>
  </GeometryModel3D></Viewport3D>"""
SIZES = {
    "a.off": (OFF, [1, 2, 3]),
    "glued.off": ("# by hand\n" + OFF.replace("OFF\n", "COFF"), [1, 2, 3]),
    "inches.dae": (collada(0.0254), [0.0254, 0.0508, 0.0762]),
    "y.dae": (collada(up="Y_UP"), [1, 3, 2]),
    "x.dae": (collada(up="X_UP"), [2, 3, 1]),
    "commas.dae": (collada("0,5", place="<scale>2,0 4,0 6,0</scale>"), [1, 4, 9]),
    "a.zae": (zipped({"in/a.dae": collada()}), [1, 2, 3]),
    "a.3mf": (three_mf(), [0.001, 0.002, 0.003]),
    "turned.3mf": (
        three_mf('unit="meter"', 'objectid="1" transform="0 1 0 0 0 1 1 0 0 5 5 5"'),
        [3, 1, 2],
    ),
}


@pytest.fixture
def saved(tmp_path):
    def saved(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


@pytest.mark.parametrize("name", SIZES)
def test_a_files_own_unit_and_up_axis_apply_whatever_it_is_called(saved, name):
    content, size = SIZES[name]
    for each in name, "model", "model.stl":
        soup = read_mesh(saved(each, content))
        assert len(soup.corners) == 4 and soup.size == pytest.approx(size)


@pytest.mark.parametrize("name", EXPORTS)
def test_content_comes_before_the_ending(saved, name):
    soup, other = (read_mesh(saved(each, EXPORTS[name])) for each in (name, "a.dae"))
    assert np.array_equal(soup.corners, other.corners)


def test_a_mesh_is_a_scene_by_its_content_and_another_file_gets_the_formats(saved):
    for name in "a.off", "a.txt":
        assert Scene.load(saved(name, OFF)).objects[0].shape == "mesh"
    with pytest.raises(InputError, match=r"formats are STL, .*3MF, STEP"):
        Scene.load(saved("a.fbx", b"Kaydara FBX Binary"))


def test_xaml(saved):
    assert read_mesh(saved("a.xaml", XAML)).size.tolist() == [1, 2, 3]


def test_step_is_in_metres_and_prints_nothing(saved, capfd):
    pytest.importorskip("cascadio")
    soup = read_mesh(saved("ball.txt", models.step()))
    radii = np.linalg.norm(soup.corners + soup.centre - [0, 0, 0.05], axis=2)
    assert radii == pytest.approx(0.02, rel=1e-5) and soup.size == pytest.approx(0.04, rel=2e-3)
    assert capfd.readouterr() == ("", "")


def test_what_is_left_out_is_counted(saved):
    rows = ROWS.replace("1 0 0\n", "1 0 0 9\n") + "3 0 1 2\n3 0 2 3 7 7\n"
    soup = read_mesh(saved("a.ply", PLY.format("ascii", 4, 2) + rows))
    assert (soup.corners + soup.centre).tolist() == np.array(POINTS)[
        [[0, 1, 2], [0, 2, 3]]
    ].tolist()
    assert "3 value(s)" in soup.notes[0]
    soup = read_mesh(saved("a.obj", words(POINTS, "\n", "v ") + "\nf 1 2\nf 1 2 3\nf 4"))
    assert len(soup.corners) == 1 and "2 face(s)" in soup.notes[0]
    soup = read_mesh(saved("a.dae", collada().replace("0 0 3<", "0 0 NaN<")))
    assert len(soup.corners) == 1 and "3 triangle(s)" in soup.notes[0]


REFUSED = {
    "cut short": OFF[:-8],
    "line 10": OFF[:-3],
    "in row 1 of 'face'": PLY.format("ascii", 4, 2) + ROWS + "3 0 1\n3 0 2 3 1\n",
    "damaged": collada().replace('url="#g"', 'url="other.dae#g"'),
    "skin": collada().replace("instance_geometry", "instance_controller"),
    "entities": collada().replace("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>'),
    "2 meshes": zipped({"a.dae": collada(), "b.stl": "solid"}),
    "'2' is missing": three_mf(item='objectid="2"'),
    "other files": models.step().replace("APPLICATION_CONTEXT", "DOCUMENT_FILE"),
    "cut short, or is not STEP": models.step()[:-50],
    "lattice": three_mf(more="<mesh><beamlattice/></mesh>"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_part_of_a_shape_is_never_passed_off_as_the_whole(saved, cause):
    with pytest.raises(InputError, match=cause):
        read_mesh(saved("a.dae", REFUSED[cause]))


@pytest.mark.parametrize(
    ("name", "content", "meant"),
    [
        ("a.toml", "stiffness 5", True),
        ("a.txt", "format = 1\nstiffness 5", True),
        ("a.off", OFF, False),
        ("a.toml", zipped({"a": "b"}), False),
        ("a.csv", "1,2\n" * 300_000, False),
    ],
    ids=range(5),
)
def test_only_what_is_meant_as_toml_is_called_invalid(saved, name, content, meant):
    with pytest.raises(InputError, match="not valid TOML" if meant else "another kind of file"):
        read_toml(saved(name, content))


def test_blank_lines_count_in_xml(saved):
    with pytest.raises(InputError, match="line 4"):
        read_xml(saved("a.xml", '\n\n<?xml version="1.0"?>\n<a></b>'), 100)
