"""What a lowering function works with: one operator, its operands and the builder."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.importers.channels_last.builder import Builder, Tensor
from engine.importers.channels_last.source import Declared, Operator, Source
from engine.importers.onnx.editing import Unsupported


@dataclass
class Step:
    builder: Builder
    operator: Operator
    operands: Sequence[Tensor | None]
    results: Sequence[Declared]
    feeds_a_window: bool  # whether its result is best held channels first
    call: Callable[[Source, Sequence[Tensor]], list[Tensor]]  # lowers a subgraph in place
    options_read: set[str] = field(default_factory=set)
    is_finished: bool = False  # whether the lowering has applied the activation itself

    @property
    def x(self) -> Tensor:
        return self.input(0)

    @property
    def inputs(self) -> list[Tensor]:
        return [self.input(index) for index in range(max(len(self.operands), 1))]

    def optional(self, index: int) -> Tensor | None:
        return self.operands[index] if index < len(self.operands) else None

    def input(self, index: int) -> Tensor:
        if (tensor := self.optional(index)) is None:
            raise InputError(f"{self.operator.type} lacks its input {index}")
        return tensor

    def array(self, index: int) -> np.ndarray:
        if (array := self.input(index).array) is None:
            raise Unsupported(f"its input {index} depends on the data, and must be constant")
        return array

    def integers(self, index: int, count: int | None = None) -> list[int]:
        numbers = self.array(index).reshape(-1)
        if count not in (None, len(numbers)):
            raise InputError(f"its input {index} must hold {count} numbers, not {len(numbers)}")
        return [int(number) for number in numbers]

    def integer(self, index: int) -> int:
        return self.integers(index, 1)[0]

    def option(self, name: str, default: Any = 0) -> Any:
        self.options_read.add(name)
        return self.operator.options.get(name, default)

    def sizes(self, name: str, count: int, default: int) -> list[int]:
        sizes = self.option(name, [default] * count)
        if not isinstance(sizes, list) or len(sizes) != count:
            raise InputError(f"its option {name} must hold {count} numbers, not {sizes}")
        return sizes


Lowering = Callable[[Step], Tensor | Sequence[Tensor]]


@dataclass(frozen=True)
class Dialect:
    """How one format's operators are lowered."""

    format: str
    lowerings: Mapping[str, Lowering]
    is_window: Callable[[Operator], bool]  # it takes its picture channels last
    reordering: Collection[str]  # the types after which the last axis may mean something else
    is_idle_option: Callable[[str], bool]  # it has no bearing on the result in float
    finish: Callable[[Step, Tensor, Declared], Tensor] = lambda step, result, declared: result
    host_layers: Collection[str] = ()  # the types that a built-in custom layer runs
