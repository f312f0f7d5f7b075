"""A prototxt whose marks are being edited. This module is light, so that a window can import it."""

from pathlib import Path
from typing import NamedTuple

from engine.files import read_typed_file, save_edit

REPORT, HIGH_PRECISION, CPU = MARKS = "_report", "_hp", "_cpu"


class Toggle(NamedTuple):
    """Whether a layer has a mark, and how to change that."""

    on: bool
    edits: tuple[tuple[int, int, str], ...] = ()  # each a start, an end and the new text
    obstacle: str = ""  # why it cannot be changed

    def applied_to(self, text: str) -> str:
        for start, end, new in sorted(self.edits, reverse=True):
            text = text[:start] + new + text[end:]
        return text


class MarkedPrototxt:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._stored = read_typed_file(path)
        self.text = self._stored.content

    @property
    def modified(self) -> bool:
        return self.text != self._stored.content

    def save(self) -> None:
        self._stored = save_edit(self.path, self._stored, self.text)
