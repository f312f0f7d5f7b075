"""LLVM vector code written as Python expressions.

A function marked `@Routine` runs once, to emit its code. Python's own loops and branches in it are
therefore unrolled; those of `Code` are the ones that run on the data.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, get_type_hints

import numpy as np
from llvmlite import ir
from numpy.typing import DTypeLike

WORD = ir.IntType(64)


def llvm_type(dtype: DTypeLike, lanes: int | None = None) -> Any:
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        element = ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    else:
        element = ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize)
    return element if lanes is None else ir.VectorType(element, lanes)


def call_intrinsic(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, operands)


def _arithmetic(for_integers: str, for_floats: str = "") -> Callable[["Value", Any], "Value"]:
    def operator(self: "Value", other: Any) -> "Value":
        emit = getattr(self.builder, for_floats if self.is_float else for_integers)
        return Value(self.builder, emit(self.ir, self.like(other).ir), self.dtype)

    return operator


def _comparison(symbol: str) -> Callable[["Value", Any], "Value"]:
    def operator(self: "Value", other: Any) -> "Value":
        names = {"f": "fcmp_ordered", "u": "icmp_unsigned"}
        emit = getattr(self.builder, names.get(self.dtype.kind, "icmp_signed"))
        return Value(self.builder, emit(symbol, self.ir, self.like(other).ir), bool)

    return operator


class Value:
    """A scalar or a vector. An operator's right side takes the type and lanes of its left."""

    def __init__(self, builder: Any, value: Any, dtype: DTypeLike) -> None:
        self.builder, self.ir, self.dtype = builder, value, np.dtype(dtype)
        self.lanes: Any = getattr(value.type, "count", None)
        self.is_float = self.dtype.kind == "f"

    __add__ = _arithmetic("add", "fadd")
    __sub__ = _arithmetic("sub", "fsub")
    __mul__ = _arithmetic("mul", "fmul")
    __truediv__ = _arithmetic("sdiv", "fdiv")
    __and__ = _arithmetic("and_")
    __or__ = _arithmetic("or_")
    __xor__ = _arithmetic("xor")
    __lshift__ = _arithmetic("shl")
    __rshift__ = _arithmetic("ashr")
    shift_in_zeros = _arithmetic("lshr")
    __lt__ = _comparison("<")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")
    equals = _comparison("==")

    def like(self, other: Any) -> "Value":
        if not isinstance(other, Value):
            other = Value(self.builder, llvm_type(self.dtype)(other), self.dtype)
        other = other.to(self.dtype)
        return other if other.lanes == self.lanes else other.repeated(self.lanes)

    def repeated(self, lanes: int) -> "Value":
        empty = llvm_type(self.dtype, 1)(ir.Undefined)
        single = self.builder.insert_element(empty, self.ir, ir.IntType(32)(0))
        return Value(self.builder, single, self.dtype).pick([0] * lanes)

    def pick(self, lanes: Iterable[int], more: "Value | None" = None) -> "Value":
        """These lanes of this vector followed by another."""
        numbers = [int(lane) for lane in lanes]
        mask = llvm_type(np.int32, len(numbers))(numbers)
        picked = self.builder.shuffle_vector(self.ir, (more or self).ir, mask)
        return Value(self.builder, picked, self.dtype)

    def to(self, dtype: DTypeLike) -> "Value":
        dtype = np.dtype(dtype)
        wider = dtype.itemsize > self.dtype.itemsize
        if self.is_float:
            step = "fptosi" if dtype.kind != "f" else "fpext" if wider else "fptrunc"
        elif dtype.kind == "f":
            step = "sitofp"
        else:
            step = "trunc" if not wider else "zext" if self.dtype.kind == "u" else "sext"
        converted = getattr(self.builder, step)(self.ir, llvm_type(dtype, self.lanes))
        return Value(self.builder, converted, dtype)

    def view(self, dtype: DTypeLike) -> "Value":
        """The same bits as a vector of another type."""
        lanes = self.lanes * self.dtype.itemsize // np.dtype(dtype).itemsize
        return Value(self.builder, self.builder.bitcast(self.ir, llvm_type(dtype, lanes)), dtype)

    def where(self, condition: "Value", other: Any) -> "Value":
        """This where the condition holds, and the other elsewhere."""
        chosen = self.builder.select(condition.ir, self.ir, self.like(other).ir)
        return Value(self.builder, chosen, self.dtype)

    def at_least(self, low: Any) -> "Value":
        """NaN stays NaN, here and in `at_most`."""
        return self.like(low).where(self < low, self)

    def at_most(self, high: Any) -> "Value":
        return self.like(high).where(self > high, self)

    def negated_where(self, condition: "Value") -> "Value":
        return (self.like(0) - self).where(condition, self)

    def bits(self) -> "Value":
        """This condition as an unsigned number, with a bit for each lane."""
        number = self.builder.bitcast(self.ir, ir.IntType(self.lanes))
        return Value(self.builder, number, f"u{self.lanes // 8}")

    def load(self, dtype: DTypeLike, lanes: int | None = None) -> "Value":
        """What lies at this address."""
        kind = llvm_type(dtype, lanes)
        pointer = self.builder.inttoptr(self.ir, kind.as_pointer())
        return Value(self.builder, self.builder.load(pointer, align=1, typ=kind), dtype)

    def item(self, index: Any) -> "Value":
        """An entry of the int64 table at this address."""
        return (self + self.like(index) * 8).load(np.int64)

    def record(self, kind: type) -> Any:
        """The fields of the record at this address, which it keeps as `at`."""
        fields, words = dict[str, Any](), 0
        for name, member in get_type_hints(kind).items():
            at = self + 8 * words
            if member in (int, float):
                fields[name], words = at.load(np.int64 if member is int else np.float64), words + 1
            else:
                fields[name] = at.record(member)
                words += fields[name].words
        return SimpleNamespace(at=self, words=words, **fields)

    def run(self, *arguments: Any) -> None:
        """Call the routine at this address."""
        kind = ir.FunctionType(ir.VoidType(), [WORD] * len(arguments))
        function = self.builder.inttoptr(self.ir, kind.as_pointer())
        self.builder.call(function, [self.like(argument).ir for argument in arguments])

    def gather(self, indices: "Value") -> "Value":
        """Entries of the float32 table at this address, one for each lane."""
        gathered = llvm_type(np.float32, indices.lanes)(ir.Undefined)
        for lane in map(ir.IntType(32), range(indices.lanes)):
            index = self.builder.extract_element(indices.ir, lane)
            entry = (self + self.like(Value(self.builder, index, np.uint32)) * 4).load(np.float32)
            gathered = self.builder.insert_element(gathered, entry.ir, lane)
        return Value(self.builder, gathered, np.float32)

    def store(self, value: "Value") -> None:
        pointer = self.builder.inttoptr(self.ir, value.ir.type.as_pointer())
        self.builder.store(value.ir, pointer, align=1)

    def prefetch(self) -> None:
        """Start fetching this address into the L2 cache. Any address is safe."""
        options = map(ir.IntType(32), (0, 2, 1))  # for reading, to the second level, as data
        call_intrinsic(self.builder, "llvm.prefetch.p0", ir.VoidType(), self.pointer(), *options)

    def pointer(self, dtype: DTypeLike = np.int8) -> Any:
        return self.builder.inttoptr(self.ir, llvm_type(dtype).as_pointer())


def _on_stack(builder: Any, kind: Any) -> Any:
    """In the first block, which holds nothing else, so that loops do not grow the stack."""
    with builder.goto_entry_block():
        return builder.alloca(kind)


class Variable:
    """A value that a loop or a branch can change."""

    def __init__(self, first: Value) -> None:
        self._builder, self._dtype = first.builder, first.dtype
        self._slot = _on_stack(first.builder, first.ir.type)
        self.value = first

    @property
    def value(self) -> Value:
        return Value(self._builder, self._builder.load(self._slot), self._dtype)

    @value.setter
    def value(self, new: Value) -> None:
        self._builder.store(new.ir, self._slot)


class Code:
    """The function being emitted: its constants, loops, branches and calls."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def constant(self, number: Any, dtype: DTypeLike = np.int64, lanes: int | None = None) -> Value:
        return Value(self.builder, llvm_type(dtype, lanes)(number), dtype)

    @contextmanager
    def repeat_while(self, condition: Callable[[], Value]) -> Iterator[None]:
        test, body, end = (self.builder.append_basic_block() for _ in range(3))
        self.builder.branch(test)
        self.builder.position_at_end(test)
        self.builder.cbranch(condition().ir, body, end)
        self.builder.position_at_end(body)
        yield
        self.builder.branch(test)
        self.builder.position_at_end(end)

    @contextmanager
    def loop(self, start: Any, stop: Value, step: Any = 1) -> Iterator[Value]:
        index = Variable(stop.like(start))
        with self.repeat_while(lambda: index.value < stop):
            yield index.value
            index.value += step

    def vectors(self, count: Value, lanes: int) -> Iterator[tuple[Value, Value | None]]:
        """Emits its body twice: for the whole vectors, then for the rest, with its length."""
        whole = count & -lanes
        with self.loop(0, whole, lanes) as done:
            yield done, None
        with self.when(whole < count):
            yield whole, count - whole

    def set_bits(self, bits: Value) -> Iterator[Value]:
        """Emits a loop over the numbers of the bits that are set, from the lowest."""
        left = Variable(bits.to(np.uint64))
        with self.repeat_while(lambda: left.value > 0):
            number = self.call("llvm.cttz.i64", np.int64, None, left.value, self.constant(1, bool))
            left.value &= left.value - 1
            yield number

    def when(self, condition: Value, likely: bool | None = None) -> Any:
        return self.builder.if_then(condition.ir, likely)

    def either(self, condition: Value, likely: bool | None = None) -> Any:
        """Gives two contexts: for when the condition holds, and for when it does not."""
        return self.builder.if_else(condition.ir, likely)

    def call(self, name: str, dtype: DTypeLike, lanes: int | None, *operands: Value) -> Value:
        values = [operand.ir for operand in operands]
        result = call_intrinsic(self.builder, name, llvm_type(dtype, lanes), *values)
        return Value(self.builder, result, dtype)

    def stack_bytes(self, size: int) -> Value:
        slot = _on_stack(self.builder, ir.ArrayType(ir.IntType(8), size))
        return Value(self.builder, self.builder.ptrtoint(slot, WORD), np.int64)

    def copy(self, target: Value, source: Value, size: Value) -> None:
        operands = target.pointer(), source.pointer(), size.ir, ir.IntType(1)(0)
        call_intrinsic(self.builder, "llvm.memcpy.p0.p0.i64", ir.VoidType(), *operands)
