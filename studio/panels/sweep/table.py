"""One row for each job, chip and precision."""

from collections.abc import Sequence

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QWidget

from engine.bench.row import Row
from engine.evaluation import wording
from engine.profile import figures
from studio import text, theme
from studio.widgets.basics import column, label
from studio.widgets.tables import Column, Role, Table, TableModel

WIDE_COLUMNS = {0: 190, 1: 110, 7: 130}  # the job, the chip and the latency


class SweepTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.model = TableModel(self._columns(), self)
        self.table = Table(self.model, sorted_by=-1)
        header = self.table.horizontalHeader()
        header.setMinimumSectionSize(72)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for place, width in WIDE_COLUMNS.items():
            header.setSectionResizeMode(place, QHeaderView.ResizeMode.Interactive)
            header.resizeSection(place, width)
        self.details = label(look="muted", wrap=True)
        self.details.setContentsMargins(12, 8, 12, 8)
        layout = column(self.table, self.details, gap=0)
        layout.setStretchFactor(self.table, 1)
        self.setLayout(layout)
        self.table.selectionModel().selectionChanged.connect(self._explain_selected)
        self.model.modelReset.connect(self._explain_selected)

    def show_rows(self, rows: Sequence[Row]) -> None:
        self.table.show_rows(rows)

    def _explain_selected(self) -> None:
        chosen = [self.model.rows[i.row()] for i in self.table.selectionModel().selectedRows()]
        hint = self.tr("Click a row for its interval, or for why it has no figures.")
        self.details.setText(self._explain(chosen[0]) if chosen else hint)

    def _explain(self, row: Row) -> str:
        if row.reason is not None:
            return row.reason
        lines = [
            self.tr("{} on {} samples: {} points, with a 95% interval of {} to {}.").format(
                text.translated(wording.METRIC_TITLES[name]),
                row.labelled,
                *map(wording.points, (metric.difference, *(metric.interval or (None, None)))),
            )
            for name, metric in row.metrics.items()
        ]
        lines += [
            f"{text.translated(wording.AGREEMENT_TITLES[name])}: "
            + wording.agreement_value(name, found.value)
            for name, found in list(row.agreement.items())[:1]
        ]
        if not row.vendor_accepts:
            refusal = self.tr("The vendor's toolchain would refuse it. Choose {} to see why.")
            lines.append(refusal.format(row.target))
        return "\n".join([*lines, *row.warnings[:2]])

    def _fit(self, row: Row) -> str:
        if row.status != "done":
            return self.tr("Failed") if row.status == "failed" else self.tr("Skipped")
        return self.tr("Yes") if row.vendor_accepts else self.tr("No")

    def _columns(self) -> list[Column]:
        def fit_ink(row: Row) -> QColor | None:
            colors = theme.colors
            by_status = {"failed": colors.error, "skipped": colors.faint, "done": colors.warning}
            return None if row.vendor_accepts else QColor(by_status[row.status])

        def loss_ink(row: Row) -> QColor | None:
            return QColor(theme.colors.error) if wording.direction(row.main_metric[1]) < 0 else None

        def agreement(row: Row) -> tuple[float, str | None] | None:
            name, value = row.main_agreement
            return None if value is None else (value, name)

        tip = {Role.ToolTipRole: lambda row: text.tooltip(row.job, row.model)}
        return [
            Column(self.tr("Job"), lambda row: row.job, numeric=False, extras=tip),
            Column(self.tr("Chip"), lambda row: row.target, numeric=False),
            Column(self.tr("Bits"), lambda row: row.precision, numeric=False),
            Column(
                self.tr("Fits"),
                self._fit,
                numeric=False,
                help=self.tr("Whether the vendor's toolchain takes the model as it is"),
                extras={Role.ForegroundRole: fit_ink},
            ),
            Column(
                self.tr("Score"),
                lambda row: row.main_metric[1].quantized,
                wording.score,
                help=self.tr("The quantized network's top-1, mAP, mIoU or verification accuracy"),
            ),
            Column(
                self.tr("Points"),
                lambda row: row.main_metric[1].difference,
                wording.points,
                help=self.tr("Quantized minus float. It is red where the loss is beyond noise"),
                extras={Role.ForegroundRole: loss_ink},
            ),
            Column(
                self.tr("Agreement"),
                agreement,
                lambda found: wording.agreement_value(found[1], found[0]),
                help=self.tr("With float. It needs no labels"),
            ),
            Column(
                self.tr("Latency"),
                lambda row: row.latency_range_ms and (row.latency_ms, row.latency_range_ms),
                lambda found: f"{figures.interval(*found[1])} ms",
            ),
            Column(self.tr("Arena"), lambda row: row.arena_bytes, figures.size),
            Column(self.tr("Constants"), lambda row: row.constants_bytes, figures.size),
        ]
