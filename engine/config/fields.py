"""The table of a Job's settings, and their values as people type and read them."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from engine.config.feed import Feed
from engine.config.job import Job
from engine.config.setting import GROUPS, MODEL
from engine.errors import InputError
from engine.paths import MAX_PATH_LENGTH, typed_path

Kind = Literal[
    "text",
    "integer",
    "number",
    "numbers",
    "names",
    "boolean",
    "choice",
    "file",
    "folder",
    "samples",
    "save_file",
]
PATH_KINDS = ("file", "samples", "save_file")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class FieldSpec:
    key: str
    title: str
    help: str
    group: str
    kind: Kind  # "samples" is a file or a folder
    choices: tuple[tuple[str, str], ...] = ()  # (value, label for people)
    default: Any = None
    required: bool = False
    patterns: tuple[str, ...] = ()  # for file pickers: "*.onnx"
    allowed: str = ""  # the valid values, in words
    per_input: bool = False


def one_of(words: list[str]) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}" if len(words) > 1 else words[0]


def _range_in_words(schema: dict[str, Any]) -> str:
    if "maximum" in schema:
        return f" from {schema['minimum']:g} to {schema['maximum']:g}"
    return f" above {schema['exclusiveMinimum']:g}" if "exclusiveMinimum" in schema else ""


def _kind_and_allowed(schema: dict[str, Any]) -> tuple[Kind, str]:
    nouns = {"integer": "whole number", "number": "number"}
    if "enum" in schema:
        return "choice", one_of(schema["enum"])
    if schema.get("format") == "path":
        return schema.get("kind", "file"), "a path"
    if schema["type"] == "array" and schema["items"]["type"] == "string":
        return "names", "names, parted by commas"
    if schema["type"] == "array":
        most = f"up to {schema['maxItems']} " if "maxItems" in schema else ""
        item = schema["items"]
        return "numbers", f"{most}{nouns[item['type']]}s{_range_in_words(item)}"
    if schema["type"] in nouns:
        return schema["type"], f"a {nouns[schema['type']]}{_range_in_words(schema)}"
    return ("boolean", "true or false") if schema["type"] == "boolean" else ("text", "text")


def _describe(key: str, schema: dict[str, Any]) -> FieldSpec:
    schema = schema | schema.get("anyOf", [{}])[0]  # an optional setting is "its type or null"
    field = Job.model_fields[key]
    kind, allowed = _kind_and_allowed(schema)
    labels = schema.get("labels", {})
    return FieldSpec(
        key=key,
        title=schema["title"],
        help=schema["description"],
        group=schema["group"],
        kind=kind,
        choices=tuple((value, labels.get(value, value)) for value in schema.get("enum", ())),
        default=None if field.is_required() else field.default,
        required=field.is_required(),
        patterns=tuple(schema.get("patterns", ())),
        allowed=allowed,
        per_input=key in Feed.model_fields,
    )


def _job_fields() -> tuple[FieldSpec, ...]:
    schemas = Job.model_json_schema()["properties"]
    specs = [
        _describe(key, schema)
        for key, schema in schemas.items()
        if "group" in schema and key != "inputs"
    ]
    # Within a group, files come before the settings that qualify them.
    return tuple(sorted(specs, key=lambda s: (GROUPS.index(s.group), s.kind not in PATH_KINDS)))


JOB_FIELDS = _job_fields()
# Where a job's other settings come from. They are spent in building the Job.
CONFIG, ROOT = CONFIG_FIELDS = (
    FieldSpec(
        "config",
        "Vendor config",
        "An NNIE or TIDL config that states the job. The job's own settings override it.",
        MODEL,
        "file",
        patterns=("*.cfg", "*.txt", "*.yaml", "*.yml"),
        allowed="a path",
    ),
    FieldSpec(
        "root",
        "Root folder",
        "Where the config's relative paths start. By default it is searched for.",
        MODEL,
        "folder",
        allowed="a path",
    ),
)
_SPECS = {spec.key: spec for spec in (*JOB_FIELDS, *CONFIG_FIELDS)}
SETTING_KEYS = tuple(_SPECS)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known word is close."""
    spellings = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), list(spellings), n=1)
    return f" Did you mean '{spellings[close[0]]}'?" if close else ""


def split_key(key: str) -> tuple[str, ...]:
    """("mean",) or ("inputs", NAME, "mean"). An input's name may hold dots itself."""
    if match := re.fullmatch(r"inputs\.(.+)\.([^.]+)", key):
        return ("inputs", *match.groups())
    return (key,)


def field_spec(key: str) -> FieldSpec:
    *input_path, name = split_key(key)
    if name.partition(".")[0] == "inputs":
        raise InputError(f"'{key}' is not a setting: one input's are named inputs.NAME.KEY")
    if name not in _SPECS:
        raise InputError(f"unknown setting '{key}'.{did_you_mean(name, _SPECS)}")
    if input_path and name not in Feed.model_fields:
        raise InputError(f"'{name}' holds for the whole job, and cannot be set for one input")
    return _SPECS[name]


def check_value(key: str, value: Any) -> Any:
    """The value as the Job holds it, from text or from data. Empty text gives None: "not set"."""
    spec = field_spec(key)
    if isinstance(value, str):
        value = value.strip() or None
    if value is None:
        return None
    if spec.kind in (*PATH_KINDS, "folder") or spec.key == "target":
        _check_path(key, str(value))
    if spec in CONFIG_FIELDS:
        if not isinstance(value, str | Path):
            raise InputError(f"{key} cannot be '{format_value(key, value)}': it takes a path")
        return typed_path(str(value))
    try:
        job = Job.model_validate({"model": "", spec.key: _interpret(spec, value)})
    except (ValidationError, ValueError, ArithmeticError):
        raise InputError(
            f"{key} cannot be '{format_value(key, value)[:200]}': it takes {spec.allowed}"
        ) from None
    return getattr(job, spec.key)


def _check_path(key: str, text: str) -> None:
    if len(text) > MAX_PATH_LENGTH:
        raise InputError(f"{key} is longer than the {MAX_PATH_LENGTH:,} characters of any path")
    if re.search(r"[\x00-\x1f]", text):
        raise InputError(
            f"{key} holds a control character: {text!r}. Between double quotes a backslash "
            "starts an escape, so write the path with / or between single quotes"
        )


def _interpret(spec: FieldSpec, value: Any) -> Any:
    if spec.kind == "numbers":
        if isinstance(value, str):
            value = re.findall(
                r"[^\s,，x×X]+", "/".join(map(str.strip, value.strip("[]()").split("/")))
            )
        return [
            typed_number(item) for item in (value if isinstance(value, list | tuple) else [value])
        ]
    if spec.kind == "names" and isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    if spec.kind in ("integer", "number"):
        return typed_number(value)
    if spec.kind == "choice":
        value = str(value)  # precision = 16
    if not isinstance(value, str):
        return value
    if spec.kind in PATH_KINDS:
        return typed_path(value)
    if spec.kind == "boolean":
        return _BOOLEANS.get(value.lower(), value)
    for choice, label in spec.choices:
        if value.lower() in (choice.lower(), label.lower()):
            return choice
    return value


def typed_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("pydantic would take true as 1")
    if not isinstance(value, str):
        return value
    numerator, slash, denominator = value.partition("/")
    return float(numerator) / float(denominator) if slash else float(value)


def format_value(key: str, value: Any) -> str:
    """Text that `check_value` reads back as the same value."""
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        return ", ".join(format_value(key, item) for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Path):
        return value.as_posix()
    if not isinstance(value, float):
        return str(value)
    plain = str(value).removesuffix(".0")
    if key.endswith("scale") and 0 < value < 1 and len(plain) > 8:
        divisor = f"{1 / value:g}"
        if 1 / float(divisor) == value:
            return f"1/{divisor}"
    return plain
