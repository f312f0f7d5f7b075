"""A project: a folder whose project.toml lists jobs. Light enough for the window to import."""

import copy
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from engine.config.fields import (
    CONFIG_FIELDS,
    JOB_FIELDS,
    FieldSpec,
    check_value,
    did_you_mean,
    field_spec,
    one_of,
    split_key,
)
from engine.config.job import Job
from engine.config.settings import (
    DEFAULT_NAME,
    anchored,
    build_job,
    checked,
    config_job,
    is_path,
    model_settings,
    take_vendor_keys,
)
from engine.config.toml_file import TomlFile, remove, store
from engine.config.toml_reading import check_version
from engine.config.vendor import Dialect, VendorConfig, is_config, is_config_list, listed_configs
from engine.errors import InputError
from engine.files import Text
from engine.importers import MODEL_SUFFIXES
from engine.paths import relative

PROJECT_FILE = "project.toml"
VERSION = 1
MAX_JOBS = 1000
_FILES_SHOWN = 5
_TOP_KEYS = ("version", "title", "description", "job")


class Project:
    """Opens even if a setting is invalid, so that a form can mend it; `job` then raises."""

    def __init__(self, file: TomlFile) -> None:
        self._file = file
        self.path = file.path
        self.folder = file.path.parent
        self._check_structure()

    @classmethod
    def open(cls, folder_or_toml: Path | str) -> "Project":
        path = Path(os.path.realpath(folder_or_toml))  # Path.resolve raises on a loop of links
        if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises where access is denied)
            if not os.path.lexists(path / PROJECT_FILE):
                raise _not_a_project(path)
            path /= PROJECT_FILE
        return cls(TomlFile.read(path))

    @classmethod
    def create(cls, folder: Path | str, model: Path | str, **settings: Any) -> "Project":
        """Write a project for a model or a vendor config. Paths start at the current folder."""
        path = Path(folder).resolve() / PROJECT_FILE
        if os.path.lexists(path):
            raise InputError("there is a project here already: choose another folder", path)
        head = {key: settings.pop(key) for key in ("title", "description") if key in settings}
        text = tomlkit.dumps({"version": VERSION} | {k: v for k, v in head.items() if v})
        jobs = _first_jobs(model, settings)
        names = distinct_names([job.pop("name", None) or DEFAULT_NAME for job in jobs])
        tables = "".join(f"\n[[job]]\n{tomlkit.dumps({'name': name})}" for name in names)
        project = cls(TomlFile(path, Text(text + tables)))
        for name, job in zip(names, jobs, strict=True):
            for key, value in job.items():
                if value is not None:
                    project.set_value(name, key, value)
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
        return [str(table.get("name", "")).strip() or DEFAULT_NAME for table in self._tables]

    @property
    def modified(self) -> bool:
        return self._file.modified

    def save(self) -> None:
        self._file.save()

    @property
    def text(self) -> str:
        """The file as it would be saved, with plain newlines."""
        return str(self._file.document.as_string())

    @text.setter
    def text(self, content: str) -> None:
        Project(TomlFile(self.path, Text(content)))  # refuses it before anything is changed
        self._file.load(content)

    def duplicate_job(self, name: str) -> str:
        """Add a copy as the last job, and give its name. It does not share a stated output."""
        settings = self._tables[self._index(name)].unwrap()
        if len(self._tables) == MAX_JOBS:
            raise InputError(f"a project has at most {MAX_JOBS} jobs", self.path)
        copy_name = distinct_names([*self.job_names, name])[-1]
        self._tables.append({"name": copy_name})
        for keys, value in _flatten(settings):
            if keys[0] not in ("name", "output"):
                store(self._tables[-1], keys, value)
        return copy_name

    def remove_job(self, name: str) -> None:
        """Its files and its history stay on disk."""
        index = self._index(name)
        if len(self._tables) == 1:
            raise InputError("a project needs a job, and this is its only one", self.path)
        del self._tables[index]

    def job(
        self,
        name: str | None = None,
        overrides: Mapping[str, str] = {},
        *,
        config: VendorConfig | None = None,
        model_only: bool = False,
    ) -> Job:
        """The named job, or the first. Paths in `overrides` start at the current folder.

        `config` stands in for the job's vendor config on disk, if that is being edited.
        With `model_only`, for checking or drawing the model, a config's other files may be missing.
        """
        index = self._index(name)
        path = checked({"config": overrides["config"]})["config"] if "config" in overrides else None
        if config is not None:
            config = copy.copy(config)
        elif path := path or self.config_path(name):
            config = VendorConfig.read(path)
        values = checked(take_vendor_keys(config, overrides) if config else overrides)
        for keys, stored in _flatten(self._tables[index].unwrap()):
            key = ".".join(keys)
            try:
                if key not in values:
                    values[key] = anchored(key, check_value(key, stored), self.folder)
            except InputError as error:
                raise self._file.error(error.message, "job", index, *keys) from None
        if config is not None:
            return config_job(config, values, self.folder, model_only)
        if values.get("model") is None:
            message = f"job '{self.job_names[index]}' names no model: add model = \"FILE\""
            raise self._file.error(message, "job", index)
        return build_job(values, self.folder)

    def config_path(self, job_name: str | None = None) -> Path | None:
        """The vendor config that the job names, if it does."""
        return self._path(job_name, "config")

    def root(self, job_name: str | None = None) -> Path | None:
        """The folder that the job states for its config's relative paths, if it does."""
        return self._path(job_name, "root")

    def fields(self, job_name: str | None, dialect: Dialect | None) -> tuple[FieldSpec, ...]:
        """What a form shows of the job. Beside a config: what that cannot say, and what is set."""
        if dialect is None:
            return JOB_FIELDS
        keys = {"name", *dialect.extra_settings, *self._tables[self._index(job_name)]}
        return (*CONFIG_FIELDS, *(spec for spec in JOB_FIELDS if spec.key in keys))

    def _path(self, job_name: str | None, key: str) -> Path | None:
        value = self.value(job_name, key)
        return anchored(key, value, self.folder) if isinstance(value, Path) else None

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
            if (value or DEFAULT_NAME).casefold() in map(str.casefold, others):
                raise InputError(f"there is a job named '{value or DEFAULT_NAME}' already")
        if value is None:
            remove(self._tables[index], split_key(key))
            return
        if is_path(key, value) and Path(value).is_absolute():
            value = check_value(
                key, relative(Path(value).parent.resolve() / Path(value).name, self.folder)
            )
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

    def _check_structure(self) -> None:
        content = self._file.document.unwrap()
        if "version" not in content:
            raise self._file.error(f"a project file starts with 'version = {VERSION}'")
        check_version(content, "project", VERSION, self.path)
        for key in content:
            if key not in _TOP_KEYS:
                hint = did_you_mean(key, _TOP_KEYS) or " A job's settings go under [[job]]."
                raise self._file.error(f"unknown key '{key}'.{hint}", key)
        jobs = content.get("job")
        if not (jobs and isinstance(jobs, list) and all(isinstance(job, dict) for job in jobs)):
            raise self._file.error("a project needs a [[job]] table, with double brackets")
        if len(jobs) > MAX_JOBS:
            raise self._file.error(f"a project has at most {MAX_JOBS} jobs")
        names = [name.casefold() for name in self.job_names]
        for index, name in enumerate(names):
            if name in names[:index]:
                message = f"two jobs are named '{self.job_names[index]}': give each its own name"
                raise self._file.error(message, "job", index)


def open_job(
    source: Path,
    name: str | None = None,
    overrides: Mapping[str, str] = {},
    *,
    model_only: bool = False,
) -> Job:
    """The job of a project, a vendor config or a bare model. Of several: the named or first."""
    if is_project(source):
        return Project.open(source).job(name, overrides, model_only=model_only)
    if is_config_list(source):
        listed = _listed_jobs(source, overrides)
        if name is not None and name not in listed:
            raise InputError(f"no job is named '{name}'. Its jobs: {', '.join(listed)}", source)
        name = name or next(iter(listed))
        source, own = listed[name]
        overrides = {**own, **overrides}
    settings = {"name": name or source.stem, **overrides}
    if not is_config(source):
        return build_job(model_settings(source, settings), Path.cwd())
    config = VendorConfig.read(source)
    return config_job(config, checked(take_vendor_keys(config, settings)), Path.cwd(), model_only)


def is_project(source: Path) -> bool:
    return os.path.isdir(source) or source.suffix.lower() == ".toml"  # noqa: PTH112


def _not_a_project(folder: Path) -> InputError:
    message = f"this folder is not a project: it has no {PROJECT_FILE}"
    files = [file for file in folder.glob("*") if file.suffix.lower() in (".cfg", *MODEL_SUFFIXES)]
    if names := sorted(file.name for file in files)[:_FILES_SHOWN]:
        message += f". A config or model opens by itself, such as {one_of(names)}"
    return InputError(message, folder)


def _listed_jobs(
    source: Path, settings: Mapping[str, Any]
) -> dict[str, tuple[Path, dict[str, str]]]:
    listed = listed_configs(source, checked({"root": settings.get("root")})["root"])
    return dict(zip(distinct_names([path.stem for path, _ in listed]), listed, strict=True))


def _first_jobs(source: Path | str, settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The settings of a new project's jobs."""
    path = checked({"config": source})["config"]
    if path is None or not is_config(path):
        return [model_settings(source, settings)]
    if not is_config_list(path):
        VendorConfig.read(path)  # refuses what is no config, before anything is written
        return [checked({"config": path, **settings})]
    listed = _listed_jobs(path, settings)
    if any(overrides for _, overrides in listed.values()):
        raise InputError("a project cannot keep this list's --key overrides: run the list", path)
    return [
        checked({"config": config, **settings, "name": name})
        for name, (config, _) in listed.items()
    ]


def distinct_names(names: list[str]) -> list[str]:
    taken: dict[str, str] = {}
    for name in names:
        numbered = (name if n == 1 else f"{name}-{n}" for n in range(1, len(names) + 2))
        free = next(other for other in numbered if other.casefold() not in taken)
        taken[free.casefold()] = free
    return list(taken.values())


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
