"""Reading codes as operands, and writing codes, without touching a byte past the last one."""

from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import DTypeLike

from engine.simulate.kernels.native.arguments import FIXED_POINT, HAS_MASKS, LANES, LOGARITHMIC
from engine.simulate.kernels.native.logarithms import decode_logarithmic
from engine.simulate.kernels.native.vectors import Code, Value, Variable, call_intrinsic, llvm_type


def _masked(code: Code, name: str, dtype: np.dtype, lanes: int, count: Value) -> tuple[str, ...]:
    """A masked intrinsic's name, its alignment, and the mask of the first `count` lanes."""
    mask = code.constant(list(range(lanes)), np.int8, lanes) < count.at_most(lanes)
    kind = f"v{lanes}{'f' if dtype.kind == 'f' else 'i'}{8 * dtype.itemsize}"
    return f"llvm.masked.{name}.{kind}.p0", ir.IntType(32)(1), mask.ir


def load(code: Code, address: Value, count: Value | None, dtype: DTypeLike, lanes: int) -> Value:
    """The first `count` lanes, or all. Lanes past those hold anything."""
    dtype = np.dtype(dtype)
    if count is None:
        return address.load(dtype, lanes)
    if HAS_MASKS:
        (name, *options), kind = _masked(code, "load", dtype, lanes, count), llvm_type(dtype, lanes)
        loaded = call_intrinsic(code.builder, name, kind, address.pointer(), *options, kind(None))
        return Value(code.builder, loaded, dtype)
    start = Variable(address)
    with code.when(count < lanes, likely=False):
        start.value = spare = code.stack_bytes(lanes * dtype.itemsize)
        code.copy(spare, address, count * dtype.itemsize)
    return start.value.load(dtype, lanes)


def write(code: Code, address: Value, count: Value | None, values: Value) -> None:
    """Store the first `count` lanes, or all."""
    if count is None:
        address.store(values)
    elif HAS_MASKS:
        name, *options = _masked(code, "store", values.dtype, values.lanes, count)
        call_intrinsic(code.builder, name, ir.VoidType(), values.ir, address.pointer(), *options)
    else:
        with code.either(count >= values.lanes, likely=True) as (whole, partial):
            with whole:
                address.store(values)
            with partial:
                spare = code.stack_bytes(values.lanes * values.dtype.itemsize)
                spare.store(values)
                code.copy(address, spare, count * values.dtype.itemsize)


def read(
    code: Code, address: Value, count: Value | None, decoding: Any, dtype: type, lanes: int = LANES
) -> Value:
    """The operands for `count` codes. The decoding's size and form are known while compiling."""
    if decoding.form == FIXED_POINT:
        return load(code, address, count, np.int32, lanes).to(dtype) * decoding.scale
    if decoding.size == 4:
        return load(code, address, count, np.float32, lanes)
    codes = load(code, address, count, f"u{decoding.size}", lanes)
    if decoding.form == LOGARITHMIC:
        return decode_logarithmic(code, codes, decoding)
    if dtype is np.float32:
        return ((codes ^ decoding.flip).to(np.int32) - decoding.zero).to(dtype) * decoding.scale
    return (codes.to(dtype) ^ decoding.flip) - decoding.zero


def address_in(view: Any, image: Value, y: Any, x: Any) -> Value:
    return view.address + view.batch_step * image + view.row_step * y + view.pixel_step * x
