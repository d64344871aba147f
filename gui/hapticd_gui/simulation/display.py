"""Keeping the view and the plots up with the device, or with a replay."""

import time
from functools import partial
from typing import Any

from PySide6.QtCore import QObject

from hapticd import Client, InputError, Scene, runtime
from hapticd.driver import Profile
from hapticd.physics import Relief
from hapticd.servo import Flag, Rows
from hapticd_gui.history import RecentTicks
from hapticd_gui.session import PanelSession
from hapticd_gui.simulation.player import Player
from hapticd_gui.simulation.scope import Scope
from hapticd_gui.simulation.second import SecondDevice
from hapticd_gui.simulation.viewer import SceneViewer

SURVEY = 0.08  # s between looks at a sandbox


class Display(QObject):
    def __init__(
        self, session: PanelSession, viewer: SceneViewer, scope: Scope, player: Player
    ) -> None:
        super().__init__(viewer)
        self._session, self._viewer, self._scope, self._player = session, viewer, scope, player
        self.second = SecondDevice(session)
        self._replayed: Scene | None = None
        self._trays, self._surveyed = list[int](), 0.0
        self._touched: dict[int, float] = {}  # since when, by the object's number
        self._free = 0.0  # when the probe last touched nothing
        session.happened.connect(self._hear)
        session.frame.connect(self._show_live)
        session.link_changed.connect(self._relinked)
        player.frame.connect(self._show_replay)

    def show_scene(self, title: str, scene: Scene, profile: Profile, *, steerable: bool) -> None:
        self._replayed = None
        self._trays = [n for n, each in enumerate(scene.objects) if getattr(each, "pile_up", False)]
        self._viewer.title.setText(title)
        self._viewer.show_scene(scene, profile, steerable=steerable)

    def _relinked(self) -> None:
        self._touched, self._free = {}, 0.0
        self._viewer.show_touched(())

    def _hear(self, event: dict[str, Any]) -> None:
        if event["event"] == "contact":
            self._touched[event["source"]] = event["time"]
        elif event["event"] == "release":
            self._touched.pop(event["source"], None)

    def _show_live(self, rows: Rows) -> None:
        session = self._session
        # An object that goes with its scene, or with a stop, sends no release.
        self._free = rows["time"][rows["flags"] & Flag.CONTACT == 0].max(initial=self._free)
        if not self._viewer.isVisible() or self._player.playing or session.profile is None:
            return
        running = session.ready and session.running
        self._viewer.show_touched(
            n for n, since in self._touched.items() if running and since >= self._free
        )
        if (other := session.status and session.status.second) and (ticks := self.second.ticks()):
            newtons = other.force_unit == "N"
            self._scope.draw(ticks, simulated=other.simulated, newtons=newtons, second=True)
        else:
            self._plot(session.history, session.profile)
        self._viewer.show_probe(session.history.last(0.6))
        if running and time.monotonic() - self._surveyed > SURVEY:
            self._surveyed = time.monotonic()
            for index in self._trays:
                show = partial(self._show_terrain, index)
                session.do(partial(_survey, index), show, key=("terrain", index))

    def _show_terrain(self, index: int, relief: Relief | None) -> None:
        if relief is not None and not self._player.playing:
            self._viewer.show_terrain(index, relief)

    def _show_replay(self, frame: "runtime.Frame") -> None:
        if frame.scene != self._replayed:
            self._replayed = frame.scene
            self._viewer.forget_terrains()
            self._viewer.show_touched(())
            self._viewer.show_scene(frame.scene, frame.profile, steerable=False)
        for index, relief in frame.terrains.items():
            self._viewer.show_terrain(index, relief)
        self._plot(self._player.history, frame.profile)
        self._viewer.show_probe(self._player.history.last(0.6))

    def _plot(self, history: RecentTicks, profile: Profile) -> None:
        newtons = profile.force_unit == "newton"
        self._scope.draw(history, simulated=profile.simulated, newtons=newtons)


def _survey(index: int, client: Client) -> Relief | None:
    try:
        return client.terrain(index)
    except InputError:  # the service's scene is not yet, or no longer, this one
        return None
