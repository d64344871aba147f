"""Judges a proxy's track by brute force. It shares no geometry with hapticd.

A shape is a list of triangles, each swollen by a radius: a sphere is a triangle shrunk to a point.
"""

from itertools import islice

import numpy as np
from numba import njit
from scipy.optimize import nnls

SNAG = 0.03  # the share of the hand's pull that the surfaces may leave unexplained


def faults(triangles, radii, hands, proxies, padding):
    """The ticks with each kind of fault. `radii` include the ball's; the proxy should rest at
    `padding` beyond them."""
    middles = triangles.mean(axis=1)
    bounds = np.linalg.norm(triangles - middles[:, None], axis=2).max(axis=1)
    shape = (triangles, np.ascontiguousarray(middles.T), bounds)
    pulls = proxies - hands
    lengths = np.linalg.norm(pulls, axis=1)
    gaps, normals, ends = _contacts(*shape, radii, proxies, 1.03 * padding + 1e-4 * radii)
    found = {"sunk": np.flatnonzero(gaps < np.where(lengths > 0, 0.5, -0.5) * padding).tolist()}

    # At rest, the pull is a sum of pushes from what is touched. Otherwise some move would help.
    ways = pulls / np.maximum(lengths, 1e-300)[:, None]
    owners = np.repeat(np.arange(len(hands)), np.diff(ends))
    explained = lengths <= padding
    explained[owners[np.sum(normals * ways[owners], axis=1) > np.sqrt(1 - SNAG**2)]] = True
    found["snag"] = [
        tick
        for tick in np.flatnonzero(~explained).tolist()
        if ends[tick] == ends[tick + 1]
        or nnls(normals[ends[tick] : ends[tick + 1]].T, ways[tick], maxiter=10_000)[1] > SNAG
    ]

    # With no force, the proxy is only known to within the padding.
    known = np.flatnonzero((lengths > 0) | (gaps > 0.5 * padding))
    starts, stops = proxies[known[:-1]], proxies[known[1:]]
    through = (
        int(known[step + 1])
        for step in np.flatnonzero(_blocked(*shape, starts, stops))
        if not _way_round(shape, starts[step], stops[step], hands[known[step + 1]], padding)
    )
    found["through"] = list(islice(through, 3))  # each takes a long search
    return {kind: ticks for kind, ticks in found.items() if ticks}


def _way_round(shape, start, stop, hand, padding):
    """Whether a path joins them that crosses nothing and is never further from the hand."""
    triangles, middles, bounds = shape
    rng, limit = np.random.default_rng(0), np.linalg.norm(start - hand) + 2 * padding
    near = np.linalg.norm(middles.T - hand, axis=1) < bounds + limit
    shape = (triangles[near], np.ascontiguousarray(middles[:, near]), bounds[near])
    reached, stride = start[None], np.linalg.norm(stop - start)
    for _ in range(150):  # a random tree, which grows mostly from its points nearest the hand
        ranks = (len(reached) ** rng.random(200)).astype(int) - 1
        parents = reached[np.argsort(np.linalg.norm(reached - hand, axis=1))[ranks]]
        places = parents + rng.normal(size=(200, 3)) * stride * 10 ** rng.uniform(-4, 0, (200, 1))
        beyond = np.maximum(np.linalg.norm(places - hand, axis=1) / limit, 1.0)
        places = hand + (places - hand) / beyond[:, None]
        places = places[~_blocked(*shape, parents, places)]
        if not _blocked(*shape, places, np.tile(stop, (len(places), 1))).all():
            return True
        reached = np.vstack([reached, places])
    return False


@njit
def _minus(a, b):
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@njit
def _dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit
def _cross(a, b):
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@njit
def _corners(triangles, index, origin):
    t, (x, y, z) = triangles[index], origin
    return (
        (t[0, 0] - x, t[0, 1] - y, t[0, 2] - z),
        (t[1, 0] - x, t[1, 1] - y, t[1, 2] - z),
        (t[2, 0] - x, t[2, 1] - y, t[2, 2] - z),
    )


@njit
def _nearest(a, b, c):
    """The triangle's nearest point to the origin."""
    best = a
    for p, q in ((a, b), (b, c), (c, a)):
        edge = _minus(q, p)
        t = min(max(-_dot(p, edge) / (_dot(edge, edge) + 1e-300), 0.0), 1.0)
        point = (p[0] + t * edge[0], p[1] + t * edge[1], p[2] + t * edge[2])
        if _dot(point, point) < _dot(best, best):
            best = point
    n = _cross(_minus(b, a), _minus(c, a))
    if min(_dot(n, _cross(a, b)), _dot(n, _cross(b, c)), _dot(n, _cross(c, a))) > 0.0:
        t = _dot(n, a) / _dot(n, n)
        return n[0] * t, n[1] * t, n[2] * t
    return best


@njit
def _apart(middles, index, point, distance):
    way = _minus((middles[0, index], middles[1, index], middles[2, index]), point)
    return _dot(way, way) > distance * distance


@njit
def _contacts(triangles, middles, bounds, radii, points, within):
    """Each point's least gap, if it touches; and the normals of all that it touches."""
    gaps, ends, normals = np.full(len(points), np.inf), np.zeros(len(points) + 1, np.int64), []
    for tick in range(len(points)):
        point = (points[tick, 0], points[tick, 1], points[tick, 2])
        for index in range(len(triangles)):
            if _apart(middles, index, point, bounds[index] + radii[index] + within[index]):
                continue
            a, b, c = _corners(triangles, index, point)
            x, y, z = _nearest(a, b, c)
            distance = np.sqrt(x * x + y * y + z * z) + 1e-300
            if distance < radii[index] + within[index]:
                gaps[tick] = min(gaps[tick], distance - radii[index])
                normals.append((-x / distance, -y / distance, -z / distance))
        ends[tick + 1] = len(normals)
    return gaps, np.array(normals).reshape(-1, 3), ends


@njit
def _blocked(triangles, middles, bounds, starts, stops):
    """Whether each segment crosses a triangle."""
    blocked = np.zeros(len(starts), np.bool_)
    for step in range(len(starts)):
        start = (starts[step, 0], starts[step, 1], starts[step, 2])
        way = _minus((stops[step, 0], stops[step, 1], stops[step, 2]), start)
        length = np.sqrt(_dot(way, way))
        for index in range(len(triangles)):
            if _apart(middles, index, start, bounds[index] + length):
                continue
            a, b, c = _corners(triangles, index, start)
            u, v, w = _dot(way, _cross(a, b)), _dot(way, _cross(b, c)), _dot(way, _cross(c, a))
            inside = (min(u, v, w) >= 0.0 or max(u, v, w) <= 0.0) and u + v + w != 0.0
            if inside and 0.0 <= _dot(a, _cross(b, c)) / (u + v + w) <= 1.0:
                blocked[step] = True
                break
    return blocked
