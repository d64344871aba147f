"""The mechanism: on each axis a motor and a tip, joined by a springy link."""

import math

from hapticd.native import (
    Atomic,
    Span,
    Struct,
    Vec,
    dot,
    each_times,
    each_within,
    hook,
    kernel,
    limited,
    norm,
    zero,
)
from hapticd.physics.field import draw, stream
from hapticd.servo.driver import Demand, Reading
from hapticd_drivers.sim.hand import Hand, grip, intend
from hapticd_drivers.sim.specimen import Specimen, press
from hapticd_drivers.sim.tray import Tray, resist

STEP = 25e-6  # s, the longest integration step
LONGEST_GAP = 0.02  # s; after a longer stall the world catches up by only this much
CELL_NOISE = 0.002  # N rms
PIPELINE = 64  # forces on their way to the motors: 8 ms at the top rate


class Body(Struct):
    position: Vec
    velocity: Vec


class Delayed(Struct):
    due: float
    force: Vec


class Plant(Struct):
    motor_mass: float
    tip_mass: float
    link_stiffness: Vec
    link_damping: Vec
    viscous_friction: float
    coulomb_friction: float
    delay: float
    saturation: float  # N, on each axis
    resolution: float
    hand: Hand
    specimen: Specimen
    tray: Tray
    time: float
    motor: Body
    tip: Body
    force: Vec  # what the motors are giving
    pipeline: Span[Delayed]
    sent: int
    arrived: int
    cut: Atomic  # any thread stores 1 to switch the amplifiers off until the next write
    cell: Vec  # the direction of a load cell that holds the tip in the hand's place
    readings: int


@hook
def read(plant: Plant, reading: Reading, dt: float) -> None:
    if plant.cut.load():
        plant.force, plant.arrived = zero(), plant.sent
    dt = min(dt, LONGEST_GAP)
    intend(plant.hand, plant.tip.position, dt)
    steps = math.ceil(dt / STEP - 1e-9)
    for _ in range(steps):
        _step(plant, dt / steps)
    step, at = plant.resolution, plant.motor.position
    reading.position = Vec(_count(at.x, step), _count(at.y, step), _count(at.z, step))
    reading.load = 0.0
    if dot(plant.cell, plant.cell) > 0.0:
        plant.readings += 1
        reading.load = dot(plant.tip.position - plant.hand.aim, plant.cell) * plant.hand.stiffness
        reading.load += CELL_NOISE * draw(stream(0, 0), plant.readings)


@hook
def write(plant: Plant, demand: Demand, dt: float) -> None:
    plant.cut.store(0)
    slot = plant.pipeline[plant.sent % PIPELINE]
    # The nanosecond keeps rounding from choosing the step in which it arrives.
    slot.due, slot.force = (
        plant.time + plant.delay + 1e-9,
        each_within(demand.force, plant.saturation),
    )
    plant.sent += 1


@kernel
def _step(plant: Plant, dt: float) -> None:
    """Semi-implicit Euler. Dry friction is an impulse that can stop a body but not reverse it."""
    plant.time += dt
    while plant.arrived < plant.sent and plant.pipeline[plant.arrived % PIPELINE].due < plant.time:
        plant.force = plant.pipeline[plant.arrived % PIPELINE].force
        plant.arrived += 1
    motor, tip, hand = plant.motor, plant.tip, plant.hand
    link = each_times(plant.link_stiffness, tip.position - motor.position)
    link += each_times(plant.link_damping, tip.velocity - motor.velocity)

    per_newton = dt / plant.motor_mass
    motor.velocity += (plant.force + link - motor.velocity * plant.viscous_friction) * per_newton
    motor.velocity -= each_within(motor.velocity, plant.coulomb_friction * per_newton)
    motor.position += motor.velocity * dt

    per_newton = dt / (plant.tip_mass + hand.mass)
    contact = (
        press(plant.specimen, tip.position, tip.velocity) if plant.specimen.present else zero()
    )
    tip.velocity += (grip(hand, tip.position, tip.velocity) + contact - link) * per_newton
    if plant.tray.present:
        tip.velocity += resist(plant.tray, tip.position) * per_newton
    load = norm(contact)
    if load > 0.0:
        sliding = tip.velocity - contact * (dot(tip.velocity, contact) / (load * load))
        tip.velocity -= limited(sliding, plant.specimen.friction * load * per_newton)
    tip.position += tip.velocity * dt
    hand.aim += hand.aim_velocity * dt


@kernel
def _count(position: float, step: float) -> float:
    return math.floor(position / step + 0.5) * step if step > 0.0 else position
