"""A tool in a tray of soil, as a force source. Points are measured from the floor's corner.

The soil is dug inside the tick, so offline rendering and replay are exact. At each half cell of
travel, one tick moves the heap and the next cuts the soil. A few cells slide in each of the other
ticks, so the work is even.
"""

import math
from enum import IntEnum

from hapticd.native import Struct, Vec, dot, hook, kernel, limited, norm, subroutine, zero
from hapticd.physics.field import Nodes, gaussian_field, stream
from hapticd.physics.soil.digging import (
    Digging,
    carve,
    displace,
    feel,
    move_heap,
    place,
    steer,
    wait,
)
from hapticd.physics.soil.footprint import trace
from hapticd.physics.soil.geometry import flat, unit
from hapticd.physics.soil.grip import Grip, Spring, flex, follow, give_way
from hapticd.physics.soil.handtool import Embedding, HandTool, find_limits
from hapticd.physics.soil.resistance import build_up
from hapticd.physics.soil.terrain import SoilGrid
from hapticd.physics.source import Output, ProbeState

REST_TIME, RELAX_TIME = 0.15, 0.04  # s
FOLLOW_TIME = 0.1  # s in which a resting tool feels a change in the ground
FEEL_TIME = 5e-3  # s between its readings of that ground
PLOWING_SPEED, PLOWING_TIME = 0.005, 0.05  # m/s, s
RIM = 0.05  # of the tray's depth, over which its walls fade out
MOST_STRIDES = 16  # in a tick; a longer jump skips soil
VISITS, MOST_VISITS = 240_000.0, 1000.0  # cells that may slide in a second, and in a tick
TURNING = 2.0  # rad that a tool in soil may turn while it travels its own width
LAG, CATCH_UP = 3e-3, 1.125  # s for which sliding may wait while soil is cut; its pace afterwards
FAILURE_SPACING = 0.5  # of the wedge's length, between failures


class SoilStream(IntEnum):
    FRICTION = 2
    FAILURE = 3


class Variation(Struct):
    """Gaussian fields over position, in the soil's friction and in its failure plane."""

    friction_std: float  # rad
    failure_std: float  # rad
    correlation_length: float
    bound: float  # deviations, beyond which neither varies
    seed: int


class SandboxModel(Struct):
    corner: Vec  # where the probe is when the tool's edge is at the floor's corner
    size: Vec
    spring: Spring  # between the hand and the soil
    tool: HandTool
    variation: Variation
    rankine: bool
    pile_up: bool
    still: float  # m; a hand that stays this near one point for REST_TIME is at rest


class SandboxState(Struct):
    started: bool
    contained: bool  # the tool is in the tray or over it, so the floor and the walls hold it
    wall_grip: float  # 0 to 1
    point: Vec  # at the last tick
    grip: Grip
    rest_point: Vec
    rest_time: float
    progress: Vec  # m/s, the tool's recent velocity through the soil
    cycle: float  # the share of the way to the next failure
    ground: float  # these three heights, and the burden, follow the terrain smoothly
    around: float
    under: float
    bed: Embedding
    friction_nodes: Nodes
    failure_nodes: Nodes
    digging: Digging
    uncut: Vec  # the tool's last stride, until its soil is cut
    unsettled: float  # s of sliding that are still to be done
    unfelt: float  # s since the ground was last read


class SandboxContact(Struct):
    model: SandboxModel
    terrain: SoilGrid
    state: SandboxState


@hook
def render_sandbox(contact: SandboxContact, probe: ProbeState, output: Output) -> None:
    model, state, terrain, grip = contact.model, contact.state, contact.terrain, contact.state.grip
    point, terrain.epoch = probe.position - model.corner, probe.epoch
    # A scene that is fading out shares its terrain with its successor, which does the digging.
    digs = model.pile_up and not probe.fading
    fresh = not state.started or probe.time <= probe.dt
    if fresh:
        state.started, state.contained = True, norm(_outside(model, point)) == 0.0
        state.point, state.wall_grip, grip.force, grip.travel = point, 0.0, zero(), zero()
        if digs:
            place(state.digging, terrain)
            state.uncut = zero()
            _stand(model, state.digging, terrain, point, state.digging.heading)
            feel(state.digging, terrain)
    moved, state.point = point - state.point, point
    tray = _tray(model, state, point)

    travel = norm(moved) / terrain.pitch.x + probe.dt / FOLLOW_TIME
    _follow(model, state, terrain, 1.0 if fresh else travel / (1.0 + travel))
    slip = _resist(contact, moved, probe)
    if digs:
        _dig(contact, point + flex(grip, model.spring), probe.dt)

    # The stability guard watches the passive part. A tool that is getting somewhere is not
    # buzzing, and the swings in its force are the soil's.
    advance = flat(moved) if slip > 0.0 else zero()
    state.progress = (state.progress * PLOWING_TIME + advance) / (PLOWING_TIME + probe.dt)
    output.active = grip.force * min(norm(state.progress) / PLOWING_SPEED, 1.0)
    output.passive = grip.force - output.active + tray
    output.inside = max(state.bed.burden.depth, state.bed.sunk, norm(tray)) > 0.0


@kernel
def _resist(contact: SandboxContact, moved: Vec, probe: ProbeState) -> float:
    """Find the soil's force after a move. Returns how far the tool slid."""
    model, state, bed, grip = contact.model, contact.state, contact.state.bed, contact.state.grip
    variation, point, wedge, speed = model.variation, state.point, bed.wedge, 0.0
    wedge.rankine, wedge.built = model.rankine, 1.0
    if bed.burden.depth > 0.0:
        friction = _vary(variation, SoilStream.FRICTION.value, point, state.friction_nodes)
        failure = _vary(variation, SoilStream.FAILURE.value, point, state.failure_nodes)
        bed.weaker, wedge.turn = -variation.friction_std * friction, variation.failure_std * failure
    if model.pile_up:  # soil that stays where it is neither fails in steps nor gains speed
        wedge.built, speed = build_up(state.cycle), norm(probe.velocity)
    way = follow(grip, model.spring, moved)
    find_limits(model.tool, contact.terrain.strata, bed, way, speed)
    support = model.spring.stiffness.z * max(state.under - point.z, 0.0)
    bed.limits.bearing = min(bed.limits.bearing, support)

    grip.force = grip.force * _relaxation(model, state, probe.dt)
    slip = give_way(grip, model.spring, bed.limits, moved)
    if bed.burden.depth <= 0.0:
        state.cycle = 0.0
    elif slip > 0.0:
        length = wedge.cut.depth * max(wedge.cut.cot_rake + wedge.run, 1.0)
        spacing = max(FAILURE_SPACING * length, 4.0 * contact.terrain.pitch.x)
        state.cycle = (state.cycle + min(slip, norm(flat(moved))) / spacing) % 1.0
    return slip


@kernel
def _vary(variation: Variation, purpose: int, point: Vec, nodes: Nodes) -> float:
    if variation.friction_std + variation.failure_std == 0.0:
        return 0.0
    key = stream(variation.seed, purpose)
    field = gaussian_field(key, point, variation.correlation_length, nodes)
    return max(-variation.bound, min(field, variation.bound))


@kernel
def _dig(contact: SandboxContact, edge: Vec, dt: float) -> None:
    """Take the tool's edge to a point, through the terrain."""
    model, state, terrain = contact.model, contact.state, contact.terrain
    digging, tool = state.digging, state.digging.hold.tool
    way = edge - tool.origin
    strides = min(int(2.0 * norm(way) / min(terrain.pitch.x, terrain.pitch.y)), MOST_STRIDES)
    busy = _cut(contact) or strides > 0
    for _ in range(strides):
        _cut(contact)
        step = way / float(strides)
        steer(digging, step, model.tool.face.width)
        _stand(model, digging, terrain, tool.origin + step, _turned(digging, step))
        move_heap(digging, terrain, step)
        state.uncut, state.unfelt = step, 0.0
    state.unsettled += dt
    if not busy or state.unsettled > LAG:
        spell = min(state.unsettled, CATCH_UP * dt)
        wait(digging, terrain, spell, min(VISITS * spell, MOST_VISITS))
        state.unsettled, state.unfelt = state.unsettled - spell, state.unfelt + spell
        if state.unfelt >= FEEL_TIME:
            state.unfelt = 0.0
            feel(digging, terrain)


@subroutine
def _cut(contact: SandboxContact) -> bool:
    """Finish the last stride. False if that was done already."""
    state, terrain = contact.state, contact.terrain
    if dot(state.uncut, state.uncut) == 0.0:
        return False
    volume, _ = carve(state.digging, terrain, state.uncut)
    displace(state.digging, terrain, volume, state.bed.wedge.shallow)
    state.uncut = zero()
    return True


@kernel
def _turned(digging: Digging, step: Vec) -> Vec:
    """The way that the tool faces. In soil it turns gradually, so that its ends skip none."""
    tool, heading = digging.hold.tool, digging.heading
    if digging.around < tool.origin.z:
        return heading
    out = tool.out * math.copysign(1.0, dot(tool.out, heading))  # both of its faces are alike
    return unit(out + limited(heading - out, TURNING * norm(flat(step)) / tool.width))


@kernel
def _stand(model: SandboxModel, digging: Digging, terrain: SoilGrid, edge: Vec, out: Vec) -> None:
    """Put the tool's footprint at a point. It is too thick to pass between two cells."""
    tool, face = digging.hold.tool, model.tool.face
    tool.origin, tool.out, tool.width, tool.round = edge, out, face.width, face.round
    half = max(0.5 * model.tool.thickness, 0.75 * max(terrain.pitch.x, terrain.pitch.y))
    trace(tool, 0, Vec(-half, 0.0, 0.0))
    trace(tool, 1, Vec(half, 0.0, 0.0))


@kernel
def _outside(model: SandboxModel, point: Vec) -> Vec:
    """The vector from a point to the nearest place within the walls."""
    x, y = max(0.0, min(point.x, model.size.x)), max(0.0, min(point.y, model.size.y))
    return Vec(x - point.x, y - point.y, 0.0)


@kernel
def _tray(model: SandboxModel, state: SandboxState, point: Vec) -> Vec:
    """The force of the floor and the walls. They have no outer faces."""
    outside = _outside(model, point)
    grip = max(0.0, min((1.0 - point.z / model.size.z) / RIM, 1.0))
    if norm(outside) == 0.0:
        state.wall_grip, state.contained = grip, state.contained or point.z >= 0.0
    else:  # a wall that grew stiffer while it was pressed would give energy
        state.wall_grip = min(state.wall_grip, grip)
        state.contained = state.contained and state.wall_grip > 0.0
    if not state.contained:
        return zero()
    stiffness = model.spring.stiffness.z
    return (outside * state.wall_grip + Vec(0.0, 0.0, max(-point.z, 0.0))) * stiffness


@kernel
def _follow(model: SandboxModel, state: SandboxState, terrain: SoilGrid, share: float) -> None:
    """Move the burden by `share` of the way to what the tool last found."""
    digging, bed, burden = state.digging, state.bed, state.bed.burden
    ground = around = under = model.size.z
    if model.pile_up:
        ahead, edge, below = digging.ahead, digging.hold.tool.origin - state.uncut, digging.under
        ground = max(edge.z, 0.0) + (ahead.depth if ahead.depth > 0.0 else -ahead.gap)
        around, under = digging.around, below.height
        bed.loose_under += (below.height - below.firm - bed.loose_under) * share
        burden.firm_share += (ahead.firm_share - burden.firm_share) * share
        burden.heap += (ahead.heap * state.contained - burden.heap) * share
        burden.heap_length += (ahead.heap_length - burden.heap_length) * share
        bed.wedge.room += (_room(model, state.point, digging.heading) - bed.wedge.room) * share
        if burden.heap < 1e-6 * terrain.pitch.x**3:
            burden.heap = 0.0
    else:
        bed.wedge.room, bed.loose_under, burden.firm_share, burden.heap = math.inf, 0.0, 1.0, 0.0
    if not state.contained:
        ground = around = under = -0.01 * model.size.z  # so that the depth gets to zero
    state.ground += (ground - state.ground) * share
    state.around += (around - state.around) * share
    state.under += (under - state.under) * share
    level = max(state.point.z, 0.0)
    burden.depth, bed.below_top = state.ground - level, model.size.z - level
    bed.sunk = max(state.around, state.under) - level


@kernel
def _room(model: SandboxModel, point: Vec, heading: Vec) -> float:
    x = (model.size.x - point.x if heading.x > 0.0 else point.x) / (abs(heading.x) + 1e-9)
    y = (model.size.y - point.y if heading.y > 0.0 else point.y) / (abs(heading.y) + 1e-9)
    return max(min(x, y, model.size.x + model.size.y), 0.0)


@kernel
def _relaxation(model: SandboxModel, state: SandboxState, dt: float) -> float:
    """The share of its force that the spring keeps. The force fades under a resting hand."""
    if norm(state.point - state.rest_point) > model.still:
        state.rest_point, state.rest_time = state.point, 0.0
    state.rest_time += dt
    return RELAX_TIME / (RELAX_TIME + dt) if state.rest_time > REST_TIME else 1.0
