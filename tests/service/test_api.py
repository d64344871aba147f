"""The same program, on a device in this process and through the service."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import hapticd
from hapticd import Plane, Scene, Texture
from hapticd.service.schema import schema
from tests.rigs import until


@pytest.fixture(params=["in-process", "connected"])
def device(request, serve, cleanup):
    if request.param == "in-process":
        return cleanup.enter_context(hapticd.open("sim", rate=1000, wait="sleep"))
    return cleanup.enter_context(hapticd.connect(port=serve().port, lease=5))


def test_render_counts_and_streams(device):
    telemetry, events = device.telemetry(), device.events()
    counts = device.render("sandpaper-p50", seconds=1.5)
    assert (counts.ended_by, device.status().force) == ("time", (0, 0, 0))
    seen, batches = [], []
    until(lambda: seen.extend(events.read()) or any(e.get("state") == "idle" for e in seen))
    until(lambda: batches.append(telemetry.read()) or np.any(np.concatenate(batches)["state"] == 2))
    rows = np.concatenate(batches)
    assert np.all(np.diff(rows["tick"]) == 1) and telemetry.dropped == 0
    assert np.count_nonzero(rows["state"] == 1) == counts.ticks
    assert [e["state"] for e in seen if "state" in e] == ["running", "stopping", "idle"]
    assert sum(e["event"] == "slip" for e in seen) == counts.slips > 0


def test_a_soil_is_sampled_then_dug(device):
    soil = device.perform("soil", depths=[0.004, 0.01], speeds=[0.14], known={"cohesion": 0.0})
    assert soil.friction_deg == pytest.approx(38, abs=2) and soil.measurement.simulated
    assert 0 < device.load(soil).verdict.force_scales[0] < 1
    device.start()
    until(lambda: device.terrain().z.max() > -0.018)
    device.stop()
    device.change(soil={"cohesion": 20})
    relief = device.terrain()
    assert relief.z.shape == (len(relief.y), len(relief.x)) and relief.z.min() < -0.021
    assert relief.mass == pytest.approx(0.15 * 0.12 * 0.03 * soil.density, rel=1e-9)
    device.load(soil)
    assert not device.terrain().loose.any()
    with pytest.raises(hapticd.InputError, match="no task 'dig'"):
        device.perform("dig")


def test_a_reply_gives_the_tick_at_which_it_took_effect(device):
    telemetry, batches = device.telemetry(), []
    started = device.start()
    stopped = device.stop()
    until(
        lambda: batches.append(telemetry.read()) or stopped.tick in np.concatenate(batches)["tick"]
    )
    running = (rows := np.concatenate(batches))[rows["state"] == 1]
    assert (running["tick"][0], running["tick"][-1] + 1) == (started.tick, stopped.tick)
    assert running["time"][0] == started.time


def test_changes_verdicts_and_limits(device, tmp_path):
    Texture(friction_mean=0.3).save(tmp_path / "mine.toml")
    assert device.load(Scene(objects=[Plane(stiffness=900)])).verdict.stiffness == 900
    verdict = device.change(stiffness=9000).verdict
    assert (verdict.stable, verdict.safe_stiffness) == (False, 3500)
    device.change(stiffness=100, texture=str(tmp_path / "mine.toml"))
    assert device.change("probe", stiffness=700).verdict.stiffness == 700
    assert device.change(texture={"friction": False}).verdict.stiffness == 100
    with pytest.raises(hapticd.InputError, match="no effect number 0"):
        device.change("effect", damping=1)

    device.limit(peak_force=2)
    device.load(Scene(limits={"peak_force": 50, "slew": 100}))
    assert (device.status().limits.peak_force, device.status().limits.slew) == (2, 100)
    with pytest.raises(hapticd.InputError, match="only be lowered"):
        device.limit(peak_force=9)


def test_a_fault_is_raised_saved_and_not_resumed(device):
    device.load("wall")
    device.start()
    until(lambda: device.status().force[2] > 0.1)
    device.emergency_stop()
    with pytest.raises(hapticd.FaultError) as raised:
        device.start()
    assert raised.value.cause == "emergency_stop"
    replayed = hapticd.replay(until(lambda: device.status().fault.recording))
    assert replayed.identical and replayed.ticks > 100
    device.reset()
    assert (device.status().state, device.status().force) == ("idle", (0, 0, 0))


def test_sampling_reports_progress_and_can_be_cancelled(device):
    stages = set()
    texture = device.sample("acetate", strokes=2, progress=lambda stage, _: stages.add(stage))
    assert texture.friction_mean == pytest.approx(0.25, abs=0.02)
    assert set(texture.raw()["stroke"]) == {-1, 1, 2} and "Fitting" in stages

    def impatient(stage, fraction):
        if device.status().state == "running":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        device.sample("acetate", fast=False, rate=1000, progress=impatient)
    assert (device.status().state, device.status().force) == ("idle", (0, 0, 0))
    with pytest.raises(hapticd.InputError, match="no specimen"):
        device.sample("granite")


def test_real_replies_fit_the_published_schema(server, serve, raw):
    published = json.loads((Path(__file__).parents[2] / "docs" / "protocol.json").read_text())

    def outline(document):
        return {m["name"]: [param["name"] for param in m["params"]] for m in document["methods"]}

    assert outline(published) == outline(schema()), "run `make schema`"
    sandbox = {"shape": "sandbox", "size": [0.1, 0.1, 0.02]}
    given = {
        "acquire": {"seconds": 10},
        "check": {"scene": "wall"},
        "load": {"scene": {"object": [sandbox], "effect": [{"kind": "coupling"}]}},
        "change": {"values": {"stiffness": 500}},
        "subscribe": {"topic": "events"},
        "unsubscribe": {"topic": "events"},
        "record": {"name": "schema"},
        "sample": {"specimen": "acetate"},
        "job": {"job": 1},
        "cancel": {"job": 1},
        "calibrate": {"measured": {"device": "sim", "simulated": True}},
        "perform": {"task": "soil"},
        "open_site": {"bucket": {"length": 1, "width": 1, "capacity": 1}, "site": {"cells": 16}},
        "move_bucket": {"tip": [0, 0, -0.1], "pitch_deg": -90, "seconds": 0.1},
    }
    client, last = raw(server.port), {"open_feed": 1, "move_bucket": 1, "perform": 2, "release": 3}
    others = {"unplug": raw(serve(device=hapticd.open("sim-joystick")).port)}
    for method in sorted(published["methods"], key=lambda method: last.get(method["name"], 0)):
        name = method["name"]
        reply = others.get(name, client).call(name, **given.get(name, {}))
        jsonschema.validate(reply["result"], {**published, **method["result"]["schema"]})
