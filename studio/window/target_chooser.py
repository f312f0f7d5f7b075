"""The toolbar's list of chips, which shows and changes the job's target."""

from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox

from engine.targets.target import builtin_targets
from studio.state.document import Document
from studio.text import translated

KEY = "target"
WIDTH = 210


class TargetChooser(QComboBox):
    def __init__(self, document: Document) -> None:
        super().__init__(placeholderText=self.tr("The default chip"))
        self._document = document
        self.setFixedWidth(WIDTH)
        self.setAccessibleName(self.tr("Chip"))
        self.setToolTip(self.tr("The chip that this job is checked and converted for"))
        self.setMaxVisibleItems(20)
        self.activated.connect(lambda index: document.set_text(KEY, self.itemData(index)))
        for signal in (
            document.job_changed,
            document.edited,
            document.survey_changed,
            document.result_changed,
        ):
            signal.connect(self._load)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # a stray turn must not change a setting

    def _load(self) -> None:
        document = self._document
        if document.project is None:
            return
        if not self.count():  # late, since the welcome page needs no target file
            for name, target in builtin_targets().items():
                self.addItem(translated(target.title), name)
        found = document.survey or document.report  # which know the chip of a job that names none
        name = document.text(KEY) or (found.target if found else "")
        if self.count() > len(builtin_targets()):
            self.removeItem(self.count() - 1)
        if name and self.findData(name) < 0:  # the user's own target file
            self.addItem(name, name)
        self.setCurrentIndex(self.findData(name))
        self.setEnabled(any(spec.key == KEY for spec in document.fields))
