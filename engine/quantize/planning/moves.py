"""Planning the layers that rearrange values, and resizing."""

import numpy as np

from engine.fitting.selections import block_shuffle
from engine.graph.extract import extract
from engine.graph.padding import padding_of
from engine.graph.runtime import FloatSession
from engine.graph.values import attribute, constant_input, name_of, shape_of
from engine.net import layers
from engine.net.finish import FloatFinish
from engine.net.layers import AnyLayer
from engine.quantize.planning.common import Planner, float_tensor, header
from engine.targets.operations import Operation


def transpose(operation: Operation) -> list[AnyLayer]:
    rank = len(shape_of(operation.inputs[0]))
    order = attribute(operation.nodes[0], "perm", range(rank - 1, -1, -1))
    return [layers.Transpose(**header(operation), order=tuple(order))]


def concat(operation: Operation) -> list[AnyLayer]:
    (node,) = operation.nodes
    inputs = tuple(float_tensor(value) for value in node.inputs if value is not None)
    axis = attribute(node, "axis") % len(inputs[0].shape)
    return [layers.Concat(**header(operation, inputs=inputs), axis=axis)]


def slices(operation: Operation) -> list[AnyLayer]:
    (node,) = operation.nodes
    shape = shape_of(node.inputs[0])
    starts, steps = np.zeros(len(shape), np.int64), np.ones(len(shape), np.int64)
    if node.op_type == "Split":
        axis, planned = attribute(node, "axis", 0), list[AnyLayer]()
        for value in node.outputs:
            if value in operation.outputs:
                planned.append(_slice(operation, float_tensor(value), starts, steps))
            starts[axis] += shape_of(value)[axis]
        return planned
    firsts, axes, strides = (constant_input(node, index) for index in (1, 3, 4))
    assert firsts is not None
    for place, axis in enumerate(range(len(firsts)) if axes is None else axes):
        first = int(firsts[place])
        starts[axis] = min(max(first + shape[axis] * (first < 0), 0), shape[axis] - 1)
        steps[axis] = 1 if strides is None else strides[place]
    return [_slice(operation, float_tensor(node.outputs[0]), starts, steps)]


def _slice(
    operation: Operation, output: layers.Tensor, starts: np.ndarray, steps: np.ndarray
) -> layers.Slice:
    fields = header(operation, output=output)
    return layers.Slice(**fields, starts=tuple(starts.tolist()), steps=tuple(steps.tolist()))


def gather(operation: Operation) -> list[AnyLayer]:
    (node,) = operation.nodes
    indices = [np.arange(size) for size in shape_of(node.inputs[0])]
    axis, picked = attribute(node, "axis", 0), constant_input(node, 1)
    assert picked is not None
    indices[axis] = picked.reshape(-1).astype(np.int64) % len(indices[axis])
    return [layers.Gather(**header(operation), indices=tuple(indices))]


def pad(operation: Operation) -> list[AnyLayer]:
    padding = padding_of(operation.nodes[0])
    assert padding is not None
    if padding.mode == "constant":
        return [layers.Pad(**header(operation), before=tuple(padding.before), value=padding.value)]
    sizes = zip(shape_of(operation.inputs[0]), padding.before, padding.after, strict=True)
    indices = [np.pad(np.arange(size), (a, b), padding.mode) for size, a, b in sizes]  # type: ignore[call-overload]
    return [layers.Gather(**header(operation), indices=tuple(indices))]


def blocks(operation: Operation) -> list[AnyLayer]:
    """Depth to space, or back: the axes are split, reordered, and merged into the output's."""
    shape, order = block_shuffle(operation.nodes[0])
    result = float_tensor(operation.outputs[0])
    split = layers.Tensor(f"{result.name}~split", shape, result.coding)
    ordered = layers.Tensor(f"{result.name}~ordered", tuple(shape[a] for a in order), result.coding)
    return [
        layers.Reshape(**header(operation, output=split)),
        layers.Transpose(**header(operation, inputs=(split,), output=ordered), order=order),
        layers.Reshape(**header(operation, inputs=(ordered,))),
    ]


def resize(operation: Operation) -> list[AnyLayer]:
    shape = shape_of(operation.inputs[0])
    positions = _source_positions(operation)
    if attribute(operation.nodes[0], "mode", "nearest") == "nearest":
        indices = [np.arange(size) for size in shape[:2]] + [p.astype(np.int64) for p in positions]
        return [layers.Gather(**header(operation), indices=tuple(indices))]
    rows, columns = [np.zeros(1, np.float32), *positions][-2:]
    height, width = layers.as_image(shape)[2:]
    return [
        layers.Resize(
            **header(operation),
            rows=_blend(rows, height),
            columns=_blend(columns, width),
            finish=FloatFinish(),
        )
    ]


def _source_positions(operation: Operation) -> list[np.ndarray]:
    """Where each output row and column lies in the input.

    Resizing a ramp gives these for every coordinate and rounding mode, just as the float
    reference has them.
    """
    source = operation.inputs[0]
    shape, session = shape_of(source), FloatSession(extract(operation.nodes), threads=1)
    positions = []
    for axis in range(2, len(shape)):
        ramp = np.indices(shape, np.float32, sparse=True)[axis]
        (resized,) = session.run({name_of(source): np.broadcast_to(ramp, shape).copy()}).values()
        positions.append(np.moveaxis(resized, axis, -1)[(0,) * (len(shape) - 1)].copy())
    return positions


def _blend(positions: np.ndarray, size: int) -> layers.Blend:
    first = np.clip(np.floor(positions), 0, size - 1).astype(np.int64)
    fraction = np.clip(positions - first, 0, 1).astype(np.float32)
    return layers.Blend(first, np.minimum(first + 1, size - 1), np.stack([1 - fraction, fraction]))


PLANNERS: dict[str, Planner] = {
    "reshape": lambda operation: [layers.Reshape(**header(operation))],
    "transpose": transpose,
    layers.LAYOUT: transpose,
    "concat": concat,
    "slice": slices,
    "gather": gather,
    "pad": pad,
    "depth_to_space": blocks,
    "space_to_depth": blocks,
    "resize": resize,
}
