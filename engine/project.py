"""A project: a folder whose project.toml lists jobs. Light enough for the window to import."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from engine.config.fields import check_value, did_you_mean, field_spec, split_key
from engine.config.job import Job
from engine.config.toml_file import TomlFile, remove, store
from engine.errors import InputError
from engine.files import Text

PROJECT_FILE = "project.toml"
VERSION = 1
_TOP_KEYS = ("version", "title", "description", "job")
_DEFAULT_NAME: str = Job.model_fields["name"].default


class Project:
    """Opens even if a setting is invalid, so that a form can mend it; `job` then raises."""

    def __init__(self, file: TomlFile) -> None:
        self._file = file
        self.path = file.path
        self.folder = file.path.parent
        self._check_version()
        self._check_structure()

    @classmethod
    def open(cls, folder_or_toml: Path | str) -> "Project":
        path = Path(folder_or_toml).resolve()
        if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises where access is denied)
            if not os.path.lexists(path / PROJECT_FILE):
                raise InputError(f"this folder is not a project: it has no {PROJECT_FILE}", path)
            path /= PROJECT_FILE
        return cls(TomlFile.read(path))

    @classmethod
    def create(cls, folder: Path | str, model: Path | str, **settings: Any) -> "Project":
        """Write a project of one job. Relative paths given here start at the current folder."""
        path = Path(folder).resolve() / PROJECT_FILE
        if os.path.lexists(path):
            raise InputError("there is a project here already: choose another folder", path)
        head = {key: settings.pop(key) for key in ("title", "description") if key in settings}
        text = tomlkit.dumps({"version": VERSION} | {k: v for k, v in head.items() if v})
        project = cls(TomlFile(path, Text(f'{text}\n[[job]]\nname = "{_DEFAULT_NAME}"\n')))
        for key, value in _model_job(model, settings).items():
            if value is not None:
                project.set_value(None, key, value)
        project.save()
        return project

    @property
    def title(self) -> str:
        return str(self._file.document.get("title") or self.folder.name)

    @property
    def description(self) -> str:
        return str(self._file.document.get("description", ""))

    @property
    def job_names(self) -> list[str]:
        return [str(table.get("name", "")).strip() or _DEFAULT_NAME for table in self._tables]

    @property
    def modified(self) -> bool:
        return self._file.modified

    def save(self) -> None:
        self._file.save()

    def job(self, name: str | None = None, overrides: Mapping[str, str] = {}) -> Job:
        """The named job, or the first. Paths in `overrides` start at the current folder."""
        index = self._index(name)
        values = _checked(overrides)
        for keys, stored in _flatten(self._tables[index].unwrap()):
            key = ".".join(keys)
            try:
                if key not in values:
                    values[key] = _anchored(key, check_value(key, stored), self.folder)
            except InputError as error:
                raise self._file.error(error.message, "job", index, *keys) from None
        if values.get("model") is None:
            message = f"job '{self.job_names[index]}' names no model: add model = \"FILE\""
            raise self._file.error(message, "job", index)
        return _build_job(values, self.folder)

    def value(self, job_name: str | None, key: str) -> Any:
        """The setting as stored, with paths left relative; None if unset; as typed if invalid."""
        field_spec(key)
        stored = dict(_flatten(self._tables[self._index(job_name)].unwrap())).get(split_key(key))
        try:
            return check_value(key, stored)
        except InputError:
            return stored

    def set_value(self, job_name: str | None, key: str, value: Any) -> None:
        """Check and store a setting; None removes it. Relative paths start at the project."""
        index = self._index(job_name)
        value = None if value is None else check_value(key, value)
        if key == "name":
            others = self.job_names[:index] + self.job_names[index + 1 :]
            if (value or _DEFAULT_NAME).casefold() in map(str.casefold, others):
                raise InputError(f"there is a job named '{value or _DEFAULT_NAME}' already")
        if value is None:
            remove(self._tables[index], split_key(key))
            return
        if _is_path(key, value) and Path(value).is_absolute():
            value = check_value(key, _relative(Path(value), self.folder))
        if value != self.value(job_name, key):  # else keep the author's spelling
            store(self._tables[index], split_key(key), _as_toml(value))

    @property
    def _tables(self) -> Any:
        return self._file.document["job"]

    def _index(self, name: str | None) -> int:
        names = self.job_names
        if name is not None and name not in names:
            raise InputError(f"no job is named '{name}'. Its jobs: {', '.join(names)}", self.path)
        return 0 if name is None else names.index(name)

    def _check_version(self) -> None:
        version = self._file.document.unwrap().get("version")
        if version is None:
            raise self._file.error(f"a project file starts with 'version = {VERSION}'")
        if type(version) is not int or version < 1:
            raise self._file.error(f"version cannot be {version!r}: write {VERSION}", "version")
        if version > VERSION:
            raise self._file.error(
                f"this project has version {version}, and this NPU Studio reads up to version "
                f"{VERSION}: update NPU Studio to open it",
                "version",
            )

    def _check_structure(self) -> None:
        content = self._file.document.unwrap()
        for key in content:
            if key not in _TOP_KEYS:
                hint = did_you_mean(key, _TOP_KEYS) or " A job's settings go under [[job]]."
                raise self._file.error(f"unknown key '{key}'.{hint}", key)
        jobs = content.get("job")
        if not (jobs and isinstance(jobs, list) and all(isinstance(job, dict) for job in jobs)):
            raise self._file.error("a project needs a [[job]] table, with double brackets")
        names = [name.casefold() for name in self.job_names]
        for index, name in enumerate(names):
            if name in names[:index]:
                message = f"two jobs are named '{self.job_names[index]}': give each its own name"
                raise self._file.error(message, "job", index)


def open_job(source: Path, name: str | None = None, overrides: Mapping[str, str] = {}) -> Job:
    """The job of a project folder, a project file or a bare model file."""
    if os.path.isdir(source) or source.suffix.lower() == ".toml":  # noqa: PTH112
        return Project.open(source).job(name, overrides)
    return _build_job(_model_job(source, {"name": name or source.stem, **overrides}), Path.cwd())


def _model_job(model: Path | str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Checked settings for a model file, with the weights beside it if there is no doubt."""
    values = _checked({"model": model, **settings})
    path = values["model"]
    if path is None:
        raise InputError("a model file is needed")
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError("no such file", path)
    if path.suffix.lower() == ".prototxt" and values.get("weights") is None:
        found = [file for file in path.parent.glob("*") if file.suffix.lower() == ".caffemodel"]
        found = [file for file in found if file.stem == path.stem] or found
        if len(found) == 1:
            values["weights"] = found[0]
    return values


def _checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {k: _anchored(k, check_value(k, value), Path.cwd()) for k, value in settings.items()}


def _build_job(values: Mapping[str, Any], folder: Path) -> Job:
    nested: dict[str, Any] = {}
    for key, value in values.items():
        if value is not None:
            *parents, last = split_key(key)
            table = nested
            for parent in parents:
                table = table.setdefault(parent, {})
            table[last] = value
    file_name = _safe_file_name(nested.get("name", _DEFAULT_NAME))
    return Job.model_validate({"output": folder / "build" / f"{file_name}.npu"} | nested)


def _safe_file_name(name: str) -> str:
    """Escape what some system forbids in a file name, so that different names stay different."""
    forbidden = r'[<>:"/\\|?*%\x00-\x1f]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).'
    return re.sub(forbidden, lambda match: f"%{ord(match[0]):02X}", name, flags=re.IGNORECASE)


def _is_path(key: str, value: Any) -> bool:
    return isinstance(value, Path) or (key == "target" and str(value).lower().endswith(".toml"))


def _anchored(key: str, value: Any, folder: Path) -> Any:
    if not _is_path(key, value):
        return value
    typed = os.path.expanduser(str(value).replace("\\", "/"))  # noqa: PTH111  (never raises)
    return type(value)(os.path.normpath(folder / typed))


def _relative(path: Path, folder: Path) -> str:
    try:
        return os.path.relpath(path.parent.resolve() / path.name, folder).replace("\\", "/")
    except ValueError:  # on another drive
        return path.as_posix()


def _flatten(job: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each setting of a job's table, with the keys that lead to it."""
    for key, value in job.items():
        if key != "inputs" or not isinstance(value, dict):
            yield (key,), value
            continue
        for name, feed in value.items():
            if isinstance(feed, dict):
                yield from (((key, name, inner), item) for inner, item in feed.items())
            else:
                yield (key, name), feed


def _as_toml(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_as_toml(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value.as_posix() if isinstance(value, Path) else value
