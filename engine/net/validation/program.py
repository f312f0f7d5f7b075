"""A Program: every access lies inside its buffer, and every instruction fits its layer.

Whether a read finds the bytes that it was meant to is checked by chip mode, in its first run.
"""

import math
from collections.abc import Iterable, Sequence
from typing import get_args

import numpy as np

from engine.net import layers
from engine.net import program as isa
from engine.net.coding import PerChannel
from engine.net.layers import AnyLayer, Tensor, as_image
from engine.net.network import CpuLayer, Network
from engine.net.tiles import channels_read, rows_read
from engine.net.validation.numbers import check_coding
from engine.net.validation.rules import INTEGERS, Invalid, require, require_bounded, within

_ITEM_SIZES = {name: np.dtype(name).itemsize for name in (*INTEGERS, "float32")}


def check_memories(program: isa.Program) -> None:
    """All that it takes to read the constants out of the image."""
    tops = dict.fromkeys(get_args(isa.Memory), 0)
    for buffer in program.buffers:
        tops[buffer.memory] = max(tops[buffer.memory], buffer.offset + buffer.size)
        require(
            buffer.memory != "constants" or not buffer.offset, "the constants do not start at 0"
        )
    for memory, top in tops.items():
        require(top <= program.capacity(memory), f"a buffer overruns the {memory} memory")
    require(tops["arena"] == program.arena_bytes, "the arena is larger than its buffers need")
    regions = [region for entry in program.constants for region in _regions(entry)]
    for region in regions:
        _check_region(region, program.buffers)
        require(program.buffers[region.buffer].memory == "constants", "weights lie in RAM")
    require(sum(r.nbytes for r in regions) <= len(program.image), "weights overlap in the image")
    entries = {entry.layer: entry for entry in program.constants}
    require(len(entries) == len(program.constants), "a layer has its constants twice")
    for number, layer in enumerate(program.network.layers()):
        with within(layer.name):
            _check_constants(layer, entries.pop(number, None), program.image)
    require(not entries, "it has constants of no layer")


def _regions(entry: isa.Constants) -> list[isa.Region]:
    return [entry.parameters, *(tile.region for tile in entry.weights)]


def _check_region(region: isa.Region, buffers: Sequence[isa.Buffer]) -> None:
    size, shape = _ITEM_SIZES.get(region.dtype), region.shape
    if size is None or region.buffer >= len(buffers) or len(shape) != len(region.strides):
        raise Invalid("a region is malformed")
    end, held = region.offset + size, size * math.prod(shape)
    for count, stride in zip(shape, region.strides, strict=True):
        end += (count - 1) * stride
    if not held:
        require_bounded("an empty region", shape)
        end = region.offset
    if max(end, held) > buffers[region.buffer].size:
        raise Invalid(f"an access is out of the bounds of buffer '{buffers[region.buffer].name}'")


def _check_constants(layer: AnyLayer | CpuLayer, entry: isa.Constants | None, image: bytes) -> None:
    has_operand = isinstance(layer, layers.WithOperand) and layer.constant is not None
    needs_some = has_operand or isinstance(layer, layers.Weighted | layers.Recurrent)
    require(needs_some == (entry is not None), "its constants are missing, or not its own")
    if entry is None:
        return
    require(bool(entry.weights) == isinstance(layer, layers.Weighted), "its weights are misplaced")
    if isinstance(layer, layers.Weighted):
        _check_packed_weights(layer, entry, image)
    elif isinstance(layer, layers.Recurrent):
        shapes = [product.output.shape for product in layer.products]
        is_table = len(entry.parameters.shape) == 2 and {len(shape) for shape in shapes} == {2}
        require(is_table, "its products do not fit its gates")


def _check_packed_weights(layer: layers.Weighted, entry: isa.Constants, image: bytes) -> None:
    shape, dtype, channel = entry.weight_shape, layer.weights.codes.dtype, 0
    require(len(shape) > 1 and 0 not in shape, "its weights are empty")
    require_bounded("its weights", shape)
    fitting = ("int32", "int64") if layer.bias.dtype == np.int64 else (layer.bias.dtype.name,)
    require(entry.parameters.dtype in fitting, "its bias is of another type")
    for tile in entry.weights:
        region, count = tile.region, tile.channels * math.prod(shape[1:])
        require(tile.channel == channel, "its weights' tiles leave a gap, or overlap")
        channel += tile.channels
        if not tile.sparse:
            require(_is_list(region, dtype.name, count), "a tile of its weights is of another size")
            continue
        require(isinstance(layer, layers.Dense), "only a dense layer has sparse weights")
        if not isinstance(layer.weights.coding, PerChannel):
            check_coding(layer.weights.coding)
        require(dtype == layer.weights.coding.dtype, "its weights are of another type")
        mask_bytes = -(-count // 8)
        require(mask_bytes <= region.nbytes, "its sparse weights are cut short")
        mask = np.frombuffer(image, np.uint8, mask_bytes, region.offset)
        kept = int(np.count_nonzero(np.unpackbits(mask, count=count)))
        whole = mask_bytes + kept * dtype.itemsize
        require(_is_list(region, "uint8", whole), "its sparse weights do not match their mask")
    require(channel == shape[0], "its weights' tiles leave a gap, or overlap")


def _is_list(region: isa.Region, dtype: str, count: int) -> bool:
    is_dense = region.strides == (_ITEM_SIZES[region.dtype],)
    return is_dense and (region.dtype, region.shape) == (dtype, (count,))


def _holds(region: isa.Region, tensor: Tensor) -> bool:
    return (region.dtype, region.shape) == (tensor.coding.dtype, tensor.shape)


def check_instructions(program: isa.Program, network: Network) -> None:
    """`network` is the program's with its constants, and is valid."""
    walk = _Walk(program, network)
    for position, instruction in enumerate(program.instructions):
        require(instruction.layer < len(walk.layers), f"instruction {position} names no layer")
        try:
            walk.check(instruction)
        except Invalid as error:
            name = walk.layers[instruction.layer].name
            raise Invalid(f"instruction {position}: {error.message}", layer=name) from None
    for placement in program.placements:
        walk.check_placement(placement)
    walk.check_end()


class _Walk:
    """Follows the instructions, and what the host holds."""

    def __init__(self, program: isa.Program, network: Network) -> None:
        self._program, self._network = program, network
        self.layers = list(network.layers())
        self._segments = network.cpu_segments()
        self._constants = {entry.layer: entry for entry in program.constants}
        self._sparse = {
            (c.layer, t.region): t for c in program.constants for t in c.weights if t.sparse
        }
        self._on_host, self._served = set(network.inputs), set[int]()
        self._tensors = self._on_host.union(
            *(segment.outputs for segment in self._segments.values())
        )
        self._tensors.update(each.output for each in self.layers if not isinstance(each, CpuLayer))

    def check(self, instruction: isa.AnyInstruction) -> None:
        number, buffers = instruction.layer, self._program.buffers
        for region in instruction.reads():
            _check_region(region, buffers)
        for region in instruction.writes():
            _check_region(region, buffers)
            require(buffers[region.buffer].memory != "constants", "it writes to the constants")
        layer = self.layers[number]
        if isinstance(layer, CpuLayer):
            is_call = isinstance(instruction, isa.Call) and number in self._segments
            require(is_call, "a CPU segment can only be called, by its first layer")
            self._call(self._segments[number].inputs, self._segments[number].outputs)
            self._served.add(number)
            return
        match instruction:
            case isa.Expand():
                self._check_expansion(instruction, layer)
            case isa.Copy(source=source, destination=copy):
                is_alike = (source.dtype, source.shape) == (copy.dtype, copy.shape)
                require(is_alike, "it copies between regions that differ")
            case isa.Compute() if isinstance(layer, layers.Weighted):
                _check_tile(instruction, layer)
            case isa.Compute():
                self._check_streamed(instruction, layer)
            case isa.Send(tensor=tensor):
                require(_holds(instruction.destination, tensor), "its region is not its tensor's")
                self._call([tensor], [])
            case isa.Receive(tensor=tensor):
                require(_holds(instruction.source, tensor), "its region is not its tensor's")
                require(tensor in self._tensors, f"the network has no such '{tensor.name}'")
                self._on_host.add(tensor)
            case isa.Call():
                is_conversion = layer.kind in ("quantize", "dequantize", layers.LAYOUT)
                require(is_conversion, "the host runs conversions, and no other layer of the NPU")
                self._call(layer.inputs, [layer.output])
                self._served.add(number)

    def _call(self, inputs: Iterable[Tensor], outputs: Iterable[Tensor]) -> None:
        require(self._on_host.issuperset(inputs), "it needs a tensor that the host lacks")
        self._on_host.update(outputs)

    def _check_expansion(self, instruction: isa.Expand, layer: AnyLayer) -> None:
        tile = self._sparse.get((instruction.layer, instruction.source))
        if tile is None or not isinstance(layer, layers.Dense):
            raise Invalid("it expands what are no sparse weights")
        codes = layer.weights.codes
        fits = _is_list(instruction.destination, codes.dtype.name, tile.channels * codes[0].size)
        require(fits, "it expands weights of another size")

    def _check_streamed(self, step: isa.Compute, layer: AnyLayer) -> None:
        regions, tensors = (*step.sources, step.destination), (*layer.inputs, layer.output)
        is_whole = len(regions) == len(tensors) and all(map(_holds, regions, tensors))
        corner = step.row, step.channel, step.source_row, step.source_channel
        require(is_whole and not any(corner), "its operands are not its layer's whole tensors")
        entry = self._constants.get(step.layer)
        own = None if entry is None else entry.parameters
        require((step.weights, step.parameters) == (None, own), "its constants are not its layer's")

    def check_placement(self, placement: isa.Placement) -> None:
        _check_region(placement.region, self._program.buffers)
        layer = self.layers[placement.layer] if placement.layer < len(self.layers) else None
        fits = isinstance(layer, layers.Layer) and _holds(placement.region, layer.output)
        is_due = 0 < placement.ready <= len(self._program.instructions)
        require(fits and is_due, "a placement is not that of a layer's output")
        self._served.add(placement.layer)

    def check_end(self) -> None:
        for number, layer in enumerate(self.layers):
            is_due = number in self._segments or not isinstance(layer, CpuLayer)
            if is_due and number not in self._served:
                raise Invalid("the program never runs it", layer=layer.name)
        for tensor in self._network.outputs:
            require(tensor in self._on_host, f"the program never delivers '{tensor.name}'")


def _check_tile(tile: isa.Compute, layer: layers.Weighted) -> None:
    (source,), result, codes = layer.inputs, layer.output, layer.weights.codes
    require(len(tile.sources) == 1, "it takes one input")
    for region, tensor in ((tile.sources[0], source), (tile.destination, result)):
        uncut = 3 if len(tensor.shape) == 4 else 2
        is_part = len(region.shape) == len(tensor.shape) and 0 not in region.shape
        is_part = is_part and region.shape[uncut:] == tensor.shape[uncut:]
        require(is_part and region.dtype == tensor.coding.dtype, "its operands are no whole rows")
    samples, channels, rows, _ = as_image(tile.destination.shape)
    batch, outputs, height, _ = as_image(result.shape)
    is_inside = tile.channel + channels <= outputs and tile.row + rows <= height
    require(is_inside and samples <= batch, "it writes outside its layer's output")
    held_samples, held_channels, held_rows, _ = as_image(tile.sources[0].shape)
    read = channels_read(layer, slice(tile.channel, tile.channel + channels))
    needed, end = rows_read(layer, slice(tile.row, tile.row + rows)), tile.source_row + held_rows
    require(
        (held_samples, tile.source_channel, held_channels)
        == (samples, read.start, read.stop - read.start)
        and tile.source_row <= needed.start
        and needed.stop <= end <= as_image(source.shape)[2],
        "its source is not what its window reads",
    )
    if tile.weights is None or tile.parameters is None:
        raise Invalid("it lacks its weights or its bias")
    count = channels * codes.size // outputs
    fits = _is_list(tile.weights, codes.dtype.name, count) and tile.parameters.shape == (channels,)
    require(fits, "its weights or biases are not those of its channels")
