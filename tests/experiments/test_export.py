"""Tidy CSV and BIDS, read back by pandas and by the official validator."""

import io
import json
import os
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from deno import find_deno_bin
from hypothesis import given
from hypothesis import strategies as st

import hapticd
from hapticd import InputError
from hapticd.cli import main
from hapticd.experiments import Logbook, Run, bids, pilot, read_study
from hapticd.experiments.continuous import Grid
from hapticd.experiments.room import Marker, Room
from hapticd.runtime.recording.format import Recording
from hapticd.servo.rows import dtype_of
from hapticd.tables.write import as_text, write_rows
from tests.experiments.designs import CONSTANT, MAGNITUDE, protocol
from tests.processes import UNDER_WINE

AWKWARD = ["007", "1e3", "3-4", "=1+1", "+1", "-2", "@A1", " 5", "TRUE", "T", "NA", "n/a", "nan"]
AWKWARD += ["Inf", "None", "SEPT2", "Mar 3", "Dez-24", "#N/A", "50%", "(3)", "'a", '"a"', "1,5"]
TWO = CONSTANT | {"levels": [0.3, 0.5], "repeats": 1}


def export(*arguments):
    return CliRunner().invoke(main, ["experiment", "export", *map(str, arguments)])


def complaints(folder):
    """The validator's, but for what only the authors can supply. It is allowed no network."""
    if UNDER_WINE:
        pytest.skip("the validator's JavaScript engine cannot reserve its memory under Wine")
    script = files("bids_validator_deno") / "bids-validator.js"
    allowed = ["--no-prompt", "--allow-read", "--allow-env", "--allow-write", "--allow-sys"]
    done = subprocess.run(
        [find_deno_bin(), *allowed, str(script), folder, "--format=json", "--max-rows=-1"],
        capture_output=True,
        env=os.environ | {"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": str(folder.parents[1] / "deno")},
    )
    codes = {each["code"] for each in json.loads(done.stdout)["issues"]["issues"]}
    return {each for each in codes if not each.endswith(("_RECOMMENDED", "_AUTHORS"))}


def contents(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


@pytest.fixture
def study(tmp_path):
    pilot(protocol(TWO, MAGNITUDE | {"repeats": 1}, practice=1), tmp_path / "study", observers=2)
    return tmp_path / "study"


@pytest.mark.parametrize("text", AWKWARD)
def test_text_that_looks_like_something_else_stays_text(text):
    write_rows(stream := io.StringIO(), ["a", "b"], [{"a": text, "b": -1.5}])
    assert pd.read_csv(io.StringIO(stream.getvalue())).values.tolist() == [[f"'{text}", -1.5]]


def test_ordinary_text_is_left_alone_and_no_cell_begins_inside_one():
    for text in ("P01", "Zoë, left-handed", "被験者1", "Mark 2", "May", "tired; rested", "a=b"):
        assert as_text(text) == text
    assert as_text("a;=1+1\n=2\t@3") == "a;'=1+1 =2 @3"


@given(st.text("aeNAT17.,;-='\" \t\r\n\0é\u2028", min_size=1), st.sampled_from(",\t"))
def test_any_text_is_one_cell_of_text(text, delimiter):
    write_rows(stream := io.StringIO(), ["a", "b"], [{"a": text, "b": 1}], delimiter=delimiter)
    assert len(stream.getvalue().splitlines()) == 2
    [[cell, _]] = pd.read_csv(io.StringIO(stream.getvalue()), sep=delimiter).values.tolist()
    assert cell[0].isalpha() or cell[0] == "'"
    if text.isprintable() and ";" not in text:
        assert cell.removeprefix("'") == text


def test_the_table_has_a_row_for_each_attempt(study, tmp_path):
    told = json.loads(export(study, "--out", tmp_path / "t.csv", "--json").stdout)
    assert (told["attempts"], told["results"], told["simulated"]) == (10, 8, True)
    table = pd.read_csv(tmp_path / "t.csv")
    records = [each for person in read_study(study) for each in person.attempts]
    assert table.participant_id.tolist() == ["sub-sim001"] * 5 + ["sub-sim002"] * 5
    assert table.level.tolist() == pytest.approx([each.trial.level for each in records])
    assert table.practice.tolist() == [1, 0, 0, 0, 0] * 2 and table.simulated.all()
    outcomes = [each.outcome for each in records]
    assert table.outcome.fillna(table.magnitude).tolist() == pytest.approx(outcomes)
    assert (table.magnitude.notna() == (table.method == "magnitude")).all()
    assert table.comparison_onset.isna().all()


def test_a_log_of_the_first_format_is_exported(tmp_path):
    (folder := tmp_path / "sub-old").mkdir()
    shutil.copy(Path(__file__).parents[1] / "frozen/trials-1.jsonl", folder / "trials.jsonl")
    assert not export(folder, "--out", tmp_path / "t.csv", "--bids", tmp_path / "b").exit_code
    assert len(pd.read_csv(tmp_path / "t.csv")) == len(read_study(folder)[0].attempts)


def test_awkward_codes_and_notes_pass_the_validator_as_text(tmp_path):
    design, codes = protocol(TWO | {"name": "3-4"}, name="=Ü/.."), ["007", "../a b", "=1+1", "NA"]
    for code in codes:
        with Logbook(tmp_path / "s", design, code, simulated_observer=True) as log:
            (run := Run(log)).note("1e3")
            run.run()
            run.note('@late\t"one"')
    Logbook(tmp_path / "s", design, "absent", simulated_observer=True).close()
    done = export(tmp_path / "s", "--bids", out := tmp_path / "b")
    assert "sub-absent holds no trial" in done.stderr
    people = pd.read_csv(out / "participants.tsv", sep="\t")
    assert people.code.tolist() == [f"'{code}" for code in codes]
    table = pd.read_csv(out / "sub-007/beh/sub-007_task-haptic_run-01_beh.tsv", sep="\t")
    assert table.notes.tolist() == ["'1e3", '\'@late "one"'] and set(table.condition) == {"'3-4"}
    assert "SIMULATED" in (out / "README").read_text()
    assert complaints(out) == set()
    (out / "sub-007/beh/sub-007_task-haptic_run-01_events.tsv").write_text("trial\n1\n")
    assert "TSV_COLUMN_MISSING" in complaints(out)  # so it does look


def test_nothing_is_replaced_unasked_and_nothing_foreign_at_all(study, tmp_path):
    table, dataset = ("--out", tmp_path / "t.csv"), ("--bids", tmp_path / "b")
    assert not export(study, *table, *dataset).exit_code
    before = contents(tmp_path)
    for arguments, message in {
        table: "already exists",
        ("--out", tmp_path / "new.csv", *dataset): "is not empty",
        ("--bids", study, "--overwrite"): "which no export made",
        ("--bids", table[1], "--overwrite"): "is a file",
        ("--out", study / "sub-sim001/trials.jsonl", "--overwrite"): "in .csv",
        ("--out", tmp_path / "b/t.csv", *dataset): "outside --bids",
        (): "Give --out",
    }.items():
        done = export(study, *arguments)
        assert done.exit_code and message in done.stderr
    assert contents(tmp_path) == before
    assert not export(study / "sub-sim002", *dataset, "--overwrite").exit_code
    assert [each.name for each in dataset[1].glob("sub-*")] == ["sub-sim002"]


def test_an_interrupted_export_leaves_the_old_one_whole(study, tmp_path):
    def interrupt(stage, fraction):
        if fraction:
            raise KeyboardInterrupt

    bids.write_bids(read_study(study)[:1], tmp_path / "b")
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        bids.write_bids(read_study(study), tmp_path / "b", True, progress=interrupt)
    assert contents(tmp_path) == before and not list(tmp_path.glob(".bids*"))


def ticks_at(periods):
    single = [(name, "f8", 1) for name in ("time", "late", "state", "flags")]
    rows = np.zeros(len(periods), dtype_of([*single, ("force", "f8", 3), ("position", "f8", 3)]))
    rows["time"], rows["late"] = 100 + np.array(periods) / 1000, np.array(periods) % 1 / 1000
    rows["force"][:, 0] = periods
    return rows


def test_missed_ticks_and_holes_keep_their_place_in_time():
    grid, file = Grid(1000, origin=98), io.BytesIO()
    grid.write(file, [ticks_at([0.5, 1, 2.6, 5, 6.9, 7]), ticks_at([70_000, 70_001])], Path())
    forces = pd.read_csv(io.BytesIO(file.getvalue()), sep="\t", header=None)[0]
    kept = {0: 0.5, 1: 1, 2: 2.6, 5: 5, 7: 7, 70_000: 70_000, 70_001: 70_001}
    assert forces.dropna().to_dict() == kept and grid.start == pytest.approx(2)
    assert (grid.rows, grid.empty, grid.crowded) == (len(forces), len(forces) - 7, 1)
    with pytest.raises(InputError, match="--no-forces"):
        grid.write(file, [ticks_at([1e12])], Path())


def test_a_resumed_run_in_real_time_has_forces_on_the_events_axis(tmp_path):
    lenient = {"missed": 1.0, "least_contact": 0.0}
    design = protocol(TWO | {"trial": "yes-no"}, interval=0.6, gap=0.1, spoil=lenient)

    def stop(event):
        if isinstance(event, Marker) and (event.what, event.trial.number) == ("trial", 2):
            first.stop()

    first = Room(stop)
    for resume, room in ((False, first), (True, Room())):
        with (
            hapticd.open("sim", rate=1000, wait="sleep") as device,
            Logbook(tmp_path / "s", design, "A", resume=resume, simulated_observer=True) as log,
        ):
            Run(log, device, room).run()
    out = tmp_path / "b"
    assert bids.write_bids([log.participant], out) == []
    assert complaints(out) == set()
    for run, kinds in ((1, ["result", "spoiled"]), (2, ["result"])):
        stem = f"{out}/sub-A/beh/sub-A_task-Test_run-0{run}"
        events = pd.read_csv(f"{stem}_events.tsv", sep="\t")
        about = json.loads(Path(f"{stem}_physio.json").read_text())
        forces = pd.read_csv(f"{stem}_physio.tsv.gz", sep="\t", names=about["Columns"])
        times = about["StartTime"] + np.arange(len(forces)) / about["SamplingFrequency"]
        assert events.trial_type.tolist() == kinds
        assert np.nanmax(abs(forces.tick_time - times)) < 1e-3
        event = events.iloc[0]
        assert forces.tick_time[forces.state == 1].min() == pytest.approx(event.onset, abs=2e-3)
        assert event.duration == event.comparison_seconds.round(6)
        path = log.participant.folder / event.recording
        rows = np.concatenate(list(Recording(path).batches()))
        assert forces.fz.max() == pytest.approx(rows["force"][:, 2].max(), rel=0.05)
        assert forces.fz.max() > 0.1
    path.write_bytes(b"?")
    (log.participant.folder / log.participant.attempts[0].recording).unlink()
    missing, damaged = bids.write_bids([log.participant], out, True)
    assert "1 recording(s) are missing" in missing and "not a hapticd recording" in damaged
    assert not Path(f"{stem}_physio.tsv.gz").exists()
