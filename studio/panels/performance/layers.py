"""What each layer costs and what bounds it, in a table that sorts."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from engine.profile import figures
from engine.profile.result import Bound, LayerCost, Profile
from studio import text, theme
from studio.panels.performance.bars import BarDelegate, Extent, lay_out_columns
from studio.state.selection import Selection
from studio.widgets.basics import column
from studio.widgets.tables import Column, Index, Role, Table, TableModel

TIME_COLUMN = 3


class LayerCosts(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self._longest_ms = self._total_ms = 0.0
        self.model = TableModel(self._columns(), self)
        self.table = Table(self.model, sorted_by=0)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setItemDelegateForColumn(TIME_COLUMN, BarDelegate(self.model, self._bar, 58))
        lay_out_columns(self.table, (40, None, 100, 140, 52, 68, 84, 88))
        self.setLayout(column(self.table))
        self.table.selectionModel().currentRowChanged.connect(self._pick)
        self.model.modelReset.connect(self._follow_selection)
        selection.layer_changed.connect(self._follow_selection)

    def show_profile(self, profile: Profile) -> None:
        self._longest_ms = max((cost.ms for cost in profile.layers), default=0.0)
        self._total_ms = profile.latency_ms
        self.table.show_rows(profile.layers)

    def _bar(self, cost: LayerCost) -> Extent | None:
        return (0.0, cost.ms / self._longest_ms) if cost.ms else None

    def _bounds(self) -> dict[Bound, tuple[str, str]]:
        return {
            "array": (self.tr("MAC array"), self.tr("Multiplying takes the longest.")),
            "vector": (self.tr("Vector unit"), self.tr("Work on single values takes the longest.")),
            "dram": (self.tr("DRAM"), self.tr("It waits for data to or from DRAM.")),
            "on-chip transfer": (self.tr("Transfers"), self.tr("It waits for copies on the chip.")),
            "overhead": (self.tr("Overhead"), self.tr("Starting it takes longer than its work.")),
            "host": (self.tr("Host"), self.tr("The CPU does the work.")),
            "nothing": (self.tr("Free"), self.tr("It needs no work of its own.")),
        }

    def _tip(self, cost: LayerCost) -> str:
        sizes = map(figures.size, (cost.input_bytes, cost.weight_bytes, cost.output_bytes))
        work = self.tr("{}MACs in about {}cycles")
        return text.tooltip(
            cost.name,
            work.format(figures.amount(cost.macs), figures.amount(cost.cycles)),
            self.tr("Input {}, weights {}, output {}").format(*sizes),
            self.tr("Its output lies in: {}").format(cost.memory),
        )

    def _columns(self) -> list[Column]:
        def kind(cost: LayerCost) -> str:
            return self.tr("CPU: {}").format(cost.kind) if cost.placement == "cpu" else cost.kind

        def ink(cost: LayerCost) -> QColor:
            return QColor(theme.colors.warning if cost.placement == "cpu" else theme.colors.muted)

        bounds, tips = self._bounds(), {Role.ToolTipRole: self._tip}
        return [
            Column("#", lambda cost: cost.index, numeric=False),
            Column(self.tr("Layer"), lambda cost: cost.name, numeric=False, extras=tips),
            Column(self.tr("Kind"), kind, numeric=False, extras={**tips, Role.ForegroundRole: ink}),
            Column(
                self.tr("Time"),
                lambda cost: cost.ms or None,
                figures.duration,
                help=self.tr("What the layer adds to the best guess of the latency"),
            ),
            Column(
                self.tr("Share"),
                lambda cost: cost.ms / self._total_ms if cost.ms else None,
                figures.share,
                help=self.tr("Its part of the whole run"),
            ),
            Column(
                self.tr("MAC use"),
                lambda cost: cost.mac_utilisation or None,
                figures.share,
                help=self.tr("Its MACs over what the array could do in the same time"),
            ),
            Column(
                self.tr("DRAM"),
                lambda cost: cost.dram_bytes or None,
                figures.size,
                help=self.tr("Bytes read from and written to DRAM"),
            ),
            Column(
                self.tr("Bound by"),
                lambda cost: bounds[cost.bound][0],
                help=self.tr("What takes most of the layer's time"),
                extras={Role.ToolTipRole: lambda cost: bounds[cost.bound][1]},
            ),
        ]

    def _pick(self, current: Index) -> None:
        if current.isValid():
            self._selection.select_layer(self.model.rows[current.row()].index)

    def _follow_selection(self) -> None:
        self.table.select_first(lambda row: row.index == self._selection.layer)
