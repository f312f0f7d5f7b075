"""A layer's context menu."""

from functools import partial

from PySide6.QtWidgets import QMenu, QMessageBox, QWidget

from engine.config.prototxt_marks import CPU, HIGH_PRECISION, REPORT
from engine.errors import InputError
from studio import text
from studio.document import Document
from studio.marks import Mark, heed_precision_marks, ignores_precision_marks, mark_of
from studio.widgets import ask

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
        for name, title in (
            (REPORT, self.tr("Report its output")),
            (HIGH_PRECISION, self.tr("High precision (16 bits)")),
            (CPU, self.tr("Run on the CPU")),
        ):
            mark = mark_of(document, survey, layer, name)
            action = self.addAction(text.menu_text(": ".join(filter(None, (title, mark.obstacle)))))
            action.setCheckable(True)
            action.setChecked(mark.on)
            action.setEnabled(not mark.obstacle)
            idle = name == HIGH_PRECISION and not mark.on and ignores_precision_marks(survey)
            action.triggered.connect(partial(self._toggle, mark, idle))

    def _toggle(self, mark: Mark, idle: bool, _checked: bool = False) -> None:
        document, owner = self._document, self._owner
        question = self.tr(
            "The mark _hp has an effect only with compile_mode 2, which gives marked layers "
            "16 bits. Switch to that mode?"
        )
        try:
            mark.toggle()
            if idle and ask(owner, question, Button.Yes | Button.No) == Button.Yes:
                heed_precision_marks(document)
        except InputError as error:
            document.fail(str(error))
