import json
import math

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.ndimage import uniform_filter1d

from hapticd import InputError, Probe, Sandbox, Scene, Soil, fit_soil, render
from hapticd.cli.soil_sampling import fit
from hapticd.driver import Bed, Vec
from hapticd.native import entry
from hapticd_drivers.sim.tray import Tray, make_tray, resist
from tests.soil.test_soil_fit import saved, table

SAND = Soil(density=1600.0, friction_deg=38.0, tool_friction_deg=17.0, repose_deg=34.0, swell=0.05)
CUT = np.array([(0, -3, 0, 0.1), (1, -2, 0, -1), (9, 6, 0, -1)], float)  # in depths


def rendered(soil=SAND, depth=0.018, path=CUT, gravity=9.80665, seed=0, **tool):
    """Simulated, with the soil's variation, in a tray that the fit knows nothing of."""
    probe = Probe(**{"shape": "blade", "height": 2 * depth, **tool})
    box = Sandbox(size=(30 * depth, 24 * depth, 4 * depth), soil=soil, seed=seed)
    pace = 0.6 * (depth / 0.018) ** 0.25
    scene = Scene(probe=probe, objects=[box], gravity=gravity)
    return render(scene, np.multiply(path, (pace, depth, depth, depth)), rate=1000)


@pytest.fixture(scope="module")
def log():
    return rendered()


@entry(nogil=False)
def _resist(tray: Tray, x: float, z: float) -> tuple[float, float]:
    force = resist(tray, Vec(x, 0.0, z))
    return force.x, force.z


def in_the_tray(soil, depth):
    """The simulated tray shares no code with the sandbox."""
    tray, x = make_tray(soil, Bed(0.0, 0.028, Vec(9.0, 0.0, 0.0), 1)), np.linspace(0, 0.12, 1500)
    z = -np.minimum(x / 2, depth)
    fx, fz = np.transpose([_resist(tray, *point) for point in zip(x, z, strict=True)])
    return {"t": 20 * x, "x": x, "y": 0 * x, "z": z, "fx": fx, "fz": fz}


def test_the_simulated_trays_soil_is_found_and_predicts_another_cut(tmp_path):
    soil = fit_soil(saved(tmp_path / "a.csv", **in_the_tray(SAND, 0.015)), surface=0.0)
    assert (soil.friction_deg, soil.tool_friction) == pytest.approx((38, 17), abs=2)
    low, high = soil.measurement.intervals["friction_deg"]
    assert low < 38 < high and soil.cohesion == 0
    other, scene = (
        in_the_tray(SAND, 0.02),
        Scene(objects=[Sandbox(size=(0.5, 0.2, 0.05), soil=soil)]),
    )
    got = render(scene, np.column_stack([other[name] for name in "txyz"]), rate=1000)
    assert got["fx"].mean() == pytest.approx(other["fx"].mean(), rel=0.1)


@pytest.mark.parametrize(
    ("depth", "gravity", "truth", "tool"),
    [
        (0.004, 9.80665, SAND, {"width": 0.005}),
        (1.0, 9.80665, SAND.replace(cohesion=2e4, friction_deg=25.0), {"width": 3.0}),
        (0.1, 1.62, SAND, {"width": 0.5, "rake_deg": 50.0}),
    ],
)
def test_a_fit_predicts_another_path_at_any_scale(tmp_path, depth, gravity, truth, tool):
    path = saved(tmp_path / "a.csv", **rendered(truth, depth, CUT, gravity, **tool))
    soil = fit_soil(path, surface=0.0, gravity=gravity, **tool)
    assert soil.measurement.fits and soil.measurement.traces
    other = [(0, 0, -5, 0.1), (2, 0, -3, -0.6), (10, 3, 6, -0.7)]
    expected, got = (rendered(each, depth, other, gravity, 1, **tool) for each in (truth, soil))
    for name in ("fy", "fz"):
        assert got[name].mean() == pytest.approx(expected[name].mean(), rel=0.08)


def test_signs_names_and_noise_make_no_difference(tmp_path, log):
    t, x, z, fx, fz = (log[name] for name in ("t", "x", "z", "fx", "fz"))
    noise = np.random.default_rng(0).normal(0, 5e-5, (2, len(t)))
    for columns in (
        {"t": t, "x": x + noise[0], "z": z + noise[1], "fx": -fx, "fz": -fz},
        {"x": 5 - x, "depth": -z, "draft": fx, "lift": -fz},
    ):
        soil = fit_soil(saved(tmp_path / "a.csv", **columns), surface=0.0, cohesion=0.0)
        assert (soil.friction_deg, soil.tool_friction) == pytest.approx((38, 17), abs=0.8)
        assert not soil.measurement.warnings


@pytest.mark.parametrize("axes", ["xzy", "zxy", "yzx", "zyx"])
def test_a_log_whose_up_is_not_z_is_refused(tmp_path, log, axes):
    turned = {
        f + new: log[f + old] for new, old in zip(axes, "xyz", strict=True) for f in ("", "f")
    }
    with pytest.raises(InputError, match=f"as if {axes[2]} were up"):
        fit_soil(saved(tmp_path / "a.csv", **turned), surface=0.1)


def test_with_no_vertical_force_the_tools_friction_is_assumed(tmp_path, log):
    path = saved(tmp_path / "a.csv", distance=log["x"], depth=-log["z"], force=log["fx"])
    assert "tool_friction_deg" in fit_soil(path, cohesion=0.0).estimates
    soil = fit_soil(path, cohesion=0.0, tool_friction_deg=17.0)
    assert soil.friction_deg == pytest.approx(38, abs=0.8)


def test_bare_forces_with_a_path_and_a_rest(tmp_path, log):
    a, b = (np.concatenate([np.zeros(500), log[name], np.ones(99)]) + 3 for name in ("fx", "fz"))
    t, x, _, z = (CUT * (0.6, 18, 0, 18)).T
    given = {
        "path": saved(tmp_path / "path.csv", t=t + 0.5, x=x, depth=-z),
        "units": {"x": "mm", "depth": "mm"},
        "columns": {"draft": "a", "lift": "2"},
        "rate": 1000.0,
        "cohesion": 0.0,
    }
    forces = saved(tmp_path / "a.csv", a=a, b=b)
    assert fit_soil(forces, rest=0.4, **given).friction_deg == pytest.approx(38, abs=0.8)
    with pytest.raises(InputError, match=r"draft is 3 N .* not zeroed.* --rest"):
        fit_soil(forces, **given)
    with pytest.raises(InputError, match="--rate"):
        fit_soil(forces, **{**given, "rate": None})


@pytest.mark.parametrize("levelled", [False, True])
def test_passes_over_the_same_ground(tmp_path, levelled):
    first, second = CUT * (1, 1, 1, 0.5), CUT.copy()
    first, second[:, 0] = [*first, (10, 6, 0, 3), (12, -3, 0, 3)], CUT[:, 0] + 13
    parts = [first, second] if levelled else [[*first, *second]]
    logs = [rendered(path=part) for part in parts]
    both = {name: np.concatenate([each[name] for each in logs]) for name in logs[0]}
    soil = fit_soil(saved(tmp_path / "a.csv", **both), surface=0.0, cohesion=0.0)
    assert soil.friction_deg == pytest.approx(38, abs=2)
    assert len(soil.measurement.traces) == 1 + levelled


def test_a_plate_in_clay_gives_prandtls_cohesion(tmp_path):
    depth = np.linspace(0.02, 0.04, 15)
    force = ((math.pi + 2) * 3e4 + 1600 * 9.81 * depth) * 0.05 * 1.0
    path = table(tmp_path, "depth,force", depth, force)
    plate = {"width": 1.0, "thickness": 0.05, "height": 0.002}
    record = fit_soil(path, penetration=True, **plate).measurement
    low, high = record.intervals["cohesion"]
    assert record.fits and record.traces[0].kind == "penetration" and low < 3e4 < high


def test_a_push_and_a_cut_are_fitted_together(tmp_path, log):
    rod = {"shape": "cylinder", "radius": 0.005}
    push = rendered(path=[(0, 0, 0, 0), (3, 0, 0, -1)], **rod)
    files = (
        saved(tmp_path / "cut.csv", **log),
        saved(tmp_path / "push.csv", depth=-push["z"], force=push["fz"]),
    )
    out, plot = tmp_path / "soil.toml", tmp_path / "fit.svg"
    options = f"--surface 0 --width 0.028 --diameter 0.01 --json --out {out} --plot {plot}"
    result = json.loads(CliRunner().invoke(fit, [*map(str, files), *options.split()]).stdout)
    assert [trace["tool"]["shape"] for trace in result["traces"]] == ["blade", "cylinder"]
    assert result["friction_deg"] == Soil.load(out).friction_deg == pytest.approx(38, abs=1)
    assert result["fits"] and plot.exists()


def test_forces_that_no_soil_gives_do_not_fit(tmp_path, log):
    draft = log["fx"][::-1] * (log["z"] < 0)
    path = saved(tmp_path / "a.csv", x=log["x"], depth=-log["z"], draft=draft)
    record = fit_soil(path, cohesion=0.0).measurement
    assert not record.fits and "does not fit" in record.warnings[-1]


PUSH = "".join(f"{n / 1000},{n}\n" for n in range(1, 20))
DRAG = "x,z,fx\n" + "".join(f"{n / 100},-0.01,{-n}\n" for n in range(1, 20))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("depth,force\n" + PUSH, {}, "could be one push straight down, or a cut"),
        ("depth,force\n" + PUSH, {"penetration": True}, "size of the tool's end"),
        ("depth,force\n" + PUSH, {"diameter": 0.01, "width": 0.1}, "not both"),
        ("depth,draft\n" + PUSH, {"penetration": True}, "Leave --penetration out"),
        ("depth,draft\n" + PUSH, {"diameter": 0.01}, "Leave --diameter out"),
        ("depth,force\n" + "0.01,1\n0.02,3\n" * 3, {"diameter": 0.01}, "does not grow"),
        ("fx,fz\n1,2\n", {}, "--path"),
        (DRAG, {"surface": -1.0}, "never below the surface"),
        (DRAG, {"surface": 0.0, "bin": (0.2, 0.2, 0.1)}, "leaves --bin"),
        (DRAG, {"surface": 0.0, "columns": {"lift": "up"}}, "no column 'up'"),
    ],
)
def test_what_cannot_be_fitted_is_explained(tmp_path, text, options, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        fit_soil(tmp_path / "a.csv", **options)


def test_depth_and_force_are_cuts_only_if_that_is_said_or_warned_of(tmp_path):
    (path := tmp_path / "a.csv").write_text("depth,force\n" + PUSH)
    assert len(fit_soil(path, penetration=False).measurement.runs) == 19
    path.write_text("depth,force\n0.006,0.6\n0.012,2.5\n0.018,6\n")
    assert "level cut" in fit_soil(path).measurement.warnings[0]
    (other := tmp_path / "b.csv").write_text(DRAG.replace("z", "depth"))
    with pytest.raises(InputError, match="on its own"):
        fit_soil(path, other)


def test_the_measured_blade_is_rendered_as_well_as_vortex_fitted_it(tmp_path, public_data):
    """Haeri, Tremblay, Skonieczny, Holz and Teichmann, ISARC 2020, with their measure of error."""
    files = [public_data / "soil" / f"blade-{name}.csv" for name in ("50mm", "tare")]
    (path := tmp_path / "path.csv").write_text("t,x,y,z\n0,-.7,0,0\n2,-.65,0,-.05\n22,.15,0,-.05")
    run, tare = (
        np.loadtxt(file, delimiter=",", skiprows=1, usecols=(2, 1), quotechar='"') for file in files
    )
    soil = fit_soil(
        files[0],
        path=path,
        tare=files[1],
        rate=62.5,
        columns={"draft": "Force Z", "lift": "Force Y"},
        surface=0.0,
        width=0.457,
        rake_deg=86.2,
        density=1730.0,
    )
    probe = Probe(shape="blade", width=0.457, height=0.305, thickness=0.006, rake_deg=86.2)
    scene = Scene(probe=probe, objects=[Sandbox(size=(2, 1, 0.15), soil=soil)])
    got = render(scene, path, rate=1000)
    times, errors = np.arange(1, 20.01, 0.1), []
    for real, ours in zip((run - tare.mean(axis=0)).T, (got["fx"], got["fz"]), strict=True):
        real = np.interp(times, np.arange(len(real)) / 62.5, uniform_filter1d(real, 31))
        errors.append(np.interp(times, got["t"], uniform_filter1d(ours, 500)) / real - 1)
    assert np.abs(errors).mean() < 0.082


def test_the_measured_penetration_gives_its_friction_angle(public_data):
    """NASA and Bendix report AM-68-1, which gives 40 degrees."""
    soil = fit_soil(public_data / "soil" / "bendix-penetration.csv", diameter=0.1016, density=663.0)
    assert soil.friction_deg == pytest.approx(40, abs=2)
    assert soil.measurement.fits
