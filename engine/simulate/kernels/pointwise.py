"""Layers whose outputs each come from the same place in their inputs."""

from collections.abc import Sequence

import numpy as np

from engine.net.finish import FloatFinish, IntegerFinish, Rescale
from engine.net.layers import Elementwise, Lookup, Recode
from engine.simulate.kernels import tables
from engine.simulate.kernels.base import CompiledKernel, check_window
from engine.simulate.kernels.memory import image_of, scratch, view, with_adjacent_channels
from engine.simulate.kernels.native import loops
from engine.simulate.kernels.native.arguments import LANES, OPERATIONS, PART
from engine.simulate.kernels.native.finish import SATURATION


def _seen_by(target: np.ndarray, source: np.ndarray, row: int, channel: int) -> np.ndarray:
    """The part of a source under the target, which starts at this row and channel of it."""
    if source.shape == target.shape:
        return source
    if source.shape[1] > 1:
        source = source[:, row : row + target.shape[1]]
    if source.shape[3] > 1:
        source = source[..., channel : channel + target.shape[3]]
    elif target.shape[3] > 1:
        source = source.repeat(target.shape[3], axis=3)
    return np.broadcast_to(source, target.shape)


def _are_contiguous(images: Sequence[np.ndarray]) -> bool:
    return all(image.flags.c_contiguous for image in images)


def _aligned_bound(bound: float, rescale: Rescale | None) -> float:
    if rescale is None:
        return bound
    factors = np.ldexp(np.abs(rescale.multiplier), -(rescale.shift_up + rescale.shift_away))
    return bound * float(factors.max()) + 2


def _varies_by_channel(layer: Elementwise | Recode, alignment: Sequence[Rescale | None]) -> bool:
    finish = layer.finish
    if isinstance(finish, FloatFinish):
        return finish.slope is not None and finish.slope.size > 1
    if not isinstance(finish, IntegerFinish):
        raise tables.NoKernel
    steps = [step for step in (finish.rescale, finish.negative, *alignment) if step is not None]
    return any((s.multiplier if isinstance(s, Rescale) else s.factor).size > 1 for s in steps)


class ElementwiseKernel(CompiledKernel):
    def __init__(self, layer: Elementwise | Recode) -> None:
        super().__init__(layer)
        if any(len(tensor.shape) != len(layer.output.shape) for tensor in layer.inputs):
            raise tables.NoKernel
        codings = [tensor.coding for tensor in layer.inputs]
        self._decodings = [tables.decoding(coding, layer.finish) for coding in codings]
        self._constants: list[np.ndarray] = []
        operation: str = "first"
        alignment: Sequence[Rescale | None] = (None, None)
        if isinstance(layer, Elementwise):
            operation, alignment = layer.operation, layer.alignment or alignment
            if layer.constant is not None:
                self._decodings.append(tables.decoding(layer.constant.coding, layer.finish))
                codes = layer.constant.codes
                if (
                    codes.ndim != len(layer.output.shape)
                    or codes.dtype != layer.constant.coding.dtype
                ):
                    raise tables.NoKernel
                self._constants.append(with_adjacent_channels(image_of(codes)))
        # Loops always take two operands, and are told how many to use.
        self._count, self._operations = len(self._decodings), (0, OPERATIONS.index(operation))
        self._decodings = [self._decodings[0], self._decodings[-1]]

        largest = [tables.largest_operand(decoding) for decoding in self._decodings]
        left, right = map(_aligned_bound, largest, alignment)
        bounds = {"add": left + right, "subtract": left + right, "multiply": left * right}
        bound = bounds.get(operation, max(left, right))
        self._sums = tables.sum_type(layer.finish, bound, SATURATION)
        self._channels = layer.output.shape[1]
        self._tables = tables.Tables(self._channels)
        self._alignments = tuple(map(self._tables.scaling, alignment, [self._sums] * 2, largest))
        self._finishing = self._tables.finishing(
            layer.finish, layer.output.coding, self._sums, bound
        )
        self._can_flatten = not _varies_by_channel(layer, alignment)

    def fill(
        self,
        sources: Sequence[np.ndarray],
        target: np.ndarray,
        row: int = 0,
        channel: int = 0,
        source_row: int = 0,
        source_channel: int = 0,
    ) -> None:
        check_window(channel, target.shape[3], self._channels)
        images = [_seen_by(target, s, row - source_row, channel - source_channel) for s in sources]
        images += [_seen_by(target, constant, row, channel) for constant in self._constants]
        images.append(target)
        if not (self._can_flatten and _are_contiguous(images)):
            self._combine(images, channel)
            return
        # As one long row, the tensor fills every lane whatever its number of channels.
        flat, whole = [image.reshape(-1) for image in images], target.size // LANES * LANES
        if whole:
            self._combine([codes[:whole].reshape(1, 1, -1, LANES) for codes in flat], 0)
        if whole < target.size:
            self._combine([codes[whole:].reshape(1, 1, 1, -1) for codes in flat], 0)

    def _combine(self, images: list[np.ndarray], channel: int) -> None:
        first, second = self._decodings
        loops.combine(
            scratch("sums", PART * LANES, self._sums),
            scratch("places", PART, np.int64),
            self._count,
            self._operations,
            (view(images[0], first.size), view(images[-2], second.size)),
            (first, second),
            self._alignments,
            view(images[-1], self._finishing.size),
            channel,
            self._finishing,
        )


class LookupKernel(CompiledKernel):
    def __init__(self, layer: Lookup) -> None:
        super().__init__(layer)
        stored = np.dtype(layer.inputs[0].coding.dtype)
        if stored.name not in tables.CODE_TYPES or layer.table.shape != (256**stored.itemsize,):
            raise tables.NoKernel
        table = layer.table.astype(layer.output.coding.dtype)
        # Rolled so that the bits of a signed code, read as unsigned, index it.
        self._table = np.roll(table, np.iinfo(stored).min).view(f"u{table.itemsize}")
        self._size = stored.itemsize

    def fill(
        self,
        sources: Sequence[np.ndarray],
        target: np.ndarray,
        row: int = 0,
        channel: int = 0,
        source_row: int = 0,
        source_channel: int = 0,
    ) -> None:
        source = _seen_by(target, sources[0], row - source_row, channel - source_channel)
        if _are_contiguous([source, target]):
            source, target = source.reshape(1, 1, 1, -1), target.reshape(1, 1, 1, -1)
        results = view(target, self._table.itemsize)
        loops.look_up(self._table, view(source, self._size), self._size, results)
