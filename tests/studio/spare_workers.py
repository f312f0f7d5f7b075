"""Worker processes that outlive their test, since starting one takes longer than most tests."""

import os
import threading
from pathlib import Path

from studio.worker import supervisor, tasks

_PER_TEST = ("NPU_STUDIO_HOME", "PYTEST_CURRENT_TEST")


def _surroundings():
    return Path.cwd(), {key: value for key, value in os.environ.items() if key not in _PER_TEST}


class Child(supervisor._Child):
    def __init__(self):
        super().__init__()
        self.surroundings, self.is_working = _surroundings(), False

    def call(self, request):
        self.is_working = True
        yield from super().call(request)
        self.is_working = False


class Spares:
    def __init__(self):
        self.children, self._lock = [], threading.Lock()

    def take(self):
        with self._lock:
            fitting = [child for child in self.children if child.surroundings == _surroundings()]
            if fitting:
                self.children.remove(fitting[0])
        return fitting[0] if fitting else Child()

    def keep_idle_child(self, worker):
        with worker._changing_child:
            child = worker._child
            if worker.busy or child is None or child.is_working or not child.alive:
                return
            worker._child = None
        forget = f"import {tasks.__name__} as tasks; tasks._last_run = None"
        list(child.call(supervisor.Request(exec, (forget, {}), print, print)))
        self.children.append(child)

    def end(self):
        for child in self.children:
            child.end()
