import json

import numpy as np
import pytest
from click.testing import CliRunner

import hapticd
from hapticd.ar.screening import screen
from hapticd.ar.show import Show
from hapticd.ar.video import open_video
from hapticd.cli import main
from hapticd.mechanisms import script
from hapticd.mechanisms.mechanism import Mechanism

SMALL = "--resolution", "512x384"


def run(*words):
    return CliRunner().invoke(main, ["ar", "run", *map(str, words)])


def test_the_ball_leaves_with_the_velocity_of_the_marker_in_the_video():
    ball = Mechanism.load("ball")
    with Show(ball, size=(512, 384)) as show:
        shot = next(each for each in show if each.instant.phase == "free")
    truth = script.hand_velocity(ball, shot.frame.time)
    assert np.linalg.norm(shot.instant.velocities[1] - truth) < 0.15 * np.linalg.norm(truth)
    assert "Generated video" in shot.captions


def test_a_run_is_filmed_and_its_film_can_be_a_source(tmp_path):
    film, table = tmp_path / "film.avi", tmp_path / "turn.csv"
    table.write_text("t (s),bearing (deg)\n0,0\n2,360\n")
    done = run("slider-crank", *SMALL, "--seconds", 0.4, "--release", 0.2, "--out", film, "--json")
    result = json.loads(done.stdout)
    assert (result["simulated"], result["phase"]) == (True, "free")
    assert result["frames"] == result["placed"] == 12
    with open_video(film) as video:
        assert sum(1 for _ in video) == 12
    done = run("slider-crank", "--source", film, "--motion", table, "--json")
    assert (json.loads(done.stdout)["phase"], json.loads(done.stdout)["simulated"]) == (
        "recorded",
        True,
    )
    assert "calibrated" in done.stderr
    assert "already exists" in run("ball", "--out", film).stderr


def test_a_stop_of_the_device_ends_the_run_and_keeps_its_film(tmp_path):
    film = tmp_path / "film.avi"
    with (
        hapticd.open("sim", rate=1000, wait="sleep") as device,
        Show(Mechanism.load("ball"), device=device, size=(256, 192)) as show,
    ):
        result = screen(show, film, (), 30, progress=lambda *_: device.stop())
    assert "stopped" in result["interrupted"]
    with open_video(film) as video:
        assert sum(1 for _ in video) > 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ball", "--set-spring", 1], "no use for set_spring"),
        (["ball", "--grab", 1], "needs --device"),
        (["ball", "--seconds", "nan"], "number of seconds"),
    ],
)
def test_options_that_cannot_work_are_refused(words, cause):
    done = run(*words)
    assert done.exit_code and cause in done.stderr
