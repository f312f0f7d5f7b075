"""What a seed stands for: a network with its oracle's outputs, a target and the settings."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

import engine
from engine.graph.model import Model
from engine.net.hardware import Hardware
from engine.quantize.recipe import Recipe
from engine.targets.target import Target, builtin_targets, find_target
from tests.differential import caffe_networks, onnx_networks, tflite_networks
from tests.onnx_files import run_original
from tests.random_networks import tiny_hardware
from tests.tflite_files import interpreter_for, run_litert

FORMATS = ("onnx",) * 8 + ("caffe", "tflite")  # their count shares no factor with the targets'
SAMPLES = 4


class Subject(NamedTuple):
    model: Model
    samples: list[dict[str, np.ndarray]]
    expected: dict[str, np.ndarray]  # the oracle's outputs for the first sample
    jumpy: set[str]  # outputs that the slightest error may change entirely


class Setting(NamedTuple):
    target: Target
    recipe: Recipe
    hardware: Hardware
    threads: int
    stores_program: bool


def format_of(seed):
    return FORMATS[seed % len(FORMATS)]


def subject_of(folder, seed):
    rng, jumpy = np.random.default_rng([seed, 1]), set()
    match format_of(seed):
        case "onnx":
            path, jumpy = onnx_networks.write_network(folder, seed)
            model = engine.load(path)
            samples = _samples(model, rng)
            expected = run_original(path, samples[0])
        case "caffe":
            prototxt, weights = caffe_networks.write_network(folder, seed, length=5)
            model = engine.load(prototxt, weights=weights)
            samples = _samples(model, rng)
            oracle = cv2.dnn.readNetFromCaffe(str(prototxt), str(weights))
            oracle.enableWinograd(False)
            oracle.setInput(samples[0]["data"])
            expected = dict.fromkeys(model.outputs, oracle.forward())
        case _:
            path = tflite_networks.write_network(folder, seed, length=3)
            model = engine.load(path)
            first, expected = run_litert(interpreter_for(path), seed)
            samples = [first, *_samples(model, rng)[1:]]
    return Subject(model, samples, expected, jumpy)


def _samples(model, rng):
    """Of either sign or, as pixels are, never negative. Some are large, and some small."""
    gain = np.float32(rng.choice([1] * 10 + [20, 0.02]))
    draw = rng.random if rng.random() < 0.25 else rng.standard_normal
    return [
        {name: gain * draw(shape, np.float32) for name, shape in model.inputs.items()}
        for _ in range(SAMPLES)
    ]


def target_names(seed, count):
    """The targets take turns."""
    names = list(builtin_targets())
    return [names[(seed + step) % len(names)] for step in range(count)]


_target = cache(find_target)


def setting_of(model, seed, name, effort=None):
    rng = np.random.default_rng([seed, 2, *name.encode()])

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def some_layer(share):
        return frozenset([pick(*model.layers)] if rng.random() < share else [])

    target = _target(name, pick(*_target(name).toolchains or [None]))
    is_wide = 16 in target.precisions
    widths = pick(*["8"] * 16, *["16"] * 5, *["mixed"] * 3, "auto") if is_wide else "8"
    recipe = Recipe(
        bits=16 if widths == "16" else 8,
        scheme=pick(*target.schemes),
        calibrator=pick(*[None] * 6, "minmax", "minmax", "minmax", "percentile", "kl"),
        wide_inputs=some_layer(widths == "mixed"),
        wide_outputs=some_layer(0.5 * (widths == "mixed")),
        on_cpu=some_layer(0.1),
        effort="best" if rng.random() < 0.04 else "fast",
        chooses_widths=widths == "auto",
    )
    hardware = tiny_hardware(int(rng.integers(1000))) if rng.random() < 0.35 else target.hardware
    recipe = replace(recipe, effort=effort or recipe.effort)
    return Setting(target, recipe, hardware, pick(1, 1, 1, 2), pick(True, False))
