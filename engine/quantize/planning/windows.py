"""Planning the layers that have weights or slide a window."""

import numpy as np

from engine.graph.affine import affine_of
from engine.graph.values import attribute, constant_input, shape_of, variable_inputs
from engine.graph.windows import Geometry, geometry_of
from engine.net import layers
from engine.net.finish import FloatFinish
from engine.net.layers import AnyLayer, Window
from engine.quantize.planning.common import Planner, float_constant, float_tensor, header
from engine.targets.operations import Operation


def window_of(geometry: Geometry) -> Window:
    """With no more padding behind than the last window reaches."""
    bottom, right = np.maximum(geometry.pads_used_after, 0).tolist()
    pads = (*geometry.pads_before, bottom, right)
    return Window(geometry.kernel, geometry.stride, geometry.dilation, pads)


def _bias(operation: Operation) -> np.ndarray:
    bias = constant_input(operation.nodes[0], 2)
    zeros = np.zeros(shape_of(operation.outputs[0])[1])
    return float_constant(zeros if bias is None else bias, operation).codes


def convolution(operation: Operation) -> list[AnyLayer]:
    (node,) = operation.nodes
    geometry, weights = geometry_of(node), constant_input(node, 1)
    assert weights is not None
    return [
        layers.Convolution(
            **header(operation),
            window=window_of(geometry),
            groups=attribute(node, "group", 1),
            weights=float_constant(
                weights.reshape(*weights.shape[:2], *geometry.kernel), operation
            ),
            bias=_bias(operation),
            finish=FloatFinish(),
        )
    ]


def deconvolution(operation: Operation) -> list[AnyLayer]:
    (node,) = operation.nodes
    geometry, weights, groups = (
        geometry_of(node),
        constant_input(node, 1),
        attribute(node, "group", 1),
    )
    assert weights is not None
    grouped = weights.reshape(groups, -1, weights.shape[1], *geometry.kernel).swapaxes(1, 2)
    mirrored = grouped.reshape(-1, *grouped.shape[2:])[:, :, ::-1, ::-1]
    before = np.subtract(geometry.reach, geometry.pads_before)
    spread_size = np.subtract(geometry.input_size, 1) * geometry.stride + 1
    after = np.add(geometry.output_size, geometry.reach) - spread_size - before
    (top, left), (bottom, right) = before.tolist(), after.tolist()
    return [
        layers.Convolution(
            **header(operation),
            window=Window(geometry.kernel, (1, 1), geometry.dilation, (top, left, bottom, right)),
            groups=groups,
            spread=geometry.stride,
            weights=float_constant(mirrored, operation),
            bias=_bias(operation),
            finish=FloatFinish(),
        )
    ]


def dense(operation: Operation) -> list[AnyLayer]:
    weights = float_constant(constant_input(operation.nodes[0], 1), operation)
    bias = _bias(operation)
    return [layers.Dense(**header(operation), weights=weights, bias=bias, finish=FloatFinish())]


def matmul(operation: Operation) -> list[AnyLayer]:
    (node,) = operation.nodes
    left, right = constant_input(node, 0), constant_input(node, 1)
    values = right if left is None else left
    return [
        layers.MatMul(
            **header(operation, inputs=tuple(map(float_tensor, variable_inputs(node)))),
            constant=None if values is None else float_constant(values, operation),
            constant_first=left is not None,
            finish=FloatFinish(),
        )
    ]


def scale(operation: Operation) -> list[AnyLayer]:
    """A scale and shift for each channel is a depthwise convolution of one cell."""
    affine = affine_of(operation.nodes[0])
    assert affine is not None
    return [
        layers.Convolution(
            **header(operation),
            window=Window(),
            groups=len(affine.scale),
            weights=float_constant(affine.scale.reshape(-1, 1, 1, 1), operation),
            bias=float_constant(affine.shift, operation).codes,
            finish=FloatFinish(),
        )
    ]


def pool(operation: Operation) -> list[AnyLayer]:
    (node,) = operation.nodes
    geometry = geometry_of(node)
    window = window_of(geometry)
    bottom, right = np.minimum(geometry.pads_after, window.pads[2:]).tolist()
    counts_pads = attribute(node, "count_include_pad", 0)
    return [
        layers.Pool(
            **header(operation),
            operation="max" if operation.kind == "max_pool" else "average",
            window=window,
            counted_pads=(*geometry.pads_before, bottom, right) if counts_pads else (0, 0, 0, 0),
            finish=FloatFinish(),
        )
    ]


PLANNERS: dict[str, Planner] = {
    "convolution": convolution,
    "depthwise": convolution,
    "deconvolution": deconvolution,
    "dense": dense,
    "matmul": matmul,
    "scale": scale,
    "max_pool": pool,
    "average_pool": pool,
    "global_average_pool": lambda op: [layers.Mean(**header(op), finish=FloatFinish())],
}
