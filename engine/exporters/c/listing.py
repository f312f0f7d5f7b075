"""Collects the declarations and the calls of one network, and names them.

Every name starts with a number of its own, so no user's name can collide with anything.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.exporters.c import syntax
from engine.exporters.c.arena import Arena
from engine.exporters.names import UniqueNames, safe_name
from engine.exporters.refusals import Unfit
from engine.net.coding import Coding, Linear, Real
from engine.net.layers import AnyLayer, Tensor, as_image

_INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "int64")
_NAME_LENGTH = 24


def type_constant(dtype: np.dtype | str) -> str:
    name = np.dtype(dtype).name
    if name not in (*_INTEGERS, "float32"):
        raise Unfit(f"the C kernels have no type for {name}")
    return f"NPU_{name.upper()}"


def linear_form(coding: Coding) -> Linear:
    if isinstance(coding, Real):
        return Linear(1.0, 0, coding.dtype)
    if not isinstance(coding, Linear):
        raise Unfit("the C kernels compute with linear codes only")
    return coding


def folded(tensor: Tensor) -> tuple[int, int, int, int]:
    return as_image((1,) * (2 - len(tensor.shape)) + tensor.shape)


def _narrowest(values: np.ndarray) -> np.ndarray:
    low, high = values.min(), values.max()
    return values.astype(
        next(t for t in _INTEGERS if np.iinfo(t).min <= low <= high <= np.iinfo(t).max)
    )


def _short(name: str) -> str:
    return safe_name(name)[-_NAME_LENGTH:].strip("_")


class Listing:
    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self.tensors: list[str] = []
        self.tables: list[str] = []
        self.layers: list[str] = []
        self.calls: list[str] = []
        self.table_bytes = 0
        self._tensor_names: dict[Tensor, str] = {}
        self._table_names: dict[tuple[str, bytes], str] = {}
        self._names = UniqueNames(spell=str)
        self._stem = self._heading = ""

    def begin(self, number: int, layer: AnyLayer) -> None:
        """What is declared from now on belongs to this layer."""
        self._stem = f"l{number}_{_short(layer.name)}"
        self._heading = f"/* {syntax.quoted(layer.name)}: {syntax.quoted(layer.kind)[1:-1]} */\n"

    def tensor(self, tensor: Tensor) -> str:
        if tensor not in self._tensor_names:
            if 0 in tensor.shape:
                raise Unfit("C has no empty arrays")
            name, coding = f"t{len(self.tensors)}_{_short(tensor.name)}", linear_form(tensor.coding)
            fields = [self.place(tensor), type_constant(coding.dtype), syntax.real(coding.scale)]
            fields += map(str, (coding.zero_point, *folded(tensor)))
            self.tensors.append(f"static const npu_tensor {name} =\n    {{{', '.join(fields)}}};")
            self._tensor_names[tensor] = name
        return self._tensor_names[tensor]

    def place(self, tensor: Tensor) -> str:
        return f"arena.bytes + {self.arena.tensors[tensor]}"

    def array(self, role: str, values: np.ndarray) -> str:
        """Equal arrays are stored once."""
        key = values.dtype.name, values.tobytes()
        if key not in self._table_names:
            self._table_names[key] = name = self._names.new(f"{self._stem}_{role}")
            self.tables.append(syntax.array(name, values))
            self.table_bytes += values.nbytes
        return self._table_names[key]

    def table(self, role: str, values: np.ndarray) -> tuple[str, str, int]:
        """An `npu_table` of integers, with every entry."""
        values = _narrowest(values)
        return self.array(role, values), type_constant(values.dtype), values.size

    def per_channel(self, role: str, values: np.ndarray) -> tuple[str, str, int]:
        """The same, with one entry if all are equal."""
        values = values.ravel()
        return self.table(role, values if np.ptp(values) else values[:1])

    def declare(self, c_type: str, role: str, value: Mapping[str, Any] | list[Any]) -> str:
        """A structure, or a list of them. Gives a pointer to it."""
        name = self._names.new(f"{self._stem}_{role}".strip("_"))
        is_list = isinstance(value, list)
        text = f"static const {c_type} {name}{'[]' * is_list} = {syntax.initializer(value)};"
        if self._heading:
            self.layers.append(self._heading + text)
        else:
            self.layers[-1] += f"\n{text}"
        self._heading = ""
        return name if is_list else f"&{name}"

    def run(self, kernel: str, fields: Mapping[str, Any], c_type: str | None = None) -> None:
        self.call(kernel, self.declare(c_type or f"npu_{kernel}_layer", "", fields))

    def call(self, kernel: str, *arguments: str) -> None:
        self.calls.append(f"npu_{kernel}({', '.join(arguments)});")
