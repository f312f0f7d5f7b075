"""The status bar: the command-line equivalent of the action last pointed at or used.

An action takes part through its `command_line` property: the words after `npu-studio`, in which
{job} stands for the current project and job.
"""

from collections.abc import Iterable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QStatusBar

from studio import theme
from studio.state.document import Document
from studio.text import without_accelerator
from studio.widgets.basics import Line, frame, label, row, tool_button
from studio.widgets.command_line import spelled

COMMAND_LINE = "command_line"


class CommandBar(QStatusBar):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._action: QAction | None = None
        self.setSizeGripEnabled(False)
        self.purpose, self.command = label(look="hint"), Line(look="muted")
        self.command.setFont(theme.fixed_font())
        self.unsaved = label(self.tr("Save first: the command reads the files"), "hint")
        tip = self.tr("Copy this command, which does the same without a window")
        self.copy_button = tool_button("clipboard", tip, self._copy)
        parts = self.copy_button, self.purpose, self.command, self.unsaved
        layout = row(*parts, margins=(6, 0, 10, 0))
        layout.setStretchFactor(self.command, 1)
        self.addPermanentWidget(frame(layout), 1)
        for signal in (document.job_changed, document.edited, document.saved):
            signal.connect(self._refresh)

    def watch(self, actions: Iterable[QAction]) -> None:
        for action in actions:
            if action.property(COMMAND_LINE):
                action.hovered.connect(partial(self.show_action, action))
                action.triggered.connect(partial(self.show_action, action))

    def show_action(self, action: QAction, _checked: bool = False) -> None:
        self._action = action
        self._refresh()

    def _refresh(self) -> None:
        template = self._action.property(COMMAND_LINE) if self._action else ""
        if "{" in template and self._document.project is None:
            template = ""
        purpose = self._action.text() if self._action and template else ""
        self.purpose.setText(without_accelerator(purpose))
        self.command.setText(self._spelled(template) if template else "")
        self.copy_button.setEnabled(bool(template))
        self.unsaved.setVisible("{" in template and self._document.modified)

    def _spelled(self, template: str) -> str:
        """A command with {each} is given once for each job."""
        document = self._document
        if "{" not in template:
            return spelled(template.split())
        commands = []
        for name in document.job_names if "{each}" in template else [document.job_name]:
            words = []
            for word in template.split():
                words += document.job_words(name) if word.startswith("{") else [word]
            commands.append(spelled(words))
        return " && ".join(commands)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.command.text())
