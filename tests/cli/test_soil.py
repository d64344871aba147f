import numpy as np
import pytest
from click.testing import CliRunner

from hapticd.cli import main
from tests.cli.test_commands import answer

CUT = "--width 0.028 --depth 0.018 --rake-deg 90 --friction-deg 35 --tool-friction-deg 23"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_force():
    result = answer(f"soil force {CUT} --density 1600 --cohesion 0 --surcharge 200")
    expected = {"failure_angle_deg": 18.986, "draft": 4.3147, "lift": 2.4765}
    assert result == pytest.approx(expected, rel=1e-3)


def test_a_sweep_compares_soils(folder):
    result = answer("soil sweep gravity 1 10 --soil dry-sand --soil clay --out g.csv --plot g.svg")
    sand, clay = result["draft:dry-sand"], result["draft:clay"]
    assert sand[-1] == pytest.approx(10 * sand[0]) and clay[-1] < 1.02 * clay[0]
    assert np.loadtxt("g.csv", delimiter=",", skiprows=1)[:, 2].tolist() == sand
    assert (folder / "g.svg").read_text(encoding="utf-8").rstrip().endswith("</svg>")


def test_the_list_marks_estimates():
    assert "1800*" in CliRunner().invoke(main, ["soil", "list"]).stdout
    assert "Lunar Sourcebook" in CliRunner().invoke(main, ["soil", "list", "lunar-regolith"]).stdout


def test_render_saves_the_terrain(folder):
    (folder / "cut.csv").write_text("t,x,y,z\n0,-0.05,0,-0.03\n1,0.02,0,-0.03\n")
    for terrain in ("dug.csv", "dug.png"):
        answer(f"render wet-sand --path cut.csv --out {terrain}.out --terrain {terrain}")
    table = np.genfromtxt("dug.csv", delimiter=",", names=True)
    assert table["z"].min() < -0.025 and table["z"].max() > -0.01 and table["simulated"].all()
    assert (folder / "dug.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("soil force --depth 0.01", "Give --friction-deg, or a soil"),
        ("soil force --soil clay --rake-deg 140", "locks against the blade"),
        ("soil sweep rake-deg 30 130 --soil clay --soil dry-sand", "dry-sand: A rake of 116°"),
        ("soil sweep depth -1 1 --soil clay", "`depth` is -1"),
        ("soil sweep depth 0 1 --soil clay --depth 1", "while it is swept"),
        ("soil sweep depth 0 1 --soil clay --plot a.doc", "saved as .png"),
        ("render wall --path p.csv --out o.csv --terrain t.csv", "has no sandbox"),
    ],
)
def test_bad_input_names_its_cause(command, words):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code != 0 and words in result.stderr
