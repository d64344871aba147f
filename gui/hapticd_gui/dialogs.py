"""Questions for the user. None is modal, so the stop button and Esc always work."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QWidget

Act = Callable[[], object]


def _show(dialog: QDialog) -> None:
    dialog.setWindowModality(Qt.WindowModality.NonModal)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.show()


def ask(
    parent: QWidget, text: str, choices: Mapping[str, Act], cancelled: Act | None = None
) -> QMessageBox:
    """A button for each choice, and Cancel, which is the default."""
    box = QMessageBox(QMessageBox.Icon.Question, "hapticd", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    acts = {
        box.addButton(name, QMessageBox.ButtonRole.AcceptRole): act for name, act in choices.items()
    }
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))

    def answered() -> None:
        chosen = (act for button, act in acts.items() if button is box.clickedButton())
        if act := next(chosen, cancelled):
            act()

    box.finished.connect(answered)
    _show(box)
    return box


def _file_dialog(parent: QWidget, title: str, start: Path, kinds: str) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(start), kinds)
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog)  # a native one would swallow Esc
    return dialog


def open_file(
    parent: QWidget, title: str, folder: Path, kinds: str, then: Callable[[Path], object]
) -> None:
    """`kinds` is as in "Tables (*.csv *.txt);;All files (*)"."""
    dialog = _file_dialog(parent, title, folder if folder.is_dir() else Path.cwd(), kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    _show(dialog)


def choose_folder(parent: QWidget, title: str, start: Path, then: Callable[[Path], object]) -> None:
    dialog = _file_dialog(parent, title, start if start.is_dir() else Path.cwd(), "")
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    _show(dialog)


def save_file(
    parent: QWidget,
    title: str,
    suggested: Path,
    kinds: str,
    then: Callable[[Path], object],
    *,
    confirm: bool = True,
) -> None:
    """With `confirm`, `then` may overwrite: the user has been asked."""
    if suggested.parent.is_absolute():
        try:
            suggested.parent.mkdir(parents=True, exist_ok=True)
        except OSError:  # any other folder will do
            suggested = Path(suggested.name)
    dialog = _file_dialog(parent, title, suggested, kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # that question would be modal
    dialog.setDefaultSuffix(suggested.suffix)
    dialog.filterSelected.connect(
        lambda kind: dialog.setDefaultSuffix(kind.partition("*")[2].split()[0].rstrip(")"))
    )

    def chosen(path: Path) -> None:
        if confirm and path.exists():
            ask(parent, f"{path} already exists.", {"Replace": lambda: then(path)})
        else:
            then(path)

    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    _show(dialog)
