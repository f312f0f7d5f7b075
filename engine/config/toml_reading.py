"""Reading TOML within limits, with errors that name a line and a cause."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.files import newer_version, numbered_lines, read_text

MAX_TOML_BYTES = 256 * 2**10
MAX_TOML_DEPTH = 32
MAX_TOML_VALUES = 5000
MAX_TABLE_KEYS = 200  # the editing parser's time grows with their square

# The cost of a dotted key grows with the square of its parts, in both TOML parsers.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+){{{MAX_TOML_DEPTH}}}"""
)


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path, MAX_TOML_BYTES), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    if deep := _DEEP_KEY.search(text):
        line = text.count("\n", 0, deep.start()) + 1
        raise InputError(f"a key has more than {MAX_TOML_DEPTH} parts", path, line)
    try:
        tables = tomllib.loads(text)
    except RecursionError:
        raise InputError("not valid TOML: it is nested too deeply", path) from None
    except ValueError as error:
        raise _toml_error(str(error), text, path) from None
    _check_size(tables, path)
    return tables


def _check_size(tables: dict[str, Any], path: Path) -> None:
    values: list[Any] = [tables]
    for value in values:  # which grows, until it holds them all
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
        if isinstance(value, dict) and len(value) > MAX_TABLE_KEYS:
            raise InputError(f"a table has more than the limit of {MAX_TABLE_KEYS} keys", path)
    if len(values) > MAX_TOML_VALUES:
        raise InputError(f"the file has more than the limit of {MAX_TOML_VALUES:,} values", path)


def _toml_error(said: str, text: str, path: Path) -> InputError:
    place = re.search(r" \(at line (\d+), column (\d+)\)\Z", said)
    if place is None:
        return InputError(f"not valid TOML: {said}", path)
    reason, number = said[: place.start()], int(place[1])
    line = text.split("\n")[number - 1]
    if not (character := line[int(place[2]) - 1 :][:1]).isascii():
        name = unicodedata.name(character, ascii(character)).lower()
        reason += f". A {name} stands there, and outside quotes only ASCII can"
    elif "\\" in line:
        reason += ". Write paths with / or between single quotes"
    return InputError(f"not valid TOML: {reason}", path, number)


def check_version(tables: dict[str, Any], what: str, known: int, path: Path) -> None:
    """Call it first, since a newer file's keys would look like mistakes. With none, it is 1."""
    version = tables.get("version", 1)
    if type(version) is int and 1 <= version <= known:
        return
    lines = numbered_lines(path) if path.is_file() else iter(())
    line = next((number for number, text in lines if re.match(r"\s*version\s*=", text)), None)
    if type(version) is int and version > known:
        raise newer_version(what, version, known, path, line)
    raise InputError(f"version cannot be {version!r}: write version = {known}", path, line)
