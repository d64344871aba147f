"""The main window: the strip, the tabs, the menus, and what is remembered."""

from functools import partial
from importlib import resources
from pathlib import Path
from typing import cast

from PySide6 import QtWidgets as W
from PySide6.QtCore import QByteArray, QEvent, QObject, QSettings, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence, QShortcut

import hapticd
from hapticd import HapticError
from hapticd.base import library
from hapticd_gui import configuration, dialogs, theme
from hapticd_gui.excavator.tab import ExcavatorTab
from hapticd_gui.experiment.tab import ExperimentTab
from hapticd_gui.identification.tab import IdentificationTab
from hapticd_gui.mechanisms.tab import MechanismsTab
from hapticd_gui.navigation import Navigation
from hapticd_gui.plot import Plot
from hapticd_gui.rover.tab import MarsTab
from hapticd_gui.sampling.soil import SoilTab
from hapticd_gui.sampling.texture import TextureTab
from hapticd_gui.session import PanelSession
from hapticd_gui.simulation.tab import SimulationTab
from hapticd_gui.start import StartPage
from hapticd_gui.strip import Strip
from hapticd_gui.system.bridges import BridgesTab
from hapticd_gui.system.tab import SystemTab
from hapticd_gui.tab import Tab
from hapticd_gui.textures.tab import LibraryTab
from hapticd_gui.widgets import Act, button, column, label, row

KINDS = "Configurations (*.toml)"
WAITING = "Waiting for the service. It compiles each kind of scene once, in 10 s or more."
NEWS_LASTS = 8000  # ms on the bottom line, and after that only while work goes on


class Window(W.QMainWindow):
    def __init__(self, *, config: Path | None = None, flat: bool = False) -> None:
        super().__init__()
        self._memory = QSettings(str(library.home() / "panel.ini"), QSettings.Format.IniFormat)
        self.theme: theme.Theme = theme.of_the_system()
        self.set_theme(str(self._memory.value("theme", self.theme)) == "dark")
        self.session = session = PanelSession(self)
        self.strip = Strip(session)
        self.simulation, self.system = SimulationTab(session, flat=flat), SystemTab(session)
        self.sampling, self.soil = TextureTab(session), SoilTab(session)
        self.textures = LibraryTab(self.simulation)
        self.identification = IdentificationTab(session)
        self.excavator = ExcavatorTab(session, flat=flat)
        self.experiment = ExperimentTab(session)
        self.experiment.sitting.changed.connect(self._leave_to_the_run)
        self.mars = MarsTab(session, flat=flat)
        self.mechanisms = MechanismsTab(session, flat=flat)
        self.start = StartPage(session)
        sections: dict[str, dict[str, Tab]] = {
            "Home": {"Home": self.start},
            "Lab": {
                "Simulation": self.simulation,
                "Textures": self.textures,
                "Sampling": self.sampling,
                "Soil sampling": self.soil,
                "Identification": self.identification,
            },
            "Experiments": {"Experiment": self.experiment},
            "Simulators": {
                "Excavator": self.excavator,
                "Mars": self.mars,
                "Mechanisms": self.mechanisms,
                "Bridges": BridgesTab(session),
            },
            "System": {"System": self.system},
        }
        self._tabs = {name: tab for each in sections.values() for name, tab in each.items()}
        self.navigation = Navigation(sections)
        self.tabs = self.navigation.stack
        keyed = (name for name in self._tabs if name not in ("Home", "Bridges"))
        for key, name in zip("1234567890", keyed, strict=True):
            show = partial(self.navigation.go, name)
            QShortcut(QKeySequence(f"Ctrl+{key}"), self).activated.connect(show)
        self.forms = {name: form for tab in self._tabs.values() for name, form in tab.forms.items()}
        self.setCentralWidget(column(self.strip, self.navigation, self.tabs, margins=(8, 6, 8, 0)))
        self.start.chosen.connect(self._take_first_step)
        session.feel.connect(lambda *_: self.tabs.setCurrentWidget(self.simulation))
        self.mars.touched.connect(self.simulation.feel)
        self.mars.touched.connect(lambda *_: self.tabs.setCurrentWidget(self.simulation))
        self._config: Path | None = None
        self._closing = False
        self._add_menus()
        self._add_progress()
        self._bind_escape()
        self._recall(config)

    # Configurations

    def load_configuration(self, path: Path | None) -> None:
        if self.experiment.sitting.on:
            self.session.report(HapticError("Pause the run before you load a configuration."))
            return
        self._end_force()  # its stiffnesses and limits must not arrive under a hand
        try:
            configuration.load(self.forms, path)
        except HapticError as error:
            self.session.report(error)
        else:
            self._use(path)

    def save_configuration(self, path: Path | None = None) -> None:
        if (path := path or self._config) is None:
            return self._save_as()
        try:
            configuration.save(self.forms, path)
        except HapticError as error:
            return self.session.report(error)
        self._use(path)
        return self.session.log(f"Saved the configuration {path}")

    def _save_as(self) -> None:
        suggested = self._config or library.home() / "panel" / "default.toml"
        dialogs.save_file(self, "Save the configuration", suggested, KINDS, self.save_configuration)

    def _open(self) -> None:
        folder = self._config.parent if self._config else library.home() / "panel"
        dialogs.open_file(self, "Load a configuration", KINDS, self.load_configuration, folder)

    def _end_force(self) -> None:
        session = self.session
        by_a_tab = session.bridged or (
            session.status and session.status.controller in session.clients
        )
        if (session.in_control or by_a_tab) and session.job is None:
            session.end()

    def _use(self, path: Path | None) -> None:
        self._config = path and path.absolute()
        self.setWindowTitle(f"{path.stem} – hapticd" if path else "hapticd")

    # Parts

    def _take_first_step(self, page: str) -> None:
        self.navigation.go(page)
        if page == "Simulation":
            self.simulation.demonstrate()

    def _leave_to_the_run(self) -> None:
        """Disable the other tabs during a participant's run, since they could disturb it."""
        self.navigation.confine("Experiment" if self.experiment.sitting.on else None)

    def set_theme(self, dark: bool) -> None:
        self.theme = "dark" if dark else "light"
        theme.apply(self.theme)

    def _add_menus(self) -> None:
        def add(menu: W.QMenu, text: str, keys: str, act: Act) -> None:
            menu.addAction(text, QKeySequence(keys), lambda: act())

        file = self.menuBar().addMenu("&File")
        add(file, "&Load configuration…", "Ctrl+O", self._open)
        add(file, "&Save configuration", "Ctrl+S", self.save_configuration)
        add(file, "Save configuration &as…", "Ctrl+Shift+S", self._save_as)
        add(file, "&Default configuration", "", partial(self.load_configuration, None))
        file.addSeparator()
        self.exports = file.addMenu("&Export plot")
        self.exports.aboutToShow.connect(self._list_plots)
        file.addSeparator()
        add(file, "&Quit", "Ctrl+Q", self.close)
        dark = self.menuBar().addMenu("&View").addAction("&Dark theme", QKeySequence("Ctrl+D"))
        dark.setCheckable(True)
        dark.setChecked(self.theme == "dark")
        dark.toggled.connect(self.set_theme)
        help_ = self.menuBar().addMenu("&Help")
        text = (resources.files("hapticd_gui") / "help.md").read_text(encoding="utf-8")
        add(help_, "&Help", "F1", partial(self._read, "Help", text, 720))
        add(help_, "&About", "", partial(self._read, "About", _ABOUT, 240))

    def _list_plots(self) -> None:
        self.exports.clear()
        for plot in self._tabs[self.navigation.current].findChildren(Plot):
            if plot.isVisible():
                self.exports.addAction(f"{plot.title.replace('&', '&&')}…", plot.ask_to_export)
        if self.exports.isEmpty():
            self.exports.addAction("This tab shows no plot").setEnabled(False)

    def _read(self, title: str, markdown: str, height: int) -> None:
        page = W.QTextBrowser(self)
        page.setWindowTitle(title)
        page.setWindowFlag(Qt.WindowType.Window)
        page.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        page.document().setDocumentMargin(16)
        page.setMarkdown(markdown)
        page.resize(720, min(height, self.height()))
        page.show()

    def _add_progress(self) -> None:
        session, stage, bar = self.session, label(), W.QProgressBar()
        last = label(faint=True, clipped=True)
        bar.setFixedWidth(220)
        self.stage, self.news = stage, last
        fading = QTimer(self)
        self.cancel = button("Cancel", session.cancel)
        progress = row(stage, bar, self.cancel)
        progress.hide()
        self.statusBar().setContentsMargins(8, 0, 0, 0)
        self.statusBar().setMinimumHeight(self.cancel.sizeHint().height() + 6)
        self.statusBar().addWidget(last, 1)
        self.statusBar().addPermanentWidget(progress)

        def progressed() -> None:
            progress.setVisible(session.job is not None or session.waiting)
            self.cancel.setVisible(session.job is not None)
            stage.setText(f"{session.job}: {session.stage}" if session.job else WAITING)
            bar.setRange(0, 0 if session.fraction is None else 100)
            bar.setValue(round(100 * (session.fraction or 0)))

        def logged(text: str) -> None:
            last.setText(text.partition("\n")[0][:300])
            fading.start(NEWS_LASTS)

        def fade() -> None:
            if session.working:  # the line may say why that takes long
                fading.start(200)
            else:
                fading.stop()
                last.setText("")

        fading.timeout.connect(fade)
        session.job_changed.connect(progressed)
        session.waiting_changed.connect(progressed)
        session.logged.connect(logged)

    def _bind_escape(self) -> None:
        """Make Esc stop the force. Menus and dialogs bypass shortcuts, so filter their keys too."""
        escape = QShortcut(QKeySequence(Qt.Key.Key_Escape), self)
        escape.activated.connect(self.session.stop)
        cast(W.QApplication, W.QApplication.instance()).focusWindowChanged.connect(self._watch)
        self.session.frame.connect(self._watch_popup)  # nothing announces one

    def _watch(self, receiver: QObject | None) -> None:
        if receiver is not None:
            receiver.installEventFilter(self)

    def _watch_popup(self) -> None:
        if popup := W.QApplication.activePopupWidget():
            self._watch(popup.focusWidget() or popup)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.KeyPress
            and cast(QKeyEvent, event).key() == Qt.Key.Key_Escape
        ):
            self.session.stop()
        return False

    # Opening and closing

    def _splitters(self) -> dict[str, W.QSplitter]:
        named = (each for each in self.findChildren(W.QSplitter) if each.objectName())
        return {f"splitters/{each.objectName()}": each for each in named}

    def _recall(self, config: Path | None) -> None:
        memory = self._memory
        self.resize(1340, 720)
        restorers = {key: each.restoreState for key, each in self._splitters().items()}
        for key, restore in {"geometry": self.restoreGeometry, **restorers}.items():
            if isinstance(saved := memory.value(key), QByteArray):
                restore(saved)
        self.tabs.setCurrentWidget(self._tabs.get(str(memory.value("tab")), self.start))
        last = Path(str(memory.value("configuration", "")))
        self._use(None)
        if config or last.is_file():
            self.load_configuration(config or last)

    def _remember(self) -> None:
        values = {
            "format": 1,
            "geometry": self.saveGeometry(),
            "tab": self.navigation.current,
            "theme": self.theme,
            "configuration": str(self._config or ""),
            **{key: each.saveState() for key, each in self._splitters().items()},
        }
        for key, value in values.items():
            self._memory.setValue(key, value)
        self._memory.sync()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._end_force()
        if not self._closing and (
            self.session.job or any(t.unsaved() for t in self._tabs.values())
        ):
            event.ignore()
            leave = partial(self._leave, list(self._tabs.values()))
            if self.session.job:
                dialogs.ask(self, f"{self.session.job} has not finished.", {"Quit anyway": leave})
            else:
                leave()
            return
        self._remember()
        self.hide()  # a service may take a while to end
        self.session.close()
        super().closeEvent(event)

    def _leave(self, tabs: list[Tab]) -> None:
        if tabs:
            tabs[0].unless_unsaved(partial(self._leave, tabs[1:]))
        else:
            self._closing = True
            self.close()


_ABOUT = f"""## hapticd {hapticd.__version__}

Samples surfaces and soils with a haptic device, and renders them.

The panel takes the place of Palpate, the program of Green's thesis on haptic texture and soil
(MIT, 1998). It is built on Qt for Python and pyqtgraph.
"""
