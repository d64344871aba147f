"""Notices text that no installed font can draw. Qt itself uses any font that has the glyphs."""

from functools import lru_cache

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QFontMetrics, QGuiApplication

ADVICE = (
    "Some characters are drawn as boxes, since no installed font has them. Install one that does, "
    "and start the panel again. On Debian or Ubuntu, Chinese, Japanese and Korean need "
    "fonts-wqy-microhei or fonts-noto-cjk, and most other scripts fonts-noto-core."
)


class _Watch(QObject):
    lacking = Signal()


watch = _Watch()


def checked(text: str) -> str:
    """The same text. `watch` signals if it has a character that cannot be drawn."""
    if not (text.isascii() or all(map(_drawable, set(text[:1000])))):
        watch.lacking.emit()
    return text


@lru_cache(maxsize=4096)
def _drawable(character: str) -> bool:
    metrics = QFontMetrics(QGuiApplication.font())
    return not character.isalpha() or metrics.inFontUcs4(ord(character))
