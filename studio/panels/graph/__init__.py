"""The layer graph."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    """Add the graph's export to the File menu."""
    from PySide6.QtCore import QCoreApplication
    from PySide6.QtGui import QAction
    from PySide6.QtWidgets import QMenu

    panel = window.workspace.graph
    export = QAction(QCoreApplication.translate("graph", "Export &graph…"), window)
    export.triggered.connect(panel.ask_to_export)
    menus = window.menuBar().findChildren(QMenu)
    file_menu = next(menu for menu in menus if window.close_action in menu.actions())
    file_menu.insertAction(window.close_action, export)
    file_menu.aboutToShow.connect(lambda: export.setEnabled(panel.export_button.isEnabled()))
