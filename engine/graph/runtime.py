"""Running a float graph with ONNX Runtime."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnxruntime

from engine.errors import InputError
from engine.graph.values import Shape

Arrays = dict[str, np.ndarray]


class FloatSession:
    """A serialized ONNX model, ready to run."""

    def __init__(self, model: bytes, threads: int = 0, optimize: bool = True) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Spinning workers would take the cores from our own kernels between calls.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Fusing QuantizeLinear pairs would swap the float reference for integer kernels.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        if not optimize:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            self._session = onnxruntime.InferenceSession(
                model, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # its exceptions share no base class of their own
            raise InputError(f"the network cannot be run in float: {error}") from None
        self.inputs: list[str] = [value.name for value in self._session.get_inputs()]
        self.outputs: list[str] = [value.name for value in self._session.get_outputs()]

    def run(self, inputs: Mapping[str, np.ndarray], names: Sequence[str] | None = None) -> Arrays:
        wanted = self.outputs if names is None else list(names)
        try:
            return dict(zip(wanted, self._session.run(wanted, dict(inputs)), strict=True))
        except Exception as error:
            raise InputError(f"the network cannot be run in float: {error}") from None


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
