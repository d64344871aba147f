import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from hapticd import Device, Scene, Texture
from hapticd.cli import main
from hapticd.runtime.recording import figure as drawing
from hapticd.runtime.recording.format import Recording

SCENE = """format = 1
[[object]]
shape = "plane"
texture = { friction_mean = 0.5, friction_std = 0.1, height_std = 5e-5, correlation_length = 3e-4 }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scene.toml").write_text(SCENE)
    (tmp_path / "path.csv").write_text("t,x,y,z\n0,0,0,-0.0005\n5,0.3,0,-0.0005\n")
    return tmp_path


def answer(command):
    result = CliRunner().invoke(main, [*command.split(), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_help_loads_nothing_heavy():
    code = "import sys, hapticd.cli; print({'numpy', 'numba', 'pydantic', 'rich'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_demo(folder):
    result = answer("demo --out report --seconds 1 --specimen sandpaper-p120")
    assert result["closes"] and result["simulated"] and result["contact"] > 0
    page = (folder / "report" / "report.html").read_text(encoding="utf-8")
    pictures = list((folder / "report").glob("*.png"))
    assert len(pictures) == 7
    assert result["agrees"] and "feels as the specimen did to 450 Hz" in page
    carried = [(each["actuator"], each["carried"]) for each in result["hand"]["rendered"][1:]]
    assert carried == [("sim", 450)] and "actuator" not in result["hand"]["rendered"][0]
    sampled = Texture.load("report/texture.toml").measurement.conditions
    assert result["hand"]["specimen"]["speed"] not in (sampled.speed, *dict(sampled.also))
    assert result["soil"]["second"] < result["soil"]["formula"] < result["soil"]["first"]
    assert all(picture.name in page for picture in pictures)
    assert "Simulated" in page


def test_render_then_import_gives_the_friction_back():
    assert answer("render scene.toml --path path.csv --out out.csv --rate 1000")["ticks"] == 5001
    table = np.genfromtxt("out.csv", delimiter=",", names=True)
    assert table.dtype.names[:7] == ("t", "x", "y", "z", "fx", "fy", "fz")
    assert table["t"] == pytest.approx(np.arange(5001) / 1000)
    result = answer("sample import out.csv --out back.toml")
    assert result["simulated"]
    assert result["measured"]["friction_mean"] == pytest.approx(0.5, rel=0.03)
    assert answer("run back.toml --seconds 1 --rate 1000")["contact"] > 0


def test_a_seed_repeats_a_pattern(folder):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        answer(f"render scene.toml --path path.csv --out {name} --rate 1000 --seed {seed}")
    a, b, c = ((folder / name).read_bytes() for name in "abc")
    assert a == b != c


def test_run_counts_clipping_and_reports_bias():
    result = answer("run thesis --device sim-touch --seconds 1.5 --limit peak_force=0.3")
    assert result["ticks"] + result["missed"] == pytest.approx(result["seconds"] * 1000, abs=1.01)
    assert result["clipped_by"]["peak"] > 0
    assert result["max_force"] == pytest.approx(0.3)
    assert result["bias"][0]["friction_mean"] < -0.3


@pytest.mark.parametrize("missed", [1, 250])
def test_run_points_to_the_doctor_if_many_ticks_were_missed(missed, monkeypatch):
    def status(device, *which, real=Device.status):
        now = real(device, *which)
        return now.replace(run=now.run.replace(ticks=1000, missed=missed))

    monkeypatch.setattr(Device, "status", status)
    said = CliRunner().invoke(main, ["run", "wall", "--seconds=0.05", "--rate=1000"]).stderr
    warning = "20.0% of the ticks were missed. `hapticd doctor --rate 1000`"
    assert warning in said if missed > 1 else "doctor" not in said


def test_stroke_a_specimen_and_then_its_texture():
    real = answer("sample stroke --specimen sandpaper-p80 --model anchored --fast --out real.toml")
    virtual = answer("sample stroke --virtual real.toml --strokes 20 --fast --out virtual.toml")
    for name in ("friction_mean", "friction_std", "height_std"):
        assert virtual["measured"][name] == pytest.approx(real["measured"][name], rel=0.03)


def test_show_says_what_an_equalised_texture_gives_a_hand(monkeypatch):
    monkeypatch.setattr("hapticd.textures.portrait.SECONDS", 3.0)
    shown = answer("texture show sandpaper-p80 --speed 0.045")
    felt = answer("sample hand --specimen sandpaper-p80 --speed 0.045 --seconds 4 --fast")
    assert shown["parts"] == ["equalised model"]
    assert shown["hand"]["arms"][0]["levels"][:4] == pytest.approx(felt["levels"][:4], abs=3)
    assert answer("texture show sandpaper-p80-anchored")["hand"] is None
    text = CliRunner().invoke(main, ["texture", "show", "sandpaper-p80"]).stdout
    assert all(each in text for each in ("In a hand", "Surface alone", "tilt", "arm's weight"))


@pytest.mark.parametrize("other", ["sandpaper-p220", "grating", "sandpaper-p220-anchored"])
def test_a_blend_keeps_a_feel_or_says_that_it_cannot(other):
    said = CliRunner().invoke(main, f"texture blend {other} sandpaper-p50 --out b.toml").stderr
    lost = other.endswith("anchored")
    assert (Texture.load("b.toml").shakes, "loses its feel" in said) == (not lost, lost)


def test_benchmarks_report_what_they_ran():
    cost = answer("bench tick scene.toml --path path.csv --rate 8000")
    assert cost["contact_share"] == 1
    assert cost["clock_ns"] <= cost["p50_ns"] <= cost["p99_ns"] <= cost["p999_ns"]
    timing = answer("bench loop --seconds 0.5 --rate 1000")
    assert (timing["periods"], set(timing["missed"])) == (500, {"hapticd", "empty", "python"})


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run nothing.toml", "no scene named"),
        ("run dry-snad", "dry-sand"),
        ("check acetat", "textures: acetate"),
        ("sample import path.csv --cutoff 2.5", "write 2.5 mm as 0.0025"),
        ("run wall --seconds -1", "greater than 0"),
        ("run wall --limit speed", "NAME=VALUE"),
        ("render scene.toml --path missing.csv --out o.csv", "missing.csv"),
        ("render scene.toml --path path.csv --out path.csv", "--overwrite"),
        ("render scene.toml --path path.csv --out o.csv --rate 0", "1000 to 8000"),
        ("render scene.toml --path path.csv --out path.csv/o.csv", "not a writable folder"),
        ("render scene.toml --path path.csv --out o.csv --unit t=h", "Check the unit of t"),
        ("sample stroke --fast", "either a specimen"),
        ("sample stroke --specimen p60 --fast", "sandpaper-p50"),
        ("sample import scene.toml", "scene.toml"),
        ("run path.csv", "hapticd sample import path.csv --out NAME"),
        ("texture show path.csv", "hapticd sample import path.csv --out NAME"),
        ("export run.hrec", "--out, --plot, or both"),
        ("export run.hrec --plot run.csv", "png"),
        ("examples --out path.csv", "not a writable folder"),
        ("feed listen --port 0 --hold 0 2", "from -1 to 1"),
        ("feed listen --port 0 --hold 0 nan", "from -1 to 1"),
        ("feed listen --port 0 --seconds nan", "number of seconds"),
    ],
)
def test_bad_input_gets_a_message_and_no_traceback(command, message):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code != 0
    assert message in result.stderr
    assert result.stdout == ""


def test_the_examples_never_replace_an_edit_unasked(folder):
    assert answer("examples")["files"] == sum(map(Path.is_file, folder.glob("examples/**/*")))
    assert " 0 of them written" in CliRunner().invoke(main, ["examples"]).stdout
    (edited := folder / "examples/scenes/wall.toml").write_text("mine")
    (removed := folder / "examples/clients/feed.py").unlink()
    assert "--overwrite" in CliRunner().invoke(main, ["examples"]).stderr
    assert edited.read_text() == "mine" and not removed.exists()
    answer("examples --overwrite")
    assert Scene.load(edited) == Scene.load("wall")


def test_record_export_and_replay(folder, monkeypatch):
    ran = answer("run effects --seconds 1 --rate 1000 --record run.hrec")
    assert (
        answer("export run.hrec --out run.csv")["ticks"] == ran["recording"]["ticks"] > ran["ticks"]
    )
    assert answer("replay run.hrec")["identical"]
    assert answer("export run.hrec --plot run.png")["ticks"] == ran["recording"]["ticks"]
    assert (folder / "run.png").read_bytes().startswith(b"\x89PNG")
    monkeypatch.setattr(drawing, "STRETCHES", 20)  # a thinned curve keeps its peaks
    drawn = drawing.course(Recording("run.hrec")).axes[1].lines[2].get_ydata()
    forces = np.genfromtxt("run.csv", delimiter=",", names=True)["fz"]
    assert len(drawn) < len(forces) / 10
    assert (drawn.min(), drawn.max()) == pytest.approx((forces.min(), forces.max()))


def test_the_doctors_verdict_follows_its_trials():
    found = answer("doctor --rate 1000 --seconds 0.2")
    assert [trial["wait"] for trial in found["trials"]] == ["sleep", "hybrid", "spin"]
    assert found["holds"] == any(trial["missed_share"] <= 0.001 for trial in found["trials"])
    assert found["holds"] or found["advice"]
