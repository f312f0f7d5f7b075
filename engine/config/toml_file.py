"""A TOML file that can be edited without disturbing what its author typed."""

import re
import uuid
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from engine.config.toml_reading import MAX_TOML_BYTES, parse_toml
from engine.errors import InputError
from engine.files import Text, read_typed_file, save_edit


class TomlFile:
    def __init__(self, path: Path, text: Text) -> None:
        self.path = path
        self._stored = text
        self._line_end = "\r\n" if "\r\n" in text.content else "\n"
        self.load(text.content)
        self._saved = self.document.as_string()

    def load(self, content: str) -> None:
        """Take this in place of the document. It counts as an edit."""
        content = re.sub(r"\r\n?", "\n", content)
        parse_toml(content, self.path)  # the stricter parser, which also holds the limits
        try:
            self.document: Any = tomlkit.parse(content)
        except (TOMLKitError, RecursionError) as error:
            raise InputError(f"not valid TOML: {error}", self.path) from None

    @classmethod
    def read(cls, path: Path) -> "TomlFile":
        return cls(path, read_typed_file(path, MAX_TOML_BYTES))

    @property
    def modified(self) -> bool:
        return bool(self.document.as_string() != self._saved)

    def save(self) -> None:
        content = self.document.as_string()
        parse_toml(content, self.path)  # what could not be opened again is never saved
        as_stored = content.replace("\n", self._line_end)
        self._stored = save_edit(self.path, self._stored, as_stored, MAX_TOML_BYTES)
        self._saved = content

    def error(self, message: str, *keys: str | int) -> InputError:
        """An error at the line of the value that these keys lead to."""
        return InputError(message, self.path, self.line_of(*keys) if keys else None)

    def line_of(self, *keys: str | int) -> int | None:
        # tomlkit keeps no positions, so mark the value in a copy and find the mark.
        copy = tomlkit.parse(self.document.as_string())
        table: Any = copy
        for key in keys[:-1]:
            table = table[key]
        mark = uuid.uuid4().hex
        if isinstance(table[keys[-1]], dict):
            if not isinstance(table[keys[-1]], Table):
                return None
            table[keys[-1]].comment(mark)
        else:
            table[keys[-1]] = mark
        before, found, _ = copy.as_string().partition(mark)
        return before.count("\n") + 1 if found else None


def store(table: Any, keys: tuple[str, ...], value: Any) -> None:
    """Set a value, making the tables on the way to it."""
    key, *rest = keys
    if rest and isinstance(table.get(key), dict):
        store(table[key], tuple(rest), value)
        return
    for inner in reversed(rest):
        # Inline, because tomlkit gives a new table beside dotted keys the wrong header.
        value = tomlkit.inline_table().add(inner, value)
    # tomlkit counts the comments above the next table as the end of this one: keep them last.
    body = table.value.body if isinstance(table, Table) else []
    tail: list[Any] = []
    while body and body[-1][0] is None:
        tail.insert(0, body.pop())
    table[key] = value
    body.extend(tail)


def remove(table: Any, keys: tuple[str, ...]) -> None:
    """Remove a key, and the tables that this leaves empty."""
    key, *rest = keys
    if rest and isinstance(table.get(key), dict):
        remove(table[key], tuple(rest))
    if key in table and not (rest and table[key]):
        del table[key]
