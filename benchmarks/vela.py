"""Set our memory plan and cycle estimate for Ethos-U55 beside those of Arm's Vela.

    python benchmarks/vela.py MODEL... [--vela PROGRAM]

Each model is converted for the ethos-u55 target on noise, exported as TFLite and compiled by Vela
(pip install ethos-u-vela), once for speed and once for size. Both sides are estimates.
"""

import argparse
import csv
import logging
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import engine

OPTIONS = (
    *("--accelerator-config", "ethos-u55-128", "--config", "Arm/vela.ini"),
    *("--system-config", "Ethos_U55_High_End_Embedded", "--memory-mode", "Sram_Only"),
)
HEADER = (
    "| Model | Our arena, KiB | Vela's | Vela's, for size | Our cycles, thousands | Vela's | Ratio "
    "| Operators that Vela leaves to the CPU |\n|---|--:|--:|--:|--:|--:|--:|--:|"
)


class Compiled(NamedTuple):
    arena_bytes: int
    cycles: int
    cpu_operators: int


def compile_with_vela(vela: str, model: Path, strategy: str = "Performance") -> Compiled:
    with tempfile.TemporaryDirectory() as folder:
        command = [vela, str(model), *OPTIONS, "--optimise", strategy, "--output-dir", folder]
        printed = subprocess.check_output(command, encoding="utf-8", errors="replace")
        with next(Path(folder).glob("*summary*.csv")).open(encoding="utf-8") as stream:
            (summary,) = csv.DictReader(stream)
    (on_cpu,) = re.findall(r"CPU operators = (\d+)", printed)
    arena = round(float(summary["sram_memory_used"]) * 1024)
    return Compiled(arena, round(float(summary["cycles_total"])), int(on_cpu))


def row(vela: str, path: Path) -> str:
    weights = next(path.parent.glob("*.caffemodel"), None) if path.suffix == ".prototxt" else None
    model, dice = engine.load(path, weights), np.random.default_rng(0)
    noise = {n: dice.uniform(-1, 1, shape).astype(np.float32) for n, shape in model.inputs.items()}
    net = engine.convert(model, "ethos-u55", [noise])
    with tempfile.TemporaryDirectory() as folder:
        (file,) = net.export("tflite", Path(folder, "model.tflite"))
        fast, small = (compile_with_vela(vela, file, way) for way in ("Performance", "Size"))
    ours = net.profile()
    arenas = (f"{each.arena_bytes / 1024:,.1f}" for each in (ours, fast, small))
    cycles = (f"{each.cycles / 1000:,.0f}" for each in (ours, fast))
    cells = path.stem, *arenas, *cycles, f"{ours.cycles / fast.cycles:.2f}", fast.cpu_operators
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--vela", default="vela")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    print(HEADER)
    for path in arguments.models:
        try:
            print(row(arguments.vela, path), flush=True)
        except engine.InputError as error:
            print(f"| {path.stem} | {error.message} |", flush=True)


if __name__ == "__main__":
    main()
