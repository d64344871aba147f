import shutil
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage

from hapticd import InputError, LeverProfile, Scene, Soil
from hapticd.cli.excavator import on_site
from hapticd.excavator import DataSheet, Machine, PipeTrench, fit
from hapticd.excavator.journal import Journal
from hapticd_gui.connection import Target
from hapticd_gui.excavator import load, props, tipper
from hapticd_gui.excavator.choices import SITE
from hapticd_gui.excavator.datasheet import LABELS, PRINTED
from hapticd_gui.excavator.placing import excavator_of
from hapticd_gui.excavator.shift import Rerun
from hapticd_gui.excavator.world import readings
from hapticd_gui.wording import worded

FRAME = 100  # ms; drawing at full rate would take most of the time of these tests


def seated(user):
    assert user.window.excavator.shift is None  # nothing is built until the tab is used
    user.window.excavator.choices.site.fill({"machine": "mini"})
    user.window.excavator._timer.setInterval(FRAME)
    tab = user.tab("Excavator")
    assert "compiles" in tab.note.text()
    user.until(lambda: tab.running, 180)
    return tab


def gauge(tab, name):
    return next((each.text for g in tab.gauges.groups for each in g if each.name == name), None)


def test_keys_work_the_valves_and_let_go_with_the_focus(open_panel):
    user = open_panel()
    tab = seated(user)
    cab, view = tab.shift.cab, tab.viewer.screen_area
    user.until(view.hasFocus)
    assert tab.viewer.choice.currentText() == "Side and plan"
    for key in (Qt.Key_K, Qt.Key_A, Qt.Key_Left):
        user.bot.keyPress(view, key)
    user.until(lambda: cab.valves.tolist() == [1, 1, 0, 0, -1, 1])
    user.bot.keyRelease(view, Qt.Key_A)
    user.until(lambda: cab.valves[0] == 0 and gauge(tab, "Route") == "free air")
    tab.choices.controls.widgets["profile"].setFocus()
    user.until(lambda: not cab.valves.any() and "Click the view" in tab.viewer.hint.text())

    user.type("Lever profile", "sae")
    assert not tab.running
    user.click("Start")
    user.bot.keyPress(view, Qt.Key_S)
    user.until(lambda: cab.valves.tolist() == [0, 1, 0, 0, 0, 0])
    assert tab.shift.world.profile.pattern == "sae"
    assert "S / W boom up / down" in tab.viewer.hint.text().replace("\xa0", " ")
    user.bot.keyClick(view, Qt.Key_Escape)
    assert cab.paused and tab.note.text() == "Stopped." and not user.errors


def test_a_trench_is_shown_scored_saved_and_replayed(open_panel, tmp_path):
    user = open_panel()
    tab = seated(user)
    user.click("Dig a trench")
    user.until(lambda: "between the stakes" in tab.note.text())
    user.type("Soil", "wet-sand")  # nothing has been dug, so nothing is asked
    user.until(lambda: tab.viewer.title.text() == "A trench: mini in wet-sand (simulated)")
    cab, before = tab.shift.cab, tab.viewer.flat.grab().toImage()
    assert cab.excavator.state().time == 0
    user.click("Show me")
    while cab.excavator.state().contact.fill < 0.3:
        cab.turn(100)  # rather than wait for it
    user.until(lambda: gauge(tab, "Fill") not in (None, "0 %") and gauge(tab, "Tip over grade"))
    assert tab.viewer.flat.grab().toImage() != before
    user.bot.keyClick(tab.viewer.screen_area, Qt.Key_K)
    user.until(lambda: not tab.show_me.isChecked())

    user.type("Machine", "20t")
    assert user.question() == "The training run has not been saved."
    user.click("Cancel")
    assert tab.choices.site["machine"] == "mini"
    user.click("Finish and score")
    user.until(lambda: tab.training.score.isVisible() and not tab.running)
    user.type("Soil", "clay")
    user.question()
    user.click("Save…")
    user.choose_file(path := tmp_path / "run.hdig")
    user.until(lambda: "in clay" in tab.viewer.title.text())
    assert tab.choices.site["soil"] == "clay"
    assert Journal.load(path).score == cab.score() and tab.unsaved() is None

    user.click("Open…")
    user.choose_file(path)
    user.until(lambda: isinstance(tab.shift, Rerun) and tab.shift.replay.time > 0)
    user.click("Pause")
    user.bot.wait(50)
    paused = tab.shift.replay.time
    user.bot.wait(120)
    assert tab.shift.replay.time == paused < tab.shift.replay.duration
    user.type("Replay speed", "8 ×")
    user.click("Start")
    user.until(lambda: "exactly" in tab.note.text())
    assert np.array_equal(tab.shift.world.tiles.z, cab.excavator.worksite.relief().z)
    assert not user.errors


def test_a_task_is_chosen_marked_and_scored_and_overturning_ends_it(open_panel, tmp_path):
    user = open_panel()
    tab = seated(user)
    user.type("Task", "Loading a truck")
    user.click("Load a truck")
    user.until(lambda: "over its cab" in tab.note.text() and gauge(tab, "Delivered"))
    assert coloured(tab.viewer.flat, tab.shift.world.tapes[0].colour) > 20
    mine = PipeTrench.for_machine(tab.shift.world.machine)
    (mine := mine.replace(width=1.1 * mine.width)).save(path := tmp_path / "mine.toml")
    user.click("Open a task…")
    user.choose_file(path)  # the clock has not run, so the task is replaced
    user.until(lambda: gauge(tab, "Bucket to pipe") and not gauge(tab, "Delivered"))
    cab = tab.shift.cab
    assert cab.task == mine
    user.click("Start")
    with cab.excavator.worksite.lock:  # lay it on its side
        cab.excavator._base.y, cab.excavator._base.z = (0.0, 0.28, 0.96), (0.0, -0.96, 0.28)
    user.until(lambda: "overturned" in tab.note.text() and tab.training.score.isVisible())
    assert ("Overturned", "1") in tab.training.journal.score.rows()
    assert not (tab.running or user.errors)


def coloured(view, colour):
    """How many of its pixels are within a shade of a colour."""
    image = view.grab().toImage().convertToFormat(QImage.Format_RGBA8888)
    pixels = np.array(image.constBits()).reshape(-1, 4)[:, :3].astype(int)
    return (np.abs(pixels - QColor(colour).getRgb()[:3]).max(axis=1) < 6).sum()


def test_a_buried_pipe_is_struck_and_shows_once_it_is_dug_out(open_panel):
    user = open_panel()
    tab = seated(user)
    assert coloured(tab.viewer.flat, tipper.FLOOR) < 50  # the machine has some such grey
    user.type("Soil", "clay")
    user.type("Lower layer", "gravel")
    user.type("Boulders", 3)
    user.click("A buried pipe")
    user.click("A truck")
    user.until(lambda: gauge(tab, "Strikes") == "0" and gauge(tab, "Truck"))
    assert gauge(tab, "Truck") == "0.00 of 1.22 m³"
    user.click("Pause")
    worksite = tab.shift.cab.excavator.worksite
    (layer,), (*boulders, pipe) = worksite.site.layers, worksite.site.buried
    assert (layer.depth, layer.soil, len(boulders)) == (0.3, Soil.load("gravel"), 3)
    for each in worksite.site.buried:
        assert all(z + each.radius < worksite.heights_at(x, y) for x, y, z in each.ends)
    assert coloured(tab.viewer.flat, tipper.FLOOR) > 500
    assert not coloured(tab.viewer.flat, props.COLOURS["pipe"])

    x, _, z = pipe.start
    worksite.move((x + 0.6, 0, z), pitch_deg=-100, seconds=1)
    worksite.move((x, 0, z), pitch_deg=-100, seconds=1)
    tab.shift.world.look()
    assert "now on a" in str(readings(tab.shift.world))
    worksite.move((x - 0.6, 0, z), pitch_deg=-100, seconds=1)
    tab.shift.world.look()
    assert coloured(tab.viewer.flat, props.COLOURS["pipe"]) > 5 and not user.errors


def test_things_are_placed_as_the_command_places_them():
    typed = {"layers": "2 gravel; 1 clay", "boulders_at": "6, 1, -1, 0.4;", "truck_at": "2 7"}
    values = {each.key: each.default for each in SITE} | {"ground": "Level", "cells": 256}
    values |= {**typed, "placed": True, "pipes_at": "5 -2 -1 5 2 -1.5 0.1"}
    site = excavator_of(values).worksite.site
    layers, pipes = [(1, "clay"), (2, "gravel")], [(5, -2, -1, 5, 2, -1.5, 0.1)]
    same = on_site("20t", layers, [(6, 1, -1, 0.4)], pipes, soil="silt", cells=256).worksite.site
    assert (site.layers, site.buried) == (same.layers, same.buried)
    assert site.truck.position[:2] == (2, 7)
    for text in ("6 1 -1", "6 1 -1 0,4", "6 1 -1 0.4 2"):
        with pytest.raises(InputError, match="Boulders at: write x y z radius"):
            excavator_of(values | {"boulders_at": text})
    for key, text, words in (
        ("boulders_at", "6 1 -1 400", "Boulders at, “6 1 -1 400”: radius is 400"),
        ("boulders_at", "600 1 -1 0.4", "off the site"),
        ("truck_at", "2 -70", "Truck at, “2 -70”: that is off the site"),
        ("layers", "1 m clay", "More layers, “1 m clay”: There is no soil named 'm clay'"),
    ):
        with pytest.raises(InputError, match=words):
            excavator_of(values | {key: text})


def test_a_fill_over_the_rated_capacity_is_drawn_with_its_volume():
    bucket = Machine.load("20t").bucket
    full, over = (load.surface(bucket, fill) for fill in (1.0, 1.1))
    rise = np.trapezoid((full - over)[..., 2], full[0, :, 1])
    assert abs(np.trapezoid(rise, full[:, 0, 0])) == pytest.approx(0.1 * bucket.capacity, rel=0.05)


def test_what_cannot_be_had_is_explained_and_the_site_stays(open_panel, tmp_path):
    user = open_panel()
    tab = seated(user)
    shift = tab.shift
    user.type("Ground", "Height map")
    user.until(lambda: "Choose a height map" in tab.note.text())
    (path := tmp_path / "ground.csv").write_text("not a matrix")
    user.click("Choose a height map…")
    user.choose_file(path)
    user.until(lambda: "ground.csv" in tab.note.text())
    for source, word in (("Joysticks", "need a service"), ("Gamepad", "Plug one in")):
        user.type("Input", source)
        user.click("Start")
        user.until(lambda word=word: word in tab.note.text() and not tab.running)
    assert tab.shift is shift and shift.cab.paused
    np.savetxt(path, np.outer(np.ones(20), np.linspace(0, 0.5, 20)), delimiter=",")
    user.click("New site")
    user.until(lambda: tab.shift is not shift)
    assert np.ptp(tab.shift.world.tiles.z) == pytest.approx(0.5) and not tab.running


def test_the_joysticks_are_fed_until_a_stop_and_no_tab_fights_for_them(open_panel):
    user = open_panel()
    user.session.open(Target(port=0, device="sim-joystick"))  # in a process of its own
    user.until(lambda: user.session.link == "connected", 180)
    session, tab = user.session, seated(user)
    user.type("Input", "Joysticks")
    assert "Left stick back / forward: stick in / out" in tab.choices.mapping.text()
    user.click("Start")
    user.until(lambda: session.status.feed and session.status.feed.state == "running")
    user.window.simulation.feel(Scene(), "nothing", start=True)
    accepted = session.status.feed.accepted
    user.until(lambda: session.status.feed.accepted > accepted + 40)
    assert tab.running and "Excavator tab" in session.status.controller

    user.bot.keyClick(tab.viewer.screen_area, Qt.Key_Escape)
    user.until(lambda: session.status.fault and not session.status.feed)
    assert not tab.running and tab.shift.cab.paused
    user.click("Reset")
    user.state("idle")
    user.click("Start")  # although the panel's own client took control to reset
    user.state("running")
    user.tab("Simulation")
    user.until(lambda: session.status.state == "idle" and not session.status.controller)

    user.click("Start")
    user.state("running")
    user.tab("Excavator")
    user.click("Start")
    assert "Another tab" in tab.note.text() and not user.errors


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="Xvfb is not installed")
def test_the_cameras_under_xvfb_with_opengl(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    screen = "-screen 0 1280x800x24"
    command = ["xvfb-run", "-a", "-s", screen, sys.executable, "-m", "tests.gui.on_site"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr


def test_a_data_sheet_in_its_own_units_gives_a_machine_to_drive(open_panel):
    user = open_panel()
    tab = seated(user)
    assert tab.choices.site.widgets["cells"].text() == f"Auto ({len(tab.shift.world.tiles.x)})"
    user.click("From a data sheet…")
    sheet = tab.choices.sheet
    figures = {"Mass": 13.5, "Capacity": 0.55, "Digging depth": 5.5, "Reach": 8.2}
    for name, figure in (figures | {"Bucket force": 95, "Stick force": 6}).items():
        user.type(name, figure)
    user.until(lambda: "Stick force cannot be 6 kN" in sheet.note.text())
    assert sheet.note.text().endswith(" kN.")
    user.type("Stick force", 66)
    user.until(lambda: sheet.note.tone == "good")
    assert sheet.forms[2].widgets["pressure"].text().endswith(" MPa)")
    user.click("Save and use…")
    user.choose_file("mine")
    user.until(lambda: tab.viewer.title.text().startswith("mine in"))
    specs = tab.shift.world.excavator.specs
    assert (specs["stick_force"], specs["max_reach"]) == pytest.approx((66e3, 8.2), rel=0.02)
    assert tab.choices.site["machine"] == "mine" and not user.errors

    assert tab.choices.adjusted(LeverProfile(cues=0.4)).cues == 0.4
    assert tab.choices.controls.widgets["cues"].text() == "Auto (40 %)"
    tab.choices.controls.load({"cues": 0.0})
    assert tab.shift.cab.profile.cues == 0


def test_a_refusal_is_in_the_units_of_the_sheet():
    sheet = {"mass": 13.5e3, "capacity": 0.55, "max_depth": 5.5, "max_reach": 8.2}
    sheet |= {"bucket_force": 95e3, "stick_force": 66e3}
    with pytest.raises(InputError) as refusal:
        fit(DataSheet(**sheet | {"max_depth": 18, "swing_speed_deg": 12, "flow": 0.02}))
    assert "If it is in rpm, give 72." in str(refusal.value)
    depth, flow, swing = worded(refusal.value, LABELS, PRINTED).splitlines()
    assert depth.startswith("Digging depth cannot be 18 m. Machines of 13.5 t have from 2.7 to ")
    assert depth.endswith(" m. If it is in feet, give 5.4864.")
    assert flow.startswith("Flow cannot be 1200 L/min.") and flow.endswith(" L/min.")
    assert swing.startswith("Swing speed cannot be 2 rpm.") and swing.endswith(" rpm.")
    [warning] = fit(DataSheet(**sheet | {"bucket_force": 170e3})).warnings
    assert worded(warning, LABELS).startswith("Bucket force is 1.77 times")
