"""The layer graph."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    """Add the graph's export to the File menu."""
    from PySide6.QtCore import QCoreApplication

    from studio.widgets import command

    view, title = window.workspace.graph_view, QCoreApplication.translate("graph", "Export &graph…")
    export = command(window, title, lambda: view.panel.ask_to_export())
    window.menus.add_export(export)
    window.menus.file.aboutToShow.connect(
        lambda: export.setEnabled(view.panel.export_button.isEnabled())
    )
