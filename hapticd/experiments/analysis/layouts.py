"""Finds the trials in what PsychoPy, Palamedes and psignifit save."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from hapticd.base.errors import InputError
from hapticd.tables.block import Floats
from hapticd.tables.text import Line

MAX_CELLS = 20_000_000
PALAMEDES = ("StimLevels", "NumPos", "OutOfNum")
PSYCHOPY = re.compile(
    r"\.this(Trial|Rep)?N\b|\bpsychopyVersion\b|\bAll Intensities\b|\bTrialNumber\b.*\bran\b"
    r"|\bn\b.*\w_raw\b"
)
_LISTS = (("intensities", "responses"), PALAMEDES)
LIST = re.compile(rf"\s*({'|'.join(sum(_LISTS, ()))})[\s=:,;\[]+(?=[-+.\d]|np\.|True|False)")
_LOOP = re.compile(r"(.+)\.this(?:Trial)?N")
# A struct's levels, beside `response`: in Palamedes's PM, RF and UD, and Psychtoolbox's Quest.
_LEVELS = ("x", "intensity")


class Trial(NamedTuple):
    """A row of a table: one trial, or the counts at one level."""

    line: int
    part: str  # the sheet, loop or struct that it is in
    cells: list[str]


class Trials(NamedTuple):
    headings: Sequence[str]
    rows: list[Trial]
    adaptive: bool = False  # the layout is one that only adaptive methods have


def in_sheet(where: str, name: str, rows: Sequence[tuple[int, list[str]]]) -> Trials:
    """PsychoPy's rows of cells, of which the first is the header."""
    (_, headings), *body = rows
    if len(body) * max(len(cells) for _, cells in rows) > MAX_CELLS:
        raise InputError(f"{where} has over {MAX_CELLS:,} cells. Split it.")
    body = [
        (line, cells + [""] * (len(headings) - len(cells)))
        for line, cells in takewhile(lambda row: row[1][0] != "extraInfo", body)
        if cells != headings  # a second session is appended with its header
    ]
    if "All Intensities" in headings:
        width = len([*takewhile(lambda each: each not in ("", "extraInfo"), headings)])
        level = headings.index("All Intensities")
        kept = [Trial(line, name, cells[:width]) for line, cells in body if cells[level]]
        return Trials(headings[:width], kept, adaptive=True)
    if "n" in headings and any(each.endswith("_raw") for each in headings):
        return _summary(name, headings, body)
    loops = {found[1]: at for at, each in enumerate(headings) if (found := _LOOP.fullmatch(each))}
    width, kept = max(at + 1 for at, each in enumerate(headings) if each), []
    for line, cells in body:
        if any(cells[width:]):
            raise InputError(f"{where}, line {line}: more cells than the header has. Correct it.")
        running = "/".join(loop for loop, at in loops.items() if cells[at])
        kept.append(Trial(line, running or name, cells[:width]))
    staircases = any(f"{loop}.intensity" in headings for loop in loops)
    return Trials(headings[:width], kept, staircases)


def _summary(name: str, headings: list[str], body: list[tuple[int, list[str]]]) -> Trials:
    """A row a condition, with each repeat in a column of its own, from a heading NAME_raw on."""
    conditions = headings.index("n")
    starts = {e.removesuffix("_raw"): at for at, e in enumerate(headings) if e.endswith("_raw")}
    ends = {
        start: next((at for at in range(start + 1, len(headings)) if headings[at]), None)
        for start in starts.values()
    }
    rows = []
    for line, cells in body:
        repeats = [cells[start:end] for start, end in ends.items()]
        for n in range(max(map(len, repeats))):
            own = ["".join(each[n : n + 1]).strip("'") for each in repeats]
            rows += [Trial(line, name, [*cells[:conditions], *own, str(n + 1)])] * any(own)
    return Trials([*headings[:conditions], *starts, "repeat"], rows)


def in_lists(where: str, lines: Sequence[Line]) -> Trials | None:
    """Lines that each hold a name and its values, as a staircase's text file does."""
    lists: dict[str, list[tuple[int, list[str]]]] = {}
    for number, text in lines:
        if found := LIST.match(text):
            values = re.sub(r"np\.\w+|[\[\]();,]", " ", text[found.end() :].partition("%")[0])
            lists.setdefault(found[1], []).append((number, values.split()))
    names = next((each for each in _LISTS if lists.keys() >= {*each}), None)
    if names is None:
        return None
    rows, staircase = [], names != PALAMEDES
    try:
        for part, own in enumerate(zip(*map(lists.get, names), strict=True), 1):
            lines_at, (levels, *others) = zip(*own, strict=True)
            if staircase and len(levels) == len(others[0]) + 1:  # it was stopped within a trial
                levels = levels[:-1]
            rows += [
                Trial(lines_at[0], str(part), [*cells, str(n)])
                for n, cells in enumerate(zip(levels, *others, strict=True), 1)
            ]
    except ValueError:
        raise InputError(f"{where}: {', '.join(names)} differ in length. Correct them.") from None
    return Trials([*(("intensity", "response") if staircase else names), "entry"], rows, staircase)


def in_arrays(where: str, arrays: Mapping[str, Any]) -> Trials | None:
    """The counts in a MAT file or, if it has none, its adaptive runs."""
    if sum(each.size for key, each in arrays.items() if _wanted(key)) > MAX_CELLS:
        raise InputError(f"{where} has over {MAX_CELLS:,} levels and answers. Split it.")
    # Version 7.3 stores a matrix transposed.
    found = {
        key: np.atleast_2d(each if isinstance(each, np.ndarray) else each[()].T).astype(float)
        for key, each in arrays.items()
        if _wanted(key) and each.ndim <= 2
    }
    for headings, parts, adaptive in (
        (PALAMEDES, dict(_palamedes(where, found)), False),
        (("level", "response"), dict(_runs(found)), True),
        (("level", "n_correct", "n_total"), dict(_psignifit(found)), False),
    ):
        if rows := [
            Trial(n, part, [*map(repr, row)])
            for part, matrix in parts.items()
            for n, row in enumerate(matrix.tolist(), 1)
        ]:
            return Trials(headings, rows, adaptive)
    return None


def _wanted(key: str) -> bool:
    return key.rpartition(".")[2] in (*PALAMEDES, *_LEVELS, "response", "trialCount", "data")


def _palamedes(where: str, found: Mapping[str, Floats]) -> Iterator[tuple[str, Floats]]:
    """A matrix has a condition in each row."""
    for prefix in (key.removesuffix("NumPos") for key in found if key.endswith("NumPos")):
        if not all(prefix + name in found for name in PALAMEDES):
            continue
        own = [found[prefix + name] for name in PALAMEDES]
        try:
            whole = np.stack(np.broadcast_arrays(*(e.T if e.shape[1] == 1 else e for e in own)), -1)
        except ValueError:
            names = ", ".join(prefix + name for name in PALAMEDES)
            raise InputError(f"{where}: {names} differ in size. Correct them.") from None
        for number, matrix in enumerate(whole, 1):
            yield f"{prefix}{number}" if len(whole) > 1 else prefix[:-1] or "1", matrix


def _runs(found: Mapping[str, Floats]) -> Iterator[tuple[str, Floats]]:
    """A struct may hold the next level already, or room for trials that were not run."""
    for prefix in (key.removesuffix("response") for key in found if key.endswith(".response")):
        answers = found[prefix + "response"].ravel()
        for levels in (found[prefix + e].ravel() for e in _LEVELS if prefix + e in found):
            if len(levels) - len(answers) in (0, 1):
                done = np.arange(len(answers)) < np.max(found.get(prefix + "trialCount", np.inf))
                yield prefix[:-1], np.column_stack([levels[: len(answers)], answers])[done]


def _psignifit(found: Mapping[str, Floats]) -> Iterator[tuple[str, Floats]]:
    return (
        (key, each) for key, each in found.items() if key.endswith("data") and each.shape[1] == 3
    )
