"""Asking for the range of one layer's output."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from engine.config.quantization import parse_range
from studio.state.marks import Range
from studio.widgets.basics import column, label

Button = QDialogButtonBox.StandardButton


class RangeDialog(QDialog):
    def __init__(self, layer: str, current: Range | None, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("Range of {}").format(layer))
        self.low, self.high = (
            QLineEdit(f"{current[end]:.9g}" if current else "") for end in (0, 1)
        )
        self.buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        form = QFormLayout()
        form.addRow(self.tr("Lowest"), self.low)
        form.addRow(self.tr("Highest"), self.high)
        advice = self.tr(
            "Two numbers, which take the place of calibration for this output. Values beyond "
            "them are clipped. The range is widened to hold zero."
        )
        parts = label(advice, "muted", wrap=True), form, self.buttons
        self.setLayout(column(*parts, gap=12, margins=(16, 14, 16, 14)))
        self.setMinimumWidth(340)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        for editor in (self.low, self.high):
            editor.textChanged.connect(self._check)
        self._check()

    @property
    def range(self) -> Range | None:
        try:
            return parse_range(f"layer={self.low.text()}:{self.high.text()}")[1:]
        except ValueError:
            return None

    def _check(self) -> None:
        self.buttons.button(Button.Ok).setEnabled(self.range is not None)
