import io
import sys
import tracemalloc
import wave
import zipfile

import numpy as np
import openpyxl
import pytest
from scipy import signal
from scipy.io import wavfile

from hapticd import InputError, import_texture
from hapticd.tables import read_table, read_tables, workbook
from hapticd_calibration.analysis.files import analyze_file
from tests.tables.recorders import START, bag, function, tdms, uff

FORCES = [(-0.6, 0.0, 2.0)] * 60
NOISE = np.random.default_rng(0).normal(0, 0.1, 3000)


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_a_wav_is_a_share_of_full_scale_until_it_is_given_a_unit(tmp_path, size):
    half = 1 << 8 * size - 2
    with wave.open(str(path := tmp_path / "a.dat"), "wb") as file:
        file.setparams((2, size, 8000, 0, "NONE", ""))
        for count in (half, 0, -half, half // 2):
            file.writeframes((count + 128 * (size == 1)).to_bytes(size, "little", signed=size > 1))
    table = read_table(path)
    assert (table.signal("2")[0].tolist(), table.time().tolist()) == ([0, 0.25], [0, 1 / 8000])
    with pytest.raises(InputError, match=r"full scale.*--unit 1=UNIT"):
        table.column("1", quantity="acceleration")
    scaled = read_table(path, units={"1": "16g"}).column("1", quantity="acceleration")
    assert scaled == pytest.approx([8 * 9.80665, -8 * 9.80665])


def test_a_field_that_is_not_of_ros_leaves_the_time_in_seconds(read):
    assert read("time,field.x\n0,1\n2,1\n").time().tolist() == [0, 2]


def test_a_multiple_in_a_heading_is_no_unit(read):
    with pytest.raises(InputError, match="not a known unit"):
        read("load (50 N)\n1\n2\n").column("load", quantity="force")


def test_a_wav_gives_the_vibration_that_its_table_does(tmp_path):
    wavfile.write(sound := tmp_path / "a.wav", 1000, NOISE)
    np.savetxt(text := tmp_path / "a.csv", 20 * NOISE, header="az")
    steady = {"speed": 0.1, "load": 1.0}
    with pytest.raises(InputError, match=r"WAV.*--column az=1.*--unit"):
        import_texture(sound, **steady)
    heard = import_texture(sound, columns={"az": "1"}, units={"1": "20 m/s2"}, **steady)
    written = import_texture(text, rate=1000, **steady)
    levels = ([node.variance for node in each.vibrations[0].nodes] for each in (heard, written))
    assert next(levels) == pytest.approx(next(levels))


@pytest.mark.parametrize("kind", ["wav", "tdms", "uff"])
def test_a_mode_is_found_at_the_files_own_rate(tmp_path, kind):
    pole = np.exp(2 * np.pi * 100 * (-0.05 + 1j * (1 - 0.05**2) ** 0.5) / 1000)
    both, path = (
        (NOISE, signal.lfilter([0, 0.1], np.poly([pole, pole.conj()]), NOISE)),
        tmp_path / "a",
    )
    if kind == "wav":
        wavfile.write(path, 1000, np.transpose(both))
    elif kind == "tdms":
        tdms(path, *(("g", n, v, {"wf_increment": 1e-3}) for n, v in zip("uy", both, strict=True)))
    else:
        uff(path, *(function("NONE", each) for each in both))
    (found,), _, _ = analyze_file(path, {}, input="1", output="2")
    assert [mode.frequency_hz for mode in found.modes] == pytest.approx([100], rel=0.01)


def test_a_tdms_has_its_scaling_units_and_groups(tmp_path):
    scale = {"NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": "Linear", "unit_string": "mN"}
    scale |= {"NI_Scale[0]_Linear_Slope": 4.0, "NI_Scale[0]_Linear_Y_Intercept": 100.0}
    clock = np.datetime64("2024-01-02") + np.arange(60) * np.timedelta64(5, "ms")
    path = tdms(
        tmp_path / "a.tdms",
        ("rig", "Fx", np.full(60, 100, np.int16), scale),
        ("rig", "Fz", np.full(60, 2.0), {"unit_string": "Newtons"}),
        ("rig", "Clock", clock, {}),
        ("rig", "Remark", ["a"], {}),
        ("spectrum", "Power", np.ones(9), {"wf_increment": 2.0, "wf_xunit_string": "Hz"}),
    )
    rig, spectrum = read_tables(path)
    assert (rig.time()[1], spectrum.has_time()) == (0.005, False)
    assert "'Remark'" in rig.notes[0]
    assert import_texture(path).friction_mean == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("scale", "message"),
    [
        ({"NI_Scale[0]_Scale_Type": "Novel"}, "unscaled counts"),
        ({"NI_Number_Of_Scales": 10**9}, "over 100 scales"),
    ],
)
def test_a_tdms_scale_that_cannot_be_applied_gives_no_force(tmp_path, scale, message):
    path = tdms(tmp_path / "a.tdms", ("g", "f", np.ones(4), scale | {"unit_string": "N"}))
    with pytest.raises(InputError, match=message):
        read_table(path).column("f", quantity="force")


def test_a_uff_has_its_units_and_directions(tmp_path):
    millimetres = {"type": 164, "units_code": 5, "length": 1e3, "force": 1e3, "temp": 1.0}
    path = uff(
        tmp_path / "a.uff",
        millimetres | {"temp_offset": 0.0, "temp_mode": 1, "units_description": "mm"},
        function("hammer", [500.0] * 8, 13, rsp_dir=1),
        function("tip", [2.0] * 8, unit="g"),
        function("H", [1j] * 8, func_type=4),
    )
    table = read_table(path)
    assert table.column("fx", quantity="force") == pytest.approx(0.5)
    assert "not against time: 'H'" in table.notes[0]
    with pytest.raises(InputError, match=r"'g or 0\.001 m/s²'.*--unit"):
        table.column("az", quantity="acceleration")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut short"):
        read_table(path)


def test_a_uff_of_spectra_is_not_taken_for_time(tmp_path):
    with pytest.raises(InputError, match="holds spectra"):
        read_table(uff(tmp_path / "a.uff", function("PSD", np.ones(8), func_type=9)))


@pytest.mark.parametrize("storage", ["ros1", "SQLITE3", "MCAP"])
def test_a_bags_wrench_gives_its_friction(tmp_path, storage):
    path = bag(tmp_path / "a", storage, {"/ft": FORCES})
    assert import_texture(path).friction_mean == pytest.approx(0.3)
    for each in (path, *path.glob("a*")):
        table = read_table(each)
        assert (table.time()[1], "'/remarks'" in table.notes[0]) == (0.002, True)


def test_topics_are_parts_and_are_not_pooled(tmp_path, monkeypatch):
    path = bag(tmp_path / "a", "ros1", {"/left": FORCES, "/right": [(1, 0, 2)] * 60}, False)
    with pytest.raises(InputError, match=r"'/left', '/right'.*--part"):
        import_texture(path)
    assert import_texture(path, part="right").friction_mean == pytest.approx(0.5)
    assert read_table(path, part="/left").time()[1] == 0.004
    monkeypatch.setitem(sys.modules, "hapticd.tables.bags", None)
    with pytest.raises(InputError, match="extra `bags`"):
        read_table(path)


FIELDS = [f"wrench.{vector}.{axis}" for vector in ("force", "torque") for axis in "xyz"]
SLASHED = ",".join(f"/ft/{name.replace('.', '/')}" for name in FIELDS)
EXPORTS = {
    "rostopic": (
        "%time,field.header.seq,field.header.stamp,field.header.frame_id,field."
        + ",field.".join(FIELDS),
        "{ns},7,{ns},tool,{wrench}",
    ),
    "rostopic, saved again": (
        "note,field." + ",field.".join(FIELDS) + ',"%time"',
        "a,{wrench},{ns}",
    ),
    "rostopic, under a title, in capitals": (
        "Run 3,,,,,,\n%TIME,FIELD." + ",FIELD.".join(FIELDS).upper(),
        "{ns},{wrench}",
    ),
    "ros2": ("", "1700000000,{part},tool,{wrench}"),
    "ros2, with no frame": ("", "1700000000,{part},,{wrench}"),
    "bagpy": ("Time,header.stamp.secs,header.frame_id," + ",".join(FIELDS), "{s},17,a,{wrench}"),
    "PlotJuggler": (f"__time,{SLASHED}", "{s},{wrench}"),
    "PlotJuggler, with another topic": (
        f"__time,/arm/pose/position/x,{SLASHED},/gain/data",
        "{s},,{wrench},\n{s}5,0.1,,,,,,,\n{s}7,,,,,,,,2",
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_wrench_exported_as_text_needs_no_option(tmp_path, name):
    header, row = EXPORTS[name]
    rows = (
        row.format(ns=START + at, part=at, s=f"1700000000.{at:09}", wrench="-0.6,0.0,2.0,0,0,1e-05")
        for at in range(0, 120_000_000, 2_000_000)
    )
    (path := tmp_path / "a.csv").write_text("\n".join([header, *rows]))
    assert import_texture(path).friction_mean == pytest.approx(0.3)
    (table,) = (each for each in read_tables(path) if each.find("fx"))
    assert (len(table), table.time()[-1]) == (60, pytest.approx(0.118, abs=1e-6))


@pytest.mark.parametrize(
    "spelling",
    [
        "2024/01/{}/{}:{}:{}.{}",
        "2024-01-{}_{}-{}-{}.{}",
        "2024_01_{}_{}_{}_{}_{}",
        "2024.01.{} {}:{}:{}:{}",
        "202401{}T{}{}{}.{}Z",
        "{}-Jan-2024 {}:{}:{}.{}",
        "January {}, 2024 {}:{}:{}.{}",
        "Tue Jan {} {}:{}:{}.{} CET 2024",
    ],
)
def test_a_date_in_any_usual_spelling(read, spelling):
    moments = ("02 23 59 59 750", "03 00 00 00 250")
    rows = "".join(f"{spelling.format(*each.split())};1\n" for each in moments)
    assert read(f"time;x\n{rows}").time().tolist() == [0, 0.5]


def written(save, **arrays):
    save(stream := io.BytesIO(), **arrays)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"fLaC\0\0\0", "FLAC.*Convert it to WAV"),
        (b"TDSh\x0e\0\0\0", "index of a TDMS file"),
        (b"\x89PNG\r\n\x1a\n", "an image"),
        (b"header: \n  seq: 1\n", "YAML.*--csv"),
        (written(np.savez, a=[1]), r"\.npz file, not a workbook"),
        (b"RIFF\0\0\0\0WAVE", "a WAV file, but is damaged"),
        (b"1,2\n3,4\n", "Add a line of column names above"),
    ],
)
def test_the_advice_fits_the_file(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_table_keeps_no_text_until_it_is_asked_for(read):
    content = "id,x\n" + f"007,0.5{'0' * 300}\n" * 2500
    tracemalloc.start()
    table = read(content)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < len(content) / 3
    assert table.only([2400, 3]).texts("id") == ["007", "007"]
    table = read("id,x\n007,1\n008,2\n")
    table.path.write_text("id,x\n")
    with pytest.raises(InputError, match="changed while"):
        table.texts("id")


def test_a_far_cell_is_refused_before_the_library_lays_the_sheet_out(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["who", "x"])
    book.active.append(["Ann", 1])
    book.active["ZZ90000"].number_format = "0.0"  # a style alone holds nothing
    far = book.create_sheet("far")
    far["A1"] = far["CV900000"] = 1
    book.save(path := tmp_path / "a.xlsx")
    assert read_table(path, part="Sheet").texts("who") == ["Ann"]
    monkeypatch.setattr(workbook.CalamineWorkbook, "get_sheet_by_name", None)
    with pytest.raises(InputError, match="spans 90,000,000 cells"):
        read_table(path, part="far")
    with zipfile.ZipFile(path, "w") as ods:
        ods.writestr(
            "content.xml",
            '<table:table><table:table-row table:number-rows-repeated="899999"/><table:table-row>'
            '<table:table-cell table:number-columns-repeated="99"/>'
            '<table:table-cell office:value="1"/>'
            '<table:table-cell table:number-columns-repeated="900"/>',
        )
    with pytest.raises(InputError, match="spans 90,000,000 cells"):
        read_table(path)
