"""A network as a whole: every tensor is made once, and before it is read."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import onnx_ir as ir

from engine.graph.limits import MAX_LAYERS
from engine.net import layers
from engine.net.coding import Real
from engine.net.finish import FloatFinish
from engine.net.layers import Tensor
from engine.net.network import CpuSegment, Network, NpuSegment
from engine.net.tuning import Tuning
from engine.net.validation.embedded import check_onnx
from engine.net.validation.layers import check_layer
from engine.net.validation.rules import (
    FLOATS,
    Invalid,
    require,
    require_array,
    require_between,
    require_bounded,
    require_finite,
    within,
)

MAX_STORED_LAYERS = 10 * MAX_LAYERS  # one of the source can become several


def _host_types() -> set[str]:
    names = set()
    for dtype in ir.DataType:
        with suppress(TypeError):
            names.add(dtype.numpy().name)
    return names


_HOST_TYPES = _host_types()


def check_network(network: Network) -> None:
    count = sum(len(segment.layers) for segment in network.segments)
    require(
        count <= MAX_STORED_LAYERS, f"it has more than the limit of {MAX_STORED_LAYERS:,} layers"
    )
    require(network.outputs, "it has no outputs")
    _check_on_host((*network.inputs, *network.outputs))
    require(not any(-1 in t.shape for t in network.inputs), "an input has no fixed shape")
    names = {tensor.name for tensor in network.inputs}
    require(len(names) == len(network.inputs), "two inputs have one name")
    made = set(network.inputs)
    for segment in network.segments:
        if isinstance(segment, CpuSegment):
            require(segment.layers, "a CPU segment has no layers")
            with within(segment.layers[0].name):
                _check_cpu_segment(segment, made)
        else:
            _check_npu_segment(segment, made)
    _require_made(network.outputs, made)
    _check_gains(network, made)
    if network.tuning is not None:
        _check_tuning(network.tuning)


def _check_on_host(tensors: Iterable[Tensor]) -> None:
    for tensor in tensors:
        is_real = type(tensor.coding) is Real and tensor.coding.dtype in _HOST_TYPES
        require(is_real, f"'{tensor.name}' is the host's, and must hold real values")
        require_bounded(f"'{tensor.name}'", tensor.shape)


def _require_made(tensors: Iterable[Tensor], made: set[Tensor]) -> None:
    for tensor in tensors:
        if tensor not in made:
            raise Invalid(
                f"nothing gives '{tensor.name}' in this shape and coding before it is read"
            )


def _add(tensors: Iterable[Tensor], made: set[Tensor]) -> None:
    for tensor in tensors:
        require(tensor not in made, f"'{tensor.name}' is made twice")
        made.add(tensor)


def _check_npu_segment(segment: NpuSegment, made: set[Tensor]) -> None:
    left: set[Tensor] = set()  # what the host decodes once the segment has run
    for layer in segment.layers:
        with within(layer.name):
            check_layer(layer)
            _require_made(layer.inputs, made)
            require(left.isdisjoint(layer.inputs), "it reads what has left the NPU")
            _add([layer.output], made)
            _check_conversion(layer)
        if layer.kind == "dequantize":
            left.add(layer.output)


def _check_conversion(layer: layers.AnyLayer) -> None:
    """These kinds decide what the host runs, so they are more than words."""
    if layer.kind in ("quantize", "dequantize"):
        real = layer.inputs[0] if layer.kind == "quantize" else layer.output
        is_plain = isinstance(layer, layers.Recode) and layer.finish == FloatFinish()
        require(is_plain and type(real.coding) is Real, f"it does not {layer.kind}")
    elif layer.kind in ("requantize", layers.LAYOUT):
        require(len(layer.inputs) == 1, "a conversion takes one input")


def _check_cpu_segment(segment: CpuSegment, made: set[Tensor]) -> None:
    inputs, outputs, defined = check_onnx(segment.onnx)
    for names, tensors in ((inputs, segment.inputs), (outputs, segment.outputs)):
        require(names == [tensor.name for tensor in tensors], "its ONNX has other operands")
    _check_on_host(segment.inputs)
    _require_made(segment.inputs, made)
    inside = set(segment.inputs)
    for layer in segment.layers:
        _check_on_host(layer.outputs)
        _require_made(layer.inputs, inside)
        _add(layer.outputs, inside)
        is_given = all(tensor.name and tensor.name in defined for tensor in layer.outputs)
        require(layer.outputs and is_given, f"its ONNX lacks an output of '{layer.name}'")
    _require_made(segment.outputs, inside)
    _add(segment.outputs, made)


def _check_gains(network: Network, made: set[Tensor]) -> None:
    for name, gain in network.gains.items():
        require_array(f"the gains of '{name}'", gain, FLOATS, (gain.size,))
        require_finite(f"the gains of '{name}'", gain)
    for tensor in made:
        if tensor.name in network.gains:
            fits = network.gains[tensor.name].shape in ((1,), tensor.shape[1:2])
            require(fits, f"the gains of '{tensor.name}' are not one for each channel")


def _check_tuning(tuning: Tuning) -> None:
    decibels = [figure for t in tuning.trials for figure in (t.before_db, t.after_db)]
    decibels += [point.sqnr_db for point in tuning.points]
    require_between("the figures of its tuning", np.array(decibels), -1e4, 1e4)
    require_between("its latencies", np.array([p.latency_ms for p in tuning.points]), 0, 1e30)
    require_between("its latencies", np.array([p.latency_ratio for p in tuning.points]), 0, 1e6)
