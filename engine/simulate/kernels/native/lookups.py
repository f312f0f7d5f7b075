"""Tables, indexed by the bits of one code or of two."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from engine.simulate.kernels.native.arguments import (
    FEATURES,
    HAS_MASKS,
    LANES,
    PATH,
    REGISTER,
    LookUpCall,
)
from engine.simulate.kernels.native.codes import address_in, load, write
from engine.simulate.kernels.native.instructions import (
    BYTES,
    add_pair_products,
    in_every_128_bits,
    packed,
    shuffled,
    unpacked,
)
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.vectors import Code, Value, Variable

LOW_BITS = 15  # of a formula's gain


def _in_registers(code: Code, table: Value) -> Callable[[Value], Value]:
    """A table of 256 bytes. A shuffle looks up the low bits, and the others choose a shuffle."""
    permutes = "avx512vbmi" in FEATURES
    if permutes:
        rows = [(table + BYTES * i).load(np.int8, BYTES) for i in range(4)]
    else:
        rows = [in_every_128_bits(table + 16 * i) for i in range(16)]

    def chosen(codes: Value, rows: list[Value], bit: int) -> Value:
        if permutes and len(rows) == 2:
            name = "llvm.x86.avx512.vpermi2var.qi.512"
            return code.call(name, np.int8, BYTES, rows[0], codes, rows[1])
        if len(rows) == 1:
            return shuffled(code, rows[0], codes & 15)
        half, is_upper = len(rows) // 2, (codes.view(np.int16) << 7 - bit).view(np.int8) < 0
        upper, lower = (chosen(codes, part, bit - 1) for part in (rows[half:], rows[:half]))
        return upper.where(is_upper, lower)

    return lambda codes: chosen(codes, rows, 7)


def _by_formula(code: Code, formula: Any, first: Value, second: Value) -> tuple[Value, list[Value]]:
    """The entries, and four registers whose lanes are zero for those in doubt."""
    low_gains, high_gains, constant = (
        number.to(np.int32).repeated(REGISTER)
        for number in (formula.low_gains, formula.high_gains, formula.constant)
    )
    sums: list[Value] = []
    for both in unpacked(first ^ formula.first_flip, second ^ formula.second_flip):
        for pairs in unpacked(both, both.like(0)):
            high = add_pair_products(code, constant.like(0), pairs, high_gains) << LOW_BITS
            sums.append(add_pair_products(code, high + constant, pairs, low_gains))
    entries = _as_bytes(code, [total >> formula.shift for total in sums])
    entries = entries.at_least(formula.lowest).at_most(formula.highest) ^ formula.flip
    return entries, [total & formula.certain for total in sums]


def _as_bytes(code: Code, registers: list[Value]) -> Value:
    words = (packed(code, "packssdw", *registers[i : i + 2]) for i in (0, 2))
    return packed(code, "packuswb", *words).view(np.uint8)


def _mended(code: Code, table: Value, codes: list[Value], entries: Value, doubts: Value) -> Value:
    """The entries, with those in doubt read from the table."""
    first, second, results = places = [code.stack_bytes(BYTES) for _ in range(3)]
    for place, values in zip(places, [*codes, entries], strict=True):
        place.store(values)
    for lane in code.set_bits(doubts.bits()):
        low, high = ((place + lane).load(np.uint8).to(np.int64) for place in (first, second))
        (results + lane).store((table + low + (high << 8)).load(np.uint8))
    return results.load(np.uint8, BYTES)


def _gathered(code: Code, table: Value, indices: Value, size: int) -> Value:
    """Four bytes are read for each entry, so the table needs room after its last."""
    every, scale = code.constant(1, bool, LANES), code.constant(size, np.int32)
    base = Value(code.builder, table.pointer(), np.int64)
    operands = indices.like(0), base, indices, every, scale
    return code.call("llvm.x86.avx512.mask.gather.dpi.512", np.int32, LANES, *operands)


@Routine
def look_up(
    code: Code, at: Value, scratch: Value, *, inputs: int, size: int, entry: int, has_formula: bool
) -> None:
    """Codes of `size` bytes become entries of `entry` bytes. A second input is the high byte."""
    call = at.record(LookUpCall)
    views, target = [call.first, call.second][:inputs], call.target
    is_shuffled = inputs == size == entry == 1 and PATH != "portable"
    entries_for = _in_registers(code, call.table) if is_shuffled else None

    def index(codes: list[Value]) -> Value:
        low = codes[0].to(np.int32)
        return low if inputs == 1 else low | (codes[1].to(np.int32) << 8)

    def from_memory(sources: list[Value], results: Value, length: Value) -> None:
        if HAS_MASKS:
            for done, count in code.vectors(length, LANES):
                both = [load(code, s + done * size, count, f"u{size}", LANES) for s in sources]
                found = _gathered(code, call.table, index(both), entry)
                write(code, results + done * entry, count, found.to(f"i{entry}"))
        else:
            with code.loop(0, length) as done:
                place = index([(s + done * size).load(f"u{size}") for s in sources])
                (results + done * entry).store((call.table + place * entry).load(f"i{entry}"))

    def by_register(sources: list[Value], results: Value, count: Value | None) -> None:
        codes = [load(code, source, count, np.int8, BYTES) for source in sources]
        if entries_for:
            write(code, results, count, entries_for(*codes))
            return
        entries, margins = _by_formula(code, call.formula, *codes)
        result = Variable(entries)
        with code.when(reduce(Value.at_most, margins).equals(0).bits() > 0, likely=False):
            doubts = _as_bytes(code, margins).equals(0)
            result.value = _mended(code, call.table, codes, entries, doubts)
        write(code, results, count, result.value)

    with (
        code.loop(0, target.batch) as image,
        code.loop(0, target.height) as y,
        code.loop(0, target.width) as x,
    ):
        *sources, results = (address_in(view, image, y, x) for view in (*views, target))
        if is_shuffled or has_formula:
            for done, count in code.vectors(target.channels, BYTES):
                by_register([source + done for source in sources], results + done, count)
        else:
            from_memory(sources, results, target.channels)
