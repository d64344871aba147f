"""Draws the flat annotations on a frame: arrows, and labels that do not overlap."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hapticd.ar.canvas import rgb
from hapticd.ar.layout import Layout, PixelBox, leader
from hapticd.ar.lettering import Mask, lettered, line_height
from hapticd.ar.opencv import cv2
from hapticd.ar.raster import Bytes
from hapticd.ar.readouts import Callout, Notes, quantity
from hapticd.mechanisms.instant import Colour
from hapticd.meshes.x3d_nodes import Floats

WHITE, OUTLINE = (1.0, 1.0, 1.0), (16, 16, 16)
PLATE = 0.25  # of the picture's light that passes a plate
SHIFT = 4  # bits of a pixel's fraction, for OpenCV


class Annotator:
    """Annotates one frame. Later text is placed clear of what was drawn earlier."""

    def __init__(self, image: Bytes) -> None:
        self._image = image
        self._height, self._width = image.shape[:2]
        self._size = max(round(min(self._height, self._width) / 51), 10)
        self._line, self._gap = line_height(self._size), self._size // 3
        self.taken: list[PixelBox] = []

    def arrow(self, path: Floats, colour: Colour) -> None:
        """Draw an arrow along pixels, skipping NaNs. It has no head if the last is NaN."""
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
        """Write captions down from the top left corner, wrapping long ones."""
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
        """Draw the scales and the energy bars, up from the bottom left corner."""
        left, top = 2 * self._gap, self._height - 2 * self._gap
        for text, colour in reversed(notes.legend):
            top -= self._line
            self._plated(self._text(text, self._width), left, top, colour)
        if not notes.bars:
            return
        top -= len(notes.bars) * self._line + 3 * self._gap
        half = 4 * self._size  # gravity's may be negative
        zero, right = left + 5 * self._size + half, left + 11 * self._size + 2 * half
        self._plate(PixelBox(left, top, right, top + len(notes.bars) * self._line + 2 * self._gap))
        for row, (name, value, colour) in enumerate(notes.bars):
            y, figure = top + self._gap + row * self._line, self._text(quantity(value, "J"), right)
            self._ink(self._text(name, right), left + self._gap, y, colour)
            self._ink(figure, right - self._gap - figure.shape[1], y, colour)
            upper, lower = y + self._gap, y + self._line - self._gap
            end = zero + round(half * value / notes.full_bar)
            cv2.rectangle(self._image, (zero - half, upper), (zero + half, lower), (80,) * 3, -1)
            cv2.rectangle(self._image, (zero, upper), (end, lower), rgb(colour), -1)

    def labels(self, labels: Sequence[Callout], pixels: Floats, layout: Layout) -> None:
        """Draw each label whose pixel is in view, with a line to that pixel."""
        area, plates = PixelBox(0, 0, self._width, self._height), []
        for label, point in zip(labels, pixels.tolist(), strict=True):
            mask = self._text(label.text, self._width // 2)
            size = mask.shape[1] + 2 * self._gap, self._line
            if box := layout.place(label.key, point, size, area, self.taken):
                start, colour = (round(point[0]), round(point[1])), label.colour
                cv2.line(self._image, start, leader(point, box), rgb(colour), 1, cv2.LINE_AA)
                self.taken.append(box)
                plates.append((box, mask, colour))
        for box, mask, colour in plates:  # last, so that no line strikes through a label
            self._dim(box)
            self._ink(mask, box.left + self._gap, box.top, colour)

    def _text(self, text: str, widest: int) -> Mask:
        return lettered(text, self._size, max(widest, 1))

    def _plated(self, mask: Mask, left: int, top: int, colour: Colour) -> None:
        self._plate(PixelBox(left, top, left + mask.shape[1] + 2 * self._gap, top + self._line))
        self._ink(mask, left + self._gap, top, colour)

    def _plate(self, box: PixelBox) -> None:
        self.taken.append(box)
        self._dim(box)

    def _dim(self, box: PixelBox) -> None:
        left, top, right, bottom = (max(each, 0) for each in box)
        if (under := self._image[top:bottom, left:right]).size:
            under[:] = cv2.convertScaleAbs(under, alpha=PLATE)

    def _ink(self, mask: Mask, left: int, top: int, colour: Colour) -> None:
        under = self._image[top : top + mask.shape[0], left : left + mask.shape[1]]
        if under.size and min(left, top) >= 0:
            mask = mask[: under.shape[0], : under.shape[1]]
            inked = cv2.merge([cv2.convertScaleAbs(mask, alpha=each) for each in colour])
            np.maximum(under, inked, out=under)


def _fixed(pixels: Floats) -> NDArray[np.int32]:
    return np.round(pixels * (1 << SHIFT)).astype(np.int32)
