"""The log's rows. It follows the last line until the user scrolls away from it."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from studio import theme
from studio.panels.log.model import LogModel
from studio.text import defused
from studio.widgets.basics import LEFT
from studio.widgets.tables import Index, Role

INDENT = 24


class _Row(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area = option.rect
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, QColor(theme.colors.selected))
        painter.setFont(option.font)
        painter.setPen(index.data(Role.ForegroundRole))
        painter.drawText(area.adjusted(INDENT, 0, 0, 0), LEFT, index.data())
        if index.data(Role.UserRole):  # an arrow says that the line leads somewhere
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.colors.reference), 1.4))
            tip = QPointF(area.left() + 17, area.center().y() + 1)
            for x, y in ((-9, 0), (-3.5, -3.5), (-3.5, 3.5)):
                painter.drawLine(tip, tip + QPointF(x, y))
        painter.restore()


class LogView(QTableView):
    """A table, since a list view would lay out every row after each batch."""

    def __init__(self, lines: LogModel) -> None:
        super().__init__()
        self._lines = lines
        self._is_following = True
        self.setModel(lines)
        self.setItemDelegate(_Row(self))
        self.setFont(theme.fixed_font())
        self.setShowGrid(False)
        self.setAutoScroll(False)  # a click must not slide a long line sideways
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().hide()
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        self.verticalScrollBar().valueChanged.connect(self._note_scrolling)
        self.verticalScrollBar().rangeChanged.connect(self._follow)
        lines.rowsInserted.connect(self._fit_width)
        lines.modelReset.connect(self._start_over)

    def toPlainText(self) -> str:
        self._lines.flush()
        return "\n".join([line.text for line in self._lines.rows])

    def copy(self) -> None:
        """The selected lines, or all that are shown."""
        selection = self.selectionModel().selection()
        spans = sorted((p.top(), p.bottom()) for p in map(selection.at, range(selection.count())))
        chosen = [line.text for top, end in spans for line in self._lines.rows[top : end + 1]]
        lines = chosen if spans else self.toPlainText().split("\n")
        # A line may start with a layer's name, which a spreadsheet must not take for a formula.
        QApplication.clipboard().setText("\n".join(map(defused, lines)))

    def _note_scrolling(self, value: int) -> None:
        self._is_following = value == self.verticalScrollBar().maximum()

    def _follow(self, _: int, end: int) -> None:
        if self._is_following:
            self.verticalScrollBar().setValue(end)

    def _start_over(self) -> None:
        self._is_following = True
        self._fit_width()
        self.scrollToBottom()

    def _fit_width(self) -> None:
        needed = self.fontMetrics().horizontalAdvance("0" * self._lines.longest) + 2 * INDENT
        self.setColumnWidth(0, max(needed, self.viewport().width()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_width()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
            return
        before, sideways = self.currentIndex(), self.horizontalScrollBar().value()
        super().keyPressEvent(event)
        if self.currentIndex() != before:
            self.scrollTo(self.currentIndex())
            self.horizontalScrollBar().setValue(sideways)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._lines.rows:
            hidden = self.tr("No line passes this level and filter.")
            words = hidden if self._lines.total else self.tr("The steps of each run appear here.")
            with QPainter(self.viewport()) as painter:
                painter.setFont(theme.font())
                painter.setPen(QColor(theme.colors.faint))
                painter.drawText(
                    self.rect().adjusted(12, 8, 0, 0), Qt.AlignmentFlag.AlignTop, words
                )
