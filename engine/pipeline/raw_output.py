"""TIDL's outData: frames back to back, each with every output in turn, without padding."""

import hashlib
import os
from pathlib import Path

import msgspec
import numpy as np

from engine.config.job import VendorFiles
from engine.errors import InputError
from engine.events import log
from engine.files import read_bytes, write_atomically
from engine.graph.runtime import Arrays
from engine.net.coding import Linear, Real
from engine.net.layers import Tensor
from engine.net.network import CpuLayer, Network
from engine.pipeline.destinations import free_path, has_format

_FORMAT, _VERSION = "npu-studio raw", 1


class RawOutput:
    def __init__(self, vendor: VendorFiles, network: Network, batch: int) -> None:
        self._channels_last = vendor.output_layout == "NHWC"
        self._codings = {t.name: _coding(t, network, vendor.output_type) for t in network.outputs}
        self._batch = batch
        self._frames = 0
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._content = bytearray()

    def add(self, outputs: Arrays, frames: int) -> None:
        """One run's outputs. Rows of the batch past `frames` are filler."""
        for row in range(frames):
            for name, coding in self._codings.items():
                values = outputs[name]
                if self._batch > 1 and values.shape[:1] == (self._batch,):
                    values = values[row : row + 1]
                if self._channels_last and values.ndim == 4:
                    values = values.transpose(0, 2, 3, 1)
                codes = coding.encode(values)
                self._shapes[name] = codes.shape
                self._content += codes.astype(codes.dtype.newbyteorder("<")).tobytes()
        self._frames += frames

    def save(self, path: Path) -> Path:
        """Beside the file goes its legend, which also tells it from a board's own dump."""
        path = free_path(path, _is_ours)
        legend = {
            "format": _FORMAT,
            "version": _VERSION,
            "sha256": hashlib.sha256(self._content).hexdigest(),
            # The legend is written first, and the old file stays ours if the run dies just then.
            "replaces": _digest(path) if os.path.lexists(path) else None,
            "frames": self._frames,
            "outputs": [
                {
                    "name": name,
                    "shape": self._shapes[name],
                    "type": coding.dtype,
                    "scale": coding.scale if isinstance(coding, Linear) else 1.0,
                    "zero_point": coding.zero_point if isinstance(coding, Linear) else 0,
                }
                for name, coding in self._codings.items()
            ],
        }
        if os.path.lexists(beside := _legend_of(path)) and not has_format(beside, _FORMAT):
            message = "the raw output's legend would replace this file: choose another outData"
            raise InputError(message, beside)
        write_atomically(beside, msgspec.json.format(msgspec.json.encode(legend)))
        write_atomically(path, bytes(self._content))
        log.info("Wrote the raw outputs to %s, and their types and scales beside it", path)
        return path


def _legend_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def _is_ours(path: Path) -> bool:
    try:
        return _digest(path).encode() in read_bytes(_legend_of(path))
    except InputError:
        return False


def _digest(path: Path) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()


def _coding(output: Tensor, network: Network, wanted: str | None) -> Linear | Real:
    """The tensor's own coding, or one of the wanted type that spans the same range."""
    own = next(
        (
            layer.inputs[0].coding
            for layer in network.layers()
            if not isinstance(layer, CpuLayer) and layer.output == output
        ),
        output.coding,
    )
    if wanted is not None and np.dtype(wanted).kind == "f":
        return Real(wanted)
    if not isinstance(own, Linear):
        if wanted is None or np.dtype(output.coding.dtype).kind != "f":
            return Real(wanted or output.coding.dtype)
        raise InputError(
            f"output '{output.name}' is computed in float, so it has no {wanted} codes: "
            "ask for float32 (outElementType = 6)"
        )
    if wanted in (None, own.dtype):
        return own
    return _retyped(own, np.iinfo(wanted), output.name)


def _retyped(own: Linear, wanted: np.iinfo, name: str) -> Linear:
    """The step changes by a power of two, as a shift would change it."""
    if wanted.min == 0 and own.limits[0] < 0:
        log.warning("Output '%s' is signed, so %s cuts its negative values", name, wanted.dtype)
    if wanted.bits > 16:  # wide enough for the codes as they are
        return Linear(own.scale, own.zero_point, wanted.dtype.name)
    largest = max(abs(code - own.zero_point) - (code < 0) for code in own.code_range)
    shift = wanted.max.bit_length() - largest.bit_length()
    return Linear(own.scale / 2.0**shift, 0, wanted.dtype.name)
