import csv
import shutil
from pathlib import Path
from statistics import NormalDist

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QDesktopServices, QKeyEvent, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QLineEdit

import hapticd
from hapticd.experiments import Protocol, pilot
from hapticd.experiments.logs import LOG
from hapticd.experiments.records import Note
from hapticd.experiments.room import Cue, Room
from hapticd_gui.experiment.editor import faulty_line
from hapticd_gui.experiment.screen import Screen
from tests.gui.sampler import drop
from tests.gui.study import HEAD, REAL, STAIRS, Lab, cells


def seen(screen):
    parts = [*screen.findChildren(QLabel), *screen.findChildren(QAbstractButton)]
    return screen.windowTitle(), *(each.text() for each in parts if each.isVisibleTo(screen))


def test_a_whole_run_with_keys_at_either_window(user, tmp_path):
    lab, shown = Lab(user, tmp_path), set()
    lab.sitting.told.connect(lambda _: shown.update(seen(lab.screen)))
    assert "About 3 trials" in lab.tab.study.summary.text()
    assert "must be hidden" in lab.conductor.caution.text()
    lab.begin("=P <b>1")
    assert lab.screen.isFullScreen()
    assert not user.window.simulation.isEnabled() and not user.window.system.isEnabled()
    user.menu("Default configuration")
    assert "Pause the run" in user.errors.pop()

    lab.phase("answer")
    lab.write("1", held=True)
    for kind in (QEvent.KeyRelease, QEvent.KeyPress):  # as X11 repeats it
        QApplication.sendEvent(QApplication.focusWindow(), QKeyEvent(kind, Qt.Key_2, Qt.NoModifier))
    lab.write("y")
    assert lab.sitting.room.answered is None
    lab.answer(lambda: lab.key(Qt.Key_Right))

    lab.phase("answer")
    lab.key(Qt.Key_F9)
    user.until(lab.conductor.note.hasFocus)
    lab.write("1 sneeze")
    assert lab.sitting.room.answered is None and "to your note" in lab.conductor.state.text()
    lab.answer(lambda: lab.write("1", Qt.KeypadModifier))
    lab.write("\r")

    lab.phase("break")
    lab.conductor.pause.setFocus()  # Space is the participant's all the same
    user.until(lab.screen.go.isEnabled)
    lab.write(" \r", held=True)
    assert not lab.sitting.room.proceeding.is_set()
    lab.key(Qt.Key_Space)
    lab.answer(lambda: lab.key(Qt.Key_F7))
    lab.answer(lambda: QTest.mouseClick(lab.screen.choices[1], Qt.LeftButton))

    assert lab.ended() == "=P <b>1 has finished." and user.window.simulation.isEnabled()
    attempts = lab.logged.attempts
    assert [each.answer for each in attempts] == ["second", "first", None, "second"]
    assert [each.text for each in lab.logged.entries if isinstance(each, Note)] == ["1 sneeze"]
    listed = [each for each in cells(lab.desk.trials) if each[0] != "Note"]
    assert [each[0] for each in listed] == ["1", "2", "3", "3"] and "asked" in listed[2][-1]
    (track,) = lab.desk.tracks.widget(0).series.values()
    assert list(track[1]) == [each.trial.level for each in lab.logged.results]
    assert shown - {""} == {
        *(
            "Participant",
            "Stroke <i>each</i>.",
            "Go on",
            "Press Space or Enter when you are ready.",
        ),
        *(
            "Lift the probe\n\nAfterwards: Which was rougher?",
            "The first\n\nAfterwards: Which was rougher?",
            "The second\n\nAfterwards: Which was rougher?",
            "Which was rougher?",
        ),
        *("1   First", "2   Second", "Take a break, for as long as you like."),
        "That was the last. Thank you.",
    }
    user.until(lambda: "Finished (simulated)" in cells(lab.tab.study.people)[0])
    assert not (lab.conductor.start.isEnabled() or lab.conductor.resume.isEnabled())
    assert "has finished" in lab.conductor.hint.text() and lab.conductor.hint.isVisible()

    user.click("Analyse")
    user.until(lab.tab.results.findings.isVisible)
    assert cells(lab.tab.results.findings.table)[0][:2] == ["=P <b>1", "3"]
    for name, path in (("CSV", tmp_path / "all.csv"), ("BIDS", tmp_path / "set")):
        user.click(f"Export {name}…")
        user.choose_file(path)
        user.until(lambda path=path: f"Wrote {path}" in lab.tab.results.notice.text())
    assert len((tmp_path / "all.csv").read_text().splitlines()) == 1 + len(attempts)
    assert (tmp_path / "set" / "participants.tsv").exists() and not user.errors
    user.type("Code", "P02")
    user.type("Protocol", "friction-jnd")
    user.until(lambda: lab.tab.study.clashes and lab.tab.study.renderable)
    assert "another protocol" in lab.tab.study.trouble.text()
    assert not lab.conductor.start.isEnabled()


def test_a_pilot_needs_no_service_and_keeps_out_of_the_study(open_panel, tmp_path, monkeypatch):
    user, opened = open_panel(), []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    tab = user.tab("Experiment")
    (tmp_path / "p.toml").write_text(HEAD.format(gap=1) + REAL.replace("= 1", "= 3"))
    tab.open(tmp_path / "p.toml")
    user.type("Simulated observers", 1)
    user.click("Pilot")
    user.click("Open the report")
    user.until(lambda: opened)
    assert "sim001" in Path(opened[0].toLocalFile()).read_text(encoding="utf-8")
    assert "Simulated data: 1 of 1" in tab.results.about.text()
    assert not tab.study.folder.path.exists()


def test_a_copied_participant_is_named_and_stops_an_export(open_panel, tmp_path):
    (tmp_path / "p.toml").write_text(HEAD.format(gap=1) + STAIRS)
    pilot(tmp_path / "p.toml", study := tmp_path / "study", observers=1)
    shutil.copytree(study / "sub-sim001", copy := study / "sub-sim001 - Copy")
    user, table = open_panel(), tmp_path / "all.csv"
    (tab := user.tab("Experiment")).open(study)
    user.until(lambda: "Copy shares its code" in tab.study.trouble.text())
    user.click("Export CSV…")
    user.choose_file(table)
    user.until(lambda: "Copy shares its code" in tab.results.notice.text())
    assert not table.exists()
    shutil.rmtree(copy)
    tab.place.widgets["share"].click()
    user.click("Export CSV…")
    user.choose_file(table)
    user.until(table.exists)
    assert table.stat().st_mode == (tmp_path / "p.toml").stat().st_mode

    log = study / "sub-sim001" / LOG
    log.write_bytes(log.read_bytes().replace(b"stairs", b"stairz", 1))
    tab.open(study)
    user.click("Repair the logs")
    user.until(
        lambda: "was repaired" in tab.study.repaired.text() and not tab.study.repair.isVisible()
    )
    assert b"stairz" not in log.read_bytes() and len(cells(tab.study.people)) == 1


def test_a_table_of_one_s_own_is_fitted_with_the_command_s_choices(open_panel, tmp_path):
    lines, truth = ["who,gap,n_correct,n_total"], {"a": 3.0, "b": 4.0}
    for who, middle in truth.items():
        shares = {gap: 0.5 + 0.5 * NormalDist(middle, 1).cdf(gap) for gap in range(1, 7)}
        lines += [f"{who},{gap},{round(200 * share)},200" for gap, share in shares.items()]
    (tmp_path / "mine.csv").write_text("\n".join(lines))
    user = open_panel()
    drop(tab := user.tab("Experiment"), tmp_path / "mine.csv")
    user.until(lambda: "Give the Guess rate" in tab.fitting.notice.text())
    fields = {"Guess rate": 0.5, "Lapse rate": 0, "Columns": "level=gap", "A curve for each": "who"}
    for field, value in fields.items():
        user.type(field, value)
    user.click("Fit again")
    user.click("Save the fit…")
    user.choose_file(tmp_path / "fit.csv")
    user.until((tmp_path / "fit.csv").exists)
    with (tmp_path / "fit.csv").open() as stream:
        rows = [each for each in csv.DictReader(stream) if each["measure"] == "threshold"]
    assert {each["who"]: float(each["value"]) for each in rows} == pytest.approx(truth, abs=0.05)
    shown = {row[0]: float(row[1].split()[0]) for row in cells(tab.fitting.findings.table)}
    assert shown == pytest.approx(truth, abs=0.05)


def test_real_samples_wait_for_the_operator_and_numbers_can_be_corrected(user, tmp_path):
    lab = Lab(user, tmp_path, REAL, gap=0.6)
    swap, prompts = lab.desk.swap, []

    def confirm(event):
        if swap.confirm.isEnabled() and len(lab.logged.attempts) > 0:
            prompts.append(swap.text.text())
            lab.key(Qt.Key_F8)

    lab.sitting.told.connect(confirm)
    lab.begin()
    user.until(lambda: swap.left.text() == "Late" and lab.sitting.room.cue.phase == "lift")
    user.bot.wait(200)
    lab.write(" \r")  # the participant cannot confirm
    assert not lab.sitting.room.confirmed.is_set()
    lab.key(Qt.Key_F8)
    for typed in ("7\r", "\r0\r\b19\b2,5\r", "1/4\r\b\b\b40\r"):
        lab.answer(lambda typed=typed: lab.write(typed))
        if typed.endswith("5\r"):
            user.until(lambda: lab.screen.cue.phase == "break" and lab.screen.go.isEnabled())
            lab.write("\r")
    user.until(lambda: len(lab.logged.attempts) > 2)
    assert [each.answer for each in lab.logged.attempts[:3]] == [7, 12.5, 40]
    assert "swap took longer" in lab.logged.attempts[0].spoiled
    real = [each.trial.stimulus == "paper" for each in lab.logged.attempts[1:3]]
    assert [each == "Put in P80 <u>paper</u>" for each in prompts[:2]] == real


def test_whatever_pauses_a_run_is_named_and_it_resumes(user, serve, open_panel, tmp_path):
    lab = Lab(user, tmp_path)
    lab.begin()
    lab.answer(lambda: lab.write("1"))

    def fault():
        with hapticd.connect(port=user.server.port) as other:
            other.emergency_stop()

    causes = {
        "Esc": lambda: lab.key(Qt.Key_Escape),
        "operator paused": lambda: lab.key(Qt.Key_F6),
        "screen was closed": lab.screen.close,
        "stop": fault,
        "service": user.server.closing.set,
    }
    for cause, act in causes.items():
        lab.phase("answer")
        act()
        assert cause in lab.ended() and cause in lab.logged.attempts[-1].spoiled
        assert lab.screen.cue == Cue("wait", "Please wait.")
        if cause in ("Esc", "stop"):
            user.state("fault")
            assert not lab.conductor.resume.isEnabled() and "Reset" in lab.conductor.hint.text()
            user.click("Reset")
        if cause != "service":
            lab.begin(button="Resume")

    again = Lab(open_panel(serve().port), tmp_path, None)  # a new panel finds the study itself
    assert "Resumes at trial 2" in cells(again.tab.study.people)[0][-1]
    again.begin(button="Resume")
    again.answer(lambda: again.write("2"))
    again.user.window.close()
    assert "has not finished" in again.user.question() and again.sitting.on
    again.user.until(lambda: [each.trial.number for each in again.logged.results] == [1, 2])
    again.user.click("Quit anyway")
    again.user.until(lambda: not (again.screen.isVisible() or again.sitting._log))


def test_what_cannot_be_run_is_refused_before_anyone_is_enrolled(user, tmp_path):
    lab = Lab(user, tmp_path, "hard = { stiffness = 9e4 }\n" + STAIRS.replace('"plain"', '"hard"')
              .replace("texture.friction_mean", "damping"))  # fmt: skip
    user.type("Code", "P01")
    assert "cannot render" in lab.tab.study.verdict.text()
    assert not (lab.conductor.start.isEnabled() or lab.folder.exists())
    lab.protocol.write_text(HEAD.format(gap='"long"') + STAIRS)
    lab.tab.open(lab.protocol)
    user.until(lambda: user.errors)
    assert "short.toml" in user.errors[0] and "gap" in user.errors[0]
    user.type("Protocol", "friction-jnd")
    user.until(lab.conductor.start.isEnabled)
    assert [each[0] for each in cells(lab.tab.study.design)] == ["from above", "from below"]


@pytest.mark.parametrize(
    ("choices", "answers"),
    [
        (("yes", "no"), {Qt.Key_Y: "yes", Qt.Key_N: "no", Qt.Key_3: None, Qt.Key_S: None}),
        (("left", "right", "same"), {Qt.Key_Left: "left", Qt.Key_2: "right", Qt.Key_S: "same"}),
    ],
)
def test_only_the_keys_of_what_is_offered_answer(qtbot, choices, answers):
    room = Room()
    qtbot.addWidget(screen := Screen(room.answer, room.proceed))
    room.listeners.append(screen.show_cue)
    for key, answer in answers.items():
        room.tell(Cue("answer", "?", choices))
        screen.press(QKeyEvent(QEvent.KeyPress, key, Qt.NoModifier))
        assert (room.answered and room.answered[0]) == answer


PACED = """[[condition]]
name = "feel"
method = "rating"
stimuli = ["plain"]
adjectives = ["rough", "hard"]
slider = true
repeats = 1
pace = { speed = 0.05, force = 1 }
"""


def test_a_paced_stimulus_is_rated_on_sliders_in_two_sessions_of_a_group(user, tmp_path):
    keys = 'sessions = 2\ngroups = ["x", "y"]\nfields = { age = "number" }\n'
    lab, gauges = Lab(user, tmp_path, PACED, keys=keys), []
    lab.sitting.told.connect(lambda _: gauges.append(lab.screen.pace.gauge))
    user.type("Code", "P01")
    assert "group" in lab.conductor.hint.text() and not lab.conductor.start.isEnabled()
    lab.conductor.about.findChild(QComboBox).setCurrentText("y")
    lab.conductor.about.findChild(QLineEdit).setText("31")
    slider = lab.screen.slider
    for button in ("Start", "Resume"):
        lab.begin(button=button)
        lab.phase("answer")
        lab.key(Qt.Key_Return)
        assert lab.sitting.room.answered is None
        lab.answer(lambda: [lab.key(key) for key in (Qt.Key_Left, Qt.Key_Right, Qt.Key_Return)])
        lab.phase("answer")
        QTest.mouseClick(
            slider, Qt.LeftButton, pos=QPoint(slider.width() - 2, slider.height() // 2)
        )
        lab.answer(lab.screen.give.click)
        assert "has finished session" in lab.ended()
    assert [(e.trial.session, e.answer) for e in lab.logged.results] == [
        (e, (5.5, 10)) for e in "12"
    ]
    assert (lab.logged.header.group, lab.logged.header.fields) == ("y", {"age": 31})
    assert any(each and len(each.meters) == 2 for each in gauges)


def test_the_editor_checks_as_one_types_and_its_protocol_is_saved_and_used(user, tmp_path):
    tab = user.tab("Experiment")
    user.click("Edit the protocol")
    editor = tab.editor
    user.until(lambda: editor.verdict.tone == "good")
    editor.text.moveCursor(QTextCursor.End)
    QTest.keyClicks(editor.text, "up_wieght = 2")
    user.until(lambda: editor.verdict.tone == "danger")
    assert "Did you mean `up_weight`" in editor.verdict.text() and not editor.save.isEnabled()
    editor.text.moveCursor(QTextCursor.Start)
    user.click("Go to the fault")
    assert editor.text.textCursor().block().text() == "up_wieght = 2"
    editor.text.moveCursor(QTextCursor.End)
    for _ in "ieght = 2":
        QTest.keyClick(editor.text, Qt.Key_Backspace)
    QTest.keyClicks(editor.text, "eight = 2")
    assert tab.unsaved()
    user.click("Save and use…")
    user.choose_file(tmp_path / "mine.toml")
    user.until(lambda: tab.study.plan)
    assert tab.study.plan.protocol.conditions[-1].up_weight == 2 and not tab.unsaved()
    assert "# Two interleaved" in (tmp_path / "mine.toml").read_text()

    user.type("Protocol", "adjectives")
    tab.pages.setCurrentWidget(editor)
    user.until(lambda: editor.where.text().startswith("adjectives.toml"))
    QTest.keyClicks(editor.text, "# ")
    user.type("Protocol", "dissimilarity")
    tab.pages.setCurrentWidget(editor)
    user.click("Edit the protocol")
    assert "not been saved" in user.question() and editor.text.toPlainText().startswith("# ")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("start =", "strat ="),
        ("min = 0.1", "min = a"),
        ("mean = 0.3", "mean = -3"),
        ("gap", "gaps"),
    ],
)
def test_a_fault_is_traced_to_its_line(right, wrong):
    before, _, after = (HEAD.format(gap=1) + STAIRS + STAIRS.replace("stairs", "more")).rpartition(
        right
    )
    with pytest.raises(hapticd.InputError) as error:
        Protocol.parse(text := before + wrong + after, Path())
    assert faulty_line(text, str(error.value)) == before.count("\n")
