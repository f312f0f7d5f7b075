"""Results on standard output; the log and progress on standard error."""

import logging
from contextlib import ExitStack
from typing import Any, Self

import rich.progress
from rich.console import Console

from engine.events import LOG_LEVELS, Progress, log, watching_progress

_WIDTH_WHEN_PIPED = 200


def _console(stderr: bool) -> Console:
    # Users' names are text, so nothing in them is read as markup.
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_WHEN_PIPED
    if reconfigure := getattr(console.file, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    return console


class Terminal(logging.Handler):
    def __init__(self, log_level: int) -> None:
        super().__init__()
        self._results, self._messages = _console(stderr=False), _console(stderr=True)
        self._bar = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}", markup=False),
            rich.progress.BarColumn(),
            rich.progress.TaskProgressColumn(),
            console=self._messages,
            transient=True,
            redirect_stdout=False,
        )
        self._stage: tuple[str, rich.progress.TaskID] | None = None
        self._cleanup = ExitStack()
        self._log_level = log_level
        self._closing: list[str] = []
        self.hides_problems = False  # set where they are the result, so as not to say them twice

    def __enter__(self) -> Self:
        self._cleanup.callback(log.setLevel, log.level)
        self.set_log_level(self._log_level)
        log.addHandler(self)
        self._cleanup.callback(log.removeHandler, self)
        if self._messages.is_terminal:
            self._cleanup.enter_context(watching_progress(self._advance))
            self._cleanup.callback(self.end_progress)
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def set_log_level(self, level: int) -> None:
        log.setLevel(LOG_LEVELS[level])

    def emit(self, record: logging.LogRecord) -> None:
        topic = getattr(record, "topic", None)
        if topic == "closing":
            self._closing.append(record.getMessage())
        elif not (topic == "check" and self.hides_problems):
            self._show(record)

    def print_closing(self, stderr: bool) -> None:
        """The lines that must come last, after the result."""
        while self._closing:
            (self._messages if stderr else self._results).print(self._closing.pop(0))

    def _show(self, record: logging.LogRecord) -> None:
        warns = record.levelno >= logging.WARNING
        states_severity = getattr(record, "topic", None) == "check"
        text = "Warning: " * (warns and not states_severity) + record.getMessage()
        self._messages.print(text, style="yellow" if warns else "dim", soft_wrap=True)

    def print(self, renderable: Any) -> None:
        self._results.print(renderable)

    def end_progress(self) -> None:
        if self._stage is not None:
            self._bar.stop()

    def _advance(self, progress: Progress) -> None:
        if self._stage is None or self._stage[0] != progress.stage:
            if self._stage is not None:
                self._bar.remove_task(self._stage[1])
            self._stage = progress.stage, self._bar.add_task(progress.stage, total=progress.total)
            self._bar.start()
        self._bar.update(self._stage[1], completed=progress.done)
