"""The real numeric arrays in a MAT file (v5 to v7.3) or an HDF5 file, by dotted name.

SciPy's reader of v5 crashes the interpreter on some damaged files, and has no size limit.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, product
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hapticd.errors import InputError

MAX_BYTES = 1 << 30  # unpacked: a whole v5 file, or one array of v7.3
MAX_ARRAYS = 10_000
# By name. A value is an array, or a dataset that is read when it is indexed.
Arrays = dict[str, Any]

_HEADER = 128
_TYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_MATRIX, _COMPRESSED = 14, 15
_STRUCT, _NUMERIC, _COMPLEX = 2, range(6, 16), 0x800
_DAMAGE = (ValueError, LookupError, TypeError, RuntimeError, OSError, struct.error, zlib.error)


@contextmanager
def open_arrays(path: Path) -> Iterator[Arrays]:
    try:
        if h5py.is_hdf5(path):
            with h5py.File(path, "r") as file:
                yield _datasets(file)
        else:
            yield dict(islice(_Version5(path).arrays(), MAX_ARRAYS))
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Save it again.") from None


def _datasets(file: Any) -> Arrays:
    found: Arrays = {}

    def visit(name: str, item: Any) -> bool | None:
        if (
            isinstance(item, h5py.Dataset)
            and item.dtype.kind in "fiub"
            and item.size
            and not (name.startswith("#") or item.external or item.is_virtual)
            and item.attrs.get("MATLAB_class") != b"char"
            and not {"MATLAB_empty", "MATLAB_object_decode"} & set(item.attrs)
        ):
            found[name.replace("/", ".")] = item
        return len(found) == MAX_ARRAYS or None

    file.visititems(visit)
    return found


class _Version5:
    def __init__(self, path: Path) -> None:
        self._path, self._room = path, MAX_BYTES
        self._check_room(path.stat().st_size)
        self._content = memoryview(path.read_bytes())
        mark = bytes(self._content[_HEADER - 2 : _HEADER])
        if mark not in (b"IM", b"MI"):
            raise InputError(
                f"{path} is not a MAT file of v5 or later. Save it again with `save -v7`."
            )
        self._order = "<" if mark == b"IM" else ">"

    def arrays(self) -> Iterator[tuple[str, Any]]:
        for kind, content in self._elements(self._content[_HEADER:]):
            if kind == _COMPRESSED:
                ((kind, content),) = self._elements(self._unpacked(content))
            if kind != _MATRIX:
                raise ValueError("an element is not a variable")
            yield from self._matrix(content, "")

    def _check_room(self, size: int) -> None:
        if size > self._room:
            raise InputError(
                f"{self._path} holds more than the limit of {MAX_BYTES >> 20} MiB. "
                "Save only the variables needed, or use -v7.3."
            )

    def _unpacked(self, packed: memoryview) -> memoryview:
        _, size = struct.unpack(f"{self._order}II", zlib.decompressobj().decompress(packed, 8))
        self._check_room(size)
        self._room -= size
        unpacker = zlib.decompressobj()
        content = unpacker.decompress(packed, size + 16)
        if not unpacker.eof:
            raise ValueError("a variable is not of its stated size")
        return memoryview(content)

    def _elements(self, rest: memoryview) -> Iterator[tuple[int, memoryview]]:
        while rest:
            kind, size = struct.unpack_from(f"{self._order}II", rest)
            start, end = 8, 8 + size + (-size % 8) * (kind != _COMPRESSED)
            if kind >> 16:  # up to four bytes share their tag's eight
                kind, size, start, end = kind & 0xFFFF, kind >> 16, 4, 8
            if start + size > min(end, len(rest)):
                raise ValueError("an element runs past its end")
            yield kind, rest[start : start + size]
            rest = rest[end:]

    def _matrix(self, content: memoryview, name: str) -> Iterator[tuple[str, Any]]:
        parts: Iterator[Any] = (
            np.frombuffer(part, self._order + _TYPES[kind]) if kind in _TYPES else part
            for kind, part in self._elements(content)
        )
        if not content:
            return
        flags = int(next(parts)[0])
        if flags & _COMPLEX or flags & 0xFF not in (_STRUCT, *_NUMERIC):
            return
        shape, own_name = [int(length) for length in next(parts)], _text(next(parts))
        if not (name := name or own_name) or not (count := math.prod(shape)):
            return
        if flags & 0xFF != _STRUCT:
            yield name, np.reshape(next(parts), shape, order="F")
            return
        width, names = int(next(parts)[0]), next(parts)
        fields = [_text(names[at : at + width]) for at in range(0, len(names), width)]
        places = product(range(1, min(count, MAX_ARRAYS) + 1), fields)
        for (number, field), part in zip(places, parts, strict=False):
            element = f"{name}({number})" if count > 1 else name
            yield from self._matrix(part, f"{element}.{field}")


def _text(characters: Any) -> str:
    return bytes(characters).partition(b"\0")[0].decode(errors="replace")
