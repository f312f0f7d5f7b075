"""The histogram with the clipping range, above the facts of the coding."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.analysis.inspection import Inspection
from engine.net.coding import FixedPoint, Linear, Logarithmic, PerChannel
from studio import text, theme
from studio.panels.tensors.plots import MARGINS, Plot, ends, key, place_limits, span_with_limits
from studio.widgets.basics import Line, column, frame, row

COUNT_NAMES = [f"{10**power}{unit}" for unit in ("", "k", "M") for power in range(3)]
FACTS_ACROSS = 3


class Histogram(QWidget):
    def __init__(self) -> None:
        super().__init__()
        colors = theme.colors
        self.plot = Plot()
        fill = theme.faded(colors.reference, 0.45)
        self.reference = self.plot.plot(pen=None, fillLevel=0, brush=fill)
        self.quantized = self.plot.plot(pen=pg.mkPen(colors.quantized, width=1.5))
        self.limits = self.plot.limit_lines()
        ticks = [(math.log10(1 + 10**power), name) for power, name in enumerate(COUNT_NAMES)]
        self.plot.getAxis("left").setTicks([ticks])
        self.facts = CodingFacts()
        self._limits_key = key(self.tr("Clipping range"), colors.text, "┆")
        keys = row(
            None,
            key(self.tr("Float"), colors.reference),
            key(self.tr("Quantized"), colors.quantized),
            self._limits_key,
        )
        layout = column(keys, self.plot, self.facts, gap=4, margins=MARGINS)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)

    def show_inspection(self, inspection: Inspection) -> None:
        axis, edges, tallest = inspection.axis, inspection.bin_edges, 1.0
        for curve, counts in (
            (self.reference, inspection.reference_counts),
            (self.quantized, inspection.quantized_counts),
        ):
            if counts is None:
                curve.setData([], [], stepMode=None)
            else:
                curve.setData(edges, np.log10(1 + counts), stepMode="center")
                tallest = max(tallest, math.log10(1 + counts.max()))
        place_limits(self.limits, axis.limits)
        self._limits_key.setVisible(inspection.saturation is not None)
        titles = {
            "value": self.tr("Value"),
            "steps": self.tr("Value ÷ its channel's scale"),
            "logarithm": self.tr("Value, spaced as the logarithmic codes are"),
        }
        self.plot.name_axis(titles[axis.unit])
        ticks = [(place, f"{value:.2g}") for place, value in axis.ticks]
        self.plot.getAxis("bottom").setTicks([ticks] if ticks else None)
        self.plot.frame_on(span_with_limits(edges[0], edges[-1], axis.limits), (0, tallest))
        self.facts.show_inspection(inspection)


class CodingFacts(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._cells = [(Line(look="hint"), Line()) for _ in range(3 * FACTS_ACROSS)]
        grid = QGridLayout()
        grid.setContentsMargins(10, 6, 6, 7)
        for place, cell in enumerate(self._cells):
            grid.addLayout(column(*cell, gap=1), *divmod(place, FACTS_ACROSS))
            grid.setColumnStretch(place % FACTS_ACROSS, 1)
        self.setLayout(column(frame(grid, "card")))

    @property
    def shown(self) -> dict[str, str]:
        return {title.text(): value.text() for title, value in self._cells if title.text()}

    def show_inspection(self, inspection: Inspection) -> None:
        facts = self._of_coding(inspection) + self._of_saturation(inspection)
        for place, (title, value) in enumerate(self._cells):
            name, figure, tip = facts[place] if place < len(facts) else ("", "", "")
            for line, words in ((title, name), (value, figure)):
                line.setText(words)
                line.setToolTip(text.tooltip(figure, tip))
                line.setVisible(bool(words))

    def _of_coding(self, inspection: Inspection) -> list[tuple[str, str, str]]:
        coding = inspection.coding
        rule = self.tr("value = scale × (code − zero point)")
        if isinstance(coding, Logarithmic):
            rule = self.tr("value = ±2^((k + offset) ÷ steps). A code is k and a sign bit.")
            facts = [
                (self.tr("Steps per octave"), str(coding.steps), rule),
                (self.tr("Offset"), str(coding.offset), rule),
            ]
        elif isinstance(coding, Linear | FixedPoint | PerChannel):
            scales = coding.scales if isinstance(coding, PerChannel) else np.array(coding.scale)
            span = f"{scales.min():.2g} … {scales.max():.2g}"
            zero = coding.zero_point if isinstance(coding, Linear) else 0
            facts = [
                (self.tr("Scale"), span if np.ptp(scales) else f"{scales.max():.6g}", rule),
                (self.tr("Zero point"), str(zero), rule),
            ]
        else:
            return [(self.tr("Not quantized"), str(coding), self.tr("No code limits its range."))]
        if inspection.saturation:
            tip = self.tr("What the codes can hold. With a scale for each channel, the widest.")
            facts.append((self.tr("Range"), " … ".join(ends(*inspection.limits)), tip))
        return facts

    def _of_saturation(self, inspection: Inspection) -> list[tuple[str, str, str]]:
        saturation, size = inspection.saturation, inspection.codes.size
        if saturation is None:
            return []
        clipped = self.tr("Float values past this end of the range. Calibrate on more samples.")
        full = self.tr("Codes at an end of the range, unless that end stands for zero.")
        lost = self.tr("Values that are not zero in float, and are once quantized.")
        used = self.tr("Few codes in use mean a range too wide: try a calibrator that clips.")
        codes = f"{saturation.codes_used:,}"
        if saturation.codes_available <= 2**16:
            codes = self.tr("{} of {:,}").format(codes, saturation.codes_available)
        return [
            (self.tr("Clipped below"), count_of(saturation.below, size), clipped),
            (self.tr("Clipped above"), count_of(saturation.above, size), clipped),
            (self.tr("Saturated"), count_of(saturation.at_limit, size), full),
            (self.tr("Became zero"), count_of(saturation.zeroed, size), lost),
            (self.tr("Codes used"), codes, used),
        ]


def share_of(count: int, size: int) -> str:
    return "<0.1%" if 0 < count < size / 1000 else text.percent(count / size)


def count_of(count: int | None, size: int) -> str:
    if count is None:
        return "–"
    return f"{count:,} ({share_of(count, size)})" if count else "0"
