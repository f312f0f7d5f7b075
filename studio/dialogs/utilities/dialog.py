"""What the utilities' dialogs share: the form, its command line, and a worker with progress."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFileDialog,
    QGridLayout,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from engine.events import Progress
from studio.dialogs.utilities import tasks
from studio.state.paths import resolve
from studio.widgets.basics import (
    Line,
    Notice,
    ProgressBar,
    column,
    frame,
    label,
    row,
    styled,
    tool_button,
)
from studio.widgets.command_line import CommandLine
from studio.worker.messages import Failed
from studio.worker.supervisor import Worker


class UtilityDialog(QDialog):
    """Fields are keyed as the options of `npu-studio data`. The first is the command's argument."""

    def __init__(
        self, parent: QWidget, folder: Path, command: str, title: str, purpose: str
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._folder, self._command = folder, command
        self.editors: dict[str, QWidget] = {}
        self._values: dict[str, Callable[[], Any]] = {}
        self.worker = Worker(self)
        self._form = QGridLayout()
        self._form.setSpacing(8)
        self._form.setColumnStretch(1, 1)
        self._form.setContentsMargins(0, 4, 0, 4)
        self._fields = frame(self._form)
        self.command, self.notice, self.status = CommandLine(), Notice("error"), Line()
        self.progress = ProgressBar()
        self.start_button = styled(QPushButton(self.tr("Start")), "primary")
        self.start_button.setDefault(True)
        self.close_button = QPushButton()
        buttons = row(self.progress, self.status, self.close_button, self.start_button)
        buttons.setStretchFactor(self.status, 1)
        heading = label(title, "heading"), label(purpose, "muted", wrap=True)
        same = label(self.tr("The same on the command line"), "hint")
        parts = *heading, self._fields, None, column(same, self.command, gap=3), self.notice
        self.setLayout(column(*parts, buttons, gap=10, margins=(16, 14, 16, 14)))
        self.setMinimumWidth(640)
        self._show_running(False)

        self.worker.progressed.connect(self._show_progress)
        self.start_button.clicked.connect(self._start)
        self.close_button.clicked.connect(self._stop_or_close)

    def add_path(self, key: str, title: str, example: str, *browsers: QWidget) -> None:
        editor = self.editors[key] = QLineEdit(placeholderText=example)

        def value() -> Path | None:
            return resolve(self._folder, editor.text()) if editor.text().strip() else None

        self._values[key] = value
        self._add_row(title, editor, *browsers)
        editor.textChanged.connect(self._follow_edit)

    def folder_browser(self, key: str) -> QWidget:
        title = self.tr("Choose a folder")
        return self._browser(
            key, "folder", title, lambda start: QFileDialog.getExistingDirectory(self, title, start)
        )

    def file_browser(self, key: str, kinds: str, is_new: bool = False) -> QWidget:
        title = self.tr("Choose a file")
        ask = QFileDialog.getSaveFileName if is_new else QFileDialog.getOpenFileName
        return self._browser(key, "file", title, lambda start: ask(self, title, start, kinds)[0])

    def _browser(self, key: str, icon: str, tip: str, ask: Callable[[str], str]) -> QWidget:
        def browse() -> None:
            if chosen := ask(str(self._values[key]() or self._folder)):
                self.editors[key].setProperty("text", chosen)

        return tool_button(icon, tip, browse)

    def add_text(self, key: str, title: str, example: str) -> None:
        editor = QLineEdit(placeholderText=example)
        self._add(key, title, editor, lambda: editor.text().strip() or None)
        editor.textChanged.connect(self._follow_edit)

    def add_choice(self, key: str, title: str, choices: dict[str, str]) -> None:
        """The first choice is the command's default."""
        editor = QComboBox()
        for value, words in choices.items():
            editor.addItem(words, value)
        self._add(key, title, editor, lambda: editor.currentIndex() and editor.currentData())
        editor.currentIndexChanged.connect(self._follow_edit)

    def add_number(self, key: str, title: str, without: str, highest: int) -> None:
        editor = QSpinBox(maximum=highest)
        editor.setSpecialValueText(without)
        self._add(key, title, editor, editor.value)
        editor.valueChanged.connect(self._follow_edit)

    def add_switch(self, key: str, words: str) -> None:
        editor = QCheckBox(words)
        self._add(key, "", editor, editor.isChecked)
        editor.toggled.connect(self._follow_edit)

    def _add(self, key: str, title: str, editor: QWidget, value: Callable[[], Any]) -> None:
        self.editors[key], self._values[key] = editor, value
        self._add_row(title, editor)
        self._follow_edit()

    def _add_row(self, title: str, editor: QWidget, *browsers: QWidget) -> None:
        place = self._form.rowCount()
        editor.setAccessibleName(title)
        editor.setFixedHeight(26)
        self._form.addWidget(label(title), place, 0)
        self._form.addWidget(editor, place, 1)
        self._form.addLayout(row(*browsers, None, gap=0), place, 2)

    def _settings(self) -> dict[str, Any]:
        """Only those that are set."""
        return {key: value for key, read in self._values.items() if (value := read())}

    def _follow_edit(self) -> None:
        settings, source = self._settings(), next(iter(self._values))
        self.start_button.setEnabled(source in settings and "out" in settings)
        arguments = ["data", self._command, str(settings.pop(source, source.upper()))]
        for key, value in ({"out": "OUT"} | settings).items():
            arguments += [f"--{key}"] if value is True else [f"--{key}", str(value)]
        self.command.show_command(arguments)

    def _show_running(self, running: bool, status: str = "") -> None:
        self._fields.setEnabled(not running)
        self.start_button.setEnabled(not running and bool(self._values))
        self.close_button.setText(self.tr("Stop") if running else self.tr("Close"))
        self.progress.show_share(0, None)
        self.progress.setVisible(running)
        self.status.setText(status)

    def _start(self) -> None:
        self.notice.tell("")
        self._show_running(True, self.tr("Starting…"))
        settings = self._settings()
        self.worker.submit(tasks.run, self._command, settings, done=self._finish, failed=self._fail)

    def _show_progress(self, progress: Progress) -> None:
        self.progress.show_share(progress.done, progress.total)
        self.status.setText(self.tr("{} of {}").format(progress.done, progress.total))

    def _finish(self, outcome: tuple[int, tuple[float, ...]]) -> None:
        pictures, means = outcome
        status = self.tr("Done. Pictures: {}.").format(pictures)
        if means:
            figures = ", ".join(f"{value:.2f}" for value in means)
            status += " " + self.tr("Channel means: {}.").format(figures)
        self._show_running(False, status)

    def _fail(self, failure: Failed) -> None:
        self._show_running(False)
        self.notice.tell(failure.message)
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))

    def _stop_or_close(self) -> None:
        if self.worker.busy:
            self.worker.cancel()
            self._show_running(False, self.tr("Stopped."))
        else:
            self.reject()

    def done(self, result: int) -> None:
        self.worker.shut_down()
        super().done(result)
