"""How a participant's run went: what was left out, what was delivered, and any bias of order."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from scipy.special import betaincinv

from hapticd.experiments.analysis.estimates import ALPHA, Estimate, Result
from hapticd.experiments.logbook import Participant
from hapticd.experiments.records import Record


@dataclass(frozen=True)
class Conduct:
    """Forces and speeds are means over the stimuli of the trials that count."""

    finished: bool
    simulated: bool
    trials: int
    practice: int
    spoiled: dict[str, int]  # attempts by cause, with those in practice
    force_mean: float | None  # N, on virtual stimuli
    force_peak: float | None
    speed_virtual: float | None  # m/s
    speed_real: float | None
    notes: list[str]


def conduct(participant: Participant) -> Conduct:
    attempts, results = participant.attempts, participant.results
    felt = [each for record in results for each in record.delivered]
    return Conduct(
        finished=participant.finished,
        simulated=participant.simulated,
        trials=len(results),
        practice=sum(each.trial.practice and not each.spoiled for each in attempts),
        spoiled=dict(Counter(_cause(each.spoiled) for each in attempts if each.spoiled)),
        force_mean=_mean([each.force_mean for each in felt]),
        force_peak=max((each.force_peak for each in felt if each.force_peak), default=None),
        speed_virtual=_mean(
            [v for each in felt if not each.real and (v := each.speed_mean) is not None]
        ),
        speed_real=_mean([v for each in felt if each.real and (v := each.speed_mean) is not None]),
        notes=[each.text for each in participant.entries if each.kind == "note"],
    )


def _cause(reason: str) -> str:
    """Without its figures, which differ from one trial to the next."""
    return re.sub(r"\b\d+(\.\d+)?\b", "N", re.sub(r", in \d+ of \d+ ticks", "", reason)).rstrip(".")


def _mean(values: Sequence[float | None]) -> float | None:
    known = [each for each in values if each is not None]
    return fmean(known) if known else None


def order_bias(records: Sequence[Record]) -> Result:
    """The share of answers for the first or the left, with Jeffreys' interval."""
    count = len(records)
    first = sum((each.outcome == 1) == (each.trial.position == 1) for each in records)
    low, high = betaincinv(first + 0.5, count - first + 0.5, [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    share = Estimate(first / count, low if first else 0.0, high if first < count else 1.0)
    remarks = [] if low <= 0.5 <= high else ["One position was preferred."]
    return Result(count, {"first": share}, remarks)
