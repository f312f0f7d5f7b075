"""Time the int8 simulation of ONNX models against ONNX Runtime's own int8.

    python benchmarks/simulation_speed.py resnet18.onnx [more.onnx ...]

With `--precision 16` the peer is ONNX Runtime in float. The two take turns, and the shortest time
of each counts. NPU_STUDIO_KERNELS forces our kernel path; ONNX Runtime always uses the CPU's best.
"""

import argparse
import logging
import platform
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from llvmlite.binding import get_host_cpu_name

import engine
from engine.simulate import kernels

# isort: split
# Only after `engine`, which turns its telemetry off.
import onnxruntime
from onnxruntime import quantization

Sample = dict[str, np.ndarray]
CALIBRATION_SAMPLES = 4
PER_CHANNEL_OPSET = 13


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


def int8_session(model: Path, samples: list[Sample], threads: int) -> onnxruntime.InferenceSession:
    """Unsigned activations and signed weights, which is ONNX Runtime's fastest form on x86."""
    with tempfile.TemporaryDirectory() as folder:
        source, folded, quantized = (Path(folder, f"{step}.onnx") for step in range(3))
        proto = onnx.load(model)
        if max(entry.version for entry in proto.opset_import) < PER_CHANNEL_OPSET:
            proto = onnx.version_converter.convert_version(proto, PER_CHANNEL_OPSET)
        onnx.save(proto, source)
        quantization.quant_pre_process(source, folded, skip_symbolic_shape=True)
        quantization.quantize_static(
            folded,
            quantized,
            SampleReader(samples),
            quant_format=quantization.QuantFormat.QDQ,
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
        return open_session(quantized, threads)


def shortest_ms(runs: list[Callable[[], object]], rounds: int) -> list[float]:
    times = np.empty((rounds, len(runs)))
    for turn, which in np.ndindex(times.shape):
        start = time.perf_counter()
        runs[which]()
        times[turn, which] = time.perf_counter() - start
    return (1e3 * times.min(axis=0)).tolist()


def measure(path: Path, precision: str, threads: int, rounds: int) -> list[float]:
    model, rng = engine.load(path), np.random.default_rng(0)
    samples = [
        {name: rng.standard_normal(shape, np.float32) for name, shape in model.inputs.items()}
        for _ in range(CALIBRATION_SAMPLES)
    ]
    net = engine.convert(model, "int8", samples, precision=precision)
    peer = int8_session(path, samples, threads) if precision == "8" else open_session(path, threads)
    runs = [lambda: net.run(samples[0], threads=threads), lambda: peer.run(None, samples[0])]
    return shortest_ms(runs, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", type=Path, help="float ONNX files")
    parser.add_argument("--precision", choices=["8", "16"], default="8")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=50)
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    cpu = f"{get_host_cpu_name()} ({platform.machine()})"
    print(f"CPU: {cpu}; kernels: {kernels.path()}; threads: {options.threads}")
    peer = (
        f"ONNX Runtime {onnxruntime.__version__} {'int8' if options.precision == '8' else 'float'}"
    )
    for path in options.models:
        ours, theirs = measure(path, options.precision, options.threads, options.rounds)
        print(f"{path.name}: {ours:.1f} ms; {peer}: {theirs:.1f} ms; ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
