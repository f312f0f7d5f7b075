"""Processes of this computer, each fed by a thread of its own.

A shared pool such as `ProcessPoolExecutor` fails every task when one process dies. Here the
task at fault is known, and the others never notice.
"""

import logging
import multiprocessing
import os
import queue
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from engine.cluster.workers import Pending, Setup, WorkerCrashed, Workers, apply_setup
from engine.errors import InputError
from engine.events import log

_ATTEMPTS = 2  # the first death may be no fault of the task's
_ENVIRONMENT = {
    "PYTHONSAFEPATH": "1",  # or a Python file in the current folder could pose as a module
    "OPENBLAS_NUM_THREADS": "1",
}
_starting = threading.Lock()


class _Call(NamedTuple):
    future: Future[Any]
    task: Callable[..., Any]
    arguments: tuple[Any, ...]


class LocalWorkers(Workers):
    share_files = True

    def __init__(self, count: int) -> None:
        self.count = count
        self._calls: queue.SimpleQueue[_Call | None] = queue.SimpleQueue()
        self._feeders = [_Feeder(self._calls) for _ in range(count)]

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Pending:
        future: Future[Any] = Future()
        self._calls.put(_Call(future, task, arguments))
        return Pending(future.result, future.cancel)

    def _submitter(self, setup: Setup) -> Callable[[Any], Pending]:
        return partial(self.submit, apply_setup, setup)

    def close(self) -> None:
        for feeder in self._feeders:
            feeder.stop()
            self._calls.put(None)
        for feeder in self._feeders:
            feeder.join()


class _Feeder(threading.Thread):
    _pipe: Any  # a Connection, whose class is another on Windows
    _setup_key: str | None  # of the setup that the process holds

    def __init__(self, calls: queue.SimpleQueue[_Call | None]) -> None:
        super().__init__(daemon=True)
        self._calls = calls
        self._stopped = False
        self._spawn()
        self.start()

    def stop(self) -> None:
        with _starting:
            self._stopped = True
            self._process.kill()

    def run(self) -> None:
        while call := self._calls.get():
            if call.future.set_running_or_notify_cancel():
                try:
                    call.future.set_result(self._outcome(call))
                except Exception as error:
                    call.future.set_exception(error)
        self._reap()

    def _outcome(self, call: _Call) -> Any:
        for _ in range(_ATTEMPTS):
            try:
                self._pipe.send((call.task, self._without_known_setup(call)))
                result, error = self._pipe.recv()
            except (EOFError, OSError):
                self._reap()
                self._spawn()
                continue
            if error is not None:
                self._setup_key = None  # it may be the setup that failed
                raise error
            return result
        raise WorkerCrashed

    def _without_known_setup(self, call: _Call) -> tuple[Any, ...]:
        if call.task is not apply_setup:
            return call.arguments
        setup, part = call.arguments
        known, self._setup_key = self._setup_key == setup.key, setup.key
        return setup._replace(make=None) if known else setup, part

    def _spawn(self) -> None:
        context = multiprocessing.get_context("spawn")
        with _starting, _worker_environment():
            if self._stopped:
                raise WorkerCrashed
            self._setup_key = None
            self._pipe, far_end = context.Pipe()
            self._process = context.Process(target=_serve, args=(far_end,), daemon=True)
            self._process.start()
            far_end.close()

    def _reap(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


@contextmanager
def _worker_environment() -> Iterator[None]:
    """A spawned process can be given no environment but its parent's."""
    before = {name: os.environ[name] for name in _ENVIRONMENT if name in os.environ}
    os.environ.update(_ENVIRONMENT)
    try:
        yield
    finally:
        for name in _ENVIRONMENT:
            del os.environ[name]
        os.environ.update(before)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when this process ends
    os.dup2(2, 1)  # standard output is for the parent's result alone
    log.addHandler(logging.NullHandler())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    while True:
        try:
            task, arguments = pipe.recv()
        except EOFError:
            return
        try:
            pipe.send((task(*arguments), None))
        except InputError as error:
            pipe.send((None, error))
        except Exception as error:  # which may not pickle
            failure = RuntimeError(str(error))
            failure.add_note(traceback.format_exc())
            pipe.send((None, failure))


def _end_with_parent() -> None:
    """Cancel in the IDE kills the parent, which then cannot end anything."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
