import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import io, signal

from hapticd.base.errors import InputError
from hapticd_calibration.analysis import analyze
from hapticd_calibration.records import Record
from hapticd_calibration.results import Analysis
from tests.calibration.plants import (
    RATE,
    matches,
    noisy,
    periodic,
    plant,
    random_case,
    respond,
    white,
)

MODES = [(20, 0.05), (90, 0.02)]
PLANT = plant(MODES, (1, 0.5))
NOISE = white(16384)
TIME = np.arange(16384) / RATE
RECORD = noisy(NOISE, respond(PLANT, NOISE))


def assert_modes(analysis, truths=MODES):
    assert len(analysis.modes) == len(truths), analysis.modes
    assert all(map(matches, analysis.modes, truths)), analysis.modes


def hits(*starts):
    u = np.zeros(16384)
    for start in starts:
        u[start : start + 3] = 0.5, 1, 0.5
    return u


@pytest.mark.parametrize("seed", [*range(12), 15, 28])
def test_random_plants(seed):
    record, truths, _ = random_case(seed)
    analysis = analyze(record)
    assert_modes(analysis, truths)
    assert not analysis.distortion.nonlinear


INPUTS = {
    "short noise": NOISE[:1024],
    "coloured noise": signal.lfilter(*signal.butter(6, 0.3), NOISE),
    "chirp": signal.chirp(TIME, 1, TIME[-1], 200),
    "one hit": hits(0),
    "several hits": hits(300, 4500, 8000, 12100),
    "step": 1.0 * (TIME > 3),
    "one period": periodic(1, points=8192),
    "short periods": periodic(40, points=128),
    "binary": np.tile(signal.max_len_seq(11)[0] - 0.5, 6),
}


@pytest.mark.parametrize("name", INPUTS)
def test_any_input(name):
    analysis = analyze(noisy(INPUTS[name], respond(PLANT, INPUTS[name])))
    assert_modes(analysis)
    assert not (analysis.distortion and analysis.distortion.nonlinear)


def test_a_period_is_found_among_gaps_and_its_transient_dropped():
    steady = periodic(8, points=1000)
    u = np.r_[np.zeros(3000), steady, np.zeros(500), steady[:2500]]
    analysis = analyze(noisy(u, respond(PLANT, u)))
    assert analysis.method.startswith("7 periods of 1,000 samples")
    assert_modes(analysis)


@pytest.mark.parametrize("periods", [None, 1, 4])
def test_response_error_and_coherence_match_theory(periods):
    u = periodic(periods, points=16384) if periods else NOISE
    y = respond(PLANT, u, "spectrum")
    response = analyze(noisy(u, y, down=10, period=periods and 16384)).response
    s = 2j * np.pi * np.array(response.frequency_hz) / RATE
    true = np.polyval(PLANT[0], s) / np.polyval(PLANT[1], s)
    found = response.gain * np.exp(1j * np.radians(response.phase_deg))
    errors = np.abs(found - true) / response.std / response.gain
    assert np.median(errors) == pytest.approx(np.sqrt(np.log(2)), rel=0.3)  # Rayleigh's
    coherence = 1 / (1 + 0.1 * y.var() / u.var() / np.abs(true) ** 2)
    assert np.mean(np.abs(response.coherence - coherence)) < 0.06


def test_standard_errors_match_the_scatter():
    u = NOISE[:2048]
    y = respond(plant([(50, 0.1)]), u)
    modes = [analyze(noisy(u, y, seed, down=15)).modes[0] for seed in range(20)]
    for errors in (
        [(mode.frequency_hz - 50) / mode.frequency_std for mode in modes],
        [(mode.damping_ratio - 0.1) / mode.damping_std for mode in modes],
    ):
        assert 0.6 < np.sqrt(np.mean(np.square(errors))) < 1.5


@pytest.mark.parametrize("samples", [3, 200])
def test_delay_static_gain_and_flat_bandwidth(samples):
    y = -2 * respond(plant([(50, 0.1)]), NOISE)
    analysis = analyze(noisy(NOISE[samples:], y[:-samples]))
    assert analysis.delay * RATE == pytest.approx(samples + 0.5, abs=0.1)
    assert analysis.static_gain == pytest.approx(-2, rel=0.01)
    # |1 - r² + 0.2 j r|² = 10^-0.3
    edge = 50 * np.sqrt(min(np.roots([1, -1.96, 1 - 10**-0.3])))
    assert analysis.flat_bandwidth_hz == pytest.approx(edge, rel=0.01)


def test_an_output_that_leads_is_warned_of():
    assert "leads" in analyze(noisy(NOISE[:-5], NOISE[5:])).warnings[0]


@pytest.mark.parametrize("filter_", [([2], [1]), ([0.1], [1, -0.9]), signal.butter(2, 0.2)])
def test_a_plant_without_a_resonance_has_no_mode(filter_):
    assert analyze(noisy(NOISE, signal.lfilter(*filter_, NOISE))).modes == ()


def test_offset_drift_and_hum_are_not_modes():
    y = RECORD.output + 50 + 2 * TIME + 0.5 * np.sin(2 * np.pi * 50 * TIME)
    assert_modes(analyze(replace(RECORD, input=NOISE + 3, output=y)))


def test_five_modes_and_a_band():
    truths = [(10, 0.02), (33, 0.01), (70, 0.03), (75, 0.01), (220, 0.02)]
    record = noisy(NOISE, respond(plant(truths, (1, -0.5, 0.4, 0.3, 0.2)), NOISE, "spectrum"))
    assert_modes(analyze(record), truths)
    assert_modes(analyze(record, band=(20, 50)), truths[1:2])


def test_a_free_mass_has_no_static_gain():
    above, below = plant([(60, 0.05)])
    y = respond((above, np.polymul(below, [1, 0.01, 0])), NOISE)
    analysis = analyze(noisy(NOISE, y, down=100, kind="position"))
    assert_modes(analysis, [(60, 0.05)])
    assert analysis.static_gain is analysis.flat_bandwidth_hz is analysis.lumped is None


@pytest.mark.parametrize("odd_lines", [True, False])
@pytest.mark.parametrize("power", [1, 2, 3])
def test_even_and_odd_distortion(odd_lines, power):
    u = periodic(5, points=32768, odd=True, band=(1, 200)) if odd_lines else NOISE
    y = respond(PLANT, u)
    y /= y.std()
    found = analyze(noisy(u, y + 0.04 * y**power)).distortion
    assert (found.even_db is not None, found.odd_db is not None) == (power == 2, power == 3)
    assert found.nonlinear == (power > 1)
    if power > 1:  # for a Gaussian, the part of x^n that is not linear has a variance of n!
        level = 10 * np.log10(0.04**2 * (2, 6)[power - 2])
        assert (found.even_db or found.odd_db) == pytest.approx(level, abs=4)


def test_histograms_and_what_is_carried_over():
    u = np.random.default_rng(0).uniform(2, 4, 16384)
    record = noisy(u, respond(PLANT, u - 3), spoiled=("It clipped.",), notes=("Tared.",), axis="y")
    analysis = analyze(record)
    found = analysis.histograms["input"]
    assert (found.mean, found.std, found.excess_kurtosis) == pytest.approx((3, 3**-0.5, -1.2), 0.02)
    assert np.dot(found.density, np.diff(found.edges)) == pytest.approx(1)
    assert (analysis.spoiled, analysis.notes[:-1]) == (record.spoiled, record.notes)
    assert "Coherence is below" in analysis.notes[-1]
    assert Analysis.model_validate_json(analysis.model_dump_json()) == analysis


def test_a_mode_lost_in_noise_is_warned_of_and_not_given():
    analysis = analyze(noisy(NOISE, respond(plant([(5, 0.02), (300, 0.1)]), NOISE)))
    assert_modes(analysis, [(5, 0.02)])
    assert any("Coherence is below" in warning for warning in analysis.warnings)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"output": np.zeros(16384)}, "output is constant"),
        ({"input": np.full(16384, 0.1)}, "input is constant"),
        ({"input": TIME}, "straight line"),
        ({"output": NOISE}, "are the same"),
        ({"output": np.where(TIME == 1, np.nan, NOISE)}, "sample 1,001"),
        ({"output": NOISE[1:]}, "same length"),
        ({"input": NOISE[:99], "output": NOISE[1:100]}, "too short"),
        ({"period": 20000}, "too short"),
        ({"rate": 0.0}, "positive rate"),
        ({"output": white(16384, 1), "spoiled": ("It clipped.",)}, "coherence.*It clipped"),
        ({"input": np.sin(2 * np.pi * 10 * TIME)}, "excites only 1"),
        (dict.fromkeys(["input", "output"], np.broadcast_to(0.0, 2**24 + 1)), "is the most"),
    ],
)
def test_refusals(change, cause):
    with pytest.raises(InputError, match=f"^simulated plant: .*{cause}"):
        analyze(replace(RECORD, **change))


SHAPES = [
    lambda x: x,
    np.sign,
    np.cumsum,
    np.square,
    lambda x: 1.0 * (x == x.max()),
    lambda x: np.resize(x[:70], len(x)),
    lambda x: np.resize(x[:2], len(x)),
    lambda x: respond(PLANT, x),
    lambda x: np.roll(x, 40) * 1e30,
]


@settings(max_examples=60)
@given(
    st.integers(256, 1500),
    st.sampled_from(SHAPES),
    st.sampled_from(SHAPES),
    st.sampled_from([None, None, 8, 70, 256]),
)
def test_odd_records_give_figures_or_a_message(count, source, system, period):
    u = source(white(count, count))
    try:
        analysis = analyze(Record(u, system(u), RATE, "odd", "force", period))
    except InputError:
        return
    assert all(0 <= coherence <= 1 for coherence in analysis.response.coherence)
    assert all(0 < mode.frequency_hz < RATE for mode in analysis.modes)


def test_silverbox(public_data):
    path = public_data / "sysid/silverbox_SNLS80mV.csv"
    u, y = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1), unpack=True)
    for rows in slice(None), slice(40650, 127400):
        analysis = analyze(Record(u[rows], y[rows], 610.35, "Silverbox"))
        (mode,) = analysis.modes
        assert 68.5 < mode.frequency_hz < 71
        assert 0.04 < mode.damping_ratio < 0.06
        assert analysis.distortion.nonlinear
        assert analysis.distortion.odd_db > -25  # its spring is cubic


def test_emps_has_no_mode(public_data):
    data = io.loadmat(public_data / "sysid/DATA_EMPS.mat")
    assert analyze(Record(data["vir"].ravel(), data["qm"].ravel(), 1000, "EMPS")).modes == ()


def test_it_imports_neither_numba_nor_matplotlib():
    code = "import sys, hapticd_calibration.analysis; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "matplotlib"} & set(loaded)


def test_a_very_sharp_peak_needs_a_narrow_band():
    u = white()
    record = noisy(u, respond(plant([(190, 0.0003)]), u))
    analysis = analyze(record)
    assert analysis.modes == ()
    assert any("Narrow the band" in warning for warning in analysis.warnings)
    assert_modes(analyze(record, band=(180, 200)), [(190, 0.0003)])


@pytest.mark.parametrize("seed", [10, 65, 110])
def test_unrelated_wandering_signals_are_refused(seed):
    u, y = (np.cumsum(white(3000, seed + n)) for n in (0, 999))
    with pytest.raises(InputError, match="coherence"):
        analyze(Record(u, y, RATE, "unrelated"))
