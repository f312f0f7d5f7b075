"""The log. Every line is kept, so the level can be changed after a run."""

from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from studio import theme
from studio.document import Document
from studio.widgets import Segments, column, frame, label, row, tool_button
from studio.worker.messages import LogLine


class LogPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._lines: list[LogLine] = []
        self.view = QPlainTextEdit()
        self.view.setReadOnly(True)
        self.view.setUndoRedoEnabled(False)
        self.view.setFont(theme.fixed_font())
        self.view.document().setDocumentMargin(8)
        self.view.setPlaceholderText(self.tr("The steps of each run appear here."))
        self.level = Segments(
            ("0", self.tr("Main steps and warnings")),
            ("1", self.tr("Also files and settings")),
            ("2", self.tr("Also each layer")),
            ("3", self.tr("Everything")),
        )
        clear = tool_button("clear", self.tr("Clear the log"), self.clear)
        self.tools = frame(row(label(self.tr("Level"), "hint"), self.level, clear))
        self.setLayout(column(self.view))
        self.level.chosen.connect(self._refill)
        document.logged.connect(self._add)
        document.run_started.connect(self._begin_run)
        self._job_level = 0

    def _begin_run(self, job_level: int) -> None:
        if job_level != self._job_level:  # otherwise the level picked here stays
            self._job_level = job_level
            self.level.choose(job_level)
        self.clear()

    def clear(self) -> None:
        self._lines.clear()
        self._refill()

    def _add(self, line: LogLine) -> None:
        self._lines.append(line)
        self._write([line])

    def _refill(self) -> None:
        self.view.clear()
        self._write(self._lines)

    def _write(self, lines: list[LogLine]) -> None:
        colors, scroll_bar = theme.colors, self.view.verticalScrollBar()
        following = scroll_bar.value() == scroll_bar.maximum()
        inks = {"warning": colors.warning, "error": colors.error}
        cursor = QTextCursor(self.view.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        for line in lines:
            if line.level <= self.level.index:
                style = QTextCharFormat()
                plain = colors.muted if line.level else colors.text
                style.setForeground(QColor(inks.get(line.severity, plain)))
                cursor.insertText(line.text if cursor.atStart() else f"\n{line.text}", style)
        cursor.endEditBlock()
        if following:
            scroll_bar.setValue(scroll_bar.maximum())
