"""An operator's options as plain data, under the schema's own names."""

import functools
import inspect
import re
from typing import Any

import numpy as np
import tflite
from flatbuffers import flexbuffers

MAX_CUSTOM_OPTION_BYTES = 2**16


def names_in(enumeration: type) -> dict[int, str]:
    return {code: name for name, code in vars(enumeration).items() if not name.startswith("_")}


_TABLES = names_in(tflite.BuiltinOptions)
_LATER_TABLES = names_in(tflite.BuiltinOptions2)
_ENUMERATIONS = {
    "fused_activation_function": names_in(tflite.ActivationFunctionType),
    "padding": names_in(tflite.Padding),
    "mode": names_in(tflite.MirrorPadMode),
}


def options_of(operator: tflite.Operator) -> dict[str, Any]:
    if operator.CustomOptionsLength():
        return _custom_options(operator.CustomOptionsAsNumpy().tobytes())
    if kind := operator.BuiltinOptions2Type():
        title, table = _LATER_TABLES.get(kind), operator.BuiltinOptions2()
    else:
        title, table = _TABLES.get(operator.BuiltinOptionsType()), operator.BuiltinOptions()
    if table is None or title is None or title == "NONE":
        return {}
    stored = getattr(tflite, title)()
    stored.Init(table.Bytes, table.Pos)
    options = {}
    for name, getter in _fields(title).items():
        setting = getattr(stored, getter)()
        if getter.endswith("AsNumpy"):
            setting = setting.tolist() if isinstance(setting, np.ndarray) else []
        elif isinstance(setting, bytes):
            setting = setting.decode(errors="replace")
        options[name] = _ENUMERATIONS[name][setting] if name in _ENUMERATIONS else setting
    return options


@functools.cache
def _fields(table: str) -> dict[str, str]:
    """Each field's name in the schema, and the generated method that reads it whole."""
    getters = [
        name
        for name, member in vars(getattr(tflite, table)).items()
        if inspect.isfunction(member) and member.__code__.co_argcount == 1
    ]
    return {
        re.sub(r"(?<!^)(?=[A-Z])", "_", getter.removesuffix("AsNumpy")).lower(): getter
        for getter in getters
        if not getter.endswith(("Length", "IsNone"))
    }


def _custom_options(data: bytes) -> dict[str, Any]:
    """A FlexBuffer map by convention, but an operator may keep any bytes there."""
    try:
        root = flexbuffers.GetRoot(data)
        if root.IsMap and len(data) <= MAX_CUSTOM_OPTION_BYTES:
            entries = root.AsMap
            # Nested containers may share their parts, and so unfold without bound.
            return {
                key.AsKey: _flat(entries.Values[index]) for index, key in enumerate(entries.Keys)
            }
    except Exception:  # the decoder raises whatever the bytes lead it to
        pass
    return {"custom_options": data[:MAX_CUSTOM_OPTION_BYTES].hex()}


def _flat(entry: flexbuffers.Ref) -> Any:
    if entry.IsVector and any(item.IsVector for item in entry.AsVector):
        raise ValueError("nested options")
    setting = entry.Value
    return setting.hex() if isinstance(setting, bytes | bytearray) else setting
