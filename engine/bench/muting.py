"""A row's own log would drown the sweep's, so only its warnings are kept, in the row."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from engine.events import log


@contextmanager
def keeping_warnings() -> Iterator[list[str]]:
    warnings: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            warnings.append(record.getMessage())
        return False

    log.addFilter(keep)
    try:
        yield warnings
    finally:
        log.removeFilter(keep)
