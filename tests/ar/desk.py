"""A camera over a desk, and a stand-in for a live one."""

import json
import queue
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from scipy.spatial.transform import Rotation

from hapticd.ar.camera import Camera
from hapticd.ar.markers import Markers
from hapticd.ar.opencv import cv2
from hapticd.ar.studio import Studio, look_at
from hapticd.cli import main

FROZEN = Path(__file__).parents[1] / "frozen" / "camera-1.toml"
LENS, SMALL, MARKERS = Camera.load(FROZEN), Camera.guess(480, 360), Markers()
VIEW = look_at((0.06, -0.3, 0.36), (0.06, 0, 0.03))
STUDIO = Studio(SMALL, MARKERS, exposure=0)


def pose(x, y, z, turn=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(turn).as_matrix(), (x, y, z)
    return matrix


def shot(index, hand, world=True, view=VIEW):
    poses = {0: np.eye(4) if world else None, 1: hand}
    return STUDIO.shoot(index / 30, view, {n: at for n, at in poses.items() if at is not None})


def ar(*words):
    return CliRunner().invoke(main, ["ar", *map(str, words)], catch_exceptions=False)


def answer(*words):
    result = ar(*words, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


class Capture:
    """What OpenCV would give for a camera: the pictures put in `coming`, until a None."""

    def __init__(self, monkeypatch):
        self.coming, self.asked, self.released = queue.Queue(), {}, False
        monkeypatch.setattr(cv2, "VideoCapture", lambda number: self)

    def read(self):
        image = self.coming.get(timeout=30)
        return (False, None) if image is None else (True, image[..., ::-1].copy())

    def set(self, key, value):
        self.asked[key] = value

    def get(self, key):
        return 0.0

    def release(self):
        self.released = True
