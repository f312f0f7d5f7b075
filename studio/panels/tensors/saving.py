"""The button that saves the tensor in view as a NumPy file."""

import re
import threading
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QToolButton

from engine.analysis.inspection import Inspection, Side
from engine.errors import InputError
from studio import theme
from studio.state.document import Document
from studio.worker.messages import LogLine


class SaveButton(QToolButton):
    _ended = Signal(str, str)  # the file, and what went wrong if anything did

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._inspection: Inspection | None = None
        self._folder: Path | None = None
        self.setIcon(theme.icon("download"))
        self.setToolTip(self.tr("Save the whole tensor as .npy"))
        self.setAccessibleName(self.toolTip())
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setStyleSheet("QToolButton::menu-indicator { image: none; }")
        titles: dict[Side, str] = {
            "reference": self.tr("Float values…"),
            "quantized": self.tr("Quantized values…"),
            "codes": self.tr("Stored codes…"),
            "difference": self.tr("Difference…"),
        }
        menu = QMenu(self)
        self.choices = {s: menu.addAction(t, partial(self._ask, s)) for s, t in titles.items()}
        self.setMenu(menu)
        self._ended.connect(self._report)

    def offer(self, inspection: Inspection | None) -> None:
        self._inspection = inspection
        self.setEnabled(inspection is not None)
        for side in ("reference", "difference"):
            self.choices[side].setEnabled(bool(inspection and inspection.reference is not None))

    def _ask(self, side: Side) -> None:
        inspection = self._inspection
        assert inspection
        stem = re.sub(r"[^\w.-]+", "_", inspection.tensor).strip("_.")
        folder = self._folder or (self._document.folder if self._document.project else Path.home())
        name = f"{stem}.{'float' if side == 'reference' else side}.npy"
        title, kinds = self.tr("Save tensor"), self.tr("NumPy arrays (*.npy)")
        if chosen := QFileDialog.getSaveFileName(self, title, str(folder / name), kinds)[0]:
            self._folder = Path(chosen).parent
            # A large file takes seconds to reach the disk. Python waits for it before it exits.
            threading.Thread(target=self._write, args=(inspection, side, chosen)).start()

    def _write(self, inspection: Inspection, side: Side, file: str) -> None:
        try:
            inspection.save(side, Path(file))
        except InputError as error:
            self._ended.emit(file, str(error))
        else:
            self._ended.emit(file, "")

    def _report(self, file: str, problem: str) -> None:
        if problem:
            self._document.fail(problem)
        else:
            self._document.logged.emit(LogLine(self.tr("Wrote {}").format(file)))
