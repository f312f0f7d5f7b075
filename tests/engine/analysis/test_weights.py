import numpy as np
import pytest

from engine.analysis.weights import float_layers, inspect_constant, stored_constant
from engine.importers import load
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.targets.target import find_target
from tests.onnx_files import random_array, write_onnx

GRAPH = """(float[1,4,8,8] x) => (y) {
    [conv] a = Conv(x, w, b)  n = BatchNormalization(a, gain, shift, mean, variance)  r = Relu(n)
    f = Flatten(r)  [dense] y = Gemm<transB=1>(f, v, c) }"""
SHAPES = {"w": (6, 4, 3, 3), "v": (5, 216), "c": (5,)} | dict.fromkeys(
    ("b", "gain", "shift", "mean", "variance"), (6,)
)
VALUES = {name: random_array(*shape, seed=n) for n, (name, shape) in enumerate(SHAPES.items())}
VALUES["variance"] = 1 + VALUES["variance"] ** 2


def converted(folder, target, **settings):
    model = load(write_onnx(folder / "m.onnx", GRAPH, weights=VALUES))
    target, recipe = find_target(target), Recipe(**settings)
    network = convert_model(model, target, [{"x": random_array(1, 4, 8, 8)}], recipe)
    layers = [layer for layer in network.layers() if stored_constant(layer, "weights")]
    return layers, float_layers(model, target, recipe, target.hardware, {})


@pytest.mark.parametrize("target", ["int8", "tda4vm", "nvdla-small", "hi3559a"])
def test_float_weights_are_the_folded_ones_and_the_stored_ones_are_near(tmp_path, target):
    (conv, dense), planned = converted(tmp_path, target)
    factor = VALUES["gain"] / np.sqrt(VALUES["variance"] + 1e-5)
    for layer, part, expected in (
        (conv, "weights", VALUES["w"] * factor.reshape(-1, 1, 1, 1)),
        (conv, "bias", (VALUES["b"] - VALUES["mean"]) * factor + VALUES["shift"]),
        (dense, "weights", VALUES["v"]),
        (dense, "bias", VALUES["c"]),
    ):
        seen = inspect_constant(layer, part, planned)
        np.testing.assert_allclose(seen.reference.ravel(), expected.ravel(), rtol=1e-4)
        assert seen.error.sqnr_db > 28


def test_pruning_counts_as_error(tmp_path):
    (_, dense), planned = converted(tmp_path, "hi3559a", sparsity=0.5)
    assert inspect_constant(dense, "weights", planned).saturation.zeroed == VALUES["v"].size // 2


def test_without_a_plan_the_codes_stand_alone(tmp_path):
    (conv, _), _ = converted(tmp_path, "int8")
    seen = inspect_constant(conv, "weights", {})
    assert seen.reference is None and seen.saturation.at_limit > 0
    np.testing.assert_array_equal(seen.codes, conv.weights.codes)
