"""A plain text editor with line numbers."""

from PySide6.QtCore import QRect, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from studio import theme
from studio.widgets import RIGHT

GUTTER_WIDTH = 42


class _Gutter(QWidget):
    def __init__(self, editor: "TextEditor") -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        editor = self._editor
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colors.panel))
            painter.setFont(editor.font())
            block = editor.firstVisibleBlock()
            while block.isValid():
                area = editor.blockBoundingGeometry(block).translated(editor.contentOffset())
                if area.top() > self.height():
                    break
                number = block.blockNumber() + 1
                painter.setPen(QColor(editor.inks.get(number, theme.colors.faint)))
                line = QRect(0, int(area.top()), GUTTER_WIDTH - 10, editor.fontMetrics().height())
                painter.drawText(line, RIGHT, str(number))
                block = block.next()


class TextEditor(QPlainTextEdit):
    edited = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.inks: dict[int, str] = {}  # by line
        self._loading = False
        self._gutter = _Gutter(self)
        self.setFont(theme.fixed_font(theme.TEXT_PIXELS + 1))
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setViewportMargins(GUTTER_WIDTH, 0, 0, 0)
        self.document().setDocumentMargin(8)
        self.updateRequest.connect(lambda *_: self._gutter.update())
        self.textChanged.connect(self._announce)

    @property
    def text(self) -> str:
        """Not `toPlainText`, which would change no-break spaces on lines that nobody touched."""
        return self.document().toRawText().replace("\u2029", "\n")

    def load(self, text: str) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if text != self.text:
            self._loading = True
            self.setPlainText(text)
            self._loading = False

    def tint_lines(self, inks: dict[int, str]) -> None:
        self.inks, tints = inks, []
        for line, ink in inks.items():
            tint = QTextEdit.ExtraSelection()
            tint.cursor = self._cursor_at(line)
            tint.format.setBackground(theme.faded(ink, 0.16))
            tint.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            tints.append(tint)
        self.setExtraSelections(tints)

    def go_to(self, line: int) -> None:
        cursor = self._cursor_at(line)
        cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock)
        self.setTextCursor(cursor)
        self.setFocus()

    def _cursor_at(self, line: int) -> QTextCursor:
        return QTextCursor(self.document().findBlockByNumber(min(line, self.blockCount()) - 1))

    def _announce(self) -> None:
        if not self._loading:
            self.edited.emit(self.text)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._gutter.setGeometry(0, 0, GUTTER_WIDTH, self.height())
