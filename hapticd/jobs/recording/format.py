"""The recording file: a first line, then checksummed chunks, only ever appended.

A file cut off anywhere is therefore good up to its last whole chunk.
"""

import json
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from hapticd.errors import InputError
from hapticd.rows import Layout, Rows, dtype_of
from hapticd.scene import library
from hapticd.scene.model import FORMAT, Model, explained, without_format
from hapticd.scene.profile import Profile, Rate

MAGIC = b"hapticd recording\n"
MAX_CHUNK = 64 << 20  # bytes, unpacked
# Each chunk is a kind, its length, its CRC-32, and then that many bytes packed by zlib.
_FRAME = struct.Struct("<cII")
Kind = Literal[b"H", b"L", b"T"]  # the header; a list of log entries; ticks
_NEEDED = {("tick", "i8", 1), ("time", "f8", 1), ("dt", "f8", 1)}
_NEEDED |= {("position", "f8", 3), ("force", "f8", 3)}


class Header(Model):
    version: str  # of hapticd
    created: str
    profile: Profile
    rate: Rate
    guard: bool
    layout: Layout
    first_tick: int
    state: dict[str, Any]  # the scenes, and all that the force carried over from earlier ticks

    def chunk(self) -> bytes:
        fields = {**self.model_dump(exclude_none=True), "format": FORMAT}
        return MAGIC + chunk(b"H", json.dumps(fields).encode())


def chunk(kind: Kind, content: bytes) -> bytes:
    packed = zlib.compress(content, 1)
    return _FRAME.pack(kind, len(packed), zlib.crc32(packed)) + packed


class Recording:
    """A recording on disk. Its log is read at once, and its ticks as they are asked for."""

    def __init__(self, name: str | Path) -> None:
        self.path = library.locate("recording", name)
        self.unreadable = 0  # bytes after the last whole chunk
        self.spoiled = False  # a chunk before that fails its check
        try:
            chunks = self._chunks(b"HL")
            fields = json.loads(next(chunks, b"{}"))
            if not fields or self.spoiled:
                raise ValueError("it has no header")
            with explained(self.path):
                self.header = Header.model_validate(without_format(fields, self.path))
            self.dtype = _checked_dtype(self.header.layout)
            self.log: list[dict[str, Any]] = [dict(e) for part in chunks for e in json.loads(part)]
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"{self.path} is damaged: {error}.") from None

    def entries(self, key: str) -> list[dict[str, Any]]:
        """Those of one kind: `command`, `event`, `dropped` or `end`."""
        return [entry for entry in self.log if key in entry]

    def warnings(self) -> list[str]:
        found = [
            f"{each['dropped']} were dropped while recording." for each in self.entries("dropped")
        ]
        if self.spoiled:
            found.append(f"{self.path} is damaged, so there are gaps in its ticks or commands.")
        if not self.entries("end"):
            rest = f" The last {self.unreadable:,} bytes are unreadable." * bool(self.unreadable)
            found.append(f"{self.path} was not closed, or is damaged: its end is missing.{rest}")
        return found

    def batches(self) -> Iterator[Rows]:
        for content in self._chunks(b"T"):
            if len(content) % self.dtype.itemsize:
                raise InputError(f"{self.path} is damaged: its ticks do not fit their layout.")
            yield np.frombuffer(content, self.dtype)

    def _chunks(self, kinds: bytes) -> Iterator[bytes]:
        try:
            with self.path.open("rb") as file:
                if file.read(len(MAGIC)) != MAGIC:
                    raise InputError(f"{self.path} is not a hapticd recording.")
                good = file.tell()
                while len(frame := file.read(_FRAME.size)) == _FRAME.size:
                    kind, length, check = _FRAME.unpack(frame)
                    packed = file.read(min(length, MAX_CHUNK))
                    if not packed or len(packed) != length:
                        break
                    if zlib.crc32(packed) != check:
                        continue  # the next may be whole
                    self.spoiled |= file.tell() - length - _FRAME.size != good
                    good = file.tell()
                    if kind in kinds:
                        yield _unpack(packed)
                self.unreadable = file.seek(0, 2) - good
        except (OSError, zlib.error) as error:
            raise InputError(f"Cannot read {self.path}: {error}.") from None


def _checked_dtype(layout: Layout) -> np.dtype[np.void]:
    if _NEEDED - set(layout):
        raise ValueError("its ticks lack positions or forces")
    for name, _, count in layout:
        if not (re.fullmatch(r"[a-z]\w{0,30}", name, re.ASCII) and 1 <= count <= 64):
            raise ValueError(f"its ticks cannot have the field {name!r:.40}, of {count} number(s)")
    return dtype_of(layout)


def _unpack(packed: bytes) -> bytes:
    unpacker = zlib.decompressobj()
    content = unpacker.decompress(packed, MAX_CHUNK)
    if not unpacker.eof:
        raise zlib.error("a chunk unpacks to over 64 MiB")
    return content
