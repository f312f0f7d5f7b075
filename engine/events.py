"""What a running job tells its caller: log records and progress."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

log = logging.getLogger("engine")

# Users choose a log level from 0 to 3; warnings show at all of them.
STEPS, DETAILS, LAYERS, EVERYTHING = LOG_LEVELS = (logging.INFO, 15, logging.DEBUG, 5)


def user_level(record: logging.LogRecord) -> int:
    """The lowest level, from 0 to 3, at which this record is shown."""
    return min(3, sum(record.levelno < level for level in LOG_LEVELS))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


class Progress(NamedTuple):
    stage: str
    done: int
    total: int | None  # None when the amount of work is unknown


_listener: ContextVar[Callable[[Progress], None] | None] = ContextVar("progress", default=None)


@contextmanager
def watching_progress(listener: Callable[[Progress], None]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce(stage: str, done: int = 0, total: int | None = None) -> None:
    if listener := _listener.get():
        listener(Progress(stage, done, total))


def track(items: Iterable[Item], stage: str) -> Iterator[Item]:
    """Yield the items, announcing how many are done."""
    total = len(items) if hasattr(items, "__len__") else None  # type: ignore[arg-type]
    announce(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        announce(stage, done, total)


class _WarningCollector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    collector = _WarningCollector()
    log.addHandler(collector)
    try:
        yield collector.messages
    finally:
        log.removeHandler(collector)


@contextmanager
def quietly() -> Iterator[None]:
    """For work inside a larger job, whose own log and progress would drown the job's."""

    def drop(_: logging.LogRecord) -> bool:
        return False

    log.addFilter(drop)
    try:
        with watching_progress(lambda _: None):
            yield
    finally:
        log.removeFilter(drop)
