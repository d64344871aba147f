import math
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from scipy import signal
from scipy.io import wavfile

from hapticd.driver.calibration import AxisResponse, Calibration
from hapticd_gui.identification.responses import analyse_file
from tests.gui.test_system import cells


def drop(tab, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    tab.dropEvent(QDropEvent(QPointF(9, 9), Qt.CopyAction, data, Qt.LeftButton, Qt.NoModifier))


def said(user, text):
    user.until(lambda: text in user.window.system.log.text.toPlainText() or user.errors)
    assert not user.errors


@pytest.fixture
def tab(user):
    tab = user.tab("Identification")
    user.type("Points", "4096")
    user.type("Band to", "400")
    return tab


def test_the_tabs_import_nothing_heavy():
    code = (
        "import sys, hapticd_gui.identification.tab, hapticd_gui.system.tab;"
        "print(*{'numba', 'scipy', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_signal_is_previewed_checked_and_exported(user, tab, tmp_path):
    user.type("Peak", "50")
    user.until(lambda: "above the 8.5 N" in tab.design.problem.text())
    user.type("Peak", "0.8")
    user.click("Export the signal…")
    user.choose_file(tmp_path / "signal.csv")
    said(user, "Wrote 3 periods")
    force = np.loadtxt(tmp_path / "signal.csv", delimiter=",", skiprows=1)[:, 1]
    assert (len(force), abs(force).max()) == (3 * 4096, pytest.approx(0.8))
    assert tab.forms["multisine"].widgets["rate"].text() == "Auto (2000 Hz)"
    text = tab.design.summary.text()
    assert f"crest factor of {0.8 / force.std():.2f}" in text
    assert f"takes {1.5 + 3 * 4096 / 2000:.1f} s" in text
    hertz, millinewtons = tab.design.spectrum.series["Force"]
    assert millinewtons[hertz > 400].max() < 1e-9
    assert np.sum((millinewtons / 1e3) ** 2) / 2 == pytest.approx(force.var(), rel=1e-4)


def test_every_axis_is_measured_saved_and_opened_again(user, tab, tmp_path):
    user.click("Measure the response")
    user.until(lambda: (tab.responses.choice.count() == 3 and user.session.ready) or user.errors)
    view = tab.responses.view
    for axis, thesis in zip("xyz", (600, 400, 700), strict=True):
        user.type("Analysis", f"Measured on sim, axis {axis} (simulated)")
        assert float(cells(view.modes)[0][2].split()[0]) == pytest.approx(thesis, rel=0.05)
        hertz, gain = view.gain.series["Fitted model"]
        assert math.tau * hertz[gain.argmax()] == pytest.approx(thesis, rel=0.1)
    assert view.gain.simulated

    user.click("Measure the response")
    assert "has not been saved" in user.question()
    user.click("Cancel")
    tab.unless_unsaved(lambda: user.session.log("Went on"))
    user.click("Save…")
    user.choose_file(tmp_path / "run.npz")
    said(user, "Went on")
    assert tab.unsaved() is None
    assert list(Calibration.latest("sim").response) == list("xyz")
    assert user.session.profile.calibrated

    user.click("Open…")
    user.choose_file(tmp_path / "run.npz")
    user.until(lambda: tab.responses.choice.count() == 6)
    assert tab.responses.choice.currentText() == "run.npz, axis x (simulated)"


def test_friction_and_the_wall_stand_beside_the_saved_profile(user, tab):
    user.type("Axis", "x")
    user.type("Tracking time", "3")
    user.click("Friction")
    user.until(lambda: tab.profile.new or user.errors)
    plant = user.session.profile.mechanics
    figures = {row[0]: row[1] for row in cells(tab.profile.table)}
    mass = plant.motor_mass + plant.tip_mass
    assert float(figures["Mass (kg)"]) == pytest.approx(mass, rel=0.15)
    user.click("Save the profile")
    said(user, "Saved the profile")
    user.type("Stiffest wall", "1")
    user.click("Stiffest wall")
    user.until(lambda: tab.profile.new)
    rows = {row[0]: row[1:] for row in cells(tab.profile.table)}
    assert rows["Mass (kg)"] == [figures["Mass (kg)"], "", ""]
    assert 0 < float(rows["Stiffest quiet wall (N/mm)"][0]) <= 1
    bold = [tab.profile.table.item(line, 1).font().bold() for line in range(len(rows))]
    assert bold == ["wall" in name for name in rows]
    assert "lower bound" in tab.profile.notes.text() and not tab.profile.notice.text()
    assert tab.unsaved() == "The measured profile"


def test_a_spoiled_run_enters_the_profile_only_after_a_question(user, tab):
    sound = AxisResponse(output="encoders", modes=(), force_density=1e-4)
    response = {"x": sound, "y": sound.replace(spoiled=True)}
    tab.profile.add(Calibration(device="sim", simulated=True, response=response))
    tab.pages.setCurrentWidget(tab.profile)
    assert tab.profile.notice.text() == "The run along y was spoiled. Measure it again."
    user.click("Save the profile")
    assert "along y was spoiled" in user.question()
    assert Calibration.latest("sim") is None
    user.click("Save the rest")
    said(user, "Saved the profile")
    assert list(Calibration.latest("sim").response) == ["x"]


def test_a_real_device_is_asked_about_traced_and_stopped(user, tab):
    client = user.session._connection.client
    client._profile = client.profile.replace(simulated=False)
    user.type("Points", "65536")
    user.click("Measure the response")
    assert "Clamp the tip" in user.question()
    assert user.session.job is None
    user.click("Go")
    user.until(lambda: "x" in (traces := tab.live.force.series) and traces["x"][1].std() > 0.02)
    assert not tab.live.force.series["y"][1].any()
    user.click("STOP  (Esc)")
    user.state("fault")
    user.until(lambda: user.session.job is None)
    assert tab.unsaved() is None


def test_a_wav_file_is_analysed_in_the_units_that_are_typed(tmp_path):
    force = np.random.default_rng(1).normal(scale=0.1, size=4096)
    omega = math.tau * 40
    _, output, _ = signal.lsim(
        ([omega**2], [1, 0.1 * omega, omega**2]), force, np.arange(4096) / 1000
    )
    wavfile.write(tmp_path / "rig.wav", 1000, np.c_[force, output].astype(np.float32))
    how = {"input": "1", "output": "2", "units": "1=10N, 2=20N"}
    (found,) = analyse_file(tmp_path / "rig.wav", how, {})
    assert found.modes[0].frequency_hz == pytest.approx(40, rel=0.01)
    assert found.static_gain == pytest.approx(2, rel=0.03)


def test_a_dropped_table_is_analysed_and_reported_with_no_service(open_panel, tmp_path):
    user = open_panel()
    tab = user.tab("Identification")
    omega, times = math.tau * 40, np.arange(8192) / 1000
    force = np.random.default_rng(1).normal(size=len(times))
    _, output, _ = signal.lsim(([omega**2], [1, 0.1 * omega, omega**2]), force, times)
    path, table = tmp_path / "rig.csv", np.column_stack([times, force, output])
    np.savetxt(path, table, delimiter=",", header="t,u,y", comments="")
    drop(tab, path)
    user.until(lambda: user.errors)
    assert "Input column" in user.errors.pop()
    user.type("Input column", "u")
    user.type("Output column", "y")
    drop(tab, path)
    said(user, "Analysed")
    assert float(cells(tab.responses.view.modes)[0][1].split()[0]) == pytest.approx(40, rel=0.01)
    assert not tab.responses.view.gain.simulated
    user.click("Write a report…")
    user.choose_file(tmp_path / "report")
    said(user, "Wrote")
    assert "rig.csv" in (tmp_path / "report" / "report.html").read_text()
