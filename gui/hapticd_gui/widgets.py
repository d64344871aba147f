"""Small pieces that the tabs share. All text in them is plain, whoever typed it."""

import html
from collections.abc import Callable, Mapping, Sequence

from PySide6 import QtWidgets as W
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent, QPalette, QWindow

from hapticd_gui.glyphs import checked
from hapticd_gui.theme import TINTS, Tone, translucent
from hapticd_gui.wording import worded

Act = Callable[[], object]
Part = W.QWidget | tuple[W.QWidget, int] | None  # perhaps with its share of the spare room
Margins = tuple[int, int, int, int]  # left, top, right and bottom
FLUSH, UNDER_TABS, STYLED = (0, 0, 0, 0), (0, 8, 0, 0), (-1, -1, -1, -1)


def plain_tip(*lines: str) -> str:
    """A tooltip of these lines. Qt would take markup in them for its own."""
    text = "<br>".join(html.escape(line[:1000]) for line in lines if line).replace("\n", "<br>")
    return text and f"<p style='white-space: {'pre' if len(text) < 90 else 'normal'}'>{text}</p>"


def shortened(widget: W.QWidget, text: str, width: int) -> str:
    """A sentence loses its end. A name or a path loses its middle, since its end tells it apart."""
    prose = text.count(" ") > 3 and not any(mark in text for mark in "/\\")
    mode = Qt.TextElideMode.ElideRight if prose else Qt.TextElideMode.ElideMiddle
    return widget.fontMetrics().elidedText(text, mode, width)


class _Label(W.QLabel):
    def __init__(self, text: str = "", *, wrap: bool) -> None:
        super().__init__(checked(text), textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)

    def setText(self, text: str) -> None:
        super().setText(checked(text))


class _Clipped(_Label):
    """One line, shortened to fit. Its tooltip then has the whole text."""

    @property
    def shown(self) -> str:
        return shortened(self, self.text(), self.contentsRect().width())

    def paintEvent(self, event: QPaintEvent) -> None:
        with (painter := W.QStylePainter(self)):
            place, role = self.contentsRect(), self.foregroundRole()
            flags = int(self.alignment())
            painter.drawItemText(place, flags, self.palette(), self.isEnabled(), self.shown, role)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.shown != self.text():
            W.QToolTip.showText(event.globalPos(), plain_tip(self.text()), self)
            return True
        return super().event(event)


class ComboBox(W.QComboBox):
    """Shortens a choice that does not fit, and opens a list that is wide enough for them all."""

    def paintEvent(self, event: QPaintEvent) -> None:
        self.initStyleOption(option := W.QStyleOptionComboBox())
        box, field = W.QStyle.ComplexControl.CC_ComboBox, W.QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width() - 2
        option.currentText = shortened(self, checked(self.currentText()), room)
        if self.currentIndex() < 0 or self.isEditable():
            super().paintEvent(event)
            return
        with (painter := W.QStylePainter(self)):
            painter.setPen(self.palette().color(QPalette.ColorRole.Text))
            painter.drawComplexControl(box, option)
            painter.drawControl(W.QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        view = self.view()
        view.setMinimumWidth(min(view.sizeHintForColumn(0) + 24, self.window().width()))
        super().showPopup()


class _WholeText(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and isinstance(watched, W.QWidget)):
            return False
        text = watched.property("currentText") or watched.property("text") or ""
        secret = isinstance(watched, W.QLineEdit) and watched.displayText() != text
        if secret or watched.fontMetrics().horizontalAdvance(text) < watched.width() - 30:
            return False
        W.QToolTip.showText(event.globalPos(), plain_tip(text, watched.toolTip()), watched)
        return True


def tip_when_cut(field: W.QWidget) -> None:
    """Put a field's whole text at the top of its tooltip, whenever that text does not fit."""
    field.installEventFilter(_WholeText(field))


def label(
    text: str = "", *, wrap: bool = False, faint: bool = False, clipped: bool = False
) -> W.QLabel:
    """One that is `clipped` takes the width that it is given, however long its text."""
    made = (_Clipped if clipped and not wrap else _Label)(text, wrap=wrap)
    if faint:
        made.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    if clipped:
        made.setSizePolicy(W.QSizePolicy.Policy.Ignored, W.QSizePolicy.Policy.Preferred)
    return made


def heading(text: str = "", *, clipped: bool = False) -> W.QLabel:
    made = label(text, clipped=clipped)
    font = made.font()
    font.setBold(True)
    made.setFont(font)
    return made


def chooser(name: str, chosen: Act) -> W.QComboBox:
    """A list that belongs to no form. `name` is for screen readers."""
    tip_when_cut(made := ComboBox())
    made.setAccessibleName(name)
    made.currentIndexChanged.connect(lambda: chosen())
    return made


def button(text: str, act: Act, *, primary: bool = False) -> W.QPushButton:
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


def _fill(layout: W.QBoxLayout, parts: Sequence[Part], margins: Margins) -> None:
    layout.setContentsMargins(*margins)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, tuple):
            layout.addWidget(*part)
        else:
            layout.addWidget(part)


def line_up(holder: W.QWidget, *parts: Part) -> W.QBoxLayout:
    """Lay parts out in `holder`, from left to right. None is a space that stretches."""
    _fill(layout := W.QHBoxLayout(holder), parts, FLUSH)
    return layout


def stack(holder: W.QWidget, *parts: Part, margins: Margins = FLUSH) -> None:
    """Likewise, from top to bottom."""
    _fill(W.QVBoxLayout(holder), parts, margins)


def row(*parts: Part) -> W.QWidget:
    line_up(made := W.QWidget(), *parts)
    return made


def column(*parts: Part, margins: Margins = FLUSH) -> W.QWidget:
    stack(made := W.QWidget(), *parts, margins=margins)
    return made


def group(title: str, *parts: W.QWidget) -> W.QWidget:
    """Parts under a heading."""
    return column(heading(title), *parts, margins=(0, 0, 0, 8))


def embedded(window: QWindow) -> W.QWidget:
    """A window among the widgets, which keep the keys, the shortcuts and the drops."""
    window.setFlag(Qt.WindowType.WindowDoesNotAcceptFocus)
    holder = W.QWidget.createWindowContainer(window)
    holder.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    holder.setAcceptDrops(False)
    return holder


def tabbed(pages: Mapping[str, W.QWidget]) -> W.QTabWidget:
    made = W.QTabWidget(documentMode=True)
    for name, page in pages.items():
        made.addTab(page, name)
    return made


def sidebar(*parts: W.QWidget, footer: W.QWidget | None = None, characters: int = 44) -> W.QWidget:
    """A column of controls that scrolls, over a `footer` that does not, so many letters wide."""
    area = W.QScrollArea(widgetResizable=True)
    area.setFrameShape(W.QFrame.Shape.NoFrame)
    area.setWidget(column(*parts, None, margins=(0, 0, 6, 0)))
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setMinimumWidth(area.fontMetrics().averageCharWidth() * characters)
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


class Banner(_Label):
    """A tinted message, hidden while it has none."""

    def __init__(self) -> None:
        super().__init__(wrap=True)
        self.setContentsMargins(12, 5, 6, 5)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.tone: Tone = "plain"
        self.hide()

    def say(self, text: str, tone: Tone = "plain") -> None:
        text = text[:1500]
        if (text, tone) != (self.text(), self.tone):
            self.tone = tone
            self.setText(text)
            self.setVisible(bool(text))
            self.update()

    def report(self, error: BaseException) -> None:
        self.say(worded(error), "danger")

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(0, 0, 4, self.height(), QColor(TINTS[self.tone]))
            painter.fillRect(self.rect(), translucent(TINTS[self.tone], 45))
        super().paintEvent(event)


class TextTable(W.QTableWidget):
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
        names, *body = rows or [[]]
        self.clear()
        self.setColumnCount(len(names))
        self.setRowCount(len(body))
        self.setHorizontalHeaderLabels(list(names))
        for index, cells in enumerate(body):
            for place, text in enumerate(cells):
                self.setItem(index, place, W.QTableWidgetItem(checked(text)))
        for place in range(len(names) - 1):  # the last takes what is left
            self.resizeColumnToContents(place)
            self.setColumnWidth(place, self.columnWidth(place) + 10)

    def viewportEvent(self, event: QEvent) -> bool:
        """A cell that is cut off, and has no tooltip of its own, shows its whole text in one."""
        if isinstance(event, QHelpEvent) and (cell := self.itemAt(event.pos())):
            room = (self.visualItemRect(cell) & self.viewport().rect()).width() - 8
            if not cell.toolTip() and self.fontMetrics().horizontalAdvance(cell.text()) > room:
                W.QToolTip.showText(event.globalPos(), plain_tip(cell.text()), self)
                return True
        return super().viewportEvent(event)


class WholeTable(TextTable):
    """As tall as its rows, and hidden while it has none."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.horizontalScrollBar().rangeChanged.connect(self._fit)
        self.hide()

    def fill(self, rows: Sequence[Sequence[str]]) -> None:
        self.horizontalHeader().setStretchLastSection(False)
        super().fill(rows)
        self.resizeColumnToContents(self.columnCount() - 1)
        self.horizontalHeader().setStretchLastSection(True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._fit()
        self.setVisible(bool(rows))

    def _fit(self) -> None:
        bar, header = self.horizontalScrollBar(), self.horizontalHeader().sizeHint().height()
        edges = 2 * self.frameWidth() + bar.sizeHint().height() * (bar.maximum() > 0)
        self.setFixedHeight(header + self.verticalHeader().length() + edges)
