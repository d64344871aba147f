import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import Qt

from hapticd.base import library
from hapticd.mars.streaming import Quadtree
from hapticd_gui.connection import Target
from hapticd_gui.rover import world
from tests.gui.test_excavator import FRAME, gauge


@pytest.fixture(autouse=True)
def a_near_horizon(monkeypatch):
    monkeypatch.setattr(world, "Quadtree", partial(Quadtree, horizon=25))


def seated(user):
    assert user.window.mars.world is None
    user.window.mars._timer.setInterval(FRAME)
    tab = user.tab("Mars")
    user.until(lambda: tab.running)
    return tab


def test_keys_drive_until_the_focus_goes_and_a_flip_is_recovered(open_panel):
    user = open_panel()
    tab = seated(user)
    driver, rover, view = tab.seat, tab.world.rover, tab.viewer.screen_area
    user.until(view.hasFocus)
    assert tab.viewer.choice.currentText() == "Plan" and "generated" in tab.viewer.title.text()
    before = tab.viewer.flat.grab().toImage()
    user.click("Show me")
    user.until(lambda: driver.commands.throttle > 0)
    for key in (Qt.Key_W, Qt.Key_A):
        user.bot.keyPress(view, key)
    user.until(lambda: driver.commands == (1, 1, 0) and not tab.show_me.isChecked())
    assert [key for key, cap in tab.viewer.caps.items() if "white" in cap.styleSheet()] == [*"WA"]
    driver.turn(600)  # rather than wait for it
    user.until(lambda: "left" in gauge(tab, "Steering") and int(gauge(tab, "Heading")[:-1]) != 90)
    assert gauge(tab, "Latitude").endswith("N") and tab.viewer.flat.grab().toImage() != before
    user.bot.keyPress(view, Qt.Key_0)
    user.until(lambda: driver.commands.brake)
    tab.choices.site.widgets["seed"].setFocus()
    user.until(lambda: driver.commands == (0, 0, 0) and "Click" in tab.viewer.hint.text())

    assert not tab._recover.isVisible()
    with rover._lock:
        rover.data.qpos[2:7] = [rover.data.qpos[2] + 1, 0, 1, 0, 0]
    user.click("Recover")
    user.until(lambda: driver.recoveries and not tab._recover.isVisible())
    user.bot.keyClick(view, Qt.Key_Escape)
    assert driver.paused and tab.note.text() == "Stopped." and not user.errors


def test_a_configuration_that_comes_while_the_site_is_made_is_used(open_panel):
    user = open_panel()
    tab = user.window.mars
    tab._renew()
    tab.choices.site.fill({"seed": 7})
    tab.choices.site.loaded.emit()
    user.until(lambda: tab.world)
    assert tab.world.land.landscape.seed == 7


def test_a_measured_site_and_what_cannot_be_had(open_panel, public_data, tmp_path):
    user = open_panel()
    tab = seated(user)
    first = tab.world
    user.type("Ground", "MOLA")
    user.until(lambda: "hapticd terrain download" in tab.note.text())
    assert tab.world is first and not tab.running
    user.type("Latitude", 17.4)
    user.type("Longitude", 226.9)
    user.click("Choose a tile…")
    user.choose_file(public_data / "mola" / "megt90n000cb.img")
    user.until(lambda: gauge(tab, "Ground") == "MOLA")
    assert (gauge(tab, "Latitude"), gauge(tab, "Longitude")) == ("17.40000° N", "226.90000° E")
    assert 20_000 < float(gauge(tab, "Elevation").removesuffix(" m")) < 21_300  # Olympus Mons
    user.until(lambda: not first.driver._thread.is_alive())
    (path := tmp_path / "cart.x3d").write_text("not a vehicle")
    user.click("Open a vehicle…")
    user.choose_file(path)
    user.until(lambda: "cart.x3d" in tab.note.text())
    assert not user.errors


def test_the_ground_and_its_soil_go_to_the_simulation_tab(user):
    tab, simulation = seated(user), user.window.simulation
    user.click("Stroke the ground")
    user.until(simulation.isVisible)
    heights = np.load(library.locate("mesh", str(simulation.given.objects[0].file)))
    assert heights[24, 34] == pytest.approx(tab.world.land.grid(*np.array([[10], [0]])), abs=0.05)
    assert not tab.running and user.session.status.state == "idle"
    user.click("Start")
    user.state("running")
    user.tab("Mars")
    user.type("Viking soil", "mars-drift")
    user.click("Plow the soil")
    user.until(simulation.isVisible)
    assert "Drift" in simulation.given.objects[0].soil.description and not user.errors


def test_the_joystick_is_fed_until_a_stop(open_panel):
    user = open_panel()
    user.session.open(Target(port=0, device="sim-joystick"))
    session, tab = user.session, seated(user)
    user.until(lambda: session.link == "connected", 180)
    user.type("Input", "Joysticks")
    assert not tab.running
    user.click("Start")
    user.until(lambda: session.status.feed and session.status.feed.accepted > 20)
    assert "Mars tab" in session.status.controller
    user.state("running")
    user.bot.keyClick(tab.viewer.screen_area, Qt.Key_Escape)
    user.until(lambda: session.status.fault and not session.status.feed)
    assert tab.seat.paused and not user.errors


def test_without_mujoco_it_gives_the_command(open_panel, monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    for name in [name for name in sys.modules if name.startswith("hapticd.meshes.rigid")]:
        monkeypatch.delitem(sys.modules, name)
    user = open_panel()
    tab = user.tab("Mars")
    user.until(lambda: "the extra `rover`" in tab.note.text())
    assert not tab.choices.touching.isEnabled() and not user.errors


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="Xvfb is not installed")
def test_the_cameras_under_xvfb_with_opengl(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    screen = "-screen 0 1280x800x24"
    command = ["xvfb-run", "-a", "-s", screen, sys.executable, "-m", "tests.gui.on_mars"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
