"""Top-1, agreement with float and output SQNR of each classifier on each target.

    python benchmarks/accuracy.py FOLDER [MODEL ...] [--resnet resnet18.onnx]

FOLDER holds `zoo/` and `data/`. Calibration and test samples are distinct.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
from zoo import Entry, entries, labelled_samples

import engine
from engine.targets.target import builtin_targets

CALIBRATION_SAMPLES = 64
IMAGENET = {
    "color": "RGB",
    "resize": 256,
    "crop": 224,
    "mean": [123.675, 116.28, 103.53],
    "scale": [0.017125, 0.017507, 0.017429],
}


def imagenet_entry(path: Path) -> Entry:
    model = engine.load(path)
    inputs = [{"name": name, "preprocess": IMAGENET} for name in model.inputs]
    return Entry(
        path.stem, model, {"task": "classification", "dataset": "imagenet", "inputs": inputs}
    )


def row(entry: Entry, data: Path, targets: list[str], limit: int) -> list[str]:
    calibration = labelled_samples(entry, data, "calibration", CALIBRATION_SAMPLES)
    test = list(labelled_samples(entry, data, "test", limit))
    labels = np.array([item.label for sample in test for item in sample.items])

    def scores(network: engine.Model | engine.Net) -> np.ndarray:
        outputs = [next(iter(network.run(sample.inputs).values())) for sample in test]
        return np.concatenate([o.reshape(len(o), -1) for o in outputs])[: len(labels)]

    reference = scores(entry.model)
    cells = [entry.name, f"{100 * np.mean(reference.argmax(1) == labels):.1f}"]
    for target in targets:
        actual = scores(engine.convert(entry.model, target, (s.inputs for s in calibration)))
        sqnr = 10 * np.log10((reference**2).sum() / ((reference - actual) ** 2).sum())
        top1, same = (100 * np.mean(actual.argmax(1) == c) for c in (labels, reference.argmax(1)))
        cells.append(f"{top1:.1f} ({same:.1f}, {sqnr:.1f})")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="*", help="names in the zoo; all by default")
    parser.add_argument(
        "--resnet", type=Path, action="append", default=[], help="an ImageNet model"
    )
    parser.add_argument("--targets", nargs="+", default=list(builtin_targets()))
    parser.add_argument("--samples", type=int, default=1000)
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    print("Top-1 % (same top class as float %, output SQNR dB)\n")
    print(f"| Model | float | {' | '.join(options.targets)} |")
    print("|---" * (2 + len(options.targets)) + "|")
    found = [*entries(options.folder / "zoo", options.models), *map(imagenet_entry, options.resnet)]
    for entry in found:
        if entry.card["task"] == "classification" and entry.card["dataset"]:
            cells = row(entry, options.folder / "data", options.targets, options.samples)
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
