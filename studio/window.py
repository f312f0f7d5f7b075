"""The main window: its commands, and the way from the welcome page into a project."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMainWindow, QMessageBox, QStackedWidget, QWidget

from engine.config.fields import CONFIG
from engine.downloads import Download, missing_download
from engine.errors import InputError
from engine.examples import copy_example, projects_home
from engine.project import PROJECT_FILE, Project
from studio import text, theme
from studio.document import Document
from studio.new_project import NewProjectDialog
from studio.opening import open_source
from studio.preferences import Preferences
from studio.run_bar import RunBar
from studio.runner import Runner
from studio.welcome import WelcomePage
from studio.widgets import Notice, ask, column, frame
from studio.workspace import Workspace

Button = QMessageBox.StandardButton


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences()
        self.document = Document(self)
        self.runner = Runner(self.document)
        self._declare_commands()
        self.welcome = WelcomePage(self.new_action, self.open_action)
        self.workspace = Workspace(self.document)
        self.run_bar = RunBar(self.run_action, self.cancel_action)
        self.notice = Notice("error", closable=True)
        self._started_from: QWidget | None = None
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.workspace)
        layout = column(self.notice, self.pages, gap=0)
        layout.setStretchFactor(self.pages, 1)
        self.setCentralWidget(frame(layout))
        self._build_menus()
        self._build_tool_bar()
        self._connect()
        self.setWindowIcon(theme.icon("logo"))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        if not self.restoreGeometry(self.preferences.geometry):
            self.resize(QSize(1366, 768).boundedTo(self.screen().availableSize()))
        self._show_project(None)
        self.runner.warm_up()

    def _command(
        self, title: str, handler: Callable[[], object], keys: str = "", icon: str = ""
    ) -> QAction:
        action = QAction(title, self)
        action.setIconText(title.replace("&", ""))
        action.setShortcut(QKeySequence(keys))
        if icon:
            action.setIcon(theme.icon(icon))
            action.setToolTip(f"{action.iconText()} ({keys})")
        action.triggered.connect(lambda: handler())
        return action

    def _declare_commands(self) -> None:
        command = self._command
        self.new_action = command(self.tr("&New project…"), self._new, "Ctrl+N", "new")
        self.open_action = command(
            self.tr("&Open project or config…"), self._browse, "Ctrl+O", "open"
        )
        self.save_action = command(self.tr("&Save"), self._save, "Ctrl+S", "save")
        self.close_action = command(self.tr("&Close project"), self._go_home, "Ctrl+W", "home")
        self.run_action = command(self.tr("&Convert and simulate"), self._run, "F5", "run")
        self.cancel_action = command(self.tr("C&ancel"), self.runner.cancel, "Shift+F5", "stop")

    def _build_menus(self) -> None:
        file = self.menuBar().addMenu(self.tr("&File"))
        file.addActions([self.new_action, self.open_action])
        self._recent_menu = file.addMenu(self.tr("Open &recent"))
        file.addSeparator()
        file.addActions([self.save_action, self.close_action])
        file.addSeparator()
        file.addAction(self._command(self.tr("&Quit"), self.close, "Ctrl+Q"))
        self.menuBar().addMenu(self.tr("&Run")).addActions([self.run_action, self.cancel_action])
        self._view_menu = view = self.menuBar().addMenu(self.tr("&View"))
        tabs = self.workspace.tabs
        for index in range(tabs.count()):
            show = partial(tabs.setCurrentIndex, index)
            view.addAction(self._command(tabs.tabText(index), show, f"Ctrl+{index + 1}"))
        view.addSeparator()
        view.addActions([dock.toggleViewAction() for dock in self.workspace.docks])
        view.addAction(self._command(self.tr("&Reset layout"), self.workspace.reset_layout))

    def _build_tool_bar(self) -> None:
        self._tool_bar = tools = self.addToolBar(self.tr("Tools"))
        tools.setMovable(False)
        tools.setIconSize(QSize(20, 20))
        tools.addAction(self.close_action)
        tools.addSeparator()
        tools.addActions([self.new_action, self.open_action, self.save_action])
        tools.addWidget(self.run_bar)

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

    def _follow_state(self) -> None:
        project, running = self.document.project, self.runner.running
        self.setWindowTitle(f"{project.title}[*] – NPU Studio" if project else "NPU Studio[*]")
        self.setWindowModified(self.document.modified)
        self.workspace.mark_unsaved(self.document.modified)
        self.save_action.setEnabled(self.document.modified)
        self.close_action.setEnabled(project is not None)
        self.run_action.setEnabled(project is not None and not running)
        self.cancel_action.setEnabled(running)
        self._view_menu.menuAction().setEnabled(project is not None)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.document.fail(str(error))

    def open_project(self, path: Path) -> None:
        if self._may_leave():
            with self._reporting():
                self._show_project(*open_source(path))

    def open_example(self, name: str) -> None:
        with self._reporting():
            self.open_project(copy_example(name))

    def _show_project(self, project: Project | None, job_index: int = 0) -> None:
        self.notice.tell("")
        self.runner.abandon_project()
        self.workspace.log.clear()
        self.document.open(project, job_index)
        if project:
            vendor = self.document.vendor
            unsaved = vendor and not project.path.exists()
            self.preferences.add_recent(vendor.config.path if vendor and unsaved else project.path)
        self._list_recent()
        self._tool_bar.setVisible(project is not None)
        self.pages.setCurrentWidget(self.workspace if project else self.welcome)
        vendor = self.document.vendor
        panel = self.workspace.settings if vendor and vendor.missing else self.workspace.graph
        self.workspace.show_panel(panel)
        (panel if project else self.welcome).setFocus()

    def _list_recent(self) -> None:
        recent = self.preferences.recent
        self.welcome.show_recent(recent)
        for action in self._recent_menu.actions():
            self._recent_menu.removeAction(action)
            action.deleteLater()
        for path in recent:
            title = text.menu_text(str(path.parent if path.name == PROJECT_FILE else path))
            self._recent_menu.addAction(self._command(title, partial(self.open_project, path)))
        self._recent_menu.setEnabled(bool(recent))

    def _new(self) -> None:
        if not self._may_leave():
            return
        dialog = NewProjectDialog(self)
        if dialog.exec():
            self._show_project(dialog.project)
            self.workspace.show_panel(self.workspace.settings)
        dialog.deleteLater()

    def _browse(self) -> None:
        title, patterns = self.tr("Open project or config"), " ".join(CONFIG.patterns)
        kinds = self.tr("Projects and vendor configs (*.toml {});;All files (*)").format(patterns)
        if path := QFileDialog.getOpenFileName(self, title, str(projects_home()), kinds)[0]:
            self.open_project(Path(path))

    def _go_home(self) -> None:
        if self._may_leave():
            self._show_project(None)

    def _save(self) -> None:
        with self._reporting():
            self.document.save()
            self.notice.tell("")

    def _may_leave(self) -> bool:
        project = self.document.project
        if project is None or not self.document.modified:
            return True
        question = self.tr("Save the changes to {}?").format(project.title)
        answer = ask(self, question, Button.Save | Button.Discard | Button.Cancel)
        if answer == Button.Save:
            self._save()
        return answer == Button.Discard or not self.document.modified

    def _run(self) -> None:
        self._started_from = self.workspace.tabs.currentWidget()
        self.notice.tell("")
        with self._reporting():
            download = missing_download(self.document.folder)
            if download is None:
                self.runner.run()
            elif self._may_download(download):
                self.runner.run(download_into=self.document.folder)

    def _may_download(self, download: Download) -> bool:
        question = self.tr("This project needs {} ({:.0f} MB) from\n{}\n\nDownload it now?")
        question = question.format(download.title, download.size / 1e6, download.source)
        return ask(self, question, Button.Yes | Button.No) == Button.Yes

    def _show_results(self) -> None:
        """Unless they are in view already, or the user has moved on since starting the run."""
        current = self.workspace.tabs.currentWidget()
        if current is self._started_from and current is not self.workspace.layers:
            self.workspace.show_panel(self.workspace.results)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_leave():
            event.ignore()
            return
        self.preferences.geometry = self.saveGeometry()
        self.runner.shut_down()
        event.accept()
