"""Run under Xvfb by a test: dig in the 3D view with the mouse, and look at its pixels."""

import sys
import time

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QVector3D
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from hapticd import Scene
from hapticd_gui.connection import Target
from hapticd_gui.window import Window


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        QApplication.processEvents()
        time.sleep(0.005)


def pixels(view):
    view.makeCurrent()
    view.paintGL()
    image = view.grabFramebuffer().convertToFormat(QImage.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[..., :3].astype(int)


def green(view):
    red, green, blue = pixels(view).T
    return ((green > red + 30) & (green > blue + 10)).mean()


def main(port):
    window = Window()
    window.show()
    window.session.open(Target(port=port, start=False))
    window.tabs.setCurrentWidget(tab := window.simulation)
    until(lambda: tab.viewer.title.text())
    view = tab.viewer.view
    until(view.isExposed)
    assert tab.viewer.choice.currentText() == "3D"
    for name in ("effects", "mars", "sandbox"):
        tab.feel(Scene.load(name), name)
        assert len(np.unique(pixels(view).reshape(-1, 3), axis=0)) > 1
    before = pixels(view)
    sand = (before[..., 0] > before[..., 2] + 50).mean()
    assert 0.1 < sand < 0.8

    at = QPoint(view.width() // 2 - 50, view.height() // 2 + 30)
    goal, port = view.under(at.toPointF()), view.getViewport()
    seen = (view.projectionMatrix(port, port) * view.viewMatrix()).map(QVector3D(*goal, -0.02))
    assert abs((seen.x() + 1) / 2 * view.width() - at.x()) < 1
    QTest.mousePress(view, Qt.LeftButton, pos=at)
    until(lambda: window.session.status.position[2] < -0.025)
    QTest.mouseMove(view, at + QPoint(110, 0))
    until(lambda: 0 in tab.viewer._terrains and tab.viewer._terrains[0].z.max() > -0.016)
    until(lambda: (np.abs(pixels(view) - before).max(axis=2) > 15).mean() > 0.02)
    QTest.mouseRelease(view, Qt.LeftButton, pos=at)
    until(lambda: window.session.status.position[2] > 0)
    QTest.keyPress(window.focusWidget(), Qt.Key_Space)  # the click gave the view the keys
    until(lambda: window.session.status.position[2] < -0.02)
    QTest.keyRelease(window.focusWidget(), Qt.Key_Space)
    until(lambda: window.session.status.position[2] > 0)

    tab.feel(Scene.load("objects"), "objects")
    bodies, top = list(view._bodies.values()), (-0.06, 0.015, -0.01)  # of the box
    seen = (view.projectionMatrix(port, port) * view.viewMatrix()).map(QVector3D(*top))
    at = QPointF((seen.x() + 1) / 2 * view.width(), (1 - seen.y()) / 2 * view.height())
    assert np.allclose(view.under(at), top[:2], atol=2e-4) and green(view) == 0
    QTest.mouseMove(view, at.toPoint())
    until(lambda: abs(window.session.status.position[0] - top[0]) < 0.003)
    QTest.mousePress(view, Qt.LeftButton, pos=at.toPoint())
    until(lambda: tab.viewer.touching.text() == "Touching 3: box" and green(view) > 0.005)
    tab.tuning.settings.load({"base_height": -0.031})
    assert list(view._bodies.values()) == bodies
    window.close()


if __name__ == "__main__":
    application = QApplication([])
    main(int(sys.argv[1]))
