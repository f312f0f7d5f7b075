"""Binding a Compute instruction to its layer's kernel."""

import numpy as np

from engine.net import layers
from engine.net.hardware import Hardware
from engine.net.packing import pack
from engine.net.program import Compute
from engine.simulate.chip.memory import ChipFault, Memories
from engine.simulate.kernels import Kernel
from engine.simulate.kernels.base import CompiledKernel, Corner
from engine.simulate.kernels.copying import copy
from engine.simulate.kernels.moves import pieces_of
from engine.simulate.kernels.placing import Buffers, images_for, stand_ins
from engine.simulate.kernels.tape import Action


def transfer(target: np.ndarray, source: np.ndarray) -> Action:
    if np.may_share_memory(target, source):
        return lambda: np.copyto(target, source, "no")
    return [copy(target, source)]


def bind(
    instruction: Compute, layer: layers.Layer, kernel: Kernel, memories: Memories, spare: Buffers
) -> Action:
    sources = [memories.array(region) for region in instruction.sources]
    destination = memories.array(instruction.destination)
    tensors = (*layer.inputs, layer.output)
    expected = [(tensor.coding.dtype, len(tensor.shape)) for tensor in tensors]
    if [(array.dtype.name, array.ndim) for array in (*sources, destination)] != expected:
        raise ChipFault("its operands are not of the layer's types")
    is_whole = [array.shape for array in (*sources, destination)] == [t.shape for t in tensors]
    if not is_whole and instruction.weights is None:
        raise ChipFault("its operands are not of the layer's shapes")
    if isinstance(kernel, CompiledKernel):
        return _window(instruction, kernel, [*sources, destination], spare)
    if not is_whole:
        return lambda: _through_whole_layer(instruction, layer, kernel, sources[0], destination)
    is_apart = destination.size and not any(np.may_share_memory(destination, s) for s in sources)
    if is_apart and destination.ndim and (pieces := pieces_of(layer, sources, destination)):
        return [[call for piece in pieces for call in copy(*piece)]]
    return lambda: np.copyto(destination, kernel(sources, 1))


def _window(
    instruction: Compute, kernel: CompiledKernel, operands: list[np.ndarray], spare: Buffers
) -> Action:
    corner = Corner(
        instruction.row, instruction.channel, instruction.source_row, instruction.source_channel
    )
    # Kernels work on channels side by side, which a planar chip's memory does not have.
    (*sources, target), before, after = stand_ins(images_for(kernel, operands), spare, ())
    return [before + kernel.calls(sources, target, corner) + after]


def _through_whole_layer(
    instruction: Compute, layer: layers.Layer, kernel: Kernel, tile: np.ndarray, result: np.ndarray
) -> None:
    """For the rare layer that only the specification can run: slow, but from the tile's bytes."""

    def place(array: np.ndarray, channel: int, row: int) -> tuple[slice, ...]:
        starts = (0, channel, row, *[0] * array.ndim)
        return tuple(slice(a, a + size) for a, size in zip(starts, array.shape, strict=False))

    whole = np.zeros(layer.inputs[0].shape, tile.dtype)
    whole[place(tile, instruction.source_channel, instruction.source_row)] = tile
    result[...] = kernel([whole], 1)[place(result, instruction.channel, instruction.row)]


def check_weights(
    instruction: Compute, layer: layers.Layer, memories: Memories, hardware: Hardware
) -> None:
    """The kernel holds the layer's weights in its own order. They must be those on the chip."""
    if not isinstance(layer, layers.Convolution | layers.Dense):
        return
    channels = slice(instruction.channel, instruction.channel + instruction.destination.shape[1])
    wanted = (pack(layer.weights.codes[channels], hardware), layer.bias[channels])
    for region, values in zip((instruction.weights, instruction.parameters), wanted, strict=True):
        if region is None or not np.array_equal(memories.array(region), values):
            raise ChipFault("the weights or biases that it reads are not those of its channels")
