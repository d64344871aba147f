"""Marks for missing heights, filtered profiles, Rz, and instruments' own files."""

import json
import re
import struct
import sys
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from hapticd import InputError, import_texture
from hapticd.cli.sample import import_, sample
from hapticd.meshes.heights import read_heights
from hapticd.meshes.marks import usual_marks
from hapticd.textures.importing.files import read_height_map
from hapticd.textures.importing.options import Options

ROWS, COLUMNS = np.indices((32, 40))
ROUGH = gaussian_filter(np.random.default_rng(0).normal(size=ROWS.shape), 1.5) * 5  # µm
GAPS = np.random.default_rng(1).random(ROWS.shape) < 0.02
GROOVES = COLUMNS % 10 < 4
SCALES = {"pitch": 5e-6, "height_scale": 1e-6}
# A peak of 10 µm and a valley of 5 µm in each 2.5 mm. One fifth of the 10 mm has neither.
PEAKS = np.zeros(2000)
PEAKS[[100, 700, 1300, 1900]], PEAKS[[200, 750, 1250, 1800]] = 10, -5


def sq(z, kept=np.True_):
    """In metres, about the least-squares plane."""
    kept = np.broadcast_to(kept, z.shape)
    terms = np.column_stack([np.ones(kept.sum()), ROWS[kept], COLUMNS[kept]])
    return pytest.approx(1e-6 * np.std(z[kept] - terms @ np.linalg.lstsq(terms, z[kept])[0]), 1e-4)


def record(path, **options):
    return import_texture(path, **options).measurement


def matrix(tmp_path, z):
    np.save(file := tmp_path / "map.npy", z)
    return file


def text(z, gap, separator):
    return "\n".join(separator.join(row) for row in np.where(GAPS, gap, np.char.mod("%.5f", z)))


def surfcom(path, z, length=10):
    np.savetxt(path, [length, len(z), *z], "%.6f")
    return path


@pytest.mark.parametrize("mark", [-999.999, -9999, 99999.99, 32767, -32768, -1e10, 3.4028235e38])
def test_a_usual_mark_is_a_gap(tmp_path, mark):
    found = record(matrix(tmp_path, np.float32(np.where(GAPS, mark, ROUGH))), **SCALES)
    assert found.roughness["Sq"] == sq(ROUGH, ~GAPS)
    assert any(note.startswith(f"{GAPS.sum()} value(s)") for note in found.notes)


def test_marks_are_gaps_in_a_specimen_a_solid_and_an_uneven_profile(tmp_path):
    file = matrix(tmp_path, np.where(GAPS, np.where(GROOVES, 9999, -9999), ROUGH))
    assert np.ptp(read_height_map(file, **SCALES).heights) < 1.2e-6 * np.ptp(ROUGH)
    assert f"Filled {GAPS.sum()} missing" in read_heights(file, (1, 1), 1e-6).notes[0]
    x = np.linspace(1, 1.3, 2000) ** 3
    z = np.where(np.arange(2000) % 97 == 5, -9999, np.cos(2 * np.pi * x / 0.05))
    np.savetxt(file := tmp_path / "p.csv", np.c_[x, z], delimiter=",", header="x (mm),z (um)")
    assert record(file).roughness["Rq"] == pytest.approx(1e-6 / 2**0.5, rel=0.01)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.floats(30, 3e4), st.sampled_from([0, 99, -999, 9999, 32767]))
def test_heights_that_pass_through_a_marks_value_are_kept(seed, spread, middle):
    assert not usual_marks(np.round(np.random.default_rng(seed).normal(middle, spread, 3000)))


@pytest.mark.parametrize(
    ("z", "mark"),
    [(ROUGH, -25400), (ROUGH + 480, 0), (ROUGH, 50.5), (ROUGH + 9 * COLUMNS - 170, 0)],
    ids=["low", "zero", "high", "zero among tilted heights"],
)
def test_a_repeated_outlier_is_refused_until_it_is_named(tmp_path, z, mark):
    file = matrix(tmp_path, marked := np.where(GAPS, mark, z))
    with pytest.raises(InputError, match=f"give --missing {mark}. .* --missing none"):
        import_texture(file, **SCALES)
    assert record(file, missing=mark, **SCALES).roughness["Sq"] == sq(z, ~GAPS)
    assert record(file, missing="none", **SCALES).roughness["Sq"] == sq(marked)
    with pytest.raises(InputError, match=r"rest on them\. A specimen") as refusal:
        read_height_map(file, **SCALES)
    assert "--missing" not in str(refusal.value)


@pytest.mark.parametrize(
    "z",
    [
        GROOVES * 999.0,
        GROOVES * -50.0 + (ROWS < 8),
        (COLUMNS == 7) * 80.0 + ROUGH / 10,
        np.round((COLUMNS == 7) * 80.0 + ROUGH / 3),
        np.minimum(ROUGH, -0.5),
        np.where(np.abs(ROUGH) < 1, 0, ROUGH),
        0.5 * COLUMNS + ROUGH / 100,
    ],
    ids=["grating", "three levels", "ridge", "coarse ridge", "honed", "lands", "ramp"],
)
def test_true_steps_and_plateaus_are_heights(tmp_path, z):
    assert record(matrix(tmp_path, z), **SCALES).roughness["Sq"] == sq(z)


def test_the_command_takes_several_marks(tmp_path):
    file = matrix(tmp_path, np.where(GAPS, np.where(GROOVES, -77, 88), ROUGH))
    words = f"import {file} --pitch 5e-6 --height-scale 1e-6 --json --missing -77 --missing".split()
    done = CliRunner().invoke(sample, [*words, "88"])
    assert json.loads(done.stdout)["roughness"]["Sq"] == sq(ROUGH, ~GAPS)
    assert CliRunner().invoke(sample, [*words, "gap"]).exit_code == 2


def test_the_command_and_the_docstring_have_every_option():
    assert {each.name for each in import_.params} >= set(Options.model_fields)
    assert all(f"`{name}`" in import_texture.__doc__ for name in Options.model_fields)


def test_a_roughness_profile_is_not_filtered_or_levelled_again(tmp_path):
    x = np.arange(2000) * 5e-3
    file = surfcom(tmp_path / "p.tx2", z := 4 * np.sin(2 * np.pi * x / 2))
    for options in ({}, {"cutoff": 2.5e-3}):
        assert record(file, **options).roughness["Rq"] == pytest.approx(z.std() * 1e-6, rel=1e-5)
    with pytest.raises(InputError, match="filtered already, at a longer cutoff"):
        import_texture(file, cutoff=2.5e-4)
    primary = record(surfcom(tmp_path / "p.tx1", z), cutoff=2.5e-3).roughness["Rq"]
    assert primary == pytest.approx((1 - 0.5 ** (2.5 / 2) ** 2) * z.std() * 1e-6, rel=0.03)
    header = "Profile,R\nCutoff,2.5 mm\nx (mm),z (um)"
    np.savetxt(file := tmp_path / "p.csv", np.c_[x, z], "%.6f", ",", header=header, comments="")
    assert record(file).cutoff == pytest.approx(2.5e-3)
    assert record(file, cutoff=2.5e-3).roughness["Rq"] == pytest.approx(z.std() * 1e-6, rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_heights_that_have_lost_their_long_waves_are_not_filtered_again(tmp_path, seed):
    z = gaussian_filter1d(np.random.default_rng(seed).normal(size=4000), 8)
    file, options = tmp_path / "p.csv", {"pitch": 1e-6, "cutoff": 2e-4}
    np.savetxt(file, z, header="z (um)")
    assert record(file, **options).roughness["Rq"] < 1e-6 * z.std()
    np.savetxt(file, z - gaussian_filter1d(z, 0.1874 * 200), header="z (um)")
    with pytest.raises(InputError, match=r"filtered already.*--sampling-length"):
        import_texture(file, **options)


def test_rz_is_over_sampling_lengths_or_is_left_out(tmp_path):
    found = record(file := surfcom(tmp_path / "p.tx2", PEAKS))
    assert "Rz" not in found.roughness
    assert any("--sampling-length" in warning for warning in found.warnings)
    assert record(file, sampling_length=2.5e-3).roughness["Rz"] == pytest.approx(15e-6)
    assert record(file, sampling_length=4e-3).roughness["Rz"] == pytest.approx(15e-6)
    assert record(file, sampling_length=2e-3).roughness["Rz"] == pytest.approx(12e-6)
    with pytest.raises(InputError, match="--sampling-length must be from"):
        import_texture(file, sampling_length=0.02)
    with pytest.raises(InputError, match="a map, to which --sampling-length"):
        import_texture(matrix(tmp_path, ROUGH), sampling_length=1e-4, **SCALES)


@pytest.mark.parametrize(
    "lines",
    [
        "Longitud onda corte Ls\t25.0um\nOnda de corte\t2.5mm\nLongitud evaluación\t10.0mm",
        "Cutoff type\tGaussian\nCutoff wavelength\t2,5mm\nEvaluation length\t10mm",
    ],
)
def test_a_surfcoms_settings_give_the_cutoff_and_a_stopped_traces_length(tmp_path, lines):
    (tmp_path / "P.TX3").write_text(lines, encoding="latin-1")
    texture = import_texture(file := surfcom(tmp_path / "P.TX2", PEAKS, length=12.5))
    assert texture.measurement.roughness["Rz"] == pytest.approx(15e-6)
    assert texture.raw()["x"][1] == pytest.approx(5e-6)
    with pytest.raises(InputError, match=r"filtered already, at 0\.0025 m"):
        import_texture(file, cutoff=8e-4)


@pytest.mark.parametrize("figures", [[], ["Ra 0.1 µm", "N 4", 0.5, 99]], ids=["alone", "beside"])
def test_a_surftest_workbook_gives_its_profile(tmp_path, figures):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.title = "Certificate"
    book.active.append([None, " Profile", "R", "Cut-Off", "2.5mm"])
    data = book.create_sheet("DATA")
    for row, z in enumerate(PEAKS[::10].tolist(), 1):
        data.append([*(figures if figures and row < 9 else [None] * 4), row * 0.05, z])
    book.save(file := tmp_path / "p.xlsx")
    found = record(file, cutoff=2.5e-3).roughness
    assert (found["Rz"], found["Ra"]) == pytest.approx((15e-6, 0.3e-6))


@pytest.mark.parametrize(
    ("title", "origin"),
    [
        (b"Binary TrueMap Data File\r\n\0\0", 0),
        (b"Binary Truemap Data File v2.0\r\n\0Created by Truemap v6\r\n\0", 8),
        (b"Binary TrueMap Data File v2.0\r\n\0\0", 8),
    ],
    ids=["version 1", "small m", "no comment"],
)
def test_truemap_files_of_every_kind(tmp_path, title, origin):
    content = title + struct.pack("<2I2f", 40, 32, 0.2, 0.32) + bytes(origin)
    content += np.where(GAPS, -1e10, ROUGH / 1e3).astype("<f4").tobytes()
    (file := tmp_path / "map.bin").write_bytes(content)
    texture = import_texture(file)
    assert texture.height_std == sq(ROUGH, ~GAPS)
    assert (texture.raw()["x"][1], texture.raw()["y"][1]) == pytest.approx((5e-6, 1e-5))
    for length in (len(title) + 3, len(content) - 4):
        file.write_bytes(content[:length])
        with pytest.raises(InputError, match="damaged"):
            import_texture(file)


KEYENCE = '"Data type","ImageDataCsv"\n"XY Calibration","5.000","um"\n"Horizontal","40"\n'
KEYENCE += '"Unit","mm"\n\n"Height"\n' + "," * 39 + "\n" + text(ROUGH, "", ",")
WYKO = "Wyko ASCII Data File Format 0\t0\t1\nX Size\t32\nY Size\t40\nPixel_size\t7\t4\t0.005\n"
WYKO += "Mult\t7\t4\t1\nWavelength\t7\t4\t1000\nRAW_DATA\t3\t5120\t\n" + text(ROUGH, "Bad", "\t")
GERMAN = "# Kanal: Z\n# Breite: 200 µm\n# Höhe: 160 µm\n# Einheiten: µm\n" + text(ROUGH, "nan", " ")
TWO = "".join(
    f"# Channel: {name}\n# Width: 200 um\n# Height: 160 um\n# Value units: um\n"
    f"{text(size * ROUGH, 'nan', ' ')}\n"
    for name, size in (("Back", 3), ("Forth", 1))
)
EXPORTS = {
    "keyence.csv": (KEYENCE.replace('"mm"', '"um"'), {}),
    "comma.csv": (KEYENCE.replace(",", ";").replace(".", ","), {"height_scale": 1e-6}),
    "wyko.asc": (WYKO, SCALES),
    "wyko.txt": (WYKO, {}),
    "german.dat": (GERMAN, {}),
    "komma.dat": (GERMAN.replace("200 µm", "200.0 µm").replace(".", ","), {}),
    "stars.txt": (WYKO.replace("Bad", "***"), {}),
    "two.txt": (TWO, {"part": "Forth"}),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_text_export_gives_its_own_scales_and_gaps(tmp_path, name):
    pytest.importorskip("SurfaceTopography")
    content, options = EXPORTS[name]
    (file := tmp_path / name).write_text(content, encoding="utf-8")
    texture = import_texture(file, **options)
    assert texture.height_std == sq(ROUGH, ~GAPS)
    assert texture.raw()["x"][1] == pytest.approx(5e-6)
    assert (texture.raw()["valid"] == ~GAPS[::-1]).all()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig"])
def test_a_text_export_is_read_in_any_encoding(tmp_path, encoding):
    pytest.importorskip("SurfaceTopography")
    channels = GERMAN + "\n" + GERMAN.replace("Kanal: Z", "Kanal: Zurück")
    (file := tmp_path / "german.dat").write_text(channels, encoding=encoding, newline="\r\n")
    assert import_texture(file, part="Zurück").height_std == sq(ROUGH, ~GAPS)


def test_a_profile_whose_comments_give_a_width_is_no_map(tmp_path):
    rows = "".join(f"{0.01 * n},{z}\n" for n, z in enumerate(ROUGH.ravel()))
    heading = "# Width: 5 mm\n# Speed: 60 mm/s\n# Paper: P80\nx (mm),z (um)\n"
    (file := tmp_path / "profile.csv").write_text(heading + rows)
    assert record(file).method == "profile"


def test_a_text_export_loses_no_row_to_a_stray_word(tmp_path):
    pytest.importorskip("SurfaceTopography")
    lines = WYKO.splitlines()
    lines[20] = "oops" + lines[20]
    (file := tmp_path / "map.txt").write_text("\n".join(lines), encoding="utf-8")
    with pytest.raises(InputError, match="line 21 has 'oops"):
        import_texture(file)


@pytest.mark.parametrize("name", ["map.nc", "map.dat", "map.csv", "map.xlsx", "map"])
def test_the_library_recognises_a_file_under_any_name(tmp_path, name):
    library = pytest.importorskip("SurfaceTopography")
    library.Topography(ROUGH.T, (200, 160), unit="um").to_netcdf(str(file := tmp_path / name))
    assert record(file).roughness["Sq"] == sq(ROUGH)
    assert read_height_map(file, None, None).heights.shape == ROUGH.shape


def test_an_x3p_file_may_keep_its_members_in_a_folder_and_leave_an_offset_empty(tmp_path):
    library = pytest.importorskip("SurfaceTopography")
    library.Topography(ROUGH.T, (200, 160), unit="µm").to_x3p(str(flat := tmp_path / "flat.x3p"))
    with zipfile.ZipFile(flat) as source, zipfile.ZipFile(tmp_path / "map.x3p", "w") as target:
        for name in source.namelist():
            content = re.sub(rb"<Offset>[^<]*</Offset>", b"<Offset/>", source.read(name))
            target.writestr(f"map/{name}", content)
    assert record(tmp_path / "map.x3p").roughness["Sq"] == sq(ROUGH)


def test_no_table_is_taken_for_a_map_and_a_plain_one_needs_no_library(tmp_path, monkeypatch):
    pytest.importorskip("SurfaceTopography")
    header = "Rig two\nWidth: 10 mm\nHeight: 5 mm\nalpha beta gamma delta"
    np.savetxt(file := tmp_path / "log.txt", ROUGH[:, :4], header=header)
    with pytest.raises(InputError, match="no column known as a force"):
        import_texture(file)
    monkeypatch.setitem(sys.modules, "SurfaceTopography.IO", None)  # importing it would fail
    np.savetxt(file, ROUGH[:, :3])
    with pytest.raises(InputError, match="--column x=1"):
        import_texture(file)
    np.savetxt(file, np.c_[ROWS[:, 0], ROUGH[:, 0]], header="Rig two\nBy hand\nx(um) z(um)")
    assert record(file).method == "profile"


@pytest.mark.parametrize("level", [0, 2, 4])
def test_zeros_around_a_round_field_are_refused_though_they_lie_near_the_heights(tmp_path, level):
    field = np.hypot(ROWS - 16, COLUMNS - 20) < 15
    file = matrix(tmp_path, np.where(field, ROUGH + level, 0))
    with pytest.raises(InputError, match=r"give --missing 0\."):
        import_texture(file, **SCALES)
    assert record(file, missing=0, **SCALES).roughness["Sq"] == sq(ROUGH, field)


def test_a_point_alone_in_its_row_and_column_counts_in_the_height(tmp_path):
    z = np.where((ROWS > 0) & (COLUMNS > 0), ROUGH, np.nan)
    z[0, 0] = 20
    assert record(matrix(tmp_path, z), **SCALES).measured.height_std == sq(z, np.isfinite(z))


@pytest.mark.parametrize(
    "line", ["Filtered: none", "Filtered,", "Filtered = N", "Profile name,roughness profile 3"]
)
def test_a_heading_that_only_speaks_of_filters_leaves_the_cutoff_to_act(tmp_path, line):
    x, header = np.arange(400) * 5e-3, f"{line}\nx (mm),z (um)"
    z = np.sin(2 * np.pi * x / 0.05) + 3 * np.sin(np.pi * x)
    np.savetxt(file := tmp_path / "p.csv", np.c_[x, z], "%.6f", ",", header=header, comments="")
    assert record(file, cutoff=2.5e-4).roughness["Rq"] == pytest.approx(1e-6 / 2**0.5, rel=0.01)


def test_a_heading_that_asks_for_all_memory_is_damage(tmp_path, monkeypatch):
    library = pytest.importorskip("SurfaceTopography.IO")

    class Greedy(library.NCReader):
        def __new__(cls, _):
            raise MemoryError

    monkeypatch.setattr(library, "readers", [Greedy])
    (file := tmp_path / "a.nc").write_bytes(b"CDF\x01" + bytes(100))
    with pytest.raises(InputError, match="it is damaged"):
        import_texture(file)
