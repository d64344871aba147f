"""Reads X3D in XML, or VRML97, as named objects with shapes and properties. Its y becomes z.

A library parses the XML; this gives the nodes their meaning. trimesh 5.2 and x3d 4.0 have no reader
for it, and assimp-py 1.1 refuses the sample rover's metadata. pymeshlab 2025.7 (280 MB) gives only
triangles, not the names, metadata and primitives from which vehicles are built.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from hapticd.base.errors import InputError
from hapticd.base.files import read_xml
from hapticd.meshes import vrml
from hapticd.meshes import x3d_nodes as nodes
from hapticd.meshes.formats import format_of
from hapticd.meshes.primitives import PRIMITIVES, Corners
from hapticd.meshes.soup import Soup, reading, soup_of
from hapticd.meshes.x3d_nodes import LINE, MAX_BYTES, MAX_DEPTH, MAX_NODES, MAX_TRIANGLES, Floats
from hapticd.meshes.x3d_sweeps import SWEPT

GROUPS = {"Scene", "Transform", "Group", "StaticGroup", "Collision", "Anchor", "Billboard"}
GROUPS |= {"CADAssembly", "CADLayer", "CADFace", "MetadataSet"}
REFUSED = ("Inline", "ProtoInstance", "CADPart", "HAnimHumanoid")
UNSEEN = ("Appearance", "IndexedLineSet", "LineSet", "PointSet")  # in a Shape, with no surface


@dataclass(frozen=True)
class Shape:
    kind: str  # a key of `PRIMITIVES`, or "mesh"
    matrix: Floats  # from that primitive to the scene
    corners: Corners  # in the scene
    colour: tuple[float, ...]


@dataclass
class Object:
    """A Transform with a name. The scene itself is the first, and has none."""

    name: str
    matrix: Floats  # from its own axes to the scene's
    parent: "Object | None"
    shapes: list[Shape] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)  # its metadata


def read_x3d(path: Path) -> Soup:
    corners = [shape.corners for each in read_objects(path) for shape in each.shapes]
    return soup_of(np.concatenate([np.empty((0, 3, 3)), *corners]))


def read_objects(path: Path) -> list[Object]:
    with reading(path), path.open("rb") as file:
        if format_of(path) == "VRML" or file.read(5).startswith((b"#VRML", b"#X3D", vrml.GZIP)):
            return _Walk(*vrml.read_vrml(path), metres=1.0).objects
    root = read_xml(path, MAX_BYTES)
    with reading(path):
        for node in root.iter():
            node.tag = node.tag.rpartition("}")[2]
        if root.tag != "X3D" or (scene := root.find("Scene")) is None:
            raise InputError("it has no Scene in an X3D element. Export it as X3D.")
        defined = {node.attrib["DEF"]: node for node in scene.iter() if "DEF" in node.attrib}
        return _Walk(scene, defined, _metres(root)).objects


def plain_name(name: str) -> str:
    """An object's name without what Blender's exporter adds, and with what it replaces."""
    return re.sub(r"\W", "_", re.sub(r"^OB_|_TRANSFORM$", "", name.strip()))


def _metres(root: Element) -> float:
    units = {each.get("category"): each for each in root.iterfind("head/unit")}
    if "angle" in units and nodes.numbers(units["angle"], "conversionFactor", 1)[0] != 1:
        raise InputError("it declares a unit of angle. Export it in radians.")
    length = units.get("length", Element("unit"))
    return float(nodes.numbers(length, "conversionFactor", 1)[0])


class _Walk:
    def __init__(self, scene: Element, defined: dict[str, Element], metres: float) -> None:
        self._defined = defined
        self._meshes: dict[Element, Corners] = {}
        self._points = cache(nodes.points)  # many sets of faces may USE one list
        self._nodes = self._triangles = 0
        self.objects = [Object("", nodes.Y_UP @ np.diag([metres, metres, metres, 1]), None)]
        self._visit(scene, self.objects[0].matrix, self.objects[0], 0, copied=False)

    def _visit(
        self, given: Element, matrix: Floats, owner: Object, depth: int, copied: bool
    ) -> None:
        if depth > MAX_DEPTH:
            raise InputError(f"it is nested over {MAX_DEPTH} deep, or a node USEs itself.")
        if self._nodes > MAX_NODES:
            raise InputError(f"with each USE it has over {MAX_NODES:,} nodes. Simplify it.")
        try:
            node = self._used(given)
            self._nodes += len(node)
            copied |= node is not given  # a copy's names would be those of its original
            if node.tag == "Transform":
                matrix, name = matrix @ nodes.transform(node), plain_name(node.get("DEF", ""))
                if name and not copied and not name.endswith("_ifs"):
                    self.objects.append(owner := Object(name, matrix, owner))
            children = self._contents(node, matrix, owner)
        except InputError as error:
            name = plain_name(given.get("DEF", "")) or owner.name
            line = f"at line {given.get(LINE)}, " if LINE in given.attrib else ""
            raise InputError(line, f"in {name!r:.80}, " if name else "", *error.parts) from None
        for child in children:
            self._visit(child, matrix, owner, depth + 1, copied)

    def _used(self, node: Element) -> Element:
        if (name := node.get("USE")) is None:
            return node
        if name not in self._defined:
            raise InputError(f"a {node.tag:.40} USEs {name!r:.80}, and no DEF has that name.")
        return self._defined[name]

    def _contents(self, node: Element, matrix: Floats, owner: Object) -> list[Element]:
        """Take what the node itself holds, and return the nodes to visit."""
        if node.tag in REFUSED:
            raise InputError(f"{node.tag} nodes are not read. Export one file of plain shapes.")
        if node.tag in GROUPS:
            return list(node)
        metadata = [each for each in node if each.tag.startswith("Metadata")]
        others = [each for each in node if not each.tag.startswith("Metadata")]
        if node.tag.startswith("Metadata"):
            owner.properties[node.get("name", "")] = node.get("value", "").replace('"', " ").strip()
        elif node.tag == "Shape":
            material = self._child(self._child(node, "Appearance"), "Material")
            for geometry in others:
                if geometry.tag not in UNSEEN:
                    self._add(self._used(geometry), material, matrix, owner)
        elif node.tag in ("Switch", "LOD"):
            choice = int(nodes.numbers(node, "whichChoice", -1 if node.tag == "Switch" else 0)[0])
            return metadata + (others[choice : choice + 1] if choice >= 0 else [])
        return metadata

    def _child(self, node: Element | None, *tags: str) -> Element | None:
        children = [] if node is None else list(node)
        return next((self._used(each) for each in children if each.tag in tags), None)

    def _faceted(self, node: Element) -> Corners:
        if node.tag in SWEPT:
            corners = SWEPT[node.tag](node)
        elif node.tag in nodes.FACETED:
            points = self._points(self._child(node, "Coordinate", "CoordinateDouble"))
            corners = nodes.faceted(node, points)
        else:
            known = ", ".join([*nodes.SOLIDS, *nodes.FACETED, *SWEPT])
            raise InputError(f"{node.tag:.40} is not read. Convert it to one of {known}.")
        return corners if nodes.flag(node, "ccw") else corners[:, ::-1]

    def _add(self, node: Element, material: Element | None, matrix: Floats, owner: Object) -> None:
        if node.tag in nodes.SOLIDS:
            kind, (corners, sizing) = node.tag.lower(), nodes.solid(node)
            matrix = matrix @ sizing
            kind = kind if len(corners) == len(PRIMITIVES[kind]) else "mesh"  # it is open
        else:
            if node not in self._meshes:
                self._meshes[node] = self._faceted(node)
            kind, corners = "mesh", self._meshes[node]
        self._triangles += len(corners)
        if self._triangles > MAX_TRIANGLES:
            raise InputError(f"the file passes its limit of {MAX_TRIANGLES:,} triangles.")
        corners = corners @ matrix[:3, :3].T + matrix[:3, 3]
        if not (np.abs(corners) < nodes.LARGEST).all():
            raise InputError("a shape is scaled beyond any size. Correct the Transforms.")
        paint = Element("Material") if material is None else material
        colour = tuple(nodes.numbers(paint, "diffuseColor", 0.8, 0.8, 0.8).clip(0, 1).tolist())
        if len(corners):
            mirrored = np.linalg.det(matrix) < 0
            owner.shapes.append(Shape(kind, matrix, corners[:, :: -1 if mirrored else 1], colour))
