import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hapticd import InputError, soil_force

SAND = {"depth": 0.018, "friction_deg": 35, "tool_friction_deg": 23, "density": 1600}
NAMES = ("width", "depth", "rake_deg", "friction_deg", "tool_friction_deg", "density", "cohesion")


def published(beta, w, d, alpha, phi, delta, density, c, q):
    """Draft and lift, term for term as McKyes and Ali give them."""
    beta, alpha, phi, delta = (np.radians(each) for each in (beta, alpha, phi, delta))
    gamma, r = density * 9.80665, d * (1 / np.tan(alpha) + 1 / np.tan(beta))
    rho = np.arccos(np.clip(d / np.tan(alpha) / r, -1, 1))
    k = 1 + 1 / np.tan(beta) / np.tan(beta + phi)
    divisor = np.cos(alpha + delta) + np.sin(alpha + delta) / np.tan(beta + phi)
    p1 = w * (gamma * d * r / 2 + c * d * k + q * r) / divisor
    p2 = (gamma * d * r**2 / 6 + c * r * d * k / 2 + q * r**2 / 2) / divisor
    draft = (p1 + 2 * p2 * np.sin(rho)) * np.sin(alpha + delta)
    return draft, -(p1 + 2 * p2 * rho) * np.cos(alpha + delta)


@pytest.mark.parametrize(
    ("cut", "surcharge", "expected"),
    [
        ((0.028, 0.018, 90, 35, 23, 1600, 0), 0, (18.986, 1.5360, 0.8584)),
        ((0.028, 0.018, 90, 35, 23, 1600, 1000), 0, (18.986, 16.416, 9.5228)),
        ((0.028, 0.018, 90, 35, 23, 1600, 0), 200, (18.986, 4.3147, 2.4765)),
        ((0.028, 0.018, 60, 35, 23, 1600, 0), 0, (34.485, 0.5345, -0.0757)),
        ((0.028, 0.018, 90, 40, 27, 1600, 0), 0, (13.928, 3.5762, 2.4810)),
        ((0.1, 0.15, 45, 30, 20, 1500, 5000), 0, (52.181, 560.42, -292.23)),
    ],
)
def test_the_reference_table(cut, surcharge, expected):
    force = soil_force(**dict(zip(NAMES, cut, strict=True)), surcharge=surcharge)
    assert force == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("phi", "delta", "passive"), [(30, 0, 3), (30, 20, 6.105), (40, 20, 11.77)]
)
def test_a_wide_blade_is_coulombs_wall(phi, delta, passive):
    force = soil_force(width=1e5, depth=1, friction_deg=phi, tool_friction_deg=delta, density=1e3)
    assert np.hypot(force.draft, force.lift) / (0.5e8 * 9.80665) == pytest.approx(passive, rel=1e-3)


def test_a_wide_blade_in_frictionless_clay_is_bells_wall():
    force = soil_force(width=1e5, depth=1, friction_deg=0, density=1800, cohesion=2e4)
    assert force.failure_angle_deg == pytest.approx(45, rel=1e-3)
    assert force.draft / 1e5 == pytest.approx(0.5 * 1800 * 9.80665 + 2 * 2e4, rel=1e-3)


def test_rankines_angle_is_offered_only_where_it_is_valid():
    force = soil_force(**SAND, failure_angle="rankine")
    assert force[:2] == pytest.approx((27.5, 2.594), rel=1e-3)
    with pytest.raises(InputError, match="Rankine's plane at 25°"):
        soil_force(**SAND | {"friction_deg": 40, "tool_friction_deg": 27}, failure_angle="rankine")


def test_sand_weighs_less_on_mars():
    assert soil_force(**SAND, gravity=3.71).draft == pytest.approx(1.536 * 3.71 / 9.80665, rel=1e-3)


def sizes(low, high):
    return st.floats(np.log10(low), np.log10(high)).map(lambda power: 10**power)


@settings(max_examples=600)
@given(
    st.tuples(
        sizes(1e-3, 10),
        sizes(1e-4, 3),
        st.floats(1, 179),
        st.floats(0, 70) | st.just(0.0),
        st.floats(0, 60) | st.just(0.0),
        st.floats(500, 3000),
        sizes(1, 1e6) | st.just(0.0),
        sizes(1, 1e5) | st.just(0.0),
    )
)
def test_no_other_plane_is_weaker_and_the_soil_never_pulls(cut):
    w, d, alpha, phi, delta, density, _, q = cut
    assume(alpha + delta + phi < 179.5)
    force = soil_force(**dict(zip(NAMES, cut[:7], strict=True)), surcharge=q)
    assert np.isfinite(force).all() and force.draft > 0
    steepest = min(90, 180 - alpha - delta - phi)
    if alpha > 90:  # beyond this the crescents have no angle
        steepest = min(steepest, np.degrees(np.arctan(-np.tan(np.radians(alpha)) / 2)))
    minimised = cut if phi < 10 else (w, d, alpha, phi, delta, density, 0, 0)
    others = published(np.linspace(0, steepest, 4000)[1:-1], *minimised)[0]
    assert published(force.failure_angle_deg, *minimised)[0] <= others.min() * (1 + 1e-3)
    expected = published(force.failure_angle_deg, *cut)
    assert force[1:] == pytest.approx(expected, rel=1e-3, abs=1e-3 * force.draft)


def test_arrays_broadcast_and_a_soil_fills_the_gaps():
    force = soil_force("dry-sand", depth=[[0.0], [0.018]], rake_deg=[60, 90], density=1600)
    assert force.draft.shape == (2, 2) and not force.draft[0].any()
    alone = soil_force(depth=0.018, friction_deg=38, tool_friction_deg=26.6, density=1600)
    assert force.draft[1, 1] == alone.draft
    heaped = [soil_force(**SAND | {"friction_deg": each}, heap=True) for each in ([25, 40], 40)]
    assert heaped[0].draft[1] == heaped[1].draft


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"friction_deg": 54, "tool_friction_deg": 36}, "add up to 180°"),
        ({"depth": -0.01}, "`depth` is -0.01"),
        ({"depth": [0.01, np.nan]}, "`depth` is nan"),
        ({"density": 1.6}, "`density` is 1.6"),
        ({"density": None}, "`density` is missing"),
        ({"width": "wide"}, "Give numbers"),
        ({"depth": [1, 2], "width": [1, 2, 3]}, "do not broadcast"),
        ({"failure_angle": "coulomb"}, "minimum or rankine"),
    ],
)
def test_what_is_impossible_is_refused_with_the_reason(change, words):
    with pytest.raises(InputError, match=words):
        soil_force(**SAND | change)
