"""Makes tables of the channels that a library reads from a recorder's file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hapticd.base.errors import InputError
from hapticd.tables import body
from hapticd.tables.block import MAX_PARTS, Block, Cells, Floats, TimeBase
from hapticd.tables.headings import Heading
from hapticd.tables.layout import MAX_COLUMNS
from hapticd.tables.times import check_rate

MAX_BYTES = 1 << 30  # of a file that its library reads whole


class Channel(NamedTuple):
    heading: Heading
    values: Floats
    step: float | None = None  # s between samples
    start: float = 0.0  # s
    group: str = ""


def tabled(path: Path, channels: Iterable[Channel], notes: Sequence[str] = ()) -> list[Block]:
    """Channels of one group, length and timing are the columns of one table."""
    alike = defaultdict(list)
    for each in channels:
        if len(each.values):
            alike[each.group, len(each.values), each.step, each.start].append(each)
    if not alike:
        raise InputError(" ".join([f"{path} holds no samples.", *notes]))
    if len(alike) > MAX_PARTS or max(map(len, alike.values())) > MAX_COLUMNS:
        raise InputError(
            f"{path}: more than the limit of {MAX_PARTS:,} tables or {MAX_COLUMNS:,} channels in "
            "one. Save only the channels needed."
        )
    blocks, tables, seen = [], Counter(group for group, *_ in alike), Counter[str]()
    for (group, length, step, _), members in alike.items():
        seen[group] += 1
        label = group if group and tables[group] == 1 else f"{group}/{seen[group]}"
        base = None
        if step is not None:
            check_rate(rate := 1 / step if step else 0.0, f"{path}: its time step")
            base = TimeBase(
                np.arange(length, dtype=np.float64) * step, f"the file's rate, {rate:g} Hz"
            )
        blocks.append(
            Block(
                tuple(each.heading for each in members),
                Cells.of([each.values for each in members]),
                label=label if group else str(seen[group]),
                aliases=(group, group.lstrip("/")),
                noun="sample",
                time_base=base,
                notes=tuple(notes),
                concurrent=True,
            )
        )
    return blocks


def check_size(path: Path, numbers: int) -> None:
    if numbers > body.MAX_CELLS:
        raise InputError(
            f"{path}: more than the limit of {body.MAX_CELLS:,} numbers. Save a shorter record."
        )


def content(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB. Save a shorter record."
        )
    return path.read_bytes()


def left_out(names: Sequence[str], reason: str) -> list[str]:
    """A note, if there are any."""
    listing = ", ".join(repr(name[:80]) for name in names[:8]) + ", ..." * (len(names) > 8)
    return [f"{len(names):,} left out, as {reason}: {listing}."] * bool(names)


@contextmanager
def guarded(path: Path, kind: str) -> Iterator[None]:
    """These libraries raise every class of error for a damaged file, `Exception` itself too."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"{path} is {kind}, but is damaged or of a kind that cannot be read ({cause}). "
            "Export it again."
        ) from None
