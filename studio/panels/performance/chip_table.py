"""One row for each chip."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from engine.analysis.chips import TargetRow
from engine.profile import figures
from studio import text, theme
from studio.panels.performance.bars import BarDelegate, Extent, lay_out_columns
from studio.widgets.basics import column
from studio.widgets.tables import Column, Index, Role, Table, TableModel

LATENCY_COLUMN = 3


class ChipTable(QWidget):
    chosen = Signal(str)  # a target's name

    def __init__(self) -> None:
        super().__init__()
        self._target = ""
        self._scale = 0.0, 1.0  # logarithms of the least and the greatest latency
        self.model = TableModel(self._columns(), self)
        self.table = Table(self.model, sorted_by=LATENCY_COLUMN)
        self.table.verticalHeader().setDefaultSectionSize(32)
        self.table.setItemDelegateForColumn(LATENCY_COLUMN, BarDelegate(self.model, self._bar, 110))
        lay_out_columns(self.table, (164, 72, 62, None, 74, 74, 66))
        self.setLayout(column(self.table))
        self.table.clicked.connect(self._choose)
        self.table.activated.connect(self._choose)
        self.model.modelReset.connect(self._select_target)

    def show_rows(self, rows: Sequence[TargetRow]) -> None:
        ends = [math.log(end) for chip in rows for end in chip.latency_range_ms or () if end]
        self._scale = min(ends, default=0.0), max(ends, default=0.0)
        self.table.show_rows(rows)

    def mark(self, target: str) -> None:
        self._target = target
        self._select_target()

    def _select_target(self) -> None:
        self.table.select_first(lambda chip: chip.target == self._target)

    def _choose(self, index: Index) -> None:
        self.chosen.emit(self.model.rows[index.row()].target)

    def _bar(self, chip: TargetRow) -> Extent | None:
        """On a logarithmic scale, since chips differ a hundredfold."""
        least, greatest = self._scale
        if not chip.latency_range_ms or not chip.latency_ms or least == greatest:
            return None
        low, high = ((math.log(end) - least) / (greatest - least) for end in chip.latency_range_ms)
        return low, high

    def _fit(self, chip: TargetRow) -> str:
        if chip.failure:
            return self.tr("Failed")
        return self.tr("Yes") if chip.vendor_accepts else self.tr("No ({})").format(chip.errors)

    def explain(self, chip: TargetRow) -> str:
        if chip.failure:
            return chip.failure
        if chip.vendor_accepts:
            return self.tr("The vendor's toolchain takes the model as it is.")
        return self.tr(
            "It simulates here, but the vendor's toolchain would refuse the model as it is. "
            "Errors: {}. They are under Problems while this is the job's chip."
        ).format(chip.errors)

    def _columns(self) -> list[Column]:
        def ink(chip: TargetRow) -> QColor | None:
            if chip.failure:
                return QColor(theme.colors.error)
            return None if chip.vendor_accepts else QColor(theme.colors.warning)

        def latency(chip: TargetRow) -> tuple[float | None, tuple[float, float]] | None:
            return chip.latency_range_ms and (chip.latency_ms, chip.latency_range_ms)

        tips = {Role.ToolTipRole: lambda chip: text.tooltip(chip.target, self.explain(chip))}
        return [
            Column(
                self.tr("Chip"),
                lambda chip: text.translated(chip.title),
                numeric=False,
                extras=tips,
            ),
            Column(
                self.tr("Fits"),
                self._fit,
                numeric=False,
                help=self.tr("Whether the vendor's toolchain takes it, or else how many errors"),
                extras={**tips, Role.ForegroundRole: ink},
            ),
            Column(
                self.tr("On NPU"),
                lambda chip: chip.npu_mac_share,
                figures.share,
                help=self.tr("The share of the MACs that runs on the NPU"),
            ),
            Column(
                self.tr("Latency (logarithmic bars)"),
                latency,
                lambda guess_and_range: f"{figures.interval(*guess_and_range[1])} ms",
                help=self.tr("Where two ranges overlap, either chip may be the faster"),
            ),
            Column(
                self.tr("Arena"),
                lambda chip: chip.arena_bytes,
                figures.size,
                help=self.tr("DRAM for the tensors between layers"),
            ),
            Column(
                self.tr("Constants"),
                lambda chip: chip.constants_bytes,
                figures.size,
                help=self.tr("DRAM for the packed weights"),
            ),
            Column(
                self.tr("SQNR"),
                lambda chip: chip.sqnr_db,
                text.decibels,
                help=self.tr("The worst output's signal to quantization noise: higher is better"),
            ),
        ]
