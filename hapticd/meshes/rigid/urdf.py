"""What ROS makes of a URDF and MuJoCo does not: its meshes' names, and its kinds of joint."""

from pathlib import Path
from xml.etree.ElementTree import Element

from hapticd.base import library


def prepare(robot: Element) -> None:
    if robot.find("mujoco/compiler[@discardvisual='false']") is None:  # they would not be drawn
        for link in robot.iterfind("link"):
            link[:] = [each for each in link if each.tag != "visual"]
    carried = {child.get("link") for child in robot.iterfind("joint/child")}
    for joint in robot.iterfind("joint[parent]"):
        on_root = joint.findall("parent")[0].get("link") not in carried
        if on_root and joint.get("type") in ("floating", "planar"):  # the whole is set free
            joint.set("type", "fixed")


def name_meshes(robot: Element) -> dict[str, tuple[str, Element]]:
    """Give each mesh a name of its own, and return the address and first element of each.

    MuJoCo goes by a file's stem, which two folders may share.
    """
    names: dict[str, str] = {}
    files: dict[str, tuple[str, Element]] = {}
    for mesh in robot.iterfind("link/*/geometry/mesh[@filename]"):
        address = mesh.attrib["filename"].strip()
        stem = library.slug(Path(address).stem)
        mesh.attrib["filename"] = name = names.setdefault(address, f"{stem}-{len(names)}-.stl")
        files.setdefault(name, (address, mesh))
    return files
