"""The Simulation tab: loads the chosen scene, starts and ends its force, and shows its verdict."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from hapticd import Client, Scene
from hapticd.base import library
from hapticd.scene import MESH_SUFFIXES, Renderable, Verdict, load_with_meshes
from hapticd_gui import dialogs
from hapticd_gui.background import Newest
from hapticd_gui.connection import NAME
from hapticd_gui.session import PanelSession
from hapticd_gui.simulation.display import Display
from hapticd_gui.simulation.others import Others
from hapticd_gui.simulation.player import Player
from hapticd_gui.simulation.recorder import RecordButton
from hapticd_gui.simulation.scope import Scope
from hapticd_gui.simulation.shelf import Shelf, ShelfItem
from hapticd_gui.simulation.tuning import Tuning
from hapticd_gui.simulation.viewer import SceneViewer
from hapticd_gui.tab import Tab
from hapticd_gui.theme import Tone
from hapticd_gui.widgets import Banner, button, column, row, sidebar, split
from hapticd_gui.wording import worded

FIRST = ShelfItem("textures", "sandpaper-p50")
PAUSE = 0.7  # s after an end in which a second click does not start again
MESHES = " ".join(f"*{suffix}" for suffix in MESH_SUFFIXES)
KINDS = f"Scenes, textures, soils, meshes and recordings (*.toml {MESHES} *.hrec)"


class SimulationTab(Tab):
    def __init__(self, session: PanelSession, *, flat: bool) -> None:
        super().__init__(session)
        self.shelf, self.tuning, self.viewer = Shelf(), Tuning(), SceneViewer(session, flat)
        self.scope, self.player = Scope(), Player(session)
        self.verdict, self.note = Banner(), Banner()
        self.forms = {"simulation": self.tuning.settings, "switches": self.tuning.switches}
        self._name = ""
        self.given: Renderable | None = None  # by another tab, until something else is chosen
        self._recording: str | Path | None = None  # the one that is chosen, in place of a scene
        self._display = Display(session, self.viewer, self.scope, self.player)
        self._others = Others(session)
        self._opening = Newest(session)
        self._entry: ShelfItem | None = None  # from which the scene came
        self._ended, self._was_running = 0.0, False
        self._level = False  # the next load levels the soil
        self._go = self.bind_f5(button("", self._start_or_end, primary=True))
        self._record = RecordButton(session, self.note)
        self._keep = button("Save sce&ne…", self._save_scene)
        self.allow = QCheckBox("Run it anyway, at my own risk")
        self.allow.hide()
        self.allow.clicked.connect(lambda allowed: self._send() if allowed else self.end())
        self.both = QCheckBox("The second device feels it too")
        self.both.setChecked(True)
        self.both.clicked.connect(self.tuning.changed)
        buttons = self._go, row(self._record, self._keep)
        footer = column(self.both, self.verdict, self.allow, self.note, *buttons)
        plots = split("scope", (self.scope.traces, 1), (self.scope.spectrum, 1), vertical=True)
        self.fill(
            split(
                "simulation",
                (column(self.shelf, button("&Open a file…", self._ask_for_file)), 0),
                (sidebar(self.tuning, footer=footer, characters=48), 0),
                (self.viewer, 7),
                (column(self._display.second.choice, (plots, 1)), 6),
            )
        )
        self.take_drops(self.open)
        self.shelf.chosen.connect(self._choose)
        self.tuning.changed.connect(lambda: self.allow.setChecked(False))  # it was for that scene
        self.tuning.changed.connect(self._send)
        self.tuning.levelled.connect(self._level_soil)
        self.tuning.refused.connect(session.report)
        self.viewer.steered.connect(self._steer)
        self._others.changed.connect(self._show_scene)
        self.player.ended.connect(self._replay_ended)
        session.library_changed.connect(lambda: self.shelf.stock(session.library))
        session.link_changed.connect(self._linked)
        session.status_changed.connect(self._refresh)
        session.job_changed.connect(self._refresh)
        session.profile_changed.connect(self._show_scene)
        session.feel.connect(partial(self.feel, start=True))
        self._refresh()

    @property
    def running(self) -> bool:
        return self.session.ready and self.session.running

    @property
    def startable(self) -> bool:
        status, paused = self.session.status, time.monotonic() - self._ended < PAUSE
        return self.session.ready and not paused and bool(status and not status.fault)

    @property
    def _paired(self) -> bool:
        return bool(self.session.status and self.session.status.second)

    @property
    def _may_start_unasked(self) -> bool:
        """Whether the force is off, and starting the scene would move nothing real."""
        status = self.session.status
        idle = status and status.state == "idle" and self.session.ready and not self._recording
        return bool(status and idle and status.simulated and (status.second or status).simulated)

    def demonstrate(self) -> None:
        """Start at once, if the device is simulated. A real one waits for its user's hand."""
        if self._may_start_unasked and self.startable and self._name:
            self._start()

    # Choosing

    def feel(self, thing: Renderable, name: str, *, start: bool = False) -> None:
        self._take(name, Scene.of(thing))
        self.given = thing
        if start:
            self._start()

    def _linked(self) -> None:
        def found(scene: Scene) -> None:
            if not self._name:  # another tab may have given one meanwhile
                self._take(FIRST.name, scene, FIRST)

        if self.session.link == "connected" and not self._name:
            find = partial(Client.find, name=FIRST.name, kind="texture")
            self.session.post(partial(self.session.do, find, found))  # after the library

    def _choose(self, entry: ShelfItem) -> None:
        if entry.kind == "recordings":
            return self._take_recording(entry.name, entry.name)
        find = partial(Client.find, name=entry.name, kind=entry.kind.removesuffix("s"))
        take = partial(self._take, entry.name, entry=entry)
        return self.session.do(find, take, self._refuse, key="choose")

    def _ask_for_file(self) -> None:
        dialogs.open_file(self, "Open", KINDS, self.open)

    def open(self, path: Path) -> None:
        self.shelf.point_at(None)
        if path.suffix.lower() == ".hrec":
            return self._take_recording(path.stem, path)
        self.note.say(f"Reading {path.name}…")
        read = partial(load_with_meshes, path)
        return self._opening.compute(read, partial(self._take, path.stem), self._refuse)

    def _refuse(self, error: Exception) -> None:
        """Stay with the scene in hand."""
        self.note.say("")
        self.shelf.point_at(self._entry)
        self.session.report(error)

    def _take(self, name: str, scene: Scene, entry: ShelfItem | None = None) -> None:
        self._name, self._entry, self._recording = name, entry, None
        self.given = None
        self._opening.abandon()
        self.shelf.point_at(entry)
        self.player.halt()
        self.note.say("")
        self.allow.setChecked(False)
        self.tuning.take(scene)
        self.viewer.figures.forget()
        self.viewer.forget_terrains()
        self._send(level=True)
        self._refresh()

    def _take_recording(self, name: str, recording: str | Path) -> None:
        self.player.halt()
        self._opening.abandon()
        self._recording = recording
        self.note.say(f"The recording {name} is chosen. Replaying it moves nothing.")
        self._refresh()

    # Feeling

    def _show_scene(self) -> None:
        if (profile := self.session.profile) and not self.player.playing:
            steerable = profile.simulated and profile.mechanics is not None
            other = self._others.name
            scene = self._others.scene if other else self.tuning.scene()
            title = f"In control: {other}" if other else self._name
            self._display.show_scene(title, scene, profile, steerable=steerable and not other)
            if self._others.problem:
                self.verdict.say("")
                self.viewer.missing.say(self._others.problem)
                return
            devices = range(1 + (self._paired and self.both.isChecked() and not other))
            self.session.do(
                lambda client: [client.check(scene, device=each) for each in devices],
                partial(self._judged, scene),
                key="check",
            )

    def _judged(self, scene: Scene, verdicts: list[Verdict]) -> None:
        if scene == self.tuning.scene():
            self.tuning.show_in_use(verdicts[0])
        verdict = min(verdicts, key=lambda each: (each.stable, not each.warnings))  # the worse
        tone: Tone = "danger" if not verdict.stable else "warning" if verdict.warnings else "good"
        self.verdict.say(worded(verdict.message), tone)
        self.allow.setVisible(not verdict.stable)
        if verdict.stable:
            self.allow.setChecked(False)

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
        scene, allowed = self.tuning.scene(), self.allow.isChecked()
        paired, both = self._paired, self.both.isChecked()

        def load(client: Client) -> None:
            level, self._level = self._level, False
            if paired and not both:  # a start is for both, so it must not keep an older scene
                client.load(Scene(), device=1)
            client.load(scene, level=level, allow_unsafe=allowed, device=None if both else 0)

        return load

    def _start(self) -> None:
        self.session.start(self._loader())

    def end(self) -> None:
        self._ended = time.monotonic()
        self.session.end()

    def _start_or_end(self) -> None:
        if self.player.playing:
            self.player.halt()
        elif self.running:
            self.end()
        elif self._recording:
            self.viewer.title.setText(f"Replay of {Path(self._recording).stem}")
            self.note.say("Replaying. Nothing moves.")
            self.player.play(self._recording)
        else:
            self._start()
        self._refresh()

    def _steer(self, to: tuple[float, float] | None, press: bool) -> None:
        if press and self._may_start_unasked:
            self._start()
        elif not (self.running and self.session.in_control):
            return
        self.session.do(lambda client: client.steer(to, press=press), key="steer")

    def _save_scene(self) -> None:
        scene, name = self.tuning.scene(), library.slug(self._name)
        save = self.session.saver(scene.save, "Saved the scene", self.session.refresh_library)
        suggested = library.home() / "scenes" / f"my-{name}.toml"
        dialogs.save_file(self, "Save the scene", suggested, "Scenes (*.toml)", save)

    # Showing

    def _refresh(self) -> None:
        self._others.follow(self.running)
        if self._was_running and not self.running:
            self.viewer.let_go()
        self._was_running = self.running
        self.both.setVisible(self._paired)
        if self.player.playing:
            self._go.setText("&End the replay")
        elif self.running:
            self._go.setText("&End")
        else:
            self._go.setText("Re&play" if self._recording else "&Start")
        self._go.setEnabled((self.startable and bool(self._name)) or self._recording is not None)
        self.shelf.setEnabled(self.session.link == "connected" and not self._others.name)
        for part in (self.tuning, self._keep):
            part.setEnabled(bool(self._name) and not (self._recording or self._others.name))

    def _replay_ended(self, verdict: str, well: bool) -> None:
        self.note.say(verdict, "good" if well else "warning")
        self.viewer.forget_terrains()
        self._show_scene()
        self._refresh()
