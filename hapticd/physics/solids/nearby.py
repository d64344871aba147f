"""The pieces near the proxy, each with a plane that parts it from the proxy.

The probe moves micrometres a tick, so they are kept. Those that it will need next are found a few
in each tick. None of this changes an answer: a recording replays exactly, whatever was kept.
"""

from hapticd.native import Span, Struct, Vec, dot, kernel, norm, subroutine
from hapticd.physics.solids.bodies import (
    Piece,
    SolidBody,
    SolidKind,
    separation,
    take_triangle,
    to_local,
    wide,
)

CLEAR = 0.75  # skins beyond a body's reach, at which a piece's plane lies
FEW, MANY = 12, 40  # pieces that a neighbourhood aims to hold
SURE, ONWARD = 0.25, 1.5  # margins: the travel that shows a heading, and from centre to centre
LONG = 0.25  # margins, of a way
STINT, ALL = 8, 2**62  # of a search's work. A box is 1, and a piece PIECE.
PIECE = 3


class Neighbourhood(Struct):
    """Every piece that a proxy within `margin` of `centre` could touch."""

    pieces: Span[Piece]
    count: int
    known: bool  # the search has ended, and they all fitted
    centre: Vec
    margin: float
    body: int  # at which the search goes on
    node: int
    work: int  # that the search has taken so far


class Nearby(Struct):
    now: Neighbourhood
    next: Neighbourhood
    spare: Span[Piece]  # scratch, for when those two change places
    entered: Vec  # where the proxy came into `now`
    planned: bool  # `next` has been begun since


@kernel
def covers(near: Neighbourhood, point: Vec) -> bool:
    return near.known and _within(near, point)


@kernel
def _within(near: Neighbourhood, point: Vec) -> bool:
    way = point - near.centre
    return dot(way, way) <= near.margin * near.margin


@kernel
def look_ahead(bodies: Span[SolidBody], nearby: Nearby, point: Vec) -> None:
    """Do a stint of the search for the neighbourhood that the proxy is heading for."""
    now, gone = nearby.now, point - nearby.entered
    if nearby.planned:
        if nearby.next.body < bodies.size:
            due = int(now.work * min(norm(gone) / now.margin - SURE, 1.0))  # so it ends in time
            _search(bodies, nearby.next, point, max(nearby.next.work + STINT, due))
    elif now.known and dot(gone, gone) > (SURE * now.margin) ** 2:
        heading = gone / norm(gone)
        ahead = heading * (dot(now.centre - point, heading) + ONWARD * now.margin)
        _begin(nearby.next, point + ahead, _next_margin(now, bodies[0].skin))
        nearby.planned = True


@subroutine
def move_on(bodies: Span[SolidBody], nearby: Nearby, start: Vec, end: Vec) -> None:
    """Take a neighbourhood round `start`, for a way that leaves the present one."""
    now, coming = nearby.now, nearby.next
    if norm(end - start) > LONG * now.margin:
        if covers(now, start):
            return  # it is mostly the way to the hand, and ends at the surface
        end = start
    if not (nearby.planned and _within(coming, start) and _within(coming, end)):
        _begin(coming, start, _next_margin(now, bodies[0].skin))
    _search(bodies, coming, start, ALL)
    nearby.spare = now.pieces
    nearby.now = coming
    coming.pieces, nearby.entered, nearby.planned = nearby.spare, start, False


@subroutine
def within_reach(bodies: Span[SolidBody], nearby: Nearby, point: Vec) -> bool:
    """Whether a proxy there would touch anything."""
    near, nearby.planned = nearby.next, False
    _begin(near, point, 0.0)
    near.count = near.pieces.size - 1  # with room for only one piece, the search ends at the first
    _search(bodies, near, point, ALL)
    return not near.known


@kernel
def _next_margin(near: Neighbourhood, skin: float) -> float:
    if not near.known or near.count > MANY:
        return max(near.margin * (0.7 if near.known else 0.25), 1e-3 * skin)
    return min(near.margin * 1.5, 1e6 * skin) if near.count < FEW else near.margin


@kernel
def _begin(near: Neighbourhood, centre: Vec, margin: float) -> None:
    near.centre, near.margin, near.known = centre, margin, False
    near.count = near.body = near.node = near.work = 0


@subroutine
def _search(bodies: Span[SolidBody], near: Neighbourhood, proxy: Vec, until: int) -> None:
    """Go on adding pieces, until there are no more or the work has come to `until`."""
    while near.body < bodies.size and near.work < until:
        body = bodies[near.body]
        radius = body.reach + CLEAR * body.skin + near.margin
        if body.kind == SolidKind.MESH:
            _search_tree(body, near, proxy, radius, until)
        else:
            near.pieces[near.count].triangle = 0
            _keep(body, near, proxy, radius)
        if near.count == near.pieces.size:
            near.body = bodies.size
        elif near.node >= body.tree.nodes.size - 1:
            near.body, near.node = near.body + 1, 0
            near.known = near.body == bodies.size


@kernel
def _search_tree(
    body: SolidBody, near: Neighbourhood, proxy: Vec, radius: float, until: int
) -> None:
    nodes, at = body.tree.nodes, near.node
    centre, reach = to_local(body.pose, near.centre) / body.scale, radius / body.scale
    while at < nodes.size - 1 and near.work < until:
        node, near.work = nodes[at], near.work + 1
        out = out_of(wide(node.low), wide(node.high), centre)
        if dot(out, out) > reach * reach:
            at = int(node.skip)
            continue
        at += 1
        for triangle in range(node.first, nodes[at].first):
            take_triangle(body, triangle, near.pieces[near.count])
            _keep(body, near, proxy, radius)
            if near.count == near.pieces.size:
                return
    near.node = at


@subroutine
def _keep(body: SolidBody, near: Neighbourhood, proxy: Vec, radius: float) -> None:
    piece, near.work = near.pieces[near.count], near.work + PIECE
    normal, distance = separation(body, piece, near.centre)
    if distance <= radius:
        if norm(proxy - near.centre) > 0.0:
            normal, distance = separation(body, piece, proxy)
        part(body, piece, proxy, normal, distance)
        piece.body, near.count = near.body, near.count + 1


@kernel
def part(body: SolidBody, piece: Piece, point: Vec, normal: Vec, distance: float) -> None:
    """Give a piece the plane that parts it from a point."""
    piece.normal = normal
    piece.offset = dot(normal, point) - distance + body.reach + CLEAR * body.skin


@kernel
def out_of(low: Vec, high: Vec, point: Vec) -> Vec:
    """The way from a box to a point."""
    return Vec(
        point.x - max(low.x, min(point.x, high.x)),
        point.y - max(low.y, min(point.y, high.y)),
        point.z - max(low.z, min(point.z, high.z)),
    )
