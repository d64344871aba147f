"""A run as every change of its valves, from which it can be run again, bit for bit."""

import hashlib
import json
import math
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr, Strict

from hapticd._version import __version__
from hapticd.errors import InputError
from hapticd.excavator.linkage import Floats
from hapticd.excavator.machine import Machine
from hapticd.excavator.simulator import RATE, Excavator
from hapticd.excavator.site import MAX_CELLS, Site
from hapticd.excavator.trench import Score, Trench
from hapticd.files import writing
from hapticd.scene.model import FORMAT, Model, Number, explained, without_format

OPEN = 10_000  # a valve that is fully open: a run uses the whole numbers that are stored
MAX_STEPS = 4 * 3600 * RATE
MAX_CHANGES = 3_000_000
ROW = np.dtype("<i4"), 7  # the step, and the six valves from then on
PARTS = {"header.json": 1 << 22, "valves": 28 * MAX_CHANGES, "heights": 8 * MAX_CELLS**2}  # bytes
Angle = Annotated[Number, Field(ge=-1e3, le=1e3)]
Side = Annotated[int, Strict(), Field(ge=16, le=MAX_CELLS)]


class Header(Model):
    release: str = __version__
    simulated: bool = True
    scripted: bool  # whether the scripted operator did any of it
    machine: Machine
    site: Site
    shape: tuple[Side, Side]  # of the site, in rows and columns
    task: Trench | None = None
    angles: tuple[Angle, Angle, Angle, Angle]  # at the start
    steps: Annotated[int, Strict(), Field(ge=0, le=MAX_STEPS)]
    digest: str  # of the state at the end
    score: Score | None = None  # as it was then


@dataclass(frozen=True, eq=False)
class Journal:
    header: Header
    changes: NDArray[np.int32]  # in rows of `ROW`
    heights: Floats | None  # unless the site was level

    @property
    def machine(self) -> Machine:
        return self.header.machine

    @property
    def task(self) -> Trench | None:
        return self.header.task

    @property
    def score(self) -> Score | None:
        """As it was stored, whatever a replay gives now."""
        return self.header.score

    @property
    def site(self) -> Site:
        """It needs no file but the journal."""
        site = _Surveyed(**dict(self.header.site))
        site._heights = np.zeros(self.header.shape) if self.heights is None else self.heights
        return site

    def replay(self) -> "Replay":
        return Replay(self)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        with (
            writing(Path(path), overwrite) as temporary,
            zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            archive.writestr("header.json", json.dumps({"format": FORMAT, **self.header.plain()}))
            archive.writestr("valves", self.changes.astype(ROW[0]).tobytes())
            if self.heights is not None:
                archive.writestr("heights", self.heights.astype("<f8").tobytes())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            parts = _unpacked(Path(path))
            fields = dict(json.loads(parts["header.json"]))
            with explained(path):  # with no folder, nothing in it can name a file to be read
                header = Header.model_validate(
                    without_format(fields, path), context={"folder": None}
                )
            changes, heights = np.frombuffer(parts["valves"], ROW[0]).reshape(-1, ROW[1]), None
            steps = np.concatenate([[-1], changes[:, 0], [header.steps]])
            if (np.diff(steps) <= 0).any() or (np.abs(changes[:, 1:] / OPEN) > 1).any():
                raise ValueError("its valves are out of order or out of range")
            if "heights" in parts:
                heights = np.frombuffer(parts["heights"], "<f8").reshape(header.shape)
                if not (np.abs(heights) < 1e6).all():
                    raise ValueError("its heights are out of range")
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, TypeError, ValueError) as e:
            raise InputError(
                f"{path} is not an excavator's journal, or is damaged: {e}. Copy it again from "
                "where it was saved."
            ) from None
        return cls(header, changes, heights)


def _unpacked(path: Path) -> dict[str, bytes]:
    parts = {}
    with zipfile.ZipFile(path) as archive:
        for name, limit in PARTS.items():
            if name in archive.namelist():
                with archive.open(name) as part:
                    parts[name] = part.read(limit + 1)
                if len(parts[name]) > limit:
                    raise ValueError(f"its {name} is over the limit of {limit >> 20} MiB")
            elif name != "heights":
                raise ValueError(f"it has no {name}")
    return parts


class _Surveyed(Site):
    _heights: Floats = PrivateAttr()

    def heights(self) -> Floats:
        return self._heights


class Replay:
    def __init__(self, journal: Journal) -> None:
        self.journal, self.duration = journal, journal.header.steps / RATE
        self.excavator = Excavator(journal.machine, journal.site)
        self.excavator.place(journal.header.angles)
        self.excavator.step([0, 0, 0, 0], 0.0)  # which compiles
        self._starts = np.append(journal.changes[:, 0], journal.header.steps).astype(np.int64)
        self._step, self._due = 0, 0.0

    @property
    def time(self) -> float:
        return self._step / RATE

    def advance(self, seconds: float) -> bool:
        """Run on, by however little or much. False once it has come to the end."""
        if not seconds >= 0:
            raise InputError("A replay runs only forwards. Start another to go back.")
        self._due = min(self._due + seconds * RATE, self.journal.header.steps)
        while self._step < (due := math.floor(self._due + 1e-6)):
            row = int(np.searchsorted(self._starts, self._step, "right"))
            valves = self.journal.changes[row - 1, 1:] / OPEN if row else np.zeros(6)
            steps = min(int(self._starts[row]), due, self._step + RATE) - self._step
            self.excavator.step(valves, steps / RATE)
            self._step += steps
        return self._step < self.journal.header.steps

    def score(self) -> Score | None:
        return self.journal.task.score(self.excavator) if self.journal.task else None

    @property
    def identical(self) -> bool | None:
        """Whether it ended bit for bit as the run did. None before the end."""
        header = self.journal.header
        return digest(self.excavator) == header.digest if self._step == header.steps else None


def digest(excavator: Excavator) -> str:
    state, relief = excavator.state(), excavator.worksite.relief()
    counts = state.time, state.heading, state.contact.load, state.stalls, state.wrong_actions
    parts = relief.z, relief.loose, state.angles, state.origin, state.openings, state.loads, counts
    return hashlib.sha256(b"".join(np.asarray(each, "<f8").tobytes() for each in parts)).hexdigest()
