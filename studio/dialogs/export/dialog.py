"""The routes that suit the job's chip, where to write, and how it went."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QButtonGroup,
    QDialog,
    QFileDialog,
    QLayout,
    QLineEdit,
    QPushButton,
    QRadioButton,
    QWidget,
)

from engine.events import Progress
from engine.exporters.formats import Format, Routes, bundle_name
from studio.dialogs.export import tasks
from studio.state.document import Document
from studio.state.paths import resolve
from studio.state.runner import Runner
from studio.text import translated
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
from studio.worker.messages import Failed, LogLine
from studio.worker.supervisor import Request

_WIDTH = 640


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, document: Document, runner: Runner) -> None:
        job = document.job()
        super().__init__(parent)
        self.setWindowTitle(self.tr("Export for the board"))
        self._job, self._document, self._runner = job, document, runner
        self._job_words = document.job_words(document.job_name)
        self._folder = (job.output or job.model).parent
        self._formats: list[Format] = []
        self._request: Request | None = None
        self._warnings: list[str] = []
        self.written: Path | None = None
        self.routes: dict[str, QRadioButton] = {}
        self._build()
        self._show_state(self.tr("Starting…"))
        worker = self._runner.simulator
        worker.progressed.connect(self._show_progress)
        worker.logged.connect(self._note)
        self._asking = worker.submit(tasks.routes, job, done=self._offer, failed=self._fail)

    def _build(self) -> None:
        self.heading = label(self.tr("Export {}").format(self._job.name), "heading")
        purpose = self.tr(
            "Converts the job as it is set now, and writes a folder for a real toolchain. Its "
            "README gives the next commands, and its test data checks the board."
        )
        self._group, self._choices = QButtonGroup(self), column(gap=7)
        self.destination = QLineEdit()
        self.destination.setAccessibleName(self.tr("Write into"))
        browse = tool_button("folder", self.tr("Choose a folder"), self._browse)
        place = row(label(self.tr("Write into")), self.destination, browse)
        self._fields = frame(column(self._choices, place, gap=14, margins=(0, 4, 0, 0)))
        self.command, self.status = CommandLine(), Line()
        self.notice, self.warnings = Notice("error"), Notice("warning")
        self.progress = ProgressBar()
        self.open_button, self.close_button = QPushButton(self.tr("Open the folder")), QPushButton()
        self.export_button = styled(QPushButton(self.tr("Export")), "primary")
        self.export_button.setDefault(True)
        buttons = row(
            self.progress, self.status, self.open_button, self.close_button, self.export_button
        )
        buttons.setStretchFactor(self.status, 1)
        hint = self.tr("The same on the command line")
        if self._document.modified:
            hint = self.tr("The same on the command line, once the project is saved")
        same = column(label(hint, "hint"), self.command, gap=3)
        parts = self.heading, label(purpose, "muted", wrap=True), self._fields, same
        layout = column(*parts, self.warnings, self.notice, buttons, gap=10, margins=(16, 14) * 2)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self._fields.setFixedWidth(_WIDTH)
        self.setLayout(layout)

        self._group.idToggled.connect(self._follow_route)
        self.destination.textChanged.connect(self._follow_edit)
        self.export_button.clicked.connect(self._start)
        self.close_button.clicked.connect(self._stop_or_close)
        self.open_button.clicked.connect(self._open_folder)

    def _offer(self, routes: Routes) -> None:
        self._formats, chip = routes.formats, translated(routes.chip)
        self.heading.setText(self.tr("Export {} for {}").format(self._job.name, chip))
        for place, format in enumerate(routes.formats):
            button = self.routes[format.name] = QRadioButton(translated(format.title))
            self._group.addButton(button, place)
            summary = row(label(translated(format.summary), "hint"), margins=(24, 0, 0, 0))
            self._choices.addLayout(column(button, summary, gap=0))
        self._group.button(0).setChecked(True)
        self._group.button(0).setFocus()
        self._show_state()

    @property
    def _format(self) -> Format:
        return self._formats[self._group.checkedId()]

    @property
    def _path(self) -> Path | None:
        typed = self.destination.text()
        return resolve(self._document.folder, typed) if typed.strip() else None

    def _follow_route(self) -> None:
        """A name that the user chose stays."""
        path, usual = self._path, [bundle_name(self._job.name, each) for each in self._formats]
        if path is None or path.name in usual:
            folder = path.parent if path else self._folder
            self.destination.setText(str(folder / usual[self._group.checkedId()]))
        self._follow_edit()

    def _follow_edit(self) -> None:
        self.export_button.setEnabled(bool(self._formats and self._path and not self._request))
        if self._formats:
            options = "--format", self._format.name, "--to", str(self._path or "PATH")
            self.command.show_command(["export", *self._job_words, *options])

    def _browse(self) -> None:
        start = self._path.parent if self._path else self._folder
        if chosen := QFileDialog.getExistingDirectory(self, self.tr("Choose a folder"), str(start)):
            self.destination.setText(str(Path(chosen, bundle_name(self._job.name, self._format))))

    def _show_state(self, status: str = "") -> None:
        running = self._request is not None
        self._fields.setEnabled(bool(self._formats) and not running)
        self.close_button.setText(self.tr("Stop") if running else self.tr("Close"))
        self.open_button.setVisible(self.written is not None)
        self.progress.show_share(0, None)
        self.progress.setVisible(running)
        self.status.setText(status)
        self._follow_edit()

    def _start(self) -> None:
        self.written, self._warnings = None, []
        self.notice.tell("")
        self.warnings.tell("")
        work = self._job, self._document.unsaved_prototxt(self._job), self._format.name, self._path
        self._request = self._runner.simulator.submit(
            tasks.export, *work, done=self._finish, failed=self._fail
        )
        self._show_state(self.tr("Starting…"))

    def _show_progress(self, progress: Progress) -> None:
        if self._request:
            self.progress.show_share(progress.done, progress.total)
            self.status.setText(translated(progress.stage))

    def _note(self, line: LogLine) -> None:
        if self._request and line.severity == "warning":
            self._warnings.append(line.text)

    def _end(self, status: str = "") -> None:
        self._request = None
        self._runner.progressed.emit(None)
        self._show_state(status)

    def _finish(self, files: list[str]) -> None:
        self.written = Path(files[0]).parent if len(files) == 1 else self._path
        self.warnings.tell("\n".join(dict.fromkeys(self._warnings)))
        self._end(self.tr("Done. Files written: {}.").format(len(files)))

    def _fail(self, failure: Failed) -> None:
        self._document.logged.emit(LogLine(failure.details or failure.message, severity="error"))
        self.notice.tell(failure.message)
        self._end()

    def _open_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.written)))

    def _stop_or_close(self) -> None:
        if self._request:
            self._stop()
        else:
            self.reject()

    def _stop(self) -> None:
        if self._request:
            self._runner.give_up(self._request)
            self._end(self.tr("Stopped."))

    def done(self, result: int) -> None:
        self._asking.dropped = True
        self._stop()
        super().done(result)
