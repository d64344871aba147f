"""Stick-slip Gaussian textures: the height of a surface and the force along it."""

from enum import IntEnum

from hapticd.native import Span, Struct, Vec, dot, kernel, limited, norm
from hapticd.physics.field import Nodes, draw, gaussian_field, stream
from hapticd.physics.waves import Waves, undulation

# Static friction at a snag lies this many deviations above kinetic friction.
SNAG = 2.0
# Friction varies no finer than this (m): a 1 kHz loop moves 0.06 mm a tick in an ordinary stroke.
FINEST_FRICTION = 1e-4
# With more than this share of its waves' variance left out, a texture counts as faded.
FADED = 0.1


class Stream(IntEnum):
    HEIGHT = 0
    FRICTION = 1
    VIBRATION = 2


class Rub(Struct):
    """How a surface is being rubbed in this tick, for a vibration to answer. In the world."""

    force: float  # N; zero once it has been read
    normal: Vec
    velocity: Vec  # along the surface


class Grain(Struct):
    """A texture's parameters."""

    friction_mean: float
    friction_std: float
    height_std: float  # m
    correlation_length: float  # m
    seed: int
    thesis: bool  # the published algorithm, which draws over time instead of position
    waves: Waves
    rubs: Span[Rub]  # one for each vibration


class Stylus(Struct):
    """The flexing stylus between the hand and a surface, in the surface's coordinates."""

    stick_point: Vec  # where the tip is
    last_point: Vec  # where the hand was, projected on the surface
    last_field: float  # the friction field there
    snagged: bool  # held by static friction
    slip: float  # N, the drop in force if the tip broke free in this tick
    friction: float  # thesis model: the coefficient at the stick point
    draws: int  # thesis model: random numbers used so far
    period: float  # s, the usual time between ticks
    height_nodes: Nodes
    friction_nodes: Nodes


@kernel
def height(grain: Grain, stylus: Stylus, point: Vec) -> float:
    """How far the surface at `point` stands above its mean."""
    key = stream(grain.seed, Stream.HEIGHT.value)
    if grain.thesis:
        stylus.draws += 1
        return grain.height_std * draw(key, stylus.draws)
    return grain.height_std * gaussian_field(
        key, point, grain.correlation_length, stylus.height_nodes
    )


@kernel
def ripple(
    grain: Grain, stylus: Stylus, site: Vec, velocity: Vec, dt: float
) -> tuple[float, Vec, bool]:
    """The waves' height and slope, and whether the probe is too fast for the loop to carry them."""
    period = stylus.period if stylus.period > 0.0 else dt
    stylus.period = period + 0.01 * (min(dt, 2.0 * period) - period)
    rise, slope, lost = undulation(grain.waves, site, velocity * stylus.period)
    return rise, slope, lost > FADED * grain.waves.variance


@kernel
def along(vector: Vec, normal: Vec) -> Vec:
    """The part of a vector that lies in the surface."""
    return vector - normal * dot(vector, normal)


@kernel
def rub(grain: Grain, force: float, normal: Vec, velocity: Vec) -> None:
    for index in range(grain.rubs.size):
        each = grain.rubs[index]
        each.force, each.normal, each.velocity = force, normal, along(velocity, normal)


@kernel
def touch_down(grain: Grain, stylus: Stylus, point: Vec) -> None:
    stylus.stick_point = stylus.last_point = point
    stylus.last_field = 0.0
    stylus.snagged = True
    stylus.friction = _draw_friction(grain, stylus)


@kernel
def drag(grain: Grain, stylus: Stylus, point: Vec, site: Vec, load: float, stiffness: float) -> Vec:
    """The force along the surface when the hand is over `point`, and presses on it at `site`."""
    stylus.slip = 0.0
    if grain.thesis:
        return _drag_as_published(grain, stylus, point, load, stiffness)
    return _drag_anchored(grain, stylus, point, site, load, stiffness)


@kernel
def _drag_anchored(
    grain: Grain, stylus: Stylus, point: Vec, site: Vec, load: float, stiffness: float
) -> Vec:
    """The tip yields to the friction cone, and catches wherever the field crosses its mean."""
    length = max(grain.correlation_length, FINEST_FRICTION)
    key = stream(grain.seed, Stream.FRICTION.value)
    field = gaussian_field(key, site, length, stylus.friction_nodes)
    reach = load / stiffness  # the flex that a coefficient of 1 holds
    shift, spread = _allow_for_snags(grain.friction_std * reach / length)
    centre = grain.friction_mean - grain.friction_std * shift
    kinetic = max(centre + grain.friction_std * spread * field, 0.0)

    if not stylus.snagged and field * stylus.last_field < 0.0:
        # Catch the tip at the crossing itself, so that the tick rate does not move the snag.
        snag = point + (stylus.last_point - point) * (field / (field - stylus.last_field))
        stylus.stick_point = snag + limited(stylus.stick_point - snag, max(centre, 0.0) * reach)
        stylus.snagged = True
    stylus.last_point, stylus.last_field = point, field

    flex = stylus.stick_point - point
    drop = SNAG * grain.friction_std
    if stylus.snagged and norm(flex) > (kinetic + drop) * reach:
        stylus.snagged = False
        stylus.slip = drop * load
    if not stylus.snagged and norm(flex) > kinetic * reach:
        stylus.stick_point = point + limited(flex, kinetic * reach)
    return (stylus.stick_point - point) * stiffness


@kernel
def _allow_for_snags(stickiness: float) -> tuple[float, float]:
    """Snags add to friction's mean and deviation, so kinetic friction gives as much up.

    `stickiness` is the flex of one deviation of friction, in correlation lengths. Returns how far
    to lower the kinetic mean, in deviations, and the factor on the kinetic deviation. Both curves
    are fitted to long strokes at constant load, for stickiness from 0 to 5.
    """
    s = min(stickiness, 5.0)
    return s * (1.0 - 0.25 * s) / (1.0 + s), 0.72 + 0.28 / (1.0 + 28.0 * s * s)


@kernel
def _drag_as_published(
    grain: Grain, stylus: Stylus, point: Vec, load: float, stiffness: float
) -> Vec:
    """Past its limit the tip jumps to the hand. That tick still gives the force from before."""
    force = (stylus.stick_point - point) * stiffness
    if norm(force) > stylus.friction * load:
        stylus.slip = norm(force)
        touch_down(grain, stylus, point)
    return force


@kernel
def _draw_friction(grain: Grain, stylus: Stylus) -> float:
    stylus.draws += 1
    normal = draw(stream(grain.seed, Stream.FRICTION.value), stylus.draws)
    return max(grain.friction_mean + grain.friction_std * normal, 0.0)
