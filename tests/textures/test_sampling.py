from functools import cache

import numpy as np
import pytest

import hapticd
from hapticd import DeviceError, InputError, Texture
from hapticd.driver.interface import open_driver, twin_of
from hapticd.runtime.servo import Servo
from hapticd.runtime.stalls import Saturation
from hapticd.scene.measurement import Conditions
from hapticd.servo.rows import Flag
from hapticd.servo.tick import run_unpaced
from hapticd.textures.sampling.analysis import _stroke_warnings, analyse
from hapticd.textures.sampling.bounce import bounce_share
from hapticd.textures.sampling.legs import weight_of
from hapticd.textures.sampling.specimens import laid
from hapticd.textures.sampling.statistics import figures
from hapticd.textures.sampling.strokes import Setup, run_strokes, simulate_strokes
from hapticd.textures.traces import traces_of
from tests.rigs import Hardware

SANDPAPERS = [f"sandpaper-p{grit}" for grit in (50, 80, 120, 220)]


def setup(device="sim", **conditions):
    conditions = Conditions(**{"model": "anchored", **conditions})
    return Setup.anew(open_driver(device).profile, conditions)


@cache
def sampled(specimen, model="anchored"):
    return analyse(simulate_strokes(setup(seed=1, model=model), specimen), specimen)


def closes(texture, measured):
    seen = figures(simulate_strokes(setup(), virtual=texture).traces())
    return (
        seen.friction_mean == pytest.approx(measured.friction_mean, rel=0.03)
        and seen.friction_std == pytest.approx(measured.friction_std, rel=0.15)
        and seen.height_std == pytest.approx(measured.height_std, rel=0.15)
    )


@pytest.mark.parametrize("specimen", SANDPAPERS)
def test_closure(specimen):
    texture = sampled(specimen)
    record = texture.measurement
    assert record.simulated and record.fitted
    assert not record.warnings and not record.unresolved
    assert closes(texture, record.measured)
    assert closes(texture.replace(seed=99), record.measured)  # a pattern that the fit never saw
    assert closes(Texture.load(specimen), record.measured)  # shipped, from another sheet


def test_closure_tells_papers_apart():
    assert not closes(Texture.load("sandpaper-p50"), sampled("sandpaper-p220").measurement.measured)


@pytest.mark.parametrize(("device", "within"), [("sim", 0.02), ("sim-touch", 0.05)])
@pytest.mark.parametrize(
    "conditions",
    [
        {},
        {"start": (-0.03, 0), "end": (0.03, 0)},
        {"start": (0, 0.025), "end": (0, -0.025)},
        {"tilt_deg": (3, 1)},
        {"tilt_deg": (10, 0)},
        {"tilt_deg": (3, 0), "both_ways": False},
        {"offset": 0.004},
    ],
)
def test_acetate_reads_its_true_friction_however_it_lies(device, within, conditions):
    strokes = simulate_strokes(setup(device, strokes=6, **conditions), "acetate")
    assert figures(strokes.traces()).friction_mean == pytest.approx(0.25, rel=within)
    along = np.argmax(np.abs(tuple(strokes.setup.course.direction)))
    tilt = conditions.get("tilt_deg", (0.115, 0))[along]
    assert np.degrees(np.arctan(strokes.slope[along])) == pytest.approx(tilt, abs=0.1)


def test_the_air_stroke_reads_the_devices_own_friction():
    """The closed form is for slides. On a jointed arm the forearm's friction adds to it."""
    profile = setup().profile
    slides = profile.replace(mechanics=profile.mechanics.replace(link_length=None))
    chosen = Setup.anew(slides, Conditions(strokes=2, model="anchored"))
    for leg in simulate_strokes(chosen, "acetate").passes[0]:
        assert leg.course.drag(leg.air).mean() == pytest.approx(0.04 + 0.5 * 0.06, abs=0.002)


def test_the_arms_weight_is_measured_and_is_no_part_of_the_load():
    main, *_ = simulate_strokes(setup("sim-touch", strokes=2), "acetate").passes
    assert weight_of(main) == pytest.approx(0.53, abs=0.04)
    pressing = weight_of(main) - main[0].lines[0]["drive"][:, 2].mean()
    assert pressing == pytest.approx(0.6, abs=0.06)


def test_a_default_sampling_finds_the_surface_behind_the_devices_ringing():
    """The simulated grains' own friction is 0.55. Their slopes add to what is read."""
    texture = sampled("sandpaper-p80", None)
    record = texture.measurement
    assert texture.model == "equalised" and not record.warnings
    assert record.conditions.also == ((0.02, 1.0), (0.11, 1.0), (0.06, 0.6))
    assert record.surface.friction_mean == pytest.approx(0.55, rel=0.04)
    assert record.surface.friction_std < 0.6 * record.measured.friction_std
    assert closes(texture.replace(seed=99), record.measured)
    assert figures(traces_of(texture)[0]).present() == pytest.approx(
        record.measured.present(), rel=0.01
    )


def test_strokes_that_were_stored_one_way_give_the_figures_that_they_did():
    texture = Texture.load("sandpaper-p50-anchored")
    assert figures(traces_of(texture)[0]).present() == pytest.approx(
        texture.measurement.measured.present(), rel=1e-3
    )


def test_a_smooth_sheet_is_marked_unresolved_and_rendered_smooth():
    texture = sampled("acetate")
    assert set(texture.measurement.unresolved) == {
        "friction_std",
        "height_std",
        "correlation_length",
    }
    assert (texture.friction_std, texture.height_std) == (0, 0)
    assert texture.friction_mean == pytest.approx(0.25, rel=0.02)
    assert texture.measurement.noise_floor.height_std == pytest.approx(3e-5 / 12**0.5)


def test_strokes_follow_the_conditions():
    conditions = {"start": (0.01, -0.02), "end": (0.01, 0.02), "speed": 0.1, "rate": 2000}
    made = simulate_strokes(setup(strokes=3, spacing=0.004, load=0.7, **conditions), "acetate")
    (first, last), (back,) = (leg.lines for leg in made.passes[0])
    rows = first, back, last
    assert np.polyfit(back["time"], back["position"][:, 1], 1)[0] == pytest.approx(-0.1, rel=0.01)
    assert [line["position"][:, 0].mean() for line in rows] == pytest.approx(
        [0.014, 0.01, 0.006], abs=1e-4
    )
    assert np.polyfit(rows[0]["time"], rows[0]["position"][:, 1], 1)[0] == pytest.approx(
        0.1, rel=0.01
    )
    assert rows[0]["drive"][:, 2].mean() == pytest.approx(0.074 - 0.7, abs=0.007)
    assert rows[0]["dt"] == pytest.approx(1 / 2000)


def test_the_approach_is_gentle():
    chosen = setup(strokes=1)
    twin = twin_of(chosen.profile)
    twin.release(laid("acetate", chosen.conditions))
    servo = Servo(twin, chosen.rate, history=1 << 16)
    reader = servo.port.samples.reader()
    run_strokes(servo, chosen)
    rows = reader.read()
    assert rows["velocity"][:, 2].min() > -0.025
    assert rows["force"][:, 2].min() > -1.15


def test_bounce_is_reported_when_the_tip_really_leaves_the_surface():
    gentle, rough = (
        simulate_strokes(setup(strokes=4, **conditions), "sandpaper-p50")
        for conditions in ({}, {"speed": 0.2, "load": 0.5})
    )
    assert bounce_share(gentle) < 0.002
    (warning,) = (each for each in analyse(rough, "").measurement.warnings if "bounced" in each)
    assert "damping" not in warning


def test_the_thesiss_undamped_stroke_works():
    seen = figures(simulate_strokes(setup(strokes=2, damping=0.0), "sandpaper-p220").traces())
    assert 0.5 < seen.friction_mean < 0.65


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"load": 3.0}, "would saturate"),
        ({"start": (0.3, 0)}, "outside the workspace"),
        ({"spacing": 0.02}, "outside the workspace"),
        ({"end": (0.03, 0)}, "Lengthen it"),
        ({"speed": 0.002}, "--max-samples"),
        ({"speed": 2.0}, "speed"),
        ({"strokes": 0}, "strokes"),
    ],
)
def test_impossible_conditions_are_refused_before_anything_moves(conditions, message):
    with pytest.raises(InputError, match=message):
        setup(**conditions)


def test_no_contact_and_saturation_are_clear_errors():
    with pytest.raises(DeviceError, match="No contact"):
        simulate_strokes(setup(strokes=1))
    weak = setup().profile.replace(limits=setup().profile.limits.lowered(peak_force=1.1))
    with pytest.raises(DeviceError, match="saturated in stroke 1"):
        simulate_strokes(Setup.of(weak, Conditions()), "sandpaper-p50")
    with pytest.raises(DeviceError, match="not above the base height"):
        simulate_strokes(setup(base_height=0.01), "acetate")


def test_sampling_in_real_time_gives_the_device_back():
    with hapticd.open("sim", rate=2000) as device:
        short = {"strokes": 1, "start": (0.01, 0), "end": (-0.01, 0), "base_height": -0.005}
        texture = device.sample("acetate", fast=False, rate=1000, also=(), **short)
        assert texture.measurement.measured.friction_mean == pytest.approx(0.25, abs=0.03)
        assert (device.status().rate, device.status().state) == (2000, "idle")
        assert device.render(texture, seconds=1).contact > 0


def test_hardware_needs_confirmation_and_faults_if_it_does_not_follow():
    with hapticd.Device(driver := Hardware()) as device:
        with pytest.raises(DeviceError, match="move by itself"):
            device.sample("paper")
        with pytest.raises(hapticd.FaultError, match="frozen"):
            device.sample("paper", confirm=True)
        assert not driver.motor.any()


def stalling(pause, every):
    """A simulated device whose computer stands still now and then."""
    twin = twin_of(open_driver("sim").profile)
    servo = Servo(twin, 5000, history=2 * every)

    def advance(ticks):
        run_unpaced(servo.loop, min(ticks, every), 1 / servo.rate)
        run_unpaced(servo.loop, 1, pause)

    servo.advance = advance
    return twin, servo


@pytest.mark.parametrize(("specimen", "pause"), [("sandpaper-p220", 0.017), ("acetate", 0.04)])
def test_stalls_neither_end_a_sampling_nor_roughen_it(specimen, pause):
    plan, (twin, servo) = setup(strokes=4), stalling(pause, 4096)
    twin.release(laid(specimen, plan.conditions))
    stalled = run_strokes(servo, plan)
    assert (stalled.rows["flags"] & Flag.SLEW).any()
    calm, seen = figures(simulate_strokes(plan, specimen).traces()), figures(stalled.traces())
    assert seen.friction_mean == pytest.approx(calm.friction_mean, rel=0.01)
    assert seen.friction_std == pytest.approx(calm.friction_std, rel=0.05)
    assert seen.height_std == pytest.approx(calm.height_std, rel=0.05)
    assert any("left out" in each for each in _stroke_warnings(stalled))


def test_a_loop_that_never_stops_stalling_is_refused():
    plan, (twin, servo) = setup(strokes=1), stalling(0.006, 256)
    twin.release(laid("acetate", plan.conditions))
    with pytest.raises(DeviceError, match="too busy"):
        run_strokes(servo, plan).traces()


@pytest.mark.parametrize(
    ("pause", "flag", "found"), [(5e-4, Flag.SLEW, 1), (0.03, Flag.SLEW, 0), (0.03, Flag.PEAK, 1)]
)
def test_only_the_slew_of_a_jolt_is_excused_even_in_a_later_batch(pause, flag, found):
    rows = np.zeros(100, [("time", float), ("dt", float), ("flags", int)])
    rows["dt"], rows["flags"][92] = 5e-4, flag
    rows["dt"][90] = pause
    rows["time"], saturation = rows["dt"].cumsum(), Saturation()
    assert [len(saturation.of(e)) for e in (rows[:91], rows[:0], rows[91:])] == [0, 0, found]
