"""An evaluation's scores, and the samples that changed."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon
from PySide6.QtWidgets import QHeaderView, QWidget

from engine.evaluation import wording
from engine.evaluation.result import Change, Evaluation
from studio import text, theme
from studio.widgets.basics import column
from studio.widgets.pictures import thumbnail
from studio.widgets.tables import Column, Role, Table, TableModel

THUMBNAIL = 36
THUMBNAILS_KEPT = 256


class Score(NamedTuple):
    title: str
    reference: str | None
    quantized: str
    difference: str | None
    interval: str | None
    direction: int | None


def scores_of(result: Evaluation) -> list[Score]:
    scores = [
        Score(
            wording.METRIC_TITLES[name],
            None if metric.reference is None else wording.score(metric.reference),
            wording.score(metric.quantized),
            None if metric.difference is None else wording.points(metric.difference),
            metric.interval and " … ".join(map(wording.points, metric.interval)),
            wording.direction(metric) if metric.interval else None,
        )
        for name, metric in result.metrics.items()
    ]
    for name, found in result.agreement.items():
        value, *ends = (wording.agreement_value(name, n) for n in (found.value, *found.interval))
        scores.append(
            Score(wording.AGREEMENT_TITLES[name], None, value, None, " … ".join(ends), None)
        )
    return scores


def ink_of_loss(is_loss: bool) -> QColor | None:
    return QColor(theme.colors.error) if is_loss else None


class ScoreTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.model = TableModel(self._columns(), self)
        self.table = Table(self.model, sorted_by=-1)
        header = self.table.horizontalHeader()
        for place, width in enumerate((80, 90, 70, 160, 130), 1):
            header.resizeSection(place, width)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setLayout(column(self.table))

    def show_result(self, result: Evaluation) -> None:
        self.model.set_rows(scores_of(result))
        rows = len(self.model.rows) * self.table.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.table.horizontalHeader().sizeHint().height() + rows + 2)

    def _columns(self) -> list[Column]:
        ink = {Role.ForegroundRole: lambda score: ink_of_loss(score.direction == -1)}
        return [
            Column(self.tr("Measure"), lambda score: score.title, text.translated, numeric=False),
            Column(self.tr("Float"), lambda score: score.reference),
            Column(self.tr("Quantized"), lambda score: score.quantized),
            Column(
                self.tr("Points"),
                lambda score: score.difference,
                help=self.tr("Quantized minus float"),
                extras=ink,
            ),
            Column(
                self.tr("95% interval"),
                lambda score: score.interval,
                help=self.tr("Of the difference, or of the agreement. More samples narrow it"),
            ),
            Column(
                self.tr("Verdict"),
                lambda score: wording.VERDICTS.get(score.direction),
                text.translated,
                extras=ink,
            ),
        ]


class ChangeTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._icon = lru_cache(THUMBNAILS_KEPT)(lambda path: QIcon(thumbnail(path, THUMBNAIL)))
        self.model = TableModel(self._columns(), self)
        self.table = Table(self.model, sorted_by=-1)
        self.table.setIconSize(QSize(THUMBNAIL, THUMBNAIL))
        self.table.verticalHeader().setDefaultSectionSize(THUMBNAIL + 6)
        header = self.table.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Interactive)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(0, 260)
        header.resizeSection(1, 76)
        self.setLayout(column(self.table))

    def show_changes(self, changes: Sequence[Change]) -> None:
        self._icon.cache_clear()
        self.table.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.model.set_rows(sorted(changes, key=lambda change: change.effect != "worse"))

    def _columns(self) -> list[Column]:
        def words(title: str, value: Callable[[Change], Any], extras: dict[Role, Any]) -> Column:
            tip = {Role.ToolTipRole: lambda change: text.tooltip(value(change))}
            return Column(title, value, numeric=False, extras=tip | extras)

        effects = {
            "worse": self.tr("Worse"),
            "better": self.tr("Better"),
            "different": self.tr("Different"),
        }
        picture = {Role.DecorationRole: lambda change: self._icon(change.picture)}
        ink = {Role.ForegroundRole: lambda change: ink_of_loss(change.effect == "worse")}
        plain = partial(words, extras={})
        return [
            words(self.tr("Sample"), lambda change: change.sample, picture),
            words(self.tr("Effect"), lambda change: effects[change.effect], ink),
            plain(self.tr("Expected"), lambda change: change.expected),
            plain(self.tr("Float"), lambda change: change.reference or None),
            plain(self.tr("Quantized"), lambda change: change.quantized),
        ]
