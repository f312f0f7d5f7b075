"""The window's side: a thread that feeds one worker process and turns its events into signals."""

import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

from engine.events import Progress
from studio.worker.collection import uncollected
from studio.worker.messages import Done, Failed, LogLine

PACKAGE_ROOT = Path(__file__).parents[2]
START = "import sys; sys.path.append(sys.argv[1]); from studio.worker.serve import serve; serve()"


@dataclass(eq=False)
class Request:
    task: Callable[..., Any]
    arguments: tuple[Any, ...]
    done: Callable[[Any], object]
    failed: Callable[[Failed], object]
    dropped: bool = False  # nobody wants the answer any more


def _environment() -> dict[str, str]:
    """Keep the current folder, which may be a project, off the worker's module path."""
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    absolute = os.pathsep.join(entry for entry in entries if Path(entry).is_absolute())
    return {**os.environ, "PYTHONSAFEPATH": "1", "PYTHONPATH": absolute, "PYTHONFAULTHANDLER": "1"}


class _Child:
    def __init__(self) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `end`)
        self._killed = False
        self.process = subprocess.Popen(
            [sys.executable, "-c", START, str(PACKAGE_ROOT)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            env=_environment(),
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    @property
    def alive(self) -> bool:
        return not self._killed and self.process.poll() is None

    def call(self, request: Request) -> Iterator[object]:
        answers = self.process.stdout
        assert self.process.stdin and isinstance(answers, BufferedReader)
        self.process.stdin.write(pickle.dumps((request.task, request.arguments)))
        self.process.stdin.flush()
        message = None
        while not isinstance(message, Done | Failed):
            answers.peek()  # waits, with the collector still on
            with uncollected():
                message = pickle.load(answers)
            yield message

    def kill(self) -> None:
        self._killed = True
        self.process.kill()

    def end(self) -> str:
        """Release everything, and return the exit status with the last of what was printed."""
        self.kill()
        with suppress(OSError), self.process:  # closes the pipes and waits
            pass
        with self._output as output:
            output.seek(max(0, output.seek(0, os.SEEK_END) - 4000))
            printed = output.read().decode(errors="replace")
        return f"Exit status {self.process.returncode}\n{printed}".strip()


class Worker(QThread):
    """Runs tasks in order. The process starts on demand, and again after a crash or a cancel.

    Signals and callbacks arrive on the window's thread.
    """

    progressed = Signal(object)
    logged = Signal(object)
    submitting = Signal(object)  # a task. What is submitted in answer runs before it.
    _received = Signal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._queue: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._open: list[Request] = []
        self._child: _Child | None = None
        self._changing_child = threading.Lock()
        self._received.connect(self._deliver)

    @property
    def busy(self) -> bool:
        return any(not request.dropped for request in self._open)

    @property
    def process_id(self) -> int | None:
        child = self._child
        return child.process.pid if child else None

    def submit(
        self,
        task: Callable[..., Any],
        *arguments: Any,
        done: Callable[[Any], object],
        failed: Callable[[Failed], object],
    ) -> Request:
        self.submitting.emit(task)
        request = Request(task, arguments, done, failed)
        self._open = [*(other for other in self._open if not other.dropped), request]
        self._queue.put(request)
        self.start()
        return request

    def cancel(self) -> None:
        """Drop every request and kill the process, without waiting for it."""
        with self._changing_child:
            for request in self._open:
                request.dropped = True
            if self._child:
                self._child.kill()

    def shut_down(self) -> None:
        self.cancel()
        if self.isRunning():
            self._queue.put(None)
            self.wait()

    def run(self) -> None:
        while request := self._queue.get():
            try:
                if child := self._child_for(request):
                    for message in child.call(request):
                        self._received.emit(request, message)
            except Exception as error:  # a dying process can break the stream at any byte
                details = self._end_child() or str(error)
                crash = self.tr(
                    "The worker process stopped unexpectedly, perhaps for lack of memory. "
                    "Your project is unharmed: try again."
                )
                self._received.emit(request, Failed(crash, details))
        self._end_child()

    def _child_for(self, request: Request) -> _Child | None:
        if self._child and not self._child.alive:
            self._end_child()
        with self._changing_child:
            if request.dropped:
                return None
            self._child = self._child or _Child()
            return self._child

    def _end_child(self) -> str:
        with self._changing_child:
            child, self._child = self._child, None
        return child.end() if child else ""

    def _deliver(self, request: Request, message: object) -> None:
        if request.dropped:
            return
        match message:
            case Progress():
                self.progressed.emit(message)
            case LogLine():
                self.logged.emit(message)
            case Done(result):
                request.dropped = True
                request.done(result)
            case Failed():
                request.dropped = True
                request.failed(message)
