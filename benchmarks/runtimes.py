"""Other runtimes, ready to be timed, and processes that hold one to an instruction set."""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import onnx
from peers import reader_of

import engine
from engine.graph.runtime import Arrays

Run = Callable[[], object]
Timer = Callable[[], float]

PER_CHANNEL_OPSET = 13


def seconds(run: Run, clock: Timer = time.thread_time) -> float:
    """Of a second run, so that no contender pays for the caches that another has filled."""
    run()
    start = clock()
    run()
    return clock() - start


def quantized_for_peers(model: Path, sample: Arrays, folder: Path) -> Path:
    """Unsigned activations and signed weights, which is ONNX Runtime's fastest form on x86."""
    from onnxruntime import quantization

    source, folded, quantized = (folder / f"{step}.onnx" for step in range(3))
    proto = onnx.load(model)
    if max(entry.version for entry in proto.opset_import) < PER_CHANNEL_OPSET:
        proto = onnx.version_converter.convert_version(proto, PER_CHANNEL_OPSET)
    onnx.save(proto, source)
    quantization.quant_pre_process(source, folded, skip_symbolic_shape=True)
    quantization.quantize_static(
        folded,
        quantized,
        reader_of([sample]),
        quant_format=quantization.QuantFormat.QDQ,
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
    )
    return quantized


def onnx_runtime(model: Path, sample: Arrays, threads: int = 1) -> Run:
    import onnxruntime  # only after `engine`, which turns its telemetry off

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Its idle threads would otherwise keep spinning through our turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    return partial(session.run, None, sample)


def openvino(model: Path, sample: Arrays) -> Run:
    sys.modules["openvino_telemetry"] = None  # or importing it reports home
    from openvino import Core

    compiled = Core().compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": 1})
    return partial(compiled.create_infer_request().infer, sample, share_inputs=True)


def litert(model: Path) -> Run:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(model), num_threads=1)
    interpreter.allocate_tensors()
    return interpreter.invoke


def npu_studio(compiled: Path, sample: Arrays) -> Run:
    return partial(engine.read(compiled).run, sample)


class Apart:
    """A process of its own, since a runtime reads its instruction set from the environment once."""

    _run: Run  # in that process

    def __init__(self, **environment: str) -> None:
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        with mock.patch.dict(os.environ, environment):
            self._pool.submit(int).result()

    def timer(self, make: Callable[..., Run], *arguments: Any) -> Timer:
        """It takes the place of the one before."""
        self._pool.submit(Apart._prepare, make, *arguments).result()
        return lambda: self._pool.submit(Apart._time).result()

    @staticmethod
    def _prepare(make: Callable[..., Run], *arguments: Any) -> None:
        Apart._run = make(*arguments)

    @staticmethod
    def _time() -> float:
        return seconds(Apart._run, time.process_time)  # OpenVINO may work on a thread of its own
