"""The same program, on a device in this process and through the service."""

import inspect
import json
from functools import partial
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import hapticd
from hapticd import Plane, Scene, Texture
from hapticd.base.errors import Amount, Parameter
from hapticd.base.model import Positive
from hapticd.runtime.command import command
from hapticd.runtime.controller import Controller
from hapticd.runtime.station import Station
from hapticd.runtime.status import Status
from hapticd.service.protocol import Code
from hapticd.service.schema import schema
from hapticd.service.session import all_commands
from tests.rigs import until


class Second:
    """A client whose every command is for the service's second device."""

    def __init__(self, client):
        self._client = client

    def __getattr__(self, name):
        if name in ("scene", "profile"):
            return self.find(None) if name == "scene" else self.profile_of()
        method = getattr(self._client, name)
        addressed = "device" in inspect.signature(method).parameters
        return partial(method, device=1) if addressed else method


@pytest.fixture(params=["in-process", "connected", "connected, second"])
def device(request, serve, cleanup):
    if request.param == "in-process":
        return cleanup.enter_context(hapticd.open("sim", rate=1000, wait="sleep"))
    pair = ("sim-touch", "sim") if "second" in request.param else ()
    client = cleanup.enter_context(hapticd.connect(port=serve(pair=pair).port, lease=5))
    return Second(client) if pair else client


def test_the_library_the_scene_and_the_profile_can_be_read(device):
    assert "sandpaper-p80" in device.library().textures and device.profile.name == "sim"
    device.load("clay")
    assert device.scene == device.find("clay", kind="soil") == Scene.load("clay")
    assert device.check("wall").safe_stiffness == 3500


def test_a_recording_replays(device):
    device.load("sandpaper")
    device.record("mine")
    device.start()
    until(lambda: device.status().run.slips)
    assert hapticd.replay(device.stop_recording().file).identical
    with pytest.raises(hapticd.InputError, match="already exists"):
        device.record("mine")


@pytest.mark.parametrize(
    "call",
    [
        lambda device: device.change(stiffness=9e5, allow_unsafe="no"),
        lambda device: device.steer((1000, 0)),
        lambda device: device.start(True),
        lambda device: device.start("1"),
        lambda device: device.couple((0, 0, 0)),
        lambda device: device.status(device=None),
        lambda device: device.load("wall", device=-1),
    ],
)
def test_a_wrong_argument_is_refused(device, call):
    device.load("wall", level=np.True_)
    with pytest.raises(hapticd.InputError):
        call(device)
    assert device.status().state == "idle" and device.scene == Scene.load("wall")


def test_an_errors_data_is_only_text(server, raw):
    """Clients of 0.1.0 rely on that."""
    client = raw(server.port)
    client.call("acquire", seconds=5)
    refusal = client.call("load", scene={"object": [{"shape": "plane", "stiffness": 9e5}]})["error"]
    assert {"name": "allow_unsafe", "example": ""} in refusal["parts"] and "data" not in refusal
    client.call("emergency_stop", device=7)
    assert set(client.call("start")["error"]["data"]) == {"cause", "explanation"}


def test_rendering_on_both_ends_on_both(serve, cleanup):
    client = cleanup.enter_context(hapticd.connect(port=serve(pair=("sim:a", "sim:b")).port))
    client.render("wall", device=None, progress=lambda *_: client.stop(device=0))
    until(lambda: client.status(1).state == "idle")


def test_an_error_keeps_its_fields(device, monkeypatch):
    parts = "It is ", Amount((0.5, 2.0), "m"), ". Give ", Parameter("rate", "HZ")

    def refuse(*arguments):
        raise hapticd.InputError(*parts, where="here")

    monkeypatch.setattr(Station, "judge", refuse)
    with pytest.raises(hapticd.InputError, match=r"here: It is .* Give --rate HZ") as raised:
        device.check("wall")
    assert (raised.value.parts, raised.value.where) == (parts, "here")


def test_two_styluses_feel_one_scene_and_one_goes_on_while_the_other_samples(serve, cleanup):
    client = cleanup.enter_context(
        hapticd.connect(port=serve(pair=("sim:left", "sim:right")).port, lease=5)
    )
    streams = [client.telemetry(device) for device in (0, 1)]
    client.load("sandpaper", device=None)
    client.start()
    for stream in streams:
        until(lambda: (stream.read()["force"][:, 2] > 0.5).any())  # noqa: B023
    client.stop(device=1)

    def meanwhile(stage, fraction):
        stages.append(stage)
        if len(stages) == 1:
            client.change(stiffness=1000)
            with pytest.raises(hapticd.DeviceError, match="Job 1 is running"):
                client.load("wall", device=1)

    stages, slowly = [], {"fast": False, "rate": 2000, "progress": meanwhile}
    short = {"strokes": 1, "start": (0.01, 0), "end": (-0.01, 0), "base_height": -0.005}
    texture = client.sample("acetate", model="anchored", device=1, **short, **slowly)
    assert client.scene.objects[0].stiffness == 1000
    assert texture.friction_mean == pytest.approx(0.25, abs=0.03)
    assert [client.status(device).state for device in (0, 1)] == ["running", "idle"]
    with pytest.raises(hapticd.InputError, match="no device number 2"):
        client.load("wall", device=2)
    client.stop(device=2)  # a stop is never refused
    until(lambda: client.status().state == "idle")


def test_one_method_is_all_that_a_new_command_takes(serve, cleanup, monkeypatch, raw):
    @command("control")
    def warm(self, heat: Positive, *, device: int = 0) -> Status:
        """Make the motors warm."""
        self._one(device).servo.port.channel.dynamics.limiter.heat = heat
        return self._one(device).status()

    monkeypatch.setattr(Controller, "warm", warm, raising=False)
    all_commands.cache_clear()
    cleanup.callback(all_commands.cache_clear)
    server = serve()
    assert raw(server.port).call("warm", heat=0.5)["error"]["code"] == Code.NOT_IN_CONTROL
    with hapticd.connect(port=server.port) as client, hapticd.open("sim", rate=1000) as own:
        assert [each.warm(0.5).heat for each in (client, own)] == pytest.approx([0.5] * 2, rel=0.1)
        with pytest.raises(hapticd.InputError, match="`heat` is -1"):
            client.warm(-1)
    (listed,) = (each for each in schema()["methods"] if each["name"] == "warm")
    assert (listed["summary"], listed["x-access"]) == ("Make the motors warm.", "control")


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
    with pytest.raises(hapticd.InputError, match=r"9000 N/m.* 3500 N/m"):
        device.change(stiffness=9000)
    assert device.scene.objects[0].stiffness == 900
    verdict = device.change(stiffness=9000, allow_unsafe=True).verdict
    assert (verdict.stable, verdict.safe_stiffness) == (False, 3500)
    device.change(stiffness=100, texture=str(tmp_path / "mine.toml"))
    assert device.change("probe", stiffness=700).verdict.stiffness == 700
    assert device.change(texture={"friction": False}).verdict.stiffness == 100
    with pytest.raises(hapticd.InputError, match="no effect number 0"):
        device.change("effect", damping=1)

    device.limit(peak_force=2)
    device.limit(speed=1)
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
    # Two strokes at each of four speeds and loads; one in the air after each, and one before.
    assert set(texture.raw()["stroke"]) == set(range(-9, 9)) - {0} and "Fitting" in stages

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
        "open_site": {
            "bucket": {"length": 1, "width": 1, "capacity": 1},
            "site": {"cells": 128, "truck": {"position": [0, 2, 1]}},
        },
        "pour_soil": {"x": 0, "y": 0, "volume": 0.01},
        "move_bucket": {"tip": [0, 0, -0.1], "pitch_deg": -90, "seconds": 0.1},
    }
    order = "acquire load * record stop_recording start stop emergency_stop reset sample job cancel"
    order = [*order.split(), "open_site", "move_bucket", "pour_soil", "empty_truck"]
    order += ["open_feed", "perform", "release"]
    client, last = raw(server.port), {name: n - 2 for n, name in enumerate(order)}
    given["hello"] = given.get("hello", {}) | {"token": client.token}
    others = {"unplug": raw(serve(device=hapticd.open("sim-joystick")).port)}
    for method in sorted(published["methods"], key=lambda method: last.get(method["name"], 0)):
        name = method["name"]
        reply = others.get(name, client).call(name, **given.get(name, {}))
        assert "result" in reply, (name, reply)
        jsonschema.validate(reply["result"], {**published, **method["result"]["schema"]})
