"""Small pieces that the tabs share. All text in them is plain, whoever typed it."""

from collections.abc import Callable, Sequence

from PySide6 import QtWidgets as W
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette

from hapticd_gui.theme import TINTS, Tone
from hapticd_gui.wording import without_options


def label(text: str = "", *, wrap: bool = False, faint: bool = False) -> W.QLabel:
    made = W.QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if faint:
        made.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return made


def button(text: str, act: Callable[[], object], *, primary: bool = False) -> W.QPushButton:
    made = W.QPushButton(text)
    made.clicked.connect(lambda: act())
    if primary:
        made.setStyleSheet(
            "QPushButton { font-weight: bold; padding: 6px 12px; border-radius: 3px;"
            "  color: white; background: #1c74b0; border: 2px solid transparent; }"
            "QPushButton:hover { background: #2a8fd0; }"
            "QPushButton:focus { border-color: #8fcbf2; }"
            "QPushButton:disabled { background: #55888f98; color: #888f98; }"
        )
    return made


def _fill(layout: W.QBoxLayout, parts: Sequence[W.QWidget | None]) -> W.QWidget:
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is None:
            layout.addStretch()
        else:
            layout.addWidget(part)
    holder = W.QWidget()
    holder.setLayout(layout)
    return holder


def row(*parts: W.QWidget | None) -> W.QWidget:
    """None is a space that stretches."""
    return _fill(W.QHBoxLayout(), parts)


def column(*parts: W.QWidget | None) -> W.QWidget:
    return _fill(W.QVBoxLayout(), parts)


def group(title: str, *parts: W.QWidget) -> W.QWidget:
    """Parts under a heading."""
    heading = label(title)
    font = heading.font()
    font.setBold(True)
    heading.setFont(font)
    made = column(heading, *parts)
    made.setContentsMargins(0, 0, 0, 8)
    return made


def sidebar(*parts: W.QWidget, footer: W.QWidget | None = None) -> W.QWidget:
    """A column of controls that scrolls, over a `footer` that does not."""
    content = column(*parts, None)
    content.setContentsMargins(0, 0, 6, 0)
    area = W.QScrollArea(widgetResizable=True)
    area.setFrameShape(W.QFrame.Shape.NoFrame)
    area.setWidget(content)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setMinimumWidth(area.fontMetrics().averageCharWidth() * 44)
    return column(area, *([footer] if footer else []))


def split(name: str, *parts: tuple[W.QWidget, int], vertical: bool = False) -> W.QSplitter:
    """Each part with its share of the room; 0 keeps its own size. It is remembered by `name`."""
    made = W.QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    made.setObjectName(name)
    made.setChildrenCollapsible(False)
    made.setHandleWidth(8)
    for index, (part, share) in enumerate(parts):
        made.addWidget(part)
        made.setStretchFactor(index, share)
    made.setSizes([1000 * share or 1 for _, share in parts])
    return made


class Notice(W.QLabel):
    """A tinted message, hidden while it has none."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setContentsMargins(12, 5, 6, 5)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.tone: Tone = "plain"
        self.hide()

    def say(self, text: str, tone: Tone = "plain") -> None:
        text = without_options(text[:1500])
        if (text, tone) != (self.text(), self.tone):
            self.tone = tone
            self.setText(text)
            self.setVisible(bool(text))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        tint = QColor(TINTS[self.tone])
        with QPainter(self) as painter:
            painter.fillRect(0, 0, 4, self.height(), tint)
            tint.setAlpha(45)
            painter.fillRect(self.rect(), tint)
        super().paintEvent(event)


class Table(W.QTableWidget):
    """Text to read and copy."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self.setEditTriggers(W.QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(W.QAbstractItemView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)

    def fill(self, rows: Sequence[Sequence[str]]) -> None:
        """The first row is the heading."""
        heading, *body = rows or [[]]
        self.clear()
        self.setColumnCount(len(heading))
        self.setRowCount(len(body))
        self.setHorizontalHeaderLabels(list(heading))
        for index, cells in enumerate(body):
            for place, text in enumerate(cells):
                self.setItem(index, place, W.QTableWidgetItem(text))
        for place in range(len(heading) - 1):  # the last takes what is left
            self.resizeColumnToContents(place)
            self.setColumnWidth(place, self.columnWidth(place) + 10)
