import pytest

from hapticd.cli import main
from hapticd_gui.system import errand

# In place of the real commands, which take half a minute. It is run as they are.
STAND_IN = """
import click, hapticd.base, hapticd.cli, runpy, sys, time

@click.command()
@click.argument("then")
def command(then):
    click.prompt("Let go. Press Enter", "", show_default=False, err=True)
    if then == "fail":
        try:
            raise hapticd.InputError("Use ", hapticd.base.Parameter("overwrite"), ".")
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
    runner = user.tab("System").errand
    for then, words, tone in (
        ("end", "The force is off.", "good"),
        ("fail", "Use “Replace one that was saved before”.", "warning"),
        ("push", "The force is off.", "warning"),
    ):
        runner.run("The trial", then)
        assert user.question() == "Let go." and user.window.strip.state.value == "In a check"
        user.click("Next")
        if then == "push":
            user.until(lambda: runner.words.text() == "Pushing")
            user.click("STOP  (Esc)")
        user.until(lambda: user.session.job is None)
        assert (runner.words.text(), runner.words.tone) == (words, tone)


def test_each_page_gives_its_command_what_was_typed(user, monkeypatch, tmp_path):
    tab, given = user.tab("System"), []
    tab.errand.run("The trial", "devices")
    assert "started elsewhere" in tab.errand.words.text() and user.session.link == "connected"

    def parse(title, group, name, *arguments):
        given.append(main.commands[group].commands[name].make_context(name, [*arguments]).params)

    def gave(**values):
        return values.items() <= given.pop().items()

    monkeypatch.setattr(tab.errand, "run", parse)
    user.type("Device to open", "touch:24001")
    tab.checks.setCurrentIndex(1)
    user.click("Make a report…")
    user.choose_file(tmp_path / "mine.txt")
    assert gave(device="touch:24001", out=tmp_path / "mine.txt", yes=False)
    tab.checks.setCurrentIndex(2)
    user.type("Weight", 17.5)
    user.click("Weigh the device")
    assert gave(name="touch:24001", grams=pytest.approx(17.5), overwrite=False)

    tab.checks.setCurrentIndex(4)
    user.click("Add the accelerometer")
    assert tab.errand.words.text() == "Fill in Save as, Sound card, Scale." and not given
    typed = {"Save as": "pen", "Plugged into": "Serial port", "Serial port": "COM3", "Scale": 0.5}
    for label, text in typed.items():
        user.type(label, text)
    user.click("Add the accelerometer")
    assert given[0]["path"].stem == "pen"
    assert gave(port="COM3", rate=4000, scale=0.5, card=None, channel=None)
    tab.checks.setCurrentIndex(3)
    tab.setup.coil.fill({"name": "coil", "card": "USB", "accelerometer": "pen"})
    user.click("Calibrate the coil")
    assert "It will buzz" in user.question() and not given
    user.click("Go")
    assert gave(card="USB", accelerometer="pen", peak=0.5, continuous=0.15)
