"""Where each buffer of one memory lies, and for how long."""

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QColor, QPainter

from engine.profile import figures
from engine.profile.result import Estimate, LayerCost, MemoryUse, Rectangle
from studio import text, theme
from studio.panels.performance.chart import TimeChart, TimeWindow
from studio.state.selection import Selection
from studio.widgets.basics import RIGHT

TICK_PIXELS = 24


def mapped_memories(estimate: Estimate) -> list[MemoryUse]:
    """First the one that holds the most between layers, and last the one for tiles."""
    used = {buffer.memory for buffer in estimate.memory_map.rectangles}
    uses = [use for use in estimate.profile.memories if use.memory in used]
    return sorted(uses, key=lambda use: (use.memory == "local", -use.used_bytes))


class MemoryChart(TimeChart):
    def __init__(self, window: TimeWindow, selection: Selection) -> None:
        super().__init__(window, selection)
        self.setAccessibleName(self.tr("Memory map"))
        self._buffers: list[Rectangle] = []
        self._layers: tuple[LayerCost, ...] = ()
        self._top = 1  # the end of the highest buffer

    def show_memory(self, estimate: Estimate, memory: str) -> None:
        self._layers = estimate.profile.layers
        self._buffers = [b for b in estimate.memory_map.rectangles if b.memory == memory]
        self._top = top = max([1, *(b.offset + b.size for b in self._buffers)])
        self.set_boxes(
            (b.start_ms, b.end_ms, 1 - (b.offset + b.size) / top, 1 - b.offset / top, b.layer)
            for b in self._buffers
        )

    def caption(self, box: int) -> str:
        return self._layers[self._buffers[box].layer].name

    def describe(self, box: int) -> str:
        buffer = self._buffers[box]
        life = figures.duration(buffer.end_ms - buffer.start_ms)
        place = self.tr("{} at {:#x}, for {}").format(
            figures.size(buffer.size), buffer.offset, life
        )
        return text.tooltip(buffer.name, self.tr("Written by {}").format(self.caption(box)), place)

    def paint_side(self, painter: QPainter, plot: QRect) -> None:
        step = 1 << int(self._top * TICK_PIXELS / max(1, plot.height())).bit_length()
        for address in range(0, self._top + 1, step):
            y = round(plot.top() + plot.height() * (1 - address / self._top))
            painter.setPen(QColor(theme.colors.raised))
            painter.drawLine(plot.left() - 4, y, plot.right(), y)
            painter.setPen(QColor(theme.colors.muted))
            painter.drawText(QRectF(0, y - 8, plot.left() - 8, 16), RIGHT, figures.size(address))
