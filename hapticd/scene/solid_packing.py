"""From a scene's solids to the one force law that they share."""

import math
import zlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hapticd.base.errors import InputError
from hapticd.driver.profile import Profile
from hapticd.native import Span, Vec
from hapticd.physics.solids.bodies import Piece, SolidBody, SolidKind, SolidPose, Tree
from hapticd.physics.solids.contact import SolidsContact, render_solids
from hapticd.physics.solids.proxy import Proxy, World
from hapticd.physics.source import Law
from hapticd.physics.texture import Grain
from hapticd.scene.geometry import asset_of, placement
from hapticd.scene.scene import Scene
from hapticd.scene.solids import Faceted, Plane, SceneSurface, Solid
from hapticd.scene.succession import ARM, pair_up

SKIN = 2.5e-6  # of a body's size
# Skins by which the proxy is larger than the probe, so that it cannot slip into a mesh's cracks.
# They are taken off the depth again.
PADDING = 4
NEIGHBOURS = 160
MAX_TRIANGLES = 25_000_000  # in a scene's different files
_KINDS = {"sphere": SolidKind.SPHERE, "box": SolidKind.BOX, "cylinder": SolidKind.CYLINDER}
Placing = tuple[int, Hashable, tuple[float, ...]]
Placed = tuple[Placing, ...]


@dataclass(frozen=True)
class SolidsLaw(Law):
    # Each body's kind, shape and pose: by these the next scene knows which have only moved.
    placed: Placed = ()


def pack_solids(
    scene: Scene, grains: Mapping[int, Grain], profile: Profile, former: Law | None
) -> Law:
    surfaces = {n: each for n, each in enumerate(scene.objects) if isinstance(each, SceneSurface)}
    _check_size(list(surfaces.values()))
    bodies, identities = zip(*map(_body, surfaces.values()), strict=True)
    finest = min(body.skin for body in bodies)
    for body, (number, surface) in zip(bodies, surfaces.items(), strict=True):
        body.number, body.skin = number, finest if math.isinf(body.skin) else body.skin
        body.reach = scene.probe.drop + PADDING * body.skin
        body.stiffness = surface.stiffness or profile.surface_stiffness
        body.damping, body.grain = surface.damping, grains[number]
    placed = _match(bodies, identities, former.placed if isinstance(former, SolidsLaw) else ())

    # Not the files' dates, which a replay may find changed.
    layout = [
        each.model_dump(exclude={"stiffness", "damping", "texture"}) for each in surfaces.values()
    ]
    sizes = [(body.tree.triangles.size, body.reach) for body in bodies]
    solids = SolidsContact(
        layout=1 + zlib.crc32(repr((layout, sizes)).encode()),
        probe_radius=scene.probe.drop,
        probe_stiffness=scene.probe.stiffness or profile.probe_stiffness,
        jolt=jolt_of(profile),
    )
    state = solids.state
    _fill(solids.world, bodies, state.proxy, finest)
    if planes := [body for body in bodies if body.kind == SolidKind.PLANE]:
        _fill(solids.planes, planes, solids.afloat, finest)
    solids.touched = Span(data=state.touched.address, size=3)
    return SolidsLaw(render_solids, solids, state, number=-1, placed=placed)


def jolt_of(profile: Profile) -> float:
    """The most force with which an object that is moved may begin to push the probe."""
    return 0.5 * profile.limits.peak_force


def _fill(world: World, bodies: Sequence[SolidBody], proxy: Proxy, finest: float) -> None:
    world.bodies, world.contacts = Span.of(bodies), Span(data=proxy.first.address, size=4)
    for near in (world.near.now, world.near.next):
        near.pieces, near.margin = Span.over(np.zeros(NEIGHBOURS, Piece.dtype)), 4e3 * finest


def _match(bodies: Sequence[SolidBody], identities: Sequence[Hashable], before: Placed) -> Placed:
    """Tell each body which of those before it is, and how that one has changed."""
    poses = [tuple(part for axis in each.pose.plain().values() for part in axis) for each in bodies]
    placed = tuple(zip((body.kind for body in bodies), identities, poses, strict=True))
    found = pair_up(dict(enumerate(placed)), dict(enumerate(before)), _distance)
    for index, (body, now) in enumerate(zip(bodies, placed, strict=True)):
        _, shape, old = before[found[index]] if index in found else now
        body.was, body.reshaped, body.moved = found.get(index, -1), shape != now[1], old != now[2]
        body.former = SolidPose(origin=old[:3], x=old[3:6], y=old[6:9], z=old[9:])
    return placed


def _distance(now: Placing, before: Placing) -> float | None:
    """A body of another shape counts as 1 mm further away."""
    (kind, shape, pose), (old_kind, old_shape, old_pose) = now, before
    if kind != old_kind:
        return None
    moved, turned = math.dist(pose[:3], old_pose[:3]), math.dist(pose[3:], old_pose[3:])
    return moved + ARM * turned + 1e-3 * (shape != old_shape)


def _check_size(surfaces: list[SceneSurface]) -> None:
    counts: dict[Hashable, int] = {}
    for each in surfaces:
        if isinstance(each, Faceted):
            asset = asset_of(each)
            counts[asset.identity] = len(asset.soup.corners)
            if sum(counts.values()) > MAX_TRIANGLES:
                raise InputError(f"The scene's files hold over {MAX_TRIANGLES:,} triangles.")


def _body(surface: SceneSurface) -> tuple[SolidBody, Hashable]:
    if isinstance(surface, Plane):
        pose = SolidPose(origin=surface.position, x=(1, 0, 0), y=(0, 1, 0), z=(0, 0, 1))
        normal = Vec(*surface.normal) / math.hypot(*surface.normal)
        return SolidBody(
            kind=SolidKind.PLANE, pose=pose, extent=normal, skin=math.inf
        ), surface.normal
    assert isinstance(surface, Solid)
    placed = placement(surface)
    x, y, z = placed.rotation.T
    # Far from the origin, rounding is coarser than a tiny body's own tolerance.
    size = max(2 * placed.half.max(), 1e-5 * np.abs(placed.centre).max())
    body = SolidBody(
        kind=_KINDS.get(surface.shape, SolidKind.MESH),
        pose=SolidPose(origin=placed.centre, x=x, y=y, z=z),
        extent=placed.half,
        scale=placed.scale,
        skin=SKIN * size,
    )
    if not isinstance(surface, Faceted):
        return body, tuple(placed.half)
    asset = asset_of(surface)
    triangles, nodes = asset.tree
    body.tree = Tree(nodes=Span.over(nodes), triangles=Span.over(triangles))
    if surface.shading:
        body.tree.normals = Span.over(asset.normals)
    return body, (asset.identity, placed.scale)
