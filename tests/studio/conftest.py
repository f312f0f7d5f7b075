import os
import sys
from functools import cache

import pytest

from engine.examples import examples

if sys.platform == "linux" and not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

_examples_once = cache(examples)


@pytest.fixture(scope="session")
def application(qapp):
    from studio import theme

    theme.apply(qapp)  # and not the theme or the language that this computer's user prefers
    theme.style_plots()
    return qapp


@pytest.fixture(scope="session")
def spares():
    from tests.studio.spare_workers import Spares

    kept = Spares()
    yield kept
    kept.end()


@pytest.fixture
def examples_read_once(monkeypatch):
    """Reading them is a third of the cost of a window."""
    for module in ("engine.examples", "studio.window.welcome"):
        monkeypatch.setattr(f"{module}.examples", _examples_once)


@pytest.fixture
def user(application, spares, examples_read_once, qtbot, tmp_path, monkeypatch):
    """Someone at a fresh window. pytest-qt fails the test if a slot raises."""
    from PySide6.QtCore import QEvent

    from studio import theme
    from studio.app import reporting_exceptions
    from studio.window.main_window import MainWindow
    from studio.worker import supervisor
    from tests.studio.user import User

    monkeypatch.setenv("NPU_STUDIO_HOME", str(tmp_path / "home"))
    children = []

    def recorded_child():
        children.append(spares.take())
        return children[-1]

    monkeypatch.setattr(supervisor, "_Child", recorded_child)
    window = MainWindow()
    window.resize(1366, 768)
    with reporting_exceptions(window):
        with qtbot.waitExposed(window):
            window.show()
        yield User(window, qtbot)
        window = window.latest
        spares.are_mortal = False
        window.document.open(None)  # so that nothing asks about unsaved changes
        assert window.close()
    assert not any(worker.isRunning() for worker in window.findChildren(supervisor.Worker))
    assert all(c.process.returncode is not None or c in spares.children for c in children)
    window.deleteLater()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if theme.colors is not theme.DARK:
        theme.apply(application)
