import numpy as np
import pytest

from hapticd.jobs.sampling.statistics import figures
from hapticd.jobs.traces import traces_of
from hapticd.scene import library
from hapticd.scene.measurement import Conditions
from hapticd.scene.texture import Texture
from hapticd_gui.sampling.texture import _conditions
from hapticd_gui.sampling.wording import in_millimetres
from tests.gui.sampler import cells, drop, pretend_real


def brief(user, strokes=2):
    for field, value in {"Strokes": strokes, "Sample rate": 1000, "Velocity": 100}.items():
        user.type(field, value)


def test_sample_compare_save_and_feel(user):
    tab, felt = user.tab("Sampling"), []
    user.session.feel.connect(lambda *given: felt.append(given))
    assert _conditions(tab.values()) == Conditions()
    user.until(lambda: tab.specimen.widgets["specimen"].count() > 1)
    user.type("Specimen", "sandpaper-p80")
    brief(user, strokes=6)
    user.click("Virtual time")
    user.click("Start sampling")
    user.until(lambda: tab.result)
    record = tab.result.sample.measurement
    assert (record.source, record.conditions.speed) == ("sandpaper-p80", 0.1)
    shown = cells(tab.findings.figures)["Friction, mean"][0]
    assert float(shown) == pytest.approx(record.measured.friction_mean, abs=1e-3)
    spread = tab.plots.spread["friction"]
    for x, density in spread.series.values():  # the histogram, and the Gaussian
        assert np.sum(x * density) * (x[1] - x[0]) == pytest.approx(float(shown), rel=0.02)
    assert spread.simulated and len(spread.series) == 2

    user.type("Velocity", 30)  # the comparison keeps to the sample's own conditions
    user.click("Real beside virtual")
    user.until(tab.findings.closure.isVisible)
    rendered = cells(tab.findings.closure)["Friction, mean"][1]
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
    user.until(lambda: "to 19.995 mm. Give From and To" in tab.findings.trouble.text())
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


def test_saved_strokes_give_the_figures_that_were_measured():
    texture = Texture.load("sandpaper-p50")
    traces, step = traces_of(texture)
    measured = texture.measurement.measured.present()
    assert figures(traces).present() == pytest.approx(measured, rel=2e-3)
    assert step == pytest.approx(30e-6, rel=1e-3)


def test_metres_are_said_in_millimetres():
    said = in_millimetres("(0.1, -2e-05) to (1, 0) m, 0.07 m/s, 5 N s/m, 3 million, 0.5 mm")
    assert said == "(100, -0.02) to (1000, 0) mm, 70 mm/s, 5 N s/m, 3 million, 0.5 mm"
