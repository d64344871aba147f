"""A recording as CSV, MAT or HDF5, or its metadata alone as JSON."""

import json
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hapticd.errors import InputError
from hapticd.files import writing
from hapticd.jobs.recording.format import Recording
from hapticd.progress import Progress, silent
from hapticd.rows import Rows, columns
from hapticd.scene.model import FORMAT
from hapticd.tables import write_table

Columns = dict[str, NDArray[Any]]
MAX_MAT_TICKS = 15_000_000  # it is built in memory: half an hour at 8 kHz
_PARTS = {"velocity": ("vx", "vy", "vz"), "orientation": ("qw", "qx", "qy", "qz")}


def export(recording: Recording, out: Path, overwrite: bool, progress: Progress = silent) -> int:
    """The format follows the suffix of `out`. Returns the number of ticks."""
    if (write := _WRITERS.get(out.suffix.lower())) is None:
        raise InputError(f"Cannot tell the format of {out}. End it in {', '.join(_WRITERS)}.")
    ticks = 0

    def batches() -> Iterator[Columns]:
        nonlocal ticks
        simulated = recording.header.profile.simulated
        yield table_of(np.zeros(0, recording.dtype), simulated)  # the names, if there are no ticks
        for rows in recording.batches():
            ticks += len(rows)
            progress("Exporting", None)
            yield table_of(rows, simulated)

    with writing(out, overwrite) as temporary:
        write(temporary, batches(), json.dumps(metadata(recording), indent=1))
    return ticks


def metadata(recording: Recording) -> dict[str, Any]:
    header = recording.header
    try:
        first = header.state["layers"][header.state["dynamics"]["current"]]["program"]
    except (KeyError, IndexError, TypeError):
        raise InputError(f"{recording.path} is damaged: it does not give its scene.") from None
    return {
        "format": FORMAT,
        **header.model_dump(mode="json", exclude={"state", "layout"}, exclude_none=True),
        "simulated": header.profile.simulated,
        "program": first,
        "commands": recording.entries("command"),
        "events": recording.entries("event"),
        "warnings": recording.warnings(),
    }


def table_of(rows: Rows, simulated: bool) -> Columns:
    table = columns(rows)
    for name in rows.dtype.names or ():
        if rows[name].ndim == 1 and name != "time":
            table[name] = rows[name]
        elif name not in ("time", "position", "force"):
            parts = _PARTS.get(name) or [f"{name}_{axis}" for axis in "xyz"]
            table.update(zip(parts, rows[name].T, strict=False))
    return {**table, "simulated": np.full(len(rows), simulated, np.uint8)}


def _csv(path: Path, batches: Iterator[Columns], about: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        for number, batch in enumerate(batches):
            write_table(stream, batch, header=number == 0)


def _mat(path: Path, batches: Iterator[Columns], about: str) -> None:
    from scipy.io import savemat

    parts, ticks = [], 0
    for batch in batches:
        parts.append(batch)
        if (ticks := ticks + len(batch["t"])) > MAX_MAT_TICKS:
            raise InputError(f"A MAT file takes up to {MAX_MAT_TICKS:,} ticks. Export to .h5.")
    whole = {name: np.concatenate([part[name] for part in parts], dtype=float) for name in parts[0]}
    savemat(str(path), {**whole, "metadata": about}, appendmat=False, oned_as="column")


def _hdf5(path: Path, batches: Iterator[Columns], about: str) -> None:
    import h5py

    with h5py.File(path, "w") as file:
        file["metadata"] = about
        for name, column in next(batches).items():
            file.create_dataset(name, data=column, maxshape=(None,), chunks=(8192,))
        for batch in batches:
            for name, column in batch.items():
                size = len(file[name])
                file[name].resize((size + len(column),))
                file[name][size:] = column


def _json(path: Path, batches: Iterator[Columns], about: str) -> None:
    path.write_text(about + "\n", encoding="utf-8")
    deque(batches, 0)  # only to count the ticks that it describes


_WRITERS: dict[str, Callable[[Path, Iterator[Columns], str], None]] = {
    ".csv": _csv,
    ".mat": _mat,
    ".h5": _hdf5,
    ".hdf5": _hdf5,
    ".json": _json,
}
