import json

import pytest
from click.testing import CliRunner

import hapticd
from hapticd.cli import main
from hapticd.excavator import Excavator, Site
from hapticd.excavator.cab import Cab
from hapticd.excavator.controls import profile_for
from hapticd.excavator.journal import Journal
from tests.rigs import until

STICKS = ("sim-joystick:left", "sim-joystick:right")


def test_two_joysticks_dig_and_feel_it_and_the_journal_replays(serve, tmp_path):
    excavator = Excavator("mini", Site(soil="clay"))
    with (
        hapticd.connect(port=serve(pair=STICKS).port, lease=5) as client,
        client.feed(profile_for(excavator.machine)) as link,
        Cab(excavator) as cab,
    ):
        cab.paused = True
        cab.attach(link)
        client.steer((0, 0))
        client.steer((0, 0.05), device=1)  # boom down
        until(lambda: client.status().second.position[1] > 0.045)
        in_air, cab.paused = client.status().second.force[1], False
        until(lambda: client.status().second.force[1] < 3 * in_air < 0)
        assert excavator.state().tip[2] < 0 < excavator.state().loads[1]
        assert cab.valves[1] < -0.5 and cab.problem is None
        client.emergency_stop()
        until(lambda: "fault" in (cab.problem or "") and not cab.valves.any())
    cab.journal.save(tmp_path / "run.hdig")
    replay = Journal.load(tmp_path / "run.hdig").replay()
    assert not replay.advance(replay.duration) and replay.identical
    assert replay.excavator.state().tip == excavator.state().tip


def test_train_uses_a_running_service(serve):
    words = f"excavator train --connect={serve(pair=STICKS).port} --seconds=0.4 --json"
    result = CliRunner().invoke(main, words.split())
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["seconds"] == pytest.approx(0.4, abs=0.3)
