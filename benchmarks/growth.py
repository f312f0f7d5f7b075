"""How the one click's time and memory grow with a network's layers, its pictures and its samples.

    python benchmarks/growth.py [--times 10] [--target int8] [--set KEY=VALUE ...] [--cpu-time]

Each run has a process of its own. It loads, checks, converts, simulates, compares, diagnoses and
writes its reports, with no statistics cached. What a process costs before it starts on the job is
left out, since that would hide growth.
"""

import argparse
import json
import logging
import math
import os
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import psutil
from graph_builder import Builder
from PIL import Image
from processes import peak_of

from engine.analysis.html import render_report
from engine.analysis.outline import outline_network
from engine.cli.options import as_json
from engine.config.settings import build_job, checked
from engine.events import Progress, announce, watching_progress
from engine.pipeline import run_job
from engine.quantize.statistics_cache import FOLDER_VARIABLE

CHANNELS = 16
# Each column, with the stages of progress that it sums.
STAGES = {
    "Load": ("Importing",),
    "Check": ("Checking",),
    "Convert": ("Rewriting", "Calibrating", "Quantizing", "Compiling"),
    "Simulate and compare": ("Simulating",),
    "Report": ("Diagnosing", "Reporting"),
}


class Size(NamedTuple):
    blocks: int = 24  # of two convolutions, so about as deep as ResNet-50
    side: int = 224
    samples: int = 32


class Cost(NamedTuple):
    seconds: dict[str, float]  # by stage
    memory: int


class Residual(Builder):
    """Its branches are weak enough that values keep their size at any depth."""

    def __init__(self, size: Size) -> None:
        super().__init__(size.side)
        self._random, self._gain = np.random.default_rng(0), 1.0
        x = self.pool(self.conv(self.input, CHANNELS, 3, 2))
        self._gain = size.blocks**-0.25
        for _ in range(size.blocks):
            x = self.relu(self.add(self.conv(self.conv(x, CHANNELS, 3), CHANNELS, relu=False), x))
        self.onnx = self.model(self.classify(x, 10))

    def weights(self, *shape: int) -> str:
        deviation = self._gain / math.sqrt(math.prod(shape[1:]))
        return self.constant(self._random.normal(0, deviation, shape).astype(np.float32))


def write_job(size: Size, folder: Path, settings: dict[str, str]) -> None:
    onnx.save(Residual(size).onnx, folder / "net.onnx")
    (folder / "pictures").mkdir()
    rng = np.random.default_rng(0)
    for number in range(size.samples):
        coarse = Image.fromarray(rng.integers(0, 256, (12, 12, 3), np.uint8))
        coarse.resize((size.side, size.side)).save(folder / "pictures" / f"{number}.jpg")
    files = {"model": "net.onnx", "calibration": "pictures", "samples": "pictures"}
    job = {key: str(folder / name) for key, name in (files | {"output": "net.npu"}).items()}
    job |= {"mean": "128", "scale": "1/64", "sample_count": str(size.samples)}
    (folder / "job").write_text(json.dumps(job | settings), "utf-8")


def click(folder: Path) -> None:
    job = build_job(checked(json.loads((folder / "job").read_bytes())), folder)
    run = run_job(job)
    announce("Reporting")
    (folder / "report.json").write_bytes(as_json(run.report))
    (folder / "report.html").write_bytes(
        render_report(run.report, outline_network(run.network), job)
    )


def run_here(warming: str, folder: str, clock_name: str) -> None:
    """A tiny job first, so that the one that counts imports and compiles nothing."""
    logging.disable(logging.WARNING)
    click(Path(warming))
    clock, before = getattr(time, clock_name), psutil.Process().memory_info().rss
    seconds, marks = defaultdict[str, float](float), [("Importing", clock())]

    def note(progress: Progress) -> None:
        stage, start = marks.pop()
        marks.append((progress.stage, clock()))
        seconds[stage] += marks[0][1] - start

    with watching_progress(note):
        click(Path(folder))
        announce("")
    Path(folder, "spent").write_text(json.dumps([seconds, before]), "utf-8")


def cost_of(size: Size, settings: dict[str, str], clock: str) -> Cost:
    with tempfile.TemporaryDirectory() as warming, tempfile.TemporaryDirectory() as folder:
        write_job(Size(1, 64, 2), Path(warming), settings)
        write_job(size, Path(folder), settings)
        command = [sys.executable, __file__, "--task", warming, folder, clock]
        peak = peak_of(command, os.environ | {FOLDER_VARIABLE: "off"})
        seconds, before = json.loads(Path(folder, "spent").read_bytes())
    return Cost(seconds, peak - before)


def figures_of(cost: Cost) -> list[float]:
    stages = [sum(cost.seconds.get(name, 0) for name in names) for names in STAGES.values()]
    return [*stages, sum(cost.seconds.values()), cost.memory / 2**20]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--target", default="int8")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--samples", type=int, default=Size().samples, help="in the usual job")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy computer")
    options = parser.parse_args()
    settings = {"target": options.target} | dict(text.split("=", 1) for text in options.set)
    clock = "process_time" if options.cpu_time else "perf_counter"
    usual, times = Size(samples=options.samples), options.times
    larger = {
        "layers": usual._replace(blocks=usual.blocks * times),
        "picture area": usual._replace(side=round(usual.side * math.sqrt(times))),
        "samples": usual._replace(samples=usual.samples * times),
    }
    print(f"| Job | {' | '.join(STAGES)} | All | Memory |\n" + "|---" * (len(STAGES) + 3) + "|")
    *seconds, memory = base = figures_of(cost_of(usual, settings, clock))
    print("| Usual |", *(f"{each:.2f} s |" for each in seconds), f"{memory:.0f} MiB |", flush=True)
    for name, size in larger.items():
        ratios = np.divide(figures_of(cost_of(size, settings, clock)), base)
        print(f"| {times}× the {name} |", *(f"{ratio:.1f}× |" for ratio in ratios), flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--task"]:
        run_here(*sys.argv[2:])
    else:
        main()
