"""Time the simulation against other runtimes, and its modes against each other.

    python benchmarks/simulation_speed.py resnet18.onnx MobileNetV2 int8_model.tflite ...

A model is a float ONNX file, an int8 TFLite file, or a name in `architectures.py`, which gets
random weights. All the contenders for a model take turns, and each counts with its best time. One
thread is timed by its CPU time, and two by the clock.
"""

import argparse
import logging
import math
import tempfile
import time
from functools import cache, partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import runtimes
from architectures import ARCHITECTURES, rebuild
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from runtimes import Apart, Timer, seconds

import engine
from engine.graph.runtime import Arrays
from engine.net import layers
from engine.simulate.kernels import paths
from engine.simulate.kernels.native import instructions
from engine.simulate.kernels.native.arguments import HAS_VNNI, PATH, REGISTER
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.vectors import Code, Value, Variable
from engine.simulate.kernels.tape import Call, Tape

CHIPS = {"TIDL": "tda4vm", "NVDLA": "nvdla-large", "NNIE": "hi3559a"}
PEAK_TURNS, PEAK_SUMS = 400_000, 12
# oneDNN's names for the paths' instruction sets.
ONEDNN = {"vnni": "AVX512_CORE_VNNI", "avx512": "AVX512_CORE", "avxvnni": "AVX2_VNNI"}


class Row(NamedTuple):
    ours: str
    peer: str
    goal: float | None = None


ROWS = [
    Row("int8", "ONNX Runtime int8", 0.9 if HAS_VNNI else 1.2),
    Row("int8, 2 threads", "ONNX Runtime int8, 2 threads", 0.9 if HAS_VNNI else 1.2),
    Row("int8, 2 threads", "int8"),
    Row("int8", "OpenVINO, same instructions", 0.95 if HAS_VNNI else 1.2),
    Row("int8", "OpenVINO, unrestricted"),
    Row("int8 with AVX2", "OpenVINO with AVX2", 1.2),
    Row("int8", "LiteRT with XNNPACK", 1.3),
    Row("TIDL", "int8", 1.3),
    Row("NVDLA", "int8", 1.3),
    Row("16-bit", "ONNX Runtime float", 1.5),
    Row("NNIE", "ONNX Runtime float", 1.5),
    Row("every product at the peak without FMA", "ONNX Runtime float"),
    *(Row(f"{name} in chip mode", name, 2) for name in ("int8", *CHIPS)),
]
SHARE = Row("every product at the int8 peak", "int8")


@Routine
def only_multiply(code: Code, zeros: Value, scratch: Value, *, dtype: type) -> None:
    """The tiles' exact multiplication, with nothing to load or store."""
    for_codes = instructions.add_byte_products if HAS_VNNI else instructions.add_pair_products
    add = instructions.add_float_products if dtype is np.float32 else for_codes
    places = [instructions.BYTES * index for index in range(PEAK_SUMS)]
    totals = [Variable((zeros + place).load(dtype, REGISTER)) for place in places]
    weights = totals[0].value
    with code.loop(0, code.constant(PEAK_TURNS)):
        for total in totals:
            total.value = add(code, total.value, total.value, weights)
    for place, total in zip(places, totals, strict=True):
        (scratch + place).store(total.value)


def at_the_peak(net: engine.Net, dtype: type) -> Timer:
    """The time for the network's products, if there were nothing else to do."""
    weighted = [
        each for each in net._compiled.network.layers() if isinstance(each, layers.Weighted)
    ]
    products = sum(math.prod(each.output.shape) * each.weights.codes[0].size for each in weighted)
    at_once = REGISTER * (1 if dtype is np.float32 else 4 if HAS_VNNI else 2)
    size = instructions.BYTES * PEAK_SUMS
    run = Tape([[[Call(only_multiply(dtype=dtype), bytes(size), size, None)]]])
    return lambda: seconds(run) * products / (PEAK_TURNS * PEAK_SUMS * at_once)


@cache
def process_for(contender: str, **environment: str) -> Apart:
    return Apart(**environment)


def openvino_timers(net: engine.Net, quantized: Path, sample: Arrays) -> dict[str, Timer]:
    """Unlike ONNX Runtime, it can be held to an instruction set."""
    limits = {"OpenVINO, unrestricted": "ALL"}
    timers = {}
    if PATH != "portable":
        limits["OpenVINO, same instructions"] = ONEDNN.get(PATH, "AVX2")
    if PATH in ONEDNN:
        limits["OpenVINO with AVX2"] = "AVX2"
        net.save(compiled := quantized.with_suffix(".npu"))
        ours = process_for("ours", **{paths.VARIABLE: "avx2"})
        timers["int8 with AVX2"] = ours.timer(runtimes.npu_studio, compiled, sample)
    for name, limit in limits.items():
        process = process_for(name, ONEDNN_MAX_CPU_ISA=limit)
        timers[name] = process.timer(runtimes.openvino, quantized, sample)
    return timers


def onnx_timers(
    model: engine.Model, net: engine.Net, sample: Arrays, folder: Path
) -> dict[str, Timer]:
    quantized = runtimes.quantized_for_peers(model.path, sample, folder)
    runs = {
        "ONNX Runtime int8": runtimes.onnx_runtime(quantized, sample),
        "int8 in chip mode": partial(net.run, sample, "chip"),
        "16-bit": partial(engine.convert(model, "int8", [sample], precision="16").run, sample),
        "ONNX Runtime float": runtimes.onnx_runtime(model.path, sample),
    }
    for name, target in CHIPS.items():
        run = partial(engine.convert(model, target, [sample]).run, sample)
        runs |= {name: run, f"{name} in chip mode": partial(run, "chip")}
    threaded = {
        "int8, 2 threads": partial(net.run, sample, threads=2),
        "ONNX Runtime int8, 2 threads": runtimes.onnx_runtime(quantized, sample, 2),
    }
    timers = openvino_timers(net, quantized, sample) if find_spec("openvino") else {}
    timers |= {name: partial(seconds, run) for name, run in runs.items()}
    timers |= {name: partial(seconds, run, time.perf_counter) for name, run in threaded.items()}
    return timers | {"every product at the peak without FMA": at_the_peak(net, np.float32)}


def best_times(name: str, turns: int, folder: Path) -> dict[str, float]:
    path = Path(name)
    if name in ARCHITECTURES:
        builder, outputs = rebuild(name, 224)
        onnx.save(builder.model(outputs), path := folder / "rebuilt.onnx")
    model, rng = engine.load(path), np.random.default_rng(0)
    sample = {name: rng.standard_normal(shape, np.float32) for name, shape in model.inputs.items()}
    net = engine.convert(model, "int8", [sample])
    timers = {"int8": partial(seconds, partial(net.run, sample))}
    timers[SHARE.ours] = at_the_peak(net, np.int32)
    if path.suffix.lower() == ".tflite":
        timers["LiteRT with XNNPACK"] = partial(seconds, runtimes.litert(path))
    else:
        timers |= onnx_timers(model, net, sample, folder)
    times = [[timer() for timer in timers.values()] for _ in range(turns)]
    return dict(zip(timers, np.min(times, axis=0), strict=True))


def cell(row: Row, times: dict[str, float]) -> str:
    if row.ours not in times or row.peer not in times:
        return ""
    ratio = round(times[row.ours] / times[row.peer], 2)
    if row == SHARE:
        return f"{ratio:.0%}"
    return f"**{ratio:.2f}**" if row.goal and ratio > row.goal else f"{ratio:.2f}"


def print_table(results: dict[str, dict[str, float]]) -> None:
    lines = [["Ours", "Peer", "Goal", *results], ["---"] * (3 + len(results))]
    for row in (*ROWS, SHARE):
        cells = [cell(row, times) for times in results.values()]
        lines.append([row.ours, row.peer, str(row.goal or ""), *cells])
    lines.append(["int8, in ms", "", "", *(f"{1e3 * t['int8']:.1f}" for t in results.values())])
    print("\n".join(f"| {' | '.join(line)} |" for line in lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+")
    parser.add_argument("--turns", type=int, default=20)
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    has_amx = get_host_cpu_features().get("amx-int8")
    print(f"CPU: {get_host_cpu_name()}{', with AMX' if has_amx else ''}; kernels: {PATH}")
    for peer in ("onnxruntime", "openvino", "ai_edge_litert"):
        print(peer, version(peer) if find_spec(peer) else "is not installed, so it is not measured")
    results = {}
    for name in options.models:
        with tempfile.TemporaryDirectory() as folder:
            results[Path(name).stem] = best_times(name, options.turns, Path(folder))
    print("\nOur time over the peer's. Those in bold miss their goal.\n")
    print_table(results)


if __name__ == "__main__":
    main()
