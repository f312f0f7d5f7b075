"""A job's settings as text, and the differences between two such sets."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from engine.config.fields import JOB_FIELDS, format_value, split_key
from engine.config.job import Job
from engine.config.settings import is_path
from engine.history.places import absolute
from engine.paths import relative

_SPECS = {spec.key: spec for spec in JOB_FIELDS}
_WITHOUT_EFFECT = ("name", "output", "log_level")  # on the results


class SettingChange(Struct, frozen=True):
    """A value is empty where the setting was not set and has no default to show."""

    key: str
    title: str
    before: str
    after: str


def stated_values(job: Job) -> dict[str, Any]:
    values = {
        key: value
        for key, spec in _SPECS.items()
        if key not in _WITHOUT_EFFECT and (value := getattr(job, key)) != spec.default
    }
    for name, feed in job.inputs.items():
        values |= {f"inputs.{name}.{k}": getattr(feed, k) for k in sorted(feed.model_fields_set)}
    return values


def settings_as_text(job: Job, home: Path) -> dict[str, str]:
    return {
        key: relative(value, home) if is_path(key, value) else format_value(key, value)
        for key, value in stated_values(job).items()
    }


def title_of(key: str) -> str:
    *owner, name = split_key(key)
    title = _SPECS[name].title if name in _SPECS else name
    return f"{title} ({owner[1]})" if owner else title


def changed_settings(
    before: dict[str, str], after: dict[str, str], homes: tuple[str, str]
) -> list[SettingChange]:
    changes = []
    for key in before | after:
        default = format_value(key, _SPECS[key].default) if key in _SPECS else ""
        old, new = before.get(key, default), after.get(key, default)
        # A file that stayed behind when the project moved has another relative path.
        same_file = old.startswith("../") and absolute(old, homes[0]) == absolute(new, homes[1])
        if old != new and not same_file:
            changes.append(SettingChange(key, title_of(key), old, new))
    return changes
