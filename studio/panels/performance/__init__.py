"""What the network costs on its chip, and on all the others."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its tasks and must not load Qt's widgets.
    from PySide6.QtCore import QCoreApplication
    from PySide6.QtWidgets import QBoxLayout, QWidget

    from studio.panels.performance.mode_switch import ModeSwitch
    from studio.workspace import SHOWS_RESULTS

    document, workspace, run_bar = window.document, window.workspace, window.run_bar

    def build_performance() -> QWidget:
        from studio.panels.performance.panel import PerformancePanel

        return PerformancePanel(document, window.runner)

    def build_chips() -> QWidget:
        from studio.panels.performance.chips import ChipsPanel

        return ChipsPanel(document)

    title = QCoreApplication.translate("PerformancePanel", "Performance")
    purpose = QCoreApplication.translate("features", "Estimated time and memory on the chip")
    view = workspace.add_view("gauge", title, build_performance, after=workspace.layers_view)
    workspace.describe(view, purpose, "profile {job}", SHOWS_RESULTS)
    title = QCoreApplication.translate("ChipsPanel", "Chips")
    purpose = QCoreApplication.translate("features", "The same network on every chip")
    view = workspace.add_view("chip", title, build_chips, after=view)
    workspace.describe(view, purpose, "profile {job} --all-targets")
    tools = run_bar.layout()
    assert isinstance(tools, QBoxLayout)
    tools.insertWidget(tools.indexOf(run_bar.run_button), ModeSwitch(document))
