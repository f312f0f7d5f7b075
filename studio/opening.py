"""The project for a path that the user opens: a project's own, or one made around a config."""

import os
from contextlib import suppress
from pathlib import Path

import tomlkit

from engine.config.toml_file import TomlFile
from engine.config.vendor import VendorConfig, is_config, is_config_list
from engine.errors import InputError
from engine.files import Text
from engine.project import PROJECT_FILE, VERSION, Project


def open_source(path: Path) -> tuple[Project, int]:
    """The project, and the index of the job to show. Nothing is written."""
    if path.suffix.lower() == ".toml" or not is_config(path):
        return Project.open(path), 0
    path = path.absolute().parent.resolve() / path.name
    if is_config_list(path):
        raise InputError("this is a list of configs: give it to New project for a job each", path)
    VendorConfig.read(path)  # says what the file is, if it is no config
    for file in (path.with_name(PROJECT_FILE), path.with_name(f"{path.name}.toml")):
        if not os.path.lexists(file):
            job = {"name": path.stem, "config": path.name}
            text = tomlkit.dumps({"version": VERSION, "job": [job]})
            return Project(TomlFile(file, Text(text))), 0
        with suppress(InputError):  # another tool's file may have that name
            project = Project.open(file)
            configs = [project.config_path(name) for name in project.job_names]
            if path in configs:
                return project, configs.index(path)
    raise InputError(f"{file.name} beside it is not its project: use New project", path)
