"""Masking noise and the metronome, on a sound card."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hapticd.base.errors import DeviceError
from hapticd.base.model import Model, Number

LATENCY = 0.1  # s; long, so that drawing a window leaves no gap
SILENCE = 1.0  # s without a call from the card, after which it has stopped
FADE = 0.2  # s
LOOP = 1 << 19  # samples of noise, which repeat without a seam
LOWEST = 20.0  # Hz
CLICK, CLICK_PITCH, CLICK_PEAK = 0.03, 1500.0, 0.25  # s, Hz, and share of full scale


class Masking(Model):
    colour: Literal["white", "pink"] = "pink"
    level_db: Annotated[Number, Field(ge=-80, le=-18)] = -26.0  # rms, from full scale


def noise(masking: Masking, rate: float) -> NDArray[np.float64]:
    hertz = np.fft.rfftfreq(LOOP, 1 / rate)
    power = np.maximum(hertz, LOWEST) ** -float(masking.colour == "pink") * (hertz >= LOWEST)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(hertz.size))
    signal = np.fft.irfft(np.sqrt(power) * phases)
    scaled: NDArray[np.float64] = signal * 10 ** (masking.level_db / 20) / signal.std()
    return scaled


class Sound:
    """Plays to both ears. The noise sounds while `masked`, and clicks between `beat` and `rest`."""

    def __init__(self, masking: Masking | None) -> None:
        self.masked, self.gaps = False, 0
        self._masking, self._gain, self._frame = masking, 0.0, 0
        self._beat: tuple[float, float] | None = None  # its start, and its period
        self._heard: tuple[float, float] | None = None  # the beat that `_since` counts from
        self._since = 0.0

    @contextmanager
    def playing(self, card: str | None) -> Iterator[None]:
        from hapticd.runtime.card import streaming  # it loads Numba, which a protocol does not need

        with streaming("OutputStream", card, 2, self._fill, self._prepare, latency=LATENCY):
            yield

    def beat(self, start: float, period: float) -> None:
        """Click at `start`, on `time.perf_counter`, and after each period."""
        self._beat = start, period

    def rest(self) -> None:
        self._beat = None

    def tend(self) -> None:
        if time.perf_counter() - self._called > SILENCE:
            time.sleep(2 * LATENCY)  # the whole program may have been held up
        if time.perf_counter() - self._called > SILENCE:
            raise DeviceError("The sound has stopped. Check the headphones, and resume.")

    def _prepare(self, rate: float, latency: float) -> None:
        self._rate, self._latency = rate, latency
        self._noise = noise(self._masking, rate) if self._masking else np.zeros(1)
        self._called = time.perf_counter() + 2 * SILENCE  # a card may be slow to wake

    def _fill(self, out: NDArray[np.float32], frames: int, when: object, status: Any) -> None:
        self._called, counts = time.perf_counter(), np.arange(frames)
        self.gaps += bool(status.output_underflow)
        slope = (1 if self.masked else -1) / (FADE * self._rate)
        gain = np.clip(self._gain + slope * (counts + 1), 0, 1)
        signal = gain * self._noise.take(self._frame + counts, mode="wrap")
        self._gain, self._frame = gain[-1], (self._frame + frames) % LOOP
        if beat := self._beat:
            if beat != self._heard:
                self._heard, self._since = beat, self._called + self._latency - beat[0]
            since = self._since + counts / self._rate
            age = since % beat[1]
            envelope = CLICK_PEAK * np.maximum(1 - age / CLICK, 0) * (since >= 0)
            signal += envelope * np.sin(2 * np.pi * CLICK_PITCH * age)
            self._since += frames / self._rate
        out[:] = signal[:, None]
