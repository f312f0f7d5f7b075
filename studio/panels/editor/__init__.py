"""The text editor that prototxts and configs share, and the Editor tab."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QObject

from studio.document import Place

if TYPE_CHECKING:
    from studio.panels.editor.panel import EditorPanel
    from studio.panels.graph.nodes import Node
    from studio.panels.graph.panel import GraphPanel
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    _EditorView(window)


class _EditorView(QObject):
    """Until the editor is built, this notes which layer it is to open at."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._document, self._workspace, self._layer = window.document, window.workspace, ""
        title = QCoreApplication.translate("EditorPanel", "Editor")
        tip = QCoreApplication.translate(
            "EditorPanel", "The prototxt as text. The graph follows it."
        )
        self._view = window.workspace.add_view("editor", title, self._build)
        window.workspace.describe(self._view, tip)
        window.workspace.graph_view.built.connect(self._watch_graph)
        if window.workspace.graph_view.is_built:
            self._watch_graph(window.workspace.graph)
        window.document.reveal_requested.connect(self._reveal)
        window.document.selection.layer_changed.connect(self._follow_selection)

    def _build(self) -> "EditorPanel":
        from studio.panels.editor.panel import EditorPanel

        panel = EditorPanel(self._document)
        panel.wanted.connect(lambda: self._workspace.show_panel(panel))
        panel.move_to_layer(self._layer)
        return panel

    def _watch_graph(self, graph: "GraphPanel") -> None:
        graph.canvas.picked.connect(self._follow_pick)

    def _follow_pick(self, node: "Node") -> None:
        self._move_to(node.box.name)

    def _follow_selection(self) -> None:
        index = self._document.selection.layer
        if index is not None and (sources := self._document.layers[index].sources):
            self._move_to(sources[0])

    def _move_to(self, layer: str) -> None:
        self._layer = layer
        if self._view.is_built:
            self._view.panel.move_to_layer(layer)

    def _reveal(self, place: Place) -> None:
        is_bare_line = place.line and not place.layer and place.file == self._document.prototxt_path
        if self._view.is_built or is_bare_line:
            self._view.panel.reveal(place)
        elif place.layer:
            self._layer = place.layer
