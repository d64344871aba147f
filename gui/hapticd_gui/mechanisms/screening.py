"""Shots made ready to draw. Importing this imports OpenCV and MuJoCo."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from hapticd.ar import Image, Markers, Notes, Overlay, Scales, Shot, Show, annotate, pattern
from hapticd_gui.view3d.pinhole import Pinhole
from hapticd_gui.view3d.shapes import Floats, grid


@dataclass(frozen=True)
class ReadyShot:
    shot: Shot
    image: Image  # undistorted; or if `drawn`, as it is recorded
    drawn: bool
    camera: Pinhole
    notes: Notes
    markers: Markers

    def outlines(self) -> list[Floats]:
        """Each marker's corners, in the world."""
        square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
        return [
            self.markers.size_of(number) * square @ pose[:3, :2].T + pose[:3, 3]
            for number, pose in self._poses().items()
        ]

    def _poses(self) -> dict[int, Floats]:
        hand, markers = self.shot.sighting.hand, self.markers
        return {markers.world: np.eye(4), **({markers.hand: hand.pose} if hand else {})}

    def cards(self) -> tuple[Floats, Floats]:
        """The markers' triangles and their colours, for a view that has no video."""
        markers = self.markers
        corners, shades = [], []
        for number, pose in self._poses().items():
            cells = np.pad(pattern(markers.dictionary, number), 1, constant_values=1)
            edges = np.arange(len(cells) + 1) - len(cells) / 2
            x, y = np.meshgrid(edges, -edges)
            flat = np.c_[x.ravel(), y.ravel()] * markers.size_of(number) / (len(cells) - 2)
            corners.append((flat @ pose[:3, :2].T + pose[:3, 3])[grid(*x.shape)])
            shades.append(cells.repeat(2))
        grey = np.concatenate(shades)[:, None, None]
        return np.concatenate(corners), np.where(grey, (0.85, 0.85, 0.85, 1), (0, 0, 0, 1))


class Screening:
    def __init__(self, show: Show, markers: Markers) -> None:
        self.show, self._markers, self._scales = show, markers, Scales()
        self._overlay: Overlay | None = None

    def picture(self, shot: Shot, shown: Collection[str], drawn: bool) -> ReadyShot:
        (frame, sighting, instant, captions), lens = shot, self.show.camera
        notes = annotate(instant, shown, self._scales)
        if drawn:
            self._overlay = self._overlay or Overlay(lens, self.show.parts)
            image = self._overlay.draw(frame.image, sighting.view, instant, shown, captions)
        else:
            image = np.ascontiguousarray(lens.undistort(frame.image))
        view = np.eye(4) if sighting.view is None else sighting.view
        camera = Pinhole(lens.matrix, (lens.width, lens.height), view)
        return ReadyShot(shot, image, drawn, camera, notes, self._markers)
