"""A rendered spectrum against the surface that it was taken from."""

import numpy as np
import pytest

from hapticd import InputError, Plane, Scene, Texture, render
from hapticd.textures.bands import bands
from hapticd.textures.waves import WAVES, spectrum_of_map, spectrum_of_profile
from tests.textures.strokes import K, band_power, decibels, stroke, thirds

PITCH, SPEED = 1e-5, 0.06
SHAPES = {
    "fractal": lambda x, y: (1 + (np.hypot(x, y) / 500) ** 2) ** -0.9,
    "filtered": lambda x, y: np.exp(-((np.log((np.hypot(x, y) + 1) / 5000) / 0.5) ** 2)) + 0.01,
    "brushed": lambda x, y: (1 + (np.hypot(x + y / 2, 6 * (y - x / 2)) / 3000) ** 2) ** -0.9,
}


def surface(shape, rows, columns):
    noise = np.random.default_rng(5).normal(size=(rows, columns))
    x, y = np.meshgrid(np.fft.fftfreq(columns, PITCH), np.fft.fftfreq(rows, PITCH))
    z = np.fft.ifft2(np.fft.fft2(noise) * SHAPES[shape](x, y)).real
    return z / z.std() * 2e-5


def error(spectrum, source, rate, heading_deg=0.0):
    edges = thirds(5 * SPEED / (source.shape[-1] * PITCH), min(rate, SPEED / PITCH) / 2)
    felt = stroke(Texture(spectrum=spectrum), SPEED, 15, rate, heading_deg=heading_deg)["fz"] / K
    return decibels(band_power(felt, rate, edges), band_power(source, SPEED / PITCH, edges))


@pytest.mark.parametrize("rate", [1000, 8000])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_band_of_a_profile_that_the_rate_can_carry_is_within_2_db(shape, rate):
    z = surface(shape, 1, 3000)[0]
    assert error(spectrum_of_profile(z, PITCH), z, rate) < 2


@pytest.mark.parametrize("shape", SHAPES)
def test_a_map_holds_along_both_of_its_axes(shape):
    z = surface(shape, 400, 512)
    spectrum = spectrum_of_map(z, PITCH, PITCH)
    assert len(spectrum.amplitude) <= WAVES
    assert error(spectrum, z, 8000) < 2
    assert error(spectrum, z.T, 2000, heading_deg=90) < 2


def test_an_oblique_lay_keeps_its_direction():
    texture = Texture(spectrum=spectrum_of_map(surface("brushed", 256, 256), PITCH, PITCH))
    across, along = (
        np.diff(stroke(texture, 0.02, 2, heading_deg=a)["fz"]).std() for a in (27, -63)
    )
    assert across > 2.5 * along


def test_a_profile_gives_ridges_unless_it_is_called_isotropic():
    z = surface("fractal", 1, 2000)[0]
    ridges, even = (spectrum_of_profile(z, PITCH, isotropic=each) for each in (False, True))
    assert np.ptp(stroke(Texture(spectrum=ridges), seconds=1, heading_deg=90)["fz"]) < 1e-9
    assert error(even, z, 8000, heading_deg=90) < 2
    oblique = stroke(Texture(spectrum=even), heading_deg=40)["fz"] / K
    assert oblique.std() == pytest.approx(z.std(), rel=0.25)


def test_a_weave_keeps_its_exact_wavelengths():
    x, y = np.meshgrid(np.arange(500) * PITCH, np.arange(300) * 2 * PITCH)
    z = 3e-5 * np.sin(2 * np.pi * x / 7e-4) + 2e-5 * np.sin(2 * np.pi * (x / 9e-4 - y / 4.3e-4))
    spectrum = spectrum_of_map(z + 0.1 * surface("fractal", 300, 500), PITCH, 2 * PITCH)
    waves = np.column_stack([spectrum.frequency_x, spectrum.frequency_y, spectrum.amplitude])
    first, second = waves[np.argsort(-waves[:, 2])[:2]]
    assert first[::2] == pytest.approx([1 / 7e-4, 3e-5], rel=0.02)
    assert second == pytest.approx([1 / 9e-4, -1 / 4.3e-4, 2e-5], rel=0.02)


def test_nothing_folds_down_from_above_half_the_rate():
    x = np.arange(6000) * PITCH
    z = 1e-5 * (np.sin(2 * np.pi * x * 200 / SPEED) + np.sin(2 * np.pi * x * 700 / SPEED))
    felt = stroke(Texture(spectrum=spectrum_of_profile(z, PITCH)), rate=1000)["fz"] / K
    _, real, _, alias, _ = band_power(felt, 1000, [0, 190, 210, 290, 310, 500])
    assert real == pytest.approx(0.5e-10, rel=0.01)
    assert alias < 1e-6 * real


def test_waves_that_were_faded_come_back_as_the_probe_slows():
    texture = Texture(spectrum=spectrum_of_profile(surface("fractal", 1, 999)[0], PITCH))
    last_second = [[2, 0.1, 0, -1e-3], [3, 0.12, 0, -1e-3]]
    after_fast, after_slow = (
        render(Scene(objects=[Plane(texture=texture)]), [[0, x, 0, -1e-3], *last_second], rate=1000)
        for x in (-0.9, 0.06)
    )
    assert after_fast["fz"][-500:] == pytest.approx(after_slow["fz"][-500:], abs=1e-6)


def test_the_relief_is_anchored_to_position():
    texture = Texture(
        spectrum=spectrum_of_profile(surface("fractal", 1, 999)[0], 5 * PITCH), seed=4
    )
    fast, slow = stroke(texture, 0.04, 1, 4000), stroke(texture, 0.02, 2, 2000)
    assert fast["fz"] == pytest.approx(slow["fz"][1000:], abs=1e-9)
    assert stroke(texture.replace(seed=5), 0.04, 1, 4000)["fz"] != pytest.approx(
        fast["fz"], abs=0.01
    )


def test_white_noise_fills_each_band_in_proportion_to_its_width():
    edges, rms = bands(np.random.default_rng(0).normal(size=(400, 1000)), 0.001)
    assert rms**2 == pytest.approx(np.diff(edges) / 500, rel=0.15)


@pytest.mark.parametrize(("z", "cause"), [(np.zeros(100), "flat"), (np.arange(9.0), "at least")])
def test_what_has_no_spectrum_is_refused(z, cause):
    with pytest.raises(InputError, match=cause):
        spectrum_of_profile(z, PITCH)
