"""Reading codes as operands, and writing codes, without touching a byte past the last one."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from engine.simulate.kernels.native.arguments import FIXED_POINT, LANES, LOGARITHMIC
from engine.simulate.kernels.native.logarithms import decode_logarithmic
from engine.simulate.kernels.native.vectors import Buffer, Code, Value, Variable, vector_code


def read(
    code: Code, address: Value, count: Value, decoding: Any, dtype: DTypeLike, lanes: int = LANES
) -> Value:
    """The operands for `count` codes. Lanes past those hold anything."""
    start = Variable(address)
    with code.when(count < lanes, likely=False):
        start.value = spare = code.stack_bytes(4 * lanes)
        code.copy(spare, address, count * decoding.size)
    operands = Variable(code.constant(0, dtype, lanes))
    for stored in map(np.dtype, (np.uint8, np.uint16)):
        with code.when(decoding.size.equals(stored.itemsize)):
            codes = start.value.load(stored, lanes)
            operands.value = decode(codes, decoding, np.dtype(dtype))
            if operands.value.is_float:
                with code.when(decoding.form.equals(LOGARITHMIC)):
                    operands.value = decode_logarithmic(codes, decoding)
    if operands.value.is_float:
        with code.when(decoding.size.equals(4)):
            operands.value = start.value.load(np.float32, lanes)
        with code.when(decoding.form.equals(FIXED_POINT)):
            operands.value = start.value.load(np.int32, lanes).to(np.float32) * decoding.scale
    return operands.value


def decode(codes: Value, decoding: Any, dtype: np.dtype) -> Value:
    unsigned = codes ^ decoding.flip
    if dtype.kind == "f":
        return (unsigned.to(np.int32) - decoding.zero).to(dtype) * decoding.scale
    return unsigned.to(dtype) - decoding.zero


def write(code: Code, address: Value, count: Value, values: Value) -> None:
    """Store the first `count` lanes."""
    with code.either(count >= values.lanes, likely=True) as (whole, partial):
        with whole:
            address.store(values)
        with partial:
            spare = code.stack_bytes(values.lanes * values.dtype.itemsize)
            spare.store(values)
            code.copy(address, spare, count * values.dtype.itemsize)


@vector_code
def stage(
    code: Code, staged: Buffer, at: Value, source: Value, count: Value, decoding: Any
) -> None:
    """Put the operands for a run of codes at an index of the staged image."""
    size = staged.dtype.itemsize
    with code.loop(0, count, 2 * LANES) as done:
        address = source + done * decoding.size
        operands = read(code, address, count - done, decoding, staged.dtype, 2 * LANES)
        write(code, staged.address + (at + done) * size, count - done, operands)


@vector_code
def fill(code: Code, staged: Buffer, at: Value, count: Value, value: Value) -> None:
    """Pad the staged image. This may write up to a vector too much, so go from left to right."""
    element = value if staged.dtype.kind == "f" else value.to(np.int64)
    padding = element.to(staged.dtype).repeated(LANES)
    with code.loop(at, at + count, LANES) as index:
        (staged.address + index * staged.dtype.itemsize).store(padding)


@vector_code
def translate(
    code: Code, table: Buffer, source: Value, size: Value, target: Value, count: Value
) -> None:
    """Look up codes, read as unsigned numbers of `size` bytes."""
    step = table.dtype.itemsize
    for stored in map(np.dtype, (np.uint8, np.uint16)):
        with code.when(size.equals(stored.itemsize)), code.loop(0, count) as index:
            entry = (source + index * stored.itemsize).load(stored).to(np.int64)
            (target + index * step).store((table.address + entry * step).load(table.dtype))
