"""What is wrong with the config and the model, under the checker's two verdicts."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QWidget

from studio import text, theme
from studio.state.config_settings import ConfigSettings, field_key
from studio.state.document import Document
from studio.widgets.basics import Line, column, label, row, styled
from studio.widgets.editor.text import SEVERITIES
from studio.widgets.tables import Column, Index, Role, Table, TableModel


class Finding(NamedTuple):
    severity: str
    place: str
    message: str
    fix: str = ""
    layer: str = ""
    line: int | None = None  # of the config
    key: str = ""  # of a field
    model_line: int | None = None


class ProblemsPanel(QWidget):
    chosen = Signal(object)  # a Finding
    counted = Signal(int)  # errors and warnings

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.simulates, self.accepted = label(look="strong"), label(look="strong")
        self.partition = Line(look="muted")
        self.model = TableModel(self._columns(), self)
        self.table = Table(self.model)
        self.table.setWordWrap(True)
        self.table.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        header = self.table.horizontalHeader()
        header.resizeSection(0, 76)
        header.resizeSection(1, 164)
        for place in (2, 3):
            header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.verticalHeader().setMinimumSectionSize(24)
        verdicts = row(self.simulates, self.accepted, gap=18, margins=(12, 6, 8, 6))
        verdicts.addWidget(self.partition, 1)
        self.setLayout(column(verdicts, styled(self.table, "padded"), gap=0))

        header.sectionResized.connect(self.table.resizeRowsToContents)
        self.table.clicked.connect(self._activate)
        self.table.activated.connect(self._activate)
        for signal in (
            document.job_changed,
            document.edited,
            document.survey_changed,
            document.result_changed,
        ):
            signal.connect(self._refresh)

    def _columns(self) -> list[Column]:
        colors = theme.colors
        words = self.tr("Error"), self.tr("Warning"), self.tr("Note")
        names = dict(zip(SEVERITIES, words, strict=True))
        inks = dict(zip(SEVERITIES, (colors.error, colors.warning, colors.muted), strict=True))
        ink = {Role.ForegroundRole: lambda found: QColor(inks[found.severity])}
        tip = {Role.ToolTipRole: lambda found: text.tooltip(found.place)}
        return [
            Column("", lambda found: names[found.severity], numeric=False, extras=ink),
            Column(self.tr("Where"), lambda found: found.place, numeric=False, extras=tip),
            Column(self.tr("Problem"), lambda found: found.message, numeric=False),
            Column(self.tr("Fix"), lambda found: found.fix, numeric=False),
        ]

    def _activate(self, index: Index) -> None:
        self.chosen.emit(self.model.rows[index.row()])

    def _refresh(self) -> None:
        vendor = self._document.vendor
        found = list(self._of_config(vendor)) if vendor else []
        if self._document.obstacle and not any(each.severity == "error" for each in found):
            found.append(Finding("error", "", self._document.obstacle))
        found += self._of_model()
        found.sort(key=lambda each: SEVERITIES.index(each.severity))
        if found != self.model.rows:
            self.model.set_rows(found)
        self.table.horizontalHeader().setVisible(bool(found))
        self.table.setColumnHidden(3, not any(each.fix for each in found))
        self.counted.emit(sum(each.severity != "note" for each in found))
        self._state_verdicts()

    def _of_config(self, vendor: ConfigSettings) -> Iterator[Finding]:
        name = vendor.config.path.name
        for found in vendor.diagnostics:
            place = self.tr("Config, line {}").format(found.line) if found.line else name
            key = field_key(found.key or "", found.input)
            yield Finding(found.severity, place, found.message, line=found.line, key=key)
        for file in vendor.missing:
            message = self.tr("{} was not found: {}").format(file.key, file.path)
            fix = self.tr("Locate it in Settings.")
            if vendor.comes_from_import(file):
                fix = self.tr("Run the import job first: it writes this file.")
            place = self.tr("Config, line {}").format(file.line)
            yield Finding("error", place, message, fix, key=field_key(file.key, file.input))

    def _of_model(self) -> Iterator[Finding]:
        survey = self._document.survey
        for problem in survey.verdicts.problems if survey else ():
            place = problem.layer or self.tr("The whole network")
            if problem.line:
                place = self.tr("{}, line {}").format(place, problem.line)
            found = Finding(problem.severity, place, problem.message, problem.fix, problem.layer)
            yield found._replace(model_line=problem.line)

    def _state_verdicts(self) -> None:
        document, survey = self._document, self._document.survey
        for verdict in (self.simulates, self.accepted):
            verdict.setVisible(survey is not None)
            verdict.setEnabled(not document.obstacle)
        if survey is None:
            waiting = self.tr("The model is checked once the errors below are mended.")
            unchecked = self.tr("Not checked. {}").format(document.source_advice)
            self.partition.setText(waiting if document.obstacle else unchecked)
            return
        found = survey.verdicts
        simulates = self.tr("✓ Simulates here"), self.tr("✕ Cannot be simulated here")
        accepted = (
            self.tr("✓ The toolchain of {} takes it as it is"),
            self.tr("✕ The toolchain of {} would refuse it"),
        )
        for verdict, (yes, no), holds in (
            (self.simulates, simulates, found.simulates),
            (self.accepted, accepted, found.vendor_accepts),
        ):
            verdict.setText((yes if holds else no).format(survey.target))
            styled(verdict, "strong" if holds else "refusal")
        segments = "" if survey.is_broken else self.tr("Segments: {} NPU, {} CPU")
        self.partition.setText(
            self.tr("From the last valid settings")
            if document.obstacle
            else segments.format(found.npu_segments, found.cpu_segments)
        )
