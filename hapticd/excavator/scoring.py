"""The part of the score that all tasks share: time, mistakes and mishaps."""

import math
from collections.abc import Mapping
from typing import Any, Self

from pydantic import field_validator

from hapticd.base.model import Model, Number
from hapticd.excavator.simulator import HAZARDS, State

PENALTY = 0.02  # of the total, for each stall and each wrong action
MISHAPS = {  # each one's name on a score card, and the share of the total that an episode costs
    "jacked": ("Lifted the tracks", 0.02),
    "sliding": ("Slid", 0.05),
    "dragged": ("Dragged the machine", 0.05),
    "grounded": ("Grounded arm or body", 0.05),
    "collision": ("Hit the machine", 0.15),
    "truck": ("Hit the truck", 0.15),
    "tipping": ("Tipped", 0.25),
    "overturned": ("Overturned", 1.0),
}
assert MISHAPS.keys() == HAZARDS.keys()
Rows = list[tuple[str, str]]


class TaskScore(Model):
    total: Number  # 0 to 100
    seconds: Number
    par: Number
    stalls: int
    wrong_actions: int
    mishaps: dict[str, int] | None = None  # episodes; None in a score from before they were counted

    @field_validator("mishaps")
    @classmethod
    def _they_are_known(cls, mishaps: dict[str, int] | None) -> dict[str, int] | None:
        if mishaps and not mishaps.keys() <= MISHAPS.keys():
            raise ValueError(f"the mishaps are {', '.join(MISHAPS)}")
        return mishaps

    @classmethod
    def of(cls, work: float, state: State, par: float, **measures: Any) -> Self:
        """`work` is how well the job itself is done, from 0 to 1."""
        pace = math.sqrt(par / max(state.time, par))
        care = (1 - PENALTY) ** (state.stalls + state.wrong_actions)
        safety = math.prod((1 - MISHAPS[name][1]) ** n for name, n in state.mishaps.items())
        return cls(
            total=100 * round(work, 9) * pace * care * safety,  # untouched ground gives 0 exactly
            seconds=state.time,
            par=par,
            stalls=state.stalls,
            wrong_actions=state.wrong_actions,
            mishaps=state.mishaps,
            **measures,
        )

    def rows(self) -> Rows:
        return [
            ("Score", f"{self.total:.0f} of 100"),
            *self._measures(),
            ("Time", f"{self.seconds:.0f} s (par {self.par:.0f} s)"),
            ("Stalls", str(self.stalls)),
            ("Wrong digging actions", str(self.wrong_actions)),
            *([] if self.mishaps is None else mishap_rows(self.mishaps) or [("Mishaps", "none")]),
        ]

    def _measures(self) -> Rows:
        return []


def mishap_rows(mishaps: Mapping[str, int]) -> Rows:
    """Those that have happened, the worst first."""
    happened = [name for name in reversed(MISHAPS) if mishaps.get(name)]
    return [(MISHAPS[name][0], str(mishaps[name])) for name in happened]
