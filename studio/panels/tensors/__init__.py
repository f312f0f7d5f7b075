"""The tensor inspector."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.panels.tensors.panel import TensorPanel
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    def connect(panel: "TensorPanel") -> None:
        # Late, because a worker imports this package for its task and must not load Qt's widgets.
        from studio.panels.tensors.fetching import ConstantFetcher

        ConstantFetcher(panel, window.document, window.runner)

    window.workspace.tensors_view.built.connect(connect)
