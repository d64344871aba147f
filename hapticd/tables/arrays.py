"""Makes tables of a MAT or HDF5 file. A struct's arrays of equal length are one table."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from hapticd.base.errors import InputError
from hapticd.tables import body, matlab
from hapticd.tables.block import Block, Cells, Floats
from hapticd.tables.headings import parse_heading
from hapticd.tables.layout import MAX_COLUMNS


def extent(array: Any) -> tuple[int, int] | None:
    """The signals and samples in a vector or matrix. Time runs along the longer side."""
    *sides, length = sorted(side for side in array.shape if side > 1) or [1]
    return None if len(sides) > 1 else (sides[0] if sides else 1, length)


def signals(array: Any) -> Floats:
    """A vector or matrix as (signals, samples). A square one has a signal in each column."""
    with np.errstate(invalid="ignore"):
        matrix = np.atleast_2d(np.squeeze(np.asarray(array[()], float)))
    return matrix.T if len(matrix) >= matrix.shape[1] else matrix


def read_arrays(path: Path) -> list[Block]:
    """Scalars become settings. Those outside any struct apply to every table."""
    groups: dict[tuple[str, int], dict[str, Floats]] = defaultdict(dict)
    scalars: dict[str, list[tuple[int, str]]] = defaultdict(list)
    room = body.MAX_CELLS
    with matlab.open_arrays(path) as arrays:
        for key, array in arrays.items():
            if (size := extent(array)) is None or size[0] > MAX_COLUMNS:
                continue
            if (room := room - array.size) < 0:
                raise InputError(
                    f"{path}: more than the limit of {body.MAX_CELLS:,} numbers. "
                    "Save only the variables needed."
                )
            struct, _, name = key.rpartition(".")
            if size[1] == 1:
                scalars[struct].append((0, f"{name} = {signals(array).item()!r}"))
            else:
                groups[struct, size[1]][name] = signals(array)
    if not groups:
        raise InputError(
            f"{path} has no real numeric vector or matrix. Cells, tables and other objects must "
            "be saved as plain arrays."
        )
    structs = Counter(struct for struct, _ in groups)
    return [
        _block(struct, members, structs[struct] == 1, scalars)
        for (struct, _), members in groups.items()
    ]


def _block(
    struct: str, members: dict[str, Floats], whole: bool, scalars: dict[str, list[tuple[int, str]]]
) -> Block:
    keys = [f"{struct}.{name}" if struct else name for name in members]
    columns = {
        name + f":{number}" * (len(matrix) > 1): values
        for name, matrix in members.items()
        for number, values in enumerate(matrix, 1)
    }
    return Block(
        tuple(map(parse_heading, columns)),
        Cells.of(list(columns.values())),
        preamble=tuple(scalars[struct]),
        common=tuple(scalars[""]),
        label=struct if struct and whole else keys[0],
        aliases=(struct, *keys),
        noun="sample",
    )
