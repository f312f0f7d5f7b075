"""The Accuracy tab, with the history of runs, and the export of the report."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its task and must not load Qt's widgets.
    from PySide6.QtWidgets import QMenu

    from studio import theme
    from studio.panels.accuracy.exporting import ExportReportAction
    from studio.panels.accuracy.panel import AccuracyPanel

    panel, tabs = AccuracyPanel(window.document), window.workspace.tabs
    place = tabs.indexOf(window.workspace.layers) + 1
    tabs.insertTab(place, panel, theme.icon("accuracy"), panel.title)
    export = ExportReportAction(window, window.document, window.runner.drawer)
    menus = window.menuBar().findChildren(QMenu)
    file_menu = next(menu for menu in menus if window.close_action in menu.actions())
    file_menu.insertAction(window.close_action, export)
