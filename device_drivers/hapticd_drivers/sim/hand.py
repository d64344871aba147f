"""A hand: an impedance whose rest point goes where the person means to go."""

import math

from hapticd.native import Atomic, Struct, Vec, kernel, limited, norm

REACH_SPEED = 0.15  # m/s
PRESS_SPEED = 0.06  # m/s, while feeling for a surface
EFFORT = 1.3  # loads; against more than this in all, it eases off
SWEEP = (0.025, 0.008)  # m, half the stroke across and away
SWEEP_RATE = 2.4  # rad/s: 60 mm/s at the middle of a stroke


class Hand(Struct):
    """With no mass, stiffness or damping, there is no hand."""

    mass: float
    stiffness: float
    damping: float
    load: float  # N, with which it presses while exploring
    rest: Vec  # where it waits
    floor: float  # the lowest that it feels for a surface
    exploring: Atomic  # any thread counts up here: odd is exploring, even is resting
    seen: int
    pressing: bool
    sweep_time: float
    aim: Vec  # the impedance's rest point
    aim_velocity: Vec


@kernel
def grip(hand: Hand, tip: Vec, velocity: Vec) -> Vec:
    return (hand.aim - tip) * hand.stiffness + (hand.aim_velocity - velocity) * hand.damping


@kernel
def intend(hand: Hand, tip: Vec, dt: float) -> None:
    """Rise to the rest point; then, if exploring, sink until something pushes back, and stroke."""
    exploring = hand.exploring.load()
    if exploring != hand.seen or hand.aim.z < hand.floor:
        hand.seen, hand.pressing, hand.sweep_time = exploring, False, 0.0
    if not hand.pressing:
        hand.aim_velocity = limited((hand.rest - hand.aim) / max(dt, 0.01), REACH_SPEED)
        hand.pressing = exploring % 2 == 1 and abs(hand.rest.z - hand.aim.z) < 1e-3
        return
    felt = hand.stiffness * max(tip.z - hand.aim.z, norm(tip - hand.aim) / EFFORT) / hand.load
    if hand.sweep_time > 0.0 or felt > 0.7:
        hand.sweep_time += dt
    phase = SWEEP_RATE * hand.sweep_time
    across = SWEEP_RATE * min(5.0 * hand.sweep_time, 1.0)
    hand.aim_velocity = Vec(
        across * SWEEP[0] * math.cos(phase),
        across * SWEEP[1] * 0.3 * math.cos(0.3 * phase),
        PRESS_SPEED * (min(felt, 2.0) - 1.0),
    )
