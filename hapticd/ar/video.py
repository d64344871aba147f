"""Frames from a camera, a file or a folder of images, and to a file or a folder."""

import os
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from hapticd.ar import pictures
from hapticd.ar.camera import Image
from hapticd.ar.opencv import cv2
from hapticd.errors import DeviceError, HapticError, InputError
from hapticd.files import check_target, writing

RATE = 30.0  # frames/s, where the source does not say
PATIENCE = 5.0  # s for a camera's next frame
CODECS = {".mp4": "mp4v", ".avi": "MJPG"}

Write = Callable[[Image], None]


@dataclass(frozen=True)
class Frame:
    image: Image
    time: float  # s from the first
    generated: bool = False


class Unplugged(DeviceError):
    """A camera that has stopped giving frames."""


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


def open_video(
    source: int | str | Path, rate: float | None = None, size: tuple[int, int] | None = None
) -> Video:
    """A camera by its number, a file, or a folder.

    `rate` replaces a file's own timing. A camera is asked for `rate` and `size`, and may decline.
    """
    if rate is not None and not 0.01 <= rate <= 10_000:
        raise InputError(f"A rate of {rate} frames/s is outside 0.01 to 10,000.")
    if isinstance(source, int) or (isinstance(source, str) and source.isdecimal()):
        return _Camera(int(str(source)[:9]), rate, size)
    path = Path(source)
    if os.path.isdir(path):  # noqa: PTH112 (it never raises)
        return _stills(pictures.pictures_in(path), rate or RATE)
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(
            f"There is no file or folder {str(source)[:300]}. Give one, or a camera's number. "
            "Addresses of streams are not opened."
        )
    if path.suffix.lower() in pictures.FORMATS:
        return _stills([path], rate or RATE)
    return _film(path, rate)


def _stills(paths: list[Path], rate: float) -> Video:
    first = pictures.read_picture(paths[0])

    def frames() -> Generator[Frame, None, None]:
        for index, path in enumerate(paths):
            image = pictures.read_picture(path) if index else first
            if image.shape != first.shape:
                raise InputError(
                    f"{path} is {image.shape[1]} × {image.shape[0]} pixels, and {paths[0].name} is "
                    f"{first.shape[1]} × {first.shape[0]}. Keep only one size in the folder."
                )
            yield Frame(image, index / rate)

    return Video(frames(), rate, _size(first))


def _film(path: Path, rate: float | None) -> Video:
    capture = cv2.VideoCapture(str(path.absolute()))
    got, first = capture.read()
    if not got:
        raise InputError(f"{path} is not a video that can be read. Convert it to MP4 or AVI.")
    own = rate or capture.get(cv2.CAP_PROP_FPS) or RATE

    def frames() -> Generator[Frame, None, None]:
        got, image, index = True, first, 0
        while got:
            yield Frame(_rgb(image), index / own)
            (got, image), index = capture.read(), index + 1

    return Video(frames(), own, _size(first), release=capture.release)


class _Camera(Video):
    """A thread takes every frame as it comes, so that a slow reader gets the newest, not a queue."""

    def __init__(self, number: int, rate: float | None, size: tuple[int, int] | None) -> None:
        self._number, capture = number, cv2.VideoCapture(number)
        keys = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS
        for key, wish in zip(keys, (*(size or (None, None)), rate), strict=True):
            if wish:
                capture.set(key, wish)
        got, first = capture.read()
        if not got:
            capture.release()
            raise DeviceError(
                f"Camera {number} gives no picture. Check that it is plugged in, that no other "
                "program has it, and that this one is allowed to use it. The first camera is 0."
            )
        own = capture.get(cv2.CAP_PROP_FPS)
        super().__init__(self._take(), own if own > 0 else RATE, _size(first), True, self._stop)
        self._newest: Frame | None = Frame(_rgb(first), 0.0)
        self._changed, self._running = threading.Condition(), True
        self._thread = threading.Thread(
            target=self._run, args=(capture,), name="hapticd-camera", daemon=True
        )
        self._thread.start()

    def _run(self, capture: cv2.VideoCapture) -> None:
        start = time.perf_counter()
        try:
            while self._running and (taken := capture.read())[0]:
                frame = Frame(_rgb(taken[1]), time.perf_counter() - start)
                with self._changed:
                    self.dropped += self._newest is not None
                    self._newest = frame
                    self._changed.notify()
        finally:
            capture.release()
            with self._changed:
                self._running = False
                self._changed.notify()

    def _take(self) -> Generator[Frame, None, None]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._newest or not self._running, PATIENCE)
                frame, self._newest = self._newest, None
            if frame is None:
                raise Unplugged(f"Camera {self._number} stopped giving pictures. Check its cable.")
            yield frame

    def _stop(self) -> None:
        self._running = False
        self._thread.join(1.0)


def _rgb(image: Any) -> Image:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), np.uint8)


def _size(image: Any) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


@contextmanager
def writing_video(
    path: Path, size: tuple[int, int], rate: float, overwrite: bool = False
) -> Iterator[Write]:
    with writing(path, overwrite) as temporary:
        code = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
        writer = cv2.VideoWriter(str(temporary.absolute()), code, rate, size)
        try:
            yield lambda image: writer.write(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        finally:
            writer.release()
