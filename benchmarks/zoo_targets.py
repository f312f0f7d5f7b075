"""Every model of a zoo beside its oracle, and then on every target in both modes.

    python benchmarks/zoo_targets.py FOLDER [MODEL ...] [--target NAME ...]

FOLDER is as for zoo.py. A cell is the SQNR in dB of the worst output, on the sample that also
calibrated it: this shows that a conversion works, and not how accurate it is. A quantized TFLite
file has no float oracle, so there LiteRT's reference kernels are set beside our `int8`. It exits
with 1 if a model misses its oracle, does not convert, or differs between the modes.
"""

import argparse
import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
from oracles import Arrays, run_oracle
from zoo import Card, cards, feed_of, files_of, model_of

import engine
from engine.targets.target import builtin_targets
from engine.vision import open_samples, resolve_preprocessing

ORACLE_DB = 70
HALF_ORACLE_DB = 40  # ONNX Runtime rounds a float16 file's tensors, and we do not


class Mismatch(Exception):
    pass


def sample_for(card: Card, model: engine.Model, picture: Path) -> Arrays:
    """The picture for each input that takes one, and seeded noise for the others."""
    rng, sample = np.random.default_rng(0), {}
    for given in card["inputs"]:
        name, shape = given["name"], model.inputs[given["name"]]
        if given["preprocess"] and len(shape) == 4:
            steps = {name: resolve_preprocessing(feed_of(given), name, shape)}
            sample |= open_samples({name: picture}, {name: shape}, steps, 1)[0].inputs
        else:
            sample[name] = rng.random(shape, np.float32)
    return sample


def worst_sqnr(expected: Arrays, found: Arrays) -> float:
    ratios = []
    for name, array in expected.items():
        signal = array.astype(np.float64).ravel()
        noise = np.square(signal - found[name].ravel()).sum()
        with np.errstate(divide="ignore"):
            ratios.append(10 * np.log10(np.square(signal).sum() / noise) if noise else np.inf)
    return float(np.min(ratios))


def beside_oracle(card: Card, model: engine.Model, sample: Arrays) -> float:
    is_integer = card["format"] == "tflite" and model.stated
    ours = engine.convert(model, "int8", [sample]) if is_integer else model
    sqnr = worst_sqnr(run_oracle(model, files_of(card).get("weights"), sample), ours.run(sample))
    is_half = any(given["dtype"] == "float16" for given in card["inputs"])
    if not sqnr >= (HALF_ORACLE_DB if is_half else ORACLE_DB):
        raise Mismatch(f"only {sqnr:.0f} dB")
    return sqnr


def on_target(model: engine.Model, target: str, sample: Arrays) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        engine.convert(model, target, [sample]).save(Path(scratch, "net.npu"))
        net = engine.read(Path(scratch, "net.npu"))
    functional, chip = net.run(sample), net.run(sample, "chip")
    if not all(np.array_equal(array, chip[name]) for name, array in functional.items()):
        raise Mismatch("the modes differ")
    return worst_sqnr(model.run(sample), functional)


def report(card: Card, picture: Path, targets: list[str]) -> list[str]:
    """Prints the model's row, and gives its failures."""
    model = model_of(card)
    sample = sample_for(card, model, picture)
    cells, failures = [card["name"]], []
    for column in ("oracle", *targets):
        try:
            if column == "oracle":
                cells.append(f"{beside_oracle(card, model, sample):.0f}")
            else:
                cells.append(f"{on_target(model, column, sample):.0f}")
        except Exception as error:  # a crash is a finding too, and the other cells still count
            cells.append("fails")
            failures.append(f"{card['name']}, {column}: {error!r}")
    print(f"| {' | '.join(cells)} |", flush=True)
    for failure in failures:
        print(failure, file=sys.stderr)
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="*", help="names in the zoo; all by default")
    parser.add_argument("--target", action="append", help="all by default")
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    zoo = list(cards(options.folder / "zoo", options.models))
    if not zoo:
        parser.error(f"no model was found in {options.folder / 'zoo'}")
    targets = options.target or list(builtin_targets())
    picture = options.folder / "data" / "samples" / "dog.jpg"
    print(f"| Model | Oracle | {' | '.join(targets)} |\n|---{'|--:' * (len(targets) + 1)}|")
    passed = sum(not report(card, picture, targets) for card in zoo)
    print(f"\n{passed} of {len(zoo)} models pass")
    sys.exit(passed < len(zoo))


if __name__ == "__main__":
    main()
