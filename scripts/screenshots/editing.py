"""The pictures of docs/ide-editing.md."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from engine.examples import copy_example
from scripts.screenshots.stage import show, wait
from studio.dialogs.new_project.dialog import CHIP, PREPROCESSING, NewProjectDialog
from studio.panels.editor.panel import EditorPanel
from studio.window.main_window import MainWindow


def photograph(window: MainWindow, out: Path) -> None:
    folder, document = copy_example("fashion_caffe"), window.document
    dialog = NewProjectDialog(window, folder / "fashion.prototxt")

    def save(name: str, widget: QWidget) -> None:
        wait(lambda: dialog.is_idle and window.runner.is_idle)
        widget.grab().save(str(out / f"editing-{name}.png"))

    dialog.show()
    samples = dialog.form.fields["calibration"].editor
    assert isinstance(samples, QLineEdit)
    samples.insert(str(folder / "calibration"))
    for name, page in (("chips", CHIP), ("preprocessing", PREPROCESSING)):
        dialog.show_page(page)
        save(name, dialog)
    dialog.reject()

    window.open_project(folder)
    panel = show(window, "editor", EditorPanel)
    window.statusBar().hide()  # it names a folder of this computer
    document.set_text("target", "hi3559a")
    wide = "kernel_size: 257 pad: 128"
    document.set_prototxt_text(panel.editor.text.replace("kernel_size: 3 pad: 1", wide, 1))
    panel.editor.go_to(15)
    save("prototxt", window)
    document.open(None)
