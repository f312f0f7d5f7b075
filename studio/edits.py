"""The files that are open for editing: their unsaved text, undo and redo, and changes on disk."""

import time
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from engine.config.prototxt_marks import MarkedPrototxt
from engine.config.vendor import VendorConfig
from engine.errors import InputError
from engine.project import Project
from studio.config_settings import ConfigSettings, Refusals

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
        super().__init__(title.replace("&", "&&"))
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
    conflicts_changed = Signal()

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
        return {path: file.text for path, file in self.files.items() if file.modified}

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

    def recover(self, texts: dict[Path, str]) -> None:
        """Lay the unsaved text of an earlier start over the files."""
        try:
            for path, text in texts.items():
                if path not in self.files:
                    (self.prototxt if is_prototxt(path) else self.config)(path)
                self.files[path].text = text
        finally:
            self._commit_outside_change(self.tr("recovery"))

    def save(self) -> None:
        """Only files that have changed, so a config opened by itself gains no project file."""
        self.follow_disk()
        for path in self.conflicts:
            message = self.tr("another program has changed this file: reload it, or keep yours")
            raise InputError(message, path)
        for path, file in self.files.items():
            if file.modified:
                file.save()
                self._stamps[path] = stamp_of(path)
        self.undo_stack.setClean()  # typing does not merge across a save

    def follow_disk(self) -> None:
        for path, file in self.files.items():
            stamp = stamp_of(path)
            if stamp in (None, self._stamps[path]):  # an editor may delete before it writes
                continue
            self._stamps[path] = stamp
            if file.modified:
                self.conflicts.add(path)
                self.conflicts_changed.emit()
            else:
                self._reload(path, keep_edits=False)

    def settle_conflicts(self, keep_edits: bool) -> None:
        paths, self.conflicts = self.conflicts, set()
        self.conflicts_changed.emit()
        for path in paths:
            self._reload(path, keep_edits)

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
