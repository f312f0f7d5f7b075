"""The settings as the report lists them."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from engine.config.fields import JOB_FIELDS, FieldSpec, format_value
from engine.config.job import Job
from engine.config.setting import GROUPS, MODEL
from engine.config.settings import is_path


class Setting(NamedTuple):
    title: str
    value: str
    is_default: bool


def setting_groups(job: Job) -> dict[str, list[Setting]]:
    """Those that have a value. Paths start at the model's folder, since reports get passed on."""
    groups: dict[str, list[Setting]] = {group: [] for group in GROUPS}
    folder = job.model.parent
    if job.vendor.config is not None:
        groups[MODEL].append(Setting("Vendor config", _short(job.vendor.config, folder), False))
    for spec in JOB_FIELDS:
        if (value := getattr(job, spec.key)) not in (None, ()):
            groups[spec.group].append(_setting(spec, value, folder))
    for name, feed in job.inputs.items():
        groups[f"Input {name}"] = [
            _setting(spec, getattr(feed, spec.key), folder)._replace(is_default=False)
            for spec in JOB_FIELDS
            if spec.key in feed.model_fields_set
        ]
    return {group: settings for group, settings in groups.items() if settings}


def _setting(spec: FieldSpec, value: Any, folder: Path) -> Setting:
    text = _short(value, folder) if is_path(spec.key, value) else format_value(spec.key, value)
    return Setting(spec.title, dict(spec.choices).get(text, text), value == spec.default)


def _short(path: Path | str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        return Path(path).as_posix()
