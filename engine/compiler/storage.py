"""Which tensors share a buffer, and how long each buffer is in use.

Three things cost no memory and no copy: a slice, reshape or transpose that is a view of its input;
an input of a concat that is written straight into its place; and an element-wise layer that
overwrites an input that nothing needs any more.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from engine.compiler.layout import is_readable, stored, view_for
from engine.compiler.ordering import Crossing, Run, Step
from engine.net import layers
from engine.net.hardware import Hardware
from engine.net.layers import Tensor
from engine.net.program import Region

CAN_OVERWRITE = (layers.Elementwise, layers.Recode, layers.Lookup)
_CAN_BE_VIEWS = (layers.Slice, layers.Reshape, layers.Transpose)


@dataclass(eq=False)
class Block:
    """Memory that is in use from one step to another, for one buffer after another."""

    size: int
    first: int
    last: int
    buffers: list[int]
    host_visible: bool = False


@dataclass
class Storage:
    regions: dict[Tensor, Region] = field(default_factory=dict)
    views: set[Tensor] = field(default_factory=set)
    names: list[str] = field(default_factory=list)  # of each buffer
    sizes: list[int] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)

    def give_buffer(self, tensor: Tensor, hardware: Hardware) -> None:
        region, size = stored(tensor, hardware)
        self.regions[tensor] = replace(region, buffer=len(self.sizes))
        self.names.append(tensor.name)
        self.sizes.append(size)


def plan_storage(steps: Sequence[Step], hardware: Hardware) -> Storage:
    storage = Storage()
    runs = [step for step in steps if isinstance(step, Run)]
    _place_in_concats([run.layer for run in runs], storage, hardware)
    for step in steps:
        for tensor in _written(step):
            view = None
            if isinstance(step, Run) and isinstance(step.layer, _CAN_BE_VIEWS):
                view = view_for(step.layer, storage.regions[step.layer.inputs[0]], hardware)
            if view is not None and tensor not in storage.regions:
                storage.regions[tensor] = view
                storage.views.add(tensor)
            elif tensor not in storage.regions:
                storage.give_buffer(tensor, hardware)
    storage.blocks = _blocks(steps, storage)
    return storage


def concat_parts(layer: layers.Concat, whole: Region) -> Iterator[tuple[Tensor, Region]]:
    start = 0
    for tensor in layer.inputs:
        end = start + tensor.shape[layer.axis]
        yield tensor, whole.part(*[slice(None)] * layer.axis, slice(start, end))
        start = end


def _place_in_concats(ordered: list[layers.AnyLayer], storage: Storage, hardware: Hardware) -> None:
    """Last first, so that a concat that feeds another lies inside it."""
    made = {layer.output for layer in ordered}
    for layer in reversed(ordered):
        if isinstance(layer, layers.Concat):
            if layer.output not in storage.regions:
                storage.give_buffer(layer.output, hardware)
            for tensor, part in concat_parts(layer, storage.regions[layer.output]):
                if tensor in made and tensor not in storage.regions and is_readable(part, hardware):
                    storage.regions[tensor] = part


def _written(step: Step) -> tuple[Tensor, ...]:
    if isinstance(step, Run):
        return (step.layer.output,)
    return (step.tensor,) if isinstance(step, Crossing) and step.inward else ()


def _touched(step: Step) -> tuple[Tensor, ...]:
    if isinstance(step, Run):
        return (*step.layer.inputs, step.layer.output)
    return (step.tensor,) if isinstance(step, Crossing) else ()


def _blocks(steps: Sequence[Step], storage: Storage) -> list[Block]:
    block_of: dict[int, Block] = {}
    for time, step in enumerate(steps):
        for buffer in (storage.regions[tensor].buffer for tensor in _touched(step)):
            block = block_of.setdefault(buffer, Block(storage.sizes[buffer], time, time, [buffer]))
            block.last = time
            block.host_visible |= isinstance(step, Crossing)
    for time, step in enumerate(steps):
        if isinstance(step, Run) and isinstance(step.layer, CAN_OVERWRITE):
            _overwrite_an_input(step.layer, time, storage, block_of)
    return list(dict.fromkeys(block_of.values()))


def _overwrite_an_input(
    layer: layers.Layer, time: int, storage: Storage, block_of: dict[int, Block]
) -> None:
    result = storage.regions[layer.output]
    sources = [storage.regions[tensor] for tensor in layer.inputs]
    later = block_of[result.buffer]
    for source in sources:
        earlier = block_of[source.buffer]
        same_places = replace(source, buffer=result.buffer, dtype=result.dtype) == result
        if (
            same_places
            and source.itemsize == result.itemsize
            and (earlier.last, later.first, earlier.size) == (time, time, later.size)
            and earlier is not later
            and all(other == source or other.buffer != source.buffer for other in sources)
        ):
            earlier.last = later.last
            earlier.buffers += later.buffers
            earlier.host_visible |= later.host_visible
            block_of[result.buffer] = earlier
            return
