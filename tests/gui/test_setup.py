import json
import os
import threading

import click
import pytest
from click.testing import CliRunner

import hapticd
from hapticd import InputError
from hapticd.cli import main
from hapticd_gui.cockpit.inputs import own_client
from hapticd_gui.system import attached, errand
from hapticd_gui.system.bridges import PAGES
from hapticd_gui.system.command import arguments
from hapticd_gui.system.errand import Errand
from hapticd_gui.wording import relabelled
from tests.rigs import until

# In place of the real commands, which take half a minute. It is run as they are.
STAND_IN = """
import click, hapticd.base, hapticd.cli, runpy, sys, time

@click.command()
@click.argument("then")
def command(then):
    if then == "end":
        click.echo("Let go, and press Enter.", err=True)
        sys.stdin.readline()
    else:
        click.prompt("Let go. Press Enter", "", show_default=False, err=True)
    if then == "fail":
        try:
            raise hapticd.InputError("Use ", hapticd.base.Parameter("overwrite"), " or --to.")
        except hapticd.HapticError as error:
            raise click.ClickException(str(error)) from None
    try:
        while then == "push":
            click.echo("Pushing", err=True)
            time.sleep(0.02)
    finally:
        click.echo("The force is off.")

hapticd.cli.main = command
runpy.run_module("hapticd_gui.system.attached", run_name="__main__")
"""


def test_a_command_asks_reports_and_is_stopped(open_panel, monkeypatch):
    monkeypatch.setattr(errand, "PROGRAM", ("-c", STAND_IN))
    user = open_panel()
    user.tab("System").layout().addWidget(runner := Errand(user.session, "hardware"))
    for then, words, tone in (
        ("end", "The force is off.", "good"),
        ("fail", "Use Replace or Until.", "warning"),
        ("push", "The force is off.", "warning"),
    ):
        runner.run("The trial", [then], [], {"overwrite": "Replace", "to": "Until"})
        assert user.question() == "Let go." and user.window.strip.state.value == "In a check"
        user.click("Next")
        if then == "push":
            user.until(lambda: runner.words.text() == "Pushing")
            user.click("STOP  (Esc)")
        user.until(lambda: user.session.job is None)
        assert (runner.words.text(), runner.words.tone) == (words, tone)


@pytest.fixture
def given(monkeypatch):
    """What each command that was launched would have been given. It goes on until it is ended."""

    def parse(runner):
        labels, *words = runner._process.arguments()[len(errand.PROGRAM) :]
        command = main
        while isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
        found.append(command.make_context("hapticd", words).params | {"labels": json.loads(labels)})

    found = []
    monkeypatch.setattr(Errand, "_launch", parse)
    return found


def fill(user, pages, name, typed):
    pages.setCurrentIndex([*map(pages.tabText, range(pages.count()))].index(name))
    for label, text in typed.items():
        user.click(label) if text is True else user.type(label, text)
    return pages.currentWidget()


def test_each_setup_page_gives_its_command_what_was_typed(open_panel, given, tmp_path):
    def gave(**values):
        user.until(lambda: given)
        user.session.take_back()
        return values.items() <= given.pop().items()

    user = open_panel()
    pages = user.tab("System").checks
    user.type("Device to open", "touch:24001")
    fill(user, pages, "Report", {"Make a report…": True})
    user.choose_file(tmp_path / "mine.txt")
    assert gave(name="touch:24001", out=tmp_path / "mine.txt", yes=False)
    fill(user, pages, "Weighing", {"Weight (g)": 17.5, "Weigh the device": True})
    assert gave(name="touch:24001", grams=17.5, overwrite=False)

    page = fill(user, pages, "Accelerometer", {"Sound card": "USB", "Add the accelerometer": True})
    assert page.errand.words.text() == "Fill in Save as, Axes, Scale (m/s²)." and not given
    typed = {"Save as": "pen", "Plugged into": "Serial port", "Serial port": "COM3", "Axes": "z"}
    fill(
        user, pages, "Accelerometer", {**typed, "Scale (m/s²)": 0.5, "Add the accelerometer": True}
    )
    assert gave(port="COM3", scale=0.5, card=None, channel=None)
    page = fill(user, pages, "Voice coil", {"Save as": "coil", "Sound card": "USB"})
    page.form.fill({"accelerometer": "pen"})
    user.click("Calibrate the coil")
    assert "It will buzz" in user.question() and not given
    user.click("Go")
    assert gave(card="USB", accelerometer="pen", peak=0.5, continuous=0.15, yes=True)

    typed = {"Name": "nano", "Baud rate": 9600, "Plugged into": "Network (ATI Net F/T)"}
    typed |= {"Its port": "netft://127.0.0.1", "Axis that is up": "-z", "Turn (°)": -90}
    fill(user, pages, "Load cell", {**typed, "Calibrate the cell": True})
    assert given[0]["labels"]["turn_deg"] == "“Turn (°)”"
    assert gave(name="nano", up="-z", turn_deg=-90, baud=115200, mass=None)


def test_a_bridge_is_a_client_of_the_panels_service_within_its_limits(user, given, tmp_path):
    weighing = fill(user, user.tab("System").checks, "Weighing", {"Weight (g)": 20})
    user.click("Weigh the device")
    assert "started elsewhere" in weighing.errand.words.text() and user.session.link == "connected"

    pages, user.session.caps = user.tab("Bridges").pages, {"peak_force": 0.5}
    typed = {"Start from": "sae", "Derive cues": "No", "Cues": 0.4, "Joint scales (N m)": "1,5 2 3"}
    page = fill(user, pages, "Lever profile", {**typed, "Show or save": True})
    assert "Joint scales (N m): give 4" in page.errand.words.text() and not given
    assert page.form.widgets["pattern"].currentText() == "Auto (sae)"
    assert page.form.widgets["strength"].placeholderText() == "Auto (0.8)"
    typed = {"Joint scales (N m)": "1.5, 2, 3 4", "Replace one that was saved before": True}
    fill(user, pages, "Lever profile", {**typed, "Show or save": True})
    assert given[0]["overwrite"] and not page.form["overwrite"]
    fill(user, pages, "FMU", {"C compilers": "cc, zig cc", "Write the FMU…": True})
    user.choose_file(tmp_path / "levers.fmu")
    starts = {"Feed": "Start the feed"} | dict.fromkeys(
        ("ROS levers", "ROS soil", "ROS stylus"), "Start the bridge"
    )
    runners = []
    for name, go in starts.items():
        if user.session.bridged and name != "ROS soil":
            assert (
                "in use by the Bridges" in fill(user, pages, name, {go: True}).errand.words.text()
            )
            user.session.bridged = False
        runners.append(fill(user, pages, name, {go: True}).errand)
    profile, fmu, feed, levers, soil, stylus = given
    assert (profile["name"], profile["cues"], profile["derive_cues"]) == ("sae", 0.4, False)
    assert profile["joint_scales"] == (1.5, 2, 3, 4) and profile["strength"] is None
    assert (fmu["out"], fmu["compilers"]) == (tmp_path / "levers.fmu", ("cc", "zig cc"))
    for each in (feed, levers, stylus):
        assert each["connect"] == f"127.0.0.1:{user.server.port}"
        assert each["limits"] == {"peak_force": 0.5}
    assert not (stylus["allow_force"] or soil["subnet"] or soil["peers"])

    user.connect(user.server.port)
    assert [each._cancelled for each in runners] == [True, True, False, True]
    user.click("STOP  (Esc)")
    assert runners[2]._cancelled


def test_a_bridge_takes_the_newest_limits_and_ends_if_the_panel_freezes(user, monkeypatch):
    """The command runs in a thread here, and the errand's heartbeats reach it through a pipe."""
    monkeypatch.setattr(attached, "MISSED", 1000)
    source, sink = os.pipe()
    leash, ended = attached.Leash(iter(lambda: os.read(source, 9), b""), -1), []
    threading.Thread(target=lambda: ended.append(leash.follow()), daemon=True).start()
    monkeypatch.setenv("ROS_DOMAIN_ID", "217")
    runner = (page := fill(user, user.tab("Bridges").pages, "ROS stylus", {})).errand
    assert page.form.widgets["domain"].placeholderText() == "Auto (217)"
    monkeypatch.setattr(runner._process, "write", lambda data: os.write(sink, data))
    monkeypatch.setattr(Errand, "_launch", lambda self: self._heart.start(10))
    user.click("Start the bridge")
    limits, own = user.window.system.limits, user.session.profile.limits.peak_force

    def holds(peak):
        limits.form.fill({"peak_force": peak})
        limits.apply()
        user.until(lambda: user.session.status.limits.peak_force == (peak or own))

    with hapticd.connect(port=user.server.port, name="the Bridges tab (1)") as bridge:
        leash.hold(bridge)
        bridge.take_control()
        holds(0.5), holds(None)
        user.session.do(hapticd.Client.start)
        user.until(lambda: user.errors)
        assert user.errors == ["The device is in use by the Bridges tab. End that first."]
        bridge.start()
        assert not ended
        monkeypatch.setattr(attached, "MISSED", 2)
        until(lambda: ended)  # which runs no event loop
        leash.fade()
        assert bridge.status().state != "running"
    assert "the panel froze" in ended[0]
    user.window.load_configuration(None)
    assert runner._cancelled
    runner._finished(0)
    with own_client(user.session, "Excavator") as joysticks:
        joysticks.take_control()
        holds(0.25)
    os.close(sink)


def test_what_is_typed_for_a_command_is_checked_in_the_panels_words():
    def given(page, **values):
        return arguments(PAGES[page].words, values, PAGES[page].labels)

    assert given("Feed", hold="0 0; -1, 0.5;") == ["--hold", "0", "0", "--hold", "-1", "0.5", "--"]
    for page, values, words in (
        ("Feed", {"port": "70000"}, "UDP port is “70000”. Give a whole number from 0 up to 65535"),
        ("Feed", {"hold": "0 0,5"}, "Simulated hands at is “0,5”. Give a number, with a point"),
        ("Lever profile", {"strength": "50 %"}, "with a point and no unit"),
        ("Lever profile", {"save": "my own"}, "Save as: use letters"),
    ):
        with pytest.raises(InputError, match=words):
            given(page, **values)
    labels = {"cues": "“Cues”"}
    assert relabelled("LeverProfile: `cues` is 5", labels) == "“Cues” is 5"
    shown = CliRunner().invoke(main, ["feed", "profile", "sae"]).stdout
    labels = dict.fromkeys(PAGES["Lever profile"].labels, "")
    assert errand._without_fields(shown, labels).startswith("Left stick left / right: swing")
