"""What the network costs on its chip, and on all the others."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its tasks and must not load Qt's widgets.
    from PySide6.QtWidgets import QBoxLayout

    from studio import theme
    from studio.panels.performance.chips import ChipsPanel
    from studio.panels.performance.mode_switch import ModeSwitch
    from studio.panels.performance.panel import PerformancePanel

    document, tabs, run_bar = window.document, window.workspace.tabs, window.run_bar
    performance, chips = PerformancePanel(document, window.runner), ChipsPanel(document)
    place = tabs.indexOf(window.workspace.layers) + 1
    tabs.insertTab(place, performance, theme.icon("gauge"), performance.title)
    tabs.insertTab(place + 1, chips, theme.icon("chip"), chips.title)
    tools = run_bar.layout()
    assert isinstance(tools, QBoxLayout)
    tools.insertWidget(tools.indexOf(run_bar.run_button), ModeSwitch(document))
