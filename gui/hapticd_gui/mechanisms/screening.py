"""Shots made ready to draw. Importing this imports OpenCV and MuJoCo."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from hapticd.ar.camera import Image
from hapticd.ar.markers import Markers, pattern
from hapticd.ar.overlay import SHORT, Overlay
from hapticd.ar.readouts import SHORTFALL, Label, Notes, Scales, annotate, quantity
from hapticd.ar.show import Shot, Show
from hapticd.mechanisms.instant import Line
from hapticd.mechanisms.touch import REACH
from hapticd_gui.stage.pinhole import Pinhole
from hapticd_gui.stage.shapes import Floats, grid

LOOSE, HOLDING = (1.0, 1.0, 1.0), (0.2, 1.0, 0.55)


@dataclass(frozen=True)
class Picture:
    shot: Shot
    image: Image  # undistorted; or if `drawn`, as it is recorded
    drawn: bool
    camera: Pinhole
    notes: Notes
    markers: Markers

    def cards(self) -> tuple[Floats, Floats]:
        """The markers' triangles and their colours, for a view that has no video."""
        hand, markers = self.shot.sighting.hand, self.markers
        poses = {markers.world: np.eye(4), **({markers.hand: hand.pose} if hand else {})}
        corners, shades = [], []
        for number, pose in poses.items():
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

    def picture(self, shot: Shot, shown: Collection[str], drawn: bool) -> Picture:
        (frame, sighting, instant, captions, _), lens = shot, self.show.camera
        notes = annotate(instant, shown, self._scales)
        if instant.shortfall > SHORT and len(instant.hand):
            text = f"Out of reach by {quantity(instant.shortfall, 'm')}"
            notes.labels.insert(0, Label(instant.hand[-1], text, SHORTFALL))
            notes.arrows.append(Line(instant.hand, SHORTFALL))
        if drawn:
            self._overlay = self._overlay or Overlay(lens, self.show.parts)
            image = self._overlay.draw(frame.image, sighting.view, instant, shown, captions)
        else:
            image = np.ascontiguousarray(lens.undistort(frame.image))
        view = np.eye(4) if sighting.view is None else sighting.view
        camera = Pinhole(lens.matrix, (lens.width, lens.height), view)
        return Picture(shot, image, drawn, camera, notes, self._markers)


def probe_lines(place: Floats, grabbed: bool) -> tuple[Line, ...]:
    """Three rings at its reach, and a plumb line down to the desk that tells how far away it is."""
    turn, colour = np.linspace(0, 2 * np.pi, 25), HOLDING if grabbed else LOOSE
    ring = REACH * np.c_[np.cos(turn), np.sin(turn), 0 * turn]
    rings = (Line(place + np.roll(ring, axis, axis=1), colour) for axis in range(3))
    return *rings, Line(np.linspace(place, place * (1, 1, 0), 10), colour, dotted=True)
