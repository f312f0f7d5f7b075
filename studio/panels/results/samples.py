"""The test samples, and what float and quantized make of the selected one."""

from collections.abc import Sequence
from functools import lru_cache

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import (
    QLabel,
    QListView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from engine.analysis.report import Answers, Guess, Prediction
from studio import text, theme
from studio.panels.results.answers import Scenes
from studio.state.document import Document
from studio.widgets.basics import LEFT, RIGHT, Line, column, frame, label, row
from studio.widgets.pictures import thumbnail
from studio.widgets.tables import Column, Index, Role, TableModel

THUMBNAIL, PICTURE = 60, 132
GUESS_HEIGHT, GUESSES = 22, 5
# Below these agreements with float, a sample's thumbnail is marked.
ALIKE = {"detection": 0.8, "segmentation": 0.95, "embedding": 0.95, "picture": 30.0}


class Guesses(QWidget):
    """The best classes, each with a bar for its score."""

    def __init__(self, title: str, color: str) -> None:
        super().__init__()
        self.guesses: Sequence[Guess] = ()
        self._title, self._color = title, color
        self._span = 0.0, 1.0
        self.setMinimumSize(120, (GUESSES + 1) * GUESS_HEIGHT)

    def show_guesses(self, guesses: Sequence[Guess], span: tuple[float, float]) -> None:
        self.guesses, self._span = guesses, span
        self.setToolTip(text.tooltip(*(f"{g.index}: {g.label} ({g.score:.6g})" for g in guesses)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            line = QRect(0, 0, self.width(), GUESS_HEIGHT - 2)
            painter.setFont(theme.font(bold=True))
            painter.setPen(QColor(self._color))
            painter.drawText(line, LEFT, self._title)
            for rank, guess in enumerate(self.guesses[:GUESSES]):
                line.translate(0, GUESS_HEIGHT)
                painter.setFont(theme.font(bold=rank == 0))
                self._paint_guess(painter, line, guess)

    def _paint_guess(self, painter: QPainter, line: QRect, guess: Guess) -> None:
        low, high = self._span
        share = (guess.score - low) / (high - low) if high > low else 0
        fill = theme.faded(self._color, 0.33)
        painter.setPen(Qt.PenStyle.NoPen)
        for color, part in ((QColor(theme.colors.raised), 1), (fill, share if share > 0 else 0)):
            painter.setBrush(color)
            painter.drawRoundedRect(QRectF(0, line.y(), line.width() * part, line.height()), 3, 3)
        inside = line.adjusted(6, 0, -6, 0)
        score, metrics = f"{guess.score:.3f}", painter.fontMetrics()
        room = inside.width() - metrics.horizontalAdvance(score) - 8
        painter.setPen(QColor(theme.colors.text))
        name = metrics.elidedText(guess.label, Qt.TextElideMode.ElideRight, room)
        painter.drawText(inside, LEFT, name)
        painter.drawText(inside, RIGHT, score)


def _differs(prediction: Prediction | None) -> bool:
    return prediction is not None and prediction.reference[0].index != prediction.quantized[0].index


def _bar_span(scores: list[float]) -> tuple[float, float]:
    """Probabilities fill 0 to 1. Other scores have no natural zero, so only their gaps count."""
    low, high = min(scores), max(scores)
    return (0, 1) if low >= 0 and high <= 1 else (low - (high - low) / 8, high)


class Samples(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._selection = document, document.selection
        self._thumbnail = lru_cache(512)(self._draw_thumbnail)
        self._name, self.verdict = Line(look="heading"), Line(look="muted")
        self._picture = QLabel()
        self._picture.setFixedSize(PICTURE, PICTURE)
        self.reference = Guesses(self.tr("Float"), theme.colors.reference)
        self.quantized = Guesses(self.tr("Quantized"), theme.colors.quantized)
        self._guesses = frame(row(self.reference, self.quantized, gap=12))
        extras = {Role.DecorationRole: lambda i: self._thumbnail(i), Role.ToolTipRole: self._tip}
        self._model = TableModel([Column("", lambda i: "", extras=extras)], self)
        self.grid = self._grid()
        body = row(self._picture, gap=14)
        body.addWidget(self._guesses, 1)
        body.setAlignment(self._picture, Qt.AlignmentFlag.AlignLeft)
        heading = column(self._name, self.verdict, gap=2)
        self.scenes = Scenes()
        self._card = frame(column(heading, body, self.scenes, margins=(14, 10, 14, 12)), "card")
        self._layout = layout = column(
            self._card, label(self.tr("Test samples: click one to see it above"), "hint")
        )
        layout.addWidget(self.grid, 1)
        self._content = frame(layout)
        self.setLayout(column(self._content))

        self.grid.selectionModel().currentChanged.connect(self._pick)
        self.scenes.threshold_changed.connect(self._count_boxes)
        document.result_changed.connect(self._refresh)
        self._selection.sample_changed.connect(self._show_sample)
        self._refresh()  # there may be a result already

    def _grid(self) -> QListView:
        grid = QListView()
        grid.setModel(self._model)
        grid.setFlow(QListView.Flow.LeftToRight)
        grid.setWrapping(True)
        grid.setResizeMode(QListView.ResizeMode.Adjust)
        grid.setUniformItemSizes(True)
        grid.setGridSize(QSize(THUMBNAIL + 12, THUMBNAIL + 12))
        grid.setItemDelegate(_ThumbnailDelegate(grid))
        grid.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        grid.setMinimumHeight(THUMBNAIL + 14)
        return grid

    def _prediction(self, index: int) -> Prediction | None:
        report = self._document.report
        predictions = report.classification.predictions if report and report.classification else ()
        return predictions[index] if index < len(predictions) else None

    @property
    def _answers(self) -> Answers | None:
        return self._document.report.decoded if self._document.report else None

    def _is_changed(self, index: int) -> bool:
        if answers := self._answers:
            agreement = answers.samples[index].agreement
            return agreement is not None and agreement < ALIKE[answers.task]
        return _differs(self._prediction(index))

    def _guesses_alone(self, index: int) -> Sequence[Guess]:
        """Those of a compiled network, which runs without its float model."""
        report = self._document.report
        return (report.simulation.samples[index].top or ()) if report and report.simulation else ()

    def _draw_thumbnail(self, index: int) -> QPixmap:
        assert self._document.report
        sample = self._document.report.samples[index]
        pixmap = thumbnail(sample.picture or sample.thumbnail, THUMBNAIL)
        if self._is_changed(index):
            with QPainter(pixmap) as painter:
                corner = QRect(THUMBNAIL - 18, 0, 18, 18)
                painter.fillRect(corner, QColor(theme.colors.warning))
                theme.icon("warning", theme.colors.canvas).paint(painter, corner)
        return pixmap

    def _tip(self, index: int) -> str:
        assert self._document.report
        return text.tooltip(self._document.report.samples[index].name, self._verdict(index))

    def _verdict(self, index: int) -> str:
        if self._answers:
            return self._agreement(self._answers, index)
        prediction = self._prediction(index)
        if prediction is None and (top := self._guesses_alone(index)):
            return self.tr("Quantized says {}").format(top[0].label)
        if prediction is None:
            return self.tr("The Tensor panel shows this sample.")
        best, expected = prediction.quantized[0].label, prediction.expected_label
        return text.dotted(
            self.tr("Quantized says {}, and float says {}").format(
                best, prediction.reference[0].label
            )
            if _differs(prediction)
            else self.tr("Both say {}").format(best),
            expected and self.tr("labelled {}").format(expected),
        )

    def _agreement(self, answers: Answers, index: int) -> str:
        if (figure := answers.samples[index].agreement) is None:
            return ""
        if answers.task == "embedding":
            words = self.tr("Cosine to float: {}. The most similar samples:")
            return words.format(text.cosine(figure))
        if answers.task == "picture":
            return self.tr("PSNR against float: {}").format(text.decibels(figure))
        if answers.task == "segmentation":
            return self.tr("Same pixels as float: {}").format(text.percent(figure))
        words = self.tr("Same boxes as float, at {:.2f}: {}")
        return words.format(answers.score_threshold, text.percent(figure))

    def _count_boxes(self) -> None:
        answers, index = self._answers, self._selection.sample
        if not answers or answers.task != "detection" or index >= len(answers.samples):
            return
        counts = self.tr("Boxes: {} quantized").format(len(self.scenes.quantized.boxes))
        if answers.agreement is not None:
            counts += ", " + self.tr("{} in float").format(len(self.scenes.reference.boxes))
        self.verdict.setText(text.dotted(counts, self._verdict(index)))

    def _refresh(self) -> None:
        report, answers = self._document.report, self._answers
        is_drawn = answers is not None and answers.task != "embedding"
        self._content.setVisible(bool(report and report.samples))
        self.scenes.setVisible(is_drawn)
        self._layout.setStretchFactor(self._card, 4 * is_drawn)
        has_scores = answers and answers.task == "detection"
        self.scenes.start_at(answers.score_threshold if answers and has_scores else None)
        self._thumbnail.cache_clear()
        self._model.set_rows(range(len(report.samples) if report else 0))
        self._show_sample()

    def _pick(self, current: Index) -> None:
        if current.isValid():
            self._selection.select_sample(current.row())

    def _show_sample(self) -> None:
        report, index = self._document.report, self._selection.sample
        if not report or index >= len(report.samples):
            return
        self.grid.setCurrentIndex(self._model.index(index, 0))
        sample, answers = report.samples[index], self._answers
        self._name.setText(sample.name)
        self.verdict.setText(self._verdict(index))
        picture = sample.picture or sample.thumbnail
        self._picture.setVisible(picture is not None and self.scenes.isHidden())
        if answers and not self.scenes.isHidden():
            self.scenes.show_answer(sample, answers.samples[index])
            self._count_boxes()
        else:
            self._picture.setPixmap(thumbnail(picture, PICTURE))
        self._show_guesses(*self._guesses_of(index))

    def _guesses_of(self, index: int) -> tuple[Sequence[Guess], Sequence[Guess]]:
        """Float's and quantized's: classes, or the samples whose embeddings are nearest."""
        if self._answers:
            found = self._answers.samples[index]
            return found.reference.similar if found.reference else (), found.quantized.similar
        if prediction := self._prediction(index):
            return prediction.reference, prediction.quantized
        return (), self._guesses_alone(index)

    def _show_guesses(self, reference: Sequence[Guess], quantized: Sequence[Guess]) -> None:
        self._guesses.setVisible(bool(quantized))
        self.reference.setVisible(bool(reference))
        if quantized:
            span = _bar_span([guess.score for guess in (*reference, *quantized)])
            self.reference.show_guesses(reference, span)
            self.quantized.show_guesses(quantized, span)


class _ThumbnailDelegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(THUMBNAIL + 10, THUMBNAIL + 10)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(QColor(theme.colors.accent_hover), 2))
            painter.drawRoundedRect(option.rect.adjusted(2, 2, -2, -2), 7, 7)
        painter.drawPixmap(option.rect.adjusted(5, 5, -5, -5), index.data(Role.DecorationRole))
        painter.restore()
