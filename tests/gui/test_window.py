import re
import socket
import sys
import threading
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PySide6 import QtWidgets as W
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

import hapticd
from hapticd.cli import main
from hapticd_gui import link, needs
from hapticd_gui.connection import Target
from hapticd_gui.forms import values_of
from tests.rigs import until

FROZEN = Path(__file__).parents[1] / "frozen" / "panel-1.toml"


def started(user):
    user.click("Start")
    user.until(lambda: user.session.status.force[2] > 0.3)
    return user.server.hub.device


def test_stop_cuts_the_force_and_reset_clears_the_fault(user):
    for how in ("button", "key", "key in a menu", "key in a dialog"):
        stop_and_reset(user, how)


def stop_and_reset(user, how):
    device, strip = started(user), user.window.strip
    if how == "button":
        user.click("STOP  (Esc)")
    elif how == "key":
        user.bot.keyClick(user.window.simulation.shelf, Qt.Key_Escape)
    else:
        if how == "key in a dialog":
            user.menu("Load configuration…")
            user.until(lambda: isinstance(W.QApplication.activeWindow(), W.QFileDialog))
        else:
            user.window.exports.popup(user.window.pos())
            user.bot.wait(200)
        user.bot.keyClick(W.QApplication.focusWindow(), Qt.Key_Escape)
    user.until(lambda: "emergency stop" in strip.trouble.text() and strip.state.value == "Fault")
    assert device.status().force == (0, 0, 0)
    user.click("Reset")
    user.until(lambda: strip.state.value == "Force off" and not strip.trouble.isVisible())


def test_a_stop_overtakes_a_start_that_is_being_prepared(user):
    held, done = threading.Event(), []
    user.session.start(lambda client: (done.append(0), held.wait(30)))
    user.until(lambda: done)
    user.session.start(done.append)
    user.click("STOP  (Esc)")
    held.set()
    user.session.do(lambda client: client.status(), done.append)
    user.until(lambda: len(done) == 2)
    assert done[1].run.ticks == 0 and done[1].state == "idle"


def test_limits_that_were_refused_hold_at_the_next_start(user, cleanup):
    other = cleanup.enter_context(hapticd.connect(port=user.server.port, lease=10))
    other.take_control()
    user.tab("System")
    user.type("Peak force", 0.5)
    user.click("Apply the limits")
    user.until(lambda: user.errors)
    other.release()
    user.tab("Simulation")
    assert started(user).status().limits.peak_force == 0.5
    user.menu("Default configuration")
    user.until(lambda: user.session.status.limits.peak_force == 8.5)
    user.state("idle")


def test_only_the_newest_question_about_unsaved_work_stays_open(open_panel, monkeypatch):
    user, answers = open_panel(), []
    tab = user.tab("Sampling")
    monkeypatch.setattr(tab, "unsaved", lambda: "The sample")
    for answer in ("old", "new"):
        tab.unless_unsaved(lambda answer=answer: answers.append(answer))
    user.click("Discard")
    assert answers == ["new"] and not any(b.isVisible() for b in tab.findChildren(W.QMessageBox))


def test_the_strip_reads_the_loop(user):
    strip = user.window.strip
    user.session.do(lambda client: client.limit(peak_force=0.5))
    started(user)
    user.until(lambda: strip.clipped.tone == "warning" and strip.force.value == "0.50 of 0.5 N")
    user.until(lambda: strip.rate.value.endswith("Hz") and strip.heat.share > 0)
    assert (strip.device.value, strip.device.caption) == ("sim", "Device (simulated)")


def test_the_strip_and_stop_cover_a_second_device_that_runs_alone(serve, open_panel, cleanup):
    port = serve(pair=("sim:left", "sim:right")).port
    user, script = open_panel(port), cleanup.enter_context(hapticd.connect(port=port))
    script.limit(peak_force=0.5, device=1)
    script.load("wall", device=1)
    script.start(device=1)
    strip = user.window.strip
    user.until(lambda: strip.clipped.tone == "warning" and strip.force.value == "0.50 of 0.5 N")
    assert strip.state.value == "Force on" and strip.heat.share > 0
    assert user.session.status.state == "idle"
    user.click("STOP  (Esc)")
    user.until(lambda: script.status().second.state == "fault", 10)


def test_a_lost_service_is_shown_and_reconnected(user):
    started(user)
    for connection in list(user.server.hub._admitted):
        connection.wire.hang_up()
    strip = user.window.strip
    user.until(
        lambda: strip.state.value == "No service" and "Lost the service" in strip.trouble.text()
    )
    assert strip.force.value == "–"
    user.click("Reconnect")
    user.state("idle")
    started(user)


def test_a_slow_command_is_not_taken_for_a_lost_service(user, monkeypatch):
    device, links, done = user.server.hub.device, [], []
    check = device.check
    monkeypatch.setattr(link, "SILENCE", 0.3)
    monkeypatch.setattr(device, "check", lambda *a, **k: time.sleep(0.8) or check(*a, **k))
    user.session.link_changed.connect(lambda: links.append(user.session.link))
    user.session.do(lambda client: client.check("wall"), done.append)
    user.until(lambda: done or links)
    assert not links


def test_with_no_service_it_starts_one_and_ends_it(open_panel):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    user = open_panel()
    user.session.open(Target(port=port, device="nothing"))
    user.until(lambda: "no device named 'nothing'" in user.window.strip.trouble.text())
    user.session.open(Target(port=port, device="sim-touch"))
    user.until(lambda: user.window.strip.device.value == "sim-touch")
    assert user.session.own and user.window.close()
    with pytest.raises(hapticd.DeviceError, match="No service answers"):
        hapticd.connect(port=port)


PANEL = """
import sys
from hapticd.cli import main
from hapticd_gui.window import Window

def show(window):
    def go():
        if window.session.status and window.session.status.state == "idle":
            window.simulation._go.click()
            print(window.session.port, flush=True)
    window.session.status_changed.connect(go)

Window.show = show
main(["gui", "--no-3d", "--connect", sys.argv[1]])
"""


def test_killing_the_panel_leaves_zero_force(serve, spawn):
    server = serve()
    panel = spawn("-c", PANEL, server.port)
    until(lambda: server.hub.device.status().force[2] > 0.3, 90)
    panel.kill()
    until(lambda: server.hub.device.status().state == "idle")
    assert server.hub.device.status().force == (0, 0, 0)


def test_an_attached_service_ends_with_its_parent(spawn):
    service = spawn("-m", "hapticd", "serve", "--port=0", "--json", "--attached", stdin=-1)
    assert "port" in service.stdout.readline()
    service.stdin.close()
    assert service.wait(60) == 0


def test_configurations_are_saved_loaded_and_reset(user, open_panel, tmp_path):
    settings, path = user.window.simulation.tuning.settings, tmp_path / "lab.toml"
    user.until(settings.isEnabled)
    user.type("Probe stiffness", 1.25)
    user.menu("Save configuration")
    user.choose_file(path)
    user.type("Base height", -30)
    user.menu("Save configuration")
    user.menu("Default configuration")
    assert settings.values() == {}
    user.menu("Load configuration…")
    user.choose_file(path)
    assert settings.values() == {"probe_stiffness": 1250, "base_height": -0.03}
    user.menu("Save configuration as…")
    user.choose_file(path)
    assert "already exists" in user.question()
    user.click("Cancel")

    user.menu("Dark theme")
    user.tab("System")
    user.window.close()
    again = open_panel().window
    assert again.simulation.tuning.settings["base_height"] == -0.03 and again.theme == "dark"
    assert again.tabs.currentWidget() is again.system and again.windowTitle().startswith("lab")


def test_the_frozen_configuration_opens_and_a_bad_one_changes_nothing(open_panel, tmp_path):
    user = open_panel(config=FROZEN)
    window, before = user.window, values_of(user.window.forms)
    assert before["simulation"]["probe_stiffness"] == 1250 and not window.strip.error.text()
    for table, values in tomllib.loads(FROZEN.read_text()).items():
        assert table == "format" or values.items() <= before[table].items(), table
    assert window.forms["simulation"].widgets["probe_stiffness"].text().startswith("1.25")
    for text, words in (
        ("[switches]\nfriction = false\n[simulation]\nbase_height = -20", "-0.2 to 0.2, in SI"),
        ("[simulation]\nstiffness = 1", "unknown key `stiffness`"),
        ("[switches]\nheight = 0", "true or false"),
        ("friction_mean = 0.5", "Is this a configuration of the panel"),
    ):
        (tmp_path / "bad.toml").write_text(f"format = 1\n{text}")
        window.load_configuration(tmp_path / "bad.toml")
        assert words in window.strip.error.text() and values_of(window.forms) == before


def test_any_plot_exports_its_picture_and_all_its_data(user, tmp_path):
    started(user)
    series = user.window.simulation.scope.traces.series
    user.until(lambda: "z" in series and len(series["z"][0]) > 1500 and series["z"][1].max() > 0.3)
    for suffix in ("csv", "png", "svg"):
        user.window.exports.aboutToShow.emit()
        user.menu("Force on the hand…")
        user.choose_file(tmp_path / f"force.{suffix}")
    heading = (tmp_path / "force.csv").read_text(encoding="utf-8").splitlines()[0]
    assert heading == "Time (s),Force (N): x,Force (N): y,Force (N): z,simulated"
    table = np.loadtxt(tmp_path / "force.csv", delimiter=",", skiprows=1)
    assert len(table) > 1500 and table[:, 3].max() > 0.3 and table[:, 4].all()
    assert QImage(str(tmp_path / "force.png")).width() > 400
    assert "Force on the hand" in (tmp_path / "force.svg").read_text(encoding="utf-8")


def test_help_and_about_and_no_underlined_letter_means_two_things(open_panel):
    user = open_panel()
    window = user.window
    always = [*window.menuBar().actions(), *window.strip.findChildren(W.QAbstractButton)]
    for tab in map(window.tabs.widget, range(window.tabs.count())):
        texts = " ".join(each.text() for each in (*always, *tab.findChildren(W.QAbstractButton)))
        letters = re.findall(r"&(\w)", texts.lower())
        assert len(letters) == len(set(letters)) > 4, texts
    user.menu("Help")
    user.menu("About")
    pages = " ".join(each.toPlainText() for each in user.window.findChildren(W.QTextBrowser))
    assert "stops everything" in pages and hapticd.__version__ in pages


def test_without_opengl_only_the_3d_view_is_missing(open_panel, monkeypatch):
    for module in ("view3d.view", "simulation.solid"):  # the first, where a display has OpenGL
        monkeypatch.setitem(sys.modules, f"hapticd_gui.{module}", None)
    viewer = open_panel(flat=False).window.simulation.viewer
    assert viewer.choice.currentText() == "From above" and "OpenGL" in viewer.choice.toolTip()


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libxcb-cursor.so.0", "libxcb-cursor0"),
        ("libEGL.so.1", "libegl1"),
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libdbus-1.so.3", "libdbus-1-3"),
        ("libglib-2.0.so.0", "libglib2.0-0"),
    ],
)
def test_a_missing_library_gives_its_package(library, package):
    assert f"apt install {package}." in needs.advice(f"{library}: cannot open shared object file")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_no_display_is_a_message(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    result = CliRunner().invoke(main, ["gui"], catch_exceptions=False)
    assert result.exit_code == 1 and "no display" in result.stderr
