from functools import cache
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hapticd
from hapticd import Probe, Sandbox, Scene, Soil
from hapticd.base import library
from hapticd.runtime.offline import profile_of
from hapticd.scene.soil_packing import fit, greatest_scale
from hapticd.scene.stability import judge

SOILS = sorted(library.entries("soil"))
BLADE = Probe(shape="blade")
profile = cache(profile_of)


def tray(soil, probe=BLADE, **keys):
    return Scene(probe=probe, objects=[Sandbox(size=(0.3, 0.12, 0.04), soil=soil, **keys)])


def plateau(scene, device, depth=0.016, speed=0.06):
    """The size of the force in each tick of a long cut's steady part."""
    path = [(0, -0.13, 0, 0.01), (0.3, -0.13, 0, -depth), (0.3 + 0.2 / speed, 0.07, 0, -depth)]
    rows = hapticd.render(scene, path, rate=2000, device=device)
    return np.linalg.norm([rows["fx"], rows["fy"], rows["fz"]], axis=0)[rows["x"] > 0]


def assert_in_order(true, felt, margin):
    pairs = [(a, b) for a, b in permutations(true, 2) if true[a] >= 1.25 * true[b]]
    assert len(pairs) > 25
    assert [(a, b) for a, b in pairs if felt[a] <= margin * felt[b]] == []


@pytest.mark.parametrize("speed", [0.02, 0.06, 0.2])
@pytest.mark.parametrize("pile_up", [True, False])
@pytest.mark.parametrize("variation", [True, False])
def test_the_presets_are_felt_in_order_and_within_the_device(variation, pile_up, speed):
    scenes = {name: tray(name, variation=variation, pile_up=pile_up) for name in SOILS}
    true = {name: plateau(each, None, speed=speed).mean() for name, each in scenes.items()}
    ticks = {name: plateau(each, "sim", speed=speed) for name, each in scenes.items()}
    felt = {name: each.mean() for name, each in ticks.items()}
    assert_in_order(true, felt, 1.08)
    assert felt["clay"] > 3 * felt["dry-sand"]
    assert ticks["clay"].max() < profile("sim").limits.continuous_force
    assert min(felt.values()) > 0.15


@pytest.mark.parametrize("depth", [0.004, 0.01, 0.024])
@pytest.mark.parametrize(
    "probe",
    [
        BLADE,
        Probe(shape="blade", width=0.06),
        Probe(shape="blade", rake_deg=60.0),
        Probe(shape="cylinder", radius=0.007),
    ],
    ids=["blade", "wide", "raked", "rod"],
)
def test_the_order_holds_at_other_depths_with_other_tools(probe, depth):
    true, *felt = (
        {name: plateau(tray(name, probe), on, depth).mean() for name in SOILS}
        for on in (None, "sim", "sim-touch")
    )
    for each in felt:
        assert_in_order(true, each, 1.0)


soils = st.builds(
    Soil,
    density=st.floats(300, 4000),
    cohesion=st.just(0.0) | st.floats(0, 5).map(lambda power: 10**power),
    friction_deg=st.floats(0, 42),
)


@given(soils, soils, st.sampled_from(["sim", "sim-touch"]), st.floats(1.6, 25))
def test_any_soil_keeps_its_place_and_is_under_the_ceiling(a, b, device, gravity):
    def forces(soil):
        scene = tray(soil).replace(gravity=gravity)
        force = hapticd.soil_force(soil, depth=0.02, heap=True, gravity=gravity)
        true = float(np.hypot(force.draft, force.lift))
        return true, true * fit(scene.objects[0], scene, profile(device)).scale

    (weak, weak_felt), (strong, strong_felt) = sorted([forces(a), forces(b)])
    assert strong_felt <= min(strong, 1.4 * profile(device).limits.continuous_force)
    assert strong_felt > weak_felt or strong < 1.25 * weak
    assert strong_felt / weak_felt < 1.002 * strong / weak


def test_the_scale_does_not_depend_on_the_tray_or_on_other_soils():
    alone = judge(tray("silt"), profile("sim"), 4000).force_scales
    small = Sandbox(size=(0.05, 0.05, 0.02), soil="silt", variation=False)
    both = Scene(objects=[small, small.replace(soil="clay", position=(0.06, 0, 0))])
    assert judge(both, profile("sim"), 4000).force_scales[:1] == alone


def test_a_stated_scale_is_used_as_it_is_on_any_device():
    scene = tray("clay", force_scale=0.005, variation=False, pile_up=False)
    force = hapticd.soil_force("clay", depth=0.016)
    for device in (None, "sim", "sim-touch"):
        expected = 0.005 * np.hypot(force.draft, force.lift)
        assert plateau(scene, device).mean() == pytest.approx(expected, rel=0.01)


def test_a_lower_limit_lowers_every_soil():
    capped = tray("clay").replace(limits={"peak_force": 1.0})
    assert 0.5 < plateau(capped, "sim", depth=0.024).max() < 0.8


def test_a_blade_that_would_lock_in_firm_clay_still_digs_mud():
    scene = tray(Soil(density=1500, cohesion=300, friction_deg=5), BLADE.replace(rake_deg=150.0))
    assert 0.05 < plateau(scene, "sim").mean() < 1.4


@pytest.mark.parametrize(("name", "scale"), [("dry-sand", 0.3), ("clay", 0.014)])
def test_the_greatest_scale_fills_the_device_with_one_soil(name, scale):
    scene = Scene.load(name)
    assert greatest_scale(scene.objects[0], scene, profile("sim")) == scale
