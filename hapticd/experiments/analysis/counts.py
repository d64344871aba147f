"""A user's table of answers: counts at each level, or one row a trial."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from hapticd.base.errors import InputError, Parameter, Remark
from hapticd.experiments.analysis.opening import PART, Opened
from hapticd.experiments.analysis.psychometric import Counts
from hapticd.tables import Table
from hapticd.tables.block import Floats
from hapticd.tables.cells import is_number

MAX_LEVELS = 5000
MAX_COUNT = 1e9
MAX_LEVEL = 1e30
MAX_CURVES = 2000
# Each role's usual names, the likeliest first. PsychoPy puts its loop's name and a dot before them.
ROLES = {
    "level": (
        "level",
        "intensity",
        "stimulus_level",
        "stim_levels",
        "stim_level",
        "levels",
        "all_intensities",
    ),
    "n_correct": ("n_correct", "n_yes", "num_pos", "n_hits"),
    "response": (
        "correct",
        "is_correct",
        "response",
        "outcome",
        "corr",
        "all_responses",
        "accuracy",
    ),
    "n_total": ("n_total", "n_trials", "out_of_num", "total", "trials", "n"),
    "n_incorrect": ("n_incorrect", "n_no", "n_wrong"),
    "participant": ("participant", "participant_id", "subject", "subj", "observer", "person", "id"),
}
_TALLIES = ("n", "trials", "n_trials", "total")
_GAPS = {"", "na", "n/a", "nan", "none", "null", "--"}
_BOOKKEEPING = re.compile(r"(^|\.)(this[A-Z].*|started|stopped|rt|t|ran|order|repeat|TrialNumber)$")
_WORDS = {"true": 1, "yes": 1, "correct": 1, "false": 0, "no": 0, "incorrect": 0, "wrong": 0}


class Answers(NamedTuple):
    """The data of one curve."""

    labels: dict[str, str]  # its value in each column that the table is split by
    counts: Counts
    adaptive: bool


def roles_in(table: Table, given: Mapping[str, str]) -> dict[str, str]:
    """The column for each role that the table has."""
    for role, name in given.items():
        if role not in ROLES:
            raise InputError(Parameter("column", f"{role}={name}"), f": use {', '.join(ROLES)}.")
        if table.find(name) is None:
            raise InputError(f"{table.where} has no column {name!r}. {_listing(table)}")
    for first, second in (("response", "n_correct"), ("n_total", "n_incorrect")):
        if first in given and second in given:
            raise InputError(
                Parameter("column", f"{second}={given[second]}"),
                f" would do nothing beside {first}. Give one of the two.",
            )
    roles = dict(given)
    bare = all(re.fullmatch(r"(.*:[123])?", each) for each in table.headings)  # or one MAT matrix
    if bare and not given and len(table.headings) == 3:  # as psignifit has them
        roles = {"level": "1", "n_correct": "2", "n_total": "3"}
        table.notes.append(
            f"no header: taken as level, n_correct and n_total, from {table.place(0)}"
        )
    for role in ROLES.keys() - roles.keys():
        if (usual := _usual(table, role)) and table.find(usual) not in map(
            table.find, given.values()
        ):
            roles[role] = usual
    if "n_correct" in roles and "response" not in given:
        roles.pop("response", None)
    if "response" in given or "n_incorrect" in given:
        for role in {"n_total", "n_correct" if "response" in given else ""} - given.keys():
            roles.pop(role, None)
    if "level" not in roles or not roles.keys() & {"response", "n_correct"}:
        role = "response" if "level" in roles else "level"
        raise InputError(
            f"{table.where} needs the columns level, n_correct and n_total; or level and response, "
            f"with one row a trial. {_listing(table)} Name each that is missing, as in ",
            Parameter("column", f"{role}=COLUMN"),
            f".{_candidates(table, roles)}",
        )
    return roles


def _candidates(table: Table, roles: Mapping[str, str]) -> str:
    """Which columns could fill the missing roles, since PsychoPy writes dozens."""
    found: dict[str, list[str]] = {"level": [], "response": []}
    for number, heading in enumerate(table.headings[:200], 1):
        values = _values(table, f"#{number}")
        if len(values) > 1 and not _BOOKKEEPING.search(heading):
            if values <= {*_WORDS, "0", "1", "-1", "0.0", "1.0"}:
                found["response"].append(heading or str(number))
            elif all(map(is_number, values)):
                found["level"].append(heading or str(number))
    return "".join(
        f" The {role} could be: {', '.join(names):.300}."
        for role, names in found.items()
        if names and role not in roles
    )


def _values(table: Table, name: str) -> set[str]:
    return {text.lower() for text in table.texts(name)} - _GAPS


def _usual(table: Table, role: str) -> str | None:
    for alias in ROLES[role]:
        if table.find(alias) is not None:
            return alias
    for alias in ROLES[role] if role in ("level", "response") else ():
        named = (each for each in table.headings if each.lower().endswith(f".{alias}"))
        # Builder writes a column twice, with and without its loop, and some loops never run.
        found = [*{tuple(table.texts(e)): e for e in named if _values(table, e)}.values()]
        if len(found) > 1:
            raise InputError(
                f"{table.where}: {' and '.join(found[:5])} could each be the {role}. Give ",
                Parameter("column", f"{role}=COLUMN"),
                ".",
            )
        if found:
            return found[0]
    return None


def _listing(table: Table) -> str:
    if not any(table.headings):
        return f"It has no header, and its columns are 1 to {len(table.headings)}."
    return f"It has: {', '.join(filter(None, table.headings[:20])):.400}."


def read_answers(
    opened: Opened, roles: Mapping[str, str], by: Sequence[str], log: bool
) -> list[Answers]:
    """A set for each combination of values in the columns `by`. With `log`, places are decades."""
    table = opened.table
    for name in by:
        if table.find(name) is None:
            raise InputError(f"{table.where} has no column {name!r} to split by. {_listing(table)}")
    table = _answered(table, roles)
    if opened.parted and PART not in map(table.find, by):
        parts = [*dict.fromkeys(table.texts(f"#{len(table.headings)}"))]
        if len(parts) > 1:
            raise InputError(
                f"{table.where} holds trials in {len(parts)} parts: {', '.join(parts):.400}. "
                "Choose one, or several to pool, with ",
                Parameter("part", "NAME,NAME"),
                ", or fit each with ",
                Parameter("by", PART),
                ".",
            )
    if table.find("participant_id") is not None:  # a study's export has every attempt
        for mark in filter(table.names.__contains__, ("practice", "spoiled", "catch")):
            remedy = "Keep the rows in which it is 0, or run `experiment analyze` on the study."
            _require(
                table, table.column(mark, quantity="number") == 0, f"{mark} is not 0. {remedy}"
            )
    levels = table.signal(roles["level"])[0]
    _require(table, abs(levels) < MAX_LEVEL, f"a level must be under {MAX_LEVEL:g} in size.")
    hits, totals = _counted(table, roles)
    if log:
        _require(
            table, (levels > 1 / MAX_LEVEL) | (totals == 0), "a log scale needs levels above 0."
        )
    if not (used := totals > 0).any():
        raise InputError(
            f"{table.where} holds no trials. Check {roles.get('n_total', 'its counts')}."
        )
    rows, columns = defaultdict(list), [table.texts(name) for name in by]
    for name, texts in zip(by, columns, strict=True):
        _require(table, np.array(texts) != "", f"{name} is empty. Fill it in.")
    for row in np.flatnonzero(used):
        rows[tuple(texts[row] for texts in columns)].append(row)
    if len(rows) > MAX_CURVES:
        raise InputError(f"{table.where} would give over {MAX_CURVES} curves. Split it by less.")
    found = []
    for key, own in rows.items():
        if len(np.unique(levels[own])) > MAX_LEVELS:
            raise InputError(f"{table.where} has over {MAX_LEVELS} different levels. Round them.")
        places = np.log10(levels[own]) if log else levels[own]
        counts = Counts.of(places, hits[own], totals[own])
        follows = bool((totals[own] == 1).all()) and _follows_answers(places, hits[own])
        adaptive = opened.adaptive or follows or _heaped(counts.totals)
        found.append(Answers(dict(zip(by, key, strict=True)), counts, adaptive))
    return found


def pooled(table: Table, roles: Mapping[str, str], by: Sequence[str]) -> Iterator[str]:
    """Warnings of people, and of PsychoPy's staircases or timeouts, that are fitted as one."""
    labels = {each: "staircases" for each in table.headings if each.endswith(".label")}
    people = {roles["participant"]: "participants"} if "participant" in roles else {}
    for name, what in (people | labels).items():
        count = len({*table.texts(name)} - {""})
        if count > 1 and table.find(name) not in map(table.find, by):
            by_it = Parameter("by", name)
            yield Remark(f"{count} {what} are fitted as one. Give ", by_it, " to part them.")
    if "response" in roles:
        yield from _timeouts(table, roles["response"])


def _timeouts(table: Table, response: str) -> Iterator[str]:
    """PsychoPy scores a trial in which no key was pressed as wrong."""
    for heading in (each for each in table.headings if each.endswith(".corr")):
        keys = heading.removesuffix("corr") + "keys"
        if table.find(heading) == table.find(response) and table.find(keys):
            pairs = zip(table.texts(keys), table.texts(heading), strict=True)
            if count := sum(key.lower() in _GAPS and corr in ("0", "0.0") for key, corr in pairs):
                yield (
                    f"{count} trial(s) in which no key was pressed count as wrong, which raises "
                    f"the threshold. To leave them out, empty their cells in {heading}."
                )


def lookalikes(found: Sequence[Answers]) -> Iterator[str]:
    """Warnings of labels that may be one, written in two ways."""
    for column in found[0].labels:
        spellings = defaultdict(list)
        for label in dict.fromkeys(each.labels[column] for each in found):
            spellings[_gist(label)].append(label)
        for alike in (each for each in spellings.values() if len(each) > 1):
            yield (
                f"{' and '.join(map(repr, alike)):.200} in the column {column} are fitted apart. "
                "If they are one, write them alike."
            )


def _gist(label: str) -> str | float:
    text = unicodedata.normalize("NFKC", label).casefold().strip(". \0")
    try:
        return float(label)
    except ValueError:
        return text


def _require(table: Table, sound: np.ndarray, remedy: str) -> None:
    if not sound.all():
        raise InputError(f"{table.where}, {table.place(int(sound.argmin()))}: {remedy}")


def _answered(table: Table, roles: Mapping[str, str]) -> Table:
    """Without the rows that are no trials, such as those of an instruction, or have no answer."""
    answer = roles.get("response") or roles["n_correct"]
    # Two of PsychoPy's loops may share a key, while each has its own intensity.
    needed = [answer, *[roles["level"]] * roles["level"].endswith(".intensity")]
    rows = enumerate(zip(*map(table.texts, needed), strict=True))
    kept = [row for row, texts in rows if _GAPS.isdisjoint(map(str.lower, texts))]
    if not kept:
        raise InputError(f"{table.where} holds no trials. Its column {answer} is empty.")
    if len(kept) == len(table):
        return table
    table.notes.append(
        f"{len(table) - len(kept)} row(s) with no {' or no '.join(needed)} are left out"
    )
    return table.only(kept)


def _counted(table: Table, roles: Mapping[str, str]) -> tuple[Floats, Floats]:
    correct, total = roles.get("response") or roles["n_correct"], roles.get("n_total")
    words = [_WORDS.get(text.lower()) for text in table.texts(correct)]
    hits = table.column(correct, quantity="number") if None in words else np.array(words, float)
    rest = total or roles.get("n_incorrect")
    others = table.column(rest, quantity="number") if rest else None
    if "response" in roles and {*hits} == {-1, 1}:
        table.notes.append(f"{correct}: -1 is taken as 0")
        hits = hits.clip(min=0)
    single = bool(np.isin(hits, (0, 1)).all())
    # Beside answers of 0 and 1, `n`, `total` and the like may only number the rows.
    if others is None or ("response" in roles and single and total in _TALLIES):
        _require(
            table, np.isin(hits, (0, 1)), f"{correct} must be 0 or 1. For counts, add n_total."
        )
        return hits, np.ones(len(table))
    if total and (hits % 1).any() and ((hits >= 0) & (hits <= 1)).all():
        counts = np.round(hits * others)
        if (abs(hits * others - counts) <= 0.0051 * others).all():  # to two decimals or better
            table.notes.append(f"{correct}: taken as a proportion of {total}")
            hits = counts
    for name, values in ((correct, hits), (rest, others)):
        whole = (values >= 0) & (values <= MAX_COUNT) & (values % 1 == 0)
        _require(
            table, whole, f"{name} must be a count, from 0 to {MAX_COUNT:g}, and not a proportion."
        )
    if not total:
        return hits, hits + others
    _require(table, hits <= others, f"{correct} is more than {total}. Are the columns swapped?")
    return hits, others


def _follows_answers(places: Floats, hits: Floats) -> bool:
    """Whether the level falls after right answers and rises after wrong ones, as if adaptive."""
    moves = np.sign(np.diff(places))
    agree = (moves == np.where(hits[:-1] == 1, -1, 1))[moves != 0]
    if agree.size >= 8 and agree.mean() >= 0.9:
        return True
    # Interleaved runs answer later. In a set order, the levels around a trial ignore its answer.
    for reach in (each for each in (1, 2, 4, 8) if len(places) >= 8 * each + 12):
        around = np.convolve(places, np.repeat([1, 0, -1], [reach, 1, reach]), "valid")
        answers = hits[reach:-reach] - hits[reach:-reach].mean()
        around -= around.mean()
        if answers @ around < -3 * np.sqrt(answers**2 @ around**2):
            return True
    return False


def _heaped(totals: Floats) -> bool:
    """Whether counts heap up at some levels and leave others all but untried, as if adaptive."""
    uneven = np.sum((totals - totals.mean()) ** 2) / totals.mean()
    return bool(len(totals) > 3 and totals.min() <= 3 and chdtrc(len(totals) - 1, uneven) < 1e-3)
