"""The hand's marker in the world marker's frame, which is ours if it lies square on the desk."""

import logging
import re
from pathlib import Path
from typing import Annotated

from pydantic import Field

from hapticd.ar.camera import Camera
from hapticd.ar.frames import Video
from hapticd.ar.markers import Markers
from hapticd.ar.sources import open_source
from hapticd.ar.tracking import Tracker
from hapticd.ar.webcam import Unplugged
from hapticd.errors import DeviceError, InputError
from hapticd.native import Vec
from hapticd.scene.model import Coordinate, Number, explained
from hapticd.scene.profile import MAX_RATE, Limits, Profile
from hapticd.servo.driver import Demand
from hapticd_drivers.link import Link, Sensed
from hapticd_drivers.marker.smoothing import LAG, Glide, glide

log = logging.getLogger(__name__)

MIN_FRAME_RATE = 5.0
REACH = 0.3  # m from the origin, for views and plots; nothing stops the marker there


class Options(Markers):
    camera: str | None = None
    rate: Annotated[Number, Field(ge=MIN_FRAME_RATE, le=1000)] | None = None
    # The scene's origin is beside the world marker, so that the hand does not hide it, and above
    # the desk, so that a floor can be reached.
    x: Coordinate = 0.15
    y: Coordinate = 0.0
    z: Coordinate = 0.06


def parse(which: str) -> tuple[str, Options]:
    """SOURCE, then any ",key=value"."""
    source, *pairs = re.split(r",\s*(\w+)=", which)
    given: dict[str, object] = {}
    for key, text in zip(pairs[::2], pairs[1::2], strict=True):
        given[key] = text
        if key not in ("camera", "dictionary") and re.fullmatch(r"-?[0-9]*\.?[0-9]{1,20}", text):
            given[key] = float(text) if "." in text else int(text[:30])
    with explained(f"marker:{which[:200]}"):
        return source or "0", Options.model_validate(given)


def open_marker(which: str) -> "Marker":
    source, options = parse(which)
    video, camera = open_source(source, options.camera, options, options.rate)
    if camera.caveat:
        log.warning(camera.caveat)
    try:
        return Marker(f"marker:{Path(source).name}", video, camera, options)
    except BaseException:
        video.close()
        raise


def _profile(name: str, video: Video) -> Profile:
    """It has no motors, so the stiffnesses and forces only serve to render a scene at all."""
    return Profile(
        name=name,
        description="A tracked marker",
        simulated=video.generated,
        axes="",
        rate=1000,
        max_rate=MAX_RATE,
        resolution=2e-4,
        workspace_min=(-REACH, -REACH, -REACH),
        workspace_max=(REACH, REACH, REACH),
        stable_stiffness=400,
        surface_stiffness=400,
        probe_stiffness=400,
        link_delay=LAG + 1 / video.rate,
        limits=Limits(peak_force=10, continuous_force=10, data_age=1.0),
    )


class Marker(Link):
    """A lost marker stays where it was, and so does one whose video has ended."""

    def __init__(self, name: str, video: Video, camera: Camera, options: Options) -> None:
        if video.rate < MIN_FRAME_RATE:
            raise InputError(
                f"{name} has {video.rate:g} frames a second, and a device needs "
                f"{MIN_FRAME_RATE:g}. Add ,rate=30 to its name."
            )
        self._video, self.tracker = video, Tracker(camera, options)
        self._origin, self._name = Vec(options.x, options.y, options.z), name
        self._sensed, self._said = Sensed(Vec(0.0, 0.0, 0.0)), set[str]()
        first = self.exchange(None)
        # A live source sets the pace itself, and a file is played at its rate.
        super().__init__(_profile(name, video), 1000 if video.live else video.rate, first)
        self.measure = self.read
        self.read = glide.bind(Glide(measure=self.measure, position=first.position))

    def exchange(self, demand: Demand | None) -> Sensed:
        try:
            frame = next(self._video, None)
            sighting = frame and self.tracker.see(frame)
        except Unplugged as error:
            raise OSError(str(error)) from None
        except InputError as error:
            raise DeviceError(str(error)) from None
        if sighting and sighting.hand:
            self._sensed = Sensed(Vec(*sighting.hand.pose[:3, 3].tolist()) - self._origin)
        caveat = sighting.caveat if sighting else "The video has ended: the last pose is held."
        if caveat and caveat not in self._said:
            self._said.add(caveat)
            log.warning("%s: %s", self._name, caveat)
        return self._sensed

    def disconnect(self) -> None:
        self._video.close()
