"""The menu bar."""

import platform
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, qVersion
from PySide6.QtWidgets import QMessageBox

from engine.project import PROJECT_FILE
from studio import text
from studio.dialogs.utilities.menu import ToolsMenu
from studio.panels.task_bar import TaskBar
from studio.widgets.basics import ask, command
from studio.window.appearance import ChoiceMenu
from studio.window.command_bar import COMMAND_LINE

if TYPE_CHECKING:
    from studio.window.main_window import MainWindow


class Menus(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, bar = window, window.menuBar()
        self.file = file = bar.addMenu(self.tr("&File"))
        file.addActions([window.new_action, window.open_action, window.open_folder_action])
        self.recent = file.addMenu(self.tr("Open &recent"))
        file.addSeparator()
        file.addActions([window.save_action, window.copy_action])
        file.addSeparator()
        file.addActions(window.exports.all)
        file.addSeparator()
        file.addAction(window.close_action)
        file.addAction(command(window, self.tr("&Quit"), window.close, "Ctrl+Q"))
        self.edit = bar.addMenu(self.tr("&Edit"))
        self.edit.addActions([window.undo_action, window.redo_action])
        self.edit.addSeparator()
        self.edit.addActions(window.jobs.all)
        self.view = bar.addMenu(self.tr("&View"))
        self.run = bar.addMenu(self.tr("&Run"))
        self.run.addActions([window.run_action, window.run_all_action, window.cancel_action])
        self.run.addSeparator()
        self.run.addActions([window.plugins.outline_action, window.plugins.review_action])
        bar.addMenu(ToolsMenu(window, window.document))
        self.about = command(window, self.tr("&About NPU Studio"), self._tell_about)
        self.about.setProperty(COMMAND_LINE, "--version")
        bar.addMenu(self.tr("&Help")).addAction(self.about)
        self._fill_view_menu()

    def _fill_view_menu(self) -> None:
        window, workspace, view = self._window, self._window.workspace, self.view
        reset = command(window, self.tr("&Reset layout"), workspace.reset_layout)
        for group in (
            workspace.modes.actions(),
            [*(dock.toggleViewAction() for dock in workspace.docks), reset],
        ):
            view.addActions(group)
            view.addSeparator()
        self.of_a_project = view.actions()
        themes = {"": self.tr("Dark"), "light": self.tr("Light")}
        languages = {"": self.tr("System"), "en": "English", "zh_CN": "简体中文"}
        self.theme = ChoiceMenu(view, self.tr("&Theme"), window.preferences, "theme", themes)
        self.language = ChoiceMenu(
            view, self.tr("&Language"), window.preferences, "language", languages
        )
        for menu in (self.theme, self.language):
            view.addMenu(menu)
            menu.changed.connect(window.rebuild)
        view.aboutToShow.connect(self._follow_work)

    def follow_state(self, has_project: bool) -> None:
        for action in self.of_a_project:
            action.setEnabled(has_project)
        self._follow_work()

    def _follow_work(self) -> None:
        """Another theme or language takes a new window, which would end a run or a task."""
        bars = self._window.findChildren(TaskBar)
        is_busy = self._window.runner.running or any(bar.worker.busy for bar in bars)
        for menu in (self.theme, self.language):
            menu.menuAction().setEnabled(not is_busy)

    def list_recent(self, paths: list[Path]) -> None:
        for action in self.recent.actions():
            self.recent.removeAction(action)
            action.deleteLater()
        for path in paths:
            title = text.menu_text(str(path.parent if path.name == PROJECT_FILE else path))
            open_it = partial(self._window.open_project, path)
            self.recent.addAction(command(self.recent, title, open_it))
        self.recent.setEnabled(bool(paths))

    def _tell_about(self) -> None:
        try:
            release = version("npu-studio")
        except PackageNotFoundError:
            release = self.tr("(not installed)")
        purpose = self.tr(
            "Converts, quantizes and simulates a trained network for an embedded NPU.\n"
            "Its compiled files run in this simulator, and not on a board."
        )
        parts = f"Python {platform.python_version()} · Qt {qVersion()}"
        words = f"NPU Studio {release}\n\n{purpose}\n\n{parts}"
        ask(self._window, words, QMessageBox.StandardButton.Close)
