import json
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.io import savemat
from scipy.ndimage import gaussian_filter

import hapticd
from hapticd import InputError, import_texture
from hapticd.cli.sample import sample

X = np.arange(4000) * 1e-6
COLUMNS, ROWS = np.meshgrid(np.arange(96), np.arange(64))
# Whole cycles about the middle, so that levelling leaves them alone. The first row is at the top.
WAVE = np.cos(2 * np.pi * (COLUMNS - 47.5) / 12 - 2 * np.pi * (ROWS - 31.5) / 16)
MAP = 0.3 + 0.2 * WAVE + 0.002 * COLUMNS + 0.001 * ROWS
SCALES = {"pitch": 1e-5, "height_scale": 1e-4}


def saved(path, columns):
    np.savetxt(path, np.column_stack([*columns.values()]), "%.9g", ",", header=",".join(columns))
    return path


def wave(wavelength):
    return 1e-6 * np.cos(2 * np.pi * (X - X.mean()) / wavelength)


def roughness(path, **options):
    return import_texture(path, **options).measurement.roughness


def test_a_sinusoidal_profile_has_its_closed_form_figures(tmp_path):
    x = np.linspace(0, 10, 5001)
    columns = {"x (mm)": x[::-1], "height (um)": 4 * np.cos(2 * np.pi * x / 0.2) + 30 * x}
    texture = import_texture(saved(tmp_path / "profile.csv", columns))
    assert texture.height_std == pytest.approx(4e-6 / np.sqrt(2), rel=0.002)
    assert texture.correlation_length == pytest.approx(
        2e-4 * np.arccos(1 / np.e) / (2 * np.pi), rel=0.01
    )
    assert texture.measurement.measured.friction_mean is None
    assert set(texture.measurement.defaults) == {"friction_mean", "friction_std"}


def test_the_dektak_trace_gives_the_instruments_figures_and_renders(public_data):
    file = public_data / "profiles" / "dektak-1.csv"
    texture = import_texture(file, between=(468e-6, 733e-6))
    assert texture.height_std == pytest.approx(0.01143e-6, rel=0.005)
    assert texture.measurement.normality["height"].skewness == pytest.approx(6.96, rel=0.01)
    felt = hapticd.render(texture, [[0, 0, 0, -0.0205], [1, 0.01, 0, -0.0205]])
    assert felt["fz"].std() == pytest.approx(2000 * 0.01143e-6, rel=0.1)
    assert any(
        "an even stretch" in warning for warning in import_texture(file).measurement.warnings
    )
    with pytest.raises(InputError, match=r"runs from 0 m to 0\.0015 m"):
        import_texture(file, between=(468, 733))


def test_the_dektak_trace_gives_the_instruments_roughness(public_data):
    found = roughness(public_data / "profiles" / "dektak-1.csv", between=(468e-6, 733e-6))
    assert (found["Ra"], found["Rq"], found["Rsk"]) == pytest.approx(
        (0.00525e-6, 0.01143e-6, 6.96), rel=0.01
    )


def test_a_sinusoid_has_its_closed_form_roughness_and_band(tmp_path):
    texture = import_texture(saved(tmp_path / "p.csv", {"x": X, "z": wave(1e-4) + 0.1 * X}))
    wanted = {"Ra": 2e-6 / np.pi, "Rq": 1e-6 / 2**0.5, "Rz": 2e-6, "Rku": 1.5}
    record = texture.measurement
    assert {name: record.roughness[name] for name in wanted} == pytest.approx(wanted, rel=0.002)
    peak = np.argmax(record.bands.rms)
    assert record.bands.edges[peak] < 1e4 < record.bands.edges[peak + 1]
    assert record.bands.rms[peak] == pytest.approx(wanted["Rq"], rel=0.01)
    assert any("100 µm" in each and "spectral option" in each for each in record.warnings)


@pytest.mark.parametrize("wavelength", [5e-5, 1e-4, 2e-4, 4e-4])
def test_the_filter_has_the_standards_transmission(tmp_path, wavelength):
    file = saved(tmp_path / "p.csv", {"x": X, "z": wave(wavelength)})
    smooth = 0.5 ** ((2e-4 / wavelength) ** 2)
    for option, passed in (("cutoff", 1 - smooth), ("short_cutoff", smooth)):
        raw = import_texture(file, **{option: 2e-4}).raw()
        assert raw["x"] == pytest.approx(X[100:-100])
        assert raw["z"] == pytest.approx(passed * wave(wavelength)[100:-100], abs=1e-8)


def test_the_areal_filter_passes_half_at_the_cutoff_in_any_direction(tmp_path):
    np.save(file := tmp_path / "map.npy", MAP)
    found = roughness(file, cutoff=1e-5 / np.hypot(1 / 12, 1 / 16), **SCALES)
    assert found["Sq"] == pytest.approx(0.5 * 2e-5 / 2**0.5, rel=0.01)


@pytest.mark.parametrize("form", ["flagged", "nan", "deleted", "uneven", "surfcom", "heights"])
def test_profiles_in_other_forms_give_the_same(tmp_path, form):
    z, file, options = wave(1e-4) + 0.01 * X, tmp_path / "p.csv", {}
    good = (X < 9.995e-4) | (X > 1.9995e-3)
    if form == "flagged":
        rows = (
            f"{x * 1e3:.6f};{h * 1e3 * v:.9f};{v:d}"
            for x, h, v in zip(X, z + 0.1, good.tolist(), strict=True)
        )
        (file := tmp_path / "p.hfm").write_text("\n".join(["X;Y;valid", "[mm];[mm];[1/0]", *rows]))
    elif form == "nan":
        saved(file, {"x (mm)": X * 1e3, "z (um)": np.where(good, z * 1e6, np.nan)})
    elif form == "deleted":
        saved(file, {"x": X[good], "z": z[good]})
    elif form == "uneven":
        x = np.interp(X, [0, 2e-3, 4e-3], [0, 1.4e-3, 4e-3])
        saved(file, {"x": x, "z": np.interp(x, X, z)})
    elif form == "surfcom":
        np.savetxt(file := tmp_path / "p.TX1", [4, 4000, *z * 1e6], "%.6f")
    else:
        saved(file, {"height (nm)": z * 1e9})
        options = {"pitch": 1e-6}
    texture = import_texture(file, **options)
    assert texture.measurement.roughness["Ra"] == pytest.approx(2e-6 / np.pi, rel=0.003)
    assert texture.height_std == pytest.approx(1e-6 / 2**0.5, rel=0.003)
    assert texture.correlation_length == pytest.approx(19e-6, rel=0.02)
    assert np.isfinite(texture.raw()["z"]).all()


def points(path):
    order = np.random.default_rng(0).permutation(MAP.size)
    columns = {"x (um)": COLUMNS * 10, "y (um)": (63 - ROWS) * 10, "z (um)": MAP * 100}
    saved(path, {name: column.ravel()[order] for name, column in columns.items()})


def sdf(path):
    head = "aISO-1.0\nManufacID = test\nCreateDate = 010120200000\nModDate = 010120200000\n"
    head += "NumPoints = 96\nNumProfiles = 64\nXscale = 1.0E-5\nYscale = 1.0E-5\nZscale = 1.0E-4\n"
    head += "Zresolution = -1\nCompression = 0\nDataType = 7\nCheckType = 0\n*"
    np.savetxt(path, MAP[::-1], header=head, footer="*\n*", comments="")


GWYDDION = "Channel: Z\nWidth: 960 um\nHeight: 0.64 mm\nValue units: um"
MAPS = {
    "8.png": (lambda p: Image.fromarray(np.uint8(np.round(MAP * 255))).save(p), SCALES),
    "16.png": (lambda p: Image.fromarray(np.uint16(MAP * 65535)).save(p), SCALES),
    "16.tif": (lambda p: Image.fromarray(np.uint16(MAP * 65535)).save(p), SCALES),
    "float.tif": (lambda p: Image.fromarray(np.float32(MAP)).save(p), SCALES),
    "map.npy": (lambda p: np.save(p, MAP), SCALES),
    "map.csv": (lambda p: np.savetxt(p, MAP, delimiter=","), SCALES),
    "map.mat": (lambda p: savemat(p, {"Z": MAP, "x": COLUMNS[0]}), SCALES),
    "gwyddion.txt": (lambda p: np.savetxt(p, MAP * 100, header=GWYDDION), {}),
    "points.csv": (points, {}),
    "map.sdf": (sdf, {}),
}


@pytest.mark.parametrize("name", MAPS)
def test_a_map_in_any_form_gives_its_heights_the_right_way_up(tmp_path, name):
    write, options = MAPS[name]
    if name.endswith(".sdf"):
        pytest.importorskip("SurfaceTopography")
    write(file := tmp_path / name)
    texture = import_texture(file, **options)
    raw, record = texture.raw(), texture.measurement
    assert raw["z"] == pytest.approx(2e-5 * WAVE[::-1], abs=3e-7)
    assert (raw["x"][-1], raw["y"][-1]) == pytest.approx((95e-5, 63e-5))
    assert record.roughness["Sq"] == pytest.approx(2e-5 / 2**0.5, rel=0.002)
    assert record.roughness["Sa"] == pytest.approx(4e-5 / np.pi, rel=0.005)
    assert texture.height_std == pytest.approx(record.roughness["Sq"])
    assert set(record.defaults) == {"friction_mean", "friction_std"}


@pytest.mark.parametrize("seed", range(4))
def test_a_maps_figures_ignore_its_tilt_and_its_gaps(tmp_path, seed):
    random = np.random.default_rng(seed)
    z = gaussian_filter(random.normal(size=MAP.shape), 1.5)
    known = random.random(MAP.shape) > 0.2
    known[random.integers(64)] = False
    terms = np.column_stack([np.ones(known.sum()), COLUMNS[known], ROWS[known]])
    rest = z[known] - terms @ np.linalg.lstsq(terms, z[known])[0]
    tilt = random.normal() * COLUMNS + random.normal() * ROWS
    np.save(file := tmp_path / "map.npy", np.where(known, z + tilt, np.nan))
    texture = import_texture(file, **SCALES)
    assert texture.measurement.roughness["Sa"] == pytest.approx(1e-4 * np.abs(rest).mean())
    assert texture.height_std == pytest.approx(1e-4 * rest.std())
    assert np.isfinite(texture.raw()["z"]).all()
    assert not any("spectral option" in warning for warning in texture.measurement.warnings)


def test_a_spectral_texture_keeps_a_gratings_wavelength_and_direction(tmp_path):
    np.save(file := tmp_path / "map.npy", MAP)
    texture = import_texture(file, spectral=True, pitch=(1e-4, 2e-4), height_scale=1e-4)
    waves, strongest = texture.spectrum, np.argmax(texture.spectrum.amplitude)
    frequency = waves.frequency_x[strongest], waves.frequency_y[strongest]
    assert frequency == pytest.approx((1 / 12e-4, 1 / 32e-4), rel=0.01)
    assert waves.amplitude[strongest] == pytest.approx(2e-5, rel=0.02)
    assert texture.height_std == 0


def test_grooves_along_x_are_measured_across(tmp_path):
    np.save(file := tmp_path / "map.npy", np.cos(2 * np.pi * (COLUMNS.T - 47.5) / 8))
    texture = import_texture(file, **SCALES)
    assert texture.correlation_length == pytest.approx(0.19 * 8e-5, rel=0.05)
    assert any("80 µm" in warning for warning in texture.measurement.warnings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give --pitch.* and --height-scale"),
        ({"pitch": 1e-5}, "Give --height-scale"),
        ({**SCALES, "pitch": 0.5}, r"spans 47\.5 m.*--pitch METRES"),
        ({**SCALES, "height_scale": 1.0}, "no surface has"),
        ({**SCALES, "height_scale": 1e-12}, "less than an atom"),
        ({**SCALES, "cutoff": 0.8}, r"--cutoff is 0\.8 m"),
        ({**SCALES, "short_cutoff": 1e-5}, "allow 4e-05"),
        ({**SCALES, "cutoff": 1e-4, "short_cutoff": 2e-4}, "must be below"),
        ({**SCALES, "rate": 100}, "--rate does not apply"),
        ({**SCALES, "isotropic": True}, "Use --spectral"),
    ],
)
def test_a_maps_scales_are_demanded_and_checked(tmp_path, options, message):
    np.save(file := tmp_path / "map.npy", MAP)
    with pytest.raises(InputError, match=message):
        import_texture(file, **options)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("cut.tx1", "4\n100\n1.5\n", "that many heights"),
        ("p.tx3", "Cutoff", "settings"),
        ("gaps.csv", "x,z,valid\n" + "".join(f"{i}e-6,1,0\n" for i in range(30)), "0 valid"),
        ("huge.csv", "x,z\n" + "".join(f"{i}e-6,{i % 2}e300\n" for i in range(30)), "too large"),
        ("line.csv", "x,y,z\n" + "".join(f"{i},{i},0\n" for i in range(30)), "even grid"),
        ("twice.csv", "x,y,z\n" + "".join(f"{i % 2},{i % 3},0\n" for i in range(30)), "come again"),
        ("bare.csv", "1,2\n" * 30, "--column x=1"),
    ],
    ids=lambda value: value[:10],
)
def test_what_is_no_surface_is_explained(tmp_path, name, text, message):
    (file := tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        import_texture(file)


def test_a_vibration_model_takes_no_options(tmp_path):
    with pytest.raises(InputError, match="vibration model, to which --cutoff"):
        import_texture(tmp_path / "model.xml", cutoff=1e-3)


def test_an_instruments_file_that_cannot_be_read_says_why(tmp_path, monkeypatch):
    pytest.importorskip("SurfaceTopography")
    (file := tmp_path / "map.sur").write_bytes(b"DIGITAL SURF" + bytes(100))
    with pytest.raises(InputError, match="damaged"):
        import_texture(file)
    monkeypatch.setitem(sys.modules, "SurfaceTopography", None)
    with pytest.raises(InputError, match=r"`instruments`. Run: pip install .surfacetopo"):
        import_texture(file)


def test_the_command_reports_saves_and_draws(tmp_path):
    np.save(file := tmp_path / "map.npy", MAP)
    out, plot = tmp_path / "map.toml", tmp_path / "map.svg"
    options = ["--pitch", "1e-5,2e-5", "--height-scale", "1e-4", "--out", out, "--plot", plot]
    done = CliRunner().invoke(sample, ["import", str(file), *map(str, options), "--json"])
    result = json.loads(done.stdout)
    assert set(result["measured"]) == {"height_std", "correlation_length"}
    assert result["roughness"]["Sq"] == pytest.approx(2e-5 / 2**0.5, rel=0.002)
    assert hapticd.Texture.load(out).raw()["y"][1] == 2e-5
    assert "Wavelength" in plot.read_text(encoding="utf-8")
