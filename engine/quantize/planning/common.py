"""What the planners of all kinds share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.values import name_of
from engine.net.coding import Real
from engine.net.layers import AnyLayer, Constant, Tensor
from engine.targets.operations import Operation

Planner = Callable[[Operation], list[AnyLayer]]


def float_tensor(value: ir.Value) -> Tensor:
    """A dimension that depends on the data is -1."""
    shape = tuple(size if isinstance(size, int) else -1 for size in value.shape or ())
    return Tensor(name_of(value), shape, Real((value.dtype or ir.DataType.FLOAT).numpy().name))


def header(operation: Operation, **changes: Any) -> dict[str, Any]:
    """The fields that every layer has."""
    return {
        "name": operation.name,
        "kind": operation.kind,
        "sources": operation.sources,
        "inputs": tuple(map(float_tensor, operation.inputs)),
        "output": float_tensor(operation.outputs[0]),
        **changes,
    }


def float_constant(values: np.ndarray | None, operation: Operation) -> Constant:
    assert values is not None
    if not np.isfinite(values).all():
        raise InputError("its weights hold NaN or infinity", layer=operation.name)
    return Constant(np.ascontiguousarray(values, np.float32), Real())
