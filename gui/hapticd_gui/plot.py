"""A plot that follows the theme, and can export its picture and its data."""

import html
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QBuffer, QEvent, QMargins, QSize, Qt
from PySide6.QtGui import QContextMenuEvent, QImage, QPainter, QPalette, QShowEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from hapticd import HapticError, InputError
from hapticd.base import writing
from hapticd.tables import write_table
from hapticd_gui import dialogs
from hapticd_gui.glyphs import checked
from hapticd_gui.theme import SERIES, translucent
from hapticd_gui.widgets import stack

Floats = NDArray[np.float64]
KINDS = "Picture (*.png);;Vector picture (*.svg);;Data (*.csv)"
MOST_POINTS = 1200  # that are drawn of a live curve; an export has them all


class Plot(QWidget):
    """Curves are drawn by name: drawing one again replaces it."""

    def __init__(
        self, title: str, x: str, y: str, *, log_x: bool = False, legend: bool = True
    ) -> None:
        super().__init__()
        self.title, self.labels = title, (x, y)
        self.simulated = False  # said in the title, and in exported data
        self.series: dict[str, tuple[Floats, Floats]] = {}
        self._items: dict[str, Any] = {}
        self._log_x, self._has_legend = log_x, legend
        self._view: Any = None
        self._adjustments: list[Callable[[Any], object]] = []
        self.setAccessibleName(title)
        self.setMinimumSize(160, 110)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def view(self) -> Any:
        """Made at its first use: all the tabs' plots together would double the time to start."""
        if self._view is None:
            self._view = view = pg.PlotWidget(enableMenu=False)
            item = view.getPlotItem()
            item.ctrlMenu.setParent(view, Qt.WindowType.Popup)  # or it may outlive the plot
            item.setLogMode(x=self._log_x)
            item.hideButtons()  # the menu has the same, and a button would be exported
            item.setContentsMargins(QMargins(2, 2, 10, 2))
            if self._has_legend:
                item.addLegend(offset=(-4, 2), colCount=3)
            for side in ("bottom", "left"):
                item.getAxis(side).enableAutoSIPrefix(False)
            view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
            stack(self, view)
            self._restyle()
            while self._adjustments:
                self._adjustments.pop(0)(item)
        return self._view

    @property
    def item(self) -> Any:
        return self.view.getPlotItem()

    def adjust(self, change: Callable[[Any], object]) -> None:
        """Call this with `item`, once there is one."""
        if self._view is None:
            self._adjustments.append(change)
        else:
            change(self.item)

    def align(self, width: int) -> None:
        """Give the left axis that many pixels, so that plots line up."""
        self.adjust(lambda item: item.getAxis("left").setWidth(width))

    def lift_legend(self) -> None:
        """Move the legend into the title's row, where it covers no curve."""
        self.adjust(lambda item: item.legend.setParentItem(item))
        self.adjust(lambda item: item.legend.anchor((1, 0), (1, 0), (0, -4)))

    def sizeHint(self) -> QSize:
        return QSize(600, 480)  # the view's own, so that making it moves nothing

    def showEvent(self, event: QShowEvent) -> None:
        self.view.show()

    def describe(
        self, title: str | None = None, *, y: str | None = None, simulated: bool | None = None
    ) -> None:
        before = self.title, self.labels, self.simulated
        self.title, self.labels = title or self.title, (self.labels[0], y or self.labels[1])
        self.simulated = self.simulated if simulated is None else simulated
        if before != (self.title, self.labels, self.simulated):
            self._restyle()

    def draw(
        self,
        name: str,
        x: ArrayLike,
        y: ArrayLike,
        colour: str | None = None,
        *,
        style: str = "line",
        legend: bool = True,
    ) -> None:
        """`style` is "line", "live" (quick, for many points), "dashed", "points" or "bars"."""
        x, y = self.series[name] = np.asarray(x, float), np.asarray(y, float)
        if name not in self._items:
            colour = colour or SERIES[len(self._items) % len(SERIES)]
            shown = html.escape(name) if legend else None
            kind = pg.PlotCurveItem if style == "live" else pg.PlotDataItem  # bare is quicker
            self._items[name] = kind(name=shown, **_look(style, colour))
            self.item.addItem(self._items[name])
        if style == "live":
            x, y = _envelope(np.log10(x) if self._log_x else x, y)
        elif style == "bars":  # from the bins' centres to their edges
            x = np.append(x, 2 * x[-1] - x[-2]) - (x[1] - x[0]) / 2
        self._items[name].setData(x, y)

    def clear(self, *, simulated: bool | None = None) -> None:
        """`simulated` is whether what comes next will be."""
        self.describe(simulated=simulated)
        if self._view is not None:
            self.item.clear()
        self._items.clear()
        self.series.clear()

    def export(self, path: Path) -> None:
        suffix = path.suffix.lower()
        if suffix not in (".png", ".svg", ".csv"):
            raise InputError(f"{path}: a plot is exported as .png, .svg or .csv.")
        if suffix == ".csv" and not self.series:
            raise InputError(f"The plot {self.title!r} has no data yet.")
        with writing(path, overwrite=True) as temporary:
            if suffix == ".csv":
                with temporary.open("w", newline="", encoding="utf-8") as stream:
                    write_table(stream, self._columns())
            else:
                self._paint_to(temporary, suffix)

    def ask_to_export(self) -> None:
        name = re.sub(r"\W+", "-", self.title.lower()).strip("-")[:60]
        dialogs.save_file(self, "Export the plot", Path(f"{name}.png"), KINDS, self.export)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Export the picture or the data…", self.ask_to_export)
        menu.addAction("Fit to the data", self.item.enableAutoRange)
        menu.popup(event.globalPos())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._restyle()

    def _restyle(self) -> None:
        if self._view is None:
            return
        ink = self.palette().color(QPalette.ColorRole.Text).name()
        faint = self.palette().color(QPalette.ColorRole.PlaceholderText).name()
        self.view.setBackground(self.palette().color(QPalette.ColorRole.Base))
        title = checked(self.title[:60]) + " (simulated)" * self.simulated
        self.item.setTitle(
            html.escape(title), color=ink, size=f"{self.font().pointSize()}pt", justify="left"
        )
        self.item.titleLabel.updateMin = lambda: None  # a long title must not widen the plot
        self.item.titleLabel.setMinimumWidth(0)
        for side, text in zip(("bottom", "left"), self.labels, strict=True):
            axis = self.item.getAxis(side)
            axis.setPen(faint)
            axis.setTextPen(faint)
            axis.setLabel(html.escape(text), color=faint)
        if self.item.legend is not None:
            self.item.legend.setLabelTextColor(ink)
            for _, label in self.item.legend.items:
                label.setText(label.text)

    def _columns(self) -> dict[str, NDArray[Any]]:
        """The curves, padded with NaN. Each heading starts with our label, so none is a formula."""
        (x_label, y_label), columns = self.labels, {}
        shared = next(iter(self.series.values()))[0]
        together = all(np.array_equal(x, shared) for x, _ in self.series.values())
        for name, (x, y) in self.series.items():
            columns[x_label if together else f"{x_label}: {name}"] = x
            columns[f"{y_label}: {name}"] = y
        rows = max(map(len, columns.values()))
        padded = {
            k: np.pad(v, (0, rows - len(v)), constant_values=np.nan) for k, v in columns.items()
        }
        return {**padded, "simulated": np.full(rows, self.simulated)}

    def _paint_to(self, path: Path, suffix: str) -> None:
        size = self.view.size()
        if suffix == ".svg":
            from PySide6.QtSvg import QSvgGenerator

            vector = QSvgGenerator()
            vector.setOutputDevice(text := QBuffer())  # Qt would not report a failed write
            vector.setSize(size)
            vector.setViewBox(self.view.rect())
            vector.setResolution(self.logicalDpiX())
            with QPainter(vector) as painter:
                self.view.render(painter)
            path.write_bytes(text.data().data())
            return
        image = QImage(size * 2, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(2)  # or the legend, which ignores scaling, would be half its size
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.view.render(painter, self.view.rect())
        if not image.save(str(path)):
            raise HapticError(f"Cannot write the picture in {path.parent}.")


def _look(style: str, colour: str) -> dict[str, Any]:
    if style == "points":
        return {
            "pen": None,
            "symbol": "o",
            "symbolSize": 6,
            "symbolPen": None,
            "symbolBrush": colour,
        }
    if style == "bars":
        return {
            "pen": colour,
            "stepMode": "center",
            "fillLevel": 0,
            "brush": translucent(colour, 90),
        }
    line = Qt.PenStyle.DashLine if style == "dashed" else Qt.PenStyle.SolidLine
    return {"pen": pg.mkPen(colour, style=line), "antialias": style != "live"}


def _envelope(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The least and the most of each run of points, so that no peak is lost."""
    run = 2 * len(x) // MOST_POINTS
    if run < 3:
        return x, y
    starts = np.arange(0, len(x), run)
    extremes = np.column_stack([np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)])
    extremes[1::2] = extremes[1::2, ::-1]  # so that the line zigzags half as much
    return x[starts].repeat(2), extremes.ravel()
