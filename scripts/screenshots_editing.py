"""Regenerate the pictures of docs/ide-editing.md: python -m scripts.screenshots_editing"""

import os
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from engine.examples import copy_example
from scripts.screenshots import wait
from studio.app import application
from studio.new_project import NewProjectDialog
from studio.new_project.dialog import CHIP, PREPROCESSING
from studio.panels.editor import EditorPanel
from studio.window import MainWindow

OUT = Path(__file__).parents[1] / "docs" / "images"


def photograph(window: MainWindow) -> None:
    folder, document = copy_example("fashion_caffe"), window.document
    dialog = NewProjectDialog(window, folder / "fashion.prototxt")

    def save(name: str, widget: QWidget) -> None:
        wait(lambda: dialog.is_idle and window.runner.is_idle)
        widget.grab().save(str(OUT / f"editing-{name}.png"))

    dialog.show()
    samples = dialog.form.fields["calibration"].editor
    assert isinstance(samples, QLineEdit)
    samples.insert(str(folder / "calibration"))
    for name, page in (("chips", CHIP), ("preprocessing", PREPROCESSING)):
        dialog.show_page(page)
        save(name, dialog)
    dialog.reject()

    window.open_project(folder)
    panel = window.findChild(EditorPanel)
    assert panel
    window.workspace.show_panel(panel)
    window.statusBar().hide()  # it names a folder of this computer
    document.set_text("target", "hi3559a")
    wide = "kernel_size: 257 pad: 128"
    document.set_prototxt_text(panel.editor.text.replace("kernel_size: 3 pad: 1", wide, 1))
    panel.editor.go_to(15)
    save("prototxt", window)
    document.open(None)


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["NPU_STUDIO_HOME"] = home
        application()
        window = MainWindow()
        window.resize(1366, 768)
        window.show()
        try:
            photograph(window)
        finally:
            window.close()


if __name__ == "__main__":
    main()
