"""A folder of models, each with a `model.json` that gives its inputs, data set and float score.

    python benchmarks/zoo.py FOLDER [MODEL ...] [--target NAME] [--workers N]

FOLDER holds `zoo/` and `data/`. This sets our float scores beside the cards' own, and exits with 1
if a top-1 or an AP50 is more than half a point off. The card of a model that is quantized already
gives its integer score, so that is set beside our int8 simulation.
"""

import argparse
import json
import logging
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import engine
from engine.cluster import Workers, open_workers
from engine.config.feed import Feed
from engine.config.job import Job
from engine.evaluation.wording import METRIC_TITLES, points, points_between, score
from engine.pipeline import load_model
from engine.pipeline.converting import compile_model
from engine.pipeline.evaluating import evaluate
from engine.vision import Samples, open_samples, resolve_preprocessing

Card = dict[str, Any]

TOLERANCE = 0.005
CHECKED = ("top1", "ap50")
METRICS = {"top1": "top1", "AP50": "ap50", "AP": "map", "mIoU": "miou"}  # a card's name to ours
METRICS |= {"pixel_accuracy": "pixel_accuracy"}
TASKS = {
    "classification": "classification",
    "detection": "detection",
    "segmentation": "segmentation",
    "face embedding": "embedding",
    "super-resolution": "picture",
}
# What the cards say only in prose, by model.
SETTINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


class Entry(NamedTuple):
    name: str
    model: engine.Model
    card: Card


def cards(zoo: Path, names: list[str]) -> Iterator[Card]:
    """The named ones, or all. Each has its folder under "folder"."""
    for path in sorted(zoo.glob("*/*/model.json")):
        card = json.loads(path.read_text(encoding="utf-8"))
        if not names or card["name"] in names:
            yield card | {"folder": path.parent}


def files_of(card: Card) -> dict[str, Path]:
    """The "model", and for Caffe its "weights"."""
    return {role: card["folder"] / name for role, name in card["files"].items()}


def model_of(card: Card) -> engine.Model:
    files, shapes = files_of(card), {given["name"]: given["shape"] for given in card["inputs"]}
    return engine.load(files["model"], files.get("weights"), shapes)


def entries(zoo: Path, names: list[str]) -> Iterator[Entry]:
    """The named models that can be imported and run, or all such."""
    for card in cards(zoo, names):
        try:
            model = model_of(card)
            model.require_runnable()
        except engine.InputError:
            continue
        yield Entry(card["name"], model, card)


def job_of(card: Card, data: Path, scratch: Path, **settings: Any) -> Job:
    """The model with its preprocessing, task, samples and ground truth.

    Class names that the card lists are written to a file in `scratch`.
    """
    values: dict[str, Any] = {
        "name": card["name"],
        "inputs": {given["name"]: feed_of(given) for given in card["inputs"]},
        "task": TASKS.get(card["task"], "tensors"),
        "label_offset": card.get("label_offset") or 0,
        "nms_threshold": 0.65,
        "clip_boxes": False,  # as the cards were scored
    }
    values |= files_of(card)
    if card["dataset"]:
        folder = data / card["dataset"]
        values |= {"calibration": _part(folder, "calibration"), "samples": _part(folder, "test")}
        if values["task"] in ("detection", "segmentation"):
            values["ground_truth"] = folder / "instances.json"
    if card.get("labels") and card["dataset"]:
        values["labels"] = scratch / f"{card['name']}.labels.txt"
        values["labels"].write_text("\n".join(card["labels"]), encoding="utf-8")
    return Job(**values | SETTINGS.get(card["name"], {}) | settings)


def feed_of(given: Card) -> Feed:
    values: dict[str, Any] = {"shape": given.get("shape")}
    if not (steps := given["preprocess"]):
        return Feed(**values)
    mean, scale = steps["mean"], steps["scale"]
    if coding := given.get("quantization"):  # the card's formula gives the stored integer
        mean = [m + coding["zero_point"] / s for m, s in zip(mean, scale, strict=True)]
        scale = [s * coding["scale"] for s in scale]
    values |= {"mean": mean, "scale": scale, "transpose": steps.get("transpose_hw", False)}
    values["color"] = "BGR" if steps["color"] == "BGR" else "RGB"
    if steps["crop"]:
        values |= {"resize": "shorter_side", "resize_to": (steps["resize"],)}
    elif steps["resize"] == "letterbox":
        corner = "_top_left" * (steps["pad_position"] == "top-left")
        values |= {"resize": f"letterbox{corner}", "fill": steps["pad_value"]}
    return Feed(**values, resize_like="pillow" if steps["crop"] else "opencv")


def _part(folder: Path, part: str) -> Path:
    """A data set with no split serves both to calibrate and to test."""
    patterns = ("calib.*",) if part == "calibration" else ("val.*", "test.*")
    return next((path for name in (*patterns, "images") for path in folder.glob(name)), folder)


def labelled_samples(entry: Entry, data: Path, part: str, limit: int) -> Samples:
    """`part` is "calibration" or "test"."""
    (given,) = entry.card["inputs"]
    name, shapes = given["name"], entry.model.inputs
    preprocessing = {name: resolve_preprocessing(feed_of(given), name, shapes[name])}
    source = _part(data / entry.card["dataset"], part)
    return open_samples({name: source}, shapes, preprocessing, limit)


def stated_scores(card: Card) -> dict[str, float]:
    """As shares, under our names."""
    stated = card["score"] if isinstance(card["score"], dict) else {"top1": card["score"]}
    return {ours: stated[name] / 100 for name, ours in METRICS.items() if stated.get(name)}


def report(card: Card, job: Job, workers: Workers) -> bool:
    """Prints a line for each stated score, and says whether those that are checked agree."""
    model = load_model(job)
    compiled = compile_model(job, model) if job.target or model.stated else None
    metrics, agrees = evaluate(job, model, compiled, workers).metrics, True
    for name, stated in stated_scores(card).items():
        found = metrics[name]
        is_as_stated = model.stated and job.target in (None, "int8")
        gap = ((found.quantized if is_as_stated else found.reference) or 0) - stated
        agrees &= name not in CHECKED or abs(gap) <= TOLERANCE + 1e-9
        cells = [job.name, METRIC_TITLES[name], score(stated), score(found.reference)]
        cells += [score(found.quantized), points_between(found.interval), points(gap)]
        print(f"| {' | '.join(cells)} |", flush=True)
    return agrees


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="*", help="names in the zoo; all by default")
    parser.add_argument("--target", help="also score a conversion for this target")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    logging.disable(logging.INFO)

    headers = [
        "Model",
        "Measure",
        "Card",
        "Float",
        options.target or "int8",
        "Interval",
        "Points off",
    ]
    print(f"| {' | '.join(headers)} |\n{'|---' * len(headers)}|")
    wrong = []
    with open_workers(options.workers) as workers, tempfile.TemporaryDirectory() as scratch:
        for card in filter(stated_scores, cards(options.folder / "zoo", options.models)):
            job = job_of(card, options.folder / "data", Path(scratch), target=options.target)
            try:
                wrong += [] if report(card, job, workers) else [job.name]
            except engine.InputError as error:
                wrong.append(f"{job.name} ({error})")
    if wrong:
        sys.exit(f"Not within {100 * TOLERANCE} points: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
