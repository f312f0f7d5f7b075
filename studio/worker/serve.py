"""The worker's side: call the functions that arrive on standard input, and send back events."""

import logging
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO

from engine import events
from engine.errors import InputError
from studio.worker.messages import Done, Failed, LogLine

PROGRESS_SECONDS = 0.03
SEVERITIES = {logging.WARNING: "warning", logging.ERROR: "error", logging.CRITICAL: "error"}


class Outbox(logging.Handler):
    def __init__(self, stream: BinaryIO) -> None:
        super().__init__()
        self._stream = stream
        self._writing = threading.Lock()
        self._stage, self._due = "", 0.0

    def send(self, message: object) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        with self._writing:
            try:
                self._stream.write(data)
                self._stream.flush()
            except OSError:  # the window is gone
                os._exit(1)

    def emit(self, record: logging.LogRecord) -> None:
        severity = SEVERITIES.get(record.levelno, "info")
        self.send(LogLine(record.getMessage(), events.user_level(record), severity))

    def send_progress(self, progress: events.Progress) -> None:
        now = time.monotonic()
        if progress.stage != self._stage or now >= self._due:
            self._stage, self._due = progress.stage, now + PROGRESS_SECONDS
            self.send(progress)


def _outcome(task: Callable[..., Any], arguments: tuple[Any, ...]) -> Done | Failed:
    try:
        return Done(task(*arguments))
    except InputError as error:
        return Failed(str(error))
    except Exception as error:
        return Failed(f"{type(error).__name__}: {error}", traceback.format_exc())


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the window decides when this process ends
    # Native libraries print. That must not land among the messages.
    outbox = Outbox(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    events.log.addHandler(outbox)
    events.log.setLevel(events.EVERYTHING)
    with events.watching_progress(outbox.send_progress):
        while True:
            try:
                task, arguments = pickle.load(sys.stdin.buffer)
            except EOFError:
                return
            outbox.send(_outcome(task, arguments))
