"""Drawing shots into a video file, on a thread of its own."""

import queue
import threading
from collections.abc import Callable, Collection
from pathlib import Path

from hapticd.ar.overlay import Overlay
from hapticd.ar.show import Shot, Show
from hapticd.ar.video import writing_video

WAITING = 8  # shots; any more are dropped


class Recorder:
    """A frame that is missing is filled with the next, so that the file keeps real time.

    `done` is called on that thread, once the file is whole or has failed.
    """

    def __init__(self, path: Path, show: Show, done: Callable[["Recorder"], object]) -> None:
        self.path, self.written, self.dropped = path, 0, 0
        self.error: Exception | None = None
        self._shots = queue.SimpleQueue[tuple[Shot, Collection[str]] | None]()
        self.thread = threading.Thread(
            target=self._run, args=(show, done), name="hapticd-filming", daemon=True
        )
        self.thread.start()

    def add(self, shot: Shot, shown: Collection[str]) -> None:
        if self._shots.qsize() < WAITING:
            self._shots.put((shot, shown))

    def finish(self) -> None:
        self._shots.put(None)

    def _run(self, show: Show, done: Callable[["Recorder"], object]) -> None:
        camera, last = show.camera, None
        try:
            overlay = Overlay(camera, show.parts)
            with writing_video(self.path, (camera.width, camera.height), show.rate, True) as write:
                while taken := self._shots.get():
                    (frame, sighting, instant, captions), shown = taken
                    image = overlay.draw(frame.image, sighting.view, instant, shown, captions)
                    last = frame.time - 1 / show.rate if last is None else last
                    count = round((frame.time - last) * show.rate)
                    for _ in range(count):
                        write(image)
                    last += count / show.rate
                    self.written += count
                    self.dropped += max(count - 1, 0)
        except Exception as error:
            self.error = error
        done(self)
