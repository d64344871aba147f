"""Questions for the user. None is modal, so the stop button and Esc always work."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QWidget

from hapticd_gui.widgets import Act

UsePath = Callable[[Path], object]
TABLES = (
    "Tables (*.csv *.tsv *.txt *.dat *.xlsx *.xls *.ods *.mat *.h5 *.hdf5);;"
    "Acquisitions (*.wav *.tdms *.lvm *.uff *.unv);;ROS bags (*.bag *.mcap *.db3)"
)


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


def _file_dialog(
    parent: QWidget, title: str, start: Path, kinds: str, then: UsePath
) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(start), kinds)
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog)  # a native one would swallow Esc
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    return dialog


def open_file(
    parent: QWidget, title: str, kinds: str, then: UsePath, folder: Path = Path()
) -> None:
    """`kinds` is as in "Tables (*.csv *.txt);;All files (*)"."""
    dialog = _file_dialog(parent, title, _existing(folder), kinds, then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    _show(dialog)


def choose_folder(parent: QWidget, title: str, then: UsePath, start: Path = Path()) -> None:
    dialog = _file_dialog(parent, title, _existing(start), "", then)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    _show(dialog)


def _existing(folder: Path) -> Path:
    return folder.absolute() if folder.is_dir() else Path.cwd()


def save_file(
    parent: QWidget, title: str, suggested: Path, kinds: str, then: UsePath, *, confirm: bool = True
) -> None:
    """With `confirm`, `then` may overwrite: the user has been asked."""

    def chosen(path: Path) -> None:
        if confirm and path.exists():
            ask(parent, f"{path} already exists.", {"Replace": lambda: then(path)})
        else:
            then(path)

    if suggested.parent.is_absolute():
        try:
            suggested.parent.mkdir(parents=True, exist_ok=True)
        except OSError:  # any other folder will do
            suggested = Path(suggested.name)
    dialog = _file_dialog(parent, title, suggested, kinds, chosen)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # that question would be modal
    dialog.setDefaultSuffix(suggested.suffix)
    dialog.filterSelected.connect(
        lambda kind: dialog.setDefaultSuffix(kind.partition("*")[2].split()[0].rstrip(")"))
    )

    _show(dialog)
