"""A board's dumps against the simulator."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its task and must not load Qt's widgets.
    from studio import theme
    from studio.panels.board.panel import BoardPanel

    panel, workspace = BoardPanel(window.document, window.runner), window.workspace
    place = workspace.tabs.indexOf(workspace.settings)
    workspace.tabs.insertTab(place, panel, theme.icon("board"), panel.title)
