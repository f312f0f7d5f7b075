"""Each panel is imported only when it is built, so that the window appears soon."""

from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from studio import theme
from studio.state.document import Document
from studio.state.runner import Runner

if TYPE_CHECKING:
    from studio.panels.editor.panel import EditorPanel
    from studio.panels.graph.panel import GraphPanel
    from studio.panels.results.layers import LayersPanel
    from studio.panels.results.summary import ResultsPanel
    from studio.panels.settings.panel import SettingsPanel
    from studio.panels.tensors.panel import TensorPanel


class Builders(NamedTuple):
    document: Document
    runner: Runner
    run: QAction  # which asks about plug-ins and downloads first

    def graph(self) -> "GraphPanel":
        from studio.panels.graph.panel import GraphPanel

        return GraphPanel(self.document)

    def results(self) -> "ResultsPanel":
        from studio.panels.results.summary import ResultsPanel

        return ResultsPanel(self.document)

    def diagnosis(self) -> QWidget:
        from studio.panels.diagnosis import DiagnosisPanel

        return DiagnosisPanel(self.document, self.runner, self.run)

    def layers(self) -> "LayersPanel":
        from studio.panels.results.layers import LayersPanel

        return LayersPanel(self.document)

    def accuracy(self) -> QWidget:
        from studio.panels.accuracy.panel import AccuracyPanel

        theme.style_plots()
        return AccuracyPanel(self.document, self.runner, self.run)

    def evaluation(self) -> QWidget:
        from studio.panels.evaluation.panel import EvaluationPanel

        return EvaluationPanel(self.document)

    def performance(self) -> QWidget:
        from studio.panels.performance.panel import PerformancePanel

        return PerformancePanel(self.document, self.runner)

    def chips(self) -> QWidget:
        from studio.panels.performance.chips import ChipsPanel

        return ChipsPanel(self.document)

    def sweep(self) -> QWidget:
        from studio.panels.sweep.panel import SweepPanel

        return SweepPanel(self.document)

    def board(self) -> QWidget:
        from studio.panels.board.panel import BoardPanel

        theme.style_plots()
        return BoardPanel(self.document, self.runner)

    def editor(self) -> "EditorPanel":
        from studio.panels.editor.panel import EditorPanel

        return EditorPanel(self.document)

    def settings(self) -> "SettingsPanel":
        from studio.panels.settings.panel import SettingsPanel

        return SettingsPanel(self.document)

    def tensors(self) -> "TensorPanel":
        from studio.panels.tensors.fetching import ConstantFetcher
        from studio.panels.tensors.panel import TensorPanel

        theme.style_plots()
        panel = TensorPanel(self.document)
        ConstantFetcher(panel, self.document, self.runner)
        return panel
