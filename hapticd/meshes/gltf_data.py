"""The JSON of a glTF 2 or GLB file, and the arrays in its buffers."""

import base64
import json
import re
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from hapticd.base.decoding import decode
from hapticd.base.errors import InputError
from hapticd.meshes.soup import AGAIN, MAX_BYTES

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}

Json = dict[str, Any]


class Document:
    """It reads a buffer at first use, and from no other folder than `folder`."""

    def __init__(self, content: bytes, folder: Path) -> None:
        self.tree, self._embedded = _unpacked(content)
        self._folder, self._spent = folder.resolve(), 0
        self._buffers: dict[int, bytes] = {}

    def item(self, kind: str, index: int) -> Json:
        if not 0 <= index < len(items := self.tree.get(kind, [])):
            raise InputError(f"it refers to number {index} of its {len(items)} {kind}. {AGAIN}")
        item: Json = items[index]
        return item

    def array(self, index: int, kind: str) -> NDArray[Any]:
        """An accessor's rows, with sparse values put in and quantised ones scaled."""
        accessor, width = self.item("accessors", index), _WIDTHS[kind]
        dtype, count = np.dtype(_TYPES[accessor["componentType"]]), accessor["count"]
        if accessor["type"] != kind or count < 0:
            raise InputError(f"accessor {index} is not a {kind}, or has a negative count. {AGAIN}")
        self.spend(4 * width * count)
        if "bufferView" in accessor:
            rows = self._view(accessor, count, width, dtype)
        else:
            rows = np.zeros((count, width), dtype)
        if sparse := accessor.get("sparse"):
            self.spend(4 * width * (count := sparse["count"]))
            places = np.dtype(_TYPES[sparse["indices"]["componentType"]])
            rows, changed = rows.copy(), self._view(sparse["indices"], count, 1, places)
            rows[changed[:, 0]] = self._view(sparse["values"], count, width, dtype)
        if accessor.get("normalized") and dtype.kind != "f":
            rows = np.maximum(rows / np.iinfo(dtype).max, -1)
        return rows

    def spend(self, size: int) -> None:
        """A small file can use the same bytes any number of times."""
        self._spent += abs(size)
        if self._spent > MAX_BYTES:
            raise InputError(
                f"its parts come to over {MAX_BYTES >> 30} GiB. Join or simplify them."
            )

    def buffer(self, index: int) -> bytes:
        if index not in self._buffers:
            buffer = self.item("buffers", index)
            content = self._fetched(uri) if (uri := buffer.get("uri")) else self._embedded
            if len(content) < buffer["byteLength"]:
                raise InputError(f"its buffer {uri or index!r:.100} is cut short. {AGAIN}")
            self._buffers[index] = content
        return self._buffers[index]

    def _view(self, user: Json, count: int, width: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        view = self.item("bufferViews", user["bufferView"])
        start, offset = view.get("byteOffset", 0), user.get("byteOffset", 0)
        stride = view.get("byteStride") or width * dtype.itemsize
        if min(start, offset, stride, view["byteLength"]) < 0:
            raise InputError(f"it has a negative offset, stride or length. {AGAIN}")
        content = memoryview(self.buffer(view["buffer"]))[start : start + view["byteLength"]]
        if count and offset + (count - 1) * stride + width * dtype.itemsize > len(content):
            raise InputError(f"an accessor runs past the end of its data. {AGAIN}")
        return np.ndarray((count, width), dtype, content, offset, (stride, dtype.itemsize))

    def _fetched(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        file = (self._folder / unquote(uri).replace("\\", "/")).resolve()
        if re.match(r"[\w+.-]+:", uri) or not file.is_relative_to(self._folder):
            raise InputError(
                f"its buffer {uri[:100]!r} is outside its folder, and is not read. "
                "Export it as one .glb file."
            )
        if not file.is_file():
            raise InputError(f"its buffer {uri[:100]!r} is missing. Copy it to the same folder.")
        if file.stat().st_size + sum(map(len, self._buffers.values())) > MAX_BYTES:
            raise InputError(f"its buffers come to over {MAX_BYTES >> 30} GiB. Simplify it.")
        return file.read_bytes()


def _unpacked(content: bytes) -> tuple[Json, bytes]:
    """The JSON, and a GLB's own buffer."""
    embedded = b""
    if content.startswith(b"glTF"):
        version, length, text_length = struct.unpack_from("<3I", content, 4)
        if version != 2:
            raise InputError(f"it is glTF {version}. Export it as glTF 2.")
        if length > len(content):
            raise InputError(f"it is cut short, at {len(content):,} bytes of {length:,}. {AGAIN}")
        content, embedded = content[20 : 20 + text_length], content[28 + text_length : length]
    tree = json.loads(decode(content))
    if not str(tree["asset"]["version"]).startswith("2"):
        raise InputError(f"it is glTF {tree['asset']['version']!s:.9}. Export it as glTF 2.")
    return tree, embedded
