import json
import random
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from hapticd.cli import main
from hapticd.errors import InputError
from hapticd.excavator import Cab, Excavator, Site
from hapticd.excavator.journal import PARTS, Journal
from hapticd.excavator.recorder import Recorder

FROZEN = Path(__file__).parents[1] / "frozen" / "journal-1.hdig"


def rewritten(path, header=(), **parts):
    with zipfile.ZipFile(FROZEN) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        fields = json.loads(old.read("header.json")) | dict(header)
        whole = {"header.json": json.dumps(fields), "valves": old.read("valves"), **parts}
        for name, content in whole.items():
            if content is not None:
                new.writestr(name, content)
    return path


def hapticd(*words):
    return CliRunner().invoke(main, ["excavator", *map(str, words)], catch_exceptions=False)


@pytest.mark.parametrize("seed", range(3))
def test_any_run_replays_to_the_last_bit_in_any_strides_without_its_map(tmp_path, seed):
    rng = np.random.default_rng(seed)
    np.save(ground := tmp_path / "ground.npy", 0.2 * rng.random((9, 12)))
    excavator = Excavator("mini", Site(soil="wet-sand", heightmap=ground))
    excavator.place([0.3, *excavator.state().angles[1:]])
    recorder = Recorder(excavator)
    for _ in range(40):
        recorder.step(rng.uniform(-1, [1, 0, 0.3, 1, 1, 1]), int(rng.integers(0, 150)))
        excavator.worksite.changes()  # as a view asks
    recorder.journal().save(tmp_path / "run.hdig")
    ground.unlink()
    replay = Journal.load(tmp_path / "run.hdig").replay()
    while replay.advance(rng.exponential(0.03)):
        assert replay.identical is None
    assert replay.identical and replay.duration == excavator.state().time
    assert excavator.worksite.dug_volume() > 0
    assert (replay.excavator.worksite.relief().z == excavator.worksite.relief().z).all()
    with pytest.raises(InputError, match="already exists"):
        recorder.journal().save(tmp_path / "run.hdig")
    with pytest.raises(InputError, match="only forwards"):
        replay.advance(-1)


def test_the_frozen_journal_is_read_and_runs():
    journal = Journal.load(FROZEN)
    assert (journal.machine.bucket.width, journal.task.fall) == (0.55, 0.1)
    assert journal.score.seconds == 4 and journal.header.scripted and journal.header.simulated
    replay = journal.replay()
    assert not replay.advance(np.inf)
    assert replay.score().left_volume < replay.score().planned_volume


def test_a_replay_that_differs_says_so_and_keeps_the_stored_score(tmp_path):
    file = rewritten(tmp_path / "other.hdig", valves=b"")
    result = hapticd("replay", file, "--json")
    answer = json.loads(result.stdout)
    assert result.exit_code == 1 and answer["identical"] is False
    assert answer["score"]["total"] == 0 < answer["stored_score"]["total"]
    assert "DIFFERS" in hapticd("replay", file).stdout


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"header": {"format": 2}}, "upgrade"),
        ({"header": {"steps": 10**12}}, "`steps`"),
        ({"header": {"steps": 5}}, "out of order"),
        ({"header": {"site": {"soil": "../clay.toml"}}}, "in the library"),
        ({"header.json": "[" * 100_000}, "damaged"),
        ({"header.json": "3"}, "damaged"),
        ({"header.json": " " * (PARTS["header.json"] + 1)}, "over the limit"),
        ({"valves": None}, "no valves"),
        ({"valves": b"1234"}, "damaged"),
        ({"valves": np.array([0, -(2**31), 0, 0, 0, 0, 0], "<i4").tobytes()}, "out of range"),
        ({"heights": np.full((256, 256), np.nan).tobytes()}, "heights are out of range"),
    ],
)
def test_damage_is_explained(tmp_path, damage, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        Journal.load(rewritten(tmp_path / "bad.hdig", **damage))
    assert "bad.hdig" in str(refusal.value)


def test_a_spoiled_byte_is_refused_or_harmless(tmp_path):
    rng, whole, file = random.Random(0), FROZEN.read_bytes(), tmp_path / "bad.hdig"
    good = Journal.load(FROZEN)
    for at in [*range(0, len(whole), 40), *range(len(whole) - 140, len(whole))]:
        file.write_bytes(whole[:at] + bytes([rng.randrange(256)]) + whole[at + 1 :])
        with suppress(InputError):
            read = Journal.load(file)
            assert read.header == good.header and (read.changes == good.changes).all()


def test_train_saves_what_replay_repeats(tmp_path):
    out, plot = tmp_path / "run.hdig", tmp_path / "run.png"
    words = "--scripted", "--machine=mini", "--seconds=5", "--json"
    trained = json.loads(hapticd("train", *words, "--out", out).stdout)
    replayed = json.loads(hapticd("replay", out, "--plot", plot, "--json").stdout)
    assert replayed["identical"] and replayed["score"].items() <= trained.items()
    assert trained["seconds"] == 5 and trained["total"] > 0 and plot.stat().st_size
    assert "already exists" in hapticd("train", *words, "--out", out).stderr
    assert "--scripted" in hapticd("train").stderr


def test_a_cab_saves_its_run(tmp_path):
    cab = Cab(Excavator("mini"))
    cab.turn(20)
    cab.save(tmp_path / "run.hdig")
    assert Journal.load(tmp_path / "run.hdig").header.steps == 20
