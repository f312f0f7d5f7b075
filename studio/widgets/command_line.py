"""An action's equivalent on the command line, ready to copy."""

from collections.abc import Sequence

from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from engine.cli.quoting import shell_line
from studio import theme
from studio.widgets.basics import row, tool_button


def spelled(arguments: Sequence[str]) -> str:
    return shell_line(["npu-studio", *arguments])


class CommandLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.line = QLineEdit(readOnly=True)
        self.line.setFont(theme.fixed_font())
        self.line.setToolTip(self.tr("The same on the command line"))
        self.line.setAccessibleName(self.tr("Command line"))
        self.copy_button = tool_button("clipboard", self.tr("Copy the command"), self._copy)
        self.setLayout(row(self.line, self.copy_button, gap=4))

    def show_command(self, arguments: Sequence[str]) -> None:
        self.line.setText(spelled(arguments))
        self.line.setCursorPosition(0)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.line.text())
