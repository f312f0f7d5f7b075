"""The text editor that prototxts and configs share, and the Editor tab."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication

from studio import theme
from studio.panels.editor.panel import EditorPanel

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    workspace = window.workspace
    panel = EditorPanel(window.document)
    place = workspace.tabs.indexOf(workspace.settings)
    title = QCoreApplication.translate("EditorPanel", "Editor")
    tip = QCoreApplication.translate("EditorPanel", "The prototxt as text. The graph follows it.")
    workspace.tabs.insertTab(place, panel, theme.icon("editor"), title)
    workspace.tabs.setTabToolTip(place, tip)
    panel.wanted.connect(lambda: workspace.show_panel(panel))
    workspace.graph.canvas.picked.connect(lambda node: panel.move_to_layer(node.box.name))
