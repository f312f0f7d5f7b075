"""The project for a path that the user opens: a project's own, or one made around configs."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from engine import importers
from engine.config.toml_file import TomlFile
from engine.config.vendor import VendorConfig, is_config, is_config_list
from engine.errors import InputError
from engine.files import Text, read_text
from engine.project import PROJECT_FILE, VERSION, Project, distinct_names
from engine.targets.target import builtin_targets

MODEL_SUFFIXES = (*importers.MODEL_SUFFIXES, ".caffemodel")
ECLIPSE_FILES = (".project", ".cproject")


def is_model(path: Path) -> bool:
    return path.suffix.lower() in MODEL_SUFFIXES and not os.path.isdir(path)  # noqa: PTH112 (never raises)


def open_source(path: Path) -> tuple[Project, int]:
    """The project, and the index of the job to show. Nothing is written."""
    path = path.parent if path.name in ECLIPSE_FILES else path
    if os.path.lexists(path / ECLIPSE_FILES[0]) and not os.path.lexists(path / PROJECT_FILE):
        return _around_ruyi_folder(path.resolve()), 0
    if path.suffix.lower() == ".toml" or not is_config(path):
        return Project.open(path), 0
    path = path.absolute().parent.resolve() / path.name
    if is_config_list(path):
        raise InputError("this is a list of configs: give it to New project for a job each", path)
    VendorConfig.read(path)  # says what the file is, if it is no config
    for file in (path.with_name(PROJECT_FILE), path.with_name(f"{path.name}.toml")):
        if not os.path.lexists(file):
            return _unsaved(file, [{"name": path.stem, "config": path.name}]), 0
        with suppress(InputError):  # another tool's file may have that name
            project = Project.open(file)
            configs = [project.config_path(name) for name in project.job_names]
            if path in configs:
                return project, configs.index(path)
    raise InputError(f"{file.name} beside it is not its project: use New project", path)


def _unsaved(file: Path, jobs: list[dict[str, Any]]) -> Project:
    return Project(TomlFile(file, Text(tomlkit.dumps({"version": VERSION, "job": jobs}))))


def _around_ruyi_folder(folder: Path) -> Project:
    """A job for each .cfg in the folder, or one level below it."""
    files = [*sorted(folder.glob("*")), *sorted(folder.glob("*/*"))]
    configs = [file for file in files if file.suffix.lower() == ".cfg" and file.is_file()]
    if not configs:
        raise InputError("this RuyiStudio or Eclipse project has no .cfg file", folder)
    chip = _chip_of(folder)
    jobs = [
        {"name": name, "config": config.relative_to(folder).as_posix()}
        | ({"target": chip} if chip else {})
        for name, config in zip(distinct_names([c.stem for c in configs]), configs, strict=True)
    ]
    return _unsaved(folder / PROJECT_FILE, jobs)


def _chip_of(folder: Path) -> str | None:
    """RuyiStudio writes the chip, with its version, as the comment of Eclipse's project.

    One that is not built in is kept as it is written, so that the check asks for another.
    """
    description = read_text(folder / ECLIPSE_FILES[0]).lower()
    comment = re.search(r"<comment>\s*(\w+)\s*</comment>", description)
    if comment is None or "ruyinature" not in description:
        return None
    return next((name for name in builtin_targets() if comment[1].startswith(name)), comment[1])
