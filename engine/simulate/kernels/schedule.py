"""A whole network as tapes over fixed buffers. Python runs only what has no compiled kernel."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from engine.net import layers
from engine.net.layers import Tensor
from engine.simulate import specification
from engine.simulate.kernels import moves
from engine.simulate.kernels.base import WORK_TO_SHARE, CompiledKernel, Corner, shares
from engine.simulate.kernels.convolution import ConvolutionKernel
from engine.simulate.kernels.copying import copy
from engine.simulate.kernels.memory import has_adjacent_channels
from engine.simulate.kernels.native.arguments import LANES
from engine.simulate.kernels.placing import (
    Buffers,
    Order,
    channels_last,
    images_for,
    order_of,
    stand_ins,
)
from engine.simulate.kernels.pointwise import ElementwiseKernel, LookupKernel
from engine.simulate.kernels.tape import Action, Task, joined
from engine.simulate.steps import Part, Step

FUSED_BYTES = 64 * 1024  # of a layer's output, which those fused with it then find in the cache

Values = dict[Tensor, np.ndarray]


class Schedule:
    """For one run at a time.

    A tensor is *placed* if it has a fixed array, and *loose* if Python makes it anew in each run.
    """

    def __init__(
        self,
        parts: Sequence[Part],
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        threads: int,
    ) -> None:
        self._threads, self._buffers = threads, Buffers()
        self._placed: Values = {}
        self._loose: Values = {}
        self._held: list[np.ndarray] = []  # what a tape reads by its address alone
        self._loose_orders: dict[Tensor, Order] = {t: range(len(t.shape)) for t in inputs}
        self._readers = Counter([*outputs, *(t for part in parts for t in part.step.inputs)])
        self._actions: list[Action] = []
        weighted = [part.kernel for part in parts if isinstance(part.kernel, ConvolutionKernel)]
        for kernel, following in pairwise(weighted):
            kernel.upcoming = following.weights_at
        self._waiting = deque(parts)
        while self._waiting:
            self._add(self._waiting.popleft())
        self._steps = joined(self._actions, threads)

    def run(self, inputs: Mapping[Tensor, np.ndarray]) -> Values:
        """Holds the outputs, until the next run."""
        self._loose.update(inputs)
        for step in self._steps:
            step()
        values = self._placed | self._loose
        self._loose.clear()
        self._held.clear()
        return values

    def _add(self, part: Part) -> None:
        step, layer, kernel = part.step, part.layer, part.kernel
        is_solid = all(t.shape and 0 not in t.shape for t in (*step.inputs, *step.outputs))
        if part.action is not None:
            self._actions.append(part.action)
        elif is_solid and part.region is not None:
            self._add_transfer(step, part.region)
        elif layer and isinstance(kernel, ElementwiseKernel) and self._enters(layer, kernel):
            self._add_entry(layer, kernel)
        elif layer and isinstance(kernel, CompiledKernel):
            self._add_kernel(layer, kernel)
        elif is_solid and isinstance(layer, layers.Reshape | layers.Transpose | layers.Slice):
            self._add_view(layer)
        elif is_solid and layer and _is_copied(layer):
            self._add_copies(layer)
        else:
            self._add_python(step)

    def _new(self, tensor: Tensor, order: Order, *busy: np.ndarray) -> np.ndarray:
        busy = (*self._placed.values(), *busy)
        return self._buffers.take(tensor.shape, tensor.coding.dtype, order, busy)

    def _source(self, tensor: Tensor) -> np.ndarray:
        if tensor not in self._placed:
            array = self._placed[tensor] = self._new(tensor, self._loose_orders[tensor])
            self._actions.append(partial(_place, self._loose, tensor, array))
        return self._placed[tensor]

    def _spend(self, tensors: Sequence[Tensor]) -> None:
        self._readers.subtract(tensors)
        for tensor in tensors:
            if not self._readers[tensor]:
                self._placed.pop(tensor, None)
                self._forget(tensor)

    def _forget(self, tensor: Tensor) -> None:
        if self._loose_orders.pop(tensor, None) is not None:
            self._actions.append(partial(_drop, self._loose, tensor))

    def _made(self, layer: layers.Layer, array: np.ndarray) -> None:
        self._spend(layer.inputs)
        self._forget(layer.output)
        self._placed[layer.output] = array

    def _add_python(self, step: Step) -> None:
        placed = [None if t in self._loose_orders else self._placed[t] for t in step.inputs]
        self._actions.append(partial(_compute, self._loose, step, placed, self._threads))
        self._spend(step.inputs)
        for tensor in step.outputs:
            rank = len(tensor.shape)
            self._placed.pop(tensor, None)
            self._loose_orders[tensor] = channels_last(rank) if step.on_npu else range(rank)

    def _add_transfer(self, step: Step, region: np.ndarray) -> None:
        for tensor in step.inputs:
            source = self._source(tensor)
            self._actions.append([copy(region, source)])
        self._spend(step.inputs)
        for tensor in step.outputs:
            self._forget(tensor)
            self._placed[tensor] = self._new(tensor, order_of(region))
            self._actions.append([copy(self._placed[tensor], region)])

    def _add_view(self, layer: layers.Reshape | layers.Transpose | layers.Slice) -> None:
        source = self._source(layer.inputs[0])
        if moves.view_of(layer, source) is None:
            plain = self._new(layer.inputs[0], range(source.ndim))
            self._actions.append([copy(plain, source)])
            source = plain
        self._made(layer, specification.compute(layer, [source]))

    def _add_copies(self, layer: layers.Layer) -> None:
        sources = [self._source(tensor) for tensor in layer.inputs]
        result = self._new(layer.output, channels_last(sources[0].ndim))
        pieces = moves.pieces_of(layer, sources, result)
        assert pieces
        self._actions.append([copy(*piece) for piece in pieces])
        self._made(layer, result)

    def _enters(self, layer: layers.Layer, kernel: CompiledKernel) -> bool:
        source = layer.inputs[0]
        is_encoding = isinstance(layer, layers.Recode) and source.coding.dtype == "float32"
        return is_encoding and kernel.is_flat and source not in self._placed

    def _add_entry(self, layer: layers.Layer, kernel: ElementwiseKernel) -> None:
        """Quantize a loose tensor where it lies, which saves a copy of its floats."""
        (source,), address = layer.inputs, np.zeros(1, np.int64)
        order = self._loose_orders[source]
        result = self._new(layer.output, order)
        parts = shares(result.size, kernel.threads_for(result, self._threads, WORK_TO_SHARE), LANES)
        self._actions.append(partial(_point_at, self._loose, source, order, self._held, address))
        self._actions.append([kernel.encoding(address, result, part) for part in parts])
        self._made(layer, result)

    def _add_kernel(self, layer: layers.Layer, kernel: CompiledKernel) -> None:
        inputs = [self._source(tensor) for tensor in layer.inputs]
        order = order_of(inputs[0]) if kernel.is_flat else channels_last(len(layer.output.shape))
        result = self._new(layer.output, order)
        images = images_for(kernel, [*inputs, result])
        (*sources, target), before, _ = stand_ins(images, self._buffers, self._placed.values())
        self._made(layer, result)
        fused = [] if kernel.is_flat else self._fuse(layer.output, kernel)

        def task(rows: slice, channels: slice) -> Task:
            band = kernel.band * -(-FUSED_BYTES // (kernel.band * target[:, 0].nbytes))
            step, stop = band if fused else target.shape[1], rows.stop or target.shape[1]
            calls = []
            for row in range(rows.start, stop, step):
                window = target[:, row : min(row + step, stop), :, channels]
                corner = Corner(row, channels.start)
                calls += kernel.calls(sources, window, corner)
                for follower, operands in fused:
                    calls += follower.calls(operands, window, corner)
            return calls

        count = kernel.threads_for(target, self._threads, WORK_TO_SHARE)
        self._actions += [[before], [task(*window) for window in kernel.windows(target, count)]]

    def _fuse(
        self, tensor: Tensor, head: CompiledKernel
    ) -> list[tuple[CompiledKernel, list[np.ndarray]]]:
        """Take the next layers while they can work in place on each band of this tensor."""
        fused: list[tuple[CompiledKernel, list[np.ndarray]]] = []
        while self._waiting:
            layer, kernel = self._waiting[0].layer, self._waiting[0].kernel
            if not (layer and isinstance(kernel, ElementwiseKernel | LookupKernel)):
                break
            result = self._placed[tensor]
            if not kernel.is_flat or not self._can_overwrite(tensor, layer):
                break
            codes = result.view(layer.output.coding.dtype)
            operands = [head.image(self._placed[source]) for source in layer.inputs]
            if not all(map(has_adjacent_channels, operands)):
                break
            self._waiting.popleft()
            fused.append((kernel, operands))
            self._made(layer, codes)
            tensor = layer.output
        return fused

    def _can_overwrite(self, tensor: Tensor, layer: layers.Layer) -> bool:
        return (
            0 < self._readers[tensor] == layer.inputs.count(tensor)
            and all(source in self._placed for source in layer.inputs)
            and np.dtype(layer.output.coding.dtype).itemsize == self._placed[tensor].itemsize
        )


def _is_copied(layer: layers.Layer) -> bool:
    if isinstance(layer, layers.Gather):
        return moves.repeats_of(layer) is not None
    return isinstance(layer, layers.Concat)


def _checked(loose: Values, tensor: Tensor) -> np.ndarray:
    given, shape, dtype = loose[tensor], tuple(tensor.shape), tensor.coding.dtype
    if (given.shape, given.dtype) != (shape, dtype):
        raise ValueError(f"'{tensor.name}' is {given.dtype}{given.shape}, not {dtype}{shape}")
    return given


def _place(loose: Values, tensor: Tensor, array: np.ndarray) -> None:
    array[...] = _checked(loose, tensor)


def _point_at(
    loose: Values, tensor: Tensor, order: Order, held: list[np.ndarray], address: np.ndarray
) -> None:
    held.append(np.ascontiguousarray(_checked(loose, tensor).transpose(order)))
    address[0] = held[-1].ctypes.data


def _drop(loose: Values, tensor: Tensor) -> None:
    del loose[tensor]


def _compute(loose: Values, step: Step, placed: list[np.ndarray | None], threads: int) -> None:
    codes = [
        loose[t] if array is None else array for t, array in zip(step.inputs, placed, strict=True)
    ]
    loose.update(zip(step.outputs, step.compute(codes, threads), strict=True))
