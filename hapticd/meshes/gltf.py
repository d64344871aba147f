"""The shape that a glTF 2 file shows at rest: its nodes, morph weights, skins and instances.

trimesh 5.2 was tried. Without a word it drops triangle fans, ignores sparse data, morph weights
and skins, and gives zeros for Draco's data.
"""

import base64
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hapticd.base.errors import InputError
from hapticd.meshes.gltf_data import Document, Json
from hapticd.meshes.polygons import check_indices
from hapticd.meshes.soup import (
    AGAIN,
    Soup,
    check_count,
    check_parts,
    chunks,
    parsing,
    reading,
    soup_of,
)
from hapticd.meshes.x3d_nodes import Y_UP, Floats

TRIANGLES, STRIP, FAN = 4, 5, 6

# Extensions that are applied, or that leave the shape alone. A file that needs another is refused.
_UNDERSTOOD = re.compile(
    "quantization|gpu_instancing|node_visibility|material|texture|image|light|technique|animation"
)
_POSE = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


def read_gltf(path: Path) -> Soup:
    return read_content(path.read_bytes(), path.parent, Y_UP)


def read_content(content: bytes, folder: Path, frame: Floats) -> Soup:
    """`frame` takes the file's axes to ours."""
    with parsing("glTF 2"):
        document = Document(content, folder)
        for name in document.tree.get("extensionsRequired", []):
            if not _UNDERSTOOD.search(name):
                raise InputError(
                    f"it needs the extension {name[:60]}. Export it without that, and without "
                    "compression."
                )
        scene = _Scene(document, frame)
        return soup_of(scene.corners(), sorted(scene.notes))


def self_contained(path: Path) -> bytes:
    """A .gltf file with its buffers inside it, so that it can be copied alone."""
    with reading(path), parsing("glTF 2"):
        document = Document(path.read_bytes(), path.parent)
        for index, buffer in enumerate(document.tree.get("buffers", [])):
            text = base64.b64encode(document.buffer(index)).decode()
            buffer["uri"] = f"data:application/octet-stream;base64,{text}"
        return json.dumps(document.tree).encode()


class _Scene:
    def __init__(self, document: Document, frame: Floats) -> None:
        self.document, self.notes = document, set[str]()
        tree = document.tree
        nodes = tree.get("nodes", [])
        check_parts(len(nodes))
        tops = set(range(len(nodes))) - {i for node in nodes for i in node.get("children", [])}
        scenes = tree.get("scenes") or [{"nodes": sorted(tops)}]
        if len(scenes) > 1:
            self.notes.add(f"Read one of its {len(scenes)} scenes.")
        roots = scenes[tree.get("scene", 0)].get("nodes", [])
        self.frames: dict[int, Floats] = {}  # of nodes, in the scene
        self.shown: list[int] = []
        self._place(roots, frame, shown=True)
        if "skins" in tree:  # a skeleton may stand outside the scene
            self._place(sorted(tops - self.frames.keys()), frame, shown=False)

    def _place(self, roots: list[int], frame: Floats, *, shown: bool) -> None:
        waiting = [(index, frame, shown) for index in roots]
        for index, parent, visible in waiting:
            if index in self.frames:
                raise InputError(
                    f"node {index} has more than one parent, which glTF forbids. {AGAIN}"
                )
            node = self.document.item("nodes", index)
            self.frames[index] = parent @ _matrix(node)
            if not _extension(node, "KHR_node_visibility").get("visible", True):
                self.notes.add("Left out its hidden nodes.")
                visible = False
            if visible and node.get("mesh") is not None:
                self.shown.append(index)
            waiting += [(child, self.frames[index], visible) for child in node.get("children", [])]

    def corners(self) -> Floats:
        pieces, triangles, parts = [], 0, len(self.frames)
        for index in self.shown:  # counted first, so that too much is refused at once
            node = self.document.item("nodes", index)
            frames = self.frames[index] @ self._instances(node)
            for primitive in self.document.item("meshes", node["mesh"])["primitives"]:
                check_parts(parts := parts + max(len(frames), 1))
                if count := self._count(primitive):
                    check_count(triangles := triangles + count * len(frames))
                    pieces.append((node, primitive, frames))
        corners, at = np.empty((3 * triangles, 3)), 0
        for node, primitive, frames in pieces:
            points = self._morphed(node, primitive)
            faces = self._faces(primitive, len(points))
            if "skin" in node and "JOINTS_0" in primitive["attributes"]:
                points = self._skinned(points, node, primitive["attributes"])
                frames = np.eye(4)[None]
            for frame in frames:
                for part in chunks(len(faces)):
                    placed = points.take(faces[part].ravel(), axis=0) @ frame[:3, :3].T
                    corners[at : at + len(placed)] = placed + frame[:3, 3]
                    at += len(placed)
        return corners.reshape(-1, 3, 3)

    def _instances(self, node: Json) -> Floats:
        given = _extension(node, "EXT_mesh_gpu_instancing").get("attributes", {})
        if not (keys := [key for key in _POSE if key.upper() in given]):
            return np.eye(4)[None]
        if "skin" in node:
            raise InputError("it has GPU instances of a skinned mesh. Export it without them.")
        columns = [self.document.array(given[key.upper()], f"VEC{len(_POSE[key])}") for key in keys]
        check_parts(len(columns[0]))
        rows = zip(*columns, strict=True)
        return np.reshape([_matrix(dict(zip(keys, row, strict=True))) for row in rows], (-1, 4, 4))

    def _count(self, primitive: Json) -> int:
        mode, position = primitive.get("mode", TRIANGLES), primitive["attributes"].get("POSITION")
        if mode not in (TRIANGLES, STRIP, FAN) or position is None:
            self.notes.add("Left out its points and lines: only faces can be touched.")
            return 0
        stored = self.document.item("accessors", position).keys() & {"bufferView", "sparse"}
        if primitive.get("extensions") and not stored:
            raise InputError("its positions are compressed. Export it without compression.")
        count: int = self.document.item("accessors", primitive.get("indices", position))["count"]
        if count < 0 or (mode == TRIANGLES and count % 3):
            raise InputError(f"a list of triangles has {count:,} corners. {AGAIN}")
        return count // 3 if mode == TRIANGLES else max(count - 2, 0)

    def _faces(self, primitive: Json, vertices: int) -> NDArray[Any]:
        if "indices" in primitive:
            check_indices(row := self.document.array(primitive["indices"], "SCALAR"), vertices)
        else:
            row = np.arange(vertices)[:, None]
        if (mode := primitive.get("mode", TRIANGLES)) == TRIANGLES:
            return row.reshape(-1, 3)
        faces = np.hstack([row[:-2], row[1:-1], row[2:]])
        if mode == FAN:
            faces[:, 0] = row[0]
        else:  # every other triangle of a strip is written backwards
            faces[1::2] = faces[1::2, ::-1]
        return faces

    def _morphed(self, node: Json, primitive: Json) -> NDArray[Any]:
        points = self.document.array(primitive["attributes"]["POSITION"], "VEC3")
        weights = node.get("weights", self.document.item("meshes", node["mesh"]).get("weights"))
        if weights and any(weights) and (targets := primitive.get("targets")):
            for weight, target in zip(weights, targets, strict=True):
                self.document.spend(100)
                if weight and "POSITION" in target:
                    shift = self.document.array(target["POSITION"], "VEC3")
                    points = points + np.float64(weight) * shift.reshape(points.shape)
                    self.notes.add("Its default morph weights are applied.")
        return points

    def _skinned(self, points: NDArray[Any], node: Json, attributes: Json) -> Floats:
        """In the scene: the joints alone place a skinned mesh, and its own node does not."""
        skin, array = self.document.item("skins", node["skin"]), self.document.array
        self.document.spend(1000 * len(skin["joints"]))
        joints = np.array([self.frames[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            unbound = array(skin["inverseBindMatrices"], "MAT4")[: len(joints)]
            joints = joints @ unbound.reshape(joints.shape).transpose(0, 2, 1)
        posed, total = np.zeros(points.shape), np.zeros((len(points), 1))
        for key in (key for key in attributes if key.startswith("JOINTS_")):
            which = array(attributes[key], "VEC4")
            weights = array(attributes[key.replace("JOINTS", "WEIGHTS")], "VEC4")
            total += weights.sum(axis=1, keepdims=True)
            for part in chunks(len(points)):
                used = np.where(weights[part] != 0, which[part], 0)
                blend = np.einsum("vj,vjab->vab", weights[part], joints[used, :3])
                posed[part] += np.einsum("vab,vb->va", blend[..., :3], points[part]) + blend[..., 3]
        self.notes.add("Its skin is posed as its skeleton stands, with no animation.")
        return np.asarray(posed / total, np.float64)


def _extension(node: Json, name: str) -> Json:
    return dict(node.get("extensions", {}).get(name, {}))


def _matrix(node: Json) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    shift, turn, scale = (np.array(node.get(key, rest), float) for key, rest in _POSE.items())
    x, y, z, w = turn / (np.linalg.norm(turn) or 1)
    cross, matrix = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]), np.eye(4)
    matrix[:3, :3] = (matrix[:3, :3] + 2 * w * cross + 2 * cross @ cross) * scale.reshape(3)
    matrix[:3, 3] = shift.reshape(3)
    return matrix
