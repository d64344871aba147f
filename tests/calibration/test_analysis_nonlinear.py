import math

import numpy as np
import pytest
from scipy import signal

from hapticd_calibration.analysis import analyze
from hapticd_calibration.summary import remarks, summarise
from tests.calibration.plants import RATE, matches, noisy, plant, respond, white

COUNT, STEPS = 1024, 8
HERTZ, DAMPING = 90, 0.03
FORCES = {
    "hardening": lambda x, v: 0.4 * x**3,
    "softening": lambda x, v: 0.6 * (math.tanh(x) - x),
    "friction": lambda x, v: 0.02 * math.tanh(30 * v),
}


def sweep(steps=1):
    time = np.arange(COUNT * steps) / steps / RATE
    return 0.09 * signal.chirp(time, 20, COUNT / RATE, 200, phi=-90)


def shaken(u, force):
    """An oscillator's position, with time in radians of its small motion."""
    step, x, v, path = math.tau * HERTZ / RATE / STEPS, 0.0, 0.0, []
    for push in u.tolist():
        path.append(x)
        v += step * (push - x - 2 * DAMPING * v - force(x, v))
        x += step * v
    return np.array(path[::STEPS])


@pytest.mark.parametrize("kind", FORCES)
def test_a_swept_nonlinear_resonance_is_one_mode_and_is_named(kind):
    y = shaken(sweep(STEPS), FORCES[kind])
    analysis = analyze(noisy(sweep(), y, down=40), band=(45, 170))
    (mode,) = analysis.modes
    assert mode.nonlinearity == kind and analysis.distortion.nonlinear
    assert kind in summarise(analysis) and "this level of drive" in summarise(analysis)
    if kind == "friction":
        assert mode.frequency_hz == pytest.approx(HERTZ, rel=0.01) and mode.damping_ratio > DAMPING
    else:  # the spring that fits the force best, by least squares
        stiffness = 1 + np.dot([FORCES[kind](x, 0) for x in y], y) / np.dot(y, y)
        assert mode.frequency_hz == pytest.approx(HERTZ * stiffness**0.5, rel=0.01)
        assert mode.damping_ratio == pytest.approx(DAMPING, rel=0.2)


@pytest.mark.parametrize("u", [sweep(), white(2048)], ids=["sweep", "noise"])
def test_close_modes_of_a_linear_system_are_both_found(u):
    truths = [(90, 0.02), (96, 0.025)]
    analysis = analyze(noisy(u, respond(plant(truths, (1, 0.7)), u), down=40))
    assert len(analysis.modes) == 2 and all(map(matches, analysis.modes, truths))
    assert not any(mode.nonlinearity for mode in analysis.modes)


def test_only_what_needs_action_is_a_warning_and_is_said_once():
    u = white(2048)
    y = respond(plant([(20, 0.05), (30, 0.05)]), u)
    record = noisy(u, y + 0.05 * y**3 / y.var(), down=30, kind="force", axis="x")
    found = analyze(record)
    assert found.distortion.nonlinear and found.warnings == ()
    assert all(each in summarise(found) for each in ("Coherence is", "No lumped", "level of drive"))
    assert "No lumped" in analyze(record, given={"m2": 0.0075}).warnings[0]
    axes = [found.replace(axis=axis, warnings=("Mend it.", f"Mend {axis}.")) for axis in "xy"]
    assert remarks(axes) == ["Axes x, y. Mend it.", "Axis x. Mend x.", "Axis y. Mend y."]
