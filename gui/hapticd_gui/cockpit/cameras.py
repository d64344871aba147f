"""A view with a choice of cameras, and the keys that work while it is in focus."""

from collections.abc import Collection, Sequence

from PySide6 import QtWidgets as W
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QWindow

from hapticd_gui.cockpit.keys import Keys
from hapticd_gui.stage import has_opengl
from hapticd_gui.widgets import label, row


class Cameras(W.QWidget):
    """The last camera is `flat`, which needs no OpenGL. `extras` stand beside the choice."""

    def __init__(
        self, flat: W.QWidget, keys: Collection[int], *extras: W.QWidget, only_flat: bool
    ) -> None:
        super().__init__()
        self.title, self.hint = label(), label(wrap=True, faint=True)
        self.choice, self.keys = W.QComboBox(), Keys(self, keys)
        self.screen_area = W.QStackedWidget()
        self._only_flat = only_flat
        self._window: QWindow | None = None
        self.choice.setAccessibleName("Camera")
        self.choice.setSizeAdjustPolicy(W.QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.choice.currentTextChanged.connect(self._switch)
        self.screen_area.addWidget(flat)
        self.screen_area.setAccessibleName("The site")
        self.screen_area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.screen_area.installEventFilter(self.keys)
        self.screen_area.setMinimumSize(280, 220)
        font = self.title.font()
        font.setBold(True)
        self.title.setFont(font)
        self.title.setSizePolicy(W.QSizePolicy.Policy.Ignored, W.QSizePolicy.Policy.Preferred)
        heading, self.footing = W.QHBoxLayout(), W.QHBoxLayout()
        heading.addWidget(self.title, 1)
        heading.addWidget(row(*extras, self.choice))
        self.footing.addWidget(self.hint, 1)
        layout = W.QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(heading)
        layout.addWidget(self.screen_area, 1)
        layout.addLayout(self.footing)

    @property
    def has_keys(self) -> bool:
        return self.screen_area.hasFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress and watched is self._window:
            self.activateWindow()
            self.screen_area.setFocus()
        return False

    def _make_solid(self) -> QWindow:
        raise NotImplementedError

    def _open(self, cameras: Sequence[str], flat: str) -> None:
        """At first use, so that a panel that never drives has no second OpenGL context."""
        if self._only_flat or not has_opengl():
            self.choice.addItem(flat)
            self.choice.setEnabled(False)
            self.choice.setToolTip("The cameras need OpenGL 2.1. Everything else works without it.")
            return
        self._window = window = self._make_solid()
        window.setFlag(Qt.WindowType.WindowDoesNotAcceptFocus)  # the panel keeps its shortcuts
        window.installEventFilter(self)
        holder = W.QWidget.createWindowContainer(window)
        holder.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.screen_area.addWidget(holder)
        self.choice.addItems([*cameras, flat])

    def _switch(self, camera: str) -> None:
        self.screen_area.setCurrentIndex(self.choice.currentIndex() < self.choice.count() - 1)
        self.screen_area.setFocus()
