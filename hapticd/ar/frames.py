"""What every source of video gives."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hapticd.ar.camera import Image
from hapticd.ar.opencv import cv2

RATE = 30.0  # frames/s, where the source does not say


@dataclass(frozen=True)
class Frame:
    image: Image
    time: float  # s from the first
    generated: bool = False


class Video:
    """An iterator of frames, to be used in `with`."""

    def __init__(
        self,
        frames: Generator[Frame, None, None],
        rate: float,
        size: tuple[int, int],
        live: bool = False,
        release: Callable[[], None] = lambda: None,
    ) -> None:
        self._frames, self._release = frames, release
        self.rate, self.size, self.live = rate, size, live
        self.dropped = 0  # live frames that were replaced before anyone took them

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        return next(self._frames)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._release()
        self._frames.close()


def from_bgr(image: Any) -> Image:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), np.uint8)


def size_of(image: Any) -> tuple[int, int]:
    return image.shape[1], image.shape[0]
