"""From settings by key, wherever they were typed, to a Job."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from engine.config.fields import (
    SETTING_KEYS,
    check_value,
    did_you_mean,
    field_spec,
    format_value,
    split_key,
)
from engine.config.job import Job
from engine.config.vendor import VendorConfig, job_settings
from engine.errors import InputError
from engine.paths import not_found, require_decoded

DEFAULT_NAME: str = Job.model_fields["name"].default


def model_settings(model: Path | str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Checked settings for a model file, with the weights beside it if there is no doubt."""
    values = checked({"model": model, **settings})
    path = values["model"]
    if path is None:
        raise InputError("a model file is needed")
    if not os.path.isfile(path):  # noqa: PTH113
        raise not_found(path)
    if path.suffix.lower() == ".prototxt" and values.get("weights") is None:
        found = [file for file in path.parent.glob("*") if file.suffix.lower() == ".caffemodel"]
        found = [file for file in found if file.stem == path.stem] or found
        if len(found) == 1:
            values["weights"] = found[0]
    return values


def checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {k: anchored(k, check_value(k, value), Path.cwd()) for k, value in settings.items()}


def take_vendor_keys(config: VendorConfig, overrides: Mapping[str, str]) -> dict[str, str]:
    """Give the config the overrides of its own keys, and return those of the Job's settings."""
    rest = {}
    for key, text in overrides.items():
        if config.dialect.find(key.partition("#")[0]):
            config.override({key: text})
        elif key in SETTING_KEYS or key.startswith("inputs."):
            rest[key] = text
        else:
            known = (*SETTING_KEYS, *(field.key for field in config.dialect.fields))
            raise InputError(f"unknown setting '{key}'.{did_you_mean(key, known)}")
    return rest


def config_job(
    config: VendorConfig, values: Mapping[str, Any], folder: Path, model_only: bool
) -> Job:
    """The job that a vendor config states, with these checked settings over it."""
    given = {key: value for key, value in values.items() if key not in ("config", "root")}
    job = build_job(job_settings(config, given, values.get("root"), model_only), folder)
    compiles = job.vendor.dialect != "tidl_inference"
    return job if compiles else job.model_copy(update={"output": None})


def build_job(values: Mapping[str, Any], folder: Path) -> Job:
    if values.get("root") or values.get("config"):
        raise InputError("root and config are settings of a project's job with a vendor config")
    if described := values.get("meta_architecture"):
        from engine.config.meta_architecture import read_meta_architecture  # protobuf loads slowly

        stated = {key: value for key, value in values.items() if value is not None}
        values = read_meta_architecture(described) | stated
    nested: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Path):
            require_decoded(value)
        if value is not None:
            *parents, last = split_key(key)
            table = nested
            for parent in parents:
                table = table.setdefault(parent, {})
            table[last] = value
    file_name = _safe_file_name(nested.get("name", DEFAULT_NAME))
    try:
        return Job.model_validate({"output": folder / "build" / f"{file_name}.npu"} | nested)
    except ValidationError as error:  # only what a vendor's keys give has not been checked yet
        first = error.errors()[0]
        key = next(str(part) for part in reversed(first["loc"]) if part in SETTING_KEYS)
        value, allowed = format_value(key, first["input"])[:200], field_spec(key).allowed
        message = f"this config gives {key} the value {value}, and it takes {allowed}"
        raise InputError(message, values["vendor"].config) from None


def _safe_file_name(name: str) -> str:
    """Escape what some system forbids in a file name, so that different names stay different."""
    forbidden = r'[<>:"/\\|?*%\x00-\x1f]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).'
    return re.sub(forbidden, lambda match: f"%{ord(match[0]):02X}", name, flags=re.IGNORECASE)


def is_path(key: str, value: Any) -> bool:
    return isinstance(value, Path) or (key == "target" and str(value).lower().endswith(".toml"))


def anchored(key: str, value: Any, folder: Path) -> Any:
    if not is_path(key, value):
        return value
    typed = os.path.expanduser(str(value).replace("\\", "/"))  # noqa: PTH111  (never raises)
    return type(value)(os.path.normpath(folder / typed))
