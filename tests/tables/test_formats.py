"""Workbooks, MAT files and LabVIEW files."""

import datetime
import random
import zipfile
from contextlib import suppress

import h5py
import numpy as np
import openpyxl
import pytest
from scipy.io import savemat

from hapticd.base.errors import InputError
from hapticd.runtime.offline import Waypoints
from hapticd.tables import matlab, read_table, read_tables, workbook
from hapticd_calibration.reading import read_channels

X = [0.1 + 0.2, -1.234, 1e-20]


def xlsx(path, **sheets):
    book = openpyxl.Workbook()  # whose first sheet stays empty
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_sheet_with_a_margin_settings_and_datetimes(tmp_path):
    start = datetime.datetime(2024, 1, 31, 23, 59, 59, 750000)
    rows = [["Load", 2, "mN"], [], ["Time", "x\n(mm)"]]
    rows += [[start + datetime.timedelta(seconds=i / 4), x] for i, x in enumerate(X)]
    path = xlsx(tmp_path / "a.dat", Notes=[["Dry"]], Run=[[None, *row] for row in rows])
    table = read_table(path)
    np.testing.assert_allclose(table.column("x", quantity="length") * 1e3, X, rtol=1e-15)
    assert table.time().tolist() == [0, 0.25, 0.5]
    assert (table.part, table.place(0), table.setting("load", "force")) == (None, "row 4", 2e-3)


def test_choosing_a_sheet(tmp_path):
    path = xlsx(tmp_path / "a.xlsx", A=[["x"], [1]], B=[["x", "y"], [2, "#N/A"], [2, 1]])
    assert [table.part for table in read_tables(path)] == ["A", "B"]
    with pytest.raises(InputError, match=r"--part: 'A'.*'B'"):
        read_table(path)
    for part in ("b", "3"):
        with pytest.raises(InputError, match="part B, row 2, column 2"):
            read_table(path, part=part).column("y", quantity="length")


def test_an_open_document(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_AREA", 1000)
    cell = '<table:table-cell office:value-type="{}" office:{}value="{}"/>'
    rows = [cell.format("string", "string-", "x_mm"), cell.format("float", "", 1.5)]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    many = '<table:table-row table:number-rows-repeated="9999">{}</table:table-row>'

    def read(rows):
        with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr("content.xml", f'<table:table table:name="A">{rows}</table:table>')
        return read_table(path)

    assert read(body + many.format("<table:table-cell/>")).column("x", quantity="length") == 1.5e-3
    with pytest.raises(InputError, match="spans 10,001 cells"):
        read(body + many.format(rows[1]))


def test_workbook_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_AREA", 1000)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["T100"] = 1
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="spans 2,000 cells"):
        read_table(path)
    book.active["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(InputError, match=r"spans 17,179,869,184 cells"):
        read_table(path)
    monkeypatch.setattr(workbook, "MAX_UNPACKED", 1000)
    with pytest.raises(InputError, match="unpacks to more"):
        read_table(path)


def test_mat_structs_matrices_and_scalars(tmp_path):
    variables = {"fs": 4, "a": {"x_mm": X, "fs": 8}, "b": {"x": [1, np.nan]}, "m": np.eye(5, 2)}
    savemat(path := tmp_path / "a.mat", variables)
    a, b, m = read_tables(path)
    assert (a.part, b.part, m.part, m.names) == ("a", "b", "m", ("m:1", "m:2"))
    assert a.column("x", quantity="length").tolist() == [x / 1000 for x in X]
    assert (a.time()[1], b.time()[1]) == (0.125, 0.25)
    with pytest.raises(InputError, match="part b, sample 2"):
        read_table(path, part="b.x").column("x", quantity="length")
    read = read_channels(path, ["x_mm"], assumed=["length"], part="a")
    assert (read.rate, read.signals[0][1]) == (8, X[1] / 1000)


def test_mat_struct_arrays_are_numbered_and_other_kinds_left_out(tmp_path):
    runs = np.array([(X, "dry"), (X[:2], "wet")], [("x", object), ("name", object)])
    others = {"cell": np.array([X, "a"], object), "z": [1j, 2], "none": [], "empty": {}}
    savemat(path := tmp_path / "a.mat", {"run": runs, **others})
    assert [(each.part, len(each)) for each in read_tables(path)] == [("run(1)", 3), ("run(2)", 2)]
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="cut short"):
        read_tables(path)


def test_a_compressed_mat_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(matlab, "MAX_BYTES", 100_000)
    zeros, path = np.zeros(20_000), tmp_path / "a.mat"
    savemat(path, {"x": X, "unread": np.array([zeros, "a"], object)}, do_compression=True)
    assert list(matlab._variables(path)) == ["x"]
    savemat(path, {"x": zeros}, do_compression=True)
    with pytest.raises(InputError, match="more than the limit"):
        matlab._variables(path)


def test_a_mat_file_that_crashes_scipy_is_refused(tmp_path):
    savemat(path := tmp_path / "a.mat", {"x": np.arange(4.0)})
    whole = path.read_bytes()
    path.write_bytes(whole[:176] + b"\xff" + whole[177:])  # the type of its numbers
    with pytest.raises(InputError, match=r"a\.mat is damaged"):
        read_table(path)


def test_a_path_from_hdf5_with_no_times(tmp_path):
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.update({axis: [X] for axis in "xyz"})
    with pytest.raises(InputError, match="--path-rate"):
        Waypoints.read(path)
    read = Waypoints.read(path, path_rate=2)
    assert (read.time.tolist(), read.position[:, 2].tolist()) == ([0, 0.5, 1], X)
    assert "taken as m" in read.notes[0]


def test_public_lvm_files(public_data):
    table = read_table(public_data / "lvm" / "short.lvm")
    assert table.column("excitation", quantity="force")[0] == 0.914018
    assert table.signal("response")[0][0] == 1.204792
    np.testing.assert_allclose(table.time(), np.arange(10) * 3.90625e-5)
    assert read_channels(table.path, ["1"]).rate == pytest.approx(25600)
    table = read_table(public_data / "lvm" / "with_empty_fields.lvm")
    assert [bool(c["fault"]) for c in table.describe()[1:]] == [0, 0, 1, 1, 1, 1, 0]
    assert table.signal("Dev0/Ai0 1")[0][-1] == -0.020074
    np.testing.assert_allclose(table.time(), np.arange(7) / 1000)


def lvm(*segments):
    return "LabVIEW Measurement\t\nX_Columns\tNo\n***End_of_Header***\n" + "".join(
        f"\t\nChannels\t2\nDate\t2024/01/31\t2024/01/31\nTime\t{clock}\t{clock}\n"
        f"Y_Unit_Label\tmN\tmm\nX0\t{x0}\t{x0}\nDelta_X\t0,500\t{step}\n***End_of_Header***\n"
        "***Start_Special***\n1\t2\n***End_Special***\n"
        "X_Value\tf\tx\tComment\n\t1,250\t2\tgood\n\t3\t4\n"
        for clock, x0, step in segments
    )


@pytest.mark.parametrize(
    ("second", "times"),
    [
        (("10:00:00", 1, "0,5"), [[0, 0.5, 1, 1.5]]),
        (("10:00:01,000", 0, "0,5"), [[0, 0.5, 1, 1.5]]),
        (("10:00:09", 0, "0,5"), [[0, 0.5], [0, 0.5]]),
        (("10:00:09", 0, "2"), [[0, 0.5], [0, 0.5], [0, 2]]),
    ],
)
def test_lvm_segments_join_only_if_they_carry_on(tmp_path, second, times):
    (path := tmp_path / "a.lvm").write_text(lvm(("10:00:00", 0, "0,5"), second))
    tables = read_tables(path)
    assert [table.time().tolist() for table in tables] == times
    assert tables[0].column("f", quantity="force")[:2].tolist() == [1.25e-3, 3e-3]


def test_lvm_with_no_timing_needs_a_rate(read):
    table = read(lvm(("10:00:00", 0, "1,000")).replace("0,500", "1,000"))
    assert not table.has_time() and table.time(rate=4).tolist() == [0, 0.25]


@pytest.mark.parametrize("suffix", [".xlsx", ".mat", ".lvm"])
def test_damage_gives_no_traceback(tmp_path, suffix):
    xlsx(tmp_path / "a.xlsx", A=[["t", "x"], [0, 1]])
    savemat(tmp_path / "a.mat", {"s": {"x": X}, "fs": 5.0}, do_compression=True)
    (tmp_path / "a.lvm").write_text(lvm(("10:00:00", 0, "0,5"), ("10:00:01", 0, "0,5")))
    path, chance = tmp_path / f"a{suffix}", random.Random(0)
    whole = path.read_bytes()
    for at in chance.sample(range(len(whole)), 6 if suffix == ".mat" else 100):  # a process each
        for content in (whole[:at], whole[:at] + chance.randbytes(1) + whole[at + 1 :]):
            path.write_bytes(content)
            with suppress(InputError):
                for table in read_tables(path):
                    assert len(table.time()) == len(table.column("x", quantity="length")) > 0
