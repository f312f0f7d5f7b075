"""Keeping Python's garbage collector out of work that makes many lasting objects."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_counting = threading.Lock()
_pauses = 0  # the window and each supervising thread may be in one at the same time


@contextmanager
def uncollected() -> Iterator[None]:
    """Each full collection looks at all that exists so far, so a large graph pays many times."""
    global _pauses
    with _counting:
        _pauses += 1
        gc.disable()
    try:
        yield
    finally:
        with _counting:
            _pauses -= 1
            if not _pauses:
                gc.enable()
