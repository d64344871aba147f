"""Vibration from ARMA models that are interpolated over speed and force.

The method is that of Culbertson, Unwin and Kuchenbecker (IEEE Trans. Haptics, 2014). The filter
runs at the rate at which it was fitted, and a windowed sinc brings its output to the loop's.

Its state is large, so it is a force source of its own, and only surfaces that have one pay for it.
"""

import math

from hapticd.native import Array, Span, Struct, Vec, dot, hook, kernel, subroutine, zero
from hapticd.native.lanes import WIDTH, cosine, lanes, put
from hapticd.physics.field import draw, stream
from hapticd.physics.source import Output, ProbeState
from hapticd.physics.texture import Rub, TextureStream

MAX_ORDER = 48
KEPT = 512  # samples: the resampler's span, when the model is twenty times as fast as the loop
REACH = 12  # periods of the slower rate, on each side of the resampler's middle
FINE = 256  # entries of its table in one period
CUTOFF = 0.46  # of the slower rate
SMOOTHING = 0.008  # s, on speed and force: 20 Hz, so that they do not hold the vibration itself
RETUNE = 2.9e-3  # s between interpolations, at least


class Terms(Array, length=MAX_ORDER + 2 * WIDTH):
    """A polynomial's coefficients, in rising powers of the delay."""


class Samples(Array, length=KEPT):
    """A ring of the latest accelerations, in m/s²."""


class Triangle(Struct):
    """Three nodes. Each one's weight is its vector's product with (speed, force, 1)."""

    a: int
    b: int
    c: int
    to_a: Vec
    to_b: Vec


class TremorModel(Struct):
    rate: float  # Hz
    mass: float  # kg that the acceleration is given to
    min_speed: float
    min_force: float
    twice: bool  # speed and force are smoothed at second order
    max_speed: float
    max_force: float
    ceiling: float  # m/s²; a filter that changes quickly could otherwise overshoot
    seed: int
    poles: int
    zeros: int
    stride: int
    # A row a node: variance, gain, then the poles' and the zeros' line spectral frequencies, turns.
    nodes: Span[float]
    triangles: Span[Triangle]
    sinc: Span[float]


class TremorState(Struct):
    sounding: bool
    velocity: Vec
    force: float
    half_velocity: Vec  # these two are smoothed once, on their way to being smoothed again
    half_force: float
    stale: float  # s since the interpolation
    ahead: float  # samples by which the present lies after the newest
    count: int  # of samples made
    triangle: int
    denominator: Terms
    numerator: Terms  # with the gain and the noise's deviation
    memory: Terms
    samples: Samples


class Cosines(Array, length=2 * MAX_ORDER + WIDTH):
    pass


class Tremor(Struct):
    model: TremorModel
    state: TremorState
    rub: Span[Rub]  # one, which the surface fills earlier in the tick
    cosines: Cosines  # scratch, as are the next two
    even: Terms
    odd: Terms


@hook
def render_tremor(tremor: Tremor, probe: ProbeState, output: Output) -> None:
    model, state, rub = tremor.model, tremor.state, tremor.rub[0]
    force, rub.force = rub.force, 0.0
    if force <= 0.0:
        if state.sounding:
            _silence(state)
        return
    share, velocity = probe.dt / (probe.dt + SMOOTHING), rub.velocity
    if model.twice:
        if not state.sounding:  # as if the speed had been followed in the air too
            state.velocity, state.half_velocity, state.half_force = velocity, velocity, 0.0
        state.half_velocity += (velocity - state.half_velocity) * share
        state.half_force += (force - state.half_force) * share
        velocity, force = state.half_velocity, state.half_force
    state.velocity += (velocity - state.velocity) * share
    state.force += (force - state.force) * share
    state.stale += probe.dt
    if state.stale > RETUNE or not state.sounding:
        _retune(tremor)
    state.ahead = min(state.ahead + probe.dt * model.rate, KEPT)
    while state.ahead >= 1.0:
        _step(model, state)
    # A missed tick should not narrow the band, and the loop is never slower than 1 kHz.
    stretch = max(model.rate * min(probe.dt, 1e-3), 1.0)
    acceleration = _resampled(model, state, stretch)
    output.active = rub.normal * (
        model.mass * max(-model.ceiling, min(acceleration, model.ceiling))
    )


@subroutine
def _silence(state: TremorState) -> None:
    state.sounding, state.velocity, state.force = False, zero(), 0.0
    for index in range(KEPT):
        state.samples[index] = 0.0
    for index in range(MAX_ORDER):
        state.memory[index] = 0.0


@kernel
def _step(model: TremorModel, state: TremorState) -> None:
    """One sample of the filter, in transposed direct form."""
    state.count, state.ahead = state.count + 1, state.ahead - 1.0
    noise = draw(stream(model.seed, TextureStream.VIBRATION.value), state.count)
    sample = state.memory[0] + state.numerator[0] * noise
    for first in range(1, max(model.poles, model.zeros) + 1, WIDTH):
        fed = lanes(state.numerator, first) * noise - lanes(state.denominator, first) * sample
        put(state.memory, first - 1, lanes(state.memory, first) + fed)
    state.samples[state.count & (KEPT - 1)] = sample


@kernel
def _resampled(model: TremorModel, state: TremorState, stretch: float) -> float:
    """The signal as it was `REACH` periods ago. `stretch` samples make one period."""
    step, value = FINE / stretch, 0.0
    place = state.ahead * step + 0.5
    for age in range(int(2 * REACH * stretch - state.ahead) + 1):
        value += state.samples[(state.count - age) & (KEPT - 1)] * model.sinc[int(place)]
        place += step
    return value / stretch


@subroutine
def _retune(tremor: Tremor) -> None:
    """Interpolate the filter for the present speed and force. It stays stable when blended."""
    model, state = tremor.model, tremor.state
    state.stale, state.sounding = 0.0, True
    speed = math.sqrt(dot(state.velocity, state.velocity))
    share = _locate(
        model, state, Vec(min(speed, model.max_speed), min(state.force, model.max_force), 1.0)
    )
    triangle, nodes = model.triangles[state.triangle], model.nodes
    a, b, c = triangle.a * model.stride, triangle.b * model.stride, triangle.c * model.stride
    for first in range(0, model.poles + model.zeros, WIDTH):
        turns = lanes(nodes, a + 2 + first) * share.x + lanes(nodes, b + 2 + first) * share.y
        put(tremor.cosines, first, cosine(turns + lanes(nodes, c + 2 + first) * share.z))
    variance = dot(Vec(nodes[a], nodes[b], nodes[c]), share)
    variance *= speed >= model.min_speed and state.force >= model.min_force
    gain = dot(Vec(nodes[a + 1], nodes[b + 1], nodes[c + 1]), share)
    _expand(tremor, 0, model.poles, 1.0, state.denominator)
    _expand(tremor, model.poles, model.zeros, gain * math.sqrt(variance), state.numerator)


@kernel
def _locate(model: TremorModel, state: TremorState, point: Vec) -> Vec:
    """The weights in the triangle that holds the point, or that it is least outside."""
    best = _weights(model.triangles[state.triangle], point)
    for index in range(model.triangles.size):
        if min(best.x, best.y, best.z) > -1e-9:
            break
        own = _weights(model.triangles[index], point)
        if min(own.x, own.y, own.z) > min(best.x, best.y, best.z):
            state.triangle, best = index, own
    best = Vec(max(best.x, 0.0), max(best.y, 0.0), max(best.z, 0.0))
    return best / (best.x + best.y + best.z)


@kernel
def _weights(triangle: Triangle, point: Vec) -> Vec:
    a, b = dot(triangle.to_a, point), dot(triangle.to_b, point)
    return Vec(a, b, 1.0 - a - b)


@subroutine
def _expand(tremor: Tremor, first: int, order: int, factor: float, terms: Terms) -> None:
    """Build a polynomial from its line spectral frequencies."""
    even, odd = tremor.even, tremor.odd
    _palindrome(tremor.cosines, first, (order + 1) // 2, even)
    _palindrome(tremor.cosines, first + 1, order // 2, odd)
    terms[0], lag = factor, 1 + order % 2
    for power in range(1, order + 1):
        symmetric = even[power] + (even[power - 1] if lag == 1 else 0.0)
        antisymmetric = (odd[power] if power <= order - order % 2 else 0.0) - (
            odd[power - lag] if power >= lag else 0.0
        )
        terms[power] = 0.5 * factor * (symmetric + antisymmetric)


@kernel
def _palindrome(cosines: Cosines, first: int, count: int, terms: Terms) -> None:
    """The product of 1 - 2 c z + z² for every other cosine. Its second half mirrors its first."""
    terms[0] = 1.0
    for half in range(1, count + 1):
        middle = -2.0 * cosines[first + 2 * (half - 1)]
        terms[half] = terms[half - 2] if half > 1 else 0.0
        for power in range(half, 1, -1):
            terms[power] += middle * terms[power - 1] + terms[power - 2]
        terms[1] += middle
    for power in range(count):
        terms[2 * count - power] = terms[power]
