"""The bucket-soil model alone."""

import math

import numpy as np
import pytest

from hapticd import InputError, Soil
from hapticd.excavator import Bucket, Site, Worksite
from hapticd.physics.excavator.park import Plate, cavity, separation
from hapticd.physics.soil.earth import Earth

BUCKET = Bucket(length=1.47, width=1.2, capacity=1.19)
SAND, CLAY = Soil.load("dry-sand"), Soil.load("clay")


def wedge(friction, tool, slope, rake, exact=True, width=1e7, cohesion=0.0, adhesion=0.0):
    """For a plate 1 m high, in soil of unit weight 2."""
    phi, delta, alpha, rake = np.radians([friction, tool, slope, rake])
    earth = Earth(
        unit_weight=2,
        friction=phi,
        tool_friction=delta,
        cohesion=cohesion,
        adhesion=adhesion,
    )
    plate = Plate(width=width, length=1 / math.sin(rake), angle=rake + alpha, slope=alpha, intact=1)
    plate.exact = exact
    return separation(earth, plate) / width


@pytest.mark.parametrize(
    ("case", "coulomb"),
    [((30, 10, 0, 90), 4.1433), ((34, 16, 8, 90), 10.0910), ((38, 12, 5, 84), 6.9481)],
)
def test_separation_gives_coulombs_coefficients(case, coulomb):
    assert wedge(*case) == pytest.approx(coulomb, rel=1e-4)


def test_cohesion_gives_bells_term():
    assert wedge(30, 0, 0, 90, cohesion=5.0) == pytest.approx(3 + 2 * 5 * math.sqrt(3), rel=1e-5)


@pytest.mark.parametrize("rake", [30, 60, 90])
def test_parks_shortcut_is_a_little_above_the_minimum(rake):
    assert 1.004 < wedge(35, 20, 0, rake, exact=False) / wedge(35, 20, 0, rake) < 1.04


def test_the_wedge_balances_its_forces():
    """The two equations of statics, solved directly, at the shortcut's angle."""
    phi, delta, alpha, beta = np.radians([28, 19, 10, 55])
    rho, length, width, c, ca = (
        (np.pi - phi - delta - beta) / 2,
        1 / np.sin(beta - alpha),
        1.2,
        3.0,
        1.5,
    )
    depth = length * np.sin(beta)
    side = depth * (length * np.cos(beta) + depth / np.tan(rho)) / 2
    shear = c * width * depth / np.sin(rho)
    shear += (
        2 * side * ((c + ca) / 2 + (1 - np.sin(phi)) * 2 * depth / 3 * np.tan((phi + delta) / 2))
    )
    # As complex numbers, along the ground ahead and up from it.
    up_plane, up_plate = np.exp(1j * rho), np.exp(1j * (np.pi - beta))
    known = (
        2 * width * side * -1j * np.exp(-1j * alpha)
        - shear * up_plane
        - ca * width * length * up_plate
    )
    ways = np.array([up_plate * -1j * np.exp(-1j * delta), up_plane * 1j * np.exp(1j * phi)])
    thrust, _ = np.linalg.solve([ways.real, ways.imag], [-known.real, -known.imag])
    assert wedge(28, 19, 10, 45, False, width, c, ca) * width == pytest.approx(thrust)


def test_a_cavity_in_undrained_clay_opens_at_gibson_and_andersons_pressure():
    clay = Earth(unit_weight=18e3, cohesion=5e4)
    expected = 18e3 * 2 + 5e4 * (1 + math.log(100))
    assert cavity(clay, 2.0, 1.0, 1 / 150) == pytest.approx(expected)
    clay.friction = 1e-4
    assert cavity(clay, 2.0, 1.0, 1 / 150) == pytest.approx(expected, rel=1e-3)


def sunk(pitch, depth, soil=CLAY, **site):
    """A bucket in the ground at x = 2, that has not dug its way there."""
    worksite = Worksite(BUCKET, Site(soil=soil, cells=128, **site))
    worksite.move((2, 0, -depth), pitch_deg=pitch, seconds=0.001)
    return worksite


def drag(worksite, pitch, depth, distance, step=0.002):
    places = 2 - np.arange(step, distance, step)
    return [worksite.move((x, 0, -depth), pitch_deg=pitch, seconds=step) for x in places]


@pytest.mark.parametrize(
    ("pitch", "depth", "path", "turn", "mode"),
    [
        (-80, 0.3, 180, -1, "III"),  # Park's C10: curling, angled, shallow, inside, with the motion
        (-80, 0.3, 270, -1, "O/N/A"),  # his C9: the same, against the motion
        (-80, 0.3, 225, -1, "II"),
        (-80, 0.9, 180, -1, "V"),
        (-115, 0.5, 190, -1, "IV"),
        (-35, 0.3, 180, -1, "I"),
        (-80, 0.3, 45, 1, "N/A"),
        (-80, 0.3, 180, 0, "III"),  # the imaginary joint is at infinity
        (-80, 0.3, 180, 1, "III"),
        (-80, -0.3, 180, -1, ""),
    ],
)
def test_each_mode_has_its_own_resistances(pitch, depth, path, turn, mode):
    x, z = 0.004 * np.cos(np.radians([path, path - 90]))
    met = sunk(pitch, depth).move(
        (2 + x, 0, z - depth), pitch_deg=pitch + turn * 0.02, seconds=0.01
    )
    assert met.mode == mode
    parts = {"I": "s", "II": "p", "III": "sp", "IV": "p2", "V": "sp2", "N/A": "", "": ""}
    if mode in parts:
        sizes = {"s": met.separation, "p": met.penetration, "2": met.secondary}
        assert "".join(name for name, size in sizes.items() if size) == parts[mode]


def test_a_bucket_that_is_held_still_has_no_mode():
    worksite = sunk(-80, 0.3)
    pressed, held = (worksite.move((2, 0, -0.304), pitch_deg=-80, seconds=0.01) for _ in range(2))
    assert pressed.mode and not held.mode


def test_separation_builds_and_drops_every_ts_without_a_step():
    forces = np.array([met.separation for met in drag(sunk(-80, 0.3), -80, 0.3, 1.2)])[100:]
    lines = np.abs(np.fft.rfft(forces - forces.mean(), 1 << 15))
    buried = 0.3 / math.sin(math.radians(45))
    assert 0.002 * (1 << 15) / lines.argmax() == pytest.approx(2.25 * buried * 0.05, rel=0.02)
    assert forces.min() / forces.max() == pytest.approx(0.6, abs=0.05)
    assert np.abs(np.diff(forces)).max() < 0.1 * forces.max()


def test_the_force_does_not_depend_on_the_cells_or_the_step():
    drafts = [
        np.mean([met.force[0] for met in drag(sunk(-80, 0.3, cell=cell), -80, 0.3, 1.5, step)][20:])
        for cell, step in ((0.05, 0.003), (0.1, 0.02))
    ]
    assert drafts[0] == pytest.approx(drafts[1], rel=0.03)


def test_a_bucket_fills_with_swollen_soil_spills_the_rest_and_dumps_a_heap_at_repose():
    worksite = Worksite(BUCKET, Site(soil=CLAY, cells=160))
    worksite.move((4, 0, 0.1), pitch_deg=-80, seconds=1)
    worksite.move((3.6, 0, -0.3), pitch_deg=-80, seconds=1)
    start = worksite.contact().load
    assert worksite.move((2.6, 0, -0.3), pitch_deg=-80, seconds=1).load - start == pytest.approx(
        1.2 * 0.3 * 1.4, rel=0.08
    )
    full = worksite.move((-1, 0, -0.3), pitch_deg=-80, seconds=3)
    assert 1 <= full.fill < 1.1
    assert worksite.heights_at(0.0, [-0.9, 0.9]).min() > 0.15
    worksite.move((-1.5, 0, 0.3), pitch_deg=-180, seconds=0.5)
    worksite.move((-1.5, 0, 3.0), pitch_deg=-180, seconds=1)
    held = worksite.move((0, 4, 3.0), pitch_deg=-180, seconds=1)
    assert held.fill > 0.9
    assert held.force == pytest.approx((0, 0, -held.load / 1.4 * 2090 * 9.80665), rel=0.01)
    assert worksite.move((0, 4, 3.0), pitch_deg=-30, seconds=8).load == 0
    relief = worksite.relief()
    heap = relief.z[relief.y > 2.5]
    assert heap.sum() * worksite.cell**2 == pytest.approx(held.load)
    assert np.abs(np.diff(heap)).max() / worksite.cell == pytest.approx(
        math.tan(math.radians(32)), rel=0.05
    )


def test_a_trench_stands_in_clay_and_slumps_in_sand():
    steepest = {}
    for soil in (SAND, CLAY):
        worksite = sunk(-80, 0.5, soil)
        drag(worksite, -80, 0.5, 1.2, 0.05)
        worksite.move((0.8, 0, 3), pitch_deg=-150, seconds=10)
        across = worksite.heights_at(1.4, np.arange(-1.5, 1.5, worksite.cell))
        steepest[soil.cohesion] = np.degrees(
            np.arctan(np.abs(np.diff(across)).max() / worksite.cell)
        )
    assert steepest[0] == pytest.approx(34, abs=1.5)
    assert steepest[13000] > 65


def test_a_height_map_image_needs_its_relief_and_has_north_at_the_top(tmp_path):
    from PIL import Image

    Image.fromarray(np.tile(np.linspace(255, 0, 32).astype("u1")[:, None], 64)).save(
        tmp_path / "map.png"
    )
    with pytest.raises(InputError, match="relief"):
        Site(heightmap=tmp_path / "map.png").heights()
    heights = Site(heightmap=tmp_path / "map.png", relief=2.0).heights()
    assert heights.shape == (128, 256)
    assert heights[-1] - heights[0] == pytest.approx(2.0)


@pytest.mark.parametrize(
    ("tip", "seconds", "cause"),
    [((0, 0, math.nan), 1, "finite"), ((0, 0, 0), 0, "0 to 10 s"), ((2500, 0, 0), 1, "metres")],
)
def test_a_bad_move_is_explained(tip, seconds, cause):
    with pytest.raises(InputError, match=cause):
        sunk(-80, 0.1).move(tip, pitch_deg=0, seconds=seconds)
