import json

import click
import pytest

from hapticd.cli import main
from hapticd_gui.system import errand
from hapticd_gui.system.errand import Errand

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
    typed = {"Start from": "sae", "Derive cues": "No", "Cues": 0.4, "Joint scales": "1,5 2 3"}
    page = fill(user, pages, "Lever profile", {**typed, "Show or save": True})
    assert "Joint scales: give 4" in page.errand.words.text() and not given
    fill(user, pages, "Lever profile", {"Joint scales": "1.5, 2, 3 4", "Show or save": True})
    fill(user, pages, "FMU", {"C compilers": "cc, zig cc", "Write the FMU…": True})
    user.choose_file(tmp_path / "levers.fmu")
    starts = {"Feed": "Start the feed"} | dict.fromkeys(
        ("ROS levers", "ROS soil", "ROS stylus"), "Start the bridge"
    )
    runners = [fill(user, pages, name, {go: True}).errand for name, go in starts.items()]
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
