"""URDFs as ROS's users write them."""

import math
import re

import pytest

from hapticd.base.errors import InputError
from hapticd.mars import Landscape
from hapticd.meshes.rigid.loading import load_spec
from hapticd.rover import Rover
from hapticd.rover.vehicle import Vehicle
from tests.meshes.models import OFF, collada
from tests.rover import carts

WHEEL = '<origin rpy="1.5708 0 0"/><geometry><cylinder radius="{}" length=".04"/></geometry>'
BOX = '<geometry><box size=".4 .2 .05"/></geometry>'
LIMIT = '<limit lower="-.5" upper=".5" effort="1" velocity="1"/>'


def link(name, shape="", mass=1.0, moment=0.02):
    inertia = f'<inertia ixx="{moment}" iyy=".02" izz=".02" ixy="0" ixz="0" iyz="0"/>'
    inertial = f'<inertial><mass value="{mass}"/>{inertia}</inertial>' * bool(mass)
    return f'<link name="{name}">{inertial}{f"<collision>{shape}</collision>" * bool(shape)}</link>'


def part(name, parent, place, axis="0 1 0", shape="", kind="continuous", more="", **masses):
    return f"""{link(f"{name}_link", shape, **masses)}<joint name="{name}" type="{kind}">
      <parent link="{parent}_link"/><child link="{name}_link"/><origin xyz="{place}"/>
      <axis xyz="{axis}"/>{LIMIT * (kind == "revolute")}{more}</joint>"""


def wheel(name, place, parent="base", radius=0.1, **more):
    return part(name, parent, place, shape=WHEEL.format(radius), **more)


def robot(*parts, body=BOX):
    return f'<robot name="a">{link("base_link", body, 10)}{"".join(parts)}</robot>'


AXLE = wheel("left", "0 .2 0") + wheel("right", "0 -.2 0", axis="0 -1 0")


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="ws/bot/urdf/a.urdf"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    return saved


def vehicle(path, *wheels):
    return Vehicle(path, 3.71, 0.005, 0.1, wheels)


def names(motors):
    return [each.name for each in motors]


def test_wheels_and_steering_are_found_whatever_they_are_called(saved):
    text = carts.urdf().replace("_steering", "_pin").replace("_drive", "")
    found = vehicle(saved(text))
    assert set(names(found.drives)) == {f"{name}_joint" for name in carts.WHEELS}
    assert len(found.steers) == 2 and all(name.endswith("_pin") for name in names(found.steers))
    assert found.wheelbase == pytest.approx(vehicle(saved(carts.urdf())).wheelbase)


def test_casters_rockers_reels_and_arms_are_not_driven(saved):
    others = [
        part("fork", "base", "-.3 0 0", "0 0 1", mass=0) + wheel("roller", "-.03 0 0", "fork"),
        part("rocker", "base", ".3 0 0", shape=BOX),
        wheel("reel", "0 0 .5"),
        part("arm", "base", "0 0 .2", shape=BOX, kind="revolute", moment=5),
        part("lid", "base", "0 0 .1", shape=BOX, kind="fixed", mass=0),
    ]
    found = vehicle(saved(robot(AXLE, *others)))
    assert names(found.drives) == ["left", "right"] and not found.steers
    assert found.mass == pytest.approx(16, abs=0.01)
    assert re.search("impossible inertia.*arm_link.*Held 1 joint", found.description)


def test_the_wheels_can_be_named_by_joint_or_by_link(saved):
    path = saved(robot(AXLE, wheel("a", ".3 .2 0"), wheel("b", ".3 -.2 0")))
    assert names(Rover(path, wheels="a, b_link").vehicle.drives) == ["a", "b"]
    with pytest.raises(InputError, match=r"no hinge 'c'.*left, right, a, b.*--wheels"):
        vehicle(path, "c")
    with pytest.raises(InputError, match=r"no driven wheel.*--wheels"):
        vehicle(saved(robot()))


STIFF = '<dynamics damping="5" friction="5"/>'
SKID = part("skid", "base", "-.2 0 -.075", shape=BOX, kind="fixed")
SIDEWAYS = (
    robot(
        *(wheel(f"w{x}{y}", f"{x / 5} {y / 6} 0", axis="1 0 0") for x in (1, -1) for y in (1, -1))
    )
).replace("1.5708 0 0", "0 1.5708 0")


@pytest.mark.parametrize(
    "text",
    [
        robot(AXLE, SKID),
        robot(AXLE, wheel("a", ".3 .2 0", more=STIFF), wheel("b", ".3 -.2 0", more=STIFF)),
        SIDEWAYS,
    ],
    ids=["skid", "four", "sideways"],
)
def test_without_a_steered_joint_it_drives_straight_and_turns_as_asked(saved, text):
    rover = Rover(saved(text), Landscape(roughness=0.0))
    rover.step(0.25, 0, 0, 1.5)
    assert rover.state().speed == pytest.approx(0.5, rel=0.05) and abs(rover.state().heading) < 0.05
    rover.step(0.25, 0.3, 0, 1.5)
    before = rover.state().heading
    rover.step(0.25, 0.3, 0, 0.5)
    asked = 0.5 * math.tan(0.3 * rover.vehicle.lock) / rover.vehicle.wheelbase
    assert (rover.state().heading - before) / 0.5 == pytest.approx(asked, rel=0.2)


def test_a_mimic_couples_rockers_and_does_not_fight_a_motor(saved):
    mimic = '<mimic joint="{}" multiplier="-1"/>'.format
    rockers = part("a", "base", "0 0 0") + part("b", "base", "0 0 0", more=mimic("a"))
    model = vehicle(saved(robot(AXLE, rockers, wheel("c", ".3 .2 0", more=mimic("left"))))).model
    assert [model.joint(each).name for each in model.eq_obj1id] == ["b"]


@pytest.mark.parametrize(
    "address",
    [
        "file://{}/ws/bot/my%20meshes/hull.dae",
        "file:///home/someone/bot/my meshes/hull.dae",
        "file://$(find bot)/my meshes/hull.dae",
        "package://bot/my meshes/hull.dae",
        "package://parts/hull.dae",
        "package://installed/hull.dae",
    ],
)
def test_a_mesh_is_found_and_has_its_unit_and_its_axes_as_written(
    saved, tmp_path, monkeypatch, address
):
    for folder in "ws/bot/my meshes", "ws/parts", "ros/share/installed":
        saved(collada(0.1, "Y_UP"), f"{folder}/hull.dae")
    saved(OFF, "ws/bot/other/hull.off")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "ros"))
    shape = '<geometry><mesh filename="{}"/></geometry>'.format
    other = part("b", "base", "0 0 0", shape=shape("../other/hull.off"))
    text = robot(other, body=shape(address.format(tmp_path.as_posix())))
    tops = [
        [max(m.uservert[i] for i in range(n, 12, 3)) for n in range(3)]
        for m in load_spec(saved(text)).spec.meshes
    ]
    assert sorted(tops) == [pytest.approx([0.1, 0.2, 0.3]), [1, 2, 3]]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ('xyz="0 -.2 0"', 'xyz="0 -.2 x"'),
        ('xyz="0 -.2 0"', 'xyz="$(optenv Y 0 1 0)"'),
        ('<axis xyz="0 -1 0"/>', "<axis>"),
        ('<box size=".4 .2 .05"/>', '<mesh filename="gone.stl"/>'),
    ],
)
def test_an_error_gives_the_files_own_line(saved, right, wrong):
    text = robot(AXLE).replace("<link", "<!-- a\nremark -->\n<gazebo>\n</gazebo><link")
    text = '\n<?xml version="1.0"?>\n' + text.replace(right, wrong)
    line = text[: text.index(wrong)].count("\n") + 1
    with pytest.raises(InputError, match=rf"line {line}\b"):
        load_spec(saved(text))
