"""SurfaceTopography's reader of text exports, made to lose no row of heights.

By itself it decodes by the locale, and takes a row with one unknown word for part of the heading.
"""

import io
import math
from pathlib import Path

from SurfaceTopography.IO.Text import AscReader

from hapticd.base.decoding import encoding_of
from hapticd.meshes.matrix import is_gap
from hapticd.tables.cells import parse_plain

ROW = 8  # numbers or gaps, which is more than a line of a heading has


class TextExport(AscReader):  # type: ignore[misc]
    def __init__(self, path: Path) -> None:
        self.fault, self._line = "", 0  # the first row that could not be read
        with path.open("rb") as file:
            super().__init__(io.TextIOWrapper(file, encoding_of(file), "replace"))

    def parse_data(self, line: str) -> list[float]:
        """A ValueError makes the line part of the heading."""
        self._line += 1
        try:
            return list(super().parse_data(line))
        except ValueError:
            cells = line.split()
            heights: list[float] = parse_plain(cells, ".").tolist()
            unread = (cell for cell, z in zip(cells, heights, strict=True) if math.isnan(z))
            words = [cell for cell in unread if not is_gap(cell)]
            if len(cells) - len(words) < ROW or cells[0] == "#":
                raise
            if words and not self.fault:
                self.fault = f"line {self._line} has {words[0][:40]!r}, which is not a height"
            return heights
