"""The log with its tools."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QWidget

from engine.files import write_atomically
from studio.panels.log.model import LogModel
from studio.panels.log.places import place_named
from studio.panels.log.view import LogView
from studio.state.document import Document, Place
from studio.widgets.basics import Segments, column, frame, label, row, tool_button
from studio.widgets.tables import Index


class LogPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._job_level = 0
        self._known: tuple[list[Path], set[str]] | None = None  # what a message may name
        self.model = LogModel(self._place_of, self)
        self.view = LogView(self.model)
        self.filter = QLineEdit(placeholderText=self.tr("Filter"), clearButtonEnabled=True)
        self.filter.setAccessibleName(self.tr("Filter"))
        self.filter.setToolTip(self.tr("Show only the lines that hold this text, in any case"))
        self.filter.setMaximumWidth(160)
        self.level = Segments(
            ("0", self.tr("Main steps and warnings")),
            ("1", self.tr("Also files and settings")),
            ("2", self.tr("Also each layer")),
            ("3", self.tr("Everything")),
        )
        copying = self.tr("Copy the selected lines, or all that are shown")
        self.copy_button = tool_button("clipboard", copying, self.view.copy)
        self.save_button = tool_button("save", self.tr("Save the lines that are shown"), self._save)
        clear = tool_button("clear", self.tr("Clear the log"), self.clear)
        buttons = row(self.copy_button, self.save_button, clear, gap=2)
        self.tools = frame(row(self.filter, label(self.tr("Level"), "hint"), self.level, buttons))
        self.setLayout(column(self.view))

        self.level.chosen.connect(self._narrow)
        self.filter.textChanged.connect(self._narrow)
        self.view.clicked.connect(self._follow_link)
        self.view.activated.connect(self._follow_link)
        document.logged.connect(self.model.add)
        document.run_started.connect(self._begin_run)
        for signal in (document.job_changed, document.survey_changed, document.result_changed):
            signal.connect(self._forget_names)

    def clear(self) -> None:
        self.model.clear()

    def _begin_run(self, job_level: int) -> None:
        self.clear()
        if job_level != self._job_level:  # otherwise the level picked here stays
            self._job_level = job_level
            self.level.choose(job_level)
            self._narrow()

    def _narrow(self) -> None:
        self.model.narrow(self.level.index, self.filter.text())

    def _save(self) -> None:
        start = self._document.folder if self._document.project else Path()
        title = self.tr("Save the log")
        if chosen := QFileDialog.getSaveFileName(self, title, str(start / "log.txt"))[0]:
            content = f"{self.view.toPlainText()}\n".encode(errors="backslashreplace")
            with self._document.reporting():
                write_atomically(Path(chosen), content)

    def _forget_names(self) -> None:
        self._known = None
        self.view.viewport().update()

    def _place_of(self, message: str) -> Place | None:
        document = self._document
        if self._known is None:
            files = document.prototxt_path, document.vendor and document.vendor.config.path
            layers = {name for layer in document.layers for name in (layer.name, *layer.sources)}
            layers.update(document.survey.tensors if document.survey else ())
            self._known = [file for file in files if file], layers
        return place_named(message, *self._known)

    def _follow_link(self, index: Index) -> None:
        is_selecting = QApplication.keyboardModifiers() != Qt.KeyboardModifier.NoModifier
        place = self._place_of(self.model.rows[index.row()].text)
        if place is None or is_selecting:
            return
        for layer in self._document.layers:
            if layer.name == place.layer:  # a converted layer stands for its first source
                self._document.selection.select_layer(layer.index)
                place = place._replace(layer=(*layer.sources, layer.name)[0])
        self._document.reveal_requested.emit(place)
