"""Logs whose up is not z, and logs from a sensor that was not zeroed."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hapticd import InputError, import_texture
from hapticd.tables import read_table
from hapticd.textures.importing.friction import find_strokes
from hapticd.textures.importing.logs import read_log
from hapticd.textures.importing.options import Options
from hapticd.textures.importing.roles import Roles
from hapticd.textures.importing.zeroing import find_offset
from hapticd.textures.sampling.statistics import pooled
from tests.textures.test_import_logs import saved, smooth, without

ROWS = 1200
T = np.arange(ROWS) / 400
TOUCH = np.clip(np.minimum(T - 0.4, 2.6 - T) * 20, 0, 1)


def log(path="line", friction=0.5, load=2.0, slope=0.0, touch=1.0):
    """With z up, and the forces on the probe."""
    angle = {"line": 0 * T, "back": np.pi * (T // 0.5), "circle": 4 * T}[path]
    way = np.array([np.cos(angle), np.sin(angle)])
    x, y = np.cumsum(way, axis=1) * 1e-4
    fz = load * touch + 0 * T
    fx, fy = -way * fz * np.tan(np.arctan(friction + 0.02 * smooth(1, ROWS)) + slope * way[0])
    noise = np.random.default_rng(0).normal(0, 0.004, (3, ROWS))
    z = slope * x + 1e-5 * smooth(2, ROWS) + 0.02 * (1 - touch)
    return {
        "t": T,
        "x": x,
        "y": y,
        "z": z,
        "fx": fx + noise[0],
        "fy": fy + noise[1],
        "fz": fz + noise[2],
    }


def turned(columns, axes, signs=(1, 1, 1)):
    """What was x, y and z is named by `axes`."""
    pairs = list(zip("xyz", axes, signs, strict=True))
    moved = {f + new: sign * columns[f + old] for old, new, sign in pairs for f in ("", "f")}
    return {"t": columns["t"], **moved}


@pytest.fixture(scope="module")
def friction(tmp_path_factory):
    path = tmp_path_factory.mktemp("axes") / "log.csv"

    def friction(columns, **given):
        """As an import finds it, without the time that its intervals take."""
        options = Options(**given)
        read = read_log([Roles(read_table(saved(path, columns)), options)], options)
        return pooled(find_strokes(read.raw).traces, "friction").mean()

    return friction


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.sampled_from([*permutations("xyz")]),
    st.tuples(*[st.sampled_from([1, -1])] * 3),
    st.sampled_from(["line", "back", "circle"]),
    st.sampled_from([0.15, 0.5, 0.75]),
    st.sampled_from(["", "xyz"]),
)
def test_any_axis_may_be_up(friction, axes, signs, path, truth, lacking):
    columns = without(turned(log(path, truth), axes, signs), *lacking)
    if lacking and path == "line" and (axes[0] == "z" or axes[2] == "x") and truth > 0.25:
        with pytest.raises(InputError, match="--up"):  # or y or z is up, with a friction above 1
            friction(columns)
        found = friction(columns, up=axes[2])
    else:
        found = friction(columns)
    assert found == pytest.approx(truth, rel=0.02)


@pytest.mark.parametrize(
    ("axes", "touch", "options"), [("xzy", 1.0, {}), ("xyz", TOUCH, {}), ("xyz", 1.0, {"up": "-z"})]
)
def test_a_slope_is_corrected_the_right_way_when_the_axis_points_down(
    friction, axes, touch, options
):
    columns = turned(log(slope=0.05, touch=touch), axes, (1, 1, -1))
    assert friction(columns, **options) == pytest.approx(0.5, rel=0.02)


def test_a_friction_above_one_needs_the_path_or_the_option(friction):
    rubber = log(friction=1.4)
    bare = without(rubber, *"xyz")
    assert [friction(rubber), friction(bare, up="z")] == pytest.approx([1.4, 1.4], rel=0.02)
    with pytest.raises(InputError, match="--up"):
        friction(bare)


def test_a_vibrations_speed_is_taken_in_the_surfaces_plane(tmp_path):
    upright = log("circle") | {"ax": np.random.default_rng(1).normal(size=ROWS)}
    upright = without(upright, "fx", "fy")
    models = (
        import_texture(saved(tmp_path / "a.csv", each)).vibrations
        for each in (upright, upright | {"y": upright["z"], "z": upright["y"]})
    )
    assert next(models)[0].max_speed == pytest.approx(next(models)[0].max_speed)


@pytest.mark.parametrize(
    ("columns", "tare", "sign"),
    [
        (without(log(touch=TOUCH), *"xyz"), (0, 0, -0.7), "changes sign"),
        (without(log("circle", touch=TOUCH), *"xyz"), (-1.5, -1.6, -1.0), "changes sign"),
        (log(touch=TOUCH), (0.2, 0, 0.7), "lifted"),
        (without(log(touch=TOUCH), *"xyz"), (0, 0, 0.7), "holds at"),
        (without(log(touch=TOUCH), *"xyz"), (0, 0, -5), "holds at"),
        (without(log(touch=TOUCH), *"xyz"), (-0.3, 0, 0), "with no load"),
        (log(load=2 + np.sin(5 * T)), (0, 0, 0.7), "would vanish at"),
        (log(load=2 + np.sin(5 * T)), (0, 0, -0.5), "would vanish at"),
    ],
)
@pytest.mark.parametrize("axes", ["xyz", "xzy"])
def test_an_offset_is_refused_and_a_tare_mends_it(friction, columns, tare, sign, axes):
    names = {f + old: f + new for old, new in zip("xyz", axes, strict=True) for f in ("", "f")}
    columns = {names.get(name, name): values for name, values in columns.items()}
    tare = [tare[axes.index(axis)] for axis in "xyz"]
    assert friction(columns) == pytest.approx(0.5, rel=0.02)
    off = columns | {f"f{a}": columns[f"f{a}"] + zero for a, zero in zip("xyz", tare, strict=True)}
    with pytest.raises(InputError, match=f"{sign if axes == 'xyz' else ''}.*--tare"):
        friction(off)
    assert friction(off, tare=tare) == pytest.approx(0.5, rel=0.02)


def test_a_second_load_is_no_offset_and_a_tare_of_nothing_overrules(friction):
    assert friction(log(load=np.where(T < 1, 0.6, 2.0))) == pytest.approx(0.5, rel=0.02)
    preloaded = log(load=np.where(T < 1, 0.6, 2.0))
    preloaded = without(preloaded | {"fx": preloaded["fx"] * (T >= 1)}, *"xyz")
    with pytest.raises(InputError, match="0 0 0 if it was zeroed"):
        friction(preloaded)
    assert friction(preloaded, tare=(0, 0, 0)) == pytest.approx(0.5, rel=0.02)


@pytest.mark.parametrize("path", ["line", "back"])
@pytest.mark.parametrize("offset", [(0.04, -0.04, 0.1), (0.008, 0, -0.15), (-0.1, 0, 0)])
def test_a_small_offset_that_shows_in_the_air_is_taken_off(friction, path, offset):
    columns = log(path, friction=0.2, touch=TOUCH)
    off = {f"f{a}": columns[f"f{a}"] + zero for a, zero in zip("xyz", offset, strict=True)}
    assert friction(columns | off) == pytest.approx(friction(columns), rel=0.005)


def test_the_noise_in_a_forces_size_is_no_offset(friction):
    size = np.abs(0.2 * TOUCH + np.random.default_rng(0).normal(0, 0.02, ROWS))
    assert friction({"t": T, "Ff": size, "Fn": 2 * TOUCH}) == pytest.approx(0.1, rel=0.02)


def test_a_tool_that_outweighs_the_load_is_refused(friction):
    columns = without(log(touch=TOUCH), *"xyz")
    with pytest.raises(InputError, match="holds at 15 N"):
        friction(columns | {"fx": columns["fx"] + 0.6, "fz": columns["fz"] + 15})


def test_a_friction_that_falls_with_the_load_as_skins_does_is_no_offset(friction):
    load = 2.0 ** (T // 0.75)
    skin = log(friction=0.8 * load ** (-1 / 3), load=load)
    assert friction(skin) == friction(skin, tare=(0, 0, 0))


def test_an_axis_with_no_force_is_not_up_and_x_is_not_put_before_y(friction):
    assert friction(log(friction=0.2, slope=0.35)) == pytest.approx(0.2, rel=0.1)
    with pytest.raises(InputError, match="either could be the load"):
        friction(without(turned(log(friction=1.4), "xzy"), *"xyz"))


def test_a_rest_before_a_wandering_load_on_a_slippery_surface_is_no_offset():
    for seed in range(20):
        fz = 1 + 0.06 * smooth(seed, ROWS) * (T > 0.3)
        fx = 0.03 * fz * (1 + 0.2 * smooth(99, ROWS)) * (T > 0.3)
        noise = np.random.default_rng(seed).normal(0, 2e-4, (2, ROWS))
        assert find_offset({"fx": fx + noise[0], "fz": fz + noise[1]}) is None
