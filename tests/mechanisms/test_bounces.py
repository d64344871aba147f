import numpy as np
import pytest

pytest.importorskip("mujoco")

from tests.mechanisms import linkages as lk
from tests.mechanisms.linkages import G, built, example, put

RADIUS, MASS = 0.018, 0.05


def ball(folder, **floor):
    fields = example("ball")
    fields["floor"] |= floor
    return built(folder, fields)


def track(simulation, seconds, step=0.001):
    found = []
    for _ in range(round(seconds / step)):
        simulation.advance(step)
        found.append(simulation.qpos)
    return np.array(found)


@pytest.mark.parametrize(("e", "seconds"), [(0.3, 0.35), (0.6, 0.66), (0.85, 1.05), (1, 1.3)])
def test_bounce_heights_fall_by_e_squared(e, seconds, tmp_path):
    simulation = ball(tmp_path, restitution=e)
    put(simulation, (0, 0, 0.2 + RADIUS), (0.2, 0, 0))
    simulation.release()
    z = track(simulation, seconds)[:, 2] - RADIUS
    tops = [0.2, *z[1:-1][(z[1:-1] > z[:-2]) & (z[1:-1] >= z[2:])]][:4]
    assert len(tops) >= 3
    assert np.divide(tops[1:], tops[:-1]) == pytest.approx(e**2, rel=0.003)


def test_it_is_thrown_with_the_markers_velocity_and_leaves_a_trail(tmp_path):
    simulation, start, velocity = ball(tmp_path), np.array([0.1, 0, 0.1]), np.array([-0.3, 0.2, 1])
    put(simulation, start, velocity)
    simulation.release()
    put(simulation, (0, 0, 0.05))  # which it no longer heeds
    simulation.advance(0.205)
    (trail,) = simulation.instant().lines
    times = np.arange(21)[:, None] * 0.01
    assert trail.dotted
    assert trail.points == pytest.approx(start + velocity * times - times**2 * (0, 0, G / 2))
    simulation.reset()
    assert (simulation.phase, simulation.instant().lines) == ("held", ())


def test_a_fast_ball_does_not_tunnel(tmp_path):
    simulation = ball(tmp_path, restitution=0.5)
    put(simulation, (0, 0, 0.1), (0, 0, -60))
    simulation.release()
    assert track(simulation, 0.005)[:, 2].min() > RADIUS - 1e-4
    assert simulation.instant().velocities[1, 2] == pytest.approx(30, rel=0.01)


def test_it_rolls_to_rest_and_then_yields_as_a_rolling_ball(tmp_path):
    fields = example("ball")
    fields["floor"]["restitution"], fields["joint"]["flight"]["damping"] = 0.5, 3e-4
    simulation = built(tmp_path, fields)
    put(simulation, (0, 0, 0.04), (0.2, 0, 0))
    simulation.release()
    simulation.advance(1.7)
    rest = track(simulation, 0.1)[:, :3]
    assert np.ptp(rest, axis=0).max() < 1e-6
    assert rest[-1, 2] == pytest.approx(RADIUS, abs=1e-4)
    local = simulation.local(*simulation.handle)
    assert local.acceleration == pytest.approx(0, abs=1e-3)
    assert local.mobility == pytest.approx(np.diag([5 / 7, 5 / 7, 0]) / MASS, abs=0.1)
    simulation.pull(*simulation.handle, (0, 0, 2))
    simulation.advance(0.01)
    local = simulation.local(*simulation.handle)
    assert local.acceleration == pytest.approx([0, 0, -G])
    assert local.mobility == pytest.approx(np.eye(3) / MASS)


def test_the_hand_cannot_put_it_under_the_floor(tmp_path):
    simulation = ball(tmp_path)
    put(simulation, (0.1, 0, -0.03))
    assert simulation.instant().centres[1] == pytest.approx([0.1, 0, RADIUS], abs=1e-6)
    assert simulation.instant().shortfall == pytest.approx(0.03 + RADIUS, abs=1e-6)


def test_a_box_dropped_flat_rebounds_flat_and_a_tilted_one_settles(tmp_path):
    def box(turn):
        shape = {"shape": "box", "size": [0.04] * 3, "at": [0, 0, 0.07], "turn_deg": turn}
        joint = {"type": "free", "between": ["ground", "die"]}
        fields = {"body": {"die": {"shapes": [shape]}}, "joint": {"flight": joint}}
        simulation = built(tmp_path, fields | {"floor": {"restitution": 0.5}})
        simulation.release()
        return simulation

    flat, tilted = box([0, 0, 0]), box([20, 10, 0])
    path = track(flat, 0.18)
    assert path[110:, 2].max() - 0.02 == pytest.approx(0.05 / 4, rel=0.01)
    assert path[-1, 3] == pytest.approx(1, abs=1e-5)
    tilted.advance(1.2)
    assert tilted.qpos[2] == pytest.approx(0.02, abs=2e-4)
    assert tilted.instant().energy.kinetic < 1e-8


def test_a_hinged_bar_rebounds_from_the_floor(tmp_path):
    fields = lk.pendulum() | {"floor": {"height": 0.29, "restitution": 0.7, "friction": 0}}
    fields["body"]["bar"]["shapes"] = [{"shape": "sphere", "radius": 0.01, "at": [0.1, 0, 0.35]}]
    simulation = built(tmp_path, fields)
    simulation.release()
    top = track(simulation, 0.24)[130:, 0].max()
    assert np.hypot(0.1, 0.05) * np.sin(top + np.arctan(0.5)) == pytest.approx(
        0.05 * 0.49, rel=0.01
    )
