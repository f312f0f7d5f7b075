"""The compiled file: a header, then MessagePack. It holds data alone, and never code."""

import hashlib
import struct
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from engine.errors import InputError
from engine.files import newer_version, read_bytes, write_atomically
from engine.net.constants import with_constants
from engine.net.decoding import Decoding
from engine.net.hardware import Hardware
from engine.net.network import Network
from engine.net.preprocessing import Preprocessing
from engine.net.program import Program
from engine.net.record import Count, Record, Sizes
from engine.net.validation.network import check_network
from engine.net.validation.pictures import check_ends
from engine.net.validation.program import check_instructions, check_memories
from engine.net.validation.rules import Invalid

MAGIC = b"NPUSTUDIO\r\n\x1a"  # the line end shows a transfer that changed it
VERSION = 1
_HEADER = struct.Struct(f"<{len(MAGIC)}sI32s")  # magic, version, SHA-256 of the rest
HEADER_BYTES = _HEADER.size

_VENDOR_TOOLS = {".wk": "HiSilicon's mapper", ".bin": "TI's importer"}


class Compiled(msgspec.Struct, frozen=True):
    """A file's content as the engine uses it."""

    network: Network
    preprocessing: dict[str, Preprocessing] = {}  # by input name
    labels: tuple[str, ...] = ()
    hardware: Hardware = Hardware()
    batch: int = 1
    program: Program | None = None  # in a chip-mode file
    decoding: Decoding | None = None


class Layered(Record, frozen=True):
    """What a functional file holds: a network, and all that it takes to compile it."""

    network: Network
    hardware: Hardware
    batch: Count


class Content(Record, frozen=True):
    """The root of the file. A change to any record below it is a new VERSION."""

    runs: Layered | Program
    preprocessing: dict[str, Preprocessing]
    labels: tuple[str, ...]
    decoding: Decoding | None


class StoredArray(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    dtype: Literal[
        "int8",
        "uint8",
        "int16",
        "uint16",
        "int32",
        "uint32",
        "int64",
        "uint64",
        "float32",
        "float64",
    ]
    shape: Sizes
    data: bytes  # little-endian, with the last axis innermost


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
    runs = compiled.program or Layered(compiled.network, compiled.hardware, compiled.batch)
    content = Content(runs, compiled.preprocessing, compiled.labels, compiled.decoding)
    write_atomically(path, with_header(msgspec.msgpack.encode(content, enc_hook=_pack_array)))


def with_header(body: bytes) -> bytes:
    return _HEADER.pack(MAGIC, VERSION, hashlib.sha256(body).digest()) + body


def read_compiled(path: Path) -> Compiled:
    """Whatever this gives is safe to run."""
    refuse_vendor_binary(path)
    data = read_bytes(path)
    if not data.startswith(MAGIC) or len(data) < HEADER_BYTES:
        raise InputError("this is not a network that NPU Studio compiled", path)
    _, version, checksum = _HEADER.unpack_from(data)
    if version > VERSION:
        raise newer_version("compiled file", version, VERSION, path)
    body = memoryview(data)[HEADER_BYTES:]
    if not version or hashlib.sha256(body).digest() != checksum:
        raise InputError("the file is damaged or cut short: convert the model again", path)
    try:
        return _validated(_decoded(body))
    except Invalid as error:
        message = f"the file's content is not valid: {error.message}"
        raise InputError(message, path, layer=error.layer) from None


def _decoded(body: memoryview) -> Content:
    try:
        return msgspec.msgpack.decode(body, type=Content, dec_hook=_unpack_array)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Invalid(str(error)) from None


def _validated(content: Content) -> Compiled:
    runs, program = content.runs, None
    if isinstance(runs, Program):
        check_memories(program := runs)
    network = runs.network if program is None else with_constants(program)
    check_network(network)
    if program is not None:
        check_instructions(program, network)
    steps, decoding = content.preprocessing, content.decoding
    check_ends(network, steps, decoding)
    return Compiled(network, steps, content.labels, runs.hardware, runs.batch, program, decoding)


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    little_endian = value.astype(value.dtype.newbyteorder("<"), copy=False)
    return StoredArray(value.dtype.name, value.shape, little_endian.tobytes())


def _unpack_array(_: type, packed: Any) -> np.ndarray:
    stored = msgspec.convert(packed, StoredArray, builtin_types=[bytes])
    dtype = np.dtype(stored.dtype)
    return np.frombuffer(stored.data, dtype.newbyteorder("<")).astype(dtype).reshape(stored.shape)
