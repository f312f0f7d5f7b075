"""Giving every input of the network a fixed shape."""

from collections.abc import Mapping

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.events import log
from engine.graph.blame import blamed_on
from engine.graph.limits import require_bounded
from engine.graph.model import shapes_by_name
from engine.graph.values import Shape, name_of, shape_of

Dims = list[int | str]  # a dynamic dimension is its name, or "?"
_UNNAMED = "?"


def pin_inputs(graph: ir.Graph, shapes: Mapping[str, Shape]) -> dict[str, int]:
    """Fix the inputs' shapes, and return the size that each named dimension got."""
    for value in [value for value in graph.inputs if value.is_initializer()]:
        graph.inputs.remove(value)
    shapes = shapes_by_name(shapes, map(name_of, graph.inputs))

    symbols: dict[str, int] = {}
    # Pinned inputs go first, since the others may share their batch size.
    for value in sorted(graph.inputs, key=lambda value: value.name not in shapes):
        name = name_of(value)
        if not isinstance(value.type, ir.TensorType):
            raise InputError(f"input '{name}' has type {value.type}, and must be a tensor")
        declared = declared_dims(value)
        if name in shapes:
            shape = shapes[name]
            _require_agreement(name, declared, shape)
        else:
            shape = _default_shape(name, declared, symbols)
        with blamed_on(layer=name):
            require_bounded(shape)
        value.shape = ir.Shape(shape)
        for dim, size in zip(declared or (), shape, strict=False):
            if isinstance(dim, str) and dim != _UNNAMED:
                symbols.setdefault(dim, size)
    return symbols


def make_constant(graph: ir.Graph, constants: Mapping[str, float]) -> None:
    """An input such as a sample rate may choose a branch, which can then be taken at import."""
    inputs = {name_of(value): value for value in graph.inputs}
    for name, number in constants.items():
        if name not in inputs:
            raise InputError(f"a constant is given for '{name}', but the inputs are {list(inputs)}")
        value = inputs[name]
        dtype = (value.dtype or ir.DataType.FLOAT).numpy()
        with np.errstate(all="ignore"):
            held = np.asarray(number).astype(dtype)
        if not (np.isfinite(held) if dtype.kind == "f" else held == number):
            raise InputError(f"input '{name}' is {dtype}, which cannot hold {number:g}")
        graph.inputs.remove(value)
        value.const_value = ir.tensor(np.full(shape_of(value), held), name=name)
        graph.register_initializer(value)
    if constants and not graph.inputs:
        raise InputError("every input is made constant: leave one")


def declared_dims(value: ir.Value) -> Dims | None:
    if value.shape is None:
        return None
    return [
        (dim if dim >= 0 else _UNNAMED) if isinstance(dim, int) else dim.value or _UNNAMED
        for dim in value.shape
    ]


def _require_agreement(name: str, declared: Dims | None, shape: Shape) -> None:
    if declared is None:
        return
    # Some exporters write 0 for a dynamic dimension.
    if len(declared) != len(shape) or any(
        isinstance(dim, int) and dim not in (0, size)
        for dim, size in zip(declared, shape, strict=True)
    ):
        raise InputError(
            f"the shape {_written(list(shape))} contradicts input '{name}', which the file "
            f"fixes as {_written(declared)}: only dynamic dimensions can be pinned"
        )


def _default_shape(name: str, declared: Dims | None, symbols: Mapping[str, int]) -> Shape:
    if declared is None:
        raise InputError(f"input '{name}' has no shape. {_how_to_pin(name, [1, 3, 224, 224])}")
    dynamic = [axis for axis, dim in enumerate(declared) if isinstance(dim, str)]
    if unpinned := [axis for axis in dynamic if axis > 0]:
        listed = " and ".join(f"dimension {axis} ({declared[axis]})" for axis in unpinned)
        raise InputError(
            f"input '{name}' has shape {_written(declared)}, with no size for {listed}. "
            + _how_to_pin(name, declared)
        )
    shape = tuple(symbols.get(dim, 1) if isinstance(dim, str) else dim for dim in declared)
    if dynamic:
        log.info("Input '%s' has a dynamic batch size: using %d", name, shape[0])
    return shape


def _how_to_pin(name: str, declared: Dims) -> str:
    usual = (1, 3, 224, 224) if len(declared) == 4 else (1, *[224] * len(declared))
    example = tuple(d if isinstance(d, int) else u for d, u in zip(declared, usual, strict=False))
    return (
        f"Pin it, for example with shapes={{{name!r}: {example}}} in Python, "
        f"or --set shape={','.join(map(str, example))} on the command line"
    )


def _written(dims: Dims) -> str:
    return f"[{', '.join(map(str, dims))}]"
