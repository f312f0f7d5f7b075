"""Activations and element-wise arithmetic."""

import math

import numpy as np

from engine.exporters.caffe.net import Blob, Net
from engine.exporters.refusals import Unfit
from engine.graph.values import Shape, attribute, constant_input
from engine.net import layers
from engine.net.finish import FloatFinish
from engine.quantize.planning.common import float_tensor
from engine.targets.operations import Operation

_NO_LIMIT = 1e30
_PLAIN = {
    "Abs": "AbsVal",
    "Exp": "Exp",
    "Log": "Log",
    "Sigmoid": "Sigmoid",
    "Softplus": "BNLL",
    "Tanh": "TanH",
}
_POWERS = {"Sqrt": 0.5, "Reciprocal": -1.0}


def rectifier(net: Net, layer: layers.Recode) -> Blob:
    finish, source = layer.finish, layer.inputs[0]
    assert isinstance(finish, FloatFinish)
    blob = net.stored(source.name)
    if finish.slope is None:
        return clipped(net, blob, finish.low, finish.high)
    if finish.slope.size == 1:
        return net.add("ReLU", [blob], relu_param={"negative_slope": finish.slope.item()})
    return net.add("PReLU", [net.read(source)], None, [finish.slope])


def clipped(net: Net, blob: Blob, low: float, high: float) -> Blob:
    """As relu(x - low) - relu(x - high) + low, since Caffe 1.0 has no Clip."""
    above = blob
    if low > -_NO_LIMIT:
        above = _affine(net, net.add("ReLU", [_affine(net, blob, 1, -low)]), 1, low)
    if high >= _NO_LIMIT:
        return above
    excess = net.add("ReLU", [_affine(net, blob, 1, -high)])
    return _eltwise(net, "SUM", above, excess, coeff=[1.0, -1.0])


def _affine(net: Net, blob: Blob, scale: float, shift: float) -> Blob:
    if (scale, shift) == (1, 0):
        return blob
    return net.add("Power", [blob], power_param={"scale": float(scale), "shift": float(shift)})


def _power(net: Net, blob: Blob, exponent: float) -> Blob:
    return net.add("Power", [blob], power_param={"power": exponent})


def _eltwise(net: Net, operation: str, first: Blob, second: Blob, **more: list[float]) -> Blob:
    return net.add("Eltwise", [first, second], eltwise_param={"operation": operation, **more})


def elementwise(net: Net, layer: layers.Elementwise) -> Blob:
    blobs = list(map(net.read, layer.inputs))
    if layer.constant is not None:
        return _with_constant(net, layer.operation, blobs[0], layer.constant.decode())
    return _combined(net, layer.operation, blobs[0], blobs[-1])


def _combined(net: Net, operation: str, first: Blob, second: Blob) -> Blob:
    if first.shape != second.shape:
        return _broadcast(net, operation, first, second)
    if operation == "subtract":
        return _eltwise(net, "SUM", first, second, coeff=[1.0, -1.0])
    if operation == "min":
        negated = (_affine(net, blob, -1, 0) for blob in (first, second))
        return _affine(net, _eltwise(net, "MAX", *negated), -1, 0)
    return _eltwise(net, {"add": "SUM", "multiply": "PROD", "max": "MAX"}[operation], first, second)


def _broadcast(net: Net, operation: str, first: Blob, second: Blob) -> Blob:
    if operation == "subtract":
        operation, second = "add", _affine(net, second, -1, 0)
    small, large = sorted((first, second), key=lambda blob: math.prod(blob.shape))
    shape = (1,) * (len(large.shape) - len(small.shape)) + small.shape
    axes = _varying_axes(shape)
    if axes.start == 1 and shape[0] == large.shape[0]:
        axes = slice(0, axes.stop)  # a reshape has to keep the batch
    if operation not in ("add", "multiply") or shape[axes] != large.shape[axes]:
        raise Unfit("Caffe broadcasts only a sum's or a product's operand, from adjacent axes")
    type, message = ("Bias", "bias_param") if operation == "add" else ("Scale", "scale_param")
    bottoms = [large, net.reshaped(small, shape[axes])]
    return net.add(type, bottoms, None, (), **{message: {"axis": axes.start}})


def _varying_axes(shape: Shape) -> slice:
    varying = [axis for axis, size in enumerate(shape) if size > 1] or [0]
    return slice(varying[0], varying[-1] + 1)


def _with_constant(net: Net, operation: str, blob: Blob, values: np.ndarray) -> Blob:
    if np.broadcast_shapes(values.shape, blob.shape) != blob.shape:
        raise Unfit("its constant is larger than its tensor")
    if operation in ("max", "min"):
        if np.ptp(values):
            raise Unfit("Caffe cannot compare a tensor with a constant one")
        limit = float(values.max())
        return clipped(
            net, blob, *((limit, math.inf) if operation == "max" else (-math.inf, limit))
        )
    axes = _varying_axes(values.shape)
    values = np.broadcast_to(values.reshape(values.shape[axes]), blob.shape[axes])
    shift = -values if operation == "subtract" else values
    blobs = [values] if operation == "multiply" else [np.ones_like(values), shift]
    parameters = {"axis": axes.start, "num_axes": values.ndim, "bias_term": len(blobs) > 1}
    return net.add("Scale", [blob], None, blobs, scale_param=parameters)


def function(net: Net, operation: Operation) -> Blob:
    """One of the layers that have no planned form."""
    if len(operation.nodes) > 1:
        raise Unfit("it was merged with its neighbours, and Caffe has no layer for the result")
    (node,) = operation.nodes
    blob = net.read(float_tensor(operation.inputs[0]))
    match node.op_type:
        case operator if operator in _PLAIN:
            return net.add(_PLAIN[operator], [blob])
        case operator if operator in _POWERS:
            return _power(net, blob, _POWERS[operator])
        case "Pow" if (exponent := constant_input(node, 1)) is not None:
            return _power(net, blob, float(exponent.item()))
        case "Neg":
            return _affine(net, blob, -1, 0)
        case "Elu":
            return net.add("ELU", [blob], elu_param={"alpha": attribute(node, "alpha", 1.0)})
        case "HardSigmoid":
            line = attribute(node, "alpha", 0.2), attribute(node, "beta", 0.5)
            return clipped(net, _affine(net, blob, *line), 0, 1)
        case "HardSwish":
            return _eltwise(net, "PROD", blob, clipped(net, _affine(net, blob, 1 / 6, 0.5), 0, 1))
        case "Mish":
            return _eltwise(net, "PROD", blob, net.add("TanH", [net.add("BNLL", [blob])]))
        case "Softmax":
            axis = attribute(node, "axis", -1) % len(blob.shape)
            return net.add("Softmax", [blob], softmax_param={"axis": axis})
        case "LRN":
            fields = {"local_size": attribute(node, "size"), "k": attribute(node, "bias", 1.0)}
            fields |= {
                "alpha": attribute(node, "alpha", 1e-4),
                "beta": attribute(node, "beta", 0.75),
            }
            if fields["local_size"] % 2:
                return net.add("LRN", [blob], lrn_param=fields)
        case "Div":
            return _quotient(net, operation, blob)
    raise Unfit(f"Caffe has no layer for this {node.op_type}")


def _quotient(net: Net, operation: Operation, blob: Blob) -> Blob:
    above, below = (constant_input(operation.nodes[0], index) for index in (0, 1))
    if above is not None:
        blob, factor = _power(net, blob, -1.0), above
    elif below is not None:
        factor = 1 / below
    else:
        divisor = net.read(float_tensor(operation.inputs[-1]))
        return _combined(net, "multiply", blob, _power(net, divisor, -1.0))
    return _with_constant(net, "multiply", blob, np.array(factor, ndmin=len(blob.shape)))
