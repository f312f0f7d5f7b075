"""A place in one arena for every tensor, and for each convolution's patch.

A reshape is its input under another name, and an element-wise layer writes over an input that
nothing needs any more.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.compiler.allocation import allocate
from engine.compiler.storage import CAN_OVERWRITE, Block
from engine.exporters.c.scope import Scope
from engine.net import layers
from engine.net.hardware import Hardware
from engine.net.layers import AnyLayer, Tensor
from engine.net.tiles import round_up

_WIDEST = 8  # of the types, in bytes
_PATCH_ITEM = 2


class Arena(NamedTuple):
    size: int
    tensors: dict[Tensor, int]
    patches: dict[Tensor, int]  # by the layer's output


def plan_arena(scope: Scope) -> Arena:
    ends = _last_uses(scope)
    blocks = {tensor: Block(_bytes(tensor), 0, ends.get(tensor, 0), []) for tensor in scope.inputs}
    patches = {}
    for time, layer in enumerate(scope.layers):
        result = layer.output
        block = _reused(layer, time, blocks) or Block(_bytes(result), time, time, [])
        block.last = max(block.last, ends[result])
        blocks[result] = block
        if isinstance(layer, layers.Weighted):
            patches[result] = Block(_PATCH_ITEM * layer.weights.codes[0].size, time, time, [])
    addresses = allocate(list(dict.fromkeys([*blocks.values(), *patches.values()])), Hardware())
    return Arena(
        round_up(addresses.arena_bytes, _WIDEST),
        {tensor: addresses.of[block][1] for tensor, block in blocks.items()},
        {tensor: addresses.of[block][1] for tensor, block in patches.items()},
    )


def _bytes(tensor: Tensor) -> int:
    return math.prod(tensor.shape) * np.dtype(tensor.coding.dtype).itemsize


def _last_uses(scope: Scope) -> dict[Tensor, int]:
    """Of each tensor or of any reshape of it."""
    ends = dict.fromkeys(scope.outputs, len(scope.layers))
    for time, layer in reversed(list(enumerate(scope.layers))):
        end = ends[layer.output] if isinstance(layer, layers.Reshape) else time
        ends |= {tensor: max(end, ends.get(tensor, 0)) for tensor in layer.inputs}
    return ends


def _reused(layer: AnyLayer, time: int, blocks: dict[Tensor, Block]) -> Block | None:
    if isinstance(layer, layers.Reshape):
        return blocks[layer.inputs[0]]
    result = layer.output
    for source in layer.inputs if isinstance(layer, CAN_OVERWRITE) else ():
        is_alike = (source.shape, _bytes(source)) == (result.shape, _bytes(result))
        if is_alike and blocks[source].last == time:
            return blocks[source]
    return None
