"""The Tools menu, and the fields of each of its dialogs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from studio.dialogs.utilities.dialog import UtilityDialog
from studio.state.document import Document


class ToolsMenu(QMenu):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self.setTitle(self.tr("&Tools"))
        self._window, self._document = window, document
        for title, build in (
            (self.tr("Make an image &list…"), self.list_dialog),
            (self.tr("Compute a &mean file…"), self.mean_dialog),
            (self.tr("&Convert pictures for the board…"), self.convert_dialog),
        ):
            self.addAction(title, partial(self._open, build))

    def _open(self, build: Callable[[], UtilityDialog]) -> None:
        dialog = build()
        dialog.exec()
        dialog.deleteLater()

    def _dialog(self, command: str, title: str, purpose: str) -> UtilityDialog:
        folder = self._document.folder if self._document.project else Path.home()
        return UtilityDialog(self._window, folder, command, title, purpose)

    def list_dialog(self) -> UtilityDialog:
        purpose = self.tr(
            "Writes one picture's path on each line, for calibration or as test samples. "
            "For calibration, 20 to 50 pictures are usual."
        )
        dialog = self._dialog("list", self.tr("Make an image list"), purpose)
        browser = dialog.folder_browser("folder")
        dialog.add_path("folder", self.tr("Pictures"), self.tr("A folder"), browser)
        browser = dialog.file_browser("out", self.tr("Lists (*.txt)"), is_new=True)
        dialog.add_path("out", self.tr("List to write"), "images.txt", browser)
        dialog.add_number("count", self.tr("How many"), self.tr("All"), 1_000_000)
        dialog.add_switch("absolute", self.tr("Write whole paths, not ones from the list"))
        return dialog

    def mean_dialog(self) -> UtilityDialog:
        purpose = self.tr(
            "Averages the pictures. A .txt file gets each channel's mean on a line, and a "
            ".binaryproto file gets the whole mean image."
        )
        dialog = self._dialog("mean", self.tr("Compute a mean file"), purpose)
        self._add_source(dialog)
        kinds = self.tr("Channel means (*.txt);;Mean image (*.binaryproto)")
        browser = dialog.file_browser("out", kinds, is_new=True)
        example = self.tr("mean.txt or mean.binaryproto")
        dialog.add_path("out", self.tr("File to write"), example, browser)
        colors = {"BGR": "BGR", "RGB": "RGB", "grey": self.tr("Grey")}
        dialog.add_choice("color", self.tr("Channel order"), colors)
        self._add_size(dialog)
        return dialog

    def convert_dialog(self) -> UtilityDialog:
        purpose = self.tr(
            "Writes each picture as a raw 8-bit frame, with the pixels that the simulator takes "
            "from it. Mean and scale are not applied."
        )
        dialog = self._dialog("convert", self.tr("Convert pictures for the board"), purpose)
        self._add_source(dialog)
        dialog.add_path(
            "out", self.tr("Write into"), self.tr("A folder"), dialog.folder_browser("out")
        )
        formats = {
            "bgr": self.tr("Planar BGR"),
            "rgb": self.tr("Planar RGB"),
            "grey": self.tr("Grey"),
            "yuv420sp": self.tr("YUV420SP, V before U"),
            "yuv422sp": self.tr("YUV422SP, V before U"),
        }
        dialog.add_choice("format", self.tr("Format"), formats)
        self._add_size(dialog)
        dialog.add_number("stride", self.tr("Row stride in bytes"), self.tr("No padding"), 65_536)
        return dialog

    def _add_source(self, dialog: UtilityDialog) -> None:
        lists = dialog.file_browser("source", self.tr("Lists (*.txt);;All files (*)"))
        example = self.tr("A folder or an image list")
        dialog.add_path(
            "source", self.tr("Pictures"), example, dialog.folder_browser("source"), lists
        )

    def _add_size(self, dialog: UtilityDialog) -> None:
        dialog.add_text("size", self.tr("Size"), self.tr("As they are, or width x height: 224x224"))
        ways = {
            "stretch": self.tr("Stretch"),
            "shorter_side": self.tr("Keep proportions, and crop"),
        }
        dialog.add_choice("resize", self.tr("Resizing"), ways)
