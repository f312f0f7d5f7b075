"""The files that are open for editing: their unsaved text, undo and redo, and changes on disk."""

import itertools
import os
import time
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from engine.config.prototxt_marks import MarkedPrototxt
from engine.config.vendor import VendorConfig
from engine.errors import InputError
from engine.files import ChangedOnDisk, write_atomically
from engine.project import Project
from studio.state.config_settings import ConfigSettings, Refusals
from studio.text import menu_text

File = Project | VendorConfig | MarkedPrototxt
Stamp = tuple[int, int] | None
TYPING_PAUSE_SECONDS = 2.0  # a longer one starts a new step
STEPS_KEPT = 500


def stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


class Snapshot(NamedTuple):
    texts: dict[Path, str]
    job_index: int
    refused: Refusals
    refused_by_configs: dict[Path, Refusals]


class _Step(QUndoCommand):
    """The edit has been made by the time that its step is pushed."""

    def __init__(
        self, edits: "Edits", title: str, typed_in: str, before: Snapshot, after: Snapshot
    ) -> None:
        super().__init__(menu_text(title))
        self._edits, self._typed_in, self._before, self._after = edits, typed_in, before, after
        self._time = time.monotonic()
        self._undone = False

    def id(self) -> int:
        return 1 if self._typed_in else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        assert isinstance(other, _Step)
        same = (other._typed_in, other._after.job_index) == (self._typed_in, self._after.job_index)
        if not same or other._time - self._time > TYPING_PAUSE_SECONDS:
            return False
        self._after, self._time = other._after, other._time
        self.setObsolete(self._after == self._before)
        return True

    def undo(self) -> None:
        self._undone = True
        self._edits.go_back_to(self._before)

    def redo(self) -> None:
        if self._undone:
            self._edits.go_back_to(self._after)


class Edits(QObject):
    """Whoever changes a file's text calls `commit`. A step of undo is two snapshots of all text."""

    changed = Signal()
    conflicts_changed = Signal()  # or the deleted files have

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.undo_stack = QUndoStack(self)
        self.undo_stack.setUndoLimit(STEPS_KEPT)
        self.open(None, 0)

    def open(self, project: Project | None, job_index: int) -> None:
        self.project = project
        self.configs: dict[Path, ConfigSettings] = {}
        self.prototxts: dict[Path, MarkedPrototxt] = {}
        self.conflicts: set[Path] = set()  # changed both here and on disk
        self.deleted: set[Path] = set()  # on disk, so the text here is all that is left
        self._stamps: dict[Path, Stamp] = {}
        self._as_opened: dict[Path, str] = {}
        if project:
            self._take_in(project.path, project)
        self.select_job(job_index)
        self.undo_stack.clear()
        self.conflicts_changed.emit()

    def select_job(self, index: int) -> None:
        self.job_index = index
        self.refused: Refusals = {}
        self._latest = self._snapshot()

    @property
    def files(self) -> dict[Path, File]:
        if self.project is None:
            return {}
        configs = {path: settings.config for path, settings in self.configs.items()}
        return {self.project.path: self.project, **configs, **self.prototxts}

    @property
    def unsaved(self) -> dict[Path, str]:
        return {
            p: file.text for p, file in self.files.items() if file.modified or p in self.deleted
        }

    def config(self, path: Path) -> ConfigSettings:
        if path not in self.configs:
            self.configs[path] = ConfigSettings(VendorConfig.read(path), self.commit)
            self._take_in(path, self.configs[path].config)
        return self.configs[path]

    def prototxt(self, path: Path) -> MarkedPrototxt:
        if path not in self.prototxts:
            self.prototxts[path] = MarkedPrototxt(path)
            self._take_in(path, self.prototxts[path])
        return self.prototxts[path]

    def file(self, path: Path) -> File:
        """The project's own file, a prototxt or a config. It is opened if need be."""
        if path not in self.files:
            (self.prototxt if is_prototxt(path) else self.config)(path)
        return self.files[path]

    def _take_in(self, path: Path, file: File) -> None:
        self._stamps[path], self._as_opened[path] = stamp_of(path), file.text

    def commit(self, title: str, typed_in: str = "") -> None:
        """Edits that follow each other with the same `typed_in` are undone as one."""
        after = self._snapshot()
        before = self._latest._replace(texts=self._as_opened | self._latest.texts)
        self._latest = after
        if after != before:
            self.undo_stack.push(_Step(self, title, typed_in, before, after))
        self.changed.emit()

    def _snapshot(self) -> Snapshot:
        return Snapshot(
            {path: file.text for path, file in self.files.items()},
            self.job_index,
            dict(self.refused),
            {path: dict(each.refused) for path, each in self.configs.items() if each.refused},
        )

    def go_back_to(self, snapshot: Snapshot) -> None:
        texts = self._as_opened | snapshot.texts
        for path, file in self.files.items():
            if file.text != texts[path]:
                file.text = texts[path]
        for path, settings in self.configs.items():
            settings.start_afresh(snapshot.refused_by_configs.get(path, {}))
        self.job_index, self.refused = snapshot.job_index, dict(snapshot.refused)
        self._latest = self._snapshot()
        self.changed.emit()

    @property
    def stamps(self) -> dict[Path, Stamp]:
        """Of the versions on disk that the edits start from. None where there is a conflict."""
        return self._stamps | dict.fromkeys(self.conflicts)

    def recover(self, texts: dict[Path, str], stamps: dict[Path, Stamp]) -> None:
        """Lay the unsaved text of an earlier start over the files, which had these stamps then."""
        try:
            for path, text in texts.items():
                self.file(path).text = text
                if self.files[path].modified and stamps.get(path) != self._stamps[path]:
                    self._note_conflict(path)
        finally:
            self._commit_outside_change(self.tr("recovery"))

    def save(self) -> None:
        """Only files that have changed, so a config opened by itself gains no project file."""
        self.follow_disk()
        for path in self.conflicts:
            message = self.tr("another program has changed this file: reload it, or keep yours")
            raise InputError(message, path)
        for path in self.unsaved:
            try:
                self.files[path].save()
            except ChangedOnDisk:
                self._note_conflict(path)
                raise
            self._stamps[path] = stamp_of(path)
        self._look_for_deleted()
        self.undo_stack.setClean()  # typing does not merge across a save

    def save_copies(self, folder: Path) -> list[Path]:
        """Of the unsaved files, for when their own folder will not take them. None is replaced."""
        copies = []
        for path, text in self.unsaved.items():
            numbered = (folder / f"{path.stem} {n}{path.suffix}" for n in itertools.count(2))
            names = itertools.chain([folder / path.name], numbered)
            copies.append(next(name for name in names if not os.path.lexists(name)))
            write_atomically(copies[-1], text.encode())
        return copies

    def follow_disk(self) -> None:
        self._look_for_deleted()
        for path, file in self.files.items():
            stamp = stamp_of(path)
            if stamp in (None, self._stamps[path]):
                continue
            self._stamps[path] = stamp
            if file.modified:
                self._note_conflict(path)
            else:
                self._reload(path, keep_edits=False)

    def _look_for_deleted(self) -> None:
        deleted = {path for path, stamp in self._stamps.items() if stamp and not stamp_of(path)}
        if deleted != self.deleted:
            self.deleted = deleted
            self.conflicts -= deleted
            self.conflicts_changed.emit()
            self.changed.emit()

    def _note_conflict(self, path: Path) -> None:
        self.conflicts.add(path)
        self.conflicts_changed.emit()

    def settle_conflicts(self, keep_edits: bool) -> None:
        """One whose file on disk cannot be read stays open."""
        for path in sorted(self.conflicts):
            self._reload(path, keep_edits)
            self.conflicts.remove(path)
            self.conflicts_changed.emit()

    def _reload(self, path: Path, keep_edits: bool) -> None:
        edited = self.files[path].text
        if path in self.configs:
            self.configs[path] = ConfigSettings(VendorConfig.read(path), self.commit)
        elif path in self.prototxts:
            self.prototxts[path] = MarkedPrototxt(path)
        else:
            self.project = Project.open(path)
        if keep_edits:
            self.files[path].text = edited
        self._commit_outside_change(self.tr("reloading {}").format(path.name))

    def _commit_outside_change(self, title: str) -> None:
        assert self.project
        self.job_index = min(self.job_index, len(self.project.job_names) - 1)
        for settings in self.configs.values():
            settings.start_afresh(settings.refused)
        self.commit(title)


def is_prototxt(path: Path) -> bool:
    return path.suffix.lower() == ".prototxt"
