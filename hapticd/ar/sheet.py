"""What lies flat on the picture: arrows, and text on dark plates that keep out of each other."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hapticd.ar.canvas import rgb
from hapticd.ar.lettering import Mask, lettered, line_height
from hapticd.ar.opencv import cv2
from hapticd.ar.raster import Bytes
from hapticd.ar.readouts import Notes, quantity
from hapticd.mechanisms.instant import Colour
from hapticd.meshes.x3d_nodes import Floats

WHITE, OUTLINE = (1.0, 1.0, 1.0), (16, 16, 16)
PLATE = 0.25  # of the picture's light that passes a plate
SHIFT = 4  # bits of a pixel's fraction, for OpenCV
# Where a label may go: to which side of its point, and how many lines below it.
SLOTS = [(side, line) for line in sorted(range(-12, 13), key=abs) for side in (1, -1)]


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def meets(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


class Sheet:
    """One frame's. What is put on it first has the first choice of place."""

    def __init__(self, image: Bytes) -> None:
        self._image = image
        self._height, self._width = image.shape[:2]
        self._size = max(round(min(self._height, self._width) / 51), 10)
        self._line, self._gap = line_height(self._size), self._size // 3
        self.taken: list[Box] = []

    def arrow(self, path: Floats, colour: Colour) -> None:
        """Along pixels. Those that are NaN are left out, and the head too if the last is."""
        sound = np.abs(path).max(axis=1) < 1e5
        if sound.sum() < 2 or not (length := math.dist(*path[sound][[0, -1]])):
            return
        path, width = path[sound], max(self._size // 7, 1)
        size = min(0.85 * self._size, 0.7 * length) if sound[-1] else 0.0
        back = (path[0] - path[-1]) * (size / length)
        base, side = path[-1] + back, 0.38 * back[::-1] * [1, -1]
        shaft = _fixed(np.vstack([path[np.hypot(*(path - path[-1]).T) > size], base]))
        head = _fixed(np.array([path[-1], base + side, base - side]))
        cv2.polylines(self._image, [shaft], False, OUTLINE, width + 2, cv2.LINE_AA, SHIFT)
        cv2.polylines(self._image, [head], True, OUTLINE, 2, cv2.LINE_AA, SHIFT)
        cv2.polylines(self._image, [shaft], False, rgb(colour), width, cv2.LINE_AA, SHIFT)
        cv2.fillConvexPoly(self._image, head, rgb(colour), cv2.LINE_AA, SHIFT)

    def captions(self, captions: Sequence[str]) -> None:
        """Down from the top left corner. A long one is wrapped."""
        top, widest = 2 * self._gap, self._width - 6 * self._gap
        for caption in captions:
            lines: list[str] = []
            for word in caption.split():
                if lines and self._text(f"{lines[-1]} {word}", 1 << 20).shape[1] <= widest:
                    lines[-1] += f" {word}"
                else:
                    lines.append(word)
            for line in lines:
                self._plated(self._text(line, widest), 2 * self._gap, top, WHITE)
                top += self._line
            top += self._gap // 2

    def legend(self, notes: Notes) -> None:
        """Up from the bottom left corner: the scales, and the energy's bars."""
        left, top = 2 * self._gap, self._height - 2 * self._gap
        for text, colour in reversed(notes.legend):
            top -= self._line
            self._plated(self._text(text, self._width), left, top, colour)
        if not notes.bars:
            return
        top -= len(notes.bars) * self._line + 3 * self._gap
        half = 4 * self._size  # gravity's may be negative
        zero, right = left + 5 * self._size + half, left + 11 * self._size + 2 * half
        self._plate(Box(left, top, right, top + len(notes.bars) * self._line + 2 * self._gap))
        for row, (name, value, colour) in enumerate(notes.bars):
            y, figure = top + self._gap + row * self._line, self._text(quantity(value, "J"), right)
            self._ink(self._text(name, right), left + self._gap, y, colour)
            self._ink(figure, right - self._gap - figure.shape[1], y, colour)
            upper, lower = y + self._gap, y + self._line - self._gap
            end = zero + round(half * value / notes.full_bar)
            cv2.rectangle(self._image, (zero - half, upper), (zero + half, lower), (80,) * 3, -1)
            cv2.rectangle(self._image, (zero, upper), (end, lower), rgb(colour), -1)

    def label(self, pixel: Floats, text: str, colour: Colour, slot: int = 0) -> int:
        """Beside a pixel that is in view: in `slot` if it is free. Returns the one it took."""
        if not (0 <= pixel[0] < self._width and 0 <= pixel[1] < self._height):
            return slot
        mask, x, y = self._text(text, self._width // 2), round(pixel[0]), round(pixel[1])
        width = mask.shape[1] + 2 * self._gap
        for choice in (slot, *range(len(SLOTS))):
            side, line = SLOTS[choice]
            left = x + self._size if side > 0 else x - self._size - width
            top = y + line * (self._line + 2) - self._line // 2
            box = Box(left, top, left + width, top + self._line)
            inside = min(left, top, self._width - box.right, self._height - box.bottom) >= 0
            if inside and not any(box.meets(other) for other in self.taken):
                end = x + side * self._size, top + self._line // 2
                cv2.line(self._image, (x, y), end, rgb(colour), 1, cv2.LINE_AA)
                self._plated(mask, left, top, colour)
                return choice
        return slot

    def _text(self, text: str, widest: int) -> Mask:
        return lettered(text, self._size, max(widest, 1))

    def _plated(self, mask: Mask, left: int, top: int, colour: Colour) -> None:
        self._plate(Box(left, top, left + mask.shape[1] + 2 * self._gap, top + self._line))
        self._ink(mask, left + self._gap, top, colour)

    def _plate(self, box: Box) -> None:
        self.taken.append(box)
        left, top, right, bottom = (max(each, 0) for each in box)
        if (under := self._image[top:bottom, left:right]).size:
            under[:] = cv2.convertScaleAbs(under, alpha=PLATE)

    def _ink(self, mask: Mask, left: int, top: int, colour: Colour) -> None:
        under = self._image[top : top + mask.shape[0], left : left + mask.shape[1]]
        if under.size and min(left, top) >= 0:
            mask = mask[: under.shape[0], : under.shape[1]]
            inked = cv2.merge([cv2.convertScaleAbs(mask, alpha=each) for each in colour])
            np.maximum(under, inked, out=under)


def _fixed(pixels: Floats) -> np.typing.NDArray[np.int32]:
    return np.round(pixels * (1 << SHIFT)).astype(np.int32)
