import pytest

from hapticd.experiments.delivery import flaw
from hapticd.experiments.protocol import Spoiling
from hapticd.experiments.records import Delivered


@pytest.mark.parametrize(
    ("missed", "limits", "reason"),
    [
        (300, {}, "The loop fell behind, in 300 of 400 ticks."),
        (300, {"missed": 1}, "The stability guard added damping, in 60 of 100 ticks."),
        (300, {"missed": 1, "damped": 1}, None),
        (5, {"damped": 1}, None),
        (6, {"damped": 1}, "The loop fell behind, in 6 of 106 ticks."),
    ],
)
def test_missed_ticks_are_a_share_of_those_due_and_are_blamed_first(missed, limits, reason):
    counts = {"ticks": 100, "missed": missed, "damped": 60}
    zeros = dict.fromkeys(["onset", "onset_time", "clipped", "inert", "faded", "dropped"], 0)
    felt = Delivered(
        role="standard", real=False, seconds=0.1, speed_mean=0.05, max_damping=1, **counts, **zeros
    )
    assert flaw([felt], Spoiling(**limits)) == reason
