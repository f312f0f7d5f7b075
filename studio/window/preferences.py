"""What the application remembers between starts."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from PySide6.QtCore import QByteArray, QSettings

MOST_RECENT = 6


class Preferences:
    """Kept with the user's other settings, or in NPU_STUDIO_HOME when that is set."""

    def __init__(self) -> None:
        ini = QSettings.Format.IniFormat
        if home := os.environ.get("NPU_STUDIO_HOME"):
            self._store = QSettings(str(Path(home, "studio.ini")), ini)
        else:
            self._store = QSettings(ini, QSettings.Scope.UserScope, "NPU Studio", "studio")

    @property
    def recent(self) -> list[Path]:
        """Project files, the latest first."""
        try:
            paths = msgspec.json.decode(self.choice("recent"), type=list[str])
        except (msgspec.DecodeError, UnicodeError):
            return []
        return [Path(path) for path in paths if os.path.exists(path)]  # noqa: PTH110 (never raises)

    def add_recent(self, path: Path) -> None:
        paths = list(dict.fromkeys([path, *self.recent]))[:MOST_RECENT]
        with suppress(UnicodeError):  # a name that is not text is not remembered
            self.choose("recent", msgspec.json.encode([str(path) for path in paths]).decode())

    @property
    def folder(self) -> Path:
        return Path(self._store.fileName()).parent

    def state(self, key: str) -> QByteArray:
        stored = self._store.value(key)
        return stored if isinstance(stored, QByteArray) else QByteArray()

    def keep_state(self, key: str, state: QByteArray) -> None:
        self._store.setValue(key, state)
        self._store.sync()

    def choice(self, key: str) -> str:
        """Empty until the user chooses."""
        return str(self._store.value(key, "", str))

    def choose(self, key: str, value: str) -> None:
        self._store.setValue(key, value)
