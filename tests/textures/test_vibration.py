"""Penn Haptic Texture Toolkit models, against SciPy's response of the same coefficients."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import signal

import hapticd
from hapticd import InputError, Plane, Scene, Sphere, Texture
from hapticd.textures.hatt import read_hatt
from tests.textures import toolkit
from tests.textures.strokes import band_power, decibels, stroke, thirds

MADE = toolkit.filters()


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "model.xml").write_text(text, encoding)
        return read_hatt(tmp_path / "model.xml")

    return read


def expected(ar, ma, variance, gain, rate, edges):
    frequency, response = signal.freqz(ma * (gain if len(ma) > 1 else 1), ar, 50_000, fs=rate)
    return np.histogram(frequency, edges, weights=variance * np.abs(response) ** 2 / 50_000)[0]


@pytest.mark.parametrize("rate", [1000, 2500, 8000])
@pytest.mark.parametrize(("own", "poles", "zeros"), [(1000, 7, 4), (1000, 12, 9), (10_000, 6, 0)])
def test_a_model_keeps_its_own_rate_whatever_the_loop(read, own, poles, zeros, rate):
    made = toolkit.filters(poles, zeros)
    felt = stroke(read(toolkit.xml(made, own)), seconds=30, rate=rate)
    edges = thirds(40, 0.42 * min(own, rate))
    rendered = band_power((felt["fz"] - 1) / 0.05, rate, edges)
    assert decibels(rendered, expected(*made[4], own, edges)) < 1
    assert felt["fx"] == pytest.approx(-0.35)
    if rate > own:
        below, images = band_power(felt["fz"] - 1, rate, [1, 0.55 * own, rate / 2])
        assert images < 1e-4 * below


def test_between_nodes_the_line_spectral_frequencies_are_blended(read):
    ar, ma = (np.mean([toolkit.lsf(MADE[n][part]) for n in (3, 4)], axis=0) for part in (0, 1))
    variance, gain = np.mean([MADE[3][2:], MADE[4][2:]], axis=0)

    def polynomial(lines):
        even, odd = (np.poly(np.exp(1j * np.r_[w, -w])).real for w in (lines[::2], lines[1::2]))
        ends = ([1], [1, 0, -1]) if len(lines) % 2 else ([1, 1], [1, -1])
        return (np.convolve(even, ends[0]) + np.convolve(odd, ends[1]))[:-1] / 2

    texture, edges = read(toolkit.xml(MADE)), thirds(40, 420)
    wanted = expected(polynomial(ar), polynomial(ma), variance, gain, 1000, edges)
    felt = stroke(texture, 0.13, 30, 2000, load=1.5)["fz"]
    assert decibels(band_power(felt / 0.05, 2000, edges), wanted) < 1
    cycles = np.arange(50_000) / 100_000
    density = texture.vibrations[0].at(0.13, 1.5).density(cycles)
    assert np.histogram(cycles * 1000, edges, weights=density / 1e5)[0] == pytest.approx(
        wanted, rel=0.01
    )


def test_speed_and_force_stop_at_the_models_limits_and_rest_is_silent(read):
    texture = read(toolkit.xml(MADE))
    edge, beyond = (stroke(texture, v, 2, load=f)["fz"] - f for v, f in ((0.2, 2.0), (0.5, 3.0)))
    assert beyond == pytest.approx(edge, abs=1e-4)
    assert np.ptp(stroke(texture, 0.0, 1)["fz"]) < 1e-6
    assert not stroke(texture, load=-1.0, seconds=1)["fz"].any()


@pytest.mark.parametrize(("speed", "load"), [(4e-5, 1.0), (0.06, 0.045)])
def test_the_toolkits_dead_zone_is_silent_but_not_in_a_model_stored_without_it(read, speed, load):
    texture = read(toolkit.xml(MADE))
    keys = texture.vibrations[0].plain()
    stored = {k: v for k, v in keys.items() if not k.startswith(("min_", "smoothing"))}

    def shaking(texture, more=1.0):
        return np.ptp(stroke(texture, speed * more, 1, load=load * more)["fz"])

    assert shaking(texture) < 1e-9
    assert shaking(texture, 1.4) > 1e-4 and shaking(texture.replace(vibrations=[stored])) > 1e-4
    assert not texture.vibrations[0].at(speed, load).variance


@pytest.mark.parametrize("order", [1, 2])
def test_a_stroke_fades_to_the_dead_zone_when_its_smoothing_says(read, order):
    """A step of load decays as exp(-u) at first order, and as (1 + u) exp(-u) at second."""
    flat = [(np.array([1.0, 0.0]), np.ones(1), 1.0, 1.0)] * 5  # white, and as loud everywhere
    texture = read(toolkit.xml(flat, 20_000))
    model = texture.vibrations[0].replace(min_force=1e-3 + np.exp(-5), smoothing_order=order)
    scene = Scene(objects=[Plane(texture=texture.replace(vibrations=[model]))])
    loads = {0: 1.0, 0.5: 1.0, 0.5001: 1e-3, 0.7: 1e-3}
    felt = hapticd.render(scene, [[t, 0.06 * t, 0, -load / 2000] for t, load in loads.items()])
    last = felt["t"][np.abs(felt["fz"] - 1e-3) > 1e-3][-1] - 0.5
    assert 0 < last - 0.008 * {1: 5.0, 2: 7.09}[order] < 0.005  # the resampler and retuning lag


def test_only_the_solid_that_is_touched_vibrates(read):
    texture = read(toolkit.xml(MADE))
    scene = Scene(
        objects=[Plane(), Sphere(radius=10.0, position=(0.5, 0, -9.999), texture=texture)]
    )
    felt = hapticd.render(scene, [[0, 0, 0, 0.01], [1, 0, 0, -5e-4], [2, 0.06, 0, -5e-4]])
    assert felt["fz"][9000:] == pytest.approx(1.0, abs=0.01)
    felt = hapticd.render(scene, [[0, 0.5, 0, 0.01], [1, 0.5, 0, 5e-4], [1.5, 0.53, 0, 5e-4]])
    flat = stroke(texture, seconds=5)["fz"].std()
    assert felt["fz"][9000:].std() == pytest.approx(flat, rel=0.3)


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 1000), st.integers(1, 30), st.integers(0, 30))
def test_wild_strokes_stay_bounded_and_models_come_back_as_saved(
    read, tmp_path, seed, poles, zeros
):
    texture = read(toolkit.xml(toolkit.filters(poles, zeros, seed)))
    texture.save(tmp_path / "saved.toml", overwrite=True)
    assert Texture.load(tmp_path / "saved.toml") == texture
    places = np.random.default_rng(seed).uniform(-1e-3, 1e-3, (200, 3))
    felt = hapticd.render(
        Scene(objects=[Plane(texture=texture)]), np.c_[np.arange(200) / 200, places]
    )
    made = toolkit.filters(poles, zeros, seed)
    loudest = max(expected(*each, 1000, [0, 500])[0] for each in made) ** 0.5
    assert np.abs(felt["fz"] + 2000 * np.minimum(felt["z"], 0)).max() <= 0.05 * 6.1 * loudest


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_usual_encoding_reads_alike(read, encoding):
    text = toolkit.xml(MADE).replace("Made up", "Crêpe")
    assert read(text.replace("\n", "\r\n"), encoding) == read(text)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</modelSet>", "", "not valid XML"),
        ("modelSet>", "svg>", "root is <svg>"),
        ("<mu>0.35", "<mu>0,35", "'0,35', which is not a number"),
        ("<numMod>5", "<numMod>6", "numMod"),
        ("<tri><value>1<", "<tri><value>9<", "not there"),
        ("mm/s", "knots", "knots"),
        ("<ARlsf>", "<ARlsf><value>3.1</value>", "unstable"),
        ("<SampleRate>1000", "<SampleRate>nan", "rate"),
        ("<modelSet>", '<!DOCTYPE m [<!ENTITY a "b">]><modelSet>', "entities"),
    ],
)
def test_a_damaged_model_is_explained(read, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(toolkit.xml(MADE).replace(old, new))


def test_a_recorded_vibration_replays_exactly_in_real_time(read, tmp_path):
    texture = read(toolkit.xml(MADE)).replace(pattern=Texture.load("grating").pattern)
    quiet = texture.replace(vibrations=[texture.vibrations[0].replace(mass=0.02)])
    with hapticd.open("sim", rate=2000) as device:
        device.load(quiet)
        device.start()
        while device.status().run.contact < 600:
            assert device.status().state == "running"
        device.record(tmp_path / "run.hrec")  # from the middle of the filter's life
        while device.status().run.contact < 1200:
            assert device.status().state == "running"
        device.stop_recording()
    assert hapticd.replay(tmp_path / "run.hrec").identical
