"""The layer and the sample that all views show."""

from PySide6.QtCore import QObject, Signal


class Selection(QObject):
    layer_changed = Signal()
    sample_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.layer: int | None = None  # an index into the report's layers
        self.sample = 0

    def select_layer(self, index: int | None) -> None:
        if index != self.layer:
            self.layer = index
            self.layer_changed.emit()

    def select_sample(self, index: int) -> None:
        if index != self.sample:
            self.sample = index
            self.sample_changed.emit()

    def clear(self) -> None:
        self.select_layer(None)
        self.select_sample(0)
