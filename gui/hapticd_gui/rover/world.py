"""The rover and its ground, as the views need them. Importing this imports the simulator."""

import math
from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtGui import QColor
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hapticd.mars import Landscape, Quadtree
from hapticd.rover import FLIPPED, TOP_SPEED, Rover, RoverCab
from hapticd_gui.background import Queue
from hapticd_gui.cockpit.gauges import ALARM, Gauge
from hapticd_gui.rover import looks
from hapticd_gui.rover.choices import MOLA
from hapticd_gui.rover.terrain import TerrainMesh
from hapticd_gui.rover.tracks import Tracks
from hapticd_gui.theme import BLUE, GREEN, ORANGE
from hapticd_gui.view3d.shapes import Convex, Floats

CRUMB, CRUMBS = 0.5, 400  # m between the points of the path that is remembered, and how many
PIECES = 30  # of the vehicle, in a plan
CLEARANCE = 0.5  # m, the least from the ground up to a camera


def rover_of(site: Mapping[str, Any]) -> Rover:
    ground = {key: site[key] for key in ("seed", "roughness", "erosion")}
    if site["ground"] == MOLA:
        ground |= {key: site[key] for key in ("latitude_deg", "longitude_deg")}
        ground["tiles"] = Path(site["tiles"]) if site["tiles"] else None
    return Rover(site["vehicle"], Landscape(**ground), wheels=site["wheels"])


def _pieces(rover: Rover) -> list[tuple[int, Convex]]:
    """The largest of its separate shapes, each with the number of its part."""
    found = []
    for number, part in enumerate(rover.parts):
        points, same = np.unique(part.vertices, axis=0, return_inverse=True)
        faces, colour = same[part.faces], QColor.fromRgbF(*part.colour).name()
        ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
        edges = coo_array((np.ones(faces.size), ends), shape=(len(points),) * 2)
        shapes = connected_components(edges, directed=False)[1]
        largest = np.argsort(-np.bincount(shapes), kind="stable")[: 10 * PIECES]
        found += [(number, Convex(points[shapes == each], colour)) for each in largest]
    found = [each for each in found if len(each[1].points) > 2]
    return sorted(found, key=lambda each: -np.sort(each[1].points.std(axis=0))[1])[:PIECES]


class MarsWorld:
    """Make it off the window's thread, and close it."""

    def __init__(self, rover: Rover) -> None:
        self.rover, self.driver, self.land = rover, RoverCab(rover), rover.land
        self.reach, self.grain = rover.vehicle.reach, looks.grain()
        self.pieces, self.tracks = _pieces(rover), Tracks(rover)
        self.path: deque[tuple[float, ...]] = deque(maxlen=CRUMBS)
        with ExitStack() as threads:
            self.quadtree = threads.enter_context(Quadtree(rover.land))
            self.quadtree.look_from(*rover.state().position[:2])
            self.quadtree.wait()
            self._tiles, self._painter = self.quadtree.tiles(), Queue()
            self.terrain = TerrainMesh(rover.land, self._tiles)
            self.look()
            self._threads = threads.pop_all()

    def enter(self) -> None:
        """Start the driver's thread, paused."""
        self.driver.paused = True
        self._threads.enter_context(self.driver)

    def close(self) -> None:
        self._threads.close()

    def look(self) -> None:
        self.state, self.poses = self.rover.seen()  # or the rover would shake before its camera
        self.position, place = np.array(self.state.position), self.state.position[:2]
        self.quadtree.look_from(*place)
        if (tiles := self.quadtree.tiles()) != self._tiles:
            self._tiles = tiles
            self._painter.put(partial(self.terrain.paint, tiles), "paint")
        self.terrain.take()
        self.tracks.follow(self.poses)
        if not self.path or math.dist(self.path[-1], place) > CRUMB:
            self.path.append(place)

    def camera(self, offset: Floats) -> Floats:
        """The pose of an eye that far from the rover, x ahead and z up. It looks at a point over
        the rover, and stays above the ground."""
        eye, pose = self.position + offset, np.eye(4)
        eye[2] = max(eye[2], float(self.land.heights(eye[0], eye[1])) + CLEARANCE)
        x, y, z = self.position + np.array([0, 0, 0.45 * self.reach]) - eye
        turn, rise = math.atan2(y, x), math.atan2(z, math.hypot(x, y))
        (c, cr), (s, sr) = np.cos([turn, rise]), np.sin([turn, rise])
        pose[:3].T[:] = [c * cr, s * cr, sr], [-s, c, 0], [-c * sr, -s * sr, cr], eye
        return pose

    def chase(self, distance: float) -> Floats:
        """Poyart's: back along the rover's own axis, then straight up. So it dips as that does."""
        return self.camera(distance * (np.array([0, 0, 0.4]) - self.state.rotation[:, 0]))

    def readings(self) -> list[list[Gauge]]:
        state, (x, y, _) = self.state, self.state.position
        (north, east), tilt = self.land.place(x, y), state.tilt_deg
        speed, angle = round(state.speed, 2) + 0, round(math.degrees(state.steering_angle))
        steering = f"{abs(angle)}°" + (" left" if angle > 0 else " right" if angle else "")
        lock = -state.steering_angle / self.rover.vehicle.lock
        tone = ALARM if state.flipped else ORANGE if tilt > FLIPPED / 3 else GREEN
        return [
            [
                Gauge("Speed", f"{speed:.2f} m/s", speed / TOP_SPEED, BLUE, signed=True),
                Gauge("Steering", steering, lock, BLUE, signed=True),
                Gauge("Tilt", f"{tilt:.0f}°", round(tilt) / FLIPPED, tone),
            ],
            [
                Gauge("Distance", f"{state.distance:.1f} m"),
                Gauge("Heading", f"{round(90 - math.degrees(state.heading)) % 360}°"),
                Gauge("Time", "{}:{:02}".format(*divmod(int(state.time), 60))),
            ],
            [
                Gauge("Ground", "generated" if self.land.generated else "MOLA"),
                Gauge("Latitude", f"{abs(north):.5f}° {'S' if north < 0 else 'N'}"),
                Gauge("Longitude", f"{round(east, 5) % 360:.5f}° E"),
                Gauge("Elevation", f"{self.land.elevation + self.land.heights(x, y):.1f} m"),
            ],
        ]
