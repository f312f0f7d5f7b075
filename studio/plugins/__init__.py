"""Custom layers in the window: the question of trust, and the outline of a new plug-in."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its task and must not load Qt's widgets.
    from studio.plugins.strip import PluginStrip

    PluginStrip(window)


def may_run(window: "MainWindow", every_job: bool) -> bool:
    """Ask about each plug-in that the run needs and the user has not trusted yet."""
    from studio.plugins.strip import PluginStrip

    strip = window.findChild(PluginStrip)
    assert strip is not None
    return strip.ask_trust(every_job)
