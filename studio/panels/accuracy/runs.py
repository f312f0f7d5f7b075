"""The list of a job's runs, from which one or two are picked."""

from collections.abc import Sequence

from PySide6.QtCore import QDateTime, QItemSelectionModel, QLocale, Signal
from PySide6.QtGui import QFont, QResizeEvent
from PySide6.QtWidgets import QTableView, QWidget

from engine.history import RunRecord, headline
from studio import text, theme
from studio.widgets.basics import RIGHT, Line, bar, column, label, row
from studio.widgets.tables import Column, Role, Table, TableModel

_TIME_COLUMN, _TARGET_COLUMN = 1, 2
_GAP = 6  # before each figure


class RunList(QWidget):
    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.runs: Sequence[RunRecord] = ()
        self.current: RunRecord | None = None  # the one whose results the window shows
        self.model = TableModel(self._columns(), self)
        self.table = Table(self.model)
        self.table.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        header = self.table.horizontalHeader()
        header.setMinimumSectionSize(30)
        header.setResizeContentsPrecision(0)  # the rows in view
        hint = Line(self.tr("Click one to compare, or Ctrl+click two"), "hint")
        hint.setAlignment(RIGHT)
        title = row(label(self.tr("Runs"), "section"), hint)
        title.setStretchFactor(hint, 1)
        self.setLayout(column(bar(title), self.table, gap=0))
        self.table.selectionModel().selectionChanged.connect(self.picked)

    def show_runs(self, runs: Sequence[RunRecord], current: RunRecord | None) -> None:
        """The run before the current one starts out picked."""
        if _stamps(current, *runs) == _stamps(self.current, *self.runs):
            return
        self.runs, self.current = runs, current
        self.model.set_rows(runs)
        self._fit_columns()
        if current is not None and (before := runs.index(current) + 1) < len(runs):
            flags = QItemSelectionModel.SelectionFlag
            self.table.selectionModel().select(
                self.model.index(before, 0), flags.Select | flags.Rows
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """No figure is cut. Where room is short the time gives way, since the tooltip has it."""
        view, header = self.table, self.table.horizontalHeader()
        view.showColumn(_TIME_COLUMN)
        view.resizeColumnsToContents()
        for place in range(_TARGET_COLUMN + 1, header.count()):
            view.setColumnWidth(place, view.columnWidth(place) + _GAP)
        edges = view.contentsMargins()
        room = self.width() - edges.left() - edges.right()
        room -= view.verticalScrollBar().sizeHint().width()
        view.setColumnHidden(_TIME_COLUMN, header.length() > room)
        spare = max(room - header.length(), 0)
        view.setColumnWidth(_TARGET_COLUMN, view.columnWidth(_TARGET_COLUMN) + spare)

    @property
    def pair(self) -> tuple[RunRecord, RunRecord] | None:
        """A baseline and the run to set against it. Of more than two picked, the outer ones."""
        rows = sorted(index.row() for index in self.table.selectionModel().selectedRows())
        if not rows:
            return None
        baseline = self.runs[rows[-1]]
        shown = self.runs[rows[0]] if len(rows) > 1 else self.current or self.runs[0]
        return None if shown.number == baseline.number else (baseline, shown)

    def _columns(self) -> list[Column]:
        def font(run: RunRecord) -> QFont:
            return theme.font(bold=run == self.current)

        def tip(run: RunRecord) -> str:
            settings = (f"{key} = {value}" for key, value in run.settings.items())
            return text.tooltip(QLocale().toString(_time(run)), *settings)

        extras = {Role.FontRole: font, Role.ToolTipRole: tip}
        columns = [
            Column("#", lambda run: run.number, numeric=False),
            Column(self.tr("When"), _short_time, numeric=False),
            Column(self.tr("Target"), lambda run: run.report.target, numeric=False),
            Column(
                self.tr("SQNR"),
                lambda run: headline(run.report).sqnr_db,
                text.decibels,
                help=self.tr("Of the worst output"),
            ),
            Column(self.tr("Top-1"), lambda run: headline(run.report).top1, text.percent),
            Column(self.tr("Latency"), lambda run: headline(run.report).latency_ms, milliseconds),
        ]
        return [each._replace(extras=extras) for each in columns]


def _stamps(*runs: RunRecord | None) -> list[object]:
    """Much quicker to compare than the records."""
    return [run and (run.number, run.time) for run in runs]


def milliseconds(value: float) -> str:
    return f"{value:.3g} ms" if abs(value) < 100 else f"{value:.0f} ms"


def _time(run: RunRecord) -> QDateTime:
    return QDateTime.fromSecsSinceEpoch(int(run.time.timestamp()))


def _short_time(run: RunRecord) -> str:
    time = _time(run)
    is_today = time.date() == QDateTime.currentDateTime().date()
    return time.toString("HH:mm" if is_today else "MM-dd")
