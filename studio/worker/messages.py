"""What a worker process sends back, besides `engine.events.Progress`."""

from typing import Any, NamedTuple


class LogLine(NamedTuple):
    text: str
    level: int = 0  # the lowest log level, from 0 to 3, that shows it
    severity: str = "info"  # or "warning" or "error"


class Done(NamedTuple):
    result: Any


class Failed(NamedTuple):
    message: str
    details: str = ""  # a traceback, when the fault is not in the user's input
