"""Operators that work along some axes."""

from collections.abc import Collection

import numpy as np
import onnx_ir as ir

from engine.graph.layout import Order, inverse
from engine.importers.channels_last.builder import Tensor
from engine.importers.channels_last.step import Lowering, Step
from engine.importers.channels_last.windows import PICTURE


def without(order: Order, held_axes: Collection[int]) -> Order:
    """The order of what is left when these axes of the value are gone."""
    left = [axis for position, axis in enumerate(order) if position not in held_axes]
    return inverse(inverse(left))


def reduce(op_type: str) -> Lowering:
    def lower(step: Step) -> Tensor:
        x, keep = step.x, int(step.option("keep_dims"))
        axes = sorted({x.axis(axis) for axis in step.integers(1)})
        if not axes:
            return x
        result = step.builder.op(op_type, x.value, axes, keepdims=keep)
        return Tensor(result, x.order if keep else without(x.order, axes))

    return lower


def _as_type(step: Step, indices: ir.Value, dtype: np.dtype) -> ir.Value:
    if dtype == np.int64:
        return indices
    return step.builder.op("Cast", indices, to=int(ir.DataType.from_numpy(dtype)))


def index_of(step: Step, op_type: str, dtype: np.dtype) -> Tensor:
    axis = step.x.axis(step.integer(1))
    indices = step.builder.op(op_type, step.x.value, axis=axis, keepdims=0)
    return Tensor(_as_type(step, indices, dtype), without(step.x.order, [axis]))


def top_k(step: Step) -> list[Tensor]:
    x = step.x
    values, indices = step.builder.ops("TopK", [x.value, step.integers(1)], 2, {"axis": x.axis(-1)})
    return [Tensor(values, x.order), Tensor(_as_type(step, indices, np.dtype("int32")), x.order)]


def softmax(step: Step, op_type: str = "Softmax") -> Tensor:
    x, beta = step.x, step.option("beta", 1.0)
    scaled = x.value if beta == 1 else step.builder.op("Mul", x.value, beta)
    return Tensor(step.builder.op(op_type, scaled, axis=x.axis(-1)), x.order)


def log_softmax(step: Step) -> Tensor:
    return softmax(step, "LogSoftmax")


def l2_normalize(step: Step) -> Tensor:
    x = step.x
    return Tensor(step.builder.op("LpNormalization", x.value, axis=x.axis(-1), p=2), x.order)


def local_response(step: Step, radius: int) -> Tensor:
    size = 2 * radius + 1
    result = step.builder.op(
        "LRN",
        step.builder.held(step.x, PICTURE),
        size=size,
        alpha=float(step.option("alpha", 1.0)) * size,  # ONNX divides it by the size
        beta=float(step.option("beta", 0.5)),
        bias=float(step.option("bias", 1.0)),
    )
    return Tensor(result, PICTURE)


def cumulative_sum(step: Step) -> Tensor:
    x = step.x
    flags = {name: int(step.option(name)) for name in ("exclusive", "reverse")}
    axis = np.array(x.axis(step.integer(1)))
    return Tensor(step.builder.op("CumSum", x.value, axis, **flags), x.order)
