"""The workspace's own panels, each imported only when it is built."""

from typing import TYPE_CHECKING

from studio.document import Document

if TYPE_CHECKING:
    from studio.panels.graph.panel import GraphPanel
    from studio.panels.results.layers import LayersPanel
    from studio.panels.results.summary import ResultsPanel
    from studio.panels.settings.panel import SettingsPanel
    from studio.panels.tensors.panel import TensorPanel


def graph(document: Document) -> "GraphPanel":
    from studio.panels.graph.panel import GraphPanel

    return GraphPanel(document)


def layers(document: Document) -> "LayersPanel":
    from studio.panels.results.layers import LayersPanel

    return LayersPanel(document)


def results(document: Document) -> "ResultsPanel":
    from studio.panels.results.summary import ResultsPanel

    return ResultsPanel(document)


def settings(document: Document) -> "SettingsPanel":
    from studio.panels.settings.panel import SettingsPanel

    return SettingsPanel(document)


def tensors(document: Document) -> "TensorPanel":
    from studio.panels.tensors.panel import TensorPanel

    return TensorPanel(document)
