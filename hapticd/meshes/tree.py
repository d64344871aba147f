"""A tree of boxes round a mesh's triangles.

Each triangle is a point in four dimensions, its middle and its width, and a node is cut in half
across whichever of them varies most. So a large triangle parts from small ones as soon as it would
swell their box.
"""

import numpy as np
from numpy.typing import NDArray

from hapticd.native import entry, kernel
from hapticd.physics.solids.bodies import TreeNode

LEAF = 4  # triangles, at most
DEEP = 128  # levels, past which nodes are halved by count

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]


def build_tree(corners: Floats) -> tuple[Floats, NDArray[np.void]]:
    """A copy of the triangles in the order of the leaves, and the nodes with their sentinel."""
    corners = np.ascontiguousarray(corners, np.float32)
    order, first = _arranged(corners)
    triangles = corners.take(order, axis=0)
    nodes = np.zeros(len(first), TreeNode.dtype)
    nodes["first"] = first
    boxes = nodes.view(np.float32).reshape(len(nodes), -1)  # a node begins with `low` and `high`
    _enclose(triangles, first, boxes, nodes["skip"])
    return triangles, nodes


def _arranged(corners: Floats) -> tuple[Ints, Ints]:
    count = len(corners)
    order, first = np.arange(count, dtype=np.int32), np.empty(2 * count + 1, np.int32)
    keys = np.empty((count, 4), np.float32)
    _describe(corners, keys)
    nodes = _divide(keys, order, first, np.empty(DEEP + 32, np.int32))
    return order, first[:nodes]


@entry(nogil=True)
def _describe(corners: Floats, keys: Floats) -> None:
    for index in range(len(corners)):
        width = 0.0
        for axis in range(3):
            a, b, c = corners[index, 0, axis], corners[index, 1, axis], corners[index, 2, axis]
            low, high = min(a, b, c), max(a, b, c)
            keys[index, axis] = 0.5 * low + 0.5 * high
            width = max(width, high - low)
        keys[index, 3] = width


@entry(nogil=True)
def _divide(keys: Floats, order: Ints, first: Ints, ends: Ints) -> int:
    """Sort `order`, note where each node's triangles begin, and count the nodes."""
    start, nodes, depth = 0, 0, 0
    ends[0] = len(keys)
    while start < len(keys):
        first[nodes] = start
        nodes += 1
        end = int(ends[depth])
        if end - start <= LEAF:
            start, depth = end, depth - 1
        else:
            cut = _partition(keys[start:end], order[start:end]) if depth < DEEP else 0
            depth += 1
            ends[depth] = start + cut if 0 < cut < end - start else (start + end) // 2
    first[nodes] = start
    return nodes + 1


@kernel
def _partition(keys: Floats, order: Ints) -> int:
    """Bring the triangles on the low side of the cut to the front, and count them."""
    axis, middle = _cut(keys)
    below = 0
    for index in range(len(keys)):
        low = keys[index, axis] < middle
        for k in range(4):  # swapping every time is quicker than a branch that cannot be foreseen
            keys[index, k], keys[below, k] = keys[below, k], keys[index, k]
        order[index], order[below] = order[below], order[index]
        below += low
    return below


@kernel
def _cut(keys: Floats) -> tuple[int, float]:
    low = high = (keys[0, 0], keys[0, 1], keys[0, 2], keys[0, 3])
    for index in range(1, len(keys)):
        x, y, z, width = keys[index, 0], keys[index, 1], keys[index, 2], keys[index, 3]
        low = (min(low[0], x), min(low[1], y), min(low[2], z), min(low[3], width))
        high = (max(high[0], x), max(high[1], y), max(high[2], z), max(high[3], width))
    best = 0
    for axis in range(1, 4):
        if high[axis] - low[axis] > high[best] - low[best]:
            best = axis
    return best, 0.5 * low[best] + 0.5 * high[best]


@entry(nogil=True)
def _enclose(triangles: Floats, first: Ints, boxes: Floats, skip: Ints) -> None:
    """From the last node to the first, so that children come before their parent."""
    skip[len(first) - 1] = len(first)
    for node in range(len(first) - 2, -1, -1):
        if first[node] == first[node + 1]:
            left, right = node + 1, skip[node + 1]
            skip[node] = skip[right]
            for axis in range(3):
                boxes[node, axis] = min(boxes[left, axis], boxes[right, axis])
                boxes[node, axis + 3] = max(boxes[left, axis + 3], boxes[right, axis + 3])
            continue
        skip[node] = node + 1
        for axis in range(3):
            low = high = triangles[first[node], 0, axis]
            for index in range(first[node], first[node + 1]):
                for corner in range(3):
                    value = triangles[index, corner, axis]
                    low, high = min(low, value), max(high, value)
            boxes[node, axis], boxes[node, axis + 3] = low, high


def rehearse() -> None:
    build_tree(np.eye(3, dtype=np.float32)[None])
