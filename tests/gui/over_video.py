"""Run under Xvfb by a test: a green bead, and a red spot in the video where the lens puts one."""

import sys
from types import SimpleNamespace

import numpy as np
from PySide6.QtWidgets import QApplication

from hapticd_gui.mechanisms.viewer import MechanismViewer
from tests.gui.in_3d import until
from tests.gui.on_site import pixels


def middle(view, channel):
    seen = pixels(view)
    rows, columns = np.nonzero(2 * seen[..., channel] - seen.sum(axis=2) > 40)
    assert len(rows) > 3
    return np.array([columns.mean(), rows.mean()]) + 0.5


def main():
    assert not {"cv2", "mujoco", "hapticd.ar"} & sys.modules.keys()
    from hapticd.ar.camera import Camera
    from hapticd.ar.frames import VideoFrame
    from hapticd.ar.markers import Markers
    from hapticd.ar.show import Shot
    from hapticd.ar.studio import look_at
    from hapticd.ar.tracking import Sighting
    from hapticd.mechanisms.instant import Energy, Instant
    from hapticd.meshes.rigid.parts import Part
    from hapticd_gui.mechanisms.screening import Screening
    from hapticd_gui.view3d.shapes import ball

    lens = Camera(
        width=642, height=480, fx=600, fy=640, cx=290, cy=262, distortion=(-0.3, 0.1, 0.002, 0)
    )
    pose, point = look_at((0.1, -0.5, 0.4), (0, 0, 0)), np.array([0.19, 0.1, 0.08])
    x, y, z = ahead = pose[:3, :3] @ point + pose[:3, 3]
    rows, columns = np.indices((480, 642))
    spot, image = lens.project(ahead), np.full((480, 642, 3), 90, np.uint8)
    image[np.hypot(columns - spot[0], rows - spot[1]) < 9] = 255, 0, 0
    poses, still = np.array([np.eye(4)] * 2), np.zeros((2, 3))
    poses[1, :3, 3] = point
    instant = Instant(0, "free", poses, ("", "bead"), still, still, still, Energy(0, 0, 0))
    corners = ball(0.005, 16).reshape(-1, 3)
    bead = Part(1, corners, np.arange(len(corners)).reshape(-1, 3), (0, 1, 0))
    show = SimpleNamespace(camera=lens, parts=[bead], bounds=[point - 0.1, point + 0.1])
    screening, viewer = Screening(show, Markers()), MechanismViewer(False, ())
    shot = Shot(VideoFrame(image, 0), Sighting(0, pose, True, None, {}), instant, ["A caption"])
    viewer.open()
    viewer.show()
    viewer.prepare_for(screening)
    viewer.take(screening.picture(shot, (), drawn=False))
    view = viewer.solid
    for size in ((1100, 560), (500, 640)):
        viewer.screen_area.setFixedSize(*size)
        viewer.adjustSize()
        until(lambda size=size: pixels(view).shape[1::-1] == size)
        scale = min(size[0] / 642, size[1] / 480)
        ideal = np.array([600 * x / z + 290, 640 * y / z + 262])
        expected = np.divide(size, 2) + scale * (ideal + 0.5 - (321, 240))
        assert np.hypot(*(ideal - spot)) > 4
        for channel in (0, 1):
            assert np.hypot(*(middle(view, channel) - expected)) < 1, (size, channel)
        assert pixels(view)[-1, -1].max() < 40 and pixels(view)[size[1] // 2, 250, 0] == 90
    x, y, z = pose[:3, :3] @ (0.19 + 0.4 * 0.08, 0.1 - 0.6 * 0.08, 0) + pose[:3, 3]
    fallen = np.divide(size, 2) + scale * np.array([600 * x / z - 30.5, 640 * y / z + 22.5])
    column, row = fallen.astype(int)
    shade = 90 * (1 - 0.35)  # once, though two faces fall there
    assert np.allclose(pixels(view)[row, column], shade, atol=2)
    viewer.choice.setCurrentText("Orbit")
    assert np.hypot(*(middle(view, 1) - np.divide(size, 2))) < 2


if __name__ == "__main__":
    application = QApplication([])
    main()
