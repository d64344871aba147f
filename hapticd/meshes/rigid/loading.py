"""A model from X3D, VRML97, MJCF or URDF. MuJoCo is given checked text, and opens no file."""

from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from hapticd.base.errors import InputError
from hapticd.base.files import Located, read_xml
from hapticd.meshes import vrml
from hapticd.meshes.collada import read_collada
from hapticd.meshes.formats import format_of
from hapticd.meshes.reading import read_mesh
from hapticd.meshes.rigid import urdf
from hapticd.meshes.rigid.addresses import find_mesh
from hapticd.meshes.rigid.assembly import assemble
from hapticd.meshes.rigid.engine import mujoco, refusing
from hapticd.meshes.rigid.masses import mend_masses
from hapticd.meshes.rigid.shapes import fill
from hapticd.meshes.soup import Soup, reading
from hapticd.meshes.x3d_nodes import MAX_DEPTH, MAX_NODES, MAX_TRIANGLES

SCENES = (".x3d", *vrml.SUFFIXES)  # y is up in these
SUFFIXES = (*SCENES, ".xml", ".mjcf", ".urdf")
MAX_BYTES = 16 << 20
# These read other files, load code, or make any number of bodies from one line.
REFUSED = ("include", "model", "attach", "extension", "replicate", "composite", "flexcomp")
NUMERIC = ("origin", "axis", "limit", "mass", "inertia", "box", "cylinder", "sphere")  # in URDF
DROPPED = ("texture", "layer", "skin", "size", "gazebo")  # looks, memory, and other programs'


def is_scene(path: Path) -> bool:
    return path.name.lower().endswith(SCENES)


class Loaded(NamedTuple):
    spec: mujoco.MjSpec  # with z up, and not yet compiled
    notes: list[str]  # what was assumed
    is_urdf: bool


def load_spec(path: Path) -> Loaded:
    if not path.name.lower().endswith((*SUFFIXES, ".xacro")):  # that gets advice of its own
        raise InputError(f"{path}: a model's name must end in one of {', '.join(SUFFIXES)}.")
    with refusing(path):
        if is_scene(path):
            return Loaded(assemble(path), [], is_urdf=False)
        root = _checked(path)
        if (is_urdf := root.tag == "robot") and root.find("link/collision") is None:
            raise InputError(f"{path} has no <collision> shape. Give its wheels and body one each.")
        files, notes = (urdf.name_meshes(root), mend_masses(root)) if is_urdf else ({}, [])
        spec, triangles = mujoco.MjSpec.from_string(_on_its_own_lines(root)), 0
        for mesh in (each for each in spec.meshes if each.file):
            address, node = files.get(Path(mesh.file).name, (mesh.file, None))
            try:
                soup = _read(find_mesh(address, spec.meshdir, path))
            except InputError as error:
                where = path if node is None else f"{path}, line {_line(node)}"
                raise InputError(error, where=where) from None
            if (triangles := triangles + len(soup.corners)) > MAX_TRIANGLES:
                raise InputError(f"{path}: its meshes pass {MAX_TRIANGLES:,} triangles in all.")
            mesh.name, mesh.file = mesh.name or Path(mesh.file).stem, ""
            fill(mesh, soup.corners + soup.centre)
        return Loaded(spec, notes, is_urdf)


def _read(file: Path) -> Soup:
    if format_of(file) != "COLLADA":
        return read_mesh(file)
    with reading(file):  # ROS takes its unit, and ignores its up axis
        return read_collada(file, upright=False)


def _line(node: Element) -> int:
    return node.line if isinstance(node, Located) else 0


def _on_its_own_lines(root: Element) -> str:
    """As text, with every element on the line that it has in the file, for MuJoCo's errors."""
    nodes, line = list(root.iter()), _line(root)
    for node, following in zip(nodes, [*nodes[1:], root], strict=True):
        node.text, node.tail = "\n" * (_line(following) - line), None
        line = max(line, _line(following))
    return "\n" * (_line(root) - 1) + tostring(root, encoding="unicode")


def _checked(path: Path) -> Element:
    root = read_xml(path, MAX_BYTES)
    if root.tag not in ("mujoco", "robot"):
        raise InputError(f"{path} is neither MJCF nor URDF: it begins with <{root.tag:.40}>.")
    if root.tag == "robot":
        urdf.prepare(root)
    level, count = [root], 0
    for _ in range(MAX_DEPTH):
        if (count := count + len(level)) > MAX_NODES or len(root.findall("link")) > 5 * MAX_DEPTH:
            raise InputError(f"{path} has over {MAX_NODES:,} elements or 500 links. Simplify it.")
        for node in level:
            where = f"{path}, line {_line(node)}"
            if "xacro" in node.tag or (node.tag in NUMERIC and "$" in str(node.attrib)):
                raise InputError(
                    f"{where}: this is a macro of xacro's. Write it out first: "
                    f"xacro {path.name} -o plain.urdf"
                )
            if node.tag in REFUSED or (node.tag == "mesh" and "builtin" in node.attrib):
                raise InputError(
                    f"{where}: this <{node.tag}> is not read. Save the model from MuJoCo, which "
                    "writes it out in full."
                )
            if node.tag == "hfield":
                raise InputError(f"{where}: it has ground of its own. Remove its <hfield>.")
            node.attrib.pop("texture", None)
            node[:] = [child for child in node if child.tag not in DROPPED]
        if not (level := [child for node in level for child in node]):
            return root
    raise InputError(f"{path} is nested over {MAX_DEPTH} deep. Simplify it.")
