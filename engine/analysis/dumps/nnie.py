"""The text files that NNIE's mapper leaves in `mapper_quant/`: one number a line, in CHW order."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import count, groupby
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from engine.files import write_atomically
from engine.net import layers
from engine.net.coding import Logarithmic, round_half_away
from engine.net.layers import AnyLayer, Tensor
from engine.net.network import Network, NpuSegment
from engine.quantize.arithmetics.base import in_coding
from engine.quantize.arithmetics.nnie import EXIT, Rearranging
from engine.simulate import kernels, specification

Codes = Mapping[Tensor, np.ndarray]
Files = Iterator[tuple[str, bytes]]  # what follows the layer's name in a file's name; its content

# These are no layers of their own on this chip.
CONVERSIONS = ("quantize", "requantize", "dequantize", layers.LAYOUT)
_LONGEST_STEM = 120


def write_nnie_dumps(network: Network, codes: Codes, folder: Path) -> list[Path]:
    """Write one sample's `Simulator.trace` straight into the folder, and list the files."""
    on_npu = [layer for s in network.segments if isinstance(s, NpuSegment) for layer in s.layers]
    dumper, taken, paths = Dumper(on_npu, codes), set[str](), []
    own = (layer for layer in on_npu if layer.kind not in CONVERSIONS)
    # A Slice with several tops is one layer to the mapper.
    for (name, _), parts in groupby(own, lambda layer: (layer.name, layer.inputs)):
        stem = _unique_stem(name, taken)
        for ending, content in dumper.files(list(parts)):
            paths.append(folder / f"{stem}_{ending}")
            write_atomically(paths[-1], content)
    return paths


def bias_codes(layer: layers.Convolution | layers.Dense) -> np.ndarray:
    """The bias in units of the smallest product. The chip gets these; the sums here do not."""
    source, weights = layer.inputs[0].coding, layer.weights.coding
    assert isinstance(source, Logarithmic) and isinstance(weights, Logarithmic)
    unit = 2.0 ** ((source.offset + weights.offset) / source.steps)
    steps = round_half_away(layer.bias.astype(np.float64) / unit)
    return np.clip(steps, -(2**31), 2**31 - 1).astype(np.int32)


class Dumper:
    def __init__(self, on_npu: list[AnyLayer], codes: Codes) -> None:
        self._codes = codes
        # A Concat's inputs as it quantized them, before they were recoded for its readers.
        self._origins = {
            layer.output: layer.inputs[0]
            for layer in on_npu
            if layer.kind == "requantize" and layer.output.name != layer.inputs[0].name
        }
        self._writers = {t.output.name: t for t in on_npu if t.kind not in CONVERSIONS}

    def files(self, parts: list[AnyLayer]) -> Files:
        for index, part in enumerate(parts):
            text = self.result(part).astype(">i4").tobytes().hex("\n", 4) + "\n"
            yield f"output{index}_{_size(part.output)}_quant.linear.hex", text.encode()
        layer = parts[0]
        for index, tensor in enumerate(() if isinstance(layer, Rearranging) else self._read(layer)):
            if isinstance(tensor.coding, Logarithmic):
                start, codes = f"input{index}_{_size(layer.output)}", self._codes[tensor]
                yield f"{start}_quant.nonlinear.hex", _code_lines(codes, 2 * codes.itemsize)
                yield f"{start}_anti_quant.float", _value_lines(codes, tensor.coding)
        if isinstance(layer, layers.Convolution | layers.Dense):
            yield from _parameters(layer)

    def _read(self, layer: AnyLayer) -> list[Tensor]:
        return [self._origins.get(tensor, tensor) for tensor in layer.inputs]

    def result(self, layer: AnyLayer) -> np.ndarray:
        """In 20.12, before any reader rounded it. The trace mostly lacks that, so run again."""
        if layer.output.coding == EXIT:
            return self._codes[layer.output]
        fixed = replace(layer, output=in_coding(layer.output, EXIT))
        if isinstance(layer, layers.Finished | layers.Function):
            return kernels.prepare(fixed)([self._codes[t] for t in layer.inputs], 1)
        if isinstance(layer, Rearranging) and layer.inputs[0].name in self._writers:
            source = self.result(self._writers[layer.inputs[0].name])
            return specification.compute(fixed, [source])
        if isinstance(layer, layers.Concat):
            return np.concatenate([self._fixed(t) for t in self._read(layer)], layer.axis)
        return self._fixed(layer.output)

    def _fixed(self, tensor: Tensor) -> np.ndarray:
        return EXIT.encode(tensor.coding.decode(self._codes[tensor]))


def _parameters(layer: layers.Convolution | layers.Dense) -> Files:
    weights = layer.weights
    if isinstance(weights.coding, Logarithmic):
        yield "weight.hex", _code_lines(weights.codes, 1)
        yield "weight-anti.float", _value_lines(weights.codes, weights.coding)
        words = bias_codes(layer).view(np.uint32).tolist()
        yield "bias.hex", "".join(f"{word:x}\n" for word in words).encode()


def _code_lines(codes: np.ndarray, digits: int) -> bytes:
    present = _present(codes)
    return _lines(codes, present, [f"{code:0{digits}x}\n" for code in present.tolist()])


def _value_lines(codes: np.ndarray, coding: Logarithmic) -> bytes:
    present = _present(codes)
    return _lines(codes, present, [f"{value:g}\n" for value in coding.decode(present).tolist()])


def _present(codes: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(codes.ravel("K"))).astype(codes.dtype)


def _lines(codes: np.ndarray, present: np.ndarray, texts: list[str]) -> bytes:
    """Each code is formatted once. NumPy pads the texts to one width, with zeros."""
    padded = np.array(texts, np.bytes_)
    table = np.zeros(int(present[-1]) + 1, padded.dtype)
    table[present] = padded
    return table.take(codes.ravel()).tobytes().translate(None, b"\0")


def _size(tensor: Tensor) -> str:
    shape = tensor.shape if len(tensor.shape) > 1 else (1, *tensor.shape, 1)
    return "_".join(map(str, layers.as_image(shape)[1:]))


def _unique_stem(name: str, taken: set[str]) -> str:
    """A name that any file system takes, and that differs from the others in more than case.

    macOS takes a composed letter and its parts for the same.
    """
    safe = re.sub(r"[^\w-]", "_", unicodedata.normalize("NFC", name))
    safe = safe.encode()[:_LONGEST_STEM].decode(errors="ignore")
    candidates = (f"{safe}~{number}" if number > 1 else safe for number in count(1))
    stem = next(stem for stem in candidates if stem.upper().casefold() not in taken)
    taken.add(stem.upper().casefold())
    return stem
