"""Files of anyone's signals, behind one interface."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hapticd.errors import InputError
from hapticd.tables import Quantity, read_table
from hapticd.tables.units import EXAMPLES, SI, find_unit
from hapticd_calibration import matlab
from hapticd_calibration.records import Floats

MAX_SAMPLES = 20_000_000
_ARRAY_MARKS = (b"MATLAB", b"\x89HDF")


class Signal(NamedTuple):
    values: Floats  # only one, for a scalar
    quantity: Quantity | None  # if it is known, the values are in SI


class Source(ABC):
    path: Path
    notes: list[str]  # how each signal was read
    spoiled: tuple[str, ...] = ()

    @abstractmethod
    def __contains__(self, name: str) -> bool: ...

    @abstractmethod
    def signal(self, name: str, assumed: Quantity | None = None) -> Signal:
        """One that states no unit is of the `assumed` quantity."""

    @abstractmethod
    def place(self, row: int) -> str: ...

    def scalar(self, name: str) -> float | None:
        return None


class _Text(Source):
    def __init__(self, path: Path, units: Mapping[str, str]) -> None:
        self._table = read_table(path, units=units, need_header=False)
        self.path, self.notes = path, self._table.notes
        _check_length(path, len(self._table))

    def __contains__(self, name: str) -> bool:
        return self._table.find(name) is not None

    def signal(self, name: str, assumed: Quantity | None = None) -> Signal:
        return Signal(*self._table.signal(name, assumed))

    def place(self, row: int) -> str:
        return f"line {self._table.line(row)}"


class _Arrays(Source):
    """Time runs along a matrix's longer side, and `name:2` is its second signal."""

    def __init__(self, path: Path, arrays: matlab.Arrays, units: Mapping[str, str]) -> None:
        self.path, self.notes, self._arrays, self._units = path, [], arrays, {}
        for name, unit in units.items():
            if (known := find_unit(unit)) is None:
                raise InputError(
                    f"{path}: --unit {name}={unit} gives an unknown unit. "
                    f"Use {'; '.join(EXAMPLES.values())}."
                )
            self._units[self._require(name)] = unit, known

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    def place(self, row: int) -> str:
        return f"sample {row + 1}"

    def scalar(self, name: str) -> float | None:
        found = self._find(name)
        alone = found and self._arrays[found[0]].size == 1
        return float(self.signal(name).values[0]) if alone else None

    def signal(self, name: str, assumed: Quantity | None = None) -> Signal:
        key, number = found = self._require(name)
        values = self._column(key, number)
        if not (finite := np.isfinite(values)).all():
            raise InputError(
                f"{self.path}, {name}, {self.place(int(finite.argmin()))}: it is not a finite "
                "number. Cut the record to a stretch with no gaps."
            )
        if stated := self._units.get(found) or self._units.get((key, None)):
            self.notes.append(f"{name}: in {stated[0]} (from --unit)")
            return Signal(stated[1].to_si(values), stated[1].quantity)
        if assumed and len(values) > 1:
            self.notes.append(f"{name}: no unit given, taken as {SI[assumed]}")
        return Signal(values, assumed)

    def _column(self, key: str, number: int | None) -> Floats:
        array = self._arrays[key]
        *sides, length = sorted(side for side in array.shape if side > 1) or [1]
        _check_length(f"{self.path}, {key}", length)
        if len(sides) > 1 or array.nbytes > matlab.MAX_BYTES:
            raise InputError(
                f"{self.path}: {key} is {' × '.join(map(str, array.shape))}. "
                "Save it as a vector, or a matrix of up to 1 GiB."
            )
        count = sides[0] if sides else 1
        if count > 1 if number is None else not 1 <= number <= count:
            raise InputError(
                f"{self.path}: {key} holds {count} signal(s). Name one, {key}:1 to {key}:{count}."
            )
        matrix = np.atleast_2d(np.squeeze(array[()]))
        matrix = matrix.T if len(matrix) == length else matrix
        with np.errstate(invalid="ignore"):
            return np.array(matrix[(number or 1) - 1], float)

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


def _check_length(where: object, samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise InputError(f"{where}: more than the limit of {MAX_SAMPLES:,} samples. Cut it down.")


def _recording(path: Path, units: Mapping[str, str]) -> Source:
    from hapticd.jobs.recording.export import table_of
    from hapticd.jobs.recording.format import Recording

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
def open_source(path: Path, units: Mapping[str, str]) -> Iterator[Source]:
    """By its content, or else its suffix."""
    start, suffix = first_bytes(path), path.suffix.lower()
    if start.startswith(b"hapticd recording") or suffix == ".hrec":
        yield _recording(path, units)
    elif start.startswith(_ARRAY_MARKS) or suffix in (".mat", ".h5", ".hdf5"):
        with matlab.open_arrays(path) as arrays:
            yield _Arrays(path, arrays, units)
    else:
        yield _Text(path, units)


def first_bytes(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not an ordinary file. Give the path of one.")
        with path.open("rb") as file:
            return file.read(32)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from None
