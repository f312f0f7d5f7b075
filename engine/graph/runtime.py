"""Running a float graph with ONNX Runtime, and its custom layers with NumPy."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnx_ir as ir
import onnxruntime

from engine.errors import InputError
from engine.graph.blame import blamed_on
from engine.graph.custom import CUSTOM_DOMAIN, runner_of
from engine.graph.extract import extract, outputs_of
from engine.graph.values import Shape, is_constant, name_of

Arrays = dict[str, np.ndarray]

CANNOT_RUN = "the network cannot be run in float: "


class FloatSession:
    """A serialized ONNX model, ready to run. Custom layers run between ONNX Runtime's parts."""

    def __init__(
        self,
        model: bytes,
        threads: int = 0,
        optimize: bool = True,
        file: Path | None = None,
        keeps_memory: bool = True,
    ) -> None:
        """`keeps_memory` between runs, which is a little faster."""
        kind = _SplitSession if CUSTOM_DOMAIN.encode() in model else _OnnxSession
        self._file = file
        with blamed_on(file):
            self._session = kind(model, threads, optimize, keeps_memory)
        self.inputs: list[str] = self._session.inputs
        self.outputs: list[str] = self._session.outputs

    def run(self, inputs: Mapping[str, np.ndarray], names: Sequence[str] | None = None) -> Arrays:
        with blamed_on(self._file):
            return self._session.run(inputs, self.outputs if names is None else list(names))


class _OnnxSession:
    def __init__(self, model: bytes, threads: int, optimize: bool, keeps_memory: bool) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        options.enable_cpu_mem_arena = options.enable_mem_pattern = keeps_memory
        # Spinning workers would take the cores from our own kernels between calls.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Fusing QuantizeLinear pairs would swap the float reference for integer kernels.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        if not optimize:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:  # with a fallback, it would print a failure on standard output and try again
            self._session = onnxruntime.InferenceSession(
                model, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # its exceptions share no base class of their own
            raise _refusal(error) from None
        self._session._model_bytes = None  # a copy of the weights, kept only for that fallback
        self.inputs: list[str] = [value.name for value in self._session.get_inputs()]
        self.outputs: list[str] = [value.name for value in self._session.get_outputs()]

    def run(self, inputs: Mapping[str, np.ndarray], names: list[str]) -> Arrays:
        try:
            return dict(zip(names, self._session.run(names, dict(inputs)), strict=True))
        except Exception as error:
            raise _refusal(error) from None

    def describe(self, outputs: Sequence[ir.Value]) -> None:
        """Give these values the types that they turn out to have."""
        for value, found in zip(outputs, self._session.get_outputs(), strict=True):
            if not found.type.startswith("tensor("):
                raise InputError(f"'{found.name}', a {found.type}, cannot pass a custom layer")
            value.dtype = ir.DataType[found.type.removeprefix("tensor(")[:-1].upper()]
            if value.shape is None and found.shape:
                value.shape = ir.Shape(found.shape)


def _refusal(error: Exception) -> InputError:
    """ONNX Runtime's message, without its status codes and its places in C++."""
    node = re.search(r"Name:'(.*?)' Status Message: ", str(error))
    reason = re.split(r"\[ONNXRuntimeError\] : \d+ : \w+ : |Status Message: ", str(error))[-1]
    reason = re.sub(r"\S+\.(?:cc|h):\d+ (?:.* was false\. (?=\S))?", "", reason).strip()
    return InputError(f"{CANNOT_RUN}{reason}", layer=node[1] if node and node[1] else None)


class _Part(NamedTuple):
    inputs: list[str]  # "" for an omitted one
    outputs: list[str]
    compute: Callable[[list[Any]], Iterable[np.ndarray]]


class _SplitSession:
    def __init__(self, model: bytes, threads: int, optimize: bool, keeps_memory: bool) -> None:
        graph = ir.from_proto(onnx.load_from_string(model)).graph
        self.inputs = [name_of(value) for value in graph.inputs if not is_constant(value)]
        self.outputs = [name_of(value) for value in graph.outputs]
        self._parts: list[_Part] = []
        for is_custom, run in groupby(graph, lambda node: node.domain == CUSTOM_DOMAIN):
            nodes = list(run)
            if is_custom:
                self._parts += map(_custom_part, nodes)
            elif outputs_of(nodes):
                self._parts.append(_onnx_part(nodes, threads, optimize, keeps_memory))
        read = {*self.outputs, *(name for part in self._parts for name in part.inputs)}
        self._constants = {
            name: np.array(value.const_value.numpy())
            for name, value in graph.initializers.items()
            if name in read and value.const_value is not None
        }

    def run(self, inputs: Mapping[str, np.ndarray], names: list[str]) -> Arrays:
        values = {**self._constants, **inputs}
        for part in self._parts:
            results = part.compute([values[name] if name else None for name in part.inputs])
            values.update(zip(part.outputs, results, strict=True))
        return {name: values[name] for name in names}


def _custom_part(node: ir.Node) -> _Part:
    inputs = ["" if value is None else name_of(value) for value in node.inputs]
    return _Part(inputs, [name_of(value) for value in node.outputs], runner_of(node))


def _onnx_part(nodes: list[ir.Node], threads: int, optimize: bool, keeps_memory: bool) -> _Part:
    session = _OnnxSession(extract(nodes), threads, optimize, keeps_memory)
    session.describe(outputs_of(nodes))

    def compute(arrays: list[np.ndarray]) -> Iterable[np.ndarray]:
        return session.run(dict(zip(session.inputs, arrays, strict=True)), session.outputs).values()

    return _Part(session.inputs, session.outputs, compute)


def checked_inputs(
    given: Mapping[str, np.ndarray], expected: Mapping[str, tuple[Shape, np.dtype]]
) -> Arrays:
    """A caller's arrays in the network's own types, or an error that says what is off."""
    if not isinstance(given, Mapping):
        raise InputError(f"inputs are given as {{name: array}}, not as {type(given).__name__}")
    if set(given) != set(expected):
        raise InputError(f"the network's inputs are {list(expected)}, but it got {list(given)}")
    arrays = {}
    for name, (shape, dtype) in expected.items():
        try:
            arrays[name] = np.asarray(given[name], dtype)
        except (TypeError, ValueError):
            raise InputError(f"input '{name}' is not an array of numbers") from None
        if arrays[name].shape != shape:
            raise InputError(f"input '{name}' has shape {arrays[name].shape}, and needs {shape}")
    return arrays
