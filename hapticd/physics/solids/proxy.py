"""The proxy, or god-object: the nearest place to the hand that passes no surface on the way.

Each contact is a plane. The proxy heads for the point nearest the hand that those planes allow, and
whatever it meets on the way becomes a contact too.
"""

from hapticd.native import Span, Struct, Vec, cross, dot, kernel, norm, subroutine
from hapticd.physics.solids.bodies import Piece, SolidBody, SolidKind, separation
from hapticd.physics.solids.nearby import Nearby, look_ahead
from hapticd.physics.solids.sweep import Hit, sweep

SMOOTH = 1e-6  # 1 less the cosine by which a contact may turn in the last move
SLACK = 0.01  # skins by which a plane may be missed
HOVER = 0.1  # skins by which the proxy may rest above a contact
GROOVE = 0.6  # the least cosine between the sides of a dip that is half a skin deep
YIELD = 0.48  # skins by which a plane gives way, to leave room between it and another
UTMOST = 0.4999  # likewise, at a pinch; any more and it would be hit again


class Proxy(Struct):
    position: Vec
    count: int  # of contacts: at most three, and one that is being tried
    first: Piece
    second: Piece
    third: Piece
    fourth: Piece


class World(Struct):
    bodies: Span[SolidBody]
    contacts: Span[Piece]  # the proxy's four
    near: Nearby
    hit: Hit
    trapped: bool  # there is no room for the proxy where it is


@kernel
def follow(world: World, proxy: Proxy, hand: Vec, most_moves: int) -> bool:
    """Move the proxy towards the hand. False if it had not settled after `most_moves`."""
    hit, rolls = world.hit, 0
    if proxy.count > 1 and _in_a_groove(world, proxy):
        proxy.count = 0
    for move in range(most_moves):
        found, target = _nearest_allowed(world, proxy, hand)
        if not found:  # it is wedged
            world.trapped |= _squeezed(world, proxy)
            proxy.count = 0  # the next tick finds them afresh
            return True
        way = target - proxy.position
        sweep(world.bodies, world.near, proxy.position, way, hit)
        if hit.share <= 1.0:
            _land(world, proxy, way)
            rolls = 0
            continue
        proxy.position = target
        rolls += 1  # with the hand near a centre of curvature, rolling hardly converges
        if _renew(world, proxy, SMOOTH * min(rolls * rolls, 100)):
            _release(world, proxy, 0)
            if move < 2:  # this tick has time to spare
                look_ahead(world.bodies, world.near, target)
            return True
    return False


@subroutine
def _squeezed(world: World, proxy: Proxy) -> bool:
    """Whether the proxy is deeper in a contact than it could have gone by itself."""
    for index in range(proxy.count):
        contact = world.contacts[index]
        if _lack(contact, proxy.position) > HOVER * world.bodies[contact.body].skin:
            return True
    return False


@subroutine
def _in_a_groove(world: World, proxy: Proxy) -> bool:
    """Whether edges hold the proxy in a dip under a skin deep, which a sliver may fill."""
    for index in range(proxy.count):
        contact, other = world.contacts[index], world.contacts[(index + 1) % proxy.count]
        if world.bodies[contact.body].kind == SolidKind.MESH:
            face = cross(contact.b - contact.a, contact.c - contact.a)
            on_edge = abs(dot(contact.normal, face)) <= (1.0 - SMOOTH) * norm(face)
            before = world.contacts[(index + proxy.count - 1) % proxy.count]
            alike = max(dot(contact.normal, other.normal), dot(contact.normal, before.normal))
            if on_edge and alike > GROOVE:
                return True
    return False


@subroutine
def _land(world: World, proxy: Proxy, way: Vec) -> None:
    """Make a contact of what was hit, and stop on its plane, a little before the hit."""
    world.contacts[proxy.count] = world.hit.piece
    contact = world.contacts[proxy.count]
    proxy.count, contact.weight = proxy.count + 1, 0.0
    _take_plane(world.bodies[contact.body], contact, proxy.position + way * world.hit.share)
    room, closing = -_lack(contact, proxy.position), -dot(contact.normal, way)
    if room > 0.0 and closing > 0.0:
        proxy.position += way * min(room / closing, world.hit.share)


@kernel
def _renew(world: World, proxy: Proxy, turn: float) -> bool:
    """Update each loaded contact's plane at the proxy's position. False if one has changed."""
    settled = True
    for index in range(proxy.count):
        contact = world.contacts[index]
        if contact.weight > 0.0:
            body, former = world.bodies[contact.body], contact.normal
            _take_plane(body, contact, proxy.position)
            settled &= dot(contact.normal, former) > 1.0 - turn
            settled &= -_lack(contact, proxy.position) < HOVER * body.skin + turn * body.reach
    return settled


@kernel
def _take_plane(body: SolidBody, contact: Piece, point: Vec) -> None:
    normal, distance = separation(body, contact, point)
    contact.normal, contact.yielded = normal, 0.0
    contact.offset = dot(normal, point) - distance + body.reach + body.skin


@kernel
def _release(world: World, proxy: Proxy, spare: int) -> None:
    """Drop contacts that do not bear, oldest first, while there are more than `spare` in all.

    They are kept until the proxy settles, or it would go to and fro across a shallow crease.
    """
    before, kept = proxy.count, 0
    for index in range(before):
        if proxy.count > spare and world.contacts[index].weight <= 0.0:
            proxy.count -= 1
            continue
        if index != kept:
            world.contacts[kept] = world.contacts[index]
        kept += 1


@kernel
def _nearest_allowed(world: World, proxy: Proxy, hand: Vec) -> tuple[bool, Vec]:
    """Whether the contacts allow a point, and the nearest to the hand. Sets weights."""
    if proxy.count > 1:
        _make_room(world, proxy, False)
        found, target = _nearest_among_several(world, proxy, hand)
        if found:
            return True, target
        _make_room(world, proxy, True)
        return _nearest_among_several(world, proxy, hand)
    if proxy.count == 1:
        contact = proxy.first
        contact.weight = _lack(contact, hand)
        if contact.weight > 0.0:
            return True, hand + contact.normal * contact.weight
        proxy.count = 0
    return True, hand


@kernel
def _lack(contact: Piece, point: Vec) -> float:
    """How far a point lies behind a contact's plane."""
    return contact.offset - dot(contact.normal, point)


@subroutine
def _make_room(world: World, proxy: Proxy, fully: bool) -> None:
    """Let each plane give way to the proxy, or `fully`, so that it fits in a narrow slot."""
    for index in range(proxy.count):
        contact = world.contacts[index]
        body = world.bodies[contact.body]
        contact.offset += contact.yielded
        lack = max(0.0, min(_lack(contact, proxy.position), YIELD * body.skin))
        contact.yielded = UTMOST * body.skin if fully else lack
        contact.offset -= contact.yielded


@subroutine
def _nearest_among_several(world: World, proxy: Proxy, hand: Vec) -> tuple[bool, Vec]:
    """Try each subset of the planes, for one that pushes and satisfies the rest."""
    contacts, count = world.contacts, proxy.count
    for size in range(4):
        for subset in range(1 << count):
            members = (subset & 1) + (subset >> 1 & 1) + (subset >> 2 & 1) + (subset >> 3)
            if members != size or not _weigh(contacts, subset, size, hand):
                continue
            target, allowed = hand, True
            for index in range(count):
                if subset >> index & 1:
                    target += contacts[index].normal * contacts[index].weight
            for index in range(count):
                slack = SLACK * world.bodies[contacts[index].body].skin
                allowed &= _lack(contacts[index], target) <= slack
            if allowed:
                for index in range(count):
                    contacts[index].weight *= subset >> index & 1
                _release(world, proxy, 3)
                return True, target
    return False, proxy.position


@kernel
def _weigh(contacts: Span[Piece], subset: int, size: int, hand: Vec) -> bool:
    """Set the weights that put the proxy on all of a subset's planes. False if one would pull."""
    if size == 0:
        return True
    a = contacts[_lowest(subset)]
    if size == 1:
        a.weight = _lack(a, hand)
        return a.weight >= 0.0
    subset &= subset - 1
    b = contacts[_lowest(subset)]
    c = contacts[_lowest(subset & (subset - 1))] if size == 3 else b
    # With two planes, the third lies across their crease and is already met.
    third = c.normal if size == 3 else cross(a.normal, b.normal)
    bc, ca, ab = cross(b.normal, third), cross(third, a.normal), cross(a.normal, b.normal)
    volume = dot(a.normal, bc)
    if abs(volume) < 1e-14:
        return False
    push = (
        bc * _lack(a, hand) + ca * _lack(b, hand) + ab * (_lack(c, hand) * (size == 3))
    ) / volume
    c.weight = dot(push, ab) / volume
    a.weight, b.weight = dot(push, bc) / volume, dot(push, ca) / volume
    return min(a.weight, b.weight, c.weight) >= 0.0


@kernel
def _lowest(subset: int) -> int:
    return 0 if subset & 1 else 1 if subset & 2 else 2 if subset & 4 else 3
