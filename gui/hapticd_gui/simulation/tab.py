"""The tab itself."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from hapticd.client import Client
from hapticd.errors import InputError
from hapticd.relief import Relief
from hapticd.scene import library
from hapticd.scene.scene import Renderable, Scene
from hapticd.scene.stability import Verdict
from hapticd.status import RecordingStatus
from hapticd_gui import dialogs
from hapticd_gui.connection import NAME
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
PAUSE = 0.7  # s after an end in which a second click does not start again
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
        self._foreign: tuple[str, Scene] | None = None  # another client, and what it renders
        self._entry: Entry | None = None  # from which the scene came
        self._ended = self._looked = 0.0
        self._was_running, self._trays = False, list[int]()
        self._level, self._surveyed = False, 0.0  # the next load levels the soil
        self._go = button("", self._start_or_end, primary=True)
        self._go.setToolTip("F5")
        self._record = button("", self._record_or_end)
        self._keep = button("Save sce&ne…", self._save_scene)
        self.addAction("", QKeySequence("F5"), self._go.click).setAutoRepeat(False)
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
        self._take(name, Scene.of(thing))
        if start:
            self._start()

    def _linked(self) -> None:
        def found(scene: Scene) -> None:
            self._take(FIRST.name, scene, FIRST)

        if self.session.link == "connected" and not self._name:
            find = partial(Client.find, name=FIRST.name, kind="texture")
            self.session.post(partial(self.session.do, find, found))  # after the library

    def _follow_others(self) -> None:
        """While another client has the force on, its scene is the one to show."""
        status, before = self.session.status, self._foreign

        def found(scene: Scene) -> None:
            if self._foreign and scene != self._foreign[1]:
                self._foreign = self._foreign[0], scene
                self._show_scene()

        if not (status and self._running and status.controller not in (None, NAME)):
            self._foreign = None
        elif before is None or time.monotonic() - self._looked > 1.0:
            self._foreign = str(status.controller), before[1] if before else Scene()
            self._looked = time.monotonic()
            self.session.do(lambda client: client.scene, found, key="foreign")
        if before and not self._foreign:
            self._show_scene()

    @property
    def _shown(self) -> Scene:
        return self._foreign[1] if self._foreign else self.tuning.scene()

    def _choose(self, entry: Entry) -> None:
        if entry.kind == "recordings":
            return self._take_recording(entry.name, entry.name)
        kind = entry.kind.removesuffix("s")

        def find(client: Client) -> Scene:
            try:
                return client.find(entry.name, kind)
            except InputError:
                self.session.post(lambda: self.shelf.point_at(self._entry))
                raise

        return self.session.do(find, partial(self._take, entry.name, entry=entry), key="choose")

    def _ask_for_file(self) -> None:
        dialogs.open_file(self, "Open", Path.cwd(), KINDS, self.open)

    def open(self, path: Path) -> None:
        self.shelf.point_at(None)
        if path.suffix.lower() == ".hrec":
            self._take_recording(path.stem, path)
        else:
            self.session.compute(partial(Scene.load, path), partial(self._take, path.stem))

    def _take(self, name: str, scene: Scene, entry: Entry | None = None) -> None:
        self._name, self._entry, self._recording = name, entry, None
        self.shelf.point_at(entry)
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
            scene, foreign = self._shown, self._foreign
            self._trays = [
                n for n, each in enumerate(scene.objects) if getattr(each, "pile_up", False)
            ]
            self.tuning.step_from(profile)
            self.viewer.title.setText(
                f"In control: {foreign[0]:.40}" if foreign else self._name[:50]
            )
            self.viewer.show_scene(scene, profile, steerable=steerable and not foreign)
            self.session.do(partial(_check, scene), self._judged, key="check")

    def _judged(self, verdict: Verdict) -> None:
        tone: Tone = "danger" if not verdict.stable else "warning" if verdict.warnings else "good"
        self.verdict.say(verdict.message, tone)

    def _send(self, *, level: bool = False) -> None:
        """A change reaches the service at once only while the panel's scene is being felt."""
        self._level = self._level or level

        def load_if_felt(client: Client) -> None:
            status = client.status()  # the last one may be from before a start
            if status.state == "running" and status.controller == NAME and status.job is None:
                load(client)

        if self.session.ready:
            load = self._loader()
            self.session.do(load_if_felt, key="load")
        self._show_scene()

    def _level_soil(self) -> None:
        self.viewer.forget_terrains()
        self._send(level=True)

    def _loader(self) -> Callable[[Client], None]:
        scene = self.tuning.scene()

        def load(client: Client) -> None:
            level, self._level = self._level, False
            client.load(scene, level=level)

        return load

    def _start(self) -> None:
        self.session.start(self._loader())

    def _start_or_end(self) -> None:
        if self.player.playing:
            self.player.halt()
        elif self._running:
            self._ended = time.monotonic()
            self.session.end()
        elif self._recording:
            self._replayed = None
            self.note.say("Replaying. Nothing moves.")
            self.player.play(self._recording)
        else:
            self._start()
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
            self._start()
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
        self._follow_others()
        if self._was_running and not self._running:
            self.viewer.let_go()
        self._was_running = self._running
        recording = bool(status and status.recording and status.recording.active)
        if self.player.playing or self._running:
            self._go.setText(
                "&End" if self._running and not self.player.playing else "&End the replay"
            )
        else:
            self._go.setText("Re&play" if self._recording else "&Start")
        paused = time.monotonic() - self._ended < PAUSE
        startable = ready and not paused and bool(self._name and status and not status.fault)
        self._go.setEnabled(startable or self._recording is not None)
        self._record.setText("End recor&ding" if recording else "Recor&d")
        self._record.setEnabled(ready)
        self.shelf.setEnabled(self.session.link == "connected" and not self._foreign)
        for part in (self.tuning, self._keep):
            part.setEnabled(bool(self._name) and not (self._recording or self._foreign))

    def _show_live(self) -> None:
        session = self.session
        if not self.isVisible() or self.player.playing or (profile := session.profile) is None:
            return
        newtons = profile.force_unit == "newton"
        self.scope.draw(session.history, simulated=profile.simulated, newtons=newtons)
        self.viewer.show_probe(session.history.last(0.6))
        if self._running and time.monotonic() - self._surveyed > SURVEY:
            self._surveyed = time.monotonic()
            for index in self._trays:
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
