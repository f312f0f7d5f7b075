"""Each class of layer, as the structure that its kernel in npu_runtime.c takes."""

import math
from collections.abc import Sequence
from functools import singledispatch
from typing import Any

import numpy as np

from engine.exporters.c import syntax
from engine.exporters.c.finishes import finish_of, rescale_of
from engine.exporters.c.listing import Listing, linear_form, type_constant
from engine.exporters.c.scope import argmax_attributes
from engine.exporters.refusals import Unfit
from engine.graph.values import Shape
from engine.net import layers
from engine.net.coding import Linear
from engine.net.finish import FloatFinish
from engine.net.layers import Tensor, Window
from engine.simulate.specification import on_stored_codes

Fields = dict[str, Any]


@singledispatch
def state(layer: layers.Layer, listing: Listing) -> None:
    raise Unfit(f"there is no C kernel for a layer of the kind '{layer.kind}'")


def _ends(layer: layers.Layer, listing: Listing, source: Tensor | None = None) -> Fields:
    return {
        "input": f"&{listing.tensor(source or layer.inputs[0])}",
        "output": f"&{listing.tensor(layer.output)}",
    }


def _window(window: Window) -> Fields:
    return {
        "kernel": window.kernel,
        "stride": window.stride,
        "dilation": window.dilation,
        "pad": window.pads[:2],
    }


@state.register
def _convolution(layer: layers.Convolution, listing: Listing) -> None:
    if layer.conv is not None:
        raise Unfit("the C kernels lack the converter and the truncation of NVDLA's CONV")
    _weighted(layer, listing, layer.window, layer.spread, layer.groups)


@state.register
def _dense(layer: layers.Dense, listing: Listing) -> None:
    _weighted(layer, listing, Window(), (1, 1), 1)


def _weighted(
    layer: layers.Weighted, listing: Listing, window: Window, spread: tuple[int, int], groups: int
) -> None:
    finish, weights = finish_of(layer, listing), layer.weights.codes
    if weights.dtype not in (np.int8, np.int16):
        raise Unfit(f"its weights are {weights.dtype}, and the C kernels take int8 and int16")
    coding = linear_form(layer.inputs[0].coding)
    centre = 2**15 if coding.dtype == "uint16" else 0
    totals = weights.reshape(len(weights), -1).sum(axis=1, dtype=np.int64)
    fields = {
        "window": _window(window),
        "spread": spread,
        "groups": groups,
        "weights": (listing.array("weights", weights), type_constant(weights.dtype), weights.size),
        "bias": listing.per_channel("bias", layer.bias + (centre - coding.zero_point) * totals),
        "centre": centre or None,
        "patch": f"arena.words + {listing.arena.patches[layer.output] // 2}",
        "finish": finish,
    }
    listing.run("convolution", _ends(layer, listing) | fields)


@state.register
def _pool(layer: layers.Pool, listing: Listing) -> None:
    fields = {
        "operation": f"NPU_{layer.operation.upper()}",
        "window": _window(layer.window),
        "counted": layer.counted_pads if any(layer.counted_pads) else None,
        "finish": finish_of(layer, listing),
    }
    listing.run("pool", _ends(layer, listing) | fields)


@state.register
def _mean(layer: layers.Mean, listing: Listing) -> None:
    fields = _ends(layer, listing) | {"finish": finish_of(layer, listing)}
    listing.run("mean", fields, "npu_simple_layer")


@state.register
def _recode(layer: layers.Recode, listing: Listing) -> None:
    ends = _ends(layer, listing)
    if isinstance(layer.finish, FloatFinish) and layer.finish.is_identity:
        listing.call("convert", *ends.values())
    else:
        listing.run("recode", ends | {"finish": finish_of(layer, listing)}, "npu_simple_layer")


@state.register
def _resize(layer: layers.Resize, listing: Listing) -> None:
    def blend(role: str, of: layers.Blend) -> list[tuple[str, str, int]]:
        parts = of.first, of.weights[0], of.second, of.weights[1]
        return [listing.per_channel(role, part) for part in parts]

    finish = finish_of(layer, listing)
    fields = {
        "rows": blend("rows", layer.rows),
        "columns": blend("columns", layer.columns),
        "ignores_zero_point": on_stored_codes(layer) is not layer,
        "finish": finish,
    }
    listing.run("resize", _ends(layer, listing) | fields)


@state.register
def _lookup(layer: layers.Lookup, listing: Listing) -> None:
    if not isinstance(layer.output.coding, Linear):
        raise Unfit("the C kernels have no tables of real values")
    lowest = linear_form(layer.inputs[0].coding).code_range[0]
    fields = {"table": listing.table("table", layer.table), "lowest": lowest}
    listing.run("lookup", _ends(layer, listing) | fields)


@state.register
def _function(layer: layers.Function, listing: Listing) -> None:
    shape = layer.inputs[0].shape

    def along(axis: int) -> Fields:
        return _ends(layer, listing) | {"length": shape[axis], "step": _steps(shape)[axis]}

    if layer.softmax is not None:
        fields = {
            "exponentials": listing.table("exponentials", layer.softmax.exponentials),
            "lowest": linear_form(layer.output.coding).code_range[0],
        }
        listing.run("softmax", along(layer.softmax.axis) | fields)
    else:
        attributes = argmax_attributes(layer)
        assert attributes is not None  # other functions are out of scope
        takes_last = bool(attributes.get("select_last_index"))
        listing.run("argmax", along(attributes.get("axis", 0)) | {"takes_last": takes_last})


def _steps(shape: Shape) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _broadcast_steps(shape: Shape, rank: int, item: int = 1) -> list[int]:
    shape = (1,) * (rank - len(shape)) + shape
    return [item * step * (size > 1) for size, step in zip(shape, _steps(shape), strict=True)]


def _walk(
    shape: Shape, first: Sequence[int], second: Sequence[int], listing: Listing
) -> tuple[int, str]:
    """Axes that run on from one another in both arrays become one."""
    axes: list[tuple[int, tuple[int, int]]] = []
    for size, one, other in zip(shape, first, second, strict=True):
        if axes and axes[-1][1] == (size * one, size * other):
            axes[-1] = (axes[-1][0] * size, (one, other))
        elif size > 1:
            axes.append((size, (one, other)))
    axes = axes or [(1, (1, 1))]
    return len(axes), listing.declare("npu_axis", "axes", axes)


def _operands(layer: layers.WithOperand, listing: Listing) -> list[tuple[Shape, Fields]]:
    found: list[tuple[Shape, str, Any]] = [
        (tensor.shape, listing.place(tensor), tensor.coding) for tensor in layer.inputs
    ]
    if constant := layer.constant:
        codes = constant.codes.astype(constant.coding.dtype)
        found.append((codes.shape, listing.array("constant", codes), constant.coding))
    return [
        (
            shape,
            {"data": at, "type": type_constant(c.dtype), "zero_point": linear_form(c).zero_point},
        )
        for shape, at, c in found
    ]


@state.register
def _elementwise(layer: layers.Elementwise, listing: Listing) -> None:
    finish, shape = finish_of(layer, listing), layer.output.shape
    (left_shape, left), (right_shape, right) = _operands(layer, listing)
    for operand, alignment in zip((left, right), layer.alignment, strict=False):
        operand["alignment"] = rescale_of("alignment", alignment, listing)
    steps = [_broadcast_steps(each, len(shape)) for each in (left_shape, right_shape)]
    fields = {
        "left": left,
        "right": right,
        "output": f"&{listing.tensor(layer.output)}",
        "operation": f"NPU_{layer.operation.upper()}",
        "walk": _walk(shape, steps[0], steps[1], listing),
        "finish": finish,
    }
    listing.run("elementwise", fields)


@state.register
def _matmul(layer: layers.MatMul, listing: Listing) -> None:
    finish, order = finish_of(layer, listing), -1 if layer.constant_first else 1
    (left_shape, left), (right_shape, right) = _operands(layer, listing)[::order]
    rows, terms = (1, *left_shape)[-2:]
    columns = right_shape[-1] if len(right_shape) > 1 else 1
    stacks = np.broadcast_shapes(left_shape[:-2], right_shape[:-2])
    left_steps = _broadcast_steps(left_shape[:-2], len(stacks), rows * terms)
    right_steps = _broadcast_steps(right_shape[:-2], len(stacks), terms * columns)
    fields = {
        "left": left,
        "right": right,
        "output": f"&{listing.tensor(layer.output)}",
        "stacks": _walk(stacks, left_steps, right_steps, listing),
        "rows": rows,
        "terms": terms,
        "columns": columns,
        "finish": finish,
    }
    listing.run("matmul", fields)


@state.register
def _reshape(layer: layers.Reshape, listing: Listing) -> None:
    """The arena gives it the place of its input."""


def _pick(layer: layers.Move, listing: Listing, start: int, steps: Sequence[int]) -> None:
    """The whole output, from these places of the input."""
    shape = layer.output.shape
    fields = {"start": (start, 0), "walk": _walk(shape, steps, _steps(shape), listing)}
    listing.run("copy", _ends(layer, listing) | fields)


def _insert(layer: layers.Move, listing: Listing, source: Tensor, start: int) -> None:
    """A whole input, into the output from this place on."""
    walk = _walk(source.shape, _steps(source.shape), _steps(layer.output.shape), listing)
    listing.run("copy", _ends(layer, listing, source) | {"start": (0, start), "walk": walk})


@state.register
def _transpose(layer: layers.Transpose, listing: Listing) -> None:
    steps = _steps(layer.inputs[0].shape)
    _pick(layer, listing, 0, [steps[axis] for axis in layer.order])


@state.register
def _slice(layer: layers.Slice, listing: Listing) -> None:
    steps = np.array(_steps(layer.inputs[0].shape))
    strides = np.where(np.equal(layer.output.shape, 1), 1, layer.steps)
    _pick(layer, listing, int(steps @ layer.starts), (steps * strides).tolist())


@state.register
def _concat(layer: layers.Concat, listing: Listing) -> None:
    start, step = 0, _steps(layer.output.shape)[layer.axis]
    for source in layer.inputs:
        _insert(layer, listing, source, start)
        start += source.shape[layer.axis] * step


@state.register
def _pad(layer: layers.Pad, listing: Listing) -> None:
    value = np.nan_to_num(np.float32(layer.value))
    listing.call("fill", f"&{listing.tensor(layer.output)}", syntax.real(float(value)))
    _insert(layer, listing, layer.inputs[0], int(np.dot(_steps(layer.output.shape), layer.before)))


@state.register
def _gather(layer: layers.Gather, listing: Listing) -> None:
    shape = layer.inputs[0].shape
    tables = [
        listing.table("offsets", indices.astype(np.int64) % size * step)
        for indices, size, step in zip(layer.indices, shape, _steps(shape), strict=True)
    ]
    fields = {"rank": len(shape), "offsets": listing.declare("npu_table", "axes", tables)}
    listing.run("gather", _ends(layer, listing) | fields)
