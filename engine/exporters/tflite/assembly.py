"""The TFLite graph while it grows.

The network's axes are channels first, and TFLite's windows want them last. So each tensor is held
in whatever order of axes its writer found natural, and is transposed only for a reader that needs
another. Operators that nothing reads are dropped at the end.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import tflite

from engine.exporters.refusals import Unfit
from engine.exporters.tflite.serializing import Operator, Value
from engine.graph.values import Shape
from engine.net import layers
from engine.net.coding import Coding, Linear
from engine.net.finish import IntegerFinish
from engine.net.layers import Tensor

Order = tuple[int, ...]  # the tensor's axes, as they are stored

_UNSIGNED_SHIFT = 128
_ACTIVATIONS = {"NONE": (-np.inf, np.inf), "RELU": (0, np.inf), "RELU6": (0, 6)}
_ACTIVATIONS |= {"RELU_N1_TO_1": (-1, 1)}


class Held(NamedTuple):
    value: Value
    order: Order


def as_it_is(tensor: Tensor) -> Order:
    return tuple(range(len(tensor.shape)))


def channels_last(tensor: Tensor) -> Order:
    return (0, *range(2, len(tensor.shape)), 1)


def ordered(items: Sequence[int], order: Order) -> Shape:
    return tuple(int(items[axis]) for axis in order)


def coding_of(value: Value) -> Linear:
    return Linear(value.scales[0], value.zero_point, value.dtype)


def retyped(coding: Coding, dtype: str | None = None) -> Linear:
    """The same values in int8 or in uint8."""
    if not isinstance(coding, Linear):
        raise Unfit("it works on values that are not quantized")
    if dtype in (None, coding.dtype):
        return coding
    if {dtype, coding.dtype} != {"int8", "uint8"}:
        raise Unfit("TFLite's operator cannot mix 8 and 16 bits: give the job one precision")
    shift = _UNSIGNED_SHIFT if dtype == "uint8" else -_UNSIGNED_SHIFT
    return Linear(coding.scale, coding.zero_point + shift, str(dtype))


def coded(name: str, shape: Shape, coding: Linear, data: np.ndarray | None = None) -> Value:
    return Value(name, shape, coding.dtype, (coding.scale,), coding.zero_point, data=data)


class Assembly:
    def __init__(self) -> None:
        self.operators: list[Operator] = []
        self.subject = ""  # names new tensors
        self.flattened: dict[Tensor, Tensor] = {}  # each with the tensor whose rows it holds
        self.inexact: dict[str, str] = {}  # layers whose kernels round otherwise, and why
        self._held: dict[Tensor, list[Held]] = {}

    def hold(self, tensor: Tensor, value: Value, order: Order) -> None:
        self._held[tensor] = [Held(value, order)]

    def held(self, tensor: Tensor) -> Held:
        """As its writer left it. One whose writer was refused is made up, so the walk goes on."""
        if tensor not in self._held:
            value = coded(tensor.name, tensor.shape, retyped(tensor.coding))
            self.hold(tensor, value, as_it_is(tensor))
        return self._held[tensor][0]

    def read(self, tensor: Tensor, order: Order, dtype: str | None = None) -> Value:
        first, dtype = self.held(tensor), dtype or tensor.coding.dtype
        for value, stored in self._held[tensor]:
            if (stored, value.dtype) == (order, dtype):
                return value
        value = self._transposed(first.value, [first.order.index(axis) for axis in order])
        if value.dtype != dtype:
            value = self.add("QUANTIZE", [value], coding=retyped(tensor.coding, dtype))
        self._held[tensor].append(Held(value, order))
        return value

    def image(self, tensor: Tensor, dtype: str | None = None) -> Value:
        """As NHWC, whatever its rank."""
        return self.reshaped(self.read(tensor, channels_last(tensor), dtype), image_shape(tensor))

    def hold_image(self, tensor: Tensor, image: Value) -> None:
        order = channels_last(tensor)
        self.hold(tensor, self.reshaped(image, ordered(tensor.shape, order)), order)

    def add(
        self,
        type: str,
        inputs: Sequence[Value],
        shape: Shape | None = None,
        coding: Linear | str | None = None,
        **options: Any,
    ) -> Value:
        """The result is like the first input unless said. A type's name is a coding of no scale."""
        shape, first = inputs[0].shape if shape is None else shape, inputs[0]
        if isinstance(coding, Linear):
            output = coded(self.subject, shape, coding)
        elif coding:
            output = Value(self.subject, shape, coding)
        else:
            output = Value(self.subject, shape, first.dtype, first.scales, first.zero_point)
        self.operators.append(Operator(type, inputs, output, options))
        return output

    def add_clamping(
        self,
        layer: layers.Finished,
        type: str,
        inputs: Sequence[Value],
        shape: Shape,
        **options: Any,
    ) -> Value:
        """An operator that ends a layer, with its activation fused if TFLite has a name for it."""
        fused = _activation_of(layer)
        code = getattr(tflite.ActivationFunctionType, fused or "NONE")
        coding = retyped(layer.output.coding, inputs[0].dtype)
        result = self.add(type, inputs, shape, coding, FusedActivationFunction=code, **options)
        return result if fused else self.clamped(layer, result)

    def clamped(self, layer: layers.Finished, value: Value) -> Value:
        if fused := _activation_of(layer):
            return value if fused == "NONE" else self.add(fused, [value])
        shift = value.zero_point - retyped(layer.output.coding).zero_point
        limits = zip(_clamp_of(layer), coding_of(value).code_range, strict=True)
        for type, (limit, end) in zip(("MAXIMUM", "MINIMUM"), limits, strict=True):
            if limit + shift != end:
                value = self.add(type, [value, self.code(limit + shift, coding_of(value))])
        return value

    def code(self, code: int, coding: Linear) -> Value:
        return coded(f"{self.subject}/constant", (1,), coding, np.array([code]))

    def integers(self, values: Sequence[Any] | np.ndarray) -> Value:
        data = np.array(values, np.int32)
        return Value(f"{self.subject}/parameter", data.shape, "int32", data=data)

    def reshaped(self, value: Value, shape: Shape) -> Value:
        return value if value.shape == shape else self.copied(value, shape)

    def copied(self, value: Value, shape: Shape) -> Value:
        return self.add("RESHAPE", [value, self.integers(shape)], shape)

    def padded(self, value: Value, widths: Sequence[Sequence[int]], code: int) -> Value:
        """A negative width crops."""
        before, after = np.transpose(widths)
        kept = np.add(value.shape, np.minimum(before, 0) + np.minimum(after, 0))
        value = self.sliced(value, np.maximum(-before, 0).tolist(), tuple(kept.tolist()))
        if not (added := np.maximum(widths, 0)).any():
            return value
        shape, inputs = tuple((kept + added.sum(1)).tolist()), [value, self.integers(added)]
        if code == value.zero_point:
            return self.add("PAD", inputs, shape)
        return self.add("PADV2", [*inputs, self.code(code, coding_of(value))], shape)

    def sliced(
        self, value: Value, starts: Sequence[int], shape: Shape, steps: Sequence[int] = (1,)
    ) -> Value:
        if shape == value.shape:
            return value
        if max(steps) == 1:
            return self.add("SLICE", [value, self.integers(starts), self.integers(shape)], shape)
        ends = np.add(starts, np.subtract(shape, 1) * steps) + 1
        parameters = self.integers(starts), self.integers(ends), self.integers(steps)
        return self.add("STRIDED_SLICE", [value, *parameters], shape)

    def operators_for(self, outputs: Iterable[Value]) -> list[Operator]:
        needed, kept = set(outputs), []
        for operator in reversed(self.operators):
            if operator.output in needed:
                needed.update(operator.inputs)
                kept.append(operator)
        return kept[::-1]

    def _transposed(self, value: Value, axes: list[int]) -> Value:
        shape = ordered(value.shape, tuple(axes))
        moved = [axis for axis in axes if value.shape[axis] > 1]
        if moved == sorted(moved):
            return self.reshaped(value, shape)
        return self.add("TRANSPOSE", [value, self.integers(axes)], shape)


def image_shape(tensor: Tensor) -> Shape:
    return ordered(layers.as_image(tensor.shape), (0, 2, 3, 1))


def finish_of(layer: layers.Finished) -> IntegerFinish:
    if not isinstance(layer.finish, IntegerFinish):
        raise Unfit("its arithmetic is not LiteRT's")
    return layer.finish


def _clamp_of(layer: layers.Finished) -> tuple[int, int]:
    return finish_of(layer).low, finish_of(layer).high


def _activation_of(layer: layers.Finished) -> str | None:
    coding = retyped(layer.output.coding)
    for name, limits in _ACTIVATIONS.items():
        if tuple(coding.encode(np.array(limits)).tolist()) == _clamp_of(layer):
            return name
    return None
