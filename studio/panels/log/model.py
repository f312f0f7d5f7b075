"""The lines that pass the level and the filter, as a model that costs only what is in view."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractListModel, QObject, QTimer
from PySide6.QtGui import QColor

from studio import text, theme
from studio.state.document import Place
from studio.widgets.tables import ROOT, Index, Role
from studio.worker.messages import LogLine

BATCH_MS = 40
LONGEST_SHOWN = 1000  # characters; copying and saving give the whole line


class LogModel(QAbstractListModel):
    def __init__(self, place_of: Callable[[str], Place | None], parent: QObject) -> None:
        super().__init__(parent)
        self._place_of = place_of
        self.rows: list[LogLine] = []
        self.longest = 0
        self._all: list[LogLine] = []
        self._waiting: list[LogLine] = []
        self._level, self._sought = 0, ""
        self._batch = QTimer(self, singleShot=True, interval=BATCH_MS)
        self._batch.timeout.connect(self.flush)

    @property
    def total(self) -> int:
        return len(self._all)

    def add(self, line: LogLine) -> None:
        if not self._waiting:
            self._batch.start()
        if "\n" in line.text:
            self._waiting += [line._replace(text=part) for part in line.text.splitlines()]
        else:
            self._waiting.append(line)

    def flush(self) -> None:
        lines, self._waiting = self._waiting, []
        self._all += lines
        if passing := self._passing(lines):
            self.beginInsertRows(ROOT, len(self.rows), len(self.rows) + len(passing) - 1)
            self.rows += passing
            self.endInsertRows()

    def clear(self) -> None:
        self._all, self._waiting = [], []
        self.narrow(self._level, self._sought)

    def narrow(self, level: int, sought: str) -> None:
        self.beginResetModel()
        self._level, self._sought, self.longest = level, sought.lower(), 0
        self.rows = self._passing(self._all)
        self.endResetModel()

    def _passing(self, lines: list[LogLine]) -> list[LogLine]:
        level, sought = self._level, self._sought
        passing = [line for line in lines if line.level <= level]
        if sought:
            passing = [line for line in passing if sought in line.text.lower()]
        longest = max([len(line.text) for line in passing], default=0)
        self.longest = min(LONGEST_SHOWN, max(self.longest, longest))
        return passing

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        line = self.rows[index.row()]
        if role == Role.DisplayRole:
            return line.text[:LONGEST_SHOWN]
        if role == Role.ForegroundRole:
            plain = theme.colors.muted if line.level else theme.colors.text
            return QColor(getattr(theme.colors, line.severity, plain))
        if role == Role.UserRole:
            return self._place_of(line.text) is not None
        if role == Role.ToolTipRole:
            return text.tooltip(line.text[:LONGEST_SHOWN], self._invitation(line))
        return None

    def _invitation(self, line: LogLine) -> str:
        place = self._place_of(line.text)
        if place and place.file:
            return self.tr("Click to go to line {} of {}.").format(place.line, place.file.name)
        return self.tr("Click to go to layer {}.").format(place.layer) if place else ""
