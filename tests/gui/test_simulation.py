import logging
import shutil
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

import hapticd
from hapticd import Soil
from hapticd.scene.stability import softened
from hapticd_gui.history import TICKS, RecentTicks
from hapticd_gui.simulation.scope import spectrum
from hapticd_gui.simulation.shelf import ShelfItem
from hapticd_gui.wording import news_of


def choose(user, kind, name):
    tab = user.window.simulation
    user.until(lambda: ShelfItem(kind, name) in tab.shelf.items_by_entry and tab.tuning.isEnabled())
    item = tab.shelf.items_by_entry[ShelfItem(kind, name)]
    tab.shelf.scrollToItem(item)
    user.bot.mouseClick(
        tab.shelf.viewport(), Qt.LeftButton, pos=tab.shelf.visualItemRect(item).center()
    )
    user.until(lambda: name in tab.viewer.title.text() + tab.note.text())
    return tab


def test_a_newcomer_presses_start_and_sees_forces(user):
    tab = user.window.simulation
    user.until(lambda: "within the safe" in tab.verdict.text())
    assert user.server.hub.lease.holder is None  # looking takes no control
    user.click("Start")
    user.until(lambda: tab.scope.traces.series and tab.scope.traces.series["z"][1].max() > 0.7)
    assert tab.scope.traces.simulated and len(tab.scope.spectrum.series) == 3
    user.click("End")
    user.state("idle")
    user.until(lambda: user.server.hub.lease.holder is None)
    assert not user.errors


def test_parameters_change_live_and_the_verdict_follows(user):
    tab, device = choose(user, "textures", "sandpaper-p80"), user.server.hub.device
    user.click("Start")
    user.state("running")
    for label, text in (("Probe stiffness", 1.5), ("Base height", -25), ("Friction, mean", "0,3")):
        user.type(label, text)
    user.click("Height")
    user.until(lambda: not device.scene.objects[0].texture.height)
    (plane,) = device.scene.objects
    assert (device.scene.probe.stiffness, plane.position[2]) == pytest.approx((1500, -0.025))
    assert (plane.texture.friction_mean, plane.texture.friction) == (0.3, True)
    assert plane.texture.friction_std == hapticd.Texture.load("sandpaper-p80").friction_std
    choose(user, "textures", "acetate")
    user.until(lambda: device.scene.objects[0].texture.friction_std < 0.1)
    assert device.scene.probe.stiffness == 1500 and device.status().state == "running"
    user.click("End")
    user.type("Surface stiffness", 9)
    user.until(lambda: tab.verdict.tone == "danger" and "9 N/mm" in tab.verdict.text())
    user.until(lambda: tab.startable and not tab.running)
    user.click("Start")
    user.until(lambda: any("is refused" in each for each in user.errors))
    assert device.status().state == "idle"
    user.click("Run it anyway, at my own risk")
    user.click("Start")
    user.until(lambda: device.scene.objects[0].stiffness == 9000)
    user.errors.clear()
    user.type("Surface stiffness", 10)  # The box allowed the scene as it was, and no other.
    user.until(lambda: any("box under the verdict" in each for each in user.errors))
    assert device.scene.objects[0].stiffness == 9000 and not tab.allow.isChecked()
    user.type("Surface stiffness", 9)
    user.click("Run it anyway, at my own risk")
    user.click("Run it anyway, at my own risk")
    user.until(lambda: device.status().state != "running")
    field = tab.tuning.settings.widgets["surface_stiffness"]
    field.selectAll()
    user.bot.keyClick(field, Qt.Key_Backspace)
    assert tab.tuning.settings["surface_stiffness"] == 9000  # it may be about to be retyped
    user.bot.keyClick(field, Qt.Key_Return)
    user.until(lambda: tab.verdict.tone == "good")


def test_an_equalised_texture_keeps_its_feel_through_edits_and_saving(user, tmp_path):
    tab, shipped = choose(user, "textures", "sandpaper-p80"), hapticd.Texture.load("sandpaper-p80")
    for label, text in (("Model", "thesis"), ("Height, deviation", 10), ("Model", "equalised")):
        user.type(label, text)
    user.click("Save scene…")
    user.choose_file(path := tmp_path / "edited.toml")
    user.until(path.exists)
    saved = hapticd.Scene.load(path).objects[0].texture
    assert (saved.shakes, saved.feel, saved.height_std) == (True, shipped.feel, 1e-5)
    choose(user, "textures", "grating")
    assert tab.tuning._texture.widgets["model"].findText("equalised") < 0 and not user.errors


def test_the_tap_crosswise_friction_and_rounding_are_set(user):
    tab = choose(user, "textures", "sandpaper-p80")
    user.type("Tap decay", 12)
    user.type("Friction, across", 3)
    user.type("Direction", 30)
    texture = tab.tuning.scene().objects[0].texture
    assert dict(texture.tap) == {"gain": 15, "frequency": 300, "decay": 0.012}
    assert (texture.friction_across, texture.direction_deg) == (3, 30)
    user.click("Tap at first contact")
    assert tab.tuning.scene().objects[0].texture.tapped() is None
    choose(user, "textures", "dots")
    user.type("Tip", "ball")
    user.click("It rounds gratings and dots")
    user.type("Radius", 2)
    assert tab.tuning.scene().probe.bluntness == 0.002
    choose(user, "textures", "grating")
    user.type("Tip", "ball")
    assert tab.tuning.scene().probe.bluntness == 0 and not user.errors


def test_the_bottom_line_says_compiling_only_while_that_lasts(open_panel, monkeypatch):
    monkeypatch.setattr("hapticd_gui.window.NEWS_LASTS", 10)
    user, compiled = open_panel(), threading.Event()
    user.session.compute(
        lambda: (logging.getLogger("hapticd").warning("Compiling"), compiled.wait(30))
    )
    user.until(lambda: user.window.news.text() == "Compiling")
    user.bot.wait(100)
    assert user.window.news.text() == "Compiling"
    compiled.set()
    user.until(lambda: not user.window.news.text(), 10)


def test_auto_shows_a_lowered_stiffness_and_a_slow_service_is_announced(serve, open_panel):
    user = open_panel(serve(device=(device := hapticd.open("sim-touch", wait="sleep"))).port)
    tab = choose(user, "textures", "grating")
    felt, lowered = softened(hapticd.Scene.load("grating"), device.profile, device.profile.rate)
    shown = tab.tuning.settings.widgets["surface_stiffness"].text
    assert lowered
    user.until(lambda: shown() == f"Auto ({felt.objects[0].stiffness / 1e3:.3g} N/mm)", 10)
    compiled = threading.Event()
    user.session.do(lambda client: compiled.wait(30))
    user.until(lambda: user.window.stage.isVisible() and "compiles" in user.window.stage.text())
    compiled.set()
    user.until(lambda: not user.window.stage.isVisible())


def test_the_mouse_and_the_keys_dig_the_sandbox(user):
    tab, device = choose(user, "soils", "dry-sand"), user.server.hub.device
    view = tab.viewer.view
    for act, x in ((user.bot.mousePress, -60), (user.bot.mousePress, 90)):
        at = view.rect().center() + QPoint(x, 40)
        act(view, Qt.LeftButton, pos=at)
        goal = view.under(at.toPointF())
        user.until(
            lambda goal=goal: np.hypot(*np.subtract(device.status().position[:2], goal)) < 0.004
        )
        user.until(lambda: device.status().position[2] < -0.024)
    user.bot.mouseRelease(view, Qt.LeftButton, pos=at)
    user.until(lambda: device.status().position[2] > 0)
    relief = device.terrain()
    row, _ = np.unravel_index(relief.z.argmin(), relief.z.shape)
    assert goal[1] < -0.005 and relief.y[row] == pytest.approx(goal[1], abs=0.012)
    user.until(lambda: np.ptp(tab.viewer._terrains[0].z) > 0.004)
    for _ in range(5):
        user.bot.keyClick(view, Qt.Key_Up)
    user.until(lambda: abs(device.status().position[1] - goal[1] - 0.015) < 0.001)

    user.type("Cohesion", 0.2)
    user.until(lambda: device.scene.objects[0].soil.cohesion == 200)
    assert device.terrain().loose.any()
    user.type("Rake", 150)
    assert "locks against the blade" in user.errors.pop() and tab.tuning._tool["rake_deg"] == 90
    user.click("Level the soil")
    user.until(lambda: not device.terrain().loose.any())
    assert not user.errors


def test_the_hand_presses_through_a_held_space_and_lets_go_when_the_view_is_left(user):
    viewer, steered = choose(user, "textures", "acetate").viewer, []
    viewer.steered.disconnect()
    viewer.steered.connect(lambda to, press: steered.append((to is not None, press)))
    view, repeat = viewer.view, QKeyEvent(QEvent.KeyRelease, Qt.Key_Space, Qt.NoModifier, " ", True)
    for leave in (
        lambda: QApplication.sendEvent(view, QEvent(QEvent.Leave)),
        view.clearFocus,
        lambda: user.window.navigation.go("Home"),
    ):
        view.setFocus()
        user.bot.keyPress(view, Qt.Key_Space)
        QApplication.sendEvent(view, repeat)
        assert steered[-1] == (True, True)
        leave()
        assert steered[-1] == (False, False)
        user.bot.keyClick(view, Qt.Key_Up)
        assert steered[-1] == (True, False)


def test_a_long_name_is_kept_whole_and_widens_nothing(user):
    tab, name = choose(user, "textures", "acetate"), "a long name " * 20
    narrowest = tab.viewer.layout().minimumSize().width()
    tab.feel(hapticd.Texture.load("acetate"), name)
    assert tab.viewer.title.text() == name and tab.viewer.title.shown.endswith("…")
    assert tab.viewer.layout().minimumSize().width() == narrowest


def test_events_are_logged_in_words():
    assert news_of({"event": "damping", "value": 0.2105764}).endswith("with 0.21 N s/m.")
    assert news_of({"event": "state", "state": "running"}) == "The force is on."
    assert news_of({"event": "fault", "message": "Too {hot}."}) == "Fault: Too {hot}."
    assert not news_of({"event": "state", "state": "fault"})  # it would hide the fault's own line


def test_a_lower_layer_is_added_and_a_scenes_own_layers_are_kept(user):
    tab, clay = choose(user, "soils", "dry-sand"), Soil.load("clay")
    user.type("Lower layer", "clay")
    user.type("Its depth", 7)
    user.click("Start")
    user.state("running")
    (layer,) = user.server.hub.device.scene.objects[0].layers
    assert (layer.depth, layer.soil.cohesion) == (0.007, clay.cohesion)
    user.click("End")
    user.type("Its depth", 900)
    assert "under the tray's floor" in user.errors.pop() and tab.tuning._layer["depth"] == 0.007
    user.type("Lower layer", "None")
    assert tab.tuning.scene().objects[0].layers is None

    layers = [
        {"depth": 0.00525, "soil": clay.replace(cohesion=900.0)},
        {"depth": 0.02, "soil": clay},
    ]
    scene = tab.tuning.scene().changed("object", 0, {"layers": layers})
    tab.feel(scene, "layered")
    assert tab.tuning._layer["soil"] == "The scene's own"
    for label, value in (("Cohesion", 0.2), ("Width", 20), ("Base height", -10)):
        user.type(label, value)
    assert tab.tuning.scene().objects[0].layers == scene.objects[0].layers
    user.type("Lower layer", "silt")
    first, second = tab.tuning.scene().objects[0].layers
    assert (first.depth, first.soil, second.soil) == (0.00525, Soil.load("silt"), clay)
    assert not user.errors


def test_record_then_replay_with_nothing_moving(user):
    tab = choose(user, "scenes", "sandbox")
    user.click("Start")
    user.until(lambda: user.session.status.run.contact > 600)
    user.click("Record")
    user.until(lambda: user.session.status.recording and user.session.status.recording.ticks > 500)
    user.click("End recording")
    user.until(lambda: user.session.library.recordings)
    user.click("End")
    choose(user, "recordings", user.session.library.recordings[0])
    frames = []
    tab.player.frame.connect(frames.append)
    user.click("Replay")
    user.until(lambda: "identical" in tab.note.text())
    assert not np.array_equal(frames[0].terrains[0].z, frames[-1].terrains[0].z)
    assert user.session.status.state == "idle" and not user.errors


def test_a_scene_is_saved_and_a_file_is_opened(user, tmp_path, home):
    tab = choose(user, "scenes", "wall")
    user.type("Surface stiffness", 0.7)
    user.click("Save scene…")
    user.choose_file(home / "scenes" / "<b>soft.toml")
    user.until(lambda: ShelfItem("scenes", "<b>soft") in tab.shelf.items_by_entry)
    assert hapticd.Scene.load("<b>soft").objects[0].stiffness == 700
    choose(user, "scenes", "<b>soft")
    assert tab.viewer.title.textFormat() == Qt.PlainText
    (tmp_path / "bad.toml").write_text("format = 1\nfriction_deg = 30\ndensty = 3")
    user.click("Open a file…")
    user.choose_file(tmp_path / "bad.toml")
    user.until(lambda: "Did you mean `density`" in user.window.strip.error.text())


def test_another_clients_scene_is_shown_and_left_alone(serve, open_panel, cleanup):
    server = serve()
    other = cleanup.enter_context(hapticd.connect(port=server.port, lease=10, name="study"))
    other.load("mars")
    other.start()
    user = open_panel(server.port)
    tab = user.window.simulation
    user.until(lambda: "scaled by" in tab.verdict.text() and "study" in tab.viewer.title.text())
    assert not tab.tuning.isEnabled()
    assert server.hub.device.scene.gravity == 3.71 and server.hub.lease.holder.name == "study"
    assert other.status().state == "running" and not user.errors
    other.release()
    user.until(lambda: tab.viewer.title.text() == "sandpaper-p50" and tab.tuning.isEnabled())


def test_the_bottom_of_a_range_is_not_auto(user):
    tab = choose(user, "scenes", "wall")
    settings = tab.tuning.settings
    user.bot.keyClick(settings.widgets["base_height"], Qt.Key_Down)
    assert settings["base_height"] == tab.tuning.base.objects[0].position[2]
    user.type("Surface stiffness", 0)
    assert settings["surface_stiffness"] == 10
    user.bot.keyClick(settings.widgets["surface_stiffness"], Qt.Key_Down)
    assert settings["surface_stiffness"] == 10


def test_a_choice_just_after_a_start_is_felt_and_a_double_click_on_end_stays_ended(user):
    tab, device = choose(user, "scenes", "wall"), user.server.hub.device
    user.click("Start")
    tab.feel(hapticd.Scene.load("mars"), "mars")
    user.until(lambda: device.scene.gravity == 3.71)
    user.click("End")
    user.until(lambda: tab._go.text() == "&Start")
    assert time.monotonic() - tab._ended > 0.6 or not tab._go.isEnabled()


def test_the_history_keeps_the_newest_ticks_in_order():
    history, rows = RecentTicks(), np.zeros(5 * TICKS, [("time", "f8")])
    rows["time"] = np.arange(len(rows))
    for part in np.split(rows, [10, 3000, 3000, 50_000, 64_000, 66_000, 160_000]):
        history.extend(part)
    assert np.array_equal(history.last(1e9)["time"], rows["time"][-TICKS:])
    assert history.last(2)["time"].tolist() == rows["time"][-3:].tolist()


def test_the_spectrum_of_white_noise_is_its_variance_over_half_the_rate():
    frequency, density = spectrum(np.random.default_rng(0).normal(5, 0.3, (1, 70_000)), 8000)
    assert density[0, frequency > 500] == pytest.approx(0.09 / 4000, rel=0.3)


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="Xvfb is not installed")
def test_the_3d_view_under_xvfb_with_opengl(serve, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    command = ["xvfb-run", "-a", sys.executable, "-m", "tests.gui.in_3d", str(serve().port)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
