"""Places labels clear of the bodies and of each other, for any view to draw."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from hapticd.mechanisms.instant import Instant
from hapticd.meshes.rigid.parts import Part
from hapticd.meshes.x3d_nodes import Floats

# Where a label may go, in its own heights: its near end's distance to the right of its point (to
# the left if negative), and its middle's distance below.
SLOTS = np.array(
    [
        (side * out, down)
        for out in (0.7, 2, 4, 7, 11)
        for side in (1, -1)
        for down in range(-16, 17)
    ]
) * (1, 1.1)
COVERING = 400.0  # heights that a label would sooner move than hide a square of its own height
MOVING = 4.0  # heights nearer that a slot must be before a label leaves its own
MARGIN = np.array([-2, -2, 2, 2])  # pixels round other text
PATIENCE = 10  # frames for which a label that is clear looks for no nearer slot
_ENDS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)])


class PixelBox(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def meets(self, other: Sequence[float]) -> bool:
        left, top, right, bottom = other
        return self.left < right and left < self.right and self.top < bottom and top < self.bottom


class Layout:
    """Lays out one view's labels. It remembers their slots, so that they do not jump about."""

    def __init__(self, parts: Sequence[Part]) -> None:
        parts = [part for part in parts if len(part.vertices)]
        self._bodies = [part.body for part in parts]
        corners = [np.where(_ENDS, p.vertices.max(axis=0), p.vertices.min(axis=0)) for p in parts]
        self._corners = np.reshape(corners, (-1, 8, 3))
        self._slots: dict[Hashable, int] = {}
        self._covered, self._frame = np.empty((0, 4)), 0

    def avoid(
        self, instant: Instant, pixels: Callable[[Floats], Floats], others: Sequence[Floats] = ()
    ) -> None:
        """Begin a frame. `pixels` says where points of the world appear, or gives NaN.

        `others` are the points of more things to keep clear of.
        """
        self._frame += 1
        poses = instant.poses[self._bodies]
        corners = self._corners @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]
        seen = [*pixels(corners.reshape(-1, 3)).reshape(-1, 8, 2)]
        lines = [line.points for line in instant.lines if not line.dotted]
        seen += [pixels(points) for points in (*lines, *others) if len(points)]
        boxes = [[*np.fmin.reduce(each), *np.fmax.reduce(each)] for each in seen]
        self._covered = np.nan_to_num(np.reshape(boxes, (-1, 4)))

    def place(
        self,
        key: Hashable,
        point: Sequence[float],
        size: tuple[int, int],
        area: PixelBox,
        taken: Sequence[PixelBox],
    ) -> PixelBox | None:
        """The nearest box in `area` that meets nothing `taken`, and hides the least of the bodies.

        None if the point is out of view, or there is no room. `key` names the label.
        """
        (x, y), (width, height) = point, size
        if not (area.left <= x < area.right and area.top <= y < area.bottom):
            return None
        if key in self._slots and self._frame % PATIENCE:  # a search costs half a millisecond
            box = _box(SLOTS[self._slots[key]].tolist(), point, size)
            inside = box.left >= area.left and box.right <= area.right
            inside = inside and box.top >= area.top and box.bottom <= area.bottom
            if inside and not any(map(box.meets, (*taken, *self._covered.tolist()))):
                return box
        across, down = SLOTS.T
        left = (x + height * across - width * (across < 0)).clip(area.left, area.right - width)
        corners = np.column_stack([left, y + height * (down - 0.5)]).round()
        boxes = np.hstack([corners, corners + size])
        free = (_shared(boxes, np.array([area])) == width * height) & (
            _shared(boxes, np.reshape(taken, (-1, 4)) + MARGIN) == 0
        )
        if not free.any():
            return None
        costs = np.hypot(across, down) + COVERING * _shared(boxes, self._covered) / height**2
        if key in self._slots:
            costs[self._slots[key]] -= MOVING
        self._slots[key] = best = int(np.where(free, costs, np.inf).argmin())
        return PixelBox(*boxes[best].astype(int).tolist())


def leader(point: Sequence[float], box: PixelBox) -> tuple[int, int]:
    """Where the line from a point meets its label."""
    x, y = np.clip(point, box[:2], box[2:]).round().astype(int).tolist()
    return x, y


def _box(slot: Sequence[float], point: Sequence[float], size: tuple[int, int]) -> PixelBox:
    (across, down), (x, y), (width, height) = slot, point, size
    left, top = round(x + height * across - width * (across < 0)), round(y + height * (down - 0.5))
    return PixelBox(left, top, left + width, top + height)


def _shared(boxes: Floats, others: Floats) -> Floats:
    """The area that each box has in common with the others."""
    left, top, right, bottom = boxes.T.copy()
    lefts, tops, rights, bottoms = others.T[..., None]
    widths = np.maximum(np.minimum(right, rights) - np.maximum(left, lefts), 0)
    heights = np.maximum(np.minimum(bottom, bottoms) - np.maximum(top, tops), 0)
    return np.asarray((widths * heights).sum(axis=0))
