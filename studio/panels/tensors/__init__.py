"""The tensor inspector."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its task and must not load Qt's widgets.
    from studio.panels.tensors.fetching import ConstantFetcher

    window.workspace.tensors_view.built.connect(
        lambda panel: ConstantFetcher(panel, window.document, window.runner)
    )
