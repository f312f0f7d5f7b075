"""One channel's elements as a virtual table, and the card that reads one of them out."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QBoxLayout, QFrame

from engine.analysis.inspection import Inspection, Side
from studio import text
from studio.widgets.basics import LEFT, RIGHT, Line, column, label, styled
from studio.widgets.tables import Column, TableModel

Direction = QBoxLayout.Direction


def _code(value: float) -> str:
    return text.number(value) if isinstance(value, float) else str(value)


class Values(TableModel):
    """A row is a flat index into the tensor."""

    def __init__(self, parent: QObject) -> None:
        super().__init__((), parent)
        self._inspection: Inspection | None = None
        self.columns = [
            Column(self.tr("Index"), self._position, str, False),
            self._column(self.tr("Float"), "reference", self.tr("What the float model has.")),
            self._column(self.tr("Quantized"), "quantized", self.tr("What the code stands for.")),
            self._column(self.tr("Code"), "codes", self.tr("What the chip stores.")),
            self._column(self.tr("Difference"), "difference", self.tr("Quantized less float.")),
        ]

    def show_channel(self, inspection: Inspection, channel: int) -> None:
        size = inspection.planes.size
        self._inspection = inspection
        self.set_rows(range(channel * size, (channel + 1) * size))

    def clear(self) -> None:
        self.set_rows(())
        self._inspection = None

    def _column(self, title: str, side: Side, tip: str) -> Column:
        shown = _code if side == "codes" else text.number
        return Column(title, partial(self._value, side), shown, help=tip)

    def _position(self, flat: int) -> str:
        assert self._inspection
        return ", ".join(map(str, self._inspection.planes.index_of(0, flat))) or "0"

    def _value(self, side: Side, flat: int) -> object:
        assert self._inspection
        value = self._inspection.elements(side, flat)
        return None if value is None else value.item()


class Readout(QFrame):
    """One row of the table: the element under the cursor."""

    def __init__(self, values: Values, long_index: bool) -> None:
        super().__init__()
        styled(self, "card")
        self._values, self._widths = values, (7 if long_index else 4, 5, 5, 4, 6)
        self.cells = [Line() for _ in values.columns]
        self._pairs = [
            column(label(source.title, "hint"), cell, gap=1)
            for source, cell in zip(values.columns, self.cells, strict=True)
        ]
        self._layout = column(*self._pairs, gap=3, margins=(10, 5, 10, 6))
        self.setLayout(self._layout)
        self.stand(False)

    def stand(self, upright: bool) -> None:
        """As a list, or else as a strip."""
        self._layout.setDirection(Direction.TopToBottom if upright else Direction.LeftToRight)
        for place, (pair, cell) in enumerate(zip(self._pairs, self.cells, strict=True)):
            self._layout.setStretch(place, 1 if upright else self._widths[place])
            pair.setDirection(Direction.LeftToRight if upright else Direction.TopToBottom)
            pair.setStretch(1, 1)
            cell.setAlignment(RIGHT if upright else LEFT)

    def read(self, element: int) -> None:
        for place, cell in enumerate(self.cells):
            cell.setText(self._values.index(element, place).data() or "–")
