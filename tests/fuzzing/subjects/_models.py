"""What the subjects for model files share: where whole models come from, and how they are used."""

import math
from pathlib import Path

import numpy as np

import engine
from engine.graph.values import has_static_shape, shape_of
from engine.targets.target import builtin_targets
from tests.shared_data import SHARED

EXAMPLES = Path(engine.__file__).parents[1] / "projects_examples"

_LARGEST_FILE = 250_000
_LARGEST_RUN = 2**21  # elements in all tensors: a larger network is sound, and only slow


def trained(pattern, largest=_LARGEST_FILE):
    """The small files of the examples and, where it is present, of the shared data."""
    folders = (EXAMPLES, SHARED / "zoo", SHARED / "corpus" / "nvdla" / "tmfile")
    found = (path for folder in folders for path in sorted(folder.rglob(pattern)))
    return [path for path in found if path.stat().st_size <= largest]


def use(rng, path, weights=None):
    """Open the model and, for a share of the cases, check, run and convert it."""
    try:
        _use(rng, engine.load(path, weights))
    except engine.InputError as error:
        assert error.file or error.layer, f"the refusal names no place: {error}"
        raise


def _use(rng, model):
    chance, target = rng.random(), rng.choice(list(builtin_targets()))
    if chance < 0.25:
        engine.check(model, target)
    made = [value for node in model.graph for value in node.outputs]
    shapes = [shape_of(value) for value in (*model.graph.inputs, *made) if has_static_shape(value)]
    if chance < 0.5 and sum(map(math.prod, shapes)) <= _LARGEST_RUN:
        numbers = np.random.default_rng(0)
        sample = {name: numbers.random(shape, np.float32) for name, shape in model.inputs.items()}
        results = model.run(sample)
        for name, shape in model.outputs.items():
            if shape and -1 not in shape:
                assert results[name].shape == shape, f"'{name}' was promised as {shape}"
        if chance < 0.2:
            engine.convert(model, target, [sample])
