"""One run of a show, off the window's thread."""

import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from hapticd.client import Client
from hapticd.errors import HapticError
from hapticd_gui.cockpit.inputs import own_client
from hapticd_gui.session import Session

if TYPE_CHECKING:
    from hapticd_gui.mechanisms.recorder import Recorder
    from hapticd_gui.mechanisms.screening import Picture, Screening


@dataclass(frozen=True)
class Setup:
    mechanism: str
    source: int | str | None  # None is generated video
    camera: str | None
    marker_size: float
    motion: str | None
    touch: bool


@dataclass(eq=False)
class Run:
    """`changed` is called on the window's thread: for a new picture, and when it is over."""

    session: Session
    setup: Setup
    changed: Callable[["Run"], object]
    shown: Collection[str] = ()
    drawn: bool = False  # by the library, for the flat view
    screening: "Screening | None" = None
    recorder: "Recorder | None" = None
    device: Client | None = None
    problem: str = ""
    over: threading.Event = field(default_factory=threading.Event)
    _picture: "Picture | None" = None
    _told: bool = False  # so a slow window gets the newest picture, and no queue of them
    _ended: bool = False

    def take(self) -> "Picture | None":
        self._told = False
        return self._picture

    def end(self) -> None:
        """The force does not wait for a camera's next frame."""
        self._ended = True
        if self.device:
            self.session.compute(self.device.close)

    def work(self) -> None:
        try:
            with ExitStack() as held:
                if not self._ended:
                    self._play(held)
        except Exception as error:
            if not self._ended:
                self.problem = str(error) or repr(error)
                if not isinstance(error, HapticError):
                    raise
        finally:
            self.over.set()
            self.session.post(lambda: self.changed(self))

    def _play(self, held: ExitStack) -> None:
        from hapticd.ar.markers import Markers
        from hapticd.ar.show import Show
        from hapticd.mechanisms.mechanism import Mechanism
        from hapticd_gui.mechanisms.screening import Screening

        setup, markers = self.setup, Markers(size=self.setup.marker_size)
        mechanism = Mechanism.load(setup.mechanism)
        if setup.touch:
            self.device = held.enter_context(own_client(self.session, "Mechanisms"))
            self.session.hold_to_caps(self.device)
        if self._ended:  # a stop may have come meanwhile
            return
        motion = Path(setup.motion) if setup.motion else None
        show = Show(mechanism, setup.source, setup.camera, markers, motion, self.device, paced=True)
        screening = Screening(held.enter_context(show), markers)
        for shot in show:
            if self._ended:
                return
            if recorder := self.recorder:
                recorder.add(shot, self.shown)
            self._picture = screening.picture(shot, self.shown, self.drawn)
            self.screening = screening
            if not self._told:
                self._told = True
                self.session.post(lambda: self.changed(self))
