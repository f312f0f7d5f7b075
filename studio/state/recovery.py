"""Unsaved edits are copied aside as they are made, and offered again after a crash."""

import uuid
from contextlib import suppress
from pathlib import Path

import msgspec
from PySide6.QtCore import QLockFile, QObject, QTimer

from engine.errors import InputError
from engine.files import read_bytes, write_atomically
from studio.state.document import Document
from studio.state.edits import Stamp

DELAY_MS = 1000


class Draft(msgspec.Struct):
    title: str
    source: str  # the path that opens the project
    texts: dict[str, str]  # by file
    stamps: dict[str, Stamp] = {}  # of those files, to tell if they have changed since


def _lock_of(file: Path) -> QLockFile:
    lock = QLockFile(str(file.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # only the end of its process frees it
    return lock


class Recovery(QObject):
    """Each window locks its own draft, so one that is not locked was left by a crash."""

    def __init__(self, document: Document, folder: Path) -> None:
        super().__init__(document)
        self._document, self._folder = document, folder
        self._file = folder / f"{uuid.uuid4().hex}.json"
        self._lock = _lock_of(self._file)
        self.timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self.timer.timeout.connect(self._write)
        document.edited.connect(self._write_soon)
        document.job_changed.connect(self._write_soon)
        document.saved.connect(self._write)

    def _write_soon(self) -> None:
        if not self.timer.isActive():
            self.timer.start()

    def _write(self) -> None:
        project, unsaved = self._document.project, self._document.edits.unsaved
        if project is None or not unsaved:
            self.forget()
            return
        texts = {str(path): text for path, text in unsaved.items()}
        stamps = {str(path): self._document.edits.stamps[path] for path in unsaved}
        draft = Draft(project.title, str(self._document.source), texts, stamps)
        with suppress(InputError, OSError, UnicodeEncodeError):  # editing must go on regardless
            self._folder.mkdir(parents=True, exist_ok=True)
            if self._lock.isLocked() or self._lock.tryLock(0):
                write_atomically(self._file, msgspec.json.encode(draft))

    def forget(self) -> None:
        self.timer.stop()
        discard(self._file)
        self._lock.unlock()

    def left_behind(self) -> tuple[Path, Draft] | None:
        for file in sorted(self._folder.glob("*.json")):
            lock = _lock_of(file)
            if lock.tryLock(0):
                lock.unlock()
                with suppress(InputError, msgspec.DecodeError, UnicodeDecodeError):
                    return file, msgspec.json.decode(read_bytes(file), type=Draft)
        return None


def discard(file: Path) -> None:
    with suppress(OSError):
        file.unlink()
