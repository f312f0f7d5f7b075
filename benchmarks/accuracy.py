"""What quantization costs each model, beside ONNX Runtime's and NNCF's quantizers.

    python benchmarks/accuracy.py FOLDER [MODEL ...] [--resnet resnet18.onnx] [--columns ...]

FOLDER holds `zoo/` and `data/`. A column is TARGET:EFFORT[:PRECISION], `ort` or `nncf`. A cell is
the score, then the output's SQNR in dB and the share of samples with float's top class. No test
sample is used for calibration. Install NNCF with `--no-deps`, which leaves its telemetry out.
"""

import argparse
import contextlib
import io
import logging
import sys
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import peers
from msgspec.structs import replace
from zoo import Card, cards, job_of

import engine
from engine.config.job import Job
from engine.graph.runtime import Arrays
from engine.net.compiled_file import Compiled
from engine.pipeline import load_model
from engine.pipeline.evaluating import evaluate
from engine.pipeline.feeding import calibration_samples, evaluation_samples, preprocessing_of

COLUMNS = ["ort", "nncf", "int8:best", "tda4vm:best", "tda4vm:best:auto"]
ORT_METHODS = ("MinMax", "Entropy", "Percentile")
CALIBRATED = 64
CALIBRATED_SCENES = 32  # of a set that has no split: its last pictures
COMPARED = 200  # SQNR settles long before a score does
IMAGENET = {
    "color": "RGB",
    "resize": 256,
    "crop": 224,
    "mean": [123.675, 116.28, 103.53],
    "scale": [0.017125, 0.017507, 0.017429],
}


def imagenet_card(path: Path) -> Card:
    inputs = [{"name": name, "preprocess": IMAGENET} for name in engine.load(path).inputs]
    card = {"name": path.stem, "task": "classification", "dataset": "imagenet", "inputs": inputs}
    return card | {"folder": path.parent, "files": {"model": path.name}}


def split_job(card: Card, data: Path, scratch: Path, limit: int) -> Job:
    job = job_of(card, data, scratch, calibration_count=CALIBRATED, sample_count=limit)
    if job.samples is None or job.samples != job.calibration:
        return job
    pictures = sorted(map(str, job.samples.resolve().glob("*.jpg")))
    parts = {"samples": pictures[:-CALIBRATED_SCENES], "calibration": pictures[-CALIBRATED_SCENES:]}
    for part, names in parts.items():
        (scratch / f"{part}.txt").write_text("\n".join(names), encoding="utf-8")
    return job.model_copy(update={part: scratch / f"{part}.txt" for part in parts})


class Trial:
    """One model, with its samples and its float results."""

    def __init__(self, job: Job) -> None:
        self.job, self.model = job, load_model(job)
        shapes = self.model.inputs
        steps = preprocessing_of(job, shapes)
        self.calibration = [sample.inputs for sample in calibration_samples(job, shapes, steps)]
        self.classifies = job.task == "classification"
        samples = evaluation_samples(job, shapes, steps)
        self.test = list(islice(samples, None if self.classifies else CALIBRATED_SCENES))
        labels = [item.label for sample in self.test for item in sample.items]
        self.labels = np.array(labels) + job.label_offset if self.classifies else None
        self.reference = self.results(self.model.run)

    def results(self, run: peers.Run) -> np.ndarray:
        def rows(outputs: Arrays, count: int) -> np.ndarray:
            return np.hstack([o.reshape(len(o), -1) for o in outputs.values()])[:count]

        return np.vstack([rows(run(sample.inputs), len(sample.items)) for sample in self.test])

    def sqnr(self, results: np.ndarray) -> float:
        exact = self.reference[:COMPARED].astype(np.float64)
        return float(10 * np.log10((exact**2).sum() / ((exact - results[:COMPARED]) ** 2).sum()))

    def top1(self, results: np.ndarray) -> str:
        return f"{100 * np.mean(results.argmax(1) == self.labels):.1f}"

    def described(self, results: np.ndarray, score: str = "") -> str:
        if not self.classifies:
            return f"{score} ({self.sqnr(results):.1f})".strip()
        same = 100 * np.mean(results.argmax(1) == self.reference.argmax(1))
        return f"{self.top1(results)} ({self.sqnr(results):.1f}, {same:.1f})"

    def cell(self, column: str) -> str:
        if column == "float":
            return self.top1(self.reference) if self.classifies else self._ap50(None)
        if column not in ("ort", "nncf"):
            return self._ours(*column.split(":"))
        if self.model.stated:
            return "quantized already"
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                return self._peer(column)
        except Exception as error:  # a peer's failure costs one cell
            print(f"{self.job.name}, {column}: {error!r:.300}", file=sys.stderr)
            return "fails"

    def _peer(self, name: str) -> str:
        if name == "nncf":
            return self.described(self.results(peers.nncf(self.model, self.calibration)))
        runs = [peers.onnx_runtime(self.model, self.calibration, m) for m in ORT_METHODS]
        whole, self.test = self.test, self.test[:COMPARED]
        best = max(runs, key=lambda run: self.sqnr(self.results(run)))
        self.test = whole
        return self.described(self.results(best))

    def _ours(self, target: str, effort: str, precision: str = "8") -> str:
        net = engine.convert(self.model, target, self.calibration, precision, effort)
        compiled = net._compiled
        cell = self.described(
            self.results(net.run), "" if self.classifies else self._ap50(compiled)
        )
        points = compiled.network.tuning.points if compiled.network.tuning else ()
        return cell + "".join(f" ×{p.latency_ratio:.2f}" for p in points if p.chosen)

    def _ap50(self, compiled: Compiled | None) -> str:
        if compiled is not None:
            steps = preprocessing_of(self.job, self.model.inputs)
            compiled = replace(compiled, preprocessing=steps)
        metric = evaluate(self.job, None if compiled else self.model, compiled).metrics["ap50"]
        return f"{100 * (metric.quantized or metric.reference or 0):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="*", help="names in the zoo; all by default")
    parser.add_argument("--resnet", type=Path, action="append", default=[])
    parser.add_argument("--columns", nargs="+", default=["float", *COLUMNS])
    parser.add_argument("--samples", type=int, default=1000)
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    print(f"| Model | {' | '.join(options.columns)} |\n{'|---' * (1 + len(options.columns))}|")
    for card in [
        *cards(options.folder / "zoo", options.models),
        *map(imagenet_card, options.resnet),
    ]:
        if card["task"] in ("classification", "detection") and card["dataset"]:
            with tempfile.TemporaryDirectory() as scratch:
                trial = Trial(
                    split_job(card, options.folder / "data", Path(scratch), options.samples)
                )
                cells = [trial.cell(column) for column in options.columns]
            print(f"| {card['name']} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
