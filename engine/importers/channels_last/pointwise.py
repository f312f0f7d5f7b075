"""Operators on each element, which take their operands in any order of axes."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.graph.layout import Order, plain
from engine.importers.channels_last.builder import Builder, Tensor
from engine.importers.channels_last.step import Lowering, Step
from engine.importers.onnx.editing import Unsupported


def common_order(tensors: Sequence[Tensor]) -> Order:
    """The order that leaves the fewest elements to be moved."""
    rank = max(tensor.rank for tensor in tensors)
    weights = Counter({plain(rank): 0})
    for tensor in tensors:
        if tensor.rank == rank and tensor.array is None:
            weights[tensor.order] += 2 * tensor.size + (tensor.order != plain(rank))
    return weights.most_common(1)[0][0]


def aligned(builder: Builder, tensors: Sequence[Tensor]) -> tuple[list[ir.Value], Order]:
    """Values that broadcast against each other as the tensors do in the source."""
    order = common_order(tensors)
    values = []
    for tensor in tensors:
        if tensor.rank == len(order):
            values.append(builder.held(tensor, order))
        elif tensor.size == 1 or order == plain(len(order)):
            values.append(builder.held(tensor))
        else:
            shape = (1,) * (len(order) - tensor.rank) + tensor.shape
            values.append(builder.transposed(builder.reshaped(builder.held(tensor), shape), order))
    return values, order


def formula(function: Callable[..., ir.Value]) -> Lowering:
    """Lowers with `function(builder, *values)`."""

    def lower(step: Step) -> Tensor:
        values, order = aligned(step.builder, step.inputs)
        return Tensor(function(step.builder, *values), order)

    return lower


def like(op_type: str, **attributes: Any) -> Lowering:
    return formula(lambda builder, *values: builder.op(op_type, *values, **attributes))


def clipped(builder: Builder, x: Tensor, low: float, high: float) -> Tensor:
    if (low, high) == (0, np.inf):
        return Tensor(builder.op("Relu", x.value), x.order)
    limits = np.array(low, x.dtype), np.array(high, x.dtype)
    return Tensor(builder.op("Clip", x.value, *limits), x.order)


def clip(low: float, high: float) -> Lowering:
    return lambda step: clipped(step.builder, step.x, low, high)


def identity(step: Step) -> Tensor:
    return step.x


def leaky_relu(step: Step, default: float = 0.0) -> Tensor:
    alpha = float(step.option("alpha", default))
    return Tensor(step.builder.op("LeakyRelu", step.x.value, alpha=alpha), step.x.order)


def gelu(step: Step) -> Tensor:
    form = "tanh" if step.option("approximate") else "none"
    return Tensor(step.builder.op("Gelu", step.x.value, approximate=form), step.x.order)


def cast(step: Step, dtype: np.dtype) -> Tensor:
    if step.x.dtype == dtype:
        return step.x
    to = int(ir.DataType.from_numpy(dtype))
    return Tensor(step.builder.op("Cast", step.x.value, to=to), step.x.order)


def filled_like(number: int) -> Lowering:
    def lower(step: Step) -> Tensor:
        return Tensor(step.builder.op("Expand", np.array(number, step.x.dtype), step.x.shape))

    return lower


def select_rows(step: Step) -> Tensor:
    """The older Select, whose condition may be a vector over the first axis."""
    condition, first, second = step.inputs
    if condition.rank == 1 < first.rank:
        shape = condition.shape + (1,) * (first.rank - 1)
        condition = Tensor(step.builder.reshaped(condition.value, shape))
    values, order = aligned(step.builder, [condition, first, second])
    return Tensor(step.builder.op("Where", *values), order)


def fake_quantized(builder: Builder, x: Tensor, low: float, high: float, levels: int) -> Tensor:
    """Training's range, nudged so that zero has a code. The rounding is left out."""
    if not low < high:
        raise Unsupported(f"its range {low} to {high} is empty")
    scale = (high - low) / levels
    zero = np.clip(np.floor(-low / scale + 0.5), 0, levels)
    return clipped(builder, x, -zero * scale, (levels - zero) * scale)


def _is_float(value: ir.Value) -> bool:
    return value.dtype == ir.DataType.FLOAT


def _floor_divide(b: Builder, x: ir.Value, y: ir.Value) -> ir.Value:
    if _is_float(x):
        return b.op("Floor", b.op("Div", x, y))
    return b.op("Div", b.op("Sub", x, b.op("Mod", x, y)), y)


def _floor_modulo(b: Builder, x: ir.Value, y: ir.Value) -> ir.Value:
    if _is_float(x):
        return b.op("Sub", x, b.op("Mul", _floor_divide(b, x, y), y))
    return b.op("Mod", x, y)


def _square(b: Builder, x: ir.Value) -> ir.Value:
    return b.op("Mul", x, x)


floor_divide = formula(_floor_divide)
floor_modulo = formula(_floor_modulo)
square = formula(_square)
squared_difference = formula(lambda b, x, y: _square(b, b.op("Sub", x, y)))
rsqrt = formula(lambda b, x: b.op("Reciprocal", b.op("Sqrt", x)))
not_equal = formula(lambda b, x, y: b.op("Not", b.op("Equal", x, y)))
