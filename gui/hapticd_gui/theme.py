"""The light and the dark theme."""

from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

Theme = Literal["light", "dark"]
Tone = Literal["plain", "good", "warning", "danger"]
Role = QPalette.ColorRole

# Okabe and Ito's colours, which tell apart in both themes and with any colour vision.
BLUE, ORANGE, GREEN, PURPLE, YELLOW, GREY = (
    *("#2a8fd0", "#e0701a", "#10a57c"),
    *("#cc79a7", "#d9a400", "#8a8f98"),
)
SERIES = (BLUE, ORANGE, GREEN, PURPLE, YELLOW, GREY)
RED = "#c62828"
LETTERBOX = "#16181c"  # beside a video, in either theme
RAISED = "#444a54"  # a check box or a menu in the dark, where its outline does not show
TINTS: dict[Tone, str] = {"plain": GREY, "good": GREEN, "warning": YELLOW, "danger": "#e53935"}

_COLOURS: dict[Role, tuple[str, str]] = {  # light, dark
    Role.Window: ("#f1f2f4", "#24272c"),
    Role.Base: ("#ffffff", "#191b1f"),
    Role.AlternateBase: ("#f6f7f8", "#202328"),
    Role.Button: ("#f7f8f9", "#343840"),
    Role.WindowText: ("#1d2024", "#e4e6ea"),
    Role.Text: ("#1d2024", "#e4e6ea"),
    Role.ButtonText: ("#1d2024", "#e4e6ea"),
    Role.PlaceholderText: ("#666c75", "#9aa0a9"),
    Role.ToolTipBase: ("#ffffff", "#343840"),
    Role.ToolTipText: ("#1d2024", "#e4e6ea"),
    Role.Highlight: ("#1c74b0", "#2a8fd0"),
    Role.HighlightedText: ("#ffffff", "#ffffff"),
    Role.Link: ("#1c74b0", "#6cb8ea"),
}


def of_the_system() -> Theme:
    return "dark" if QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"


def apply(theme: Theme) -> None:
    colours = {role: QColor(pair[theme == "dark"]) for role, pair in _COLOURS.items()}
    palette = QPalette(colours[Role.Button], colours[Role.Window])
    for role, colour in colours.items():
        palette.setColor(role, colour)
    for role in (Role.WindowText, Role.Text, Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(GREY))
    if QApplication.style().name() != "fusion":
        QApplication.setStyle("fusion")
    QApplication.setPalette(palette)
    if theme == "dark":
        palette.setColor(Role.Base, QColor(RAISED))
    for kind in ("QCheckBox", "QMenu"):
        QApplication.setPalette(palette, kind)  # type: ignore[arg-type]
    for widget in QApplication.allWidgets():
        if sheet := widget.styleSheet():  # which would keep the old palette
            widget.setStyleSheet(sheet)


def translucent(colour: str, alpha: int) -> QColor:
    """`alpha` is from 0 to 255."""
    made = QColor(colour)
    made.setAlpha(alpha)
    return made
