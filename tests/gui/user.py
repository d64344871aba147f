"""Someone at the panel, who finds things by what they say."""

from PySide6 import QtWidgets as W
from PySide6.QtCore import QEvent, Qt

from hapticd_gui.connection import Target
from hapticd_gui.window import Window


class User:
    def __init__(self, qtbot, flat=True, new=False, **options):
        self.bot, self.window = qtbot, Window(flat=flat, **options)
        self.session, self.errors, self.log = self.window.session, [], []
        self.session.logged.connect(self.log.append)
        self.session.failed.connect(self.errors.append)
        if not new and self.window.navigation.current == "Home":
            self.window.navigation.go("Simulation")
        self.window.resize(1366, 728)
        self.window.show()
        self.window.activateWindow()

    def connect(self, port):
        self.session.open(Target(port=port, start=False))
        self.until(lambda: self.session.link == "connected" and self.session.library.scenes)

    def leave(self):
        self.session.close()
        self.window.hide()
        self.window.deleteLater()
        # Now: the next test may run no event loop, and each new window restyles all that remain.
        W.QApplication.sendPostedEvents(None, QEvent.DeferredDelete)

    def until(self, condition, seconds=60):
        """The limit is patience, not a speed target."""
        try:
            self.bot.waitUntil(lambda: bool(condition()), timeout=seconds * 1000)
        except self.bot.TimeoutError:
            said = f"The panel said: {self.errors}. Its log ends: {self.log[-8:]}"
            raise AssertionError(f"It never happened. {said}") from None

    def state(self, state):
        self.until(lambda: self.session.status and self.session.status.state == state)

    def tab(self, name):
        navigation = self.window.navigation
        self.bot.mouseClick(navigation.sections[navigation.section_of[name]], Qt.LeftButton)
        if name in navigation.tabs:
            self.bot.mouseClick(navigation.tabs[name], Qt.LeftButton)
        return self.window.tabs.currentWidget()

    def _usable(self, kind, matches):
        found = self.window.findChildren(kind)
        found = [each for each in found if each.parent() is not self.window.navigation]
        return [each for each in found if each.isVisible() and each.isEnabled() and matches(each)]

    def click(self, text):
        """A button or a check box, once it can be pressed. A dialog's comes first."""

        def buttons():
            return self._usable(W.QAbstractButton, lambda b: b.text().replace("&", "") == text)

        self.until(buttons, 20)
        button = max(buttons(), key=lambda each: each.window() is not self.window)
        where = button.rect().center()
        where.setX(8)
        self.bot.mouseClick(button, Qt.LeftButton, pos=where)

    def type(self, label, text):
        """Into a field, in the unit that it shows."""
        (field,) = self._usable(W.QWidget, lambda each: each.accessibleName() == label)
        if isinstance(field, W.QComboBox) and not field.isEditable():
            assert field.findText(text) >= 0
            return field.setCurrentText(text)
        field = field.lineEdit() if isinstance(field, W.QComboBox) else field
        field.setFocus()
        field.selectAll()
        self.bot.keyClicks(field, str(text))
        return self.bot.keyClick(field, Qt.Key_Return)

    def menu(self, text):
        actions = (a for menu in self.window.findChildren(W.QMenu) for a in menu.actions())
        next(each for each in actions if each.text().replace("&", "") == text).trigger()

    def question(self):
        """The text of the one that is being asked, once there is one."""
        self.until(lambda: self._usable(W.QMessageBox, bool), 20)
        return self._usable(W.QMessageBox, bool)[-1].text()

    def choose_file(self, path):
        self.until(lambda: self._usable(W.QFileDialog, bool), 20)
        (dialog,) = self._usable(W.QFileDialog, bool)
        dialog.findChild(W.QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
