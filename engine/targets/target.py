"""Finding and reading target files. This module is light, so that a window can import it."""

import os
import re
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from engine.config.fields import did_you_mean
from engine.config.toml_reading import check_version, read_toml
from engine.errors import InputError
from engine.net.hardware import Hardware
from engine.paths import typed_path
from engine.targets.schema import Claim, HardwareFact, LayerTypes, Rule, Table, Target
from engine.targets.vocabulary import KINDS

__all__ = ["Target", "builtin_targets", "find_target", "read_target"]

VERSION = 1
MAX_EXTENDED = 16  # files in one chain

Tables = dict[str, Any]
Keys = tuple[str, ...]

_ENTRIES: dict[str, type[Table]] = {
    "hardware": HardwareFact,
    "rules": Rule,
    "layer_types": LayerTypes,
}


@cache
def _builtin_files() -> dict[str, Path]:
    folder = Path(str(resources.files("resources") / "targets"))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


@cache
def _builtin_target(name: str) -> Target:
    return read_target(_builtin_files()[name])


def builtin_targets() -> dict[str, Target]:
    """Each with its default toolchain."""
    return {name: _builtin_target(name) for name in _builtin_files()}


def find_target(name: str | Path, toolchain: str | None = None) -> Target:
    """A built-in target by name, or the user's own by the path of its file."""
    if toolchain is None and str(name).lower() in _builtin_files():
        return _builtin_target(str(name).lower())
    return read_target(_file_of(str(name), Path()), toolchain)


def read_target(path: Path, toolchain: str | None = None) -> Target:
    tables = _read_tables(path, ())
    known = tables.get("toolchains", {})
    if toolchain is not None and toolchain.lower() not in known:
        choice = f"use {' or '.join(known)}" if known else "it has only one, so name none"
        raise InputError(f"{tables['name']} has no toolchain '{toolchain}': {choice}")
    return _target(tables, toolchain.lower() if toolchain else tables.get("toolchain"), path)


def _file_of(name: str, folder: Path) -> Path:
    if path := _builtin_files().get(name.lower()):
        return path
    if Path(name).suffix.lower() == ".toml" and "\0" not in name:
        return folder / typed_path(name)
    names = _builtin_files()
    raise InputError(
        f"unknown target '{name}': use {', '.join(names)}, or a target's .toml file."
        + did_you_mean(name, names)
    )


def _read_tables(path: Path, heirs: tuple[Path, ...]) -> Tables:
    """A file laid over the one that it extends, and valid under each of its toolchains."""
    own = read_toml(path)
    check_version(own, "target file", VERSION, path)
    base: Tables = {}
    if "extends" in own:
        base = _read_tables(_parent(str(own.pop("extends")), path, heirs), (*heirs, path.resolve()))
    name = own.get("name", path.stem)
    tables = _overlaid(base, {"name": name, "title": name, "description": ""} | own)
    _qualify_calibration(tables, own)
    toolchains = tables.get("toolchains", {})
    if not isinstance(toolchains, dict) or not all(type(t) is dict for t in toolchains.values()):
        raise _error(path, ("toolchains",), "each toolchain is a table, as in [toolchains.name]")
    if tables.get("toolchain") not in (list(toolchains) or [None]):
        choices = " or ".join(toolchains) or "a [toolchains.name] table"
        raise _error(path, ("toolchain",), f"it must name the default toolchain: {choices}")
    for toolchain in (None, *toolchains):
        _target(tables, toolchain, path)
    return tables


def _qualify_calibration(tables: Tables, own: Tables) -> None:
    """What a parent says of its calibration does not vouch for other hardware."""
    changes = own.get("hardware")
    if isinstance(changes, dict) and changes and "calibration" not in changes:
        inherited = tables["hardware"].get("calibration")
        said = inherited if isinstance(inherited, str) else Hardware().calibration
        caveat = f"{tables['name']} changes {', '.join(changes)}, which that does not cover."
        tables["hardware"] = tables["hardware"] | {"calibration": f"{said} {caveat}"}


def _parent(name: str, path: Path, heirs: tuple[Path, ...]) -> Path:
    try:
        parent = _file_of(name, path.parent)
    except InputError as error:
        raise _error(path, ("extends",), error.message) from None
    if Path(os.path.realpath(parent)) in (*heirs, path.resolve()):
        raise _error(path, ("extends",), "the files extend each other in a circle")
    if len(heirs) == MAX_EXTENDED:
        raise _error(path, ("extends",), f"more than {MAX_EXTENDED} files extend each other")
    return parent


def _overlaid(base: Tables, changes: Tables) -> Tables:
    """Tables merge key by key, and `false` removes one."""
    result = dict(base)
    for key, value in changes.items():
        if isinstance(base.get(key), dict) and value is False:
            del result[key]
        elif isinstance(base.get(key), dict) and isinstance(value, dict):
            result[key] = _overlaid(base[key], value)
        else:
            result[key] = value
    return result


def _target(tables: Tables, toolchain: str | None, path: Path) -> Target:
    toolchains = tables.get("toolchains", {})
    merged = _overlaid(tables, toolchains.get(toolchain, {}))
    merged |= {"toolchain": toolchain, "toolchains": list(toolchains)}
    if isinstance(layers := merged.get("layers"), dict):  # a kind may be removed twice
        merged["layers"] = {k: v for k, v in layers.items() if v is not False or k not in KINDS}
    within = ("toolchains", toolchain) if toolchain else ()
    try:
        target = Target.model_validate(merged)
    except ValidationError as error:
        # A misspelt key also leaves one missing, and the misspelling is the better message.
        first = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        keys = tuple(key for key in first["loc"] if isinstance(key, str) and key != "[key]")
        raise _error(path, within + keys, _in_words(first, keys, tables)) from None
    for key, fact in target.hardware_facts.items():
        if fault := _hardware_fault(key, fact.value):
            raise _error(path, (*within, "hardware", key), fault)
    if target.hardware.bank_bytes > target.hardware.local_bytes:
        raise _error(path, (*within, "hardware"), "local_bytes is less than one bank of bank_bytes")
    return target


def _hardware_fault(key: str, value: Any) -> str | None:
    if key not in Hardware.__struct_fields__:
        hint = did_you_mean(key, Hardware.__struct_fields__) or " docs/targets.md lists them."
        return f"unknown key.{hint}"
    if key == "layout" and value not in ("channels_last", "planar"):
        return "use channels_last or planar"
    try:
        msgspec.convert({key: value}, Hardware)
    except msgspec.ValidationError as error:
        expected = re.split(r", got | - at ", str(error))[0].replace("`", "").lower()
        return f"{expected}, not {value!r}"
    return None


def _in_words(details: ErrorDetails, keys: Keys, tables: Tables) -> str:
    if details["type"] == "extra_forbidden":
        fields = _ENTRIES.get(keys[0], Claim).model_fields
        known = (
            fields
            if len(keys) > 1
            else [*(f.alias or key for key, f in Target.model_fields.items()), "extends"]
        )
        return f"unknown key.{did_you_mean(keys[-1], known)}"
    if details["type"] == "missing":
        return "this key is required"
    if details["type"] == "model_type":
        if details["input"] is not False:
            return 'a table is needed here, such as { evidence = "assumed" }'
        present = [name for name, entry in tables.get(keys[0], {}).items() if entry]
        return f"there is nothing of this name to remove.{did_you_mean(keys[-1], present)}"
    return details["msg"].removeprefix("Value error, ")


def _error(path: Path, keys: Keys, message: str) -> InputError:
    """At the line of the key or, if the file lacks it, of the table that should hold it."""
    from engine.config.toml_file import TomlFile  # only a faulty file pays for this import

    file = TomlFile.read(path)
    table, present = file.document, []
    for key in keys:
        if not isinstance(table, dict) or key not in table:
            break
        table = table[key]
        present.append(key)
    return file.error(f"{'.'.join(keys)}: {message}", *present)
