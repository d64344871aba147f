"""The marks that the wheels leave. They are only a picture, and the oldest make way for new."""

import math
from dataclasses import dataclass

import numpy as np

from hapticd.rover import Rover
from hapticd_gui.view3d.shapes import Floats

MOST = 2400  # pieces, of all the wheels together
PIECE = 1.0  # of a wheel's radius, in length
LONGEST = 8.0  # pieces' lengths. A wheel that has gone further since it was seen was carried.
GAP = 0.3  # of its radius, over the ground, from which a wheel is in the air
CLEATS = 3  # in a piece


@dataclass
class Wheel:
    part: int  # in whose frame the next two are
    centre: Floats
    axis: Floats  # half of its width long
    radius: float
    edge: Floats | None = None  # where its track ends: two rows of x, y, z and cleats so far


def wheels_of(rover: Rover) -> list[Wheel]:
    """What turns without end, driven or not. Call it before the rover's thread starts."""
    model, data, poses, found = rover.model, rover.data, rover.poses(), []
    hinge = model.jnt_type[rover.vehicle.drives[0].joint]
    for joint in np.flatnonzero((model.jnt_type == hinge) & (model.jnt_limited == 0)):
        body, anchor, axis = model.jnt_bodyid[joint], data.xanchor[joint], data.xaxis[joint]
        own = [n for n, part in enumerate(rover.parts) if model.body_weldid[part.body] == body]
        if not own:
            continue
        spokes = np.vstack(
            [rover.parts[n].vertices @ poses[n, :3, :3].T + poses[n, :3, 3] - anchor for n in own]
        )
        radii = np.linalg.norm(np.cross(spokes, axis), axis=1)
        tread = spokes[radii >= 0.7 * radii.max()] @ axis  # not the hub
        centre, pose = anchor + axis * (tread.min() + tread.max()) / 2, poses[own[0]]
        centre, axis = np.array([centre - pose[:3, 3], axis * np.ptp(tread) / 2]) @ pose[:3, :3]
        found.append(Wheel(own[0], centre, axis, float(radii.max())))
    return found


class Tracks:
    def __init__(self, rover: Rover) -> None:
        self._land, self._wheels = rover.land, wheels_of(rover)
        self._pieces = np.zeros((MOST, 2, 2, 4))  # a ring; by end, by side, and as `Wheel.edge`
        self.laid = 0  # pieces, ever

    def follow(self, poses: Floats) -> None:
        for wheel in self._wheels:
            turn, place = poses[wheel.part, :3, :3], poses[wheel.part, :3, 3]
            centre, last = turn @ wheel.centre + place, wheel.edge
            moved = math.inf if last is None else math.dist(centre[:2], last.mean(axis=0)[:2])
            if (pieces := moved / (PIECE * wheel.radius)) < 1:
                continue
            wheel.edge = edge = self._under(centre, turn @ wheel.axis, wheel.radius)
            if last is not None and edge is not None and pieces < LONGEST:
                last[:, 3] %= 1
                edge[:, 3] = last[:, 3] + CLEATS * pieces
                self._pieces[self.laid % MOST] = last, edge
                self.laid += 1

    def pieces(self) -> Floats:
        """Those that remain, the oldest first."""
        return self._pieces[np.arange(max(self.laid - MOST, 0), self.laid) % MOST]

    def _under(self, centre: Floats, axis: Floats, radius: float) -> Floats | None:
        """The edge of a wheel's track, if it stands on the ground."""
        x, y, _ = (centre + np.array([-axis, axis])).T
        z = self._land.heights(x, y)
        upright = abs(axis[2]) < 0.7 * np.linalg.norm(axis)
        touching = upright and centre[2] - z.max() < (1 + GAP) * radius
        return np.column_stack([x, y, z, 0 * z]) if touching else None
