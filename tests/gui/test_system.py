import re

from PySide6.QtWidgets import QMessageBox

import hapticd
from hapticd.driver.direction import DirectionCheck
from hapticd_gui.system.log import MOST_LINES

HERE = "127.0.0.1"


def cells(table):
    columns = range(table.columnCount())
    return [[table.item(r, c).text() for c in columns] for r in range(table.rowCount())]


def test_a_token_admits_and_is_neither_shown_nor_saved(serve, open_panel, tmp_path):
    server, user = serve(token="a long secret of sorts"), open_panel()
    tab = user.tab("System")
    tab.begin((HERE, server.port), None)
    user.until(lambda: user.session.link == "lost")
    assert tab.connection["port"] == server.port
    user.type("Token", "a long secret of sorts")
    user.click("Connect")
    user.until(lambda: user.session.link == "connected")
    user.window.save_configuration(tmp_path / "mine.toml")
    saved = (tmp_path / "mine.toml").read_text()
    assert f"port = {server.port}" in saved
    shown = tab.secret.widgets["token"].displayText() + tab.log.text.toPlainText()
    assert "secret" not in saved + shown


def test_another_s_service_keeps_its_device_and_each_device_is_diagnosed(serve, open_panel):
    server, user = serve(), open_panel()
    tab = user.tab("System")
    tab.begin((HERE, server.port), "sim-touch")
    user.until(lambda: tab.devices.table.rowCount())
    assert "sim-touch was not opened" in user.window.strip.error.text()
    assert "did not start this service" in tab.notice.text()
    assert tab.facts.values["Service"].text() == f"{HERE}:{server.port}, started elsewhere"
    rows = cells(tab.devices.table)
    assert ["sim", "Open"] in [row[:2] for row in rows]
    with hapticd.connect(port=server.port) as client:
        problems = {each["name"]: each["problem"] for each in client.devices().devices}
    index = [row[1] for row in rows].index("Unusable")
    tab.devices.table.selectRow(index)
    assert tab.devices.diagnosis.toPlainText().endswith(problems[rows[index][0]])


def test_limits_are_only_lowered(user):
    tab = user.tab("System")
    user.type("Peak force", "2")
    user.type("Speed", "9")
    user.click("Apply the limits")
    user.until(lambda: tab.limits.in_force.text() == "In force: 2 N, 1.4 N, 2000 N/s, 2 m/s")
    assert tab.limits.form.widgets["continuous_force"].text() == "Auto (1.4 N)"
    user.until(lambda: "own holds for speed." in tab.limits.notice.text())
    limits = user.server.hub.device.status().limits
    assert (limits.peak_force, limits.speed) == (2, 2)


def test_an_own_service_opens_another_device_with_the_configured_limits(open_panel, tmp_path):
    path = tmp_path / "gentle.toml"
    path.write_text(
        'format = 1\nconnection.port = 0\ndevice.name = "nothing"\nlimits.peak_force = 1.5\n'
    )
    user = open_panel(config=path)
    tab, session = user.tab("System"), user.session
    assert tab.connection["port"] == 0
    tab.begin(None, None)
    user.until(lambda: session.link == "lost")
    assert "nothing" in session.why
    user.type("Device to open", "sim")
    user.type("Rate", "1500")
    user.type("Second device", "sim:right")
    user.type("Voice coil", "sim")
    user.click("Open the device")
    user.until(lambda: session.status and session.status.limits.peak_force == 1.5)
    assert (session.status.device, session.status.rate, session.own) == ("sim", 1500, True)
    assert (session.status.second.device, session.status.actuator) == ("sim:right", "sim")
    user.tab("Simulation")
    user.click("Start")
    user.until(lambda: session.status.second.run.contact)
    user.click("The second device feels it too")
    user.until(lambda: not session._connection.watch.find(device=1).objects)
    drawn = user.window.simulation.scope.traces.series
    user.type("Plots", "The second device's forces")
    user.until(lambda: drawn and not drawn["z"][1][-64:].any() and session.status.force[2] > 0.3)
    assert user.window.simulation.scope.traces.title == "Device 2, force"
    user.type("Plots", "The first device's forces")
    user.until(lambda: drawn["z"][1][-64:].all())
    user.tab("System")
    first = session._own
    user.click("Test the directions")
    user.until(lambda: "sim (simulated) passed" in tab.direction.outcome.text() or user.errors)
    user.until(lambda: session.status and session.status.limits.peak_force == 1.5)
    assert session.own
    assert not first.running
    assert DirectionCheck.saved(session.profile).force_signs == (1, 1, 1)


def test_an_unrated_device_is_allowed_more_once_its_service_restarts(serve, open_panel):
    user = open_panel(serve(device=hapticd.open("sim-joystick", wait="sleep")).port)
    assert "no rated force" in user.tab("Identification").obstacle.text()
    tab = user.tab("System")
    user.type("Allowed force", "30")
    user.click("Test the directions")
    user.until(lambda: "Start the service again" in tab.direction.outcome.text() or user.errors)
    assert DirectionCheck.saved(user.session.profile).allow == 0.3
    assert not tab.direction._start.isEnabled()


def test_a_direction_test_that_does_not_finish_saves_nothing(user):
    for ending in ("Cancel", "Next", "STOP  (Esc)"):
        leave_unfinished(user, ending)


def leave_unfinished(user, ending):
    client = user.session._connection.client
    client._profile = client.profile.replace(simulated=False)
    tab = user.tab("System")
    user.click("Test the directions")
    assert "near the middle" in user.question()
    user.click("Next")
    assert "to the right" in user.question()
    user.click(ending)
    user.until(lambda: user.session.job is None)
    if ending == "Next":  # nobody moved the handle
        user.until(lambda: any("hardly changed" in each for each in user.errors))
    assert not any(each.isVisible() for each in tab.findChildren(QMessageBox))
    assert DirectionCheck.saved(client.profile) is None


def test_the_log_is_plain_timed_bounded_and_saved(open_panel, tmp_path):
    user = open_panel()
    tab = user.tab("System")
    user.session.log("the first")
    user.session.log("\n".join(["x"] * MOST_LINES))
    user.session.log("<b>bold</b>")
    user.click("Save the log…")
    user.choose_file(tmp_path / "said.log")
    user.until(lambda: "Saved the log" in tab.log.text.toPlainText())
    lines = (tmp_path / "said.log").read_text().splitlines()
    assert (len(lines), lines[0]) == (MOST_LINES, "x")
    assert re.fullmatch(r"\d\d:\d\d:\d\d  <b>bold</b>", lines[-1])
