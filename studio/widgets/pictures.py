"""Thumbnails of users' pictures."""

from PySide6.QtCore import QBuffer, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QImage, QImageReader, QPainter, QPixmap

from studio import theme

DENSITY = 2  # sharp on HiDPI screens
COVER = Qt.AspectRatioMode.KeepAspectRatioByExpanding


def _read(source: str | bytes, pixels: int) -> QImage:
    content = QBuffer()
    if isinstance(source, bytes):
        content.setData(source)
    reader = QImageReader(source) if isinstance(source, str) else QImageReader(content)
    reader.setAutoTransform(True)
    if min(reader.size().width(), reader.size().height()) > pixels:
        reader.setScaledSize(reader.size().scaled(pixels, pixels, COVER))
    return reader.read()


def thumbnail(source: str | bytes | None, side: int) -> QPixmap:
    """The middle square of a picture, or a tensor symbol where there is none that Qt reads."""
    pixels = side * DENSITY
    image = _read(source, pixels) if source else QImage()
    result = QPixmap(pixels, pixels)
    result.fill(Qt.GlobalColor.transparent)
    with QPainter(result) as painter:
        if image.isNull():
            inner = result.rect().adjusted(pixels // 4, pixels // 4, -pixels // 4, -pixels // 4)
            theme.icon("tensor", theme.colors.faint, (inner.width(),)).paint(painter, inner)
        else:
            image = image.scaled(QSize(pixels, pixels), COVER)
            left, top = (image.width() - pixels) // 2, (image.height() - pixels) // 2
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QBrush(image.copy(left, top, pixels, pixels)))
            painter.drawRoundedRect(QRectF(result.rect()), 5 * DENSITY, 5 * DENSITY)
    result.setDevicePixelRatio(DENSITY)
    return result
