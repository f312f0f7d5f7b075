"""Tables, indexed by the bits of one code or of two."""

import numpy as np

from engine.simulate.kernels.native.arguments import HAS_MASKS, LANES, PATH, REGISTER, LookUpCall
from engine.simulate.kernels.native.codes import address_in, load, write
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.vectors import Code, Value

BYTES = 4 * REGISTER


def _shuffled(code: Code, rows: list[Value], codes: Value) -> Value:
    """A shuffle looks up 16 entries by the low four bits. The high four choose among those."""
    name = "llvm.x86.avx2.pshuf.b" if PATH == "avx2" else "llvm.x86.avx512.pshuf.b.512"

    def chosen(rows: list[Value]) -> Value:
        if len(rows) == 1:
            return code.call(name, np.int8, BYTES, rows[0], codes & 15)
        half = len(rows) // 2
        is_upper = (codes.view(np.int16) << 4 - half.bit_length()).view(np.int8) < 0
        return chosen(rows[half:]).where(is_upper, chosen(rows[:half]))

    return chosen(rows)


def _gathered(code: Code, table: Value, indices: Value, size: int) -> Value:
    """Four bytes are read for each entry, so the table needs room after its last."""
    every, scale = code.constant(1, bool, LANES), code.constant(size, np.int32)
    base = Value(code.builder, table.pointer(), np.int64)
    operands = indices.like(0), base, indices, every, scale
    return code.call("llvm.x86.avx512.mask.gather.dpi.512", np.int32, LANES, *operands)


@Routine
def look_up(code: Code, at: Value, scratch: Value, *, inputs: int, size: int, entry: int) -> None:
    """Codes of `size` bytes become entries of `entry` bytes. A second input is the high byte."""
    call = at.record(LookUpCall)
    views, target = [call.first, call.second][:inputs], call.target
    is_shuffled = inputs == size == entry == 1 and PATH != "portable"
    if is_shuffled:
        everywhere = np.arange(BYTES) % 16
        rows = [(call.table + 16 * i).load(np.int8, 16).pick(everywhere) for i in range(16)]

    def index(codes: list[Value]) -> Value:
        low = codes[0].to(np.int32)
        return low if inputs == 1 else low | (codes[1].to(np.int32) << 8)

    def translate(sources: list[Value], results: Value) -> None:
        if is_shuffled:
            for done, count in code.vectors(target.channels, BYTES):
                codes = load(code, sources[0] + done, count, np.int8, BYTES)
                write(code, results + done, count, _shuffled(code, rows, codes))
        elif HAS_MASKS:
            for done, count in code.vectors(target.channels, LANES):
                both = [load(code, s + done * size, count, f"u{size}", LANES) for s in sources]
                found = _gathered(code, call.table, index(both), entry)
                write(code, results + done * entry, count, found.to(f"i{entry}"))
        else:
            with code.loop(0, target.channels) as done:
                place = index([(s + done * size).load(f"u{size}") for s in sources])
                (results + done * entry).store((call.table + place * entry).load(f"i{entry}"))

    with (
        code.loop(0, target.batch) as image,
        code.loop(0, target.height) as y,
        code.loop(0, target.width) as x,
    ):
        translate([address_in(v, image, y, x) for v in views], address_in(target, image, y, x))
