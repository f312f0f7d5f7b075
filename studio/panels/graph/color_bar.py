"""The strip under the graph: what to colour by, and the legend."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFrame

from engine.analysis.report import Report
from studio.panels.graph.coloring import Coloring, Legend, colorings_of
from studio.widgets.basics import Line, Segments, label, row


class ColorBar(QFrame):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice, self.legend = QComboBox(), Legend()
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.choice.setToolTip(self.tr("A run adds error, time and memory to this list"))
        self.measure = Segments(
            (self.tr("Accumulated"), self.tr("With the error of all layers before it")),
            (self.tr("Alone"), self.tr("The layer's own error, from exact inputs")),
        )
        self._advice = Line(look="hint")
        self._wanted = Coloring.ERROR  # it outlasts the runs that lack it
        self._words = {
            Coloring.PLACEMENT: (self.tr("Placement"), self.tr("Right-click a layer to mark it")),
            Coloring.ERROR: (self.tr("Error"), self.tr("SQNR")),
            Coloring.TIME: (self.tr("Time"), self.tr("What each layer adds, as estimated")),
            Coloring.MEMORY: (self.tr("Memory"), self.tr("Inputs, output and weights together")),
        }
        layout = row(
            label(self.tr("Colour"), "hint"), self.choice, self.measure, margins=(12, 4, 12, 4)
        )
        layout.addWidget(self._advice, 1)
        layout.addWidget(self.legend)
        self.setLayout(layout)
        self.offer(None)
        self.choice.activated.connect(self._chosen)
        self.measure.chosen.connect(self.changed)

    @property
    def coloring(self) -> Coloring:
        return self._offered[self.choice.currentIndex()]

    def offer(self, report: Report | None) -> None:
        self._offered = colorings_of(report)
        self.choice.clear()
        for index, coloring in enumerate(self._offered):
            title, advice = self._words[coloring]
            self.choice.addItem(title)
            self.choice.setItemData(index, advice, Qt.ItemDataRole.ToolTipRole)
            if coloring is self._wanted:
                self.choice.setCurrentIndex(index)
        self._explain()

    def _chosen(self) -> None:
        self._wanted = self.coloring
        self._explain()
        self.changed.emit()

    def _explain(self) -> None:
        self.measure.setVisible(self.coloring is Coloring.ERROR)
        self._advice.setText(self._words[self.coloring][1])
