"""Time the simulation against other runtimes, and its modes against each other.

    python benchmarks/simulation_speed.py resnet18.onnx [more.onnx ...] [int8_model.tflite ...]

All the contenders for a model take turns, and a figure is the median of the ratios within a turn.
One thread is timed by its CPU time, and two by the clock. NPU_STUDIO_KERNELS forces our kernel
path; the peers always use the CPU's best.
"""

import argparse
import logging
import math
import platform
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from llvmlite.binding import get_host_cpu_name

import engine
from engine.net import layers
from engine.simulate import kernels
from engine.simulate.kernels.native import instructions as tiles
from engine.simulate.kernels.native.arguments import REGISTER
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.vectors import Code, Value, Variable
from engine.simulate.kernels.tape import Call, Tape

# isort: split
# Only after `engine`, which turns its telemetry off.
import onnxruntime
from onnxruntime import quantization

Sample = dict[str, np.ndarray]
Run = Callable[[], object]
Contenders = dict[str, Run | str]  # a text says why one cannot run

PER_CHANNEL_OPSET = 13
HAS_VNNI = kernels.path() == "vnni"
CHIPS = {"TIDL": "tda4vm", "NVDLA": "nvdla-large", "NNIE": "hi3559a"}
PEAK_TURNS, PEAK_SUMS = 400_000, 12
PEAK_PRODUCTS = PEAK_TURNS * PEAK_SUMS * REGISTER * (4 if HAS_VNNI else 2)


class Row(NamedTuple):
    ours: str
    peer: str
    goal: float


ROWS = [
    Row("int8", "ONNX Runtime int8", 0.9 if HAS_VNNI else 1.2),
    Row("int8, 2 threads", "ONNX Runtime int8, 2 threads", 0.9 if HAS_VNNI else 1.2),
    Row("int8", "OpenVINO", 0.95),
    Row("int8", "LiteRT with XNNPACK", 1.3),
    Row("TIDL", "int8", 1.3),
    Row("NVDLA", "int8", 1.3),
    Row("16-bit", "ONNX Runtime float", 1.5),
    Row("NNIE", "ONNX Runtime float", 1.5),
    *(Row(f"{name} in chip mode", name, 2) for name in ("int8", *CHIPS)),
]


class SampleReader(quantization.CalibrationDataReader):
    def __init__(self, samples: list[Sample]) -> None:
        self._samples = iter(samples)

    def get_next(self) -> Sample | None:
        return next(self._samples, None)


def open_session(model: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Its idle threads would otherwise keep spinning through our turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def quantize_for_peers(model: Path, sample: Sample, folder: Path) -> Path:
    """Unsigned activations and signed weights, which is ONNX Runtime's fastest form on x86."""
    source, folded, quantized = (folder / f"{step}.onnx" for step in range(3))
    proto = onnx.load(model)
    if max(entry.version for entry in proto.opset_import) < PER_CHANNEL_OPSET:
        proto = onnx.version_converter.convert_version(proto, PER_CHANNEL_OPSET)
    onnx.save(proto, source)
    quantization.quant_pre_process(source, folded, skip_symbolic_shape=True)
    quantization.quantize_static(
        folded,
        quantized,
        SampleReader([sample]),
        quant_format=quantization.QuantFormat.QDQ,
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
    )
    return quantized


def openvino_run(model: Path, sample: Sample) -> Run | str:
    if not HAS_VNNI:
        return "no VNNI"
    if not find_spec("openvino"):
        return "needs `pip install --no-deps openvino`"
    import openvino

    compiled = openvino.Core().compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": 1})
    return partial(compiled.create_infer_request().infer, sample)


def litert_run(model: Path) -> Run:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(model), num_threads=1)
    interpreter.allocate_tensors()
    return interpreter.invoke


def onnx_contenders(model: engine.Model, sample: Sample) -> Contenders:
    with tempfile.TemporaryDirectory() as folder:
        quantized = quantize_for_peers(model.path, sample, Path(folder))
        runs: Contenders = {
            "ONNX Runtime int8": partial(open_session(quantized, 1).run, None, sample),
            "ONNX Runtime int8, 2 threads": partial(open_session(quantized, 2).run, None, sample),
            "ONNX Runtime float": partial(open_session(model.path, 1).run, None, sample),
            "OpenVINO": openvino_run(quantized, sample),
        }
    runs["16-bit"] = partial(engine.convert(model, "int8", [sample], precision="16").run, sample)
    for name, target in CHIPS.items():
        net = engine.convert(model, target, [sample])
        runs[name] = partial(net.run, sample)
        runs[f"{name} in chip mode"] = partial(net.run, sample, "chip")
    return runs


@Routine
def only_multiply(code: Code, memory: Value, scratch: Value) -> None:
    """The tiles' exact 8-bit multiplication, with nothing to load or store."""
    add = tiles.add_byte_products if HAS_VNNI else tiles.add_pair_products
    places = [scratch + 4 * REGISTER * index for index in range(PEAK_SUMS)]
    totals = [Variable(place.load(np.int32, REGISTER)) for place in places]
    weights = totals[0].value
    with code.loop(0, code.constant(PEAK_TURNS)):
        for total in totals:
            total.value = add(code, total.value, total.value, weights)
    for place, total in zip(places, totals, strict=True):
        place.store(total.value)


@cache
def peak_run() -> Run:
    return Tape([[[Call(only_multiply(), b"", 4 * REGISTER * PEAK_SUMS, None)]]])


def products_in(net: engine.Net) -> int:
    weighted = [
        layer for layer in net._compiled.network.layers() if isinstance(layer, layers.Weighted)
    ]
    return sum(math.prod(each.output.shape) * each.weights.codes[0].size for each in weighted)


def seconds_by_turn(runs: dict[str, Run], turns: int) -> dict[str, np.ndarray]:
    times = {name: np.empty(turns + 1) for name in runs}
    for turn in range(turns + 1):
        for name, run in runs.items():
            # OpenVINO may work on a thread of its own.
            own = time.process_time if name == "OpenVINO" else time.thread_time
            clock = time.perf_counter if name.endswith("threads") else own
            start = clock()
            run()
            times[name][turn] = clock() - start
    return {name: seconds[1:] for name, seconds in times.items()}  # the first turn prepares


def report(path: Path, turns: int) -> None:
    model, rng = engine.load(path), np.random.default_rng(0)
    sample = {name: rng.standard_normal(shape, np.float32) for name, shape in model.inputs.items()}
    net = engine.convert(model, "int8", [sample])
    runs: Contenders = {"int8": partial(net.run, sample), "peak": peak_run()}
    if path.suffix.lower() == ".tflite":
        runs["LiteRT with XNNPACK"] = litert_run(path)
    else:
        runs["int8 in chip mode"] = partial(net.run, sample, "chip")
        runs["int8, 2 threads"] = partial(net.run, sample, threads=2)
        runs |= onnx_contenders(model, sample)
    times = seconds_by_turn({name: run for name, run in runs.items() if callable(run)}, turns)

    print(f"\n{path.name}")
    for ours, peer, goal in (row for row in ROWS if row.ours in runs and row.peer in runs):
        result = f"not measured: {runs[peer]}"
        if peer in times:
            ratio = np.median(times[ours] / times[peer])
            result = f"{ratio:.2f} ({'within' if ratio <= goal else 'MISSES'} {goal})"
            result += f"  {1e3 * np.median(times[ours]):.1f} ms"
        print(f"  {f'{ours} / {peer}':<50}{result}")
    share = np.median(times["peak"] / times["int8"]) * products_in(net) / PEAK_PRODUCTS
    rate = PEAK_PRODUCTS / np.median(times["peak"]) / 1e9
    print(f"  {'int8 share of the peak':<50}{share:.0%} of {rate:.0f} billion products a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", type=Path, help="float ONNX or int8 TFLite files")
    parser.add_argument("--turns", type=int, default=25)
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    print(f"CPU: {get_host_cpu_name()} ({platform.machine()}); kernels: {kernels.path()}")
    print(f"ONNX Runtime {version('onnxruntime')}")
    for path in options.models:
        report(path, options.turns)


if __name__ == "__main__":
    main()
