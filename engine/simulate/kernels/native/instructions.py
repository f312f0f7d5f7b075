"""The instructions that LLVM does not find by itself, at the width of this path's registers."""

import numpy as np

from engine.simulate.kernels.native.arguments import HAS_MASKS, HAS_VNNI, LANES, PATH, REGISTER
from engine.simulate.kernels.native.vectors import Code, Value

BYTES = 4 * REGISTER


def _named(instruction: str) -> str:
    return f"llvm.x86.avx512.{instruction}.512" if HAS_MASKS else f"llvm.x86.avx2.{instruction}"


def add_byte_products(code: Code, total: Value, unsigned: Value, signed: Value) -> Value:
    """Each 32-bit lane of the operands holds four bytes, whose products it sums."""
    operands = unsigned.view(np.uint8), signed.view(np.int8)
    return code.call(f"llvm.x86.avx512.vpdpbusd.{8 * BYTES}", np.int32, REGISTER, total, *operands)


def add_pair_products(code: Code, total: Value, left: Value, right: Value) -> Value:
    left, right = left.view(np.int16), right.view(np.int16)
    if PATH == "portable":
        products = left.to(np.int32) * right.to(np.int32)
        even, odd = (products.pick(range(first, 2 * REGISTER, 2)) for first in (0, 1))
        return total + (even + odd)
    if HAS_VNNI:
        name = f"llvm.x86.avx512.vpdpwssd.{8 * BYTES}"
        return code.call(name, np.int32, REGISTER, total, left, right)
    name = _named("pmaddw.d" if HAS_MASKS else "pmadd.wd")
    return total + code.call(name, np.int32, REGISTER, left, right)


def add_float_products(code: Code, total: Value, left: Value, right: Value) -> Value:
    return total + left * right


def packed(code: Code, instruction: str, low: Value, high: Value) -> Value:
    """Two registers as one of half the width, saturated. Each 128 bits take from both."""
    return code.call(_named(instruction), f"i{low.dtype.itemsize // 2}", 2 * low.lanes, low, high)


def unpacked(left: Value, right: Value) -> list[Value]:
    """The lanes of two registers by turns, in the order that `packed` undoes."""
    by_half = np.arange(left.lanes).reshape(REGISTER // 4, 2, -1).swapaxes(0, 1)
    return [left.pick(np.add.outer(half, [0, left.lanes]).ravel(), right) for half in by_half]


def shuffled(code: Code, entries: Value, indices: Value) -> Value:
    """Bytes that indices below 16 choose, within each 128 bits."""
    return code.call(_named("pshuf.b"), np.int8, BYTES, entries, indices)


def entries_of(code: Code, table: Value, length: int, indices: Value) -> Value:
    """From a table of 16 or 32 int32, by the low bits of LANES indices."""
    if PATH == "portable":
        return table.gather(indices & length - 1).view(np.int32)
    rows = [(table + at).load(np.int32, REGISTER) for at in range(0, 4 * length, BYTES)]

    def chosen(rows: list[Value], lanes: Value) -> Value:
        if len(rows) == 1:
            name = _named("permvar.si" if HAS_MASKS else "permd")
            return code.call(name, np.int32, REGISTER, rows[0], lanes)
        if HAS_MASKS:
            return code.call(_named("vpermi2var.d"), np.int32, REGISTER, rows[0], lanes, rows[1])
        half = len(rows) // 2
        is_upper = (lanes << 32 - (half * REGISTER).bit_length()) < 0
        return chosen(rows[half:], lanes).where(is_upper, chosen(rows[:half], lanes))

    parts = [chosen(rows, indices.pick(range(i, i + REGISTER))) for i in range(0, LANES, REGISTER)]
    return parts[0].pick(range(LANES), parts[-1])


def in_every_128_bits(address: Value) -> Value:
    return address.load(np.int32, 4).pick(np.arange(REGISTER) % 4).view(np.int8)
