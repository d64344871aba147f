"""What every view shows over the site: the warnings in words, and three instruments."""

import math
from functools import lru_cache
from typing import NamedTuple, Self

from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter, QPen

from hapticd import excavator
from hapticd_gui.theme import BLUE, GREEN, RED, TINTS, YELLOW

LINGER = 1.5  # s for which a warning stays, so that a short one can be read
AGAIN = "Press New site to start again."
GRAVE = ("overturned", "tipping", "collision", "truck")  # these are red, and come first
UNSTEADY, PRECARIOUS = 0.35, 0.15  # of stability, where its bar turns yellow and red
FULL_TILT = 30.0  # degrees, at the inclinometer's rim
AMBER, MARGIN = "#ffc21a", 10
WIDTH, HEIGHT = 250, 88  # of the instruments
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap


class Warnings:
    """Those that hold, or that began or held a moment ago."""

    def __init__(self, state: "excavator.State") -> None:
        self._counts, self._until = state.mishaps, dict[str, float]()
        self.shown: tuple[str, ...] = ()

    def follow(self, state: "excavator.State") -> None:
        for name, count in state.mishaps.items():
            if name in state.warnings or count > self._counts[name]:
                self._until[name] = state.time + LINGER
        self._counts = state.mishaps
        shown = [name for name, until in self._until.items() if until > state.time]
        shown.sort(key=lambda name: name not in GRAVE)
        self.shown = ("overturned",) if "overturned" in shown else tuple(shown)


class Readout(NamedTuple):
    """In whole degrees and per cent, so that it seldom has to be painted again."""

    pitch: int
    roll: int
    stability: int
    pumps: int

    @classmethod
    def of(cls, state: "excavator.State") -> Self:
        stability = 0.0 if "overturned" in state.warnings else max(state.stability, 0.0)
        return cls(
            *map(round, (state.pitch_deg, state.roll_deg, 100 * stability, 100 * state.power))
        )


def words(warning: str) -> str:
    return (
        f"{excavator.HAZARDS[warning]}.\n{AGAIN}"
        if warning == "overturned"
        else excavator.HAZARDS[warning]
    )


def pictures(
    state: "excavator.State", warnings: tuple[str, ...], width: int, height: int, ratio: float
) -> list[tuple[QImage, QPointF]]:
    """Each with its top left corner, for a view of that size and pixel ratio."""
    zoom = min(max(height / 700, 1.0), 2.0)
    dials = _instruments(Readout.of(state), zoom * ratio)
    found = [(dials, QPointF(width - dials.width() / ratio - MARGIN, MARGIN))]
    if warnings:
        room, top = int(found[0][1].x()) - 2 * MARGIN, MARGIN
        if room < WIDTH * zoom:  # then it goes under them
            room, top = width - 2 * MARGIN, 2 * MARGIN + round(HEIGHT * zoom)
        banner = _banner(warnings, int(room / zoom), zoom * ratio)
        wide = banner.width() / ratio
        middle = (width - wide) / 2
        found.append((banner, QPointF(middle if middle + wide < room else MARGIN, top)))
    return found


def _font(pixels: int, *, bold: bool = False) -> QFont:
    font = QFont()
    font.setPixelSize(pixels)
    font.setBold(bold)
    return font


def _blank(width: int, height: int, scale: float) -> tuple[QImage, QPainter]:
    size = round(width * scale), round(height * scale)
    image = QImage(*size, QImage.Format.Format_RGBA8888_Premultiplied)
    image.fill(0)
    painter = QPainter(image)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.scale(scale, scale)
    return image, painter


def _plaque(painter: QPainter, area: QRectF, colour: str, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, radius, radius)


@lru_cache(maxsize=4)
def _banner(warnings: tuple[str, ...], room: int, scale: float) -> QImage:
    font, within = _font(18, bold=True), QRect(0, 0, max(room - 32, 60), 0)
    sizes = [QFontMetrics(font).boundingRect(within, _CENTRED, words(each)) for each in warnings]
    width, top = max(size.width() for size in sizes) + 32, 0
    image, painter = _blank(width, sum(size.height() + 15 for size in sizes), scale)
    with painter:
        painter.setFont(font)
        for name, size in zip(warnings, sizes, strict=True):
            area = QRectF(0, top, width, size.height() + 12)
            _plaque(painter, area, RED if name in GRAVE else AMBER, 6)
            painter.setPen(QColor("white" if name in GRAVE else "black"))
            painter.drawText(area.adjusted(14, 0, -14, 0), _CENTRED, words(name))
            top += size.height() + 15
    return image


@lru_cache(maxsize=4)
def _instruments(readout: Readout, scale: float) -> QImage:
    pitch, roll, stability, pumps = readout
    steady = stability / 100
    tone = GREEN if steady > UNSTEADY else YELLOW if steady > PRECARIOUS else TINTS["danger"]
    image, painter = _blank(WIDTH, HEIGHT, scale)
    with painter:
        _plaque(painter, QRectF(0, 0, WIDTH, HEIGHT), "#d816181c", 8)
        _inclinometer(painter, pitch, roll, tone)
        painter.setFont(_font(12))
        painter.setPen(QColor("white"))
        for top, name, text in (
            (7, f"Pitch {pitch}°", f"Roll {roll}°"),
            (28, "Stability", f"{stability} %"),
            (56, "Pump load", f"{pumps} %"),
        ):
            painter.drawText(QRectF(92, top, 148, 16), Qt.AlignmentFlag.AlignLeft, name)
            painter.drawText(QRectF(92, top, 148, 16), Qt.AlignmentFlag.AlignRight, text)
        for top, share, colour in ((45, steady, tone), (73, pumps / 100, BLUE)):
            _plaque(painter, QRectF(92, top, 148, 6), "#40ffffff", 3)
            _plaque(painter, QRectF(92, top, 148 * min(share, 1), 6), colour, 3)
    return image


def _inclinometer(painter: QPainter, pitch: float, roll: float, colour: str) -> None:
    """A bubble level, with the tracks' front at the top. The bubble goes to the high side."""
    middle, radius = QPointF(HEIGHT / 2, HEIGHT / 2), 0.4 * HEIGHT
    painter.setPen(QPen(QColor("#80ffffff"), 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for ring in (1, 2, 3):
        painter.drawEllipse(middle, ring * radius / 3, ring * radius / 3)
    for arm in (QPointF(radius, 0), QPointF(0, radius)):
        painter.drawLine(QLineF(middle - arm, middle + arm))
    bubble = middle - QPointF(roll, pitch) * (radius / max(math.hypot(pitch, roll), FULL_TILT))
    painter.setPen(QPen(QColor("white"), 1.5))
    painter.setBrush(QColor(colour))
    painter.drawEllipse(bubble, 5.5, 5.5)
