"""Time and memory of a fast conversion, and of the per-layer comparison, beside ONNX Runtime's.

    python benchmarks/conversion.py PICTURES resnet18.onnx MobileNetV2 ...

PICTURES is a folder or a list, and is repeated if it has too few. A model is a float ONNX file, or
a name in `architectures.py`, which gets random weights. Each measurement has a process of its own,
and ours take turns with the peer's. Both sides read the same picture files through the same
decoder. The clock starts after the imports, and the least of each figure counts.
"""

import argparse
import json
import logging
import os
import platform
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from architectures import ARCHITECTURES, rebuild
from llvmlite.binding import get_host_cpu_name
from processes import peak_of

from engine.analysis.comparison import Comparison
from engine.config.job import Job
from engine.config.settings import build_job
from engine.graph.parallel import THREADS
from engine.net.compiled_file import read_compiled
from engine.pipeline import convert_job, load_model
from engine.pipeline.feeding import calibration_samples, preprocessing_of
from engine.quantize.statistics_cache import FOLDER_VARIABLE
from engine.simulate import kernels
from engine.simulate.functional import Simulator
from engine.vision.lists import sample_files

# isort: split
# Only after `engine`, which turns its telemetry off.
from onnxruntime import quantization
from onnxruntime.quantization import qdq_loss_debug

PER_CHANNEL_OPSET = 13
MANY = 10  # times as many pictures, to show that memory stays flat
COMPARED_SHARE = 4  # a quarter as many are compared: 16 beside 64
GOALS = {
    "Time": "≤ 0.4",
    "Memory": "≤ 0.3",
    "Second chip": "≤ 0.3",
    "Comparison, times faster": "≥ 4",
    "Memory, 10× the pictures": "≤ 1.1",
    "Comparison's memory, 4× the pictures": "≤ 1.1",
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def job_of(model: Path, folder: Path, count: int, target: str = "int8") -> Job:
    samples = {"calibration": folder / "pictures.txt", "calibration_count": count}
    output = folder / f"{target}.npu"
    return build_job({"model": model, "target": target, "output": output, **samples}, folder)


def pictures(job: Job, folder: Path) -> Iterator[dict[str, np.ndarray]]:
    shapes = {name: tuple(s) for name, s in json.loads((folder / "inputs").read_bytes()).items()}
    return (s.inputs for s in calibration_samples(job, shapes, preprocessing_of(job, shapes)))


class Reader(quantization.CalibrationDataReader):
    def __init__(self, samples: Iterator[dict[str, np.ndarray]]) -> None:
        self._samples = samples

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._samples, None)


def convert(model: Path, folder: Path, count: int) -> None:
    convert_job(job_of(model, folder, count))


def convert_for_another_chip(model: Path, folder: Path, count: int) -> None:
    convert_job(job_of(model, folder, count, "tda4vm"))


def peer_convert(model: Path, folder: Path, count: int) -> None:
    """Percentile is the quicker of its histogram calibrators. Its preprocessing is not timed."""
    quantization.quantize_static(
        folder / "float.onnx",
        folder / "qdq.onnx",
        Reader(pictures(job_of(model, folder, count), folder)),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        calibrate_method=quantization.CalibrationMethod.Percentile,
    )


def compare(model: Path, folder: Path, count: int) -> None:
    job = job_of(model, folder, count)
    network = read_compiled(folder / "int8.npu").network
    comparison = Comparison(load_model(job), Simulator(network), THREADS)
    deque(comparison.add_each(pictures(job, folder)), maxlen=0)
    assert any(layer.accumulated for layer in comparison.layers())


def peer_compare(model: Path, folder: Path, count: int) -> None:
    activations = []
    for name in ("qdq", "float"):
        augmented = folder / f"{name}-augmented.onnx"
        qdq_loss_debug.modify_model_output_intermediate_tensors(folder / f"{name}.onnx", augmented)
        reader = Reader(pictures(job_of(model, folder, count), folder))
        activations.append(qdq_loss_debug.collect_activations(str(augmented), reader))
    matched = qdq_loss_debug.create_activation_matching(*activations)
    assert qdq_loss_debug.compute_activation_error(matched)


Task = Callable[[Path, Path, int], None]
TASKS: dict[str, Task] = {
    task.__name__: task
    for task in (convert, convert_for_another_chip, peer_convert, compare, peer_compare)
}


def run_here(task: str, model: str, folder: str, count: str) -> None:
    logging.disable(logging.WARNING)
    if task in ("convert", "compare"):
        kernels.warm_up()  # as the window does when it opens
    wall, cpu = time.perf_counter(), time.process_time()
    TASKS[task](Path(model), Path(folder), int(count))
    spent = time.perf_counter() - wall, time.process_time() - cpu
    Path(folder, "spent").write_text(json.dumps(spent), "utf-8")


def cost_of(task: Task, model: Path, folder: Path, count: int) -> Cost:
    command = [sys.executable, __file__, "--task", task.__name__, model, folder, str(count)]
    peak = peak_of(command, os.environ | {FOLDER_VARIABLE: str(folder / "statistics")})
    return Cost(*json.loads((folder / "spent").read_bytes()), peak)


def prepare(model: Path, folder: Path, source: Path, count: int) -> None:
    paths = (str(file.path.resolve()) for file in sample_files(source, "auto", None))
    (folder / "pictures.txt").write_text("\n".join(islice(cycle(paths), count * MANY)), "utf-8")
    (folder / "inputs").write_text(
        json.dumps(load_model(job_of(model, folder, count)).inputs), "utf-8"
    )
    proto = onnx.load(model)
    if max(entry.version for entry in proto.opset_import) < PER_CHANNEL_OPSET:
        proto = onnx.version_converter.convert_version(proto, PER_CHANNEL_OPSET)
    onnx.save(proto, folder / "source.onnx")
    quantization.quant_pre_process(
        folder / "source.onnx", folder / "float.onnx", skip_symbolic_shape=True
    )


def one_round(model: Path, folder: Path, count: int, with_more: bool) -> list[Cost]:
    for entry in folder.glob("statistics/*"):
        entry.unlink()
    few = max(count // COMPARED_SHARE, 1)
    turns = [(convert, count), (peer_convert, count), (convert_for_another_chip, count)]
    turns += [(compare, few), (peer_compare, few)]
    turns += [(convert, count * MANY), (compare, count)] if with_more else []
    return [cost_of(task, model, folder, pictures) for task, pictures in turns]


def file_of(model: str, folder: Path) -> Path:
    if model not in ARCHITECTURES:
        return Path(model).resolve()
    builder, outputs = rebuild(model, 224)
    onnx.save(builder.model(outputs), folder / "rebuilt.onnx")
    return folder / "rebuilt.onnx"


def ratios(named: str, options: argparse.Namespace, clock: str) -> list[float]:
    with tempfile.TemporaryDirectory() as name:
        model = file_of(named, Path(name))
        prepare(model, Path(name), options.pictures, options.count)
        arguments = model, Path(name), options.count, not options.quick
        costs = np.min([one_round(*arguments) for _ in range(options.rounds)], axis=0)
    first, peer, second, compared, peer_compared, *_ = costs[:, Cost._fields.index(clock)]
    ours, theirs, _, few, _, *more = costs[:, -1]
    flatness = [more[0] / ours, more[1] / few] if more else []
    return [first / peer, ours / theirs, second / first, peer_compared / compared, *flatness]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pictures", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--count", type=int, default=64, help="of calibration pictures")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy computer")
    parser.add_argument("--quick", action="store_true", help="without the runs on more pictures")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    clock = "cpu_seconds" if options.cpu_time else "seconds"
    print(f"{platform.machine()} {get_host_cpu_name()}, {THREADS} threads, in {clock}\n")
    goals = dict(list(GOALS.items())[: -2 if options.quick else None])
    print(f"| Network | {' | '.join(goals)} |\n" + "|---" * (1 + len(goals)) + "|")
    print(f"| Goal | {' | '.join(goals.values())} |")
    for model in options.models:
        found = ratios(model, options, clock)
        print(f"| {Path(model).stem} |", *(f"{ratio:.2f} |" for ratio in found), flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--task"]:
        run_here(*sys.argv[2:])
    else:
        main()
