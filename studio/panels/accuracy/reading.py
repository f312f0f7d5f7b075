"""Reads a job's history a few runs at a time, so that a long one does not stall the window."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, QTimer, Signal

from engine.errors import InputError
from engine.events import collecting_warnings
from engine.history import RunRecord, each_run
from studio.state.document import Document
from studio.worker.messages import LogLine

LAYERS_IN_A_SLICE = 300


class HistoryReader(QObject):
    begun = Signal(object)  # the newest runs, if more are to come
    finished = Signal(object)  # all runs, the newest first

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._unread: Iterator[RunRecord] = iter(())
        self._runs: list[RunRecord] = []
        self._warned: set[str] = set()
        self._pause = QTimer(self, singleShot=True, interval=1)
        self._pause.timeout.connect(self._read_slice)

    def start(self) -> None:
        self._pause.stop()
        self._unread, self._runs = self._history(), []
        self._read_slice()
        if self._pause.isActive():
            self.begun.emit(list(self._runs))

    def _history(self) -> Iterator[RunRecord]:
        document = self._document
        if document.project is None:
            return iter(())
        try:
            return each_run(document.result.job if document.result else document.job())
        except InputError:
            return iter(())

    def _read_slice(self) -> None:
        layers = 0
        with collecting_warnings() as warnings:
            while layers < LAYERS_IN_A_SLICE and (run := next(self._unread, None)):
                self._runs.append(run)
                layers += len(run.report.layers)
        for warning in warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                self._document.logged.emit(LogLine(warning, severity="warning"))
        if layers < LAYERS_IN_A_SLICE:
            self.finished.emit(self._runs)
        else:
            self._pause.start()
