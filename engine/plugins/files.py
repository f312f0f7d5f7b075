"""A job's plug-in file: running it if it is trusted, or only reading what it defines."""

import ast
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType

from engine.errors import InputError
from engine.events import log
from engine.files import read_text
from engine.plugins.calling import reporting_faults
from engine.plugins.layer import FILE_MODULES, IMPORTED_LAYERS, CustomLayer
from engine.plugins.trust import digest_of, is_trusted

# By layer type. None stands for a class in a file that was read and not run.
_in_use: dict[str, type[CustomLayer] | None] = {}


def is_plugin_type(name: str) -> bool:
    return name in _in_use or name in IMPORTED_LAYERS


def plugin_layer(name: str) -> type[CustomLayer] | None:
    return _in_use.get(name, IMPORTED_LAYERS.get(name))


def use_plugin(path: Path | None) -> None:
    """Run this file if it is trusted, and put its layers in place of those of the one before."""
    global _in_use
    _in_use = {}
    if path is None:
        return
    source = read_text(path)
    if not is_trusted(source):
        raise InputError(
            "this plug-in is a program, and is not trusted yet. Read it, and then pass "
            "--trust-plugins, or choose Run > Review the plug-in in the IDE",
            path,
        )
    _in_use = {**_layers_of(path, source)}
    log.info("Custom layers from %s: %s", path.name, ", ".join(_in_use))


@contextmanager
def reading_plugin(path: Path | None) -> Iterator[None]:
    """Meanwhile, importers know the types that this file defines, but none of its code runs."""
    global _in_use
    before, _in_use = _in_use, dict.fromkeys(_defined_types(path) if path else ())
    try:
        yield
    finally:
        _in_use = before


def _defined_types(path: Path) -> list[str]:
    """Judging by the file's syntax alone."""
    types = []
    for statement in _parsed(path, read_text(path)).body:
        if isinstance(statement, ast.ClassDef) and statement.bases:
            types.append(next(_stated_types(statement), statement.name))
    return types


def _stated_types(definition: ast.ClassDef) -> Iterator[str]:
    for member in definition.body:
        match member:
            case ast.Assign([ast.Name("type")], ast.Constant(str(name))) | ast.AnnAssign(
                ast.Name("type"), _, ast.Constant(str(name))
            ):
                yield name


def _parsed(path: Path, source: str) -> ast.Module:
    try:
        return ast.parse(source, str(path))
    except SyntaxError as error:
        raise InputError(f"this is not valid Python: {error.msg}", path, error.lineno) from None
    except (RecursionError, MemoryError):
        raise InputError("this is not valid Python: it is nested too deeply", path) from None


@cache
def _layers_of(path: Path, source: str) -> dict[str, type[CustomLayer]]:
    """Runs the very text that was trusted, and does not read the file again."""
    tree = _parsed(path, source)
    module = ModuleType(FILE_MODULES + digest_of(source))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    with reporting_faults(str(path), "the plug-in"):
        exec(compile(tree, str(path), "exec"), vars(module))
    layers: dict[str, type[CustomLayer]] = {}
    for value in vars(module).values():
        is_layer = isinstance(value, type) and issubclass(value, CustomLayer)
        if (
            is_layer
            and not inspect.isabstract(value)
            and layers.setdefault(value.type, value) != value
        ):
            raise InputError(f"two classes have the layer type {value.type}", path)
    if not layers:
        raise InputError("it defines no subclass of CustomLayer with `shapes` and `run`", path)
    return layers
