import json
import pickle

import h5py
import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from scipy import io
from scipy.special import ndtr

from hapticd.base.errors import InputError
from hapticd.cli import analysis
from hapticd.experiments.analysis.counts import Answers, pooled, read_answers, roles_in
from hapticd.experiments.analysis.curves import fitted
from hapticd.experiments.analysis.opening import open_answers
from hapticd.experiments.analysis.psychometric import Counts
from hapticd.tables import matlab

LEVELS, ANSWERS = [3.0, 2.5, 2.0, 2.5, 2.5, 2.0], [1, 1, 0, 1, 0, 1]
TRIALS = [*zip(LEVELS, ANSWERS, strict=True)]
COUNTS = [[2.0, 2.5, 3.0], [1, 2, 1], [2, 3, 1]]
PALAMEDES = dict(zip(("StimLevels", "NumPos", "OutOfNum"), COUNTS, strict=True))


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setattr(matlab, "_variables_apart", matlab._variables)


def read(path, part=None, by=(), **given):
    opened = open_answers(path, {}, part, bool(given))
    return read_answers(opened, roles_in(opened.table, given), by, False)


def counts(*arguments, **options):
    return [np.array(each.counts).tolist() for each in read(*arguments, **options)]


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


TEXTS = {
    "staircase": "\nreversalIntensities=\t2.0\t 2.5\nreversalIndices=\t2\t 3\n\nintensities=\t"
    + "\t ".join(f"np.float64({each})" for each in [*LEVELS, 1.5])
    + "\nresponses=\t1\t 1\t -1\t 1\t -1\t 1\n\n'observer': 'a'\n",
    "builder": text(
        [
            ["s.thisN", "s.intensity", "key.corr", "s.key.corr", "key.rt", "note", ""],
            ["", "", "", "", "", '"Press a key,\nthen wait"', ""],
            *([n, x, y, y, 0.5 if n else "", "", ""] for n, (x, y) in enumerate(TRIALS)),
        ]
    ),
    "wide": text(
        [
            ["TrialNumber", "level", "ran", "correct"],
            *([n, x, 1.0, float(y)] for n, (x, y) in enumerate(TRIALS)),
            [7, 3.0, 0.0, "--"],
        ],
        "\t",
    ),
    "summary": "level,n,key.corr_mean,key.corr_raw,,,key.corr_std,order,,,\n"
    "2.0,2,0.5,0, 1,--,0.5,1,2,\n2.5,3,0.67,1, 1, 0,0.5,3,4,5\n"
    "3.0,1,1,1,,,0,0,,\n\nextraInfo\nid,7\n",
    "lines": "".join(f"{name} = {values};\n" for name, values in PALAMEDES.items()),
    "proportions": "2 0.5 2\n2.5 0.67 3\n3 1 1\n",
}


@pytest.mark.parametrize("name", TEXTS)
def test_each_text_gives_the_same_counts(tmp_path, name):
    (path := tmp_path / "a.txt").write_text(TEXTS[name], "utf-8-sig")
    assert counts(path) == [COUNTS]


MATS = {
    "counts": {**PALAMEDES, "params": [1.0, 2, 3, 4]},
    "PM": {"PM": {"x": [*LEVELS, 9], "response": ANSWERS, "stimRange": np.arange(6.0)}},
    "RF": {"all": {"RF": {"x": LEVELS, "response": ANSWERS, "pdf": np.ones(40)}}},
    "quest": {"q": {"intensity": [*LEVELS, 0, 0], "response": [*ANSWERS, 0, 0], "trialCount": 6}},
    "result": {"result": {"data": np.transpose(COUNTS), "Fit": np.ones(5)}},
    "matrix": {"mine": np.transpose(COUNTS)},
}


@pytest.mark.parametrize("name", MATS)
def test_each_mat_file_gives_the_same_counts(tmp_path, name):
    io.savemat(path := tmp_path / "a.mat", MATS[name])
    assert counts(path) == [COUNTS]


def test_a_matrix_has_a_condition_in_each_row_in_either_version(tmp_path):
    arrays = {name: np.tile(values, (4, 1)) for name, values in PALAMEDES.items()}
    io.savemat(tmp_path / "old.mat", arrays)
    with h5py.File(tmp_path / "new.mat", "w") as file:
        file.update({name: each.T for name, each in arrays.items()})
    for name in "old.mat", "new.mat":
        assert counts(tmp_path / name, by=["part"]) == [COUNTS] * 4


def test_sheets_are_pooled_only_if_asked(tmp_path):
    book = openpyxl.Workbook()
    for name in "low", "high":
        sheet = book.create_sheet(name)
        sheet.append(
            [
                "Reversal Intensities",
                "Reversal Indices",
                "All Intensities",
                "All Responses",
                "extraInfo",
            ]
        )
        for n, (level, answer) in enumerate(TRIALS):
            sheet.append(
                [*(["2.0", "2"] if n < 2 else ["", ""]), str(level), str(answer), "id:", "", n]
            )
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"2 parts: low, high.*--part.*--by part"):
        read(path)
    assert counts(path, "high") == [COUNTS] and read(path, "high")[0].adaptive
    assert counts(path, "low,high")[0][2] == [4, 6, 2]


def test_a_practice_loop_is_not_pooled_with_the_main_one(tmp_path):
    rows = [["practice.thisN", "main.thisN", "contrast", "key.corr"], [0, "", 9, 1]]
    rows += [["", n, *trial] for n, trial in enumerate(TRIALS)]
    (path := tmp_path / "a.csv").write_text(text(rows))
    with pytest.raises(InputError, match=r"level=COLUMN\. The level could be: contrast\.$"):
        read(path)
    with pytest.raises(InputError, match="2 parts: practice, main"):
        read(path, level="contrast")
    assert counts(path, "main", level="contrast") == [COUNTS]


def test_a_pickle_is_refused_with_advice(tmp_path):
    (path := tmp_path / "a.dat").write_bytes(pickle.dumps(LEVELS))
    with pytest.raises(InputError, match=r"pickle.*\.csv or \.xlsx"):
        read(path)


def interleaved(seed, count=200):
    rng, levels, trials = np.random.default_rng(seed), [1.0, 1.2], []
    for which in rng.integers(2, size=count):
        right = int(rng.random() < 0.5 + 0.5 * ndtr((levels[which] - 1) / 0.3))
        trials.append((round(levels[which], 2), right))
        levels[which] += -0.02 if right else 0.06
    return trials


@pytest.mark.parametrize("seed", range(4))
def test_interleaved_and_summed_runs_are_adaptive_and_set_levels_are_not(tmp_path, seed):
    trials, path = np.array(interleaved(seed)), tmp_path / "a.csv"
    path.write_text(text([("level", "correct"), *trials]))
    (found,) = read(path)
    assert found.adaptive
    path.write_text(text(zip(*found.counts, strict=True)))
    assert read(path)[0].adaptive
    rng = np.random.default_rng(seed)
    levels = rng.permutation(np.tile(np.linspace(0.4, 1.6, 8), 25))
    right = rng.random(200) < 0.5 + 0.5 * ndtr((levels - 1) / 0.3)
    path.write_text(text([("level", "correct"), *zip(levels, right, strict=True)]))
    assert not read(path)[0].adaptive


def test_labelled_staircases_are_pooled_with_a_warning(tmp_path):
    rows = [(n, "ab"[n % 2], *trial) for n, trial in enumerate(interleaved(0))]
    heading = ("s.thisN", "s.label", "s.intensity", "s.response")
    (path := tmp_path / "a.csv").write_text(text([heading, *rows]))
    result = CliRunner().invoke(analysis.fit, [str(path), "--guess-rate", "0.5", "--json"])
    low, high = json.loads(result.stdout)["threshold_interval"]
    assert low < 1 < high and "--by s.label" in result.stderr


def test_a_threshold_beyond_the_visited_levels_is_said_to_be_extrapolated():
    levels = np.linspace(1.05, 1.45, 9)
    right = np.round(60 * (0.5 + 0.5 * ndtr((levels - 1) / 0.2)))
    found = fitted(Answers({}, Counts.of(levels, right, 60), adaptive=True), 0.5, 0, False)
    threshold = found.measures["threshold"]
    assert threshold.low < 1 < threshold.high and "extrapolated" in found.warnings[-1]
    assert np.interp(threshold.value, *found.drawing.curve) == pytest.approx(0.75, abs=0.002)


@pytest.mark.parametrize("name", ["total", "n_trials"])
def test_a_running_count_beside_answers_is_no_total(tmp_path, name):
    rows = [(*trial, n) for n, trial in enumerate(TRIALS, 1)]
    (path := tmp_path / "a.csv").write_text(text([("level", "correct", name), *rows]))
    assert counts(path) == [COUNTS]


def test_a_padded_title_is_no_header(tmp_path):
    (path := tmp_path / "a.csv").write_text(text([("Run 3", "", ""), *zip(*COUNTS, strict=True)]))
    assert counts(path) == [COUNTS]


def test_trials_with_no_key_are_counted_in_a_warning(tmp_path):
    rows = [(x, "left" if y or x == 2 else "None", y, 0) for x, y in TRIALS]
    (path := tmp_path / "a.csv").write_text(text([("level", "k.keys", "k.corr", "s.thisN"), *rows]))
    table = open_answers(path, {}, None, False).table
    [warning] = pooled(table, roles_in(table, {}), ())
    assert warning.startswith("1 trial(s) in which no key")
