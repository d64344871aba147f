import pytest
from PySide6 import QtWidgets as W
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QHelpEvent, QPalette

from hapticd_gui import glyphs, theme
from hapticd_gui.forms import Choice, Form, Number, TextField
from hapticd_gui.widgets import TextTable, label

PATH = "/data/a/study/that/lies/deep/in/its/<b>folders/participant-17.toml"
UNDRAWABLE = "\U00030edd"  # a Chinese character so rare that common fonts lack it


def test_a_newcomer_starts_at_home_and_one_click_gives_force(serve, open_panel):
    user = open_panel(serve().port, new=True)
    window, navigation = user.window, user.window.navigation
    assert window.tabs.currentWidget() is window.start
    user.until(window.simulation.tuning.isEnabled)
    user.click("Feel a texture")
    user.until(lambda: user.session.status.force[2] > 0.3)
    user.tab("Mars")
    shown = [name for name, each in navigation.tabs.items() if each.isVisible()]
    assert shown == ["Excavator", "Mars", "Mechanisms", "Bridges"]
    for section, page in (("Lab", window.simulation), ("Simulators", window.mars)):
        user.bot.mouseClick(navigation.sections[section], Qt.LeftButton)
        assert window.tabs.currentWidget() is page
    navigation.confine("Experiment")
    user.bot.keyClick(window, Qt.Key_1, Qt.ControlModifier)
    assert user.tab("System") is window.experiment
    navigation.confine(None)
    user.bot.keyClick(window, Qt.Key_0, Qt.ControlModifier)
    assert window.tabs.currentWidget() is window.system
    assert window.minimumSizeHint().height() <= 728 and window.minimumSizeHint().width() <= 1366


def test_the_last_release_s_layout_opens_on_its_tab(open_panel, home):
    home.mkdir(exist_ok=True)
    (home / "panel.ini").write_text("[General]\nformat=1\ntab=Soil sampling\ntheme=dark\n")
    window = open_panel(new=True).window
    assert window.tabs.currentWidget() is window.soil and window.theme == "dark"
    ink = window.navigation.sections["Home"].palette
    assert ink().color(QPalette.ButtonText).lightness() > 200
    theme.apply("light")
    assert ink().color(QPalette.ButtonText).lightness() < 60


def test_auto_shows_its_value_and_a_step_starts_there(qtbot):
    form = Form(Number("k", "K", low=0.01, high=50, step=0.1, unit="N/mm", decimals=2))
    qtbot.addWidget(form)
    box = form.widgets["k"]
    for value, text in (("each its own", "Auto (each its own)"), (None, "Auto")):
        form.in_use("k", value)
        assert box.text() == text
    form.in_use("k", 2000.0)
    qtbot.keyClick(box, Qt.Key_Return)
    assert (box.text(), form.values()) == ("Auto (2 N/mm)", {})
    qtbot.keyClick(box, Qt.Key_Up)
    assert form["k"] == 2000


def tooltip(widget, monkeypatch):
    tips, place = [], QPoint(5, 5)
    monkeypatch.setattr(W.QToolTip, "showText", lambda place, text, owner: tips.append(text))
    W.QApplication.sendEvent(widget, QHelpEvent(QEvent.ToolTip, place, place))
    return "".join(tips)


@pytest.mark.parametrize("width", [260, 1500])
def test_a_path_that_is_cut_off_is_whole_in_a_plain_tooltip(qtbot, monkeypatch, width):
    form = Form(Choice("a", "A", PATH), TextField("b", "B", PATH), TextField("token", "C", PATH))
    form.widgets["token"].setEchoMode(W.QLineEdit.Password)
    form.layout().addRow(line := label(PATH, clipped=True))
    form.layout().addRow(table := TextTable("T"))
    table.fill([["File"], [PATH]])
    qtbot.addWidget(form)
    form.setFixedWidth(width)
    form.show()
    for each in (form.widgets["a"], form.widgets["b"], line, table.viewport()):
        assert (PATH.replace("<b>", "&lt;b&gt;") in tooltip(each, monkeypatch)) == (width == 260)
    assert not tooltip(form.widgets["token"], monkeypatch)
    assert line.shown.startswith("/data") and line.shown.endswith("17.toml")
    assert ("…" in line.shown) == (width == 260) and line.text() == PATH


def test_a_missing_font_is_named_once(open_panel):
    if glyphs._drawable(UNDRAWABLE):
        pytest.skip("a font here has even that")
    user = open_panel()
    advice = user.window.strip.advice
    user.session.log("Größe: 5 µm")
    user.bot.wait(1)
    assert not advice.isVisible()
    user.session.log(UNDRAWABLE)
    user.until(lambda: advice.isVisible() and "fonts-wqy-microhei" in advice.text(), 5)
    user.click("Dismiss")
    user.session.log(2 * UNDRAWABLE)
    user.bot.wait(1)
    assert not advice.isVisible()
