"""Numbers, users' text and initializers, spelled in C."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from engine.exporters.names import printable

_LINE = 100
_LONGEST_STRING = 4095  # that C99 promises, in bytes


def c_type(dtype: np.dtype | str) -> str:
    name = np.dtype(dtype).name
    return {"float32": "float", "float64": "double"}.get(name, f"{name}_t")


def real(value: float) -> str:
    """The shortest literal that gives this float32 back."""
    return f"{np.float32(value)!s}f"


def string(text: str) -> str:
    """UTF-8, written in ASCII so that no compiler's code page matters. `?` could be a trigraph."""
    return '"' + "".join(map(_escaped, text.encode(errors="replace")[:_LONGEST_STRING])) + '"'


def _escaped(byte: int) -> str:
    if chr(byte) in '"\\?':
        return f"\\{chr(byte)}"
    return chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}"


def quoted(text: str) -> str:
    """For use inside a comment, which it can neither end nor open again."""
    return '"' + re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", r"\\", printable(text)) + '"'


def initializer(value: Any, indent: int = 0) -> str:
    """Of a mapping with designators, where None leaves a field zero. Text is C already."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        given = ((name, part) for name, part in value.items() if part is not None)
        return _braced(
            [f".{name} = {initializer(part, indent + 4)}" for name, part in given], indent
        )
    if isinstance(value, tuple | list):
        return _braced([initializer(part, indent + 4) for part in value], indent)
    return str(value)


def _braced(parts: list[str], indent: int) -> str:
    line = "{" + ", ".join(parts) + "}"
    if "\n" not in line and indent + len(line) <= _LINE - 14:  # leaves room for a designator
        return line
    return "{\n" + "".join(f"{' ' * (indent + 4)}{part},\n" for part in parts) + " " * indent + "}"


def array(name: str, values: np.ndarray) -> str:
    spell = real if values.dtype == np.float32 else repr
    words = list(map(spell, values.ravel().tolist()))
    each = (_LINE - 4) // (max(map(len, words)) + 2)
    rows: Iterable[str] = (", ".join(words[at : at + each]) for at in range(0, len(words), each))
    head = f"static const {c_type(values.dtype)} {name}[{len(words)}] = "
    if len(words) <= each and len(line := f"{head}{{{', '.join(words)}}};") <= _LINE:
        return line
    return head + "{\n    " + ",\n    ".join(rows) + "\n};"
