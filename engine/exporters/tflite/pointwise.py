"""Activations, element-wise arithmetic, matrix products, softmax and argmax."""

import numpy as np
import onnx
import onnx_ir as ir
import tflite

from engine.exporters.refusals import Unfit
from engine.exporters.tflite.assembly import (
    Assembly,
    Order,
    as_it_is,
    coded,
    coding_of,
    finish_of,
    ordered,
    retyped,
)
from engine.exporters.tflite.serializing import Value
from engine.graph.values import attribute
from engine.net import layers
from engine.net.coding import Linear
from engine.net.finish import Rescale
from engine.quantize.arithmetics.litert_curves import FIXED_CODINGS, TABLES
from engine.quantize.arithmetics.litert_fixed_point import fixed_point, two_roundings

_ARITHMETIC = {"add": "ADD", "subtract": "SUB", "multiply": "MUL"}
_EXTREMES = {"max": "MAXIMUM", "min": "MINIMUM"}
_CURVES = {"sigmoid": "LOGISTIC", "tanh": "TANH", "hard_swish": "HARD_SWISH"}
_ANY_SCALES = {"PotScaleInt16": False}


def recode(net: Assembly, layer: layers.Recode) -> None:
    source, negative = layer.inputs[0], finish_of(layer).negative
    if negative is None:
        order = net.held(source).order
        value = _rescaled(net, net.read(source, order), retyped(layer.output.coding))
        net.hold(layer.output, net.clamped(layer, value), order)
        return
    before, after = retyped(source.coding), retyped(layer.output.coding, source.coding.dtype)
    factors = negative.multiplier / np.exp2(negative.shift_up + negative.shift_away)
    slopes = (factors * after.scale / before.scale).astype(np.float32)
    if slopes.size == 1 and _leaky_is_exact(layer, slopes, negative):
        order = net.held(source).order
        value = net.add("LEAKY_RELU", [net.read(source, order)], None, after, Alpha=slopes.item())
        net.hold(layer.output, net.clamped(layer, value), order)
    else:
        net.hold_image(layer.output, net.clamped(layer, _two_sided(net, layer, slopes)))


def _rescaled(net: Assembly, value: Value, coding: Linear) -> Value:
    if {value.dtype, coding.dtype} == {"uint8", "int16"}:  # which no kernel joins
        narrow = coding if coding.dtype == "uint8" else coding_of(value)
        value = net.add("QUANTIZE", [value], coding=retyped(narrow, "int8"))
    return value if coding_of(value) == coding else net.add("QUANTIZE", [value], coding=coding)


def _leaky_is_exact(layer: layers.Recode, slope: np.ndarray, negative: Rescale) -> bool:
    """Its kernel works its factors out in float32, which decides a code now and then."""
    source, result = retyped(layer.inputs[0].coding), retyped(layer.output.coding)
    if source.dtype == "int16":
        return True  # the other way is no closer
    steps = np.arange(256)
    sides = (steps, np.ones_like(slope), finish_of(layer).rescale), (-steps, slope, negative)
    for sums, factor, ours in sides:
        theirs = np.float32(source.scale) * factor / np.float32(result.scale)
        rescale = two_roundings(*fixed_point(theirs.astype(np.float64)))
        if (rescale.apply(sums) != ours.apply(sums)).any():
            return False
    return True


def _two_sided(net: Assembly, layer: layers.Recode, slopes: np.ndarray) -> Value:
    """TFLite's PRELU would round the slopes to 8 bits. As scales of a depthwise layer they stay."""
    dtype = "int16" if layer.inputs[0].coding.dtype == "int16" else "int8"
    image, coding = net.image(layer.inputs[0], dtype), retyped(layer.output.coding, dtype)
    if dtype == "int16":
        net.inexact[layer.name] = "a PReLU in 16 bits"
    slopes = np.broadcast_to(slopes, image.shape[3:])
    scales = np.where(slopes, np.abs(slopes), 1).astype(np.float64)
    signs, zeros = np.sign(slopes).reshape(1, 1, 1, -1), np.zeros(slopes.shape)
    weights = Value(f"{layer.name}/slopes", signs.shape, "int8", scales.tolist(), 0, 3, signs)
    bias_type, sum_scales = "int64" if dtype == "int16" else "int32", scales * image.scales[0]
    bias = Value(f"{layer.name}/bias", zeros.shape, bias_type, sum_scales.tolist(), data=zeros)
    below = net.add("MINIMUM", [image, net.code(image.zero_point, coding_of(image))])
    options = {"StrideH": 1, "StrideW": 1, "DepthMultiplier": 1}
    below = net.add("DEPTHWISE_CONV_2D", [below, weights, bias], None, coding, **options)
    above = _rescaled(net, net.add("RELU", [image]), coding)
    return net.add("ADD", [above, below], None, None, **_ANY_SCALES)


def lookup(net: Assembly, layer: layers.Lookup) -> None:
    source, after = layer.inputs[0], retyped(layer.output.coding)
    before, order = retyped(source.coding), net.held(source).order
    value = net.read(source, order)
    if _is_builtin_curve(layer, before, after):
        net.hold(layer.output, net.add(_CURVES[layer.kind], [value], coding=after), order)
        return
    places = net.add("CAST", [value], coding="int32")
    places = net.add("ADD", [places, net.integers([-before.code_range[0]])])
    table = coded(f"{layer.name}/table", layer.table.shape, after, layer.table)
    net.hold(layer.output, net.add("GATHER", [table, places], value.shape), order)


def _is_builtin_curve(layer: layers.Lookup, before: Linear, after: Linear) -> bool:
    if layer.kind not in _CURVES or before.dtype != after.dtype or before.dtype == "int16":
        return False
    signed = retyped(after, "int8")
    if FIXED_CODINGS.get(layer.kind, signed) != signed:
        return False
    if layer.kind == "hard_swish" and before.scale >= 128 * after.scale:  # its kernel's limit
        return False
    return np.array_equal(TABLES[layer.kind](before, after), layer.table)


def elementwise(net: Assembly, layer: layers.Elementwise) -> None:
    order = net.held(max(layer.inputs, key=lambda tensor: np.prod(tensor.shape))).order
    shape = ordered(layer.output.shape, order)
    operands = _operands(net, layer, [order] * 2)
    if type := _ARITHMETIC.get(layer.operation):
        options = {} if type == "MUL" else _ANY_SCALES
        result = net.add_clamping(layer, type, operands, shape, **options)
    else:
        alike = [_aligned(net, layer, operands, place) for place in (0, 1)]
        result = net.clamped(layer, net.add(_EXTREMES[layer.operation], alike, shape))
    net.hold(layer.output, result, order)


def _aligned(net: Assembly, layer: layers.Elementwise, operands: list[Value], place: int) -> Value:
    """In the output's coding. Adding a zero of the other operand's scale rounds as we do."""
    value, other, coding = operands[place], operands[1 - place], retyped(layer.output.coding)
    if coding_of(value) == coding:
        return value
    if value.data is not None:
        sums = layer.alignment[place].apply(value.data.astype(np.int64) - value.zero_point)
        return coded(value.name, value.shape, coding, layer.finish.apply(sums, coding))
    zero = net.code(other.zero_point, coding_of(other))
    return net.add("ADD", [value, zero], None, coding, **_ANY_SCALES)


def matmul(net: Assembly, layer: layers.MatMul) -> None:
    shapes = [tensor.shape for tensor in layer.inputs]
    shapes += [] if layer.constant is None else [layer.constant.codes.shape]
    if not all(2 <= len(shape) <= 5 for shape in shapes):
        raise Unfit("TFLite multiplies matrices of 2 to 5 axes")
    dtype = "int16" if layer.output.coding.dtype == "int16" else "int8"
    operands = _operands(net, layer, [tuple(range(len(shape))) for shape in shapes], dtype)
    operands = operands[:: -1 if layer.constant_first else 1]
    result = net.add(
        "BATCH_MATMUL", operands, layer.output.shape, retyped(layer.output.coding, dtype)
    )
    net.hold(layer.output, net.clamped(layer, result), as_it_is(layer.output))


def _operands(
    net: Assembly, layer: layers.WithOperand, orders: list[Order], dtype: str | None = None
) -> list[Value]:
    dtype = dtype or layer.output.coding.dtype
    for tensor in layer.inputs:
        retyped(tensor.coding, dtype)
    operands = [net.read(t, order, dtype) for t, order in zip(layer.inputs, orders, strict=False)]
    if (constant := layer.constant) is not None:
        assert isinstance(constant.coding, Linear)
        coding = retyped(constant.coding, dtype)
        codes = constant.codes.astype(np.int64) + coding.zero_point - constant.coding.zero_point
        codes = codes.transpose(orders[1])
        operands.append(coded(f"{layer.name}/constant", codes.shape, coding, codes))
    return operands


def function(net: Assembly, layer: layers.Function) -> None:
    node, *others = ir.from_proto(onnx.load_from_string(layer.onnx)).graph
    if others or node.op_type not in ("Softmax", "ArgMax"):
        raise Unfit(f"no integer TFLite operator is written for this {layer.kind}")
    source = layer.inputs[0]
    axis = attribute(node, "axis", -1 if node.op_type == "Softmax" else 0) % len(source.shape)
    order = (*(each for each in net.held(source).order if each != axis), axis)
    value = net.read(source, order)
    if node.op_type == "Softmax":
        result = _softmax(net, layer, value)
    elif attribute(node, "select_last_index", 0):
        raise Unfit("TFLite's ARG_MAX gives the first of equal values")
    elif value.dtype == "int16":
        raise Unfit("TFLite's ARG_MAX takes no 16-bit codes")
    else:
        inputs, kind = [value, net.integers([len(order) - 1])], tflite.TensorType.INT64
        result = net.add("ARG_MAX", inputs, value.shape[:-1], "int64", OutputType=kind)
        if len(layer.output.shape) == len(order):
            result = net.reshaped(result, (*result.shape, 1))
        else:
            order = tuple(each - (each > axis) for each in order[:-1])
    net.hold(layer.output, result, order)


def _softmax(net: Assembly, layer: layers.Function, value: Value) -> Value:
    """The kernel's output has one coding for each type."""
    fixed = Linear(2.0**-15, 0, "int16")
    if value.dtype != "int16":
        fixed = retyped(FIXED_CODINGS["softmax"], value.dtype)
    if layer.softmax is None:
        net.inexact[layer.name] = "a softmax whose results are not 256ths"
    result = net.add("SOFTMAX", [value], coding=fixed, Beta=1.0)
    return _rescaled(net, result, retyped(layer.output.coding))


WRITERS = (recode, lookup, elementwise, matmul, function)
