"""PLY, binary or text.

trimesh 5.2 was tried. It refuses a binary file that mixes triangles with other polygons, reads a
text file that is cut short without a word, and takes twice the memory.
"""

import re
import struct
from array import array
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hapticd.base.decoding import decode
from hapticd.base.errors import InputError
from hapticd.meshes.polygons import thin_faces, triangulated
from hapticd.meshes.soup import AGAIN, Soup, check_count, soup_of
from hapticd.meshes.text import BATCH, batches

_NAMES = {
    "b": "char int8",
    "B": "uchar uint8",
    "h": "short int16",
    "H": "ushort uint16",
    "i": "int int32",
    "I": "uint uint32",
    "q": "int64",
    "Q": "uint64",
    "f": "float float32",
    "d": "double float64",
}
_CODES = {name: code for code, names in _NAMES.items() for name in names.split()}
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_END_HEADER = re.compile(rb"(?i)[\r\n][ \t]*end_header[ \t]*(\r\n|\r|\n)")
_TEXT = "="  # whose numbers are first parsed to doubles, and then read like binary ones

Columns = dict[str, NDArray[Any]]  # a list's values are end to end; "NAME count" has their lengths


class Property(NamedTuple):
    name: str
    code: str  # of its type, for both NumPy and struct
    count_code: str = ""  # if it is a list


class Element(NamedTuple):
    rows: int
    properties: list[Property]


def read_ply(path: Path) -> Soup:
    order, elements, header_lines = _header(path)
    if "face" not in elements or not elements["face"].rows:
        raise InputError(
            "it has triangle strips and no faces. Export it with plain faces."
            if "tristrips" in elements
            else "it is a point cloud, with no faces. Make a surface from it first."
        )
    check_count(elements["face"].rows)
    body, spare = _parsed(path, header_lines, elements) if order == _TEXT else (_binary(path), 0)
    tables, at = {}, 0
    for name, element in elements.items():
        try:
            tables[name], at = _alike(body, at, element) or _row_by_row(body, at, element)
        except (ValueError, TypeError, OverflowError, struct.error):
            raise InputError(
                f"it is cut short or damaged, within the {element.rows:,} rows of {name!r} that "
                f"its header promises. {AGAIN}"
            ) from None
    if len(body) - at > 2:  # a line end may follow
        raise InputError(f"it holds more than its header describes. {AGAIN}")
    vertex, face = tables.get("vertex", {}), tables["face"]
    key = next((key for key in ("vertex_indices", "vertex_index") if f"{key} count" in face), None)
    if key is None or any(axis not in vertex or f"{axis} count" in vertex for axis in "xyz"):
        raise InputError(f"it needs vertices with x, y, z and faces with vertex_indices. {AGAIN}")
    points = np.column_stack([vertex[axis] for axis in "xyz"])
    points = points.astype(np.result_type(points, np.float32), copy=False)
    sides = face[f"{key} count"]
    notes = [f"Left out {spare:,} value(s) that its header does not describe."] if spare else []
    return soup_of(triangulated(points, face[key].reshape(-1), sides), notes + thin_faces(sides))


def _header(path: Path) -> tuple[str, dict[str, Element], int]:
    """The byte order, the elements, and the number of lines."""
    with path.open("rb") as file:
        start = file.read(BATCH)
    end = _END_HEADER.search(start)  # Binary data after it would confuse the decoder.
    lines = re.split(r"\r\n?|\n", decode(start[: end.end()] if end else start).lower())
    if not "".join(lines[:9]).lstrip().startswith("ply"):
        raise InputError(f"it does not begin with 'ply', so it is not a PLY file. {AGAIN}")
    order, elements, properties = "", {}, list[Property]()

    def code(kind: str) -> str:
        return "d" if order == _TEXT else order + _CODES[kind]

    for number, line in enumerate(lines, 1):
        match line.split():
            case ["format", name, *_] if name in _ORDERS:
                order = _ORDERS[name]
            case ["element", name, rows] if order and re.fullmatch(r"\d{1,18}", rows):
                properties = []
                elements[name] = Element(int(rows), properties)
            case ["property", "list", count, kind, name] if {count, kind} <= _CODES.keys():
                properties.append(Property(name, code(kind), code(count)))
            case ["property", kind, name] if kind in _CODES:
                properties.append(Property(name, code(kind)))
            case ["end_header"]:
                return order, elements, number
            case ["format" | "element" | "property", *_]:
                raise InputError(f"line {number}, {line[:60]!r}, is not valid PLY. {AGAIN}")
    raise InputError(f"it is cut short or damaged: its header has no end_header. {AGAIN}")


def _parsed(path: Path, header_lines: int, elements: dict[str, Element]) -> tuple[memoryview, int]:
    """A text file's numbers, and how many were left out from the ends of its rows."""
    blocks, widths = [], array("i")
    for batch in batches(path):
        lines = batch.lines[max(header_lines + 1 - batch.start, 0) :]
        blocks.append(batch.numbers(" ".join(lines).split()))
        widths.extend(filter(None, map(len, map(str.split, lines))))
    values, spare = np.concatenate(blocks), np.empty(0, int)
    if len(widths) == sum(each.rows for each in elements.values()):  # a row a line
        spare = _undescribed(values, np.asarray(widths), elements)
    return (np.delete(values, spare) if len(spare) else values).view(np.uint8).data, len(spare)


def _undescribed(
    values: NDArray[Any], widths: NDArray[Any], elements: dict[str, Element]
) -> NDArray[Any]:
    """The places of the values that follow a row's last property."""
    ends, first, places = np.cumsum(widths, dtype=np.int64), 0, []
    for name, element in elements.items():
        rows = slice(first, first := first + element.rows)
        at = ends[rows] - widths[rows]
        for each in element.properties:
            listed = values.take(at, mode="clip").clip(0, 2**31) if each.count_code else 0
            at += 1 + np.nan_to_num(listed).astype(np.int64)
        if ((over := ends[rows] - at) < 0).any():
            row = int((over < 0).argmax()) + 1
            raise InputError(f"it is cut short or damaged, in row {row:,} of {name!r}. {AGAIN}")
        places.append(np.repeat(at - (np.cumsum(over) - over), over) + np.arange(over.sum()))
    return np.concatenate(places)


def _binary(path: Path) -> memoryview:
    content = path.read_bytes()
    end = _END_HEADER.search(content)
    return memoryview(content)[end.end() if end else len(content) :]


def _alike(body: memoryview, at: int, element: Element) -> tuple[Columns, int] | None:
    """An element and where it ends, if all its rows are as long as the first."""
    if not element.rows or not element.properties:
        return {}, at
    first, _ = _row_by_row(body, at, element._replace(rows=1))
    fields: list[Any] = []
    for name, code, count_code in element.properties:
        if count_code:
            fields += [(f"{name} count", count_code), (name, code, (len(first[name]),))]
        else:
            fields.append((name, code))
    row = np.dtype(fields)
    counts = [f"{each.name} count" for each in element.properties if each.count_code]
    end = at + element.rows * row.itemsize
    if counts and end > len(body):
        return None
    rows = np.frombuffer(body, row, element.rows, at)
    if any((rows[name] != rows[name][0]).any() for name in counts):
        return None
    return {name: rows[name] for name, *_ in fields}, end


def _row_by_row(body: memoryview, at: int, element: Element) -> tuple[Columns, int]:
    steps = [
        (bytearray(), array("q"), struct.calcsize(code), struct.Struct(count_code))
        for _, code, count_code in element.properties
    ]
    for _ in range(element.rows):
        for values, counts, size, counter in steps:
            if counter.size:
                counts.append(int(counter.unpack_from(body, at)[0]))
                at, size = at + counter.size, size * counts[-1]
            if not 0 <= size <= len(body) - at:
                raise ValueError("past the end")
            values += body[at : at + size]
            at += size
    columns: Columns = {}
    for each, (values, counts, _, _) in zip(element.properties, steps, strict=True):
        columns[each.name] = np.frombuffer(values, each.code)
        if each.count_code:
            columns[f"{each.name} count"] = np.array(counts)
    return columns, at
