import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from hapticd.base import library
from hapticd.scene.texture import Texture
from hapticd.scene.vibration import Node, VibrationModel
from hapticd.scene.waves import Grating, Spectrum
from hapticd.textures.portrait import Portrait
from hapticd_gui.textures.listing import DRAFT
from hapticd_gui.textures.reliefs import ReliefImage, Scale
from tests.gui.sampler import cells, drop


@pytest.fixture(autouse=True)
def short_strokes(monkeypatch):
    monkeypatch.setattr("hapticd.textures.portrait.SECONDS", 3.0)


def grating(wavelength):
    return Texture(pattern=Grating(wavelength=wavelength, amplitude=2e-5))


def pick(user, *names):
    listing = user.window.textures.listing
    user.until(lambda: set(names) <= listing.rows.keys())
    for index, name in enumerate(names):
        listing.scrollToItem(listing.rows[name])
        where = listing.visualItemRect(listing.rows[name]).center()
        held = Qt.ControlModifier if index else Qt.NoModifier
        user.bot.mouseClick(listing.viewport(), Qt.LeftButton, held, where)


def drawn(user, name):
    """The frequency and the level of the highest band of its normal force."""
    gallery = user.window.textures.gallery
    user.until(lambda: name in gallery.spectra["normal"].series and not gallery.busy.text())
    hertz, levels = gallery.spectra["normal"].series[name]
    return hertz[levels.argmax()], levels.max()


def felt(user):
    return user.server.hub.device.scene.objects[0].texture


def test_the_library_is_listed_shown_and_compared_with_no_service(open_panel):
    grating(0.0006).save(library.place("texture", "fine"))
    library.place("texture", "broken").write_text("format = 1\nfriction_men = 1")
    user = open_panel()
    tab = user.tab("Textures")
    pick(user, "broken", "fine", "acetate")
    marks = [tab.listing.rows[name].text(1) for name in ("broken", "fine", "acetate")]
    assert marks == ["unreadable", "", "simulated"]
    assert drawn(user, "fine")[0] == pytest.approx(60 / 0.6)
    assert "Did you mean `friction_mean`" in tab.gallery.trouble.text()
    assert list(cells(tab.gallery.felt)) == ["acetate (simulated)", "fine"]
    assert tab.gallery.spectra["normal"].simulated
    pick(user, "fine")
    user.type("Speed", 6)
    assert drawn(user, "fine")[0] == pytest.approx(6 / 0.6)
    assert tab.gallery.reliefs.shown[0][1].caption == "14.1 µm rms"
    assert not (tab.gallery.trouble.text() or tab.feeler.button.isEnabled() or user.errors)


def test_textures_are_drawn_to_one_scale_whether_alone_or_together():
    def greys(portrait, scale):
        image = ReliefImage.of(portrait, scale).image.convertToFormat(QImage.Format_Grayscale8)
        return np.array(image.constBits(), float).reshape(image.height(), -1)

    def portrait(texture):
        return Portrait("", texture, *[None] * 7)

    papers = [portrait(Texture.load(f"sandpaper-p{grit}")) for grit in (50, 80, 120, 220)]
    (scale,) = {Scale.of(papers), *(Scale.of([each]) for each in papers)}
    pictures = [greys(each, scale) - 128 for each in papers]
    for paper, picture in zip(papers, pictures, strict=True):
        rms = picture.std() / 127 * scale.height
        assert rms == pytest.approx(paper.texture.relief_std(), rel=0.15)
    crossings = [np.count_nonzero(np.diff(each > 0)) for each in pictures]
    assert crossings == sorted(crossings)
    ridges = greys(portrait(grating(0.001)), scale)[0] > 128
    assert np.count_nonzero(np.diff(ridges)) / 2 == pytest.approx(scale.width / 0.001, abs=0.5)
    assert "too fine" in ReliefImage.of(portrait(grating(2e-5)), scale).caption
    assert Scale.of([portrait(grating(2e-5))]).width == pytest.approx(scale.width / 100)


def test_a_pattern_is_previewed_and_neither_lost_nor_written_over_unasked(open_panel):
    user, path = open_panel(), library.place("texture", "mine")
    grating(0.001).save(path)
    tab = user.tab("Textures")
    user.click("New dots")
    user.type("Diameter", 2.5)
    assert tab.problem.text() == "Dots: `spacing` must be 1.5 to 12 times `diameter`."
    assert not tab._keep.isEnabled()
    user.click("New grating")
    _, before = drawn(user, "grating 2 mm")
    user.type("Amplitude", 5)
    assert drawn(user, "grating 2 mm")[1] == pytest.approx(before - 20, abs=0.1)
    pick(user, "mine")
    user.window.close()
    assert "grating 2 mm has not been saved" in user.question()
    user.click("Cancel")
    user.click("New dots")
    user.click("Save…")
    user.choose_file(path)
    assert "already exists" in user.question() and Texture.load(path) == grating(0.001)
    user.click("Replace")
    user.until(lambda: tab.draft.name == "dots 3 mm" if tab.draft else tab.problem.text())
    assert Texture.load(path).pattern == Grating(wavelength=0.002, amplitude=5e-6)


def test_a_blend_is_felt_live_and_saved_as_a_scale(user):
    for name, wavelength in {"a": 0.001, "b": 0.016, "scale-2": 0.5}.items():
        grating(wavelength).save(library.place("texture", name))
    tab = user.tab("Textures")
    pick(user, "dots", "grating")
    user.click("Blend the two")
    assert "none lies between" in user.errors.pop()
    pick(user, "a", "b")
    user.click("Blend the two")
    user.click("Feel it")
    user.state("running")
    assert felt(user).pattern.wavelength == pytest.approx(0.004) and tab.isVisible()
    tab.blender.slider.setValue(75)
    user.until(lambda: felt(user).pattern.wavelength == pytest.approx(0.008))
    user.window.simulation.tuning.settings.load({"base_height": -0.1, "surface_stiffness": 9000})
    user.until(lambda: tab.feeler.verdict.isVisible() and tab.feeler.verdict.tone == "danger")
    assert "is refused" in user.errors.pop()
    user.click("End")
    user.state("idle")
    pick(user, "a")
    assert user.window.simulation.given is tab.draft.texture  # browsing now leaves it alone

    user.type("Steps in a scale", 3)
    user.click("Save a scale…")
    user.choose_file(library.place("texture", "scale"))
    assert "scale-2.toml already" in user.question() and "scale-1" not in library.entries("texture")
    user.click("Replace")
    user.until(lambda: "scale-3" in tab.listing.rows)
    lengths = [Texture.load(f"scale-{n}").pattern.wavelength for n in (1, 2, 3)]
    assert lengths == pytest.approx([0.001, 0.004, 0.016])
    assert tab.listing.rows[DRAFT].text(1) == "saved" and not user.errors


def test_waves_and_vibrations_are_tuned_live_and_survive_other_tuning(user):
    corners = (0.0, 0.0), (0.2, 0.0), (0.0, 2.0)
    nodes = [Node(speed=v, force=f, variance=0.01, ar_lsf=(0.5, 1.0)) for v, f in corners]
    model = VibrationModel(rate=1000, max_speed=0.2, max_force=2, triangles=[(0, 1, 2)], node=nodes)
    spectrum = Spectrum(frequency_x=[1e5], frequency_y=[0.0], amplitude=[2e-5])
    texture = grating(0.00212345).replace(spectrum=spectrum, vibrations=[model, model])
    user.session.feel.emit(texture, "everything")
    user.until(lambda: user.window.strip.faded.tone == "warning")  # 10 µm is too fine for 1 kHz
    assert user.window.strip.faded.value == f"{user.session.status.run.faded:,}"
    edits = {"Friction, mean": 0.2, "Amplitude": 30, "Direction": 45, "Vibrating mass 2": 80}
    for field, value in {**edits, "Shape": "square"}.items():
        user.type(field, value)
    user.until(lambda: user.errors)
    assert "is refused" in user.errors.pop()  # too steep, until the slope is turned off
    user.type("Ridge", 5)
    assert "wider than the ridge" in user.errors.pop()
    user.click("The slope pushes sideways")
    expected = texture.replace(
        friction_mean=0.2,
        direction_deg=45.0,
        pattern=Grating(wavelength=0.00212345, amplitude=3e-5, shape="square", slope=False),
        vibrations=[model, model.replace(mass=0.08)],
    )
    user.until(lambda: felt(user) == expected)
    assert not user.errors


def test_a_refused_file_is_read_again_with_the_options_that_it_asks_for(open_panel, tmp_path):
    user, x = open_panel(), np.arange(4000) * 0.005
    tab, z = user.tab("Textures"), 4 * np.sin(2 * np.pi * x / 0.06)
    np.savetxt(tmp_path / "wave.csv", np.c_[z, x], delimiter=",", header="a,b", comments="")
    drop(tab, tmp_path / "wave.csv")
    for words, field, value in (
        ("under Columns", "Columns", "x=b, z=a"),
        ("under Units", "Units", "b=mm, a=um"),
    ):
        user.until(lambda words=words: words in tab.problem.text())
        user.type(field, value)
        user.click("Read again")
    user.until(lambda: "spectral option keeps it" in tab.gallery.warnings.text())
    user.type("Cutoff", 80)
    user.click("Spectral")
    user.click("Read again")
    user.until(lambda: "Cutoff is 80 mm" in tab.problem.text())
    assert "metres" not in tab.problem.text() and tab.unsaved()
    user.type("Cutoff", 0.8)
    user.click("Read again")
    user.until(lambda: "cutoff 0.8 mm" in tab.gallery.notes.text())
    notes = tab.gallery.notes.text()
    ra, rq = (float(notes.split(f"{name} ")[1].split()[0]) for name in ("Ra", "Rq"))
    assert (ra, rq) == pytest.approx((np.abs(z).mean(), z.std()), rel=0.01)
    assert "in mm" in notes
    measured = tab.gallery.spectra["normal"].series["wave, measured"][1].max()
    assert drawn(user, "wave") == pytest.approx((1000, measured), abs=2)


def test_a_height_map_takes_its_scales_from_the_fields(open_panel, tmp_path):
    user = open_panel()
    np.save(tmp_path / "map.npy", np.random.default_rng(0).standard_normal((40, 60)))
    tab = user.tab("Textures")
    user.click("Import…")
    user.choose_file(tmp_path / "map.npy")
    user.until(lambda: "Give Pitch, the distance between" in tab.problem.text())
    for field, value in {"Pitch": 10, "Pitch in y": 20, "Height scale": 3}.items():
        user.type(field, value)
    user.click("Read again")
    user.until(lambda: tab.draft)
    raw = tab.draft.texture.raw()
    assert (np.ptp(raw["x"]), np.ptp(raw["y"])) == pytest.approx((590e-6, 780e-6))
    assert tab.draft.texture.height_std == pytest.approx(3e-6, rel=0.05)
