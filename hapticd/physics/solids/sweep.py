"""Continuous collision: the first piece that the proxy would meet on a straight way.

Only the pieces nearby are tried, and a way that ends on the near side of a piece's plane needs no
other test.
"""

import math

from hapticd.native import Span, Struct, Vec, dot, kernel, subroutine
from hapticd.physics.solids.bodies import (
    Piece,
    SolidBody,
    SolidKind,
    TreeNode,
    separation,
    take_triangle,
    to_local,
    unturned,
    wide,
)
from hapticd.physics.solids.nearby import CLEAR, Nearby, covers, move_on, out_of, part

# In skins beyond a body's reach: a way that would pass TOUCHING is followed to LANDING, and the
# proxy rests at 1. So it glides over the seams between triangles that lie flush.
LANDING, TOUCHING = 0.49, 0.5


class Hit(Struct):
    share: float  # of the way; infinite if nothing is met
    piece: Piece
    trial: Piece  # scratch


@kernel
def sweep(bodies: Span[SolidBody], nearby: Nearby, start: Vec, way: Vec, hit: Hit) -> None:
    hit.share, end, near = math.inf, start + way, nearby.now
    if not (covers(near, end) and covers(near, start)):
        move_on(bodies, nearby, start, end)
    if covers(near, start):
        for index in range(near.count):
            piece = near.pieces[index]
            # Each plane is kept a little beyond reach. By its own, no share is too early.
            before, after = dot(piece.normal, start), dot(piece.normal, end)
            soonest = (before - piece.offset) / (before - after) if before > piece.offset else 0.0
            if min(before, after) < piece.offset and soonest <= hit.share:
                _meet(bodies[piece.body], piece, start, way, hit)
        if covers(near, start + way * min(hit.share, 1.0)):
            return
    for index in range(bodies.size):
        sweep_body(bodies[index], index, start, way, hit)


@subroutine
def sweep_body(body: SolidBody, index: int, start: Vec, way: Vec, hit: Hit) -> None:
    """Record a hit on this body, if it comes earlier along the way than the present hit."""
    trial = hit.trial
    trial.body, trial.triangle = index, 0
    if body.kind != SolidKind.MESH:
        _meet(body, trial, start, way, hit)
        return
    origin, course = to_local(body.pose, start) / body.scale, unturned(body.pose, way) / body.scale
    nodes, reach, at = body.tree.nodes, (body.reach + CLEAR * body.skin) / body.scale, 0
    while at < nodes.size - 1:
        node = nodes[at]
        if _misses(node, origin, course * min(hit.share, 1.0), reach):
            at = int(node.skip)
            continue
        at += 1
        for triangle in range(node.first, nodes[at].first):  # none, unless it is a leaf
            take_triangle(body, triangle, trial)
            _meet(body, trial, start, way, hit)


@kernel
def _misses(node: TreeNode, start: Vec, way: Vec, reach: float) -> bool:
    """Whether a plane keeps the whole way out of reach of the box."""
    low, high = wide(node.low), wide(node.high)
    along, square = dot((low + high) * 0.5 - start, way), dot(way, way)
    share = min(along / square, 1.0) if along > 0.0 else 0.0
    out = out_of(low, high, start + way * share)
    nearest = dot(out, out) + min(-share * dot(out, way), (1.0 - share) * dot(out, way))
    return nearest > 0.0 and nearest * nearest > reach * reach * dot(out, out)


@subroutine
def _meet(body: SolidBody, piece: Piece, start: Vec, way: Vec, hit: Hit) -> None:
    """Record a hit on one piece. Its distance is convex, so Newton's steps never overshoot."""
    share = 0.0
    for _ in range(64):
        normal, distance = separation(body, piece, start + way * share)
        if share == 0.0:
            part(body, piece, start, normal, distance)
        gap, closing = distance - body.reach, -dot(normal, way)
        if distance <= 0.0 or gap - closing * (1.0 - share) >= TOUCHING * body.skin:
            return  # a primitive that the proxy is inside lets it out
        if gap < TOUCHING * body.skin:
            break
        share += (gap - LANDING * body.skin) / closing
        if share > hit.share:
            return
    first = hit.piece
    if share < hit.share or (piece.body, piece.triangle) < (first.body, first.triangle):
        hit.share, hit.piece = share, piece
