"""Weights that a model keeps in files beside it."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

import onnx
import onnx_ir as ir

from engine.errors import InputError
from engine.files import MAX_FILE_BYTES
from engine.graph.limits import Allowance, require_bounded
from engine.paths import is_absolute, typed_path


def read_external_data(
    tensors: Sequence[onnx.TensorProto], model_path: Path, allowance: Allowance
) -> None:
    """Move the data into the tensors, so that no library ever follows a path from the model."""
    sizes = [_size(tensor) for tensor in tensors]
    if sum(sizes) > MAX_FILE_BYTES:
        raise InputError(f"the weights are larger than the limit of {MAX_FILE_BYTES:,} bytes")
    side_files = set()
    for tensor, size in zip(tensors, sizes, strict=True):
        entries = {entry.key: entry.value for entry in tensor.external_data}
        location, offset = entries.get("location", ""), entries.get("offset", "0")
        if not (offset.isascii() and offset.isdigit() and len(offset) < 19):
            raise InputError(f"the tensor '{tensor.name}' is damaged: its offset is {offset!r}")
        subject = f"the weights '{tensor.name}' are kept in '{location}'"
        try:
            side_file = _side_file(location, model_path, subject)
            if (stored := side_file.stat().st_size) < int(offset) + size:
                raise InputError(f"{subject}, which is truncated")
            allowance.earn(0 if side_file in side_files else stored)
            side_files.add(side_file)
            allowance.spend(size)
            with side_file.open("rb") as stream:
                stream.seek(int(offset))
                tensor.raw_data = stream.read(size)
        except OSError as error:
            raise InputError(f"{subject}, which cannot be read: {error.strerror}") from None
        tensor.ClearField("data_location")
        tensor.ClearField("external_data")


def _size(tensor: onnx.TensorProto) -> int:
    require_bounded(tensor.dims)
    try:
        bits = ir.DataType(tensor.data_type).bitwidth
    except (TypeError, ValueError):
        bits = 0
    if not bits or min(tensor.dims, default=0) < 0:
        raise InputError(f"the tensor '{tensor.name}' is damaged: its type or shape is impossible")
    return (math.prod(tensor.dims) * bits + 7) // 8


def _side_file(location: str, model_path: Path, subject: str) -> Path:
    outside = InputError(f"{subject}, which is outside the model's folder")
    typed = typed_path(location)
    # Refused by its text: on Windows, merely resolving //host/share would connect to the host.
    if is_absolute(typed) or ".." in typed.parts or "\0" in location:
        raise outside
    side_file = Path(os.path.realpath(model_path.parent / typed))
    # Download caches link both the model and its side files into one other folder.
    folders = (model_path.parent.resolve(), model_path.resolve().parent)
    if not (side_file.is_relative_to(folders[0]) or side_file.parent == folders[1]):
        raise outside
    if not side_file.is_file():
        raise InputError(f"{subject}, which is missing: copy it along with the model")
    return side_file
