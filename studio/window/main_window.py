"""The main window: its commands, and the way from the welcome page into a project."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QFileDialog,
    QMainWindow,
    QMessageBox,
    QStackedWidget,
    QWidget,
)

from engine.config.fields import CONFIG
from engine.downloads import Download, missing_download
from engine.errors import InputError
from engine.examples import copy_example, projects_home
from engine.project import Project
from studio import text, theme
from studio.dialogs.plugins.strip import PluginStrip
from studio.state.document import Document
from studio.state.opening import MODEL_SUFFIXES, is_model, open_source
from studio.state.runner import Runner
from studio.widgets.basics import Notice, ask, column, command, frame
from studio.window import appearance
from studio.window.builders import Builders
from studio.window.command_bar import COMMAND_LINE, CommandBar
from studio.window.export_commands import ExportCommands
from studio.window.job_commands import JobCommands
from studio.window.menus import Menus
from studio.window.mode_switch import ModeSwitch
from studio.window.preferences import Preferences
from studio.window.preparation import prepare
from studio.window.run_bar import RunBar
from studio.window.safeguards import Safeguards
from studio.window.target_chooser import TargetChooser
from studio.window.welcome import WelcomePage
from studio.window.workspace import Workspace
from studio.worker.supervisor import Worker

Button = QMessageBox.StandardButton


class MainWindow(QMainWindow):
    new_action: QAction
    open_action: QAction
    open_folder_action: QAction
    save_action: QAction
    copy_action: QAction
    close_action: QAction
    undo_action: QAction
    redo_action: QAction
    run_action: QAction
    run_all_action: QAction
    cancel_action: QAction

    def __init__(self, predecessor: "MainWindow | None" = None) -> None:
        """It takes over the project of a `predecessor`, which has another theme or language."""
        super().__init__()
        self.successor: MainWindow | None = None
        self.preferences = Preferences()
        self.document: Document = Document(
            self, predecessor.document.edits if predecessor else None
        )
        self.runner = Runner(self.document)
        self._started_from: QWidget | None = None
        self._declare_commands()
        self._build_pages()
        self.menus: Menus = Menus(self)
        self._build_tool_bar()
        self._connect()
        self.setWindowIcon(theme.icon("logo", sides=(16, 32, 128)))
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        if not self.restoreGeometry(self.preferences.state("geometry")):
            self.resize(QSize(1366, 768).boundedTo(self.screen().availableSize()))
        if predecessor:
            self.document.take_over(predecessor.document)
            self._show_page()
            self.workspace.tabs.setCurrentIndex(predecessor.workspace.tabs.currentIndex())
        else:
            self._show_project(None)

    def prepare(self) -> None:
        """Once the window is up: start the workers, and build what a run will show, bit by bit."""
        self.runner.warm_up()
        prepare(self.workspace)

    def _declare_commands(self) -> None:
        make, stack = partial(command, self), self.document.edits.undo_stack
        self.new_action = make(self.tr("&New project…"), self._new, "Ctrl+N", "new")
        self.open_action = make(self.tr("&Open project or config…"), self._browse, "Ctrl+O", "open")
        self.open_folder_action = make(
            self.tr("Open RuyiStudio or project &folder…"), self._browse_folder, "Ctrl+Shift+O"
        )
        self.save_action = make(self.tr("&Save"), self._save, "Ctrl+S", "save")
        self.copy_action = make(self.tr("Save a cop&y of the edits…"), self._save_copy)
        self.close_action = make(self.tr("&Close project"), self._go_home, "Ctrl+W", "home")
        self.run_action = make(self.tr("&Convert and simulate"), self._run, "F5", "run")
        self.run_all_action = make(self.tr("Run a&ll jobs"), partial(self._run, True), "Ctrl+F5")
        self.cancel_action = make(self.tr("C&ancel"), self.runner.cancel, "Shift+F5", "stop")
        self.undo_action = stack.createUndoAction(self, self.tr("&Undo"))
        self.redo_action = stack.createRedoAction(self, self.tr("&Redo"))
        for action, icon, keys, renamed in (
            (self.undo_action, "undo", QKeySequence.StandardKey.Undo, stack.undoTextChanged),
            (self.redo_action, "redo", QKeySequence.StandardKey.Redo, stack.redoTextChanged),
        ):
            action.setIcon(theme.icon(icon))
            action.setShortcuts(keys)
            renamed.connect(self._name_undo_steps)
        for action, words in (
            (self.new_action, "new FOLDER --model MODEL"),
            (self.open_action, "PROJECT"),
            (self.open_folder_action, "FOLDER"),
            (self.run_action, "run {job}"),
            (self.run_all_action, "run {each}"),
        ):
            action.setProperty(COMMAND_LINE, words)
        self._name_undo_steps()
        self.jobs: JobCommands = JobCommands(self, self.document, self.runner)

    def _name_undo_steps(self) -> None:
        """A step may be named after a file, and Qt's own tooltip would read that as markup."""
        for action in (self.undo_action, self.redo_action):
            action.setToolTip(text.tooltip(text.without_accelerator(action.text())))

    def _build_pages(self) -> None:
        self.welcome = WelcomePage(self.new_action, self.open_action)
        self.workspace: Workspace = Workspace(
            Builders(self.document, self.runner, self.run_action), self.preferences
        )
        self.workspace.tree.offer([*self.jobs.all, self.run_all_action])
        self.target = TargetChooser(self.document)
        mode = ModeSwitch(self.document)
        self.run_bar = RunBar(self.run_action, self.cancel_action, self.target, mode)
        self.plugins: PluginStrip = PluginStrip(self.document, self.runner.drawer)
        self.plugins.outline_action.setProperty(COMMAND_LINE, "stub {job}")
        self.exports: ExportCommands = ExportCommands(
            self.workspace, self.document, self.runner, self.plugins
        )
        self.notice = Notice("error", closable=True)
        drafts = self.preferences.folder / "recovery"
        self.safeguards = Safeguards(self.document, drafts, self.open_project)
        self.command_bar = CommandBar(self.document)
        self.setStatusBar(self.command_bar)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.workspace)
        layout = column(self.plugins, self.safeguards, self.notice, self.pages, gap=0)
        layout.setStretchFactor(self.pages, 1)
        self.setCentralWidget(frame(layout))

    def _build_tool_bar(self) -> None:
        self._tool_bar = tools = self.addToolBar(self.tr("Tools"))
        tools.setMovable(False)
        tools.setIconSize(QSize(20, 20))
        for group in (
            [self.close_action],
            [self.new_action, self.open_action, self.save_action],
            [self.undo_action, self.redo_action],
        ):
            tools.addActions(group)
            tools.addSeparator()
        tools.addAction(self.jobs.duplicate)
        tools.addWidget(self.run_bar)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, self.workspace.modes)

    def _connect(self) -> None:
        document, runner = self.document, self.runner
        for signal in (document.job_changed, document.edited, document.saved):
            signal.connect(self._follow_state)
        document.failed.connect(self.notice.tell)
        runner.running_changed.connect(self._follow_state)
        runner.progressed.connect(self.run_bar.show_progress)
        runner.succeeded.connect(self._show_results)
        self.welcome.example_chosen.connect(self.open_example)
        self.welcome.project_chosen.connect(self.open_project)
        self.command_bar.watch(self.findChildren(QAction))

    def _follow_state(self) -> None:
        project, running = self.document.project, self.runner.running
        title = project and project.title.replace("[*]", "[*][*]")  # Qt's place for the star
        self.setWindowTitle(f"{title} [*]– NPU Studio" if project else "NPU Studio[*]")
        self.setWindowModified(self.document.modified)
        self.workspace.mark_unsaved(self.document.modified)
        self.save_action.setEnabled(self.document.modified)
        self.copy_action.setEnabled(bool(self.document.edits.unsaved))
        self.close_action.setEnabled(project is not None)
        self.run_action.setEnabled(project is not None and not running)
        self.run_all_action.setEnabled(len(self.document.job_names) > 1 and not running)
        self.cancel_action.setEnabled(running)
        self.menus.follow_state(project is not None)

    def open_project(self, path: Path) -> bool:
        """A project, a vendor config, a RuyiStudio folder or a model. False if it did not open."""
        if is_model(path):
            return self._new(path)
        if self._may_leave():
            with self.document.reporting():
                self._show_project(*open_source(path), opened=path.absolute())
                return True
        return False

    def open_example(self, name: str) -> None:
        with self.document.reporting():
            self.open_project(copy_example(name))

    def _show_project(
        self, project: Project | None, job_index: int = 0, opened: Path | None = None
    ) -> None:
        self.notice.tell("")
        self.runner.abandon_project()
        self.workspace.log.clear()
        self.safeguards.recovery.forget()
        self.document.open(project, job_index, opened)
        if project:
            self.preferences.add_recent(self.document.source)
        self._show_page()

    def _show_page(self) -> None:
        document, workspace = self.document, self.workspace
        self.welcome.show_recent(self.preferences.recent)
        self.menus.list_recent(self.preferences.recent)
        for bar in (self._tool_bar, workspace.modes, self.command_bar):
            bar.setVisible(document.project is not None)
        self.command_bar.show_action(self.run_action)
        panel: QWidget = workspace.tabs.results if document.result else workspace.tabs.graph
        if document.vendor and document.vendor.missing:
            panel = workspace.tabs.settings
        workspace.show_panel(panel)
        self.pages.setCurrentWidget(workspace if document.project else self.welcome)
        (panel if document.project else self.welcome).setFocus()

    def _new(self, model: Path | None = None) -> bool:
        from studio.dialogs.new_project.dialog import NewProjectDialog  # most starts never need it

        if not self._may_leave():
            return False
        dialog = NewProjectDialog(self, model=model)
        if accepted := bool(dialog.exec()):
            self._show_project(dialog.project)
            self.workspace.show_panel(self.workspace.tabs.settings)
        dialog.deleteLater()
        return accepted

    def _browse(self) -> None:
        title = self.tr("Open project or config")
        patterns = " ".join([*CONFIG.patterns, *(f"*{suffix}" for suffix in MODEL_SUFFIXES)])
        kinds = self.tr("Projects, configs and models (*.toml {});;All files (*)").format(patterns)
        if path := QFileDialog.getOpenFileName(self, title, str(projects_home()), kinds)[0]:
            self.open_project(Path(path))

    def _browse_folder(self) -> None:
        title = self.tr("Open a RuyiStudio or project folder")
        if path := QFileDialog.getExistingDirectory(self, title, str(projects_home())):
            self.open_project(Path(path))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_path(event):
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would delete the file
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _dropped_path(event):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            # Later, or the file manager would hang for as long as a dialog is open.
            QTimer.singleShot(0, self, partial(self.open_project, path))

    def _go_home(self) -> None:
        if self._may_leave():
            self._show_project(None)

    def _save(self) -> None:
        try:
            self.document.save()
            self.notice.tell("")
        except InputError as error:
            advice = self.tr("Your edits are still here. The File menu can save a copy elsewhere.")
            self.document.fail(f"{error}\n{advice}" if self.document.edits.unsaved else str(error))

    def _save_copy(self) -> None:
        title = self.tr("A folder for copies of the edited files")
        if folder := QFileDialog.getExistingDirectory(self, title, str(projects_home())):
            with self.document.reporting():
                copies = ", ".join(map(str, self.document.edits.save_copies(Path(folder))))
                self.notice.tell("")
                ask(self, self.tr("Wrote {}").format(copies), Button.Close)

    def _may_leave(self) -> bool:
        project = self.document.project
        if project is None or not self.document.modified:
            return True
        question = self.tr("Save the changes to {}?").format(project.title)
        answer = ask(self, question, Button.Save | Button.Discard | Button.Cancel)
        if answer == Button.Save:
            self._save()
        return answer == Button.Discard or not self.document.modified

    def _run(self, every_job: bool = False) -> None:
        self._started_from = self.workspace.tabs.current
        self.notice.tell("")
        run = self.runner.run_all if every_job else self.runner.run
        with self.document.reporting():
            self.document.follow_disk()
            if not self.plugins.ask_trust(every_job):
                return
            download = missing_download(self.document.folder)
            if download is None:
                run()
            elif self._may_download(download):
                run(download_into=self.document.folder)

    def _may_download(self, download: Download) -> bool:
        question = self.tr("This project needs {} ({:.0f} MB) from\n{}\n\nDownload it now?")
        question = question.format(download.title, download.size / 1e6, download.source)
        return ask(self, question, Button.Yes | Button.No) == Button.Yes

    def _show_results(self) -> None:
        """Unless they are in view already, or the user has moved on since starting the run."""
        workspace = self.workspace
        current = workspace.tabs.current
        if current is self._started_from and not current.shows_results:
            workspace.show_panel(workspace.tabs.results)

    def rebuild(self) -> None:
        """Hand over to a new window, in the theme and the language of the preferences."""
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        self._wind_down()
        appearance.apply(application, self.preferences)
        self.successor = MainWindow(self)
        self.successor.show()
        self.successor.runner.warm_up()
        self.close()
        self.deleteLater()

    @property
    def latest(self) -> "MainWindow":
        return self.successor.latest if self.successor else self

    def _wind_down(self) -> None:
        self.preferences.keep_state("geometry", self.saveGeometry())
        self.workspace.remember_layout()
        self.safeguards.stop()
        self.end_workers()

    def end_workers(self) -> None:
        self.runner.shut_down()
        for worker in self.findChildren(Worker):  # some panels have their own
            worker.shut_down()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.successor is not None or self._may_leave())
        if event.isAccepted():
            self._wind_down()


def _dropped_path(event: QDropEvent) -> Path | None:
    """Of a Caffe pair, the network and not its weights."""
    paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
    return min(paths, key=lambda path: path.suffix.lower() == ".caffemodel", default=None)
