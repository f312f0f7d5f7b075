"""Layers whose outputs each come from the same place in their inputs."""

import math
from collections.abc import Sequence

import numpy as np

from engine.net.finish import FloatFinish, IntegerFinish, Rescale
from engine.net.layers import Elementwise, Lookup, Recode
from engine.simulate.kernels import tables
from engine.simulate.kernels.base import (
    CompiledKernel,
    Corner,
    check_window,
    with_adjacent_channels,
)
from engine.simulate.kernels.copying import copy
from engine.simulate.kernels.formulas import formula_for
from engine.simulate.kernels.memory import Constants, image_of, view
from engine.simulate.kernels.native import lookups, mixing
from engine.simulate.kernels.native.arguments import (
    LANES,
    PATH,
    REST_AT,
    CombineCall,
    EncodeCall,
    Formula,
    LookUpCall,
    Operand,
)
from engine.simulate.kernels.native.finish import SATURATION
from engine.simulate.kernels.tape import Call, Tape, Task, recorded

# From so many outputs, a table of what every pair of codes gives is worth its room in the cache.
TABLE_OUTPUTS = 2**13


def _seen_by(target: np.ndarray, source: np.ndarray, row: int, channel: int) -> np.ndarray:
    """The part of a source under the target, which starts at this row and channel of it."""
    if source.shape == target.shape:
        return source
    if source.shape[1] > 1:
        source = source[:, row : row + target.shape[1]]
    if source.shape[3] > 1:
        source = source[..., channel : channel + target.shape[3]]
    return source


def _under(target: np.ndarray, sources: Sequence[np.ndarray], corner: Corner) -> list[np.ndarray]:
    row, channel = corner.row - corner.source_row, corner.channel - corner.source_channel
    return [_seen_by(target, source, row, channel) for source in sources]


def _broadcast(target: np.ndarray, images: list[np.ndarray]) -> Task:
    """Give the images the target's shape. Returns the copies that spread out a single channel."""
    copies: Task = []
    for index, image in enumerate(images):
        if image.shape[3] == 1 < target.shape[3]:
            images[index] = np.empty((*image.shape[:3], target.shape[3]), image.dtype)
            copies += copy(images[index], np.broadcast_to(image, images[index].shape))
        if images[index].shape != target.shape:
            images[index] = np.broadcast_to(images[index], target.shape)
    return copies


class Table(Constants):
    """Entries for the bits of one code, or of two bytes, read as an unsigned number."""

    def __init__(
        self, entries: np.ndarray, inputs: int, size: int, formula: Formula | None = None
    ) -> None:
        super().__init__()
        self._address = self.add(entries, entries.dtype)
        self._size, self._entry = size, entries.itemsize
        self._formula = formula or Formula()
        self._routine = lookups.look_up(
            inputs=inputs, size=size, entry=entries.itemsize, has_formula=formula is not None
        )

    def call(self, images: list[np.ndarray]) -> Call:
        """The images are the sources and the target, all of one shape."""
        if _are_contiguous(images):
            images = [image.reshape(1, 1, 1, -1) for image in images]
        first, second = (view(images[index], self._size) for index in (0, -2))
        target = view(images[-1], self._entry)
        record = LookUpCall(self._address, first, second, target, self._formula)
        return recorded(self._routine, record, (self, images))


def _are_contiguous(images: Sequence[np.ndarray]) -> bool:
    return all(image.flags.c_contiguous for image in images)


def _factor(rescale: Rescale) -> np.ndarray:
    return np.ldexp(rescale.multiplier, -(rescale.shift_up + rescale.shift_away))


def _aligned_bound(bound: float, rescale: Rescale | None) -> float:
    return bound if rescale is None else bound * float(np.abs(_factor(rescale)).max()) + 2


def _gains(layer: Elementwise | Recode) -> list[float] | None:
    """What a code of each operand adds to the output's, if the layer is a sum in integers."""
    match layer:
        case Elementwise(
            operation="add" | "subtract", finish=IntegerFinish(rescale=Rescale() as rescale)
        ):
            first, second = [_factor(step).item() for step in layer.alignment] or [1, 1]
            sign, last = 1 if layer.operation == "add" else -1, _factor(rescale).item()
            return [first * last, sign * second * last]
    return None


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
        largest = [tables.largest_operand(decoding) for decoding in self._decodings]
        left, right = map(_aligned_bound, (largest[0], largest[-1]), alignment)
        bounds = {"add": left + right, "subtract": left + right, "multiply": left * right}
        bound = bounds.get(operation, max(left, right))
        self._sums = tables.sum_type(layer.finish, bound, SATURATION)
        self._can_flatten = not _varies_by_channel(layer, alignment)
        # Where all channels are alike, any axis may stand in their place.
        self._channels = max(layer.output.shape) if self._can_flatten else layer.output.shape[1]
        self._tables = tables.Tables(self._channels)
        self._operands = []
        for decoding, name, rescale, most in zip(
            self._decodings, ("first", operation), alignment, largest, strict=False
        ):
            scaling = self._tables.scaling(rescale, self._sums, most)
            routine = mixing.merge(
                dtype=self._sums,
                operation=name,
                alignment=scaling.mode,
                size=decoding.size,
                form=decoding.form,
            )
            self._operands.append((routine, decoding, scaling))
        self._finishing = self._tables.finishing(
            layer.finish, layer.output.coding, self._sums, bound
        )
        is_alike = all(tensor.shape == layer.output.shape for tensor in layer.inputs)
        self.is_flat = self._can_flatten and is_alike and not self._constants
        self._table = None
        in_bytes = all(decoding.size == 1 for decoding in self._decodings)
        if self._can_flatten and in_bytes and math.prod(layer.output.shape) >= TABLE_OUTPUTS:
            self._table = self._tabulated(layer)

    def _tabulated(self, layer: Elementwise | Recode) -> Table:
        count = len(self._operands)
        every = np.indices((256,) * count, np.uint8)[::-1].reshape(count, 1, 1, -1, LANES)
        entries = np.empty(every[0].shape, layer.output.coding.dtype)
        Tape([[[self._combine([*every, entries], 0)]]])()
        gains, formula = _gains(layer), None
        if gains and entries.itemsize == 1 and PATH != "portable":
            formula = formula_for(entries, gains, self._decodings, self._finishing)
        return Table(entries, count, 1, formula)

    def encoding(self, source_at: np.ndarray, target: np.ndarray, part: slice) -> Task:
        """For a flat Recode of floats: its part of a flat target, from the address in an array."""
        places = source_at.ctypes.data, part.start, part.stop, target.ctypes.data
        record = EncodeCall(*places, self._finishing)
        return [recorded(mixing.encode(), record, (self, source_at, target), REST_AT)]

    def calls(self, sources: Sequence[np.ndarray], target: np.ndarray, corner: Corner) -> Task:
        images = _under(target, sources, corner)
        images += [_seen_by(target, c, corner.row, corner.channel) for c in self._constants]
        calls = _broadcast(target, images)
        images.append(target)
        if self._table:
            return [*calls, self._table.call(images)]
        if not (self._can_flatten and _are_contiguous(images)):
            check_window(corner.channel, target.shape[3], self._channels)
            return [*calls, self._combine(images, corner.channel)]
        # As one long row, the tensor fills every lane whatever its number of channels.
        flat, whole = [image.reshape(-1) for image in images], target.size // LANES * LANES
        if whole:
            calls.append(
                self._combine([codes[:whole].reshape(1, 1, -1, LANES) for codes in flat], 0)
            )
        if whole < target.size:
            calls.append(self._combine([codes[whole:].reshape(1, 1, 1, -1) for codes in flat], 0))
        return calls

    def _combine(self, images: list[np.ndarray], channel: int) -> Call:
        operands = [
            Operand(routine, view(image, decoding.size), decoding, scaling)
            for image, (routine, decoding, scaling) in zip(images, self._operands, strict=False)
        ]
        first, second, *_ = *operands, operands[0]._replace(routine=0)
        target = view(images[-1], self._finishing.size)
        record = CombineCall(first, second, target, channel, self._finishing)
        return recorded(mixing.combine(), record, (self, images), REST_AT)


class LookupKernel(CompiledKernel):
    is_flat = True

    def __init__(self, layer: Lookup) -> None:
        super().__init__(layer)
        stored = np.dtype(layer.inputs[0].coding.dtype)
        if stored.name not in tables.CODE_TYPES or layer.table.shape != (256**stored.itemsize,):
            raise tables.NoKernel
        table = layer.table.astype(layer.output.coding.dtype)
        # Rolled so that the bits of a signed code, read as unsigned, index it.
        self._table = Table(np.roll(table, np.iinfo(stored).min), 1, stored.itemsize)

    def calls(self, sources: Sequence[np.ndarray], target: np.ndarray, corner: Corner) -> Task:
        images = _under(target, sources, corner)
        return [*_broadcast(target, images), self._table.call([*images, target])]
