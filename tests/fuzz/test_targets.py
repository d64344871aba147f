"""Each target takes its seeds, and keeps the contract on a few spoilt copies, always the same."""

import pytest

from tests.fuzz.contract import inputs, reader
from tests.fuzz.targets import TARGETS

INPUTS = 12


@pytest.mark.parametrize("name", TARGETS, ids={"request": "request_in_real_time"}.get)
def test_a_spoilt_input_gives_finite_values_or_our_own_error(name, tmp_path):
    target = TARGETS[name]
    with reader(target, tmp_path) as attempt:
        assert not any(map(attempt, target.seeds()))
        source, refusal = inputs(target, 0), None
        for _ in range(INPUTS):
            refusal = attempt(source.send(refusal))
