"""Reading a folder of models, each with a `model.json` that gives its inputs and its data set."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import engine
from engine.config.feed import Feed
from engine.vision import Samples, open_samples, resolve_preprocessing


class Entry(NamedTuple):
    name: str
    model: engine.Model
    card: dict[str, Any]


def entries(zoo: Path, names: list[str]) -> Iterator[Entry]:
    """The named models that can be imported and run, or all such."""
    for path in sorted(zoo.glob("*/*/model.json")):
        card = json.loads(path.read_text(encoding="utf-8"))
        if names and card["name"] not in names:
            continue
        files = {role: path.parent / name for role, name in card["files"].items()}
        shapes = {given["name"]: given["shape"] for given in card["inputs"]}
        try:
            model = engine.load(files["model"], files.get("weights"), shapes)
            model.require_runnable()
        except engine.InputError:
            continue
        yield Entry(card["name"], model, card)


def labelled_samples(entry: Entry, data: Path, part: str, limit: int) -> Samples:
    """`part` is "calibration" or "test"."""
    (given,) = entry.card["inputs"]
    steps, folder = given["preprocess"], data / entry.card["dataset"]
    stems = ("calib",) if part == "calibration" else ("val", "test")
    (source,) = (path for stem in stems for path in folder.glob(f"{stem}.*"))
    feed = Feed(
        color="BGR" if steps["color"] == "BGR" else "RGB",
        resize="shorter_side" if steps["crop"] else "stretch",
        resize_to=(steps["resize"],) if steps["crop"] else None,
        mean=steps["mean"],
        scale=steps["scale"],
    )
    name, shapes = given["name"], entry.model.inputs
    preprocessing = {name: resolve_preprocessing(feed, name, shapes[name])}
    return open_samples({name: source}, shapes, preprocessing, limit)
