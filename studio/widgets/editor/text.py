"""A text field with line numbers, colours, and problems shown where they are."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, QRegularExpression, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextLayout,
)
from PySide6.QtWidgets import QPlainTextEdit, QToolTip, QWidget

from studio import text, theme
from studio.widgets.basics import LEFT, RIGHT
from studio.widgets.editor import syntax

SEVERITIES = ("error", "warning", "note")
SIGN_WIDTH, MESSAGE_GAP = 20, 24
NOT_BLANK = QRegularExpression(r"\S(.*\S)?")


class Remark(NamedTuple):
    line: int
    severity: str
    message: str

    @property
    def ink(self) -> str:
        return getattr(theme.colors, self.severity, theme.colors.muted)


def _span(start: int, length: int, style: QTextCharFormat) -> QTextLayout.FormatRange:
    span = QTextLayout.FormatRange()
    span.start, span.length, span.format = start, length, style
    return span


class _Gutter(QWidget):
    def __init__(self, editor: "TextEditor") -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        editor, colors = self._editor, theme.colors
        current, remarks = editor.textCursor().blockNumber() + 1, editor.remarks
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), QColor(colors.panel))
            painter.setFont(editor.font())
            for block, area in editor.visible_lines():
                number = block.blockNumber() + 1
                area.setLeft(0)
                area.setWidth(self.width() - 8)
                painter.setPen(QColor(colors.text if number == current else colors.faint))
                painter.drawText(area, RIGHT, str(number))
                if number in remarks:
                    _draw_sign(painter, QPointF(10, area.center().y()), remarks[number][0])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            self._editor.explain(event)
            return True
        return super().event(event)


def _draw_sign(painter: QPainter, middle: QPointF, remark: Remark) -> None:
    """The shape tells the severity too: a disc, a triangle or a ring."""
    painter.setPen(QColor(remark.ink))
    painter.setBrush(Qt.BrushStyle.NoBrush if remark.severity == "note" else QColor(remark.ink))
    if remark.severity == "warning":
        painter.drawPolygon([middle + QPointF(x, y) for x, y in ((0, -4), (4.5, 4), (-4.5, 4))])
    else:
        painter.drawEllipse(middle, 4, 4)


class TextEditor(QPlainTextEdit):
    """Only the lines in view are coloured, so a long file costs no more than a short one."""

    edited = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._anchored: list[tuple[QTextCursor, Remark]] = []  # they move with the text
        self._sought = ""
        self._quiet = False
        self._gutter = _Gutter(self)
        self.setFont(theme.fixed_font(theme.TEXT_PIXELS + 1))
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.document().setDocumentMargin(8)
        self._fit_gutter()
        self.updateRequest.connect(lambda *_: self._gutter.update())
        self.cursorPositionChanged.connect(self.viewport().update)
        self.blockCountChanged.connect(self._fit_gutter)
        self.textChanged.connect(self._announce)

    @property
    def text(self) -> str:
        """Not `toPlainText`, which would change no-break spaces on lines that nobody touched."""
        return self.document().toRawText().replace("\u2029", "\n")

    def load(self, text: str) -> None:
        """The cursor and the view stay where they are."""
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if text == self.text:
            return
        position, scrolled = self.textCursor().position(), self.verticalScrollBar().value()
        self._anchored, self._quiet = [], True
        self.setPlainText(text)
        self._quiet = False
        cursor = self.textCursor()
        cursor.setPosition(min(position, self.document().characterCount() - 1))
        self.setTextCursor(cursor)
        self.verticalScrollBar().setValue(scrolled)

    @property
    def remarks(self) -> dict[int, list[Remark]]:
        """By the line that they are on now, the gravest first."""
        found: dict[int, list[Remark]] = {}
        for anchor, remark in self._anchored:
            found.setdefault(anchor.blockNumber() + 1, []).append(remark)
        return found

    def set_remarks(self, remarks: Iterable[Remark]) -> None:
        ordered = sorted(remarks, key=lambda remark: SEVERITIES.index(remark.severity))
        self._anchored = [(self._cursor_at(remark.line), remark) for remark in ordered]
        self.viewport().update()
        self._gutter.update()

    def highlight(self, sought: str) -> None:
        self._sought = sought
        self.viewport().update()

    def move_to(self, line: int) -> None:
        cursor = self._cursor_at(line)
        cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock)
        self.setTextCursor(cursor)
        self.centerCursor()

    def go_to(self, line: int) -> None:
        self.move_to(line)
        self.setFocus()

    def visible_lines(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        block = self.firstVisibleBlock()
        while block.isValid():
            area = self.blockBoundingGeometry(block).translated(self.contentOffset())
            if area.top() > self.viewport().height():
                return
            area.setHeight(block.layout().boundingRect().height())  # the last has a margin
            yield block, area
            block = block.next()

    def explain(self, event: QHelpEvent) -> None:
        lines = (b for b, area in self.visible_lines() if area.top() <= event.y() < area.bottom())
        found = [r.message for b in lines for r in self.remarks.get(b.blockNumber() + 1, ())]
        QToolTip.showText(event.globalPos(), text.tooltip(*found) if found else "", self)

    def _cursor_at(self, line: int) -> QTextCursor:
        number = max(1, min(line, self.blockCount()))
        return QTextCursor(self.document().findBlockByNumber(number - 1))

    def _announce(self) -> None:
        if not self._quiet:
            self.edited.emit(self.text)

    def _fit_gutter(self) -> None:
        digits = "9" * max(2, len(str(self.blockCount())))
        width = SIGN_WIDTH + self.fontMetrics().horizontalAdvance(digits) + 8
        self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(0, 0, width, self.height())

    def _spans(self, line: str, remark: Remark | None) -> Iterator[QTextLayout.FormatRange]:
        for start, length, kind in syntax.tokens(line):
            style = QTextCharFormat()
            style.setForeground(QColor(syntax.ink(kind)))
            yield _span(start, length, style)
        if remark and remark.severity != "note" and (words := NOT_BLANK.match(line)).hasMatch():
            style = QTextCharFormat()
            style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            style.setUnderlineColor(QColor(remark.ink))
            yield _span(words.capturedStart(), words.capturedLength(), style)
        if self._sought:
            style = QTextCharFormat()
            style.setBackground(theme.faded(theme.colors.warning, 0.28))
            any_case = QRegularExpression.PatternOption.CaseInsensitiveOption
            pattern = QRegularExpression(QRegularExpression.escape(self._sought), any_case)
            matches = pattern.globalMatch(line[: syntax.LONGEST])
            while matches.hasNext():
                match = matches.next()
                yield _span(match.capturedStart(), match.capturedLength(), style)

    def _colour(self, block: QTextBlock, remark: Remark | None) -> None:
        looks = block.text(), block.revision(), remark, self._sought, id(theme.colors)
        if (state := hash(looks) & 0x7FFFFFFF) != block.userState():
            block.setUserState(state)
            self._quiet = True  # Qt reports new colours as a change of the text
            block.layout().setFormats(list(self._spans(block.text(), remark)))
            self.document().markContentsDirty(block.position(), block.length())
            self._quiet = False

    def paintEvent(self, event: QPaintEvent) -> None:
        remarks, width = self.remarks, self.viewport().width()
        lines = [
            (block, area, remarks.get(block.blockNumber() + 1, [None])[0])
            for block, area in self.visible_lines()
        ]
        for block, _, remark in lines:
            self._colour(block, remark)
        with QPainter(self.viewport()) as painter:
            for block, area, remark in lines:
                whole = QRectF(0, area.top(), width, area.height())
                if block == self.textCursor().block():
                    painter.fillRect(whole, theme.faded(theme.colors.muted, 0.12))
                if remark:
                    painter.fillRect(whole, theme.faded(remark.ink, 0.08))
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            painter.setFont(theme.font())
            for block, area, remark in lines:
                if remark:
                    end = area.left() + block.layout().lineAt(0).naturalTextRect().right()
                    room = QRectF(end + MESSAGE_GAP, area.top(), 0, area.height())
                    room.setRight(width - 6)
                    words = painter.fontMetrics().elidedText(
                        " ".join(remark.message.split()),
                        Qt.TextElideMode.ElideRight,
                        int(room.width()),
                    )
                    painter.setPen(QColor(remark.ink))
                    painter.drawText(room, LEFT, words)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            self.explain(event)
            return True
        return super().viewportEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # the new line keeps the indent
            cursor = self.textCursor()
            before = cursor.block().text()[: cursor.positionInBlock()]
            self.insertPlainText("\n" + before[: len(before) - len(before.lstrip())])
            self.ensureCursorVisible()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_gutter()
