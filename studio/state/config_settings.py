"""A job's vendor config as a form sees it. A field's key is KEY#INDEX."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QCoreApplication

from engine.config.vendor import Diagnostic, Key, MissingFile, VendorConfig, root_from_located
from engine.config.vendor.paths import Locator
from engine.errors import InputError
from studio.text import translated

Refusals = dict[str, tuple[str, str]]  # by key: what was typed, and the reason


def field_key(key: str, index: int = 0) -> str:
    return f"{key}#{index}"


def _split(key: str) -> tuple[str, int]:
    name, _, index = key.rpartition("#")
    return name, int(index)


class ConfigSettings:
    def __init__(self, config: VendorConfig, commit: Callable[[str, str], None]) -> None:
        """`commit` is told of each edit: its title, and where it was typed."""
        self.config, self._commit = config, commit
        self.folder = config.path.parent
        self.diagnostics: list[Diagnostic] = []
        self.missing: list[MissingFile] = []
        self.refused: Refusals = {}
        self._replaced: Collection[str] = ()
        self._typing = "", ""  # the field being typed in, and the config's text before that

    def review(self, root: Path | None, replaced: Collection[str]) -> None:
        """`replaced` holds the project's settings, whose files the config need not find."""
        locator = Locator(self.config, root, replaced)
        self.folder, self.missing, self._replaced = locator.root, locator.missing, replaced
        self.diagnostics = self.config.diagnostics()

    def specs(self, inputs: int) -> list[Key]:
        """A group for each input, and a field for each value of another key that repeats."""
        specs = []
        for field in self.config.dialect.fields:
            values = len(self.config.texts(field.key)) if field.repeats else 1
            count = inputs if field.per_input else max(values, 1)
            for index in range(count):
                spec, number = replace(field, key=field_key(field.key, index)), f" {index + 1}"
                if count > 1 and field.per_input:
                    spec = replace(spec, group=translated(field.group) + number)
                elif count > 1:
                    spec = replace(spec, title=translated(field.title) + number)
                specs.append(spec)
        return specs

    def text(self, key: str) -> str:
        if key in self.refused:
            return self.refused[key][0]
        name, index = _split(key)
        if self.config.field(name).kind == "choice":
            return str(self.config.value(name, index) or "")
        return self.config.typed(name, index)

    def set_text(self, key: str, text: str) -> None:
        # An emptied field loses its line. Start afresh, so that retyping leaves it in place.
        if self._typing[0] != key:
            self._typing = key, self.config.text
        elif self.config.text != self._typing[1]:
            self.config.text = self._typing[1]
        self.refused.pop(key, None)
        name, index = _split(key)
        try:
            self.config.set_value(name, text, index)
        except InputError as error:
            self.refused[key] = text, error.message
        self._commit(name, f"{self.config.path} {key}")

    def set_whole_text(self, text: str) -> None:
        self.config.text = text
        self.start_afresh({})
        self._commit(self.config.path.name, str(self.config.path))

    def start_afresh(self, refused: Refusals) -> None:
        """After the text has changed other than through a field."""
        self.refused, self._typing = dict(refused), ("", "")

    def applies(self, key: str) -> bool:
        return self.config.applies(*_split(key))

    def error(self, key: str) -> str | None:
        if key in self.refused:
            return self.refused[key][1]
        for found in self.diagnostics:
            if found.severity == "error" and (found.key, found.input) == _split(key):
                return found.message
        if any((file.key, file.input) == _split(key) for file in self.missing):
            return QCoreApplication.translate("ConfigSettings", "This file was not found.")
        return None

    def comes_from_import(self, file: MissingFile) -> bool:
        made = self.config.field(file.key).job_key in ("model", "io_file")
        return made and self.config.dialect.name == "tidl_inference"

    def root_that_finds(self, file: MissingFile, located: Path) -> Path | None:
        """None if no root leads to that file, or if it would lose one that is found now."""
        root = root_from_located(self.config, file.key, located, file.input)
        locator = Locator(self.config, root, self._replaced)
        finds = locator.find(file.key, file.input) == located
        return root if finds and set(locator.missing) < set(self.missing) else None
