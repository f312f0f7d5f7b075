"""Binding a Compute instruction to its layer's kernel."""

from collections.abc import Callable, Sequence

import numpy as np

from engine.net import layers
from engine.net.hardware import Hardware
from engine.net.packing import pack
from engine.net.program import Compute
from engine.simulate.chip.memory import ChipFault, Memories
from engine.simulate.kernels import Kernel
from engine.simulate.kernels.base import CompiledKernel
from engine.simulate.kernels.memory import with_adjacent_channels

Action = Callable[[], None]


def bind(instruction: Compute, layer: layers.Layer, kernel: Kernel, memories: Memories) -> Action:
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
        return _window(instruction, kernel, sources, destination)
    if is_whole:
        return lambda: np.copyto(destination, kernel(sources, 1))
    return lambda: _through_whole_layer(instruction, layer, kernel, sources[0], destination)


def _window(
    instruction: Compute, kernel: CompiledKernel, sources: Sequence[np.ndarray], result: np.ndarray
) -> Action:
    images, target = [kernel.image(source) for source in sources], kernel.image(result)
    corner = (
        instruction.row,
        instruction.channel,
        instruction.source_row,
        instruction.source_channel,
    )
    in_place = with_adjacent_channels(target) is target

    def run() -> None:
        # Kernels work on channels side by side, which a planar chip's memory does not have.
        written = target if in_place else np.empty(target.shape, target.dtype)
        kernel.fill([with_adjacent_channels(image) for image in images], written, *corner)
        if not in_place:
            target[...] = written

    return run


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
