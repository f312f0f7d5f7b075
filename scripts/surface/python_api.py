"""The names in `engine.__all__`, with their signatures and public members."""

import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from numpy.typing import ArrayLike

import engine
from scripts.surface.json_keys import facts
from scripts.surface.markdown import paragraphs

# The engine's own passes use a Model's other members, which may change.
_OF_MODEL = ("inputs", "outputs", "run")
_CONSTRUCTED_BY_USERS = (engine.InputError, engine.CustomLayer)
_ORDER = ("load", "Model", "check", "Problem", "convert", "read", "Net", "Profile")


def _members(owner: type) -> dict[str, Any]:
    """Properties and methods, and None for a plain attribute."""
    if owner is engine.Model:
        return {name: vars(owner)[name] for name in _OF_MODEL}
    attributes = [*inspect.get_annotations(owner)]
    if owner in _CONSTRUCTED_BY_USERS:  # each keeps its arguments under their names
        attributes += [parameter.name for parameter in _parameters(owner.__init__)]
    members = vars(owner) | dict.fromkeys(attributes)
    return {name: member for name, member in members.items() if not name.startswith("_")}


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return [p for p in inspect.signature(function).parameters.values() if p.name != "self"]


def promises() -> Iterator[str]:
    for name in engine.__all__:
        thing, title = getattr(engine, name), f"python engine.{name}"
        yield title
        if not inspect.isclass(thing):
            yield from _signature_facts(title, thing)
        elif issubclass(thing, msgspec.Struct):
            fields = facts(msgspec.inspect.type_info(thing), attributes=True)
            yield from (title + fact for fact in fields)
        else:
            if thing in _CONSTRUCTED_BY_USERS:
                yield from _signature_facts(title, thing.__init__)
            for key, member in _members(thing).items():
                yield f"{title}.{key} is {'a method' if callable(member) else 'an attribute'}"
                if callable(member):
                    yield from _signature_facts(f"{title}.{key}", member)


def _signature_facts(title: str, function: Callable[..., Any]) -> Iterator[str]:
    for place, parameter in enumerate(_parameters(function)):
        where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"parameter {place}"
        yield f"{title}: {where} {parameter.name}"
        if parameter.default is not parameter.empty:
            yield f"{title}: {parameter.name} defaults to {parameter.default!r}"


def reference() -> Iterator[str]:
    for name in dict.fromkeys([*_ORDER, *engine.__all__]):
        thing = getattr(engine, name)
        yield f"## {name}"
        if not inspect.isclass(thing):
            yield _spelled(f"engine.{name}", thing)
            yield from paragraphs(thing.__doc__)
            continue
        yield from paragraphs(thing.__doc__)[: 1 if thing is engine.Model else None]
        if issubclass(thing, msgspec.Struct):
            yield f"Its attributes are the keys of [{name} in JSON](json.md#{name.lower()})."
            continue
        members = _members(thing)
        if plain := [f"`{key}`" for key, member in members.items() if member is None]:
            yield f"Attributes: {', '.join(plain)}."
        for key, member in members.items():
            if member is not None:
                yield f"### {name}.{key}"
                yield _spelled(key, member)
                yield from paragraphs(member.__doc__)


def _spelled(name: str, member: Any) -> str:
    """The signature as a block of code, with types under their short names."""
    function = getattr(member, "fget", member)
    result = _short(inspect.formatannotation(inspect.signature(function).return_annotation))
    if isinstance(member, property):
        return f"    {name}: {result}"
    words = []
    for parameter in _parameters(function):
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        words.append(_short(str(parameter)))
    line = f"    {name}({', '.join(words)}) -> {result}"
    lines = [f"    {name}(", *(f"        {word}," for word in words), f"    ) -> {result}"]
    return line if len(line) <= 100 else "\n".join(lines)


def _short(annotation: str) -> str:
    annotation = annotation.replace(inspect.formatannotation(ArrayLike), "ArrayLike")
    return re.sub(r"\b(?:[a-z_]+\.)+|'(?=[A-Z])|(?<=Model)'", "", annotation)
