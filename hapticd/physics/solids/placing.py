"""Where the proxy goes when objects appear or move."""

import math

from hapticd.native import Vec, cross, dot, each_times, kernel, norm, subroutine
from hapticd.physics.solids.bodies import (
    Piece,
    SolidBody,
    SolidKind,
    TreeNode,
    separation,
    to_local,
    to_world,
    turned,
    wide,
)
from hapticd.physics.solids.nearby import within_reach
from hapticd.physics.solids.proxy import Proxy, World
from hapticd.physics.solids.sweep import sweep_body

# Three perpendicular directions, on which no mesh's edges are likely to lie.
_RAYS = ((0.99731, 0.05303, 0.05061), (-0.05577, 0.99691, 0.05531), (-0.04752, -0.05798, 0.99719))


@subroutine
def rearrange(world: World, proxy: Proxy, afresh: bool, jolt: float) -> bool:
    """Move the proxy out of objects that have appeared, moved or grown.

    A moving object pushes it only so far as adds the force `jolt`. Returns True if an object has
    appeared round it.
    """
    proxy.count, world.near.now.known, world.near.planned = 0, False, False
    ejected = appeared = False
    for _ in range(4):  # the way out of one may lead into another
        again = False
        for index in range(world.bodies.size):
            body = world.bodies[index]
            leap, new = jolt / body.stiffness, afresh or body.was < 0
            changed = new or ejected or body.reshaped
            if changed or (body.moved and not _push(world, proxy, index, leap)):
                inside, way = _way_out(body, proxy.position, world.hit.trial)
                if inside:
                    proxy.position, again = proxy.position + way, True
                    appeared |= new or norm(way) > leap
        ejected |= again
        if not again:
            break
    world.trapped = again
    return appeared


@subroutine
def is_clear(world: World, point: Vec) -> bool:
    """Whether a probe there is outside every body, and touches none."""
    clear = not within_reach(world.bodies, world.near, point)
    for index in range(world.bodies.size):
        clear = clear and not _way_out(world.bodies[index], point, world.hit.trial)[0]
    return clear


@kernel
def _push(world: World, proxy: Proxy, index: int, leap: float) -> bool:
    """Push the proxy with a moving body. False if that is over `leap`, or another blocks it."""
    body, hit, start = world.bodies[index], world.hit, proxy.position
    carried = to_world(body.pose, to_local(body.former, start))
    hit.share = math.inf
    sweep_body(body, index, carried, start - carried, hit)
    way = (carried - start) * (1.0 - min(hit.share, 1.0))
    if norm(way) > leap:
        return False
    hit.share = math.inf
    for other in range(world.bodies.size):
        if other != index and norm(way) > 0.0 and not world.bodies[other].moved:
            sweep_body(world.bodies[other], other, start, way, hit)
    proxy.position = start + way * min(hit.share, 1.0)
    return hit.share > 1.0


@subroutine
def _way_out(body: SolidBody, point: Vec, scratch: Piece) -> tuple[bool, Vec]:
    """Whether a point is inside a body, and if so the way to just outside it."""
    rest = body.reach + body.skin
    if body.kind != SolidKind.MESH:
        normal, distance = separation(body, scratch, point)
        return distance <= 0.0, normal * (rest - distance)
    # Inside is where most lines cross the surface an odd number of times on both sides. That holds
    # whatever the winding and despite a hole, and an open sheet has no inside.
    origin, votes = to_local(body.pose, point) / body.scale, 0
    nearest, way_out = math.inf, origin
    for x, y, z in _RAYS:
        odd = True
        for sign in (1.0, -1.0):
            ray = Vec(x, y, z) * sign
            crossings, distance, normal = _cast(body, origin, ray)
            odd &= crossings % 2 == 1
            if crossings % 2 == 1 and distance < nearest:
                nearest, way_out = distance, ray * (distance * body.scale) + normal * rest
        votes += odd
    return votes >= 2, turned(body.pose, way_out)


@kernel
def _cast(body: SolidBody, origin: Vec, ray: Vec) -> tuple[int, float, Vec]:
    """How often a ray crosses a mesh; where it first does; and the far side's normal there."""
    nodes, at, crossings, nearest, normal = body.tree.nodes, 0, 0, math.inf, ray
    inverse = Vec(1.0 / ray.x, 1.0 / ray.y, 1.0 / ray.z)
    while at < nodes.size - 1:
        node = nodes[at]
        if _passes(node, origin, inverse):
            at = int(node.skip)
            continue
        at += 1
        for index in range(node.first, nodes[at].first):
            triangle = body.tree.triangles[index]
            a = wide(triangle.a) - origin
            b = wide(triangle.b) - origin
            c = wide(triangle.c) - origin
            u, v, w = dot(ray, cross(a, b)), dot(ray, cross(b, c)), dot(ray, cross(c, a))
            if min(u, v, w) > 0.0 or max(u, v, w) < 0.0:
                face = cross(b - a, c - a)
                distance = dot(face, a) / dot(face, ray)
                crossings += distance >= 0.0
                if 0.0 <= distance < nearest:
                    nearest, normal = distance, face * math.copysign(1.0 / norm(face), u)
    return crossings, nearest, normal


@kernel
def _passes(node: TreeNode, origin: Vec, inverse: Vec) -> bool:
    """Whether a ray misses a box: it leaves one pair of faces before it is between another."""
    a = each_times(wide(node.low) - origin, inverse)
    b = each_times(wide(node.high) - origin, inverse)
    enters = max(min(a.x, b.x), min(a.y, b.y), min(a.z, b.z), 0.0)
    return min(max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)) < enters * (1.0 - 1e-9)
