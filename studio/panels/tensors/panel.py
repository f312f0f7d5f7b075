"""The selected layer's output on the selected sample, in float and quantized."""

from collections.abc import Callable

import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QSizePolicy,
    QSpinBox,
    QStackedWidget,
    QTabWidget,
    QWidget,
)

from engine.analysis.inspection import Inspection
from engine.analysis.report import LayerReport
from studio import text
from studio.document import Advice, Document
from studio.panels.tensors.planes import Plane, Planes
from studio.panels.tensors.plots import Curves, HeatMaps, Histogram
from studio.tables import Column, TableModel
from studio.widgets import CENTER, Line, Notice, Pages, column, frame, label, row, table

CAPTIONS_HEIGHT = 40


class TensorPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._selection = document, document.selection
        self._planes: Planes | None = None
        self._plane: Plane | None = None
        self.name, self._facts = Line(look="heading"), Line(look="hint")
        self._figures = Line(), Line(), Line()
        self.reason = Notice("warning")
        self.sample, self.channel = QComboBox(), QSpinBox()
        self.heat_maps, self.curves, self.histogram = HeatMaps(), Curves(), Histogram()
        self.values = TableModel(self._columns(), self)
        self._pictures = QStackedWidget()
        self._readout = Line(look="hint")
        self.details = QTabWidget()
        self.pages = Pages("tensor", self._content(), look="")
        self.setLayout(column(self.pages))

        self.sample.activated.connect(self._selection.select_sample)
        self.channel.valueChanged.connect(self._show_channel)
        self.heat_maps.hovered.connect(self._read_out)
        self.curves.hovered.connect(self._read_out)
        self._selection.sample_changed.connect(self._follow_sample)
        document.result_changed.connect(self._list_samples)
        document.inspection_changed.connect(self._refresh)
        self._refresh()

    def _content(self) -> QWidget:
        self.sample.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._readout.setAlignment(CENTER)
        self._pictures.addWidget(self.heat_maps)
        self._pictures.addWidget(self.curves)
        values = table()
        values.setModel(self.values)
        values.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.details.addTab(self.histogram, self.tr("Histogram"))
        self.details.addTab(values, self.tr("Values"))
        self._channels = frame(row(label(self.tr("Channel"), "muted"), self.channel))
        choices = row(label(self.tr("Sample"), "muted"), self.sample, self._channels)
        choices.setStretchFactor(self.sample, 1)
        heading = column(self.name, self._facts, gap=3)
        top = column(
            heading,
            self.reason,
            choices,
            self._figure_card(),
            self._pictures,
            self._readout,
            gap=9,
            margins=(12, 10, 12, 0),
        )
        layout = column(top, self.details, gap=2)
        layout.setStretchFactor(self.details, 1)
        self.details.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        return frame(layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        square_maps = self.width() // 3 + CAPTIONS_HEIGHT
        self._pictures.setFixedHeight(min(square_maps, self.height() * 2 // 5))

    def _figure_card(self) -> QWidget:
        titles = self.tr("This sample's SQNR"), self.tr("Cosine"), self.tr("Largest error")
        layout = row(margins=(10, 5, 6, 6))
        for title, figure in zip(titles, self._figures, strict=True):
            layout.addLayout(column(Line(title, "hint"), figure, gap=1), 1)
        return frame(layout, "card")

    def _columns(self) -> list[Column]:
        def element_of(name: str) -> Callable[[int], object]:
            def value(element: int) -> object:
                array: np.ndarray | None = getattr(self._plane, name)
                return None if array is None else array.item(element)

            return value

        def code(value: float) -> str:
            return text.number(value) if isinstance(value, float) else str(value)

        return [
            Column(self.tr("Index"), lambda i: self._plane and self._plane.position(i), str, False),
            Column(self.tr("Float"), element_of("reference"), text.number),
            Column(self.tr("Quantized"), element_of("quantized"), text.number),
            Column(self.tr("Code"), element_of("codes"), code),
            Column(self.tr("Difference"), element_of("difference"), text.number),
        ]

    def _list_samples(self) -> None:
        report = self._document.report
        self.sample.clear()
        self.sample.addItems([sample.name for sample in report.samples] if report else [])
        self._follow_sample()

    def _follow_sample(self) -> None:
        self.sample.setCurrentIndex(self._selection.sample)

    def _refresh(self) -> None:
        inspection, index = self._document.inspection, self._selection.layer
        if isinstance(inspection, Inspection) and index is not None:
            self._show(inspection, self._document.layers[index])
        elif isinstance(inspection, Advice):
            self.pages.show_advice(*inspection)
        elif self._document.report:
            advice = self.tr("Click one in the graph or in the table of layers.")
            self.pages.show_advice(self.tr("Pick a layer"), advice)
        else:
            advice = self.tr("Press F5, then pick a layer to see float beside quantized.")
            self.pages.show_advice(self.tr("No tensors yet"), advice)

    def _show(self, inspection: Inspection, layer: LayerReport) -> None:
        self._planes = planes = Planes(inspection)
        self.name.setText(layer.name)
        self._facts.setText(text.dotted(text.shape(planes.shape), inspection.coding))
        self.reason.tell(self.tr("On the CPU: {}").format(layer.reason) if layer.reason else "")
        figures = "–", "–", "–"
        if error := inspection.error:
            largest = text.number(error.largest_error)
            figures = text.decibels(error.sqnr_db), text.cosine(error.cosine), largest
        for line, figure in zip(self._figures, figures, strict=True):
            line.setText(figure)
        self._channels.setVisible(planes.count > 1)
        self.channel.setMaximum(planes.count - 1)
        self.channel.setSuffix(f" / {planes.count - 1}")
        self.histogram.show_inspection(inspection)
        self._show_channel()
        self.pages.show_content()

    def _show_channel(self) -> None:
        assert self._planes
        self._plane = plane = self._planes.channel(self.channel.value())
        picture = self.curves if self._planes.is_vector else self.heat_maps
        picture.show_plane(plane)
        self._pictures.setCurrentWidget(picture)
        self.values.set_rows(range(plane.codes.size))
        self._readout.setText(self.tr("Point at a value to read it. Scroll to zoom."))

    def _read_out(self, element: int) -> None:
        cells = [self.values.index(element, place).data() for place in range(4)]
        self._readout.setText(self.tr("[{}]  float {}  quantized {}  code {}").format(*cells))
