import csv
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner

from hapticd.base import library
from hapticd.cli import main
from hapticd.scene.measurement import Conditions
from hapticd.scene.texture import Texture
from hapticd.textures.in_hand import why_not_in_hand
from hapticd.textures.sampling.statistics import figures
from hapticd.textures.sampling.strokes import simulate_strokes
from hapticd.textures.traces import traces_of
from hapticd_gui.sampling.specimens import conditions
from tests.gui.sampler import cells, drop, pretend_real


def brief(user, strokes=2, model="anchored"):
    fields = {"Strokes": strokes, "Sample rate": 1000, "Speed": 100, "Model": model}
    for field, value in fields.items():
        user.type(field, value)


def test_other_speeds_and_loads_are_paired_and_auto_shows_its_own(user, tmp_path):
    tab = user.tab("Sampling")
    model, stroke = tab.forms["texture_record"].widgets["model"], tab.forms["texture_stroke"]
    user.until(lambda: model.currentText() == "Auto (equalised)")
    assert stroke.widgets["also_loads"].placeholderText() == "Auto (1, 1, 0.6)"
    tab.forms["texture_record"].fill({"model": "Auto"})
    assert tab.values()["model"] == "Auto" and model.count() == 3
    user.type("Also at (mm/s)", "30, 90")
    assert conditions(tab.values(), user.session.profile).also == ((0.03, 1), (0.09, 1))
    user.type("With loads (N)", "0.8")
    user.until(lambda: "a load for each" in tab.problem.text())
    user.type("With loads (N)", "1,5")  # 1.5 N in any other field, and never 1 N and then 5 N
    user.until(lambda: "decimals with a point" in tab.problem.text())
    user.window.save_configuration(path := tmp_path / "lab.toml")
    assert "was not saved" in user.errors.pop() and not path.exists()
    user.type("With loads (N)", "0.8 1.2")
    assert conditions(tab.values(), user.session.profile).also == ((0.03, 0.8), (0.09, 1.2))
    output = user.tab("Identification").forms["shaking"].widgets["output"]
    assert output.currentText() == "Auto (its cell)"


def test_sample_compare_save_and_feel(user):
    tab, felt = user.tab("Sampling"), []
    user.session.feel.connect(lambda *given: felt.append(given))
    assert conditions(tab.values(), user.session.profile) == Conditions(both_ways=True)
    user.until(lambda: tab.specimen.widgets["specimen"].count() > 1)
    user.until(lambda: tab.forms["texture_stroke"].widgets["load"].text() == "Auto (1 N)")
    user.type("Specimen", "sandpaper-p80")
    brief(user, strokes=6)
    user.type("Tilt, x", 2)
    user.click("Virtual time")
    user.click("Start sampling")
    user.until(lambda: tab.result)
    record = tab.result.sample.measurement
    assert (record.source, record.conditions.speed) == ("sandpaper-p80", 0.1)
    assert record.tilt_deg[0] == pytest.approx(2, abs=0.1) and "tilt" in tab.findings.notes.text()
    shown = cells(tab.findings.figures)["Friction, mean"][0]
    assert float(shown) == pytest.approx(record.measured.friction_mean, abs=1e-3)
    assert (
        tab.findings.figures.isVisible() and not tab.findings.widget.verticalScrollBar().maximum()
    )
    spread = tab.plots.spread["friction"]
    for x, density in spread.series.values():  # the histogram, and the Gaussian
        assert np.sum(x * density) * (x[1] - x[0]) == pytest.approx(float(shown), rel=0.02)
    assert spread.simulated and len(spread.series) == 2

    user.type("Speed", 30)  # the comparison keeps to the sample's own conditions
    tab.hand.form.fill({"seconds": 2})
    user.click("Real beside virtual")
    user.until(tab.hand.closure.isVisible)
    assert [each.seconds for each in tab.hand._felt.values()] == [2, 2]
    rendered = cells(tab.hand.closure)["Friction, mean"][1]
    assert float(rendered.split()[0]) == pytest.approx(float(shown), rel=0.1)
    real, virtual = tab.plots.real["height"], tab.plots.virtual["height"]
    assert len(virtual.series["Rendered"][0]) == pytest.approx(
        len(real.series["Specimen"][0]), abs=2
    )

    user.click("Start sampling")
    assert "sandpaper-p80 has not been saved" in user.question()
    user.click("Cancel")
    user.click("Save…")
    user.choose_file(library.home() / "textures" / "mine.toml")
    user.until(lambda: "mine" in user.session.library.textures)
    assert tab.unsaved() is None
    assert Texture.load("mine") == tab.result.sample and Texture.load("mine").raw()
    user.click("Feel it")
    assert felt == [(tab.result.sample, "sandpaper-p80")]


def compared(user, path):
    tab = user.tab("Sampling")
    drop(tab, path)
    user.until(lambda: tab.result and tab.result.name == path.stem)
    assert not (tab.hand.isVisible() or tab.hand.verdict.text())
    user.click("Real beside virtual")
    user.until(tab.hand.verdict.text)
    return tab.hand.verdict


def test_only_a_hand_makes_the_verdict_green(user, tmp_path):
    tab, texture = user.tab("Sampling"), Texture.load("sandpaper-p50").with_raw({})
    record = texture.measurement.replace(conditions=Conditions(strokes=6, load=1, both_ways=True))
    (texture := texture.replace(measurement=record)).save(tmp_path / "whole.toml")
    user.click("Virtual time")
    user.type("Strokes", 2)
    user.type("Sample rate", 1000)
    verdict = compared(user, tmp_path / "whole.toml")
    assert verdict.tone == "good" and "to 128 Hz" in verdict.text() and tab.hand.isVisible()
    assert list(tab.hand.spectra.series) == ["Specimen", "Rendered"] and tab.hand.spectra.simulated
    table = cells(tab.hand.table)
    assert (table["128 to 256 Hz"][-1], table["Drag"][-1]) == ("not carried", "")

    quiet = texture.feel.replace(levels=[max(each - 10, -120) for each in texture.feel.levels])
    texture.replace(feel=quiet).save(tmp_path / "quiet.toml")
    verdict = compared(user, tmp_path / "quiet.toml")
    assert "deviations match" in tab.hand.closes.text()
    assert verdict.tone == "warning" and "differs from" in verdict.text()

    imported = texture.measurement.replace(method="force log", conditions=None)
    texture.replace(measurement=imported).save(tmp_path / "log.toml")
    verdict = compared(user, tmp_path / "log.toml")
    assert verdict.tone == "warning" and "no specimen to stroke" in verdict.text()
    real = user.session.profile.replace(simulated=False)
    assert "accelerometer" in why_not_in_hand(texture.measurement, real)
    assert not (tab.hand.spectra.series or user.errors)


def test_a_hand_strokes_a_height_map_and_is_compared_only_with_its_like(user, tmp_path):
    tab, x = user.tab("Sampling"), np.arange(800) * 1e-4
    np.save(tmp_path / "ridges.npy", np.tile(np.sin(2 * np.pi * x / 0.00125), (100, 1)))
    Texture(friction_mean=0.3).save(tmp_path / "plain.toml")
    drop(tab, tmp_path / "plain.toml")
    user.until(lambda: tab.result)
    user.click("Height map…")
    user.choose_file(tmp_path / "ridges.npy")
    tab.pages.setCurrentWidget(tab.hand)
    user.type("Stroking time", 1)
    user.click("A hand on the specimen")
    user.until(lambda: user.errors)
    assert "Give Map's pitch" in user.errors.pop()
    user.type("Map's pitch", 100)
    user.type("Map's height", 30)
    user.click("A hand on the specimen")
    user.until(lambda: tab.hand.spectra.series or user.errors)
    hertz, levels = tab.hand.spectra.series["Specimen"]
    ridges = 30e-6 * (2 * np.pi * 0.06 / 0.00125) ** 2 / 2**0.5  # m/s² rms, at 48 Hz
    assert hertz[2] == 32 and 1 < 10 ** (levels[2] / 20) / ridges < 2  # the drag shakes it too
    user.type("Hand's mass", 300)
    user.click("A hand on the texture")  # a heavier hand is not compared with that one
    user.until(lambda: list(tab.hand.spectra.series) == ["Rendered"])
    heavy = tab.hand.spectra.series["Rendered"][1]
    user.type("Hand's mass", 30)
    user.click("A hand on the specimen")
    user.until(lambda: list(tab.hand.spectra.series) == ["Specimen"])
    user.click("A hand on the texture")
    user.until(tab.hand.verdict.text)
    assert abs(tab.hand.spectra.series["Rendered"][1] - heavy).max() > 1
    assert tab.hand.verdict.tone == "warning" and "32 to 64 Hz" in tab.hand.verdict.text()
    user.type("Speed", 100)
    user.click("A hand on the texture")
    user.until(lambda: list(tab.hand.spectra.series) == ["Rendered"])
    assert not (tab.hand.verdict.text() or user.errors)


def test_a_sweep_asks_for_each_real_specimen_and_shares_its_folder_with_the_command(user, tmp_path):
    tab, client, folder = user.tab("Sampling"), pretend_real(user), tmp_path / "swept"
    client.sample = partial(
        lambda sample, name, **given: sample(name, **given | {"fast": True}), client.sample
    )
    folder.mkdir()
    brief(user)
    tab.pages.setCurrentWidget(tab.sweep)
    user.type("Specimens", "sandpaper-p80, acetate=P2000")
    user.type("Repeats", 1)
    user.click("Sweep…")
    user.choose_file(folder)
    assert "part of sandpaper-p80" in user.question() and not any(folder.iterdir())
    user.click("Go")
    user.until(lambda: user.session.job is None and (folder / "runs.csv").exists())
    assert "part of acetate" in user.question()
    user.click("Cancel")

    options = "--specimen sandpaper-p80 --specimen acetate --speed 0.1 --repeats 1 --strokes 2"
    arguments = ["sample", "sweep", "--out", str(folder), *options.split(), "--rate=1000"]
    result = CliRunner().invoke(main, [*arguments, "--fast", "--resume"])
    assert result.exit_code == 0 and "p80 at" not in result.stderr, result.stderr
    (folder / "grit.pdf").unlink()
    user.click("Sweep…")
    user.choose_file(folder)
    user.until(tab.sweep.table.isVisible)
    assert (folder / "grit.pdf").read_bytes().startswith(b"%PDF")
    shown = cells(tab.sweep.table)
    assert [each[0] for each in shown.values()] == ["P80", "P2000"]
    with (folder / "runs.csv").open() as stream:
        for run in csv.DictReader(stream):
            friction = float(shown[run["specimen"]][4].split()[0])
            assert friction == pytest.approx(float(run["friction_mean"]), abs=1e-3)
    user.type("Strokes", 3)
    user.click("Sweep…")
    user.choose_file(folder)
    user.until(lambda: "another strokes" in tab.sweep.notice.text())


def test_height_maps_are_swept_at_the_scale_that_is_typed(user, tmp_path):
    tab, folder, x = user.tab("Sampling"), tmp_path / "swept", np.arange(200) * 1e-4
    np.save(
        path := tmp_path / "ridges, n=2 p40.npy", np.tile(np.sin(2 * np.pi * x / 0.01), (40, 1))
    )
    folder.mkdir()
    brief(user)
    tab.pages.setCurrentWidget(tab.sweep)
    user.type("Repeats", 1)
    user.click("Add a height map…")
    user.choose_file(path)
    tab.sweep._plan(folder)
    user.until(lambda: "Give Maps' pitch" in tab.sweep.notice.text())
    user.type("Maps' pitch", 100)
    user.type("Maps' height", 100)
    tab.sweep.form.fill({"speeds": [0.05]})
    tab.sweep._plan(folder)
    user.until(lambda: tab.sweep.table.isVisible() or user.errors)
    (run,) = csv.DictReader((folder / "runs.csv").read_text().splitlines())
    assert float(run["height_std"]) == pytest.approx(1e-4 / 2**0.5, rel=0.15)
    assert {name: row[0] for name, row in cells(tab.sweep.table).items()} == {path.name: "P40"}
    tab.sweep.form.fill({"specimens": "sandpaper-p50, " * 20 + str(tmp_path / "a, b.npy")})
    tab.sweep._plan(folder)
    user.until(lambda: f'no file {tmp_path / "a"}. Put "quotes"' in tab.sweep.notice.text())


def test_no_service_is_missed_while_one_is_starting(open_panel):
    user = open_panel()
    tab = user.tab("Soil sampling")
    assert "needs a service" in tab.outline.text()
    user.session._drop("connecting", "")
    assert tab.outline.text() == "Waiting for the service."


def test_live_traces_follow_each_way_and_speed(user, monkeypatch):
    tab, watchers = user.tab("Sampling"), []
    brief(user, model="equalised")
    user.until(lambda: "2 × " in tab.outline.text() and "other speeds" in tab.outline.text())
    assert {-30, 30} < set(tab.workspace.series["Start"][0].round(6))
    monkeypatch.setattr(tab, "watch", watchers.append)
    plan = tab.plan(user.session.profile, tab.values(), lambda lines: None)
    tab._follow(plan, virtual=False)
    rows, plot = simulate_strokes(plan, "acetate").rows, tab.plots.real["friction"]
    for line, (speed, length) in enumerate([(100, 60), (100, 60), (20, 18), (20, 18)], 1):
        watchers[0](rows[rows["mark"] == line])
        distance, friction = plot.series["Live"]
        assert f" {speed} mm/s" in plot.title and distance[-1] == pytest.approx(length, rel=0.1)
        assert np.median(friction) == pytest.approx(0.25 + 0.07, abs=0.08)  # with drag


def test_strokes_that_do_not_fit_are_drawn_and_refused(user):
    tab = user.tab("Sampling")
    user.type("Start, x", 140)
    user.until(lambda: "(140, " in tab.problem.text())
    assert "outside the workspace" in tab.problem.text() and not tab.start.isEnabled()
    x, y = tab.workspace.series["Path"]
    assert (np.nanmax(x), np.nanmin(y), np.nanmax(y)) == pytest.approx((140, -9.5, 9.5))
    user.type("Start, x", -30)
    user.until(lambda: "Lengthen it" in tab.problem.text())
    user.type("Start, x", 50)
    user.until(lambda: tab.start.isEnabled() and "Probe" in tab.workspace.series)


def test_a_real_device_asks_first_shows_live_traces_and_can_be_cancelled(user):
    tab = user.tab("Sampling")
    pretend_real(user)
    user.type("Specimen", "acetate")
    brief(user, strokes=20)
    user.click("Start sampling")
    assert "will move by itself" in user.question() and user.session.job is None
    user.click("Go")
    live = tab.plots.real["friction"].series
    user.until(lambda: "Live" in live and live["Live"][0][-1] > 30)
    distance, friction = live["Live"]
    assert np.median(friction[distance > 15]) == pytest.approx(0.25 + 0.09, abs=0.08)  # with drag
    user.click("Cancel")
    user.until(tab.start.isEnabled)
    assert tab.result is None and not user.errors


def test_a_profile_is_read_again_with_units_and_a_stretch(open_panel, tmp_path):
    user, path = open_panel(), tmp_path / "wave.csv"
    tab, x = user.tab("Sampling"), np.arange(0, 20, 0.005)
    z = np.sin(2 * np.pi * x / 0.1) * np.where(x < 10, 4, 8)
    np.savetxt(path, np.column_stack([x, z]), delimiter=",", header="x,z", comments="")
    drop(tab, path)
    user.until(lambda: "under Units" in tab.findings.trouble.text())
    user.type("Units", "mm")
    user.click("Read again")
    user.until(lambda: "column=unit" in tab.findings.trouble.text())
    user.type("Units", "x=mm, z=um")
    user.click("Read again")
    user.until(lambda: tab.result)
    user.type("From", 11)
    user.type("To", 30)
    user.click("Read again")
    user.until(lambda: "to 20 mm. Give From and To" in tab.findings.trouble.text())
    user.type("To", 19)
    user.click("Read again")
    user.until(lambda: not tab.findings.trouble.text())
    assert tab.result.sample.height_std == pytest.approx(8e-6 / 2**0.5, rel=0.01)
    assert not tab.plots.real["height"].simulated and not tab.start.isEnabled()

    user.click("Import…")
    user.choose_file(library.locate("texture", "sandpaper-p50"))
    assert "wave has not been saved" in user.question()
    user.click("Discard")
    user.until(lambda: tab.result.name == "sandpaper-p50")
    assert tab.unsaved() is None and tab.plots.real["height"].simulated


@pytest.mark.parametrize("raw", [{"x": np.zeros(3)}, {"t": np.zeros((2, 2))}])
def test_a_bad_file_leaves_the_sample_as_it_was(open_panel, tmp_path, raw):
    user = open_panel()
    tab = user.tab("Sampling")
    Texture(friction_mean=0.3).save(tmp_path / "plain.toml")
    Texture.load("acetate").with_raw(raw).save(tmp_path / "bad.toml")
    drop(tab, tmp_path / "plain.toml")
    user.until(lambda: tab.result)
    for files, words in {
        ("bad.toml",): "does not hold its strokes",
        ("absent.csv",): "absent.csv",
        ("bad.toml", "plain.toml"): "Drop one",
    }.items():
        drop(tab, *(tmp_path / name for name in files))
        trouble = tab.findings.trouble
        user.until(lambda t=trouble, words=words: t.tone == "danger" and words in t.text())
    assert cells(tab.findings.figures)["Friction, mean"] == ["0.300"] and not user.errors


# A jointed arm's heights lie on no lattice, and are stored to 1 µm.
@pytest.mark.parametrize(
    ("name", "rounding"), [("sandpaper-p50-anchored", 0), ("sandpaper-p50", 2**-20)]
)
def test_saved_strokes_give_the_figures_that_were_measured(name, rounding):
    texture = Texture.load(name)
    traces, step = traces_of(texture)
    measured = texture.measurement.measured.present()
    assert figures(traces).present() == pytest.approx(measured, rel=2e-3)
    assert step == pytest.approx(30e-6, rel=1e-3, abs=rounding)
