"""The editable half of the document: the current job's settings, config and prototxt."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject

from engine.config.fields import (
    CONFIG_FIELDS,
    JOB_FIELDS,
    FieldSpec,
    check_value,
    field_spec,
    format_value,
)
from engine.config.job import Job
from engine.errors import InputError
from engine.project import Project
from studio.state.config_settings import ConfigSettings
from studio.state.edits import Edits, is_prototxt
from studio.state.paths import path_problem
from studio.text import translated


class CurrentJob(QObject):
    """A form can edit it: see `form.Settings`."""

    def __init__(self, parent: QObject, edits: Edits | None) -> None:
        super().__init__(parent)
        self.edits = edits or Edits(self)
        self.vendor: ConfigSettings | None = None  # the job's config
        self._texts: dict[str, str] = {}  # as read since the last edit; forms ask many times

    @property
    def project(self) -> Project | None:
        return self.edits.project

    @property
    def job_index(self) -> int:
        return self.edits.job_index

    @property
    def modified(self) -> bool:
        return bool(self.edits.unsaved or self._refusals)

    @property
    def folder(self) -> Path:
        assert self.project
        return self.project.folder

    @property
    def job_name(self) -> str:
        assert self.project
        return self.project.job_names[self.job_index]

    @property
    def fields(self) -> tuple[FieldSpec, ...]:
        assert self.project
        if self.vendor is None and self.text("config"):
            return CONFIG_FIELDS
        dialect = self.vendor.config.dialect if self.vendor else None
        return self.project.fields(self.job_name, dialect)

    def job(self, model_only: bool = False) -> Job:
        self.require_valid_text()
        return self.job_named(self.job_name, model_only)

    def job_named(self, name: str, model_only: bool = False) -> Job:
        assert self.project
        path = self.project.config_path(name)
        config = self.edits.config(path).config if path else None
        return self.project.job(name, config=config, model_only=model_only)

    def job_words(self, name: str) -> list[str]:
        """What names the job on a command line."""
        project = self.project
        assert project
        config = project.config_path(name)
        if config and not (project.modified or os.path.lexists(project.path)):
            target = project.value(name, "target")
            return [str(config), *(["--target", str(target)] if target else [])]
        return [str(project.path), *(["--job", name] if len(project.job_names) > 1 else [])]

    def text(self, key: str) -> str:
        assert self.project
        if key in self.edits.refused:
            return self.edits.refused[key][0]
        if key not in self._texts:
            self._texts[key] = format_value(key, self.project.value(self.job_name, key))
        return self._texts[key]

    def set_text(self, key: str, text: str) -> None:
        try:
            self.set_value(key, check_value(key, text))
        except InputError as error:
            self.edits.refused[key] = text, error.message
            self.edits.commit(translated(field_spec(key).title), key)

    def set_value(self, key: str, value: Any) -> None:
        assert self.project
        self.project.set_value(self.job_name, key, value)
        self.edits.refused.pop(key, None)
        self.edits.commit(translated(field_spec(key).title), key)

    def set_values(self, values: Mapping[str, Any], title: str) -> None:
        """One step of undo, with this title."""
        assert self.project
        for key, value in values.items():
            self.project.set_value(self.job_name, key, value)
            self.edits.refused.pop(key, None)
        self.edits.commit(title)

    def applies(self, key: str) -> bool:
        return True

    def error(self, key: str) -> str | None:
        if key in self.edits.refused:
            return self.edits.refused[key][1]
        try:
            check_value(key, self.text(key))
        except InputError as error:
            return error.message
        return path_problem(field_spec(key), self.folder, self.text(key))

    @property
    def _refusals(self) -> list[str]:
        refused = self.edits.refused | (self.vendor.refused if self.vendor else {})
        return [reason for _, reason in refused.values()]

    def require_valid_text(self) -> None:
        if reasons := "\n".join(self._refusals):
            raise InputError(self.tr("Correct this in Settings first: {}").format(reasons))

    def _review(self) -> None:
        """Find the job's config, and what is wrong with it now."""
        self.vendor, self._texts = None, {}
        if self.project is None or (path := self.project.config_path(self.job_name)) is None:
            return
        try:
            self.vendor = self.edits.config(path)
        except InputError:
            return  # `job` raises it again, where it can be shown
        given = [spec.key for spec in self.fields if spec in JOB_FIELDS and self.text(spec.key)]
        self.vendor.review(self.project.root(self.job_name), given)

    # The model's text, if it is a prototxt.

    @property
    def prototxt_path(self) -> Path | None:
        try:
            model = self.job_named(self.job_name, model_only=True).model if self.project else None
        except InputError:
            return None
        return model if model and is_prototxt(model) else None

    def prototxt_text(self) -> str | None:
        try:
            return self.edits.prototxt(path).text if (path := self.prototxt_path) else None
        except InputError:
            return None

    def set_prototxt_text(self, text: str) -> None:
        """Editors hand back plain newlines, so a file with Windows' line ends gets them again."""
        if path := self.prototxt_path:
            file = self.edits.prototxt(path)
            plain = "\r\n" not in file.text or "\r" in text
            file.text = text if plain else text.replace("\n", "\r\n")
            self.edits.commit(path.name, str(path))

    def unsaved_prototxt(self, job: Job) -> str | None:
        file = self.edits.prototxts.get(job.model)
        return file.text if file and file.modified else None
