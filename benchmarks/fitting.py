"""How many layers the rewrites take off the CPU: python benchmarks/fitting.py MODEL...

A model is an ONNX, prototxt or TFLite file, or a folder with a model.json. Nothing is calibrated.
"""

import json
import sys
from pathlib import Path

import engine
from engine.fitting.checker import Examination
from engine.graph.model import Model
from engine.targets.target import find_target

TARGETS = ("int8", "hi3559a", "tda4vm", "nvdla-small", "nvdla-small/tengine")


def load(path: Path) -> Model:
    if not path.is_dir():
        return engine.load(path)
    card = json.loads((path / "model.json").read_text(encoding="utf-8"))
    shapes = {each["name"]: each["shape"] for each in card["inputs"]}
    return engine.load(path / card["files"]["model"], shapes=shapes)


def print_row(name: str, counts: list[tuple[int, int]]) -> None:
    cells = (f"{before} → {after}" if before != after else str(after) for before, after in counts)
    print("|", " | ".join([name, *cells]), "|", flush=True)


def main(paths: list[Path]) -> None:
    print("| Model |", " | ".join(f"`{name}`" for name in TARGETS), "|")
    print("|---" * (len(TARGETS) + 1) + "|")
    targets, rows = [find_target(*name.split("/")) for name in TARGETS], []
    for path in paths:
        model = load(path)
        fits = [Examination(model, target).fit for target in targets]
        rows.append([(len(fit.before.reasons), len(fit.partition.reasons)) for fit in fits])
        if any(before != after for before, after in rows[-1]):
            print_row(path.stem, rows[-1])
    columns = list(zip(*rows, strict=True))
    totals = [(sum(b for b, _ in column), sum(a for _, a in column)) for column in columns]
    print_row(f"All {len(rows)} models", totals)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
