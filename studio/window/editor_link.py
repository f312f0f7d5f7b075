"""Keeps the editor at the layer that is chosen elsewhere, even before the editor is built."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from studio.state.document import Document, Place
from studio.window.views import Views

if TYPE_CHECKING:
    from studio.panels.editor.panel import EditorPanel
    from studio.panels.graph.nodes import Node
    from studio.panels.graph.panel import GraphPanel


class EditorLink(QObject):
    def __init__(self, document: Document, views: Views) -> None:
        super().__init__(views)
        self._document, self._views, self._view, self._layer = document, views, views.editor, ""
        views.editor.built.connect(self._watch_editor)
        views.graph.built.connect(self._watch_graph)
        document.reveal_requested.connect(self._reveal)
        document.selection.layer_changed.connect(self._follow_selection)

    def _watch_editor(self, panel: "EditorPanel") -> None:
        panel.wanted.connect(lambda: self._views.setCurrentWidget(panel))
        panel.move_to_layer(self._layer)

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
