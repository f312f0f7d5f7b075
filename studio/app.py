"""Starting the application."""

import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType

from PySide6.QtGui import QPixmapCache
from PySide6.QtWidgets import QApplication

from studio.window import appearance
from studio.window.main_window import MainWindow
from studio.window.preferences import Preferences

# Qt keeps a copy of each picture that a label has shown, and few are shown twice.
PIXMAP_CACHE_KIB = 2048


def application() -> QApplication:
    existing = QApplication.instance()
    result = existing if isinstance(existing, QApplication) else QApplication(sys.argv[:1])
    result.setApplicationName("NPU Studio")
    QPixmapCache.setCacheLimit(PIXMAP_CACHE_KIB)
    appearance.apply(result, Preferences())
    return result


@contextmanager
def reporting_exceptions(window: MainWindow) -> Iterator[None]:
    """Qt hands an exception in a slot to `sys.excepthook`. Show it, and pass it on."""
    previous = sys.excepthook

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        previous(kind, error, trace)
        message = QApplication.translate("app", "NPU Studio met an internal error: {}")
        details = "".join(traceback.format_exception(error))
        window.latest.document.fail(message.format(repr(error)), details)

    sys.excepthook = report
    try:
        yield
    finally:
        sys.excepthook = previous


def main(project: Path | None) -> int:
    qt = application()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # or Ctrl+C waits for the next Qt event
    window = MainWindow()
    try:
        with reporting_exceptions(window):
            window.show()
            qt.processEvents()  # it appears before anything else is done
            if project:
                window.open_project(project)
            window.prepare()
            return qt.exec()
    finally:
        window.latest.end_workers()
