"""The graph as a picture file, with its legend."""

import math
from pathlib import Path

from PySide6.QtCore import QBuffer, QCoreApplication, QRectF, QSize
from PySide6.QtGui import QColor, QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgGenerator

from engine.errors import InputError
from engine.files import write_atomically
from studio import theme
from studio.panels.graph.coloring import LEGEND_HEIGHT, LEGEND_WIDTH, Key, paint_key
from studio.panels.graph.painting import READABLE_ZOOM, Artist
from studio.panels.graph.sheet import MARGIN, Sheet

LONGEST_SIDE, MOST_PIXELS, BEST_ZOOM = 32_000, 50_000_000, 2.0


def export(path: Path, sheet: Sheet, artist: Artist, key: Key | None) -> None:
    area, output = sheet.area.adjusted(0, -LEGEND_HEIGHT, 0, 0), QBuffer()

    def paint(painter: QPainter, zoom: float) -> None:
        painter.scale(zoom, zoom)
        painter.translate(-area.topLeft())
        painter.fillRect(area, QColor(theme.colors.canvas))
        artist.paint(painter, sheet, area, 1.0)
        if key:
            left = area.right() - MARGIN - LEGEND_WIDTH
            paint_key(painter, key, QRectF(left, area.top() + 8, LEGEND_WIDTH, LEGEND_HEIGHT))

    if path.suffix.lower() == ".svg":
        generator = QSvgGenerator()
        generator.setOutputDevice(output)
        generator.setTitle(path.stem)
        generator.setSize(area.size().toSize())
        generator.setViewBox(QRectF(0, 0, area.width(), area.height()))
        with QPainter(generator) as painter:
            paint(painter, 1.0)
    elif path.suffix.lower() == ".png":
        zoom = _png_zoom(area, path)
        size = QSize(math.floor(area.width() * zoom), math.floor(area.height() * zoom))
        image = QImage(size, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            paint(painter, zoom)
        QImageWriter(output, b"png").write(image)
    else:
        message = QCoreApplication.translate("exporting", "the name must end in .svg or .png")
        raise InputError(message, path)
    write_atomically(path, bytes(output.data().data()))


def _png_zoom(area: QRectF, path: Path) -> float:
    width, height = area.width(), area.height()
    zoom = min(BEST_ZOOM, LONGEST_SIDE / max(width, height), (MOST_PIXELS / width / height) ** 0.5)
    if zoom < READABLE_ZOOM:
        message = QCoreApplication.translate(
            "exporting", "this graph is too large to read as a PNG: fold its repeats, or use SVG"
        )
        raise InputError(message, path)
    return zoom
