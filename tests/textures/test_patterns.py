"""Gratings and dots, judged from the forces."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hapticd
from hapticd import Box, Dots, Grating, InputError, Plane, Scene, Texture
from hapticd.driver.interface import open_driver
from hapticd.runtime.offline import Rendering, Waypoints
from hapticd.scene.stability import judge
from hapticd.scene.waves import sines_of
from tests.textures.strokes import K, stroke

SINE = Texture(pattern=Grating(wavelength=0.002, amplitude=1e-4))
FROZEN = Path(__file__).parents[1] / "frozen"


def test_a_sine_grating_gives_its_closed_form():
    felt = stroke(SINE, seconds=1)
    angle = 2 * np.pi * felt["x"] / 0.002
    normal = 1 + K * 1e-4 * np.cos(angle)
    assert felt["fz"] == pytest.approx(normal, abs=1e-7)
    assert felt["fx"] == pytest.approx(normal * 1e-4 * 2 * np.pi / 0.002 * np.sin(angle), abs=1e-7)


@settings(max_examples=15)
@given(st.floats(1.5, 12), st.sampled_from(["square", "hexagonal"]), st.floats(-180, 180))
def test_dots_are_the_plain_sum_of_their_waves(apart, lattice, turn):
    dots = Dots(spacing=0.004, diameter=0.004 / apart, height=5e-5, lattice=lattice)
    felt = stroke(Texture(pattern=dots, direction_deg=turn), seconds=0.6, heading_deg=10)
    sines, points = sines_of(dots, 0, turn), np.c_[felt["x"], felt["y"], 0 * felt["x"]]
    normal = 1 + K * sines.at(points)
    assert felt["fz"] == pytest.approx(normal, abs=1e-7)
    for name, step in zip(("fx", "fy"), np.eye(3) * 1e-8, strict=False):
        slope = (sines.at(points + step) - sines.at(points - step)) / 2e-8
        assert felt[name] == pytest.approx(-normal * slope, abs=1e-7)


@settings(max_examples=15)
@given(
    st.floats(5e-4, 0.005),
    st.floats(0.02, 0.2),
    st.sampled_from([1000, 8000]),
    st.sampled_from(["sine", "triangle", "square"]),
    st.floats(-60, 60),
)
def test_the_peak_is_at_speed_over_wavelength(wavelength, speed, rate, shape, turn):
    grating = Grating(wavelength=wavelength, amplitude=5e-5, shape=shape)
    normal = stroke(Texture(pattern=grating, direction_deg=turn), speed, 4, rate, heading_deg=20)[
        "fz"
    ]
    lines = np.abs(np.fft.rfft((normal - 1) * np.hanning(len(normal)), 1000 * rate // 4))
    expected = speed * np.cos(np.radians(turn - 20)) / wavelength
    assert lines.argmax() * 4 / 1000 == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("pattern", "crest_share"),
    [
        (Grating(wavelength=0.004, amplitude=1e-4, shape="triangle"), 0.5),
        (Grating(wavelength=0.004, amplitude=1e-4, shape="square", ridge=0.3, edge=0.05), 0.3),
        (Dots(spacing=0.004, diameter=8e-4, height=2e-4), 0.2),
        (Dots(spacing=0.004, diameter=4e-4, height=2e-4, lattice="hexagonal"), 0.1),
    ],
)
def test_patterns_have_their_height_and_width(pattern, crest_share):
    height = stroke(Texture(pattern=pattern), 0.008, 1.5)["fz"] / K
    assert np.ptp(height) == pytest.approx(2e-4, rel=0.005)
    assert np.mean(height > height.min() + 1e-4) == pytest.approx(crest_share, rel=0.02)


@pytest.mark.parametrize(("lattice", "angle"), [("square", 90), ("hexagonal", 60)])
def test_dots_repeat_along_their_other_rows(lattice, angle):
    dots = Texture(pattern=Dots(spacing=0.003, diameter=0.001, height=1e-4, lattice=lattice))
    along, across = (stroke(dots, 0.01, 1, heading_deg=each)["fz"] for each in (0, angle))
    assert across == pytest.approx(along, abs=1e-3)


def test_the_slope_does_no_work_round_a_closed_path():
    dots = Texture(pattern=Dots(spacing=0.003, diameter=0.001, height=2e-4))
    t = np.linspace(0, 2 * np.pi, 4001)
    path = np.column_stack(
        [t, 0.004 * np.cos(t), 0.005 * np.sin(t + 1), 4e-4 * np.sin(2 * t) - 3e-4]
    )
    felt = hapticd.render(Scene(objects=[Plane(texture=dots)]), path)
    works = np.array([np.trapezoid(felt[f"f{axis}"], felt[axis]) for axis in "xyz"])
    assert np.abs(works).max() > 1e-5
    assert abs(works.sum()) < 0.01 * np.abs(works).max()


def test_a_grating_too_fine_for_the_rate_is_left_out_and_counted():
    fine = Scene(objects=[Plane(texture=Texture(pattern=Grating(wavelength=1e-4, amplitude=1e-5)))])
    rendering = Rendering(fine, Waypoints.of([[0, 0, 0, -5e-4], [1, 0.06, 0, -5e-4]]), 1000)
    force = np.concatenate(list(rendering))["force"]
    assert force[100:, 2] == pytest.approx(1.0)
    assert rendering.servo.port.tally.faded > 950
    verdict = judge(fine, open_driver("sim").profile, 1000)
    assert "100% of its relief above half the rate" in verdict.message


def test_the_verdict_counts_the_stiffness_of_a_groove():
    scene = Scene(objects=[Plane(texture=SINE, stiffness=100.0)])
    profile = open_driver("sim").profile
    groove = profile.load * 1e-4 * (2 * np.pi / 0.002) ** 2
    assert judge(scene, profile, 8000).stiffness == pytest.approx(groove, rel=0.03)


def test_a_faint_grating_is_below_the_encoder_and_does_not_stiffen_the_wall():
    faint = Texture(pattern=Grating(wavelength=0.002, amplitude=2e-6))
    verdict = judge(Scene.of(faint), open_driver("sim-touch").profile, 1000)
    assert "height deviation of 1.4 µm" in verdict.message
    assert verdict.stable


def test_the_wavelength_holds_on_a_tilted_plane_and_on_a_turned_box():
    expected = stroke(SINE, seconds=1)
    normal, along = np.array([-0.6, 0, 0.8]), np.array([0.8, 0, 0.6])
    path = [[0, *normal * -5e-4], [1, *(along * 0.06 - normal * 5e-4)]]
    felt = hapticd.render(Scene(objects=[Plane(normal=tuple(normal), texture=SINE)]), path)
    assert (normal @ [felt["fx"], felt["fy"], felt["fz"]])[4000:] == pytest.approx(expected["fz"])

    box = Box(size=(0.2, 0.2, 0.02), position=(0, 0, -0.01), rotation_deg=(0, 0, 90), texture=SINE)
    path = [[0, 0, 0, 1e-3], [0.1, 0, 0, -5e-4], [1.1, 0, 0.06, -5e-4]]
    felt = hapticd.render(Scene(objects=[box]), path)
    assert felt["fz"][4800:] == pytest.approx(expected["fz"], abs=0.01)
    assert felt["fy"][4800:] == pytest.approx(expected["fx"], abs=0.01)


def test_the_height_switch_flattens_a_pattern():
    assert np.ptp(stroke(SINE.replace(height=False), seconds=1)["fz"]) == 0


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ({"kind": "grating", "wavelength": 2, "amplitude": 1e-4}, "wavelength"),
        ({"kind": "dots", "spacing": 0.002, "diameter": 0.002, "height": 1e-4}, "1.5 to 12"),
        ({"wavelength": 0.002, "amplitude": 1e-4}, "kind"),
    ],
)
def test_a_bad_pattern_is_explained(pattern, cause):
    with pytest.raises(InputError, match=cause):
        Texture(pattern=pattern)


def test_frozen_waves_and_vibrations_feel_as_they_did():
    frozen = np.loadtxt(FROZEN / "waves-1-forces.csv", delimiter=",", skiprows=1)
    felt = hapticd.render(FROZEN / "waves-1.toml", frozen[[0, -1], :4], rate=2000)
    assert np.column_stack(list(felt.values()))[::10] == pytest.approx(frozen, abs=1e-7)
