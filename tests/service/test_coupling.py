import numpy as np
import pytest

import hapticd
from hapticd.mechanisms.mechanism import Mechanism
from hapticd.mechanisms.runner import Runner
from hapticd.mechanisms.simulation import Simulation
from tests.rigs import until


def test_a_client_pulls_a_mechanism_and_the_recording_replays_exactly(server):
    with hapticd.connect(port=server.port) as client:
        file = client.record("held").file
        with Runner(Simulation(Mechanism.load("slider-crank")), client) as runner:
            start = runner.instant().centres
            runner.do("grab_handle")
            client.steer((-0.015, 0.0))
            until(lambda: runner.problem or np.abs(runner.instant().centres - start).max() > 0.008)
            assert runner.problem is None
            until(lambda: client.status().force[0] > 0.2)  # the spring pulls the hand back
            client.stop()
            until(lambda: not runner.grabbed)
        client.stop_recording()
    assert hapticd.replay(file).identical


def test_touch_that_is_refused_leaves_the_controller_running(server):
    with hapticd.connect(port=server.port) as first, hapticd.connect(port=server.port) as second:
        first.load("wall")
        first.start()
        with pytest.raises(hapticd.HapticError, match="is in control"):
            Runner(Simulation(Mechanism.load("ball")), second)
        assert first.status().state == "running"
