"""The views of a mechanism, and the mouse over them."""

from collections.abc import Collection
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QWheelEvent, QWindow
from PySide6.QtWidgets import QWidget

from hapticd_gui.cockpit.cameras import Cameras
from hapticd_gui.stage.pinhole import Sight
from hapticd_gui.theme import LETTERBOX

if TYPE_CHECKING:
    from hapticd_gui.mechanisms.scene import MechanismView
    from hapticd_gui.mechanisms.screening import Picture, Screening

VIDEO, ORBIT, FLAT = "Video", "Orbit", "As recorded"

_DRAGS = QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick, QEvent.Type.MouseMove


class Flat(QWidget):
    """The library's own drawing, which needs no OpenGL."""

    def __init__(self) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def take(self, picture: "Picture | None") -> None:
        self.picture = picture
        self.update()

    def sight(self) -> Sight:
        assert self.picture
        camera, pane = self.picture.camera, (self.width(), self.height())
        return Sight(camera.projection(pane) @ camera.view(), pane)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(LETTERBOX))
            if self.picture:
                rows, columns, _ = (pixels := self.picture.image).shape
                image = QImage(pixels.data, columns, rows, 3 * columns, QImage.Format.Format_RGB888)
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                box = self.picture.camera.box((self.width(), self.height()))
                painter.drawImage(QRectF(*box), image)


class Viewer(Cameras):
    dragged = Signal(object, QPointF, float)  # the `Sight`, where, and the wheel's notches

    def __init__(self, flat: bool, keys: Collection[int], *extras: QWidget) -> None:
        self.flat = Flat()
        super().__init__(self.flat, keys, *extras, only_flat=flat)
        self.solid: MechanismView | None = None
        self.screen_area.setAccessibleName("The mechanism")
        self.choice.setAccessibleName("View")
        self.flat.installEventFilter(self)

    @property
    def view(self) -> "Flat | MechanismView":
        return self.flat if self.solid is None or self.choice.currentText() == FLAT else self.solid

    def prepare_for(self, screening: "Screening") -> None:
        if self.solid is not None:
            self.solid.prepare_for(screening)

    def open(self) -> None:
        if not self.choice.count():
            self._open((VIDEO, ORBIT), FLAT)

    def take(self, picture: "Picture | None") -> None:
        """One that was made for the other view, just before a change, is left out."""
        if picture is None or picture.drawn == (self.view is self.flat):
            self.view.take(picture)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        wheel, mouse = event.type() == QEvent.Type.Wheel, cast(QMouseEvent, event)
        held = (wheel or event.type() in _DRAGS) and mouse.buttons() & Qt.MouseButton.LeftButton
        if held and self.view.picture:
            notches = cast(QWheelEvent, event).angleDelta().y() / 120 if wheel else 0.0
            self.dragged.emit(self.view.sight(), mouse.position(), notches)
            if wheel:
                return True
        return super().eventFilter(watched, event)

    def _make_solid(self) -> QWindow:
        from hapticd_gui.mechanisms.scene import MechanismView

        self.solid = MechanismView()
        return self.solid

    def _switch(self, camera: str) -> None:
        super()._switch(camera)
        if self.solid is not None:
            self.solid.orbiting = camera == ORBIT
            self.solid.follow()
