"""A layer's context menu."""

from functools import partial

from PySide6.QtWidgets import QMenu, QMessageBox, QWidget

from engine.config.prototxt_marks import CPU, HIGH_PRECISION, REPORT
from studio import text
from studio.panels.graph.range_dialog import RangeDialog
from studio.state.document import Document
from studio.state.marks import (
    WIDE_OUTPUT,
    Mark,
    heed_precision_marks,
    ignores_precision_marks,
    mark_of,
    range_of,
    set_range,
    width_marks,
)
from studio.widgets.basics import ask
from studio.worker.survey import Survey

Button = QMessageBox.StandardButton


class LayerMenu(QMenu):
    def __init__(self, document: Document, layer: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self._owner = document, parent
        self.addAction(text.menu_text(layer)).setEnabled(False)
        self.addSeparator()
        survey = document.survey
        if survey is None or not document.survey_is_current:
            waiting = self.tr("Marks wait for the check, which needs valid settings")
            self.addAction(waiting).setEnabled(False)
            return
        if survey.is_broken:
            self.addAction(self.tr("Marks wait until the model can be imported")).setEnabled(False)
            return
        if layer not in survey.tensors:
            self.addAction(self.tr("Mark this layer in the Source graph")).setEnabled(False)
            return
        self._add_marks(survey, layer)
        self.addSeparator()
        self._add_range(survey, layer)

    def _add_marks(self, survey: Survey, layer: str) -> None:
        titles = {
            REPORT: self.tr("Report its output"),
            HIGH_PRECISION: self.tr("High precision: read 16 bits"),
            WIDE_OUTPUT: self.tr("High precision: write 16 bits"),
            CPU: self.tr("Run on the CPU"),
        }
        for name in (REPORT, *width_marks(self._document, survey, layer), CPU):
            title, mark = titles[name], mark_of(self._document, survey, layer, name)
            action = self.addAction(text.menu_text(": ".join(filter(None, (title, mark.obstacle)))))
            action.setCheckable(True)
            action.setChecked(mark.on)
            action.setEnabled(not mark.obstacle)
            idle = name == HIGH_PRECISION and not mark.on and ignores_precision_marks(survey)
            action.triggered.connect(partial(self._toggle, mark, idle))

    def _add_range(self, survey: Survey, layer: str) -> None:
        ask_for_range = self.addAction(self.tr("Set the range of its output…"))
        ask_for_range.triggered.connect(lambda: self._ask_for_range(survey, layer))
        if range_of(survey, layer):
            clear = self.addAction(self.tr("Leave its range to calibration"))
            clear.triggered.connect(lambda: set_range(self._document, survey, layer, None))

    def _ask_for_range(self, survey: Survey, layer: str) -> None:
        dialog = RangeDialog(layer, range_of(survey, layer), self._owner)
        if dialog.exec():
            with self._document.reporting():
                set_range(self._document, survey, layer, dialog.range)
        dialog.deleteLater()

    def _toggle(self, mark: Mark, idle: bool, _checked: bool = False) -> None:
        document, owner = self._document, self._owner
        question = self.tr(
            "The mark _hp has an effect only with compile_mode 2, which gives marked layers "
            "16 bits. Switch to that mode?"
        )
        with document.reporting():
            mark.toggle()
            if idle and ask(owner, question, Button.Yes | Button.No) == Button.Yes:
                heed_precision_marks(document)
