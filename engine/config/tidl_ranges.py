"""TIDL's ranges file, which stands in for its calibration."""

from functools import cache
from pathlib import Path
from typing import Any

from engine.config.messages import message_classes, read_text_message
from engine.errors import InputError

_MESSAGES = {
    "Network": "num_layers int32, quant_type QuantType, calib_type CalibType, layers Layer*",
    "Layer": "layer_name string, layer_type string, bit_depth uint32, outputs Tensor*, "
    "weights Tensor*, bias Tensor*, slope Tensor*",
    "Tensor": "min double, max double, size uint32, element_type uint32, scale double*, "
    "zero_point uint32*, value double*",
}
_ENUMS = {"QuantType": "SYMMETRIC ASYMMETRIC", "CalibType": "PERTENSOR PERCHANNEL"}
_UNSET = 3e38  # TI's default is the largest float32
_INNER_SIDE = "_netFormat"  # of the layer that converts an input or an output


@cache
def message_class() -> Any:
    return message_classes(_MESSAGES, _ENUMS)[0]


def read_ranges(path: Path) -> tuple[str, ...]:
    """The layers' output ranges, as the `ranges` setting states them."""
    message = read_text_message(path, message_class())
    if message.num_layers != len(message.layers) or not message.layers:
        counts = f"num_layers is {message.num_layers}, and there are {len(message.layers)} layers"
        raise InputError(counts, path)
    ranges = {}
    for layer in message.layers:
        ends = [(tensor.min, tensor.max) for tensor in layer.outputs]
        if len(ends) != 1 or not -_UNSET < ends[0][0] < ends[0][1] < _UNSET:
            problem = "it needs one `outputs` block, whose min is below its max"
            raise InputError(problem, path, layer=layer.layer_name)
        ranges[layer.layer_name.removesuffix(_INNER_SIDE)] = ends[0]
    return tuple(f"{name}={low!r}:{high!r}" for name, (low, high) in ranges.items())
