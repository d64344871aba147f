"""The tab itself."""

import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from hapticd.client import Client
from hapticd.errors import InputError
from hapticd.relief import Relief
from hapticd.scene import library
from hapticd.scene.sandbox import Sandbox
from hapticd.scene.scene import Renderable, Scene
from hapticd.scene.stability import Verdict
from hapticd.status import RecordingStatus
from hapticd_gui import dialogs
from hapticd_gui.session import Session
from hapticd_gui.simulation.player import Player
from hapticd_gui.simulation.scope import Scope
from hapticd_gui.simulation.shelf import Entry, Shelf
from hapticd_gui.simulation.tuning import Tuning
from hapticd_gui.simulation.viewer import Viewer
from hapticd_gui.tab import Tab
from hapticd_gui.theme import Tone
from hapticd_gui.widgets import Notice, button, column, row, sidebar, split

if TYPE_CHECKING:
    from hapticd.jobs.recording.replay import Frame

FIRST = Entry("textures", "sandpaper-p50")
SURVEY = 0.08  # s between looks at a sandbox
KINDS = "Scenes, textures, soils and recordings (*.toml *.hrec)"


class SimulationTab(Tab):
    def __init__(self, session: Session, *, flat: bool) -> None:
        super().__init__(session)
        self.shelf, self.tuning, self.viewer = Shelf(), Tuning(), Viewer(flat)
        self.scope, self.player, self.verdict, self.note = (
            Scope(),
            Player(session),
            Notice(),
            Notice(),
        )
        self.forms = {"simulation": self.tuning.settings, "switches": self.tuning.switches}
        self._name = ""
        self._recording: str | Path | None = None  # the one that is chosen, in place of a scene
        self._replayed: Scene | None = None
        self._level, self._surveyed = False, 0.0  # the next load levels the soil
        self._go = button("", self._start_or_end, primary=True)
        self._go.setToolTip("F5")
        self._record = button("", self._record_or_end)
        self._keep = button("Save sce&ne…", self._save_scene)
        self.addAction("", QKeySequence("F5"), self._go.click)
        footer = column(self.verdict, self.note, self._go, row(self._record, self._keep))
        plots = split("scope", (self.scope.traces, 1), (self.scope.spectrum, 1), vertical=True)
        self.fill(
            split(
                "simulation",
                (column(self.shelf, button("&Open a file…", self._ask_for_file)), 0),
                (sidebar(self.tuning, footer=footer), 0),
                (self.viewer, 5),
                (plots, 4),
            )
        )
        self.shelf.chosen.connect(self._choose)
        self.tuning.changed.connect(self._send)
        self.tuning.levelled.connect(self._level_soil)
        self.tuning.refused.connect(session.report)
        self.viewer.steered.connect(self._steer)
        self.player.frame.connect(self._show_replay)
        self.player.ended.connect(self._replay_ended)
        session.library_changed.connect(lambda: self.shelf.stock(session.library))
        session.link_changed.connect(self._linked)
        session.status_changed.connect(self._refresh)
        session.job_changed.connect(self._refresh)
        session.profile_changed.connect(self._show_scene)
        session.frame.connect(self._show_live)
        session.feel.connect(partial(self.feel, start=True))
        self._refresh()

    @property
    def _running(self) -> bool:
        status = self.session.status
        return self.session.ready and status is not None and status.state == "running"

    # Choosing

    def feel(self, thing: Renderable, name: str, *, start: bool = False) -> None:
        self.shelf.point_at(None)
        self._take(name, Scene.of(thing))
        if start and not self._running:
            self._load(start=True)

    def _linked(self) -> None:
        """Another client's scene is shown, and left alone."""

        def look(client: Client) -> tuple[str, Scene]:
            scene = client.scene
            if scene.objects or scene.effects or client.status().controller:
                return "The service's scene", scene
            return FIRST.name, client.find(FIRST.name)

        def found(result: tuple[str, Scene]) -> None:
            self._take(*result)
            self.shelf.point_at(FIRST if result[0] == FIRST.name else None)

        if self.session.link == "connected" and not self._name:
            self.session.post(partial(self.session.do, look, found))  # after the library

    def _choose(self, entry: Entry) -> None:
        if entry.kind == "recordings":
            return self._take_recording(entry.name, entry.name)
        kind = entry.kind.removesuffix("s")
        take = partial(self._take, entry.name)
        return self.session.do(lambda client: client.find(entry.name, kind), take, key="choose")

    def _ask_for_file(self) -> None:
        dialogs.open_file(self, "Open", Path.cwd(), KINDS, self.open)

    def open(self, path: Path) -> None:
        self.shelf.point_at(None)
        if path.suffix.lower() == ".hrec":
            self._take_recording(path.stem, path)
        else:
            self.session.compute(partial(Scene.load, path), partial(self._take, path.stem))

    def _take(self, name: str, scene: Scene) -> None:
        self._name, self._recording = name, None
        self.player.halt()
        self.note.say("")
        self.tuning.take(scene)
        self.viewer.forget_terrains()
        self._send(level=True)
        self._refresh()

    def _take_recording(self, name: str, recording: str | Path) -> None:
        self.player.halt()
        self._recording = recording
        self.note.say(f"The recording {name} is chosen. Replaying it moves nothing.")
        self._refresh()

    # Feeling

    def _show_scene(self) -> None:
        if (profile := self.session.profile) and not self.player.playing:
            steerable = profile.simulated and profile.mechanics is not None
            self.viewer.title.setText(self._name[:50])
            self.viewer.show_scene(self.tuning.scene(), profile, steerable=steerable)
            self.session.do(partial(_check, self.tuning.scene()), self._judged, key="check")

    def _judged(self, verdict: Verdict) -> None:
        tone: Tone = "danger" if not verdict.stable else "warning" if verdict.warnings else "good"
        self.verdict.say(verdict.message, tone)

    def _send(self, *, level: bool = False) -> None:
        """A change reaches the service at once only while the panel's scene is being felt."""
        self._level = self._level or level
        if self._running and self.session.in_control:
            self._load()
        self._show_scene()

    def _level_soil(self) -> None:
        self.viewer.forget_terrains()
        self._send(level=True)

    def _load(self, *, start: bool = False) -> None:
        scene, level, self._level = self.tuning.scene(), self._level, False

        def load(client: Client) -> None:
            client.load(scene, level=level)
            if start and client.status().state != "running":  # a drag asks many times
                client.start()

        self.session.do(load, key=("load", level, start))

    def _start_or_end(self) -> None:
        if self.player.playing:
            self.player.halt()
        elif self._running:
            self.session.do(Client.stop)
        elif self._recording:
            self._replayed = None
            self.note.say("Replaying. Nothing moves.")
            self.player.play(self._recording)
        else:
            self._load(start=True)
        self._refresh()

    def _steer(self, to: tuple[float, float] | None, press: bool) -> None:
        status = self.session.status
        if (
            press
            and status
            and status.state == "idle"
            and self.session.ready
            and not self._recording
        ):
            self._load(start=True)
        elif not (self._running and self.session.in_control):
            return
        self.session.do(lambda client: client.steer(to, press=press), key="steer")

    def _save_scene(self) -> None:
        scene, name = self.tuning.scene(), library.slug(self._name)

        def save(path: Path) -> None:
            work = partial(scene.save, path, overwrite=True)
            self.session.compute(work, lambda _: self.session.refresh_library())

        suggested = library.home() / "scenes" / f"my-{name}.toml"
        dialogs.save_file(self, "Save the scene", suggested, "Scenes (*.toml)", save)

    def _record_or_end(self) -> None:
        def ended(recording: RecordingStatus) -> None:
            dropped = f" {recording.dropped:,} were dropped." * bool(recording.dropped)
            text = f"Recorded {recording.ticks:,} ticks as {Path(recording.file).stem}.{dropped}"
            self.note.say(
                recording.error or text, "warning" if recording.error or dropped else "plain"
            )
            self.session.refresh_library()

        status = self.session.status
        if status and status.recording and status.recording.active:
            self.session.do(Client.stop_recording, ended)
        else:
            name = time.strftime("%Y%m%d-%H%M%S")
            self.session.do(lambda client: client.record(name))

    # Showing

    def _refresh(self) -> None:
        status, ready = self.session.status, self.session.ready
        recording = bool(status and status.recording and status.recording.active)
        if self.player.playing or self._running:
            self._go.setText(
                "&End" if self._running and not self.player.playing else "&End the replay"
            )
        else:
            self._go.setText("Re&play" if self._recording else "&Start")
        startable = ready and bool(self._name and status and not status.fault)
        self._go.setEnabled(startable or self._recording is not None)
        self._record.setText("End recor&ding" if recording else "Recor&d")
        self._record.setEnabled(ready)
        self.shelf.setEnabled(self.session.link == "connected")
        for part in (self.tuning, self._keep):
            part.setEnabled(self._recording is None and bool(self._name))

    def _show_live(self) -> None:
        session = self.session
        if not self.isVisible() or self.player.playing or (profile := session.profile) is None:
            return
        newtons = profile.force_unit == "newton"
        self.scope.draw(session.history, simulated=profile.simulated, newtons=newtons)
        self.viewer.show_probe(session.history.last(0.6))
        if self._running and time.monotonic() - self._surveyed > SURVEY:
            self._surveyed = time.monotonic()
            for index, each in enumerate(self.tuning.base.objects):
                if isinstance(each, Sandbox) and each.pile_up:
                    show = partial(self._show_terrain, index)
                    session.do(partial(_survey, index), show, key=("terrain", index))

    def _show_terrain(self, index: int, relief: Relief | None) -> None:
        if relief is not None and not self.player.playing:
            self.viewer.show_terrain(index, relief)

    def _show_replay(self, frame: "Frame") -> None:
        if frame.scene != self._replayed:
            self._replayed = frame.scene
            self.viewer.forget_terrains()
            self.viewer.title.setText(f"Replay of {Path(self._recording or '').stem[:40]}")
            self.viewer.show_scene(frame.scene, frame.profile, steerable=False)
        for index, relief in frame.terrains.items():
            self.viewer.show_terrain(index, relief)
        profile, history = frame.profile, self.player.history
        self.scope.draw(
            history, simulated=profile.simulated, newtons=profile.force_unit == "newton"
        )
        self.viewer.show_probe(history.last(0.6))

    def _replay_ended(self, verdict: str, well: bool) -> None:
        self.note.say(verdict, "good" if well else "warning")
        self.viewer.forget_terrains()
        self._show_scene()
        self._refresh()


def _check(scene: Scene, client: Client) -> Verdict:
    return client.check(scene)


def _survey(index: int, client: Client) -> Relief | None:
    try:
        return client.terrain(index)
    except InputError:  # the service's scene is not yet, or no longer, this one
        return None
