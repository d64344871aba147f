"""Picks the reader for a file's format, and the table that the user asked for."""

import os
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path

from hapticd.base.errors import InputError, Parameter
from hapticd.base.extras import needs
from hapticd.tables import ros
from hapticd.tables.block import Block
from hapticd.tables.delimited import read_steps
from hapticd.tables.kinds import first_bytes, recorder_of
from hapticd.tables.lvm import read_lvm
from hapticd.tables.table import Table
from hapticd.tables.text import drained, read_batches

LISTED = 12  # parts, in a message

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: str | Path,
    *,
    units: Mapping[str, str] | None = None,
    need_header: bool = True,
    part: str | None = None,
) -> Table:
    """The table in a file, or that `part` of a file with several.

    `units` maps columns to units that override the file's.
    """
    blocks = _chosen(Path(path), need_header, part)
    if len(blocks) > 1:
        raise InputError(
            f"{path} holds {len(blocks)} tables. Choose one with ",
            Parameter("part"),
            f": {_listing(blocks)}.",
        )
    return _tables(Path(path), blocks, units or {}, part)[0]


def read_tables(
    path: str | Path,
    *,
    units: Mapping[str, str] | None = None,
    need_header: bool = True,
    part: str | None = None,
) -> list[Table]:
    """Every table in a file, or only that `part`."""
    return _tables(Path(path), _chosen(Path(path), need_header, part), units or {}, part)


def _tables(
    path: Path, blocks: list[Block], units: Mapping[str, str], part: str | None
) -> list[Table]:
    alone = len(blocks) == 1 and part is None
    tables = [Table(path, block, None if alone else block.label) for block in blocks]
    for name, unit in units.items():
        for table in [table for table in tables if table.find(name) is not None] or tables:
            table.override(name, unit)
    return tables


def _chosen(path: Path, need_header: bool, part: str | None) -> list[Block]:
    blocks = _blocks(path, need_header, part)
    if part is None:
        return blocks
    for found in (
        [block for block in blocks if block.label == part],
        [b for b in blocks if part.casefold() in map(str.casefold, (b.label, *b.aliases))],
    ):
        if found:
            return found
    raise InputError(
        f"{path} has no part {part!r}. Give ", Parameter("part"), f" one of: {_listing(blocks)}."
    )


def _listing(blocks: list[Block]) -> str:
    listed = "; ".join(f"{block.label!r} ({block.summary()})" for block in blocks[:LISTED])
    return listed + "; and more, which `hapticd table` lists" * (len(blocks) > LISTED)


def holds_arrays(path: Path) -> bool:
    """Whether it is a MAT or HDF5 file, by its content or else its suffix."""
    marked = first_bytes(path).startswith((b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT", b"\x89HDF"))
    return marked or path.suffix.lower() in (".mat", ".h5", ".hdf5")


def _blocks(path: Path, need_header: bool, part: str | None) -> list[Block]:
    # A pipe can be read only once, so it is taken as text. `Path.is_file` raises for a bad name.
    if os.path.isfile(path) or os.path.isdir(path):  # noqa: PTH112, PTH113
        if recorder := recorder_of(path):
            return _recorded(path, recorder, part)
        if holds_arrays(path):
            from hapticd.tables.arrays import read_arrays

            return read_arrays(path)
        if first_bytes(path).startswith(_WORKBOOKS):
            from hapticd.tables.workbook import read_workbook

            return read_workbook(path, need_header, part)
    source = partial(read_batches, path, drained(path))
    with closing(source()) as rest:
        head = next(rest, [])
        batches = chain([head], rest)
        if head and head[0][1].startswith("LabVIEW Measurement"):
            return read_lvm(path, chain.from_iterable(batches))
        message = ros.echoed_message(head)
        steps = read_steps(str(path), batches, source, need_header and not message)
    if message and len(steps) == 1:
        steps = [ros.name_echo(steps[0], message)]
    return [topic for step in steps for topic in ros.by_topic(step)]


def _recorded(path: Path, recorder: str, part: str | None) -> list[Block]:
    if recorder == "wav":
        from hapticd.tables.wav import read_wav

        return read_wav(path)
    if recorder == "tdms":
        from hapticd.tables.tdms import read_tdms

        return read_tdms(path)
    if recorder == "uff":
        from hapticd.tables.uff import read_uff

        return read_uff(path)
    try:
        from hapticd.tables.bags import read_bag
    except ModuleNotFoundError:
        raise InputError(needs("A ROS bag", "bags"), where=path) from None
    return read_bag(path, recorder, part)
