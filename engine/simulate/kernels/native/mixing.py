"""The sums of layers without a window, for LANES channels of some pixels in a row."""

from typing import Any

import numpy as np

from engine.simulate.kernels.native.arguments import LANES, NARROW, OPERATIONS
from engine.simulate.kernels.native.codes import decode, read
from engine.simulate.kernels.native.finish import narrow_rescaler, rescaled
from engine.simulate.kernels.native.tiles import larger
from engine.simulate.kernels.native.vectors import Buffer, Code, Value, Variable, vector_code

COMBINE = {
    "add": Value.__add__,
    "subtract": Value.__sub__,
    "multiply": Value.__mul__,
    "max": larger,
    "min": lambda left, right: left.at_most(right).where(right.equals(right), right),
}


@vector_code
def merge_column(
    code: Code,
    sums: Buffer,
    operation: Value,
    source: Value,
    pixel_step: Value,
    pixels: Value,
    channel: Value,
    count: Value,
    decoding: Any,
    alignment: Any,
) -> None:
    """Read and align an operand, and apply one of OPERATIONS to the sums and it."""

    def address(pixel: Value) -> Value:
        return sums.address + pixel * (LANES * sums.dtype.itemsize)

    remaining = Variable(pixels)
    if sums.dtype == np.int32:
        # The residual sums of an 8-bit network get loops without a branch.
        is_plain = alignment.mode.equals(NARROW) & decoding.size.equals(1) & (count >= LANES)
        for name in ("first", "add"):
            with code.when(is_plain & operation.equals(OPERATIONS.index(name))):
                align = narrow_rescaler(alignment, channel)
                with code.loop(0, pixels) as pixel:
                    codes = (source + pixel * pixel_step).load(np.uint8, LANES)
                    total = align(decode(codes, decoding, sums.dtype))
                    if name == "add":
                        total += address(pixel).load(sums.dtype, LANES)
                    address(pixel).store(total)
                remaining.value = pixels.like(0)
    with code.loop(0, remaining.value) as pixel:
        operand = read(code, source + pixel * pixel_step, count, decoding, sums.dtype)
        if not operand.is_float:
            operand = rescaled(code, operand, alignment, channel)
        result = Variable(operand)
        for name, combine in COMBINE.items():
            with code.when(operation.equals(OPERATIONS.index(name))):
                result.value = combine(address(pixel).load(sums.dtype, LANES), operand)
        address(pixel).store(result.value)


@vector_code
def blend_column(
    code: Code,
    sums: Buffer,
    image: Value,
    source: Any,
    y: Value,
    first_x: Value,
    pixels: Value,
    count: Value,
    decoding: Any,
    rows: Any,
    columns: Any,
) -> None:
    """Bilinear sums for pixels of output row `y`, from the channels that start at `image`."""

    def weight(blending: Any, index: Value) -> Value:
        return (blending.weights + index * sums.dtype.itemsize).load(sums.dtype)

    def blended_rows(index: Value) -> Value:
        column = image + columns.places.item(index) * source.pixel_step
        near, far = (
            read(code, column + rows.places.item(i) * source.row_step, count, decoding, sums.dtype)
            * weight(rows, i)
            for i in (y * 2, y * 2 + 1)
        )
        return (near + far) * weight(columns, index)

    with code.loop(0, pixels) as pixel:
        index = (first_x + pixel) * 2
        address = sums.address + pixel * (LANES * sums.dtype.itemsize)
        address.store(blended_rows(index) + blended_rows(index + 1))
