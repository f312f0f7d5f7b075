"""Saying where a fault lies, when the code that found it did not know."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.errors import InputError


@contextmanager
def blamed_on(
    file: Path | None = None, line: int | None = None, layer: str | None = None
) -> Iterator[None]:
    """Give an InputError the file and layer that it lacks."""
    try:
        yield
    except InputError as error:
        place = (error.file, error.line) if error.file else (file, error.line or line)
        raise InputError(error.message, *place, error.layer or layer) from error.__cause__
