"""Boxes, masks and output pictures of one sample, float beside quantized."""

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QImageReader, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QSlider, QWidget

from engine.analysis.palette import NO_CLASS, class_color
from engine.analysis.report import FAINTEST, Box, Said, SampleAnswer, SampleName
from studio import text, theme
from studio.widgets.basics import LEFT, column, frame, label, row

TITLE_HEIGHT, TAG_HEIGHT = 22, 16
LEGEND_ROWS = 8
LARGEST_SIDE = 1600  # pixels of a picture that are decoded


def _picture_of(sample: SampleName) -> QImage:
    if sample.picture is None:
        return QImage.fromData(sample.thumbnail or b"")
    reader = QImageReader(sample.picture)
    reader.setAutoTransform(True)
    if max(reader.size().width(), reader.size().height()) > LARGEST_SIDE:
        keep = Qt.AspectRatioMode.KeepAspectRatio
        reader.setScaledSize(reader.size().scaled(LARGEST_SIDE, LARGEST_SIDE, keep))
    return reader.read()


class Scene(QWidget):
    """One network's answer, on the picture."""

    def __init__(self, title: str, color: str) -> None:
        super().__init__()
        self._title, self._color = title, color
        self._said, self._size, self._threshold = Said(), QSizeF(1, 1), 0.0
        self._picture, self._mask = QImage(), QImage()
        self.setMinimumSize(140, 170)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    @property
    def boxes(self) -> list[Box]:
        found = (*self._said.boxes, *self._said.faint_boxes)
        return [box for box in found if box.score >= self._threshold]

    def show_said(self, said: Said, picture: QImage, size: tuple[int, int]) -> None:
        layer = QImage.fromData(said.picture) if said.picture else QImage()
        self._said, self._size, self._picture, self._mask = said, QSizeF(*size), picture, layer
        if said.picture and not said.areas:
            self._size, self._picture, self._mask = QSizeF(layer.size()), layer, QImage()
        self.update()

    def set_threshold(self, threshold: float) -> None:
        self._threshold = threshold
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        room = QSizeF(self.width(), self.height() - TITLE_HEIGHT)
        size = self._size.scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
        area = QRectF(QPointF((room.width() - size.width()) // 2, TITLE_HEIGHT), size)
        with QPainter(self) as painter:
            painter.setFont(theme.font(bold=True))
            painter.setPen(QColor(self._color))
            painter.drawText(QRectF(area.x(), 0, room.width(), TITLE_HEIGHT - 2), LEFT, self._title)
            painter.fillRect(area, QColor(theme.colors.raised))
            smooth = self._picture.width() > area.width() / 2  # else its pixels are worth seeing
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
            painter.drawImage(area, self._picture)
            painter.drawImage(area, self._mask)
            painter.setClipRect(area)
            painter.setFont(theme.font(11))
            for box in reversed(self.boxes):
                self._paint_box(painter, area, box)
            shown = [found for found in self._said.areas if found.index][:LEGEND_ROWS]
            for place, found in enumerate(shown):
                corner = area.topLeft() + QPointF(4, 4 + place * (TAG_HEIGHT + 2))
                words = f"{found.label} {text.percent(found.score)}"
                self._paint_tag(painter, area, corner, words, found.index % NO_CLASS)

    def _paint_box(self, painter: QPainter, area: QRectF, box: Box) -> None:
        left, top, right, bottom = (c * area.width() / self._size.width() for c in box.corners)
        outline = QRectF(left, top, right - left, bottom - top).translated(area.topLeft())
        painter.setPen(QPen(QColor(*class_color(box.index)), 2))
        painter.drawRect(outline)
        corner = outline.topLeft() - QPointF(1, TAG_HEIGHT)
        self._paint_tag(painter, area, corner, f"{box.label} {box.score:.2f}", box.index)

    @staticmethod
    def _paint_tag(painter: QPainter, area: QRectF, at: QPointF, words: str, index: int) -> None:
        width = painter.fontMetrics().horizontalAdvance(words) + 8
        left = max(area.left(), min(at.x(), area.right() - width))
        tag = QRectF(left, max(area.top(), at.y()), width, TAG_HEIGHT)
        painter.fillRect(tag, QColor(*class_color(index)))
        painter.setPen(Qt.GlobalColor.black)
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, words)


class Scenes(QWidget):
    threshold_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.reference = Scene(self.tr("Float"), theme.colors.reference)
        self.quantized = Scene(self.tr("Quantized"), theme.colors.quantized)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(self.tr("Score threshold"))
        self._value = label()
        self._controls = frame(
            row(label(self.tr("Score threshold"), "hint"), self.slider, self._value)
        )
        layout = column(row(self.reference, self.quantized, gap=12), self._controls)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.slider.valueChanged.connect(self._follow_slider)

    def start_at(self, threshold: float | None) -> None:
        """None hides the slider, for answers that have no scores."""
        self._controls.setVisible(threshold is not None)
        percent = round(100 * (threshold or 0))
        self.slider.setRange(min(percent, round(100 * FAINTEST)), 100)
        self.slider.setValue(percent)
        self._follow_slider()

    def show_answer(self, sample: SampleName, answer: SampleAnswer) -> None:
        picture = _picture_of(sample)
        self.quantized.show_said(answer.quantized, picture, answer.size)
        self.reference.show_said(answer.reference or Said(), picture, answer.size)
        self.reference.setVisible(answer.reference is not None)

    def _follow_slider(self) -> None:
        threshold = self.slider.value() / 100
        self._value.setText(f"{threshold:.2f}")
        for scene in (self.reference, self.quantized):
            scene.set_threshold(threshold)
        self.threshold_changed.emit()
