"""Moves soil from the ground into the bucket and out again, conserving its volume."""

import math

from hapticd.native import Vec, dot, kernel, norm, subroutine, zero
from hapticd.physics.excavator.bucket import BucketPose, corner, to_plane, to_world
from hapticd.physics.excavator.dig import Dig, TruckBed
from hapticd.physics.excavator.inside import read_mouth
from hapticd.physics.soil.digging import (
    carve,
    displace,
    feel,
    move_heap,
    place,
    scattered,
    steer,
    wait,
)
from hapticd.physics.soil.footprint import STATIONS, trace
from hapticd.physics.soil.geometry import across, ramp, unit
from hapticd.physics.soil.sliding import roll

STRIDE = 0.25  # of a cell
EMPTY = math.radians(110.0)  # the mouth's tilt from level at which the last soil leaves
DISCHARGE = 1.2  # capacities a second, from a bucket that is tipped right over
TRICKLE, AVALANCHE = 0.05, 0.6  # the least share of that; s in which a small excess slides off
VISITS = 300_000.0  # cells that may slide in a second, which bounds the cost of a step
HANDFULS = 40_000.0  # that may fall in a second, likewise
MOST_SCATTERED = 256  # handfuls at once


@subroutine
def put(dig: Dig, pose: BucketPose) -> None:
    """Put the bucket somewhere without digging on the way."""
    dig.pose = dig.dug = pose
    dig.placed = True
    for index in range(dig.parts.size):
        dig.parts[index].grip.force = dig.parts[index].grip.travel = zero()
    place(dig.digging, dig.terrain)
    _stand(dig, zero())
    feel(dig.digging, dig.terrain)


@subroutine
def advance(dig: Dig, to: BucketPose) -> None:
    """Make the move that was last tried."""
    dig.cycle = (dig.cycle + norm(dig.shift) / dig.trial.interval) % 1.0
    for index in range(dig.parts.size):
        dig.parts[index].grip = dig.parts[index].tried
    dig.pose = to
    bucket, furthest, lowest, step = dig.bucket, 0.0, math.inf, zero()
    for index in range(0, bucket.outline.size, bucket.heel):
        now = to.tip + to_world(to, corner(bucket, to, index))
        moved = now - dig.dug.tip - to_world(dig.dug, corner(bucket, dig.dug, index))
        furthest = max(furthest, norm(moved))
        if now.z < lowest:
            lowest, step = now.z, moved
    if furthest >= STRIDE * dig.terrain.pitch.x:
        _stride(dig, step)


@kernel
def _stride(dig: Dig, step: Vec) -> None:
    digging, terrain, load = dig.digging, dig.terrain, dig.load
    steer(digging, step, dig.bucket.width)
    _stand(dig, step)
    edge, rest = carve(digging, terrain, step)
    kept = min(edge * dig.trial.gathering, max(_room(dig, dig.trial.depth) - load.volume, 0.0))
    load.volume += kept
    if dig.placed:  # the soil that was where it was put has not been pushed any way
        digging.sunk = 1.0
    move_heap(digging, terrain, step)
    displace(digging, terrain, edge + rest - kept, 1.0)
    dig.dug, dig.placed = dig.pose, False


@kernel
def _stand(dig: Dig, step: Vec) -> None:
    """Give the terrain the bucket's footprint."""
    bucket, pose, tool = dig.bucket, dig.pose, dig.digging.hold.tool
    tool.origin, tool.out, tool.tilt, tool.width = pose.tip, pose.out, pose.tilt, bucket.width
    thin = 0.75 * dig.terrain.pitch.x  # so that an upright plate cannot pass between two cells
    trace(tool, 0, Vec(thin, 0.0, 0.0))
    trace(tool, 1, Vec(-thin, 0.0, 0.0))
    # Behind the edge the soil gives a little, so that it goes on bearing a face that presses.
    give = Vec(0.0, 0.0, bucket.edge)
    for index in range(0, bucket.outline.size, bucket.heel):
        trace(tool, 2 + index // bucket.heel, corner(bucket, pose, index) + give)
    if abs(to_plane(pose, unit(step)).y) > 0.5:  # a side wall sweeps all that is in the mouth
        trace(tool, STATIONS - 1, give)


@subroutine
def pass_time(dig: Dig, dt: float) -> None:
    """Let the bucket spill what it cannot hold, and slopes slide."""
    bucket, pose, load = dig.bucket, dig.pose, dig.load
    if load.volume > _room(dig, 0.0):
        ahead, burden = read_mouth(dig, pose)
        over, tipped = load.volume - _room(dig, burden.depth), ramp(_tilt(pose), 0.5 * EMPTY, EMPTY)
        rate = DISCHARGE * bucket.capacity * max(tipped, TRICKLE)
        falling = min(over, max(rate, over / AVALANCHE) * dt)
        if falling > 0.0:
            load.volume -= falling
            _spill(dig, pose.tip + pose.out * (ahead * 0.25 * bucket.width), falling, dt)
    wait(dig.digging, dig.terrain, dt, VISITS * dt)


@kernel
def _room(dig: Dig, depth: float) -> float:
    """What the bucket holds, with its lip under a depth of soil.

    In the air that is its struck volume, and a heap that shrinks as it tilts. Its rated capacity
    has a heap with a slope of 1 in 1. In a cut, the face keeps the whole load in.
    """
    bucket, tilt, repose = dig.bucket, _tilt(dig.pose), math.atan(dig.load.heap_slope)
    heap = (bucket.capacity - bucket.struck) * dig.load.heap_slope
    in_air = bucket.struck * (1.0 - ramp(tilt, repose, EMPTY))
    if tilt < repose:
        in_air += heap * (1.0 - (math.sin(tilt) / math.sin(repose)) ** 2)
    in_cut = max(bucket.capacity, bucket.struck + heap) * ramp(depth, 0.0, 2.0 * bucket.edge)
    return max(in_air, in_cut)


@kernel
def _tilt(pose: BucketPose) -> float:
    """Of the mouth, from level."""
    return abs(pose.pitch % math.tau - math.pi)


@kernel
def _spill(dig: Dig, lip: Vec, volume: float, dt: float) -> None:
    load, terrain, width = dig.load, dig.terrain, dig.bucket.width
    load.spilled, load.spilled_at = load.spilled + volume, load.spilled_at + lip * volume
    if load.handed:
        return
    count = int(min(volume / handful(dig), HANDFULS * dt)) + 1
    for _ in range(count):
        x, y = scattered(dig.digging)
        point = lip + to_world(dig.pose, Vec((x - 0.5) * 0.4 * width, (y - 0.5) * width, 0.0))
        point, left = _catch(dig.truck, point, volume / count)
        if left > 0.0:
            roll(terrain, point, left)


@subroutine
def scatter_round(dig: Dig, centre: Vec, radius: float, volume: float) -> None:
    """Let loose soil fall on a ring."""
    count = min(int(volume / handful(dig)), MOST_SCATTERED) + 1
    for _ in range(count):
        turn = math.tau * scattered(dig.digging)[0]
        roll(
            dig.terrain, centre + Vec(math.cos(turn), math.sin(turn), 0.0) * radius, volume / count
        )


@kernel
def handful(dig: Dig) -> float:
    """A volume that one cell can take without a bump."""
    return 0.5 * dig.terrain.tan_repose * dig.terrain.pitch.x**3


@kernel
def _catch(truck: TruckBed, point: Vec, volume: float) -> tuple[Vec, float]:
    """Let a truck take falling soil. Returns where the rest falls, and its volume."""
    offset, left = point - truck.middle, across(truck.ahead)
    along, aside = dot(offset, truck.ahead), dot(offset, left)
    if offset.z < 0.0 or abs(along) >= 0.5 * truck.length or abs(aside) >= 0.5 * truck.width:
        return point, volume
    taken = min(volume, truck.capacity - truck.volume)
    truck.volume += taken
    return point + left * (math.copysign(0.5 * truck.width, aside) - aside), volume - taken
