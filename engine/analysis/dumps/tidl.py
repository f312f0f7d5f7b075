"""Layer traces and layer tables, laid out as TI's tools write them.

All three share one numbering. It runs through all NPU segments, where TI starts anew in each.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.errors import InputError
from engine.files import write_atomically
from engine.graph.values import Shape
from engine.net import layers
from engine.net.layers import AnyLayer, Tensor
from engine.net.network import Network, NpuSegment

Pads = tuple[int, int, int, int]  # top, left, bottom, right

_INPUT_COLUMNS = 8
_RULE = "-" * 188
_HEADING = (
    f"  Num|{'TIDL Layer Name':30}|{'Out Data Name':50}|Group |#Ins  |#Outs |{'Inbuf Ids':32}|"
    f"Outbuf Id |{'In NCHW':36}|{'Out NCHW':36}|MACS       |"
)
_TYPE_BY_KIND = {
    "quantize": "DataConvert",
    "dequantize": "DataConvert",
    "deconvolution": "Deconv2D",
    "scale": "BatchNorm",
    "resize": "Resize",
    "softmax": "SoftMax",
    "argmax": "ArgMax",
}
_TYPE_BY_CLASS = {
    layers.Convolution: "Convolution",
    layers.Dense: "InnerProduct",
    layers.Pool: "Pooling",
    layers.Mean: "Pooling",
    layers.Elementwise: "EltWise",
    layers.Recode: "BatchNorm",
    layers.Lookup: "BatchNorm",
}


class _Row(NamedTuple):
    """A numbered layer. A data layer has no `layer`, and has inputs only if it is an output."""

    name: str
    tensor: Tensor
    inputs: tuple[int, ...] = ()
    layer: AnyLayer | None = None

    @property
    def is_output(self) -> bool:
        return self.layer is None and bool(self.inputs)


def write_tidl_traces(
    network: Network, codes: Mapping[Tensor, np.ndarray], prefix: Path, level: int
) -> list[Path]:
    """Write each layer's output for a writeTraceLevel. The file names continue `prefix`."""
    if level not in range(4):
        raise InputError(f"writeTraceLevel is {level}; use 0, 1, 2 or 3")
    rows, written = _rows(network) if level else [], []
    for number, row in enumerate(rows):
        if row.is_output:
            continue
        values = codes[row.tensor]
        batch, channels, height, width = _nchw(values.shape)
        stem = f"{prefix.name}{number:04}_{batch:05}_{channels:05}_{width:05}x{height:05}"
        files = {".y": padded_bytes(values, _border(rows, number) if level == 2 else (0, 0, 0, 0))}
        if level == 3:
            files["_float.bin"] = row.tensor.coding.decode(values).astype("<f4").tobytes()
        for ending, data in files.items():
            written.append(prefix.with_name(stem + ending))
            write_atomically(written[-1], data)
    return written


def padded_bytes(codes: np.ndarray, pads: Sequence[int], spare_planes: int = 0) -> bytes:
    """Little-endian planes, each in a border of zeros: top, left, bottom, right.

    `spare_planes` is TI's padCh: planes of zeros after each image's channels.
    """
    top, left, bottom, right = pads
    widths = [(0, 0), (0, spare_planes), (top, bottom), (left, right)]
    planes = np.pad(codes.reshape(_nchw(codes.shape)), widths)
    return planes.astype(planes.dtype.newbyteorder("<")).tobytes()


def layer_info(network: Network) -> str:
    """The text of `*.layer_info.txt`. Outputs repeat the first layer's data, as TI's do."""
    rows = _rows(network)
    return "".join(
        f"{number} 0 {rows[0].name} \n" if row.is_output else f"{number} {number} {row.name} \n"
        for number, row in enumerate(rows)
    )


def net_log(network: Network) -> str:
    """The text of `*_netLog.txt`."""
    rows = _rows(network)
    total = sum(_macs(row.layer) for row in rows)
    lines = [
        f"Num of Layer Detected : {len(rows):3} ",
        *(_RULE, _HEADING, _RULE),
        *(_log_line(rows, number) for number in range(len(rows))),
        *(_RULE, f"Total Giga Macs : {total / 1e9:.4f}", _RULE),
    ]
    return "\n".join(lines) + "\n"


def _rows(network: Network) -> list[_Row]:
    on_npu = [layer for s in network.segments if isinstance(s, NpuSegment) for layer in s.layers]
    inner = {layer.output for layer in on_npu if layer.kind == "quantize"}
    inner |= {layer.inputs[0] for layer in on_npu if layer.kind == "dequantize"}
    written = {layer.output for layer in on_npu}
    read = dict.fromkeys(tensor for layer in on_npu for tensor in layer.inputs)
    rows = [_Row(_word(tensor.name), tensor) for tensor in read if tensor not in written]
    numbers = {row.tensor: number for number, row in enumerate(rows)}
    for layer in on_npu:
        inputs = tuple(numbers[tensor] for tensor in layer.inputs)
        if layer.kind == "requantize":  # TI's Concat rescales its inputs itself
            numbers[layer.output] = inputs[0]
            continue
        numbers[layer.output] = len(rows)
        name = _word(layer.output.name) + "_netFormat" * (layer.output in inner)
        rows.append(_Row(name, layer.output, inputs, layer))
    leaving = [layer.output for layer in on_npu if layer.output not in read]
    return rows + [_Row(_word(tensor.name), tensor, (numbers[tensor],)) for tensor in leaving]


def _word(name: str) -> str:
    """The tables are split at spaces, bars and line ends."""
    return "".join(c if c.isprintable() and c not in " |" else "_" for c in name)


def _nchw(shape: Shape) -> tuple[int, int, int, int]:
    """TI fills the dimensions from the right, so a vector is one row."""
    *batch, channels, height, width = (1, 1, 1, *shape)
    return math.prod(batch), channels, height, width


def _border(rows: list[_Row], number: int) -> Pads:
    """The padding that a tensor's readers need."""
    needs = [
        row.layer.window.pads
        for row in rows
        if number in row.inputs and isinstance(row.layer, layers.Convolution | layers.Pool)
    ]
    top, left, bottom, right = np.max([(0, 0, 0, 0), *needs], axis=0).tolist()
    return top, left, bottom, right


def _type_name(layer: AnyLayer | None) -> str:
    if layer is None:
        return "TIDL_DataLayer"
    name = _TYPE_BY_KIND.get(layer.kind) or _TYPE_BY_CLASS.get(type(layer))
    return f"TIDL_{name or layer.kind.title().replace('_', '')}Layer"


def _macs(layer: AnyLayer | None) -> int:
    """TI counts the work of layers without weights too."""
    if layer is None:
        return 0
    outputs = math.prod(layer.output.shape)
    match layer:
        case layers.Convolution():
            return outputs * layer.weights.codes[0].size // math.prod(layer.spread)
        case layers.Dense():
            return outputs * layer.weights.codes[0].size
        case layers.Pool():
            return outputs * math.prod(layer.window.kernel)
        case layers.Mean():
            return math.prod(layer.inputs[0].shape)
    return 4 * outputs if layer.kind == "resize" else outputs


def _log_line(rows: list[_Row], number: int) -> str:
    row, absent = rows[number], (0, 0, 0, 0)
    inputs = [*row.inputs, *"x" * _INPUT_COLUMNS][:_INPUT_COLUMNS]
    source = _nchw(rows[row.inputs[0]].tensor.shape) if row.inputs else absent
    cells = (
        f"{number:5}",
        f"{_type_name(row.layer):30}",
        f"{row.name:50}",
        f"{0:6}",
        f"{len(row.inputs) or -1:6}",
        f"{-1 if row.is_output else 1:6}",
        "".join(f"{each:>3} " for each in inputs),
        f"{0 if row.is_output else number:3}       ",
        "".join(f"{size:8} " for size in source),
        "".join(f"{size:8} " for size in (absent if row.is_output else _nchw(row.tensor.shape))),
        f"{_macs(row.layer):10} ",
    )
    return "|".join(cells) + "|"
