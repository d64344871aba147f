"""Gives tables, MAT files and recordings one interface for fetching signals by name."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hapticd.base.errors import InputError, Parameter
from hapticd.tables import Quantity, matlab, read_table
from hapticd.tables.arrays import extent, signals
from hapticd.tables.block import NOT_FINITE
from hapticd.tables.headings import beyond_doubt, parse_heading
from hapticd.tables.kinds import first_bytes
from hapticd.tables.reading import holds_arrays
from hapticd.tables.table import known_unit
from hapticd.tables.units import SI
from hapticd_calibration.records import Floats

MAX_SAMPLES = 20_000_000


class Signal(NamedTuple):
    values: Floats  # only one, for a scalar
    quantity: Quantity | None  # if it is known, the values are in SI


class _Table:
    spoiled: tuple[str, ...] = ()

    def __init__(self, path: Path, units: Mapping[str, str], part: str | None) -> None:
        self._table = read_table(path, units=units, need_header=False, part=part)
        self.path, self.notes = path, self._table.notes
        _check_length(path, len(self._table))

    def __contains__(self, name: str) -> bool:
        return self._table.find(name) is not None

    def signal(self, name: str, assumed: Quantity | None = None) -> Signal:
        return Signal(*self._table.signal(name, assumed))

    def place(self, row: int) -> str:
        return self._table.place(row)

    def scalar(self, name: str) -> float | None:
        return None  # A table's settings are read by `times`.

    def times(self) -> Floats | None:
        return self._table.time() if self._table.has_time() else None


class _Arrays:
    """Time runs along a matrix's longer side, and `name:2` is its second signal."""

    spoiled: tuple[str, ...] = ()

    def __init__(self, path: Path, arrays: matlab.Arrays, units: Mapping[str, str]) -> None:
        self.path, self._arrays, self._units = path, arrays, {}
        self.notes: list[str] = []  # how each signal was read
        for name, unit in units.items():
            self._units[self._require(name)] = unit, known_unit(name, unit, path)

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    def place(self, row: int) -> str:
        return f"sample {row + 1}"

    def times(self) -> Floats | None:
        return None

    def scalar(self, name: str) -> float | None:
        found = self._find(name)
        alone = found and self._arrays[found[0]].size == 1
        return float(self.signal(name).values[0]) if alone else None

    def signal(self, name: str, assumed: Quantity | None = None) -> Signal:
        """Fetch a signal. If it states no unit, it is taken to be of the `assumed` quantity."""
        key, number = found = self._require(name)
        values = self._column(key, number)
        if not (finite := np.isfinite(values)).all():
            place = self.place(int(finite.argmin()))
            raise InputError(f"{self.path}, {name}, {place}: {NOT_FINITE}")
        if stated := self._units.get(found) or self._units.get((key, None)):
            self.notes.append(f"{name}: in {stated[0]} (from --unit)")
            return Signal(stated[1].to_si(values), stated[1].quantity)
        heading = parse_heading(key.rpartition(".")[2])
        if unit := beyond_doubt(heading.text, heading.unit, assumed):
            self.notes.append(f"{name}: in {heading.unit}")
            return Signal(unit.to_si(values), unit.quantity)
        if len(values) > 1:
            how = f"no unit given, taken as {SI[assumed]}" if assumed else "as it is written"
            self.notes.append(f"{name}: {how}")
        return Signal(values, assumed)

    def _column(self, key: str, number: int | None) -> Floats:
        array = self._arrays[key]
        count, length = extent(array) or (0, 0)
        _check_length(f"{self.path}, {key}", length)
        if not count or array.nbytes > matlab.MAX_BYTES:
            raise InputError(
                f"{self.path}: {key} is {' × '.join(map(str, array.shape))}. "
                "Save it as a vector, or a matrix of up to 1 GiB."
            )
        if count > 1 if number is None else not 1 <= number <= count:
            raise InputError(
                f"{self.path}: {key} holds {count} signal(s). Name one, {key}:1 to {key}:{count}."
            )
        return np.array(signals(array)[(number or 1) - 1])

    def _find(self, name: str) -> tuple[str, int | None] | None:
        numbered = re.fullmatch(r"(.+):(\d{1,9})", name)
        name, number = (numbered[1], int(numbered[2])) if numbered else (name, None)
        alike = [key for key in self._arrays if key.casefold() == name.casefold()]
        keys = [name] if name in alike else alike
        return (keys[0], number) if len(keys) == 1 else None

    def _require(self, name: str) -> tuple[str, int | None]:
        if found := self._find(name):
            return found
        listing = ", ".join(list(self._arrays)[:30]) + ", ..." * (len(self._arrays) > 30)
        raise InputError(
            f"{self.path} has no real numeric array {name!r}. It has: {listing or 'none'}. "
            "Cells, tables and other objects must be saved as plain arrays."
        )


Source = _Table | _Arrays


def _check_length(where: object, samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise InputError(f"{where}: more than the limit of {MAX_SAMPLES:,} samples. Cut it down.")


def _recording(path: Path, units: Mapping[str, str]) -> Source:
    from hapticd.runtime.recording.export import table_of
    from hapticd.runtime.recording.format import Recording

    recording = Recording(path)
    batches, ticks = [np.zeros(0, recording.dtype)], 0
    for rows in recording.batches():
        batches.append(rows)
        if (ticks := ticks + len(rows)) * rows.itemsize > matlab.MAX_BYTES:
            raise InputError(f"{path}: its ticks are over the limit of 1 GiB. Export it to .h5.")
    if not ticks:
        raise InputError(f"{path} holds no ticks. Record it again.")
    columns = table_of(np.concatenate(batches), recording.header.profile.simulated)
    source = _Arrays(path, {**columns, "rate": np.array(recording.header.rate)}, units)
    source.spoiled = tuple(recording.warnings())
    return source


@contextmanager
def open_source(path: Path, units: Mapping[str, str], part: str | None = None) -> Iterator[Source]:
    """Open a file in the format that its content shows, or else its suffix."""
    if first_bytes(path).startswith(b"hapticd recording") or path.suffix.lower() == ".hrec":
        if part is not None:
            raise InputError(
                f"{path} is a recording, which has no parts. Leave ", Parameter("part"), " out."
            )
        yield _recording(path, units)
    elif holds_arrays(path):
        with matlab.open_arrays(path) as arrays:
            yield _Arrays(path, arrays if part is None else _within(path, arrays, part), units)
    else:
        yield _Table(path, units, part)


def _within(path: Path, arrays: matlab.Arrays, part: str) -> matlab.Arrays:
    """The file's scalars, and the fields of the struct that `part` names or belongs to."""
    scalars = {key: array for key, array in arrays.items() if array.size == 1}
    if fields := [key for key in arrays if key.casefold().startswith(f"{part.casefold()}.")]:
        return scalars | {key[len(part) + 1 :]: arrays[key] for key in fields}
    if part not in arrays:
        raise InputError(
            f"{path} has no part {part!r}. Give ",
            Parameter("part"),
            f" a struct or variable from: {', '.join(list(arrays)[:30])}.",
        )
    struct = part[: part.rfind(".") + 1]
    return scalars | {key.removeprefix(struct): arrays[key] for key in arrays}
