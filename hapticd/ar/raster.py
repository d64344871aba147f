"""Compiled drawing: triangles into a depth buffer, and that over a picture through a lens.

A sample is one integer, with its nearness above its 24 bits of colour. So the larger of two is
the one that shows, and 0 is empty.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hapticd.meshes.x3d_nodes import Floats
from hapticd.native import Vec, cross, dot, entry, kernel

NEAR = 0.005  # m. Nothing nearer the camera is drawn.
SAMPLES = 2  # across a pixel
CELL = 4  # samples across a cell, the unit of shadows and of what has been touched
STEPS = 8  # across a sample, in the places that `lay_over` is given
DEPTHS = 2.0**38 * NEAR
RED_BLUE, GREEN = 0xFF00FF, 0x00FF00

Samples = NDArray[np.int64]
Bytes = NDArray[np.uint8]


@entry(nogil=True)
def fill(
    corners: Floats,
    light: Floats,
    colour: int,
    matrix: Floats,
    depths: float,
    samples: Samples,
    touched: Bytes,
) -> None:
    """Draw triangles, with `light` from 0 to 1 at each corner.

    `matrix` takes a corner to (column × depth, row × depth, depth). Edges are lines in those
    terms, so a triangle that passes behind the camera needs no cutting up. With `depths` of 0 the
    brightest shows, and not the nearest.
    """
    height, width = samples.shape
    for index in range(len(corners)):
        a = _placed(matrix, corners, index, 0)
        b = _placed(matrix, corners, index, 1)
        c = _placed(matrix, corners, index, 2)
        volume = dot(a, cross(b, c))
        if not (max(a.z, b.z, c.z) > NEAR and 0.0 < abs(volume) < math.inf):
            continue
        top, bottom = 0.0, height - 1.0
        if min(a.z, b.z, c.z) > 0.0:
            top = min(max(top, min(a.y / a.z, b.y / b.z, c.y / c.z)), height + 0.0)
            bottom = max(min(bottom, max(a.y / a.z, b.y / b.z, c.y / c.z)), -1.0)
        # At (column, row, 1), each gives the share of one corner, divided by the depth.
        u, v, w = cross(b, c) / volume, cross(c, a) / volume, cross(a, b) / volume
        nearness = u + v + w
        lit = u * light[index, 0] + v * light[index, 1] + w * light[index, 2]
        for row in range(math.ceil(top), math.floor(bottom) + 1):
            span = _narrowed(_narrowed(_narrowed((0.0, width - 1.0), u, row), v, row), w, row)
            left, right = _narrowed(span, Vec(0.0, 0.0, 1 / NEAR) - nearness, row)
            if not left <= right:
                continue
            first, last = math.ceil(left), math.floor(right)
            for column in range(first, last + 1):
                at = Vec(float(column), float(row), 1.0)
                near = dot(nearness, at)
                level = min(max(int(256.0 * dot(lit, at) / near), 0), 256)
                shade = ((colour & RED_BLUE) * level >> 8) & RED_BLUE
                shade |= ((colour & GREEN) * level >> 8) & GREEN
                samples[row, column] = max(samples[row, column], int(near * depths) << 24 | shade)
            for cell in range(first // CELL, last // CELL + 1):
                touched[row // CELL, cell] = 1


@kernel
def _placed(m: Floats, corners: Floats, index: int, corner: int) -> Vec:
    x, y, z = corners[index, corner, 0], corners[index, corner, 1], corners[index, corner, 2]
    return Vec(
        m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3],
        m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3],
        m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3],
    )


@kernel
def _narrowed(span: tuple[float, float], line: Vec, row: int) -> tuple[float, float]:
    """The part of a span where `line` is not negative. Neighbours overlap, so no crack shows."""
    left, right = span
    offset = line.y * row + line.z
    if line.x > 0.0:
        return max(left, -offset / line.x - 1e-6), right
    if line.x < 0.0:
        return left, min(right, -offset / line.x + 1e-6)
    return left, right if offset >= -1e-6 * abs(line.y) else -1.0


@entry(nogil=True)
def lay_over(
    image: Bytes, places: NDArray[np.int32], samples: Samples, shadow: Bytes, busy: Bytes
) -> None:
    """Give each pixel the samples in a pixel's square from its place, and the shadow there.

    A place is a column and a row, in `STEPS`. Only the `busy` cells are looked at.
    """
    side = CELL * STEPS
    for row in range(image.shape[0]):
        for column in range(image.shape[1]):
            x, y = places[row, column, 0], places[row, column, 1]
            if x < 0 or not busy[y // side, x // side]:
                continue
            red_blue = green = cover = 0  # the weights come to 256
            for down in range(3):
                for across in range(3):
                    sample = samples[y // STEPS + down, x // STEPS + across]
                    weight = _share(y, down) * _share(x, across) * (sample != 0)
                    red_blue += (sample & RED_BLUE) * weight
                    green += (sample & GREEN) * weight
                    cover += weight
            i, j, p, q = y // side, x // side, y % side, x % side
            upper = shadow[i, j] * (side - q) + shadow[i, j + 1] * q
            lower = shadow[i + 1, j] * (side - q) + shadow[i + 1, j + 1] * q
            kept = (256 - cover) * (256 - (upper * (side - p) + lower * p) // side**2) >> 8
            image[row, column, 0] = image[row, column, 0] * kept + (red_blue >> 16) + 128 >> 8
            image[row, column, 1] = image[row, column, 1] * kept + (green >> 8) + 128 >> 8
            image[row, column, 2] = image[row, column, 2] * kept + (red_blue & 0xFFFF) + 128 >> 8


@kernel
def _share(place: int, sample: int) -> int:
    """How much of each of three samples lies within two samples' width from `place`."""
    return STEPS if sample == 1 else place % STEPS if sample else STEPS - place % STEPS


@entry(nogil=True)
def wipe(samples: Samples, touched: Bytes) -> None:
    for row in range(touched.shape[0]):
        for cell in range(touched.shape[1]):
            if touched[row, cell]:
                touched[row, cell] = 0
                for down in range(CELL):
                    for across in range(CELL):
                        samples[row * CELL + down, cell * CELL + across] = 0


def rehearse() -> None:
    samples, cells = np.zeros((0, 0), np.int64), np.zeros((0, 0), np.uint8)
    fill(np.zeros((0, 3, 3)), np.zeros((0, 3)), 0, np.eye(3, 4), 0.0, samples, cells)
    lay_over(np.zeros((0, 0, 3), np.uint8), np.zeros((0, 0, 2), np.int32), samples, cells, cells)
    wipe(samples, cells)
