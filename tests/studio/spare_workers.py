"""Worker processes that outlive their test, since starting one takes longer than most tests."""

import os
import threading
from pathlib import Path

from studio.worker import supervisor, tasks

FORGET_THE_RUN = f"import {tasks.__name__} as tasks; tasks._last_run = None"
_PER_TEST = ("NPU_STUDIO_HOME", "PYTEST_CURRENT_TEST")
_Child = supervisor._Child


def _surroundings():
    return Path.cwd(), {key: value for key, value in os.environ.items() if key not in _PER_TEST}


class Child(_Child):
    """Where the window would end it, it finishes its task, forgets its run and joins the spares."""

    def __init__(self, spares):
        super().__init__()
        self.spares, self.surroundings = spares, _surroundings()
        self.is_mortal, self.is_working = spares.are_mortal, False

    def call(self, request):
        self.is_working = True
        yield from super().call(request)
        self.is_working = False

    def kill(self):
        self._killed = True
        if self.is_mortal:
            self.process.kill()

    def end(self):
        if self.is_mortal or self.is_working or self.process.poll() is not None:
            self.process.kill()
            return super().end()
        list(self.call(supervisor.Request(exec, (FORGET_THE_RUN, {}), print, print)))
        self._killed = False
        self.spares.children.append(self)
        return ""


class Spares:
    def __init__(self):
        self.children, self._lock = [], threading.Lock()
        self.are_mortal = False  # new ones that really end, for the tests that are about that

    def take(self):
        if self.are_mortal:
            return Child(self)
        with self._lock:
            fitting = [child for child in self.children if child.surroundings == _surroundings()]
            if fitting:
                self.children.remove(fitting[-1])
        if not fitting:
            return Child(self)
        home = f"import os; os.environ['NPU_STUDIO_HOME'] = {os.environ['NPU_STUDIO_HOME']!r}"
        list(fitting[-1].call(supervisor.Request(exec, (home, {}), print, print)))
        return fitting[-1]

    def end(self):
        for child in self.children:
            child.is_mortal = True
            child.end()
