"""Asks the simulating worker for weights and biases when the inspector wants them."""

from PySide6.QtCore import QObject

from engine.analysis.inspection import Inspection, Part
from studio.panels.tensors import tasks
from studio.panels.tensors.panel import TensorPanel
from studio.state.document import Document
from studio.state.result import Advice
from studio.state.runner import Runner
from studio.worker.messages import Failed
from studio.worker.supervisor import Request


class ConstantFetcher(QObject):
    def __init__(self, panel: TensorPanel, document: Document, runner: Runner) -> None:
        super().__init__(panel)
        self._panel, self._document, self._runner = panel, document, runner
        self._request: Request | None = None
        panel.constant_wanted.connect(self._fetch)

    def _fetch(self, part: Part | None) -> None:
        if self._request:
            self._request.dropped, self._request = True, None
        result, index = self._document.result, self._document.selection.layer
        if part is None or result is None or index is None:
            return
        layer = result.report.layers[index]
        if layer.placement == "cpu":
            advice = self.tr("This layer runs in float, with the model's own numbers.")
            self._panel.show_tensor(Advice(self.tr("Nothing is quantized here"), advice))
            return
        self._request = self._runner.simulator.submit(
            tasks.inspect_constant, result.job, layer, part, done=self._arrived, failed=self._failed
        )

    def _arrived(self, answer: Inspection | tasks.Lack) -> None:
        again = self.tr("Press F5 to run again.")
        advice = {
            "forgotten": Advice(self.tr("These tensors are no longer in memory"), again),
            "absent": Advice(
                self.tr("This layer stores no such tensor"),
                self.tr("Pick a convolution or a dense layer, or go back to Output."),
            ),
        }
        self._panel.show_tensor(answer if isinstance(answer, Inspection) else advice[answer])

    def _failed(self, failure: Failed) -> None:
        self._document.log_details(failure)
        self._panel.show_tensor(Advice(self.tr("No tensors to show"), failure.message))
