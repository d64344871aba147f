"""One device's place in a servo, as Python holds it."""

import itertools
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from hapticd.driver.interface import Driver
from hapticd.driver.profile import Limits, Profile
from hapticd.native import Span, Vec
from hapticd.physics.source import Law, Quaternion
from hapticd.servo.guard import Guard
from hapticd.servo.ring import Ring
from hapticd.servo.safety import Bounds
from hapticd.servo.state import Channel, Layer, Notice, Sample, Tally

Laws = Mapping[Hashable, Law]

LAYERS = 16  # enough to fade between a thousand scenes a second


@dataclass(frozen=True)
class Loaded:
    laws: Laws
    layer: Layer
    description: object  # for recordings


class Port:
    def __init__(self, driver: Driver, channel: Channel, history: int, guard: bool) -> None:
        profile = driver.profile
        self.driver, self.channel = driver, channel
        self.samples = Ring(Sample, history, channel.samples_written)
        self.notices = Ring(Notice, 4096, channel.notices_written)
        self._loaded = {0: Loaded({}, Layer(), None)}  # by serial
        self._serials = itertools.count(1)
        channel.layers = Span.of([Layer() for _ in range(LAYERS)])
        self._layers = list(channel.layers.items(Layer))
        channel.read, channel.write = driver.read, driver.write
        channel.position_signs = channel.force_signs = Vec(1.0, 1.0, 1.0)
        channel.resolution = profile.resolution
        channel.bounds = bounds(profile, profile.limits)
        channel.guard = guard_for(profile, guard)
        channel.reading.orientation = Quaternion(w=1.0)
        channel.samples = Span.over(self.samples.rows)
        channel.notices = Span.over(self.notices.rows)

    @property
    def tally(self) -> Tally:
        return self.channel.tally.copy()

    @property
    def loaded(self) -> Loaded:
        """What was loaded last."""
        return self._loaded[self._layers[self.channel.dynamics.current].serial]

    def layers(self) -> list[Loaded | None]:
        """What each layer holds, where the loop still uses it. No order may be pending."""
        current = self.channel.dynamics.current
        return [
            self._loaded[layer.serial] if place == current or layer.weight > 0 else None
            for place, layer in enumerate(self._layers)
        ]

    def adopt(self, laws: Laws, description: object) -> Layer:
        """A layer whose memory stays alive until the loop has let go of it.

        What is in use is read from the loop itself, so an order that was interrupted cannot make
        this free too much. No order may be pending.
        """
        self._loaded = {each.layer.serial: each for each in filter(None, self.layers())}
        return self._pack(laws, description)

    def install(self, place: int, laws: Laws, description: object, weight: float) -> Layer:
        """Fill a layer directly, while no tick runs."""
        packed, layer = self._pack(laws, description), self._layers[place]
        layer.serial, layer.sources, layer.weight = packed.serial, packed.sources, weight
        return layer

    def _pack(self, laws: Laws, description: object) -> Layer:
        sources = [law.source(number_of(key), n) for n, (key, law) in enumerate(laws.items())]
        layer = Layer(serial=next(self._serials), sources=Span.of(sources))
        self._loaded[layer.serial] = Loaded(laws, layer, description)
        return layer


def number_of(key: Hashable) -> int:
    """By which the loop knows a law."""
    return hash(repr(key))


def guard_for(profile: Profile, on: bool) -> Guard:
    return Guard(
        on=on,
        delay=profile.delay,
        absorbs=profile.absorbs,
        max_damping=profile.max_damping,
        swing=0.1 * profile.limits.continuous_force,
    )


@lru_cache(maxsize=16)
def bounds(profile: Profile, limits: Limits) -> Bounds:
    """To be copied, and not changed."""
    return Bounds(
        **limits.model_dump(exclude={"ramp_time"}),
        workspace_min=profile.workspace_min,
        workspace_max=profile.workspace_max,
        axes=Vec(*(float(axis in profile.axes) for axis in "xyz")),
    )
