"""The row above the pages: a button for each kind of work, and then the tabs of the chosen one."""

from collections.abc import Mapping
from functools import partial

from PySide6 import QtWidgets as W
from PySide6.QtCore import Qt

from hapticd_gui.widgets import label, line_up

Pages = Mapping[str, W.QWidget]  # by their names

_STYLE = """
QToolButton { border: 1px solid transparent; padding: 3px 10px; color: palette(window-text); }
QToolButton:disabled { color: #888f98; }
QToolButton#section { font-weight: bold; border-radius: 4px; }
QToolButton#section:hover { background: #30888f98; }
QToolButton#section:checked { background: #1c74b0; color: white; }
QToolButton#tab { border-bottom: 2px solid transparent; }
QToolButton#tab:hover { border-bottom-color: #888f98; }
QToolButton#tab:checked { border-bottom-color: #2a8fd0; }
QToolButton#section:focus, QToolButton#tab:focus { border: 1px dotted #888f98; }
"""


class Navigation(W.QWidget):
    """The last section stands apart, at the right. Each section remembers its last page."""

    def __init__(self, sections: Mapping[str, Pages]) -> None:
        super().__init__()
        self.stack = W.QStackedWidget()
        self.pages = {name: page for each in sections.values() for name, page in each.items()}
        self.section_of = {name: title for title, each in sections.items() for name in each}
        self._last = {title: next(iter(each)) for title, each in sections.items()}
        self.sections = {title: self._button(title, "section") for title in sections}
        self.tabs = {
            name: self._button(name, "tab")
            for name, title in self.section_of.items()
            if len(sections[title]) > 1
        }
        self._rule = label("|", faint=True)
        self._rule.setContentsMargins(8, 0, 8, 0)
        *work, apart = self.sections.values()
        line_up(self, *work, self._rule, *self.tabs.values(), None, apart).setSpacing(2)
        self.setStyleSheet(_STYLE)
        for page in self.pages.values():
            self.stack.addWidget(page)
        for title, each in self.sections.items():
            each.setToolTip(", ".join(sections[title]))
            each.clicked.connect(partial(self._enter, title))
        for name, each in self.tabs.items():
            each.clicked.connect(partial(self.go, name))
        self.stack.currentChanged.connect(self._mark)
        self._mark()

    @property
    def current(self) -> str:
        return list(self.pages)[self.stack.currentIndex()]

    def go(self, name: str) -> None:
        if self.pages[name].isEnabled():
            self.stack.setCurrentWidget(self.pages[name])
        self._mark()

    def confine(self, only: str | None) -> None:
        """Disable every page but one, which is alone in its section. None enables them all."""
        for name, page in self.pages.items():
            page.setEnabled(only in (None, name))
            self.sections[self.section_of[name]].setEnabled(only in (None, name))
        if only:
            self.go(only)

    def _button(self, text: str, kind: str) -> W.QToolButton:
        made = W.QToolButton(self)
        made.setText(text)
        made.setObjectName(kind)
        made.setCheckable(True)
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return made

    def _enter(self, title: str) -> None:
        self.go(self._last[title])

    def _mark(self) -> None:
        section = self.section_of[current := self.current]
        self._last[section] = current
        self._rule.setVisible(current in self.tabs)
        for title, each in self.sections.items():
            each.setChecked(title == section)
        for name, each in self.tabs.items():
            each.setChecked(name == current)
            each.setVisible(self.section_of[name] == section)
