"""From the FlatBuffer to operators and tensors, with every weight as real numbers."""

import math
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tflite

from engine.errors import InputError
from engine.files import read_bytes
from engine.graph.limits import (
    MAX_AXES,
    MAX_FOLDED_ELEMENTS,
    MAX_LAYERS,
    Allowance,
    require_layer_count,
    require_nesting,
)
from engine.graph.names import Names
from engine.graph.stated import Stated
from engine.importers.channels_last.source import Declared, Operator, Source
from engine.importers.tflite.options import names_in, options_of
from engine.importers.tflite.sparsity import stored_positions

_DAMAGED = "this is not a whole TFLite model: it is truncated, damaged or in another format"
_MOST_RECORDS = 4 * MAX_LAYERS  # operators and tensors
_ENTRY_BYTES = 64  # what a number in a list costs, once Python has read it
_OPERATORS = names_in(tflite.BuiltinOperator)
_TYPE_NAMES = names_in(tflite.TensorType)
_CALLS = ("CALL_ONCE", "IF", "STABLEHLO_COMPOSITE", "WHILE")
_NUMBERS = ("FLOAT", "INT", "UINT", "BOOL")


def read_source(path: Path) -> Source:
    data = read_bytes(path)
    if not tflite.Model.ModelBufferHasIdentifier(data, 0):
        raise InputError(_DAMAGED)
    try:
        return _File(data, Allowance(path)).subgraph(0, ())
    # A FlatBuffer is read where its offsets point, and the reader checks none of them.
    except (struct.error, AttributeError, LookupError, OverflowError, TypeError, ValueError):
        raise InputError(_DAMAGED) from None


def _integers(vector: np.ndarray | int) -> list[int]:
    """The generated reader gives 0 for a vector that is absent."""
    return vector.tolist() if isinstance(vector, np.ndarray) else []


class _File:
    def __init__(self, data: bytes, allowance: Allowance) -> None:
        self._data = data
        self._allowance = allowance  # tables may share their parts, and so unfold without bound
        self._records = 0
        self._model = tflite.Model.GetRootAs(data, 0)
        self._subgraphs: dict[int, Source] = {}

    def _item(self, table: Any, vector: str, index: int) -> Any:
        if not 0 <= index < getattr(table, f"{vector}Length")():
            raise IndexError(vector)
        return getattr(table, vector)(index)

    def _items(self, table: Any, vector: str) -> Iterator[Any]:
        count = getattr(table, f"{vector}Length")()
        if 4 * count > len(self._data):
            raise IndexError(vector)
        self._records += count
        if self._records > _MOST_RECORDS:
            raise InputError(
                f"it has more operators and tensors than the limit of {_MOST_RECORDS:,}"
            )
        return map(getattr(table, vector), range(count))

    def _text(self, stored: bytes | None) -> str:
        self._allowance.spend(len(stored or b""))
        return (stored or b"").decode(errors="replace").replace("\0", "")

    def subgraph(self, index: int, callers: tuple[int, ...]) -> Source:
        if index in callers:
            raise InputError(f"subgraph {index} calls itself")
        require_nesting(len(callers))
        if index not in self._subgraphs:
            stored = self._item(self._model, "Subgraphs", index)
            self._subgraphs[index] = self._source(stored, (*callers, index))
        return self._subgraphs[index]

    def _source(self, graph: tflite.SubGraph, callers: tuple[int, ...]) -> Source:
        stored_operators = self._items(graph, "Operators")
        require_layer_count(graph.OperatorsLength())
        stored = list(self._items(graph, "Tensors"))
        inputs, outputs = _integers(graph.InputsAsNumpy()), _integers(graph.OutputsAsNumpy())
        # Names may repeat or be missing. The network's ends have the first claim.
        unique = Names()
        names = {
            index: unique.fresh(self._text(stored[index].Name()) or f"tensor{index}")
            for index in dict.fromkeys([*inputs, *outputs, *range(len(stored))])
        }
        operators = [self._operator(op, names, callers) for op in stored_operators]
        operators = [
            operator if operator.name else replace(operator, name=unique.fresh(operator.type))
            for operator in operators
        ]
        used = {name for op in operators for name in (*op.inputs, *op.outputs)}
        used |= {names[index] for index in (*inputs, *outputs)}
        tensors = {
            name: self._paid_for(self._tensor(stored[index], name))
            for index, name in names.items()
            if name in used
        }
        ends = [tuple(names[index] for index in indices) for indices in (inputs, outputs)]
        if len(set(inputs)) < len(inputs):
            raise InputError(_DAMAGED)
        return Source(operators, tensors, *ends)

    def _operator(
        self, stored: tflite.Operator, names: dict[int, str], callers: tuple[int, ...]
    ) -> Operator:
        code = self._item(self._model, "OperatorCodes", stored.OpcodeIndex())
        number = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
        kind = _OPERATORS.get(number, f"BUILTIN_{number}")
        if kind == "CUSTOM":
            kind = self._text(code.CustomCode()) or kind
        options = options_of(stored)
        lists = [setting for setting in options.values() if isinstance(setting, list)]
        entries = stored.InputsLength() + stored.OutputsLength() + sum(map(len, lists))
        self._allowance.spend(_ENTRY_BYTES * entries + 16 * stored.CustomOptionsLength())
        for key in [key for key in options if key.endswith("_subgraph_index") and kind in _CALLS]:
            options[key] = self.subgraph(options[key], callers)
        inputs = tuple(None if i == -1 else names[i] for i in _integers(stored.InputsAsNumpy()))
        outputs = tuple(names[index] for index in _integers(stored.OutputsAsNumpy()))
        return Operator(outputs[0] if outputs else "", kind, inputs, outputs, options)

    def _paid_for(self, declared: Declared) -> Declared:
        self._allowance.spend(0 if declared.array is None else declared.array.nbytes)
        self._allowance.spend(3 * declared.coding.scales.nbytes if declared.coding else 0)
        return declared

    def _tensor(self, stored: tflite.Tensor, name: str) -> Declared:
        shape = tuple(_integers(stored.ShapeAsNumpy()))
        if len(shape) > MAX_AXES or min(shape, default=0) < -1:
            raise InputError(f"the tensor '{name}' is damaged: its shape is impossible")
        kind = _TYPE_NAMES.get(stored.Type(), f"type {stored.Type()}")
        data = self._buffer(stored.Buffer())
        if not kind.startswith(_NUMBERS):
            if data and kind != "STRING":
                raise InputError(f"the tensor '{name}' holds {kind}, which is not read")
            return Declared()  # only an operator that cannot be run takes such a tensor
        dtype = np.dtype("int8" if kind == "INT4" else kind.lower())
        coding = _coding(stored.Quantization(), dtype, shape, name)
        real = np.dtype(np.float32) if coding or dtype.kind == "f" else dtype
        if stored.IsVariable() and math.prod(shape) <= MAX_FOLDED_ELEMENTS:
            if coding is not None:
                coding = replace(coding, codes=np.full(shape, coding.zero_points[0], dtype))
            return Declared(shape, real, np.zeros(shape, real), coding)  # as after a reset
        sparsity = stored.Sparsity()
        if not data and 0 not in shape and sparsity is None:
            if coding is not None and coding.scales.size > 1:
                return Declared(shape, real)  # the result of a weight's DENSIFY, or the like
            return Declared(_open_shape(stored, shape), real, coding=coding)
        if sparsity is None:
            array = _array(data, kind, dtype, shape, name)
        else:
            positions, array = stored_positions(sparsity, shape, name), np.zeros(shape, dtype)
            array.flat[positions] = _array(data, kind, dtype, positions.shape, name)
        if coding is None:
            with np.errstate(all="ignore"):
                return Declared(shape, real, array.astype(real))
        return Declared(shape, real, _decoded(array, coding), replace(coding, codes=array))

    def _buffer(self, index: int) -> memoryview:
        if index == 0 and not self._model.BuffersLength():
            return memoryview(b"")
        buffer = self._item(self._model, "Buffers", index)
        if buffer.Offset() > 1:  # large models keep their weights after the FlatBuffer
            return memoryview(self._data)[buffer.Offset() : buffer.Offset() + buffer.Size()]
        return memoryview(buffer.DataAsNumpy() if buffer.DataLength() else b"")


def _open_shape(stored: tflite.Tensor, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The converter writes 1 for a size that is open, which is a fair guess for the batch only."""
    signature = _integers(stored.ShapeSignatureAsNumpy())
    if len(signature) != len(shape):
        return shape
    return tuple(
        -1 if axis and (size, stated) == (1, -1) else size
        for axis, (size, stated) in enumerate(zip(shape, signature, strict=True))
    )


def _array(
    data: memoryview, kind: str, dtype: np.dtype, shape: tuple[int, ...], name: str
) -> np.ndarray:
    count = math.prod(shape)
    needed = (count + 1) // 2 if kind == "INT4" else count * dtype.itemsize
    if len(data) != needed:
        sizes = f"{len(data):,} bytes for a shape of {list(shape)}"
        raise InputError(f"the tensor '{name}' is damaged: it has {sizes}")
    array = np.frombuffer(data, dtype)
    if kind == "INT4":
        array = np.stack([array << 4, array], axis=1).reshape(-1)[:count] >> 4
    return array.reshape(shape)


def _coding(
    stored: tflite.QuantizationParameters | None, dtype: np.dtype, shape: tuple[int, ...], name: str
) -> Stated | None:
    if stored is None or dtype.kind not in "iu":
        return None
    if stored.DetailsType():
        raise InputError(f"the tensor '{name}' is quantized in blocks, which is not read")
    if not stored.ScaleLength():
        return None
    scales = stored.ScaleAsNumpy().astype(np.float32)
    if not scales.any():
        return None  # old converters give plain integers a scale of zero
    zero_points = np.array(_integers(stored.ZeroPointAsNumpy()) or [0], np.int64)
    # Converters have written a depthwise filter's axis on its bias too.
    axis = stored.QuantizedDimension() if scales.size > 1 and len(shape) > 1 else 0
    fits = scales.size == 1 or (0 <= axis < len(shape) and shape[axis] == scales.size)
    if not fits or zero_points.size not in (1, scales.size):
        raise InputError(f"the tensor '{name}' is damaged: its scales do not fit its shape")
    limits = np.iinfo(dtype)
    in_range = limits.min <= zero_points.min() and zero_points.max() <= limits.max
    if not (in_range and np.isfinite(scales).all() and (scales >= 0).all()):
        raise InputError(f"the tensor '{name}' is damaged: a scale or zero point is impossible")
    return Stated(scales, np.broadcast_to(zero_points, scales.shape).copy(), dtype.name, axis)


def _decoded(codes: np.ndarray, coding: Stated) -> np.ndarray:
    along = [-1 if axis == coding.axis else 1 for axis in range(codes.ndim)]
    steps = codes - coding.zero_points.reshape(along)
    with np.errstate(over="ignore"):
        return np.asarray(steps * coding.scales.reshape(along), np.float32)
