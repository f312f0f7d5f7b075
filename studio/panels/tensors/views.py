"""One inspection: its headline figures, and one view of it at a time."""

from functools import partial

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import (
    QHeaderView,
    QSizePolicy,
    QSpinBox,
    QStackedWidget,
    QWidget,
)

from engine.analysis.inspection import Inspection
from engine.net.coding import PerChannel
from studio import text, theme
from studio.panels.tensors.curves import Curves
from studio.panels.tensors.grid import ChannelGrid
from studio.panels.tensors.histogram import Histogram, share_of
from studio.panels.tensors.maps import HeatMaps
from studio.panels.tensors.plots import ends
from studio.panels.tensors.ranges import Ranges
from studio.panels.tensors.scatter import Scatter
from studio.panels.tensors.values import Values
from studio.widgets.basics import Line, column, frame, label, row, tool_button
from studio.widgets.lazy_view import LazyTabs, LazyView, built_of
from studio.widgets.tables import Table

NARROW_TABS = "QTabBar::tab { padding: 8px 7px 6px; margin-left: 4px; }"


class Views(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.inspection: Inspection | None = None
        self.figures = Line(), Line(), Line(), Line()
        self.values = Values(self)
        self.table = Table(self.values)
        self.heat_maps = LazyView("maps", partial(HeatMaps, self.values))
        self.curves = LazyView("curves", partial(Curves, self.values))
        self.grid, self.histogram = LazyView("grid", ChannelGrid), LazyView("histogram", Histogram)
        self.scatter, self.ranges = LazyView("scatter", Scatter), LazyView("ranges", Ranges)
        self._wholes = self.grid, self.ranges, self.histogram, self.scatter
        self._pictures, self.tabs = QStackedWidget(), LazyTabs()
        self.channel, self._channel_facts = QSpinBox(), Line(look="hint")
        tip = self.tr("Go to the largest error in the tensor")
        self.worst_button = tool_button("target", tip, self._find_worst)
        parts = label(self.tr("Channel"), "muted"), self.channel, self._channel_facts
        chooser = row(*parts, self.worst_button, margins=(12, 4, 8, 8))
        chooser.setStretchFactor(self._channel_facts, 1)
        self._chooser = frame(chooser)
        self._add_tabs()
        self._card = self._figure_card()
        self._alone = Line(self.tr("There is no float original to compare this with."), "muted")
        top = column(self._card, self._alone, margins=(12, 0, 12, 2))
        layout = column(top, self.tabs, self._chooser, gap=0)
        layout.setStretchFactor(self.tabs, 1)
        self.setLayout(layout)

        self.channel.valueChanged.connect(self._show_channel)
        self.tabs.currentChanged.connect(self._offer_channels)
        self.grid.built.connect(lambda grid: grid.opened.connect(self._open_channel))
        self.ranges.built.connect(lambda ranges: ranges.chosen.connect(self.channel.setValue))
        self.scatter.built.connect(lambda scatter: scatter.chosen.connect(self._find))
        for view in self._wholes:
            view.built.connect(self._catch_up)
        self.table.activated.connect(self._find_row)

    def _add_tabs(self) -> None:
        self._pictures.addWidget(self.heat_maps)
        self._pictures.addWidget(self.curves)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        dimmed = f"QTabBar::tab:disabled {{ color: {theme.colors.faint}; }}"
        self.tabs.tabBar().setStyleSheet(NARROW_TABS + dimmed)
        self.tabs.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for view, title, tip in (
            (self._pictures, self.tr("Maps"), self.tr("Where in a channel the error lies")),
            (self.table, self.tr("Values"), self.tr("Every element with its stored code")),
            (self.grid, self.tr("Channels"), self.tr("Which channels carry the error")),
            (self.ranges, self.tr("Ranges"), self.tr("Whether one scale suits all channels")),
            (self.histogram, self.tr("Histogram"), self.tr("Scale, zero point and clipping")),
            (self.scatter, self.tr("Scatter"), self.tr("Quantized against float values")),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(view, title), tip)

    def _figure_card(self) -> QWidget:
        titles = (
            (self.tr("SQNR"), self.tr("Signal over error. Each 6 dB is worth one bit.")),
            (self.tr("Cosine"), self.tr("1 is the same direction. It cannot see a wrong gain.")),
            (self.tr("Largest error"), self.tr("Of any element, in real units.")),
            (self.tr("Clipped"), self.tr("Float values outside what the codes can hold.")),
        )
        layout = row(margins=(10, 5, 6, 6), gap=4)
        for (title, tip), figure in zip(titles, self.figures, strict=True):
            heading = Line(title, "hint")
            heading.setToolTip(tip)
            layout.addLayout(column(heading, figure, gap=1), 1)
        return frame(layout, "card")

    def show_inspection(self, inspection: Inspection) -> None:
        is_new = self.inspection is None or self.inspection.tensor != inspection.tensor
        self.inspection, planes = inspection, inspection.planes
        self._show_figures(inspection)
        for view in built_of(*self._wholes):
            view.show_inspection(inspection)
        for part, offered in (
            (self.grid, not planes.is_vector),
            (self.ranges, not planes.is_vector),
            (self.scatter, inspection.reference is not None),
        ):
            if not offered and self.tabs.currentWidget() is part:
                self.tabs.setCurrentIndex(0)
            self.tabs.setTabEnabled(self.tabs.indexOf(part), offered)
        self._pictures.setCurrentWidget(self.curves if planes.is_vector else self.heat_maps)
        for unused in built_of(self.heat_maps if planes.is_vector else self.curves):
            unused.clear()
        self.worst_button.setEnabled(inspection.channel_errors is not None)
        self.channel.blockSignals(True)
        self.channel.setMaximum(planes.count - 1)
        self.channel.setSuffix(f" / {planes.count - 1}")
        low, high = inspection.value_range(self.channel.value())
        if is_new and low == high and inspection.channel_errors:  # a dead channel shows nothing
            self.channel.setValue(int(inspection.channel_errors.share.argmax()))
        self.channel.blockSignals(False)
        self._show_channel()
        self._offer_channels()

    def _catch_up(self, view: ChannelGrid | Ranges | Histogram | Scatter) -> None:
        if self.inspection:
            view.show_inspection(self.inspection)
            self._mark_channel()

    def _mark_channel(self) -> None:
        for view in built_of(self.grid, self.ranges):
            view.mark(self.channel.value())

    def clear(self) -> None:
        """Let the arrays go."""
        self.inspection = None
        for part in (self.values, *built_of(self.heat_maps, self.curves, self.grid, self.scatter)):
            part.clear()

    def _show_figures(self, inspection: Inspection) -> None:
        self._card.setVisible(inspection.reference is not None)
        self._alone.setVisible(inspection.reference is None)
        figures = ["–"] * len(self.figures)
        if error := inspection.error:
            largest = text.number(error.largest_error)
            figures[:3] = text.decibels(error.sqnr_db), text.cosine(error.cosine), largest
        if (fit := inspection.saturation) and fit.below is not None and fit.above is not None:
            figures[3] = share_of(fit.below + fit.above, inspection.codes.size)
        for line, figure in zip(self.figures, figures, strict=True):
            line.setText(figure)

    def _offer_channels(self) -> None:
        whole = self.tabs.currentWidget() in (self.histogram, self.scatter)
        several = self.inspection is not None and self.inspection.planes.count > 1
        self._chooser.setVisible(several and not whole)

    def _show_channel(self) -> None:
        if (inspection := self.inspection) is None:
            return
        channel, errors = self.channel.value(), inspection.channel_errors
        self.values.show_channel(inspection, channel)
        self._picture.show_channel(inspection, channel)
        self._mark_channel()
        facts = [text.decibels(errors.sqnr_db[channel])] if errors else []
        if isinstance(inspection.coding, PerChannel):
            facts.append(self.tr("scale {}").format(text.number(inspection.coding.scales[channel])))
        else:
            facts.append(" … ".join(ends(*inspection.value_range(channel))))
        self._channel_facts.setText(text.dotted(*facts))

    @property
    def _picture(self) -> Curves | HeatMaps:
        is_vector = self._pictures.currentWidget() is self.curves
        return self.curves.panel if is_vector else self.heat_maps.panel

    def _open_channel(self, channel: int) -> None:
        self.channel.setValue(channel)
        self.tabs.setCurrentWidget(self._pictures)

    def _find(self, flat: int) -> None:
        assert self.inspection
        channel, element = divmod(flat, self.inspection.planes.size)
        self._open_channel(channel)
        self._picture.point_at(element)
        self.table.selectRow(element)

    def _find_row(self, index: QModelIndex) -> None:
        self._find(self.values.rows[index.row()])

    def _find_worst(self) -> None:
        assert self.inspection and self.inspection.channel_errors
        errors = self.inspection.channel_errors
        channel = int(errors.largest.argmax())
        self._find(channel * self.inspection.planes.size + int(errors.worst_element[channel]))
