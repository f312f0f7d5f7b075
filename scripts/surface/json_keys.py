"""What each command prints with --json."""

from collections.abc import Iterator
from typing import Any

from msgspec import inspect as types

from engine.analysis.chips import TargetRow
from engine.analysis.dumps.findings import BoardReport
from engine.analysis.report import Check, Conversion, Report, Simulation
from engine.bench.row import Sweep
from engine.cli import results
from engine.evaluation.result import Evaluation
from engine.history import RunDiff
from engine.pipeline.exporting import Exported
from engine.profile.result import Profile
from scripts.surface.markdown import table

# The command line's tests check every result that they read against its type here.
RESULTS: dict[str, Any] = {
    "check": Check,
    "convert": Conversion,
    "run": Report,
    "compare": Report,
    "compare --dumps": BoardReport,
    "simulate": Simulation,
    "evaluate": Evaluation,
    "bench": Sweep,
    "profile": Profile,
    "profile --all-targets": list[TargetRow],
    "export": Exported,
    "history": list[results.RunEntry],
    "history --diff": RunDiff,
    "heads": results.Heads,
    "stub": results.Stub,
    "new": results.NewProject,
    "job": results.JobChange,
    "data": results.PreparedData,
    "targets": list[results.TargetEntry],
}

_Object = types.StructType | types.DataclassType
_SCALARS = {
    types.StrType: "text",
    types.IntType: "integer",
    types.FloatType: "number",
    types.BoolType: "boolean",
    types.NoneType: "null",
    types.BytesType: "base64",
    types.DateTimeType: "time",
}


def promises() -> Iterator[str]:
    first: dict[Any, str] = {}
    for command, result in RESULTS.items():
        if first.setdefault(result, command) != command:
            yield f"json {command}: as {first[result]}"
        else:
            yield from (f"json {command}: {fact}" for fact in facts(types.type_info(result)))


def facts(kind: types.Type, path: str = "", attributes: bool = False) -> Iterator[str]:
    """Such as ".layers[].name is text". Paths are of JSON keys, or else of Python's attributes."""
    match kind:
        case types.StructType() | types.DataclassType():
            for field in kind.fields:
                name = field.name if attributes else field.encode_name
                yield from facts(field.type, f"{path}.{name}", attributes)
        case types.UnionType(types=options):
            for option in options:
                yield from facts(option, path, attributes)
        case types.CollectionType(item_type=item):
            yield from facts(item, f"{path}[]", attributes)
        case types.TupleType(item_types=items):
            for place, item in enumerate(items):
                yield from facts(item, f"{path}[{place}]", attributes)
        case types.DictType(value_type=value):
            yield from facts(value, f"{path}.*", attributes)
        case types.LiteralType(values=values):
            yield from (f"{path} is {value!r}" for value in values)
        case _:
            yield f"{path} is {_SCALARS[type(kind)]}"


def reference() -> Iterator[str]:
    met: dict[str, _Object] = {}
    rows = [(f"`{c}`", _in_words(types.type_info(result), met)) for c, result in RESULTS.items()]
    yield "## What each command prints"
    yield table(["Command", "Result"], rows)
    yield "## The objects"
    sections: dict[str, str] = {}
    while waiting := [name for name in met if name not in sections]:
        for name in waiting:
            omits = getattr(
                getattr(met[name].cls, "__struct_config__", None), "omit_defaults", False
            )
            keys = [
                (
                    f"`{field.encode_name}`",
                    _in_words(field.type, met)
                    + "; absent if empty" * (omits and not field.required),
                )
                for field in met[name].fields
            ]
            sections[name] = table(["Key", "Holds"], keys)
    for name in sorted(sections):
        yield f"### {name}"
        yield sections[name]


def _in_words(kind: types.Type, met: dict[str, _Object]) -> str:
    """The objects that it mentions are added to `met`."""
    match kind:
        case types.StructType() | types.DataclassType():
            name = kind.cls.__name__
            if met.setdefault(name, kind).cls is not kind.cls:
                raise TypeError(f"two classes of results are named {name}")
            return f"[{name}](#{name.lower()})"
        case types.UnionType(types=options):
            return ", or ".join(_in_words(option, met) for option in options)
        case types.CollectionType(item_type=item):
            return f"array of {_in_words(item, met)}"
        case types.TupleType(item_types=items):
            return f"[{', '.join(_in_words(item, met) for item in items)}]"
        case types.DictType(value_type=value):
            return f"by name: {_in_words(value, met)}"
        case types.LiteralType(values=values):
            return "one of " + ", ".join(f"`{value}`" for value in sorted(values))
    return _SCALARS[type(kind)]
