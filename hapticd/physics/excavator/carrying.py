"""The total force on a bucket, and moving a bucket that has no machine."""

import math

from hapticd.native import Struct, Vec, cross, dot, entry, kernel, norm, subroutine, zero
from hapticd.physics.excavator.bucket import BucketPose, corner, left_of, set_pitch, to_world
from hapticd.physics.excavator.dig import Dig, Resistance, add, motion
from hapticd.physics.excavator.filling import advance, handful, pass_time, put
from hapticd.physics.excavator.inside import cut
from hapticd.physics.excavator.modes import DigMode
from hapticd.physics.excavator.obstacles import touch
from hapticd.physics.excavator.outside import press, shove
from hapticd.physics.soil.geometry import unit
from hapticd.physics.soil.sliding import roll

MOST_HANDFULS = 1 << 20  # in soil that a caller pours


class Work(Struct):
    """A bucket in its terrain, and the forces on it from its last move."""

    dig: Dig
    met: Resistance
    force: Vec  # N on the bucket, with the weight of its load
    moment: Vec  # N m, about the tip


@subroutine
def resist(dig: Dig, to: BucketPose, dt: float) -> None:
    """Try a small move from the present pose, and fill `dig.trial`."""
    pose, trial = dig.pose, dig.trial
    dig.shift, dig.dt = to.tip - pose.tip, dt
    dig.turn = cross(pose.out, to.out) - left_of(to) * (to.pitch - pose.pitch)
    trial.force = trial.moment = trial.limit = trial.centre = zero()
    trial.separation = trial.penetration = trial.secondary = trial.weights = trial.stiffness = 0.0
    trial.mode, trial.interval = DigMode.NONE.value, math.inf
    cut(dig, to)
    press(dig, to)
    heap = shove(dig, to)
    if trial.gathering > 0.0 and dot(dig.digging.heap.heading, to.out) * trial.ahead > 0.5:
        trial.separation += heap
        if heap > 0.0 and trial.mode == DigMode.NONE:
            trial.mode = DigMode.SEPARATION.value
    else:
        trial.pressing += heap
    if trial.pressing > trial.separation + trial.penetration + trial.secondary:
        trial.mode = DigMode.WRONG.value
    _strike(dig, to)


@kernel
def _strike(dig: Dig, pose: BucketPose) -> None:
    """Add the forces of the obstacles that the bucket touches. They have no friction."""
    trial, hardest = dig.trial, 0.0
    trial.strike, trial.struck = 0.0, -1
    for index in range(dig.obstacles.size):
        place, out = touch(dig.bucket, pose, dig.obstacles[index])
        if norm(out) > 0.0:
            closing = -dot(motion(dig, place), unit(out)) / dig.dt
            size = dig.rigidity * max(norm(out) + dig.damping * closing, 0.0)
            add(trial, place, unit(out) * size, unit(out) * size, dig.rigidity)
            trial.strike += size
            if size > hardest:
                trial.struck, hardest = index, size


@entry(nogil=True)
def caught(dig: Dig) -> int:
    """The number of an obstacle that the bucket is in, or -1."""
    for index in range(dig.obstacles.size):
        if norm(touch(dig.bucket, dig.pose, dig.obstacles[index])[1]) > 0.0:
            return index
    return -1


@entry(nogil=True)
def set_down(work: Work, pose: BucketPose) -> None:
    set_pitch(pose, pose.pitch)
    put(work.dig, pose)


@entry(nogil=True)
def carry(work: Work, to: BucketPose, via: BucketPose, strides: int, dt: float) -> None:
    """Move a bucket that has no machine. The force is its mean along the way."""
    dig, force, moment = work.dig, zero(), zero()
    for left in range(strides, 0, -1):
        pose, share = dig.pose, 1.0 / left
        via.tip = pose.tip + (to.tip - pose.tip) * share
        out = pose.out + (to.out - pose.out) * share
        via.out = out / norm(out) if left > 1 and norm(out) > 0.0 else to.out
        set_pitch(via, pose.pitch + (to.pitch - pose.pitch) * share)
        resist(dig, via, dt / strides)
        advance(dig, via)
        work.met = dig.trial
        if norm(dig.shift) + norm(dig.turn) == 0.0:
            work.met.mode = DigMode.NONE.value
        weigh(work)
        force, moment = force + work.force, moment + work.moment
        pass_time(dig, dt / strides)
    work.force, work.moment = force / strides, moment / strides


@entry(nogil=True)
def land(dig: Dig, point: Vec, volume: float) -> None:
    """Let loose soil fall on the ground."""
    count = min(int(volume / handful(dig)), MOST_HANDFULS) + 1
    for _ in range(count):
        roll(dig.terrain, point, volume / count)


@kernel
def weigh(work: Work) -> None:
    """Set the bucket's force and moment: the resistance, plus the load's weight."""
    dig, weight = work.dig, Vec(0.0, 0.0, -payload(work))
    middle = to_world(dig.pose, corner(dig.bucket, dig.pose, dig.bucket.back) * 0.5)
    work.force, work.moment = work.met.force + weight, work.met.moment + cross(middle, weight)


@kernel
def payload(work: Work) -> float:
    return work.dig.load.volume * work.dig.load.unit_weight
