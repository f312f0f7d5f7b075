"""Convolutions, pools, resizing and matrix products."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.layout import Order, channels_first, permuted, plain
from engine.graph.values import Shape, shape_of
from engine.importers.channels_last.builder import Builder, Tensor
from engine.importers.channels_last.step import Lowering, Step
from engine.importers.onnx.editing import Unsupported

PICTURE = channels_first(4)


class Window(NamedTuple):
    strides: Sequence[int]
    dilations: Sequence[int]
    padding: str | Sequence[int]  # "SAME", "VALID", or all the begins and then all the ends
    order: Order = PICTURE  # that puts the source's channels first

    def pads(self, size: Shape, kernel: Sequence[int]) -> list[int]:
        if min(*self.strides, *self.dilations, *kernel) < 1:
            raise InputError("its strides, dilations and kernel sizes must be at least 1")
        if not isinstance(self.padding, str):
            return list(self.padding)
        if self.padding == "VALID":
            return [0] * 2 * len(size)
        if self.padding != "SAME":
            raise Unsupported(f"its padding is {self.padding}")
        totals = [
            max((math.ceil(n / stride) - 1) * stride + (k - 1) * dilation + 1 - n, 0)
            for n, k, stride, dilation in zip(
                size, kernel, self.strides, self.dilations, strict=True
            )
        ]
        return [total // 2 for total in totals] + [total - total // 2 for total in totals]


def _bias(bias: Tensor | None, channels: int) -> list[ir.Value]:
    if bias is not None and bias.shape != (channels,):
        raise InputError(f"it has {channels} channels, and a bias of shape {list(bias.shape)}")
    return [] if bias is None else [bias.value]


def convolution(
    b: Builder, x: Tensor, weights: ir.Value, bias: Tensor | None, window: Window
) -> Tensor:
    """The weights are (outputs, inputs of a group, ...)."""
    value = b.held(x, window.order)
    (_, channels, *size), (outputs, per_group, *kernel) = shape_of(value), shape_of(weights)
    groups, left_over = divmod(channels, per_group)
    if left_over or outputs % groups:
        raise InputError(f"its input has {channels} channels, which its weights do not fit")
    result = b.op(
        "Conv",
        value,
        weights,
        *_bias(bias, outputs),
        kernel_shape=kernel,
        strides=list(window.strides),
        dilations=list(window.dilations),
        pads=window.pads(tuple(size), kernel),
        group=groups,
    )
    return Tensor(result, window.order)


def deconvolution(
    b: Builder, x: Tensor, weights: ir.Value, bias: Tensor | None, window: Window, shape: Shape
) -> Tensor:
    """The weights are (inputs, outputs, ...), and `shape` is the result's in the source."""
    value = b.held(x, window.order)
    size, (_, outputs, *kernel) = permuted(shape, window.order)[2:], shape_of(weights)
    before = window.pads(size, kernel)[: len(size)]
    excess = [
        (n - 1) * stride + (k - 1) * dilation + 1 - begin - wanted
        for n, k, stride, dilation, begin, wanted in zip(
            shape_of(value)[2:], kernel, window.strides, window.dilations, before, size, strict=True
        )
    ]
    if any(-amount >= stride for amount, stride in zip(excess, window.strides, strict=True)):
        raise InputError(f"an input of shape {list(x.shape)} cannot give {list(shape)}")
    result = b.op(
        "ConvTranspose",
        value,
        weights,
        *_bias(bias, outputs),
        kernel_shape=kernel,
        strides=list(window.strides),
        dilations=list(window.dilations),
        pads=before + [max(amount, 0) for amount in excess],
        output_padding=[max(-amount, 0) for amount in excess],
    )
    return Tensor(result, window.order)


def pool(b: Builder, op_type: str, x: Tensor, kernel: Sequence[int], window: Window) -> Tensor:
    value = b.held(x, window.order)
    pads = window.pads(shape_of(value)[2:], kernel)
    result = b.op(op_type, value, kernel_shape=[*kernel], strides=[*window.strides], pads=pads)
    return Tensor(result, window.order)


def resize(mode: str) -> Lowering:
    def lower(step: Step) -> Tensor:
        value = step.builder.held(step.x, PICTURE)
        corners, centres = step.option("align_corners"), step.option("half_pixel_centers")
        if corners and centres:
            raise Unsupported("it has both align_corners and half_pixel_centers")
        coordinates = "align_corners" if corners else "half_pixel" if centres else "asymmetric"
        attributes = {"mode": mode, "coordinate_transformation_mode": coordinates}
        if mode == "nearest":
            attributes["nearest_mode"] = "round_prefer_ceil" if corners or centres else "floor"
        sizes = [*shape_of(value)[:2], *step.integers(1, 2)]
        if min(sizes) < 1:
            raise InputError(f"it cannot resize to {sizes[2:]}")
        return Tensor(step.builder.op("Resize", value, None, None, sizes, **attributes), PICTURE)

    return lower


def blocks(op_type: str, order: Order = PICTURE) -> Lowering:
    """DepthToSpace or SpaceToDepth: ONNX's default order within a block is TensorFlow's."""

    def lower(step: Step) -> Tensor:
        value, size = step.builder.held(step.x, order), step.option("block_size")
        _, channels, height, width = shape_of(value)
        wholes = (
            [(channels, size**2)] if op_type == "DepthToSpace" else [(height, size), (width, size)]
        )
        if size < 1 or any(whole % part for whole, part in wholes):
            raise InputError(f"blocks of {size} do not divide the shape {list(step.x.shape)}")
        return Tensor(step.builder.op(op_type, value, blocksize=size), order)

    return lower


def dense(b: Builder, x: Tensor, weights: Tensor, bias: Tensor | None) -> ir.Value:
    """(rows, outputs), from weights of (outputs, terms)."""
    outputs, terms = weights.shape
    rows = b.reshaped(flattenable(b, x), (x.size // terms, terms))
    if weights.array is None:
        product = b.op("MatMul", rows, b.held(weights, (1, 0)))
        return product if bias is None else b.op("Add", product, *_bias(bias, outputs))
    addend = _bias(bias, outputs) or [b.constant(np.zeros(outputs, np.float32))]
    return b.op("Gemm", rows, b.held(weights), *addend, transB=1)


def flattenable(b: Builder, x: Tensor) -> ir.Value:
    """A value whose elements follow each other as the source's do."""
    long_axes = [axis for axis in x.order if x.shape[axis] > 1]
    return x.value if long_axes == sorted(long_axes) else b.held(x)


def matrix_product(left_option: str, right_option: str) -> Lowering:
    """The options say whether an operand's last two axes are swapped."""

    def lower(step: Step) -> Tensor:
        values = []
        for tensor, option in zip(step.inputs, (left_option, right_option), strict=True):
            *batch, rows, columns = plain(tensor.rank)
            order = (*batch, columns, rows) if step.option(option) else None
            values.append(step.builder.held(tensor, order))
        return Tensor(step.builder.op("MatMul", *values))

    return lower
