"""The current job's settings."""

from PySide6.QtWidgets import QWidget

from engine.targets.target import builtin_targets
from studio.document import Document
from studio.form import Form
from studio.widgets import column, frame, row, scrolling

WIDEST = 860


class SettingsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        targets = [(name, f"{name}: {t.title}") for name, t in builtin_targets().items()]
        self.form = Form(document.fields, document, {"target": targets})
        self.form.setMaximumWidth(WIDEST)
        page = column(row(self.form), None, margins=(12, 12, 12, 12))
        self._area = scrolling(frame(page, "canvas"))
        self.setLayout(column(self._area))
        document.job_changed.connect(self._load)
        document.result_changed.connect(self._check)

    def reveal(self, key: str) -> None:
        field = self.form.fields[key]
        self._area.ensureWidgetVisible(field)
        field.editor.setFocus()

    def _load(self) -> None:
        if self._document.project:
            self.form.load()

    def _check(self) -> None:
        if self._document.project:
            for field in self.form.fields.values():
                field.check()
