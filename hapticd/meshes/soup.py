"""What every mesh reader returns: loose triangles, which need not join. And their limits."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hapticd.base.errors import InputError

MAX_TRIANGLES = 20_000_000
MAX_BYTES = 2**31  # of any file
MAX_PARTS = 100_000  # nodes of a scene, and the pieces that they place
MAX_COORDINATE = 1e30  # float32 must hold it, with room to spare
CHUNK = 1 << 16  # triangles worked on at once, so that temporary arrays stay small

AGAIN = "Export or copy the file again."


@dataclass(frozen=True)
class Soup:
    """With z up, and in metres if the file states its unit."""

    corners: NDArray[np.float32]  # triangle, corner, axis; measured from `centre`
    centre: NDArray[np.float64]  # the middle of its bounds
    size: NDArray[np.float64]  # of its bounds
    notes: tuple[str, ...] = ()  # whatever was left out or changed, as sentences


def soup_of(corners: NDArray[np.floating[Any]], notes: Sequence[str] = ()) -> Soup:
    """Drop what is not finite and centre the rest. A float32 array is changed in place."""
    if not len(corners):
        raise InputError("it has no triangles. If it is a point cloud, make a surface from it.")
    finite = np.isfinite(corners).all(axis=(1, 2))
    if not finite.any():
        raise InputError(f"every triangle has a corner that is not a finite number. {AGAIN}")
    if dropped := len(finite) - np.count_nonzero(finite):
        corners = corners[finite]
        notes = [*notes, f"Left out {dropped:,} triangle(s) with a corner that is not finite."]
    low, high = bounds(corners)
    if (far := max(-low.min(), high.max())) > MAX_COORDINATE:
        raise InputError(f"a coordinate of {far:.3g} is past the limit of 1e30. {AGAIN}")
    centre = (low + high) / 2
    centred = corners if corners.dtype == np.float32 else np.empty(corners.shape, np.float32)
    np.subtract(corners, centre, out=centred, dtype=np.float64)
    if not centred.any():
        raise InputError(f"all its corners are at one point. {AGAIN}")
    return Soup(centred.view(np.float32), centre, high - low, tuple(notes))


def bounds(corners: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
    """The lowest and the highest of each coordinate."""
    ends = []
    for part in chunks(len(corners)):
        axes = corners[part].reshape(-1, 3).T.copy()  # NumPy is slow to reduce narrow rows
        ends += [axes.min(axis=1), axes.max(axis=1)]
    return np.array([np.min(ends, axis=0), np.max(ends, axis=0)], np.float64)


def chunks(count: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK) for start in range(0, count, CHUNK))


def check_count(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise InputError(
            f"it makes at least {triangles:,} triangles, and the limit is {MAX_TRIANGLES:,}. "
            "Simplify or crop it."
        )


def check_parts(parts: int) -> None:
    if parts > MAX_PARTS:
        raise InputError(f"it has over {MAX_PARTS:,} nodes and parts. Join its objects.")


def unit_notes(metres: float) -> list[str]:
    """A user who knows the file's unit would otherwise apply it again with `scale`."""
    return [] if metres == 1 else [f"Its own unit, {metres:g} m, is applied: it is read in metres."]


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Any value in a file may be missing or of the wrong type, and libraries raise many kinds."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error)[:150]}".removesuffix(": ")
        raise InputError(f"it is damaged, or is not {kind} ({cause}). {AGAIN}") from error


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Check a file's size, and put its name to any refusal in this block."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError("it is not an ordinary file. Give a file's name.")
        if size == 0:
            raise InputError(f"it is empty. {AGAIN}")
        if size > MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES >> 30} GiB. Simplify or crop it.")
        with path.open("rb") as file:
            if file.read(23) == b"version https://git-lfs":
                raise InputError("it is only a Git LFS pointer. Fetch it with git lfs pull.")
        with np.errstate(all="ignore"):  # what is not finite is dealt with afterwards
            yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except MemoryError:
        raise InputError(f"{path}: there is not enough memory. Simplify or crop it.") from None
    except InputError as error:
        if str(error).startswith((f"{path}:", f"{path},", f"{path} ")):
            raise
        where = f"{path}: {error.where}" if error.where else path
        raise InputError(*error.parts, where=where) from None
