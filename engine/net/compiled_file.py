"""The compiled file: a header, then MessagePack. It holds data alone, and never code."""

import hashlib
import struct
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from engine.errors import InputError
from engine.files import read_bytes, write_atomically
from engine.net.constants import with_constants
from engine.net.decoding import Decoding
from engine.net.hardware import Hardware
from engine.net.network import Network
from engine.net.preprocessing import Preprocessing
from engine.net.program import Program
from engine.net.record import Record

MAGIC = b"NPUSTUDIO\r\n\x1a"  # the line end shows a transfer that changed it
VERSION = 1
_HEADER = struct.Struct(f"<{len(MAGIC)}sI32s")  # magic, version, SHA-256 of the rest

_VENDOR_TOOLS = {".wk": "HiSilicon's mapper", ".bin": "TI's importer"}


class Compiled(Record, frozen=True):
    network: Network
    preprocessing: dict[str, Preprocessing] = {}  # by input name  # noqa: RUF012
    labels: tuple[str, ...] = ()
    hardware: Hardware = Hardware()
    batch: int = 1
    program: Program | None = None  # in a chip-mode file, where it stands for the network too
    decoding: Decoding | None = None


def is_compiled_file(path: Path) -> bool:
    return _head(path).startswith(MAGIC)


def checksum_of(path: Path) -> str:
    """What tells one compiled file from another."""
    return bytes(_HEADER.unpack(_head(path))[2]).hex()


def refuse_vendor_binary(path: Path) -> None:
    """Call a file for a board what it is."""
    head, tool = _head(path), _VENDOR_TOOLS.get(path.suffix.lower())
    if tool and head and not head.startswith(MAGIC):
        raise InputError(
            f"NPU Studio did not make this file. If {tool} did, it runs only on the board: "
            "run the config or the model that it was made from",
            path,
        )


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(_HEADER.size)
    except OSError:
        return b""


def write_compiled(compiled: Compiled, path: Path) -> None:
    if compiled.program is not None:
        compiled = replace(compiled, network=Network(compiled.network.target, (), (), ()))
    body = msgspec.msgpack.encode(compiled, enc_hook=_pack_array)
    write_atomically(path, _HEADER.pack(MAGIC, VERSION, hashlib.sha256(body).digest()) + body)


def read_compiled(path: Path) -> Compiled:
    refuse_vendor_binary(path)
    data = read_bytes(path)
    if not data.startswith(MAGIC) or len(data) < _HEADER.size:
        raise InputError("this is not a network that NPU Studio compiled", path)
    _, version, checksum = _HEADER.unpack_from(data)
    if version > VERSION:
        raise InputError(f"it has format {version}, which needs a newer NPU Studio", path)
    body = memoryview(data)[_HEADER.size :]
    if hashlib.sha256(body).digest() != checksum:
        raise InputError("the file is damaged or cut short: convert the model again", path)
    try:
        compiled = msgspec.msgpack.decode(body, type=Compiled, dec_hook=_unpack_array)
        if compiled.program is None:
            return compiled
        return replace(compiled, network=with_constants(compiled.program))
    except (msgspec.DecodeError, ValueError, TypeError, LookupError) as error:
        raise InputError(f"the file's content is not valid: {error}", path) from None


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    little_endian = value.astype(value.dtype.newbyteorder("<"), copy=False)
    return value.dtype.name, value.shape, little_endian.tobytes()


def _unpack_array(_: type, packed: Any) -> np.ndarray:
    name, shape, data = packed
    dtype = np.dtype(name)
    if dtype.kind not in "iuf":
        raise ValueError(f"an array of {name}")
    return np.frombuffer(data, dtype.newbyteorder("<")).astype(dtype).reshape(shape)
