"""A node's attributes and constants as plain data and arrays."""

import math
from typing import Any

import numpy as np
from tensorboardX.proto import types_pb2

from engine.errors import InputError
from engine.graph.limits import MAX_AXES, MAX_FOLDED_ELEMENTS
from engine.graph.values import Shape

# Each type as it is stored, and the list that holds it where there are no raw bytes.
_TYPES = {
    types_pb2.DT_FLOAT: ("float32", "float_val"),
    types_pb2.DT_DOUBLE: ("float64", "double_val"),
    types_pb2.DT_HALF: ("float16", "half_val"),
    types_pb2.DT_INT8: ("int8", "int_val"),
    types_pb2.DT_INT16: ("int16", "int_val"),
    types_pb2.DT_INT32: ("int32", "int_val"),
    types_pb2.DT_INT64: ("int64", "int64_val"),
    types_pb2.DT_UINT8: ("uint8", "int_val"),
    types_pb2.DT_UINT16: ("uint16", "int_val"),
    types_pb2.DT_BOOL: ("bool", "bool_val"),
    types_pb2.DT_QINT8: ("int8", "int_val"),
    types_pb2.DT_QUINT8: ("uint8", "int_val"),
    types_pb2.DT_QINT32: ("int32", "int_val"),
}


def numpy_type(code: int) -> np.dtype | str:
    """Every float becomes float32. A type that holds no numbers gives its name."""
    if code not in _TYPES:
        known = code in types_pb2.DataType.values()
        return str(types_pb2.DataType.Name(code)) if known else f"type {code}"
    dtype = np.dtype(_TYPES[code][0])
    return np.dtype(np.float32) if dtype.kind == "f" else dtype


def shape_in(stored: Any) -> Shape | None:
    return None if stored.unknown_rank else tuple(dim.size for dim in stored.dim)


def setting_of(stored: Any) -> Any:
    match kind := stored.WhichOneof("value"):
        case "s":
            return stored.s.decode(errors="replace")
        case "i" | "f" | "b":
            return getattr(stored, kind)
        case "type":
            return numpy_type(stored.type)
        case "shape":
            return list(shape_in(stored.shape) or ())
        case "list":
            texts = [text.decode(errors="replace") for text in stored.list.s]
            return [*stored.list.i, *stored.list.f, *stored.list.b, *texts]
    return kind  # a tensor or a function, which only operators that cannot be run have


def array_of(tensor: Any) -> np.ndarray:
    if tensor.dtype == types_pb2.DT_STRING:
        return np.frombuffer(b"".join(tensor.string_val), np.uint8)
    shape = shape_in(tensor.tensor_shape) or ()
    if tensor.dtype not in _TYPES:
        raise InputError(f"it holds {numpy_type(tensor.dtype)}, which is not read")
    if min(shape, default=0) < 0 or len(shape) > MAX_AXES:
        raise InputError("it is damaged: its shape is impossible")
    (stored, field), count = _TYPES[tensor.dtype], math.prod(shape)
    if data := tensor.tensor_content:
        if len(data) != count * np.dtype(stored).itemsize:
            raise InputError(f"it is damaged: it has {len(data):,} bytes for {list(shape)}")
        flat = np.frombuffer(data, stored)
    else:
        listed = np.array(getattr(tensor, field))
        if not len(listed) <= count <= max(len(listed), MAX_FOLDED_ELEMENTS):
            raise InputError(f"it is damaged: it has {len(listed):,} numbers for {list(shape)}")
        listed = listed.astype(np.uint16).view(stored) if field == "half_val" else listed
        # A short list repeats its last number, and an empty one means zeros.
        flat = np.pad(listed, (0, count - len(listed)), "edge") if len(listed) else np.zeros(count)
    with np.errstate(all="ignore"):
        return flat.astype(numpy_type(tensor.dtype)).reshape(shape)
