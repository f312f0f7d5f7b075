"""A plug-in's text, with a question about it."""

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from studio.widgets.basics import column, label


class SourceDialog(QDialog):
    """Enter and Escape both decline, so that no stray key agrees."""

    def __init__(self, parent: QWidget, title: str, question: str, source: str, yes: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.source = QPlainTextEdit(readOnly=True)
        self.source.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.source.setPlainText(source)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.yes = buttons.addButton(yes, QDialogButtonBox.ButtonRole.AcceptRole)
        self.yes.setAutoDefault(False)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(label(question, wrap=True), self.source, buttons, margins=(14,) * 4))
        buttons.button(QDialogButtonBox.StandardButton.Cancel).setDefault(True)
        self.resize(860, 560)

    def answer(self) -> str | None:
        """The text as it stands, if the user agrees."""
        text = self.source.toPlainText() if self.exec() else None
        self.deleteLater()
        return text
