"""Worker processes that outlive their test, since starting one takes longer than most tests."""

import os
import threading
from pathlib import Path

from studio.worker import supervisor, tasks

_PER_TEST = ("NPU_STUDIO_HOME", "PYTEST_CURRENT_TEST")
_LONG_TASKS = ("run", "compare")  # the others end sooner than a new process starts
_Child = supervisor._Child


def _surroundings():
    return Path.cwd(), {key: value for key, value in os.environ.items() if key not in _PER_TEST}


class Child(_Child):
    """Where the window would end it, it forgets its run and joins the spares."""

    def __init__(self, spares):
        super().__init__()
        self.spares, self.surroundings = spares, _surroundings()
        self.task, self.is_doomed = None, False

    def call(self, request):
        self.task = request.task.__name__
        yield from super().call(request)
        self.task = None

    def kill(self):
        self._killed = True
        if self.spares.kills or self.task in _LONG_TASKS:
            self.is_doomed = True
            self.process.kill()

    def end(self):
        if self.spares.kills or self.is_doomed or self.task or self.process.poll() is not None:
            self.process.kill()
            return super().end()
        forget = f"import {tasks.__name__} as tasks; tasks._last_run = None"
        list(self.call(supervisor.Request(exec, (forget, {}), print, print)))
        self._killed = False
        self.spares.children.append(self)
        return ""


class Spares:
    def __init__(self):
        self.children, self._lock = [], threading.Lock()
        self.kills = False  # for the tests that are about ending processes

    def take(self):
        with self._lock:
            fitting = [child for child in self.children if child.surroundings == _surroundings()]
            if fitting:
                self.children.remove(fitting[-1])
        return fitting[-1] if fitting else Child(self)

    def end(self):
        self.kills = True
        for child in self.children:
            child.end()
