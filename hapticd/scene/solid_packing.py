"""From a scene's solids to the one force law that they share."""

import math
import zlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hapticd.errors import InputError
from hapticd.native import Span, Vec
from hapticd.physics.solids.bodies import Body, Kind, Piece, Pose, Tree
from hapticd.physics.solids.contact import Solids, render_solids
from hapticd.physics.source import Law
from hapticd.physics.texture import Grain
from hapticd.scene.geometry import asset_of, placement
from hapticd.scene.profile import Profile
from hapticd.scene.scene import Scene
from hapticd.scene.solids import Faceted, Plane, Solid, Surface

SKIN = 2.5e-6  # of a body's size
# Skins by which the proxy is larger than the probe, so that it cannot slip into a mesh's cracks.
# They are taken off the depth again.
PADDING = 4
NEIGHBOURS = 160
MAX_TRIANGLES = 25_000_000  # in a scene's different files
_KINDS = {"sphere": Kind.SPHERE, "box": Kind.BOX, "cylinder": Kind.CYLINDER}
Placed = tuple[tuple[Hashable, tuple[float, ...]], ...]


@dataclass(frozen=True)
class SolidsLaw(Law):
    # What each body is, and its pose: by these the next scene knows which have only moved.
    placed: Placed = ()


def pack_solids(
    scene: Scene, grains: Mapping[int, Grain], profile: Profile, former: Law | None
) -> Law:
    surfaces = {n: each for n, each in enumerate(scene.objects) if isinstance(each, Surface)}
    _check_size(list(surfaces.values()))
    bodies, identities = zip(*map(_body, surfaces.values()), strict=True)
    finest = min(body.skin for body in bodies)
    for body, (number, surface) in zip(bodies, surfaces.items(), strict=True):
        body.number, body.skin = number, finest if math.isinf(body.skin) else body.skin
        body.reach = scene.probe.drop + PADDING * body.skin
        body.stiffness = surface.stiffness or profile.surface_stiffness
        body.damping, body.grain = surface.damping, grains[number]
    placed = _match(bodies, identities, former.placed if isinstance(former, SolidsLaw) else ())

    stiffest, jolt = max(body.stiffness for body in bodies), 0.5 * profile.limits.peak_force
    # Not the files' dates, which a replay may find changed.
    layout = [
        each.model_dump(exclude={"stiffness", "damping", "texture"}) for each in surfaces.values()
    ]
    sizes = [(body.tree.triangles.size, body.reach) for body in bodies]
    solids = Solids(
        layout=1 + zlib.crc32(repr((layout, sizes)).encode()),
        probe_radius=scene.probe.drop,
        probe_stiffness=scene.probe.stiffness or profile.probe_stiffness,
        jolt=jolt,
        leap=jolt / stiffest,
    )
    world, state = solids.world, solids.state
    world.bodies = Span.of(bodies)
    world.contacts = Span(data=state.proxy.first.address, size=4)
    world.near.pieces, world.near.margin = (
        Span.over(np.zeros(NEIGHBOURS, Piece.dtype)),
        4e3 * finest,
    )
    solids.touched = Span(data=state.touched.address, size=3)
    return SolidsLaw(render_solids, solids, state, number=-1, placed=placed)


def _match(bodies: Sequence[Body], identities: Sequence[Hashable], before: Placed) -> Placed:
    """Find each body among those before: first any that has stayed still, then the rest in order.

    By index alone, the removal of a body would look like a leap by its twin.
    """
    poses = [tuple(part for axis in each.pose.plain().values() for part in axis) for each in bodies]
    placed, left = tuple(zip(identities, poses, strict=True)), dict(enumerate(before))
    found: dict[int, int] = {}
    for parts in (2, 1):
        for index, each in enumerate(placed):
            alike = (was for was, old in left.items() if old[:parts] == each[:parts])
            if index not in found and (was := next(alike, None)) is not None:
                found[index] = was
                del left[was]
    for index, (body, pose) in enumerate(zip(bodies, poses, strict=True)):
        old = before[found[index]][1] if index in found else pose
        body.was, body.moved = found.get(index, -1), old != pose
        body.former = Pose(origin=old[:3], x=old[3:6], y=old[6:9], z=old[9:])
    return placed


def _check_size(surfaces: list[Surface]) -> None:
    counts: dict[Hashable, int] = {}
    for each in surfaces:
        if isinstance(each, Faceted):
            asset = asset_of(each)
            counts[asset.identity] = len(asset.soup.corners)
            if sum(counts.values()) > MAX_TRIANGLES:
                raise InputError(f"The scene's files hold over {MAX_TRIANGLES:,} triangles.")


def _body(surface: Surface) -> tuple[Body, Hashable]:
    if isinstance(surface, Plane):
        pose = Pose(origin=surface.position, x=(1, 0, 0), y=(0, 1, 0), z=(0, 0, 1))
        normal = Vec(*surface.normal) / math.hypot(*surface.normal)
        return Body(kind=Kind.PLANE, pose=pose, extent=normal, skin=math.inf), surface.normal
    assert isinstance(surface, Solid)
    placed = placement(surface)
    x, y, z = placed.rotation.T
    # Far from the origin, rounding is coarser than a tiny body's own tolerance.
    size = max(2 * placed.half.max(), 1e-5 * np.abs(placed.centre).max())
    body = Body(
        kind=_KINDS.get(surface.shape, Kind.MESH),
        pose=Pose(origin=placed.centre, x=x, y=y, z=z),
        extent=placed.half,
        scale=placed.scale,
        skin=SKIN * size,
    )
    if not isinstance(surface, Faceted):
        return body, (body.kind, *placed.half)
    asset = asset_of(surface)
    triangles, nodes = asset.tree
    body.tree = Tree(nodes=Span.over(nodes), triangles=Span.over(triangles))
    if surface.shading:
        body.tree.normals = Span.over(asset.normals)
    return body, (asset.identity, placed.scale)
