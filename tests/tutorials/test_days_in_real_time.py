"""Each tutorial, by its own commands."""

import csv
import re
import time
from pathlib import Path

import numpy as np
import pytest

import hapticd
from hapticd.experiments import read_study
from hapticd.experiments.records import Begun
from hapticd.experiments.runner import CUT_OFF
from hapticd.runtime.recording.format import Recording
from hapticd.servo.rows import Flag
from tests.conftest import free_ports
from tests.processes import python_of
from tests.rigs import until
from tests.tutorials.page import Page, read_until


def is_png(name):
    return Path(name).read_bytes().startswith(b"\x89PNG")


def exponent(text, who):
    return float(re.search(rf"(?m)^ +{who}\b.*?(\d\.\d+) \(", text)[1])


def first_number(text, label):
    return float(re.search(rf"(?m)^{re.escape(label)} +([\d.]+)", text)[1])


def test_papers_are_sampled_felt_and_drawn_on_an_identified_device():
    few = "--strokes 4 --rate 2000 --start 0.01 0 --end -0.01 0"
    briefly = {
        "doctor --seconds 1": "doctor --seconds 0.1",
        "sysid run": "sysid run --points 4096 --axes z",
        "--fast --out": f"--fast {few} --model anchored --out",
        "--repeats 3": f"--repeats 2 {few}",
        "--seconds 5": "--seconds 0.7",
    }
    with Page("textures.md", briefly) as page:
        assert "Simulated PHANToM" in page.run("devices")
        assert "8000 Hz" in page.run("doctor")
        assert "passed" in page.run("devices test")
        assert first_number(page.run("sysid run"), "  1") == pytest.approx(112, rel=0.02)
        for _ in ("friction", "wall"):
            assert "Saved the profile" in page.run("sysid")
        heights = [first_number(page.run("sample"), "Height, deviation (µm)") for _ in range(3)]
        assert heights == sorted(heights, reverse=True)
        page.run("examples")
        imported = page.run("sample import")
        assert "Wrote profile.png" in imported
        assert first_number(imported, "Height, deviation (µm)") == pytest.approx(25, rel=0.15)
        for _ in range(4):
            assert first_number(page.run("run"), "In contact for") > 0
        assert page.run("texture compare").count("(simulated)") == 4
        assert "Simulated values" in page.run("sample sweep")
    assert all(map(is_png, ["device/bode-z.png", "profile.png", "papers.png", "series/grit.png"]))
    with hapticd.open("sim") as device:
        assert "flat band" in device.check("fine").message


def test_a_study_is_piloted_killed_resumed_and_analysed(home):
    with Page("study.md", {"interval = 1.0": "interval = 0.6"}) as page:
        assert re.search(r"about 6 trials, in \d\d s", page.run("experiment check"))
        assert "48 trials" in page.run("experiment pilot")
        assert exponent(page.run("experiment analyze"), "Group") == pytest.approx(0.8, abs=0.06)
        running = page.start("hapticd experiment run")
        read_until(running, "Trial 3")
        read_until(running, "Feel it")
        python_of(running).kill()
        running.wait()
        (before,) = read_study("study")
        assert isinstance(before.latest, Begun) and len(before.results) == 2
        assert "Finished" in page.run("experiment run")
        assert exponent(page.run("experiment analyze"), "P01") == pytest.approx(0.8, abs=0.2)
        page.run("experiment export")
    assert "cut off" in Path("report/report.html").read_text(encoding="utf-8")
    with Path("trials.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["trial"] for row in rows if row["spoiled"] == "0"] == list("123456")
    (cut,) = (row for row in rows if row["reason"] == CUT_OFF)
    assert (cut["trial"], cut["run"], cut["attempt"]) == ("3", "1", str(before.latest.attempt))
    assert any(map(len, Recording(Path("study/sub-P01", cut["recording"])).batches()))
    assert not list(home.glob("recordings/*"))
    (after,) = read_study("study")
    assert after.entries[: len(before.entries)] == before.entries


def test_a_feed_is_paused_unplugged_and_replayed():
    port = free_ports(2)
    with Page("feed.md", {"5000": port, "5001": port + 1}) as page:
        read_until(page.start("hapticd serve"), "Listening")
        listening = page.start("hapticd feed listen")
        read_until(listening, r"dig-2\.hrec")
        read_until(listening, "Listening")
        page.run("examples")
        feeding = page.start("python")
        with hapticd.connect(port=port) as watcher:
            until(lambda: watcher.status().second.force[1] < -0.04)
            python_of(feeding).suspend()
            read_until(listening, r"silent\. Force: 0\.000 and 0\.0[01]\d\. Packets from 127")
            python_of(feeding).resume()
            until(lambda: watcher.status().second.force[1] < -0.04)
            time.sleep(0.1)
            page.run("feed unplug")
            read_until(listening, "Fault unplugged: sim-joystick:right")
        assert listening.wait() == 1
        for _ in range(2):
            assert "are identical" in page.run("replay")
        assert "Warning" not in page.run("export")
    assert is_png("right.png")
    right = np.genfromtxt("right.csv", delimiter=",", names=True)
    loaded, stale = right["fy"] < -0.03, right["flags"].astype(int) & Flag.STALE > 0
    first, last = np.flatnonzero(loaded)[[0, -1]]
    assert (stale & ~loaded)[first:last].sum() > 100
    assert right["state"][last + 1] == 3 and not right["fy"][last + 1 :].any()
    left = np.concatenate([*Recording("dig").batches()])
    assert left["state"][-1] == 3 and not left["force"][-1].any()
