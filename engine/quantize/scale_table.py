"""Ranges from a calibration table in place of samples: NVIDIA's, TensorRT's or Tengine's."""

import json
import math
import re
import struct
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from networkx.utils import UnionFind

from engine.errors import InputError
from engine.events import log
from engine.files import read_text
from engine.graph.model import Model
from engine.graph.values import name_of
from engine.net import layers
from engine.net.finish import FloatFinish
from engine.quantize.demands import Demands
from engine.quantize.histogram import Span

_STEPS = 127  # a scale is for symmetric int8
_SCALES = (1e-30, 1e30)  # within which float32 can work with them
_CACHE_TITLE = re.compile(r"TRT-\d+-\w+|\d+", re.IGNORECASE)  # a bare number in TensorRT 4
_CACHE_ENTRY = re.compile(r"(.+?)\s*:\s*([0-9a-fA-F]{8}|0)")
_SAME_VALUES = ("Identity", "Dropout", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose")


def read_scale_table(path: Path) -> dict[str, float]:
    """Scales by key, with real = scale * code."""
    text = read_text(path)
    if text.lstrip()[:1] in ("{", "["):
        return _read_json(text, path)
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    if lines and _CACHE_TITLE.fullmatch(lines[0][1]):
        return _read_cache(lines[1:], path)
    if lines and _tengine_entry(lines[0][1]):
        return _read_tengine(lines, path)
    raise InputError(
        "this is neither calibration JSON nor a TensorRT cache, which starts with a line such as "
        "TRT-7202-EntropyCalibration2, nor Tengine's table, with lines such as conv1 0.04 0",
        path,
        lines[0][0] if lines else None,
    )


def _read_json(text: str, path: Path) -> dict[str, float]:
    def without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for key, value in pairs:
            if entries.setdefault(key, value) is not value and entries[key] != value:
                raise InputError(f"'{key}' is given twice, with different values", path)
        return entries

    try:
        entries = json.loads(text, object_pairs_hook=without_conflicts, parse_int=float)
    except json.JSONDecodeError as error:
        raise InputError(f"this is not valid JSON: {error.msg}", path, error.lineno) from None
    except RecursionError:
        entries = None
    if not isinstance(entries, dict):
        raise InputError('a calibration table looks like {"conv1": {"scale": 0.02}, ...}', path)
    return {key: _json_scale(key, entry, path) for key, entry in entries.items()}


def _json_scale(key: str, entry: Any, path: Path) -> float:
    match entry:
        case {"scale": float(scale)}:
            return scale
        case {"min": float(low), "max": float(high)} if "scale" not in entry:
            return float(np.abs([low, high]).max()) / _STEPS
    raise InputError(f'\'{key}\' needs a number as "scale", or else as "min" and "max"', path)


def _read_cache(lines: list[tuple[int, str]], path: Path) -> dict[str, float]:
    words: dict[str, bytes] = {}
    for number, line in lines:
        if not (entry := _CACHE_ENTRY.fullmatch(line)):
            raise InputError("expected a name, a colon and 8 hexadecimal digits", path, number)
        word = bytes.fromhex(entry[2].zfill(8))
        if words.setdefault(entry[1], word) != word:
            raise InputError(f"'{entry[1]}' is given twice, with different values", path, number)
    return {key: struct.unpack(">f", word)[0] for key, word in words.items()}


def _tengine_entry(line: str) -> tuple[str, float, float] | None:
    try:
        name, scale, zero_point = line.rsplit(maxsplit=2)
        return name, float(scale), float(zero_point)
    except ValueError:
        return None


def _read_tengine(lines: list[tuple[int, str]], path: Path) -> dict[str, float]:
    scales: dict[str, float] = {}
    for number, line in lines:
        if not (entry := _tengine_entry(line)):
            raise InputError("expected a name, a scale and a zero point", path, number)
        name, scale, zero_point = entry
        if zero_point:
            message = f"'{name}' has zero point {zero_point:g}: this table is for uint8, not int8"
            raise InputError(message, path, number)
        if scales.setdefault(name, scale) is not scale and scales[name] != scale:
            raise InputError(f"'{name}' is given twice, with different values", path, number)
    return scales


def table_spans(
    path: Path, model: Model, tensors: Iterable[str], demands: Demands
) -> dict[str, Span]:
    """A range for each of these tensors of the imported model."""
    scales = read_scale_table(path)
    keys = _Keys(model, scales)
    options = {name: keys.of(name) for name in tensors}
    found = {name: next((k for k in own if k in scales), None) for name, own in options.items()}
    missing = [
        options[name][0]
        for name, key in found.items()
        if key is None and not isinstance(demands.writers.get(name), layers.Move | layers.Pool)
    ]
    if missing:
        raise InputError(f"the table has no entry for: {', '.join(dict.fromkeys(missing))}", path)
    used = {name: key for name, key in found.items() if key is not None}
    if bad := [key for key in used.values() if not _SCALES[0] <= scales[key] <= _SCALES[1]]:
        listed = ", ".join(f"{key} ({scales[key]:g})" for key in dict.fromkeys(bad))
        limits = f"{_SCALES[0]:g} and {_SCALES[1]:g}"
        raise InputError(f"a scale must lie between {limits}, and these do not: {listed}", path)
    log.info("Took the ranges of %d tensors from %s", len(used), path.name)
    spans = _spans({name: _STEPS * scales[key] for name, key in used.items()}, demands)
    return {name: spans[name] for name in options}


def _spans(magnitudes: Mapping[str, float], demands: Demands) -> dict[str, Span]:
    """Symmetric, but for what cannot be negative. Moves and pools may go by their inputs."""
    spans = {name: Span(-magnitude, magnitude) for name, magnitude in magnitudes.items()}
    for layer in demands.layers:
        name, floor = layer.output.name, -math.inf
        if isinstance(layer, layers.Move | layers.Pool):
            ends = [end for t in layer.inputs for end in spans.get(t.name, ())]
            passed = Span.of(np.array([*ends, layer.value if isinstance(layer, layers.Pad) else 0]))
            spans.setdefault(name, passed)
            floor = passed.low
        elif isinstance(layer, layers.Finished) and isinstance(layer.finish, FloatFinish):
            floor = layer.finish.low
        if floor >= 0 and name in spans:
            spans[name] = Span(0.0, spans[name].magnitude)
    return spans


class _Keys:
    """Under which keys a table may hold a tensor.

    Caffe's in-place layers make a name ambiguous: NVIDIA's JSON means by "conv1" the result of
    that layer, and TensorRT means the top of that name once the ReLU has worked on it. A table
    goes by layers if any of its keys can only be a layer.
    """

    def __init__(self, model: Model, keys: Iterable[str]) -> None:
        self._writers = {t: layer.name for layer in model.layers.values() for t in layer.outputs}
        self._writers |= {name: name for name in model.inputs}
        self._layers = set(self._writers.values())
        self._by_layer = bool(self._layers.intersection(keys) - set(self._writers))
        equals: UnionFind[str] = UnionFind()
        for node in model.graph:
            if node.op_type in _SAME_VALUES and node.inputs[0] is not None:
                equals.union(name_of(node.inputs[0]), name_of(node.outputs[0]))
        self._equals = {name: sorted(group) for group in equals.to_sets() for name in group}

    def of(self, tensor: str) -> list[str]:
        """The best first; then those of tensors that hold the same values."""
        return [key for name in (tensor, *self._equals.get(tensor, ())) for key in self._own(name)]

    def _own(self, tensor: str) -> list[str]:
        layer = self._writers.get(tensor, tensor)
        if self._by_layer:
            return [layer] if tensor in self._layers else [layer, tensor]
        return [tensor]
